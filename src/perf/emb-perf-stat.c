#include "perf/emb-perf-stat.h"

#include "base/emb-limits.h"

#define THREAD_BITS 24
#define COMM_SIZE 16

void
emb_perf_stat_clear (EmbPerfStat *self)
{
  emb_column_clear (&self->tasks);
  emb_column_clear (&self->round);
  emb_column_clear (&self->previous);
  emb_map_clear (&self->previous_numbers);
}

static void
read_thread_map (EmbPerfStat *self, EmbBuilder *builder, EmbCursor *body)
{
  self->tasks.len = 0;
  for (guint64 n = emb_cursor_u64 (body); n > 0 && !body->failed; n--)
    {
      gint32 tid = (gint32) emb_cursor_u64 (body);
      const char *comm = emb_pool_intern_slice (builder->model->pool, emb_cursor_slice (body, COMM_SIZE));

      emb_column_append (
          &self->tasks,
          tid > 0 ? emb_builder_name_task (builder, EMB_NO_ID, tid, comm[0] != '\0' ? comm : NULL) : 0);
    }
}

static void
read_totals (EmbPerfStat *self, EmbPerfEvents *events, EmbCursor *body)
{
  guint64 id = emb_cursor_u64 (body);
  guint32 cpu = emb_cursor_u32 (body);
  EmbPerfTotals totals = { emb_perf_events_find_id (events, id), .thread = emb_cursor_u32 (body) };

  totals.reading.value = emb_cursor_u64 (body);
  totals.reading.enabled_ns = emb_cursor_u64 (body);
  totals.reading.running_ns = emb_cursor_u64 (body);
  if (totals.thread >> THREAD_BITS != 0)
    body->failed = TRUE;

  /* Newer perf writes readings with id 0 for events of its own, which it does not show either. */
  if (body->failed || id == 0)
    return;
  if (totals.slot == 0)
    {
      emb_builder_count_flaw (events->builder, EMB_FLAW_UNKNOWN_READINGS, 1);
      return;
    }
  totals.reading.counter = events->slots.at[totals.slot].event;
  totals.reading.cpu = cpu < EMB_MAX_CPUS ? cpu : EMB_NO_CPU;
  totals.reading.task = totals.thread < self->tasks.len ? self->tasks.at[totals.thread] : 0;
  emb_column_append (&self->round, totals);
}

static void
add_counters (EmbPerfEvents *events)
{
  EmbModel *model = events->builder->model;
  g_autoptr (GHashTable) unsupported = g_hash_table_new (NULL, NULL);

  for (gsize i = model->counters.counters.len; i < events->events.len; i++)
    {
      const EmbPerfEvent *event = &events->events.at[i];
      EmbCounter counter = { model->types.at[event->type].name, event->unit, event->scale,
                             .is_supported = event->has_ids };

      /* Newer perf lists an event again for each metric that needs it, and its own stopwatch without an id.
       */
      counter.is_hidden = !event->has_ids
                          && (!g_hash_table_add (unsupported, (gpointer) counter.name)
                              || g_str_equal (counter.name, "duration_time"));
      emb_perf_attr_describe (&event->attr, &counter);
      if (counter.role == EMB_ROLE_CLOCK && counter.unit == NULL && counter.scale == 1)
        counter.unit = "ns";
      emb_column_append (&model->counters.counters, counter);
    }
}

static guint64
get_gain (guint64 total, guint64 previous)
{
  return total > previous ? total - previous : 0;
}

static EmbReading
subtract_previous (EmbPerfStat *self, const EmbPerfTotals *totals)
{
  guint64 key = ((guint64) totals->slot << 16 | totals->reading.cpu) << THREAD_BITS | totals->thread;
  guint32 number = emb_map_get (&self->previous_numbers, key);
  EmbReading gain = totals->reading, *previous;

  if (number == 0)
    {
      emb_column_append (&self->previous, (EmbReading){ 0 });
      number = self->previous.len;
      emb_map_set (&self->previous_numbers, key, number);
    }
  previous = &self->previous.at[number - 1];
  gain.value = get_gain (gain.value, previous->value);
  gain.enabled_ns = get_gain (gain.enabled_ns, previous->enabled_ns);
  gain.running_ns = get_gain (gain.running_ns, previous->running_ns);
  *previous = totals->reading;
  return gain;
}

static void
end_round (EmbPerfStat *self, EmbPerfEvents *events, guint64 time_ns)
{
  EmbModel *model = events->builder->model;

  add_counters (events);
  model->end_ns = CLAMP (time_ns, model->end_ns, EMB_NO_TIME - 1);
  emb_column_append (&model->counters.round_ends, model->end_ns);

  for (gsize i = 0; i < self->round.len; i++)
    {
      EmbReading reading = subtract_previous (self, &self->round.at[i]);
      EmbEvent event = { EMB_EVENT_STAT,
                         .time_ns = model->end_ns,
                         .cpu = reading.cpu,
                         .pid = EMB_NO_ID,
                         .tid = model->tasks.at[reading.task].tid,
                         .stat = reading };

      event.stat.round = model->counters.round_ends.len - 1;
      if (reading.cpu != EMB_NO_CPU)
        emb_cpu_tracker_ensure (&events->builder->tracker, reading.cpu);
      emb_builder_deliver (events->builder, &event);
    }
  self->round.len = 0;
}

gboolean
emb_perf_stat_read (EmbPerfStat *self, EmbPerfEvents *events, const EmbPerfRecord *record)
{
  EmbCursor body = record->body;

  if (record->type == EMB_PERF_THREAD_MAP)
    read_thread_map (self, events->builder, &body);
  else if (record->type == EMB_PERF_STAT)
    read_totals (self, events, &body);
  else
    {
      guint64 time_ns = (emb_cursor_skip (&body, 8), emb_cursor_u64 (&body));

      if (!body.failed)
        end_round (self, events, time_ns);
    }
  return !body.failed;
}

void
emb_perf_stat_finish (EmbPerfStat *self, EmbPerfEvents *events)
{
  /* Readings after the last interval are no part of the result, for perf either. But if not even the first
   * round was ended, they are all there is, and how long they took is unknown. */
  if (self->round.len > 0 && events->builder->model->counters.round_ends.len == 0)
    {
      emb_builder_count_flaw (events->builder, EMB_FLAW_UNFINISHED, 1);
      end_round (self, events, 0);
    }
}
