/* What each source line and instruction of a function costs.
 *
 * A sample counts as the function's own (`self`) at one line and one instruction, so both add up to what the
 * call tree says. It counts towards the `total` of each place through which its stack passes, once: a call,
 * inlined or not, has the cost of what it called. */
#pragma once

#include "analysis/emb-tally.h"
#include "symbols/emb-disassembler.h"
#include "symbols/emb-image.h"
#include "symbols/emb-source-text.h"

#define EMB_NO_INSTRUCTION G_MAXUINT32

typedef struct
{
  EmbWeight self;
  EmbWeight total;
  guint32 callee; /* the function that most of the rest went to, or 0 */
} EmbPlaceCost;

typedef struct
{
  const char *path;    /* as compiled; NULL for the first file, which stands for code without a line */
  EmbSourceText *text; /* NULL if it was not found */
  gboolean is_newer;   /* than the binary, so its lines may have moved */
  gboolean is_own;     /* it has lines of the function, and not only of what was inlined into that */
} EmbAnnotatedFile;

typedef struct
{
  guint32 file;
  guint32 line;
  EmbPlaceCost cost;
} EmbAnnotatedLine;

typedef struct
{
  guint64 address; /* as the binary's symbols have it; without the binary, as recorded */
  guint32 block;
  const char *text;     /* NULL without the machine code */
  const char *target;   /* the name of what it calls or jumps to, or NULL */
  gboolean is_indirect; /* a call whose target is only known from the samples: the commonest is named */
  guint32 jump;         /* the instruction that it jumps to, or EMB_NO_INSTRUCTION */
  guint32 file, line;   /* of the innermost function there */
  const char *inlined;  /* that function, if it is not the one annotated */
  guint32 own_file, own_line;
  gboolean follows_gap; /* other functions' code before it is left out */
  EmbPlaceCost cost;
} EmbInstruction;

/* One symbol's code: the function itself, or one that it was inlined into. */
typedef struct
{
  guint32 holder;
  guint64 start;
  guint64 period;
} EmbCodeBlock;

typedef struct
{
  EmbModel *model;
  guint32 function;
  const EmbEventType *type;
  EmbWeight self, total;
  guint64 whole; /* the periods of the whole selection */

  EMB_COLUMN (EmbAnnotatedFile) files;
  EMB_COLUMN (EmbAnnotatedLine) lines; /* that have code, by file and line */
  EMB_COLUMN (EmbCodeBlock) blocks;
  EMB_COLUMN (EmbInstruction) instructions; /* the costliest block first, and by address */
  gboolean has_lines;
  gboolean has_code;
  const char *code_problem; /* why there is no machine code, as a sentence */
  GStringChunk *texts;
} EmbAnnotation;

/* Keeps the binaries that were last annotated open. Any thread may use it. */
typedef struct EmbAnnotator EmbAnnotator;

EmbAnnotator *emb_annotator_new (void);
EmbAnnotator *emb_annotator_ref (EmbAnnotator *self);
void emb_annotator_unref (EmbAnnotator *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (EmbAnnotator, emb_annotator_unref)

/* Incomplete once cancelled. */
EmbAnnotation *emb_annotate (EmbAnnotator *annotator, EmbModel *model, const EmbSelection *selection,
                             guint32 function, const EmbSourceOptions *options, GCancellable *cancellable);
EmbAnnotation *emb_annotation_ref (EmbAnnotation *self);
void emb_annotation_unref (EmbAnnotation *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (EmbAnnotation, emb_annotation_unref)

/* How hot a place is: its own cost or, in a function that does little but call, its total. */
guint64 emb_annotation_get_heat (const EmbAnnotation *self, const EmbPlaceCost *cost);

/* Whether the recording has addresses in binaries, and not only names. */
gboolean emb_model_has_code (const EmbModel *model);
