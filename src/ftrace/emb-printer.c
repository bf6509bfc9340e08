#include "ftrace/emb-printer.h"

struct EmbPrinter
{
  const EmbFormat *format;
  const EmbTerm *terms; /* the format string, and then its arguments */
  EmbKernelTables *tables;
  gboolean is_bprint;
};

typedef struct
{
  const EmbPrinter *printer;
  EmbCursor payload;
  GPtrArray *texts; /* made along the way */
  gsize n_text_bytes;
  const EmbTerm *next_argument;
  GString *unshown; /* the fields of arguments that could not be worked out */
} Printing;

static const EmbValue unknown = { .kind = EMB_VALUE_UNKNOWN };

static EmbValue
from_number (EmbNumber number)
{
  return (EmbValue){ EMB_VALUE_NUMBER, .number = number };
}

static EmbValue
from_bytes (EmbCursor bytes)
{
  return bytes.failed ? unknown : (EmbValue){ EMB_VALUE_BYTES, .bytes = bytes };
}

static EmbValue
take_text (Printing *self, GString *text)
{
  EmbValue value = from_bytes (emb_cursor (text->str, text->len, FALSE));

  self->n_text_bytes += text->len;
  g_ptr_array_add (self->texts, g_string_free (text, FALSE));
  return value;
}

static EmbValue
read_item (const EmbField *field, EmbCursor bytes)
{
  EmbNumber number = { emb_field_read_item (field, &bytes), field->item_size, field->is_signed };

  return bytes.failed ? unknown : from_number (number);
}

static EmbValue evaluate (Printing *self, const EmbTerm *term);

static EmbValue
evaluate_operator (Printing *self, const EmbTerm *term)
{
  const EmbTerm *second = term->first->next;
  EmbValue a = evaluate (self, term->first), b;
  EmbNumber result;

  if (term->text[0] == '?')
    return a.kind == EMB_VALUE_UNKNOWN
               ? unknown
               : evaluate (self, a.kind == EMB_VALUE_BYTES || a.number.bits != 0 ? second : second->next);
  if (second == NULL && term->text[0] == '&' && term->first->kind == EMB_TERM_FIELD)
    return from_bytes (emb_field_get_bytes (term->field, self->payload));

  b = second != NULL ? evaluate (self, second) : a;
  if (b.kind != EMB_VALUE_NUMBER)
    return unknown;
  if (term->text[0] == '[' && a.kind == EMB_VALUE_BYTES && term->first->field != NULL)
    {
      emb_cursor_take (&a.bytes, b.number.bits, term->first->field->item_size);
      return read_item (term->first->field, a.bytes);
    }
  return a.kind == EMB_VALUE_NUMBER
                 && emb_number_operate (term->text, a.number, second != NULL ? &b.number : NULL, &result)
             ? from_number (result)
             : unknown;
}

/* With a @separator the names are of bits, and otherwise of whole values. */
static EmbValue
name_value (Printing *self, EmbNumber number, guint size, const char *separator, const EmbTerm *entry)
{
  guint64 bits = emb_number_convert (number.bits, size, FALSE).bits;
  GString *text = g_string_new (NULL);

  for (;
       entry != NULL && (separator == NULL ? text->len == 0 : bits != 0) && text->len < EMB_MAX_MESSAGE_SIZE;
       entry = entry->next)
    {
      const EmbTerm *key = entry->kind == EMB_TERM_LIST ? entry->first : NULL;
      guint64 mask;

      if (key == NULL || key->kind != EMB_TERM_NUMBER || key->next == NULL
          || key->next->kind != EMB_TERM_TEXT)
        continue;
      mask = emb_number_convert (key->number.bits, size, FALSE).bits;
      if (separator == NULL ? bits != mask : (bits & mask) != mask)
        continue;
      g_string_append_printf (text, "%s%s", separator != NULL && text->len > 0 ? separator : "",
                              key->next->text);
      if (separator != NULL)
        bits &= ~mask;
    }
  if (separator != NULL ? bits != 0 : text->len == 0)
    g_string_append_printf (text, "%s0x%" G_GINT64_MODIFIER "x",
                            separator != NULL && text->len > 0 ? separator : "", bits);
  return take_text (self, text);
}

static EmbValue
list_items (Printing *self, EmbCursor bytes, guint64 n_items, guint64 item_size, const char *separator)
{
  gboolean is_array = separator[0] == ',';
  GString *text = g_string_new (is_array ? "{" : "");

  for (guint64 i = 0; i < n_items && bytes.left >= item_size && item_size > 0; i++)
    g_string_append_printf (text, "%s%s%.*" G_GINT64_MODIFIER "x", i > 0 ? separator : "",
                            is_array ? "0x" : "", is_array ? 1 : 2, emb_cursor_uint (&bytes, item_size));
  return take_text (self, g_string_append (text, is_array ? "}" : ""));
}

static EmbValue
list_bitmask (Printing *self, EmbCursor bytes)
{
  gsize n_words = bytes.left / 4,
        swap = bytes.big_endian && self->printer->format->long_size == 8 && n_words % 2 == 0;
  GString *text = g_string_new (NULL);

  for (gsize i = n_words; i > 0; i--)
    g_string_append_printf (text, "%s%08x", i < n_words ? "," : "",
                            (guint) emb_load (bytes.at + 4 * ((i - 1) ^ swap), 4, bytes.big_endian));
  return take_text (self, text);
}

static EmbValue
evaluate_number_call (Printing *self, const char *name, EmbNumber number, const EmbTerm *rest)
{
  guint size = g_str_has_suffix (name, "_u64") ? 8 : self->printer->format->long_size;

  if (g_str_has_prefix (name, "__print_symbolic"))
    return name_value (self, number, size, NULL, rest);
  if (g_str_has_prefix (name, "__print_flags") && rest != NULL && rest->kind == EMB_TERM_TEXT)
    return name_value (self, number, size, rest->text, rest->next);
  if (g_str_equal (name, "__builtin_expect"))
    return from_number (number);
  if (g_str_equal (name, "__builtin_constant_p"))
    return from_number ((EmbNumber){ FALSE, 4, TRUE });
  if (g_str_has_prefix (name, "__fswab") || g_str_has_prefix (name, "__builtin_bswap"))
    {
      size = g_str_has_suffix (name, "16") ? 2 : g_str_has_suffix (name, "32") ? 4 : 8;
      return from_number ((EmbNumber){ GUINT64_SWAP_LE_BE (number.bits) >> (64 - 8 * size), size, FALSE });
    }
  return unknown;
}

static EmbValue
evaluate_call (Printing *self, const EmbTerm *term)
{
  const char *name = term->text;
  const EmbTerm *second = term->first != NULL ? term->first->next : NULL;
  EmbValue first = evaluate (self, term->first), count;

  if (first.kind != EMB_VALUE_BYTES)
    return first.kind == EMB_VALUE_NUMBER ? evaluate_number_call (self, name, first.number, second) : unknown;
  if (g_str_has_prefix (name, "__get_"))
    {
      if (g_str_has_suffix (name, "_len"))
        return from_number ((EmbNumber){ first.bytes.left, 4, FALSE });
      return g_str_has_suffix (name, "mask") ? list_bitmask (self, first.bytes) : first;
    }

  count = evaluate (self, second);
  if (second == NULL || count.kind != EMB_VALUE_NUMBER)
    return unknown;
  if (g_str_equal (name, "__print_hex") || g_str_equal (name, "__print_hex_str"))
    return list_items (self, first.bytes, count.number.bits, 1, g_str_has_suffix (name, "_str") ? "" : " ");
  return g_str_equal (name, "__print_array") ? list_items (self, first.bytes, count.number.bits,
                                                           evaluate (self, second->next).number.bits, ",")
                                             : unknown;
}

static EmbValue
evaluate (Printing *self, const EmbTerm *term)
{
  EmbValue value;

  if (term == NULL || self->n_text_bytes > EMB_MAX_MESSAGE_SIZE)
    return unknown;
  switch (term->kind)
    {
    case EMB_TERM_NUMBER:
      return from_number (term->number);
    case EMB_TERM_TEXT:
      return from_bytes (emb_cursor (term->text, strlen (term->text), FALSE));
    case EMB_TERM_OPERATOR:
      return evaluate_operator (self, term);
    case EMB_TERM_CALL:
      return evaluate_call (self, term);
    case EMB_TERM_FIELD:
      value = from_bytes (emb_field_get_bytes (term->field, self->payload));
      return term->field->kind == EMB_FIELD_TEXT || term->field->kind == EMB_FIELD_ARRAY
                 ? value
                 : read_item (term->field, value.bytes);
    case EMB_TERM_CAST:
      value = evaluate (self, term->first);
      return value.kind == EMB_VALUE_NUMBER ? from_number (
                 emb_number_convert (value.number.bits, term->number.size, term->number.is_signed))
                                            : value;
    default:
      return unknown;
    }
}

static EmbValue
next_argument (guint size, gpointer data)
{
  Printing *self = data;
  const EmbTerm *term = self->next_argument;
  EmbValue value = evaluate (self, term);

  if (term == NULL)
    return value;
  self->next_argument = term->next;
  if (value.kind == EMB_VALUE_UNKNOWN && term->field != NULL && self->unshown->len < EMB_MAX_MESSAGE_SIZE)
    {
      g_string_append_printf (self->unshown, " [%s=", term->field->name);
      emb_field_print (term->field, self->payload, self->unshown);
      g_string_append_c (self->unshown, ']');
    }
  return value;
}

/* trace_printk() leaves its arguments packed: numbers aligned to at most four bytes, and text in place. */
typedef struct
{
  const guint8 *start;
  EmbCursor bytes;
} Packed;

static EmbValue
next_packed (guint size, gpointer data)
{
  Packed *self = data;
  EmbValue value;

  if (size == 0)
    {
      const char *text = emb_cursor_cstring (&self->bytes);

      value = from_bytes (emb_cursor (text, strlen (text), FALSE));
      value.is_worded = TRUE;
    }
  else
    {
      emb_cursor_skip (&self->bytes, (gsize) (self->start - self->bytes.at) % MIN (size, 4));
      value = from_number ((EmbNumber){ emb_cursor_uint (&self->bytes, size), size, FALSE });
    }
  return self->bytes.failed ? unknown : value;
}

static gboolean
print_bprint (Printing *self, GString *out)
{
  const EmbPrinter *printer = self->printer;
  const EmbField *arguments = emb_format_find_field (printer->format, "buf");
  const char *text = NULL;
  Packed packed = { .bytes = self->payload };
  guint64 address;

  if (emb_field_get_number (emb_format_find_field (printer->format, "fmt"), self->payload, &address))
    text = emb_kernel_tables_find_string (printer->tables, address);
  if (text == NULL || arguments == NULL)
    return FALSE;

  emb_cursor_skip (&packed.bytes, arguments->offset);
  packed.start = packed.bytes.at;
  emb_printk (out, "%ps: ", printer->format->long_size, printer->tables, next_argument, self);
  emb_printk (out, text, printer->format->long_size, printer->tables, next_packed, &packed);
  return TRUE;
}

const EmbPrinter *
emb_printer_new (EmbPool *pool, const EmbFormat *format, const char *text, EmbKernelTables *tables)
{
  EmbPrinter self = { format, emb_terms_parse (pool, format, text), tables,
                      g_str_equal (format->system, "ftrace") && g_str_equal (format->name, "bprint") };

  return self.terms->kind == EMB_TERM_TEXT ? emb_pool_keep (pool, g_memdup2 (&self, sizeof self), g_free)
                                           : NULL;
}

char *
emb_printer_print (const EmbPrinter *self, EmbCursor payload)
{
  g_autoptr (GPtrArray) texts = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GString) unshown = g_string_new (NULL);
  g_autoptr (GString) out = g_string_new (NULL);
  Printing printing = { self, payload, texts, 0, self->terms->next, unshown };

  if (!self->is_bprint || !print_bprint (&printing, out))
    emb_printk (out, self->terms->text, self->format->long_size, self->tables, next_argument, &printing);
  g_string_truncate (out, strlen (g_strchomp (out->str)));
  return g_strchug (g_utf8_make_valid (g_string_append (out, unshown->str)->str, -1));
}
