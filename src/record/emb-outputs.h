/* The files of a recording: their names, and what happens to those that are there already. */
#pragma once

#include "record/emb-setup.h"

/* NAME.trace.dat for NAME.perf.data, and the reverse. NULL for any other name. */
char *emb_path_dup_partner (const char *path);

/* The trace.dat that goes with a perf.data, whatever that is called. */
char *emb_path_dup_trace (const char *perf_path);

/* @folder/@stem.perf.data, with a number added if that recording exists. */
char *emb_path_dup_unused (const char *folder, const char *stem);

/* Fails if any file of such a recording exists: one that is left over would be opened together with it. */
gboolean emb_outputs_check_unused (const char *perf_path, GError **error);

/* Creates a file that is private to the user, and its folder if need be. Returns the descriptor, or -1. */
int emb_output_create (const char *path, GError **error);

/* Files that are about to be replaced wait under other names, until it is sure that recording has begun. */
typedef struct
{
  char *path;
  char *waiting_path;
} EmbReplaced;

typedef EMB_COLUMN (EmbReplaced) EmbReplacedFiles;

gboolean emb_outputs_move_aside (const char *perf_path, EmbReplacedFiles *files, GError **error);

/* Deletes them if they @are_replaced, and otherwise moves them back. Leaves @files empty. */
void emb_outputs_settle (EmbReplacedFiles *files, gboolean are_replaced);

/* Where recordings go when nobody has chosen a folder. */
char *emb_outputs_dup_default_folder (void);
