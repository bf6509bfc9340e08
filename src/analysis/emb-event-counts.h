/* How often each event happened in a selection, whichever event that has chosen. */
#pragma once

#include "analysis/emb-tally.h"

/* Each group is an event type. A cancelled count is incomplete. */
EmbTally emb_count_events (const EmbModel *model, const EmbSelection *selection, GCancellable *cancellable);
