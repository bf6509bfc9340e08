/* The rows that pass a selection, a filter and a search, in time order. It never changes. */
#pragma once

#include "analysis/emb-event-filter.h"
#include "analysis/emb-selection.h"

typedef struct
{
  EmbEventFilter *filter; /* may be NULL */
  char *text;             /* as for EmbMatcher; may be NULL */
  GBytes *wanted_types;   /* a byte for each event type, as far as it goes; NULL for all */
} EmbEventCriteria;

typedef struct
{
  EmbModel *model;
  gsize n_events;
  gsize n_in_range; /* before anything but the time was looked at */
  gsize n_scanned;  /* of those; the list is complete once that is all */

  /*< private >*/
  gsize first;
  EmbPacked rows; /* empty if the events are all the rows from `first` on */
} EmbEventList;

EmbEventCriteria emb_event_criteria_copy (const EmbEventCriteria *self);
void emb_event_criteria_clear (EmbEventCriteria *self);

/* The selection's event is ignored: the list is of every kind. Stops at about @deadline_us of the monotonic
 * clock. Goes on from @begun, unless that is NULL; the other arguments are then those that @begun was made
 * with. Returns NULL if cancelled. */
EmbEventList *emb_event_list_scan (EmbModel *model, const EmbSelection *selection,
                                   const EmbEventCriteria *criteria, const EmbEventList *begun,
                                   gint64 deadline_us, GCancellable *cancellable);
EmbEventList *emb_event_list_ref (EmbEventList *self);
void emb_event_list_unref (EmbEventList *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (EmbEventList, emb_event_list_unref)

static inline gsize
emb_event_list_get_row (const EmbEventList *self, gsize position)
{
  return self->rows.len > 0 ? emb_packed_get (&self->rows, position) : self->first + position;
}

/* The position of the first event that is not before the model's @row; `n_events` if there is none. */
gsize emb_event_list_find (const EmbEventList *self, gsize row);
