/* A numeric field of an event, as a track of its own. */
#pragma once

#include <gio/gio.h>

#include "analysis/emb-tracks.h"

typedef struct
{
  EmbModel *model;
  EmbTrack *track;
} EmbPlot;

/* Holds in later snapshots of the recording too. */
typedef struct
{
  guint16 type;
  guint16 field;
} EmbFieldId;

static inline guint32
emb_field_id_pack (EmbFieldId id)
{
  return (guint32) id.type << 16 | id.field;
}

static inline EmbFieldId
emb_field_id_unpack (guint32 packed)
{
  return (EmbFieldId){ packed >> 16, packed & G_MAXUINT16 };
}

/* Whether there is such a field, and it is a number. */
gboolean emb_field_can_be_plotted (const EmbModel *model, EmbFieldId id);

/* Returns NULL if cancelled. */
EmbPlot *emb_plot_new (EmbModel *model, EmbFieldId id, GCancellable *cancellable);
EmbPlot *emb_plot_ref (EmbPlot *self);
void emb_plot_unref (EmbPlot *self);
