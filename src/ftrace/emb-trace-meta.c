#include "ftrace/emb-trace-meta.h"

#include "ftrace/emb-trace-format.h"

EmbTraceMeta *
emb_trace_meta_new (EmbPool *pool)
{
  EmbTraceMeta *self = g_new0 (EmbTraceMeta, 1);

  self->pool = pool;
  self->buffers = g_ptr_array_new_with_free_func ((GDestroyNotify) g_bytes_unref);
  return self;
}

void
emb_trace_meta_free (EmbTraceMeta *self)
{
  g_ptr_array_unref (self->buffers);
  emb_column_clear (&self->formats);
  emb_map_clear (&self->format_numbers);
  g_free (self);
}

EmbCursor
emb_trace_meta_hold (EmbTraceMeta *self, GBytes *bytes)
{
  if (bytes != NULL)
    g_ptr_array_add (self->buffers, g_bytes_ref (bytes));
  return emb_cursor_for_bytes (bytes, self->big_endian);
}

void
emb_trace_meta_read_start (EmbTraceMeta *self, EmbCursor *cursor)
{
  emb_cursor_skip (cursor, EMB_TRACE_MAGIC_SIZE);
  self->version = emb_cursor_cstring (cursor);
  cursor->big_endian = self->big_endian = emb_cursor_u8 (cursor) != 0;
  self->long_size = emb_cursor_u8 (cursor) == 4 ? 4 : 8;
  self->page_size = emb_cursor_u32 (cursor);
}

/* Moves @text past the next @label. */
static gboolean
find_label (EmbCursor *text, const char *label)
{
  const guint8 *found = text->left > 0 ? memmem (text->at, text->left, label, strlen (label)) : NULL;

  if (found != NULL)
    emb_cursor_skip (text, found - text->at + strlen (label));
  return found != NULL;
}

static guint64
read_number (EmbCursor text)
{
  g_autofree char *digits = emb_cursor_dup_text (emb_cursor_slice (&text, MIN (text.left, 20)));

  return g_ascii_strtoull (digits, NULL, 10);
}

/* None of the texts has a NUL in it, unless a block of the file was zeroed. */
static EmbCursor
read_text (EmbTraceMeta *self, EmbCursor *cursor, gsize length_size)
{
  EmbCursor text = emb_cursor_blob (cursor, length_size);

  if (text.left > 1 && memchr (text.at, '\0', text.left - 1) != NULL)
    {
      self->is_damaged = TRUE;
      text.left = 0;
    }
  return text;
}

static void
read_headers (EmbTraceMeta *self, EmbCursor *cursor)
{
  EmbCursor page;

  self->is_damaged |= !g_str_equal (emb_cursor_cstring (cursor), "header_page");
  page = read_text (self, cursor, 8);
  emb_cursor_cstring (cursor);
  emb_cursor_blob (cursor, 8);

  /* The file's header gives the recording program's long, and a 32-bit program can trace a 64-bit kernel. */
  if (find_label (&page, " commit;") && find_label (&page, "size:"))
    self->long_size = read_number (page) == 4 ? 4 : 8;
}

static void
read_formats (EmbTraceMeta *self, const char *system, EmbCursor *cursor)
{
  for (guint32 n = emb_cursor_u32 (cursor); n > 0 && !cursor->failed; n--)
    {
      EmbCursor text = read_text (self, cursor, 8);
      EmbCursor id = text;

      if (find_label (&id, "\nID:"))
        {
          emb_column_append (&self->formats, (EmbFormatText){ .system = system, .text = text });
          emb_map_set (&self->format_numbers, read_number (id), self->formats.len);
        }
      else
        self->is_damaged = TRUE;
    }
}

void
emb_trace_meta_read_block (EmbTraceMeta *self, EmbTraceBlock block, EmbCursor *cursor)
{
  switch (block)
    {
    case EMB_TRACE_BLOCK_HEADERS:
      read_headers (self, cursor);
      break;
    case EMB_TRACE_BLOCK_FTRACE_FORMATS:
      read_formats (self, "ftrace", cursor);
      break;
    case EMB_TRACE_BLOCK_EVENT_FORMATS:
      for (guint32 n = emb_cursor_u32 (cursor); n > 0 && !cursor->failed; n--)
        read_formats (self, emb_cursor_cstring (cursor), cursor);
      break;
    case EMB_TRACE_BLOCK_KALLSYMS:
      self->kallsyms = read_text (self, cursor, 4);
      break;
    case EMB_TRACE_BLOCK_PRINTK:
      self->printk = read_text (self, cursor, 4);
      break;
    case EMB_TRACE_BLOCK_CMDLINES:
      self->cmdlines = read_text (self, cursor, 8);
      break;
    }
}

void
emb_trace_meta_read_all_blocks (EmbTraceMeta *self, EmbCursor *cursor)
{
  EmbTraceBlock last = g_str_equal (self->version, "0.5") ? EMB_TRACE_BLOCK_PRINTK : EMB_TRACE_BLOCK_CMDLINES;

  for (EmbTraceBlock block = EMB_TRACE_BLOCK_HEADERS; block <= last; block++)
    emb_trace_meta_read_block (self, block, cursor);
}

static EmbKernelTables *
get_tables (EmbTraceMeta *self)
{
  if (self->tables == NULL)
    self->tables = emb_kernel_tables_new (self->pool, self->printk, self->kallsyms);
  return self->tables;
}

const char *
emb_trace_meta_get_kallsyms (EmbTraceMeta *self)
{
  return emb_kernel_tables_get_kallsyms (get_tables (self));
}

const EmbFormat *
emb_trace_meta_get_format (EmbTraceMeta *self, guint64 id)
{
  guint32 number = emb_map_get (&self->format_numbers, id);
  EmbFormatText *entry;

  if (number == 0)
    return NULL;
  entry = &self->formats.at[number - 1];
  if (!entry->is_parsed)
    entry->format =
        emb_trace_format_parse (self->pool, entry->system, entry->text, self->long_size, get_tables (self));
  entry->is_parsed = TRUE;
  return entry->format;
}
