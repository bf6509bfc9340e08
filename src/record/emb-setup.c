#include "record/emb-setup.h"

#include "base/emb-text.h"
#include "record/emb-system.h"

EmbSetup
emb_setup_copy (const EmbSetup *self)
{
  EmbSetup copy = *self;

  copy.command = g_strdupv (self->command);
  copy.folder = g_strdup (self->folder);
  copy.environment = g_strdupv (self->environment);
  copy.events = g_strdupv (self->events);
  copy.tracepoints = g_strdupv (self->tracepoints);
  copy.name = g_strdup (self->name);
  copy.path = g_strdup (self->path);
  emb_column_share (&copy.pids, &self->pids);
  return copy;
}

void
emb_setup_clear (EmbSetup *self)
{
  g_strfreev (self->command);
  g_free (self->folder);
  g_strfreev (self->environment);
  g_strfreev (self->events);
  g_strfreev (self->tracepoints);
  g_free (self->name);
  g_free (self->path);
  emb_column_clear (&self->pids);
  *self = (EmbSetup){ 0 };
}

char *
emb_setup_dup_name (const EmbSetup *self)
{
  g_autofree char *comm =
      self->pids.len > 0 ? emb_system_read ("%s/%d/comm", emb_system_get_proc (), self->pids.at[0]) : NULL;
  const char *name = self->is_system_wide ? "system"
                     : self->pids.len > 0 ? comm
                     : self->name != NULL ? self->name
                                          : emb_path_get_name (self->command[0]);

  return g_strcanon (g_strndup (name != NULL && g_ascii_isalnum (name[0]) ? name : "recording", 64),
                     G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+-.", '_');
}

const char *const emb_preset_names[] = { "cpu", "waits", "counters", "kernel", NULL };

static void G_GNUC_PRINTF (3, 4) add_if (GStrvBuilder *words, gboolean condition, const char *format, ...)
{
  g_autofree char *word = NULL;
  va_list arguments;

  va_start (arguments, format);
  word = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  if (condition)
    g_strv_builder_add (words, word);
}

GStrv
emb_setup_dup_arguments (const EmbSetup *self)
{
  static const char *const stacks[] = { "", "none", "fp", "dwarf" };
  g_autoptr (GStrvBuilder) words = g_strv_builder_new ();
  GStrv lists[] = { self->events, self->tracepoints };

  g_strv_builder_add_many (words, "emberline-cli", "record", NULL);
  if (self->preset != EMB_PRESET_NONE)
    add_if (words, TRUE, "--preset=%s", emb_preset_names[self->preset - EMB_PRESET_CPU]);
  for (guint i = 0; i < G_N_ELEMENTS (lists); i++)
    for (GStrv list = lists[i]; list != NULL && *list != NULL; list++)
      g_strv_builder_add_many (words, "-e", *list, NULL);
  add_if (words, self->traces_functions, "--function-graph");
  add_if (words, self->frequency != 0, "-F%u", self->frequency);
  add_if (words, self->period != 0, "-c%" G_GUINT64_FORMAT, self->period);
  add_if (words, self->stacks != EMB_STACKS_DEFAULT && self->stack_size == 0, "--call-graph=%s",
          stacks[self->stacks]);
  add_if (words, self->stack_size != 0, "--call-graph=dwarf,%u", self->stack_size);
  add_if (words, self->n_pages != 0, "-m%u", self->n_pages);
  add_if (words, self->interval_ms != 0, "-I%u", self->interval_ms);
  add_if (words, self->overwrites, "--overwrite");
  add_if (words, self->is_system_wide, "-a");
  for (gsize i = 0; i < self->pids.len; i++)
    add_if (words, TRUE, "-p%d", self->pids.at[i]);
  if (self->command != NULL)
    {
      g_strv_builder_add (words, "--");
      g_strv_builder_addv (words, (const char **) self->command);
    }
  return g_strv_builder_end (words);
}
