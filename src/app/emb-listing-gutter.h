/* The margin of a listing: costs over bars, line numbers or addresses, and the arrows of jumps. */
#pragma once

#include <gtksourceview/gtksource.h>

#include "export/emb-listing.h"

#define EMB_TYPE_LISTING_GUTTER (emb_listing_gutter_get_type ())
G_DECLARE_FINAL_TYPE (EmbListingGutter, emb_listing_gutter, EMB, LISTING_GUTTER, GtkSourceGutterRenderer)

/* Self, its share, and total. */
#define EMB_N_COST_COLUMNS 3

/* Borrows @listing, whose rows are the lines of the view. */
void emb_listing_gutter_set_listing (EmbListingGutter *self, const EmbListing *listing);

/* The width of each of the columns of costs, with which the gutter begins. */
int emb_listing_gutter_get_column_width (EmbListingGutter *self);
