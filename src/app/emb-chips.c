#include "app/emb-chips.h"

#include <glib/gi18n.h>

#include "analysis/emb-describe.h"
#include "app/emb-widgets.h"
#include "base/emb-text.h"

typedef enum
{
  PART_RANGE,
  PART_CPU,
  PART_THREAD
} Part;

struct _EmbChips
{
  GtkBox parent_instance;
  EmbDocument *document;
  GtkBox *chips;
};

G_DEFINE_FINAL_TYPE (EmbChips, emb_chips, GTK_TYPE_BOX)

/* Takes @text. */
static void
add_chip (EmbChips *self, Part part, char *text)
{
  GtkWidget *content = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 6);
  GtkWidget *chip = g_object_new (GTK_TYPE_BUTTON, "child", content, "valign", GTK_ALIGN_CENTER,
                                  "focus-on-click", FALSE, NULL);
  g_autofree char *name = g_strdup_printf (_ ("Remove the filter “%s”"), text);

  gtk_box_append (GTK_BOX (content), emb_label_new (text, "numeric"));
  gtk_box_append (GTK_BOX (content), gtk_image_new_from_icon_name ("window-close-symbolic"));
  gtk_widget_add_css_class (chip, "chip");
  gtk_actionable_set_action_target (GTK_ACTIONABLE (chip), "u", part);
  gtk_actionable_set_action_name (GTK_ACTIONABLE (chip), "chips.remove");
  emb_widget_set_name_and_tip (chip, name);
  gtk_box_append (self->chips, chip);
  g_free (text);
}

static char *
describe_range (const EmbSelection *selection, const EmbModel *model)
{
  g_autofree char *from = NULL;
  g_autofree char *to = NULL;
  guint64 start_ns, end_ns;

  emb_selection_get_range (selection, model, &start_ns, &end_ns);
  from = emb_text_moment (start_ns - model->start_ns, (end_ns - start_ns) / 20, end_ns - model->start_ns);
  to = emb_text_moment (end_ns - model->start_ns, (end_ns - start_ns) / 20, end_ns - model->start_ns);
  return g_strdup_printf (_ ("%s – %s"), from, to);
}

static void
update (EmbChips *self)
{
  const EmbSelection *selection = emb_document_get_selection (self->document);
  const EmbModel *model = emb_document_get_answer (self->document)->question.model;

  emb_box_clear (self->chips);
  if (emb_selection_has_range (selection))
    add_chip (self, PART_RANGE, describe_range (selection, model));
  if (selection->cpus.len > 0)
    add_chip (self, PART_CPU, g_strdup_printf (_ ("CPU %d"), selection->cpus.at[0]));
  if (selection->tids.len > 0)
    add_chip (self, PART_THREAD, emb_describe_task (emb_model_find_thread (model, selection->tids.at[0])));
  if (gtk_widget_get_first_child (GTK_WIDGET (self->chips)) == NULL)
    gtk_box_append (self->chips, emb_label_new (_ ("Drag to select a range"), "dim-label"));
}

static void
remove_part (GtkWidget *widget, const char *action, GVariant *target)
{
  EmbDocument *document = EMB_CHIPS (widget)->document;
  g_auto (EmbSelection) selection = emb_selection_copy (emb_document_get_selection (document));
  Part part = g_variant_get_uint32 (target);

  if (part == PART_RANGE)
    {
      selection.start_ns = 0;
      selection.end_ns = EMB_NO_TIME;
    }
  else
    emb_column_clear (part == PART_CPU ? &selection.cpus : &selection.tids);
  emb_document_select (document, &selection, FALSE);
}

static void
emb_chips_dispose (GObject *object)
{
  g_clear_object (&EMB_CHIPS (object)->document);
  G_OBJECT_CLASS (emb_chips_parent_class)->dispose (object);
}

static void
emb_chips_class_init (EmbChipsClass *class)
{
  G_OBJECT_CLASS (class)->dispose = emb_chips_dispose;
  gtk_widget_class_install_action (GTK_WIDGET_CLASS (class), "chips.remove", "u", remove_part);
}

static void
emb_chips_init (EmbChips *self)
{
  self->chips = g_object_new (GTK_TYPE_BOX, "spacing", 6, "margin-start", 6, NULL);
  gtk_box_append (GTK_BOX (self),
                  emb_icon_button_new ("go-previous-symbolic", _ ("Previous Selection"), "page.back"));
  gtk_box_append (GTK_BOX (self),
                  emb_icon_button_new ("go-next-symbolic", _ ("Next Selection"), "page.forward"));
  gtk_box_append (GTK_BOX (self), GTK_WIDGET (self->chips));
}

GtkWidget *
emb_chips_new (EmbDocument *document)
{
  EmbChips *self = g_object_new (EMB_TYPE_CHIPS, NULL);

  self->document = g_object_ref (document);
  g_signal_connect_object (document, "selection-changed", G_CALLBACK (update), self, G_CONNECT_SWAPPED);
  update (self);
  return GTK_WIDGET (self);
}
