#include "symbols/emb-kallsyms.h"

#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A symbol ends at the next one. The last before a hole in the address space must end somewhere too. */
#define MAX_SYMBOL_SIZE ((guint64) 256 * 1024)

/* Left to itself, the C library would read /proc a kilobyte at a time. */
#define BUFFER_SIZE 65536

static void
note_mark (EmbKernelMarks *marks, const char *name, guint64 address, const char *anchor)
{
  if (g_strcmp0 (name, anchor) == 0)
    marks->anchor = address;
  if (g_str_equal (name, "_etext"))
    marks->text_end = address;
  if (g_str_equal (name, "_edata"))
    marks->data_end = address;
}

/* The C library's takes as long as all the rest of a line. */
static guint64
take_hex (char **text)
{
  guint64 value = 0;

  while (g_ascii_isspace (**text))
    ++*text;
  for (; g_ascii_isxdigit (**text); ++*text)
    value = value << 4 | ((**text & 15) + (**text > '9') * 9);
  return value;
}

static void
parse_line (EmbSymtab *symtab, char *rest, const char *anchor, EmbKernelMarks *marks)
{
  EmbSymbol symbol = { take_hex (&rest), .is_open_ended = TRUE };
  char *name;
  char type;

  if (symbol.start == 0 || rest[0] != ' ' || rest[1] == '\0' || rest[2] != ' ')
    return;
  type = rest[1];
  rest += 3;
  name = strsep (&rest, " \t\r\n");
  if (rest != NULL && rest[0] == '[')
    {
      rest++;
      symbol.module = strsep (&rest, "]\n");
    }

  if (symbol.module == NULL)
    note_mark (marks, name, symbol.start, anchor);
  if (name[0] == '$' || g_ascii_tolower (type) == 'a')
    return;
  symbol.end = symbol.start + MAX_SYMBOL_SIZE;
  symbol.name = strchr ("tTwW", type) != NULL ? name : NULL;
  symbol.binding = type == 'T' ? STB_GLOBAL : type == 't' ? STB_LOCAL : STB_WEAK;
  emb_symtab_add (symtab, symbol);
}

EmbKernelMarks
emb_kallsyms_parse (EmbSymtab *symtab, char *text, const char *anchor)
{
  EmbKernelMarks marks = { 0 };

  for (char *line; (line = strsep (&text, "\n")) != NULL;)
    parse_line (symtab, line, anchor, &marks);
  emb_symtab_finish (symtab);
  return marks;
}

EmbKernelMarks
emb_kallsyms_read (EmbSymtab *symtab, const char *path, const char *anchor)
{
  g_autofree char *buffer = g_malloc (BUFFER_SIZE);
  FILE *file = fopen (path, "re");
  EmbKernelMarks marks = { 0 };
  char *line = NULL;
  size_t capacity = 0;

  if (file == NULL)
    return marks;
  setvbuf (file, buffer, _IOFBF, BUFFER_SIZE);
  while (getline (&line, &capacity, file) > 0)
    parse_line (symtab, line, anchor, &marks);
  free (line);
  fclose (file);
  emb_symtab_finish (symtab);
  return marks;
}
