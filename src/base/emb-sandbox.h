/* What differs inside a Flatpak. Outside one, everything is allowed and paths are what they say. Safe on any
 * thread. */
#pragma once

#include <glib.h>

gboolean emb_sandbox_is_active (void);

/* The two permissions that a user may withdraw. */
gboolean emb_sandbox_sees_host (void);
gboolean emb_sandbox_may_run_on_host (void);

/* For each of them, a sentence that says how to grant it. */
const char *emb_sandbox_get_files_remedy (void);
const char *emb_sandbox_get_running_remedy (void);

/* Where this process finds what the host has at @path. The sandbox has the runtime's /usr and /etc in the
 * place of the host's, and that is where absolute links would lead. */
char *emb_sandbox_dup_inner_path (const char *path);

/* The document portal shows a chosen file alone in a folder of its own. Returns where the file really is, if
 * the portal tells and it can be read there; otherwise @path. Only @path may be writable. */
char *emb_sandbox_dup_origin (const char *path);

/* Where the host finds @path, which is in /app. */
char *emb_sandbox_dup_outer_path (const char *path);

/* The folder whose ".debug" takes recorded binaries: the home folder, unless that is read-only. */
const char *emb_sandbox_get_home (void);
