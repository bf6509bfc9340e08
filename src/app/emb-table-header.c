#include "app/emb-table-header.h"

#include <glib/gi18n.h>

#include "app/emb-table-cell.h"

#define SORT_ARROW_WIDTH 18
#define BORDER_REACH 4
#define MIN_WIDTH 48

typedef struct
{
  guint index; /* in the sheet */
  GtkWidget *button, *label, *arrow;
  guint n_characters;
  gboolean expands;
  int chosen_width; /* 0 until the user drags a border */
  int left, width;
} Title;

struct _EmbTableHeader
{
  GtkWidget parent_instance;
  EMB_COLUMN (Title) titles;
  Title *dragged;
};

G_DEFINE_FINAL_TYPE (EmbTableHeader, emb_table_header, GTK_TYPE_WIDGET)

static guint clicked_signal, resized_signal;

/* It does not depend on the rows, so columns keep still while those scroll by. */
static int
get_least_width (EmbTableHeader *self, const Title *title)
{
  g_autoptr (PangoLayout) layout = NULL;
  int digit_width, title_width;

  if (title->chosen_width > 0)
    return title->chosen_width;
  layout = gtk_widget_create_pango_layout (GTK_WIDGET (self), "0");
  pango_layout_get_pixel_size (layout, &digit_width, NULL);
  gtk_widget_measure (title->label, GTK_ORIENTATION_HORIZONTAL, -1, NULL, &title_width, NULL, NULL);
  return MAX (digit_width * (int) title->n_characters,
              title_width + (title->arrow != NULL ? SORT_ARROW_WIDTH : 0))
         + 2 * EMB_TABLE_CELL_PADDING + 2;
}

static void
emb_table_header_measure (GtkWidget *widget, GtkOrientation orientation, int for_size, int *minimum,
                          int *natural, int *minimum_baseline, int *natural_baseline)
{
  EmbTableHeader *self = EMB_TABLE_HEADER (widget);

  *minimum = 0;
  for (const Title *title = self->titles.at; title < self->titles.at + self->titles.len; title++)
    {
      int size;

      gtk_widget_measure (title->button, orientation, -1, &size, NULL, NULL, NULL);
      *minimum = orientation == GTK_ORIENTATION_VERTICAL ? MAX (*minimum, size)
                                                         : *minimum + get_least_width (self, title);
    }
  *natural = *minimum;
}

static void
emb_table_header_size_allocate (GtkWidget *widget, int width, int height, int baseline)
{
  EmbTableHeader *self = EMB_TABLE_HEADER (widget);
  Title *end = self->titles.at + self->titles.len;
  int spare = width, n_expanding = 0, left = 0;

  for (Title *title = self->titles.at; title < end; title++)
    {
      title->width = get_least_width (self, title);
      spare -= title->width;
      n_expanding += title->expands;
    }
  for (Title *title = self->titles.at; title < end; title++)
    {
      int share = title->expands && n_expanding > 0 ? MAX (spare, 0) / n_expanding-- : 0;

      spare -= share;
      title->width += share;
      title->left = left;
      left += title->width;
    }
  emb_table_header_allocate_cells (self, widget, height);
}

void
emb_table_header_allocate_cells (EmbTableHeader *self, GtkWidget *row, int height)
{
  const Title *title = self->titles.at;

  for (GtkWidget *cell = gtk_widget_get_first_child (row); cell != NULL;
       cell = gtk_widget_get_next_sibling (cell), title++)
    {
      int least;

      gtk_widget_measure (cell, GTK_ORIENTATION_HORIZONTAL, -1, &least, NULL, NULL, NULL);
      gtk_widget_size_allocate (cell, &(GtkAllocation){ title->left, 0, MAX (title->width, least), height },
                                -1);
    }
}

static Title *
find_border (EmbTableHeader *self, double x)
{
  for (Title *title = self->titles.at; title < self->titles.at + self->titles.len; title++)
    if (ABS (title->left + title->width - x) <= BORDER_REACH)
      return title;
  return NULL;
}

static void
on_motion (EmbTableHeader *self, double x, double y)
{
  gtk_widget_set_cursor_from_name (
      GTK_WIDGET (self), self->dragged != NULL || find_border (self, x) != NULL ? "col-resize" : NULL);
}

/* The columns to its left stop sharing the spare width, or the border would not follow the pointer. */
static void
on_drag_begin (EmbTableHeader *self, double x, double y, GtkGesture *gesture)
{
  self->dragged = find_border (self, x);
  gtk_gesture_set_state (gesture,
                         self->dragged != NULL ? GTK_EVENT_SEQUENCE_CLAIMED : GTK_EVENT_SEQUENCE_DENIED);
  for (Title *title = self->titles.at; self->dragged != NULL && title <= self->dragged; title++)
    {
      title->chosen_width = title->width;
      title->expands = FALSE;
    }
}

static void
on_drag_update (EmbTableHeader *self, double dx, double dy, GtkGestureDrag *gesture)
{
  double start_x;

  if (self->dragged == NULL || !gtk_gesture_drag_get_start_point (gesture, &start_x, NULL))
    return;
  self->dragged->chosen_width = MAX ((int) (start_x + dx) - self->dragged->left, MIN_WIDTH);
  gtk_widget_queue_resize (GTK_WIDGET (self));
  g_signal_emit (self, resized_signal, 0);
}

static void
on_drag_end (EmbTableHeader *self)
{
  self->dragged = NULL;
}

static void
on_clicked (EmbTableHeader *self, GtkWidget *button)
{
  for (const Title *title = self->titles.at; title < self->titles.at + self->titles.len; title++)
    if (title->button == button)
      {
        g_signal_emit (self, clicked_signal, 0, title->index);
        return;
      }
}

static void
emb_table_header_dispose (GObject *object)
{
  EmbTableHeader *self = EMB_TABLE_HEADER (object);

  for (gsize i = 0; i < self->titles.len; i++)
    gtk_widget_unparent (self->titles.at[i].button);
  emb_column_clear (&self->titles);
  G_OBJECT_CLASS (emb_table_header_parent_class)->dispose (object);
}

static void
emb_table_header_class_init (EmbTableHeaderClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (class);

  G_OBJECT_CLASS (class)->dispose = emb_table_header_dispose;
  widget_class->measure = emb_table_header_measure;
  widget_class->size_allocate = emb_table_header_size_allocate;
  gtk_widget_class_set_css_name (widget_class, "tableheader");
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_ROW);
  clicked_signal = g_signal_new ("title-clicked", EMB_TYPE_TABLE_HEADER, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                 NULL, G_TYPE_NONE, 1, G_TYPE_UINT);
  resized_signal =
      g_signal_new ("resized", EMB_TYPE_TABLE_HEADER, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
}

static void
emb_table_header_init (EmbTableHeader *self)
{
  GtkEventController *drag =
      g_object_new (GTK_TYPE_GESTURE_DRAG, "propagation-phase", GTK_PHASE_CAPTURE, NULL);
  GtkEventController *motion = gtk_event_controller_motion_new ();

  g_signal_connect_swapped (drag, "drag-begin", G_CALLBACK (on_drag_begin), self);
  g_signal_connect_swapped (drag, "drag-update", G_CALLBACK (on_drag_update), self);
  g_signal_connect_swapped (drag, "drag-end", G_CALLBACK (on_drag_end), self);
  g_signal_connect_swapped (motion, "motion", G_CALLBACK (on_motion), self);
  gtk_widget_add_controller (GTK_WIDGET (self), drag);
  gtk_widget_add_controller (GTK_WIDGET (self), motion);
}

static void
add_title (EmbTableHeader *self, const EmbSheetColumn *column, guint index, gboolean is_sortable)
{
  gboolean is_number = column->unit >= EMB_AS_ID;
  guint usual = !is_number ? 16 : column->unit == EMB_AS_EXACT ? 8 : 7;
  GtkBox *content =
      g_object_new (GTK_TYPE_BOX, "spacing", 2, "halign", is_number ? GTK_ALIGN_END : GTK_ALIGN_START, NULL);
  Title title = { index, .n_characters = column->width > 0 ? column->width : usual,
                  .expands = column->expands };

  title.label =
      g_object_new (GTK_TYPE_LABEL, "label", _ (column->title), "ellipsize", PANGO_ELLIPSIZE_END, NULL);
  gtk_box_append (content, title.label);
  if (is_sortable)
    {
      title.arrow = g_object_new (GTK_TYPE_IMAGE, "visible", FALSE, "accessible-role",
                                  GTK_ACCESSIBLE_ROLE_PRESENTATION, NULL);
      gtk_box_insert_child_after (content, title.arrow, is_number ? NULL : title.label);
    }
  title.button =
      g_object_new (GTK_TYPE_BUTTON, "child", content, "has-frame", FALSE, "focusable", is_sortable,
                    "focus-on-click", FALSE, "accessible-role", GTK_ACCESSIBLE_ROLE_COLUMN_HEADER,
                    "tooltip-text", column->tip != NULL ? _ (column->tip) : NULL, NULL);
  gtk_accessible_update_property (GTK_ACCESSIBLE (title.button), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                  _ (column->title), -1);
  if (is_sortable)
    {
      gtk_widget_add_css_class (title.button, "sortable");
      g_signal_connect_swapped (title.button, "clicked", G_CALLBACK (on_clicked), self);
    }
  gtk_widget_set_parent (title.button, GTK_WIDGET (self));
  emb_column_append (&self->titles, title);
}

EmbTableHeader *
emb_table_header_new (const EmbSheet *sheet, gboolean is_sortable)
{
  EmbTableHeader *self = g_object_new (EMB_TYPE_TABLE_HEADER, NULL);

  for (guint i = 0; i < sheet->n_columns; i++)
    if (sheet->columns[i].title != NULL)
      add_title (self, &sheet->columns[i], i, is_sortable);
  return self;
}

void
emb_table_header_show_sort (EmbTableHeader *self, guint column, gboolean is_descending)
{
  GtkAccessibleSort sort = is_descending ? GTK_ACCESSIBLE_SORT_DESCENDING : GTK_ACCESSIBLE_SORT_ASCENDING;

  for (const Title *title = self->titles.at; title < self->titles.at + self->titles.len; title++)
    if (title->arrow != NULL)
      {
        gtk_widget_set_visible (title->arrow, title->index == column);
        if (title->index == column)
          gtk_image_set_from_icon_name (GTK_IMAGE (title->arrow),
                                        is_descending ? "pan-down-symbolic" : "pan-up-symbolic");
        gtk_accessible_update_property (GTK_ACCESSIBLE (title->button), GTK_ACCESSIBLE_PROPERTY_SORT,
                                        title->index == column ? sort : GTK_ACCESSIBLE_SORT_NONE, -1);
      }
}
