/* Lets readers follow a recording on disk while another thread writes it. The writer never waits for them. */
#pragma once

#include "base/emb-file.h"

typedef struct
{
  guint64 serial;
  guint64 perf_size;  /* in whole records */
  guint64 settled_ns; /* all events up to this time are in the files */
  gboolean is_last;
} EmbMark;

typedef struct
{
  EmbFile *perf;
  EmbFile *trace;    /* a trace.dat without its pages; NULL if there is none */
  GPtrArray *spools; /* for each CPU, an EmbFile with those pages, or NULL */

  /*< private >*/
  GMutex lock;
  GCond changed;
  EmbMark mark;
} EmbTail;

EmbTail *emb_tail_new (void);
EmbTail *emb_tail_ref (EmbTail *self);
void emb_tail_unref (EmbTail *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (EmbTail, emb_tail_unref)

/* The serial is set here. */
void emb_tail_publish (EmbTail *self, EmbMark mark);

/* Waits for a mark later than @mark, and replaces it. Returns FALSE if cancelled. */
gboolean emb_tail_wait (EmbTail *self, EmbMark *mark, GCancellable *cancellable);

/* One reader's place in a tail. */
typedef struct EmbFollower
{
  EmbTail *tail;
  EmbMark mark;
  gboolean (*wait) (struct EmbFollower *self); /* sets a later mark, unless the reader is to stop */
} EmbFollower;

/* To be called once all is delivered that the mark has settled. Returns FALSE at the end. */
static inline gboolean
emb_follower_advance (EmbFollower *self)
{
  return !self->mark.is_last && self->wait (self);
}

GPtrArray *emb_spools_new (void);

/* Where a trace.dat's pages from @cpu wait until they are joined to it. */
char *emb_spool_dup_path (const char *trace_path, guint cpu);

/* What a killed recorder has left beside the trace. */
GPtrArray *emb_spools_open (const char *trace_path);
