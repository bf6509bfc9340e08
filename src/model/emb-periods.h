#pragma once

#include "base/emb-column.h"

/* Stretches of time, in order and without overlap. */
typedef struct
{
  EmbColumn64 start;
  EmbColumn64 sum; /* of the durations up to and including this one, so any range is totalled by bisection */
} EmbPeriods;
