#include "analysis/emb-event-filter.h"

#include <errno.h>
#include <glib/gi18n.h>

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

typedef struct
{
  EmbEventFilter *filter;
  const char *at;
  guint depth;
  EmbTextPlace *place;
  GError **error;
} Parser;

/* Those that begin like another come first. */
static const char *const operators[] = {
  [EMB_TEST_OR] = "||",      [EMB_TEST_AND] = "&&",     [EMB_TEST_NOT] = "!",       [EMB_TEST_EQUAL] = "==",
  [EMB_TEST_UNEQUAL] = "!=", [EMB_TEST_AT_MOST] = "<=", [EMB_TEST_AT_LEAST] = ">=", [EMB_TEST_BELOW] = "<",
  [EMB_TEST_ABOVE] = ">",    [EMB_TEST_BITS] = "&",     [EMB_TEST_GLOB] = "~",
};

static EmbTextPlace
get_place (const Parser *self, const char *start, const char *end)
{
  return (EmbTextPlace){ start - self->filter->text, end - self->filter->text };
}

/* Blames the next character. Returns 0, which is no node. */
static guint
fail (Parser *self, const char *message)
{
  *self->place = get_place (self, self->at, *self->at != '\0' ? g_utf8_next_char (self->at) : self->at);
  g_set_error_literal (self->error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, message);
  return 0;
}

static gboolean
is_at (Parser *self, const char *token)
{
  while (g_ascii_isspace (*self->at))
    self->at++;
  return strncmp (self->at, token, strlen (token)) == 0;
}

static gboolean
take (Parser *self, const char *token)
{
  if (!is_at (self, token))
    return FALSE;
  self->at += strlen (token);
  return TRUE;
}

static guint
add_node (Parser *self, EmbTest node)
{
  emb_column_append (&self->filter->nodes, node);
  return self->filter->nodes.len - 1;
}

/* Decimal, hexadecimal or octal, as in C. */
static void
read_number (EmbTest *node)
{
  const char *digits = node->text + (node->text[0] == '-');
  char *end;

  errno = 0;
  node->number = g_ascii_strtoull (digits, &end, 0);
  node->is_negative = digits != node->text && node->number != 0;
  node->is_number = g_ascii_isdigit (*digits) && *end == '\0' && errno == 0
                    && (!node->is_negative || node->number <= (guint64) 1 << 63);
  if (node->is_negative)
    node->number = -node->number;
}

static gboolean
parse_value (Parser *self, EmbTest *node)
{
  gboolean is_quoted = is_at (self, "\"") || is_at (self, "'");
  const char *start = self->at;
  const char *end = is_quoted ? strchr (start + 1, *start) : start + strcspn (start, " \t\n()&|=<>~!\"'");

  if (end == NULL)
    return fail (self, _ ("This quotation mark is never closed"));
  if (end == start)
    return fail (self, _ ("A number or a text is expected here"));

  self->at = end + is_quoted;
  node->value_place = get_place (self, start, self->at);
  node->text = g_strndup (start + is_quoted, end - start - is_quoted);
  if (!is_quoted)
    read_number (node);
  return TRUE;
}

static guint
parse_test (Parser *self)
{
  const char *name = self->at, *name_end = name + strspn (name, NAME_CHARACTERS);
  EmbTest node = { EMB_TEST_EQUAL, .field_place = get_place (self, name, name_end) };

  if (name_end == name || g_ascii_isdigit (*name))
    return fail (self, _ ("The name of a field is expected here"));
  self->at = name_end;

  while (node.kind < G_N_ELEMENTS (operators) && !is_at (self, operators[node.kind]))
    node.kind++;
  if (node.kind == G_N_ELEMENTS (operators) || is_at (self, "&&"))
    return fail (self, _ ("One of == != < <= > >= & ~ is expected here"));
  node.operator_place = get_place (self, self->at, self->at + strlen (operators[node.kind]));
  take (self, operators[node.kind]);

  if (!parse_value (self, &node))
    return 0;
  node.field = g_strndup (name, name_end - name);
  return add_node (self, node);
}

static guint parse_list (Parser *self, EmbTestKind kind);

static guint
parse_operand (Parser *self)
{
  const char *start;
  guint node;

  if (!is_at (self, "!") && !is_at (self, "("))
    return parse_test (self);
  if (++self->depth > EMB_EVENT_FILTER_MAX_DEPTH)
    return fail (self, _ ("The expression is nested too deeply"));

  start = self->at++;
  node = *start == '!' ? parse_operand (self) : parse_list (self, EMB_TEST_OR);
  self->depth--;
  if (node == 0)
    return 0;
  if (*start == '!')
    return add_node (self, (EmbTest){ EMB_TEST_NOT, node });
  if (take (self, ")"))
    return node;
  if (*self->at != '\0')
    return fail (self, _ ("One of && || ) is expected here"));
  self->at = start;
  return fail (self, _ ("This parenthesis is never closed"));
}

static guint
parse_list (Parser *self, EmbTestKind kind)
{
  guint first = 0, last = 0;

  do
    {
      guint node = kind == EMB_TEST_OR ? parse_list (self, EMB_TEST_AND) : parse_operand (self);

      if (node == 0)
        return 0;
      if (first == 0)
        first = node;
      else
        self->filter->nodes.at[last].next_operand = node;
      last = node;
    }
  while (take (self, operators[kind]));
  return first == last ? first : add_node (self, (EmbTest){ kind, first });
}

EmbEventFilter *
emb_event_filter_parse (const char *text, EmbTextPlace *place, GError **error)
{
  g_autoptr (EmbEventFilter) self = g_atomic_rc_box_new0 (EmbEventFilter);
  Parser parser = { self, .place = place, .error = error };

  parser.at = self->text = g_utf8_make_valid (text, -1);
  emb_column_pad (&self->nodes, 1);
  self->root = strlen (text) > EMB_EVENT_FILTER_MAX_SIZE ? fail (&parser, _ ("The expression is too long"))
                                                         : parse_list (&parser, EMB_TEST_OR);
  if (self->root != 0 && *parser.at != '\0')
    self->root = fail (&parser, *parser.at == ')' ? _ ("This parenthesis was never opened")
                                                  : _ ("&& or || is expected here"));
  return self->root != 0 ? g_steal_pointer (&self) : NULL;
}

EmbEventFilter *
emb_event_filter_ref (EmbEventFilter *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
clear (gpointer data)
{
  EmbEventFilter *self = data;

  for (gsize i = 0; i < self->nodes.len; i++)
    {
      g_free (self->nodes.at[i].field);
      g_free (self->nodes.at[i].text);
    }
  emb_column_clear (&self->nodes);
  g_free (self->text);
}

void
emb_event_filter_unref (EmbEventFilter *self)
{
  g_atomic_rc_box_release_full (self, clear);
}
