#include "ftrace/emb-printk.h"

#include <arpa/inet.h>

#include "symbols/emb-kallsyms.h"

#define MAX_WIDTH 1024

struct EmbKernelTables
{
  EmbMap string_numbers;
  GPtrArray *strings;
  char *kallsyms; /* parsed when a symbol is first asked for */
  EmbSymtab symtab;
  gsize has_symtab;
};

static void
tables_free (gpointer data)
{
  EmbKernelTables *self = data;

  emb_map_clear (&self->string_numbers);
  g_ptr_array_unref (self->strings);
  g_free (self->kallsyms);
  emb_symtab_clear (&self->symtab);
  g_free (self);
}

EmbKernelTables *
emb_kernel_tables_new (EmbPool *pool, EmbCursor printk_formats, EmbCursor kallsyms)
{
  EmbKernelTables *self = emb_pool_keep (pool, g_new0 (EmbKernelTables, 1), tables_free);
  g_autofree char *text = emb_cursor_dup_text (printk_formats);
  char *rest = text;

  self->strings = g_ptr_array_new_with_free_func (g_free);
  self->kallsyms = emb_cursor_dup_text (kallsyms);

  /* 0xADDRESS : "text" */
  for (char *line; (line = strsep (&rest, "\n")) != NULL;)
    {
      char *open = strchr (line, '"'), *close = strrchr (line, '"');

      if (open == close)
        continue;
      while (close[-1] == '\\')
        close--;
      *close = '\0';
      g_ptr_array_add (self->strings, g_strcompress (open + 1));
      emb_map_set (&self->string_numbers, g_ascii_strtoull (line, NULL, 16), self->strings->len);
    }
  return self;
}

const char *
emb_kernel_tables_find_string (const EmbKernelTables *self, guint64 address)
{
  guint32 number = emb_map_get (&self->string_numbers, address);

  return number != 0 ? self->strings->pdata[number - 1] : NULL;
}

const char *
emb_kernel_tables_get_kallsyms (const EmbKernelTables *self)
{
  return self->kallsyms;
}

static const EmbSymbol *
find_symbol (EmbKernelTables *self, guint64 address)
{
  if (g_once_init_enter (&self->has_symtab))
    {
      g_autofree char *text = g_strdup (self->kallsyms);

      emb_kallsyms_parse (&self->symtab, text, NULL);
      g_once_init_leave (&self->has_symtab, TRUE);
    }
  return emb_symtab_find (&self->symtab, address);
}

typedef struct
{
  gboolean is_left, is_zero_padded, is_alternate;
  char sign; /* for what is not negative */
  int width;
  int precision; /* -1 if none */
  guint size;
  char conversion;
  const char *extension; /* the letters after "%p" */
  gsize extension_length;
} Spec;

static int
read_amount (const char **at, EmbArgumentFunc next, gpointer data)
{
  gint64 amount;
  char *end;

  if (**at == '*')
    {
      ++*at;
      amount = (gint32) next (4, data).number.bits;
    }
  else
    {
      amount = g_ascii_isdigit (**at) ? g_ascii_strtoll (*at, &end, 10) : 0;
      *at += strspn (*at, G_CSET_DIGITS);
    }
  return CLAMP (amount, -MAX_WIDTH, EMB_MAX_MESSAGE_SIZE);
}

static Spec
read_spec (const char **format, guint long_size, EmbArgumentFunc next, gpointer data)
{
  Spec spec = { .precision = -1, .size = 4 };
  const char *at = *format;

  for (; *at != '\0' && strchr ("-0#+ ", *at) != NULL; at++)
    {
      spec.is_left |= *at == '-';
      spec.is_zero_padded |= *at == '0';
      spec.is_alternate |= *at == '#';
      if (*at == '+' || *at == ' ')
        spec.sign = *at;
    }
  spec.width = read_amount (&at, next, data);
  spec.is_left |= spec.width < 0;
  spec.width = MIN (ABS (spec.width), MAX_WIDTH);
  if (*at == '.')
    {
      at++;
      spec.precision = read_amount (&at, next, data);
    }
  for (; *at != '\0' && strchr ("hlLzZtj", *at) != NULL; at++)
    {
      if (*at == 'h')
        spec.size = at[-1] == 'h' ? 1 : 2;
      else
        spec.size = *at == 'L' || *at == 'j' || at[-1] == 'l' ? 8 : long_size;
    }

  spec.conversion = *at;
  spec.extension = at += *at != '\0';
  if (spec.conversion == 'p')
    {
      spec.size = long_size;
      while (g_ascii_isalnum (*at))
        at++;
    }
  spec.extension_length = at - spec.extension;
  *format = at;
  return spec;
}

static void
print_integer (GString *text, const Spec *spec, guint64 bits)
{
  EmbNumber number =
      emb_number_convert (bits, spec->size, spec->conversion == 'd' || spec->conversion == 'i');
  gboolean is_negative = number.is_signed && (gint64) number.bits < 0;
  int n_digits = MIN (spec->precision, MAX_WIDTH);

  if (is_negative || (number.is_signed && spec->sign != '\0'))
    g_string_append_c (text, is_negative ? '-' : spec->sign);
  if (spec->is_alternate && strchr ("xXo", spec->conversion) != NULL)
    g_string_append (text, spec->conversion == 'o' ? "0" : "0x");
  if (spec->is_zero_padded && !spec->is_left)
    n_digits = MAX (n_digits, spec->width - (int) text->len);

  n_digits = MAX (n_digits, 1);
  if (spec->conversion == 'x')
    g_string_append_printf (text, "%.*" G_GINT64_MODIFIER "x", n_digits, number.bits);
  else if (spec->conversion == 'X')
    g_string_append_printf (text, "%.*" G_GINT64_MODIFIER "X", n_digits, number.bits);
  else if (spec->conversion == 'o')
    g_string_append_printf (text, "%.*" G_GINT64_MODIFIER "o", n_digits, number.bits);
  else
    g_string_append_printf (text, "%.*" G_GUINT64_FORMAT, n_digits, is_negative ? -number.bits : number.bits);
}

static gboolean
has_extension (const Spec *spec, const char *letters)
{
  return spec->extension_length > 0 && strchr (letters, spec->extension[0]) != NULL;
}

static void
print_pointer (GString *text, const Spec *spec, guint64 address, EmbKernelTables *tables)
{
  const EmbSymbol *symbol = has_extension (spec, "sSfFB") ? find_symbol (tables, address) : NULL;

  if (symbol == NULL)
    {
      g_string_append_printf (text, "0x%" G_GINT64_MODIFIER "x", address);
      return;
    }
  g_string_append (text, symbol->name);
  if (has_extension (spec, "SFB"))
    g_string_append_printf (text, "+0x%" G_GINT64_MODIFIER "x/0x%" G_GINT64_MODIFIER "x",
                            address - symbol->start, symbol->end - symbol->start);
  if (symbol->module != NULL)
    g_string_append_printf (text, " [%s]", symbol->module);
}

/* What "%p" points at is in the payload: a network address, or else just bytes. */
static void
print_pointee (GString *text, const Spec *spec, EmbCursor bytes)
{
  char address[INET6_ADDRSTRLEN];
  gboolean is_ip = has_extension (spec, "Ii") && spec->extension_length > 1;
  gsize size = bytes.left;

  if (is_ip && spec->extension[1] == 'S')
    {
      guint family = emb_cursor_u16 (&bytes);

      emb_cursor_skip (&bytes, family == AF_INET ? 2 : 6);
      size = family == AF_INET ? 4 : 16;
    }
  else if (is_ip)
    size = spec->extension[1] == '4' ? 4 : 16;

  if (is_ip && size <= bytes.left)
    g_string_append (text, inet_ntop (size == 4 ? AF_INET : AF_INET6, bytes.at, address, sizeof address));
  else
    for (gsize i = 0; i < MIN (bytes.left, has_extension (spec, "Mm") ? 6 : 64); i++)
      g_string_append_printf (text, i > 0 && has_extension (spec, "M") ? ":%02x" : "%02x", bytes.at[i]);
}

static void
print_text (GString *text, const Spec *spec, EmbValue value, EmbKernelTables *tables)
{
  const char *string =
      value.kind == EMB_VALUE_NUMBER ? emb_kernel_tables_find_string (tables, value.number.bits) : NULL;
  gsize limit = spec->precision >= 0 ? spec->precision : EMB_MAX_MESSAGE_SIZE;

  if (string != NULL)
    value.bytes = emb_cursor (string, strlen (string), FALSE);
  else if (value.kind == EMB_VALUE_NUMBER)
    g_string_append_printf (text, "0x%" G_GINT64_MODIFIER "x", value.number.bits);
  if (value.bytes.left > 0)
    g_string_append_len (text, (const char *) value.bytes.at,
                         (gssize) strnlen ((const char *) value.bytes.at, MIN (value.bytes.left, limit)));
}

static void
print_value (GString *text, const Spec *spec, EmbKernelTables *tables, EmbArgumentFunc next, gpointer data)
{
  gboolean is_dereferenced =
      spec->conversion == 'p' && spec->extension_length > 0 && !has_extension (spec, "sSfFBxKe");
  EmbValue value = next (spec->conversion == 's' || is_dereferenced ? 0
                         : spec->conversion == 'c'                  ? 1
                                                                    : spec->size,
                         data);

  if (value.kind != EMB_VALUE_UNKNOWN && (spec->conversion == 's' || (is_dereferenced && value.is_worded)))
    print_text (text, spec, value, tables);
  else if (value.kind == EMB_VALUE_BYTES && spec->conversion == 'p')
    print_pointee (text, spec, value.bytes);
  else if (value.kind != EMB_VALUE_NUMBER)
    g_string_append_c (text, '?');
  else if (spec->conversion == 'p')
    print_pointer (text, spec, emb_number_convert (value.number.bits, spec->size, FALSE).bits, tables);
  else if (spec->conversion != 'c')
    print_integer (text, spec, value.number.bits);
  else if ((char) value.number.bits != '\0')
    g_string_append_c (text, (char) value.number.bits);
}

void
emb_printk (GString *out, const char *format, guint long_size, EmbKernelTables *tables, EmbArgumentFunc next,
            gpointer data)
{
  g_autoptr (GString) text = g_string_new (NULL);

  while (*format != '\0' && out->len < EMB_MAX_MESSAGE_SIZE)
    {
      Spec spec;

      if (*format++ != '%')
        {
          g_string_append_c (out, format[-1]);
          continue;
        }
      spec = read_spec (&format, long_size, next, data);
      if (spec.conversion == '\0' || strchr ("diuxXocsp", spec.conversion) == NULL)
        {
          g_string_append_c (out, '%');
          continue;
        }
      print_value (g_string_truncate (text, 0), &spec, tables, next, data);
      g_string_append_printf (out, "%*s", spec.is_left ? -spec.width : spec.width, text->str);
    }
}
