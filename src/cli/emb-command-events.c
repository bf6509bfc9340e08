/* A tool on EmbSession::event: it prints each sample and trace event as the session decodes it. */
#include "cli/emb-cli.h"

#include <glib/gi18n.h>

#include "analysis/emb-describe.h"
#include "analysis/emb-kernel-names.h"
#include "analysis/emb-matcher.h"

/* clang-format off */
#define COLUMNS \
  { "time_ns", NULL, TRUE }, { "cpu", NULL, TRUE }, { "pid", NULL, TRUE }, { "tid", NULL, TRUE }, \
  { .key = "comm" }, { .key = "event" }, { "period", NULL, TRUE }, { .key = "dso" }, { .key = "symbol" }, \
  { .key = "file" }, { "line", NULL, TRUE }, { .key = "fields" }, { .key = "text" }
/* clang-format on */

static const EmbTableColumn columns[] = { COLUMNS, { 0 } };
static const EmbTableColumn columns_with_stack[] = { COLUMNS, { .key = "stack" }, { 0 } };

static const EmbTableColumn text_columns[] = {
  { NULL, N_ ("Time (s)"), TRUE }, { NULL, N_ ("CPU"), TRUE },
  { NULL, N_ ("TID"), TRUE },      { .title = N_ ("Thread") },
  { .title = N_ ("Event") },       { NULL, N_ ("Period"), TRUE },
  { .title = N_ ("Details") },     { 0 },
};

static gboolean with_stack;
static char *expression;
static char *sought_text;

typedef struct
{
  EmbCli *cli;
  EmbTable *table;
  GString *text;
  EmbMatcher *matcher;
} Printer;

static void
open_table (Printer *self)
{
  EmbTableFormat format = self->cli->format;

  if (self->table == NULL)
    self->table = emb_table_new (format,
                                 format == EMB_TABLE_TEXT ? text_columns
                                 : with_stack             ? columns_with_stack
                                                          : columns,
                                 stdout);
}

static const char *
format_fields (Printer *self, const EmbFormat *format, EmbCursor payload)
{
  g_autoptr (GString) value = NULL;

  if (format == NULL || payload.left == 0)
    return NULL;
  value = g_string_new (NULL);
  g_string_assign (self->text, "{");
  for (guint i = 0; i < format->n_fields; i++)
    {
      const EmbField *field = &format->fields[i];
      guint64 number;

      if (i > 0)
        g_string_append_c (self->text, ',');
      emb_json_append_string (self->text, field->name);
      g_string_append_c (self->text, ':');
      emb_field_print (field, payload, g_string_truncate (value, 0));
      if (emb_field_get_bytes (field, payload).failed)
        g_string_append (self->text, "null");
      else if (field->kind == EMB_FIELD_TEXT || field->kind == EMB_FIELD_POINTER
               || (field->kind == EMB_FIELD_NUMBER && !emb_field_get_number (field, payload, &number)))
        emb_json_append_string (self->text, value->str);
      else
        g_string_append (self->text, value->str);
    }
  return g_string_append_c (self->text, '}')->str;
}

static const char *
format_stack (Printer *self, const EmbModel *model, guint32 path)
{
  g_string_assign (self->text, "[");
  for (; path != 0; path = model->names.paths.at[path].parent)
    {
      g_string_append (self->text, self->text->len > 1 ? ",{\"symbol\":" : "{\"symbol\":");
      emb_json_append_string (self->text, emb_model_get_leaf (model, path)->name);
      g_string_append (self->text, ",\"dso\":");
      emb_json_append_string (self->text, model->binaries.at[emb_model_get_leaf (model, path)->binary].path);
      g_string_append_c (self->text, '}');
    }
  return g_string_append_c (self->text, ']')->str;
}

static void
print_row (Printer *self, const EmbEvent *event, const EmbEventType *type, guint32 path, const char *text)
{
  const EmbModel *model = event->model;

  const EmbLine *line = emb_model_get_line (model, event->row.stack);

  emb_table_add_uint (self->table, event->time_ns, event->time_ns != EMB_NO_TIME);
  emb_table_add_uint (self->table, event->cpu, event->cpu != EMB_NO_CPU);
  emb_table_add_int (self->table, event->pid, event->pid != EMB_NO_ID);
  emb_table_add_int (self->table, event->tid, event->tid != EMB_NO_ID);
  emb_table_add_text (self->table, model->tasks.at[event->row.task].comm);
  emb_table_add_text (self->table, type->name);
  emb_table_add_uint (self->table, event->row.period, TRUE);
  emb_table_add_text (self->table, model->binaries.at[emb_model_get_leaf (model, path)->binary].path);
  emb_table_add_text (self->table, emb_model_get_leaf (model, path)->name);
  emb_table_add_text (self->table, line->file);
  emb_table_add_uint (self->table, line->line, line->file != NULL);
  emb_table_add_json (self->table, format_fields (self, type->format, event->row.payload));
  emb_table_add_text (self->table, text);
  if (with_stack)
    emb_table_add_json (self->table, format_stack (self, model, path));
}

static void
print_for_people (Printer *self, const EmbEvent *event, const EmbEventType *type, guint32 path,
                  const char *text)
{
  const EmbModel *model = event->model;

  emb_table_take_text (self->table, event->time_ns != EMB_NO_TIME ? g_strdup_printf (
                                        "%" G_GUINT64_FORMAT ".%09u", event->time_ns / 1000000000,
                                        (guint) (event->time_ns % 1000000000))
                                                                  : NULL);
  emb_table_add_uint (self->table, event->cpu, event->cpu != EMB_NO_CPU);
  emb_table_add_int (self->table, event->tid, event->tid != EMB_NO_ID);
  emb_table_add_text (self->table, model->tasks.at[event->row.task].comm);
  emb_table_add_text (self->table, type->name);
  emb_table_add_uint (self->table, event->row.period, TRUE);

  g_string_assign (self->text, text != NULL ? text : "");
  for (; path != 0 && (with_stack || self->text->len == 0); path = model->names.paths.at[path].parent)
    g_string_append_printf (self->text, "%s%s", self->text->len > 0 ? " <- " : "",
                            emb_model_get_leaf (model, path)->short_label);
  emb_table_add_text (self->table, self->text->str);
}

static void
on_event (EmbSession *session, const EmbEvent *event, Printer *self)
{
  const EmbModel *model = event->model;
  const EmbEventType *type = &model->types.at[event->row.type];
  const EmbSelection *selection = &self->cli->selection;

  g_autofree char *text = NULL;

  emb_cli_apply_time (self->cli, model);
  if (emb_selection_has_range (selection)
      && (event->time_ns < selection->start_ns || event->time_ns >= selection->end_ns))
    return;
  if (!emb_cli_wants_event (self->cli, type->name) || !emb_id_set_has (&selection->cpus, event->cpu)
      || !emb_selection_has_task (selection, &model->tasks.at[event->row.task])
      || !emb_matcher_test (self->matcher, model,
                            &(EmbCandidate){ event->row.type, event->cpu, event->row.task, event->row.stack,
                                             event->row.payload },
                            NULL))
    return;

  if (type->format != NULL && event->row.payload.left > 0)
    text = emb_describe_payload (type->format, event->row.payload);
  open_table (self);
  (self->cli->format == EMB_TABLE_TEXT ? print_for_people : print_row) (
      self, event, type, model->names.path_of_stack.at[event->row.stack], text);
}

/* Adds the expression to the error, with a mark at @place. */
static gboolean
blame (const char *text, EmbTextPlace place, GError **error)
{
  g_autofree char *valid = g_utf8_make_valid (text, -1);
  g_autofree char *before = g_strndup (valid, place.start);
  g_autoptr (GError) cause = g_steal_pointer (error);

  /* Translators: the last two are the expression up to the mistake, and from there on. */
  g_set_error (error, cause->domain, cause->code, _ ("--filter, at character %ld: %s: %s▶%s"),
               g_utf8_strlen (before, -1) + 1, cause->message, before, valid + place.start);
  return FALSE;
}

static gboolean
run (EmbCli *cli, GError **error)
{
  g_autofree char *filter_text = g_steal_pointer (&expression);
  g_autofree char *sought = g_steal_pointer (&sought_text);
  g_autoptr (GString) text = g_string_new (NULL);
  g_autoptr (EmbEventFilter) filter = NULL;
  g_autoptr (EmbMatcher) matcher = NULL;
  Printer printer = { cli, NULL, text };
  EmbTextPlace place;
  gboolean ok;

  if (filter_text != NULL)
    {
      filter = emb_event_filter_parse (filter_text, &place, error);
      if (filter == NULL)
        return blame (filter_text, place, error);
    }
  matcher = emb_matcher_new (filter, sought);
  printer.matcher = matcher;

  g_signal_connect (cli->session, "event::sample", G_CALLBACK (on_event), &printer);
  g_signal_connect (cli->session, "event::trace", G_CALLBACK (on_event), &printer);
  cli->prints_while_loading = TRUE;
  ok = emb_cli_load (cli, error);

  /* Only now are all the kinds of event known. */
  if (ok && filter != NULL && !emb_event_filter_check (filter, cli->model, &place, error))
    ok = blame (filter_text, place, error);
  if (ok && printer.table == NULL && cli->model->rows.time.len > 0)
    emb_cli_say (_ ("warning: No event passes the filters."));
  if (ok)
    open_table (&printer);
  g_clear_pointer (&printer.table, emb_table_finish);
  if (ok)
    emb_cli_warn (cli, EMB_NOTE_REMARK);
  return ok;
}

static const GOptionEntry entries[] = {
  { "stack", 0, 0, G_OPTION_ARG_NONE, &with_stack, N_ ("Add each event’s stack, leaf first"), NULL },
  { "filter", 0, 0, G_OPTION_ARG_FILENAME, &expression,
    N_ ("Keep the events that pass an expression in the kernel’s filter syntax"), N_ ("EXPRESSION") },
  { "grep", 0, 0, G_OPTION_ARG_FILENAME, &sought_text,
    N_ ("Keep the events whose name, thread or details contain a text"), N_ ("TEXT") },
  G_OPTION_ENTRY_NULL,
};

const EmbCommand emb_command_events = {
  "events",
  N_ ("List each sample or trace event, in time order"),
  "events trace.dat --filter='prev_pid == 42 && next_comm ~ \"kworker*\"' --format=jsonl",
  EMB_CLI_FORMAT | EMB_CLI_SELECTION,
  entries,
  run,
};
