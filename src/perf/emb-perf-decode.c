#include "perf/emb-perf.h"

#include <math.h>

#include "base/emb-text.h"

#define KSYMBOL_REMOVED 1

static void
read_mmap (EmbPerf *self, EmbPerfNotice *notice, EmbCursor *body)
{
  EmbPool *pool = self->builder->model->pool;
  EmbEvent *event = &notice->event;

  event->mmap.start = emb_cursor_u64 (body);
  event->mmap.size = emb_cursor_u64 (body);
  event->mmap.offset = emb_cursor_u64 (body);
  if (notice->type == EMB_PERF_MMAP2)
    {
      const guint8 *file = emb_cursor_take (body, 32, 1);

      if (file != NULL && (notice->misc & EMB_PERF_MISC_MMAP_BUILD_ID))
        {
          g_autofree char *hex = emb_text_hex (file + 4, MIN (file[0], 20));

          notice->file.build_id = hex[0] != '\0' ? emb_pool_intern (pool, hex) : NULL;
        }
      else if (file != NULL)
        {
          notice->file.device = emb_load (file, 8, body->big_endian);
          notice->file.inode = emb_load (file + 8, 8, body->big_endian);
          notice->file.generation = emb_load (file + 16, 8, body->big_endian);
        }
    }
  event->mmap.path = emb_pool_intern_slice (pool, *body);
  emb_perf_machine_foresee (&self->machine, event, &notice->file);
}

static void
read_task_ids (EmbEvent *event, EmbCursor *body)
{
  event->pid = emb_cursor_i32 (body);
  event->tid = emb_cursor_i32 (body);
}

/* Fills in the notice. Returns FALSE for a record that is of no further use. */
static gboolean
read_notice (EmbPerf *self, EmbPerfNotice *notice, const EmbPerfAttr *attr, EmbCursor *body)
{
  EmbPool *pool = self->builder->model->pool;
  EmbEvent *event = &notice->event;
  guint64 word;

  switch (notice->type)
    {
    case EMB_PERF_MMAP:
    case EMB_PERF_MMAP2:
      event->kind = EMB_EVENT_MMAP;
      read_task_ids (event, body);
      read_mmap (self, notice, body);
      return TRUE;

    case EMB_PERF_KSYMBOL:
      event->kind = EMB_EVENT_MMAP;
      event->mmap.start = emb_cursor_u64 (body);
      event->mmap.size = emb_cursor_u32 (body);
      emb_cursor_skip (body, 2);
      event->mmap.path = emb_cursor_u16 (body) & KSYMBOL_REMOVED ? NULL : emb_pool_intern_slice (pool, *body);
      return TRUE;

    case EMB_PERF_COMM:
      event->kind = EMB_EVENT_COMM;
      read_task_ids (event, body);
      event->comm.name = emb_pool_intern_slice (pool, *body);
      event->comm.is_exec = (notice->misc & EMB_PERF_MISC_COMM_EXEC) != 0;
      return TRUE;

    case EMB_PERF_FORK:
    case EMB_PERF_EXIT:
      event->kind = notice->type == EMB_PERF_FORK ? EMB_EVENT_FORK : EMB_EVENT_EXIT;
      event->pid = emb_cursor_i32 (body);
      event->parent.pid = emb_cursor_i32 (body);
      event->tid = emb_cursor_i32 (body);
      event->parent.tid = emb_cursor_i32 (body);
      return TRUE;

    case EMB_PERF_LOST:
      event->kind = EMB_EVENT_LOST;
      emb_cursor_skip (body, 8);
      event->lost.count = emb_cursor_u64 (body);
      self->n_lost_records += event->lost.count;
      event->lost.is_overwritten = event->lost.count == 0 && self->is_own;
      return TRUE;

    case EMB_PERF_LOST_SAMPLES:
      self->n_lost_samples += emb_cursor_u64 (body);
      return FALSE;

    case EMB_PERF_THROTTLE:
    case EMB_PERF_UNTHROTTLE:
      event->kind = EMB_EVENT_THROTTLE;
      event->throttle.begins = notice->type == EMB_PERF_THROTTLE;
      emb_cursor_skip (body, 8);
      event->throttle.type =
          emb_perf_events_get (&self->events, emb_perf_events_find_id (&self->events, emb_cursor_u64 (body)))
              ->type;
      emb_builder_count_flaw (self->builder, EMB_FLAW_THROTTLED, event->throttle.begins);
      return TRUE;

    case EMB_PERF_SWITCH:
    case EMB_PERF_SWITCH_CPU_WIDE:
      event->kind = EMB_EVENT_SWITCH;
      event->context_switch.is_out = (notice->misc & EMB_PERF_MISC_SWITCH_OUT) != 0;
      event->context_switch.other_pid = notice->type == EMB_PERF_SWITCH ? EMB_NO_ID : emb_cursor_i32 (body);
      event->context_switch.other_tid = notice->type == EMB_PERF_SWITCH ? EMB_NO_ID : emb_cursor_i32 (body);
      return TRUE;

    case EMB_PERF_CALLCHAIN_DEFERRED:
      word = emb_cursor_u64 (body);
      emb_perf_callchain_add_deferred (&self->chainer, attr, event->tid, word,
                                       emb_cursor_slice (body, (emb_cursor_u64 (body) & G_MAXUINT32) * 8));
      return FALSE;

    default:
      return FALSE;
    }
}

static void
queue_reads (EmbPerf *self, EmbPerfNotice *notice, guint64 time_ns, guint32 slot, EmbCursor *body)
{
  EmbPerfValues values;
  guint64 id;

  notice->event.kind = EMB_EVENT_READ;
  read_task_ids (&notice->event, body);
  values = emb_perf_values_take (body, emb_perf_events_get (&self->events, slot)->attr.read_format);
  while (emb_perf_values_next (&values, &notice->event.read.value, &id))
    {
      guint32 member = id != 0 ? emb_perf_events_find_id (&self->events, id) : slot;

      notice->event.read.type = emb_perf_events_get (&self->events, member)->type;
      if (member != 0)
        emb_perf_queue_add_notice (&self->queue, time_ns, notice);
      else
        emb_builder_count_flaw (self->builder, EMB_FLAW_UNKNOWN_IDS, 1);
    }
}

static gboolean
decode_notice (EmbPerf *self, const EmbPerfRecord *record, guint32 slot)
{
  const EmbPerfAttr *attr = &emb_perf_events_get (&self->events, slot)->attr;
  EmbPerfNotice notice = { .type = record->type, .misc = record->misc };
  EmbCursor body = record->body;
  EmbPerfOrigin origin;
  guint64 order_ns;

  if (!emb_perf_origin_parse (&origin, attr, &body))
    return FALSE;
  if (origin.time_ns >= EMB_PERF_FIRST_FAKE_TIME)
    origin.time_ns = EMB_NO_TIME;
  emb_perf_note_time (self, origin.time_ns);
  notice.event =
      (EmbEvent){ .time_ns = origin.time_ns, .cpu = origin.cpu, .pid = origin.pid, .tid = origin.tid };

  /* A record without a time stays behind the one before it. */
  order_ns = attr->sample_type & EMB_SAMPLE_TIME ? self->last_time_ns : EMB_NO_TIME;
  if (record->type == EMB_PERF_READ)
    queue_reads (self, &notice, order_ns, slot, &body);
  else if (read_notice (self, &notice, attr, &body) && !body.failed)
    emb_perf_queue_add_notice (&self->queue, order_ns, &notice);
  return !body.failed;
}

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

  slot = emb_perf_events_find_record (&self->events, record);
  /* Names and mappings matter whichever event reported them. */
  if (slot == 0 && record->type != EMB_PERF_SAMPLE && self->events.events.len > 0)
    slot = self->events.events.at[0].default_slot;

  if (slot == 0)
    emb_builder_count_flaw (self->builder, EMB_FLAW_UNKNOWN_IDS, 1);
  else if (record->type == EMB_PERF_SAMPLE)
    return emb_perf_decode_sample (self, record, slot, error);
  else if (!decode_notice (self, record, slot))
    emb_builder_count_flaw (self->builder, EMB_FLAW_DAMAGED_RECORDS, 1);
  return TRUE;
}
