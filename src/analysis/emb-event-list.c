#include "analysis/emb-event-list.h"

#include "analysis/emb-matcher.h"
#include "base/emb-parallel.h"

/* Each part begins by fetching a block for each CPU, so parts grow large. Small ones keep a deadline. */
#define MIN_PART_SIZE 4096
#define MAX_PART_SIZE (1U << 18)
#define CANCEL_STEP 4096
#define BLOCK_LEN EMB_PACKED_BLOCK_LEN

typedef struct
{
  const EmbModel *model;
  const EmbSelection *selection;
  const EmbEventCriteria *criteria;
  GCancellable *cancellable;
  const guint8 *task_mask;
  const guint8 *wanted_types;
  gsize n_wanted_types;
  const EmbFilteredPaths *paths;
  gsize first, end, part_size;
  EmbColumn64 *parts;
  EmbMatcher **matchers; /* by part */
} Scan;

EmbEventCriteria
emb_event_criteria_copy (const EmbEventCriteria *self)
{
  return (EmbEventCriteria){ self->filter != NULL ? emb_event_filter_ref (self->filter) : NULL,
                             g_strdup (self->text),
                             self->wanted_types != NULL ? g_bytes_ref (self->wanted_types) : NULL };
}

void
emb_event_criteria_clear (EmbEventCriteria *self)
{
  g_clear_pointer (&self->filter, emb_event_filter_unref);
  g_clear_pointer (&self->text, g_free);
  g_clear_pointer (&self->wanted_types, g_bytes_unref);
}

static inline gboolean
is_selected (const Scan *scan, const EmbCandidate *event)
{
  return (scan->criteria->wanted_types == NULL
          || (event->type < scan->n_wanted_types && scan->wanted_types[event->type]))
         && scan->task_mask[event->task] && emb_id_set_has (&scan->selection->cpus, event->cpu)
         && emb_filtered_paths_keep_stack (scan->paths, scan->model, event->stack);
}

static void
scan_part (guint index, guint worker, gpointer data)
{
  const Scan *scan = data;
  const EmbRows *rows = &scan->model->rows;
  g_autoptr (EmbPayloads) payloads = emb_payloads_new (scan->model);
  gsize first = scan->first + index * scan->part_size, end = MIN (first + scan->part_size, scan->end);
  EmbColumn64 found = { 0 };

  if (scan->matchers[index] == NULL)
    scan->matchers[index] = emb_matcher_new (scan->criteria->filter, scan->criteria->text);
  for (gsize base = first - first % BLOCK_LEN; base < end; base += BLOCK_LEN)
    {
      guint64 types[BLOCK_LEN], cpus[BLOCK_LEN], tasks[BLOCK_LEN], stacks[BLOCK_LEN], spans[BLOCK_LEN];

      if (base % CANCEL_STEP == 0 && g_cancellable_is_cancelled (scan->cancellable))
        break;
      emb_packed_unpack (&rows->type, base, types);
      emb_packed_unpack (&rows->cpu, base, cpus);
      emb_packed_unpack (&rows->task, base, tasks);
      emb_packed_unpack (&rows->stack, base, stacks);
      emb_packed_unpack (&rows->payload, base, spans);
      for (gsize i = MAX (first, base) - base; i < MIN (end - base, BLOCK_LEN); i++)
        {
          EmbCandidate event = { types[i], cpus[i], tasks[i], stacks[i], .span = spans[i] };

          if (is_selected (scan, &event)
              && emb_matcher_test (scan->matchers[index], scan->model, &event, payloads))
            emb_column_append (&found, base + i);
        }
    }
  scan->parts[index] = found;
}

static void
scan_rows (EmbEventList *self, const EmbSelection *selection, const EmbEventCriteria *criteria,
           gint64 deadline_us, GCancellable *cancellable)
{
  gsize n_parts = emb_get_n_workers ();
  g_autofree guint8 *task_mask = emb_selection_dup_task_mask (selection, self->model);
  g_autofree EmbColumn64 *parts = g_new0 (EmbColumn64, n_parts);
  g_autofree EmbMatcher **matchers = g_new0 (EmbMatcher *, n_parts);
  g_auto (EmbFilteredPaths) paths = emb_filter_paths (self->model, &selection->filters);
  Scan scan = { self->model,
                selection,
                criteria,
                cancellable,
                task_mask,
                .paths = &paths,
                .end = self->first + self->n_in_range,
                .parts = parts,
                .matchers = matchers };

  if (criteria->wanted_types != NULL)
    scan.wanted_types = g_bytes_get_data (criteria->wanted_types, &scan.n_wanted_types);
  while (self->n_scanned < self->n_in_range && !g_cancellable_is_cancelled (cancellable))
    {
      scan.first = self->first + self->n_scanned;
      scan.part_size = CLAMP (self->n_scanned / n_parts / 2, MIN_PART_SIZE, MAX_PART_SIZE);
      emb_parallel_for (n_parts, scan_part, &scan);
      for (gsize i = 0; i < n_parts; i++)
        {
          emb_packed_extend (&self->rows, parts[i].at, parts[i].len);
          emb_column_clear (&parts[i]);
        }
      self->n_scanned = MIN (self->n_scanned + n_parts * scan.part_size, self->n_in_range);
      if (g_get_monotonic_time () >= deadline_us)
        break;
    }
  for (gsize i = 0; i < n_parts; i++)
    g_clear_pointer (&matchers[i], emb_matcher_free);
  self->n_events = self->rows.len;
}

EmbEventList *
emb_event_list_scan (EmbModel *model, const EmbSelection *selection, const EmbEventCriteria *criteria,
                     const EmbEventList *begun, gint64 deadline_us, GCancellable *cancellable)
{
  g_autoptr (EmbEventList) self = g_atomic_rc_box_new0 (EmbEventList);
  gsize end;

  self->model = emb_model_ref (model);
  emb_selection_get_rows (selection, model, &self->first, &end);
  self->n_events = self->n_in_range = MAX (end, self->first) - self->first;
  if (begun != NULL)
    {
      self->n_scanned = begun->n_scanned;
      emb_packed_share (&self->rows, &begun->rows);
    }
  if (criteria->filter != NULL || criteria->text != NULL || criteria->wanted_types != NULL
      || selection->comm != NULL
      || selection->cpus.len + selection->pids.len + selection->tids.len + selection->filters.len > 0)
    scan_rows (self, selection, criteria, deadline_us, cancellable);
  else
    self->n_scanned = self->n_in_range;
  return g_cancellable_is_cancelled (cancellable) ? NULL : g_steal_pointer (&self);
}

EmbEventList *
emb_event_list_ref (EmbEventList *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
clear (gpointer data)
{
  EmbEventList *self = data;

  emb_packed_clear (&self->rows);
  emb_model_unref (self->model);
}

void
emb_event_list_unref (EmbEventList *self)
{
  g_atomic_rc_box_release_full (self, clear);
}

gsize
emb_event_list_find (const EmbEventList *self, gsize row)
{
  return self->rows.len > 0 ? emb_packed_lower_bound (&self->rows, row)
                            : MIN (MAX (row, self->first) - self->first, self->n_events);
}
