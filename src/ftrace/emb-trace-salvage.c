#include "ftrace/emb-trace-salvage.h"

#include "base/emb-limits.h"
#include "ftrace/emb-trace-page.h"

static guint64
round_up (guint64 offset, guint32 page_size)
{
  return (offset + page_size - 1) / page_size * page_size;
}

static guint32
read_u32 (EmbFile *file, const EmbTraceMeta *meta, guint64 offset)
{
  guint8 bytes[4] = { 0 };

  return emb_file_read (file, offset, bytes, sizeof bytes) == sizeof bytes
             ? emb_load (bytes, 4, meta->big_endian)
             : 0;
}

/* Compressed data says how many chunks it has. */
static guint64
find_end_of_chunks (EmbFile *file, const EmbTraceMeta *meta, guint64 offset, guint64 limit)
{
  guint32 n_chunks = read_u32 (file, meta, offset);

  for (offset += 4; n_chunks > 0 && offset < limit; n_chunks--)
    {
      guint32 stored_size = read_u32 (file, meta, offset);

      if (stored_size == 0)
        break;
      offset += 8 + (guint64) stored_size;
    }
  return offset;
}

/* Plain pages do not, but time steps back where the next CPU begins. */
static guint64
find_end_of_pages (EmbFile *file, const EmbTraceMeta *meta, guint64 offset, guint64 limit)
{
  for (guint64 last_stamp = 0; offset < limit; offset += meta->page_size)
    {
      g_autoptr (GBytes) bytes = emb_file_dup_range (file, offset, meta->page_size);
      EmbTracePage page = emb_trace_page_check (emb_cursor_for_bytes (bytes, meta->big_endian),
                                                meta->page_size, meta->long_size);

      if (page.sound_size > 0 && page.first_stamp < last_stamp)
        break;
      if (page.sound_size > 0)
        last_stamp = page.last_stamp;
    }
  return offset;
}

void
emb_trace_salvage_buffers (EmbFile *file, const EmbTraceMeta *meta, EmbTraceBuffer all,
                           EmbTraceBuffers *buffers)
{
  guint64 limit = all.offset + all.size;
  EmbTraceBuffer buffer = all;

  buffer.offset = round_up (all.offset, all.page_size);
  while (buffer.offset < limit && buffer.cpu < EMB_MAX_CPUS)
    {
      guint64 end = (all.codec != EMB_CODEC_NONE ? find_end_of_chunks
                                                 : find_end_of_pages) (file, meta, buffer.offset, limit);

      buffer.size = end - buffer.offset;
      if (buffer.size > 4)
        {
          emb_column_append (buffers, buffer);
          buffer.cpu++;
        }
      buffer.offset = round_up (end, all.page_size);
    }
}
