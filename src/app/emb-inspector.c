#include "app/emb-inspector.h"

#include <glib/gi18n.h>

#include "analysis/emb-describe.h"
#include "app/emb-widgets.h"
#include "base/emb-text.h"

#define MAX_RANKED 10
#define MAX_LINES 5
#define MAX_EVENTS 20
#define MAX_SCANNED_ROWS 1000000

struct _EmbInspector
{
  GtkBox parent_instance;
  EmbDocument *document;
};

G_DEFINE_FINAL_TYPE (EmbInspector, emb_inspector, GTK_TYPE_BOX)

static void
add (EmbInspector *self, GtkWidget *child)
{
  gtk_box_append (GTK_BOX (self), child);
}

static void
add_heading (EmbInspector *self, const char *text)
{
  add (self, emb_label_new (text, "heading"));
}

/* Takes @value, which may be NULL for a fact that is not known. */
static void
add_fact (EmbInspector *self, const char *name, char *value)
{
  GtkWidget *row, *key, *text;

  if (value == NULL)
    return;
  row = g_object_new (GTK_TYPE_BOX, "spacing", 12, "css-classes", (const char *[]){ "fact", NULL }, NULL);
  key = emb_label_new (name, "dim-label");
  text = emb_paragraph_new (value, "numeric");
  g_object_set (key, "valign", GTK_ALIGN_START, "ellipsize", PANGO_ELLIPSIZE_NONE, NULL);
  g_object_set (text, "hexpand", TRUE, "xalign", 1.0F, "justify", GTK_JUSTIFY_RIGHT, "selectable", TRUE,
                "focusable", FALSE, NULL);
  gtk_box_append (GTK_BOX (row), key);
  gtk_box_append (GTK_BOX (row), text);
  add (self, row);
  g_free (value);
}

/* Takes @amount. With an @action the row is a button, which passes it @target. */
static void
add_ranked (EmbInspector *self, GtkWidget *swatch, const char *name, char *amount, const char *action,
            guint32 target)
{
  GtkWidget *row = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 8), *label = emb_label_new (name, NULL),
            *number = gtk_label_new (amount);

  gtk_widget_set_hexpand (label, TRUE);
  gtk_widget_set_css_classes (number, (const char *[]){ "numeric", "dim-label", NULL });
  if (swatch != NULL)
    gtk_box_append (GTK_BOX (row), swatch);
  gtk_box_append (GTK_BOX (row), label);
  gtk_box_append (GTK_BOX (row), number);

  if (action == NULL)
    gtk_widget_add_css_class (row, "fact");
  else
    {
      row = g_object_new (GTK_TYPE_BUTTON, "child", row, "has-frame", FALSE, NULL);
      gtk_actionable_set_action_target (GTK_ACTIONABLE (row), "u", target);
      gtk_actionable_set_action_name (GTK_ACTIONABLE (row), action);
    }
  emb_widget_set_name_and_tip (row, gtk_label_get_text (GTK_LABEL (label)));
  add (self, row);
  g_free (amount);
}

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
        add_heading (self, heading);
      add_ranked (self, emb_swatch_new (emb_function_get_ink (model, cost->id)),
                  model->names.functions.at[cost->id].short_label,
                  emb_text_percent ((double) period, (double) answer->total.period), "inspector.function",
                  cost->id);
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
        add_heading (self, _ ("Hottest Lines"));
      add_ranked (
          self, NULL, place,
          emb_text_percent ((double) answer->lines.at[i].weight.period, (double) answer->total.period), NULL,
          0);
    }
}

static void
add_title (EmbInspector *self, const char *title, const char *subtitle)
{
  GtkWidget *row = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 6), *label = emb_paragraph_new (title, "title-4");
  GtkWidget *close =
      g_object_new (GTK_TYPE_BUTTON, "icon-name", "window-close-symbolic", "valign", GTK_ALIGN_START, NULL);

  g_object_set (label, "hexpand", TRUE, "selectable", TRUE, "focusable", FALSE, "lines", 6, "ellipsize",
                PANGO_ELLIPSIZE_END, NULL);
  gtk_widget_add_css_class (close, "flat");
  gtk_widget_add_css_class (row, "subject");
  gtk_actionable_set_action_target (GTK_ACTIONABLE (close), "u", 0);
  gtk_actionable_set_action_name (GTK_ACTIONABLE (close), "inspector.function");
  emb_widget_set_name_and_tip (close, _ ("Back to the Summary"));
  gtk_box_append (GTK_BOX (row), label);
  gtk_box_append (GTK_BOX (row), close);
  add (self, row);
  if (subtitle != NULL)
    add (self, emb_paragraph_new (subtitle, "aside"));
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

  add_title (self, function->short_label, model->binaries.at[function->binary].path);
  if (function->short_label != function->label)
    {
      GtkWidget *whole = emb_paragraph_new (function->label, "aside");

      g_object_set (whole, "lines", 4, "ellipsize", PANGO_ELLIPSIZE_END, "tooltip-text",
                    gtk_label_get_text (GTK_LABEL (whole)), NULL);
      add (self, whole);
    }
  add_heading (self, _ ("In All Its Stacks"));
  add_fact (self, _ ("Total"), emb_describe_share (type, cost.total.period, answer->total.period));
  add_fact (self, _ ("Self"), emb_describe_share (type, cost.self.period, answer->total.period));
  add_fact (self, _ ("Seen in"), emb_describe_rows (type, cost.total.n_samples));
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

  add_ranked (self, NULL, type->format != NULL ? type->format->name : type->name,
              g_strconcat ("+", delay, NULL), NULL, 0);
  if (type->format == NULL)
    return;
  fields = payload != NULL
               ? emb_describe_payload (type->format, emb_cursor_for_bytes (payload, type->format->big_endian))
               : g_strdup (_ ("The file no longer holds this event’s fields."));
  add (self, emb_paragraph_new (fields, "aside"));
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

  add_title (self, title, NULL);
  add_fact (self, _ ("Ran for"),
            slice->is_slice ? emb_text_duration ((double) (slice->end_ns - slice->start_ns)) : NULL);
  add_fact (self, _ ("From"), emb_text_moment (slice->start_ns - model->start_ns, 1000, G_MAXUINT64));
  add_fact (self, _ ("On CPU"),
            slice->is_slice && slice->cpu >= 0 ? g_strdup_printf ("%d", slice->cpu) : NULL);

  for (gsize row = first; row < MIN (end, first + MAX_SCANNED_ROWS) && n_shown <= MAX_EVENTS; row++)
    {
      if (slice->task != 0 ? model->tasks.at[model->rows.task.at[row]].tid != task->tid
                           : model->rows.cpu.at[row] != slice->cpu)
        continue;
      if (n_shown == 0)
        add_heading (self, _ ("Its Events"));
      if (n_shown++ < MAX_EVENTS)
        add_event (self, model, row, slice->start_ns);
      else
        add (self, emb_label_new (_ ("More follow."), "aside"));
    }
}

static void
show_summary (EmbInspector *self, const EmbAnswer *answer)
{
  const EmbModel *model = answer->question.model;

  add_functions (self, answer, _ ("Hottest Functions"), &answer->functions, TRUE);

  if (answer->running.len > 0)
    add_heading (self, _ ("Time on a CPU"));
  for (gsize i = 0; i < MIN (answer->running.len, MAX_RANKED); i++)
    {
      const EmbTask *task = &model->tasks.at[answer->running.at[i].group];
      g_autofree char *name = emb_describe_task (task);

      add_ranked (self, emb_swatch_new_for_task (task), name,
                  emb_text_duration ((double) answer->running.at[i].weight.period), "inspector.thread",
                  task->tid);
    }

  if (answer->types.len > 0)
    add_heading (self, _ ("Most Frequent Events"));
  for (gsize i = 0; i < MIN (answer->types.len, MAX_RANKED); i++)
    add_ranked (self, NULL, model->types.at[answer->types.at[i].group].name,
                emb_text_count ((double) answer->types.at[i].weight.n_samples), NULL, 0);

  add_heading (self, _ ("Recording"));
  if (model->info.command != NULL)
    add (self, emb_paragraph_new (model->info.command, "aside"));
  add_fact (self, _ ("Duration"),
            model->end_ns > model->start_ns ? emb_text_duration ((double) (model->end_ns - model->start_ns))
                                            : NULL);
  add_fact (self, _ ("Host"), g_strdup (model->info.hostname));
  add_fact (self, _ ("Kernel"), g_strdup (model->info.kernel_release));
  add_fact (self, _ ("Machine"), g_strdup (model->info.arch));
  add_fact (self, _ ("CPUs"), model->cpus.len > 0 ? emb_text_exact (model->cpus.len) : NULL);
  add_fact (self, _ ("Clock"), g_strdup (model->info.clock));
  add_fact (self, _ ("Format"), g_strdup (model->info.format));
}

static void
update (EmbInspector *self)
{
  const EmbAnswer *answer = emb_document_get_answer (self->document);
  const EmbSubject *subject = emb_document_get_subject (self->document);
  gboolean had_focus = gtk_widget_get_focus_child (GTK_WIDGET (self)) != NULL;

  emb_box_clear (GTK_BOX (self));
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
  gtk_widget_add_css_class (GTK_WIDGET (self), "inspector");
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
