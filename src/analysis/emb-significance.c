#include "analysis/emb-significance.h"

#include <math.h>

#define USUAL_JITTER 0.05 /* where there is too little to measure it by */
#define MIN_JITTER 0.035
#define MAX_JITTER 0.15
#define JITTER_STEP 0.005
#define MAX_DRIFT 1.25

#define WELL_SAMPLED 50     /* samples in each run that make a ratio worth learning from */
#define MIN_FOR_MEDIAN 5    /* of such ratios */
#define MIN_FOR_TRUST 10    /* that they show less jitter than usual */
#define MIN_TESTABLE 5      /* fewer samples in both runs together can show nothing */
#define NORMAL_MEDIAN 0.675 /* half of a normal variable's values lie within so many deviations */

void
emb_amounts_add (EmbAmounts *self, const EmbAmounts *more)
{
  for (EmbSide side = 0; side < EMB_N_SIDES; side++)
    {
      self->of[side].period += more->of[side].period;
      self->of[side].n_samples += more->of[side].n_samples;
      self->of[side].squares += more->of[side].squares;
    }
}

/* Samples of unequal periods tell as much as fewer samples of this one. */
static double
get_grain (const EmbAmount *amount, double fallback)
{
  return amount->period > 0 ? MAX (amount->squares / (double) amount->period, 1) : fallback;
}

static double
count_samples (const EmbAmount *amount)
{
  return (double) amount->period / get_grain (amount, 1);
}

EmbNoise
emb_noise_new (const EmbAmounts *whole, gboolean by_share)
{
  const EmbAmount *before = &whole->of[EMB_BEFORE], *after = &whole->of[EMB_AFTER];

  return (EmbNoise){
    .grain = { get_grain (before, get_grain (after, 1)), get_grain (after, get_grain (before, 1)) },
    .expected = by_share && before->period > 0 && after->period > 0
                    ? (double) after->period / (double) before->period
                    : 1,
    .drift = 1,
    .jitter = USUAL_JITTER,
    .n_tests = 1,
  };
}

/* The logarithm of a ratio, with the variance that sampling gives it. */
typedef struct
{
  double value;
  double variance;
} Ratio;

typedef EMB_COLUMN (Ratio) Ratios;

static gint
compare_ratios (gconstpointer a, gconstpointer b, gpointer unused)
{
  return EMB_COMPARE (((const Ratio *) a)->value, ((const Ratio *) b)->value);
}

/* A few ratios may all be real changes, so they count only as far as every one of them agrees. */
static double
find_middle (const Ratios *sorted)
{
  gsize low = sorted->len >= MIN_FOR_MEDIAN ? (sorted->len - 1) / 2 : 0;

  return sorted->len > 1 ? CLAMP (0, sorted->at[low].value, sorted->at[sorted->len - 1 - low].value) : 0;
}

static gboolean
explains_half (const Ratios *ratios, double middle, double jitter)
{
  gsize n_near = 0;

  for (gsize i = 0; i < ratios->len; i++)
    n_near += fabs (ratios->at[i].value - middle)
              <= NORMAL_MEDIAN * sqrt (ratios->at[i].variance + jitter * jitter);
  return 2 * n_near >= ratios->len;
}

/* Returns FALSE if there are too few samples for a ratio. */
static gboolean
add_ratio (Ratios *ratios, const EmbNoise *noise, const EmbAmounts *item)
{
  const EmbAmount *before = &item->of[EMB_BEFORE], *after = &item->of[EMB_AFTER];

  if (MIN (count_samples (before), count_samples (after)) < WELL_SAMPLED)
    return FALSE;
  emb_column_append (ratios,
                     (Ratio){ log ((double) after->period / (double) before->period / noise->expected),
                              1 / count_samples (before) + 1 / count_samples (after) });
  return TRUE;
}

/* A short run has few well-sampled things, so the others are pooled until they are. Pools show the drift, but
 * even the jitter out. */
static double
find_drift (const EmbNoise *self, const EmbAmounts *items, gsize n_items)
{
  Ratios ratios = { 0 };
  EmbAmounts pool = { 0 };
  double middle;

  for (gsize i = 0; i < n_items; i++)
    {
      if (add_ratio (&ratios, self, &items[i]))
        continue;
      emb_amounts_add (&pool, &items[i]);
      if (add_ratio (&ratios, self, &pool))
        pool = (EmbAmounts){ 0 };
    }
  emb_column_sort (&ratios, compare_ratios, NULL);
  middle = find_middle (&ratios);
  emb_column_clear (&ratios);
  return CLAMP (exp (middle), 1 / MAX_DRIFT, MAX_DRIFT);
}

void
emb_noise_calibrate (EmbNoise *self, const EmbAmounts *items, gsize n_items, gboolean allows_drift)
{
  Ratios ratios = { 0 };
  double middle;

  if (allows_drift)
    self->drift = find_drift (self, items, n_items);
  for (gsize i = 0; i < n_items; i++)
    add_ratio (&ratios, self, &items[i]);
  emb_column_sort (&ratios, compare_ratios, NULL);
  middle = find_middle (&ratios);
  if (ratios.len >= MIN_FOR_TRUST)
    self->jitter = MIN_JITTER;
  while (ratios.len >= MIN_FOR_MEDIAN && self->jitter < MAX_JITTER - JITTER_STEP / 2
         && !explains_half (&ratios, middle, self->jitter))
    self->jitter += JITTER_STEP;
  emb_column_clear (&ratios);
}

static gboolean
is_testable (const EmbAmounts *item)
{
  return count_samples (&item->of[EMB_BEFORE]) + count_samples (&item->of[EMB_AFTER]) >= MIN_TESTABLE;
}

void
emb_noise_count_tests (EmbNoise *self, const EmbAmounts *items, gsize n_items)
{
  self->n_tests = 0;
  for (gsize i = 0; i < n_items; i++)
    self->n_tests += is_testable (&items[i]);
}

static double
get_deviance (double seen, double expected)
{
  return seen > 0 ? 2 * seen * log (seen / expected) : 0;
}

/* Without a change, each of the samples falls into the later run with a known probability. Of the two usual
 * approximations to that binomial, one is too bold at zero and the other where the runs were sampled at very
 * unequal rates, so the more cautious counts. */
double
emb_noise_get_chance (const EmbNoise *self, const EmbAmounts *item)
{
  const EmbAmount *before = &item->of[EMB_BEFORE], *after = &item->of[EMB_AFTER];
  double grain_before = get_grain (before, self->grain[EMB_BEFORE]),
         grain_after = get_grain (after, self->grain[EMB_AFTER]);
  double n_before = count_samples (before), n_after = count_samples (after), n = n_before + n_after;
  double ratio =
      before->period > 0 ? (double) after->period / (double) before->period / self->expected : INFINITY;
  double harmless = self->expected * CLAMP (ratio, MIN (self->drift, 1), MAX (self->drift, 1));
  double odds = harmless * grain_before / grain_after;
  double due_before = n / (1 + odds), due_after = due_before * odds, variance, z_squared;

  if (!is_testable (item))
    return 1;
  variance = due_before * due_after / n;
  z_squared = MIN ((n_after - due_after) * (n_after - due_after) / variance,
                   get_deviance (n_before, due_before) + get_deviance (n_after, due_after));
  z_squared /= 1 + self->jitter * self->jitter * variance;
  return MIN (erfc (sqrt (MAX (z_squared, 0) / 2)) * (double) MAX (self->n_tests, 1), 1);
}
