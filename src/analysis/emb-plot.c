#include "analysis/emb-plot.h"

#include "model/emb-payloads.h"

#define CANCEL_STEP 65536

gboolean
emb_field_can_be_plotted (const EmbModel *model, EmbFieldId id)
{
  const EmbFormat *format = id.type < model->types.len ? model->types.at[id.type].format : NULL;

  return format != NULL && model->types.at[id.type].n_rows > 0 && id.field < format->n_fields
         && format->fields[id.field].kind == EMB_FIELD_NUMBER;
}

EmbPlot *
emb_plot_new (EmbModel *model, EmbFieldId id, GCancellable *cancellable)
{
  const EmbRows *rows = &model->rows;
  const EmbFormat *format = model->types.at[id.type].format;
  const EmbField *field = &format->fields[id.field];
  g_autoptr (EmbPayloads) payloads = emb_payloads_new (model);
  EmbSeries series = { EMB_SERIES_FIELD, (gint32) emb_field_id_pack (id), field->name };
  EmbPlot *self;

  for (gsize row = 0; row < rows->time.len && emb_rows_get_time (rows, row) != EMB_NO_TIME; row++)
    {
      guint64 value;

      if (row % CANCEL_STEP == 0 && g_cancellable_is_cancelled (cancellable))
        {
          emb_series_clear (&series);
          return NULL;
        }
      if (emb_rows_get_type (rows, row) == id.type
          && emb_field_get_number (field, emb_payloads_get (payloads, row), &value))
        emb_series_append (&series, emb_rows_get_time (rows, row),
                           field->is_signed ? (double) (gint64) value : (double) value);
    }

  self = g_atomic_rc_box_new0 (EmbPlot);
  self->model = emb_model_ref (model);
  self->track = emb_track_new (EMB_TRACK_CURVE, emb_track_key_for_field (emb_field_id_pack (id)), model,
                               g_strconcat (field->name, " · ", format->name, NULL));
  self->track->curve = emb_curve_new (series);
  return self;
}

EmbPlot *
emb_plot_ref (EmbPlot *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
clear (gpointer data)
{
  EmbPlot *self = data;

  emb_track_free (self->track);
  emb_model_unref (self->model);
}

void
emb_plot_unref (EmbPlot *self)
{
  g_atomic_rc_box_release_full (self, clear);
}
