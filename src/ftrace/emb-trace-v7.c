/* Version 7: sections, perhaps compressed, that a chain of options points to. */
#include "ftrace/emb-trace-container-private.h"

#include <glib/gi18n.h>

#include "base/emb-error.h"
#include "base/emb-limits.h"
#include "base/emb-text.h"
#include "ftrace/emb-trace-salvage.h"

#define SECTION_HEADER_SIZE 16

enum
{
  SECTION_OPTIONS = 0,
  SECTION_DATA = 3,
  SECTION_LAST = 63
};

typedef struct
{
  guint64 offset; /* of the body */
  guint64 size;
  guint id;
  gboolean is_compressed;
} Section;

static gboolean
is_block (guint id)
{
  return id >= EMB_TRACE_BLOCK_HEADERS && id <= EMB_TRACE_BLOCK_CMDLINES;
}

static gboolean
find_section (EmbTraceContainer *self, guint64 offset, Section *section)
{
  guint8 header[SECTION_HEADER_SIZE];
  EmbCursor cursor =
      emb_cursor (header, emb_file_read (self->file, offset, header, sizeof header), self->meta->big_endian);

  section->id = emb_cursor_u16 (&cursor);
  section->is_compressed = (emb_cursor_u16 (&cursor) & 1) != 0 && self->codec != EMB_CODEC_NONE;
  emb_cursor_skip (&cursor, 4);
  section->size = emb_cursor_u64 (&cursor);
  section->offset = offset + SECTION_HEADER_SIZE;
  return !cursor.failed && section->id <= SECTION_LAST;
}

static GBytes *
dup_section (EmbTraceContainer *self, const Section *section)
{
  g_autoptr (GBytes) bytes = emb_file_dup_range (self->file, section->offset, section->size);
  g_autoptr (GBytes) stored = NULL;
  g_autofree guint8 *plain = NULL;
  EmbCursor cursor = emb_cursor_for_bytes (bytes, self->meta->big_endian);
  guint32 stored_size, size;

  if (!section->is_compressed)
    return g_steal_pointer (&bytes);

  stored_size = emb_cursor_u32 (&cursor);
  size = emb_cursor_u32 (&cursor);
  if (cursor.failed || stored_size > cursor.left || size > EMB_MAX_SECTION_SIZE
      || size > EMB_MIB + (guint64) stored_size * EMB_MAX_EXPANSION)
    return NULL;
  stored = g_bytes_new_from_bytes (bytes, 8, stored_size);
  plain = g_malloc (size);
  return emb_inflate (self->codec, stored, plain, size) ? g_bytes_new_take (g_steal_pointer (&plain), size)
                                                        : NULL;
}

static void
read_block (EmbTraceContainer *self, const Section *section)
{
  g_autoptr (GBytes) bytes = NULL;
  EmbCursor cursor;

  if ((self->blocks_read >> section->id & 1) != 0)
    return;
  self->blocks_read |= 1U << section->id;
  bytes = dup_section (self, section);
  cursor = emb_trace_meta_hold (self->meta, bytes);
  emb_trace_meta_read_block (self->meta, section->id, &cursor);
  if (cursor.failed)
    emb_trace_count_damage (self);
}

static void
read_v7_table (EmbTraceContainer *self, EmbCursor data)
{
  guint64 offset = emb_cursor_u64 (&data);
  const char *clock;
  EmbTraceBuffer buffer = { .codec = self->codec };
  Section section;

  emb_cursor_cstring (&data);
  clock = emb_cursor_cstring (&data);
  buffer.page_size = emb_cursor_u32 (&data);
  if (find_section (self, offset, &section) && section.id == SECTION_DATA && !section.is_compressed)
    buffer.codec = EMB_CODEC_NONE;

  for (guint32 n = emb_cursor_u32 (&data); n > 0 && !data.failed; n--)
    {
      buffer.cpu = emb_cursor_u32 (&data);
      buffer.offset = emb_cursor_u64 (&data);
      buffer.size = emb_cursor_u64 (&data);
      /* trace-cmd 3.1 leaves the count of chunks out of the size. With later ones, this is four too many. */
      if (buffer.codec != EMB_CODEC_NONE && buffer.size > 0)
        buffer.size += 4;
      emb_trace_add_buffer (self, buffer);
    }
  if (self->buffers.len > 0 && emb_column_last (&self->buffers).instance == self->n_instances)
    emb_trace_note_clock (self, clock);
  if (data.failed)
    emb_trace_count_damage (self);
  emb_map_set (&self->listed_sections, offset, TRUE);
  self->n_instances++;
}

/* Returns whether the chain of options sections is whole. */
static gboolean
read_v7_options (EmbTraceContainer *self, guint64 offset)
{
  g_auto (EmbMap) seen = { 0 };
  guint64 total_size = 0;

  do
    {
      g_autoptr (GBytes) bytes = NULL;
      EmbCursor options, data;
      Section section;
      guint id;

      if (emb_map_get (&seen, offset) || seen.n_used >= MAX_SECTIONS || total_size > EMB_MAX_SECTION_SIZE
          || !find_section (self, offset, &section) || section.id != SECTION_OPTIONS)
        return FALSE;
      emb_map_set (&seen, offset, TRUE);
      bytes = dup_section (self, &section);
      options = emb_cursor_for_bytes (bytes, self->meta->big_endian);
      total_size += options.left;

      while (id = emb_cursor_u16 (&options), data = emb_cursor_blob (&options, 4),
             id != OPTION_DONE && !data.failed)
        {
          if (id == OPTION_BUFFER)
            read_v7_table (self, data);
          else if (!is_block (id))
            emb_trace_read_option (self, id, data);
          else if (find_section (self, emb_cursor_u64 (&data), &section) && section.id == id)
            read_block (self, &section);
          else
            emb_trace_count_damage (self);
        }
      offset = emb_cursor_u64 (&data);
      if (data.failed)
        return FALSE;
    }
  while (offset != 0);
  return TRUE;
}

/* The options that lead to the CPU data are written after it, so a file that is cut short or was never
 * finished has lost them. Its sections still lie one after the other. */
static void
salvage_v7 (EmbTraceContainer *self, guint64 offset)
{
  Section section;

  for (guint n = 0; n < MAX_SECTIONS && find_section (self, offset, &section); n++)
    {
      gboolean is_whole = section.size > 0 && section.size <= self->file->size - section.offset;

      if (is_block (section.id))
        read_block (self, &section);
      else if (section.id == SECTION_DATA && !emb_map_get (&self->listed_sections, offset))
        {
          EmbTraceBuffer all = {
            .offset = section.offset,
            .size = is_whole ? section.size : self->file->size - section.offset,
            .page_size = self->meta->page_size,
            .instance = self->n_instances++,
            .codec = section.is_compressed ? self->codec : EMB_CODEC_NONE,
          };
          gsize first = self->buffers.len;

          emb_trace_salvage_buffers (self->file, self->meta, all, &self->buffers);
          if (all.instance == 0 && self->buffers.len - first <= self->busy_cpus.len)
            for (gsize i = first; i < self->buffers.len; i++)
              self->buffers.at[i].cpu = self->busy_cpus.at[i - first];
          emb_builder_count_flaw (self->builder, EMB_FLAW_GUESSED_CPUS, self->buffers.len - first);
        }
      if (!is_whole)
        {
          emb_builder_count_flaw (self->builder, section.size > 0 ? EMB_FLAW_CUT_SHORT : EMB_FLAW_UNFINISHED,
                                  1);
          return;
        }
      offset = section.offset + section.size;
    }
  emb_trace_count_damage (self);
}

gboolean
emb_trace_read_v7 (EmbTraceContainer *self, EmbCursor cursor, gsize head_size, GError **error)
{
  const char *codec = emb_cursor_cstring (&cursor);
  guint64 first_options;

  emb_cursor_cstring (&cursor);
  first_options = emb_cursor_u64 (&cursor);
  if (cursor.failed)
    return emb_fail (error, EMB_ERROR_DAMAGED, _ ("The trace is cut off within its header."));

  if (g_str_equal (codec, "zstd"))
    self->codec = EMB_CODEC_ZSTD;
  else if (g_str_equal (codec, "zlib"))
    self->codec = EMB_CODEC_ZLIB;
  else if (!g_str_equal (codec, "none"))
    {
      g_autofree char *name = emb_text_printable (codec);

      return emb_fail (error, EMB_ERROR_UNKNOWN_FORMAT,
                       _ ("The trace is compressed with “%s”; only zstd and zlib can be read."), name);
    }

  if (first_options == 0 || !read_v7_options (self, first_options)
      || (self->n_instances == 0 && !self->is_latency_text))
    salvage_v7 (self, head_size - cursor.left);
  return TRUE;
}
