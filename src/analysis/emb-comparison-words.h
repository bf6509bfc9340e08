/* A comparison, worded for people. What is not const is new text. */
#pragma once

#include "analysis/emb-comparison.h"

const char *emb_describe_sign (double delta);
const char *emb_verdict_get_title (EmbVerdict verdict);

/* "+25.0%", "×3.4", "new" or "gone" */
char *emb_describe_ratio (double before, double after);

/* "−310 ms" */
char *emb_comparison_describe_delta (const EmbComparison *self, double delta);

/* "1.54 s → 1.23 s (−20.1%)" */
char *emb_comparison_describe (const EmbComparison *self, const EmbAmounts *amounts);

/* The outcome in one line. */
char *emb_comparison_describe_whole (const EmbComparison *self);

/* What was taken for noise. */
char *emb_comparison_describe_test (const EmbComparison *self);
