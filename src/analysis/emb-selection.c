#include "analysis/emb-selection.h"

EmbSelection
emb_selection_copy (const EmbSelection *self)
{
  EmbSelection copy = *self;

  emb_column_share (&copy.cpus, &self->cpus);
  emb_column_share (&copy.pids, &self->pids);
  emb_column_share (&copy.tids, &self->tids);
  return copy;
}

void
emb_selection_clear (EmbSelection *self)
{
  emb_column_clear (&self->cpus);
  emb_column_clear (&self->pids);
  emb_column_clear (&self->tids);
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
         && sets_equal (&a->cpus, &b->cpus) && sets_equal (&a->pids, &b->pids)
         && sets_equal (&a->tids, &b->tids);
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
  const EmbColumn64 *time = &model->rows.time;

  *first = emb_column_lower_bound (time, self->start_ns);
  *end = self->end_ns == EMB_NO_TIME && self->start_ns == 0 ? time->len
                                                            : emb_column_lower_bound (time, self->end_ns);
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

gint
emb_model_get_default_type (const EmbModel *model)
{
  gboolean wants_stacks = emb_model_has_stacks (model);

  for (gsize i = 0; i < model->types.len; i++)
    if ((wants_stacks ? model->types.at[i].n_stacks : model->types.at[i].n_rows) > 0)
      return (gint) i;
  return EMB_ANY_TYPE;
}
