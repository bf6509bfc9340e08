#include "perf/emb-perf-writer.h"

#include <unistd.h>

#include "base/emb-error.h"
#include "base/emb-file.h"

#define FLUSH_SIZE ((gsize) 256 * 1024)
#define STRING_ALIGNMENT 64
#define MAX_IDS_SIZE ((gsize) 8000 * 8)

typedef struct
{
  EmbPacker attr;
  EmbPacker ids;
  char *name;
} Event;

struct EmbPerfWriter
{
  int fd;
  gboolean is_pipe;
  EmbPacker pending;
  gsize record_start; /* in `pending` */
  guint64 size;
  guint64 data_offset; /* 0 until the data begins */
  GError *error;
  EMB_COLUMN (Event) events;
  EmbPacker features[EMB_PERF_N_FEATURES];
  gboolean has_feature[EMB_PERF_N_FEATURES];
};

static EmbPacker
make_packer (const EmbPerfWriter *self)
{
  return (EmbPacker){ .big_endian = self->pending.big_endian };
}

static void
pack_magic (EmbPacker *packer, guint64 header_size)
{
  emb_pack_bytes (packer, packer->big_endian ? "2ELIFREP" : "PERFILE2", 8);
  emb_pack_u64 (packer, header_size);
}

EmbPerfWriter *
emb_perf_writer_new (int fd, gboolean big_endian)
{
  EmbPerfWriter *self = g_new0 (EmbPerfWriter, 1);

  self->fd = fd;
  self->is_pipe = fd == STDOUT_FILENO || lseek (fd, 0, SEEK_CUR) < 0;
  self->pending.big_endian = big_endian;
  pack_magic (&self->pending, EMB_PERF_PIPE_HEADER_SIZE);
  /* Empty records keep room for the longer header. */
  while (!self->is_pipe && self->pending.bytes.len < EMB_PERF_FILE_HEADER_SIZE)
    emb_perf_writer_add_record (self, &(EmbPerfRecord){ EMB_PERF_FINISHED_ROUND });
  return self;
}

void
emb_perf_writer_free (EmbPerfWriter *self)
{
  for (gsize i = 0; i < self->events.len; i++)
    {
      emb_packer_clear (&self->events.at[i].attr);
      emb_packer_clear (&self->events.at[i].ids);
      g_free (self->events.at[i].name);
    }
  for (guint i = 0; i < EMB_PERF_N_FEATURES; i++)
    emb_packer_clear (&self->features[i]);
  emb_column_clear (&self->events);
  emb_packer_clear (&self->pending);
  g_clear_error (&self->error);
  g_free (self);
}

gboolean
emb_perf_writer_flush (EmbPerfWriter *self, GError **error)
{
  if (self->error == NULL
      && emb_write_whole (self->fd, self->pending.bytes.at, self->pending.bytes.len, &self->error))
    self->size += self->pending.bytes.len;
  self->pending.bytes.len = 0;
  if (self->error != NULL)
    g_propagate_error (error, g_error_copy (self->error));
  return self->error == NULL;
}

guint64
emb_perf_writer_get_size (EmbPerfWriter *self)
{
  return self->size;
}

EmbPacker *
emb_perf_writer_open_record (EmbPerfWriter *self, guint32 type, guint16 misc)
{
  self->record_start = self->pending.bytes.len;
  emb_pack_u32 (&self->pending, type);
  emb_pack_u16 (&self->pending, misc);
  emb_pack_u16 (&self->pending, 0);
  return &self->pending;
}

void
emb_perf_writer_close_record (EmbPerfWriter *self)
{
  gsize size = self->pending.bytes.len - self->record_start;

  g_assert (size <= G_MAXUINT16);
  emb_pack_at (&self->pending, self->record_start + 6, size, 2);
  if (self->pending.bytes.len >= FLUSH_SIZE && self->data_offset != 0)
    emb_perf_writer_flush (self, NULL);
}

void
emb_perf_writer_add_record (EmbPerfWriter *self, const EmbPerfRecord *record)
{
  emb_pack_bytes (emb_perf_writer_open_record (self, record->type, record->misc), record->body.at,
                  record->body.left);
  emb_perf_writer_close_record (self);
}

void
emb_perf_writer_add_event (EmbPerfWriter *self, EmbCursor attr, EmbCursor ids, const char *name)
{
  Event event = { make_packer (self), make_packer (self), g_strdup (name) };
  guint16 misc = 0;

  emb_pack_bytes (&event.attr, attr.at, attr.left);
  emb_pack_bytes (&event.ids, ids.at, ids.left);
  emb_column_append (&self->events, event);
  do
    {
      EmbPacker *body = emb_perf_writer_open_record (self, EMB_PERF_HEADER_ATTR, misc);
      EmbCursor some = emb_cursor_slice (&ids, MIN (ids.left, MAX_IDS_SIZE));

      emb_pack_bytes (body, attr.at, MIN (attr.left, EMB_PERF_MAX_BODY_SIZE - MAX_IDS_SIZE));
      emb_pack_bytes (body, some.at, some.left);
      emb_perf_writer_close_record (self);
      misc = EMB_PERF_MISC_MORE_IDS;
    }
  while (ids.left > 0);
}

static void
announce_feature (EmbPerfWriter *self, EmbPerfFeature feature, EmbCursor content)
{
  gsize padding = -content.left % 8;

  if (feature == EMB_PERF_FEATURE_TRACING_DATA)
    {
      emb_pack_u32 (emb_perf_writer_open_record (self, EMB_PERF_HEADER_TRACING_DATA, 0),
                    content.left + padding);
      emb_pack_u32 (&self->pending, 0);
      emb_perf_writer_close_record (self);
      emb_pack_bytes (&self->pending, content.at, content.left);
      emb_pack_zeros (&self->pending, padding);
    }
  else if (feature == EMB_PERF_FEATURE_BUILD_ID)
    emb_pack_bytes (&self->pending, content.at, content.left);
  else if (8 + content.left + padding <= EMB_PERF_MAX_BODY_SIZE)
    {
      emb_pack_u64 (emb_perf_writer_open_record (self, EMB_PERF_HEADER_FEATURE, 0), feature);
      emb_pack_bytes (&self->pending, content.at, content.left);
      emb_pack_zeros (&self->pending, padding);
      emb_perf_writer_close_record (self);
    }
}

void
emb_perf_writer_add_feature (EmbPerfWriter *self, EmbPerfFeature feature, EmbCursor content)
{
  g_return_if_fail (feature < EMB_PERF_N_FEATURES);

  self->has_feature[feature] = TRUE;
  emb_pack_bytes (&self->features[feature], content.at, content.left);
  if (self->data_offset == 0)
    announce_feature (self, feature, content);
}

void
emb_perf_pack_string (EmbPacker *packer, const char *text)
{
  emb_pack_u32 (packer, (strlen (text) / STRING_ALIGNMENT + 1) * STRING_ALIGNMENT);
  emb_pack_text (packer, text, STRING_ALIGNMENT);
}

void
emb_perf_writer_add_text_feature (EmbPerfWriter *self, EmbPerfFeature feature, const char *text)
{
  g_auto (EmbPacker) content = make_packer (self);

  emb_perf_pack_string (&content, text);
  emb_perf_writer_add_feature (self, feature, emb_packer_get_cursor (&content));
}

gsize
emb_perf_pack_build_id (EmbPacker *packer, const char *hex)
{
  gsize size = MIN (strlen (hex) / 2, EMB_PERF_BUILD_ID_SIZE);

  for (gsize i = 0; i < size; i++)
    emb_pack_u8 (packer, g_ascii_xdigit_value (hex[2 * i]) * 16 + g_ascii_xdigit_value (hex[2 * i + 1]));
  emb_pack_zeros (packer, EMB_PERF_BUILD_ID_SIZE - size);
  return size;
}

void
emb_perf_writer_add_build_id (EmbPerfWriter *self, EmbPerfMode mode, const char *path, const char *hex)
{
  g_auto (EmbPacker) entry = make_packer (self);

  emb_pack_u32 (&entry, EMB_PERF_HEADER_BUILD_ID);
  emb_pack_u16 (&entry, mode | EMB_PERF_MISC_BUILD_ID_SIZE);
  emb_pack_u16 (&entry, 0);
  emb_pack_u32 (&entry, -1); /* the host, as opposed to a guest */
  emb_pack_u8 (&entry, emb_perf_pack_build_id (&entry, hex));
  emb_pack_zeros (&entry, 3);
  emb_pack_text (&entry, path, STRING_ALIGNMENT);
  emb_pack_zeros (&entry, 4);
  emb_pack_at (&entry, 6, entry.bytes.len, 2);
  if (strlen (path) < PATH_MAX)
    emb_perf_writer_add_feature (self, EMB_PERF_FEATURE_BUILD_ID, emb_packer_get_cursor (&entry));
}

static void
describe_events (EmbPerfWriter *self)
{
  g_auto (EmbPacker) content = make_packer (self);

  emb_pack_u32 (&content, self->events.len);
  emb_pack_u32 (&content, self->events.at[0].attr.bytes.len);
  for (gsize i = 0; i < self->events.len; i++)
    {
      const Event *event = &self->events.at[i];

      if (event->name == NULL)
        return;
      emb_pack_bytes (&content, event->attr.bytes.at, event->attr.bytes.len);
      emb_pack_u32 (&content, event->ids.bytes.len / 8);
      emb_perf_pack_string (&content, event->name);
      emb_pack_bytes (&content, event->ids.bytes.at, event->ids.bytes.len);
    }
  emb_perf_writer_add_feature (self, EMB_PERF_FEATURE_EVENT_DESC, emb_packer_get_cursor (&content));
}

void
emb_perf_writer_begin_data (EmbPerfWriter *self)
{
  g_return_if_fail (self->events.len > 0);

  if (!self->has_feature[EMB_PERF_FEATURE_EVENT_DESC])
    describe_events (self);
  self->data_offset = self->pending.bytes.len;

  /* In a pipe, these are what perf takes the names from. A size of 0 would also mark the data as unfinished.
   */
  for (gsize i = 0; i < self->events.len; i++)
    {
      const Event *event = &self->events.at[i];

      if (event->name == NULL || event->ids.bytes.len < 8 || strlen (event->name) >= PATH_MAX)
        continue;
      emb_pack_u64 (emb_perf_writer_open_record (self, EMB_PERF_EVENT_UPDATE, 0), EMB_PERF_UPDATE_NAME);
      emb_pack_bytes (&self->pending, event->ids.bytes.at, 8);
      emb_pack_text (&self->pending, event->name, 8);
      emb_perf_writer_close_record (self);
    }
  emb_perf_writer_add_record (self, &(EmbPerfRecord){ EMB_PERF_FINISHED_ROUND });
}

static void
pack_section (EmbPacker *packer, guint64 offset, guint64 size)
{
  emb_pack_u64 (packer, offset);
  emb_pack_u64 (packer, size);
}

/* Packs all that follows the data, which ends at @end. Returns the offset of the attrs. */
static guint64
pack_tables (EmbPerfWriter *self, guint64 end)
{
  EmbPacker *out = &self->pending;
  guint64 offset = end, attrs_offset;

  for (guint i = 0; i < EMB_PERF_N_FEATURES; i++)
    offset += self->has_feature[i] ? 16 : 0;
  for (guint i = 0; i < EMB_PERF_N_FEATURES; i++)
    if (self->has_feature[i])
      {
        pack_section (out, offset, self->features[i].bytes.len);
        offset += self->features[i].bytes.len;
      }
  for (guint i = 0; i < EMB_PERF_N_FEATURES; i++)
    emb_pack_bytes (out, self->features[i].bytes.at, self->features[i].bytes.len);
  for (gsize i = 0; i < self->events.len; i++)
    emb_pack_bytes (out, self->events.at[i].ids.bytes.at, self->events.at[i].ids.bytes.len);

  attrs_offset = end + out->bytes.len;
  for (gsize i = 0; i < self->events.len; i++)
    {
      const Event *event = &self->events.at[i];

      emb_pack_bytes (out, event->attr.bytes.at, event->attr.bytes.len);
      pack_section (out, offset, event->ids.bytes.len);
      offset += event->ids.bytes.len;
    }
  return attrs_offset;
}

gboolean
emb_perf_writer_finish (EmbPerfWriter *self, GError **error)
{
  g_auto (EmbPacker) header = make_packer (self);
  guint64 entry_size = self->events.at[0].attr.bytes.len + 16, end;

  if (!emb_perf_writer_flush (self, error) || self->is_pipe)
    return self->error == NULL;

  end = self->size;
  pack_magic (&header, EMB_PERF_FILE_HEADER_SIZE);
  emb_pack_u64 (&header, entry_size);
  pack_section (&header, pack_tables (self, end), entry_size * self->events.len);
  pack_section (&header, self->data_offset, end - self->data_offset);
  pack_section (&header, 0, 0);
  for (guint word = 0; word < EMB_PERF_N_FEATURES / 64; word++)
    {
      guint64 bits = 0;

      for (guint bit = 0; bit < 64; bit++)
        bits |= (guint64) self->has_feature[word * 64 + bit] << bit;
      emb_pack_u64 (&header, bits);
    }
  return emb_perf_writer_flush (self, error)
         && (pwrite (self->fd, header.bytes.at, header.bytes.len, 0) == (gssize) header.bytes.len
             || emb_fail_with_errno (error));
}
