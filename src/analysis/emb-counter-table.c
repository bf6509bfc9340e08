#include "analysis/emb-counter-table.h"

#include <glib/gi18n.h>

#include "base/emb-map.h"
#include "base/emb-text.h"

static const EmbCounterGroup everything = { -1, -1, -1, -1, -1, -1 };

static EmbCounterGroup
get_group (const EmbModel *model, const EmbReading *reading, EmbSplit split)
{
  const EmbCpu *cpu = reading->cpu != EMB_NO_CPU ? &model->cpus.at[reading->cpu] : NULL;
  EmbCounterGroup group = everything;

  if (split & EMB_SPLIT_INTERVAL)
    group.round = (gint32) reading->round;
  if ((split & EMB_SPLIT_THREAD) && reading->task != 0)
    group.task = (gint32) reading->task;
  if (cpu == NULL)
    return group;
  if (split & (EMB_SPLIT_SOCKET | EMB_SPLIT_CORE))
    group.socket = cpu->socket;
  if (split & EMB_SPLIT_CORE)
    {
      group.die = cpu->die;
      group.core = cpu->core;
    }
  if (split & EMB_SPLIT_CPU)
    group.cpu = reading->cpu;
  return group;
}

static gint
compare_groups (const EmbCounterGroup *a, const EmbCounterGroup *b)
{
  const gint32 first[] = { a->round, a->socket, a->die, a->core, a->cpu, a->task };
  const gint32 second[] = { b->round, b->socket, b->die, b->core, b->cpu, b->task };

  for (guint i = 0; i < G_N_ELEMENTS (first); i++)
    if (first[i] != second[i])
      return EMB_COMPARE (first[i], second[i]);
  return 0;
}

static gint
compare_rows (gconstpointer a, gconstpointer b, gpointer unused)
{
  const EmbCounterRow *first = a, *second = b;

  return first->counter != second->counter ? EMB_COMPARE (first->counter, second->counter)
                                           : compare_groups (&first->group, &second->group);
}

/* Returns the row's number, from 1. If there is no such row, returns 0 and a free @key for it. */
static guint32
find_row (const EmbCounterTable *table, const EmbMap *numbers, const EmbCounterRow *wanted, guint64 *key)
{
  const EmbCounterGroup *group = &wanted->group;
  guint32 number;

  *key = emb_mix (
             emb_mix (emb_mix (emb_pair (wanted->counter, group->round)) ^ emb_pair (group->cpu, group->task))
             ^ emb_pair (group->socket, group->core))
         ^ (guint32) group->die;
  while ((number = emb_map_get (numbers, *key)) != 0
         && compare_rows (&table->at[number - 1], wanted, NULL) != 0)
    (*key)++;
  return number;
}

static gboolean
is_round_selected (const EmbCounters *counters, gsize round, const EmbSelection *selection)
{
  return !emb_selection_has_range (selection)
         || (counters->round_ends.at[round] > selection->start_ns
             && emb_counters_get_round_start (counters, round) < selection->end_ns);
}

/* For each role: the role to divide it by, and what that makes. */
static const struct
{
  EmbCounterRole base;
  EmbMetric metric;
} ratios[] = {
  [EMB_ROLE_CYCLES] = { EMB_ROLE_CLOCK, EMB_METRIC_GHZ },
  [EMB_ROLE_INSTRUCTIONS] = { EMB_ROLE_CYCLES, EMB_METRIC_INSTRUCTIONS_PER_CYCLE },
  [EMB_ROLE_STALLED_CYCLES] = { EMB_ROLE_CYCLES, EMB_METRIC_STALL_RATE },
  [EMB_ROLE_MISSES] = { EMB_ROLE_ACCESSES, EMB_METRIC_MISS_RATE },
};

/* Equal for counters that watch the same things, if they had this role. */
static guint64
get_scope (const EmbCounter *counter, EmbCounterRole role)
{
  return emb_pair (counter->pmu, counter->subject << 8 | counter->excluded_modes << 4 | role);
}

/* For each counter, the one to divide it by, or itself. */
static guint32 *
dup_bases (const EmbCounters *counters)
{
  const EmbCounter *all = counters->counters.at;
  guint32 *bases = g_new (guint32, counters->counters.len);
  g_auto (EmbMap) numbers = { 0 };

  for (guint32 number = counters->counters.len; number > 0; number--)
    if (all[number - 1].is_supported && all[number - 1].role != EMB_ROLE_OTHER)
      emb_map_set (&numbers, get_scope (&all[number - 1], all[number - 1].role), number);
  for (guint32 i = 0; i < counters->counters.len; i++)
    {
      guint32 number = emb_map_get (&numbers, get_scope (&all[i], ratios[all[i].role].base));

      bases[i] = number != 0 ? number - 1 : i;
    }
  return bases;
}

static void
derive (EmbCounterTable *table, const EmbMap *numbers, const EmbCounters *counters, guint64 selected_ns)
{
  g_autofree guint32 *bases = dup_bases (counters);

  for (gsize i = 0; i < table->len; i++)
    {
      EmbCounterRow *row = &table->at[i];
      const EmbCounter *counter = &counters->counters.at[row->counter];
      gint32 round = row->group.round;
      guint64 elapsed_ns =
          round >= 0 ? counters->round_ends.at[round] - emb_counters_get_round_start (counters, round)
                     : selected_ns;
      guint64 key;
      guint32 base =
          find_row (table, numbers, &(EmbCounterRow){ row->group, .counter = bases[row->counter] }, &key);

      row->status = row->running_ns > 0 ? EMB_COUNT_COUNTED : EMB_COUNT_NOT_COUNTED;
      row->value = (double) row->count * counter->scale;
      if (row->status != EMB_COUNT_COUNTED)
        continue;

      if (base != 0 && base != i + 1 && table->at[base - 1].count > 0)
        {
          row->metric = ratios[counter->role].metric;
          row->metric_value = (double) row->count / (double) table->at[base - 1].count;
        }
      else if (elapsed_ns > 0 && counter->role == EMB_ROLE_CLOCK)
        {
          row->metric = EMB_METRIC_CPUS_USED;
          row->metric_value = (double) row->count / (double) elapsed_ns;
        }
      else if (elapsed_ns > 0 && g_strcmp0 (counter->unit, "ns") != 0)
        {
          row->metric = EMB_METRIC_PER_SECOND;
          row->metric_value = row->value * 1e9 / (double) elapsed_ns;
        }
    }
}

EmbCounterTable
emb_counter_table (const EmbModel *model, const EmbSelection *selection, EmbSplit split)
{
  const EmbCounters *counters = &model->counters;
  g_autofree guint8 *is_selected = emb_selection_dup_task_mask (selection, model);
  g_autofree guint8 *has_readings = g_malloc0 (counters->counters.len + 1);
  g_auto (EmbMap) numbers = { 0 };
  EmbCounterTable table = { 0 };
  guint64 selected_ns = 0;

  for (gsize round = 0; round < counters->round_ends.len; round++)
    if (is_round_selected (counters, round, selection))
      selected_ns += counters->round_ends.at[round] - emb_counters_get_round_start (counters, round);

  for (gsize i = 0; i < counters->readings.len; i++)
    {
      const EmbReading *reading = &counters->readings.at[i];
      EmbCounterRow blank = { get_group (model, reading, split), .counter = reading->counter }, *row;
      guint64 key;
      guint32 number;

      has_readings[reading->counter] = TRUE;
      if (!is_round_selected (counters, reading->round, selection) || !is_selected[reading->task]
          || !emb_id_set_has (&selection->cpus, reading->cpu))
        continue;
      number = find_row (&table, &numbers, &blank, &key);
      if (number == 0)
        {
          emb_column_append (&table, blank);
          number = table.len;
          emb_map_set (&numbers, key, number);
        }
      row = &table.at[number - 1];
      row->count += emb_reading_get_count (reading);
      row->enabled_ns += reading->enabled_ns;
      row->running_ns += reading->running_ns;
    }
  derive (&table, &numbers, counters, selected_ns);

  for (guint32 i = 0; i < counters->counters.len; i++)
    if (!has_readings[i] && !counters->counters.at[i].is_hidden)
      emb_column_append (&table, (EmbCounterRow){ everything, i,
                                                  .status = counters->counters.at[i].is_supported
                                                                ? EMB_COUNT_NOT_COUNTED
                                                                : EMB_COUNT_NOT_SUPPORTED });
  emb_column_sort (&table, compare_rows, NULL);
  return table;
}

EmbSplit
emb_counters_get_splits (const EmbModel *model)
{
  EmbSplit splits = model->counters.round_ends.len > 1 ? EMB_SPLIT_INTERVAL : EMB_SPLIT_NONE;

  for (gsize i = 0; i < model->counters.readings.len && model->counters.readings.at[i].round == 0; i++)
    {
      EmbCounterGroup group = get_group (model, &model->counters.readings.at[i], ~EMB_SPLIT_NONE);

      splits |= (group.cpu >= 0 ? EMB_SPLIT_CPU : 0) | (group.core >= 0 ? EMB_SPLIT_CORE : 0)
                | (group.socket >= 0 ? EMB_SPLIT_SOCKET : 0) | (group.task >= 0 ? EMB_SPLIT_THREAD : 0);
    }
  return splits;
}

static void G_GNUC_PRINTF (2, 3) add_part (GString *text, const char *format, ...)
{
  va_list arguments;

  if (text->len > 0)
    g_string_append (text, ", ");
  va_start (arguments, format);
  g_string_append_vprintf (text, format, arguments);
  va_end (arguments);
}

char *
emb_counter_group_describe (const EmbCounterGroup *self, const EmbModel *model)
{
  GString *text = g_string_new (NULL);

  if (self->round >= 0)
    add_part (text, _ ("%.3f–%.3f s"),
              (double) emb_counters_get_round_start (&model->counters, self->round) / 1e9,
              (double) model->counters.round_ends.at[self->round] / 1e9);
  if (self->socket >= 0)
    add_part (text, _ ("Socket %d"), self->socket);
  if (self->die > 0)
    add_part (text, _ ("die %d"), self->die);
  if (self->core >= 0)
    add_part (text, _ ("core %d"), self->core);
  if (self->cpu >= 0)
    add_part (text, _ ("CPU %d"), self->cpu);
  if (self->task >= 0)
    add_part (text, "%s (%d)", emb_task_get_label (&model->tasks.at[self->task]),
              model->tasks.at[self->task].tid);
  return g_string_free (text, FALSE);
}

char *
emb_counter_row_describe_value (const EmbCounterRow *self, const EmbModel *model, gboolean is_exact)
{
  const EmbCounter *counter = &model->counters.counters.at[self->counter];

  if (self->status != EMB_COUNT_COUNTED)
    return g_strdup (self->status == EMB_COUNT_NOT_SUPPORTED ? _ ("not supported") : _ ("not counted"));
  if (!is_exact
      && (counter->role == EMB_ROLE_CLOCK || (g_strcmp0 (counter->unit, "ns") == 0 && counter->scale == 1)))
    return emb_text_duration ((double) self->count);
  if (counter->unit == NULL && counter->scale == 1)
    return is_exact ? emb_text_exact (self->count) : emb_text_count ((double) self->count);
  return g_strchomp (g_strdup_printf ("%'.*f %s", counter->scale < 1 ? 2 : 0, self->value,
                                      counter->unit != NULL ? counter->unit : ""));
}

char *
emb_counter_row_describe_coverage (const EmbCounterRow *self)
{
  return self->enabled_ns > 0
             ? emb_text_percent ((double) MIN (self->running_ns, self->enabled_ns), (double) self->enabled_ns)
             : g_strdup ("");
}

char *
emb_counter_row_describe_metric (const EmbCounterRow *self, const EmbModel *model)
{
  const char *unit = model->counters.counters.at[self->counter].unit;
  g_autofree char *percent = emb_text_percent (self->metric_value, 1);
  g_autofree char *count = emb_text_count (self->metric_value);

  switch (self->metric)
    {
    case EMB_METRIC_CPUS_USED:
      return g_strdup_printf (_ ("%.2f CPUs used"), self->metric_value);
    case EMB_METRIC_GHZ:
      return g_strdup_printf (_ ("%.2f GHz"), self->metric_value);
    case EMB_METRIC_INSTRUCTIONS_PER_CYCLE:
      return g_strdup_printf (_ ("%.2f instructions per cycle"), self->metric_value);
    /* Translators: %s is a percentage. */
    case EMB_METRIC_MISS_RATE:
      return g_strdup_printf (_ ("%s miss rate"), percent);
    /* Translators: %s is a percentage. */
    case EMB_METRIC_STALL_RATE:
      return g_strdup_printf (_ ("%s of cycles"), percent);
    /* Translators: a number, and then a unit such as Joules. */
    case EMB_METRIC_PER_SECOND:
      return unit != NULL ? g_strdup_printf (_ ("%s %s per second"), count, unit)
                          : g_strdup_printf (_ ("%s per second"), count);
    default:
      return g_strdup ("");
    }
}
