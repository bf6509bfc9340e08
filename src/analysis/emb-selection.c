#include "analysis/emb-selection.h"

EmbSelection
emb_selection_copy (const EmbSelection *self)
{
  EmbSelection copy = *self;

  emb_column_share (&copy.cpus, &self->cpus);
  emb_column_share (&copy.pids, &self->pids);
  emb_column_share (&copy.tids, &self->tids);
  emb_column_share (&copy.filters, &self->filters);
  return copy;
}

void
emb_selection_clear (EmbSelection *self)
{
  emb_column_clear (&self->cpus);
  emb_column_clear (&self->pids);
  emb_column_clear (&self->tids);
  emb_column_clear (&self->filters);
  *self = EMB_SELECTION_ALL;
}

static gboolean
sets_equal (const EmbIdSet *a, const EmbIdSet *b)
{
  return a->len == b->len && (a->len == 0 || memcmp (a->at, b->at, a->len * sizeof *a->at) == 0);
}

gboolean
emb_selection_equal (const EmbSelection *a, const EmbSelection *b)
{
  return a->start_ns == b->start_ns && a->end_ns == b->end_ns && a->type == b->type && a->comm == b->comm
         && a->measure == b->measure && a->skips_idle == b->skips_idle
         && emb_stack_filters_equal (&a->filters, &b->filters) && sets_equal (&a->cpus, &b->cpus)
         && sets_equal (&a->pids, &b->pids) && sets_equal (&a->tids, &b->tids);
}

gboolean
emb_selection_has_task (const EmbSelection *self, const EmbTask *task)
{
  return emb_id_set_has (&self->pids, task->pid) && emb_id_set_has (&self->tids, task->tid)
         && (self->comm == NULL || g_strcmp0 (self->comm, task->comm) == 0);
}

void
emb_selection_get_rows (const EmbSelection *self, const EmbModel *model, gsize *first, gsize *end)
{
  const EmbPacked *time = &model->rows.time;

  *first = emb_packed_lower_bound (time, self->start_ns);
  *end = self->end_ns == EMB_NO_TIME && self->start_ns == 0 ? time->len
                                                            : emb_packed_lower_bound (time, self->end_ns);
}

void
emb_selection_get_range (const EmbSelection *self, const EmbModel *model, guint64 *start_ns, guint64 *end_ns)
{
  *start_ns = CLAMP (self->start_ns, model->start_ns, model->end_ns);
  *end_ns = CLAMP (self->end_ns, *start_ns, model->end_ns);
}

guint8 *
emb_selection_dup_task_mask (const EmbSelection *self, const EmbModel *model)
{
  guint8 *mask = g_malloc (model->tasks.len);

  for (gsize i = 0; i < model->tasks.len; i++)
    mask[i] = emb_selection_has_task (self, &model->tasks.at[i]);
  return mask;
}

/* The scheduler's software events count as sampled, yet tell of switches and not of work. */
static int
rank_type (const EmbEventType *type)
{
  if (type->n_stacks == 0)
    return 0;
  if (!type->is_sampled)
    return 1;
  return g_regex_match_simple ("^(context-switches|cs|cpu-migrations|migrations)([:/]|$)", type->name,
                               G_REGEX_RAW, 0)
             ? 2
             : 3;
}

gint
emb_model_get_main_type (const EmbModel *model)
{
  gint best = EMB_ANY_TYPE;
  int best_rank = 0;

  for (gsize i = 0; i < model->types.len; i++)
    {
      int rank = rank_type (&model->types.at[i]);

      if (rank > best_rank)
        {
          best = (gint) i;
          best_rank = rank;
        }
    }
  return best;
}

gint
emb_model_get_default_type (const EmbModel *model)
{
  gboolean wants_stacks = emb_model_has_stacks (model);

  for (gsize i = 0; i < model->types.len; i++)
    if ((wants_stacks ? model->types.at[i].n_stacks : model->types.at[i].n_rows) > 0)
      return (gint) i;
  return EMB_ANY_TYPE;
}
