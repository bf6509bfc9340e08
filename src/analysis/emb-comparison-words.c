#include "analysis/emb-comparison-words.h"

#include <glib/gi18n.h>
#include <math.h>

#include "analysis/emb-describe.h"
#include "base/emb-text.h"

/* Beyond this, a percentage reads worse than a factor. */
#define MAX_RATIO_AS_PERCENT 3

static char *
describe_size (const EmbComparison *self, double size)
{
  return self->by_share ? emb_text_percent (size, 1)
                        : emb_describe_period (self->type, (guint64) MIN (size, 0x1p63));
}

const char *
emb_describe_sign (double delta)
{
  return delta < 0 ? "−" : delta > 0 ? "+" : "";
}

const char *
emb_verdict_get_title (EmbVerdict verdict)
{
  static const char *const titles[] = { N_ ("Better"), N_ ("Better in what it calls"),
                                        N_ ("Within the noise"), N_ ("Worse in what it calls"),
                                        N_ ("Worse") };

  return _ (titles[verdict]);
}

char *
emb_comparison_describe_delta (const EmbComparison *self, double delta)
{
  g_autofree char *size = describe_size (self, fabs (delta));

  return g_strconcat (emb_describe_sign (delta), size, NULL);
}

char *
emb_describe_ratio (double before, double after)
{
  g_autofree char *percent = NULL;

  if (before == 0 || after == 0)
    return g_strdup (before == after ? "" : before == 0 ? _ ("new") : _ ("gone"));
  if (after >= MAX_RATIO_AS_PERCENT * before)
    return g_strdup_printf ("×%.1f", after / before);
  percent = emb_text_percent (fabs (after - before), before);
  return g_strconcat (emb_describe_sign (after - before), percent, NULL);
}

char *
emb_comparison_describe (const EmbComparison *self, const EmbAmounts *amounts)
{
  double before = emb_comparison_weigh (self, EMB_BEFORE, amounts->of[EMB_BEFORE].period),
         after = emb_comparison_weigh (self, EMB_AFTER, amounts->of[EMB_AFTER].period);
  g_autofree char *from = describe_size (self, before);
  g_autofree char *to = describe_size (self, after);
  g_autofree char *ratio = emb_describe_ratio (before, after);

  return ratio[0] != '\0' ? g_strdup_printf ("%s → %s (%s)", from, to, ratio)
                          : g_strdup_printf ("%s → %s", from, to);
}

char *
emb_comparison_describe_whole (const EmbComparison *self)
{
  g_autofree char *count = self->n_significant == 0
                               ? g_strdup (_ ("No significant change"))
                               : g_strdup_printf (ngettext ("%u significant change", "%u significant changes",
                                                            self->n_significant),
                                                  self->n_significant);
  g_autofree char *whole = NULL;

  if (self->type == NULL || self->by_share)
    return g_steal_pointer (&count);
  whole = emb_comparison_describe (self, &self->whole);
  return g_strdup_printf ("%s  ·  %s", count, whole);
}

char *
emb_comparison_describe_test (const EmbComparison *self)
{
  g_autofree char *jitter = emb_text_percent (self->noise.jitter, 1);
  g_autofree char *drift = emb_describe_ratio (1, self->noise.drift);
  GString *text = g_string_new (NULL);

  g_string_printf (
      text,
      _ ("A change is significant if noise would produce it in fewer than 1 of 100 comparisons, "
         "counting all %lu tests together (binomial test, Bonferroni correction). Noise is the luck of "
         "sampling, and a jitter of %s from run to run."),
      (gulong) self->noise.n_tests, jitter);
  if (self->noise.drift != 1)
    g_string_append_printf (
        g_string_append_c (text, ' '),
        _ ("Most functions moved by %s together, as on a machine that ran at another speed; "
           "that much counts as noise too."),
        drift);
  return g_string_free (text, FALSE);
}
