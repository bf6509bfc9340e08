/* Tells a change from noise. docs/compare.md states the test, and why it is this one. */
#pragma once

#include "base/emb-column.h"

typedef enum
{
  EMB_BEFORE,
  EMB_AFTER,
  EMB_N_SIDES
} EmbSide;

typedef struct
{
  guint64 period;
  guint64 n_samples;
  double squares; /* of the samples' periods, summed */
} EmbAmount;

/* One thing's cost in both runs. */
typedef struct
{
  EmbAmount of[EMB_N_SIDES];
} EmbAmounts;

void emb_amounts_add (EmbAmounts *self, const EmbAmounts *more);

typedef struct
{
  double grain[EMB_N_SIDES]; /* the period of a typical sample */
  double expected;           /* the ratio of after to before that is no change */
  double drift;              /* how far beyond that the run as a whole has moved, as a ratio */
  double jitter;             /* the standard deviation of the logarithm of one thing's ratio */
  guint64 n_tests;
} EmbNoise;

/* Noise of which nothing is known but the sampling of @whole. With @by_share, the ratio of the wholes is no
 * change. */
EmbNoise emb_noise_new (const EmbAmounts *whole, gboolean by_share);

/* Learns drift and jitter from @items, most of which are taken to be unchanged. */
void emb_noise_calibrate (EmbNoise *self, const EmbAmounts *items, gsize n_items, gboolean allows_drift);

/* Makes the test as much stricter as it takes to apply it to all of @items. */
void emb_noise_count_tests (EmbNoise *self, const EmbAmounts *items, gsize n_items);

/* The chance that noise alone gives any of the tested things a change as clear as this one. */
double emb_noise_get_chance (const EmbNoise *self, const EmbAmounts *item);

#define EMB_SIGNIFICANCE_LEVEL 0.01

static inline gboolean
emb_noise_is_exceeded (const EmbNoise *self, const EmbAmounts *item)
{
  return emb_noise_get_chance (self, item) < EMB_SIGNIFICANCE_LEVEL;
}
