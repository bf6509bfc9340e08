/* The lines that the inspector's panels are made of. A panel is a vertical box of the CSS class "inspector".
 */
#pragma once

#include "app/emb-widgets.h"

/* The lines that are added until emb_panel_end() replace those in the panel, whose widgets they take over
 * where they can. The keyboard's focus stays where it was.
 *
 * A stream refreshes a panel several times a second, which would swallow clicks. So while a button in it is
 * held down, a mere refresh is refused. */
gboolean emb_panel_begin (GtkBox *panel, gboolean is_refresh);
void emb_panel_end (GtkBox *panel);

/* With a button that leads back to the summary. @subtitle may be NULL. */
void emb_panel_add_title (GtkBox *panel, const char *title, const char *subtitle);

void emb_panel_add_heading (GtkBox *panel, const char *text);

/* A fact's line for the caller to alter and append: a box of two labels. */
GtkWidget *emb_fact_new (const char *name, const char *value);

/* Takes @value, which may be NULL for a fact that is not known. */
void emb_panel_add_fact (GtkBox *panel, const char *name, char *value);

/* Takes @amount. With an @action the row is a button, which passes it @target. The inspector offers
 * "inspector.function", which takes a function, and "inspector.thread", which takes a tid. */
void emb_panel_add_ranked (GtkBox *panel, GtkWidget *swatch, const char *name, char *amount,
                           const char *action, guint32 target);

#define EMB_MAX_RANKED 10

/* The first few of @costs under a heading, each with its share; or nothing if they cost nothing. */
void emb_panel_add_functions (GtkBox *panel, const EmbAnswer *answer, const char *heading,
                              const EmbCosts *costs, gboolean by_self);
