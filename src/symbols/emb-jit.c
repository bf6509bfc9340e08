#include "symbols/emb-jit.h"

#include "base/emb-cursor.h"
#include "base/emb-map.h"
#include "base/emb-reader.h"
#include "symbols/emb-space.h"

#define JITDUMP_MAGIC 0x4a695444
#define JITDUMP_HEADER_SIZE 40
#define JITDUMP_USES_CYCLES 1
#define RECORD_HEADER_SIZE 16
#define MAX_NAME_SIZE 65536

enum
{
  RECORD_LOAD,
  RECORD_MOVE
};

gboolean
emb_perf_map_read (EmbFile *file, EmbSymtab *symtab)
{
  g_autoptr (GBytes) bytes = emb_file_dup_range (file, 0, file->size);
  g_autofree char *text = emb_cursor_dup_text (emb_cursor_for_bytes (bytes, FALSE));
  g_autoptr (GPtrArray) names = g_ptr_array_new ();
  gboolean is_ambiguous = FALSE;
  EmbSpace *space = NULL; /* with an index into the names for a binary */
  char *rest = text;

  for (char *line; (line = strsep (&rest, "\n")) != NULL;)
    {
      guint64 start = g_ascii_strtoull (line, &line, 16), end = start + g_ascii_strtoull (line, &line, 16);
      const EmbMapping *before;

      if (end <= start || *line != ' ')
        continue;
      before = emb_space_find_next (space, start);
      is_ambiguous |= before != NULL && before->start < end
                      && !g_str_equal (names->pdata[before->binary], g_strstrip (line));
      emb_space_map (&space, (EmbMapping){ start, end, 0, names->len });
      g_ptr_array_add (names, g_strstrip (line));
    }

  for (const EmbMapping *code = emb_space_find_next (space, 0); code != NULL;
       code = emb_space_find_next (space, code->end))
    emb_symtab_add (symtab, (EmbSymbol){ code->start, code->end, .name = names->pdata[code->binary] });
  emb_space_unref (space);
  return is_ambiguous;
}

typedef struct
{
  EmbSymtab *symtab;
  EmbJitLoads *loads;
  EmbMap load_numbers; /* by the runtime's own index */
} Dump;

static void
read_record (Dump *self, guint32 kind, guint64 time_ns, EmbCursor body, guint64 end_offset)
{
  EmbJitLoad load = { .time_ns = time_ns };
  guint64 index;

  emb_cursor_skip (&body, kind == RECORD_LOAD ? 16 : 24);
  load.address = emb_cursor_u64 (&body);
  load.size = emb_cursor_u64 (&body);
  index = emb_cursor_u64 (&body);

  if (kind == RECORD_LOAD)
    {
      const char *name = emb_cursor_cstring (&body);

      if (body.failed || load.size > end_offset)
        return;
      load.offset = end_offset - load.size;
      emb_symtab_add (self->symtab, (EmbSymbol){ load.offset, end_offset, .name = name });
      emb_map_set (&self->load_numbers, index, self->loads->len + 1);
    }
  else if (!body.failed && emb_map_get (&self->load_numbers, index) != 0)
    load.offset = self->loads->at[emb_map_get (&self->load_numbers, index) - 1].offset;
  else
    return;
  emb_column_append (self->loads, load);
}

guint
emb_jitdump_read_machine (EmbFile *file)
{
  guint8 header[16] = { 0 };

  emb_file_read (file, 0, header, sizeof header);
  return emb_load (header + 12, 4, emb_load (header, 4, TRUE) == JITDUMP_MAGIC);
}

gboolean
emb_jitdump_read (EmbFile *file, EmbSymtab *symtab, EmbJitLoads *loads)
{
  g_autoptr (EmbReader) reader = emb_reader_new_for_range (file, 0, file->size);
  Dump dump = { symtab, .loads = loads };
  gboolean big_endian, has_times;

  if (!emb_reader_want (reader, JITDUMP_HEADER_SIZE))
    return FALSE;
  big_endian = emb_load (reader->at, 4, TRUE) == JITDUMP_MAGIC;
  if (emb_load (reader->at, 4, big_endian) != JITDUMP_MAGIC)
    return FALSE;
  has_times = (emb_load (reader->at + 32, 8, big_endian) & JITDUMP_USES_CYCLES) == 0;
  emb_reader_skip (reader, emb_load (reader->at + 8, 4, big_endian));

  while (emb_reader_want (reader, RECORD_HEADER_SIZE))
    {
      guint32 kind = emb_load (reader->at, 4, big_endian), size = emb_load (reader->at + 4, 4, big_endian);
      gsize wanted = MIN (size, MAX_NAME_SIZE);

      if (size < RECORD_HEADER_SIZE || !emb_reader_want (reader, wanted))
        break;
      if (kind <= RECORD_MOVE)
        read_record (&dump, kind, has_times ? emb_load (reader->at + 8, 8, big_endian) : 0,
                     emb_cursor (reader->at + RECORD_HEADER_SIZE, wanted - RECORD_HEADER_SIZE, big_endian),
                     reader->position + size);
      emb_reader_skip (reader, size);
    }
  emb_map_clear (&dump.load_numbers);
  emb_column_sort_by_key (loads);
  return TRUE;
}
