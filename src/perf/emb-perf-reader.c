#include "perf/emb-perf-reader.h"

#include <glib/gi18n.h>

#include "base/emb-error.h"
#include "base/emb-limits.h"
#include "base/emb-pages.h"
#include "perf/emb-perf.h"

#define OLD_HEADER_SIZE 72

#define SECTION_SIZE 16

typedef struct
{
  guint64 offset;
  guint64 size;
} Section;

static void
perf_init (EmbPerf *self, EmbBuilder *builder, EmbImages *images)
{
  EmbPerfChains *chains = emb_perf_chains_new ();

  *self = (EmbPerf){ builder,
                     .events.builder = builder,
                     .chains = chains,
                     .chainer = { chains },
                     .machine = { builder, images },
                     .batches = { builder->workers, &self->events, images, chains } };
  emb_perf_labels_init (&self->labels);
  self->stacks = emb_perf_stacks_new (&self->machine, chains);
}

static void
perf_clear (EmbPerf *self)
{
  emb_perf_batches_clear (&self->batches);
  emb_perf_events_clear (&self->events);
  emb_perf_chainer_clear (&self->chainer);
  emb_perf_chains_free (self->chains);
  emb_perf_labels_clear (&self->labels);
  emb_perf_queue_clear (&self->queue);
  emb_perf_machine_clear (&self->machine);
  emb_perf_stat_clear (&self->stat);
  emb_perf_stacks_free (self->stacks);
  emb_column_clear (&self->round);
  emb_column_clear (&self->spells);
  emb_release_free_pages ();
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (EmbPerf, perf_clear)

gboolean
emb_perf_recognize (const guint8 *head)
{
  return memcmp (head, "PERFILE2", 8) == 0 || memcmp (head, "2ELIFREP", 8) == 0
         || memcmp (head, "PERFFILE", 8) == 0;
}

static Section
read_section (EmbCursor *cursor)
{
  guint64 offset = emb_cursor_u64 (cursor);

  return (Section){ offset, emb_cursor_u64 (cursor) };
}

static guint64
get_missing_size (const EmbFile *file, Section section)
{
  guint64 end;

  if (!g_uint64_checked_add (&end, section.offset, section.size))
    return 1;
  return end > file->size ? end - file->size : 0;
}

static gboolean
read_attrs (EmbPerf *self, EmbFile *file, Section area, guint64 entry_size, GError **error)
{
  g_autoptr (GBytes) bytes = emb_file_dup_range (file, area.offset, area.size);
  EmbCursor cursor = emb_cursor_for_bytes (bytes, self->big_endian);

  if (get_missing_size (file, area) > 0)
    return emb_fail (error, EMB_ERROR_DAMAGED, _ ("The recording is cut off before its list of events."));
  while (entry_size >= EMB_PERF_ATTR_MIN_SIZE + SECTION_SIZE && cursor.left >= entry_size)
    {
      EmbCursor attr = emb_cursor_slice (&cursor, entry_size - SECTION_SIZE);
      Section where = read_section (&cursor);
      g_autoptr (GBytes) ids = emb_file_dup_range (file, where.offset, where.size);

      if (self->events.slots.len > file->size / 8 + self->events.events.len + 1
          || emb_perf_attr_parse (attr).sample_type + where.offset == 0)
        return emb_fail (error, EMB_ERROR_DAMAGED, _ ("The recording’s list of events is damaged."));
      if (self->copier != NULL)
        emb_perf_copier_add_event (self->copier, attr, emb_cursor_for_bytes (ids, self->big_endian));
      if (!emb_perf_events_add (&self->events, attr, emb_cursor_for_bytes (ids, self->big_endian), error))
        return FALSE;
    }
  return self->events.events.len > 0
         || emb_fail (error, EMB_ERROR_DAMAGED, _ ("The recording’s list of events is damaged."));
}

/* The bitmap is made of the recorder's longs, whose size shows only in where the ever-present host name
 * lands. */
static gboolean
has_feature (EmbCursor bitmap, guint feature)
{
  gsize word_size = 8;

  if (bitmap.left < EMB_PERF_N_FEATURES / 8)
    return FALSE;
  if ((emb_load (bitmap.at, 8, bitmap.big_endian) >> EMB_PERF_FEATURE_HOSTNAME & 1) == 0
      && (emb_load (bitmap.at, 4, bitmap.big_endian) >> EMB_PERF_FEATURE_HOSTNAME & 1) != 0)
    word_size = 4;
  return (emb_load (bitmap.at + feature / (8 * word_size) * word_size, word_size, bitmap.big_endian)
              >> feature % (8 * word_size)
          & 1)
         != 0;
}

static void
read_features (EmbPerf *self, EmbFile *file, EmbCursor bitmap, guint64 offset)
{
  g_autoptr (GBytes) bytes = emb_file_dup_range (file, offset, (guint64) EMB_PERF_N_FEATURES * SECTION_SIZE);
  EmbCursor table = emb_cursor_for_bytes (bytes, self->big_endian);
  guint64 missing_size = 0;

  for (guint feature = 0; feature < EMB_PERF_N_FEATURES; feature++)
    {
      Section section;
      g_autoptr (GBytes) content = NULL;

      if (!has_feature (bitmap, feature))
        continue;
      section = read_section (&table);
      if (table.failed || get_missing_size (file, section) > 0)
        missing_size = MAX (missing_size, table.failed ? 1 : get_missing_size (file, section));
      else if (emb_perf_wants_feature (feature) || self->copier != NULL)
        {
          content = emb_file_dup_range (file, section.offset, section.size);
          if (section.offset == 0 || !emb_perf_read_feature (self, feature, content))
            emb_builder_count_flaw (self->builder, EMB_FLAW_DAMAGED_METADATA, 1);
        }
    }
  emb_builder_count_flaw (self->builder, EMB_FLAW_CUT_SHORT, missing_size);
}

static gboolean
read_range (EmbPerf *self, EmbFile *file, Section range, GError **error)
{
  g_autoptr (EmbReader) reader = emb_reader_new_for_range (file, range.offset, range.size);
  gboolean ok = emb_perf_read_records (self, reader, error);

  self->done_size += file->size;
  return ok;
}

/* Opens data.0, data.1 and so on. */
static GPtrArray *
open_parts (EmbPerf *self, const char *folder, GError **error)
{
  guint64 highest = 0;
  g_autoptr (GPtrArray) parts = g_ptr_array_new_with_free_func ((GDestroyNotify) emb_file_unref);
  g_autoptr (GDir) dir = NULL;

  if (folder == NULL)
    {
      g_set_error_literal (error, EMB_ERROR, EMB_ERROR_DAMAGED,
                           _ ("This is one part of a recording made with “--threads”; open its folder."));
      return NULL;
    }
  dir = g_dir_open (folder, 0, error);
  if (dir == NULL)
    return NULL;

  for (const char *name; (name = g_dir_read_name (dir)) != NULL;)
    if (g_regex_match_simple ("^data\\.[0-9]+$", name, G_REGEX_RAW, 0))
      {
        g_autofree char *path = g_build_filename (folder, name, NULL);
        EmbFile *part = emb_file_open (path, error);

        if (part == NULL)
          {
            g_prefix_error (error, "%s: ", name);
            return NULL;
          }
        g_ptr_array_add (parts, part);
        highest = MAX (highest, g_ascii_strtoull (name + strlen ("data."), NULL, 10));
      }
  emb_builder_count_flaw (self->builder, EMB_FLAW_MISSING_PARTS, highest >= parts->len);
  return g_steal_pointer (&parts);
}

static gboolean
read_file_layout (EmbPerf *self, EmbFile *file, guint64 header_size, const char *folder, GError **error)
{
  g_autoptr (GBytes) bytes =
      emb_file_dup_range (file, EMB_PERF_PIPE_HEADER_SIZE, header_size - EMB_PERF_PIPE_HEADER_SIZE);
  g_autoptr (GPtrArray) parts = NULL;
  EmbCursor header = emb_cursor_for_bytes (bytes, self->big_endian);
  guint64 attr_size = emb_cursor_u64 (&header);
  Section attrs = read_section (&header);
  Section data = read_section (&header);

  read_section (&header);
  if (file->size < header_size)
    return emb_fail (error, EMB_ERROR_DAMAGED, _ ("The recording is cut off within its header."));
  if (!read_attrs (self, file, attrs, attr_size, error))
    return FALSE;

  /* The size of the data, and the features behind it, are written when the recorder finishes. */
  if (data.size == 0)
    {
      emb_builder_count_flaw (self->builder, EMB_FLAW_UNFINISHED, 1);
      data.size = G_MAXUINT64;
    }
  else if (get_missing_size (file, data) > 0)
    emb_builder_count_flaw (self->builder, EMB_FLAW_CUT_SHORT, get_missing_size (file, data));
  else
    read_features (self, file, header, data.offset + data.size);

  parts = has_feature (header, EMB_PERF_FEATURE_DIR_FORMAT) ? open_parts (self, folder, error)
                                                            : g_ptr_array_new ();
  if (parts == NULL)
    return FALSE;
  self->total_size = file->size;
  for (guint i = 0; i < parts->len; i++)
    self->total_size += ((EmbFile *) parts->pdata[i])->size;

  if (!read_range (self, file, data, error))
    return FALSE;
  for (guint i = 0; i < parts->len; i++)
    if (!read_range (self, parts->pdata[i], (Section){ 0, G_MAXUINT64 }, error))
      return FALSE;
  return TRUE;
}

static gboolean
read_pipe_layout (EmbPerf *self, EmbReader *reader, GError **error)
{
  /* What is meant to become a file keeps room for that header, with empty records. */
  gboolean has_room =
      emb_reader_want (reader, EMB_PERF_PIPE_HEADER_SIZE + 4)
      && emb_load (reader->at + EMB_PERF_PIPE_HEADER_SIZE, 4, self->big_endian) == EMB_PERF_FINISHED_ROUND;

  emb_reader_consume (reader, EMB_PERF_PIPE_HEADER_SIZE);
  if (!emb_perf_read_records (self, reader, error))
    return FALSE;
  if (reader->has_lost_copy)
    self->builder->model->info.perf_file = NULL;
  emb_builder_count_flaw (self->builder, EMB_FLAW_UNFINISHED, has_room && self->is_own);
  return self->events.events.len > 0
         || emb_fail (error, EMB_ERROR_DAMAGED, _ ("The recording is cut off before its list of events."));
}

static void
keep_file (EmbPerf *self, EmbFile *file)
{
  EmbModel *model = self->builder->model;

  if (file != NULL && model->info.perf_file == NULL)
    model->info.perf_file = emb_pool_keep (model->pool, emb_file_ref (file), (GDestroyNotify) emb_file_unref);
}

static gboolean
read_any_layout (EmbPerf *self, EmbReader *reader, const char *folder, GError **error)
{
  g_autoptr (EmbFile) file = NULL;
  guint64 header_size;

  if (!emb_reader_want (reader, EMB_PERF_PIPE_HEADER_SIZE))
    return emb_fail (error, EMB_ERROR_DAMAGED, _ ("The recording is cut off within its header."));

  /* The oldest magic reads the same in both byte orders; the size of the header does not. */
  self->big_endian = emb_load (reader->at + 8, 8, TRUE) < emb_load (reader->at + 8, 8, FALSE);
  self->batches.big_endian = self->big_endian;
  header_size = emb_load (reader->at + 8, 8, self->big_endian);

  if (header_size == EMB_PERF_PIPE_HEADER_SIZE)
    {
      self->total_size = reader->file != NULL ? reader->file->size : 0;
      if (reader->file == NULL && self->builder->listener.keeps_input)
        emb_reader_start_copy (reader);
      keep_file (self, reader->file != NULL ? reader->file : reader->copy);
      return read_pipe_layout (self, reader, error);
    }
  if (header_size < OLD_HEADER_SIZE || header_size > 4096)
    return emb_fail (error, EMB_ERROR_DAMAGED, _ ("The recording’s header is damaged."));

  file = emb_reader_dup_file (reader, self->builder->listener.cancellable, error);
  keep_file (self, file);
  return file != NULL
         && read_file_layout (self, file, MIN (header_size, EMB_PERF_FILE_HEADER_SIZE), folder, error);
}

/* Each step brings whole records, and says how far their order is settled. */
static gboolean
read_growing (EmbPerf *self, EmbFollower *follower, GError **error)
{
  guint64 position = EMB_PERF_FILE_HEADER_SIZE; /* which the recorder may be replacing */

  self->big_endian = self->batches.big_endian = G_BYTE_ORDER == G_BIG_ENDIAN;
  keep_file (self, follower->tail->perf);
  while (emb_follower_advance (follower))
    {
      if (!read_range (self, follower->tail->perf, (Section){ position, follower->mark.perf_size - position },
                       error)
          || !emb_perf_replay (self, follower->mark.settled_ns, error))
        return FALSE;
      position = follower->mark.perf_size;
    }
  return TRUE;
}

static gboolean
read_from (EmbBuilder *builder, EmbImages *images, EmbReader *reader, EmbFollower *follower, GError **error)
{
  g_auto (EmbPerf) self = { 0 };

  perf_init (&self, builder, images);

  builder->model->info.format = "perf.data";
  emb_builder_name_task (builder, 0, 0, emb_pool_intern (builder->model->pool, "swapper"));
  if (!(reader == NULL ? read_growing (&self, follower, error)
                       : read_any_layout (&self, reader, builder->model->info.folder, error)))
    return FALSE;
  /* This saves memory. Chains that are yet to be unwound may be kept more than once. */
  emb_shared_map_shrink (&self.chains->ids);
  if (!emb_perf_replay (&self, EMB_NO_TIME, error))
    return FALSE;

  emb_perf_stat_finish (&self.stat, &self.events);
  if (self.n_lost_samples > self.n_lost_records)
    emb_builder_count_flaw (builder, EMB_FLAW_LOST_EVENTS, self.n_lost_samples - self.n_lost_records);
  return TRUE;
}

gboolean
emb_perf_read (EmbBuilder *builder, EmbImages *images, EmbReader *reader, GError **error)
{
  return read_from (builder, images, reader, NULL, error);
}

gboolean
emb_perf_read_for_copier (EmbPerfCopier *copier, EmbFile *file, const char *folder, GCancellable *cancellable,
                          GError **error)
{
  g_autoptr (EmbBuilder) builder = emb_builder_new (&(EmbListener){ .cancellable = cancellable });
  g_autoptr (EmbReader) reader = emb_reader_new_for_range (file, 0, file->size);
  g_auto (EmbPerf) self = { 0 };

  perf_init (&self, builder, NULL);
  self.copier = copier;

  return read_any_layout (&self, reader, folder, error) && emb_perf_copier_finish (copier, &self, error);
}

gboolean
emb_perf_follow (EmbBuilder *builder, EmbImages *images, EmbFollower *follower, GError **error)
{
  return read_from (builder, images, NULL, follower, error);
}
