/* What one window knows: the model, the selection with its history, and the latest answer for them.
 *
 * Views never analyse the recording. They change the document, and redraw on its signals:
 *   selection-changed  at once
 *   answer-changed     when a worker has caught up
 *   subject-changed    the inspector is to show something else
 *   view-requested (name)  that view is to come to the front
 *   plot-requested (field)  the timeline is to chart that field of an event
 *   hint (text)        what is under the pointer; NULL for nothing */
#pragma once

#include "analysis/emb-answer.h"

#define EMB_TYPE_DOCUMENT (emb_document_get_type ())
G_DECLARE_FINAL_TYPE (EmbDocument, emb_document, EMB, DOCUMENT, GObject)

typedef enum
{
  EMB_SUBJECT_PLAIN,  /* `function`; or a stretch of one track; or with neither the selection as a whole */
  EMB_SUBJECT_ROW,    /* the event `row`, which happened at `start_ns` */
  EMB_SUBJECT_WAIT,   /* the wait of `task` that is under way at `start_ns` */
  EMB_SUBJECT_MOMENT, /* a stretch of `task` or `cpu` to jump to, which may have no length */
} EmbSubjectKind;

/* What the inspector explains, and the other views mark. */
typedef struct
{
  guint32 function;
  guint32 task;
  gint32 cpu; /* -1 if the stretch was picked on its thread's track */
  guint64 start_ns, end_ns;
  EmbSubjectKind kind;
  gsize row;
  guint64 track; /* the timeline's key of the track that a stretch is on, */
  guint level;   /* and how deeply it is nested there */
} EmbSubject;

EmbDocument *emb_document_new (EmbModel *model);

/* Takes a later snapshot of the same recording. */
void emb_document_set_model (EmbDocument *self, EmbModel *model);

/* NULL until the first one is ready. */
EmbAnswer *emb_document_get_answer (EmbDocument *self);

/* Whether the answer is behind the question. */
gboolean emb_document_is_busy (EmbDocument *self);

const EmbSelection *emb_document_get_selection (EmbDocument *self);

/* A draft, as during a drag, is answered but leaves no trace in the history. */
void emb_document_select (EmbDocument *self, const EmbSelection *selection, gboolean is_draft);
void emb_document_select_range (EmbDocument *self, guint64 start_ns, guint64 end_ns, gboolean is_draft);

/* Narrows the selection to one thread or CPU, or widens it again if it is that already. */
void emb_document_toggle_thread (EmbDocument *self, gint32 tid);
void emb_document_toggle_cpu (EmbDocument *self, gint32 cpu);

/* Adds a filter to the selection, unless it is the last one already. */
void emb_document_add_filter (EmbDocument *self, EmbStackFilter filter);

/* @steps is -1 for back and 1 for forward. */
gboolean emb_document_can_go (EmbDocument *self, int steps);
void emb_document_go (EmbDocument *self, int steps);

void emb_document_set_inverted (EmbDocument *self, gboolean is_inverted);
void emb_document_set_merges_threads (EmbDocument *self, gboolean merges_threads);
void emb_document_set_split (EmbDocument *self, EmbSplit split);

const EmbSubject *emb_document_get_subject (EmbDocument *self);
void emb_document_inspect (EmbDocument *self, EmbSubject subject);

/* Makes @function the subject, and shows its source. */
void emb_document_open_function (EmbDocument *self, guint32 function);

/* @name is that of an EmbViewKind. If the recording cannot fill it yet, it shows as soon as it can. */
void emb_document_show_view (EmbDocument *self, const char *name);

/* Compares the selection with another recording, and shows the comparison. A NULL @model ends it. */
void emb_document_set_baseline (EmbDocument *self, EmbModel *model, const char *title);

/* Compares later selections of this recording with the present one. */
void emb_document_keep_as_baseline (EmbDocument *self);

/* `selection-changed` tells when it changes, too. */
const EmbBaseline *emb_document_get_baseline (EmbDocument *self);

void emb_document_request_plot (EmbDocument *self, guint field_id);
void emb_document_hint (EmbDocument *self, const char *text);
