/* What a selection is compared with: another recording, or another part of the same. */
#pragma once

#include <gio/gio.h>

#include "analysis/emb-selection.h"

typedef struct
{
  gboolean is_set;
  EmbModel *model;        /* NULL for the same recording */
  const char *title;      /* of the other recording; from g_intern_string() */
  EmbSelection selection; /* of the same recording */
} EmbBaseline;

EmbBaseline emb_baseline_copy (const EmbBaseline *self);
void emb_baseline_clear (EmbBaseline *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (EmbBaseline, emb_baseline_clear)

/* The part of the baseline that corresponds to @selection of @model. In another recording, that is the same
 * stretch from its start, and the threads with the same names. Its event is EMB_ANY_TYPE if it has none that
 * measures the same. */
EmbSelection emb_baseline_select (const EmbBaseline *self, const EmbModel *model,
                                  const EmbSelection *selection);

/* Whether two events count the same thing, whatever their terms and modifiers. */
gboolean emb_event_names_agree (const char *a, const char *b);
