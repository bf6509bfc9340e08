#include "base/emb-workers.h"

#include "base/emb-parallel.h"

enum
{
  JOB_IDLE,
  JOB_QUEUED,
  JOB_RUNNING
};

struct EmbWorkers
{
  GMutex lock;
  GCond has_work, has_result;
  GQueue queue;
  GPtrArray *threads;
  guint n_numbered; /* of the threads; the consumer is 0 */
  gboolean is_closing;

  /* GLib enters the kernel for a signal even if nobody waits. */
  guint n_sleeping;
  gboolean is_consumer_waiting;
};

EmbWorkers *
emb_workers_new (void)
{
  EmbWorkers *self = g_new0 (EmbWorkers, 1);

  g_mutex_init (&self->lock);
  g_cond_init (&self->has_work);
  g_cond_init (&self->has_result);
  self->threads = g_ptr_array_new ();
  return self;
}

void
emb_workers_free (EmbWorkers *self)
{
  g_mutex_lock (&self->lock);
  self->is_closing = TRUE;
  g_cond_broadcast (&self->has_work);
  g_mutex_unlock (&self->lock);
  for (guint i = 0; i < self->threads->len; i++)
    g_thread_join (self->threads->pdata[i]);
  g_ptr_array_unref (self->threads);
  g_cond_clear (&self->has_work);
  g_cond_clear (&self->has_result);
  g_mutex_clear (&self->lock);
  g_free (self);
}

/* Is called, and returns, with the lock held. */
static void
run_queued (EmbWorkers *self, EmbJob *job, guint worker)
{
  job->worker = worker;
  g_queue_unlink (&self->queue, &job->link);
  job->state = JOB_RUNNING;
  g_mutex_unlock (&self->lock);
  job->run (job);
  g_mutex_lock (&self->lock);
  job->state = JOB_IDLE;
  if (self->is_consumer_waiting)
    g_cond_signal (&self->has_result);
}

static void
await_result (EmbWorkers *self)
{
  self->is_consumer_waiting = TRUE;
  g_cond_wait (&self->has_result, &self->lock);
  self->is_consumer_waiting = FALSE;
}

static gpointer
work (gpointer data)
{
  EmbWorkers *self = data;
  guint worker;

  g_mutex_lock (&self->lock);
  worker = ++self->n_numbered;
  while (!self->is_closing)
    if (self->queue.head != NULL)
      run_queued (self, self->queue.head->data, worker);
    else
      {
        self->n_sleeping++;
        g_cond_wait (&self->has_work, &self->lock);
        self->n_sleeping--;
      }
  g_mutex_unlock (&self->lock);
  return NULL;
}

void
emb_workers_start (EmbWorkers *self, EmbJob *job)
{
  GThread *thread = self->threads->len + 1 < emb_get_n_workers ()
                        ? g_thread_try_new ("emb-worker", work, self, NULL)
                        : NULL;
  gboolean has_sleeper;

  if (thread != NULL)
    g_ptr_array_add (self->threads, thread);
  g_mutex_lock (&self->lock);
  job->link = (GList){ job };
  job->state = JOB_QUEUED;
  g_queue_push_tail_link (&self->queue, &job->link);
  has_sleeper = self->n_sleeping > 0;
  g_mutex_unlock (&self->lock);
  if (has_sleeper)
    g_cond_signal (&self->has_work);
}

void
emb_workers_finish (EmbWorkers *self, EmbJob *job)
{
  g_mutex_lock (&self->lock);
  while (job->state != JOB_IDLE)
    if (self->queue.head != NULL)
      run_queued (self, job->state == JOB_QUEUED ? job : self->queue.head->data, 0);
    else
      await_result (self);
  g_mutex_unlock (&self->lock);
}

void
emb_workers_withdraw (EmbWorkers *self, EmbJob *job)
{
  g_mutex_lock (&self->lock);
  if (job->state == JOB_QUEUED)
    {
      g_queue_unlink (&self->queue, &job->link);
      job->state = JOB_IDLE;
    }
  while (job->state != JOB_IDLE)
    await_result (self);
  g_mutex_unlock (&self->lock);
}
