#include "analysis/emb-baseline.h"

#include "analysis/emb-tally.h"

/* No task has this id, so a set with only this one selects nothing. */
#define NOBODY (EMB_NO_ID + 1)

EmbBaseline
emb_baseline_copy (const EmbBaseline *self)
{
  return (EmbBaseline){ self->is_set, self->model != NULL ? emb_model_ref (self->model) : NULL, self->title,
                        emb_selection_copy (&self->selection) };
}

void
emb_baseline_clear (EmbBaseline *self)
{
  g_clear_pointer (&self->model, emb_model_unref);
  emb_selection_clear (&self->selection);
}

/* "cycles" for "cycles:P", "cpu/cycles/u" and "cycles/freq=99/". */
static char *
dup_event_stem (const char *name)
{
  g_autoptr (GRegex) extras = g_regex_new (
      "^cpu/|[/,](freq|period|call-graph|stack-size)=[^/,]*|[/:][ukhIGHpPSDWeb]*$", G_REGEX_RAW, 0, NULL);

  return g_regex_replace_literal (extras, name, -1, 0, "", 0, NULL);
}

gboolean
emb_event_names_agree (const char *a, const char *b)
{
  g_autofree char *first = dup_event_stem (a);
  g_autofree char *second = dup_event_stem (b);

  return g_strcmp0 (first, second) == 0;
}

static gint
find_type (const EmbModel *model, const EmbEventType *wanted)
{
  gint best = EMB_ANY_TYPE;
  int best_rank = 0;

  for (gsize i = 0; i < model->types.len; i++)
    {
      const EmbEventType *type = &model->types.at[i];
      gboolean are_clocks = type->unit == EMB_UNIT_NANOSECONDS && wanted->unit == type->unit;
      int rank = g_str_equal (type->name, wanted->name)             ? 3
                 : emb_event_names_agree (type->name, wanted->name) ? 2
                                                                    : are_clocks;

      if (rank > 0 && type->n_rows > 0)
        rank += 3;
      if (rank > best_rank)
        {
          best = (gint) i;
          best_rank = rank;
        }
    }
  return best;
}

/* A recording's threads or processes by id, which is the order in which they began. */
typedef struct
{
  guint64 id;
  const char *name;
} Member;

typedef EMB_COLUMN (Member) Members;

static Members
list_members (const EmbModel *model, EmbGroupBy group_by)
{
  g_autofree guint32 *groups = emb_dup_task_groups (model, group_by);
  Members members = { 0 };

  for (guint32 i = 1; i < model->tasks.len; i++)
    {
      const EmbTask *task = &model->tasks.at[i];

      if (groups[i] == i)
        emb_column_append (&members,
                           (Member){ (guint32) (group_by == EMB_GROUP_BY_THREAD ? task->tid : task->pid),
                                     emb_task_get_label (task) });
    }
  emb_column_sort_by_key (&members);
  return members;
}

static const Member *
find_member (const Members *members, gint32 id)
{
  gsize end = emb_column_upper_bound (members, (guint32) id);

  return end > 0 && members->at[end - 1].id == (guint32) id ? &members->at[end - 1] : NULL;
}

static gboolean
has_name (const Members *members, const char *name)
{
  for (gsize i = 0; i < members->len; i++)
    if (g_str_equal (members->at[i].name, name))
      return TRUE;
  return FALSE;
}

/* Ids differ from run to run: the third thread of a name stands for the third of that name. A renamed program
 * leaves only the place among all threads to go by. */
static gint32
translate_id (const Members *from, const Members *to, gint32 id)
{
  const Member *member = find_member (from, id), *same = find_member (to, id);
  gsize rank = 0;

  if (member == NULL || (same != NULL && g_str_equal (same->name, member->name)))
    return id;
  if (!has_name (to, member->name))
    {
      rank = member - from->at;
      return rank < to->len && !has_name (from, to->at[rank].name) ? (gint32) to->at[rank].id : NOBODY;
    }
  for (const Member *earlier = from->at; earlier < member; earlier++)
    rank += g_str_equal (earlier->name, member->name);
  for (gsize i = 0; i < to->len; i++)
    if (g_str_equal (to->at[i].name, member->name) && rank-- == 0)
      return (gint32) to->at[i].id;
  return NOBODY;
}

static void
translate_ids (EmbIdSet *ids, const EmbModel *model, const EmbModel *baseline, EmbGroupBy group_by)
{
  Members from = list_members (model, group_by), to = list_members (baseline, group_by);
  EmbIdSet translated = { 0 };

  for (gsize i = 0; i < ids->len; i++)
    emb_column_append (&translated, translate_id (&from, &to, ids->at[i]));
  emb_column_clear (ids);
  *ids = translated;
  emb_column_clear (&from);
  emb_column_clear (&to);
}

static guint64
translate_time (guint64 time_ns, const EmbModel *model, const EmbModel *baseline)
{
  guint64 result;

  if (time_ns == 0 || time_ns == EMB_NO_TIME)
    return time_ns;
  return g_uint64_checked_add (&result, baseline->start_ns, time_ns - MIN (time_ns, model->start_ns))
             ? result
             : EMB_NO_TIME;
}

EmbSelection
emb_baseline_select (const EmbBaseline *self, const EmbModel *model, const EmbSelection *selection)
{
  EmbSelection result = emb_selection_copy (self->model != NULL ? selection : &self->selection);

  result.type = selection->type;
  result.measure = selection->measure;
  emb_column_clear (&result.filters);
  emb_column_share (&result.filters, &selection->filters);
  if (self->model == NULL)
    return result;

  if (selection->type != EMB_ANY_TYPE)
    result.type = find_type (self->model, &model->types.at[selection->type]);
  result.start_ns = translate_time (selection->start_ns, model, self->model);
  result.end_ns = translate_time (selection->end_ns, model, self->model);
  translate_ids (&result.tids, model, self->model, EMB_GROUP_BY_THREAD);
  translate_ids (&result.pids, model, self->model, EMB_GROUP_BY_PROCESS);
  return result;
}
