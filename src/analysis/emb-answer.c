#include "analysis/emb-answer.h"

#include "analysis/emb-measure.h"
#include "analysis/emb-notes.h"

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

static EmbTally
tally_stacks (const EmbQuestion *question, GCancellable *cancellable)
{
  return emb_tally (question->model, &question->selection,
                    question->merges_threads ? EMB_GROUP_BY_NOTHING : EMB_GROUP_BY_COMM, TRUE, cancellable);
}

EmbCallTree *
emb_answer_dup_tree (const EmbAnswer *self, gboolean is_inverted, GCancellable *cancellable)
{
  g_auto (EmbTally) tally = { 0 };

  if (!is_inverted || self->flames->is_inverted)
    return emb_call_tree_ref (is_inverted ? self->flames : self->tree);
  tally = tally_stacks (&self->question, cancellable);
  return emb_call_tree_new_filtered (self->question.model, &tally, &self->question.selection.filters, TRUE,
                                     cancellable);
}

static gboolean
add_trees (EmbAnswer *self, GCancellable *cancellable)
{
  const EmbQuestion *question = &self->question;
  g_auto (EmbTally) tally = tally_stacks (question, cancellable);

  self->tree =
      emb_call_tree_new_filtered (question->model, &tally, &question->selection.filters, FALSE, cancellable);
  if (self->tree == NULL)
    return FALSE;
  self->flames = question->is_inverted ? emb_call_tree_new_filtered (
                     question->model, &tally, &question->selection.filters, TRUE, cancellable)
                                       : emb_call_tree_ref (self->tree);
  self->functions = emb_costs_by_function (self->tree);
  for (gsize i = 0; i < self->binaries.len; i++)
    if (question->model->binaries.at[self->binaries.at[i].binary].symbols == EMB_SYMBOLS_WITH_LINES
        && self->binaries.at[i].n_samples > 0)
      {
        self->lines =
            emb_tally (question->model, &question->selection, EMB_GROUP_BY_LINE, FALSE, cancellable);
        emb_tally_sort (&self->lines);
        break;
      }
  self->total = self->tree->nodes.at[0].total;
  return self->flames != NULL;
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
  EmbSelection all_events = question->selection;

  all_events.type = EMB_ANY_TYPE;
  self->running = emb_tally_running (question->model, &question->selection);
  self->types = emb_tally (question->model, &all_events, EMB_GROUP_BY_TYPE, FALSE, cancellable);
  emb_tally_sort (&self->running);
  emb_tally_sort (&self->types);
  for (gsize i = 0; i < self->types.len && self->tree == NULL; i++)
    emb_weight_add (&self->total, self->types.at[i].weight);
}

EmbAnswer *
emb_answer_new (const EmbQuestion *question, const EmbAnswer *previous, GCancellable *cancellable)
{
  g_autoptr (EmbAnswer) self = g_atomic_rc_box_new0 (EmbAnswer);
  EmbModel *model = question->model;
  gboolean is_same_model = previous != NULL && previous->question.model == model;
  gint type = question->selection.type;

  self->question = emb_question_copy (question);
  self->notes = is_same_model ? g_ptr_array_ref (previous->notes) : emb_notes_new (model);
  if (is_same_model)
    emb_column_share (&self->binaries, &previous->binaries);
  else
    self->binaries = emb_binary_uses (model);
  self->tracks = is_same_model && previous->tracks->type == type ? emb_tracks_ref (previous->tracks)
                                                                 : emb_tracks_new (model, type);
  self->counters = emb_counter_table (model, &question->selection, question->split);

  if (has_stacks (model) && !add_trees (self, cancellable))
    return NULL;
  if (type == EMB_ANY_TYPE || !model->types.at[type].is_sampled)
    add_counts (self, cancellable);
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
  emb_tally_clear (&self->lines);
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
