#include "record/emb-recording-private.h"

#include <glib/gi18n.h>
#include <unistd.h>

#include "base/emb-error.h"
#include "base/emb-text.h"
#include "record/emb-census.h"
#include "record/emb-rounds.h"
#include "record/emb-trace-header.h"

/* A trace that an earlier recording left would be opened together with this one. */
static gboolean
check_unused (const EmbSetup *setup, GError **error)
{
  g_autofree char *trace_path = emb_setup_dup_trace_path (setup);
  const char *taken = g_file_test (setup->path, G_FILE_TEST_EXISTS)  ? setup->path
                      : g_file_test (trace_path, G_FILE_TEST_EXISTS) ? trace_path
                                                                     : NULL;

  if (taken == NULL || setup->replaces || g_str_equal (setup->path, "-"))
    return TRUE;
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_EXISTS, _ ("“%s” exists already."), taken);
  return FALSE;
}

static gboolean
watch_process (EmbRecording *self, gint32 pid, GError **error)
{
  int fd = emb_process_open (pid);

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
open_events (EmbRecording *self, GError **error)
{
  const EmbSetup *setup = &self->setup;
  g_auto (EmbIds) pids = { 0 };
  EmbIds threads = { 0 };

  if (setup->command != NULL)
    self->target = emb_target_prepare (setup, error);
  if ((setup->command != NULL
       && (self->target == NULL || !watch_process (self, emb_target_get_pid (self->target), error)))
      || (!setup->is_system_wide && !list_running (setup, &pids, error)))
    return FALSE;
  for (gsize i = 0; i < pids.len && self->target == NULL; i++)
    if (!watch_process (self, pids.at[i], error))
      return FALSE;

  if (pids.len == 0)
    emb_column_append (&threads, setup->is_system_wide ? -1 : emb_target_get_pid (self->target));
  for (gsize i = 0; i < pids.len; i++)
    {
      g_auto (EmbIds) more = emb_system_list_threads (pids.at[i]);

      emb_column_extend (&threads, more.at, more.len);
    }
  if (!emb_probes_open (&self->probes, &self->plan, setup, threads, self->link, error)
      || (!self->plan.is_counting && !emb_sampler_open (&self->sampler, &self->probes, setup, error)))
    return FALSE;
  if (self->plan.traced.len > 0)
    self->tracer = emb_tracer_new (&self->plan, setup, &self->probes.threads, self->link, error);
  return self->plan.traced.len == 0 || self->tracer != NULL;
}

static gboolean
create_writer (EmbRecording *self, GError **error)
{
  const EmbSetup *setup = &self->setup;
  g_autofree char *trace_path = emb_setup_dup_trace_path (setup);
  gboolean is_output = g_str_equal (setup->path, "-");
  int fd = is_output ? STDOUT_FILENO : emb_setup_create_file (setup, setup->path, error);

  if (fd < 0)
    return FALSE;
  if (!is_output)
    self->tail->perf = emb_file_new_growing (fd);
  if (!is_output && setup->replaces && g_file_test (trace_path, G_FILE_TEST_IS_REGULAR))
    unlink (trace_path);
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
        emb_trace_header_pack (&content, "0.6", events, NULL, self->link);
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
  if (self->tracer != NULL
      && !emb_tracer_create_files (self->tracer, g_steal_pointer (&kallsyms), self->tail, error))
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

  if (!check_unused (setup, error) || (setup->command != NULL && !emb_target_check (setup, error)))
    return FALSE;
  self->link = emb_link_open (setup->is_privileged, cancellable, error);
  if (self->link == NULL || !emb_plan_make (&self->plan, setup, self->link, error)
      || !open_events (self, error) || g_cancellable_set_error_if_cancelled (cancellable, error)
      || !create_writer (self, error))
    return FALSE;

  describe (self);
  if (self->plan.is_counting)
    emb_rounds_begin (&self->probes, setup->interval_ms != 0 ? setup->interval_ms : EMB_DEFAULT_INTERVAL_MS,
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
