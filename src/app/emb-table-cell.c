#include "app/emb-table-cell.h"

#include "app/emb-canvas.h"
#include "base/emb-text.h"

#define INDENT 14
#define MAX_INDENT_SHARE 0.6
#define ARROW_WIDTH 20
#define ARROW_SIZE 12
#define BAR_MARGIN 3
#define MIN_BAR_WIDTH 3 /* a narrower one looks like a text cursor */
#define MAX_LABEL_LENGTH 1000

struct _EmbTableCell
{
  GtkWidget parent_instance;
  PangoLayout *layout;
  double share;
  EmbTone tone;

  gboolean is_in_tree, has_children, is_open;
  guint depth;
};

G_DEFINE_FINAL_TYPE (EmbTableCell, emb_table_cell, GTK_TYPE_WIDGET)

static int
get_indent (EmbTableCell *self)
{
  return (int) MIN (self->depth * INDENT, gtk_widget_get_width (GTK_WIDGET (self)) * MAX_INDENT_SHARE);
}

static void
draw_bar (EmbTableCell *self, GtkSnapshot *snapshot, int width, int height)
{
  static const EmbInk inks[] = { [EMB_TONE_PLAIN] = EMB_INK_PROGRAM,
                                 [EMB_TONE_DIM] = EMB_INK_SLEEPING,
                                 [EMB_TONE_BETTER] = EMB_INK_BETTER,
                                 [EMB_TONE_WORSE] = EMB_INK_WORSE };
  cairo_rectangle_t box = { 0, BAR_MARGIN, round (self->share * (width - 2 * BAR_MARGIN)),
                            height - 2 * BAR_MARGIN };
  GskRoundedRect shape;

  if (box.width < MIN_BAR_WIDTH)
    return;
  box.x = width - BAR_MARGIN - box.width;
  gsk_rounded_rect_init_from_rect (&shape, &GRAPHENE_RECT_INIT (box.x, box.y, box.width, box.height), 3);
  gtk_snapshot_push_rounded_clip (snapshot, &shape);
  emb_canvas_add_fill (snapshot, inks[self->tone], self->tone == EMB_TONE_PLAIN ? 0.55F : 0.3F, &box);
  gtk_snapshot_pop (snapshot);
}

static void
draw_arrow (EmbTableCell *self, GtkSnapshot *snapshot, const GdkRGBA *color)
{
  GtkWidget *widget = GTK_WIDGET (self);
  g_autoptr (GtkIconPaintable) icon =
      gtk_icon_theme_lookup_icon (gtk_icon_theme_get_for_display (gtk_widget_get_display (widget)),
                                  self->is_open ? "pan-down-symbolic" : "pan-end-symbolic", NULL, ARROW_SIZE,
                                  gtk_widget_get_scale_factor (widget), GTK_TEXT_DIR_LTR, 0);
  int left = get_indent (self) + (ARROW_WIDTH - ARROW_SIZE) / 2,
      top = (gtk_widget_get_height (widget) - ARROW_SIZE) / 2;

  gtk_snapshot_save (snapshot);
  gtk_snapshot_translate (snapshot, &GRAPHENE_POINT_INIT (left, top));
  gtk_symbolic_paintable_snapshot_symbolic (GTK_SYMBOLIC_PAINTABLE (icon), snapshot, ARROW_SIZE, ARROW_SIZE,
                                            color, 1);
  gtk_snapshot_restore (snapshot);
}

static void
emb_table_cell_snapshot (GtkWidget *widget, GtkSnapshot *snapshot)
{
  EmbTableCell *self = EMB_TABLE_CELL (widget);
  int width = gtk_widget_get_width (widget), height = gtk_widget_get_height (widget);
  int left = self->is_in_tree ? get_indent (self) + ARROW_WIDTH : EMB_TABLE_CELL_PADDING, top;
  GdkRGBA color;

  gtk_style_context_get_color (gtk_widget_get_style_context (widget), &color);
  draw_bar (self, snapshot, width, height);
  if (self->has_children)
    draw_arrow (self, snapshot, &color);

  if (self->tone == EMB_TONE_DIM)
    color = emb_canvas_get_rgba (EMB_INK_DIM_TEXT, 1);
  else if (self->tone != EMB_TONE_PLAIN)
    gtk_style_context_lookup_color (gtk_widget_get_style_context (widget),
                                    self->tone == EMB_TONE_BETTER ? "accent_color" : "error_color", &color);
  pango_layout_set_width (self->layout, MAX (width - left - EMB_TABLE_CELL_PADDING, 1) * PANGO_SCALE);
  pango_layout_get_pixel_size (self->layout, NULL, &top);
  top = (height - top) / 2;
  gtk_snapshot_translate (snapshot, &GRAPHENE_POINT_INIT (left, top));
  gtk_snapshot_append_layout (snapshot, self->layout, &color);
}

static gboolean
emb_table_cell_query_tooltip (GtkWidget *widget, int x, int y, gboolean is_keyboard, GtkTooltip *tooltip)
{
  gtk_tooltip_set_text (tooltip, emb_table_cell_get_text (EMB_TABLE_CELL (widget)));
  return pango_layout_is_ellipsized (EMB_TABLE_CELL (widget)->layout);
}

static void
emb_table_cell_finalize (GObject *object)
{
  g_object_unref (EMB_TABLE_CELL (object)->layout);
  G_OBJECT_CLASS (emb_table_cell_parent_class)->finalize (object);
}

static void
emb_table_cell_class_init (EmbTableCellClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (class);

  G_OBJECT_CLASS (class)->finalize = emb_table_cell_finalize;
  widget_class->snapshot = emb_table_cell_snapshot;
  widget_class->query_tooltip = emb_table_cell_query_tooltip;
  gtk_widget_class_set_css_name (widget_class, "tablecell");
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_GRID_CELL);
}

static void
emb_table_cell_init (EmbTableCell *self)
{
  self->layout = gtk_widget_create_pango_layout (GTK_WIDGET (self), NULL);
  pango_layout_set_single_paragraph_mode (self->layout, TRUE);
  pango_layout_set_auto_dir (self->layout, FALSE);
  pango_layout_set_ellipsize (self->layout, PANGO_ELLIPSIZE_END);
  gtk_widget_set_has_tooltip (GTK_WIDGET (self), TRUE);
  gtk_widget_set_direction (GTK_WIDGET (self), GTK_TEXT_DIR_LTR);
}

GtkWidget *
emb_table_cell_new (EmbSheetUnit unit)
{
  EmbTableCell *self = g_object_new (EMB_TYPE_TABLE_CELL, NULL);

  if (unit == EMB_AS_CODE)
    gtk_widget_add_css_class (GTK_WIDGET (self), "monospace");
  else if (unit != EMB_AS_TEXT)
    {
      g_autoptr (PangoAttrList) tabular = pango_attr_list_new ();

      pango_attr_list_insert (tabular, pango_attr_font_features_new ("tnum"));
      pango_layout_set_attributes (self->layout, tabular);
      pango_layout_set_alignment (self->layout, PANGO_ALIGN_RIGHT);
    }
  return GTK_WIDGET (self);
}

void
emb_table_cell_show (EmbTableCell *self, const EmbCell *cell)
{
  g_autofree char *label = emb_text_excerpt (cell->label, MAX_LABEL_LENGTH);

  if (!g_str_equal (label, emb_table_cell_get_text (self)))
    {
      pango_layout_set_text (self->layout, label, -1);
      gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_LABEL, label, -1);
    }
  self->tone = cell->tone;
  self->share = cell->bar > 0 ? MIN (cell->bar, 1) : 0;
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

void
emb_table_cell_show_branch (EmbTableCell *self, guint depth, gboolean has_children, gboolean is_open)
{
  self->is_in_tree = TRUE;
  self->depth = depth;
  self->has_children = has_children;
  self->is_open = is_open;
  gtk_accessible_update_state (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_STATE_EXPANDED,
                               has_children ? is_open : GTK_ACCESSIBLE_VALUE_UNDEFINED, -1);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_LEVEL, depth + 1, -1);
}

const char *
emb_table_cell_get_text (EmbTableCell *self)
{
  return pango_layout_get_text (self->layout);
}

gboolean
emb_table_cell_has_arrow_at (EmbTableCell *self, double x)
{
  return self->has_children && x >= get_indent (self) && x < get_indent (self) + ARROW_WIDTH;
}
