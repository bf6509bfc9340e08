/* The tracks and events of a trace JSON file. emb-trace-json says what goes on them. */
#pragma once

#include <stdio.h>

#include "analysis/emb-selection.h"
#include "base/emb-map.h"

/* Slices on one track must nest, so a thread has a track for each kind of them. */
typedef struct
{
  gint32 pid, tid;
} EmbJsonTrack;

typedef struct
{
  const EmbModel *model;
  const EmbSelection *selection;
  GCancellable *cancellable;
  FILE *out;

  /*< private >*/
  GString *line;
  gboolean has_events;
  EmbMap processes, threads; /* that have been named */
  GHashTable *tracks;
  gint32 n_made_up;
} EmbJsonTrace;

void emb_json_trace_begin (EmbJsonTrace *self);
void emb_json_trace_end (EmbJsonTrace *self);

/* Whether there is no use in going on. */
gboolean emb_json_trace_has_failed (const EmbJsonTrace *self);

/* The first @kind that a thread is asked for gets the track with its own tid. A NULL @kind is that track. */
EmbJsonTrack emb_json_trace_get_thread (EmbJsonTrace *self, const EmbTask *task, const char *kind);

/* A track that is no thread, in the process @pid or, if that is EMB_NO_ID, among those of the machine. */
EmbJsonTrack emb_json_trace_get_track (EmbJsonTrace *self, gint32 pid, const char *name);

/* Cut to the selected range. */
void emb_json_trace_add_slice (EmbJsonTrace *self, EmbJsonTrack track, const char *category, const char *name,
                               guint64 start_ns, guint64 end_ns);

/* @details may be NULL. */
void emb_json_trace_add_instant (EmbJsonTrace *self, EmbJsonTrack track, const char *name, guint64 time_ns,
                                 const char *details);
void emb_json_trace_add_value (EmbJsonTrace *self, gint32 pid, const char *name, guint64 time_ns,
                               double value);

/* Writes the samples of @type as nested slices. */
void emb_json_trace_add_flame_chart (EmbJsonTrace *self, guint16 type);
