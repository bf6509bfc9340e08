#include "app/emb-inspector.h"

#include <glib/gi18n.h>

#include "analysis/emb-describe.h"
#include "analysis/emb-measure.h"
#include "app/emb-event-panel.h"
#include "app/emb-function-menu.h"
#include "app/emb-function-panel.h"
#include "app/emb-panel.h"
#include "app/emb-range-panel.h"
#include "app/emb-wait-panel.h"
#include "base/emb-text.h"

struct _EmbInspector
{
  GtkBox parent_instance;
  EmbDocument *document;
  GtkWidget *function_panel, *wait_panel, *event_panel;
  GtkWidget *summary; /* of the range, and then `panel` */
  GtkBox *panel;

  /* The last press on a function. That click replaces the panel, so GTK cannot tell a double one. */
  guint32 pressed_function, press_time_ms;
  double press_x, press_y;
};

G_DEFINE_FINAL_TYPE (EmbInspector, emb_inspector, GTK_TYPE_BOX)

static void
show_summary (EmbInspector *self, const EmbAnswer *answer)
{
  const EmbModel *model = answer->question.model;
  EmbMeasure measure = answer->question.selection.measure;

  /* The stacks of waits and allocations all end where the kernel recorded them. */
  if (measure == EMB_MEASURE_ROWS || measure == EMB_MEASURE_CALLS || measure == EMB_MEASURE_WALL)
    emb_panel_add_functions (self->panel, answer, _ ("Hottest Functions"), &answer->functions, TRUE);

  if (answer->running.len > 0)
    emb_panel_add_heading (self->panel, _ ("Time on a CPU"));
  for (gsize i = 0; i < MIN (answer->running.len, EMB_MAX_RANKED); i++)
    {
      const EmbTask *task = &model->tasks.at[answer->running.at[i].group];
      g_autofree char *name = emb_describe_task (task);

      emb_panel_add_ranked (self->panel, emb_swatch_new_for_task (task), name,
                            emb_text_duration ((double) answer->running.at[i].weight.period),
                            "inspector.thread", task->tid);
    }

  if (answer->types.len > 0)
    emb_panel_add_heading (self->panel, _ ("Most Frequent Events"));
  for (gsize i = 0; i < MIN (answer->types.len, EMB_MAX_RANKED); i++)
    emb_panel_add_ranked (self->panel, NULL, model->types.at[answer->types.at[i].group].name,
                          emb_text_count ((double) answer->types.at[i].weight.n_samples), NULL, 0);

  emb_panel_add_heading (self->panel, _ ("Recording"));
  if (model->info.command != NULL)
    gtk_box_append (self->panel, emb_script_new (model->info.command, "aside"));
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

static GtkWidget *
choose_panel (EmbInspector *self)
{
  const EmbSubject *subject = emb_document_get_subject (self->document);

  if (subject->kind == EMB_SUBJECT_WAIT)
    return self->wait_panel;
  if (emb_event_panel_shows (subject))
    return self->event_panel;
  return subject->function != 0 ? self->function_panel : self->summary;
}

static void
update (EmbInspector *self)
{
  GtkWidget *shown = choose_panel (self);
  gboolean is_refresh = gtk_widget_get_visible (shown);
  gboolean had_focus = gtk_widget_get_focus_child (GTK_WIDGET (self)) != NULL;

  for (GtkWidget *child = gtk_widget_get_first_child (GTK_WIDGET (self)); child != NULL;
       child = gtk_widget_get_next_sibling (child))
    if (!GTK_IS_POPOVER (child))
      gtk_widget_set_visible (child, child == shown);
  if (shown == self->summary && emb_panel_begin (self->panel, is_refresh))
    {
      show_summary (self, emb_document_get_answer (self->document));
      emb_panel_end (self->panel);
    }
  /* A panel may be filled later, so the focus waits nearby, where Tab leads into it. */
  if (had_focus && !is_refresh)
    gtk_widget_grab_focus (gtk_widget_get_ancestor (GTK_WIDGET (self), GTK_TYPE_SCROLLED_WINDOW));
}

/* The function that @widget is the row of, or 0. */
static guint32
get_function (GtkWidget *widget)
{
  GtkWidget *button = widget != NULL ? gtk_widget_get_ancestor (widget, GTK_TYPE_BUTTON) : NULL;

  if (button == NULL
      || g_strcmp0 (gtk_actionable_get_action_name (GTK_ACTIONABLE (button)), "inspector.function") != 0)
    return 0;
  return g_variant_get_uint32 (gtk_actionable_get_action_target_value (GTK_ACTIONABLE (button)));
}

static void
on_pressed (EmbInspector *self, int n_presses, double x, double y, GtkGesture *gesture)
{
  guint32 function = get_function (gtk_widget_pick (GTK_WIDGET (self), x, y, GTK_PICK_DEFAULT));
  guint32 time_ms = gtk_event_controller_get_current_event_time (GTK_EVENT_CONTROLLER (gesture));
  guint button = gtk_gesture_single_get_current_button (GTK_GESTURE_SINGLE (gesture));
  int max_delay_ms, max_distance;

  g_object_get (gtk_widget_get_settings (GTK_WIDGET (self)), "gtk-double-click-time", &max_delay_ms,
                "gtk-double-click-distance", &max_distance, NULL);
  if (button == GDK_BUTTON_SECONDARY && function != 0)
    {
      gtk_gesture_set_state (gesture, GTK_EVENT_SEQUENCE_CLAIMED);
      emb_function_menu_popup (GTK_WIDGET (self), self->document, function, x, y);
      function = 0;
    }
  else if (self->pressed_function != 0 && time_ms - self->press_time_ms <= (guint32) max_delay_ms
           && MAX (ABS (x - self->press_x), ABS (y - self->press_y)) <= max_distance)
    {
      gtk_gesture_set_state (gesture, GTK_EVENT_SEQUENCE_CLAIMED);
      gtk_widget_activate_action (GTK_WIDGET (self), "function.source", "u", self->pressed_function);
      function = 0;
    }
  self->pressed_function = function;
  self->press_time_ms = time_ms;
  self->press_x = x;
  self->press_y = y;
}

/* Space inspects a function, as a click does. */
static gboolean
on_key_pressed (EmbInspector *self, guint keyval)
{
  guint32 function = get_function (gtk_root_get_focus (gtk_widget_get_root (GTK_WIDGET (self))));

  return function != 0 && (keyval == GDK_KEY_Return || keyval == GDK_KEY_KP_Enter)
         && gtk_widget_activate_action (GTK_WIDGET (self), "function.source", "u", function);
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
  GtkEventController *click =
      g_object_new (GTK_TYPE_GESTURE_CLICK, "button", 0, "propagation-phase", GTK_PHASE_CAPTURE, NULL);
  GtkEventController *keys =
      g_object_new (GTK_TYPE_EVENT_CONTROLLER_KEY, "propagation-phase", GTK_PHASE_CAPTURE, NULL);

  g_signal_connect_swapped (click, "pressed", G_CALLBACK (on_pressed), self);
  g_signal_connect_swapped (keys, "key-pressed", G_CALLBACK (on_key_pressed), self);
  gtk_widget_add_controller (GTK_WIDGET (self), click);
  gtk_widget_add_controller (GTK_WIDGET (self), keys);
  gtk_orientable_set_orientation (GTK_ORIENTABLE (self), GTK_ORIENTATION_VERTICAL);
  self->panel = g_object_new (GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "css-classes",
                              (const char *[]){ "inspector", NULL }, NULL);

  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_LABEL, _ ("Inspector"), -1);
}

GtkWidget *
emb_inspector_new (EmbDocument *document)
{
  EmbInspector *self = g_object_new (EMB_TYPE_INSPECTOR, NULL);

  self->document = g_object_ref (document);
  self->function_panel = emb_function_panel_new (document);
  self->wait_panel = emb_wait_panel_new (document);
  self->event_panel = emb_event_panel_new (document);
  self->summary = gtk_box_new (GTK_ORIENTATION_VERTICAL, 0);
  gtk_box_append (GTK_BOX (self->summary), emb_range_panel_new (document));
  gtk_box_append (GTK_BOX (self->summary), GTK_WIDGET (self->panel));
  gtk_box_append (GTK_BOX (self), self->summary);
  gtk_box_append (GTK_BOX (self), self->event_panel);
  gtk_box_append (GTK_BOX (self), self->function_panel);
  gtk_box_append (GTK_BOX (self), self->wait_panel);
  g_signal_connect_object (document, "answer-changed", G_CALLBACK (update), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (document, "subject-changed", G_CALLBACK (update), self, G_CONNECT_SWAPPED);
  update (self);
  return GTK_WIDGET (self);
}
