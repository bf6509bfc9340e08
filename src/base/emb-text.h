/* Numbers and names as people read them. Text that is not const is the caller's to free. */
#pragma once

#include <glib.h>

/* Three significant digits and a unit: "1.24 s", "310 µs". */
char *emb_text_duration (double ns);

/* Exact below ten thousand, then three significant digits: "3.10 M". */
char *emb_text_count (double count);

/* Every digit, grouped as in the user's locale. */
char *emb_text_exact (guint64 count);

char *emb_text_percent (double part, double whole);

/* A moment in seconds or a smaller unit, with the digits needed to tell moments @step_ns apart. @scale_ns is
 * the largest of the moments that are shown together, so that they share a unit. */
char *emb_text_moment (guint64 ns, guint64 step_ns, guint64 scale_ns);

/* Replaces control characters with escapes, so that the text is one line and means nothing to a terminal. */
char *emb_text_printable (const char *text);

/* The same, and beyond @max_length characters an ellipsis stands for the rest. */
char *emb_text_excerpt (const char *text, glong max_length);

/* The same, but line breaks and tabs stay, so it is not for a terminal. */
char *emb_text_excerpt_lines (const char *text, glong max_length);

/* A long C++ or Rust name without its template arguments and, if need be, its parameters. For display only.
 */
char *emb_text_shorten_name (const char *name);

char *emb_text_hex (const guint8 *bytes, gsize size);

/* The last part of @path, borrowed. Names in brackets, such as "[anon:a/b]", stay whole. */
const char *emb_path_get_name (const char *path);

/* The characters for which a command line needs a shell, beyond its quoting. */
#define EMB_SHELL_SYNTAX "|&;<>()$`*?~"

/* @word as it is typed in a command line: in quotes only if it needs them. */
char *emb_text_shell_word (const char *word);
