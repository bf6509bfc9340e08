/* Folded stacks: "root;...;leaf WEIGHT". */
#include "text/emb-text-parser.h"

#include <glib/gi18n.h>

#include "base/emb-error.h"

#define KERNEL_SUFFIX "_[k]"

/* Returns the number that ends the line, or NULL. */
static const char *
find_weight (const char *line)
{
  const char *weight = line + strlen (line);

  while (weight > line && (g_ascii_isdigit (weight[-1]) || weight[-1] == '.'))
    weight--;
  return g_ascii_isdigit (*weight) && weight > line + strspn (line, " \t") && g_ascii_isspace (weight[-1])
             ? weight
             : NULL;
}

static gboolean
recognize (const char *line)
{
  return !emb_text_is_comment (line) && find_weight (line) != NULL;
}

static gboolean
parse (EmbTextParser *self, char *line)
{
  EmbTextEvent event = { EMB_NO_TIME, .cpu = EMB_NO_CPU, .kind = EMB_EVENT_SAMPLE };
  const char *weight = recognize (line) ? find_weight (line) : NULL;
  char *fraction;

  if (weight == NULL)
    return FALSE;
  event.period = g_ascii_strtoull (weight, &fraction, 10);
  if (fraction[strspn (fraction, ".0")] != '\0' || event.period > G_MAXINT64 - self->total_weight)
    {
      /* A date or a version ends a heading, not a stack. */
      if (strchr (line, ';') == NULL)
        return FALSE;
      g_set_error (
          &self->error, EMB_ERROR, EMB_ERROR_UNKNOWN_FORMAT,
          _ ("Line %lu has the weight %.30s; scale the weights of folded stacks to whole numbers whose sum is below 2⁶³."),
          (gulong) self->line_number, weight);
      return TRUE;
    }

  line[weight - line - 1] = '\0';
  g_strstrip (line);
  /* A heading may end in a number too. It has several words and no calls, and a blank line sets it apart. */
  self->may_be_heading = self->events.len == 0 && strchr (line, ';') == NULL && strchr (line, ' ') != NULL;
  self->total_weight += event.period;
  self->n_two_weights += find_weight (line) != NULL;
  self->builder->model->info.is_aggregated = TRUE;
  self->stack_owner =
      emb_text_parser_add (self, event, emb_text_parser_intern (self, "samples", strlen ("samples")),
                           (EmbEventType){ .is_sampled = TRUE }, NULL);

  for (char *end = line + strlen (line); end != NULL && self->error == NULL;)
    {
      char *semicolon = memrchr (line, ';', end - line);
      const char *start = semicolon != NULL ? semicolon + 1 : line;
      const char *name = end > start ? emb_text_parser_intern (self, start, end - start) : NULL;

      emb_text_parser_add_frame (
          self, name,
          emb_text_parser_get_binary (self, NULL,
                                      name != NULL && g_str_has_suffix (name, KERNEL_SUFFIX)
                                          ? EMB_BINARY_KERNEL
                                          : EMB_BINARY_PROGRAM));
      end = semicolon;
    }
  emb_text_parser_close_stack (self);
  return TRUE;
}

static void
parse_blank (EmbTextParser *self)
{
  if (self->may_be_heading)
    {
      self->events.len = self->n_two_weights = 0;
      emb_builder_count_flaw (self->builder, EMB_FLAW_DOUBTFUL_HEADING, 1);
    }
  self->may_be_heading = FALSE;
}

/* One name may end in a number, but not all of them. */
static void
finish (EmbTextParser *self)
{
  if (self->events.len > 2 && self->n_two_weights == self->events.len)
    g_set_error_literal (
        &self->error, EMB_ERROR, EMB_ERROR_UNKNOWN_FORMAT,
        _ ("Each line has two weights, as for a differential flame graph; open one of the two profiles instead."));
}

const EmbTextSyntax emb_folded_syntax = { "folded", recognize, parse, ";", parse_blank, finish };
