/* What the parts of the digest share. */
#pragma once

#include "model/emb-digest.h"

void emb_digest_add_interrupt (EmbDigest *self, const EmbBrief *brief, EmbVisit *visit);

/* Adds the edges and chores of up to a handful of events, whose rows it is given. */
void emb_digest_add_payloads (EmbDigest *self, const EmbBrief *briefs, const EmbPlainRow *rows, gsize n);
