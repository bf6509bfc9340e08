/* Starts the programs that come with Emberline where the target is: from a Flatpak, that is on the host. */
#pragma once

#include <gio/gio.h>

/* The path of "emberline-recorder" or "emberline-launcher", as the host knows it. */
char *emb_host_dup_program (const char *name, gboolean is_privileged);

/* Takes @fd, unless it is -1, and passes it on under the same number. Closes @launcher. */
GSubprocess *emb_host_spawn (GSubprocessLauncher *launcher, int fd, const char *const *command,
                             GError **error);
