#include "app/emb-table-cell.h"

#include <glib/gi18n.h>

#define INDENT 14
#define MAX_INDENT_SHARE 0.6
#define ARROW_WIDTH 20
#define PADDING 8
#define BAR_MARGIN 3
#define MAX_LABEL_LENGTH 1000

struct _EmbTableCell
{
  GtkWidget parent_instance;
  GtkWidget *bar, *label;
  GtkWidget *arrow; /* NULL outside a tree */
  double share;
  guint depth;
  EmbTone tone;
};

G_DEFINE_FINAL_TYPE (EmbTableCell, emb_table_cell, GTK_TYPE_WIDGET)

static guint toggled_signal;

static void
measure (GtkWidget *widget, GtkOrientation orientation, int for_size, int *minimum, int *natural,
         int *minimum_baseline, int *natural_baseline)
{
  if (orientation == GTK_ORIENTATION_VERTICAL)
    gtk_widget_measure (EMB_TABLE_CELL (widget)->label, orientation, -1, minimum, natural, NULL, NULL);
}

static void
place (GtkWidget *child, int x, int y, int width, int height)
{
  int least;

  gtk_widget_measure (child, GTK_ORIENTATION_HORIZONTAL, -1, &least, NULL, NULL, NULL);
  gtk_widget_size_allocate (child, &(GtkAllocation){ x, y, MAX (width, least), height }, -1);
}

static void
size_allocate (GtkWidget *widget, int width, int height, int baseline)
{
  EmbTableCell *self = EMB_TABLE_CELL (widget);
  int bar_width = (int) (self->share * (width - 2 * BAR_MARGIN) + 0.5);
  int x = PADDING;

  place (self->bar, width - BAR_MARGIN - bar_width, BAR_MARGIN, bar_width, height - 2 * BAR_MARGIN);
  if (self->arrow != NULL)
    {
      x = (int) MIN (self->depth * INDENT, width * MAX_INDENT_SHARE);
      place (self->arrow, x, 0, ARROW_WIDTH, height);
      x += ARROW_WIDTH;
    }
  place (self->label, x, 0, width - x - PADDING, height);
}

static gboolean
query_tooltip (GtkWidget *widget, int x, int y, gboolean is_keyboard, GtkTooltip *tooltip)
{
  GtkLabel *label = GTK_LABEL (EMB_TABLE_CELL (widget)->label);

  gtk_tooltip_set_text (tooltip, gtk_label_get_text (label));
  return pango_layout_is_ellipsized (gtk_label_get_layout (label));
}

static void
emb_table_cell_dispose (GObject *object)
{
  for (GtkWidget *child; (child = gtk_widget_get_first_child (GTK_WIDGET (object))) != NULL;)
    gtk_widget_unparent (child);
  G_OBJECT_CLASS (emb_table_cell_parent_class)->dispose (object);
}

static void
emb_table_cell_class_init (EmbTableCellClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (class);

  G_OBJECT_CLASS (class)->dispose = emb_table_cell_dispose;
  widget_class->measure = measure;
  widget_class->size_allocate = size_allocate;
  widget_class->query_tooltip = query_tooltip;
  gtk_widget_class_set_css_name (widget_class, "tablecell");
  toggled_signal =
      g_signal_new ("toggled", EMB_TYPE_TABLE_CELL, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
}

static void
emb_table_cell_init (EmbTableCell *self)
{
  self->bar = g_object_new (GTK_TYPE_BOX, "css-name", "share", "accessible-role",
                            GTK_ACCESSIBLE_ROLE_PRESENTATION, NULL);
  self->label =
      g_object_new (GTK_TYPE_LABEL, "ellipsize", PANGO_ELLIPSIZE_END, "single-line-mode", TRUE, NULL);
  gtk_widget_set_parent (self->bar, GTK_WIDGET (self));
  gtk_widget_set_parent (self->label, GTK_WIDGET (self));
  gtk_widget_set_has_tooltip (GTK_WIDGET (self), TRUE);
}

static void
on_arrow_pressed (GtkGesture *gesture, int n_presses, double x, double y, EmbTableCell *self)
{
  gtk_gesture_set_state (gesture, GTK_EVENT_SEQUENCE_CLAIMED);
  g_signal_emit (self, toggled_signal, 0);
}

GtkWidget *
emb_table_cell_new (EmbSheetUnit unit, gboolean is_in_tree)
{
  EmbTableCell *self = g_object_new (EMB_TYPE_TABLE_CELL, NULL);

  gtk_label_set_xalign (GTK_LABEL (self->label), unit >= EMB_AS_ID ? 1 : 0);
  if (unit != EMB_AS_TEXT)
    gtk_widget_add_css_class (self->label, unit == EMB_AS_CODE ? "monospace" : "numeric");
  if (is_in_tree)
    {
      GtkGesture *click = gtk_gesture_click_new ();

      self->arrow = g_object_new (GTK_TYPE_IMAGE, "pixel-size", 12, NULL);
      g_signal_connect (click, "pressed", G_CALLBACK (on_arrow_pressed), self);
      gtk_widget_add_controller (self->arrow, GTK_EVENT_CONTROLLER (click));
      gtk_widget_set_parent (self->arrow, GTK_WIDGET (self));
    }
  return GTK_WIDGET (self);
}

void
emb_table_cell_show (EmbTableCell *self, const EmbCell *cell)
{
  static const char *const tones[] = { "plain", "dim", "better", "worse" };
  g_autofree char *label =
      g_utf8_substring (cell->label, 0, MIN (g_utf8_strlen (cell->label, -1), MAX_LABEL_LENGTH));

  if (!g_str_equal (label, gtk_label_get_text (GTK_LABEL (self->label))))
    gtk_label_set_text (GTK_LABEL (self->label), label);
  if (self->tone != cell->tone)
    {
      gtk_widget_remove_css_class (GTK_WIDGET (self), tones[self->tone]);
      gtk_widget_add_css_class (GTK_WIDGET (self), tones[cell->tone]);
      self->tone = cell->tone;
    }
  self->share = cell->bar > 0 ? MIN (cell->bar, 1) : 0;
  gtk_widget_queue_allocate (GTK_WIDGET (self));
}

void
emb_table_cell_show_branch (EmbTableCell *self, guint depth, gboolean has_children, gboolean is_open)
{
  self->depth = depth;
  gtk_widget_set_child_visible (self->arrow, has_children);
  gtk_image_set_from_icon_name (GTK_IMAGE (self->arrow), is_open ? "pan-down-symbolic" : "pan-end-symbolic");
  gtk_accessible_update_property (GTK_ACCESSIBLE (self->arrow), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                  is_open ? _ ("Collapse") : _ ("Expand"), -1);
}
