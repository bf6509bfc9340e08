#include "app/emb-view.h"

extern const EmbViewKind emb_view_flames;

const EmbViewKind *const emb_view_kinds[] = { &emb_view_flames, NULL };
