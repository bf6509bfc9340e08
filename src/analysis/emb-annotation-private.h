/* The state of annotating one function, and the steps that share it:
 *
 *   emb-annotator opens binaries; emb-annotation-code lists their lines and instructions; emb-annotation
 *   shares the samples out among those. */
#pragma once

#include "analysis/emb-annotation.h"
#include "base/emb-map.h"

/* Where a frame is in the annotation. */
typedef struct
{
  guint32 instruction;
  guint32 first_line, n_lines; /* in `site_lines`, the innermost first */
} EmbSite;

typedef struct
{
  guint32 first, end; /* its disassembled instructions */
  guint64 end_address;
} EmbBlockRange;

typedef struct
{
  EmbAnnotation *result;
  const EmbModel *model;
  EmbAnnotator *annotator;
  EmbFinder finder;
  const EmbSourceOptions *options;

  /* Each holds an index plus one. */
  EmbMap sites_by_frame, blocks_by_start, lines_by_place, bare_instructions;

  GHashTable *files_by_path; /* an index */
  GHashTable *names;         /* demangled, by the pointer to the raw one */
  EMB_COLUMN (EmbSite) sites;
  EmbColumn32 site_lines;
  EMB_COLUMN (EmbBlockRange) ranges; /* by block */
  EmbColumn64 targets;               /* by instruction: the address that it jumps to, or 0 */
  EMB_COLUMN (guint8) is_own;        /* by instruction */
} EmbAnnotating;

/* Between these two, the images that the third returns stay open. */
void emb_annotator_lock (EmbAnnotator *self);
void emb_annotator_unlock (EmbAnnotator *self);

/* NULL for code that has no file. */
EmbImage *emb_annotator_get_image (EmbAnnotator *self, const EmbModel *model, guint32 binary);

/* @holder is the frame's outermost function. The result is valid until the next call. */
const EmbSite *emb_annotating_get_site (EmbAnnotating *self, guint32 frame, guint32 holder);

/* Puts lines and instructions in order, and links the jumps. */
void emb_annotating_finish (EmbAnnotating *self);
