/* Things from a model, worded for people. Every function returns new text. */
#pragma once

#include "model/emb-model.h"

/* A sum of periods with its unit: "1.24 s", "3.10 M". */
char *emb_describe_period (const EmbEventType *type, guint64 period);

/* The same with its share: "1.24 s (38.0%)". */
char *emb_describe_share (const EmbEventType *type, guint64 period, guint64 whole);

/* "1,536 samples", or "events" for what was not sampled. */
char *emb_describe_rows (const EmbEventType *type, guint64 n_rows);

/* "parser.c:42", or NULL if unknown. */
char *emb_describe_line (const EmbLine *line);

/* "worker (1124)" */
char *emb_describe_task (const EmbTask *task);

/* A trace event as the kernel words it or, failing that, its fields one by one. */
char *emb_describe_payload (const EmbFormat *format, EmbCursor payload);
