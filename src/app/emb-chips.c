#include "app/emb-chips.h"

#include <glib/gi18n.h>

#include "analysis/emb-describe.h"
#include "analysis/emb-measure.h"
#include "app/emb-widgets.h"
#include "base/emb-text.h"

#define MIN_CHIP_LENGTH 14
#define MAX_CHIP_LENGTH 44

/* The stack filters follow the last of these, by their number. */
typedef enum
{
  PART_BASELINE,
  PART_EVENT,
  PART_IDLE,
  PART_RANGE,
  PART_CPUS,
  PART_PROCESSES,
  PART_THREADS,
  PART_FILTERS
} Part;

struct _EmbChips
{
  GtkBox parent_instance;
  EmbDocument *document;
  GtkBox *chips;
  GPtrArray *texts; /* as shown, by part; NULL where there is no chip */
};

G_DEFINE_FINAL_TYPE (EmbChips, emb_chips, GTK_TYPE_BOX)

static void
add_chip (EmbChips *self, guint part, const char *text)
{
  GtkWidget *content = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 6), *label = emb_label_new (text, "numeric");
  GtkWidget *chip = g_object_new (GTK_TYPE_BUTTON, "child", content, "valign", GTK_ALIGN_CENTER,
                                  "focus-on-click", FALSE, NULL);
  const char *shown = gtk_label_get_text (GTK_LABEL (label));
  g_autofree char *name = g_strdup_printf (_ ("Remove “%s”"), shown);

  g_object_set (label, "ellipsize", PANGO_ELLIPSIZE_MIDDLE, "max-width-chars", MAX_CHIP_LENGTH, "width-chars",
                MIN_CHIP_LENGTH, NULL);
  if (g_utf8_strlen (shown, -1) <= MIN_CHIP_LENGTH)
    g_object_set (label, "ellipsize", PANGO_ELLIPSIZE_NONE, "width-chars", -1, NULL);
  gtk_box_append (GTK_BOX (content), label);
  gtk_box_append (GTK_BOX (content), gtk_image_new_from_icon_name ("window-close-symbolic"));
  gtk_widget_add_css_class (chip, "chip");
  if (part == PART_BASELINE)
    gtk_widget_add_css_class (chip, "baseline");
  gtk_actionable_set_action_target (GTK_ACTIONABLE (chip), "u", part);
  gtk_actionable_set_action_name (GTK_ACTIONABLE (chip), "chips.remove");
  emb_widget_set_name_and_tip (chip, name);
  gtk_box_append (self->chips, chip);
}

static char *
describe_range (const EmbSelection *selection, const EmbModel *model)
{
  g_autofree char *from = NULL;
  g_autofree char *to = NULL;
  guint64 start_ns, end_ns;

  if (!emb_selection_has_range (selection))
    return NULL;
  emb_selection_get_range (selection, model, &start_ns, &end_ns);
  from = emb_text_moment (start_ns - model->start_ns, (end_ns - start_ns) / 20, end_ns - model->start_ns);
  to = emb_text_moment (end_ns - model->start_ns, (end_ns - start_ns) / 20, end_ns - model->start_ns);
  return g_strdup_printf (_ ("%s – %s"), from, to);
}

static char *
describe_event (const EmbSelection *selection, const EmbModel *model)
{
  EmbMeasure usual = emb_measure_get_default (model);

  if (selection->measure != EMB_MEASURE_ROWS)
    return selection->measure != usual ? g_strdup (emb_measure_get_title (selection->measure)) : NULL;
  if ((gsize) selection->type >= model->types.len
      || (usual == EMB_MEASURE_ROWS && selection->type == emb_model_get_main_type (model)))
    return NULL;
  return g_strdup (model->types.at[selection->type].name);
}

/* Returns NULL for a part that narrows nothing. */
static char *
describe_part (const EmbSelection *selection, const EmbModel *model, guint part)
{
  const EmbIdSet *ids = part == PART_CPUS      ? &selection->cpus
                        : part == PART_THREADS ? &selection->tids
                                               : &selection->pids;
  guint n = ids->len;

  if (part >= PART_FILTERS)
    return emb_stack_filter_describe (&selection->filters.at[part - PART_FILTERS]);
  if (part == PART_IDLE)
    return selection->skips_idle ? g_strdup (_ ("No idle kernel threads")) : NULL;
  if (part == PART_EVENT || part == PART_RANGE)
    return (part == PART_EVENT ? describe_event : describe_range) (selection, model);
  if (n > 1)
    return g_strdup_printf (part == PART_CPUS      ? ngettext ("%u CPU", "%u CPUs", n)
                            : part == PART_THREADS ? ngettext ("%u thread", "%u threads", n)
                                                   : ngettext ("%u process", "%u processes", n),
                            n);
  if (n == 0)
    return NULL;
  if (part == PART_CPUS)
    return g_strdup_printf (_ ("CPU %d"), ids->at[0]);
  if (part == PART_THREADS)
    return emb_describe_task (emb_model_find_thread (model, ids->at[0]));
  return g_strdup_printf (_ ("Process %s (%d)"),
                          emb_task_get_label (emb_model_find_thread (model, ids->at[0])), ids->at[0]);
}

static char *
describe_baseline (const EmbBaseline *baseline, const EmbModel *model)
{
  g_autoptr (GString) text = g_string_new (baseline->title);

  if (!baseline->is_set)
    return NULL;
  for (Part part = PART_RANGE; baseline->model == NULL && part < PART_FILTERS; part++)
    {
      g_autofree char *more = describe_part (&baseline->selection, model, part);

      if (more != NULL)
        g_string_append_printf (text, "%s%s", text->len > 0 ? ", " : "", more);
    }
  return g_strdup_printf (_ ("Baseline: %s"), text->len > 0 ? text->str : _ ("everything"));
}

static gboolean
texts_equal (const GPtrArray *a, const GPtrArray *b)
{
  for (guint i = 0; i < MIN (a->len, b->len); i++)
    if (g_strcmp0 (a->pdata[i], b->pdata[i]) != 0)
      return FALSE;
  return a->len == b->len;
}

/* Chips that would read the same are left alone, or a stream would replace them in the middle of a click. */
static void
update (EmbChips *self)
{
  const EmbSelection *selection = emb_document_get_selection (self->document);
  const EmbModel *model = emb_document_get_answer (self->document)->question.model;
  g_autoptr (GPtrArray) previous = self->texts;

  self->texts = g_ptr_array_new_with_free_func (g_free);
  g_ptr_array_add (self->texts, describe_baseline (emb_document_get_baseline (self->document), model));
  for (guint part = PART_EVENT; part < PART_FILTERS + selection->filters.len; part++)
    g_ptr_array_add (self->texts, describe_part (selection, model, part));
  if (previous != NULL && texts_equal (previous, self->texts))
    return;

  emb_box_clear (self->chips);
  for (guint part = 0; part < self->texts->len; part++)
    if (self->texts->pdata[part] != NULL)
      add_chip (self, part, self->texts->pdata[part]);
  if (gtk_widget_get_first_child (GTK_WIDGET (self->chips)) == NULL)
    gtk_box_append (self->chips, emb_label_new (model->end_ns > model->start_ns ? _ ("Drag to select a range")
                                                                                : _ ("No filters"),
                                                "dim-label"));
}

static void
remove_filter (EmbSelection *selection, gsize index)
{
  EmbStackFilters kept = { 0 };

  for (gsize i = 0; i < selection->filters.len; i++)
    if (i != index)
      emb_column_append (&kept, selection->filters.at[i]);
  emb_column_clear (&selection->filters);
  selection->filters = kept;
}

static void
remove_part (GtkWidget *widget, const char *action, GVariant *target)
{
  EmbDocument *document = EMB_CHIPS (widget)->document;
  const EmbModel *model = emb_document_get_answer (document)->question.model;
  g_auto (EmbSelection) selection = emb_selection_copy (emb_document_get_selection (document));
  guint part = g_variant_get_uint32 (target);

  if (part == PART_BASELINE)
    emb_document_set_baseline (document, NULL, NULL);
  else if (part == PART_EVENT)
    {
      selection.type = emb_model_get_main_type (model);
      emb_selection_choose_measure (&selection, emb_measure_get_default (model), model);
    }
  else if (part == PART_IDLE)
    selection.skips_idle = FALSE;
  else if (part == PART_RANGE)
    {
      selection.start_ns = 0;
      selection.end_ns = EMB_NO_TIME;
    }
  else if (part >= PART_FILTERS)
    remove_filter (&selection, part - PART_FILTERS);
  else
    emb_column_clear (part == PART_CPUS      ? &selection.cpus
                      : part == PART_THREADS ? &selection.tids
                                             : &selection.pids);
  emb_document_select (document, &selection, FALSE);
}

static void
emb_chips_dispose (GObject *object)
{
  g_clear_object (&EMB_CHIPS (object)->document);
  g_clear_pointer (&EMB_CHIPS (object)->texts, g_ptr_array_unref);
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
  self->chips = g_object_new (GTK_TYPE_BOX, "spacing", 6, NULL);
  gtk_box_append (GTK_BOX (self),
                  emb_icon_button_new ("go-previous-symbolic", _ ("Previous Selection"), "page.back"));
  gtk_box_append (GTK_BOX (self),
                  emb_icon_button_new ("go-next-symbolic", _ ("Next Selection"), "page.forward"));
  /* However many there are, they must not widen the window. */
  gtk_box_append (GTK_BOX (self),
                  g_object_new (GTK_TYPE_SCROLLED_WINDOW, "child", self->chips, "hexpand", TRUE,
                                "margin-start", 6, "hscrollbar-policy", GTK_POLICY_EXTERNAL,
                                "vscrollbar-policy", GTK_POLICY_NEVER, NULL));
  gtk_accessible_update_property (GTK_ACCESSIBLE (gtk_widget_get_last_child (GTK_WIDGET (self))),
                                  GTK_ACCESSIBLE_PROPERTY_LABEL, _ ("Selection"), -1);
}

GtkWidget *
emb_chips_new (EmbDocument *document)
{
  EmbChips *self = g_object_new (EMB_TYPE_CHIPS, NULL);

  self->document = g_object_ref (document);
  g_signal_connect_object (document, "selection-changed", G_CALLBACK (update), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (document, "answer-changed", G_CALLBACK (update), self, G_CONNECT_SWAPPED);
  update (self);
  return GTK_WIDGET (self);
}
