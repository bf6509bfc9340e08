#include "analysis/emb-event-list.h"

#include "analysis/emb-matcher.h"
#include "base/emb-map.h"
#include "base/emb-parallel.h"
#include "model/emb-payloads.h"

/* Each part begins by fetching a block for each CPU, so parts grow large. Small ones keep a deadline. */
#define MIN_PART_SIZE 4096
#define MAX_PART_SIZE (1U << 18)
#define CANCEL_STEP 4096
#define MAX_MEMO_WORDS (1U << 19)

/* Wording an event takes far longer than reading it, and most events are like an earlier one in all but their
 * time. So a search remembers its verdicts. */
typedef struct
{
  EmbColumn64 words; /* for each event: its description, and then the verdict */
  EmbMap places;     /* from 1, by the description's hash */
} Memo;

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
  Memo *memos; /* by part */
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

static void
memo_clear (Memo *self)
{
  emb_column_clear (&self->words);
  emb_map_clear (&self->places);
}

static gboolean
test_with_memo (Memo *memo, EmbMatcher *matcher, const EmbModel *model, const EmbCandidate *event)
{
  gsize n_words = 2 + (event->payload.left + 7) / 8;
  guint64 *words, hash = 0;
  guint32 place;

  if (memo->words.len > MAX_MEMO_WORDS)
    memo_clear (memo);
  words = emb_column_add (&memo->words, n_words + 1);
  words[n_words - 1] = 0;
  words[0] = emb_pair (event->payload.left, (guint32) event->type << 16 | event->cpu);
  words[1] = emb_pair (event->task, event->stack);
  memcpy (words + 2, event->payload.at, event->payload.left);
  for (gsize i = 0; i < n_words; i++)
    hash += emb_mix (words[i] + i * 0x9e3779b97f4a7c15U);

  place = emb_map_get (&memo->places, hash);
  if (place != 0 && memcmp (&memo->words.at[place - 1], words, n_words * sizeof *words) == 0)
    {
      memo->words.len -= n_words + 1;
      return memo->words.at[place - 1 + n_words] != 0;
    }
  emb_map_set (&memo->places, hash, words - memo->words.at + 1);
  words[n_words] = emb_matcher_test (matcher, model, event);
  return words[n_words] != 0;
}

static void
scan_part (guint index, guint worker, gpointer data)
{
  const Scan *scan = data;
  const EmbModel *model = scan->model;
  const EmbRows *rows = &model->rows;
  g_autoptr (EmbMatcher) matcher = emb_matcher_new (scan->criteria->filter, scan->criteria->text);
  g_autoptr (EmbPayloads) payloads = emb_payloads_new (model);
  gsize first = scan->first + index * scan->part_size;
  Memo memo = scan->memos[index];
  EmbColumn64 found = { 0 };

  for (gsize row = first; row < MIN (first + scan->part_size, scan->end); row++)
    {
      EmbCandidate event = { emb_rows_get_type (rows, row), emb_rows_get_cpu (rows, row),
                             emb_rows_get_task (rows, row), emb_rows_get_stack (rows, row) };

      if ((row - first) % CANCEL_STEP == 0 && g_cancellable_is_cancelled (scan->cancellable))
        break;
      if ((scan->criteria->wanted_types != NULL
           && (event.type >= scan->n_wanted_types || !scan->wanted_types[event.type]))
          || !scan->task_mask[event.task] || !emb_id_set_has (&scan->selection->cpus, event.cpu)
          || !emb_filtered_paths_keep_stack (scan->paths, model, event.stack))
        continue;
      if (emb_matcher_needs_payload (matcher, model, event.type))
        event.payload = emb_payloads_get (payloads, row);
      if (scan->criteria->text != NULL && event.payload.left > 0
              ? test_with_memo (&memo, matcher, model, &event)
              : emb_matcher_test (matcher, model, &event))
        emb_column_append (&found, row);
    }
  scan->parts[index] = found;
  scan->memos[index] = memo;
}

static void
scan_rows (EmbEventList *self, const EmbSelection *selection, const EmbEventCriteria *criteria,
           gint64 deadline_us, GCancellable *cancellable)
{
  gsize n_parts = emb_get_n_workers ();
  g_autofree guint8 *task_mask = emb_selection_dup_task_mask (selection, self->model);
  g_autofree EmbColumn64 *parts = g_new0 (EmbColumn64, n_parts);
  g_autofree Memo *memos = g_new0 (Memo, n_parts);
  g_auto (EmbFilteredPaths) paths = emb_filter_paths (self->model, &selection->filters);
  Scan scan = { self->model,
                selection,
                criteria,
                cancellable,
                task_mask,
                .paths = &paths,
                .end = self->first + self->n_in_range,
                .parts = parts,
                .memos = memos };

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
    memo_clear (&memos[i]);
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
