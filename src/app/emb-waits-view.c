/* Where threads slept, and who woke them. A row leads to its longest wait. */
#include <glib/gi18n.h>

#include "app/emb-sheet-page.h"
#include "app/emb-wait-panel.h"
#include "base/emb-text.h"
#include "export/emb-wait-sheets.h"

static EmbSheet *
make (EmbAnswer *answer, guint mode, gboolean with_idle, GCancellable *cancellable)
{
  return emb_wait_group_sheet_new (answer->question.model, &answer->question.selection, with_idle,
                                   cancellable);
}

static char *
show (EmbSheetPage *page, EmbSheet *sheet)
{
  const EmbThreads *threads =
      &emb_document_get_answer (emb_sheet_page_get_document (page))->question.model->threads;
  g_autofree char *count = NULL;
  g_autofree char *time = NULL;
  guint64 n_waits, total_ns;

  emb_table_view_set_empty_text (
      emb_sheet_page_get_table (page),
      threads->lacks_switch_ins && !threads->has_wake_ups
          ? _ (
              "The recording tells when threads left a CPU, but not when they returned. Record with the Waits "
              "preset.")
          : _ ("No selected thread slept, other than kernel threads with nothing to do."));
  emb_wait_group_sheet_get_totals (sheet, &n_waits, &total_ns);
  count = emb_text_exact (n_waits);
  time = emb_text_duration ((double) total_ns);
  return g_strdup_printf (ngettext ("%s wait, %s asleep", "%s waits, %s asleep", n_waits), count, time);
}

static void
select_row (EmbSheetPage *page, EmbSheet *sheet, guint32 row)
{
  EmbWait wait = emb_wait_group_sheet_get_longest (sheet, row);

  emb_document_inspect_wait (emb_sheet_page_get_document (page), &wait);
}

static const EmbSheetPageKind kind = {
  N_ ("Waits"),
  N_ ("No selected thread slept."),
  { { N_ ("Waits"), EMB_MEASURE_OFF_CPU, .has_option = TRUE } },
  N_ ("Idle Kernel Threads"),
  N_ ("Also list kernel threads that slept for want of work"),
  .make = make,
  .show = show,
  .select = select_row,
};

static gboolean
applies (const EmbAnswer *answer)
{
  return answer->question.model->threads.all.len > 0;
}

static GtkWidget *
create (EmbDocument *document)
{
  return emb_sheet_page_new (document, &kind);
}

const EmbViewKind emb_view_waits = { "waits", N_ ("Waits"),          applies,
                                     create,  emb_sheet_page_search, EMB_MEASURE_OFF_CPU };
