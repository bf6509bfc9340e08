/* A series of values, indexed so that the extremes of any stretch take a few steps. It never changes. */
#pragma once

#include "model/emb-model.h"

typedef struct
{
  double low, high; /* `low` is above `high` if no value is known */
} EmbExtremes;

typedef EMB_COLUMN (EmbExtremes) EmbExtremesColumn;

typedef struct
{
  EmbSeries series;
  EmbExtremes extremes;

  /*< private >*/
  EMB_COLUMN (EmbExtremesColumn) tiers;
} EmbCurve;

/* Takes @series. */
EmbCurve *emb_curve_new (EmbSeries series);
void emb_curve_free (EmbCurve *self);

/* Of the values that hold at any time in the range. */
EmbExtremes emb_curve_get_extremes (const EmbCurve *self, guint64 start_ns, guint64 end_ns);

/* @value with the curve's unit: "2.40 GHz", "490/s". */
char *emb_curve_describe_value (const EmbCurve *self, const EmbModel *model, double value);
