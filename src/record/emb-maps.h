/* The code that a live process has mapped, and the files behind it. */
#pragma once

#include "record/emb-link.h"
#include "symbols/emb-elf.h"

typedef struct
{
  guint64 start, end, offset;
  guint32 major, minor;
  guint64 inode;     /* 0 if the build ID is known instead */
  char build_id[41]; /* in hex; empty if unknown */
  char *path;
  gboolean is_data; /* read-only, and next to the code of its file */
} EmbMapped;

typedef EMB_COLUMN (EmbMapped) EmbMaps;

/* Empty for a process that has ended, or may not be read. */
EmbMaps emb_maps_read (EmbLink *link, gint32 pid);
void emb_maps_clear (EmbMaps *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (EmbMaps, emb_maps_clear)

/* The same for all mappings of one file. */
char *emb_mapped_dup_key (const EmbMapped *self);

/* Opens the very file that is mapped, even if it was deleted or is in a container. Returns NULL if it cannot
 * be had. @is_at_path tells whether its path leads to it from here. */
EmbElf *emb_mapped_open (const EmbMapped *self, gint32 pid, gboolean *is_at_path);
