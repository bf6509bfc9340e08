/* The state of reading one perf.data, and the steps that share it:
 *
 *   bytes -> emb-perf-framing -> emb-perf-decode -> queue -> emb-perf-replay -> builder
 *        \-> emb-perf-scouts ---------------------/ */
#pragma once

#include "base/emb-reader.h"
#include "perf/emb-perf-batch.h"
#include "perf/emb-perf-merger.h"
#include "perf/emb-perf-stacks.h"
#include "perf/emb-perf-stat.h"

/* perf gives its off-CPU totals made-up times from here on. */
#define EMB_PERF_FIRST_FAKE_TIME 0xffffffff00000000U

/* A smaller file is read before any binary could be loaded. */
#define EMB_PERF_PREFETCH_FILE_SIZE 1000000

typedef struct EmbPerfCopier EmbPerfCopier;

typedef struct
{
  EmbBuilder *builder;
  EmbPerfCopier *copier; /* if there is one, it takes the records in place of the queue */
  gboolean big_endian;
  gboolean is_own; /* Emberline recorded it */
  EmbPerfEvents events;
  EmbPerfChains *chains;
  EmbPerfChainer chainer;
  EmbPerfLabels labels;
  EmbPerfQueue queue;
  EmbPerfMachine machine;
  EmbPerfStat stat;

  /* Progress */
  guint64 total_size; /* 0 for a stream */
  guint64 done_size;  /* of the files that have been read to their end */

  /* Order. Nothing that follows a FINISHED_ROUND is older than what preceded the one before it. */
  guint64 last_time_ns;
  guint64 newest_ns;
  guint64 round_ns;
  guint64 settled_ns;

  /* The kernel may report one loss both ways. */
  guint64 n_lost_records;
  guint64 n_lost_samples;

  /* Replay */
  EmbPerfBatches batches;
  EmbPerfStacks *stacks;
  EmbPerfEntries round; /* of which the samples have asked for their stacks */
  EmbPerfSpells spells; /* the rest of the round */
  gsize n_replayed;
  EmbEvent sample; /* is reused, because zeroing it takes as long as filling it in */
  guint32 n_cpus_available;
} EmbPerf;

/* The part of the progress bar that decoding takes; replaying takes the rest. */
#define EMB_PERF_DECODE_SHARE 0.45

/* Reads records to the end of @reader, stepping over damage. */
gboolean emb_perf_read_records (EmbPerf *self, EmbReader *reader, GError **error);

/* Acts on a record, or queues it. */
gboolean emb_perf_decode (EmbPerf *self, const EmbPerfRecord *record, GError **error);

gboolean emb_perf_decode_sample (EmbPerf *self, const EmbPerfRecord *record, guint32 slot, GError **error);

/* The part of that which any thread can do, for a record in a file. Returns whether @entry lacks nothing but
 * the id of @chain. */
gboolean emb_perf_preview_sample (const EmbPerf *self, const EmbPerfRecord *record, EmbPerfCallchain *chain,
                                  EmbPerfEntry *entry);

/* The same two for the kernel's other records. A thread that previews must have entered the labels'
 * `numbers`, and the machine must foresee the mappings that it finds. */
void emb_perf_decode_notice (EmbPerf *self, const EmbPerfRecord *record);
gboolean emb_perf_preview_notice (const EmbPerf *self, const EmbPerfRecord *record, EmbPerfEntry *entry);

EmbEvent emb_perf_describe_notice (const EmbPerf *self, const EmbPerfEntry *entry);

static inline void
emb_perf_note_time (EmbPerf *self, guint64 time_ns)
{
  if (time_ns != EMB_NO_TIME)
    {
      self->last_time_ns = time_ns;
      self->newest_ns = MAX (self->newest_ns, time_ns);
    }
}

/* Reads one of the sections that describe the recording. Returns whether it was sound. */
gboolean emb_perf_read_feature (EmbPerf *self, guint64 feature, GBytes *bytes);
gboolean emb_perf_wants_feature (guint64 feature);

/* Delivers the queued records up to @limit_ns. */
gboolean emb_perf_replay (EmbPerf *self, guint64 limit_ns, GError **error);

/* Gives @copier all there is in @file, and finishes it. */
gboolean emb_perf_read_for_copier (EmbPerfCopier *copier, EmbFile *file, const char *folder,
                                   GCancellable *cancellable, GError **error);

/* With an empty @attr, the ids are more of the last event's. */
void emb_perf_copier_add_event (EmbPerfCopier *self, EmbCursor attr, EmbCursor ids);
void emb_perf_copier_add_feature (EmbPerfCopier *self, guint64 feature, EmbCursor content);
gboolean emb_perf_copier_add_record (EmbPerfCopier *self, EmbPerf *perf, const EmbPerfRecord *record,
                                     GError **error);
gboolean emb_perf_copier_finish (EmbPerfCopier *self, const EmbPerf *perf, GError **error);
