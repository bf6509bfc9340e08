/* What can be done with a function, wherever it is shown. Functions are those of the document's answer. */
#pragma once

#include <gtk/gtk.h>

#include "app/emb-document.h"
#include "app/emb-table-view.h"

/* Lets the menus work anywhere within @widget. */
void emb_function_actions_install (GtkWidget *widget, EmbDocument *document);

/* Whether the recording has addresses, and so a Source view. */
gboolean emb_function_source_applies (EmbDocument *document);

/* Opens the menu at a point of @widget. */
void emb_function_menu_popup (GtkWidget *widget, EmbDocument *document, guint32 function, double x, double y);

/* The function in a row of @sheet, or 0. */
typedef guint32 (*EmbRowFunction) (const EmbSheet *sheet, guint32 row);

/* A table whose selected row is inspected, whose activated row opens the source, and whose rows have the
 * menu. */
EmbTableView *emb_function_table_new (const char *name, EmbDocument *document, EmbRowFunction get_function);
