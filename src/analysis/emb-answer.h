/* All that the window shows for one selection, worked out in one go on any thread. */
#pragma once

#include "analysis/emb-baseline.h"
#include "analysis/emb-binaries.h"
#include "analysis/emb-call-index.h"
#include "analysis/emb-costs.h"
#include "analysis/emb-counter-table.h"
#include "analysis/emb-tracks.h"

typedef struct
{
  EmbModel *model;
  EmbSelection selection;
  gboolean is_inverted;
  gboolean merges_threads;
  EmbSplit split;
  EmbBaseline baseline;
} EmbQuestion;

typedef struct
{
  EmbQuestion question;
  GPtrArray *notes;
  EmbBinaryUses binaries;
  EmbTracks *tracks;
  EmbWeight total; /* of the selected rows */

  /* With stacks */
  EmbCallTree *tree;   /* top-down */
  EmbCallTree *flames; /* that, or the inverted one */
  EmbCosts functions;
  EmbCallIndex *index; /* NULL for a measure */

  /* For a trace */
  EmbTally types;   /* rows by event */
  EmbTally running; /* nanoseconds on a CPU, by thread */

  EmbCounterTable counters;
} EmbAnswer;

EmbQuestion emb_question_copy (const EmbQuestion *self);
void emb_question_clear (EmbQuestion *self);

/* Takes over from @previous, which may be NULL, what still holds. Returns NULL if cancelled. */
EmbAnswer *emb_answer_new (const EmbQuestion *question, const EmbAnswer *previous, GCancellable *cancellable);
EmbAnswer *emb_answer_ref (EmbAnswer *self);
void emb_answer_unref (EmbAnswer *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (EmbAnswer, emb_answer_unref)

/* Whether there are call trees, be they empty. */
gboolean emb_answer_has_stacks (const EmbAnswer *self);

/* One of the answer's own trees or, failing that, a new one. NULL if cancelled. */
EmbCallTree *emb_answer_dup_tree (const EmbAnswer *self, gboolean is_inverted, GCancellable *cancellable);

/* The selected event or measure, or NULL for all events. */
const EmbEventType *emb_answer_get_type (const EmbAnswer *self);
