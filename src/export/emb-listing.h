/* An annotation laid out in rows for reading: a source file, or instructions among their source lines. */
#pragma once

#include "analysis/emb-annotation.h"
#include "export/emb-sheet.h"

typedef enum
{
  EMB_LISTING_LINE,
  EMB_LISTING_INSTRUCTION,
  EMB_LISTING_REMARK,  /* a source line among instructions, or a gap */
  EMB_LISTING_HEADING, /* of a file or a block */
} EmbListingKind;

typedef struct
{
  EmbListingKind kind;
  const char *text;         /* one line; NULL if the source or the code is missing */
  const EmbPlaceCost *cost; /* NULL for a row without code */
  guint32 file, line;
  const EmbInstruction *instruction;
  guint32 jump; /* the row that it jumps to, or EMB_NO_ROW */
  guint lane;   /* of that jump's arrow, from 0 next to the code */
} EmbListingRow;

typedef struct
{
  guint64 heat;
  guint32 row;
} EmbHotRow;

typedef struct
{
  EmbAnnotation *annotation;
  gboolean is_assembly;
  EMB_COLUMN (EmbListingRow) rows;
  EMB_COLUMN (EmbHotRow) hot_rows; /* the hottest first */
  guint n_lanes;
  GStringChunk *texts;
} EmbListing;

/* One whole file or, if that was not found, its lines that have code. */
EmbListing *emb_listing_new_for_file (EmbAnnotation *annotation, guint32 file);

/* The function's lines in all its files. */
EmbListing *emb_listing_new_for_lines (EmbAnnotation *annotation, gboolean with_headings);

/* @with_remarks interleaves the source, and heads the blocks. */
EmbListing *emb_listing_new_for_code (EmbAnnotation *annotation, gboolean with_remarks);

void emb_listing_free (EmbListing *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (EmbListing, emb_listing_free)

/* What a row costs, and what it calls, in one line; or NULL for a row without cost. */
char *emb_listing_describe_row (const EmbListing *self, const EmbListingRow *row);

/* Takes @self. */
EmbSheet *emb_listing_to_sheet (EmbListing *self);
