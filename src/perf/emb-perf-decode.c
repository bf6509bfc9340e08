#include "perf/emb-perf.h"

#include <math.h>

static void
update_event (EmbPerf *self, EmbCursor *body)
{
  guint64 kind = emb_cursor_u64 (body);
  guint32 slot = emb_perf_events_find_id (&self->events, emb_cursor_u64 (body));
  guint index;

  if (slot == 0)
    return;
  index = self->events.slots.at[slot].event;
  if (kind == EMB_PERF_UPDATE_NAME)
    emb_perf_events_set_name (&self->events, index, *body);
  else if (kind == EMB_PERF_UPDATE_UNIT)
    {
      const char *unit = emb_pool_intern_slice (self->builder->model->pool, *body);

      if (unit[0] != '\0')
        self->events.events.at[index].unit = unit;
    }
  else if (kind == EMB_PERF_UPDATE_SCALE)
    {
      guint64 bits = emb_cursor_u64 (body);
      double scale;

      memcpy (&scale, &bits, sizeof scale);
      if (isnormal (scale) && scale > 0 && scale < 1e30)
        self->events.events.at[index].scale = scale;
    }
}

/* perf 3.x names events by their config alone. */
static void
name_event_by_config (EmbPerf *self, EmbCursor *body)
{
  guint64 config = emb_cursor_u64 (body);

  for (guint i = 0; i < self->events.events.len; i++)
    if (self->events.events.at[i].attr.type == EMB_PERF_TYPE_TRACEPOINT
        && self->events.events.at[i].attr.config == config)
      emb_perf_events_set_name (&self->events, i, *body);
}

static gboolean
add_event (EmbPerf *self, guint16 misc, EmbCursor *body, GError **error)
{
  EmbCursor head = *body;
  guint32 size = (emb_cursor_skip (&head, 4), emb_cursor_u32 (&head));
  EmbCursor attr = emb_cursor_slice (body, MAX (size, EMB_PERF_ATTR_MIN_SIZE));

  gboolean has_more_ids = (misc & EMB_PERF_MISC_MORE_IDS) && self->events.events.len > 0;

  if (self->copier != NULL && !body->failed)
    emb_perf_copier_add_event (self->copier, has_more_ids ? (EmbCursor){ 0 } : attr, *body);
  if (has_more_ids)
    return emb_perf_events_add_ids (&self->events, *body, error);
  return body->failed || emb_perf_events_add (&self->events, attr, *body, error);
}

static gboolean
decode_tool_record (EmbPerf *self, const EmbPerfRecord *record, GError **error)
{
  g_autoptr (GBytes) bytes = NULL;
  EmbCursor body = record->body;
  guint64 feature;

  switch (record->type)
    {
    case EMB_PERF_HEADER_ATTR:
      if (!add_event (self, record->misc, &body, error))
        return FALSE;
      break;
    case EMB_PERF_HEADER_FEATURE:
      feature = emb_cursor_u64 (&body);
      bytes = g_bytes_new (body.at, body.left);
      if (!emb_perf_read_feature (self, feature, bytes))
        emb_builder_count_flaw (self->builder, EMB_FLAW_DAMAGED_METADATA, 1);
      break;
    case EMB_PERF_FINISHED_ROUND:
      self->settled_ns = self->round_ns;
      self->round_ns = self->newest_ns;
      break;
    case EMB_PERF_THREAD_MAP:
    case EMB_PERF_STAT:
    case EMB_PERF_STAT_ROUND:
      body.failed = !emb_perf_stat_read (&self->stat, &self->events, record);
      break;
    case EMB_PERF_HEADER_EVENT_TYPE:
      name_event_by_config (self, &body);
      break;
    case EMB_PERF_HEADER_BUILD_ID:
      emb_perf_machine_add_build_id (&self->machine, record->misc, body);
      break;
    case EMB_PERF_EVENT_UPDATE:
      update_event (self, &body);
      break;
    default:
      if (record->type < EMB_PERF_HEADER_ATTR || record->type > EMB_PERF_LAST_TOOL_RECORD)
        emb_builder_count_flaw (self->builder, EMB_FLAW_UNKNOWN_RECORDS, 1);
      break;
    }
  if (body.failed)
    emb_builder_count_flaw (self->builder, EMB_FLAW_DAMAGED_RECORDS, 1);
  return TRUE;
}

gboolean
emb_perf_decode (EmbPerf *self, const EmbPerfRecord *record, GError **error)
{
  guint32 slot;

  if (self->copier != NULL && !emb_perf_copier_add_record (self->copier, self, record, error))
    return FALSE;
  if (record->type > EMB_PERF_LAST_KERNEL_RECORD)
    return decode_tool_record (self, record, error);
  if (self->copier != NULL)
    return TRUE;

  if (record->type != EMB_PERF_SAMPLE)
    emb_perf_decode_notice (self, record);
  else if ((slot = emb_perf_events_find_record (&self->events, record)) != 0)
    return emb_perf_decode_sample (self, record, slot, error);
  else
    emb_builder_count_flaw (self->builder, EMB_FLAW_UNKNOWN_IDS, 1);
  return TRUE;
}
