#include "app/emb-header-tools.h"

#include <glib/gi18n.h>

#include "analysis/emb-measure.h"
#include "analysis/emb-notes.h"
#include "app/emb-widgets.h"
#include "base/emb-text.h"

#define NOTE_WIDTH 48
#define MAX_BINARIES 100
#define MIN_EVENT_LENGTH 11
#define MAX_EVENT_LENGTH 20

/* An item of the drop-down: an event, or a measure with the recording's main event. */
typedef struct
{
  gint type;
  EmbMeasure measure;
} Choice;

struct _EmbHeaderTools
{
  GtkBox parent_instance;
  EmbDocument *document;
  GtkDropDown *event;
  GtkSearchEntry *search;
  GtkMenuButton *quality;
  GtkImage *quality_icon;
  GtkLabel *quality_label;
  GtkBox *note_list;
  GtkWidget *symbol_buttons;
  EMB_COLUMN (Choice) choices;
  GPtrArray *notes; /* as shown */
  gboolean is_updating;
};

G_DEFINE_FINAL_TYPE (EmbHeaderTools, emb_header_tools, GTK_TYPE_BOX)

static void
on_event_chosen (EmbHeaderTools *self)
{
  guint position = gtk_drop_down_get_selected (self->event);
  g_auto (EmbSelection) selection = { 0 };

  if (self->is_updating || self->document == NULL || position >= self->choices.len)
    return;
  selection = emb_selection_copy (emb_document_get_selection (self->document));
  selection.type = self->choices.at[position].type;
  emb_selection_choose_measure (&selection, self->choices.at[position].measure,
                                emb_document_get_answer (self->document)->question.model);
  emb_document_select (self->document, &selection, FALSE);
}

/* A stream may bring an event's first sample at any time. Items that stay are left alone, for the list may be
 * open. */
static void
offer (EmbHeaderTools *self, guint position, Choice choice, const char *name)
{
  const EmbSelection *selection = emb_document_get_selection (self->document);

  if (position == self->choices.len || memcmp (&self->choices.at[position], &choice, sizeof choice) != 0)
    {
      g_autofree char *printable = emb_text_printable (name);

      gtk_string_list_splice (GTK_STRING_LIST (gtk_drop_down_get_model (self->event)), position,
                              self->choices.len - position, (const char *[]){ printable, NULL });
      self->choices.len = position;
      emb_column_append (&self->choices, choice);
    }
  if (choice.measure == selection->measure
      && (choice.measure != EMB_MEASURE_ROWS || choice.type == selection->type))
    gtk_drop_down_set_selected (self->event, position);
}

static void
update_events (EmbHeaderTools *self)
{
  const EmbModel *model = emb_document_get_answer (self->document)->question.model;
  guint n_offered = 0;

  self->is_updating = TRUE;
  for (gint type = 0; type < (gint) model->types.len; type++)
    if (model->types.at[type].n_stacks > 0)
      offer (self, n_offered++, (Choice){ type, EMB_MEASURE_ROWS }, model->types.at[type].name);
  for (EmbMeasure measure = EMB_MEASURE_ROWS + 1; measure < EMB_N_MEASURES; measure++)
    if (emb_measure_applies (measure, model))
      offer (self, n_offered++, (Choice){ emb_model_get_main_type (model), measure },
             emb_measure_get_title (measure));
  self->is_updating = FALSE;
  gtk_widget_set_visible (GTK_WIDGET (self->event), n_offered > 1);
}

static void
add_note (EmbHeaderTools *self, GtkWidget *first, const char *details, const char *remedy)
{
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_VERTICAL, 3);
  const char *texts[] = { details, remedy };

  if (first != NULL)
    gtk_box_append (GTK_BOX (box), first);
  for (guint i = 0; i < G_N_ELEMENTS (texts) && texts[i] != NULL; i++)
    {
      GtkWidget *label = emb_paragraph_new (texts[i], i > 0 ? "dim-label" : NULL);

      g_object_set (label, "width-chars", NOTE_WIDTH, "max-width-chars", NOTE_WIDTH, NULL);
      gtk_box_append (GTK_BOX (box), label);
    }
  if (first != NULL)
    gtk_widget_add_css_class (box, "binary");
  gtk_box_append (self->note_list, box);
}

/* Here, buttons stand for the options that a remedy names in parentheses. */
static char *
dup_remedy (const EmbBinary *binary)
{
  const char *remedy = emb_binary_get_remedy (binary);
  g_auto (GStrv) parts = remedy != NULL ? g_regex_split_simple (" \\(--[a-z]+\\)", remedy, 0, 0) : NULL;

  return parts != NULL ? g_strjoinv (NULL, parts) : NULL;
}

static void
add_binaries (EmbHeaderTools *self, const EmbAnswer *answer)
{
  const EmbModel *model = answer->question.model;
  guint n_more = answer->binaries.len - MIN (answer->binaries.len, MAX_BINARIES);
  g_autofree char *more = g_strdup_printf (
      ngettext ("“emberline-cli info” lists %u more.", "“emberline-cli info” lists %u more.", n_more),
      n_more);

  gtk_widget_set_visible (self->symbol_buttons, answer->binaries.len > 0);
  if (answer->binaries.len > 0)
    gtk_box_append (self->note_list, emb_label_new (_ ("Binaries"), "heading"));
  for (gsize i = 0; i < answer->binaries.len - n_more; i++)
    {
      const EmbBinary *binary = &model->binaries.at[answer->binaries.at[i].binary];
      g_autofree char *description = emb_binary_describe (binary);
      g_autofree char *share = emb_text_percent (answer->binaries.at[i].share, 1);
      g_autofree char *remedy = dup_remedy (binary);
      GtkWidget *row = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 6),
                *name = emb_label_new (emb_binary_get_label (binary), "name");
      GtkWidget *icon = gtk_image_new_from_icon_name (
          emb_binary_get_problem (binary) != NULL ? "dialog-warning-symbolic" : "object-select-symbolic");

      g_object_set (name, "hexpand", TRUE, "max-width-chars", NOTE_WIDTH / 2, NULL);
      gtk_widget_add_css_class (icon, emb_binary_get_problem (binary) != NULL ? "warning" : "success");
      gtk_box_append (GTK_BOX (row), icon);
      gtk_box_append (GTK_BOX (row), name);
      gtk_box_append (GTK_BOX (row), emb_label_new (share, "numeric"));
      add_note (self, row, description, remedy);
    }
  if (n_more > 0)
    add_note (self, NULL, more, NULL);
}

static void
update_quality (EmbHeaderTools *self)
{
  GPtrArray *notes = emb_document_get_answer (self->document)->notes;
  const EmbNote *gravest = notes->len > 0 ? notes->pdata[0] : NULL;
  gboolean is_damaged = gravest != NULL && gravest->kind == EMB_NOTE_DAMAGE;
  gboolean is_fine = gravest == NULL || gravest->kind == EMB_NOTE_REMARK;
  g_autofree char *count = g_strdup_printf (is_fine ? ngettext ("%u Note", "%u Notes", notes->len)
                                                    : ngettext ("%u Warning", "%u Warnings", notes->len),
                                            notes->len);

  if (notes == self->notes)
    return;
  g_clear_pointer (&self->notes, g_ptr_array_unref);
  self->notes = g_ptr_array_ref (notes);

  gtk_image_set_from_icon_name (self->quality_icon, gravest == NULL ? "object-select-symbolic"
                                                    : is_fine       ? "dialog-information-symbolic"
                                                                    : "dialog-warning-symbolic");
  gtk_label_set_text (self->quality_label, is_damaged ? _ ("Damaged") : count);
  gtk_widget_set_visible (GTK_WIDGET (self->quality_label), gravest != NULL);
  gtk_widget_set_css_classes (gtk_widget_get_parent (GTK_WIDGET (self->quality_icon)),
                              (const char *[]){ is_damaged ? "error"
                                                : is_fine  ? NULL
                                                           : "warning",
                                                NULL });

  emb_box_clear (self->note_list);
  if (gravest == NULL)
    add_note (self, NULL, _ ("No problems were found."),
              _ ("The file is whole, and reports no lost events."));
  for (guint i = 0; i < notes->len; i++)
    {
      const EmbNote *note = notes->pdata[i];

      if (!note->is_about_binaries)
        add_note (self, NULL, note->problem, note->remedy);
    }
  add_binaries (self, emb_document_get_answer (self->document));
}

static void
update (EmbHeaderTools *self)
{
  update_events (self);
  update_quality (self);
}

static void
emb_header_tools_dispose (GObject *object)
{
  EmbHeaderTools *self = EMB_HEADER_TOOLS (object);

  g_clear_object (&self->document);
  g_clear_pointer (&self->notes, g_ptr_array_unref);
  emb_column_clear (&self->choices);
  G_OBJECT_CLASS (emb_header_tools_parent_class)->dispose (object);
}

static void
emb_header_tools_class_init (EmbHeaderToolsClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (class);

  G_OBJECT_CLASS (class)->dispose = emb_header_tools_dispose;
  gtk_widget_class_set_template_from_resource (widget_class, EMB_RESOURCES "/header-tools.ui");
  gtk_widget_class_bind_template_child (widget_class, EmbHeaderTools, event);
  gtk_widget_class_bind_template_child (widget_class, EmbHeaderTools, search);
  gtk_widget_class_bind_template_child (widget_class, EmbHeaderTools, quality);
  gtk_widget_class_bind_template_child (widget_class, EmbHeaderTools, quality_icon);
  gtk_widget_class_bind_template_child (widget_class, EmbHeaderTools, quality_label);
  gtk_widget_class_bind_template_child (widget_class, EmbHeaderTools, note_list);
  gtk_widget_class_bind_template_child (widget_class, EmbHeaderTools, symbol_buttons);
  gtk_widget_class_bind_template_callback (widget_class, on_event_chosen);
  gtk_widget_class_bind_template_callback (widget_class, gtk_menu_button_popdown);
}

/* However long the event's name, the header must fit the window. */
static void
show_chosen_event (GtkListItemFactory *factory, GtkListItem *item)
{
  GtkWidget *label = emb_label_new (gtk_string_object_get_string (gtk_list_item_get_item (item)), NULL);

  g_object_set (label, "width-chars", MIN_EVENT_LENGTH, "max-width-chars", MAX_EVENT_LENGTH, NULL);
  gtk_list_item_set_child (item, label);
}

static void
emb_header_tools_init (EmbHeaderTools *self)
{
  g_autoptr (GtkListItemFactory) factory = gtk_signal_list_item_factory_new ();

  gtk_widget_init_template (GTK_WIDGET (self));
  emb_drop_down_set_name (self->event, _ ("Event"));
  g_signal_connect (factory, "bind", G_CALLBACK (show_chosen_event), NULL);
  gtk_drop_down_set_list_factory (self->event, gtk_drop_down_get_factory (self->event));
  gtk_drop_down_set_factory (self->event, factory);
}

GtkWidget *
emb_header_tools_new (EmbDocument *document)
{
  EmbHeaderTools *self = g_object_new (EMB_TYPE_HEADER_TOOLS, NULL);

  self->document = g_object_ref (document);
  g_signal_connect_object (document, "answer-changed", G_CALLBACK (update), self, G_CONNECT_SWAPPED);
  update (self);
  return GTK_WIDGET (self);
}

GtkSearchEntry *
emb_header_tools_get_search (EmbHeaderTools *self)
{
  return self->search;
}
