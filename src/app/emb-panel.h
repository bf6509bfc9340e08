/* The lines that the inspector's panels are made of. A panel is a vertical box of the CSS class "inspector".
 */
#pragma once

#include "app/emb-widgets.h"

/* With a button that leads back to the summary. @subtitle may be NULL. */
void emb_panel_add_title (GtkBox *panel, const char *title, const char *subtitle);

void emb_panel_add_heading (GtkBox *panel, const char *text);

/* Takes @value, which may be NULL for a fact that is not known. */
void emb_panel_add_fact (GtkBox *panel, const char *name, char *value);

/* Takes @amount. With an @action the row is a button, which passes it @target. The inspector offers
 * "inspector.function", which takes a function, and "inspector.thread", which takes a tid. */
void emb_panel_add_ranked (GtkBox *panel, GtkWidget *swatch, const char *name, char *amount,
                           const char *action, guint32 target);
