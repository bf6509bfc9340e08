#include "base/emb-text.h"

#include <glib/gi18n.h>
#include <string.h>

#define LONG_NAME 56
#define SHORT_ARGUMENTS 12

static const char *const time_units[] = { N_ ("ns"), N_ ("µs"), N_ ("ms"), N_ ("s") };

static char *
scale_by_thousands (double value, const char *const *units, guint n_units)
{
  guint unit = 0;

  for (; value >= 999.5 && unit + 1 < n_units; unit++)
    value /= 1000;
  return g_strdup_printf ("%.*f %s",
                          unit == 0 || value >= 99.95 ? 0
                          : value >= 9.995            ? 1
                                                      : 2,
                          value, _ (units[unit]));
}

char *
emb_text_duration (double ns)
{
  return scale_by_thousands (ns, time_units, G_N_ELEMENTS (time_units));
}

char *
emb_text_count (double count)
{
  /* Translators: these are the SI prefixes for thousand, million and so on. */
  static const char *const prefixes[] = { "", N_ ("k"), N_ ("M"), N_ ("G"), N_ ("T"), N_ ("P") };

  if (count >= 10000)
    return scale_by_thousands (count, prefixes, G_N_ELEMENTS (prefixes));
  return g_strdup_printf (count >= 100 || count == (gint64) count ? "%'.0f" : "%.3g", count);
}

char *
emb_text_exact (guint64 count)
{
  return g_strdup_printf ("%'" G_GUINT64_FORMAT, count);
}

char *
emb_text_percent (double part, double whole)
{
  double percent = whole > 0 ? 100 * part / whole : 0;

  /* Translators: a percentage too small to show. */
  if (percent > 0 && percent < 0.005)
    return g_strdup_printf (_ ("<%.2f%%"), 0.01);
  /* Translators: a percentage. */
  return g_strdup_printf (_ ("%.*f%%"), percent > 0 && percent < 0.1 ? 2 : percent >= 99.95 ? 0 : 1, percent);
}

char *
emb_text_moment (guint64 ns, guint64 step_ns, guint64 scale_ns)
{
  guint64 unit_ns = 1;
  guint unit = 0;
  int decimals = 0;

  for (; unit + 1 < G_N_ELEMENTS (time_units) && scale_ns / 1000 >= unit_ns; unit++)
    unit_ns *= 1000;
  for (guint64 digit_ns = unit_ns; digit_ns > MAX (step_ns, 1); digit_ns /= 10)
    decimals++;
  return g_strdup_printf ("%.*f %s", decimals, (double) ns / (double) unit_ns, _ (time_units[unit]));
}

static char *
escape (const char *text, gboolean keeps_lines)
{
  g_autofree char *valid = g_utf8_make_valid (text, -1);
  GString *result = g_string_sized_new (strlen (valid));

  for (const char *at = valid; *at != '\0'; at = g_utf8_next_char (at))
    {
      gunichar c = g_utf8_get_char (at);

      if (g_ascii_isprint (*at) || (keeps_lines && (c == '\n' || c == '\t')))
        g_string_append_c (result, *at);
      else if (g_unichar_iscntrl (c))
        g_string_append_printf (result, "\\x%02x", c);
      else
        g_string_append_unichar (result, c);
    }
  return g_string_free (result, FALSE);
}

char *
emb_text_printable (const char *text)
{
  return escape (text, FALSE);
}

static char *
make_excerpt (const char *text, glong max_length, gboolean keeps_lines)
{
  g_autofree char *whole = escape (text, keeps_lines);

  if (g_utf8_strlen (whole, -1) <= max_length)
    return g_steal_pointer (&whole);
  *g_utf8_offset_to_pointer (whole, max_length) = '\0';
  return g_strconcat (whole, "…", NULL);
}

char *
emb_text_excerpt (const char *text, glong max_length)
{
  return make_excerpt (text, max_length, FALSE);
}

char *
emb_text_excerpt_lines (const char *text, glong max_length)
{
  return make_excerpt (text, max_length, TRUE);
}

/* Puts an ellipsis in place of what stands between @open and @close, after a name, unless it is short. */
static char *
elide (const char *name, char open, char close)
{
  GString *result = g_string_new (NULL);
  const char *opened_at = NULL;
  guint depth = 0;

  for (const char *at = name; *at != '\0'; at++)
    {
      gsize operator_length = *at == 'o' && g_str_has_prefix (at, "operator")
                                  ? 8 + (g_str_has_prefix (at + 8, "()") ? 2 : strspn (at + 8, "<>=-"))
                              : at[0] == '-' && at[1] == '>' ? 2
                                                             : 0;

      if (operator_length > 0)
        {
          if (depth == 0)
            g_string_append_len (result, at, (gssize) operator_length);
          at += operator_length - 1;
        }
      else if (*at == open && (depth > 0 || (at > name && strchr (" :<", at[-1]) == NULL)))
        {
          if (depth++ == 0)
            opened_at = at;
        }
      else if (depth == 0)
        g_string_append_c (result, *at);
      else if (*at == close && --depth == 0)
        {
          if (at - opened_at <= SHORT_ARGUMENTS)
            g_string_append_len (result, opened_at, at - opened_at + 1);
          else
            g_string_append_printf (result, "%c…%c", open, close);
        }
    }
  return g_string_free (g_string_append (result, depth > 0 ? opened_at : ""), FALSE);
}

char *
emb_text_shorten_name (const char *name)
{
  g_autofree char *shorter = strlen (name) > LONG_NAME ? elide (name, '<', '>') : g_strdup (name);

  return strlen (shorter) > LONG_NAME ? elide (shorter, '(', ')') : g_steal_pointer (&shorter);
}

char *
emb_text_hex (const guint8 *bytes, gsize size)
{
  GString *result = g_string_sized_new (2 * size);

  for (gsize i = 0; i < size; i++)
    g_string_append_printf (result, "%02x", bytes[i]);
  return g_string_free (result, FALSE);
}

const char *
emb_path_get_name (const char *path)
{
  const char *slash = strrchr (path, '/');

  return slash != NULL && path[0] != '[' ? slash + 1 : path;
}

char *
emb_text_shell_word (const char *word)
{
  return word[0] == '\0' || strpbrk (word, " \t\n'\"\\#[{" EMB_SHELL_SYNTAX) != NULL ? g_shell_quote (word)
                                                                                     : g_strdup (word);
}
