/* Shows an EmbListing as text, under the titles of its costs.
 *
 * It emits `row-changed` when the cursor moves to another row, and `row-activated` on a double click or
 * Enter.
 */
#pragma once

#include <gtk/gtk.h>

#include "export/emb-listing.h"

#define EMB_TYPE_LISTING_VIEW (emb_listing_view_get_type ())
G_DECLARE_FINAL_TYPE (EmbListingView, emb_listing_view, EMB, LISTING_VIEW, GtkBox)

/* @caption stands above the text. */
EmbListingView *emb_listing_view_new (GtkWidget *caption);

/* The rows as one text. For a worker. */
char *emb_listing_view_dup_text (const EmbListing *listing);

/* Takes @listing and its @text. Returns whether the text is new; if not, the view keeps its place. */
gboolean emb_listing_view_show (EmbListingView *self, EmbListing *listing, char *text);

/* Either is NULL if there is none. */
const EmbListing *emb_listing_view_get_listing (EmbListingView *self);
const EmbListingRow *emb_listing_view_get_row (EmbListingView *self);

/* Puts the cursor there, and that in the middle. */
void emb_listing_view_go_to (EmbListingView *self, guint32 row);

/* Goes to the next colder row for a @step of 1, or the next hotter for -1. From a row without cost, it goes
 * to the hottest. */
void emb_listing_view_step (EmbListingView *self, int step);

void emb_listing_view_search (EmbListingView *self, const char *text);
void emb_listing_view_search_on (EmbListingView *self, gboolean goes_back);
