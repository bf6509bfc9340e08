#include "record/emb-recording-private.h"

#include <glib/gi18n.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/emb-error.h"
#include "record/emb-rounds.h"

#define MS_NS ((guint64) 1000000)

/* How often the files are brought up to date. ftrace's buffers cannot be relied on to wake us, so they are
 * read more often. */
#define TICK_NS (100 * MS_NS)
#define TRACE_TICK_NS (20 * MS_NS)

/* An event takes its time a moment before it can be read. */
#define SETTLING_NS (20 * MS_NS)

static gboolean
is_sound (const EmbRecording *self)
{
  return self->error == NULL;
}

static void
set_status (EmbRecording *self, EmbRecordingState state, guint64 now_ns)
{
  EmbRecordingStatus status = { state,
                                now_ns - self->start_ns,
                                emb_perf_writer_get_size (self->writer),
                                self->sampler.n_samples,
                                self->sampler.n_lost,
                                self->n_snapshots };

  if (self->tracer != NULL)
    {
      status.size += emb_tracer_get_size (self->tracer);
      status.n_lost += emb_tracer_count_lost (self->tracer);
    }
  g_mutex_lock (&self->lock);
  self->status = status;
  g_mutex_unlock (&self->lock);
}

static void
drain (EmbRecording *self, guint64 now_ns, gboolean is_snapshot)
{
  emb_sampler_drain (&self->sampler, is_snapshot);
  if (self->setup.overwrites && !is_snapshot)
    return;
  if (self->tracer != NULL && is_sound (self))
    emb_tracer_drain (self->tracer, now_ns, &self->error);
  self->settled_ns = now_ns - (is_snapshot ? 0 : SETTLING_NS);
  self->n_snapshots += is_snapshot;
}

static void
publish (EmbRecording *self, gboolean is_last)
{
  emb_perf_writer_flush (self->writer, is_sound (self) ? &self->error : NULL);
  emb_keeper_publish (self->keeper, (EmbMark){ 0, emb_perf_writer_get_size (self->writer),
                                               is_last ? G_MAXUINT64 : self->settled_ns, is_last });
}

/* Sleeps until a ring fills, a process ends, someone asks for something, or @until_ns. */
static void
wait_for_news (EmbRecording *self, struct pollfd *fds, guint64 until_ns)
{
  struct pollfd *rings = fds + 1 + self->processes.len;
  guint64 now_ns = emb_system_get_time (), left_ns = until_ns - MIN (now_ns, until_ns);
  gsize n_ended = 0;
  eventfd_t count;

  fds[0] = (struct pollfd){ self->wake, POLLIN };
  for (gsize i = 0; i < self->processes.len; i++)
    fds[1 + i] = (struct pollfd){ self->processes.at[i], POLLIN };
  emb_sampler_prepare_poll (&self->sampler, rings);
  poll (fds, 1 + self->processes.len + self->sampler.rings.len, (int) ((left_ns + MS_NS - 1) / MS_NS));
  emb_sampler_check_poll (&self->sampler, rings);

  if (fds[0].revents != 0)
    eventfd_read (self->wake, &count);
  for (gsize i = 0; i < self->processes.len; i++)
    {
      if (fds[1 + i].revents != 0)
        {
          close (self->processes.at[i]);
          self->processes.at[i] = -1;
        }
      n_ended += self->processes.at[i] < 0;
    }
  if (n_ended > 0 && n_ended == self->processes.len)
    g_atomic_int_set (&self->is_stopping, TRUE);
}

static guint64
get_next_multiple (const EmbRecording *self, guint64 now_ns, guint64 step_ns)
{
  return now_ns + step_ns - (now_ns - self->start_ns) % step_ns;
}

static void
copy_until_stopped (EmbRecording *self)
{
  g_autofree struct pollfd *fds = g_new (struct pollfd, 1 + self->processes.len + self->sampler.rings.len);
  guint64 interval_ns = self->plan.interval_ms * MS_NS;
  guint64 now_ns = self->start_ns, tick_ns = now_ns + TICK_NS;
  guint64 round_ns = self->plan.is_counting ? now_ns + interval_ns : G_MAXUINT64;

  while (is_sound (self))
    {
      gboolean is_snapshot;

      wait_for_news (self, fds,
                     MIN (self->tracer != NULL && !self->setup.overwrites
                              ? MIN (tick_ns, now_ns + TRACE_TICK_NS)
                              : tick_ns,
                          round_ns));
      if (g_atomic_int_get (&self->is_stopping))
        break;
      now_ns = emb_system_get_time ();
      is_snapshot = g_atomic_int_exchange (&self->wants_snapshot, FALSE) && self->setup.overwrites;
      drain (self, now_ns, is_snapshot);
      if (now_ns >= round_ns)
        {
          emb_rounds_add (&self->probes, now_ns - self->start_ns, self->writer);
          round_ns = get_next_multiple (self, now_ns, interval_ns);
        }
      if (now_ns >= tick_ns || is_snapshot)
        {
          publish (self, FALSE);
          set_status (self, EMB_RECORDING_RUNNING, now_ns);
          tick_ns = get_next_multiple (self, now_ns, TICK_NS);
        }
    }
}

static void
close_kernel_side (EmbRecording *self)
{
  emb_sampler_clear (&self->sampler);
  emb_probes_clear (&self->probes);
}

static void
save (EmbRecording *self)
{
  g_autoptr (GError) not_kept = emb_keeper_finish (g_steal_pointer (&self->keeper), self->writer);
  g_autoptr (GError) not_joined = NULL;

  if (is_sound (self))
    emb_perf_writer_finish (self->writer, &self->error);
  if (self->tracer != NULL && !emb_tracer_join (self->tracer, &not_joined) && is_sound (self))
    self->error = g_steal_pointer (&not_joined);
  g_prefix_error (&self->error, _ ("The recording could not be completed, but what was written opens: "));

  g_mutex_lock (&self->lock);
  if (not_kept != NULL)
    emb_plan_remark (
        &self->plan,
        _ ("The binaries could not all be copied to ~/.debug (%s), so their names are lost once they are rebuilt."),
        not_kept->message);
  g_mutex_unlock (&self->lock);
}

static gpointer
run (gpointer data)
{
  EmbRecording *self = data;
  guint64 end_ns;

  copy_until_stopped (self);

  emb_probes_disable (&self->probes);
  if (self->tracer != NULL)
    emb_tracer_switch (self->tracer, FALSE);
  end_ns = emb_system_get_time ();
  set_status (self, EMB_RECORDING_SAVING, end_ns);
  if (self->target != NULL)
    emb_target_terminate (self->target);

  drain (self, end_ns, self->setup.overwrites);
  if (self->plan.is_counting)
    emb_rounds_add (&self->probes, end_ns - self->start_ns, self->writer);
  else
    emb_sampler_count_losses (&self->sampler);
  publish (self, TRUE);
  save (self);
  set_status (self, EMB_RECORDING_SAVING, end_ns);

  close_kernel_side (self);
  if (self->tracer != NULL)
    emb_tracer_free (g_steal_pointer (&self->tracer), TRUE);
  g_clear_pointer (&self->link, emb_link_close);
  g_mutex_lock (&self->lock);
  self->status.state = EMB_RECORDING_DONE;
  g_mutex_unlock (&self->lock);
  return NULL;
}

EmbRecording *
emb_recording_start (const EmbSetup *setup, GCancellable *cancellable, GError **error)
{
  g_autoptr (EmbRecording) self = g_new0 (EmbRecording, 1);

  g_return_val_if_fail (setup->command != NULL || !emb_setup_records_command (setup), NULL);

  g_mutex_init (&self->lock);
  self->setup = emb_setup_copy (setup);
  self->tail = emb_tail_new ();
  self->wake = eventfd (0, EFD_CLOEXEC | EFD_NONBLOCK);
  if (!emb_recording_set_up (self, cancellable, error))
    {
      if (self->tail->perf != NULL)
        unlink (setup->path);
      return NULL;
    }
  self->thread = g_thread_new ("emb-reader", run, self);
  emb_outputs_settle (&self->replaced, TRUE);
  return g_steal_pointer (&self);
}

void
emb_recording_stop (EmbRecording *self)
{
  g_atomic_int_set (&self->is_stopping, TRUE);
  eventfd_write (self->wake, 1);
}

void
emb_recording_snapshot (EmbRecording *self)
{
  g_atomic_int_set (&self->wants_snapshot, TRUE);
  eventfd_write (self->wake, 1);
}

gboolean
emb_recording_wait (EmbRecording *self, GError **error)
{
  g_clear_pointer (&self->thread, g_thread_join);
  if (!is_sound (self))
    g_propagate_error (error, g_error_copy (self->error));
  return is_sound (self);
}

void
emb_recording_free (EmbRecording *self)
{
  emb_recording_stop (self);
  emb_recording_wait (self, NULL);

  /* These are still there only if it never began. */
  close_kernel_side (self);
  if (self->keeper != NULL)
    g_clear_error ((GError *[]){ emb_keeper_finish (self->keeper, NULL) });
  if (self->tracer != NULL)
    emb_tracer_free (self->tracer, FALSE);
  emb_outputs_settle (&self->replaced, FALSE);
  g_clear_pointer (&self->link, emb_link_close);

  for (gsize i = 0; i < self->processes.len; i++)
    if (self->processes.at[i] >= 0)
      close (self->processes.at[i]);
  close (self->wake);
  emb_ids_clear (&self->processes);
  g_clear_pointer (&self->writer, emb_perf_writer_free);
  g_clear_pointer (&self->target, emb_target_free);
  emb_plan_clear (&self->plan);
  emb_tail_unref (self->tail);
  emb_setup_clear (&self->setup);
  g_clear_error (&self->error);
  g_mutex_clear (&self->lock);
  g_free (self);
}

EmbRecordingStatus
emb_recording_get_status (EmbRecording *self)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  return self->status;
}

const EmbSetup *
emb_recording_get_setup (EmbRecording *self)
{
  return &self->setup;
}

EmbTail *
emb_recording_get_tail (EmbRecording *self)
{
  return self->tail;
}

EmbTarget *
emb_recording_get_target (EmbRecording *self)
{
  return self->target;
}

GStrv
emb_recording_dup_remarks (EmbRecording *self)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  g_autoptr (GStrvBuilder) remarks = g_strv_builder_new ();

  for (guint i = 0; i < self->plan.remarks->len; i++)
    g_strv_builder_add (remarks, self->plan.remarks->pdata[i]);
  return g_strv_builder_end (remarks);
}
