#include "app/emb-view.h"

extern const EmbViewKind emb_view_flames, emb_view_counters;

const EmbViewKind *const emb_view_kinds[] = { &emb_view_flames, &emb_view_counters, NULL };
