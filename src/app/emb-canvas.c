#include "app/emb-canvas.h"

#include "base/emb-text.h"

#define MAX_TOOLTIP_LINE 400

typedef struct
{
  EmbDocument *document;
  EmbAnswer *answer;
  cairo_surface_t *surface;
  int surface_scale;
  GskRenderNode *picture; /* made from that */
  int stale_width;        /* so much of them, from the left, is out of date */
  double scroll;
  gboolean stands_on_bottom;
  gboolean has_pointer;
  double pointer_x, pointer_y;
  int line_height;   /* 0 until measured */
  GHashTable *lines; /* for the pen */
} EmbCanvasPrivate;

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE (EmbCanvas, emb_canvas, EMB_TYPE_SCROLLABLE)

#define PRIVATE(self) ((EmbCanvasPrivate *) emb_canvas_get_instance_private (EMB_CANVAS (self)))

EmbTheme
emb_canvas_get_theme (void)
{
  AdwStyleManager *manager = adw_style_manager_get_default ();

  return (EmbTheme){ adw_style_manager_get_dark (manager), adw_style_manager_get_high_contrast (manager) };
}

void
emb_canvas_invalidate_left (EmbCanvas *self, int x)
{
  PRIVATE (self)->stale_width = MAX (PRIVATE (self)->stale_width, x);
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

void
emb_canvas_invalidate (EmbCanvas *self)
{
  emb_canvas_invalidate_left (self, G_MAXINT);
  gtk_widget_queue_resize (GTK_WIDGET (self));
}

static char *
describe_point (EmbCanvas *self, double x, double y)
{
  return PRIVATE (self)->answer != NULL ? EMB_CANVAS_GET_CLASS (self)->describe (self, x, y) : NULL;
}

static void
update_hint (EmbCanvas *self)
{
  EmbCanvasPrivate *priv = PRIVATE (self);
  g_autofree char *text = priv->has_pointer ? describe_point (self, priv->pointer_x, priv->pointer_y) : NULL;

  if (priv->document != NULL)
    emb_document_hint (priv->document, text);
}

static void
on_motion (EmbCanvas *self, double x, double y)
{
  EmbCanvasPrivate *priv = PRIVATE (self);

  if (priv->has_pointer && x == priv->pointer_x && y == priv->pointer_y)
    return;
  priv->has_pointer = TRUE;
  priv->pointer_x = x;
  priv->pointer_y = y;
  update_hint (self);
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

static void
on_leave (EmbCanvas *self)
{
  PRIVATE (self)->has_pointer = FALSE;
  update_hint (self);
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

static gboolean
on_key_pressed (EmbCanvas *self, guint keyval, guint keycode, GdkModifierType modifiers)
{
  return PRIVATE (self)->answer != NULL
         && EMB_CANVAS_GET_CLASS (self)->key_pressed (self, gdk_keyval_to_lower (keyval),
                                                      modifiers & (GDK_CONTROL_MASK | GDK_ALT_MASK));
}

static gboolean
emb_canvas_query_tooltip (GtkWidget *widget, int x, int y, gboolean by_keyboard, GtkTooltip *tooltip)
{
  g_autofree char *text = by_keyboard ? NULL : describe_point (EMB_CANVAS (widget), x, y);
  g_auto (GStrv) lines = text != NULL ? g_strsplit (text, "\n", 2) : NULL;
  g_autofree char *title = NULL;
  g_autofree char *markup = NULL;

  if (lines == NULL || lines[0] == NULL)
    return FALSE;
  title = emb_text_excerpt (lines[0], MAX_TOOLTIP_LINE);
  markup = g_markup_printf_escaped ("<b>%s</b>\n%s", title, lines[1] != NULL ? lines[1] : "");
  gtk_tooltip_set_markup (tooltip, markup);
  gtk_tooltip_set_tip_area (tooltip, &(GdkRectangle){ x - 8, y - 8, 16, 16 });
  return TRUE;
}

static void
scrolled (EmbScrollable *self)
{
  EmbCanvasPrivate *priv = PRIVATE (self);
  GtkAdjustment *adjustment = emb_scrollable_get_adjustment (self, GTK_ORIENTATION_VERTICAL);
  double value = gtk_adjustment_get_value (adjustment);

  priv->scroll = priv->stands_on_bottom ? gtk_adjustment_get_upper (adjustment)
                                              - gtk_adjustment_get_page_size (adjustment) - value
                                        : value;
  emb_canvas_invalidate_left (EMB_CANVAS (self), G_MAXINT);
}

static void
emb_canvas_size_allocate (GtkWidget *widget, int width, int height, int baseline)
{
  EmbCanvas *self = EMB_CANVAS (widget);
  EmbCanvasPrivate *priv = PRIVATE (self);
  double range, scroll;

  if (priv->answer == NULL)
    return;
  range = EMB_CANVAS_GET_CLASS (self)->get_content_height (self) - height;
  range = MAX (range, 0);
  scroll = CLAMP (priv->scroll, 0, range);
  if (scroll != priv->scroll)
    priv->stale_width = G_MAXINT;
  priv->scroll = scroll;
  emb_scrollable_configure (EMB_SCROLLABLE (self), GTK_ORIENTATION_VERTICAL,
                            priv->stands_on_bottom ? range - scroll : scroll, range + height,
                            emb_canvas_get_line_height (self), height);
}

static void
repaint (EmbCanvas *self, int width, int height)
{
  g_autoptr (PangoLayout) layout = gtk_widget_create_pango_layout (GTK_WIDGET (self), NULL);
  EmbPen pen = { cairo_create (PRIVATE (self)->surface), layout, emb_canvas_get_theme (),
                 PRIVATE (self)->lines };

  cairo_rectangle (pen.cr, 0, 0, width, height);
  cairo_clip (pen.cr);
  emb_pen_fill (&pen, emb_pen_get (&pen, EMB_INK_BACKGROUND), 0, 0, width, height);
  EMB_CANVAS_GET_CLASS (self)->paint (self, &pen);
  cairo_destroy (pen.cr);
  cairo_surface_flush (PRIVATE (self)->surface);
}

static cairo_surface_t *
lend_surface (cairo_pattern_t *pattern, void *surface, cairo_surface_t *target,
              const cairo_rectangle_int_t *extents)
{
  return surface;
}

static cairo_status_t
hold_surface (cairo_pattern_t *pattern, void *surface, const cairo_pattern_t *original)
{
  return cairo_surface_status (cairo_surface_reference (surface));
}

static void
drop_surface (cairo_pattern_t *pattern, void *surface)
{
  cairo_surface_destroy (surface);
}

/* The software renderer would copy all of a texture for each frame, and cairo all of a recorded surface for
 * each repaint. A raster source lends them the pixels instead. */
static GskRenderNode *
make_lent_picture (cairo_surface_t *surface, const graphene_rect_t *bounds, int scale)
{
  GskRenderNode *node = gsk_cairo_node_new (bounds);
  cairo_t *cr = gsk_cairo_node_get_draw_context (node);
  cairo_pattern_t *source = cairo_pattern_create_raster_source (
      cairo_surface_reference (surface), CAIRO_CONTENT_COLOR_ALPHA, cairo_image_surface_get_width (surface),
      cairo_image_surface_get_height (surface));

  cairo_raster_source_pattern_set_acquire (source, lend_surface, NULL);
  cairo_raster_source_pattern_set_copy (source, hold_surface);
  cairo_raster_source_pattern_set_finish (source, drop_surface);
  cairo_scale (cr, 1.0 / scale, 1.0 / scale);
  cairo_set_source (cr, source);
  cairo_paint (cr);
  cairo_pattern_destroy (source);
  cairo_destroy (cr);
  return node;
}

static GskRenderNode *
make_texture_picture (cairo_surface_t *surface, const graphene_rect_t *bounds)
{
  gsize stride = cairo_image_surface_get_stride (surface), height = cairo_image_surface_get_height (surface);
  g_autoptr (GBytes) pixels = g_bytes_new (cairo_image_surface_get_data (surface), stride * height);
  g_autoptr (GdkTexture) texture = gdk_memory_texture_new (cairo_image_surface_get_width (surface),
                                                           (int) height, GDK_MEMORY_DEFAULT, pixels, stride);

  return gsk_texture_node_new (texture, bounds);
}

/* Returns whether there is one. */
static gboolean
update_picture (EmbCanvas *self)
{
  GtkWidget *widget = GTK_WIDGET (self);
  EmbCanvasPrivate *priv = PRIVATE (self);
  int width = gtk_widget_get_width (widget), height = gtk_widget_get_height (widget),
      scale = gtk_widget_get_scale_factor (widget);

  if (priv->answer == NULL || width == 0 || height == 0)
    return FALSE;
  if (priv->surface == NULL || priv->surface_scale != scale
      || cairo_image_surface_get_width (priv->surface) != width * scale
      || cairo_image_surface_get_height (priv->surface) != height * scale)
    {
      g_clear_pointer (&priv->surface, cairo_surface_destroy);
      priv->surface = cairo_image_surface_create (CAIRO_FORMAT_ARGB32, width * scale, height * scale);
      cairo_surface_set_device_scale (priv->surface, scale, scale);
      priv->surface_scale = scale;
      priv->stale_width = width;
    }
  if (priv->stale_width > 0)
    {
      graphene_rect_t bounds = GRAPHENE_RECT_INIT (0, 0, width, height);

      repaint (self, MIN (priv->stale_width, width), height);
      priv->stale_width = 0;
      g_clear_pointer (&priv->picture, gsk_render_node_unref);
      priv->picture = GSK_IS_CAIRO_RENDERER (gtk_native_get_renderer (gtk_widget_get_native (widget)))
                          ? make_lent_picture (priv->surface, &bounds, scale)
                          : make_texture_picture (priv->surface, &bounds);
    }
  return TRUE;
}

void
emb_canvases_prepare (GtkWidget *widget)
{
  if (EMB_IS_CANVAS (widget))
    update_picture (EMB_CANVAS (widget));
  for (GtkWidget *child = gtk_widget_get_first_child (widget); child != NULL;
       child = gtk_widget_get_next_sibling (child))
    emb_canvases_prepare (child);
}

static void
emb_canvas_snapshot (GtkWidget *widget, GtkSnapshot *snapshot)
{
  EmbCanvas *self = EMB_CANVAS (widget);

  if (!update_picture (self))
    return;
  gtk_snapshot_append_node (snapshot, PRIVATE (self)->picture);
  EMB_CANVAS_GET_CLASS (self)->overlay (self, snapshot);
}

static void
forget_font (GtkWidget *widget)
{
  PRIVATE (widget)->line_height = 0;
  g_hash_table_remove_all (PRIVATE (widget)->lines);
}

static void
emb_canvas_system_setting_changed (GtkWidget *widget, GtkSystemSetting setting)
{
  GTK_WIDGET_CLASS (emb_canvas_parent_class)->system_setting_changed (widget, setting);
  forget_font (widget);
  emb_canvas_invalidate (EMB_CANVAS (widget));
}

static void
emb_canvas_map (GtkWidget *widget)
{
  GTK_WIDGET_CLASS (emb_canvas_parent_class)->map (widget);
  forget_font (widget);
}

static void
emb_canvas_dispose (GObject *object)
{
  EmbCanvasPrivate *priv = PRIVATE (object);

  g_clear_object (&priv->document);
  g_clear_pointer (&priv->answer, emb_answer_unref);
  g_clear_pointer (&priv->picture, gsk_render_node_unref);
  g_clear_pointer (&priv->surface, cairo_surface_destroy);
  G_OBJECT_CLASS (emb_canvas_parent_class)->dispose (object);
}

static void
emb_canvas_finalize (GObject *object)
{
  g_hash_table_unref (PRIVATE (object)->lines);
  G_OBJECT_CLASS (emb_canvas_parent_class)->finalize (object);
}

static void
emb_canvas_class_init (EmbCanvasClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (class);

  G_OBJECT_CLASS (class)->dispose = emb_canvas_dispose;
  G_OBJECT_CLASS (class)->finalize = emb_canvas_finalize;
  EMB_SCROLLABLE_CLASS (class)->scrolled = scrolled;
  widget_class->size_allocate = emb_canvas_size_allocate;
  widget_class->snapshot = emb_canvas_snapshot;
  widget_class->query_tooltip = emb_canvas_query_tooltip;
  widget_class->system_setting_changed = emb_canvas_system_setting_changed;
  widget_class->map = emb_canvas_map;
}

static void
emb_canvas_init (EmbCanvas *self)
{
  GtkWidget *widget = GTK_WIDGET (self);
  GtkEventController *motion = gtk_event_controller_motion_new ();
  GtkEventController *keys = gtk_event_controller_key_new ();

  PRIVATE (self)->lines = emb_lines_new ();
  g_object_set (self, "focusable", TRUE, "has-tooltip", TRUE, "overflow", GTK_OVERFLOW_HIDDEN, NULL);
  gtk_widget_add_css_class (widget, "canvas");
  g_signal_connect_swapped (motion, "motion", G_CALLBACK (on_motion), self);
  g_signal_connect_swapped (motion, "enter", G_CALLBACK (on_motion), self);
  g_signal_connect_swapped (motion, "leave", G_CALLBACK (on_leave), self);
  g_signal_connect_swapped (keys, "key-pressed", G_CALLBACK (on_key_pressed), self);
  gtk_widget_add_controller (widget, motion);
  gtk_widget_add_controller (widget, keys);
  g_signal_connect_object (adw_style_manager_get_default (), "notify", G_CALLBACK (emb_canvas_invalidate),
                           self, G_CONNECT_SWAPPED);
}

static void
on_answer_changed (EmbCanvas *self, EmbDocument *document)
{
  EmbCanvasPrivate *priv = PRIVATE (self);
  g_autoptr (EmbAnswer) previous = priv->answer;

  priv->answer = emb_answer_ref (emb_document_get_answer (document));
  EMB_CANVAS_GET_CLASS (self)->answer_changed (self, previous);
  if (priv->has_pointer)
    update_hint (self);
}

void
emb_canvas_set_document (EmbCanvas *self, EmbDocument *document)
{
  PRIVATE (self)->document = g_object_ref (document);
  g_signal_connect_object (document, "answer-changed", G_CALLBACK (on_answer_changed), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (document, "selection-changed", G_CALLBACK (gtk_widget_queue_draw), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (document, "subject-changed", G_CALLBACK (gtk_widget_queue_draw), self,
                           G_CONNECT_SWAPPED);
  on_answer_changed (self, document);
}

EmbDocument *
emb_canvas_get_document (EmbCanvas *self)
{
  return PRIVATE (self)->document;
}

const EmbAnswer *
emb_canvas_get_answer (EmbCanvas *self)
{
  return PRIVATE (self)->answer;
}

double
emb_canvas_get_line_height (EmbCanvas *self)
{
  EmbCanvasPrivate *priv = PRIVATE (self);

  if (priv->line_height == 0)
    {
      g_autoptr (PangoLayout) layout = gtk_widget_create_pango_layout (GTK_WIDGET (self), "Ag");

      pango_layout_get_pixel_size (layout, NULL, &priv->line_height);
    }
  return priv->line_height;
}

gboolean
emb_canvas_get_pointer (EmbCanvas *self, double *x, double *y)
{
  *x = PRIVATE (self)->pointer_x;
  *y = PRIVATE (self)->pointer_y;
  return PRIVATE (self)->has_pointer;
}

void
emb_canvas_set_stands_on_bottom (EmbCanvas *self, gboolean stands_on_bottom)
{
  PRIVATE (self)->stands_on_bottom = stands_on_bottom;
}

double
emb_canvas_get_scroll (EmbCanvas *self)
{
  return PRIVATE (self)->scroll;
}

void
emb_canvas_set_scroll (EmbCanvas *self, double scroll)
{
  PRIVATE (self)->scroll = scroll;
  emb_canvas_invalidate (self);
}

GdkRGBA
emb_canvas_get_rgba (EmbInk ink, float alpha)
{
  EmbColor color = emb_theme_get_color (emb_canvas_get_theme (), ink);

  return (GdkRGBA){ color.red, color.green, color.blue, alpha };
}

void
emb_canvas_add_fill (GtkSnapshot *snapshot, EmbInk ink, float alpha, const cairo_rectangle_t *box)
{
  GdkRGBA color = emb_canvas_get_rgba (ink, alpha);

  if (box->width > 0 && box->height > 0)
    gtk_snapshot_append_color (snapshot, &color,
                               &GRAPHENE_RECT_INIT (box->x, box->y, box->width, box->height));
}

void
emb_canvas_add_outline (GtkSnapshot *snapshot, EmbInk ink, float width, const cairo_rectangle_t *box)
{
  GdkRGBA color = emb_canvas_get_rgba (ink, 1);
  GskRoundedRect outline;

  gsk_rounded_rect_init_from_rect (
      &outline, &GRAPHENE_RECT_INIT (box->x - 1, box->y - 1, box->width + 2, box->height + 2), 3);
  gtk_snapshot_append_border (snapshot, &outline, (const float[4]){ width, width, width, width },
                              (const GdkRGBA[4]){ color, color, color, color });
}
