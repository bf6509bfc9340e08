/* Copies the probes' records from their rings into the file. It belongs to the reader thread. */
#pragma once

#include <poll.h>

#include "base/emb-map.h"
#include "record/emb-keeper.h"
#include "record/emb-probes.h"
#include "record/emb-ring.h"

typedef struct
{
  EmbRing ring;
  gint32 cpu;
  gsize probe; /* one that writes to the ring, and has not hung up */
} EmbCpuRing;

typedef struct
{
  const EmbProbes *probes;
  const EmbSetup *setup;
  EmbPerfWriter *writer; /* these two are set before the first read */
  EmbKeeper *keeper;
  EMB_COLUMN (EmbCpuRing) rings;
  guint64 n_samples;
  guint64 n_lost;

  /*< private >*/
  EmbMap processes; /* that have had samples */
} EmbSampler;

/* Maps a ring for each CPU and direction. Clear @self even after a failure. */
gboolean emb_sampler_open (EmbSampler *self, const EmbProbes *probes, const EmbSetup *setup, GError **error);
void emb_sampler_clear (EmbSampler *self);

/* Fills in an entry for each ring, and later takes note of what poll() said in them. */
void emb_sampler_prepare_poll (const EmbSampler *self, struct pollfd *fds);
void emb_sampler_check_poll (EmbSampler *self, const struct pollfd *fds);

/* Reads the forward rings and, for a snapshot, the backward ones. */
void emb_sampler_drain (EmbSampler *self, gboolean is_snapshot);

/* After the last read: adds the losses that no record came to tell of. */
void emb_sampler_count_losses (EmbSampler *self);
