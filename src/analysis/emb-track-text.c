#include "analysis/emb-track-text.h"

#include <glib/gi18n.h>

#include "analysis/emb-describe.h"
#include "analysis/emb-waker.h"
#include "base/emb-text.h"

static char *
dup_own_title (const EmbTrack *self)
{
  if (self->id == EMB_NO_ID)
    return g_strdup (self->label);
  return g_strdup_printf (self->pid != EMB_NO_ID ? _ ("Process %s (%d)") : "%s (%d)", self->label, self->id);
}

char *
emb_track_dup_title (const EmbTrack *self)
{
  g_autofree char *parent = NULL;

  if ((self->kind != EMB_TRACK_SLICES && self->kind != EMB_TRACK_CURVE) || (self->cpu < 0 && self->task == 0))
    return dup_own_title (self);
  parent = dup_own_title (self->parent);
  return g_strconcat (parent, " · ", self->label, NULL);
}

static gsize
count_rows (const EmbTrack *self, guint64 start_ns, guint64 end_ns)
{
  return emb_track_count_rows (self, emb_packed_lower_bound (&self->model->rows.time, start_ns),
                               emb_packed_lower_bound (&self->model->rows.time, end_ns));
}

static char *
describe_density (const EmbTrack *self, const EmbTracks *tracks, guint64 start_ns, guint64 end_ns)
{
  g_autofree char *length = emb_text_duration ((double) (end_ns - start_ns));
  g_autofree char *rows = emb_describe_rows (
      tracks->shown_type != EMB_ANY_TYPE ? &self->model->types.at[tracks->shown_type] : NULL,
      count_rows (self, start_ns, end_ns));

  /* Translators: as in “12 samples in 4 ms”. */
  return g_strdup_printf (_ ("%s in %s"), rows, length);
}

static char *
describe_curve (const EmbTrack *self, guint64 start_ns, guint64 end_ns)
{
  const EmbSeries *series = &self->curve->series;
  EmbExtremes extremes = emb_curve_get_extremes (self->curve, start_ns, end_ns);
  gsize next = emb_column_upper_bound (&series->time, start_ns);
  g_autofree char *low = NULL;
  g_autofree char *high = NULL;

  if (extremes.low > extremes.high)
    return g_strdup (series->kind == EMB_SERIES_RATE ? _ ("not counted") : _ ("no value yet"));
  low = emb_curve_describe_value (self->curve, self->model, extremes.low);
  high = emb_curve_describe_value (self->curve, self->model, extremes.high);
  if (extremes.low < extremes.high)
    return g_strdup_printf (_ ("from %s to %s"), low, high);
  if (series->kind == EMB_SERIES_RATE && next > 0 && next < series->time.len)
    {
      g_autofree char *length =
          emb_text_duration ((double) (series->time.at[next] - series->time.at[next - 1]));

      /* Translators: a rate, and the length of the interval that it was counted in. */
      return g_strdup_printf (_ ("%s over %s"), high, length);
    }
  return g_steal_pointer (&high);
}

static char *
describe_states (const EmbThread *thread, guint64 start_ns, guint64 end_ns)
{
  EmbStateTimes times = emb_thread_measure (thread, start_ns, end_ns);
  GString *text = g_string_new (NULL);

  for (guint i = 1; i <= EMB_N_STATES; i++)
    {
      EmbThreadState state = i % EMB_N_STATES;
      g_autofree char *amount = emb_text_duration ((double) times.ns[state]);

      if (times.ns[state] > 0)
        g_string_append_printf (text, "%s%s %s", text->len > 0 ? "\n" : "",
                                emb_thread_state_get_title (state), amount);
    }
  return g_string_free (text, text->len == 0);
}

static char *
describe_gap (const EmbTrack *self, guint64 start_ns, guint64 end_ns)
{
  const EmbCpu *cpu =
      self->cpu >= 0 && (gsize) self->cpu < self->model->cpus.len ? &self->model->cpus.at[self->cpu] : NULL;

  if (cpu != NULL && emb_periods_measure (&cpu->lost, start_ns, end_ns) > 0)
    return g_strdup (self->model->quality.counts[EMB_FLAW_OVERWRITTEN] > 0
                         ? _ ("events were overwritten here")
                         : _ ("events were lost here"));
  if (cpu == NULL || self->kind != EMB_TRACK_CPU)
    return NULL;
  return g_strdup (emb_periods_measure (&cpu->observed, start_ns, end_ns) > 0 ? _ ("idle")
                                                                              : _ ("not observed"));
}

static char *
describe_state (const EmbTrack *self, const EmbItem *item, const char *amount)
{
  gsize index = emb_thread_find_wait (self->thread, item->start_ns);
  g_autofree char *name = NULL;
  EmbWaker waker;
  EmbWait wait;

  if (item->state == EMB_STATE_RUNNING && item->cpu != EMB_NO_CPU)
    return g_strdup_printf (_ ("Running for %s on CPU %d"), amount, item->cpu);
  if ((item->state == EMB_STATE_SLEEPING || item->state == EMB_STATE_BLOCKED)
      && index < self->thread->n_waits)
    {
      wait = emb_thread_get_wait (self->thread, index);
      waker = emb_waker_resolve (self->model, &wait);
      if (wait.start_ns <= item->start_ns && waker.kind != EMB_WAKER_UNKNOWN)
        name = emb_describe_waker (self->model, &waker);
    }
  /* Translators: a thread's state or the name of a slice, a duration, and perhaps who ended it. */
  return name != NULL ? g_strdup_printf (_ ("%s for %s, woken by %s"), item->name, amount, name)
                      : g_strdup_printf (_ ("%s for %s"), item->name, amount);
}

static char *
describe_item (const EmbTrack *self, guint level, const EmbItem *item)
{
  g_autofree char *amount = emb_text_duration ((double) (item->end_ns - item->start_ns));
  g_autofree char *name = NULL;

  if (self->kind == EMB_TRACK_THREAD)
    return describe_state (self, item, amount);
  if (self->kind == EMB_TRACK_CPU)
    {
      name = emb_describe_task (&self->model->tasks.at[item->task]);
      return g_strdup_printf (_ ("%s ran for %s"), name, amount);
    }
  if (self->set->kind == EMB_SLICE_INTERRUPT)
    name = g_strdup_printf (
        level == EMB_LEVEL_HARD_INTERRUPT ? _ ("Hard interrupt %s") : _ ("Soft interrupt %s"), item->name);
  else
    name = g_strdup (item->name);
  if (item->end_ns - item->start_ns <= 1)
    return g_steal_pointer (&name);
  return g_strdup_printf (item->is_cut ? _ ("%s for at least %s") : _ ("%s for %s"), name, amount);
}

static char *
describe_level (const EmbTrack *self, guint level, guint64 start_ns, guint64 end_ns)
{
  gsize index = emb_track_find_item (self, level, start_ns);
  g_autofree char *share = NULL;
  EmbItem item, later;

  if (!emb_track_get_item (self, level, index, &item) || item.start_ns >= end_ns)
    return describe_gap (self, start_ns, end_ns);
  if (!emb_track_get_item (self, level, index + 2, &later) || later.start_ns >= end_ns)
    return describe_item (self, level, &item);
  if (self->kind == EMB_TRACK_THREAD)
    return describe_states (self->thread, start_ns, end_ns);

  share =
      emb_text_percent ((double) emb_periods_measure (emb_track_get_periods (self, level), start_ns, end_ns),
                        (double) (end_ns - start_ns));
  /* Translators: %s is a percentage. */
  return g_strdup_printf (_ ("busy %s of the time, in slices too short to show"), share);
}

char *
emb_track_describe (const EmbTrack *self, const EmbTracks *tracks, guint level, guint64 start_ns,
                    guint64 end_ns)
{
  if (self->kind == EMB_TRACK_GROUP)
    return NULL;
  if (self->kind == EMB_TRACK_CURVE)
    return describe_curve (self, start_ns, end_ns);
  if (level >= emb_track_get_n_levels (self) && emb_track_has_rows (self))
    return describe_density (self, tracks, start_ns, end_ns);
  return describe_level (self, level, start_ns, end_ns);
}

static double
get_load (const EmbTrack *self, guint64 start_ns, guint64 end_ns)
{
  g_auto (EmbBins) bins = { 0 };
  double load = 0;

  /* The index of a large group is too coarse for a figure. */
  for (gsize i = 0; self->kind == EMB_TRACK_GROUP && i < self->children.len; i++)
    load += get_load (self->children.at[i], start_ns, end_ns);
  if (self->kind == EMB_TRACK_THREAD)
    return (double) emb_thread_measure (self->thread, start_ns, end_ns).ns[EMB_STATE_RUNNING];
  if (self->kind == EMB_TRACK_GROUP)
    return load;
  bins = emb_bins_new (self->model, start_ns, end_ns - start_ns, 1);
  emb_track_add_loads (self, &bins, &load);
  return load;
}

/* How much of the range is known for a CPU or a thread, or for all those of a group. */
static double
get_observed (const EmbTrack *self, guint64 start_ns, guint64 end_ns)
{
  EmbStateTimes times = { 0 };
  double sum = 0;

  if (self->kind == EMB_TRACK_CPU)
    return (double) emb_periods_measure (&self->model->cpus.at[self->cpu].observed, start_ns, end_ns);
  if (self->kind == EMB_TRACK_THREAD)
    times = emb_thread_measure (self->thread, start_ns, end_ns);
  for (EmbThreadState state = EMB_STATE_RUNNING; state < EMB_N_STATES; state++)
    sum += (double) times.ns[state];
  for (gsize i = 0; self->kind == EMB_TRACK_GROUP && i < self->children.len; i++)
    sum += get_observed (self->children.at[i], start_ns, end_ns);
  return sum;
}

char *
emb_track_describe_total (const EmbTrack *self, guint64 start_ns, guint64 end_ns)
{
  gboolean is_group = self->kind == EMB_TRACK_GROUP;
  EmbTrackKind kind = is_group ? self->children.at[0]->kind : self->kind;
  double observed = end_ns > start_ns && kind <= EMB_TRACK_THREAD ? get_observed (self, start_ns, end_ns) : 1;
  EmbExtremes extremes;
  g_autofree char *peak = NULL;

  if (end_ns <= start_ns || observed == 0 || (kind == EMB_TRACK_CURVE && is_group))
    return NULL;
  switch (kind)
    {
    case EMB_TRACK_CPU:
      return emb_text_percent (get_load (self, start_ns, end_ns), observed);
    case EMB_TRACK_DENSITY:
      return emb_text_count (get_load (self, start_ns, end_ns));
    case EMB_TRACK_CURVE:
      extremes = emb_curve_get_extremes (self->curve, start_ns, end_ns);
      if (extremes.low > extremes.high)
        return NULL;
      peak = emb_curve_describe_value (self->curve, self->model, extremes.high);
      return g_strdup_printf (_ ("up to %s"), peak);
    default:
      return emb_text_duration (get_load (self, start_ns, end_ns));
    }
}

char *
emb_track_describe_totals (const EmbTrack *self, const EmbTracks *tracks, guint64 start_ns, guint64 end_ns)
{
  EmbTrackKind kind = self->kind == EMB_TRACK_GROUP ? self->children.at[0]->kind : self->kind;
  g_autofree char *total = NULL;
  g_autofree char *n_left_out = NULL;

  if (self->kind == EMB_TRACK_THREAD)
    return describe_states (self->thread, start_ns, end_ns);
  if (self->kind == EMB_TRACK_DENSITY)
    return describe_density (self, tracks, start_ns, end_ns);
  if (self->kind == EMB_TRACK_CURVE)
    return describe_curve (self, start_ns, end_ns);

  total = emb_track_describe_total (self, start_ns, end_ns);
  if (total == NULL || kind == EMB_TRACK_DENSITY)
    return NULL;
  if (self->set != NULL && self->set->n_too_deep > 0)
    {
      n_left_out = emb_text_exact (self->set->n_too_deep);
      return g_strdup_printf (_ ("%s in all; slices too deeply stacked to show: %s"), total, n_left_out);
    }
  if (kind == EMB_TRACK_CPU)
    return g_strdup_printf (_ ("Busy %s of the time that was observed"), total);
  /* Translators: %s is a duration. */
  return g_strdup_printf (kind == EMB_TRACK_SLICES ? _ ("%s in all") : _ ("Running %s"), total);
}
