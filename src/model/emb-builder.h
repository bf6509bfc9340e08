/* The one way into a model. A reader interns what it finds and delivers events in time order; the builder
 * stores them and passes them on to whoever listens. It belongs to the loading thread. */
#pragma once

#include "base/emb-trie.h"
#include "model/emb-cpu-tracker.h"
#include "model/emb-event.h"
#include "model/emb-row-writer.h"
#include "model/emb-tid-map.h"

typedef struct
{
  guint32 kinds; /* a bit for each EmbEventKind that `event` wants */
  void (*event) (const EmbEvent *event, gpointer data);
  void (*progress) (double fraction, gpointer data); /* negative while no end is in sight; may be NULL */
  void (*pause) (gpointer data);                     /* a stream has delivered all it can for now */
  gpointer data;
  GCancellable *cancellable;
  void (*yield) (guint64 time_ns, gpointer data); /* lets other files catch up to that time */
  gboolean keeps_input;                           /* a piped perf.data is copied, so that it can be saved */
  gboolean wants_only_threads;                    /* their periods, and not waits, rows, slices or CPUs */
  guint64 excerpt_size;                           /* if not 0, reading ends after about so many bytes */
} EmbListener;

typedef struct
{
  EmbModel *model;
  EmbListener listener;
  EmbWorkers *workers; /* for the readers too */
  EmbCpuTracker tracker;
  struct EmbThreadTracker *threads;
  struct EmbSchedDecoder *sched;
  guint64 turn_ends_ns; /* later events wait for other files; EMB_NO_TIME if there are none */

  guint64 n_rows; /* that have been delivered */
  gboolean has_times;

  /* A small gzip file must not fill the memory with records. Those of all files count against the bytes of
   * all. */
  gboolean has_gzip;
  guint64 n_input_bytes;  /* of plain files, and of the streams that have ended */
  GSList *open_positions; /* for each other stream, a pointer to the guint64 of how much has been read */
  guint64 n_pending;      /* records that the reader holds back */

  guint64 last_serial; /* changes whenever a thread becomes another task */

  /*< private >*/
  EmbTrie stack_ids;
  EMB_COLUMN (EmbMap) frame_ids; /* for each binary */
  EmbRowWriter rows;
  EMB_COLUMN (guint8) audiences; /* for each type, who wants its rows; 0 before the first */
  struct EmbSlicer *slicer;
  struct EmbResourceTracker *resources;
  struct EmbPayloads *payloads;
  EmbMap task_ids;
  EmbTidMap current_tasks;
} EmbBuilder;

EmbBuilder *emb_builder_new (const EmbListener *listener);
void emb_builder_free (EmbBuilder *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (EmbBuilder, emb_builder_free)

/* The texts in @type and @binary must have been interned. */
gboolean emb_builder_add_type (EmbBuilder *self, EmbEventType type, guint16 *index, GError **error);

guint32 emb_builder_add_binary (EmbBuilder *self, EmbBinary binary);
guint32 emb_builder_intern_frame (EmbBuilder *self, guint32 binary, guint64 offset);
guint32 emb_builder_intern_stack (EmbBuilder *self, guint32 parent, guint32 frame);

/* A named frame is known by its name, and any other by its offset. */
static inline guint64
emb_frame_get_key (const EmbFrame *frame)
{
  return frame->name != NULL ? emb_mix ((guintptr) frame->name) : frame->offset;
}

/* These return 0 for what is yet to be interned. They and the two that prefetch for them are safe on any
 * core while the loading thread waits. */
static inline guint32
emb_builder_find_frame (const EmbBuilder *self, const EmbFrame *frame)
{
  guint32 id = emb_map_get (&self->frame_ids.at[frame->binary], emb_frame_get_key (frame));

  return frame->name == NULL || self->model->frames.at[id].name == frame->name ? id : 0;
}

static inline guint32
emb_builder_find_stack (const EmbBuilder *self, guint32 parent, guint32 frame)
{
  return emb_trie_find (&self->stack_ids, &self->model->stacks, parent, frame);
}

static inline G_ALWAYS_INLINE void
emb_builder_prefetch_frame (const EmbBuilder *self, const EmbFrame *frame)
{
  emb_map_prefetch (&self->frame_ids.at[frame->binary], emb_frame_get_key (frame));
}

static inline G_ALWAYS_INLINE void
emb_builder_prefetch_stack (const EmbBuilder *self, guint32 parent, guint32 frame)
{
  __builtin_prefetch (&self->model->stacks.at[parent + 1]);
  emb_trie_prefetch (&self->stack_ids, parent, frame);
}

/* The thread after giving it the interned name @comm, or none. @pid may be EMB_NO_ID, which keeps what is
 * known of it. */
guint32 emb_builder_name_task (EmbBuilder *self, gint32 pid, gint32 tid, const char *comm);

/* The thread under its present name; 0 if it is new. */
static inline guint32
emb_builder_find_task (EmbBuilder *self, gint32 tid)
{
  return emb_tid_map_get (&self->current_tasks, tid);
}

/* The same, but adds a new one. */
static inline guint32
emb_builder_get_task (EmbBuilder *self, gint32 pid, gint32 tid)
{
  guint32 id = emb_builder_find_task (self, tid);

  if (G_LIKELY (id != 0 && (pid == EMB_NO_ID || self->model->tasks.at[id].pid == pid)))
    return id;
  return emb_builder_name_task (self, pid, tid, self->model->tasks.at[id].comm);
}

/* The stack that stands in for the callers of one that was cut off. */
guint32 emb_builder_get_truncated_root (EmbBuilder *self);

/* A frame that the recording knows by its interned @name. */
guint32 emb_builder_intern_named_frame (EmbBuilder *self, guint32 binary, const char *name);

/* Stores a sample or a trace event, and tells the listener. */
void emb_builder_deliver_row (EmbBuilder *self, EmbEvent *event);

/* Does what delivering each sample would, or else returns FALSE and leaves them to the caller. The actors
 * must have their types. They and the rows must last as a digest does. */
gboolean emb_builder_deliver_samples (EmbBuilder *self, const EmbSampleSpell *spell);

/* For a type of which one event has been delivered: fills in what follows from the routine's readers. Returns
 * whether such events may be added to digests. */
gboolean emb_builder_complete_routine (const EmbBuilder *self, EmbRoutine *routine);

/* Gives the spell's actors their tasks, but for new ones. Returns FALSE if it does not follow on from what
 * has been delivered.
 */
gboolean emb_builder_fits_spell (EmbBuilder *self, EmbDigest *digest, const EmbSpell *spell);

/* For one that does, and that renames no task, once its new tasks have been named: does what delivering its
 * events would. @blank has what all the reader's events have in common. */
void emb_builder_deliver_spell (EmbBuilder *self, EmbDigest *digest, const EmbSpell *spell,
                                const EmbEvent *blank);

/* Sends the spells so far to other cores. A digest must last until the second call after its last spell, or
 * until a flush. */
void emb_builder_dispatch (EmbBuilder *self);

/* Waits for the cores that write into the model. */
void emb_builder_flush (EmbBuilder *self);

/* The same as for a row, with an event of any kind. */
void emb_builder_deliver (EmbBuilder *self, EmbEvent *event);

/* Sets the payload of a row from its span. The bytes last until the next call. */
void emb_builder_fetch_payload (EmbBuilder *self, EmbEvent *event, gboolean big_endian);

/* Widens the recording's range of time. */
static inline void
emb_builder_take_in_time (EmbBuilder *self, guint64 time_ns)
{
  self->model->start_ns = self->has_times ? MIN (self->model->start_ns, time_ns) : time_ns;
  self->model->end_ns = MAX (self->model->end_ns, time_ns);
  self->has_times = TRUE;
}

/* Readers call this every few thousand events. Returns FALSE if they are to stop. */
gboolean emb_builder_progress (EmbBuilder *self, double fraction, GError **error);

/* Closes whatever is still open, once all files have been read. */
void emb_builder_finish (EmbBuilder *self);

EmbModel *emb_builder_snapshot (EmbBuilder *self);

/* Readers call this before anything that an event changes. */
static inline void
emb_builder_await (EmbBuilder *self, guint64 time_ns)
{
  if (G_UNLIKELY (time_ns > self->turn_ends_ns))
    self->listener.yield (time_ns, self->listener.data);
}

/* Readers ask this as they go, and then finish as if the file ended there. */
static inline gboolean
emb_builder_has_enough (EmbBuilder *self, guint64 n_read_bytes)
{
  if (self->listener.excerpt_size != 0 && n_read_bytes > self->listener.excerpt_size)
    self->model->info.is_excerpt = TRUE;
  return self->model->info.is_excerpt;
}

static inline gboolean
emb_builder_is_heard (const EmbBuilder *self, EmbEventKind kind)
{
  return (self->listener.kinds >> kind & 1) != 0;
}

static inline void
emb_builder_count_flaw (EmbBuilder *self, EmbFlaw flaw, guint64 count)
{
  guint64 *total = &self->model->quality.counts[flaw];

  if (!g_uint64_checked_add (total, *total, count))
    *total = G_MAXUINT64;
}
