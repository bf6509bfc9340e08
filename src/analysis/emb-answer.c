#include "analysis/emb-answer.h"

#include "analysis/emb-event-counts.h"
#include "analysis/emb-measure.h"
#include "analysis/emb-notes.h"
#include "base/emb-parallel.h"

EmbQuestion
emb_question_copy (const EmbQuestion *self)
{
  EmbQuestion copy = *self;

  emb_model_ref (copy.model);
  copy.selection = emb_selection_copy (&self->selection);
  copy.baseline = emb_baseline_copy (&self->baseline);
  return copy;
}

void
emb_question_clear (EmbQuestion *self)
{
  g_clear_pointer (&self->model, emb_model_unref);
  emb_selection_clear (&self->selection);
  emb_baseline_clear (&self->baseline);
}

static EmbCallTree *
make_tree (const EmbAnswer *self, gboolean is_inverted, GCancellable *cancellable)
{
  const EmbQuestion *question = &self->question;
  g_auto (EmbTally) tally = { 0 };

  if (self->index != NULL)
    return emb_call_index_dup_tree (self->index, &question->selection, is_inverted, cancellable);
  tally = emb_tally (question->model, &question->selection,
                     question->merges_threads ? EMB_GROUP_BY_NOTHING : EMB_GROUP_BY_COMM, TRUE, cancellable);
  return emb_call_tree_new_filtered (question->model, &tally, &question->selection.filters, is_inverted,
                                     cancellable);
}

EmbCallTree *
emb_answer_dup_tree (const EmbAnswer *self, gboolean is_inverted, GCancellable *cancellable)
{
  if (!is_inverted || self->flames->is_inverted)
    return emb_call_tree_ref (is_inverted ? self->flames : self->tree);
  return make_tree (self, TRUE, cancellable);
}

static gboolean
has_same_stacks (const EmbQuestion *a, const EmbQuestion *b)
{
  return a->model == b->model && a->merges_threads == b->merges_threads
         && emb_selection_equal (&a->selection, &b->selection);
}

typedef struct
{
  EmbAnswer *answer;
  const EmbAnswer *previous;
  GCancellable *cancellable;
} Work;

static void
add_tree (guint is_inverted, guint worker, gpointer data)
{
  const Work *work = data;
  EmbAnswer *self = work->answer;
  const EmbAnswer *same = work->previous;
  EmbCallTree **tree = is_inverted ? &self->flames : &self->tree;

  if (same != NULL && !has_same_stacks (&self->question, &same->question))
    same = NULL;
  *tree = same != NULL ? emb_answer_dup_tree (same, (gboolean) is_inverted, work->cancellable)
                       : make_tree (self, (gboolean) is_inverted, work->cancellable);
  if (is_inverted || *tree == NULL)
    return;
  if (same != NULL)
    emb_column_share (&self->functions, &same->functions);
  else
    self->functions = emb_costs_by_function (self->tree);
}

static void
add_trees (Work *work)
{
  EmbAnswer *self = work->answer;
  const EmbQuestion *question = &self->question;

  if (question->selection.measure == EMB_MEASURE_ROWS && question->selection.type != EMB_ANY_TYPE)
    self->index = emb_call_index_new (question->model, &question->selection, question->merges_threads,
                                      work->previous != NULL ? work->previous->index : NULL);
  emb_parallel_for (question->is_inverted ? 2 : 1, add_tree, work);
  if (!question->is_inverted && self->tree != NULL)
    self->flames = emb_call_tree_ref (self->tree);
}

static gboolean
has_stacks (const EmbModel *model)
{
  for (EmbMeasure measure = EMB_MEASURE_ROWS + 1; measure < EMB_N_MEASURES; measure++)
    if (emb_measure_applies (measure, model))
      return TRUE;
  return emb_model_has_stacks (model);
}

static void
add_counts (EmbAnswer *self, GCancellable *cancellable)
{
  const EmbQuestion *question = &self->question;

  self->types = emb_count_events (question->model, &question->selection, cancellable);
  emb_tally_sort (&self->types);
}

/* A thread knows its own total for any range; only on certain CPUs must each run be looked at. */
static void
add_running (EmbAnswer *self)
{
  const EmbModel *model = self->question.model;
  const EmbSelection *selection = &self->question.selection;

  if (selection->cpus.len > 0)
    self->running = emb_tally_running (model, selection);
  for (gsize i = 0; i < model->threads.all.len && selection->cpus.len == 0; i++)
    {
      const EmbThread *thread = &model->threads.all.at[i];
      guint64 ns = emb_thread_measure (thread, selection->start_ns, selection->end_ns).ns[EMB_STATE_RUNNING];

      if (ns > 0 && emb_selection_has_task (selection, &model->tasks.at[thread->task]))
        emb_column_append (&self->running, (EmbTallyEntry){ { ns }, thread->task });
    }
  emb_tally_sort (&self->running);
}

/* What depends on the recording and little else. */
static void
add_setting (EmbAnswer *self, const EmbAnswer *previous)
{
  EmbModel *model = self->question.model;
  gboolean is_same_model = previous != NULL && previous->question.model == model;
  gint type = self->question.selection.type;

  if (is_same_model)
    emb_column_share (&self->binaries, &previous->binaries);
  else
    self->binaries = emb_binary_uses (model);
  self->notes =
      is_same_model ? g_ptr_array_ref (previous->notes) : emb_notes_new_with (model, &self->binaries);
  self->tracks = is_same_model && previous->tracks->type == type ? emb_tracks_ref (previous->tracks)
                                                                 : emb_tracks_new (model, type);
}

/* These do not depend on each other, and run at once. */
enum
{
  STEP_TREES,
  STEP_SETTING,
  STEP_RUNNING,
  STEP_COUNTS,
  N_STEPS
};

static void
take_step (guint step, guint worker, gpointer data)
{
  const Work *work = data;
  EmbAnswer *self = work->answer;
  const EmbModel *model = self->question.model;
  const EmbSelection *selection = &self->question.selection;
  gboolean is_trace = selection->type == EMB_ANY_TYPE || !model->types.at[selection->type].is_sampled;

  if (step == STEP_TREES && has_stacks (model))
    add_trees (data);
  else if (step == STEP_SETTING)
    add_setting (self, work->previous);
  else if (step == STEP_COUNTS && is_trace)
    add_counts (self, work->cancellable);
  else if (step == STEP_RUNNING && is_trace)
    add_running (self);
}

EmbAnswer *
emb_answer_new (const EmbQuestion *question, const EmbAnswer *previous, GCancellable *cancellable)
{
  g_autoptr (EmbAnswer) self = g_atomic_rc_box_new0 (EmbAnswer);

  self->question = emb_question_copy (question);
  self->counters = emb_counter_table (question->model, &question->selection, question->split);
  emb_parallel_for (N_STEPS, take_step, &(Work){ self, previous, cancellable });

  if (self->tree != NULL)
    self->total = self->tree->total;
  for (gsize i = 0; i < self->types.len && self->tree == NULL; i++)
    emb_weight_add (&self->total, self->types.at[i].weight);
  return g_cancellable_is_cancelled (cancellable) ? NULL : g_steal_pointer (&self);
}

EmbAnswer *
emb_answer_ref (EmbAnswer *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
clear (gpointer data)
{
  EmbAnswer *self = data;

  g_ptr_array_unref (self->notes);
  emb_tracks_unref (self->tracks);
  g_clear_pointer (&self->tree, emb_call_tree_unref);
  g_clear_pointer (&self->flames, emb_call_tree_unref);
  emb_costs_clear (&self->functions);
  emb_binary_uses_clear (&self->binaries);
  g_clear_pointer (&self->index, emb_call_index_unref);
  emb_tally_clear (&self->types);
  emb_tally_clear (&self->running);
  emb_counter_table_clear (&self->counters);
  emb_question_clear (&self->question);
}

void
emb_answer_unref (EmbAnswer *self)
{
  g_atomic_rc_box_release_full (self, clear);
}

const EmbEventType *
emb_answer_get_type (const EmbAnswer *self)
{
  return emb_tally_get_type (self->question.model, &self->question.selection);
}

gboolean
emb_answer_has_stacks (const EmbAnswer *self)
{
  return self->tree != NULL;
}
