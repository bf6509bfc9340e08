#include "app/emb-view.h"

extern const EmbViewKind emb_view_flames, emb_view_functions, emb_view_call_tree, emb_view_source,
    emb_view_waits, emb_view_sched, emb_view_kmem, emb_view_locks, emb_view_events, emb_view_counters,
    emb_view_compare;

const EmbViewKind *const emb_view_kinds[] = { &emb_view_flames,   &emb_view_functions, &emb_view_call_tree,
                                              &emb_view_source,   &emb_view_waits,     &emb_view_sched,
                                              &emb_view_kmem,     &emb_view_locks,     &emb_view_events,
                                              &emb_view_counters, &emb_view_compare,   NULL };
