#pragma once

#include "render/emb-pen.h"
#include "render/emb-timeline.h"

void emb_timeline_paint (const EmbTimeline *self, const EmbPen *pen);
