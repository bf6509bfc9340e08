#include "record/emb-maps.h"

#include <string.h>

#include "record/emb-system.h"

static guint64
take_number (char **at, guint base)
{
  guint64 number = g_ascii_strtoull (*at, at, base);

  *at += **at != '\0';
  return number;
}

/* START-END rwxp OFFSET MAJOR:MINOR INODE PATH */
static void
add_line (EmbMaps *self, char *at)
{
  EmbMapped mapped = { 0 };

  mapped.start = take_number (&at, 16);
  mapped.end = take_number (&at, 16);
  if (strlen (at) < strlen ("rwxp ") || (at[2] != 'x' && !g_str_has_prefix (at, "r--p")))
    return;
  mapped.is_data = at[2] != 'x';
  at += strlen ("rwxp ");
  mapped.offset = take_number (&at, 16);
  mapped.major = take_number (&at, 16);
  mapped.minor = take_number (&at, 16);
  mapped.inode = take_number (&at, 10);
  at += strspn (at, " ");
  mapped.path = g_strndup (*at != '\0' ? at : "//anon", PATH_MAX);
  emb_column_append (self, mapped);
}

static gboolean
is_code_of (const EmbMaps *self, gsize index, guint64 inode)
{
  return index < self->len && !self->at[index].is_data && self->at[index].inode == inode && inode != 0;
}

static void
drop_other_data (EmbMaps *self)
{
  gsize n_kept = 0;

  for (gsize i = 0; i < self->len; i++)
    if (!self->at[i].is_data || is_code_of (self, n_kept - 1, self->at[i].inode)
        || is_code_of (self, i + 1, self->at[i].inode))
      self->at[n_kept++] = self->at[i];
    else
      g_free (self->at[i].path);
  self->len = n_kept;
}

EmbMaps
emb_maps_read (EmbLink *link, gint32 pid)
{
  g_autofree char *text = emb_link_read (link, EMB_KERNEL_MAPS, emb_system_find_live_thread (pid));
  EmbMaps maps = { 0 };

  for (char *rest = text, *line; (line = strsep (&rest, "\n")) != NULL;)
    add_line (&maps, line);
  drop_other_data (&maps);
  return maps;
}

void
emb_maps_clear (EmbMaps *self)
{
  for (gsize i = 0; i < self->len; i++)
    g_free (self->at[i].path);
  emb_column_clear (self);
}

char *
emb_mapped_dup_key (const EmbMapped *self)
{
  return g_strdup_printf ("%s %u:%u %" G_GUINT64_FORMAT " %s", self->build_id, self->major, self->minor,
                          self->inode, self->path);
}

static EmbElf *
open_through (const EmbMapped *self, gint32 tid, gboolean *is_at_path)
{
  const char *proc = emb_system_get_proc ();
  g_autofree char *in_root = g_strdup_printf ("%s/%d/root%s", proc, tid, self->path);
  g_autofree char *by_address = g_strdup_printf (
      "%s/%d/map_files/%" G_GINT64_MODIFIER "x-%" G_GINT64_MODIFIER "x", proc, tid, self->start, self->end);
  g_autofree char *program = g_strdup_printf ("%s/%d/exe", proc, tid);
  const char *places[] = { self->path, in_root, by_address, program };

  for (guint i = 0; i < G_N_ELEMENTS (places); i++)
    {
      g_autoptr (EmbElf) elf = emb_elf_open (places[i]);

      *is_at_path = i == 0;
      if (elf != NULL
          && (self->build_id[0] != '\0' ? emb_build_id_matches (elf->build_id, self->build_id)
                                        : elf->file->inode == self->inode))
        return g_steal_pointer (&elf);
    }
  return NULL;
}

EmbElf *
emb_mapped_open (const EmbMapped *self, gint32 pid, gboolean *is_at_path)
{
  gboolean is_file = self->path[0] == '/' && self->path[1] != '/';

  return is_file ? open_through (self, emb_system_find_live_thread (pid), is_at_path) : NULL;
}
