/* Which rows of a sheet are shown, and in what order: sorting, searching, and opening a tree. */
#pragma once

#include "base/emb-map.h"
#include "export/emb-sheet.h"

#define EMB_NO_COLUMN G_MAXUINT

typedef enum
{
  EMB_BRANCH_CLOSED = 1,
  EMB_BRANCH_OPEN,
} EmbBranch;

typedef struct
{
  guint column; /* EMB_NO_COLUMN keeps the sheet's own order */
  gboolean is_descending;

  /* Keeps the rows with this in a titled text column, in any case, and those above them in a tree. */
  char *search;

  /* From a row's key to an EmbBranch. Other branches are closed, unless a search found something in them. */
  EmbMap branches;
  gboolean opens_all;
} EmbArrangement;

EmbArrangement emb_arrangement_copy (const EmbArrangement *self);
void emb_arrangement_clear (EmbArrangement *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (EmbArrangement, emb_arrangement_clear)

typedef struct
{
  guint32 n_rows;
  EmbColumn32 rows; /* empty if the rows are all there, in their own order */
} EmbOrder;

/* Incomplete once cancelled. */
EmbOrder emb_sheet_arrange (const EmbSheet *sheet, const EmbArrangement *arrangement,
                            GCancellable *cancellable);
void emb_order_clear (EmbOrder *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (EmbOrder, emb_order_clear)

/* EMB_NO_ROW beyond the end. */
guint32 emb_order_get_row (const EmbOrder *self, guint32 position);

/* Names a row across sheets: its id, mixed with those above it in a tree. */
guint64 emb_sheet_get_key (const EmbSheet *sheet, guint32 row);

/* The position of the row with that id and key, or EMB_NO_ROW. The position @guess is tried first. */
guint32 emb_order_find (const EmbOrder *self, const EmbSheet *sheet, guint64 id, guint64 key, guint32 guess);
