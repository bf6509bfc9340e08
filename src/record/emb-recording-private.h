/* emb-recording-start.c sets a recording up, and emb-recording.c runs it. */
#pragma once

#include "record/emb-outputs.h"
#include "record/emb-recording.h"
#include "record/emb-sampler.h"
#include "record/emb-tracer.h"

struct EmbRecording
{
  EmbSetup setup;
  EmbTail *tail;
  EmbTarget *target;
  EmbReplacedFiles replaced;
  GThread *thread;
  int wake;            /* an eventfd */
  gint is_stopping;    /* atomic */
  gint wants_snapshot; /* atomic */

  /* These pass to the thread. */
  EmbLink *link;
  EmbPlan plan;
  EmbProbes probes;
  EmbSampler sampler;
  EmbTracer *tracer;
  EmbPerfWriter *writer;
  EmbKeeper *keeper;
  EmbIds processes; /* descriptors of those whose end ends the recording; -1 once they have */
  guint64 start_ns;
  guint64 settled_ns;
  guint n_snapshots;
  GError *error;

  GMutex lock; /* also for the plan's remarks */
  EmbRecordingStatus status;
};

/* Opens everything, and lets the target run. */
gboolean emb_recording_set_up (EmbRecording *self, GCancellable *cancellable, GError **error);
