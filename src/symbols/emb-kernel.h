/* The kernel's symbols, from a kallsyms table or a vmlinux that is known to fit the recording. */
#pragma once

#include "symbols/emb-finder.h"

typedef struct EmbKernel EmbKernel;

/* This machine's table while a thread reads it, which takes the kernel some 50 ms. */
typedef struct EmbRunningKernel EmbRunningKernel;

/* Returns NULL if the table cannot be that of @kernel. */
EmbRunningKernel *emb_running_kernel_start (const EmbModel *model, const EmbBinary *kernel);
void emb_running_kernel_free (EmbRunningKernel *self);

/* Looks for a table, and notes the outcome in the model's entry for the kernel. @running may be NULL. */
EmbKernel *emb_kernel_load (EmbModel *model, const EmbFinder *finder, EmbRunningKernel *running);
void emb_kernel_free (EmbKernel *self);

gboolean emb_kernel_has_table (const EmbKernel *self);

/* Notes in @binary, a kernel or a module, whether the table holds for it. */
void emb_kernel_check (const EmbKernel *self, EmbBinary *binary);

/* NULL if this machine's kernel does not tell. */
char *emb_kernel_dup_running_build_id (void);

/* The name of the function at @address in the kernel or a checked module, or NULL. */
const char *emb_kernel_find_name (const EmbKernel *self, const EmbBinary *binary, guint64 address);
