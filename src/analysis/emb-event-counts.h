/* How often each event happened in a selection, whichever event that has chosen.
 *
 * There are few kinds of event, so unlike a tally this numbers nothing, and each core has counts of its own.
 */
#pragma once

#include "analysis/emb-tally.h"

/* Each group is an event type. A cancelled count is incomplete. */
EmbTally emb_count_events (const EmbModel *model, const EmbSelection *selection, GCancellable *cancellable);
