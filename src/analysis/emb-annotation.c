#include "analysis/emb-annotation-private.h"

/* A function whose own cost is below this share of its total does little but call. */
#define CALLER_SHARE 0.1

/* What is needed for a line or an instruction while the stacks are gone through. */
typedef struct
{
  guint32 last_stack; /* by number from 1 */
  guint64 heaviest_call;
} Count;

typedef struct
{
  EMB_COLUMN (Count) counts;
  EmbMap call_numbers; /* by place and callee, from 1 */
  EmbColumn64 calls;
} Ledger;

typedef struct
{
  EmbAnnotating annotating;
  Ledger lines, instructions;
  guint32 stack_number;
  EmbWeight weight; /* of that stack */
} Walk;

static void
ledger_clear (Ledger *self)
{
  emb_column_clear (&self->counts);
  emb_column_clear (&self->calls);
  emb_map_clear (&self->call_numbers);
}

static void
credit (Walk *self, Ledger *ledger, guint32 place, EmbPlaceCost *cost, gboolean is_self, guint32 callee)
{
  guint32 call = callee != 0 && !is_self ? emb_map_get (&ledger->call_numbers, emb_pair (place, callee)) : 0;
  Count *count;

  emb_column_pad (&ledger->counts, place + 1);
  count = &ledger->counts.at[place];
  if (count->last_stack == self->stack_number)
    return;
  count->last_stack = self->stack_number;
  emb_weight_add (&cost->total, self->weight);
  if (is_self)
    emb_weight_add (&cost->self, self->weight);
  if (is_self || callee == 0)
    return;

  if (call == 0)
    {
      emb_column_append (&ledger->calls, 0);
      call = ledger->calls.len;
      emb_map_set (&ledger->call_numbers, emb_pair (place, callee), call);
    }
  ledger->calls.at[call - 1] += self->weight.period;
  if (ledger->calls.at[call - 1] > count->heaviest_call)
    {
      count->heaviest_call = ledger->calls.at[call - 1];
      cost->callee = callee;
    }
}

/* Goes from the leaf to the root. The first place in the function takes the cost, if that is its own. */
static void
credit_stack (Walk *self, guint32 stack, gboolean is_self)
{
  EmbAnnotation *result = self->annotating.result;
  const EmbModel *model = self->annotating.model;
  const EmbNames *names = &model->names;
  guint32 previous = 0;

  for (; stack != 0; stack = model->stacks.at[stack].parent)
    {
      guint32 outside = names->path_of_stack.at[model->stacks.at[stack].parent];
      guint32 frame_callee = previous, callee = 0;
      gboolean is_here = FALSE;
      EmbInstruction *instruction;
      const EmbSite *site;

      for (guint32 path = names->path_of_stack.at[stack]; path != outside;
           path = names->paths.at[path].parent)
        {
          if (names->paths.at[path].function == result->function && !is_here)
            {
              is_here = TRUE;
              callee = previous;
            }
          previous = names->paths.at[path].function;
        }
      if (!is_here)
        continue;

      site = emb_annotating_get_site (&self->annotating, model->stacks.at[stack].frame, previous);
      instruction = &result->instructions.at[site->instruction];
      result->blocks.at[instruction->block].period += self->weight.period;
      credit (self, &self->instructions, site->instruction, &instruction->cost, is_self,
              frame_callee != 0 ? frame_callee : callee);
      for (guint32 i = 0; i < site->n_lines; i++)
        {
          guint32 line = self->annotating.site_lines.at[site->first_line + i];

          credit (self, &self->lines, line, &result->lines.at[line].cost, is_self && i == 0,
                  i == 0 ? callee : 0);
        }
      is_self = FALSE;
    }
}

static void
credit_selection (Walk *self, const EmbSelection *selection, GCancellable *cancellable)
{
  EmbAnnotation *result = self->annotating.result;
  const EmbModel *model = self->annotating.model;
  g_auto (EmbTally) stacks = emb_tally_stacks (model, selection, EMB_GROUP_BY_NOTHING, cancellable);
  g_auto (EmbFilteredPaths) filtered = emb_filter_paths (model, &selection->filters);
  g_autofree guint8 *has_function = g_malloc0 (filtered.paths.len);

  for (gsize i = 1; i < filtered.paths.len; i++)
    has_function[i] =
        filtered.paths.at[i].function == result->function || has_function[filtered.paths.at[i].parent];

  /* If there is too much code to list, it is the coldest that is left out. */
  emb_tally_sort (&stacks);
  for (gsize i = 0; i < stacks.len && !g_cancellable_is_cancelled (cancellable); i++)
    {
      guint32 path = emb_filtered_paths_get (&filtered, model->names.path_of_stack.at[stacks.at[i].path]);
      gboolean is_self = filtered.paths.at[path].function == result->function;

      self->weight = stacks.at[i].weight;
      self->stack_number++;
      result->whole += self->weight.period;
      if (!has_function[path])
        continue;
      emb_weight_add (&result->total, self->weight);
      if (is_self)
        emb_weight_add (&result->self, self->weight);
      credit_stack (self, stacks.at[i].path, is_self);
    }
}

static void
walk_clear (Walk *self)
{
  EmbAnnotating *annotating = &self->annotating;

  ledger_clear (&self->lines);
  ledger_clear (&self->instructions);
  emb_map_clear (&annotating->sites_by_frame);
  emb_map_clear (&annotating->blocks_by_start);
  emb_map_clear (&annotating->lines_by_place);
  emb_map_clear (&annotating->bare_instructions);
  g_hash_table_unref (annotating->files_by_path);
  g_hash_table_unref (annotating->names);
  emb_column_clear (&annotating->sites);
  emb_column_clear (&annotating->site_lines);
  emb_column_clear (&annotating->ranges);
  emb_column_clear (&annotating->targets);
  emb_column_clear (&annotating->is_own);
}

EmbAnnotation *
emb_annotate (EmbAnnotator *annotator, EmbModel *model, const EmbSelection *selection, guint32 function,
              const EmbSourceOptions *options, GCancellable *cancellable)
{
  EmbAnnotation *self = g_atomic_rc_box_new0 (EmbAnnotation);
  Walk walk = { { self,
                  model,
                  annotator,
                  { model->info.symbol_options, &model->info, cancellable },
                  options,
                  .files_by_path = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL),
                  .names = g_hash_table_new (NULL, NULL) } };

  *self = (EmbAnnotation){ emb_model_ref (model), function, emb_tally_get_type (model, selection),
                           .texts = g_string_chunk_new (4096) };
  emb_column_pad (&self->files, 1);
  emb_annotator_lock (annotator);
  credit_selection (&walk, selection, cancellable);
  emb_annotator_unlock (annotator);
  emb_annotating_finish (&walk.annotating);
  walk_clear (&walk);
  return self;
}

EmbAnnotation *
emb_annotation_ref (EmbAnnotation *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
clear (gpointer data)
{
  EmbAnnotation *self = data;

  for (gsize i = 0; i < self->files.len; i++)
    g_clear_pointer (&self->files.at[i].text, emb_source_text_free);
  emb_column_clear (&self->files);
  emb_column_clear (&self->lines);
  emb_column_clear (&self->blocks);
  emb_column_clear (&self->instructions);
  g_string_chunk_free (self->texts);
  emb_model_unref (self->model);
}

void
emb_annotation_unref (EmbAnnotation *self)
{
  g_atomic_rc_box_release_full (self, clear);
}

guint64
emb_annotation_get_heat (const EmbAnnotation *self, const EmbPlaceCost *cost)
{
  return (double) self->self.period < CALLER_SHARE * (double) self->total.period ? cost->total.period
                                                                                 : cost->self.period;
}

gboolean
emb_model_has_code (const EmbModel *model)
{
  for (gsize i = 1; i < model->binaries.len; i++)
    if (model->binaries.at[i].symbols > EMB_SYMBOLS_RECORDED)
      return TRUE;
  return FALSE;
}
