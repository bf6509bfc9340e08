#include <glib-unix.h>

#include "session/emb-sources.h"
#include "support.h"

typedef struct
{
  guint counts[EMB_N_EVENT_KINDS];
  guint n_detailed;
  guint64 last_ns;
  GThread *thread;
  gboolean saw_hot_function;
  guint n_changes;
  double progress;
  gboolean is_done;
  GError *error;
} Heard;

static void
on_any_event (EmbSession *session, const EmbEvent *event, Heard *heard)
{
  g_assert_cmpstr (g_quark_to_string (g_signal_get_invocation_hint (session)->detail), ==,
                   emb_event_kind_get_name (event->kind));
  g_assert_cmpuint (event->time_ns, >=, heard->last_ns);
  g_assert_true (heard->thread == NULL || heard->thread == g_thread_self ());
  heard->last_ns = event->time_ns;
  heard->thread = g_thread_self ();
  heard->counts[event->kind]++;

  if (event->kind == EMB_EVENT_SAMPLE)
    {
      const EmbNames *names = &event->model->names;

      heard->saw_hot_function |=
          g_strcmp0 (
              names->functions.at[names->paths.at[names->path_of_stack.at[event->row.stack]].function].name,
              "hot_60")
          == 0;
    }
}

static void
on_detailed_event (EmbSession *session, const EmbEvent *event, Heard *heard)
{
  heard->n_detailed++;
}

static void
on_changed (EmbSession *session, Heard *heard)
{
  double progress = emb_session_get_progress (session);

  g_assert_true (g_main_context_is_owner (NULL));
  g_assert_true (progress < 0 || progress >= heard->progress);
  heard->progress = progress;
  heard->n_changes++;
}

static void
on_loaded (GObject *session, GAsyncResult *result, gpointer data)
{
  Heard *heard = data;

  emb_session_load_finish (EMB_SESSION (session), result, &heard->error);
  heard->is_done = TRUE;
}

static void
start (EmbSession *session, GCancellable *cancellable, Heard *heard)
{
  g_signal_connect (session, "changed", G_CALLBACK (on_changed), heard);
  emb_session_load_async (session, cancellable, on_loaded, heard);
}

static void
finish (EmbSession *session, Heard *heard)
{
  while (!heard->is_done || (heard->error == NULL && heard->progress < 1))
    g_main_context_iteration (NULL, TRUE);
  g_signal_handlers_disconnect_by_data (session, heard);
}

typedef struct
{
  const char *file;
  EmbEventKind kind;
  guint count; /* as `perf report --stats` and `trace-cmd report` give it */
} KindCase;

static const KindCase kind_cases[] = {
  { "fp.data", EMB_EVENT_SAMPLE, 1536 },
  { "fp.data", EMB_EVENT_MMAP, 22 },
  { "fp.data", EMB_EVENT_COMM, 12 },
  { "fp.data", EMB_EVENT_FORK, 10 },
  { "fp.data", EMB_EVENT_EXIT, 11 },
  { "lost.data", EMB_EVENT_LOST, 7 },
  { "aarch64-cycles.data", EMB_EVENT_THROTTLE, 841 },
  { "switch-events-system.data", EMB_EVENT_SWITCH, 1242 },
  { "stat-interval-per-cpu.data", EMB_EVENT_STAT, 60 },
  { "sched.dat", EMB_EVENT_TRACE, 4476 },
  { "new-thread-counts.data", EMB_EVENT_READ, 64 },
};

static void
test_kind (gconstpointer data)
{
  const KindCase *expected = data;
  g_autoptr (EmbSession) session = emb_session_new (data_path (expected->file), NULL);
  g_autofree char *signal = g_strconcat ("event::", emb_event_kind_get_name (expected->kind), NULL);
  Heard heard = { 0 };

  g_signal_connect (session, "event", G_CALLBACK (on_any_event), &heard);
  g_signal_connect (session, signal, G_CALLBACK (on_detailed_event), &heard);
  start (session, NULL, &heard);
  finish (session, &heard);

  g_assert_no_error (heard.error);
  g_assert_cmpuint (heard.counts[expected->kind], ==, expected->count);
  g_assert_cmpuint (heard.n_detailed, ==, expected->count);
  g_assert_true (heard.thread != g_thread_self ());
}

/* The file has its newest samples first, and the mappings that they need at its very end. */
static void
test_order_and_names (void)
{
  g_autoptr (EmbSession) session = emb_session_new (
      data_path ("overwrite.data"),
      &(EmbSymbolOptions){ .sysroot = (char *) data_path ("sysroot"), .skips_inlines = TRUE });
  Heard heard = { 0 };

  g_signal_connect (session, "event::sample", G_CALLBACK (on_any_event), &heard);
  g_assert_true (emb_session_load (session, NULL, NULL));
  g_assert_cmpuint (heard.counts[EMB_EVENT_SAMPLE], ==, 564);
  g_assert_cmpuint (heard.counts[EMB_EVENT_MMAP], ==, 0);
  g_assert_true (heard.saw_hot_function);
  g_assert_true (heard.thread == g_thread_self ());
}

static void
test_error (void)
{
  g_autoptr (EmbSession) session = emb_session_new (data_path ("absent.data"), NULL);
  Heard heard = { 0 };

  start (session, NULL, &heard);
  finish (session, &heard);
  g_assert_error (heard.error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND);
  g_assert_null (emb_session_dup_model (session));
  g_error_free (heard.error);
}

static EmbSession *
open_pipe (int fds[2])
{
  g_autofree char *path = NULL;

  g_assert_true (g_unix_open_pipe (fds, FD_CLOEXEC, NULL));
  path = g_strdup_printf ("/proc/self/fd/%d", fds[0]);
  return emb_session_new (path, NULL);
}

static void
test_cancel_while_waiting (void)
{
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  int fds[2];
  g_autoptr (EmbSession) session = open_pipe (fds);
  Heard heard = { 0 };

  start (session, cancellable, &heard);
  g_usleep (50000);
  g_cancellable_cancel (cancellable);
  finish (session, &heard);
  g_assert_error (heard.error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
  g_error_free (heard.error);
  close (fds[0]);
  close (fds[1]);
}

static void
test_stream_yields_snapshots (void)
{
  static const guint8 two_rounds[16] = { 68, 0, 0, 0, 0, 0, 8, 0, 68, 0, 0, 0, 0, 0, 8, 0 };
  g_autoptr (EmbModel) early = NULL;
  g_autoptr (EmbModel) whole = NULL;
  g_autofree char *bytes = NULL;
  int fds[2];
  g_autoptr (EmbSession) session = open_pipe (fds);
  Heard heard = { 0 };
  gsize size, offset = 16;

  g_assert_true (g_file_get_contents (data_path ("pipe.data"), &bytes, &size, NULL));
  while (offset < size * 3 / 4)
    offset += emb_load ((guint8 *) bytes + offset + 6, 2, FALSE);

  start (session, NULL, &heard);
  g_assert_cmpint (write (fds[1], bytes, offset), ==, offset);
  g_assert_cmpint (write (fds[1], two_rounds, sizeof two_rounds), ==, sizeof two_rounds);
  while ((early = emb_session_dup_model (session)) == NULL)
    g_main_context_iteration (NULL, TRUE);
  g_assert_false (heard.is_done);

  g_assert_cmpint (write (fds[1], bytes + offset, size - offset), ==, size - offset);
  close (fds[1]);
  finish (session, &heard);
  whole = emb_session_dup_model (session);

  g_assert_cmpuint (whole->rows.time.len, ==, 248);
  g_assert_cmpuint (early->rows.time.len, >, 0);
  g_assert_cmpuint (early->rows.time.len, <, 248);
  g_assert_cmpuint (early->types.at[0].n_rows, ==, early->rows.time.len);
  /* The rounds that were slipped in made some of the rest late. */
  for (gsize row = 1; row < whole->rows.time.len; row++)
    g_assert_cmpuint (emb_rows_get_time (&whole->rows, row - 1), <=, emb_rows_get_time (&whole->rows, row));
  close (fds[0]);
}

static gboolean
are_apart (const char *first, const char *second)
{
  g_autoptr (EmbSession) session = emb_session_new (data_path (first), NULL);
  g_autoptr (EmbModel) model = NULL;

  emb_session_add_path (session, data_path (second));
  g_assert_true (emb_session_load (session, NULL, NULL));
  model = emb_session_dup_model (session);
  return model->info.are_files_apart;
}

static void
test_files_apart (void)
{
  g_assert_false (are_apart ("two-ways.data", "two-ways.dat"));
  g_assert_true (are_apart ("fp.data", "two-ways.dat"));
  g_assert_true (are_apart ("two-ways.dat", "fp.data"));
}

static void
assert_excerpt (const char *path, guint64 size)
{
  g_autoptr (EmbModel) whole = load_model (path);
  g_autoptr (EmbBuilder) builder = emb_builder_new (&(EmbListener){ .excerpt_size = size });
  g_auto (EmbImages) images = { builder->model };

  g_assert_true (emb_sources_read (builder, &images, (const char *[]){ path, NULL }, NULL));
  g_assert_cmpuint (builder->n_rows, >, 0);
  g_assert_cmpuint (builder->n_rows, <, whole->rows.time.len);
  g_assert_false (emb_quality_is_damaged (&builder->model->quality));
}

static void
test_excerpt_is_no_damage (void)
{
  static const char text[] = "a;b 1\na;c 2\na;d 3\na;e 4\n";

  assert_excerpt (data_path ("fp.data"), 80000);
  assert_excerpt (write_scratch (text, sizeof text - 1), 8);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  for (guint i = 0; i < G_N_ELEMENTS (kind_cases); i++)
    {
      g_autofree char *name =
          g_strconcat ("/session/kind/", emb_event_kind_get_name (kind_cases[i].kind), NULL);

      g_test_add_data_func (name, &kind_cases[i], test_kind);
    }
  g_test_add_func ("/session/order-and-names", test_order_and_names);
  g_test_add_func ("/session/error", test_error);
  g_test_add_func ("/session/files-apart", test_files_apart);
  g_test_add_func ("/session/excerpt-is-no-damage", test_excerpt_is_no_damage);
  g_test_add_func ("/session/cancel-while-waiting", test_cancel_while_waiting);
  g_test_add_func ("/session/stream-yields-snapshots", test_stream_yields_snapshots);
  return g_test_run ();
}
