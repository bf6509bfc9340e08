/* The output of `perf script`: a line for each sample, and below it any stack. */
#include "text/emb-text-parser.h"

#include "base/emb-text.h"

#define INLINED G_MAXUINT32
#define LOST_NOTICE "PERF_RECORD_LOST lost "
#define IDS "(?:(-?\\d++)/)?(-?\\d++)"
#define CPU_NUMBER "(?:\\[(-?\\d++)\\]\\s++)?"

enum
{
  COMM = 1,
  PID,
  TID,
  CPU,
  TIME,
  PERIOD,
  EVENT,
  REST
};

static gboolean
match_sample (const char *line, GMatchInfo **match)
{
  static GRegex *with_time, *without_time;

  /* A name may end in a number. Without a time between them, only perf's ten columns tell a period from a
   * tid. */
  return line[0] != '\t' && line[0] != '#'
         && (emb_text_match (
                 &with_time,
                 "\\s*+(.{0,64}?)(?:(?:^|\\s++)" IDS ")?\\s++" CPU_NUMBER
                 "(?:[KUHGgMES]{1,4}\\s++)?(\\d++\\.\\d++):\\s*+(?:(\\d++)(?:\\s++|$))?(?:(\\S+):(?:\\s++|$))?(.*)",
                 line, match)
             || emb_text_match (
                 &without_time,
                 "\\s*+(.{0,64}?)\\s++" IDS "\\s++" CPU_NUMBER
                 "(\\b\\B)?(?:(\\d++)(?<= {10}\\d| {9}\\d{2}| {8}\\d{3}| {7}\\d{4}| {6}\\d{5}| {5}\\d{6}| {4}\\d{7}|\\d{8})\\s++)?([A-Za-z]\\S+):(?:\\s++(?=[0-9a-f]+ .*\\)$)|$)(.*)",
                 line, match));
}

static gboolean
recognize (const char *line)
{
  return match_sample (line, NULL);
}

static guint32
get_binary (EmbTextParser *self, const char *text, gsize length)
{
  const char *path = emb_text_parser_intern (self, text, length);
  const char *name = emb_path_get_name (path);
  gboolean is_user = g_str_equal (name, "[vdso]") || g_str_equal (name, "[vsyscall]")
                     || g_str_has_prefix (name, "[anon") || g_str_has_prefix (name, "[stack")
                     || g_str_equal (name, "[heap]") || g_str_has_prefix (name, "[JIT");

  if (g_str_equal (path, "inlined"))
    return INLINED;
  if (g_str_equal (path, "[unknown]"))
    return 0;
  return emb_text_parser_get_binary (self, path,
                                     (name[0] == '[' && !is_user) || g_str_has_prefix (name, "vmlinux")
                                             || strstr (name, ".ko") != NULL
                                         ? EMB_BINARY_KERNEL
                                         : emb_binary_kind_from_path (path));
}

/* Finds the " (" that the parenthesis at the end of the text closes. Both the name and the path may hold
 * others. */
static const char *
find_binary (const char *text, const char *end)
{
  int depth = 0;

  if (end == text || end[-1] != ')')
    return NULL;
  do
    {
      end--;
      depth += (*end == ')') - (*end == '(');
    }
  while (end > text && depth > 0);
  return depth == 0 && (end == text || g_ascii_isspace (end[-1])) ? end : NULL;
}

/* "ADDRESS [NAME[+0xOFFSET]] [(BINARY)]" */
static gboolean
parse_frame (EmbTextParser *self, const char *text)
{
  const char *name = text + strspn (text, "0123456789abcdef"), *end = text + strlen (text), *open, *offset;
  guint32 binary = 0;

  if (name == text || (*name != '\0' && !g_ascii_isspace (*name)))
    return FALSE;
  name += strspn (name, " \t");
  open = find_binary (name, end);
  if (open != NULL)
    {
      binary = get_binary (self, open + 1, end - open - 2);
      end = MAX (open - 1, name);
    }
  offset = g_strrstr_len (name, end - name, "+0x");
  if (offset != NULL && offset + 3 + strspn (offset + 3, "0123456789abcdef") == end)
    end = offset;

  /* Inlined code is in the binary of the frame that it was inlined into. */
  for (gsize i = self->frames.len; binary != INLINED && i > 0 && self->n_inlined > 0; i--, self->n_inlined--)
    self->frames.at[i - 1].binary = binary;
  self->n_inlined += binary == INLINED;
  name = emb_text_parser_intern (self, name, end - name);
  emb_text_parser_add_frame (self, name[0] != '\0' && !g_str_equal (name, "[unknown]") ? name : NULL,
                             binary != INLINED ? binary : 0);
  return TRUE;
}

/* Modifiers such as ":u" and ":ppp" are no tracepoint's name. */
static gboolean
is_tracepoint (const char *name)
{
  const char *colon = strchr (name, ':');

  return colon != NULL && colon[1 + strspn (colon + 1, "ukhpPGHSDIWeb")] != '\0'
         && strchr (name, '/') == NULL;
}

/* Other fields, such as a data address, may precede the leaf, whose own address takes sixteen columns. */
static const char *
find_leaf (const char *rest)
{
  static GRegex *regex;
  g_autoptr (GMatchInfo) match = NULL;

  return rest[0] != '\0'
                 && emb_text_match (&regex, ".*\\S(?=[ 0-9a-f]{17}(?: |$)) ++([0-9a-f]++(?: |$))", rest,
                                    &match)
             ? emb_match_get (match, 1, NULL)
             : rest;
}

/* What --show-switch-events and --show-task-events add. Returns whether it is one of those. */
static gboolean
parse_task_record (const char *text, EmbTextEvent *event)
{
  static GRegex *switch_regex, *task_regex;
  g_autoptr (GMatchInfo) match = NULL;

  if (emb_text_match (
          &switch_regex,
          "PERF_RECORD_SWITCH\\w*+ (?:IN|(OUT))( preempt)?(?: ++\\w++ pid/tid: *+(-?\\d++)/(-?\\d++))?", text,
          &match))
    event->kind = EMB_EVENT_SWITCH;
  else if (emb_text_match (&task_regex, "PERF_RECORD_(?:EXIT|(FORK))()\\((\\d++):(\\d++)\\)", text, &match))
    event->kind = emb_match_get (match, 1, NULL) != NULL ? EMB_EVENT_FORK : EMB_EVENT_EXIT;
  else
    return FALSE;
  event->is_out = emb_match_get (match, 1, NULL) != NULL;
  event->is_preempted = emb_match_get (match, 2, NULL) != NULL;
  event->other.pid = (gint32) emb_match_get_number (match, 3, EMB_NO_ID);
  event->other.tid = (gint32) emb_match_get_number (match, 4, EMB_NO_ID);
  return TRUE;
}

static void
parse_sample (EmbTextParser *self, const GMatchInfo *match)
{
  gsize length = 0;
  const char *text = emb_match_get (match, COMM, &length);
  const char *comm = emb_text_parser_intern (self, text, length), *rest = emb_match_get (match, REST, NULL),
             *name;
  gint32 pid = (gint32) emb_match_get_number (match, PID, EMB_NO_ID),
         tid = (gint32) emb_match_get_number (match, TID, EMB_NO_ID);
  EmbTextEvent event = {
    .time_ns = emb_match_get_time (match, TIME, 1000000000),
    .period = emb_match_get_number (match, PERIOD, 1),
    .cpu = emb_match_get_cpu (match, CPU),
    .kind = EMB_EVENT_SAMPLE,
  };
  EmbEventType type = { 0 };

  text = emb_match_get (match, EVENT, &length);
  name = text != NULL ? emb_text_parser_intern (self, text, length)
                      : emb_text_parser_intern (self, "samples", strlen ("samples"));
  if (text == NULL && g_str_has_prefix (rest, LOST_NOTICE))
    {
      event.kind = EMB_EVENT_LOST;
      event.period = g_ascii_strtoull (rest + strlen (LOST_NOTICE), NULL, 10);
      emb_text_parser_add (self, event, NULL, type, NULL);
    }
  if (g_str_has_prefix (text != NULL ? name : rest, "PERF_RECORD_")
      && !parse_task_record (text != NULL ? text : rest, &event))
    return;

  type.is_sampled = !is_tracepoint (name);
  if (emb_match_get (match, PERIOD, NULL) != NULL
      && (g_str_has_prefix (name, "cpu-clock") || g_str_has_prefix (name, "task-clock")))
    type.unit = EMB_UNIT_NANOSECONDS;

  /* perf calls a thread without a name ":TID". */
  event.task = emb_builder_name_task (
      self->builder, pid, tid, comm[0] == ':' && g_ascii_strtoll (comm + 1, NULL, 10) == tid ? NULL : comm);
  if (event.kind != EMB_EVENT_SAMPLE)
    {
      emb_text_parser_add (self, event, NULL, type, NULL);
      return;
    }
  self->stack_owner = emb_text_parser_add (self, event, name, type, type.is_sampled ? NULL : rest);
  self->n_inlined = 0;
  self->has_leaf_in_header = type.is_sampled && parse_frame (self, find_leaf (rest));
}

static gboolean
parse_header (EmbTextParser *self, const char *line)
{
  EmbInfo *info = &self->builder->model->info;
  const struct
  {
    const char *label;
    const char **value;
  } facts[] = { { "# hostname : ", &info->hostname },
                { "# os release : ", &info->kernel_release },
                { "# arch : ", &info->arch },
                { "# cmdline : ", &info->command } };

  for (guint i = 0; i < G_N_ELEMENTS (facts); i++)
    if (g_str_has_prefix (line, facts[i].label))
      *facts[i].value = emb_pool_intern (self->builder->model->pool, line + strlen (facts[i].label));
  return TRUE;
}

static gboolean
parse (EmbTextParser *self, char *line)
{
  g_autoptr (GMatchInfo) match = NULL;

  if (line[0] == '#')
    return parse_header (self, line);
  if (match_sample (line, &match))
    {
      parse_sample (self, match);
      return TRUE;
    }
  /* Where a stack follows, whatever ended the sample's own line was not its leaf. */
  if (self->has_leaf_in_header && line[0] == '\t')
    self->frames.len = self->n_inlined = 0;
  self->has_leaf_in_header = FALSE;

  /* Source lines are indented among the frames, and name a file or a binary. */
  return self->stack_owner != 0 && g_ascii_isspace (line[0])
         && (parse_frame (self, line + strspn (line, " \t")) || strpbrk (line, ":[") != NULL);
}

const EmbTextSyntax emb_perf_script_syntax = { "perf script", recognize, parse };
