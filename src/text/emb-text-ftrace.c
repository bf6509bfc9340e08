/* The tracefs `trace` file, with function_graph's own layout, and the output of `trace-cmd report`. */
#include "text/emb-text-parser.h"

#define COMM_COLUMN_WIDTH 16
#define SECOND_NS 1000000000

enum
{
  COMM = 1,
  TID,
  PID,
  CPU,
  FLAGS,
  TIME,
  REST
};
enum
{
  GRAPH_TIME = 1,
  GRAPH_CPU,
  GRAPH_COMM,
  GRAPH_TID,
  GRAPH_DURATION,
  GRAPH_REST
};

static gboolean
match_event (const char *line, GMatchInfo **match)
{
  static GRegex *regex;

  return emb_text_match (
      &regex,
      "(?!#)(.{0,96}?)-(\\d++)\\s++(?:\\((?:\\s*+(\\d++)|[- ]++)\\)\\s++)?\\[(\\d++)\\]\\S*+\\s++(?:(\\S{4,6})\\s++)?(\\d++(?:\\.\\d++)?):\\s*+(.*)",
      line, match);
}

static gboolean
match_graph (const char *line, GMatchInfo **match)
{
  static GRegex *regex;

  return emb_text_match (
      &regex,
      "\\s*+(?:(\\d++\\.\\d++) \\|)?\\s*+(\\d++)\\)\\s*+(?:([^|]{1,32}?)-(\\d++)\\s*+\\|)?(?:\\s*+[.\\w]{4,6}\\s++\\|)?[\\s+!#*@$]*+(?:(\\d++\\.?\\d*+) us|[<=>]*+)\\s*+\\|\\s*+(.*)",
      line, match);
}

static gboolean
recognize (const char *line)
{
  return match_event (line, NULL) || match_graph (line, NULL);
}

static const char *
intern (EmbTextParser *self, const char *text)
{
  return emb_pool_intern (self->builder->model->pool, text);
}

static guint32
get_task (EmbTextParser *self, const GMatchInfo *match, int comm_group, int tid_group, gint32 pid)
{
  gint32 tid = (gint32) emb_match_get_number (match, tid_group, 0);
  gsize length = 0, blanks;
  const char *comm = emb_match_get (match, comm_group, &length);
  const char *instance_end =
      length > COMM_COLUMN_WIDTH ? g_strstr_len (comm, (gssize) (length - COMM_COLUMN_WIDTH), ":") : NULL;

  /* trace-cmd puts the name of an instance in front. */
  blanks = instance_end != NULL ? instance_end + 1 - comm : 0;
  blanks += strspn (comm + blanks, " ");
  comm = emb_text_parser_intern (self, comm + blanks, length - blanks);
  if (g_str_equal (comm, "<...>"))
    return emb_builder_get_task (self->builder, pid, tid);
  return emb_builder_name_task (self->builder, pid, tid, comm);
}

static void
add_event (EmbTextParser *self, EmbTextEvent event, const char *name, const char *text)
{
  gsize number = emb_text_parser_add (self, event, name, (EmbEventType){ 0 }, text);

  /* The line that told of a loss had no time. It ends with this event. */
  if (number > 1 && self->events.at[number - 2].kind == EMB_EVENT_LOST)
    self->events.at[number - 2].time_ns = event.time_ns;
  if (event.cpu != EMB_NO_CPU)
    {
      emb_column_pad (&self->last_events, (gsize) event.cpu + 1);
      self->last_events.at[event.cpu] = number;
    }
  self->is_in_marker = g_str_equal (name, "print") || g_str_equal (name, "bprint");
}

/* A stack is an event of its own, which belongs to the one before it on its CPU. */
static void
open_stack (EmbTextParser *self, EmbTextEvent event, gboolean is_user, const char *rest)
{
  gsize owner = event.cpu < self->last_events.len ? self->last_events.at[event.cpu] : 0;

  emb_text_parser_close_stack (self);
  if (owner == 0 || self->events.at[owner - 1].task != event.task
      || (!is_user && self->events.at[owner - 1].stack != 0))
    {
      add_event (self, event, intern (self, is_user ? "user_stack" : "kernel_stack"), rest);
      owner = self->error == NULL ? self->events.len : 0;
    }
  if (is_user && event.cpu < self->last_events.len)
    self->last_events.at[event.cpu] = 0;
  self->stack_owner = owner;
  self->is_user_stack = is_user;
}

/* "=> NAME[+0xOFFSET/0xSIZE] [(ADDRESS)]", or a bare address. */
static void
parse_frame (EmbTextParser *self, const char *text)
{
  const char *name = emb_text_parser_intern (self, text, strcspn (text, " +"));
  gboolean is_address = name[0] == '\0' || strchr ("<(?", name[0]) != NULL || g_ascii_isdigit (name[0])
                        || (strlen (name) >= 8 && name[strspn (name, "0123456789abcdef")] == '\0');

  if (self->is_user_stack && is_address && text[strspn (text, "<(0x>)")] == '\0')
    return;
  emb_text_parser_add_frame (
      self, is_address ? NULL : name,
      self->is_user_stack
          ? 0
          : emb_text_parser_get_binary (self, intern (self, "[kernel.kallsyms]"), EMB_BINARY_KERNEL));
}

static void
parse_message (EmbTextParser *self, EmbTextEvent event, const char *rest)
{
  gsize length = strspn (rest, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.");
  const char *name = emb_text_parser_intern (self, rest, length), *after = rest + length;
  gboolean is_user_stack = g_str_equal (name, "user_stack") || g_str_has_prefix (rest, "<user stack");

  if (is_user_stack || g_str_equal (name, "kernel_stack") || g_str_has_prefix (rest, "<stack trace"))
    {
      open_stack (self, event, is_user_stack, rest);
      if (strstr (rest, "=> ") != NULL)
        parse_frame (self, strstr (rest, "=> ") + 3);
    }
  else if (g_str_has_prefix (name, "sys_") && (after[0] == '(' || g_str_has_prefix (after, " -> ")))
    {
      g_autofree char *full =
          g_strconcat (after[0] == '(' ? "sys_enter_" : "sys_exit_", name + strlen ("sys_"), NULL);

      add_event (self, event, intern (self, full), after + (after[0] == ' '));
    }
  else if (after[0] == ':' && length > 0 && !g_str_equal (name, "tracing_mark_write"))
    add_event (self, event, name, after + 1 + strspn (after + 1, " "));
  else
    add_event (self, event,
               intern (self, after[0] != ':' && (after[0] == '\0' || strstr (after, " <-") != NULL)
                                 ? "function"
                                 : "print"),
               rest);
}

static void
add_exit (EmbTextParser *self, EmbTextEvent entry, guint64 duration_ns, const char *text)
{
  if (duration_ns != EMB_NO_TIME && entry.time_ns != EMB_NO_TIME)
    entry.time_ns += duration_ns;
  add_event (self, entry, intern (self, "funcgraph_exit"), text);
}

/* The third of the flags, as in "d.h1.". */
static EmbWakerKind
get_context (const char *flags)
{
  if (flags == NULL)
    return EMB_WAKER_UNKNOWN;
  if (strchr ("hHzZ", flags[2]) != NULL)
    return EMB_WAKER_HARD_INTERRUPT;
  return flags[2] == 's' ? EMB_WAKER_SOFT_INTERRUPT : EMB_WAKER_TASK;
}

static void
parse_event (EmbTextParser *self, const GMatchInfo *match)
{
  static GRegex *call;
  g_autoptr (GMatchInfo) call_match = NULL;
  const char *rest = emb_match_get (match, REST, NULL);
  gsize length = 0;
  const char *time = emb_match_get (match, TIME, &length);
  gboolean is_ticks = memchr (time, '.', length) == NULL;
  EmbTextEvent event = { emb_match_get_time (match, TIME, is_ticks ? 1 : SECOND_NS), .period = 1,
                         .cpu = emb_match_get_cpu (match, CPU), .kind = EMB_EVENT_TRACE };

  if (is_ticks)
    {
      self->builder->model->info.clock_is_ticks = TRUE;
      self->builder->model->info.clock = "counter";
    }
  event.task = get_task (self, match, COMM, TID, (gint32) emb_match_get_number (match, PID, EMB_NO_ID));
  event.context = get_context (emb_match_get (match, FLAGS, NULL));
  self->n_event_lines++;
  parse_message (self, event, rest);

  /* trace-cmd makes one line of a call with nothing inside it, as the kernel does. */
  if (g_str_has_prefix (rest, "funcgraph_entry:") && g_str_has_suffix (rest, ");")
      && emb_text_match (&call, "funcgraph_entry:[\\s+!#*@$]*+(\\d++\\.?\\d*+) us\\s*+\\|", rest,
                         &call_match))
    add_exit (self, event, emb_match_get_time (call_match, 1, 1000), emb_match_get (call_match, 1, NULL));
}

static void
parse_graph (EmbTextParser *self, const GMatchInfo *match, char *line)
{
  EmbTextEvent event = { emb_match_get_time (match, GRAPH_TIME, SECOND_NS), .period = 1,
                         .cpu = emb_match_get_cpu (match, GRAPH_CPU), .kind = EMB_EVENT_TRACE };
  char *rest = line + (emb_match_get (match, GRAPH_REST, NULL) - line);
  guint64 duration_ns = emb_match_get_time (match, GRAPH_DURATION, 1000);
  /* A call's text takes in its duration and its indentation, as in trace-cmd's report. */
  const char *call = duration_ns != EMB_NO_TIME ? emb_match_get (match, GRAPH_DURATION, NULL)
                                                : memrchr (line, '|', rest - line);

  if (emb_match_get (match, GRAPH_COMM, NULL) != NULL)
    event.task = get_task (self, match, GRAPH_COMM, GRAPH_TID, EMB_NO_ID);
  else if (event.cpu < self->graph_tasks.len)
    event.task = self->graph_tasks.at[event.cpu];

  if (rest[0] == '\0')
    return; /* the arrow that marks an interrupt */
  if (g_str_has_prefix (rest, "/* "))
    {
      if (g_str_has_suffix (rest + 3, " */"))
        rest[strlen (rest) - 3] = '\0';
      parse_message (self, event, rest + 3);
      return;
    }
  if (rest[0] != '}')
    add_event (self, event, intern (self, "funcgraph_entry"), call);
  /* A call with nothing inside it is one line for both its entry and its exit. */
  if (rest[0] == '}' || strstr (rest, ");") != NULL)
    add_exit (self, event, rest[0] == '}' ? 0 : duration_ns, call);
}

static gboolean
parse_notice (EmbTextParser *self, const char *line)
{
  static GRegex *loss, *overrun, *graph_switch, *furniture;
  g_autoptr (GMatchInfo) match = NULL;

  if (emb_text_match (
          &loss,
          "(?:\\s*+\\S+: )?\\s*+CPU:(\\d++) \\[(?|LOST (?:(\\d++) )?EVENTS|(?:(\\d++) )?EVENTS DROPPED)\\]",
          line, &match))
    emb_text_parser_add (self,
                         (EmbTextEvent){ EMB_NO_TIME, .period = emb_match_get_number (match, 2, 0),
                                         .cpu = emb_match_get_cpu (match, 1), .kind = EMB_EVENT_LOST },
                         NULL, (EmbEventType){ 0 }, NULL);
  else if (emb_text_match (&overrun, "# entries-in-buffer/entries-written: (\\d++)/(\\d++)", line, &match))
    {
      self->n_announced += emb_match_get_number (match, 1, 0);
      emb_builder_count_flaw (
          self->builder, EMB_FLAW_LOST_EVENTS,
          MAX (emb_match_get_number (match, 2, 0) - emb_match_get_number (match, 1, 0), 0));
    }
  else if (emb_text_match (&graph_switch, "\\s*+(\\d++)\\).{1,40}? =>(.{1,40})-(\\d++)$", line, &match)
           && emb_match_get_cpu (match, 1) != EMB_NO_CPU)
    {
      emb_column_pad (&self->graph_tasks, (gsize) emb_match_get_cpu (match, 1) + 1);
      self->graph_tasks.at[emb_match_get_cpu (match, 1)] = get_task (self, match, 2, 3, EMB_NO_ID);
    }
  else
    return emb_text_match (&furniture, "\\s*+-{10,}$|cpus=\\d|version = |CPU \\d+ is empty", line, NULL);
  return TRUE;
}

static gboolean
parse (EmbTextParser *self, char *line)
{
  g_autoptr (GMatchInfo) match = NULL;
  const char *text = line + strspn (line, " \t");

  if (g_str_has_prefix (text, "=> ") && self->stack_owner != 0)
    parse_frame (self, text + 3 + strspn (text + 3, " "));
  else if (match_event (line, &match))
    parse_event (self, match);
  else if (match_graph (line, &match))
    parse_graph (self, match, line);
  /* A marker may have several lines. */
  else
    return parse_notice (self, line) || self->is_in_marker;
  return TRUE;
}

static void
finish (EmbTextParser *self)
{
  if (self->n_event_lines > 0 && self->n_announced > self->n_event_lines)
    emb_builder_count_flaw (self->builder, EMB_FLAW_ABSENT_LINES, self->n_announced - self->n_event_lines);
}

const EmbTextSyntax emb_ftrace_syntax = { "ftrace text", recognize, parse, .finish = finish };
