/* What the commands of emberline-cli share: options, loading and warnings. */
#pragma once

#include "analysis/emb-notes.h"
#include "analysis/emb-selection.h"
#include "export/emb-table.h"
#include "session/emb-session.h"

/* The groups of common options that a command takes. */
typedef enum
{
  EMB_CLI_FORMAT = 1 << 0,
  EMB_CLI_SELECTION = 1 << 1,
  EMB_CLI_UNPARSED = 1 << 2,  /* it takes none of them, and parses `argv` itself */
  EMB_CLI_TWO_FILES = 1 << 3, /* an earlier file may come before the one that it is about */
  EMB_CLI_STACKS = 1 << 4,    /* the stack filters */
} EmbCliOptions;

typedef struct
{
  char **argv; /* from the command's name on */
  EmbSession *session;
  EmbSession *baseline; /* the earlier of two files, or NULL */
  char *operand;
  EmbModel *model; /* once loaded */
  EmbTableFormat format;
  EmbSelection selection; /* its type and time range are set once the model is there */
  char *event;
  guint64 from_ns, to_ns; /* since the start of the recording */
  gboolean prints_while_loading;
} EmbCli;

typedef struct
{
  const char *name;
  const char *summary; /* marked for translation */
  const char *example;
  EmbCliOptions options;
  const GOptionEntry *entries; /* its own options, or NULL */

  /* An error of G_OPTION_ERROR is bad usage. */
  gboolean (*run) (EmbCli *cli, GError **error);

  const char *operand; /* what follows the file, marked for translation; or NULL */
} EmbCommand;

gboolean emb_cli_parse (EmbCli *self, const EmbCommand *command, int argc, char **argv, GError **error);
void emb_cli_clear (EmbCli *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (EmbCli, emb_cli_clear)

/* Sets `model`, and checks that the selection asks for things that the recording tells. */
gboolean emb_cli_load (EmbCli *self, GError **error);

/* The same for a command about one event's samples. */
gboolean emb_cli_load_samples (EmbCli *self, GError **error);

/* The same for one that weighs stacks as --weight says: by "period" or a measure. With NULL, that is the time
 * of traced calls where those are all there is to weigh. @counts_samples is NULL unless "samples" is a weight
 * too. */
gboolean emb_cli_load_weighed (EmbCli *self, const char *weight, gboolean *counts_samples, GError **error);

/* Selects the event that --event names, or the default one. */
void emb_cli_choose_type (EmbCli *self);

/* Reads "START,END" in seconds. A NULL @text, or an empty end, leaves the result as it is. */
gboolean emb_cli_parse_time (const char *option, const char *text, guint64 *from_ns, guint64 *to_ns,
                             GError **error);

/* Puts --time on the clock of @model. */
void emb_cli_apply_time (EmbCli *self, const EmbModel *model);

/* Whether --event, if given, names the event. */
gboolean emb_cli_wants_event (const EmbCli *self, const char *name);

/* Prints the recording's notes on stderr, up to those of the kind @least. */
void emb_cli_warn (const EmbCli *self, EmbNoteKind least);

/* The same, saying which of several files they are about. */
void emb_cli_warn_about (const EmbCli *self, EmbNoteKind least, const char *path);

/* Prints a line on stderr, with the program's name before it. */
void emb_cli_say (const char *format, ...) G_GNUC_PRINTF (1, 2);

/* Both give FALSE. The first is for bad usage, the second for a recording that lacks what is asked of it. */
#define emb_cli_misuse(error, ...)                                                                           \
  (g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, __VA_ARGS__), FALSE)
#define emb_cli_refuse(error, ...) (g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND, __VA_ARGS__), FALSE)

/* Returns the index of @value in @choices, 0 for a NULL @value, or -1 with @error set. */
gint emb_cli_choose (const char *option, const char *value, const char *const *choices, GError **error);
