#include "app/emb-document.h"

#include "analysis/emb-measure.h"
#include "base/emb-background.h"
#include "base/emb-pages.h"

/* Longer than the pauses between the answers of a drag. */
#define SWEEP_DELAY_MS 50

struct _EmbDocument
{
  GObject parent_instance;
  EmbQuestion question;
  EmbAnswer *answer;
  EmbSubject subject;
  GArray *history; /* of EmbSelection */
  guint position;
  GCancellable *job;    /* NULL while no worker runs */
  gboolean is_outdated; /* the question has changed since the worker began */
  gboolean has_chosen_type;
  guint sweep_source;
};

G_DEFINE_FINAL_TYPE (EmbDocument, emb_document, G_TYPE_OBJECT)

enum
{
  SIGNAL_SELECTION_CHANGED,
  SIGNAL_ANSWER_CHANGED,
  SIGNAL_SUBJECT_CHANGED,
  SIGNAL_VIEW_REQUESTED,
  SIGNAL_PLOT_REQUESTED,
  SIGNAL_HINT,
  N_SIGNALS
};

static guint signals[N_SIGNALS];

typedef struct
{
  EmbQuestion question;
  EmbAnswer *previous;
} Job;

static void
job_free (gpointer data)
{
  Job *job = data;

  emb_question_clear (&job->question);
  g_clear_pointer (&job->previous, emb_answer_unref);
  g_free (job);
}

static void
answer_in_thread (GTask *task, gpointer source, gpointer data, GCancellable *cancellable)
{
  const Job *job = data;
  EmbAnswer *answer = emb_answer_new (&job->question, job->previous, cancellable);

  g_task_return_pointer (task, answer, answer != NULL ? (GDestroyNotify) emb_answer_unref : NULL);
}

static void
sweep_in_thread (GTask *task, gpointer source, gpointer data, GCancellable *cancellable)
{
  emb_release_free_pages ();
  g_task_return_boolean (task, TRUE);
}

/* Each thread allocates from a heap of its own, so what one answer has freed is of little use to the next. */
static void
sweep (gpointer data)
{
  g_autoptr (GTask) task = g_task_new (NULL, NULL, NULL, NULL);

  EMB_DOCUMENT (data)->sweep_source = 0;
  emb_task_run_in_background (task, sweep_in_thread);
}

static void ask (EmbDocument *self, gboolean cancels);

/* With new names, a function's number would mean another. */
static guint32
find_again (guint32 function, const EmbModel *previous, const EmbModel *model)
{
  const EmbFunction *wanted = &previous->names.functions.at[function];

  for (guint32 id = 1; function != 0 && id < model->names.functions.len; id++)
    if (g_str_equal (model->names.functions.at[id].label, wanted->label)
        && g_strcmp0 (model->binaries.at[model->names.functions.at[id].binary].path,
                      previous->binaries.at[wanted->binary].path)
               == 0)
      return id;
  return 0;
}

static void
on_answered (GObject *source, GAsyncResult *result, gpointer unused)
{
  EmbDocument *self = EMB_DOCUMENT (source);
  EmbAnswer *answer = g_task_propagate_pointer (G_TASK (result), NULL);
  g_autoptr (EmbAnswer) previous = NULL;
  gboolean loses_subject = FALSE;

  g_clear_object (&self->job);
  if (answer != NULL)
    {
      previous = self->answer;
      self->answer = answer;
      /* An excerpt numbers its rows and tasks in its own way. */
      loses_subject = previous != NULL && previous->question.model->info.is_excerpt
                      && !answer->question.model->info.is_excerpt;
      if (loses_subject)
        self->subject = (EmbSubject){ self->subject.function, .cpu = -1 };
      if (previous != NULL && previous->question.model->names.serial != answer->question.model->names.serial)
        self->subject.function =
            find_again (self->subject.function, previous->question.model, answer->question.model);
    }
  if (self->is_outdated)
    ask (self, FALSE);
  else
    self->sweep_source = g_timeout_add_once (SWEEP_DELAY_MS, sweep, self);
  if (answer != NULL)
    g_signal_emit (self, signals[SIGNAL_ANSWER_CHANGED], 0);
  if (loses_subject)
    emb_document_inspect (self, self->subject);
}

/* One worker runs at a time. A drag or a stream lets it finish, or nothing would show until they stop. */
static void
ask (EmbDocument *self, gboolean cancels)
{
  g_autoptr (GTask) task = NULL;
  Job *job;

  g_clear_handle_id (&self->sweep_source, g_source_remove);
  self->is_outdated = self->job != NULL;
  if (self->is_outdated)
    {
      if (cancels)
        g_cancellable_cancel (self->job);
      return;
    }

  job = g_new0 (Job, 1);
  *job = (Job){ emb_question_copy (&self->question),
                self->answer != NULL ? emb_answer_ref (self->answer) : NULL };
  self->job = g_cancellable_new ();
  task = g_task_new (self, self->job, on_answered, NULL);
  g_task_set_task_data (task, job, job_free);
  emb_task_run_in_background (task, answer_in_thread);
}

static void
emb_document_finalize (GObject *object)
{
  EmbDocument *self = EMB_DOCUMENT (object);

  g_clear_handle_id (&self->sweep_source, g_source_remove);
  emb_question_clear (&self->question);
  g_clear_pointer (&self->answer, emb_answer_unref);
  g_array_unref (self->history);
  G_OBJECT_CLASS (emb_document_parent_class)->finalize (object);
}

static void
emb_document_class_init (EmbDocumentClass *class)
{
  static const char *const names[] = { "selection-changed", "answer-changed", "subject-changed" };

  G_OBJECT_CLASS (class)->finalize = emb_document_finalize;
  for (guint i = 0; i < G_N_ELEMENTS (names); i++)
    signals[i] =
        g_signal_new (names[i], EMB_TYPE_DOCUMENT, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
  signals[SIGNAL_VIEW_REQUESTED] = g_signal_new ("view-requested", EMB_TYPE_DOCUMENT, G_SIGNAL_RUN_LAST, 0,
                                                 NULL, NULL, NULL, G_TYPE_NONE, 1, G_TYPE_STRING);
  signals[SIGNAL_PLOT_REQUESTED] = g_signal_new ("plot-requested", EMB_TYPE_DOCUMENT, G_SIGNAL_RUN_LAST, 0,
                                                 NULL, NULL, NULL, G_TYPE_NONE, 1, G_TYPE_UINT);
  signals[SIGNAL_HINT] = g_signal_new ("hint", EMB_TYPE_DOCUMENT, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                                       G_TYPE_NONE, 1, G_TYPE_STRING);
}

static void
emb_document_init (EmbDocument *self)
{
  self->question.selection = EMB_SELECTION_ALL;
  self->history = g_array_new (FALSE, FALSE, sizeof (EmbSelection));
  g_array_set_clear_func (self->history, (GDestroyNotify) emb_selection_clear);
}

EmbDocument *
emb_document_new (EmbModel *model)
{
  EmbDocument *self = g_object_new (EMB_TYPE_DOCUMENT, NULL);

  g_array_append_val (self->history, self->question.selection);
  emb_document_set_model (self, model);
  return self;
}

/* A stream may bring the main event's first sample at any time. */
static void
follow_main_type (EmbDocument *self)
{
  gint type = emb_model_get_main_type (self->question.model);

  EmbMeasure measure = emb_measure_get_default (self->question.model);

  for (guint i = 0; i <= self->history->len; i++)
    {
      EmbSelection *selection = i < self->history->len ? &g_array_index (self->history, EmbSelection, i)
                                                       : &self->question.selection;

      selection->type = type;
      if (selection->measure != measure)
        emb_selection_choose_measure (selection, measure, self->question.model);
    }
}

void
emb_document_set_model (EmbDocument *self, EmbModel *model)
{
  if (model == self->question.model)
    return;
  g_clear_pointer (&self->question.model, emb_model_unref);
  self->question.model = emb_model_ref (model);
  if (!self->has_chosen_type)
    follow_main_type (self);
  ask (self, FALSE);
}

EmbAnswer *
emb_document_get_answer (EmbDocument *self)
{
  return self->answer;
}

gboolean
emb_document_is_busy (EmbDocument *self)
{
  return self->job != NULL;
}

const EmbSelection *
emb_document_get_selection (EmbDocument *self)
{
  return &self->question.selection;
}

static void
apply_selection (EmbDocument *self, const EmbSelection *selection, gboolean is_draft)
{
  if (!emb_selection_equal (selection, &self->question.selection))
    {
      emb_selection_clear (&self->question.selection);
      self->question.selection = emb_selection_copy (selection);
      ask (self, !is_draft);
    }
  g_signal_emit (self, signals[SIGNAL_SELECTION_CHANGED], 0);
}

void
emb_document_select (EmbDocument *self, const EmbSelection *selection, gboolean is_draft)
{
  self->has_chosen_type |= selection->type != self->question.selection.type
                           || selection->measure != self->question.selection.measure;
  if (!is_draft
      && !emb_selection_equal (selection, &g_array_index (self->history, EmbSelection, self->position)))
    {
      EmbSelection copy = emb_selection_copy (selection);

      g_array_set_size (self->history, ++self->position);
      g_array_append_val (self->history, copy);
    }
  apply_selection (self, selection, is_draft);
}

void
emb_document_select_range (EmbDocument *self, guint64 start_ns, guint64 end_ns, gboolean is_draft)
{
  g_auto (EmbSelection) selection = emb_selection_copy (&self->question.selection);

  selection.start_ns = start_ns;
  selection.end_ns = end_ns;
  emb_document_select (self, &selection, is_draft);
}

static void
toggle_id (EmbIdSet *ids, gint32 id)
{
  gboolean was_chosen = ids->len == 1 && ids->at[0] == id;

  emb_column_clear (ids);
  if (!was_chosen)
    emb_column_append (ids, id);
}

void
emb_document_toggle_thread (EmbDocument *self, gint32 tid)
{
  g_auto (EmbSelection) selection = emb_selection_copy (&self->question.selection);

  toggle_id (&selection.tids, tid);
  emb_document_select (self, &selection, FALSE);
}

void
emb_document_toggle_cpu (EmbDocument *self, gint32 cpu)
{
  g_auto (EmbSelection) selection = emb_selection_copy (&self->question.selection);

  toggle_id (&selection.cpus, cpu);
  emb_document_select (self, &selection, FALSE);
}

void
emb_document_add_filter (EmbDocument *self, EmbStackFilter filter)
{
  g_auto (EmbSelection) selection = emb_selection_copy (&self->question.selection);
  if (selection.filters.len > 0 && emb_column_last (&selection.filters).kind == filter.kind
      && emb_column_last (&selection.filters).name == filter.name)
    return;
  emb_column_append (&selection.filters, filter);
  emb_document_select (self, &selection, FALSE);
  /* Nothing would be left to say about it. */
  if ((filter.kind == EMB_FILTER_MERGE || filter.kind == EMB_FILTER_DROP) && self->subject.function != 0
      && g_str_equal (self->answer->question.model->names.functions.at[self->subject.function].label,
                      filter.name))
    emb_document_inspect (self, (EmbSubject){ 0 });
}

gboolean
emb_document_can_go (EmbDocument *self, int steps)
{
  return self->position + steps < self->history->len;
}

void
emb_document_go (EmbDocument *self, int steps)
{
  if (!emb_document_can_go (self, steps))
    return;
  self->position += steps;
  apply_selection (self, &g_array_index (self->history, EmbSelection, self->position), FALSE);
}

void
emb_document_set_inverted (EmbDocument *self, gboolean is_inverted)
{
  self->question.is_inverted = is_inverted;
  ask (self, TRUE);
}

void
emb_document_set_merges_threads (EmbDocument *self, gboolean merges_threads)
{
  self->question.merges_threads = merges_threads;
  ask (self, TRUE);
}

void
emb_document_set_split (EmbDocument *self, EmbSplit split)
{
  self->question.split = split;
  ask (self, TRUE);
}

const EmbSubject *
emb_document_get_subject (EmbDocument *self)
{
  return &self->subject;
}

void
emb_document_inspect (EmbDocument *self, EmbSubject subject)
{
  self->subject = subject;
  g_signal_emit (self, signals[SIGNAL_SUBJECT_CHANGED], 0);
}

void
emb_document_open_function (EmbDocument *self, guint32 function)
{
  emb_document_inspect (self, (EmbSubject){ .function = function });
  emb_document_show_view (self, "source");
}

void
emb_document_show_view (EmbDocument *self, const char *name)
{
  g_signal_emit (self, signals[SIGNAL_VIEW_REQUESTED], 0, name);
}

/* Takes @baseline. */
static void
replace_baseline (EmbDocument *self, EmbBaseline baseline)
{
  emb_baseline_clear (&self->question.baseline);
  self->question.baseline = baseline;
  ask (self, TRUE);
  g_signal_emit (self, signals[SIGNAL_SELECTION_CHANGED], 0);
  if (baseline.is_set)
    emb_document_show_view (self, "compare");
}

void
emb_document_set_baseline (EmbDocument *self, EmbModel *model, const char *title)
{
  replace_baseline (self, model != NULL
                              ? (EmbBaseline){ TRUE, emb_model_ref (model), g_intern_string (title) }
                              : (EmbBaseline){ 0 });
}

void
emb_document_keep_as_baseline (EmbDocument *self)
{
  replace_baseline (self, (EmbBaseline){ TRUE, .selection = emb_selection_copy (&self->question.selection) });
}

const EmbBaseline *
emb_document_get_baseline (EmbDocument *self)
{
  return &self->question.baseline;
}

void
emb_document_request_plot (EmbDocument *self, guint field_id)
{
  g_signal_emit (self, signals[SIGNAL_PLOT_REQUESTED], 0, field_id);
}

void
emb_document_hint (EmbDocument *self, const char *text)
{
  g_signal_emit (self, signals[SIGNAL_HINT], 0, text);
}
