#include "app/emb-listing-gutter.h"

#include "analysis/emb-describe.h"
#include "app/emb-canvas.h"
#include "base/emb-text.h"

#define PADDING 8
#define LANE_WIDTH 7
#define ARROW_SIZE 4

struct _EmbListingGutter
{
  GtkSourceGutterRenderer parent_instance;
  const EmbListing *listing;
  EmbColumn32 jumps; /* the rows that have one */
  int column_width, place_width, lanes_width;
};

G_DEFINE_FINAL_TYPE (EmbListingGutter, emb_listing_gutter, GTK_SOURCE_TYPE_GUTTER_RENDERER)

/* The rows on screen. */
typedef struct
{
  GtkTextView *view;
  GdkRectangle visible;
  guint32 first, last, cursor;
} Screen;

static cairo_rectangle_t
get_row_box (const Screen *screen, guint32 row)
{
  GtkTextIter iter;
  int top, height;

  if (row < screen->first || row > screen->last)
    return (cairo_rectangle_t){ .y = row < screen->first ? -PADDING : screen->visible.height + PADDING };
  gtk_text_buffer_get_iter_at_line (gtk_text_view_get_buffer (screen->view), &iter, (int) row);
  gtk_text_view_get_line_yrange (screen->view, &iter, &top, &height);
  return (cairo_rectangle_t){ 0, top - screen->visible.y, 0, height };
}

static char *
dup_place (const EmbListingRow *row)
{
  if (row->instruction != NULL)
    return g_strdup_printf ("%" G_GINT64_MODIFIER "x", row->instruction->address);
  return row->line != 0 ? g_strdup_printf ("%u", row->line) : g_strdup ("");
}

/* Takes @text. */
static void
write_at_right (const EmbPen *pen, EmbColor color, char *text, double right, const cairo_rectangle_t *box)
{
  int width = emb_pen_measure (pen, text);

  emb_pen_write (pen, color, text, right - PADDING - width, box->y + box->height / 2, width + PADDING);
  g_free (text);
}

static void
paint_bar (const EmbPen *pen, EmbColor color, double share, double right, double width,
           const cairo_rectangle_t *box)
{
  double length = MAX (share * (width - PADDING / 2.0), 2);

  emb_pen_fill (pen, color, right - PADDING / 2.0 - length, box->y + 1, length, box->height - 2);
}

/* Bars are parts of the function; the percentage is of the whole selection, as everywhere else. */
static void
paint_row (EmbListingGutter *self, const EmbPen *pen, const EmbListingRow *row, const cairo_rectangle_t *box)
{
  const EmbAnnotation *annotation = self->listing->annotation;
  EmbPlaceCost cost = row->cost != NULL ? *row->cost : (EmbPlaceCost){ 0 };
  EmbColor ink = emb_pen_get (pen, EMB_INK_TEXT), dim = emb_pen_get (pen, EMB_INK_DIM_TEXT);
  double width = self->column_width;

  if (cost.self.period > 0)
    {
      paint_bar (pen, emb_pen_get (pen, EMB_INK_PROGRAM),
                 (double) cost.self.period / (double) annotation->self.period, 2 * width, 2 * width, box);
      write_at_right (pen, ink, emb_describe_period (annotation->type, cost.self.period), width, box);
      write_at_right (pen, ink, emb_text_percent ((double) cost.self.period, (double) annotation->whole),
                      2 * width, box);
    }
  if (cost.total.period > cost.self.period)
    paint_bar (pen, emb_color_fade (emb_pen_get (pen, EMB_INK_PROGRAM), 0.4F),
               (double) cost.total.period / (double) annotation->total.period, 3 * width, width, box);
  if (cost.total.period > 0)
    write_at_right (pen, cost.total.period > cost.self.period ? ink : dim,
                    emb_describe_period (annotation->type, cost.total.period), 3 * width, box);
  write_at_right (pen, row->cost != NULL ? dim : emb_color_fade (dim, 0.5F), dup_place (row),
                  3 * width + self->place_width, box);
}

static void
paint_jump (EmbListingGutter *self, const EmbPen *pen, const Screen *screen, guint32 index,
            gboolean is_current)
{
  const EmbListingRow *row = &self->listing->rows.at[index];
  cairo_rectangle_t from = get_row_box (screen, index), to = get_row_box (screen, row->jump);
  double right = 3 * self->column_width + self->place_width + self->lanes_width;
  double x = right - ARROW_SIZE - (row->lane + 1) * LANE_WIDTH + 0.5;
  double from_y = (int) (from.y + from.height / 2) + 0.5, to_y = (int) (to.y + to.height / 2) + 0.5;

  emb_pen_set_color (pen, is_current ? emb_pen_get (pen, EMB_INK_ACCENT)
                                     : emb_color_mix (emb_pen_get (pen, EMB_INK_DIM_TEXT),
                                                      emb_pen_get (pen, EMB_INK_BACKGROUND), 0.3F));
  cairo_set_line_width (pen->cr, is_current ? 2 : 1);
  cairo_move_to (pen->cr, right, from_y);
  cairo_line_to (pen->cr, x, from_y);
  cairo_line_to (pen->cr, x, to_y);
  cairo_line_to (pen->cr, right - ARROW_SIZE, to_y);
  cairo_stroke (pen->cr);
  cairo_move_to (pen->cr, right, to_y);
  cairo_rel_line_to (pen->cr, -1.5 * ARROW_SIZE, -ARROW_SIZE);
  cairo_rel_line_to (pen->cr, 0, 2 * ARROW_SIZE);
  cairo_fill (pen->cr);
}

/* The jumps from and to the cursor go on top. One that only passes by would just crowd the lanes. */
static void
paint_jumps (EmbListingGutter *self, const EmbPen *pen, const Screen *screen)
{
  for (int is_current = 0; is_current <= 1; is_current++)
    for (gsize i = 0; i < self->jumps.len; i++)
      {
        guint32 from = self->jumps.at[i], to = self->listing->rows.at[from].jump;
        gboolean touches_screen = from - screen->first <= screen->last - screen->first
                                  || to - screen->first <= screen->last - screen->first;

        if ((from == screen->cursor || to == screen->cursor) == is_current
            && (touches_screen
                || (is_current && MIN (from, to) < screen->first && MAX (from, to) > screen->last)))
          paint_jump (self, pen, screen, from, is_current);
      }
}

static Screen
get_screen (EmbListingGutter *self)
{
  Screen screen = { GTK_TEXT_VIEW (gtk_source_gutter_renderer_get_view (GTK_SOURCE_GUTTER_RENDERER (self))) };
  GtkTextBuffer *buffer = gtk_text_view_get_buffer (screen.view);
  GtkTextIter iter;

  gtk_text_view_get_visible_rect (screen.view, &screen.visible);
  gtk_text_view_get_line_at_y (screen.view, &iter, screen.visible.y, NULL);
  screen.first = gtk_text_iter_get_line (&iter);
  gtk_text_view_get_line_at_y (screen.view, &iter, screen.visible.y + screen.visible.height, NULL);
  screen.last = gtk_text_iter_get_line (&iter);
  gtk_text_buffer_get_iter_at_mark (buffer, &iter, gtk_text_buffer_get_insert (buffer));
  screen.cursor = gtk_text_iter_get_line (&iter);
  return screen;
}

/* Arrows span rows, so the gutter is drawn in one piece and not line by line. */
static void
snapshot (GtkWidget *widget, GtkSnapshot *snapshot)
{
  EmbListingGutter *self = EMB_LISTING_GUTTER (widget);
  g_autoptr (PangoLayout) layout = gtk_widget_create_pango_layout (widget, NULL);
  EmbPen pen = { NULL, layout, emb_canvas_get_theme () };
  int height = gtk_widget_get_height (widget);
  Screen screen;

  if (self->listing == NULL)
    return;
  screen = get_screen (self);
  pen.cr =
      gtk_snapshot_append_cairo (snapshot, &GRAPHENE_RECT_INIT (0, 0, gtk_widget_get_width (widget), height));
  emb_pen_fill (&pen, emb_pen_get (&pen, EMB_INK_RULE), 3 * self->column_width, 0, 1, height);
  for (guint32 row = screen.first; row <= screen.last && row < self->listing->rows.len; row++)
    {
      cairo_rectangle_t box = get_row_box (&screen, row);

      paint_row (self, &pen, &self->listing->rows.at[row], &box);
    }
  paint_jumps (self, &pen, &screen);
  cairo_destroy (pen.cr);
}

static void
emb_listing_gutter_finalize (GObject *object)
{
  emb_column_clear (&EMB_LISTING_GUTTER (object)->jumps);
  G_OBJECT_CLASS (emb_listing_gutter_parent_class)->finalize (object);
}

static void
emb_listing_gutter_class_init (EmbListingGutterClass *class)
{
  G_OBJECT_CLASS (class)->finalize = emb_listing_gutter_finalize;
  GTK_WIDGET_CLASS (class)->snapshot = snapshot;
}

static void
emb_listing_gutter_init (EmbListingGutter *self)
{
}

void
emb_listing_gutter_set_listing (EmbListingGutter *self, const EmbListing *listing)
{
  g_autoptr (PangoLayout) layout = gtk_widget_create_pango_layout (GTK_WIDGET (self), "0");
  guint64 greatest = 0;
  int digit_width, n_digits = 1;

  self->listing = listing;
  self->jumps.len = 0;
  if (listing == NULL)
    return;
  for (guint32 i = 0; i < listing->rows.len; i++)
    {
      const EmbListingRow *row = &listing->rows.at[i];

      greatest = MAX (greatest, row->instruction != NULL ? row->instruction->address : row->line);
      if (row->jump != EMB_NO_ROW)
        emb_column_append (&self->jumps, i);
    }
  while ((greatest /= listing->is_assembly ? 16 : 10) > 0)
    n_digits++;
  pango_layout_get_pixel_size (layout, &digit_width, NULL);
  self->column_width = 8 * digit_width + PADDING;
  self->place_width = n_digits * digit_width + 2 * PADDING;
  self->lanes_width = listing->n_lanes > 0 ? (int) listing->n_lanes * LANE_WIDTH + ARROW_SIZE : 0;
  gtk_widget_set_size_request (
      GTK_WIDGET (self), EMB_N_COST_COLUMNS * self->column_width + self->place_width + self->lanes_width, -1);
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

int
emb_listing_gutter_get_column_width (EmbListingGutter *self)
{
  return self->column_width;
}
