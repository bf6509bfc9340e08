/* Tells which events pass a filter and contain a text. A matcher belongs to one thread.
 *
 * Besides its own fields, every event has `event`, `cpu`, `comm` and `common_pid`. A test of a field that an
 * event lacks is neither true nor false, so `!(prev_pid == 1)` passes only events that have a prev_pid. */
#pragma once

#include "analysis/emb-event-filter.h"
#include "model/emb-payloads.h"

typedef struct EmbMatcher EmbMatcher;

typedef struct
{
  guint16 type;
  guint16 cpu;
  guint32 task;
  guint32 stack;
  EmbCursor payload;
  EmbSpan span; /* where that is, if it has not been fetched */
} EmbCandidate;

/* Either may be NULL. @text is sought, whatever its case, in the names of the event, its thread and its
 * function, and in its wording. */
EmbMatcher *emb_matcher_new (EmbEventFilter *filter, const char *text);
void emb_matcher_free (EmbMatcher *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (EmbMatcher, emb_matcher_free)

/* @model may grow between calls. Given @payloads, it fetches the candidate's if it needs that. */
gboolean emb_matcher_test (EmbMatcher *self, const EmbModel *model, EmbCandidate *candidate,
                           EmbPayloads *payloads);

/* Fails, as emb_event_filter_parse() does, for a test that suits none of the recording's events. */
gboolean emb_event_filter_check (const EmbEventFilter *self, const EmbModel *model, EmbTextPlace *place,
                                 GError **error);
