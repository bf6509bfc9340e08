/* Makes the model's functions of raw names. Those are gathered first, so that all cores can word them. */
#pragma once

#include "base/emb-map.h"
#include "model/emb-model.h"

/* Set `model`, and zero the rest. */
typedef struct
{
  EmbModel *model;
  EmbColumn32 functions; /* for each name that is settled, by its number less one */

  /*< private >*/
  EMB_COLUMN (struct EmbNamerBinary) binaries;
  EMB_COLUMN (struct EmbNewName) new_names;
  EmbMap function_ids;
} EmbNamer;

void emb_namer_clear (EmbNamer *self);

/* Returns a number for @symbol, which is known by its pointer. Code without one goes by its @start, which may
 * be 0. */
guint32 emb_namer_add (EmbNamer *self, guint32 binary, const char *symbol, guint64 start);

/* Gives the new names their functions, in order. */
void emb_namer_settle (EmbNamer *self);

/* The name that a model gives the function with the raw name @symbol. */
char *emb_demangle (const char *symbol);
