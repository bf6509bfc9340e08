#include "analysis/emb-curve.h"

#include <glib/gi18n.h>
#include <math.h>

#include "base/emb-text.h"

/* An entry of each tier sums up this many of the tier below. */
#define FAN_OUT 16

#define NO_EXTREMES ((EmbExtremes){ INFINITY, -INFINITY })

/* Tier 0 is the values themselves. NaN passes neither test. */
static void
include (EmbExtremes *extremes, const EmbCurve *self, gsize tier, gsize i)
{
  EmbExtremes own = tier > 0 ? self->tiers.at[tier - 1].at[i]
                             : (EmbExtremes){ self->series.value.at[i], self->series.value.at[i] };

  if (own.low < extremes->low)
    extremes->low = own.low;
  if (own.high > extremes->high)
    extremes->high = own.high;
}

static EmbExtremes
find_extremes (const EmbCurve *self, gsize first, gsize end)
{
  EmbExtremes extremes = NO_EXTREMES;

  for (gsize tier = 0; first < end; tier++, first /= FAN_OUT, end /= FAN_OUT)
    {
      while (first < end && first % FAN_OUT != 0)
        include (&extremes, self, tier, first++);
      while (first < end && end % FAN_OUT != 0)
        include (&extremes, self, tier, --end);
    }
  return extremes;
}

EmbCurve *
emb_curve_new (EmbSeries series)
{
  EmbCurve *self = g_new0 (EmbCurve, 1);

  self->series = series;
  for (gsize n = series.value.len / FAN_OUT; n > 0; n /= FAN_OUT)
    {
      EmbExtremesColumn tier = { 0 };

      for (gsize i = 0; i < n * FAN_OUT; i++)
        {
          if (i % FAN_OUT == 0)
            emb_column_append (&tier, NO_EXTREMES);
          include (&emb_column_last (&tier), self, self->tiers.len, i);
        }
      emb_column_append (&self->tiers, tier);
    }
  self->extremes = find_extremes (self, 0, series.value.len);
  return self;
}

void
emb_curve_free (EmbCurve *self)
{
  for (gsize i = 0; i < self->tiers.len; i++)
    emb_column_clear (&self->tiers.at[i]);
  emb_column_clear (&self->tiers);
  emb_series_clear (&self->series);
  g_free (self);
}

EmbExtremes
emb_curve_get_extremes (const EmbCurve *self, guint64 start_ns, guint64 end_ns)
{
  gsize n_before = emb_column_lower_bound (&self->series.time, start_ns);
  gboolean starts_with_value = n_before < self->series.time.len && self->series.time.at[n_before] == start_ns;

  return find_extremes (self, n_before > 0 && !starts_with_value ? n_before - 1 : n_before,
                        emb_column_lower_bound (&self->series.time, end_ns));
}

char *
emb_curve_describe_value (const EmbCurve *self, const EmbModel *model, double value)
{
  const EmbCounter *counter;
  g_autofree char *amount = NULL;

  if (self->series.kind == EMB_SERIES_FREQUENCY)
    return value >= 1e9 ? g_strdup_printf (_ ("%.2f GHz"), value / 1e9)
                        : g_strdup_printf (_ ("%.0f MHz"), value / 1e6);
  if (self->series.kind != EMB_SERIES_RATE)
    return g_strdup_printf (fabs (value) < 1e15 && value == floor (value) ? "%'.0f" : "%g", value);

  counter = &model->counters.counters.at[self->series.id];
  if (counter->role == EMB_ROLE_CLOCK)
    return g_strdup_printf (_ ("%.2f CPUs"), value / 1e9);
  amount = emb_text_count (value * counter->scale);
  /* Translators: a number, and a unit such as Joules, for each second. */
  return counter->unit != NULL ? g_strdup_printf (_ ("%s %s/s"), amount, counter->unit)
                               : g_strdup_printf (_ ("%s/s"), amount);
}
