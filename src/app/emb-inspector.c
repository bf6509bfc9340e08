#include "app/emb-inspector.h"

#include <glib/gi18n.h>

#include "analysis/emb-describe.h"
#include "app/emb-panel.h"
#include "base/emb-text.h"

#define MAX_RANKED 10
#define MAX_LINES 5
#define MAX_EVENTS 20
#define MAX_SCANNED_ROWS 1000000

struct _EmbInspector
{
  GtkBox parent_instance;
  EmbDocument *document;
  GtkBox *panel;
};

G_DEFINE_FINAL_TYPE (EmbInspector, emb_inspector, GTK_TYPE_BOX)

static void
add_functions (EmbInspector *self, const EmbAnswer *answer, const char *heading, const EmbCosts *costs,
               gboolean by_self)
{
  const EmbModel *model = answer->question.model;

  for (gsize i = 0; i < MIN (costs->len, MAX_RANKED); i++)
    {
      const EmbCost *cost = &costs->at[i];
      guint64 period = by_self ? cost->self.period : cost->total.period;

      if (period == 0)
        break;
      if (i == 0)
        emb_panel_add_heading (self->panel, heading);
      emb_panel_add_ranked (self->panel, emb_swatch_new (emb_function_get_ink (model, cost->id)),
                            model->names.functions.at[cost->id].short_label,
                            emb_text_percent ((double) period, (double) answer->total.period),
                            "inspector.function", cost->id);
    }
}

static void
add_lines (EmbInspector *self, const EmbAnswer *answer, guint32 function)
{
  guint n_shown = 0;

  for (gsize i = 0; i < answer->lines.len && n_shown < MAX_LINES; i++)
    {
      const EmbLine *line = &answer->question.model->names.lines.at[answer->lines.at[i].group];
      g_autofree char *place = line->function == function ? emb_describe_line (line) : NULL;

      if (place == NULL)
        continue;
      if (n_shown++ == 0)
        emb_panel_add_heading (self->panel, _ ("Hottest Lines"));
      emb_panel_add_ranked (
          self->panel, NULL, place,
          emb_text_percent ((double) answer->lines.at[i].weight.period, (double) answer->total.period), NULL,
          0);
    }
}

static void
show_function (EmbInspector *self, const EmbAnswer *answer, guint32 id)
{
  const EmbModel *model = answer->question.model;
  const EmbFunction *function = &model->names.functions.at[id];
  const EmbEventType *type = emb_answer_get_type (answer);
  g_auto (EmbCosts) callers = emb_costs_of_callers (answer->tree, id);
  g_auto (EmbCosts) callees = emb_costs_of_callees (answer->tree, id);
  EmbCost cost = { 0 };

  for (gsize i = 0; i < answer->functions.len; i++)
    if (answer->functions.at[i].id == id)
      cost = answer->functions.at[i];

  emb_panel_add_title (self->panel, function->short_label, model->binaries.at[function->binary].path);
  if (function->short_label != function->label)
    {
      GtkWidget *whole = emb_paragraph_new (function->label, "aside");

      g_object_set (whole, "lines", 4, "ellipsize", PANGO_ELLIPSIZE_END, "tooltip-text",
                    gtk_label_get_text (GTK_LABEL (whole)), NULL);
      gtk_box_append (self->panel, whole);
    }
  emb_panel_add_heading (self->panel, _ ("In All Its Stacks"));
  emb_panel_add_fact (self->panel, _ ("Total"),
                      emb_describe_share (type, cost.total.period, answer->total.period));
  emb_panel_add_fact (self->panel, _ ("Self"),
                      emb_describe_share (type, cost.self.period, answer->total.period));
  emb_panel_add_fact (self->panel, _ ("Seen in"), emb_describe_rows (type, cost.total.n_samples));
  add_lines (self, answer, id);
  add_functions (self, answer, _ ("Called By"), &callers, FALSE);
  add_functions (self, answer, _ ("Calls"), &callees, FALSE);
}

static void
add_event (EmbInspector *self, const EmbModel *model, gsize row, guint64 since_ns)
{
  const EmbEventType *type = &model->types.at[model->rows.type.at[row]];
  g_autoptr (GBytes) payload = emb_model_dup_payload (model, row);
  g_autofree char *delay = emb_text_duration ((double) (model->rows.time.at[row] - since_ns));
  g_autofree char *fields = NULL;

  emb_panel_add_ranked (self->panel, NULL, type->format != NULL ? type->format->name : type->name,
                        g_strconcat ("+", delay, NULL), NULL, 0);
  if (type->format == NULL)
    return;
  fields = payload != NULL
               ? emb_describe_payload (type->format, emb_cursor_for_bytes (payload, type->format->big_endian))
               : g_strdup (_ ("The file no longer holds this event’s fields."));
  gtk_box_append (self->panel, emb_paragraph_new (fields, "aside"));
}

static void
show_slice (EmbInspector *self, const EmbModel *model, const EmbSubject *slice)
{
  const EmbTask *task = &model->tasks.at[slice->task];
  g_autofree char *title =
      slice->task != 0 ? emb_describe_task (task) : g_strdup_printf (_ ("CPU %d"), slice->cpu);
  gsize first = emb_column_lower_bound (&model->rows.time, slice->start_ns),
        end = emb_column_upper_bound (&model->rows.time, slice->end_ns);
  guint n_shown = 0;

  emb_panel_add_title (self->panel, title, NULL);
  emb_panel_add_fact (self->panel, _ ("Ran for"),
                      slice->is_slice ? emb_text_duration ((double) (slice->end_ns - slice->start_ns))
                                      : NULL);
  emb_panel_add_fact (self->panel, _ ("From"),
                      emb_text_moment (slice->start_ns - model->start_ns, 1000, G_MAXUINT64));
  emb_panel_add_fact (self->panel, _ ("On CPU"),
                      slice->is_slice && slice->cpu >= 0 ? g_strdup_printf ("%d", slice->cpu) : NULL);

  for (gsize row = first; row < MIN (end, first + MAX_SCANNED_ROWS) && n_shown <= MAX_EVENTS; row++)
    {
      if (slice->task != 0 ? model->tasks.at[model->rows.task.at[row]].tid != task->tid
                           : model->rows.cpu.at[row] != slice->cpu)
        continue;
      if (n_shown == 0)
        emb_panel_add_heading (self->panel, _ ("Its Events"));
      if (n_shown++ < MAX_EVENTS)
        add_event (self, model, row, slice->start_ns);
      else
        gtk_box_append (self->panel, emb_label_new (_ ("More follow."), "aside"));
    }
}

static void
show_summary (EmbInspector *self, const EmbAnswer *answer)
{
  const EmbModel *model = answer->question.model;

  add_functions (self, answer, _ ("Hottest Functions"), &answer->functions, TRUE);

  if (answer->running.len > 0)
    emb_panel_add_heading (self->panel, _ ("Time on a CPU"));
  for (gsize i = 0; i < MIN (answer->running.len, MAX_RANKED); i++)
    {
      const EmbTask *task = &model->tasks.at[answer->running.at[i].group];
      g_autofree char *name = emb_describe_task (task);

      emb_panel_add_ranked (self->panel, emb_swatch_new_for_task (task), name,
                            emb_text_duration ((double) answer->running.at[i].weight.period),
                            "inspector.thread", task->tid);
    }

  if (answer->types.len > 0)
    emb_panel_add_heading (self->panel, _ ("Most Frequent Events"));
  for (gsize i = 0; i < MIN (answer->types.len, MAX_RANKED); i++)
    emb_panel_add_ranked (self->panel, NULL, model->types.at[answer->types.at[i].group].name,
                          emb_text_count ((double) answer->types.at[i].weight.n_samples), NULL, 0);

  emb_panel_add_heading (self->panel, _ ("Recording"));
  if (model->info.command != NULL)
    gtk_box_append (self->panel, emb_paragraph_new (model->info.command, "aside"));
  emb_panel_add_fact (self->panel, _ ("Duration"),
                      model->end_ns > model->start_ns
                          ? emb_text_duration ((double) (model->end_ns - model->start_ns))
                          : NULL);
  emb_panel_add_fact (self->panel, _ ("Host"), g_strdup (model->info.hostname));
  emb_panel_add_fact (self->panel, _ ("Kernel"), g_strdup (model->info.kernel_release));
  emb_panel_add_fact (self->panel, _ ("Machine"), g_strdup (model->info.arch));
  emb_panel_add_fact (self->panel, _ ("CPUs"), model->cpus.len > 0 ? emb_text_exact (model->cpus.len) : NULL);
  emb_panel_add_fact (self->panel, _ ("Clock"), g_strdup (model->info.clock));
  emb_panel_add_fact (self->panel, _ ("Format"), g_strdup (model->info.format));
}

static void
update (EmbInspector *self)
{
  const EmbAnswer *answer = emb_document_get_answer (self->document);
  const EmbSubject *subject = emb_document_get_subject (self->document);
  gboolean had_focus = gtk_widget_get_focus_child (GTK_WIDGET (self)) != NULL;

  emb_box_clear (self->panel);
  if (subject->function != 0)
    show_function (self, answer, subject->function);
  else if (subject->end_ns != 0)
    show_slice (self, answer->question.model, subject);
  else
    show_summary (self, answer);
  if (had_focus)
    gtk_widget_child_focus (GTK_WIDGET (self), GTK_DIR_TAB_FORWARD);
}

static void
inspect_function (GtkWidget *widget, const char *action, GVariant *target)
{
  emb_document_inspect (EMB_INSPECTOR (widget)->document,
                        (EmbSubject){ .function = g_variant_get_uint32 (target) });
}

static void
toggle_thread (GtkWidget *widget, const char *action, GVariant *target)
{
  emb_document_toggle_thread (EMB_INSPECTOR (widget)->document, (gint32) g_variant_get_uint32 (target));
}

static void
emb_inspector_dispose (GObject *object)
{
  g_clear_object (&EMB_INSPECTOR (object)->document);
  G_OBJECT_CLASS (emb_inspector_parent_class)->dispose (object);
}

static void
emb_inspector_class_init (EmbInspectorClass *class)
{
  G_OBJECT_CLASS (class)->dispose = emb_inspector_dispose;
  gtk_widget_class_install_action (GTK_WIDGET_CLASS (class), "inspector.function", "u", inspect_function);
  gtk_widget_class_install_action (GTK_WIDGET_CLASS (class), "inspector.thread", "u", toggle_thread);
}

static void
emb_inspector_init (EmbInspector *self)
{
  gtk_orientable_set_orientation (GTK_ORIENTABLE (self), GTK_ORIENTATION_VERTICAL);
  self->panel = g_object_new (GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "css-classes",
                              (const char *[]){ "inspector", NULL }, NULL);
  gtk_box_append (GTK_BOX (self), GTK_WIDGET (self->panel));
  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_LABEL, _ ("Inspector"), -1);
}

GtkWidget *
emb_inspector_new (EmbDocument *document)
{
  EmbInspector *self = g_object_new (EMB_TYPE_INSPECTOR, NULL);

  self->document = g_object_ref (document);
  g_signal_connect_object (document, "answer-changed", G_CALLBACK (update), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (document, "subject-changed", G_CALLBACK (update), self, G_CONNECT_SWAPPED);
  update (self);
  return GTK_WIDGET (self);
}
