/* Makes queue entries of sample records. */
#include "perf/emb-perf.h"

/* From perf 6.16, a BPF program reports each long wait, and says what it is about in the raw data. */
static gboolean
read_off_cpu (EmbPerfSample *sample)
{
  EmbCursor raw = sample->raw, chain;

  sample->origin.pid = emb_cursor_i32 (&raw);
  sample->origin.tid = emb_cursor_i32 (&raw);
  sample->period = emb_cursor_u64 (&raw);
  sample->chain = chain = emb_cursor_slice (&raw, (emb_cursor_u64 (&raw) & G_MAXUINT32) * 8);
  emb_cursor_skip (&chain, 8);
  sample->ip = emb_cursor_u64 (&chain);
  return !raw.failed;
}

/* Fills in @sample, @chain, and @entry but for its chain and spans. Returns whether the record was sound. */
static gboolean
read_sample (const EmbPerf *self, const EmbPerfRecord *record, guint32 slot, EmbPerfSample *sample,
             EmbPerfCallchain *chain, EmbPerfEntry *entry)
{
  const EmbPerfEvent *event = emb_perf_events_get (&self->events, slot);
  gboolean is_off_cpu;

  if (!emb_perf_sample_parse (sample, &event->attr, record))
    return FALSE;
  is_off_cpu = sample->raw.left > 0 && event->is_off_cpu;
  if (is_off_cpu && !read_off_cpu (sample))
    return FALSE;
  if (sample->origin.time_ns >= EMB_PERF_FIRST_FAKE_TIME)
    {
      sample->origin.time_ns = EMB_NO_TIME;
      if (event->attr.sample_type & EMB_SAMPLE_TIME)
        sample->origin.cpu = EMB_NO_CPU;
    }
  emb_perf_callchain_read (chain, &event->attr, sample,
                           is_off_cpu ? EMB_PERF_MODE_USER : record->misc & EMB_PERF_MISC_MODE);
  *entry = (EmbPerfEntry){
    sample->origin.time_ns,
    .period = sample->period,
    .pid = sample->origin.pid,
    .tid = sample->origin.tid,
    .slot = slot,
    .cpu = sample->origin.cpu,
    .mode = chain->mode,
    .flags =
        (is_off_cpu ? EMB_ENTRY_MAY_BE_SWAPPED : 0) | (chain->leaf.kind == 0 ? EMB_ENTRY_LACKS_ADDRESS : 0),
  };
  return TRUE;
}

static EmbCursor
get_raw (const EmbPerfAttr *attr, const EmbPerfSample *sample)
{
  return attr->type == EMB_PERF_TYPE_TRACEPOINT ? sample->raw : (EmbCursor){ 0 };
}

/* The registers, the size of the stack copy, and its valid part. */
static EmbCursor
get_user_state (const EmbPerfAttr *attr, const EmbPerfSample *sample)
{
  if (sample->registers.left == 0 || (attr->sample_type & EMB_SAMPLE_STACK_USER) == 0)
    return (EmbCursor){ 0 };
  return (EmbCursor){ sample->registers.at, sample->registers.left + 8 + sample->user_stack.left };
}

static gboolean
can_unwind (const EmbPerf *self, const EmbPerfAttr *attr, const EmbPerfSample *sample)
{
  return !sample->is_32_bit
         && emb_architecture_find (self->builder->model->info.arch, attr->user_registers) != NULL;
}

static gboolean
has_members (const EmbPerfAttr *attr, const EmbPerfSample *sample)
{
  return sample->values.n_left > 0 && (attr->read_format & EMB_READ_ID);
}

/* In the store; 0 if the bytes are not there. */
static guint64
get_address (const EmbPerfRecord *record, EmbCursor part)
{
  return record->address != 0 && part.left > 0 ? record->address + (part.at - record->body.at) : 0;
}

static gboolean
keep (EmbPerf *self, const EmbPerfRecord *record, EmbCursor part, EmbSpan *span, GError **error)
{
  return emb_store_keep (self->builder->model->store, get_address (record, part), part.at, part.left, span,
                         error);
}

static void
queue_sample (EmbPerf *self, const EmbPerfEntry *entry)
{
  if (entry->user_state != 0)
    self->builder->model->info.depends_on_binaries = TRUE;
  emb_perf_note_time (self, entry->time_ns);
  emb_perf_queue_add (&self->queue, entry);
}

/* Each member of a group becomes a sample of its own, with the leader's stack. */
static void
queue_members (EmbPerf *self, EmbPerfEntry entry, EmbPerfValues values)
{
  const EmbPerfEvent *leader = emb_perf_events_get (&self->events, entry.slot);
  EmbSpan raw = entry.raw;
  guint64 id;

  entry.flags |= EMB_ENTRY_IS_TOTAL;
  while (emb_perf_values_next (&values, &entry.period, &id))
    {
      entry.slot = emb_perf_events_find_id (&self->events, id);
      if (entry.slot == 0)
        emb_builder_count_flaw (self->builder, EMB_FLAW_UNKNOWN_IDS, 1);
      else
        {
          entry.raw = emb_perf_events_get (&self->events, entry.slot) == leader ? raw : 0;
          queue_sample (self, &entry);
        }
    }
}

gboolean
emb_perf_decode_sample (EmbPerf *self, const EmbPerfRecord *record, guint32 slot, GError **error)
{
  const EmbPerfAttr *attr = &emb_perf_events_get (&self->events, slot)->attr;
  EmbPerfSample sample;
  EmbPerfCallchain chain;
  EmbPerfEntry entry;
  EmbCursor state;

  if (!read_sample (self, record, slot, &sample, &chain, &entry))
    {
      emb_builder_count_flaw (self->builder, EMB_FLAW_DAMAGED_RECORDS, 1);
      return TRUE;
    }
  state = get_user_state (attr, &sample);
  if (state.left > 0 && !can_unwind (self, attr, &sample))
    emb_builder_count_flaw (self->builder, EMB_FLAW_NOT_UNWOUND, 1);
  else if (!keep (self, record, state, &entry.user_state, error))
    return FALSE;
  if (!keep (self, record, get_raw (attr, &sample), &entry.raw, error))
    return FALSE;

  emb_shared_map_enter (&self->chains->ids);
  entry.chain = emb_perf_callchain_intern (&chain, &self->chainer);
  emb_shared_map_leave (&self->chains->ids);
  if (has_members (attr, &sample))
    queue_members (self, entry, sample.values);
  else
    queue_sample (self, &entry);
  return TRUE;
}

gboolean
emb_perf_preview_sample (const EmbPerf *self, const EmbPerfRecord *record, EmbPerfCallchain *chain,
                         EmbPerfEntry *entry)
{
  guint32 slot = emb_perf_events_find_record (&self->events, record);
  const EmbPerfAttr *attr;
  EmbPerfSample sample;
  EmbCursor state, raw;

  if (slot == 0 || !read_sample (self, record, slot, &sample, chain, entry))
    return FALSE;
  attr = &emb_perf_events_get (&self->events, slot)->attr;
  state = get_user_state (attr, &sample);
  raw = get_raw (attr, &sample);
  entry->user_state = emb_span (get_address (record, state), state.left);
  entry->raw = emb_span (get_address (record, raw), raw.left);
  return !has_members (attr, &sample) && (state.left == 0 || can_unwind (self, attr, &sample));
}
