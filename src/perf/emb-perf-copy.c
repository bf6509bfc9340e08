#include "perf/emb-perf-copy.h"

#include <glib/gi18n.h>

#include "base/emb-limits.h"
#include "perf/emb-perf-reader.h"
#include "perf/emb-perf-writer.h"
#include "perf/emb-perf.h"

#define FEATURE_BRANCH_STACK 15
#define FEATURE_AUXTRACE 18
#define FEATURE_SAMPLE_TIME 21
#define BUILD_ID_PATH_OFFSET 28
#define COMMON_ATTR_SIZE 128

#define refuse(error, ...) (g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED, __VA_ARGS__), FALSE)

typedef struct
{
  EmbPacker attr, ids;
} Event;

/* Of one counter that samples read, in the copy. */
typedef struct
{
  guint64 total;
  guint64 time_ns;
} Total;

struct EmbPerfCopier
{
  const EmbPerfCopy *job;
  int fd;

  /* A pipe names its events one record at a time, so the writer starts at the first record of the kernel's.
   */
  EmbPerfWriter *writer;
  EMB_COLUMN (Event) events;
  EmbPacker features[EMB_PERF_N_FEATURES];
  gboolean has_feature[EMB_PERF_N_FEATURES];
  EmbPacker early; /* records until then: type, misc and body */

  GHashTable *identified; /* paths that have a build ID */
  EmbMap total_numbers;
  EMB_COLUMN (Total) totals;
  guint64 n_samples, first_ns, last_ns;
};

void
emb_perf_copier_add_event (EmbPerfCopier *self, EmbCursor attr, EmbCursor ids)
{
  if (attr.left > 0)
    {
      emb_column_append (&self->events, (Event){ 0 });
      emb_pack_bytes (&emb_column_last (&self->events).attr, attr.at, attr.left);
    }
  emb_pack_bytes (&emb_column_last (&self->events).ids, ids.at, ids.left / 8 * 8);
}

static void
add_build_id (EmbPerfCopier *self, guint16 misc, EmbCursor body)
{
  EmbPacker *table = &self->features[EMB_PERF_FEATURE_BUILD_ID];

  if (body.left <= BUILD_ID_PATH_OFFSET)
    return;
  table->big_endian = body.big_endian;
  emb_pack_u32 (table, EMB_PERF_HEADER_BUILD_ID);
  emb_pack_u16 (table, misc);
  emb_pack_u16 (table, EMB_PERF_RECORD_HEADER_SIZE + body.left);
  emb_pack_bytes (table, body.at, body.left);
  self->has_feature[EMB_PERF_FEATURE_BUILD_ID] = TRUE;
  emb_cursor_skip (&body, BUILD_ID_PATH_OFFSET);
  g_hash_table_add (self->identified, emb_cursor_dup_text (body));
}

void
emb_perf_copier_add_feature (EmbPerfCopier *self, guint64 feature, EmbCursor content)
{
  /* These tell how the original was stored, or are made anew. An empty one only ends a pipe's list. */
  if (feature >= EMB_PERF_N_FEATURES || feature == EMB_PERF_FEATURE_DIR_FORMAT
      || feature == EMB_PERF_FEATURE_COMPRESSED || feature == FEATURE_AUXTRACE
      || feature == FEATURE_SAMPLE_TIME || feature == EMB_PERF_FEATURE_EVENT_DESC
      || (content.left == 0 && feature != FEATURE_BRANCH_STACK && feature != EMB_PERF_FEATURE_STAT))
    return;
  while (feature == EMB_PERF_FEATURE_BUILD_ID && content.left > 0)
    {
      guint16 misc = (emb_cursor_skip (&content, 4), emb_cursor_u16 (&content));
      guint64 size = emb_cursor_u16 (&content);

      add_build_id (self, misc, emb_cursor_slice (&content, size - EMB_PERF_RECORD_HEADER_SIZE));
    }
  if (feature == EMB_PERF_FEATURE_BUILD_ID || self->has_feature[feature])
    return;
  self->has_feature[feature] = TRUE;
  emb_pack_bytes (&self->features[feature], content.at, content.left);
}

static void
hand_over_features (EmbPerfCopier *self, gboolean big_endian)
{
  for (guint i = 0; i < EMB_PERF_N_FEATURES; i++)
    if (self->has_feature[i])
      {
        emb_perf_writer_add_feature (
            self->writer, i,
            emb_cursor (self->features[i].bytes.at, self->features[i].bytes.len, big_endian));
        self->features[i].bytes.len = 0;
      }
}

/* perf refuses a file whose attrs are longer than its own, even if the rest says nothing. */
static void
shorten_attrs (EmbPerfCopier *self, gboolean big_endian)
{
  for (const Event *event = self->events.at; event < self->events.at + self->events.len; event++)
    for (gsize i = COMMON_ATTR_SIZE; i < event->attr.bytes.len; i++)
      if (event->attr.bytes.at[i] != 0)
        return;
  for (Event *event = self->events.at; event < self->events.at + self->events.len; event++)
    if (event->attr.bytes.len > COMMON_ATTR_SIZE)
      {
        event->attr.big_endian = big_endian;
        event->attr.bytes.len = COMMON_ATTR_SIZE;
        emb_pack_at (&event->attr, 4, COMMON_ATTR_SIZE, 4);
      }
}

static gboolean
begin_data (EmbPerfCopier *self, const EmbPerf *perf, GError **error)
{
  const EmbPerfCopy *job = self->job;
  EmbCursor early = emb_packer_get_cursor (&self->early);

  shorten_attrs (self, perf->big_endian);
  for (gsize i = 0; i < self->events.len; i++)
    if (self->events.at[i].attr.bytes.len != self->events.at[0].attr.bytes.len)
      return refuse (error, _ ("The recording’s list of events is damaged."));
  self->writer = emb_perf_writer_new (self->fd, perf->big_endian);
  for (gsize i = 0; i < self->events.len; i++)
    emb_perf_writer_add_event (self->writer, emb_packer_get_cursor (&self->events.at[i].attr),
                               emb_packer_get_cursor (&self->events.at[i].ids),
                               perf->builder->model->types.at[perf->events.events.at[i].type].name);
  hand_over_features (self, perf->big_endian);
  for (const EmbPerfBuildId *id = job->build_ids; id < job->build_ids + job->n_build_ids; id++)
    if (g_hash_table_add (self->identified, g_strdup (id->path)))
      emb_perf_writer_add_build_id (self->writer, id->is_kernel ? EMB_PERF_MODE_KERNEL : EMB_PERF_MODE_USER,
                                    id->path, id->build_id);
  emb_perf_writer_begin_data (self->writer);

  while (early.left > 0)
    {
      EmbPerfRecord record = { emb_cursor_u32 (&early) };

      record.misc = emb_cursor_u16 (&early);
      record.body = emb_cursor_blob (&early, 2);
      emb_perf_writer_add_record (self->writer, &record);
    }
  return TRUE;
}

static gboolean
is_in_range (const EmbPerfCut *cut, guint64 time_ns)
{
  return time_ns == EMB_NO_TIME ? cut->start_ns == 0 && cut->end_ns == EMB_NO_TIME
                                : time_ns >= cut->start_ns && time_ns < cut->end_ns;
}

/* A sample that reads counters has their running totals. Those of a cut must run over what was kept, or the
 * next sample would be charged with all that was dropped. @body is the copy to amend; NULL if there is none.
 */
static gboolean
amend_totals (EmbPerfCopier *self, EmbPerf *perf, const EmbPerfRecord *record, const EmbPerfSample *sample,
              EmbPacker *body, GError **error)
{
  EmbPerfValues values = sample->values;
  guint64 value, id;

  for (const guint8 *at = values.bytes.at; emb_perf_values_next (&values, &value, &id); at = values.bytes.at)
    {
      guint32 slot = emb_perf_events_find_id (&perf->events, id);
      gboolean inherits = emb_perf_events_get (&perf->events, slot)->attr.inherits;
      guint64 key = emb_pair (slot, inherits ? sample->origin.tid : 0), gain;
      Total *total;

      if (slot == 0)
        continue;
      if (emb_map_get (&self->total_numbers, key) == 0)
        {
          emb_column_append (&self->totals, (Total){ 0 });
          emb_map_set (&self->total_numbers, key, self->totals.len);
        }
      total = &self->totals.at[emb_map_get (&self->total_numbers, key) - 1];
      if (sample->origin.time_ns < total->time_ns)
        return refuse (error,
                       _ ("Samples that read counters cannot be cut when they are stored out of order."));
      total->time_ns = sample->origin.time_ns;
      gain = emb_perf_events_advance (&perf->events, slot, sample->origin.tid, value);
      if (body == NULL)
        continue;
      total->total += gain;
      emb_pack_at (body, body->bytes.len - record->body.left + (at - record->body.at), total->total, 8);
    }
  return TRUE;
}

static gboolean
keeps_sample (const EmbPerfCut *cut, const EmbPerf *perf, guint32 slot, const EmbPerfSample *sample)
{
  const EmbEventType *types = perf->builder->model->types.at;
  EmbPerfValues values = sample->values;
  gboolean is_kept;
  guint64 value, id;

  if (!is_in_range (cut, sample->origin.time_ns))
    return FALSE;
  is_kept = cut->keeps_sample (&sample->origin, types[emb_perf_events_get (&perf->events, slot)->type].name,
                               cut->data);
  while (!is_kept && emb_perf_values_next (&values, &value, &id))
    if ((slot = emb_perf_events_find_id (&perf->events, id)) != 0)
      is_kept = cut->keeps_sample (&sample->origin,
                                   types[emb_perf_events_get (&perf->events, slot)->type].name, cut->data);
  return is_kept;
}

static gboolean
copy_sample (EmbPerfCopier *self, EmbPerf *perf, const EmbPerfRecord *record, guint32 slot, GError **error)
{
  const EmbPerfCut *cut = self->job->cut;
  EmbPacker *body = NULL;
  EmbPerfSample sample;

  if (!emb_perf_sample_parse (&sample, &emb_perf_events_get (&perf->events, slot)->attr, record))
    return TRUE;
  if (sample.origin.time_ns >= EMB_PERF_FIRST_FAKE_TIME)
    sample.origin.time_ns = EMB_NO_TIME;
  if (cut == NULL || keeps_sample (cut, perf, slot, &sample))
    {
      body = emb_perf_writer_open_record (self->writer, record->type, record->misc);
      emb_pack_bytes (body, record->body.at, record->body.left);
      self->n_samples++;
      self->first_ns = MIN (self->first_ns, sample.origin.time_ns);
      if (sample.origin.time_ns != EMB_NO_TIME)
        self->last_ns = MAX (self->last_ns, sample.origin.time_ns);
    }
  if (cut != NULL && sample.values.n_left > 0 && !amend_totals (self, perf, record, &sample, body, error))
    return FALSE;
  if (body != NULL)
    emb_perf_writer_close_record (self->writer);
  return TRUE;
}

static gboolean
keeps_notice (const EmbPerfCut *cut, const EmbPerfRecord *record, const EmbPerfAttr *attr)
{
  EmbCursor body = record->body;
  EmbPerfOrigin origin;

  emb_perf_origin_parse (&origin, attr, &body);
  /* Without a time, it is a total for the whole recording. */
  if (record->type == EMB_PERF_LOST_SAMPLES && (origin.time_ns == 0 || origin.time_ns == EMB_NO_TIME))
    return FALSE;
  switch (record->type)
    {
    case EMB_PERF_LOST:
    case EMB_PERF_LOST_SAMPLES:
    case EMB_PERF_THROTTLE:
    case EMB_PERF_UNTHROTTLE:
    case EMB_PERF_SWITCH_CPU_WIDE:
      /* These are about a CPU, whichever thread it was running. */
      origin.pid = origin.tid = EMB_NO_ID;
      G_GNUC_FALLTHROUGH;
    case EMB_PERF_SWITCH:
    case EMB_PERF_READ:
      return is_in_range (cut, origin.time_ns) && cut->keeps_notice (&origin, cut->data);
    case EMB_PERF_CALLCHAIN_DEFERRED:
      origin.cpu = EMB_NO_CPU;
      return cut->keeps_notice (&origin, cut->data);
    default:
      return origin.time_ns < cut->end_ns || origin.time_ns >= EMB_PERF_FIRST_FAKE_TIME;
    }
}

static gboolean
copy_tool_record (EmbPerfCopier *self, const EmbPerfRecord *record, GError **error)
{
  if (record->type == EMB_PERF_HEADER_ATTR && self->writer != NULL)
    return refuse (error,
                   _ ("The recording gains events part of the way through, which only a pipe can hold."));
  if (record->type == EMB_PERF_AUXTRACE)
    return refuse (error, _ ("The recording has a hardware trace, which is not copied; use “perf inject”."));
  if (record->type == EMB_PERF_STAT && self->job->cut != NULL)
    return refuse (error, _ ("A recording of counters can only be saved whole."));

  if (record->type == EMB_PERF_HEADER_BUILD_ID)
    add_build_id (self, record->misc, record->body);
  if (record->type <= EMB_PERF_HEADER_BUILD_ID || record->type == EMB_PERF_HEADER_FEATURE)
    return TRUE;
  if (self->writer != NULL)
    emb_perf_writer_add_record (self->writer, record);
  else if (record->type != EMB_PERF_FINISHED_ROUND)
    {
      emb_pack_u32 (&self->early, record->type);
      emb_pack_u16 (&self->early, record->misc);
      emb_pack_blob (&self->early, record->body, 2);
    }
  return TRUE;
}

gboolean
emb_perf_copier_add_record (EmbPerfCopier *self, EmbPerf *perf, const EmbPerfRecord *record, GError **error)
{
  guint32 slot;

  if (record->type >= EMB_PERF_HEADER_ATTR)
    return copy_tool_record (self, record, error);
  if (self->events.len == 0)
    return TRUE;
  if (self->writer == NULL && !begin_data (self, perf, error))
    return FALSE;
  slot = emb_perf_events_find_record (&perf->events, record);
  if (record->type == EMB_PERF_SAMPLE)
    return slot == 0 || copy_sample (self, perf, record, slot, error);
  if (self->job->cut == NULL
      || keeps_notice (self->job->cut, record, &emb_perf_events_get (&perf->events, slot)->attr))
    emb_perf_writer_add_record (self->writer, record);
  return TRUE;
}

gboolean
emb_perf_copier_finish (EmbPerfCopier *self, const EmbPerf *perf, GError **error)
{
  g_auto (EmbPacker) times = { .big_endian = perf->big_endian };

  if (self->writer == NULL && !begin_data (self, perf, error))
    return FALSE;
  hand_over_features (self, perf->big_endian);
  emb_pack_u64 (&times, self->first_ns);
  emb_pack_u64 (&times, self->last_ns);
  if (self->first_ns != EMB_NO_TIME)
    emb_perf_writer_add_feature (self->writer, FEATURE_SAMPLE_TIME, emb_packer_get_cursor (&times));
  return emb_perf_writer_finish (self->writer, error);
}

gboolean
emb_perf_copy (const EmbPerfCopy *self, int fd, guint64 *n_samples, GCancellable *cancellable, GError **error)
{
  g_autoptr (GHashTable) identified = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autofree EmbPerfCopier *copier = g_new (EmbPerfCopier, 1);
  gboolean ok;

  *copier = (EmbPerfCopier){ self, fd, .identified = identified, .first_ns = EMB_NO_TIME };
  ok = emb_perf_read_for_copier (copier, self->file, self->folder, cancellable, error);
  *n_samples = copier->n_samples;

  for (gsize i = 0; i < copier->events.len; i++)
    {
      emb_packer_clear (&copier->events.at[i].attr);
      emb_packer_clear (&copier->events.at[i].ids);
    }
  for (guint i = 0; i < EMB_PERF_N_FEATURES; i++)
    emb_packer_clear (&copier->features[i]);
  g_clear_pointer (&copier->writer, emb_perf_writer_free);
  emb_column_clear (&copier->events);
  emb_column_clear (&copier->totals);
  emb_packer_clear (&copier->early);
  emb_map_clear (&copier->total_numbers);
  return ok;
}
