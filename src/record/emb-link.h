/* The way to emberline-recorder, which opens whatever the kernel guards. It is used with and without
 * privilege, so that both record alike. Safe on any thread. */
#pragma once

#include <gio/gio.h>

#include "recorder/emb-protocol.h"

typedef struct EmbLink EmbLink;

/* With privilege, this waits while polkit asks the user. */
EmbLink *emb_link_open (gboolean is_privileged, GCancellable *cancellable, GError **error);

/* Waits until the recorder has removed its instance. */
void emb_link_close (EmbLink *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (EmbLink, emb_link_close)

/* Returns a descriptor if the request gives one and otherwise 0, or -1 with errno set. @fd may be -1. */
int emb_link_ask (EmbLink *self, const EmbRequest *request, int fd);

/* The same for a request that takes a name. */
int emb_link_ask_about (EmbLink *self, EmbRequest request, const char *name);

/* Each returns NULL with errno set. @id is the process or CPU, where the text has one. */
char *emb_link_read (EmbLink *self, EmbKernelText text, gint32 id);
char *emb_link_read_format (EmbLink *self, const char *tracepoint);
char *emb_link_read_notes (EmbLink *self, gsize *size); /* the kernel's ELF notes */

/* Sorted names, as in "sched:sched_switch". */
GStrv emb_link_list_tracepoints (EmbLink *self, GError **error);

/* Explains why tracefs failed with @code. Returns FALSE. */
gboolean emb_fail_in_tracefs (int code, GError **error);
