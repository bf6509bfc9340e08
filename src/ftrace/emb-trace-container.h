/* Finds the parts of a trace.dat file, version 6 or 7. */
#pragma once

#include "ftrace/emb-trace-clock.h"
#include "ftrace/emb-trace-meta.h"
#include "model/emb-builder.h"

/* The pages of one CPU of one instance. */
typedef struct
{
  guint64 offset;
  guint64 size; /* may reach beyond the end of the file */
  guint32 page_size;
  guint cpu;
  guint instance;
  EmbCodec codec;
  EmbFile *spool; /* holds the pages, unless the trace.dat does */
} EmbTraceBuffer;

typedef EMB_COLUMN (EmbTraceBuffer) EmbTraceBuffers;

typedef struct
{
  EmbBuilder *builder;
  EmbFile *file;
  EmbTraceMeta *meta;
  EmbTraceClock clock;
  EmbTraceBuffers buffers;
  gboolean overwrites; /* on purpose */

  /*< private >*/
  EmbCodec codec;
  guint n_cpus;
  guint n_instances;
  EmbColumn32 busy_cpus; /* those of the top instance that had events, by its statistics */
  gboolean has_instance_statistics;
  gboolean has_clock_option;
  gboolean is_latency_text;
  guint blocks_read;            /* a bit for each EmbTraceBlock */
  EmbColumn64 instance_offsets; /* version 6 */
  EmbMap listed_sections;       /* version 7: data sections whose CPU table was found */
} EmbTraceContainer;

/* Also notes the machine and the clock in the builder's model. Clear @self even after a failure. */
gboolean emb_trace_container_open (EmbTraceContainer *self, EmbBuilder *builder, EmbFile *file,
                                   GError **error);
void emb_trace_container_clear (EmbTraceContainer *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (EmbTraceContainer, emb_trace_container_clear)
