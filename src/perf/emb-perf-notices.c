/* Makes queue entries of the kernel's records other than samples, and later events of those. */
#include "perf/emb-perf.h"

#define KSYMBOL_REMOVED 1
#define MISC_SWITCH_PREEMPTED 0x4000
#define MISC_LOST_TO_FILTER 0x8000

/* Returns 0 if the recording has no events. */
static guint32
find_slot (const EmbPerf *self, const EmbPerfRecord *record)
{
  guint32 slot = emb_perf_events_find_record (&self->events, record);

  /* Names and mappings matter whichever event reported them. */
  return slot == 0 && self->events.events.len > 0 ? self->events.events.at[0].default_slot : slot;
}

/* Fills in what all records have, and takes it off the end of @body. */
static gboolean
read_trailer (const EmbPerfRecord *record, const EmbPerfAttr *attr, EmbPerfEntry *entry, EmbCursor *body)
{
  EmbPerfOrigin origin;

  if (!emb_perf_origin_parse (&origin, attr, body))
    return FALSE;
  *entry = (EmbPerfEntry){ origin.time_ns < EMB_PERF_FIRST_FAKE_TIME ? origin.time_ns : EMB_NO_TIME,
                           .pid = origin.pid,
                           .tid = origin.tid,
                           .cpu = origin.cpu,
                           .type = record->type,
                           .misc = record->misc };
  return TRUE;
}

static void
read_task_ids (EmbPerfEntry *entry, EmbCursor *body)
{
  entry->pid = emb_cursor_i32 (body);
  entry->tid = emb_cursor_i32 (body);
}

static gboolean
has_label (const EmbPerfEntry *entry)
{
  return emb_perf_entry_is_mapping (entry) || entry->type == EMB_PERF_COMM;
}

/* Reads the kinds that come in numbers, up to their labels. Returns FALSE for any other. */
static gboolean
read_common (EmbPerfEntry *entry, EmbCursor *body)
{
  switch (entry->type)
    {
    case EMB_PERF_MMAP:
    case EMB_PERF_MMAP2:
      read_task_ids (entry, body);
      entry->mmap.start = emb_cursor_u64 (body);
      entry->mmap.size = emb_cursor_u64 (body);
      entry->mmap.offset = emb_cursor_u64 (body);
      body->failed |= entry->type == EMB_PERF_MMAP2 && body->left < EMB_PERF_FILE_ID_SIZE;
      return TRUE;

    case EMB_PERF_COMM:
      read_task_ids (entry, body);
      return TRUE;

    case EMB_PERF_FORK:
    case EMB_PERF_EXIT:
      entry->pid = emb_cursor_i32 (body);
      entry->other.pid = emb_cursor_i32 (body);
      entry->tid = emb_cursor_i32 (body);
      entry->other.tid = emb_cursor_i32 (body);
      return TRUE;

    case EMB_PERF_SWITCH:
    case EMB_PERF_SWITCH_CPU_WIDE:
      entry->other.pid = entry->type == EMB_PERF_SWITCH ? EMB_NO_ID : emb_cursor_i32 (body);
      entry->other.tid = entry->type == EMB_PERF_SWITCH ? EMB_NO_ID : emb_cursor_i32 (body);
      return TRUE;

    default:
      return FALSE;
    }
}

gboolean
emb_perf_preview_notice (const EmbPerf *self, const EmbPerfRecord *record, EmbPerfEntry *entry)
{
  guint32 slot = record->type <= EMB_PERF_LAST_KERNEL_RECORD ? find_slot (self, record) : 0;
  EmbCursor body = record->body;

  if (slot == 0 || !read_trailer (record, &emb_perf_events_get (&self->events, slot)->attr, entry, &body)
      || entry->time_ns == EMB_NO_TIME || !read_common (entry, &body) || body.failed)
    return FALSE;
  if (has_label (entry))
    entry->label = emb_perf_labels_find (&self->labels, entry, body);
  return !has_label (entry) || entry->label != 0;
}

static void
add_label (EmbPerf *self, EmbPerfEntry *entry, EmbCursor body)
{
  EmbPerfLabel *label;

  entry->label = emb_perf_labels_intern (&self->labels, self->builder->model->pool, entry, body);
  label = emb_perf_labels_get (&self->labels, entry->label);
  if (!emb_perf_entry_is_mapping (entry))
    return;
  emb_perf_machine_foresee (&self->machine, label, emb_perf_entry_get_own_time (entry));
  if (self->total_size > EMB_PERF_PREFETCH_FILE_SIZE && !self->events.events.at[0].attr.excludes_kernel)
    emb_perf_machine_prefetch_kernel (&self->machine, entry, label);
}

static void
queue_reads (EmbPerf *self, EmbPerfEntry entry, guint32 slot, EmbCursor *body)
{
  EmbPerfValues values;
  guint64 id;

  read_task_ids (&entry, body);
  values = emb_perf_values_take (body, emb_perf_events_get (&self->events, slot)->attr.read_format);
  while (emb_perf_values_next (&values, &entry.count.value, &id))
    {
      guint32 member = id != 0 ? emb_perf_events_find_id (&self->events, id) : slot;

      entry.count.type = emb_perf_events_get (&self->events, member)->type;
      if (member != 0)
        emb_perf_queue_add (&self->queue, &entry);
      else
        emb_builder_count_flaw (self->builder, EMB_FLAW_UNKNOWN_IDS, 1);
    }
}

/* LOST_SAMPLES has three meanings. The kernel writes it, with a time, for what the hardware dropped. A
 * recorder appends it, with none, for an event's total of what found no room, which LOST records may have
 * told already. And perf marks one for what a BPF filter rejected, which is no loss. */
static void
count_lost_samples (EmbPerf *self, const EmbPerfEntry *entry, guint32 slot, guint64 count)
{
  guint64 time_ns = emb_perf_entry_get_own_time (entry);
  gboolean has_time = time_ns != 0 && time_ns != EMB_NO_TIME;

  if (entry->misc & MISC_LOST_TO_FILTER)
    return;
  if (!has_time && (emb_perf_events_get (&self->events, slot)->attr.read_format & EMB_READ_LOST))
    self->n_lost_samples += count;
  else
    emb_builder_count_flaw (self->builder, EMB_FLAW_DROPPED_SAMPLES, count);
}

/* Reads the other kinds, and acts on them. Returns whether the entry is yet to be queued. */
static gboolean
read_rare (EmbPerf *self, EmbPerfEntry *entry, guint32 slot, EmbCursor *body)
{
  guint64 word;

  switch (entry->type)
    {
    case EMB_PERF_KSYMBOL:
      entry->mmap.start = emb_cursor_u64 (body);
      entry->mmap.size = emb_cursor_u32 (body);
      emb_cursor_skip (body, 2);
      if ((emb_cursor_u16 (body) & KSYMBOL_REMOVED) == 0)
        add_label (self, entry, *body);
      return TRUE;

    case EMB_PERF_LOST:
      emb_cursor_skip (body, 8);
      entry->count.value = emb_cursor_u64 (body);
      self->n_lost_records += entry->count.value;
      return TRUE;

    case EMB_PERF_LOST_SAMPLES:
      count_lost_samples (self, entry, slot, emb_cursor_u64 (body));
      return FALSE;

    case EMB_PERF_THROTTLE:
    case EMB_PERF_UNTHROTTLE:
      emb_cursor_skip (body, 8);
      entry->count.type =
          emb_perf_events_get (&self->events, emb_perf_events_find_id (&self->events, emb_cursor_u64 (body)))
              ->type;
      emb_builder_count_flaw (self->builder, EMB_FLAW_THROTTLED, entry->type == EMB_PERF_THROTTLE);
      return TRUE;

    case EMB_PERF_READ:
      queue_reads (self, *entry, slot, body);
      return FALSE;

    case EMB_PERF_CALLCHAIN_DEFERRED:
      /* A stream's samples may have been resolved without it. */
      emb_perf_machine_outdate (&self->machine);
      word = emb_cursor_u64 (body);
      emb_perf_callchain_add_deferred (&self->chainer, &emb_perf_events_get (&self->events, slot)->attr,
                                       entry->tid, word,
                                       emb_cursor_slice (body, (emb_cursor_u64 (body) & G_MAXUINT32) * 8));
      return FALSE;

    default:
      return FALSE;
    }
}

/* Returns whether the record was sound. */
static gboolean
queue_notice (EmbPerf *self, const EmbPerfRecord *record, guint32 slot)
{
  const EmbPerfAttr *attr = &emb_perf_events_get (&self->events, slot)->attr;
  EmbCursor body = record->body;
  EmbPerfEntry entry;

  if (!read_trailer (record, attr, &entry, &body))
    return FALSE;
  emb_perf_note_time (self, entry.time_ns);
  if (entry.time_ns == EMB_NO_TIME && (attr->sample_type & EMB_SAMPLE_TIME))
    {
      entry.time_ns = self->last_time_ns;
      entry.flags = EMB_ENTRY_IS_UNTIMED;
    }
  if ((read_common (&entry, &body) || read_rare (self, &entry, slot, &body)) && !body.failed)
    {
      if (has_label (&entry))
        add_label (self, &entry, body);
      emb_perf_queue_add (&self->queue, &entry);
    }
  return !body.failed;
}

void
emb_perf_decode_notice (EmbPerf *self, const EmbPerfRecord *record)
{
  guint32 slot = find_slot (self, record);

  if (slot == 0)
    emb_builder_count_flaw (self->builder, EMB_FLAW_UNKNOWN_IDS, 1);
  else if (!queue_notice (self, record, slot))
    emb_builder_count_flaw (self->builder, EMB_FLAW_DAMAGED_RECORDS, 1);
}

EmbEvent
emb_perf_describe_notice (const EmbPerf *self, const EmbPerfEntry *entry)
{
  const char *text = emb_perf_labels_get (&self->labels, entry->label)->text;
  EmbEvent event = {
    .time_ns = emb_perf_entry_get_own_time (entry), .cpu = entry->cpu, .pid = entry->pid, .tid = entry->tid
  };

  switch (entry->type)
    {
    case EMB_PERF_COMM:
      event.kind = EMB_EVENT_COMM;
      event.comm.name = text;
      event.comm.is_exec = (entry->misc & EMB_PERF_MISC_COMM_EXEC) != 0;
      break;

    case EMB_PERF_FORK:
    case EMB_PERF_EXIT:
      event.kind = entry->type == EMB_PERF_FORK ? EMB_EVENT_FORK : EMB_EVENT_EXIT;
      event.parent.pid = entry->other.pid;
      event.parent.tid = entry->other.tid;
      break;

    case EMB_PERF_SWITCH:
    case EMB_PERF_SWITCH_CPU_WIDE:
      event.kind = EMB_EVENT_SWITCH;
      event.context_switch.is_out = (entry->misc & EMB_PERF_MISC_SWITCH_OUT) != 0;
      event.context_switch.is_preempted = (entry->misc & MISC_SWITCH_PREEMPTED) != 0;
      event.context_switch.other_pid = entry->other.pid;
      event.context_switch.other_tid = entry->other.tid;
      break;

    case EMB_PERF_LOST:
      event.kind = EMB_EVENT_LOST;
      event.lost.count = entry->count.value;
      event.lost.is_overwritten = entry->count.value == 0 && self->is_own;
      break;

    case EMB_PERF_THROTTLE:
    case EMB_PERF_UNTHROTTLE:
      event.kind = EMB_EVENT_THROTTLE;
      event.throttle.type = entry->count.type;
      event.throttle.begins = entry->type == EMB_PERF_THROTTLE;
      break;

    case EMB_PERF_READ:
      event.kind = EMB_EVENT_READ;
      event.read.type = entry->count.type;
      event.read.value = entry->count.value;
      break;

    default:
      event.kind = EMB_EVENT_MMAP;
      event.mmap.start = entry->mmap.start;
      event.mmap.size = entry->mmap.size;
      event.mmap.offset = entry->mmap.offset;
      event.mmap.path = text;
      break;
    }
  return event;
}
