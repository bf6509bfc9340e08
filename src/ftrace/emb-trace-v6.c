/* Version 6: the metadata blocks in a row, the options, and a table of CPUs for each instance. */
#include "ftrace/emb-trace-container-private.h"

#include <glib/gi18n.h>

#include "base/emb-error.h"
#include "base/emb-limits.h"

#define TAG_SIZE 10

static gboolean
take_tag (EmbCursor *cursor, const char *tag)
{
  gboolean matches = cursor->left >= TAG_SIZE && memcmp (cursor->at, tag, TAG_SIZE) == 0;

  if (matches)
    emb_cursor_skip (cursor, TAG_SIZE);
  return matches;
}

static void
read_v6_table (EmbTraceContainer *self, guint64 offset)
{
  g_autoptr (GBytes) bytes =
      emb_file_dup_range (self->file, offset, TAG_SIZE + (guint64) self->n_cpus * 16 + 1024);
  EmbCursor cursor = emb_cursor_for_bytes (bytes, self->meta->big_endian);

  if (take_tag (&cursor, "latency  "))
    self->is_latency_text = TRUE;
  else if (!take_tag (&cursor, "flyrecord"))
    emb_trace_count_damage (self);
  else
    {
      for (guint cpu = 0; cpu < self->n_cpus; cpu++)
        {
          guint64 start = emb_cursor_u64 (&cursor);

          emb_trace_add_buffer (
              self, (EmbTraceBuffer){ start, emb_cursor_u64 (&cursor), self->meta->page_size, .cpu = cpu });
        }
      if (cursor.failed)
        emb_trace_count_damage (self);
      if (self->has_clock_option)
        emb_trace_read_clock_list (self, emb_cursor_blob (&cursor, 8));
      self->n_instances++;
    }
}

/* Past damaged metadata, the way is found again by the tag that follows the number of CPUs. */
static EmbCursor
find_v6_cpu_count (EmbCursor preamble)
{
  const guint8 *tag = memmem (preamble.at, preamble.left, "options  ", TAG_SIZE);

  if (tag == NULL)
    tag = memmem (preamble.at, preamble.left, "flyrecord", TAG_SIZE);
  emb_cursor_skip (&preamble, tag != NULL ? (guint64) (tag - preamble.at - 4) : G_MAXUINT64);
  return preamble;
}

/* Reads up to the options, which it returns. */
static EmbCursor
read_v6_preamble (EmbTraceContainer *self, EmbCursor *cursor)
{
  EmbCursor options = { 0 }, start, tag;

  emb_trace_meta_read_start (self->meta, cursor);
  start = *cursor;
  emb_trace_meta_read_all_blocks (self->meta, cursor);
  tag = *cursor;
  emb_cursor_skip (&tag, 4);
  if (tag.left >= TAG_SIZE && !take_tag (&tag, "options  ") && !take_tag (&tag, "flyrecord")
      && !take_tag (&tag, "latency  "))
    self->meta->is_damaged = TRUE;
  if (self->meta->is_damaged)
    *cursor = find_v6_cpu_count (start);
  self->n_cpus = emb_cursor_u32 (cursor);
  if (take_tag (cursor, "options  "))
    {
      options = *cursor;
      while (emb_cursor_u16 (cursor) != OPTION_DONE)
        emb_cursor_blob (cursor, 4);
    }
  if (cursor->left < TAG_SIZE)
    cursor->failed = TRUE;
  return options;
}

gboolean
emb_trace_read_v6 (EmbTraceContainer *self, GError **error)
{
  EmbCursor cursor = { .failed = TRUE }, options = { 0 };
  guint64 size = 0;

  /* Nothing says how long the preamble is. */
  for (guint64 wanted = 4 * EMB_MIB; cursor.failed; wanted *= 4)
    {
      g_autoptr (GBytes) bytes = NULL;

      if (size < wanted / 4 && size > 0)
        return emb_fail (error, EMB_ERROR_DAMAGED,
                         _ ("The trace is cut off or damaged before its first event."));
      bytes = emb_file_dup_range (self->file, 0, wanted);
      size = MAX (g_bytes_get_size (bytes), 1);
      emb_trace_meta_free (self->meta);
      self->meta = emb_trace_meta_new (self->builder->model->pool);
      cursor = emb_trace_meta_hold (self->meta, bytes);
      options = read_v6_preamble (self, &cursor);
    }

  for (guint id; (id = emb_cursor_u16 (&options)) != OPTION_DONE;)
    {
      EmbCursor data = emb_cursor_blob (&options, 4);

      if (id == OPTION_BUFFER)
        emb_column_append (&self->instance_offsets, emb_cursor_u64 (&data));
      else
        emb_trace_read_option (self, id, data);
    }

  if (self->n_cpus <= EMB_MAX_CPUS)
    {
      read_v6_table (self, size - cursor.left);
      for (gsize i = 0; i < self->instance_offsets.len
                        && self->buffers.len <= self->file->size / MIN_PAGE_SIZE && i < MAX_SECTIONS;
           i++)
        read_v6_table (self, self->instance_offsets.at[i]);
    }
  return TRUE;
}
