/* Counts of what was lost, cut off, skipped or damaged. analysis/emb-notes.c puts them into words. */
#pragma once

#include <glib.h>

typedef enum
{
  /* Damage */
  EMB_FLAW_UNFINISHED, /* the recorder never completed the file */
  EMB_FLAW_CUT_SHORT,  /* the count is of missing bytes, or 1 if their number is unknown */
  EMB_FLAW_GREW,       /* the count is of the bytes added while it was read */
  EMB_FLAW_DAMAGED_BYTES,
  EMB_FLAW_UNREAD_LINES,
  EMB_FLAW_DAMAGED_RECORDS,
  EMB_FLAW_DAMAGED_METADATA,
  EMB_FLAW_MISSING_PARTS,
  EMB_FLAW_GUESSED_CPUS,

  /* Shortcomings of a sound file */
  EMB_FLAW_LOST_EVENTS,
  EMB_FLAW_LOST_UNCOUNTED,  /* places where an unknown number of events was lost */
  EMB_FLAW_DROPPED_SAMPLES, /* by the sampling hardware, whatever room the buffer had */
  EMB_FLAW_OVERWRITTEN,     /* places where a flight recorder kept nothing */
  EMB_FLAW_ABSENT_LINES,    /* events that a text's header announces, and the text lacks */
  EMB_FLAW_DOUBTFUL_HEADING,
  EMB_FLAW_UNKNOWN_IDS,
  EMB_FLAW_UNKNOWN_READINGS,
  EMB_FLAW_UNKNOWN_RECORDS,
  EMB_FLAW_AUX_BYTES,
  EMB_FLAW_THROTTLED,
  EMB_FLAW_TRUNCATED_STACKS,
  EMB_FLAW_STACK_COPY_ENDED,
  EMB_FLAW_NO_UNWIND_RULE,
  EMB_FLAW_NOT_UNWOUND, /* on a kind of machine that has no unwinder */
  EMB_FLAW_MIXED_CLOCKS,

  EMB_N_FLAWS
} EmbFlaw;

#define EMB_LAST_DAMAGE_FLAW EMB_FLAW_GUESSED_CPUS

typedef struct
{
  guint64 counts[EMB_N_FLAWS];
  guint64 first_unread_line;
} EmbQuality;

static inline gboolean
emb_quality_is_damaged (const EmbQuality *self)
{
  for (int flaw = 0; flaw <= EMB_LAST_DAMAGE_FLAW; flaw++)
    if (self->counts[flaw] > 0)
      return TRUE;
  return FALSE;
}
