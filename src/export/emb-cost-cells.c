#include "export/emb-cost-cells.h"

#include "base/emb-text.h"

EmbSheetUnit
emb_sheet_unit_for_type (const EmbEventType *type)
{
  EmbUnit unit = type != NULL ? type->unit : EMB_UNIT_EVENTS;

  return unit == EMB_UNIT_NANOSECONDS ? EMB_AS_DURATION
         : unit == EMB_UNIT_BYTES     ? EMB_AS_BYTES
                                      : EMB_AS_COUNT;
}

void
emb_cell_set_function (EmbCell *self, const EmbModel *model, guint32 function)
{
  emb_cell_set_text (self, model->names.functions.at[function].label);
  if (self->wants_label)
    self->label = g_strdup (model->names.functions.at[function].short_label);
}

void
emb_cell_set_path (EmbCell *self, const char *path)
{
  emb_cell_set_text (self, path);
  self->tone = EMB_TONE_DIM;
  if (self->wants_label && path != NULL)
    self->label = g_strdup (emb_path_get_name (path));
}

void
emb_cell_set_cost (EmbCell *self, guint64 period)
{
  emb_cell_set_uint (self, period);
  self->tone = period > 0 ? EMB_TONE_PLAIN : EMB_TONE_DIM;
}

void
emb_cell_set_cost_share (EmbCell *self, guint64 period, guint64 whole)
{
  emb_cell_set_share (self, (double) period, (double) whole);
  self->tone = period > 0 ? EMB_TONE_PLAIN : EMB_TONE_DIM;
}
