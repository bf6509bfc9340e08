/* What a reader of the numbers should know about a recording, in words, each with its remedy. */
#pragma once

#include "analysis/emb-binaries.h"

typedef enum
{
  EMB_NOTE_DAMAGE, /* part of the file could not be read */
  EMB_NOTE_GAP,    /* events are missing from the results */
  EMB_NOTE_STACKS, /* stacks or their names are incomplete */
  EMB_NOTE_REMARK,
} EmbNoteKind;

typedef struct
{
  EmbNoteKind kind;
  char *problem;
  char *remedy;
  gboolean is_about_binaries; /* it sums up what the list of binaries says one by one */
} EmbNote;

/* Returns EmbNotes, the gravest first. */
GPtrArray *emb_notes_new (const EmbModel *model);

/* The same for one who has the model's @uses already. */
GPtrArray *emb_notes_new_with (const EmbModel *model, const EmbBinaryUses *uses);
