/* The inspector's panel for a wait: who waited, who woke it, both stacks, and the way back along the wakers.
 */
#pragma once

#include <gtk/gtk.h>

#include "app/emb-document.h"

#define EMB_TYPE_WAIT_PANEL (emb_wait_panel_get_type ())
G_DECLARE_FINAL_TYPE (EmbWaitPanel, emb_wait_panel, EMB, WAIT_PANEL, GtkBox)

/* It follows the document's subject while that is of the kind EMB_SUBJECT_WAIT. */
GtkWidget *emb_wait_panel_new (EmbDocument *document);

void emb_document_inspect_wait (EmbDocument *document, const EmbWait *wait);
