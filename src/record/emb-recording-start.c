#include "record/emb-recording-private.h"

#include <glib/gi18n.h>
#include <unistd.h>

#include "base/emb-error.h"
#include "base/emb-text.h"
#include "record/emb-census.h"
#include "record/emb-rounds.h"
#include "record/emb-trace-header.h"

#define MAX_ATTACH_TRIES 8

static gboolean
watch_process (EmbRecording *self, gint32 pid, GError **error)
{
  int fd = emb_link_ask (self->link, &(EmbRequest){ EMB_REQUEST_WATCH, .pid = pid }, -1);

  if (fd < 0)
    return emb_fail (error, EMB_ERROR_NOT_RECORDED, _ ("There is no process %d."), pid);
  emb_column_append (&self->processes, fd);
  return TRUE;
}

/* The processes that are recorded and run already, each once. */
static gboolean
list_running (const EmbSetup *setup, EmbIds *pids, GError **error)
{
  if (setup->is_system_wide)
    *pids = emb_system_list_processes ();
  for (gsize i = 0; i < setup->pids.len && !setup->is_system_wide; i++)
    {
      gint32 pid = (gint32) emb_system_get_status (setup->pids.at[i], "Tgid");

      if (pid < 0)
        return emb_fail (error, EMB_ERROR_NOT_RECORDED, _ ("There is no process %d."), setup->pids.at[i]);
      if (!emb_ids_contain (pids, pid))
        emb_column_append (pids, pid);
    }
  return TRUE;
}

static gboolean
has_new_threads (const EmbIds *pids, const EmbIds *known)
{
  g_auto (EmbIds) threads = emb_system_list_all_threads (pids);

  for (gsize i = 0; i < threads.len; i++)
    if (!emb_ids_contain (known, threads.at[i]))
      return TRUE;
  return FALSE;
}

/* A thread that is born meanwhile inherits only the events that its parent has by then, and nothing tells
 * which. Giving it its own might count it twice, so all are opened anew. */
static gboolean
open_probes (EmbRecording *self, const EmbIds *pids, GError **error)
{
  for (guint i = 0; i < MAX_ATTACH_TRIES; i++)
    {
      EmbIds threads = emb_system_list_all_threads (pids);

      if (pids->len == 0)
        emb_column_append (&threads, self->setup.is_system_wide ? -1 : emb_target_get_pid (self->target));
      emb_probes_clear (&self->probes);
      if (!emb_probes_open (&self->probes, &self->plan, &self->setup, threads, self->link, error))
        return FALSE;
      if (!has_new_threads (pids, &self->probes.threads))
        return TRUE;
    }
  emb_plan_remark (
      &self->plan,
      _ ("Threads were being started all the while Emberline attached. Some of those may be missing."));
  return TRUE;
}

static gboolean
open_events (EmbRecording *self, GError **error)
{
  const EmbSetup *setup = &self->setup;
  g_auto (EmbIds) pids = { 0 };

  if (!setup->is_system_wide && !list_running (setup, &pids, error))
    return FALSE;
  if (self->target != NULL)
    emb_column_append (&self->processes, emb_target_dup_end_fd (self->target));
  for (gsize i = 0; i < pids.len && self->target == NULL; i++)
    if (!watch_process (self, pids.at[i], error))
      return FALSE;

  if (!open_probes (self, &pids, error)
      || (!self->plan.is_counting && !emb_sampler_open (&self->sampler, &self->probes, setup, error)))
    return FALSE;
  if (self->plan.traced.len == 0)
    return TRUE;
  if (emb_setup_records_command (setup))
    emb_column_append (&pids, emb_target_get_pid (self->target));
  self->tracer = emb_tracer_new (&self->plan, setup, &pids, self->link, error);
  return self->tracer != NULL;
}

static gboolean
create_writer (EmbRecording *self, GError **error)
{
  const EmbSetup *setup = &self->setup;
  gboolean is_output = g_str_equal (setup->path, "-");
  int fd;

  if (!is_output && setup->replaces && !emb_outputs_move_aside (setup->path, &self->replaced, error))
    return FALSE;
  fd = is_output ? STDOUT_FILENO : emb_output_create (setup->path, error);
  if (fd < 0)
    return FALSE;
  if (!is_output)
    self->tail->perf = emb_file_new_growing (fd);
  self->writer = emb_perf_writer_new (fd, G_BYTE_ORDER == G_BIG_ENDIAN);
  self->keeper = emb_keeper_new (self->link, self->tail, !setup->is_transient);
  self->sampler.writer = self->writer;
  self->sampler.keeper = self->keeper;
  return TRUE;
}

static void
describe (EmbRecording *self)
{
  const EmbEventSpecs *events = &self->plan.events;
  g_auto (EmbPacker) content = EMB_NATIVE_PACKER;

  emb_probes_add_events (&self->probes, self->writer);
  emb_census_describe_host (&self->setup, self->writer);
  if (self->plan.is_counting)
    emb_perf_writer_add_feature (self->writer, EMB_PERF_FEATURE_STAT, emb_packer_get_cursor (&content));
  for (gsize i = 0; i < events->len && content.bytes.len == 0; i++)
    if (events->at[i].tracepoint != NULL)
      {
        g_autofree char *names = emb_link_read (self->link, EMB_KERNEL_COMMANDS, 0);
        emb_trace_header_pack (&content, "0.6", events, NULL, self->link);
        emb_trace_header_pack_names (&content, names);
        emb_perf_writer_add_feature (self->writer, EMB_PERF_FEATURE_TRACING_DATA,
                                     emb_packer_get_cursor (&content));
      }
  emb_perf_writer_begin_data (self->writer);
  emb_probes_add_units (&self->probes, self->writer);
}

static gboolean
take_census (EmbRecording *self, GError **error)
{
  const EmbEventSpecs *events = &self->plan.events;
  gboolean sees_kernel = self->tracer != NULL;
  g_autofree char *kallsyms = NULL;
  g_auto (EmbIds) pids = { 0 };

  for (gsize i = 0; i < events->len; i++)
    sees_kernel |= !events->at[i].attr.exclude_kernel;
  kallsyms = sees_kernel ? emb_link_read (self->link, EMB_KERNEL_SYMBOLS, 0) : NULL;
  emb_census_add_kernel (kallsyms, self->link, self->keeper, self->writer);
  if (self->tracer != NULL && !emb_tracer_create_files (self->tracer, kallsyms, self->tail, error))
    return FALSE;

  /* What changes during the census is reported by the kernel. */
  emb_probes_enable (&self->probes, events->len - 1);
  if (emb_setup_records_command (&self->setup))
    emb_census_name_thread (emb_target_get_pid (self->target), emb_target_get_pid (self->target),
                            emb_path_get_name (self->setup.command[0]), self->writer);
  else if (!list_running (&self->setup, &pids, error))
    return FALSE;
  emb_census_add_processes (&pids, self->link, self->writer);
  return TRUE;
}

gboolean
emb_recording_set_up (EmbRecording *self, GCancellable *cancellable, GError **error)
{
  const EmbSetup *setup = &self->setup;

  /* What is plainly wrong is found before anyone is asked for a password. */
  if (!setup->replaces && !g_str_equal (setup->path, "-") && !emb_outputs_check_unused (setup->path, error))
    return FALSE;
  if (setup->command != NULL)
    self->target = emb_target_prepare (setup, error);
  if (setup->command != NULL && self->target == NULL)
    return FALSE;
  self->link = emb_link_open (setup->is_privileged, cancellable, error);
  if (self->link == NULL || !emb_plan_make (&self->plan, setup, self->link, error)
      || !open_events (self, error) || g_cancellable_set_error_if_cancelled (cancellable, error)
      || !create_writer (self, error))
    return FALSE;

  describe (self);
  if (self->plan.is_counting)
    emb_rounds_begin (&self->probes, self->plan.interval_ms,
                      emb_setup_records_command (setup) ? emb_path_get_name (setup->command[0]) : NULL,
                      self->writer);
  else if (!take_census (self, error))
    return FALSE;
  if (!emb_perf_writer_flush (self->writer, error))
    {
      g_prefix_error (error, _ ("“%s” could not be written: "), setup->path);
      return FALSE;
    }

  self->start_ns = emb_system_get_time ();
  emb_probes_enable (&self->probes, 0);
  if (self->tracer != NULL)
    emb_tracer_switch (self->tracer, TRUE);
  return self->target == NULL || emb_target_release (self->target, error);
}
