/* All that is known about the code of one program, library or JIT, from files that match it. */
#pragma once

#include "symbols/emb-dwarf.h"
#include "symbols/emb-jit.h"
#include "symbols/emb-unwind-rule.h"

typedef struct EmbImage EmbImage;

/* The texts live as long as the image. */
typedef struct
{
  const char *symbol; /* raw; NULL if there is none */
  guint64 start;      /* the address of a function that has no symbol; 0 if that is unknown too */
  EmbSourcePlace source;
} EmbPlace;

EmbImage *emb_image_load (const EmbFinder *finder, const EmbBinary *binary);
void emb_image_free (EmbImage *self);

/* Also gives the file that the names come from, or NULL. */
EmbSymbolStatus emb_image_get_status (const EmbImage *self, const char **source);

/* Empty unless the image is a jitdump. */
const EmbJitLoads *emb_image_get_loads (const EmbImage *self);

/* These take offsets as frames have them, and are safe on any thread. */
EmbPlace emb_image_find_place (EmbImage *self, guint64 offset, gboolean with_inlines);
const EmbUnwindRule *emb_image_find_rule (EmbImage *self, guint64 offset);
/* Whether this is just past the entry point, which has no rule in the dynamic loader. */
gboolean emb_image_is_entry (const EmbImage *self, guint64 offset);

/* Whether this is a PLT stub, for which some linkers write no rule. */
gboolean emb_image_is_stub (const EmbImage *self, guint64 offset);

/* Whether this is where aarch64 returns from a signal handler, for which its vDSO has no rule. */
gboolean emb_image_is_signal_return (const EmbImage *self, guint64 offset);
