#include "cli/emb-cli-tables.h"

#include <glib/gi18n.h>

static const char *
explain_lack (const EmbModel *model, EmbMeasure measure)
{
  switch (measure)
    {
    case EMB_MEASURE_OFF_CPU:
    case EMB_MEASURE_WALL:
      return model->threads.all.len > 0
                 ? NULL
                 : _ (
                     "The recording has no context switches; record with “emberline-cli record --preset=waits”.");
    case EMB_MEASURE_CALLS:
      return emb_measure_applies (measure, model)
                 ? NULL
                 : _ ("The recording has no traced calls; record with “trace-cmd record -p function_graph”.");
    case EMB_MEASURE_PAGES:
      return model->resources.has.pages
                 ? NULL
                 : _ ("The recording has no page allocations; record the events “kmem:*”.");
    case EMB_MEASURE_LOCK_WAIT:
      /* With no contention, the events are there all the same. */
      for (gsize i = 0; i < model->types.len; i++)
        if (strstr (model->types.at[i].name, "contention_") != NULL)
          return NULL;
      return model->resources.contentions.len > 0
                 ? NULL
                 : _ ("The recording has no lock contention; record the events “lock:contention_*”.");
    default:
      return model->resources.has.slabs
                 ? NULL
                 : _ ("The recording has no slab allocations; record the events “kmem:*”.");
    }
}

gboolean
emb_cli_require (EmbCli *self, EmbMeasure measure, EmbNoteKind least, GError **error)
{
  const char *lack = explain_lack (self->model, measure);

  if (lack != NULL)
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND, lack);
  else
    emb_cli_warn (self, least);
  return lack == NULL;
}

gboolean
emb_cli_load_weighed (EmbCli *self, const char *weight, gboolean *counts_samples, GError **error)
{
  const char *weights[EMB_N_MEASURES + 2] = { "period", [EMB_N_MEASURES] =
                                                            counts_samples != NULL ? "samples" : NULL };
  gint measure;

  for (measure = EMB_MEASURE_ROWS + 1; measure < EMB_N_MEASURES; measure++)
    weights[measure] = emb_measure_get_type (measure)->name;
  measure = emb_cli_choose ("--weight", weight, weights, error);
  if (measure < 0)
    return FALSE;
  if (counts_samples != NULL)
    *counts_samples = measure == EMB_N_MEASURES;
  if (measure == EMB_N_MEASURES)
    measure = EMB_MEASURE_ROWS;
  self->selection.measure = measure;
  if (measure != EMB_MEASURE_ROWS)
    return emb_cli_load (self, error) && emb_cli_require (self, measure, EMB_NOTE_REMARK, error);
  if (!emb_cli_load_samples (self, error))
    return FALSE;

  /* The events of function_graph have no stacks; together they make them. */
  if (weight == NULL && self->event == NULL && emb_measure_get_default (self->model) == EMB_MEASURE_CALLS)
    self->selection.measure = EMB_MEASURE_CALLS;
  return TRUE;
}

void
emb_cli_print_sheet (const EmbCli *self, EmbSheet *sheet)
{
  if (sheet->n_rows == 0)
    emb_cli_say ("%s", _ ("warning: There is nothing to list."));
  emb_sheet_write (sheet, self->format, stdout);
  emb_sheet_unref (sheet);
}
