#include "ftrace/emb-trace-container-private.h"

#include <stdio.h>

void
emb_trace_note_clock (EmbTraceContainer *self, const char *name)
{
  EmbModel *model = self->builder->model;

  if (name[0] == '\0')
    return;
  if (model->info.clock == NULL)
    model->info.clock = emb_pool_intern (model->pool, name);
  else if (!g_str_equal (model->info.clock, name))
    emb_builder_count_flaw (self->builder, EMB_FLAW_MIXED_CLOCKS, 1);
}

/* The text of trace_clock lists all clocks, with the chosen one in brackets. */
void
emb_trace_read_clock_list (EmbTraceContainer *self, EmbCursor list)
{
  g_autofree char *text = emb_cursor_dup_text (list);
  char name[32];

  if (strchr (text, '[') != NULL && sscanf (strchr (text, '['), "[%31[a-z0-9_-]]", name) == 1)
    emb_trace_note_clock (self, name);
}

static void
read_uname (EmbTraceContainer *self, const char *text)
{
  g_auto (GStrv) words = g_strsplit (text, " ", 4);
  EmbModel *model = self->builder->model;

  if (g_strv_length (words) == 4)
    {
      model->info.hostname = emb_pool_intern (model->pool, words[1]);
      model->info.kernel_release = emb_pool_intern (model->pool, words[2]);
      model->info.arch = emb_pool_intern (model->pool, words[3]);
    }
}

static guint64
find_statistic (const char *text, const char *label)
{
  const char *found = strstr (text, label);

  return found != NULL ? g_ascii_strtoull (found + strlen (label), NULL, 10) : 0;
}

static void
read_statistics (EmbTraceContainer *self, const char *text)
{
  /* Overruns are flagged in the pages as well, but events dropped at a full buffer are not. */
  emb_builder_count_flaw (self->builder, EMB_FLAW_LOST_EVENTS, find_statistic (text, "dropped events:"));

  self->overwrites |= strstr (text, EMB_TRACE_FLIGHT_MARK) != NULL;
  if (strstr (text, "Buffer:") != NULL)
    self->has_instance_statistics = TRUE;
  if (!self->has_instance_statistics
      && (find_statistic (text, "read events:") > 0 || find_statistic (text, "entries:") > 0))
    emb_column_append (&self->busy_cpus, find_statistic (text, "CPU:"));
}

void
emb_trace_read_option (EmbTraceContainer *self, guint id, EmbCursor data)
{
  g_autofree char *text = emb_cursor_dup_text (data);

  switch (id)
    {
    case OPTION_DATE:
      self->clock.offset_ns += g_ascii_strtoull (text, NULL, 0) * 1000;
      break;
    case OPTION_OFFSET:
      self->clock.offset_ns += g_ascii_strtoll (text, NULL, 0);
      break;
    case OPTION_CPUSTAT:
      read_statistics (self, text);
      break;
    case OPTION_UNAME:
      read_uname (self, text);
      break;
    case OPTION_TIME_SHIFT:
      emb_trace_clock_read_shift (&self->clock, &data);
      break;
    case OPTION_TRACECLOCK:
      self->has_clock_option = TRUE;
      break;
    case OPTION_BUFFER_TEXT:
      self->is_latency_text = TRUE;
      break;
    case OPTION_CPUCOUNT:
      /* gpuvis puts text under the same id. */
      if (data.left == 4)
        self->n_cpus = emb_cursor_u32 (&data);
      break;
    case OPTION_TSC2NSEC:
      self->clock.tsc_multiplier = emb_cursor_u32 (&data);
      self->clock.tsc_shift = emb_cursor_u32 (&data);
      break;
    default:
      break;
    }
  if (data.failed)
    emb_trace_count_damage (self);
}
