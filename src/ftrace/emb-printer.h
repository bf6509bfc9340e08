/* Words an event as the kernel would, by its `print fmt`.
 *
 * libtraceevent's printer crashes on bad formats and on bad data, and is not safe on several threads. */
#pragma once

#include "ftrace/emb-printk.h"

typedef struct EmbPrinter EmbPrinter;

/* @text is what follows "print fmt:". The result belongs to @pool; it is NULL if the text is of no use. */
const EmbPrinter *emb_printer_new (EmbPool *pool, const EmbFormat *format, const char *text,
                                   EmbKernelTables *tables);

/* Returns valid UTF-8. Safe on any thread. */
char *emb_printer_print (const EmbPrinter *self, EmbCursor payload);
