#pragma once

#include <glib.h>

/* @arch is as uname gives it, or NULL. Returns NULL for a machine or a number that is not known. */
char *emb_syscall_dup_name (const char *arch, guint64 number);
