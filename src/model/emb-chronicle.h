/* A thread's closed periods and waits while it is being read. Other cores write them down. */
#pragma once

#include "base/emb-conveyor.h"
#include "model/emb-threads.h"

typedef struct EmbChronicle EmbChronicle;

/* What all chronicles are written through. */
typedef struct
{
  EmbConveyor periods, waits;
} EmbChronicler;

typedef struct
{
  EmbChronicle *chronicle;
  guint64 end_ns;
  EmbStoredPeriod period;
} EmbPeriodEntry;

typedef struct
{
  EmbChronicle *chronicle;
  gsize first_period;
  EmbStoredWait wait;
} EmbWaitEntry;

EmbChronicler emb_chronicler_new (EmbWorkers *workers);
void emb_chronicler_clear (EmbChronicler *self);
void emb_chronicler_flush (EmbChronicler *self);

EmbChronicle *emb_chronicle_new (guint64 start_ns);

/* The chronicler must have been flushed or cleared. */
void emb_chronicle_free (EmbChronicle *self);

/* The same. The result borrows its columns. */
EmbThreadPast emb_chronicle_get_past (const EmbChronicle *self);
