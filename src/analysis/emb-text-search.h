/* Seeks one text in many events, whatever its case. It belongs to one thread.
 *
 * Wording an event takes far longer than reading it, and most events are like an earlier one in all but their
 * time. So a search remembers its verdicts. */
#pragma once

#include "model/emb-model.h"

typedef struct EmbTextSearch EmbTextSearch;

/* @text is not empty. */
EmbTextSearch *emb_text_search_new (const char *text);
void emb_text_search_free (EmbTextSearch *self);

/* @name is interned, or NULL. */
gboolean emb_text_search_in_name (EmbTextSearch *self, const char *name);

/* In the label of the innermost one of @stack. */
gboolean emb_text_search_in_function (EmbTextSearch *self, const EmbModel *model, guint32 stack);

/* @format must outlive the search. */
gboolean emb_text_search_in_wording (EmbTextSearch *self, const EmbFormat *format, const EmbCursor *payload);
