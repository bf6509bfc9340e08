#include "record/emb-keeper.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

#include "base/emb-draft.h"
#include "base/emb-error.h"
#include "base/emb-sandbox.h"

struct EmbKeeper
{
  EmbLink *link;
  EmbTail *tail;
  gboolean keeps_all;
  char *cache;

  /* One thread finds the files while their processes live, and leaves most of the copying to another. */
  GThreadPool *finder;
  GThreadPool *copier;
  GHashTable *seen;      /* mappings, in words */
  GHashTable *build_ids; /* entries of the table in the file: "ID PATH" */

  GMutex lock;
  GError *error;
};

typedef struct
{
  gint32 pid;       /* 0 for a mark */
  EmbMapped mapped; /* without a path for all of the process's */
  EmbMark mark;
} Item;

typedef struct
{
  const char *name;
  const char *build_id;
  const char *leaf;
  EmbElf *elf; /* or else the bytes */
  EmbCursor bytes;
} Entry;

static gboolean
write_entry (const Entry *entry, const char *path, GError **error)
{
  g_autoptr (EmbDraft) draft = emb_draft_new (path, 0600, error);

  return draft != NULL
         && (entry->elf != NULL
                 ? emb_file_copy_to (entry->elf->file, entry->elf->file->size, draft->fd, error)
                 : emb_write_whole (draft->fd, entry->bytes.at, entry->bytes.left, error))
         && emb_draft_commit (draft, FALSE, error);
}

/* CACHE/NAME/ID/LEAF, and a link to that folder from CACHE/.build-id. */
static gboolean
store (EmbKeeper *self, const Entry *entry, GError **error)
{
  g_autofree char *name = g_canonicalize_filename (entry->name, "/");
  g_autofree char *links = g_strdup_printf ("%s/.build-id/%.2s", self->cache, entry->build_id);
  g_autofree char *link = g_build_filename (links, entry->build_id + 2, NULL);
  g_autofree char *linked = g_build_filename (link, entry->leaf, NULL);
  g_autofree char *target = g_build_filename ("../..", name, entry->build_id, NULL);
  g_autofree char *folder = g_build_filename (self->cache, name, entry->build_id, NULL);
  g_autofree char *path = g_build_filename (folder, entry->leaf, NULL);

  if (g_file_test (linked, G_FILE_TEST_EXISTS) || g_file_test (link, G_FILE_TEST_IS_REGULAR))
    return TRUE;
  if (g_file_test (link, G_FILE_TEST_IS_DIR))
    return write_entry (entry, linked, error);
  if (g_mkdir_with_parents (folder, 0700) != 0 || g_mkdir_with_parents (links, 0700) != 0)
    return emb_fail_with_errno (error);

  /* A link that leads nowhere is replaced. */
  unlink (link);
  return write_entry (entry, path, error)
         && (symlink (target, link) == 0 || errno == EEXIST || emb_fail_with_errno (error));
}

static void
keep (EmbKeeper *self, const Entry *entry)
{
  g_autoptr (GError) error = NULL;

  if (strlen (entry->build_id) <= 2 || store (self, entry, &error))
    return;
  g_mutex_lock (&self->lock);
  if (self->error == NULL)
    self->error = g_steal_pointer (&error);
  g_mutex_unlock (&self->lock);
}

static void
copy_file (gpointer data, gpointer self)
{
  g_autoptr (EmbElf) elf = data;

  keep (self, &(Entry){ elf->path, elf->build_id, "elf", elf });
}

static void
find_file (EmbKeeper *self, gint32 pid, const EmbMapped *mapped)
{
  g_autofree char *key = emb_mapped_dup_key (mapped);
  gboolean is_at_path;
  EmbElf *elf = !g_hash_table_contains (self->seen, key) ? emb_mapped_open (mapped, pid, &is_at_path) : NULL;

  if (elf == NULL)
    return;
  g_hash_table_add (self->seen, g_steal_pointer (&key));
  if (elf->build_id == NULL || (is_at_path && !self->keeps_all))
    {
      emb_elf_free (elf);
      return;
    }
  g_hash_table_add (self->build_ids, g_strconcat (elf->build_id, " ", mapped->path, NULL));
  g_free (elf->path);
  elf->path = g_strdup (mapped->path);
  if (is_at_path)
    g_thread_pool_push (self->copier, elf, NULL);
  else
    copy_file (elf, self);
}

static void
take_item (gpointer data, gpointer keeper)
{
  EmbKeeper *self = keeper;
  g_autofree Item *item = data;
  g_auto (EmbMaps) maps = { 0 };

  if (item->pid == 0)
    emb_tail_publish (self->tail, item->mark);
  else if (item->mapped.path == NULL)
    maps = emb_maps_read (self->link, item->pid);
  else
    emb_column_append (&maps, item->mapped);
  for (gsize i = 0; i < maps.len; i++)
    find_file (self, item->pid, &maps.at[i]);
}

EmbKeeper *
emb_keeper_new (EmbLink *link, EmbTail *tail, gboolean keeps_all)
{
  EmbKeeper *self = g_new0 (EmbKeeper, 1);

  *self = (EmbKeeper){ link,
                       tail,
                       keeps_all,
                       g_build_filename (emb_sandbox_get_home (), ".debug", NULL),
                       .seen = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL),
                       .build_ids = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL) };
  g_mutex_init (&self->lock);
  self->finder = g_thread_pool_new (take_item, self, 1, FALSE, NULL);
  self->copier = g_thread_pool_new (copy_file, self, 1, FALSE, NULL);
  return self;
}

static void
push (EmbKeeper *self, Item item)
{
  g_thread_pool_push (self->finder, g_memdup2 (&item, sizeof item), NULL);
}

void
emb_keeper_add_mapping (EmbKeeper *self, gint32 pid, const EmbMapped *mapped)
{
  Item item = { pid, *mapped };

  if (pid <= 0)
    return;
  item.mapped.path = g_strdup (mapped->path);
  push (self, item);
}

void
emb_keeper_add_process (EmbKeeper *self, gint32 pid)
{
  if (pid > 0)
    push (self, (Item){ pid });
}

void
emb_keeper_publish (EmbKeeper *self, EmbMark mark)
{
  push (self, (Item){ .mark = mark });
}

void
emb_keeper_add_bytes (EmbKeeper *self, const char *name, const char *build_id, const char *leaf,
                      gconstpointer data, gsize size)
{
  keep (self, &(Entry){ name, build_id, leaf, .bytes = emb_cursor (data, size, FALSE) });
}

GError *
emb_keeper_finish (EmbKeeper *self, EmbPerfWriter *writer)
{
  GHashTableIter entries;
  GError *error;

  g_thread_pool_free (self->finder, FALSE, TRUE);
  g_thread_pool_free (self->copier, FALSE, TRUE);
  g_hash_table_iter_init (&entries, self->build_ids);
  for (gpointer entry; writer != NULL && g_hash_table_iter_next (&entries, &entry, NULL);)
    {
      g_auto (GStrv) parts = g_strsplit (entry, " ", 2);

      emb_perf_writer_add_build_id (writer, EMB_PERF_MODE_USER, parts[1], parts[0]);
    }
  error = self->error;
  g_hash_table_unref (self->seen);
  g_hash_table_unref (self->build_ids);
  g_mutex_clear (&self->lock);
  g_free (self->cache);
  g_free (self);
  return error;
}
