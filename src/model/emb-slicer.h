/* Pairs the events that begin and end something into the model's slices, as they are delivered.
 *
 * A slice enters the model when it ends. One whose end was lost is cut where it was last known to be going
 * on. */
#pragma once

#include "model/emb-builder.h"

typedef struct EmbSlicer EmbSlicer;

EmbSlicer *emb_slicer_new (EmbBuilder *builder);
void emb_slicer_free (EmbSlicer *self);

/* To be called before the first row of a type. Returns whether it wants such rows. */
gboolean emb_slicer_add_type (EmbSlicer *self, guint16 type);

/* The row must come with its payload. */
void emb_slicer_take_row (EmbSlicer *self, const EmbEvent *event);

/* Fills in the digest's owners and names from @mark on, and moves that. Their actors must have tasks. */
void emb_slicer_number (EmbSlicer *self, EmbDigest *digest, EmbDigestMark *mark, gsize n_owners,
                        gsize n_names);

/* Its owners and names must have been filled in. */
void emb_slicer_take_spell (EmbSlicer *self, const EmbDigest *digest, const EmbSpell *spell);

/* See emb_conveyor_dispatch(). */
void emb_slicer_dispatch (EmbSlicer *self);

/* Takes an event of any other kind. */
void emb_slicer_take_notice (EmbSlicer *self, const EmbEvent *event);

/* Other cores write the slices. They may be read between this and the next event. */
void emb_slicer_flush (EmbSlicer *self);

void emb_slicer_finish (EmbSlicer *self);
