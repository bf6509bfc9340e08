/* The head of a record, and how to tell one from other bytes. */
#pragma once

#include "perf/emb-perf-format.h"

typedef struct
{
  guint32 type;
  guint16 misc;
  gsize size;
} EmbPerfHeader;

static inline EmbPerfHeader
emb_perf_header_parse (const guint8 *at, gboolean big_endian)
{
  return (EmbPerfHeader){ emb_load (at, 4, big_endian), emb_load (at + 4, 2, big_endian),
                          emb_load (at + 6, 2, big_endian) };
}

/* @address is that of the header in the store, or 0. */
static inline EmbPerfRecord
emb_perf_header_get_record (EmbPerfHeader self, const guint8 *at, gboolean big_endian, guint64 address)
{
  return (EmbPerfRecord){
    self.type,
    self.misc,
    emb_cursor (at + EMB_PERF_RECORD_HEADER_SIZE, self.size - EMB_PERF_RECORD_HEADER_SIZE, big_endian),
    address != 0 ? address + EMB_PERF_RECORD_HEADER_SIZE : 0,
  };
}

static inline gboolean
emb_perf_header_is_possible (EmbPerfHeader self)
{
  return self.type > 0 && self.type <= G_MAXUINT16 && self.size >= EMB_PERF_RECORD_HEADER_SIZE;
}

static inline gboolean
emb_perf_header_is_likely (EmbPerfHeader self)
{
  if (self.type <= EMB_PERF_LAST_KERNEL_RECORD)
    return self.type > 0 && self.size > EMB_PERF_RECORD_HEADER_SIZE && self.size % 8 == 0
           && (self.misc & 0xff) <= EMB_PERF_MODE_GUEST_USER;
  if (self.type == EMB_PERF_FINISHED_ROUND)
    return self.size == EMB_PERF_RECORD_HEADER_SIZE && self.misc == 0;
  return self.type >= EMB_PERF_HEADER_ATTR && self.type <= EMB_PERF_LAST_TOOL_RECORD
         && self.size >= EMB_PERF_RECORD_HEADER_SIZE && (self.misc & 0xff) <= EMB_PERF_MODE_GUEST_USER;
}

/* Whether the record leaves the description of the events as it is, and has no bytes beyond its size. */
static inline gboolean
emb_perf_header_is_plain (EmbPerfHeader self)
{
  return self.type <= EMB_PERF_LAST_KERNEL_RECORD || self.type == EMB_PERF_FINISHED_ROUND;
}

/* A zeroed block shows at the first header in it, but has usually taken the end of the record before. The
 * next header must be in reach. */
static inline gboolean
emb_perf_header_runs_into_zeros (EmbPerfHeader self, const guint8 *at)
{
  return emb_load (at + self.size, 8, FALSE) == 0 && emb_load (at + self.size - 8, 8, FALSE) == 0
         && self.type != EMB_PERF_AUXTRACE && self.type != EMB_PERF_HEADER_TRACING_DATA;
}
