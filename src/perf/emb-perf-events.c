#include "perf/emb-perf-events.h"

#include <glib/gi18n.h>

#include "base/emb-error.h"
#include "base/emb-limits.h"

void
emb_perf_events_clear (EmbPerfEvents *self)
{
  emb_column_clear (&self->events);
  emb_column_clear (&self->slots);
  emb_column_clear (&self->totals);
  emb_map_clear (&self->slots_by_id);
  emb_map_clear (&self->thread_totals);
  g_clear_pointer (&self->tracing, emb_trace_meta_free);
}

static guint32
add_slot (EmbPerfEvents *self, guint16 event)
{
  emb_column_pad (&self->slots, 1);
  emb_column_append (&self->slots, (EmbPerfSlot){ .event = event });
  return self->slots.len - 1;
}

static void
bind_format (EmbPerfEvents *self, guint index)
{
  EmbPerfEvent *event = &self->events.at[index];
  EmbModel *model = self->builder->model;
  EmbEventType *type = &model->types.at[event->type];

  if (self->tracing == NULL || event->attr.type != EMB_PERF_TYPE_TRACEPOINT)
    return;
  type->format = emb_trace_meta_get_format (self->tracing, event->attr.config);
  event->sched = emb_sched_fields_find (type->format);
  if (type->format != NULL && !event->is_named)
    {
      g_autofree char *name = g_strconcat (type->format->system, ":", type->format->name, NULL);

      type->name = emb_pool_intern (model->pool, name);
    }
}

gboolean
emb_perf_events_add_ids (EmbPerfEvents *self, EmbCursor ids, GError **error)
{
  if (self->slots.len + ids.left / 8 >= EMB_MAX_EVENT_IDS)
    return emb_fail (error, EMB_ERROR_LIMIT, _ ("The recording has more than %u event ids."),
                     EMB_MAX_EVENT_IDS);
  while (ids.left >= 8)
    emb_map_set (&self->slots_by_id, emb_cursor_u64 (&ids), add_slot (self, self->events.len - 1));
  return TRUE;
}

gboolean
emb_perf_events_add (EmbPerfEvents *self, EmbCursor attr, EmbCursor ids, GError **error)
{
  EmbPerfEvent event = { emb_perf_attr_parse (attr), .has_ids = ids.left >= 8, .scale = 1 };
  g_autofree char *name = emb_perf_attr_dup_name (&event.attr);
  EmbEventType type = {
    .name = emb_pool_intern (self->builder->model->pool, name),
    .unit = emb_perf_attr_is_clock (&event.attr) ? EMB_UNIT_NANOSECONDS : EMB_UNIT_EVENTS,
    .is_sampled = event.attr.type != EMB_PERF_TYPE_TRACEPOINT,
  };
  guint16 index = self->events.len;

  if (!emb_builder_add_type (self->builder, type, &event.type, error))
    return FALSE;

  if (index == 0 && (event.attr.sample_type & EMB_SAMPLE_TIME))
    self->builder->model->info.clock = event.attr.clock;
  event.default_slot = add_slot (self, index);

  emb_column_append (&self->events, event);
  self->has_switch_records |= event.attr.records_switches && (event.attr.sample_type & EMB_SAMPLE_CPU) != 0;
  bind_format (self, index);
  return emb_perf_events_add_ids (self, ids, error);
}

void
emb_perf_events_set_name (EmbPerfEvents *self, guint event, EmbCursor name)
{
  EmbModel *model = self->builder->model;
  EmbEventType *type = &model->types.at[self->events.at[event].type];

  if (name.left == 0 || name.at[0] == '\0')
    return;
  self->events.at[event].is_named = TRUE;
  type->name = emb_pool_intern_slice (model->pool, name);
  self->events.at[event].is_off_cpu = g_str_has_prefix (type->name, "offcpu-time");
  if (self->events.at[event].is_off_cpu)
    type->unit = EMB_UNIT_NANOSECONDS;
}

gboolean
emb_perf_events_set_tracing_data (EmbPerfEvents *self, GBytes *data)
{
  EmbCursor cursor;

  if (self->tracing != NULL)
    return TRUE;
  self->tracing = emb_trace_meta_new (self->builder->model->pool);
  cursor = emb_trace_meta_hold (self->tracing, data);
  emb_trace_meta_read_start (self->tracing, &cursor);
  emb_trace_meta_read_all_blocks (self->tracing, &cursor);
  for (guint i = 0; i < self->events.len; i++)
    bind_format (self, i);
  return !cursor.failed && !self->tracing->is_damaged;
}

static guint
count_fields (guint64 sample_type, guint64 mask)
{
  return __builtin_popcountll (sample_type & mask);
}

guint32
emb_perf_events_find_record (const EmbPerfEvents *self, const EmbPerfRecord *record)
{
  EmbCursor body = emb_cursor (record->body.at, record->body.left, record->body.big_endian);
  const EmbPerfEvent *first = self->events.at;
  guint64 sample_type, id;
  gboolean has_identifier;

  if (self->events.len <= 1)
    return self->events.len == 1 ? first->default_slot : 0;

  /* The id is in the same place for all events of a file, so the first event can tell where. */
  sample_type = first->attr.sample_type;
  has_identifier = (sample_type & EMB_SAMPLE_IDENTIFIER) != 0;
  if ((!has_identifier && (sample_type & EMB_SAMPLE_ID) == 0)
      || (record->type != EMB_PERF_SAMPLE && !first->attr.has_trailers))
    return first->default_slot;

  if (record->type == EMB_PERF_SAMPLE)
    emb_cursor_take (&body,
                     has_identifier ? 0
                                    : count_fields (sample_type, EMB_SAMPLE_IP | EMB_SAMPLE_TID
                                                                     | EMB_SAMPLE_TIME | EMB_SAMPLE_ADDR),
                     8);
  else
    emb_cursor_skip (
        &body,
        body.left
            - (gsize) 8
                  * (1
                     + (has_identifier ? 0
                                       : count_fields (sample_type, EMB_SAMPLE_STREAM_ID | EMB_SAMPLE_CPU))));
  id = emb_cursor_u64 (&body);
  return id == 0 ? first->default_slot : emb_perf_events_find_id (self, id);
}

guint64
emb_perf_events_advance (EmbPerfEvents *self, guint32 slot, gint32 tid, guint64 total)
{
  guint64 *previous = &self->slots.at[slot].total;
  guint64 gain;

  /* An inherited counter reports its parent's id, but counts each thread apart. */
  if (emb_perf_events_get (self, slot)->attr.inherits)
    {
      guint32 number = emb_map_get (&self->thread_totals, emb_pair (slot, tid));

      if (number == 0)
        {
          emb_column_append (&self->totals, 0);
          number = self->totals.len;
          emb_map_set (&self->thread_totals, emb_pair (slot, tid), number);
        }
      previous = &self->totals.at[number - 1];
    }

  /* A total that falls has started afresh, as under a reused tid. */
  gain = total >= *previous ? total - *previous : total;
  *previous = total;
  return gain;
}
