/* What the parts of the container's parser share. */
#pragma once

#include "ftrace/emb-trace-container.h"

#define MAX_SECTIONS 4096
#define MIN_PAGE_SIZE 1024

enum
{
  OPTION_DONE = 0,
  OPTION_DATE = 1,
  OPTION_CPUSTAT = 2,
  OPTION_BUFFER = 3,
  OPTION_TRACECLOCK = 4,
  OPTION_UNAME = 5,
  OPTION_OFFSET = 7,
  OPTION_CPUCOUNT = 8,
  OPTION_TIME_SHIFT = 12,
  OPTION_TSC2NSEC = 14,
  OPTION_BUFFER_TEXT = 22,
};

void emb_trace_count_damage (EmbTraceContainer *self);

/* Adds it to the instance being read. */
void emb_trace_add_buffer (EmbTraceContainer *self, EmbTraceBuffer buffer);

/* Reads one of the options that both versions write alike. */
void emb_trace_read_option (EmbTraceContainer *self, guint id, EmbCursor data);

void emb_trace_note_clock (EmbTraceContainer *self, const char *name);
void emb_trace_read_clock_list (EmbTraceContainer *self, EmbCursor list);

gboolean emb_trace_read_v6 (EmbTraceContainer *self, GError **error);

/* @cursor is past the common start, in the first @head_size bytes of the file. */
gboolean emb_trace_read_v7 (EmbTraceContainer *self, EmbCursor cursor, gsize head_size, GError **error);
