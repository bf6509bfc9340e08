/* The waits for kernel locks. A row leads to the event that began its longest one. */
#include <glib/gi18n.h>

#include "app/emb-sheet-page.h"
#include "base/emb-text.h"
#include "export/emb-lock-sheet.h"

static EmbSheet *
make (EmbAnswer *answer, guint mode, gboolean option, GCancellable *cancellable)
{
  return emb_lock_sheet_new (answer->question.model, &answer->question.selection, mode, cancellable);
}

static char *
show (EmbSheetPage *page, EmbSheet *sheet)
{
  guint64 n_contentions = 0, total_ns = 0;
  g_autofree char *count = NULL;
  g_autofree char *time = NULL;

  for (guint32 row = 0; row < sheet->n_rows; row++)
    {
      n_contentions += emb_lock_sheet_get_use (sheet, row)->n_contentions;
      total_ns += emb_lock_sheet_get_use (sheet, row)->total_ns;
    }
  count = emb_text_exact (n_contentions);
  time = emb_text_duration ((double) total_ns);
  return g_strdup_printf (ngettext ("%s wait, %s in all", "%s waits, %s in all", n_contentions), count, time);
}

static void
select_row (EmbSheetPage *page, EmbSheet *sheet, guint32 row)
{
  EmbDocument *document = emb_sheet_page_get_document (page);
  const EmbRows *rows = &emb_document_get_answer (document)->question.model->rows;
  const EmbContention *longest = emb_lock_sheet_get_longest (sheet, row);

  for (gsize i = emb_packed_lower_bound (&rows->time, longest->start_ns);
       i < rows->time.len && emb_rows_get_time (rows, i) == longest->start_ns; i++)
    if (emb_rows_get_task (rows, i) == longest->task && emb_rows_get_stack (rows, i) == longest->stack)
      {
        emb_document_inspect (
            document, (EmbSubject){ .kind = EMB_SUBJECT_ROW, .row = i, .start_ns = longest->start_ns });
        return;
      }
}

static gboolean
has_stacks (const EmbModel *model)
{
  return model->resources.has.lock_stacks;
}

static const EmbSheetPageKind kind = {
  N_ ("Kernel Locks"),
  N_ ("Nothing waited for a kernel lock in the selection."),
  {
      [EMB_LOCKS_BY_BOTH] = { N_ ("Locks and Callers"), EMB_MEASURE_LOCK_WAIT, .applies = has_stacks },
      [EMB_LOCKS_BY_LOCK] = { N_ ("Locks"), EMB_MEASURE_LOCK_WAIT },
      [EMB_LOCKS_BY_CALLER] = { N_ ("Callers"), EMB_MEASURE_LOCK_WAIT, .applies = has_stacks },
  },
  .make = make,
  .show = show,
  .select = select_row,
};

static gboolean
applies (const EmbAnswer *answer)
{
  return answer->question.model->resources.contentions.len > 0;
}

static GtkWidget *
create (EmbDocument *document)
{
  return emb_sheet_page_new (document, &kind);
}

const EmbViewKind emb_view_locks = { "locks", N_ ("Locks"),          applies,
                                     create,  emb_sheet_page_search, EMB_MEASURE_LOCK_WAIT };
