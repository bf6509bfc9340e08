/* A view that is one table of the selection, under a bar with its modes, its totals and a way to the same
 * figures as a flame graph. */
#pragma once

#include "analysis/emb-measure.h"
#include "app/emb-table-view.h"
#include "app/emb-view.h"

#define EMB_TYPE_SHEET_PAGE (emb_sheet_page_get_type ())
G_DECLARE_FINAL_TYPE (EmbSheetPage, emb_sheet_page, EMB, SHEET_PAGE, GtkBox)

#define EMB_MAX_SHEET_MODES 3

/* All texts are marked for translation. */
typedef struct
{
  const char *title;
  EmbMeasure measure; /* for the flame graph; EMB_MEASURE_ROWS for none */
  gboolean has_option;
  gboolean (*applies) (const EmbModel *model); /* NULL for always */
} EmbSheetMode;

typedef struct
{
  const char *name;
  const char *empty_text;
  EmbSheetMode modes[EMB_MAX_SHEET_MODES + 1];
  const char *option, *option_tip; /* of a check button */
  gboolean option_default;

  /* On a worker. */
  EmbSheet *(*make) (EmbAnswer *answer, guint mode, gboolean option, GCancellable *cancellable);

  /* Returns the totals, for the bar. */
  char *(*show) (EmbSheetPage *page, EmbSheet *sheet);

  void (*select) (EmbSheetPage *page, EmbSheet *sheet, guint32 row);
  void (*activate) (EmbSheetPage *page, EmbSheet *sheet, guint32 row); /* may be NULL */
} EmbSheetPageKind;

GtkWidget *emb_sheet_page_new (EmbDocument *document, const EmbSheetPageKind *kind);

EmbDocument *emb_sheet_page_get_document (EmbSheetPage *self);
EmbTableView *emb_sheet_page_get_table (EmbSheetPage *self);
guint emb_sheet_page_get_mode (EmbSheetPage *self);

/* A widget to the side of the table. */
void emb_sheet_page_set_aside (EmbSheetPage *self, GtkWidget *aside);
GtkWidget *emb_sheet_page_get_aside (EmbSheetPage *self);

/* For EmbViewKind. */
void emb_sheet_page_search (GtkWidget *page, const char *text);
