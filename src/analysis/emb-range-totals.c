#include "analysis/emb-range-totals.h"

#include "base/emb-heap.h"

#define STRETCH_LEN 1024 /* slices */
#define CANCEL_STEP 65536

typedef struct
{
  EmbRangeTotals *self;
  guint32 *sum_of_name;                      /* for each of the model's: from 1, while a stretch is summed */
  EmbMap numbers[EMB_N_SLICE_KINDS];         /* by name */
  EMB_COLUMN (const EmbTrack *) last_tracks; /* for each total: where a slice of it was last seen, */
  EmbColumn64 last_ends;                     /* and how far its slices reach there */
} Adder;

static guint32
find_total (Adder *adder, EmbSliceKind kind, const char *name)
{
  EmbRangeTotals *self = adder->self;
  guint32 i = emb_map_intern (&adder->numbers[kind], (guintptr) name, self->slices.len + 1) - 1;

  if (i == self->slices.len)
    {
      emb_column_append (&self->slices, (EmbSliceTotal){ .kind = kind, .name = name });
      emb_column_pad (&adder->last_tracks, self->slices.len);
      emb_column_pad (&adder->last_ends, self->slices.len);
    }
  return i;
}

/* Adds to @sums the slices from @first up to @end, as far as they are selected. */
static void
sum_slices (const Adder *adder, const EmbTrack *track, guint level, gsize first, gsize end,
            const EmbSelection *selection, EmbSliceSums *sums)
{
  const EmbSliceLevel *own = &track->set->levels.at[level];
  guint64 total = MAX (emb_periods_get_total (&own->periods, first),
                       emb_periods_measure (&own->periods, 0, selection->start_ns));
  guint64 last_total = emb_periods_measure (&own->periods, 0, selection->end_ns);
  gsize first_sum = sums->len;

  for (gsize i = first; i < end; i++)
    {
      const EmbSlice *slice = &own->slices.at[i];
      guint32 *number = &adder->sum_of_name[slice->what];
      guint64 ns = MIN (emb_periods_get_total (&own->periods, i + 1), last_total) - total;

      total += ns;
      if (!emb_id_set_has (&selection->cpus, track->cpu >= 0 ? track->cpu : slice->cpu))
        continue;
      if (*number == 0)
        {
          emb_column_append (sums,
                             (EmbSliceSum){ emb_pair (level, first / STRETCH_LEN), .what = slice->what });
          *number = sums->len;
        }
      sums->at[*number - 1].ns += ns;
      sums->at[*number - 1].count++;
    }
  for (gsize i = first_sum; i < sums->len; i++)
    adder->sum_of_name[sums->at[i].what] = 0;
}

static const EmbSliceSums *
get_sums (const Adder *adder, EmbTrack *track)
{
  if (g_once_init_enter (&track->has_sums))
    {
      for (guint level = 0; level < track->set->levels.len; level++)
        for (gsize end = STRETCH_LEN; end <= track->set->levels.at[level].slices.len; end += STRETCH_LEN)
          sum_slices (adder, track, level, end - STRETCH_LEN, end, &EMB_SELECTION_ALL, &track->sums);
      g_once_init_leave (&track->has_sums, TRUE);
    }
  return &track->sums;
}

/* Where no slice lies within another, each counts in full. Only those near the range's edges are looked at.
 */
static void
add_flat_level (Adder *adder, EmbTrack *track, guint level, const EmbSelection *selection)
{
  EmbRangeTotals *self = adder->self;
  const EmbPeriods *periods = &track->set->levels.at[level].periods;
  EmbSelection within = { self->start_ns, self->end_ns, .cpus = selection->cpus };
  gsize first = emb_periods_find (periods, self->start_ns);
  gsize end = emb_packed_lower_bound (&periods->start, self->end_ns);
  gsize first_stretch = first / STRETCH_LEN + 1, end_stretch = (MAX (end, 1) - 1) / STRETCH_LEN;
  EmbSliceSums sums = { 0 };

  if (first_stretch < end_stretch && selection->cpus.len == 0)
    {
      const EmbSliceSums *known = get_sums (adder, track);
      gsize from = emb_column_lower_bound (known, emb_pair (level, first_stretch));

      sum_slices (adder, track, level, first, first_stretch * STRETCH_LEN, &within, &sums);
      emb_column_extend (&sums, known->at + from,
                         emb_column_lower_bound (known, emb_pair (level, end_stretch)) - from);
      first = end_stretch * STRETCH_LEN;
    }
  sum_slices (adder, track, level, first, end, &within, &sums);
  for (gsize k = 0; k < sums.len; k++)
    {
      const EmbSliceSum *sum = &sums.at[k];
      guint32 i = find_total (adder, track->set->kind, track->model->slices.names.at[sum->what]);

      self->slices.at[i].count += sum->count;
      self->slices.at[i].total_ns += sum->ns;
    }
  emb_column_clear (&sums);
}

static void
add_item (Adder *adder, const EmbTrack *track, const EmbItem *item)
{
  EmbRangeTotals *self = adder->self;
  guint64 start_ns = MAX (item->start_ns, self->start_ns), end_ns = MIN (item->end_ns, self->end_ns);
  guint32 i = find_total (adder, track->set->kind, item->name);

  if (adder->last_tracks.at[i] == track)
    start_ns = MAX (start_ns, adder->last_ends.at[i]);
  self->slices.at[i].count++;
  if (end_ns <= start_ns)
    return;
  self->slices.at[i].total_ns += end_ns - start_ns;
  adder->last_tracks.at[i] = track;
  adder->last_ends.at[i] = end_ns;
}

/* Goes through all the levels at once, in the order in which the slices start. */
static void
add_slices (Adder *adder, const EmbTrack *track, const EmbSelection *selection, GCancellable *cancellable)
{
  guint n_levels = emb_track_get_n_levels (track);
  g_autofree gsize *next = g_new (gsize, n_levels);
  EmbHeap heap = { 0 };
  EmbItem item;

  for (guint level = 0; level < n_levels; level++)
    {
      next[level] = emb_track_find_item (track, level, adder->self->start_ns);
      if (emb_track_get_item (track, level, next[level], &item))
        emb_heap_push (&heap, (EmbHeapItem){ item.start_ns, level });
    }
  for (gsize n = 0; heap.len > 0 && (n % CANCEL_STEP != 0 || !g_cancellable_is_cancelled (cancellable)); n++)
    {
      guint level = heap.at[0].run;
      const EmbPacked *starts = &emb_track_get_periods (track, level)->start;

      if (!emb_track_get_item (track, level, next[level]++, &item) || item.start_ns >= adder->self->end_ns)
        break;
      if (emb_id_set_has (&selection->cpus, track->cpu >= 0 ? track->cpu : item.cpu))
        add_item (adder, track, &item);
      if (next[level] < starts->len)
        emb_heap_replace_top (&heap, (EmbHeapItem){ emb_packed_get (starts, next[level]), level });
      else
        emb_heap_pop (&heap);
    }
  emb_column_clear (&heap);
}

static gboolean
is_flat (const EmbSliceSet *set)
{
  return !emb_slice_kind_nests (set->kind) || (set->levels.len == 1 && set->kind != EMB_SLICE_CALL);
}

static gint
compare_totals (gconstpointer a, gconstpointer b, gpointer unused)
{
  const EmbSliceTotal *first = a, *second = b;

  return first->kind != second->kind ? EMB_COMPARE (first->kind, second->kind)
                                     : EMB_COMPARE (second->total_ns, first->total_ns);
}

EmbRangeTotals *
emb_range_totals_new (const EmbTracks *tracks, const EmbSelection *selection, GCancellable *cancellable)
{
  const EmbModel *model = tracks->model;
  EmbRangeTotals *self = g_new0 (EmbRangeTotals, 1);
  g_autofree guint32 *sum_of_name = g_new0 (guint32, model->slices.names.len);
  Adder adder = { self, sum_of_name };

  /* What belongs to no thread says nothing about those that are selected, nor do their states about a CPU. */
  gboolean has_all_tasks = emb_selection_has_all_tasks (selection);

  emb_selection_get_range (selection, model, &self->start_ns, &self->end_ns);
  for (gsize i = 0; i < tracks->tracks.len; i++)
    {
      EmbTrack *track = tracks->tracks.at[i];

      if (track->task != 0 ? !emb_selection_has_task (selection, &model->tasks.at[track->task])
                           : !has_all_tasks)
        continue;
      if (track->kind == EMB_TRACK_SLICES && is_flat (track->set))
        for (guint level = 0; level < track->set->levels.len; level++)
          add_flat_level (&adder, track, level, selection);
      else if (track->kind == EMB_TRACK_SLICES)
        add_slices (&adder, track, selection, cancellable);
      else if (track->kind == EMB_TRACK_CPU && emb_id_set_has (&selection->cpus, track->cpu))
        {
          self->busy_ns +=
              emb_periods_measure (&model->cpus.at[track->cpu].busy, self->start_ns, self->end_ns);
          self->observed_ns +=
              emb_periods_measure (&model->cpus.at[track->cpu].observed, self->start_ns, self->end_ns);
        }
      else if (track->kind == EMB_TRACK_THREAD && selection->cpus.len == 0)
        {
          EmbStateTimes times = emb_thread_measure (track->thread, self->start_ns, self->end_ns);

          for (EmbThreadState state = 0; state < EMB_N_STATES; state++)
            self->states.ns[state] += times.ns[state];
        }
    }

  emb_column_sort (&self->slices, compare_totals, NULL);
  for (EmbSliceKind kind = 0; kind < EMB_N_SLICE_KINDS; kind++)
    emb_map_clear (&adder.numbers[kind]);
  emb_column_clear (&adder.last_tracks);
  emb_column_clear (&adder.last_ends);
  return self;
}

void
emb_range_totals_free (EmbRangeTotals *self)
{
  emb_column_clear (&self->slices);
  g_free (self);
}
