#include "ftrace/emb-trace-container.h"

#include <glib/gi18n.h>
#include <stdio.h>

#include "base/emb-error.h"
#include "base/emb-limits.h"
#include "base/emb-text.h"
#include "ftrace/emb-trace-salvage.h"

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

enum
{
  SECTION_OPTIONS = 0,
  SECTION_DATA = 3,
  SECTION_STRINGS = 15,
  SECTION_LAST = 63
};

#define SECTION_HEADER_SIZE 16
#define TAG_SIZE 10
#define MAX_SECTIONS 4096
#define MIN_PAGE_SIZE 1024

typedef struct
{
  guint64 offset; /* of the body */
  guint64 size;
  guint id;
  gboolean is_compressed;
} Section;

static void
count_damage (EmbTraceContainer *self)
{
  emb_builder_count_flaw (self->builder, EMB_FLAW_DAMAGED_METADATA, 1);
}

static gboolean
is_page_size (guint32 size)
{
  return size >= MIN_PAGE_SIZE && size <= EMB_MAX_PAGE_SIZE && size % MIN_PAGE_SIZE == 0;
}

static gboolean
is_block (guint id)
{
  return id >= EMB_TRACE_BLOCK_HEADERS && id <= EMB_TRACE_BLOCK_CMDLINES;
}

static void
note_clock (EmbTraceContainer *self, const char *name)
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
static void
read_clock_list (EmbTraceContainer *self, EmbCursor list)
{
  g_autofree char *text = emb_cursor_dup_text (list);
  char name[32];

  if (strchr (text, '[') != NULL && sscanf (strchr (text, '['), "[%31[a-z0-9_-]]", name) == 1)
    note_clock (self, name);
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

  if (strstr (text, "Buffer:") != NULL)
    self->has_instance_statistics = TRUE;
  if (!self->has_instance_statistics
      && (find_statistic (text, "read events:") > 0 || find_statistic (text, "entries:") > 0))
    emb_column_append (&self->busy_cpus, find_statistic (text, "CPU:"));
}

/* The options that both versions write alike. */
static void
read_option (EmbTraceContainer *self, guint id, EmbCursor data)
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
    count_damage (self);
}

static void
add_buffer (EmbTraceContainer *self, EmbTraceBuffer buffer)
{
  buffer.instance = self->n_instances;
  if (buffer.size > 0)
    emb_column_append (&self->buffers, buffer);
}

/* Version 6 */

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
    count_damage (self);
  else
    {
      for (guint cpu = 0; cpu < self->n_cpus; cpu++)
        {
          guint64 start = emb_cursor_u64 (&cursor);

          add_buffer (self,
                      (EmbTraceBuffer){ start, emb_cursor_u64 (&cursor), self->meta->page_size, .cpu = cpu });
        }
      if (cursor.failed)
        count_damage (self);
      if (self->has_clock_option)
        read_clock_list (self, emb_cursor_blob (&cursor, 8));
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

static gboolean
read_v6 (EmbTraceContainer *self, GError **error)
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
        read_option (self, id, data);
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

/* Version 7 */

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
    count_damage (self);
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
      add_buffer (self, buffer);
    }
  if (self->buffers.len > 0 && emb_column_last (&self->buffers).instance == self->n_instances)
    note_clock (self, clock);
  if (data.failed)
    count_damage (self);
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
            read_option (self, id, data);
          else if (find_section (self, emb_cursor_u64 (&data), &section) && section.id == id)
            read_block (self, &section);
          else
            count_damage (self);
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
  count_damage (self);
}

static gboolean
read_v7 (EmbTraceContainer *self, EmbCursor cursor, gsize head_size, GError **error)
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

/* Drops the buffers that a damaged table describes, which keeps the work in step with the size of the file.
 */
static void
check_buffers (EmbTraceContainer *self)
{
  guint64 end = 0;
  gsize n_kept = 0;

  emb_column_sort (&self->buffers, emb_compare_keys, NULL);
  for (gsize i = 0; i < self->buffers.len; i++)
    {
      EmbTraceBuffer buffer = self->buffers.at[i];

      if (buffer.offset + 4 < end || buffer.cpu >= EMB_MAX_CPUS || !is_page_size (buffer.page_size)
          || buffer.offset > G_MAXINT64 / 2 || buffer.size > G_MAXINT64 / 2)
        {
          count_damage (self);
          continue;
        }
      end = buffer.offset + MAX (buffer.size, MIN_PAGE_SIZE);
      self->buffers.at[n_kept++] = buffer;
    }
  self->buffers.len = n_kept;
  if (end > self->file->size && n_kept > 0)
    {
      end = emb_column_last (&self->buffers).offset + emb_column_last (&self->buffers).size;
      emb_builder_count_flaw (self->builder, EMB_FLAW_CUT_SHORT,
                              end > self->file->size ? end - self->file->size : 0);
    }
}

gboolean
emb_trace_container_open (EmbTraceContainer *self, EmbBuilder *builder, EmbFile *file, GError **error)
{
  g_autoptr (GBytes) head = emb_file_dup_range (file, 0, 256);
  g_autofree char *version = NULL;
  EmbCursor cursor = emb_cursor_for_bytes (head, FALSE);

  *self = (EmbTraceContainer){ builder, file, .meta = emb_trace_meta_new (builder->model->pool) };
  emb_trace_meta_read_start (self->meta, &cursor);
  version = emb_text_printable (self->meta->version);
  if (cursor.failed)
    return emb_fail (error, EMB_ERROR_DAMAGED, _ ("The trace is cut off within its header."));
  if (!g_str_equal (version, "6") && !g_str_equal (version, "7"))
    return emb_fail (error, EMB_ERROR_UNKNOWN_FORMAT,
                     _ ("This is a trace.dat of version %s; only versions 6 and 7 can be read."), version);
  if (!is_page_size (self->meta->page_size))
    return emb_fail (error, EMB_ERROR_DAMAGED,
                     _ ("The trace’s header is damaged: it gives a page size of %u bytes."),
                     self->meta->page_size);

  if (!(version[0] == '6' ? read_v6 (self, error) : read_v7 (self, cursor, g_bytes_get_size (head), error)))
    return FALSE;
  if (self->n_cpus > EMB_MAX_CPUS)
    return emb_fail (error, EMB_ERROR_LIMIT, _ ("The recording claims %u CPUs; the limit is %d."),
                     self->n_cpus, EMB_MAX_CPUS);

  if (self->meta->is_damaged)
    count_damage (self);
  check_buffers (self);
  if (self->buffers.len == 0 && self->is_latency_text)
    return emb_fail (
        error, EMB_ERROR_UNKNOWN_FORMAT,
        _ ("This trace holds a latency tracer’s report instead of events; “trace-cmd report” prints it."));
  if (self->buffers.len == 0 && emb_quality_is_damaged (&builder->model->quality))
    return emb_fail (error, EMB_ERROR_DAMAGED, _ ("The trace is cut off or damaged before its first event."));

  if (self->n_cpus > 0)
    emb_cpu_tracker_ensure (&builder->tracker, self->n_cpus - 1);
  builder->model->info.clock_is_ticks = emb_trace_clock_is_ticks (&self->clock, builder->model->info.clock);
  return TRUE;
}

void
emb_trace_container_clear (EmbTraceContainer *self)
{
  g_clear_pointer (&self->meta, emb_trace_meta_free);
  emb_trace_clock_clear (&self->clock);
  emb_column_clear (&self->buffers);
  emb_column_clear (&self->busy_cpus);
  emb_column_clear (&self->instance_offsets);
  emb_map_clear (&self->listed_sections);
}
