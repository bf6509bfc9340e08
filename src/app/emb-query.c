#include "app/emb-query.h"

#include "base/emb-background.h"

struct _EmbQuery
{
  GObject parent_instance;
  const EmbQueryFuncs *funcs;
  GtkWidget *widget; /* NULL once it is destroyed */
  EmbDocument *document;
  GCancellable *job; /* NULL while no worker runs */
  gboolean is_outdated;
};

G_DEFINE_FINAL_TYPE (EmbQuery, emb_query, G_TYPE_OBJECT)

typedef struct
{
  EmbAnswer *answer;
  gpointer settings;
} Job;

static guint n_running;

static void start (EmbQuery *self);

static void
run_in_thread (GTask *task, gpointer source, gpointer data, GCancellable *cancellable)
{
  const EmbQueryFuncs *funcs = EMB_QUERY (source)->funcs;
  const Job *job = data;
  gpointer result = funcs->run (job->answer, job->settings, cancellable);

  g_task_return_pointer (task, result, result != NULL ? funcs->free_result : NULL);
}

static void
on_done (GObject *source, GAsyncResult *task, gpointer unused)
{
  EmbQuery *self = EMB_QUERY (source);
  Job *job = g_task_get_task_data (G_TASK (task));

  n_running--;
  if (!g_cancellable_is_cancelled (self->job))
    self->funcs->show (self->widget, job->answer, g_task_propagate_pointer (G_TASK (task), NULL));
  g_clear_object (&self->job);
  emb_answer_unref (job->answer);
  if (job->settings != NULL)
    self->funcs->free_settings (job->settings);
  start (self);
}

static void
start (EmbQuery *self)
{
  g_autoptr (GTask) task = NULL;
  Job *job;

  if (!self->is_outdated || self->job != NULL || self->widget == NULL
      || !gtk_widget_get_mapped (self->widget))
    return;

  job = g_new0 (Job, 1);
  job->answer = emb_answer_ref (emb_document_get_answer (self->document));
  job->settings = self->funcs->dup_settings != NULL ? self->funcs->dup_settings (self->widget) : NULL;
  self->is_outdated = FALSE;
  self->job = g_cancellable_new ();
  n_running++;
  task = g_task_new (self, self->job, on_done, NULL);
  g_task_set_task_data (task, job, g_free);
  emb_task_run_in_background (task, run_in_thread);
}

/* The worker may finish, or nothing would show during a drag or a recording. */
static void
on_answer_changed (EmbQuery *self)
{
  self->is_outdated = TRUE;
  start (self);
}

void
emb_query_restart (EmbQuery *self)
{
  g_cancellable_cancel (self->job);
  on_answer_changed (self);
}

static void
on_destroy (EmbQuery *self)
{
  self->widget = NULL;
  g_cancellable_cancel (self->job);
  g_signal_handlers_disconnect_by_data (self->document, self);
  g_clear_object (&self->document);
  g_object_unref (self);
}

static void
emb_query_class_init (EmbQueryClass *class)
{
}

static void
emb_query_init (EmbQuery *self)
{
  self->is_outdated = TRUE;
}

EmbQuery *
emb_query_attach (GtkWidget *widget, EmbDocument *document, const EmbQueryFuncs *funcs)
{
  EmbQuery *self = g_object_new (EMB_TYPE_QUERY, NULL);

  self->funcs = funcs;
  self->widget = widget;
  self->document = g_object_ref (document);
  g_signal_connect_swapped (document, "answer-changed", G_CALLBACK (on_answer_changed), self);
  g_signal_connect_object (widget, "map", G_CALLBACK (start), self, G_CONNECT_SWAPPED | G_CONNECT_AFTER);
  g_signal_connect_object (widget, "destroy", G_CALLBACK (on_destroy), self, G_CONNECT_SWAPPED);
  start (self);
  return self;
}

gboolean
emb_queries_are_busy (void)
{
  return n_running > 0;
}
