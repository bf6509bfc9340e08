/* Checks a ring-buffer page, because kbuffer trusts every length in it. */
#pragma once

#include "base/emb-cursor.h"

typedef struct
{
  guint64 first_stamp;
  guint64 last_stamp;
  gsize sound_size;   /* bytes of events that are safe to walk */
  gsize damaged_size; /* bytes after those that should have been events */
  gboolean follows_loss;
  guint64 n_lost; /* 0 if not stored */
} EmbTracePage;

/* @bytes may be less than a page, where the file ends early. */
EmbTracePage emb_trace_page_check (EmbCursor bytes, gsize page_size, guint long_size);

/* Rewrites the page's length so that kbuffer sees the sound events, and nothing else. */
void emb_trace_page_seal (const EmbTracePage *self, guint8 *bytes, gboolean big_endian, guint long_size);
