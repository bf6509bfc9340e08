#include "text/emb-text-reader.h"

#include <glib/gi18n.h>

#include "base/emb-error.h"
#include "base/emb-limits.h"
#include "text/emb-text-parser.h"

#define BOM "\xef\xbb\xbf"
#define PROGRESS_STEP 4096
#define PARSING_SHARE 0.9

/* The format is told from this many lines, not counting comments, within this many bytes. */
#define N_SAMPLED_LINES 200
#define MAX_SAMPLE_SIZE (2 * EMB_MAX_LINE_SIZE)

static const EmbTextSyntax *const syntaxes[EMB_N_TEXT_KINDS] = { NULL, &emb_ftrace_syntax,
                                                                 &emb_perf_script_syntax,
                                                                 &emb_folded_syntax };

/* Copies the line at @offset in the reader's window, less its BOM, ending and trailing blanks. Returns its
 * size with all of those, or 0 at the end. */
static gsize
peek_line (EmbReader *reader, gsize offset, GString *line, gsize *indent)
{
  gsize end = offset;

  while (end - offset <= EMB_MAX_LINE_SIZE && emb_reader_want (reader, end + 1) && reader->at[end] != '\n'
         && reader->at[end] != '\r')
    end++;

  *indent =
      end - offset >= strlen (BOM) && memcmp (reader->at + offset, BOM, strlen (BOM)) == 0 ? strlen (BOM) : 0;
  g_string_append_len (g_string_truncate (line, 0), (const char *) reader->at + offset + *indent,
                       (gssize) (end - offset - *indent));
  while (line->len > 0 && g_ascii_isspace (line->str[line->len - 1]))
    g_string_truncate (line, line->len - 1);

  if (end < reader->left && reader->at[end++] == '\r' && emb_reader_want (reader, end + 1)
      && reader->at[end] == '\n')
    end++;
  return end - offset;
}

gboolean
emb_text_is_comment (const char *line)
{
  return line[0] == '#' && (g_ascii_isspace (line[1]) || strchr (line, ';') == NULL);
}

EmbTextKind
emb_text_recognize (EmbReader *reader)
{
  g_autoptr (GString) line = g_string_new (NULL);
  guint votes[EMB_N_TEXT_KINDS] = { 0 }, n_lines = 0, n_since_folded = 0;
  gboolean has_semicolon = FALSE;
  gsize indent;

  for (gsize offset = 0, size; n_lines < N_SAMPLED_LINES && offset < MAX_SAMPLE_SIZE
                               && (size = peek_line (reader, offset, line, &indent)) > 0;
       offset += size)
    {
      EmbTextKind kind = EMB_TEXT_FTRACE;

      if (strlen (line->str) < line->len && n_lines == 0)
        return EMB_TEXT_UNKNOWN;
      if (line->len == 0 || emb_text_is_comment (line->str))
        continue;
      while (kind < EMB_N_TEXT_KINDS && !syntaxes[kind]->recognize (line->str))
        kind++;
      if (kind < EMB_N_TEXT_KINDS)
        votes[kind]++;
      has_semicolon |= kind == EMB_TEXT_FOLDED && strchr (line->str, ';') != NULL;
      n_since_folded += votes[EMB_TEXT_FOLDED] > 0;
      n_lines++;
    }

  /* Any line that ends in a number could be a folded stack, so nearly all must be. */
  if (votes[EMB_TEXT_FOLDED] > votes[EMB_TEXT_FTRACE] + votes[EMB_TEXT_PERF_SCRIPT]
      && (has_semicolon ? votes[EMB_TEXT_FOLDED] * 2 >= n_since_folded : votes[EMB_TEXT_FOLDED] == n_lines))
    return EMB_TEXT_FOLDED;
  if (votes[EMB_TEXT_FTRACE] + votes[EMB_TEXT_PERF_SCRIPT] == 0)
    return EMB_TEXT_UNKNOWN;
  return votes[EMB_TEXT_FTRACE] >= votes[EMB_TEXT_PERF_SCRIPT] ? EMB_TEXT_FTRACE : EMB_TEXT_PERF_SCRIPT;
}

static void
parse_line (EmbTextParser *self, const EmbTextSyntax *syntax, GString *line)
{
  EmbQuality *quality = &self->builder->model->quality;
  gboolean has_zeros = strlen (line->str) < line->len;
  gboolean is_remark = emb_text_is_comment (line->str);

  self->line = line->str;
  if (line->len == 0 && syntax->parse_blank != NULL)
    syntax->parse_blank (self);
  if (line->len == 0 || (!has_zeros && syntax->parse (self, line->str)))
    return;

  /* Whatever stands above the first event is a heading. */
  if (has_zeros
      || (!is_remark
          && (self->events.len > 0 || (syntax->mark != NULL && strstr (line->str, syntax->mark) != NULL))))
    {
      if (quality->counts[EMB_FLAW_UNREAD_LINES]++ == 0)
        quality->first_unread_line = self->line_number;
      emb_text_parser_close_stack (self);
    }
}

static void
parse_lines (EmbTextParser *self, const EmbTextSyntax *syntax, EmbReader *reader)
{
  guint64 address = reader->file != NULL ? emb_store_add_file (self->builder->model->store, reader->file) : 0;
  g_autoptr (GString) line = g_string_new (NULL);
  guint64 next_progress = 0;
  gsize size, indent;

  while (self->error == NULL && (size = peek_line (reader, 0, line, &indent)) > 0)
    {
      self->line_number++;
      self->line_address = reader->file != NULL ? address + reader->position + indent : 0;
      if (size > EMB_MAX_LINE_SIZE && strlen (line->str) == line->len)
        g_set_error (&self->error, EMB_ERROR, EMB_ERROR_LIMIT,
                     _ ("Line %lu is longer than the limit of %d MiB."), (gulong) self->line_number,
                     (int) (EMB_MAX_LINE_SIZE / EMB_MIB));
      /* The last line of a broken stream may have lost digits. */
      else if (size < reader->left || reader->error == NULL || g_ascii_isspace (reader->at[size - 1]))
        parse_line (self, syntax, line);
      emb_reader_consume (reader, size);

      if (emb_builder_has_enough (self->builder, reader->position))
        break;
      if (reader->position >= next_progress && self->error == NULL)
        {
          next_progress = reader->position + EMB_MIB / 4;
          self->builder->n_pending = self->events.len;
          emb_builder_progress (self->builder, PARSING_SHARE * emb_reader_get_fraction (reader),
                                &self->error);
        }
    }
  emb_text_parser_close_stack (self);
  if (self->error == NULL && syntax->finish != NULL)
    syntax->finish (self);
  self->builder->n_pending = 0;
  if (self->error == NULL && !self->builder->model->info.is_excerpt && emb_reader_has_shrunk (reader))
    emb_builder_count_flaw (self->builder, EMB_FLAW_CUT_SHORT, 1);
}

static void
deliver (EmbTextParser *self, const EmbTextEvent *pending)
{
  EmbModel *model = self->builder->model;
  const EmbTask *task = &model->tasks.at[pending->task];

  EmbEvent event = { pending->kind, .time_ns = pending->time_ns, .cpu = pending->cpu, .pid = task->pid,
                     .tid = task->tid };

  if (pending->kind == EMB_EVENT_LOST)
    event.lost.count = pending->period;
  else if (pending->kind == EMB_EVENT_SWITCH)
    {
      event.context_switch.is_out = pending->is_out;
      event.context_switch.is_preempted = pending->is_preempted;
      event.context_switch.other_pid = pending->other.pid;
      event.context_switch.other_tid = pending->other.tid;
    }
  else if (pending->kind == EMB_EVENT_FORK || pending->kind == EMB_EVENT_EXIT)
    {
      event.parent.pid = task->pid;
      event.parent.tid = task->tid;
      event.pid = task->pid != EMB_NO_ID ? pending->other.pid : EMB_NO_ID;
      event.tid = pending->other.tid;
    }
  else
    {
      const EmbSchedFields *sched = &self->sched_fields.at[pending->type];

      event.row.type = pending->type;
      event.row.task = pending->task;
      event.row.stack = pending->stack;
      event.row.period = pending->period;
      event.row.span = pending->text;

      emb_builder_fetch_payload (self->builder, &event, FALSE);
      event.row.context = pending->context;
      emb_sched_fields_name_tasks (sched, self->builder, &event.row.payload, sched->is_switch);
    }
  emb_builder_deliver (self->builder, &event);
}

gboolean
emb_text_read (EmbBuilder *builder, EmbReader *reader, EmbTextKind kind, GError **error)
{
  g_auto (EmbTextParser) self = { .builder = builder };

  builder->model->info.format = syntaxes[kind]->name;
  parse_lines (&self, syntaxes[kind], reader);
  if (self.error == NULL)
    emb_column_sort_by_key (&self.events);

  for (gsize i = 0; i < self.events.len && self.error == NULL; i++)
    if (i % PROGRESS_STEP != 0
        || emb_builder_progress (builder,
                                 PARSING_SHARE + (1 - PARSING_SHARE) * (double) i / (double) self.events.len,
                                 &self.error))
      {
        emb_builder_await (builder, self.events.at[i].time_ns);
        deliver (&self, &self.events.at[i]);
      }

  if (self.error != NULL)
    g_propagate_error (error, self.error);
  return self.error == NULL;
}
