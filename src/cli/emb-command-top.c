#include "cli/emb-cli-record.h"

#include <glib/gi18n.h>
#include <glib/gstdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "analysis/emb-costs.h"
#include "analysis/emb-describe.h"
#include "base/emb-text.h"
#include "record/emb-system.h"

#define DEFAULT_INTERVAL_MS 1000
#define RECENT_NS ((guint64) 5000000000)
#define DEFAULT_ROWS 20
#define HEADING_ROWS 4

extern const EmbCommand emb_command_top;

typedef struct
{
  EmbSession *session;
  EmbRecording *recording;
  gboolean is_loading;
  GError *error;
} Top;

static const EmbTableColumn columns[] = {
  { NULL, N_ ("Self"), TRUE }, { NULL, N_ ("Share"), TRUE }, { NULL, N_ ("Samples"), TRUE },
  { .title = N_ ("Binary") },  { .title = N_ ("Function") }, { 0 },
};

static void
print_functions (const EmbCallTree *tree, const EmbEventType *type, gsize n_rows)
{
  const EmbModel *model = tree->model;
  g_auto (EmbCosts) costs = emb_costs_by_function (tree);
  g_autoptr (EmbTable) table = emb_table_new (EMB_TABLE_TEXT, columns, stdout);

  for (gsize i = 0; i < MIN (costs.len, n_rows) && costs.at[i].self.n_samples > 0; i++)
    {
      const EmbFunction *function = &model->names.functions.at[costs.at[i].id];
      const char *path = model->binaries.at[function->binary].path;

      emb_table_take_text (table, emb_describe_period (type, costs.at[i].self.period));
      emb_table_take_text (table,
                           emb_text_percent ((double) costs.at[i].self.period, (double) tree->total.period));
      emb_table_take_text (table, emb_text_exact (costs.at[i].self.n_samples));
      emb_table_add_text (table, path != NULL ? emb_path_get_name (path) : NULL);
      emb_table_add_text (table, function->short_label);
    }
}

static void
print_samples (EmbModel *model, guint64 start_ns, const char *stretch, gsize n_rows)
{
  EmbSelection selection = EMB_SELECTION_ALL;
  const EmbEventType *type;
  g_auto (EmbTally) tally = { 0 };
  g_autoptr (EmbCallTree) tree = NULL;
  g_autofree char *n_samples = NULL;
  g_autofree char *name = NULL;

  selection.start_ns = start_ns;
  selection.type = emb_model_get_default_type (model);
  type = &model->types.at[selection.type];
  tally = emb_tally (model, &selection, EMB_GROUP_BY_NOTHING, TRUE, NULL);
  tree = emb_call_tree_new (model, &tally, FALSE, NULL);
  n_samples = emb_describe_rows (type, tree->total.n_samples);
  name = emb_text_printable (type->name);
  printf ("%s: %s, %s\n\n", stretch, name, n_samples);
  print_functions (tree, type, n_rows);
}

/* On a terminal each table replaces the last, and long names are cut off at its edge. */
static void
print (Top *self, gboolean is_last)
{
  g_autoptr (EmbModel) model = emb_session_dup_model (self->session);
  guint64 length_ns =
      MIN (emb_recording_get_status (self->recording).elapsed_ns, is_last ? G_MAXUINT64 : RECENT_NS);
  g_autofree char *length = emb_text_duration ((double) length_ns);
  g_autofree char *stretch = g_strdup_printf (is_last ? _ ("All %s") : _ ("Last %s"), length);
  struct winsize screen = { 0 };
  gboolean is_terminal = ioctl (STDOUT_FILENO, TIOCGWINSZ, &screen) == 0 && screen.ws_row > HEADING_ROWS;

  if (is_terminal)
    fputs ("\033[H\033[J\033[?7l", stdout);
  if (model == NULL || model->rows.time.len == 0)
    printf ("%s: %s\n", stretch, _ ("no samples"));
  else
    print_samples (model, is_last ? 0 : emb_system_get_time () - RECENT_NS, stretch,
                   is_terminal ? screen.ws_row - HEADING_ROWS : DEFAULT_ROWS);
  fputs (is_terminal ? "\033[?7h" : "\n", stdout);
  if (fflush (stdout) != 0)
    emb_recording_stop (self->recording);
}

static gboolean
on_tick (gpointer data)
{
  print (data, FALSE);
  return G_SOURCE_CONTINUE;
}

static void
on_loaded (GObject *session, GAsyncResult *result, gpointer data)
{
  Top *self = data;

  emb_session_load_finish (self->session, result, &self->error);
  self->is_loading = FALSE;
}

static gboolean
watch (EmbRecording *recording, GError **error)
{
  const EmbSetup *setup = emb_recording_get_setup (recording);
  g_autoptr (EmbSession) session = emb_session_new (setup->path, NULL);
  Top self = { session, recording, TRUE };
  guint timer =
      g_timeout_add (setup->interval_ms != 0 ? setup->interval_ms : DEFAULT_INTERVAL_MS, on_tick, &self);

  emb_session_follow (session, emb_recording_get_tail (recording));
  emb_session_load_async (session, NULL, on_loaded, &self);
  while (self.is_loading)
    g_main_context_iteration (NULL, TRUE);
  g_source_remove (timer);
  emb_recording_stop (recording);
  if (self.error != NULL)
    g_propagate_error (error, self.error);
  else
    print (&self, TRUE);
  return self.error == NULL;
}

static gboolean
run (EmbCli *cli, GError **error)
{
  g_auto (EmbSetup) setup = { .is_transient = TRUE };
  g_autoptr (EmbRecording) recording = NULL;
  g_autofree char *folder = NULL;
  gboolean ok;

  if (!emb_cli_parse_setup (&emb_command_top, cli->argv, &setup, error))
    return FALSE;
  setup.is_system_wide |= setup.command == NULL && setup.pids.len == 0;

  /* The samples pass through a file that has no name. */
  folder = g_dir_make_tmp ("emberline-XXXXXX", error);
  if (folder == NULL)
    return FALSE;
  setup.path = g_build_filename (folder, "top.perf.data", NULL);
  recording = emb_cli_start_recording (&setup, error);
  g_unlink (setup.path);
  g_rmdir (folder);
  if (recording == NULL)
    return FALSE;
  ok = watch (recording, error);
  return emb_cli_finish_recording (recording, ok ? error : NULL) && ok;
}

const EmbCommand emb_command_top = {
  "top",         N_ ("Show the hottest functions of the last five seconds, live"),
  "top -p 1234", EMB_CLI_UNPARSED,
  NULL,          run,
};
