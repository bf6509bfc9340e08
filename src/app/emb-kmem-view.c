/* The kernel's allocations. A row leads to the function that made them. */
#include <glib/gi18n.h>

#include "app/emb-sheet-page.h"
#include "export/emb-memory-sheet.h"

static EmbSheet *
make (EmbAnswer *answer, guint mode, gboolean option, GCancellable *cancellable)
{
  return emb_memory_sheet_new (answer->question.model, &answer->question.selection, mode, cancellable);
}

static char *
show (EmbSheetPage *page, EmbSheet *sheet)
{
  return emb_memory_sheet_summarize (sheet);
}

static void
select_row (EmbSheetPage *page, EmbSheet *sheet, guint32 row)
{
  emb_document_inspect (
      emb_sheet_page_get_document (page),
      (EmbSubject){ .function = emb_memory_sheet_get_memory (sheet)->uses.at[row].function });
}

static gboolean
has_slabs (const EmbModel *model)
{
  return model->resources.has.slabs;
}

static gboolean
has_pages (const EmbModel *model)
{
  return model->resources.has.pages;
}

static gboolean
has_page_stacks (const EmbModel *model)
{
  return model->resources.has.page_stacks;
}

static const EmbSheetPageKind kind = {
  N_ ("Kernel Allocations"),
  N_ ("The kernel allocated nothing in the selection."),
  {
      [EMB_MEMORY_BY_SITE] = { N_ ("Slab"), EMB_MEASURE_ALLOCATED, .applies = has_slabs },
      [EMB_MEMORY_BY_ORDER] = { N_ ("Pages"), EMB_MEASURE_PAGES, .applies = has_pages },
      [EMB_MEMORY_BY_PAGE_CALLER] = { N_ ("Page Callers"), EMB_MEASURE_PAGES, .applies = has_page_stacks },
  },
  .make = make,
  .show = show,
  .select = select_row,
};

static gboolean
applies (const EmbAnswer *answer)
{
  return answer->question.model->resources.allocations.len > 0;
}

static GtkWidget *
create (EmbDocument *document)
{
  return emb_sheet_page_new (document, &kind);
}

const EmbViewKind emb_view_kmem = { "kmem", N_ ("Memory"),         applies,
                                    create, emb_sheet_page_search, EMB_MEASURE_ALLOCATED };
