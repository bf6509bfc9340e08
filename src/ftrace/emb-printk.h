/* The kernel's printf, and the tables that its pointers are looked up in. */
#pragma once

#include "base/emb-map.h"
#include "base/emb-pool.h"
#include "ftrace/emb-print-expression.h"

/* No event is worded at greater length. */
#define EMB_MAX_MESSAGE_SIZE 65536

/* The kernel's strings and symbols, as saved in a recording. Safe on any thread. */
typedef struct EmbKernelTables EmbKernelTables;

/* The result belongs to @pool. */
EmbKernelTables *emb_kernel_tables_new (EmbPool *pool, EmbCursor printk_formats, EmbCursor kallsyms);

const char *emb_kernel_tables_get_kallsyms (const EmbKernelTables *self);

/* Returns NULL if there is no string at @address. */
const char *emb_kernel_tables_find_string (const EmbKernelTables *self, guint64 address);

typedef enum
{
  EMB_VALUE_UNKNOWN,
  EMB_VALUE_NUMBER,
  EMB_VALUE_BYTES
} EmbValueKind;

typedef struct
{
  EmbValueKind kind;
  EmbNumber number;
  EmbCursor bytes;    /* text, or an array */
  gboolean is_worded; /* the kernel has already made text of what a pointer pointed at */
} EmbValue;

/* Gives the next argument. @size is that of the number that the format expects, or 0 for text. */
typedef EmbValue (*EmbArgumentFunc) (guint size, gpointer data);

/* An unknown argument is written as "?". */
void emb_printk (GString *out, const char *format, guint long_size, EmbKernelTables *tables,
                 EmbArgumentFunc next, gpointer data);
