#include "app/emb-range-panel.h"

#include <glib/gi18n.h>

#include "analysis/emb-range-totals.h"
#include "analysis/emb-waker.h"
#include "app/emb-panel.h"
#include "app/emb-query.h"
#include "base/emb-text.h"

#define MAX_OF_A_KIND 5

static gpointer
add_up (EmbAnswer *answer, gconstpointer unused, GCancellable *cancellable)
{
  return emb_range_totals_new (answer->tracks, &answer->question.selection, cancellable);
}

static void
add_slices (GtkBox *panel, const EmbRangeTotals *totals)
{
  static const char *const titles[EMB_N_SLICE_KINDS] = {
    [EMB_SLICE_INTERRUPT] = N_ ("Interrupts"),   [EMB_SLICE_IDLE_STATE] = N_ ("Idle States"),
    [EMB_SLICE_MARKER] = N_ ("Markers"),         [EMB_SLICE_SYSTEM_CALL] = N_ ("System Calls"),
    [EMB_SLICE_CALL] = N_ ("Kernel Calls"),      [EMB_SLICE_ASYNC] = N_ ("Async Markers"),
    [EMB_SLICE_REQUEST] = N_ ("Block Requests"),
  };

  for (gsize i = 0; i < totals->slices.len; i++)
    {
      const EmbSliceTotal *total = &totals->slices.at[i];
      g_autofree char *count = NULL;
      g_autofree char *length = NULL;

      if (i >= MAX_OF_A_KIND && total[-MAX_OF_A_KIND].kind == total->kind)
        continue;
      if (i == 0 || total[-1].kind != total->kind)
        emb_panel_add_heading (panel, _ (titles[total->kind]));
      count = emb_text_count ((double) total->count);
      length = emb_text_duration ((double) total->total_ns);
      /* Translators: how many slices there were, and how long they took in all. */
      emb_panel_add_ranked (panel, NULL, total->name, g_strdup_printf (_ ("%s×  %s"), count, length), NULL,
                            0);
    }
}

static void
show (gpointer widget, EmbAnswer *answer, gpointer result)
{
  g_autoptr (EmbRangeTotals) totals = result;
  GtkBox *panel = widget;
  gboolean has_heading = FALSE;

  emb_panel_begin (panel, FALSE);
  emb_panel_add_heading (panel, _ ("Selected Range"));
  emb_panel_add_fact (panel, _ ("Duration"),
                      emb_text_duration ((double) (totals->end_ns - totals->start_ns)));
  if (totals->observed_ns > 0)
    emb_panel_add_fact (panel, _ ("CPUs busy"),
                        emb_text_percent ((double) totals->busy_ns, (double) totals->observed_ns));

  /* Unknown time comes last. */
  for (guint i = 1; i <= EMB_N_STATES; i++)
    {
      EmbThreadState state = i % EMB_N_STATES;

      if (totals->states.ns[state] == 0)
        continue;
      if (!has_heading)
        emb_panel_add_heading (panel, _ ("Thread States"));
      has_heading = TRUE;
      emb_panel_add_ranked (panel, emb_swatch_new (emb_state_get_ink (state)),
                            emb_thread_state_get_title (state),
                            emb_text_duration ((double) totals->states.ns[state]), NULL, 0);
    }
  add_slices (panel, totals);
  emb_panel_end (panel);
}

static void
on_answer_changed (GtkWidget *panel, EmbDocument *document)
{
  gboolean has_range = emb_selection_has_range (&emb_document_get_answer (document)->question.selection);

  gtk_widget_set_visible (panel, has_range);
  if (!has_range)
    emb_box_clear (GTK_BOX (panel));
}

GtkWidget *
emb_range_panel_new (EmbDocument *document)
{
  static const EmbQueryFuncs funcs = { .run = add_up,
                                       .free_result = (GDestroyNotify) emb_range_totals_free,
                                       .show = show };
  GtkWidget *panel = g_object_new (GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "css-classes",
                                   (const char *[]){ "inspector", "range-panel", NULL }, NULL);

  g_signal_connect_object (document, "answer-changed", G_CALLBACK (on_answer_changed), panel,
                           G_CONNECT_SWAPPED);
  on_answer_changed (panel, document);
  emb_query_attach (panel, document, &funcs);
  return panel;
}
