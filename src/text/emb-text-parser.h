/* What the parsers of the text formats share. Each turns lines into pending events, which are put in time
 * order and delivered at the end: a later line may add to an event, or tell of an earlier moment. */
#pragma once

#include "ftrace/emb-trace-sched.h"

typedef struct
{
  guint64 time_ns;
  union
  {
    guint64 period; /* or how many were lost */
    struct
    {
      gint32 pid, tid;
    } other; /* in a switch; the child of a fork */
  };
  EmbSpan text;
  guint32 task;
  guint32 stack;
  guint16 type;
  guint16 cpu;
  guint8 kind; /* EmbEventKind */
  guint8 is_out, is_preempted;
  guint8 context; /* EmbWakerKind */
} EmbTextEvent;

/* A frame that is not interned yet. */
typedef struct
{
  const char *name;
  guint32 binary;
} EmbTextFrame;

typedef struct
{
  EmbBuilder *builder;
  GError *error;
  const char *line;
  guint64 line_number;
  guint64 line_address; /* in the store; 0 if it cannot be read again */
  EMB_COLUMN (EmbTextEvent) events;

  /* The stack being collected, leaf first. */
  EMB_COLUMN (EmbTextFrame) frames;
  gsize stack_owner; /* an event's number, from 1; 0 if no stack is open */

  /* For the parser of folded stacks. */
  gboolean may_be_heading;
  gsize n_two_weights;
  guint64 total_weight;

  /* For the perf script parser: how many of the last frames wait to learn their binary. */
  gsize n_inlined;
  gboolean has_leaf_in_header;

  /* For the ftrace parser. The columns go by CPU. */
  EmbColumn64 last_events; /* by number, from 1 */
  EmbColumn32 graph_tasks;
  gboolean is_in_marker;
  gboolean is_user_stack;
  guint64 n_announced, n_event_lines;

  /*< private >*/
  EMB_COLUMN (EmbSchedFields) sched_fields; /* by type */
  EmbMap type_numbers;
  EmbMap binaries;
} EmbTextParser;

typedef struct
{
  const char *name;

  /* Whether @line begins an event of this format. */
  gboolean (*recognize) (const char *line);

  /* Takes a line that is not blank, and may change it. Returns whether it was understood. */
  gboolean (*parse) (EmbTextParser *parser, char *line);

  /* A line with this in it is no heading. May be NULL. */
  const char *mark;

  /* These may be NULL. */
  void (*parse_blank) (EmbTextParser *parser);
  void (*finish) (EmbTextParser *parser);
} EmbTextSyntax;

extern const EmbTextSyntax emb_folded_syntax, emb_perf_script_syntax, emb_ftrace_syntax;

/* A thread's name may begin with "#" too. */
gboolean emb_text_is_comment (const char *line);

void emb_text_parser_clear (EmbTextParser *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (EmbTextParser, emb_text_parser_clear)

const char *emb_text_parser_intern (EmbTextParser *self, const char *text, gsize length);

/* Adds an event of the type @name, which @type describes the first time. @text is the part of the line that
 * gives its fields, or NULL. Returns its number, from 1, or 0 on an error. */
gsize emb_text_parser_add (EmbTextParser *self, EmbTextEvent event, const char *name, EmbEventType type,
                           const char *text);

guint32 emb_text_parser_get_binary (EmbTextParser *self, const char *path, EmbBinaryKind kind);
void emb_text_parser_add_frame (EmbTextParser *self, const char *name, guint32 binary);

/* Gives the collected frames to their owner, as the callers of any stack that it has. */
void emb_text_parser_close_stack (EmbTextParser *self);

/* Compiles @pattern on first use, and matches @line. */
gboolean emb_text_match (GRegex **regex, const char *pattern, const char *line, GMatchInfo **match);

/* Where a group matched in the line; NULL if it did not. */
const char *emb_match_get (const GMatchInfo *match, int group, gsize *length);
gint64 emb_match_get_number (const GMatchInfo *match, int group, gint64 fallback);
guint16 emb_match_get_cpu (const GMatchInfo *match, int group);

/* Reads a number with a fraction in units of @unit_ns, without rounding. */
guint64 emb_match_get_time (const GMatchInfo *match, int group, guint64 unit_ns);
