#include "cli/emb-cli.h"

#include <glib/gi18n.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/emb-tally.h"
#include "base/emb-text.h"
#include "cli/emb-cli-progress.h"

void
emb_cli_say (const char *format, ...)
{
  g_autofree char *message = NULL;
  g_autofree char *printable = NULL;
  va_list arguments;

  va_start (arguments, format);
  message = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  printable = emb_text_printable (message);
  fflush (stdout);
  fprintf (stderr, "%s: %s\n", g_get_prgname (), printable);
}

void
emb_cli_warn (const EmbCli *self, EmbNoteKind least)
{
  emb_cli_warn_about (self, least, NULL);
}

void
emb_cli_warn_about (const EmbCli *self, EmbNoteKind least, const char *path)
{
  g_autoptr (GPtrArray) notes = emb_notes_new (self->model);

  for (guint i = 0; i < notes->len; i++)
    {
      const EmbNote *note = notes->pdata[i];

      if (note->kind <= least && path != NULL)
        emb_cli_say (_ ("warning: %s: %s %s"), path, note->problem, note->remedy);
      else if (note->kind <= least)
        emb_cli_say (_ ("warning: %s %s"), note->problem, note->remedy);
    }
}

void
emb_cli_apply_time (EmbCli *self, const EmbModel *model)
{
  if (self->from_ns > 0 && !g_uint64_checked_add (&self->selection.start_ns, model->start_ns, self->from_ns))
    self->selection.start_ns = EMB_NO_TIME;
  if (!g_uint64_checked_add (&self->selection.end_ns, model->start_ns, self->to_ns))
    self->selection.end_ns = EMB_NO_TIME;
}

gboolean
emb_cli_wants_event (const EmbCli *self, const char *name)
{
  const char *colon = strchr (name, ':');
  gsize length = self->event != NULL ? strlen (self->event) : 0;

  /* A tracepoint may go without its system, and any event without its terms or modifiers. */
  return self->event == NULL || (colon != NULL && g_str_equal (colon + 1, self->event))
         || (strncmp (name, self->event, length) == 0
             && (name[length] == '\0' || name[length] == '/' || name[length] == ':'));
}

static gboolean
check_event (const EmbCli *self, GError **error)
{
  const EmbModel *model = self->model;
  g_autoptr (GString) names = g_string_new (NULL);

  for (gsize i = 0; i < model->types.len; i++)
    {
      if (emb_cli_wants_event (self, model->types.at[i].name))
        return TRUE;
      g_string_append_printf (names, "%s%s", i > 0 ? ", " : "", model->types.at[i].name);
    }

  return self->event == NULL
         || emb_cli_refuse (error, _ ("The recording has no event “%s”. It has: %s"), self->event,
                            names->str);
}

/* A filter on something that was not recorded would pass nothing, which reads as "nothing happened". */
static gboolean
check_filters (const EmbCli *self, GError **error)
{
  const EmbModel *model = self->model;
  gboolean has_cpus = FALSE, has_pids = FALSE;

  for (gsize i = 0; i < model->rows.cpu.len && !has_cpus && self->selection.cpus.len > 0; i++)
    has_cpus = emb_rows_get_cpu (&model->rows, i) != EMB_NO_CPU;
  for (gsize i = 0; i < model->counters.readings.len && !has_cpus; i++)
    has_cpus = model->counters.readings.at[i].cpu != EMB_NO_CPU;
  for (gsize i = 0; i < model->tasks.len; i++)
    has_pids |= model->tasks.at[i].pid > 0;

  if (self->selection.cpus.len > 0 && !has_cpus)
    return emb_cli_refuse (
        error,
        _ ("The recording does not say which CPU anything ran on; record with “--sample-cpu” or “-a”."));
  if (self->selection.pids.len > 0 && !has_pids)
    return emb_cli_refuse (
        error, _ ("The recording does not say which process a thread belongs to; use --tid or --comm."));
  if (emb_selection_has_range (&self->selection) && model->rows.time.len > 0
      && emb_rows_get_time (&model->rows, 0) == EMB_NO_TIME)
    return emb_cli_refuse (error, _ ("The recording has no times."));
  return TRUE;
}

static gboolean
load_with_progress (EmbCli *self, GError **error)
{
  struct stat output;

  /* What goes into a pipe may well end up on the terminal too. */
  gboolean would_mingle =
      self->prints_while_loading && (fstat (STDOUT_FILENO, &output) != 0 || !S_ISREG (output.st_mode));
  G_GNUC_UNUSED g_autoptr (EmbCliProgress) progress =
      would_mingle ? NULL : emb_cli_progress_start (self->session);

  return emb_session_load (self->session, NULL, error);
}

gboolean
emb_cli_load (EmbCli *self, GError **error)
{
  if (!load_with_progress (self, error))
    {
      const char *path = emb_session_get_path (self->session);

      g_prefix_error (error, "%s: ", g_str_equal (path, "-") ? _ ("standard input") : path);
      return FALSE;
    }
  self->model = emb_session_dup_model (self->session);
  emb_cli_apply_time (self, self->model);
  return check_event (self, error) && check_filters (self, error);
}

static gint
find_type (const EmbCli *self)
{
  gint found = EMB_ANY_TYPE;

  for (gint i = 0; i < (gint) self->model->types.len; i++)
    {
      const EmbEventType *type = &self->model->types.at[i];

      if (g_str_equal (type->name, self->event) && type->n_rows > 0)
        return i;
      if (emb_cli_wants_event (self, type->name)
          && (found == EMB_ANY_TYPE || self->model->types.at[found].n_rows == 0))
        found = i;
    }
  return found;
}

void
emb_cli_choose_type (EmbCli *self)
{
  self->selection.type = self->event != NULL ? find_type (self) : emb_model_get_default_type (self->model);
}

static gboolean
is_nothing_selected (const EmbCli *self)
{
  EmbSelection all = EMB_SELECTION_ALL;
  g_auto (EmbTally) selected = { 0 };

  all.type = self->selection.type;
  if (all.type != EMB_ANY_TYPE && emb_selection_equal (&self->selection, &all))
    return self->model->types.at[all.type].n_rows == 0;
  selected = emb_tally (self->model, &self->selection, EMB_GROUP_BY_NOTHING, FALSE, NULL);
  return selected.len == 0;
}

gboolean
emb_cli_load_samples (EmbCli *self, GError **error)
{
  if (!emb_cli_load (self, error))
    return FALSE;
  if (self->model->rows.time.len == 0 && self->model->counters.counters.len > 0)
    return emb_cli_refuse (error, _ ("The recording has counters and no samples; use “emberline-cli stat”."));

  emb_cli_choose_type (self);
  emb_cli_warn (self, EMB_NOTE_REMARK);
  for (gsize i = 0; i < self->selection.filters.len; i++)
    if (!emb_stack_filter_has_target (&self->selection.filters.at[i], self->model))
      emb_cli_say (_ ("warning: Nothing in the stacks is named “%s”."), self->selection.filters.at[i].name);
  if (is_nothing_selected (self))
    emb_cli_say ("%s", self->model->rows.time.len == 0 ? _ ("warning: The recording has no samples.")
                                                       : _ ("warning: No sample passes the filters."));
  return TRUE;
}
