#include "model/emb-slices.h"

#include "model/emb-sweep.h"

void
emb_series_append (EmbSeries *self, guint64 time_ns, double value)
{
  if (self->time.len > 0)
    time_ns = MAX (time_ns, emb_column_last (&self->time));
  emb_column_append (&self->time, time_ns);
  emb_column_append (&self->value, value);
}

EmbSeries
emb_series_share (const EmbSeries *self)
{
  EmbSeries copy = *self;

  emb_column_share (&copy.time, &self->time);
  emb_column_share (&copy.value, &self->value);
  return copy;
}

void
emb_series_clear (EmbSeries *self)
{
  emb_column_clear (&self->time);
  emb_column_clear (&self->value);
}

static EmbSliceSet
share_set (const EmbSliceSet *source)
{
  EmbSliceSet copy = *source;

  copy.levels.untyped = (EmbColumn){ 0 };
  emb_column_pad (&copy.levels, source->levels.len);
  for (gsize i = 0; i < source->levels.len; i++)
    {
      emb_periods_share (&copy.levels.at[i].periods, &source->levels.at[i].periods);
      emb_column_share (&copy.levels.at[i].slices, &source->levels.at[i].slices);
    }
  return copy;
}

void
emb_slices_share (EmbSlices *copy, const EmbSlices *source)
{
  *copy = (EmbSlices){ 0 };
  emb_column_share (&copy->names, &source->names);
  for (gsize i = 0; i < source->sets.len; i++)
    if (source->sets.at[i].levels.len > 0)
      emb_column_append (&copy->sets, share_set (&source->sets.at[i]));
  for (gsize i = 0; i < source->series.len; i++)
    emb_column_append (&copy->series, emb_series_share (&source->series.at[i]));
}

void
emb_slices_clear (EmbSlices *self)
{
  for (gsize i = 0; i < self->sets.len; i++)
    {
      EmbSliceSet *set = &self->sets.at[i];

      for (gsize level = 0; level < set->levels.len; level++)
        {
          emb_periods_clear (&set->levels.at[level].periods);
          emb_column_clear (&set->levels.at[level].slices);
        }
      emb_column_clear (&set->levels);
    }
  for (gsize i = 0; i < self->series.len; i++)
    emb_series_clear (&self->series.at[i]);
  emb_column_clear (&self->sets);
  emb_column_clear (&self->series);
  emb_column_clear (&self->names);
}

gboolean
emb_slices_have_calls (const EmbSlices *self)
{
  for (gsize i = 0; i < self->sets.len; i++)
    if (self->sets.at[i].kind == EMB_SLICE_CALL && self->sets.at[i].levels.len > 0)
      return TRUE;
  return FALSE;
}

static void
visit_level (const EmbSliceSet *set, gsize depth, guint64 start_ns, guint64 end_ns, EmbCallFunc func,
             gpointer data)
{
  const EmbSliceLevel *level = &set->levels.at[depth];
  const EmbPeriods *periods = &level->periods;
  static const EmbPeriods none;
  EmbSweep inner = { depth + 1 < set->levels.len ? &level[1].periods : &none };

  for (gsize i = emb_periods_find (periods, start_ns);
       i < periods->start.len && emb_periods_get_start (periods, i) < end_ns; i++)
    {
      guint64 from_ns = MAX (emb_periods_get_start (periods, i), start_ns),
              to_ns = MIN (emb_periods_get_end (periods, i), end_ns);
      guint64 self_ns = to_ns - from_ns - emb_sweep_measure (&inner, from_ns, to_ns);

      if (self_ns > 0)
        func (set->task, level->slices.at[i].cpu, level->slices.at[i].what, self_ns, data);
    }
}

void
emb_slices_visit_calls (const EmbSlices *self, guint64 start_ns, guint64 end_ns, EmbCallFunc func,
                        gpointer data)
{
  for (gsize i = 0; i < self->sets.len && start_ns < end_ns; i++)
    for (gsize depth = 0; self->sets.at[i].kind == EMB_SLICE_CALL && depth < self->sets.at[i].levels.len;
         depth++)
      visit_level (&self->sets.at[i], depth, start_ns, end_ns, func, data);
}
