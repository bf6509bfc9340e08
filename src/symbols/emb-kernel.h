/* The kernel's symbols, from a kallsyms table or a vmlinux that is known to fit the recording. */
#pragma once

#include "symbols/emb-finder.h"

typedef struct EmbKernel EmbKernel;

/* Looks for a table, and notes the outcome in the model's entry for the kernel. */
EmbKernel *emb_kernel_load (EmbModel *model, const EmbFinder *finder);
void emb_kernel_free (EmbKernel *self);

gboolean emb_kernel_has_table (const EmbKernel *self);

/* Notes in @binary, a kernel or a module, whether the table holds for it. */
void emb_kernel_check (const EmbKernel *self, EmbBinary *binary);

/* NULL if this machine's kernel does not tell. */
char *emb_kernel_dup_running_build_id (void);

/* The name of the function at @address in the kernel or a checked module, or NULL. */
const char *emb_kernel_find_name (const EmbKernel *self, const EmbBinary *binary, guint64 address);
