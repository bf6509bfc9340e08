#include "ftrace/emb-print-expression.h"

/* The kernel's own nest about thirty deep. The limit bounds the recursion, here and in evaluating. */
#define MAX_DEPTH 120

#define WORD_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

typedef struct
{
  EmbPool *pool;
  const EmbFormat *format;
  const char *at;
  guint depth;
  gboolean failed;
} Parser;

/* From the loosest to the tightest; a longer spelling ahead of one that it begins with. */
static const struct
{
  const char *spelling;
  guint precedence;
} operators[] = {
  { "||", 1 }, { "&&", 2 }, { "|", 3 },  { "^", 4 },  { "&", 5 },  { "==", 6 },
  { "!=", 6 }, { "<<", 8 }, { ">>", 8 }, { "<=", 7 }, { ">=", 7 }, { "<", 7 },
  { ">", 7 },  { "+", 9 },  { "-", 9 },  { "*", 10 }, { "/", 10 }, { "%", 10 },
};

static char
peek (Parser *self)
{
  while (g_ascii_isspace (*self->at))
    self->at++;
  return *self->at;
}

static gboolean
accept (Parser *self, const char *token)
{
  peek (self);
  if (strncmp (self->at, token, strlen (token)) != 0)
    return FALSE;
  self->at += strlen (token);
  return TRUE;
}

static void
expect (Parser *self, const char *token)
{
  self->failed |= !accept (self, token);
}

/* Returns "" if there is none. */
static const char *
take_word (Parser *self)
{
  gsize length = g_ascii_isdigit (peek (self)) ? 0 : strspn (self->at, WORD_CHARACTERS);

  self->at += length;
  return emb_pool_intern_slice (self->pool, emb_cursor (self->at - length, length, FALSE));
}

/* The operands are linked from `first`. */
static EmbTerm *
term_new (Parser *self, EmbTerm model)
{
  EmbTerm *term = emb_pool_keep (self->pool, g_memdup2 (&model, sizeof model), g_free);

  for (const EmbTerm *operand = term->first; operand != NULL; operand = operand->next)
    {
      term->depth = MAX (term->depth, operand->depth + 1);
      if (term->field == NULL)
        term->field = operand->field;
    }
  self->failed |= term->depth > MAX_DEPTH;
  return term;
}

/* Constants are worked out once: tables of flags are made of long ones. */
static EmbTerm *
operator_new (Parser *self, const char *spelling, EmbTerm *a, EmbTerm *b)
{
  if (a->kind == EMB_TERM_NUMBER && (b == NULL || b->kind == EMB_TERM_NUMBER)
      && emb_number_operate (spelling, a->number, b != NULL ? &b->number : NULL, &a->number))
    return a;
  a->next = b;
  return term_new (self, (EmbTerm){ EMB_TERM_OPERATOR, .text = spelling, .first = a });
}

static void
skip_quoted (Parser *self)
{
  char quote = *self->at++;

  while (*self->at != '\0' && *self->at != quote)
    self->at += 1 + (self->at[0] == '\\' && self->at[1] != '\0');
  expect (self, (char[]){ quote, '\0' });
}

static EmbTerm *
parse_text (Parser *self)
{
  g_autoptr (GString) raw = g_string_new (NULL);
  g_autofree char *text = NULL;
  gboolean is_character = peek (self) == '\'';

  do
    {
      const char *start = self->at + 1;

      skip_quoted (self);
      if (!self->failed)
        g_string_append_len (raw, start, self->at - 1 - start);
    }
  while (!self->failed && !is_character && peek (self) == '"');

  text = g_strcompress (raw->str);
  if (is_character)
    return term_new (self, (EmbTerm){ EMB_TERM_NUMBER, .number = { (guchar) text[0], 4, TRUE } });
  return term_new (self, (EmbTerm){ EMB_TERM_TEXT, .text = emb_pool_intern (self->pool, text) });
}

static EmbTerm *
parse_number (Parser *self)
{
  char *end;
  guint64 bits = g_ascii_strtoull (self->at, &end, 0);
  gsize n_suffixes = strspn (end, "uUlL");
  guint n_longs = 0, size;
  gboolean is_unsigned = FALSE, is_decimal = self->at[0] != '0';

  for (gsize i = 0; i < n_suffixes; i++)
    {
      n_longs += g_ascii_tolower (end[i]) == 'l';
      is_unsigned |= g_ascii_tolower (end[i]) == 'u';
    }
  self->at = end + n_suffixes;
  size = n_longs > 1 || bits > (is_decimal && !is_unsigned ? G_MAXINT32 : G_MAXUINT32) ? 8
         : n_longs == 1 ? self->format->long_size
                        : 4;
  return term_new (self, (EmbTerm){ EMB_TERM_NUMBER,
                                    .number = { bits, size, !is_unsigned && bits >> (size * 8 - 1) == 0 } });
}

/* Adds a word to a type. Returns FALSE for one that is not known to be part of any. */
static gboolean
add_to_type (const Parser *self, const char *word, EmbNumber *type, guint *n_longs)
{
  static const char *const neutral[] = { "const",  "volatile", "signed", "int", "void",
                                         "struct", "enum",     "union",  NULL };
  const char *bare = word + strspn (word, "_");
  const char *digits = bare + strcspn (bare, G_CSET_DIGITS);
  guint64 n_bits = g_ascii_strtoull (digits, NULL, 10);

  if (g_str_equal (word, "unsigned"))
    type->is_signed = FALSE;
  else if (g_str_equal (word, "long"))
    type->size = ++*n_longs > 1 ? 8 : self->format->long_size;
  else if (g_str_equal (word, "short") || g_str_equal (word, "char"))
    type->size = word[0] == 's' ? 2 : 1;
  else if (g_str_equal (word, "gfp_t") || g_str_equal (word, "uint"))
    *type = (EmbNumber){ 0, 4, FALSE };
  else if ((n_bits == 8 || n_bits == 16 || n_bits == 32 || n_bits == 64)
           && (digits - bare <= 2 || g_str_has_suffix (word, "_t")))
    *type = (EmbNumber){ 0, n_bits / 8, bare[0] == 's' || bare[0] == 'i' };
  else if (g_str_has_suffix (word, "_t") || g_str_equal (word, "bool"))
    *type = (EmbNumber){ 0, 8, FALSE };
  else
    return g_strv_contains (neutral, word);
  return TRUE;
}

/* Takes "TYPE)" if that is what follows. */
static gboolean
accept_type (Parser *self, EmbNumber *type)
{
  const char *start = self->at;
  guint n_longs = 0;

  *type = (EmbNumber){ 0, 4, TRUE };
  if (add_to_type (self, take_word (self), type, &n_longs))
    {
      for (const char *word; (word = take_word (self))[0] != '\0';)
        add_to_type (self, word, type, &n_longs);
      while (accept (self, "*"))
        *type = (EmbNumber){ 0, self->format->long_size, FALSE };
      if (accept (self, ")"))
        return TRUE;
    }
  self->at = start;
  return FALSE;
}

static EmbTerm *parse_expression (Parser *self);

static EmbTerm *
parse_list (Parser *self, const char *end)
{
  EmbTerm *first = NULL, **link = &first;

  while (!self->failed && !accept (self, end))
    {
      *link = parse_expression (self);
      link = &(*link)->next;
      if (peek (self) != end[0])
        expect (self, ",");
    }
  return first;
}

static EmbTerm *
field_new (Parser *self, const char *name)
{
  const EmbField *field = emb_format_find_field (self->format, name);

  return term_new (self, (EmbTerm){ field != NULL ? EMB_TERM_FIELD : EMB_TERM_UNKNOWN, .field = field });
}

static EmbTerm *
parse_name (Parser *self)
{
  const char *word = take_word (self);
  EmbNumber type;

  self->failed |= word[0] == '\0';
  if (g_str_equal (word, "REC"))
    {
      expect (self, "->");
      return field_new (self, take_word (self));
    }
  if (!accept (self, "("))
    {
      gboolean is_truth = g_str_equal (word, "true") || g_str_equal (word, "false");

      /* The helpers name a field without "REC->". Any other name is an enum or a variable of the kernel's. */
      return is_truth ? term_new (self, (EmbTerm){ EMB_TERM_NUMBER, .number = { word[0] == 't', 4, TRUE } })
                      : field_new (self, word);
    }
  if (g_str_equal (word, "sizeof") && accept_type (self, &type))
    return term_new (self,
                     (EmbTerm){ EMB_TERM_NUMBER, .number = { type.size, self->format->long_size, FALSE } });
  return term_new (self, (EmbTerm){ EMB_TERM_CALL, .text = word, .first = parse_list (self, ")") });
}

static EmbTerm *parse_unary (Parser *self);

static EmbTerm *
parse_parenthesized (Parser *self)
{
  EmbNumber type;
  EmbTerm *term;

  if (accept (self, "REC)->"))
    return field_new (self, take_word (self));
  if (!accept_type (self, &type))
    {
      term = parse_expression (self);
      expect (self, ")");
      return term;
    }
  term = parse_unary (self);
  if (term->kind != EMB_TERM_NUMBER)
    return term_new (self, (EmbTerm){ EMB_TERM_CAST, .number = type, .first = term });
  term->number = emb_number_convert (term->number.bits, type.size, type.is_signed);
  return term;
}

static EmbTerm *
parse_unary (Parser *self)
{
  char next = peek (self);
  EmbTerm *term;

  self->failed |= self->depth >= MAX_DEPTH;
  if (self->failed)
    return term_new (self, (EmbTerm){ .kind = EMB_TERM_UNKNOWN });

  self->depth++;
  if (next != '\0' && strchr ("!-~+&*", next) != NULL)
    {
      const char *spelling = emb_pool_intern_slice (self->pool, emb_cursor (self->at++, 1, FALSE));

      term = operator_new (self, spelling, parse_unary (self), NULL);
    }
  else if (accept (self, "("))
    term = parse_parenthesized (self);
  else if (accept (self, "{"))
    term = term_new (self, (EmbTerm){ EMB_TERM_LIST, .first = parse_list (self, "}") });
  else if (next == '"' || next == '\'')
    term = parse_text (self);
  else
    term = g_ascii_isdigit (next) ? parse_number (self) : parse_name (self);

  while (!self->failed && accept (self, "["))
    {
      term = operator_new (self, "[", term, parse_expression (self));
      expect (self, "]");
    }
  self->depth--;
  return term;
}

static EmbTerm *
parse_binary (Parser *self, guint min_precedence)
{
  EmbTerm *term = parse_unary (self);

  while (!self->failed)
    {
      guint i = 0;

      peek (self);
      while (i < G_N_ELEMENTS (operators)
             && strncmp (self->at, operators[i].spelling, strlen (operators[i].spelling)) != 0)
        i++;
      if (i == G_N_ELEMENTS (operators) || operators[i].precedence < min_precedence)
        break;
      self->at += strlen (operators[i].spelling);
      term =
          operator_new (self, operators[i].spelling, term, parse_binary (self, operators[i].precedence + 1));
    }
  return term;
}

static EmbTerm *
parse_expression (Parser *self)
{
  EmbTerm *condition = parse_binary (self, 1), *yes, *no;

  if (self->failed || !accept (self, "?"))
    return condition;
  self->depth++;
  yes = parse_expression (self);
  expect (self, ":");
  no = parse_expression (self);
  self->depth--;

  if (condition->kind == EMB_TERM_NUMBER)
    return condition->number.bits != 0 ? yes : no;
  condition->next = yes;
  yes->next = no;
  return term_new (self, (EmbTerm){ EMB_TERM_OPERATOR, .text = "?", .first = condition });
}

/* Steps over an argument that is not understood, noting the first field in it. */
static EmbTerm *
skip_argument (Parser *self)
{
  const EmbField *field = NULL;

  for (int depth = 0; peek (self) != '\0' && (depth > 0 || *self->at != ',');)
    {
      if (*self->at == '"' || *self->at == '\'')
        skip_quoted (self);
      else if (field == NULL && accept (self, "REC->"))
        field = emb_format_find_field (self->format, take_word (self));
      else
        {
          depth += (strchr ("([{", *self->at) != NULL) - (strchr (")]}", *self->at) != NULL);
          self->at++;
        }
    }
  return term_new (self, (EmbTerm){ EMB_TERM_UNKNOWN, .field = field });
}

const EmbTerm *
emb_terms_parse (EmbPool *pool, const EmbFormat *format, const char *text)
{
  Parser self = { pool, format, .at = text };
  EmbTerm *first = NULL, **link = &first;

  do
    {
      const char *start = self.at;

      self.failed = FALSE;
      *link = parse_expression (&self);
      if (self.failed || (peek (&self) != ',' && peek (&self) != '\0'))
        {
          self.at = start;
          *link = skip_argument (&self);
        }
      link = &(*link)->next;
    }
  while (accept (&self, ","));
  return first;
}
