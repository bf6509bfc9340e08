/* The part of a recording that a question is about. Every analysis is a function of a model and one of these.
 */
#pragma once

#include "analysis/emb-stack-filter.h"

#define EMB_ANY_TYPE (-1)

/* Empty stands for all. */
typedef EMB_COLUMN (gint32) EmbIdSet;

typedef struct
{
  guint64 start_ns;
  guint64 end_ns; /* not included, except that EMB_NO_TIME takes in the rows without a time */
  gint type;
  EmbIdSet cpus;
  EmbIdSet pids;
  EmbIdSet tids;
  const char *comm; /* from g_intern_string(); NULL for all */
  guint measure;    /* what is weighed in place of the rows of `type`; 0 for those */
  EmbStackFilters filters;
  gboolean skips_idle; /* leaves out the sleeps of kernel threads that had nothing to do */
} EmbSelection;

#define EMB_SELECTION_ALL ((EmbSelection){ .end_ns = EMB_NO_TIME, .type = EMB_ANY_TYPE })

EmbSelection emb_selection_copy (const EmbSelection *self);
void emb_selection_clear (EmbSelection *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (EmbSelection, emb_selection_clear)

gboolean emb_selection_equal (const EmbSelection *a, const EmbSelection *b);
gboolean emb_selection_has_task (const EmbSelection *self, const EmbTask *task);

/* The rows in the time range. */
void emb_selection_get_rows (const EmbSelection *self, const EmbModel *model, gsize *first, gsize *end);

/* The time range, within that of the recording. */
void emb_selection_get_range (const EmbSelection *self, const EmbModel *model, guint64 *start_ns,
                              guint64 *end_ns);

/* For each of the model's tasks, whether it is selected. */
guint8 *emb_selection_dup_task_mask (const EmbSelection *self, const EmbModel *model);

static inline gboolean
emb_selection_has_range (const EmbSelection *self)
{
  return self->start_ns > 0 || self->end_ns != EMB_NO_TIME;
}

/* How much of the stretch is in the selected range. */
static inline guint64
emb_selection_measure (const EmbSelection *self, guint64 start_ns, guint64 end_ns)
{
  start_ns = MAX (start_ns, self->start_ns);
  end_ns = MIN (end_ns, self->end_ns);
  return end_ns > start_ns ? end_ns - start_ns : 0;
}

static inline gboolean
emb_selection_has_all_tasks (const EmbSelection *self)
{
  return self->pids.len + self->tids.len == 0 && self->comm == NULL;
}

static inline gboolean
emb_id_set_has (const EmbIdSet *self, gint32 id)
{
  for (gsize i = 0; i < self->len; i++)
    if (self->at[i] == id)
      return TRUE;
  return self->len == 0;
}

/* The first event that has samples, or EMB_ANY_TYPE if there are no rows. */
gint emb_model_get_default_type (const EmbModel *model);

/* The event whose stacks say most about where the time went, or EMB_ANY_TYPE if there are no stacks. */
gint emb_model_get_main_type (const EmbModel *model);
