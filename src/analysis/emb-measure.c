#include "analysis/emb-measure.h"

#include <glib/gi18n.h>

static const struct
{
  EmbEventType type;
  const char *title;
} measures[EMB_N_MEASURES] = {
  [EMB_MEASURE_OFF_CPU] = { { "off-cpu", EMB_UNIT_NANOSECONDS }, N_ ("Off-CPU Time") },
  [EMB_MEASURE_WALL] = { { "wall", EMB_UNIT_NANOSECONDS }, N_ ("Wall-Clock Time") },
  [EMB_MEASURE_CALLS] = { { "calls", EMB_UNIT_NANOSECONDS }, N_ ("Time in Traced Calls") },
  [EMB_MEASURE_ALLOCATED] = { { "allocated", EMB_UNIT_BYTES }, N_ ("Kernel Bytes Allocated") },
  [EMB_MEASURE_UNFREED] = { { "unfreed", EMB_UNIT_BYTES }, N_ ("Kernel Bytes Not Freed") },
  [EMB_MEASURE_PAGES] = { { "pages", EMB_UNIT_EVENTS }, N_ ("Pages Allocated") },
  [EMB_MEASURE_LOCK_WAIT] = { { "lock-wait", EMB_UNIT_NANOSECONDS }, N_ ("Kernel Lock Wait") },
};

gboolean
emb_measure_applies (EmbMeasure measure, const EmbModel *model)
{
  return FALSE;
}

EmbMeasure
emb_measure_get_default (const EmbModel *model)
{
  return EMB_MEASURE_ROWS;
}

const char *
emb_measure_get_title (EmbMeasure measure)
{
  return _ (measures[measure].title);
}

const EmbEventType *
emb_measure_get_type (EmbMeasure measure)
{
  return &measures[measure].type;
}

EmbMeasure
emb_measure_from_name (const char *name)
{
  for (EmbMeasure measure = EMB_MEASURE_ROWS + 1; measure < EMB_N_MEASURES; measure++)
    if (g_str_equal (measures[measure].type.name, name))
      return measure;
  return EMB_MEASURE_ROWS;
}

void
emb_measure_visit (EmbMeasure measure, const EmbModel *model, const EmbSelection *selection,
                   EmbMeasureFunc func, gpointer data, GCancellable *cancellable)
{
}
