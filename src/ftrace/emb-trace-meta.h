/* The metadata blocks that trace.dat and perf.data's tracing data have in common. */
#pragma once

#include "base/emb-map.h"
#include "model/emb-model.h"

#define EMB_TRACE_MAGIC "\x17\x08\x44tracing"
#define EMB_TRACE_MAGIC_SIZE 10

/* A line that Emberline's flight recorder adds to each CPU's statistics. */
#define EMB_TRACE_FLIGHT_MARK "flight recorder: 1\n"

/* In the order of a version 6 file, with the section ids of version 7. */
typedef enum
{
  EMB_TRACE_BLOCK_HEADERS = 16,
  EMB_TRACE_BLOCK_FTRACE_FORMATS,
  EMB_TRACE_BLOCK_EVENT_FORMATS,
  EMB_TRACE_BLOCK_KALLSYMS,
  EMB_TRACE_BLOCK_PRINTK,
  EMB_TRACE_BLOCK_CMDLINES,
} EmbTraceBlock;

typedef struct
{
  const char *system;
  EmbCursor text;
  gboolean is_parsed;
  const EmbFormat *format;
} EmbFormatText;

typedef struct
{
  const char *version;
  gboolean big_endian;
  guint long_size; /* the traced kernel's */
  guint32 page_size;
  EmbCursor kallsyms;
  EmbCursor printk;
  EmbCursor cmdlines;
  gboolean is_damaged; /* some text was not what it should be, and was left out */

  /*< private >*/
  EmbPool *pool;
  struct EmbKernelTables *tables; /* made when first needed */
  GPtrArray *buffers;
  EMB_COLUMN (EmbFormatText) formats;
  EmbMap format_numbers; /* event id to index + 1 */
} EmbTraceMeta;

/* Formats are put into @pool, and outlive the result. */
EmbTraceMeta *emb_trace_meta_new (EmbPool *pool);
void emb_trace_meta_free (EmbTraceMeta *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (EmbTraceMeta, emb_trace_meta_free)

/* Returns a cursor on @bytes, which are kept: whatever is read from them is borrowed. */
EmbCursor emb_trace_meta_hold (EmbTraceMeta *self, GBytes *bytes);

/* Each of these fails @cursor if the bytes run out. The first one also sets its byte order. */
void emb_trace_meta_read_start (EmbTraceMeta *self, EmbCursor *cursor);
void emb_trace_meta_read_block (EmbTraceMeta *self, EmbTraceBlock block, EmbCursor *cursor);
void emb_trace_meta_read_all_blocks (EmbTraceMeta *self, EmbCursor *cursor);

/* Parses the format on first use. Returns NULL if there is no usable one. */
const EmbFormat *emb_trace_meta_get_format (EmbTraceMeta *self, guint64 id);

/* To be called once all blocks have been read. The text belongs to the pool. */
const char *emb_trace_meta_get_kallsyms (EmbTraceMeta *self);
