/* Which functions of two recordings are the same, though the program was rebuilt or renamed in between. */
#pragma once

#include "analysis/emb-significance.h"
#include "model/emb-model.h"

typedef struct
{
  EmbModel *joint; /* has only binaries and functions, each of them once for both recordings */
  guint32 *functions[EMB_N_SIDES]; /* for each of a recording's own, the joint one */
  guint8 *ignores_inlines;         /* for each joint binary: only one recording could see them */
} EmbMatching;

EmbMatching emb_match_functions (EmbModel *const models[EMB_N_SIDES]);
void emb_matching_clear (EmbMatching *self);

/* @name without what a compiler adds to copies and parts of a function: ".isra.0", " [clone .cold]". */
char *emb_name_without_clone_suffix (const char *name);
