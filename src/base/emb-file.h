/* A regular file, read by position from any thread.
 *
 * It is never mapped: a file that shrinks gives a short read instead of SIGBUS, and a file larger than the
 * address space opens. */
#pragma once

#include <gio/gio.h>

typedef struct
{
  int fd;
  guint64 size; /* when it was opened; for a spool, what has been appended */
  guint64 inode;
  gint64 modified_s;
} EmbFile;

/* Refuses devices, pipes and folders without opening them, so a path out of a recording cannot block. In a
 * sandbox, @path is the host's. */
EmbFile *emb_file_open (const char *path, GError **error);

/* For a file that this process is still appending to. Takes @fd. The size is unknown, and reads end where the
 * file does. */
EmbFile *emb_file_new_growing (int fd);

/* Creates a private file without a name. */
EmbFile *emb_file_new_spool (GError **error);

EmbFile *emb_file_ref (EmbFile *self);
void emb_file_unref (EmbFile *self);

/* Returns how many bytes there were. */
gsize emb_file_read (EmbFile *self, guint64 offset, gpointer buffer, gsize size);

/* Returns as much of the range as there is, up to EMB_MAX_SECTION_SIZE. */
GBytes *emb_file_dup_range (EmbFile *self, guint64 offset, guint64 size);

/* The generation of its inode, or 0 if the file system does not say. */
guint32 emb_file_get_generation (const EmbFile *self);

/* How many bytes have been added since it was opened; negative if it has shrunk. */
gint64 emb_file_get_growth (EmbFile *self);

gboolean emb_file_append (EmbFile *self, gconstpointer data, gsize size, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (EmbFile, emb_file_unref)

/* Appends the first @size bytes to @fd. */
gboolean emb_file_copy_to (EmbFile *self, guint64 size, int fd, GError **error);

/* Appends all the bytes or, as far as @fd allows taking them back, none. */
gboolean emb_write_whole (int fd, gconstpointer data, gsize size, GError **error);
