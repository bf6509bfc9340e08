/* Orders that all cores make together, against plain ways of making them. */
#include "model/emb-path-sort.h"
#include "perf/emb-perf-merger.h"

#define N_KEYS 40

/* Bursts from @n_cpus with a coarse clock. Each entry has its number as its chain. */
static void
add_bursts (EmbPerfQueue *queue, EmbPerfEntries *added, GRand *random, guint n_cpus, guint64 from_ns)
{
  for (guint burst = 0; burst < 150; burst++)
    {
      guint64 time_ns = from_ns + (guint64) burst / n_cpus * 100;

      for (gint n = g_rand_int_range (random, 1, burst % 3 == 0 ? 3000 : 30); n > 0; n--)
        {
          gboolean is_sample = g_rand_int_range (random, 0, 200) > 0;
          EmbPerfEntry entry = { time_ns += g_rand_int_range (random, 0, 8) == 0,
                                 .period = g_rand_int_range (random, 0, 2),
                                 .tid = g_rand_int_range (random, 1, 4),
                                 .chain = added->len,
                                 .slot = is_sample,
                                 .cpu = burst % n_cpus };

          if (burst == 77)
            entry.time_ns = EMB_NO_TIME;
          emb_perf_queue_add (queue, &entry);
          emb_column_append (added, entry);
        }
    }
}

static void
take_lot (const EmbPerfLot *lot, EmbPerfEntries *taken)
{
  for (gsize i = 0, spell = 0; i <= lot->entries.len; i++)
    {
      for (; spell < lot->spells.len && lot->spells.at[spell].position == i; spell++)
        for (gsize row = 0; row < lot->spells.at[spell].samples.n_rows; row++)
          emb_column_append (taken, emb_perf_spell_get_entry (&lot->spells.at[spell].samples, row));
      if (i < lot->entries.len)
        emb_column_append (taken, lot->entries.at[i]);
    }
}

/* As from a buffer for each thread: all runs start at once. */
static void
test_lots_stay_small (void)
{
  EmbWorkers *workers = emb_workers_new ();
  EmbPerfEntries taken = { 0 };
  EmbPerfQueue queue = { 0 };
  EmbPerfMerger *merger;

  for (gint32 tid = 0; tid < 400; tid++)
    for (guint64 i = 0; i < 1000; i++)
      emb_perf_queue_add (&queue, &(EmbPerfEntry){ i * 400 + tid, .tid = tid, .slot = 1 });
  merger = emb_perf_merger_new (&queue, workers, EMB_NO_TIME);
  for (const EmbPerfLot *lot; (lot = emb_perf_merger_take (merger)) != NULL;)
    {
      gsize n_before = taken.len;

      take_lot (lot, &taken);
      g_assert_cmpuint (taken.len - n_before, <, 50000);
    }
  g_assert_cmpuint (taken.len, ==, 400000);
  for (gsize i = 0; i < taken.len; i++)
    g_assert_cmpuint (taken.at[i].time_ns, ==, i);
  emb_perf_merger_free (merger);
  emb_perf_queue_clear (&queue);
  emb_column_clear (&taken);
  emb_workers_free (workers);
}

static void
test_merger_is_a_stable_sort (void)
{
  static const guint cpu_counts[] = { 1, 3, 150 };
  static const guint64 limits[] = { 0, 130, 131, 2000, EMB_NO_TIME };
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  EmbWorkers *workers = emb_workers_new ();

  for (gsize i = 0; i < G_N_ELEMENTS (cpu_counts); i++)
    {
      EmbPerfEntries expected = { 0 }, taken = { 0 };
      EmbPerfQueue queue = { 0 };

      for (gsize step = 0; step < G_N_ELEMENTS (limits); step++)
        {
          EmbPerfMerger *merger;

          add_bursts (&queue, &expected, random, cpu_counts[i], step > 0 ? limits[step - 1] + 1 : 0);
          merger = emb_perf_merger_new (&queue, workers, limits[step]);
          for (const EmbPerfLot *lot; (lot = emb_perf_merger_take (merger)) != NULL;)
            take_lot (lot, &taken);
          emb_perf_merger_free (merger);
          emb_column_sort_by_key (&expected);
          g_assert_cmpuint (taken.len, ==, emb_column_upper_bound (&expected, limits[step]));
        }
      g_assert_cmpmem (taken.at, taken.len * sizeof *taken.at, expected.at,
                       expected.len * sizeof *expected.at);
      g_assert_cmpuint (queue.n_entries + queue.runs.len, ==, 0);
      emb_perf_queue_clear (&queue);
      emb_column_clear (&expected);
      emb_column_clear (&taken);
    }
  emb_workers_free (workers);
}

/* Each path's parent is on the way to the path before it, and siblings descend by rank. */
static void
assert_depth_first (const EmbPaths *paths, const guint32 *ranks)
{
  for (guint32 i = 1; i < paths->len; i++)
    {
      guint32 sibling = 0;

      for (guint32 path = i - 1; path != paths->at[i].parent; path = paths->at[path].parent)
        g_assert_cmpuint (sibling = path, >, paths->at[i].parent);
      if (sibling != 0)
        g_assert_cmpuint (ranks[paths->at[sibling].function], >, ranks[paths->at[i].function]);
    }
}

static void
test_paths_against_map (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (2);
  guint32 ranks[N_KEYS], functions[3 * N_KEYS], ends[N_KEYS] = { 0 };
  g_autofree guint32 *path_of_node = NULL;
  g_auto (EmbMap) ids = { 0 };
  EmbPaths nodes = { 0 }, paths;
  gsize n_used = 0;
  g_autofree guint8 *is_used = NULL;

  for (guint key = 0; key < N_KEYS; key++)
    ranks[key] = key * 7 % N_KEYS;
  for (guint frame = 1; frame < N_KEYS; frame++)
    for (ends[frame] = ends[frame - 1]; ends[frame] <= ends[frame - 1] + frame % 3;)
      functions[ends[frame]++] = g_rand_int_range (random, 1, 6);

  /* A deep chain, then bushes near the root and anywhere. */
  emb_column_pad (&nodes, 1);
  for (gint i = 1; i < 150000; i++)
    emb_column_append (
        &nodes, (EmbPath){ i < 10000 || i % 3 == 0 ? i - 1 : g_rand_int_range (random, 0, i % 3 == 1 ? 4 : i),
                           g_rand_int_range (random, 1, N_KEYS) });
  path_of_node = g_new (guint32, nodes.len);
  paths = emb_sort_paths (&(EmbCallNodes){ nodes.at, nodes.len, ranks, functions, ends }, path_of_node);
  assert_depth_first (&paths, ranks);

  is_used = g_malloc0 (paths.len);
  for (guint32 i = 1; i < paths.len; i++)
    emb_map_set (&ids, emb_pair (paths.at[i].parent, paths.at[i].function), i);
  g_assert_cmpuint (path_of_node[0], ==, 0);
  for (guint32 i = 1; i < nodes.len; i++)
    {
      guint32 path = path_of_node[nodes.at[i].parent];

      for (guint32 call = ends[nodes.at[i].function - 1]; call < ends[nodes.at[i].function]; call++)
        {
          path = emb_map_get (&ids, emb_pair (path, functions[call]));
          g_assert_cmpuint (path, !=, 0);
          n_used += !is_used[path];
          is_used[path] = TRUE;
        }
      g_assert_cmpuint (path_of_node[i], ==, path);
    }
  g_assert_cmpuint (n_used + 1, ==, paths.len);
  emb_column_clear (&nodes);
  emb_column_clear (&paths);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/merger/is-a-stable-sort", test_merger_is_a_stable_sort);
  g_test_add_func ("/merger/lots-stay-small", test_lots_stay_small);
  g_test_add_func ("/paths/against-map", test_paths_against_map);
  return g_test_run ();
}
