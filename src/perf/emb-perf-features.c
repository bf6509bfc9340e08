#include "perf/emb-perf.h"

#include "base/emb-limits.h"
#include "base/emb-text.h"

static const char *
read_string (EmbPerf *self, EmbCursor *cursor)
{
  const char *text = emb_pool_intern_slice (self->builder->model->pool, emb_cursor_blob (cursor, 4));

  return text[0] != '\0' ? text : NULL;
}

static void
skip_strings (EmbCursor *cursor)
{
  for (guint32 n = emb_cursor_u32 (cursor); n > 0 && !cursor->failed; n--)
    emb_cursor_blob (cursor, 4);
}

static void
read_build_ids (EmbPerf *self, EmbCursor *cursor)
{
  while (cursor->left > 0)
    {
      guint16 misc = (emb_cursor_skip (cursor, 4), emb_cursor_u16 (cursor));
      guint64 size = emb_cursor_u16 (cursor);

      emb_perf_machine_add_build_id (&self->machine, misc,
                                     emb_cursor_slice (cursor, size - EMB_PERF_RECORD_HEADER_SIZE));
    }
}

/* hiperf writes something else here, which is no reason to call the file damaged. */
static void
read_command (EmbPerf *self, EmbCursor words)
{
  g_autoptr (GString) command = g_string_new (NULL);

  for (guint32 n = emb_cursor_u32 (&words); n > 0 && !words.failed; n--)
    {
      g_autofree char *word = emb_cursor_dup_text (emb_cursor_blob (&words, 4));
      g_autofree char *quoted = emb_text_shell_word (word);

      g_string_append_printf (command, "%s%s", command->len > 0 ? " " : "", quoted);
    }
  if (command->len > 0 && !words.failed)
    self->builder->model->info.command = emb_pool_intern (self->builder->model->pool, command->str);
}

static void
read_event_names (EmbPerf *self, EmbCursor *cursor)
{
  guint32 n_events = emb_cursor_u32 (cursor);
  guint32 attr_size = emb_cursor_u32 (cursor);

  for (guint32 i = 0; i < n_events && !cursor->failed; i++)
    {
      guint64 n_ids = (emb_cursor_skip (cursor, attr_size), emb_cursor_u32 (cursor));
      EmbCursor name = emb_cursor_blob (cursor, 4);
      EmbCursor ids = emb_cursor_slice (cursor, n_ids * 8);
      guint32 slot = n_ids > 0 ? emb_perf_events_find_id (&self->events, emb_cursor_u64 (&ids)) : 0;

      if (slot != 0 || i < self->events.events.len)
        emb_perf_events_set_name (&self->events, slot != 0 ? self->events.slots.at[slot].event : i, name);
    }
}

/* Each part after the first two lists was added by a later perf. */
static void
read_topology (EmbPerf *self, EmbCursor *cursor)
{
  EmbCpuTracker *tracker = &self->builder->tracker;

  skip_strings (cursor);
  skip_strings (cursor);
  if (cursor->left < (gsize) self->n_cpus_available * 8)
    return;
  for (guint cpu = 0; cpu < self->n_cpus_available; cpu++)
    {
      emb_cpu_tracker_ensure (tracker, cpu)->core = emb_cursor_i32 (cursor);
      emb_cpu_tracker_ensure (tracker, cpu)->socket = emb_cursor_i32 (cursor);
    }
  if (cursor->left < 4 + (gsize) self->n_cpus_available * 4)
    return;
  skip_strings (cursor);
  for (guint cpu = 0; cpu < self->n_cpus_available && cursor->left >= 4; cpu++)
    emb_cpu_tracker_ensure (tracker, cpu)->die = emb_cursor_i32 (cursor);
}

gboolean
emb_perf_wants_feature (guint64 feature)
{
  return feature >= EMB_PERF_FEATURE_TRACING_DATA && feature <= EMB_PERF_FEATURE_CPU_TOPOLOGY;
}

gboolean
emb_perf_read_feature (EmbPerf *self, guint64 feature, GBytes *bytes)
{
  EmbCursor cursor = emb_cursor_for_bytes (bytes, self->big_endian);
  EmbInfo *info = &self->builder->model->info;

  if (self->copier != NULL)
    emb_perf_copier_add_feature (self->copier, feature, cursor);
  if (cursor.left == 0)
    return TRUE;
  switch (feature)
    {
    case EMB_PERF_FEATURE_TRACING_DATA:
      return emb_perf_events_set_tracing_data (&self->events, bytes);
    case EMB_PERF_FEATURE_BUILD_ID:
      read_build_ids (self, &cursor);
      break;
    case EMB_PERF_FEATURE_HOSTNAME:
      info->hostname = read_string (self, &cursor);
      break;
    case EMB_PERF_FEATURE_OSRELEASE:
      info->kernel_release = read_string (self, &cursor);
      break;
    case EMB_PERF_FEATURE_VERSION:
      self->is_own = g_str_has_prefix (emb_cursor_cstring ((EmbCursor[]){ emb_cursor_blob (&cursor, 4) }),
                                       EMB_PERF_OWN_VERSION);
      break;
    case EMB_PERF_FEATURE_ARCH:
      info->arch = read_string (self, &cursor);
      break;
    case EMB_PERF_FEATURE_CMDLINE:
      read_command (self, cursor);
      break;
    case EMB_PERF_FEATURE_EVENT_DESC:
      read_event_names (self, &cursor);
      break;
    case EMB_PERF_FEATURE_CPU_TOPOLOGY:
      read_topology (self, &cursor);
      break;
    case EMB_PERF_FEATURE_NRCPUS:
      self->n_cpus_available = emb_cursor_u32 (&cursor);
      if (self->n_cpus_available > EMB_MAX_CPUS)
        {
          self->n_cpus_available = 0;
          return FALSE;
        }
      if (self->n_cpus_available > 0)
        emb_cpu_tracker_ensure (&self->builder->tracker, self->n_cpus_available - 1);
      break;
    default:
      break;
    }
  return !cursor.failed;
}
