#include "app/emb-wait-panel.h"

#include <glib/gi18n.h>

#include "analysis/emb-describe.h"
#include "analysis/emb-waker.h"
#include "app/emb-panel.h"
#include "base/emb-text.h"

/* Both stacks should fit on a small screen, until the whole of them is asked for. */
#define FEW_FRAMES 5
#define MANY_FRAMES 256

struct _EmbWaitPanel
{
  GtkBox parent_instance;
  EmbDocument *document;
  EmbWait wait;
  gboolean is_shown;
  guint names_serial;
  EMB_COLUMN (EmbWait) trail; /* the waits that led here, the first one first */
  gboolean is_walking;
  gboolean shows_whole_stacks;
};

G_DEFINE_FINAL_TYPE (EmbWaitPanel, emb_wait_panel, GTK_TYPE_BOX)

static const EmbModel *
get_model (EmbWaitPanel *self)
{
  return emb_document_get_answer (self->document)->question.model;
}

void
emb_document_inspect_wait (EmbDocument *document, const EmbWait *wait)
{
  emb_document_inspect (
      document,
      (EmbSubject){ .kind = EMB_SUBJECT_WAIT, .task = wait->task, .cpu = -1, .start_ns = wait->start_ns });
}

static GtkWidget *
button_new (const char *label, const char *tip, const char *action)
{
  return g_object_new (GTK_TYPE_BUTTON, "label", label, "tooltip-text", tip, "action-name", action, NULL);
}

static GtkWidget *
add_chain_buttons (EmbWaitPanel *self, const EmbWaker *waker)
{
  GtkWidget *row = g_object_new (GTK_TYPE_BOX, "css-classes", (const char *[]){ "chain", NULL }, NULL),
            *follow;
  EmbWait earlier;
  gboolean can_follow = emb_wait_follow_waker (get_model (self), &self->wait, &earlier);
  const char *tip = _ ("Show what the waker had itself been waiting for");

  if (!can_follow)
    tip = waker->kind > EMB_WAKER_TASK ? _ ("The chain begins with this interrupt")
                                       : _ ("The recording has no earlier wait of the waker");
  follow = button_new (_ ("Follow Waker"), tip, "wait.follow");
  gtk_widget_action_set_enabled (GTK_WIDGET (self), "wait.follow", can_follow);
  gtk_widget_set_hexpand (follow, TRUE);
  if (self->trail.len > 0)
    gtk_box_append (GTK_BOX (row),
                    button_new (_ ("Back"), _ ("Return to the wait that led here"), "wait.back"));
  gtk_box_append (GTK_BOX (row), follow);
  gtk_box_append (GTK_BOX (self), row);
  return row;
}

/* "client ← journal ← flusher" */
static char *
describe_trail (EmbWaitPanel *self)
{
  const EmbTask *tasks = get_model (self)->tasks.at;
  gsize first = self->trail.len - MIN (self->trail.len, FEW_FRAMES);
  GString *text;

  if (self->trail.len == 0)
    return NULL;
  text = g_string_new (first > 0 ? "… ← " : "");
  for (gsize i = first; i < self->trail.len; i++)
    g_string_append_printf (text, "%s ← ", emb_task_get_label (&tasks[self->trail.at[i].task]));
  return g_string_free (g_string_append (text, emb_task_get_label (&tasks[self->wait.task])), FALSE);
}

static void
add_facts (EmbWaitPanel *self, const EmbWaker *waker)
{
  const EmbModel *model = get_model (self);
  const EmbWait *wait = &self->wait;
  GtkBox *box = GTK_BOX (self);

  emb_panel_add_heading (box, _ ("Details"));
  emb_panel_add_fact (box, _ ("Began at"),
                      emb_text_moment (wait->start_ns - MIN (model->start_ns, wait->start_ns), 1000,
                                       model->end_ns - model->start_ns));
  if (wait->state != EMB_STATE_RUNNABLE)
    emb_panel_add_fact (box, emb_thread_state_get_title (wait->state),
                        emb_text_duration ((double) (wait->woken_ns - wait->start_ns)));
  if (wait->end_ns > wait->woken_ns)
    emb_panel_add_fact (box, _ ("Waiting for a CPU"),
                        emb_text_duration ((double) (wait->end_ns - wait->woken_ns)));
  if (wait->cpu != EMB_NO_CPU && wait->letter != 0)
    emb_panel_add_fact (box, _ ("Left CPU"), g_strdup_printf ("%u", wait->cpu));
  if (waker->kind != EMB_WAKER_UNKNOWN && waker->cpu != EMB_NO_CPU && wait->letter != 'R')
    emb_panel_add_fact (box, _ ("Woken from CPU"), g_strdup_printf ("%u", waker->cpu));
}

/* Leaf first. In short, the kernel's part is one frame if the program has any. Returns whether that left any
 * out. */
static gboolean
add_frames (EmbWaitPanel *self, EmbKernelNames *names, guint32 path, guint32 root)
{
  const EmbModel *model = names->model;
  guint32 leaf = path, caller = emb_path_find_caller (names, path, root);
  gboolean has_program =
      !emb_binary_is_kernel (&model->binaries.at[emb_model_get_leaf (model, caller)->binary]);
  guint32 first = emb_kernel_names_skip (names, path, EMB_ROLE_SCHEDULER);
  gboolean is_short = FALSE;

  if (!self->shows_whole_stacks && first > root)
    leaf = first;
  for (guint n = 0; path != root && path != 0; path = model->names.paths.at[path].parent)
    {
      guint32 function = model->names.paths.at[path].function;
      gboolean is_plumbing =
          emb_binary_is_kernel (&model->binaries.at[model->names.functions.at[function].binary])
          || (emb_kernel_names_get_roles (names, path) & EMB_ROLE_SYSTEM_CALL) != 0;

      if (n == (self->shows_whole_stacks ? MANY_FRAMES : FEW_FRAMES))
        return TRUE;
      if (!self->shows_whole_stacks && (path > leaf || (n > 0 && caller != 0 && has_program && is_plumbing)))
        is_short = TRUE;
      else
        {
          emb_panel_add_ranked (GTK_BOX (self), emb_swatch_new (emb_function_get_ink (model, function)),
                                model->names.functions.at[function].short_label, NULL, "inspector.function",
                                function);
          n++;
        }
    }
  return is_short;
}

static gboolean
add_stack (EmbWaitPanel *self, EmbKernelNames *names, char *heading, guint32 path, guint32 root)
{
  emb_panel_add_heading (GTK_BOX (self), heading);
  g_free (heading);
  if (path == root)
    gtk_box_append (GTK_BOX (self), emb_paragraph_new (_ ("No stack was recorded."), "aside"));
  return add_frames (self, names, path, root);
}

static void
add_stacks (EmbWaitPanel *self, const EmbWaker *waker)
{
  const EmbModel *model = get_model (self);
  g_auto (EmbKernelNames) names = { model };
  g_autofree char *sleeper = emb_describe_task (&model->tasks.at[self->wait.task]);
  g_autofree char *who = waker->kind == EMB_WAKER_TASK ? emb_describe_task (&model->tasks.at[waker->task])
                                                       : emb_describe_waker (model, waker);
  gboolean is_short = add_stack (self, &names, g_strdup_printf (_ ("Waiting: %s"), sleeper),
                                 emb_wait_get_path (&names, &self->wait), 0);

  if (who != NULL && self->wait.letter != 'R')
    is_short |=
        add_stack (self, &names, g_strdup_printf (_ ("Waker: %s"), who), waker->path, waker->interrupted);
  if (is_short || self->shows_whole_stacks)
    {
      GtkWidget *button =
          button_new (self->shows_whole_stacks ? _ ("Show Fewer Frames") : _ ("Show All Frames"), NULL,
                      "wait.toggle-stacks");

      gtk_widget_set_css_classes (button, (const char *[]){ "flat", "more", NULL });
      gtk_box_append (GTK_BOX (self), button);
    }
}

static const char *
explain_no_waker (const EmbModel *model, const EmbWait *wait)
{
  if (wait->is_cut)
    return _ ("The recording ends, or loses events, before this wait does.");
  if (wait->letter == 'R')
    return NULL;
  return model->threads.has_wakings ? _ ("The recording does not hold this wake-up.")
                                    : _ ("To learn who woke it, also record the event “sched:sched_waking”.");
}

static void
rebuild (EmbWaitPanel *self, gboolean is_refresh)
{
  const EmbModel *model = get_model (self);
  EmbWaker waker = emb_waker_resolve (model, &self->wait);
  g_autofree char *sentence = emb_describe_wait (model, &self->wait);
  g_autofree char *trail = describe_trail (self);
  GtkWidget *chain = NULL;
  gboolean had_focus = gtk_widget_get_focus_child (GTK_WIDGET (self)) != NULL;

  self->is_shown = emb_panel_begin (GTK_BOX (self), is_refresh);
  if (!self->is_shown)
    return;
  emb_panel_add_title (GTK_BOX (self), sentence, trail);
  if (waker.kind == EMB_WAKER_UNKNOWN && explain_no_waker (model, &self->wait) != NULL)
    gtk_box_append (GTK_BOX (self), emb_paragraph_new (explain_no_waker (model, &self->wait), "aside"));
  if (self->trail.len > 0 || (waker.kind != EMB_WAKER_UNKNOWN && self->wait.letter != 'R'))
    chain = add_chain_buttons (self, &waker);
  add_stacks (self, &waker);
  add_facts (self, &waker);
  emb_panel_end (GTK_BOX (self));
  if (had_focus && self->is_walking && chain != NULL)
    gtk_widget_child_focus (chain, GTK_DIR_TAB_BACKWARD);
}

static void
update (EmbWaitPanel *self)
{
  const EmbSubject *subject = emb_document_get_subject (self->document);
  EmbWait wait;
  gboolean is_same;

  if (subject->kind != EMB_SUBJECT_WAIT || emb_document_get_answer (self->document) == NULL)
    return;
  if (!emb_model_find_wait (get_model (self), subject->task, subject->start_ns, &wait))
    {
      self->is_shown = FALSE;
      emb_box_clear (GTK_BOX (self));
      emb_panel_add_title (GTK_BOX (self), _ ("Not Observed"),
                           _ ("The recording does not tell what the thread was waiting for at this moment."));
      return;
    }
  is_same = wait.task == self->wait.task && wait.start_ns == self->wait.start_ns;
  if (is_same && self->is_shown && wait.end_ns == self->wait.end_ns
      && self->names_serial == get_model (self)->names.serial)
    return;
  if (!is_same && !self->is_walking)
    self->trail.len = 0;
  self->wait = wait;
  self->names_serial = get_model (self)->names.serial;
  rebuild (self, is_same);
}

static void
walk_to (EmbWaitPanel *self, EmbWait wait)
{
  self->is_walking = TRUE;
  emb_document_inspect_wait (self->document, &wait);
  self->is_walking = FALSE;
}

static void
follow (GtkWidget *widget, const char *name, GVariant *unused)
{
  EmbWaitPanel *self = EMB_WAIT_PANEL (widget);
  EmbWait earlier;

  if (!emb_wait_follow_waker (get_model (self), &self->wait, &earlier))
    return;
  emb_column_append (&self->trail, self->wait);
  walk_to (self, earlier);
}

static void
go_back (GtkWidget *widget, const char *name, GVariant *unused)
{
  EmbWaitPanel *self = EMB_WAIT_PANEL (widget);

  if (self->trail.len > 0)
    walk_to (self, self->trail.at[--self->trail.len]);
}

static void
toggle_stacks (GtkWidget *widget, const char *name, GVariant *unused)
{
  EmbWaitPanel *self = EMB_WAIT_PANEL (widget);
  gboolean had_focus = gtk_widget_get_focus_child (widget) != NULL;

  self->shows_whole_stacks = !self->shows_whole_stacks;
  rebuild (self, FALSE);
  for (GtkWidget *child = gtk_widget_get_first_child (widget); child != NULL;
       child = gtk_widget_get_next_sibling (child))
    if (had_focus && gtk_widget_has_css_class (child, "more"))
      gtk_widget_grab_focus (child);
}

static void
finalize (GObject *object)
{
  EmbWaitPanel *self = EMB_WAIT_PANEL (object);

  g_clear_object (&self->document);
  emb_column_clear (&self->trail);
  G_OBJECT_CLASS (emb_wait_panel_parent_class)->finalize (object);
}

static void
emb_wait_panel_class_init (EmbWaitPanelClass *class)
{
  G_OBJECT_CLASS (class)->finalize = finalize;
  gtk_widget_class_install_action (GTK_WIDGET_CLASS (class), "wait.follow", NULL, follow);
  gtk_widget_class_install_action (GTK_WIDGET_CLASS (class), "wait.back", NULL, go_back);
  gtk_widget_class_install_action (GTK_WIDGET_CLASS (class), "wait.toggle-stacks", NULL, toggle_stacks);
}

static void
emb_wait_panel_init (EmbWaitPanel *self)
{
  gtk_orientable_set_orientation (GTK_ORIENTABLE (self), GTK_ORIENTATION_VERTICAL);
  gtk_widget_set_css_classes (GTK_WIDGET (self), (const char *[]){ "inspector", "wait", NULL });
}

GtkWidget *
emb_wait_panel_new (EmbDocument *document)
{
  EmbWaitPanel *self = g_object_new (EMB_TYPE_WAIT_PANEL, NULL);

  self->document = g_object_ref (document);
  g_signal_connect_object (document, "subject-changed", G_CALLBACK (update), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (document, "answer-changed", G_CALLBACK (update), self, G_CONNECT_SWAPPED);
  update (self);
  return GTK_WIDGET (self);
}
