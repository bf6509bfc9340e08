/* Seeded properties: whatever is done to a file, what is read from it is a subset of its events, and a subset
 * that lacks any says so. */
#include <fcntl.h>
#include <unistd.h>

#include "base/emb-map.h"
#include "fuzz/fuzz.h"
#include "support.h"

#define N_TRIALS 40
#define BLOCK_SIZE 512

typedef struct
{
  const char *name;
  const char *conversion; /* options for `trace-cmd convert`, or NULL */
  gboolean has_length;    /* a cut between two records can be told */
  gboolean resumes;       /* after a zeroed block */
} Subject;

#define EXAMPLE_TRACE "../../data/examples/indexer-scheduler.trace.dat"

static const Subject subjects[] = {
  { "fp.data", NULL, TRUE, TRUE },
  { "two-events.data", NULL, TRUE, TRUE },
  { "new-deferred.data", NULL, TRUE, TRUE },
  { "pipe.data", NULL, FALSE, TRUE },
  { "pipe-tracepoints.data", NULL, FALSE, TRUE },
  { "pipe-zstd.data", NULL, FALSE, FALSE },
  { EXAMPLE_TRACE, NULL, TRUE, FALSE },
  { EXAMPLE_TRACE, "--file-version 6", TRUE, TRUE },
  { EXAMPLE_TRACE, "--compression none", TRUE, TRUE },
};

/* Returns NULL, having skipped the test, if the file cannot be made. */
static GBytes *
read_subject (const Subject *subject)
{
  const char *path = data_path (subject->name);
  g_autoptr (GFile) file = NULL;

  if (subject->conversion != NULL)
    {
      const char *converted = write_scratch ("", 0);
      g_autofree char *quoted = g_shell_quote (path);
      g_autofree char *command =
          g_strdup_printf ("trace-cmd convert -i %s -o %s %s", quoted, converted, subject->conversion);
      g_autofree char *out = NULL;
      g_autofree char *err = NULL;

      if (!g_spawn_command_line_sync (command, &out, &err, NULL, NULL))
        {
          g_test_skip ("trace-cmd is not installed");
          return NULL;
        }
      path = converted;
    }
  file = g_file_new_for_path (path);
  return g_file_load_bytes (file, NULL, NULL, NULL);
}

static EmbModel *
try_bytes (gconstpointer data, gsize size)
{
  g_autoptr (EmbSession) session = emb_session_new (write_scratch (data, size), NULL);

  emb_session_load (session, NULL, NULL);
  return emb_session_dup_model (session);
}

static guint64
get_key (const EmbModel *model, gsize row)
{
  return emb_mix (emb_mix (emb_rows_get_time (&model->rows, row)) ^ emb_rows_get_period (&model->rows, row))
         ^ (guint32) model->tasks.at[emb_rows_get_task (&model->rows, row)].tid;
}

static void
assert_subset (const EmbModel *part, const EmbModel *whole)
{
  g_auto (EmbMap) counts = { 0 }; /* plus one */

  for (gsize row = 0; row < whole->rows.time.len; row++)
    emb_map_set (&counts, get_key (whole, row), MAX (emb_map_get (&counts, get_key (whole, row)), 1) + 1);
  for (gsize row = 0; row < part->rows.time.len; row++)
    {
      g_assert_cmpuint (emb_map_get (&counts, get_key (part, row)), >, 1);
      emb_map_set (&counts, get_key (part, row), emb_map_get (&counts, get_key (part, row)) - 1);
    }
}

static void
test_cuts (gconstpointer data)
{
  const Subject *subject = data;
  g_autoptr (GBytes) bytes = read_subject (subject);
  g_autoptr (GRand) random = g_rand_new_with_seed (3);
  g_autoptr (EmbModel) whole = NULL;
  gsize size, n_before = 0;

  if (bytes == NULL)
    return;
  size = g_bytes_get_size (bytes);
  whole = try_bytes (g_bytes_get_data (bytes, NULL), size);
  g_assert_false (emb_quality_is_damaged (&whole->quality));

  for (gsize trial = 1; trial <= N_TRIALS; trial++)
    {
      gsize cut = trial < N_TRIALS
                      ? size * trial / N_TRIALS - g_rand_int_range (random, 0, (gint32) (size / N_TRIALS))
                      : size - 150;
      g_autoptr (EmbModel) part = try_bytes (g_bytes_get_data (bytes, NULL), cut);

      g_test_message ("cut at %zu", cut);
      g_assert_cmpuint (part != NULL ? part->rows.time.len : 0, >=, n_before);
      if (part == NULL)
        continue;
      assert_subset (part, whole);
      g_assert_true (emb_quality_is_damaged (&part->quality) || !subject->has_length);
      n_before = part->rows.time.len;
    }
  g_assert_cmpuint (n_before, >, whole->rows.time.len / 2);
}

static void
test_zeroed_blocks (gconstpointer data)
{
  const Subject *subject = data;
  g_autoptr (GBytes) bytes = read_subject (subject);
  g_autoptr (GRand) random = g_rand_new_with_seed (4);
  g_autoptr (EmbModel) whole = NULL;
  guint n_mostly_kept = 0;
  gsize size;

  if (bytes == NULL)
    return;
  size = g_bytes_get_size (bytes);
  whole = try_bytes (g_bytes_get_data (bytes, NULL), size);

  for (guint trial = 0; trial < N_TRIALS; trial++)
    {
      g_autofree guint8 *copy = g_memdup2 (g_bytes_get_data (bytes, NULL), size);
      gsize offset = (gsize) g_rand_int_range (random, 1, (gint32) (size / BLOCK_SIZE)) * BLOCK_SIZE;
      g_autoptr (EmbModel) part = NULL;

      g_test_message ("zeros at %zu", offset);
      memset (copy + offset, 0, BLOCK_SIZE);
      part = try_bytes (copy, size);
      if (part == NULL)
        continue;
      assert_subset (part, whole);
      g_assert_true (emb_quality_is_damaged (&part->quality) || part->rows.time.len == whole->rows.time.len);
      n_mostly_kept += part->rows.time.len > whole->rows.time.len * 9 / 10;
    }
  g_assert_cmpuint (n_mostly_kept, >=, subject->resumes ? N_TRIALS * 3 / 4 : 1);
}

static void
on_event_shrink (EmbSession *session, const EmbEvent *event, const char *path)
{
  if (event->model->rows.time.len == 1)
    g_assert_no_errno (truncate (path, 940000));
}

static void
on_event_grow (EmbSession *session, const EmbEvent *event, const char *path)
{
  if (event->model->rows.time.len == 1)
    g_assert_no_errno (truncate (path, 2000000));
}

static void
test_change_while_open (gconstpointer shrinks)
{
  g_autoptr (GBytes) bytes = read_subject (&(Subject){ .name = "sched.dat" });
  const char *path = write_scratch (g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes));
  g_autoptr (EmbModel) whole = load_model (path);
  g_autoptr (EmbSession) session = emb_session_new (path, NULL);
  g_autoptr (EmbModel) part = NULL;

  g_signal_connect (session, "event::trace",
                    shrinks != NULL ? G_CALLBACK (on_event_shrink) : G_CALLBACK (on_event_grow),
                    (gpointer) path);
  g_assert_true (emb_session_load (session, NULL, NULL));
  part = emb_session_dup_model (session);
  assert_subset (part, whole);
  g_assert_cmpuint (part->quality.counts[shrinks != NULL ? EMB_FLAW_CUT_SHORT : EMB_FLAW_GREW], >, 0);
  g_assert_true (shrinks != NULL || part->rows.time.len == whole->rows.time.len);

  /* The model outlives the bytes. */
  g_assert_no_errno (truncate (path, 0));
  g_assert_null (emb_model_dup_payload (whole, 0));
}

/* Each seed as it is, and with some bytes changed. The targets make the assertions. */
static void
test_seeds (gconstpointer target)
{
  g_autofree char *folder = g_test_build_filename (G_TEST_DIST, "fuzz", "seeds", target, NULL);
  g_autoptr (GDir) dir = g_dir_open (folder, 0, NULL);
  guint n_seeds = 0;

  for (const char *name; (name = g_dir_read_name (dir)) != NULL; n_seeds++)
    {
      g_autofree char *path = g_build_filename (folder, name, NULL);
      g_autoptr (GRand) random = g_rand_new_with_seed (5);
      g_autofree char *bytes = NULL;
      gsize size;

      g_assert_true (g_file_get_contents (path, &bytes, &size, NULL));
      for (guint trial = 0; trial < N_TRIALS; trial++)
        {
          (g_str_equal (target, "format")    ? fuzz_format
           : g_str_equal (target, "symbols") ? fuzz_symbols
                                             : fuzz_recording) ((guint8 *) bytes, size);
          bytes[g_rand_int_range (random, 0, (gint32) size)] = (char) g_rand_int (random);
        }
    }
  g_assert_cmpuint (n_seeds, >, 0);
}

int
main (int argc, char **argv)
{
  static const char *const targets[] = { "perf", "trace", "text", "format", "symbols" };

  g_test_init (&argc, &argv, NULL);
  for (guint i = 0; i < G_N_ELEMENTS (subjects); i++)
    {
      g_autofree char *name = g_path_get_basename (subjects[i].name);
      g_autofree char *cuts = g_strdup_printf ("/cuts/%u-%s", i, name);
      g_autofree char *zeros = g_strdup_printf ("/zeroed-blocks/%u-%s", i, name);

      g_test_add_data_func (cuts, &subjects[i], test_cuts);
      g_test_add_data_func (zeros, &subjects[i], test_zeroed_blocks);
    }
  for (guint i = 0; i < G_N_ELEMENTS (targets); i++)
    {
      g_autofree char *name = g_strconcat ("/seeds/", targets[i], NULL);

      g_test_add_data_func (name, targets[i], test_seeds);
    }
  g_test_add_data_func ("/while-open/shrinks", "", test_change_while_open);
  g_test_add_data_func ("/while-open/grows", NULL, test_change_while_open);
  return g_test_run ();
}
