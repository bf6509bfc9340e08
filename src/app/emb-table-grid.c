#include "app/emb-table-grid.h"

#define ROW_PADDING 4

typedef struct
{
  GtkWidget *widget;
  guint32 position; /* that its cells show */
} Row;

struct _EmbTableGrid
{
  EmbScrollable parent_instance;
  const EmbTableGridFuncs *funcs;
  gpointer owner;

  EmbTableHeader *header;
  EMB_COLUMN (EmbSheetColumn) columns;
  gboolean is_tree;
  EMB_COLUMN (Row) rows; /* a position is shown by the row at its remainder, so scrolling refills few */
  guint32 n_rows;
  guint32 selected, wanted;
  int row_height, header_height;
  guint growth; /* the idle source that adds rows */
};

static gboolean
get_border (GtkScrollable *scrollable, GtkBorder *border)
{
  *border = (GtkBorder){ .top = (gint16) EMB_TABLE_GRID (scrollable)->header_height };
  return TRUE;
}

static void
scrollable_init (GtkScrollableInterface *iface)
{
  iface->get_border = get_border;
}

G_DEFINE_FINAL_TYPE_WITH_CODE (EmbTableGrid, emb_table_grid, EMB_TYPE_SCROLLABLE,
                               G_IMPLEMENT_INTERFACE (GTK_TYPE_SCROLLABLE, scrollable_init))

static double
get_scroll (EmbTableGrid *self)
{
  return round (gtk_adjustment_get_value (
      emb_scrollable_get_adjustment (EMB_SCROLLABLE (self), GTK_ORIENTATION_VERTICAL)));
}

static double
get_row_top (EmbTableGrid *self, guint32 position)
{
  return self->header_height + (double) position * self->row_height - get_scroll (self);
}

static void
measure_row_height (EmbTableGrid *self)
{
  g_autoptr (PangoLayout) layout = gtk_widget_create_pango_layout (GTK_WIDGET (self), "Ag");

  pango_layout_get_pixel_size (layout, NULL, &self->row_height);
  self->row_height += 2 * ROW_PADDING;
}

static gsize
count_rows_in (EmbTableGrid *self, int height)
{
  return MIN ((gsize) MAX (height, 0) / self->row_height + 2, self->n_rows);
}

static void
show_selection (EmbTableGrid *self, const Row *row)
{
  gboolean is_selected = row->position == self->selected && row->position != EMB_NO_ROW;

  if (is_selected == ((gtk_widget_get_state_flags (row->widget) & GTK_STATE_FLAG_SELECTED) != 0))
    return;
  if (is_selected)
    gtk_widget_set_state_flags (row->widget, GTK_STATE_FLAG_SELECTED, FALSE);
  else
    gtk_widget_unset_state_flags (row->widget, GTK_STATE_FLAG_SELECTED);
  gtk_accessible_update_state (GTK_ACCESSIBLE (row->widget), GTK_ACCESSIBLE_STATE_SELECTED, is_selected, -1);
}

static Row *
fill_row (EmbTableGrid *self, guint32 position)
{
  Row *row = &self->rows.at[position % self->rows.len];
  GtkWidget *cell = gtk_widget_get_first_child (row->widget);

  if (row->position == position)
    return row;
  row->position = position;
  for (guint i = 0; i < self->columns.len; i++)
    if (self->columns.at[i].title != NULL)
      {
        self->funcs->fill (self->owner, EMB_TABLE_CELL (cell), position, i);
        cell = gtk_widget_get_next_sibling (cell);
      }
  gtk_accessible_update_relation (GTK_ACCESSIBLE (row->widget), GTK_ACCESSIBLE_RELATION_ROW_INDEX,
                                  (int) MIN (position + 1, G_MAXINT), -1);
  show_selection (self, row);
  return row;
}

static void
forget_rows (EmbTableGrid *self)
{
  for (gsize i = 0; i < self->rows.len; i++)
    self->rows.at[i].position = EMB_NO_ROW;
  gtk_widget_queue_allocate (GTK_WIDGET (self));
}

static void
measure_row (GtkWidget *row, GtkOrientation orientation, int for_size, int *minimum, int *natural,
             int *minimum_baseline, int *natural_baseline)
{
  *minimum = *natural = 0;
}

static void
allocate_row (GtkWidget *row, int width, int height, int baseline)
{
  emb_table_header_allocate_cells (EMB_TABLE_GRID (gtk_widget_get_parent (row))->header, row, height);
}

/* There are enough for the whole window, since none can be added in the middle of a layout. */
static void
add_rows (gpointer data)
{
  EmbTableGrid *self = data;
  GtkRoot *root = gtk_widget_get_root (data);

  g_clear_handle_id (&self->growth, g_source_remove);
  measure_row_height (self);
  while (root != NULL && self->rows.len < count_rows_in (self, gtk_widget_get_height (GTK_WIDGET (root))))
    {
      GtkWidget *row = g_object_new (GTK_TYPE_BOX, "css-name", "tablerow", "accessible-role",
                                     GTK_ACCESSIBLE_ROLE_ROW, NULL);

      gtk_widget_set_layout_manager (row, gtk_custom_layout_new (NULL, measure_row, allocate_row));
      for (guint i = 0; i < self->columns.len; i++)
        if (self->columns.at[i].title != NULL)
          gtk_box_append (GTK_BOX (row), emb_table_cell_new (self->columns.at[i].unit));
      gtk_accessible_update_relation (GTK_ACCESSIBLE (row), GTK_ACCESSIBLE_RELATION_LABELLED_BY,
                                      gtk_widget_get_first_child (row), NULL, -1);
      gtk_widget_insert_before (row, data, GTK_WIDGET (self->header));
      emb_column_append (&self->rows, (Row){ row });
    }
  forget_rows (self);
}

/* A row next to those in sight is just brought in, and one further away is centred. */
static double
find_scroll (EmbTableGrid *self, double page)
{
  double scroll = get_scroll (self), top = (double) self->wanted * self->row_height;

  if (self->wanted >= self->n_rows)
    return scroll;
  if (top < scroll - page || top > scroll + 2 * page)
    return top - (page - self->row_height) / 2;
  return MIN (MAX (scroll, top + self->row_height - page), top);
}

static void
scrolled (EmbScrollable *self)
{
  gtk_widget_queue_allocate (GTK_WIDGET (self));
}

static void
emb_table_grid_size_allocate (GtkWidget *widget, int width, int height, int baseline)
{
  EmbTableGrid *self = EMB_TABLE_GRID (widget);
  EmbScrollable *scrollable = EMB_SCROLLABLE (widget);
  GtkAdjustment *sideways = emb_scrollable_get_adjustment (scrollable, GTK_ORIENTATION_HORIZONTAL);
  int full_width, page, left;
  guint32 first;
  gsize n_shown;

  if (self->header == NULL)
    return;
  measure_row_height (self);
  gtk_widget_measure (GTK_WIDGET (self->header), GTK_ORIENTATION_HORIZONTAL, -1, &full_width, NULL, NULL,
                      NULL);
  gtk_widget_measure (GTK_WIDGET (self->header), GTK_ORIENTATION_VERTICAL, -1, &self->header_height, NULL,
                      NULL, NULL);
  full_width = MAX (full_width, width);
  page = MAX (height - self->header_height, 0);
  emb_scrollable_configure (scrollable, GTK_ORIENTATION_HORIZONTAL, gtk_adjustment_get_value (sideways),
                            full_width, self->row_height, width);
  emb_scrollable_configure (scrollable, GTK_ORIENTATION_VERTICAL, find_scroll (self, page),
                            (double) self->n_rows * self->row_height, self->row_height, page);
  self->wanted = EMB_NO_ROW;
  left = -(int) gtk_adjustment_get_value (sideways);
  gtk_widget_size_allocate (GTK_WIDGET (self->header),
                            &(GtkAllocation){ left, 0, full_width, self->header_height }, -1);

  first = (guint32) (get_scroll (self) / self->row_height);
  n_shown = MIN (count_rows_in (self, page), self->n_rows - first);
  if (n_shown > self->rows.len && self->growth == 0)
    self->growth = g_idle_add_once (add_rows, self);
  for (gsize i = 0; i < self->rows.len; i++)
    {
      GtkWidget *row = self->rows.at[(first + i) % self->rows.len].widget;

      gtk_widget_set_child_visible (row, i < n_shown);
      if (i >= n_shown)
        continue;
      fill_row (self, first + i);
      gtk_widget_measure (row, GTK_ORIENTATION_HORIZONTAL, -1, NULL, NULL, NULL, NULL);
      gtk_widget_size_allocate (
          row, &(GtkAllocation){ left, (int) get_row_top (self, first + i), full_width, self->row_height },
          -1);
    }
}

static void
emb_table_grid_snapshot (GtkWidget *widget, GtkSnapshot *snapshot)
{
  EmbTableGrid *self = EMB_TABLE_GRID (widget);

  if (self->header == NULL)
    return;
  gtk_snapshot_push_clip (snapshot,
                          &GRAPHENE_RECT_INIT (0, self->header_height, gtk_widget_get_width (widget),
                                               gtk_widget_get_height (widget)));
  for (gsize i = 0; i < self->rows.len; i++)
    gtk_widget_snapshot_child (widget, self->rows.at[i].widget, snapshot);
  gtk_snapshot_pop (snapshot);
  gtk_widget_snapshot_child (widget, GTK_WIDGET (self->header), snapshot);
}

/* The focus stays on the grid, so a screen reader is told the row. */
static void
announce (EmbTableGrid *self, guint32 position)
{
  GtkWidget *row = fill_row (self, position)->widget;
  g_autoptr (GString) text = g_string_new (NULL);

  for (GtkWidget *cell = gtk_widget_get_first_child (row); cell != NULL;
       cell = gtk_widget_get_next_sibling (cell))
    g_string_append_printf (text, "%s%s", text->len > 0 ? ", " : "",
                            emb_table_cell_get_text (EMB_TABLE_CELL (cell)));
  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION, text->str, -1);
  gtk_accessible_update_relation (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_RELATION_ACTIVE_DESCENDANT, row, -1);
}

static void
choose (EmbTableGrid *self, double wanted)
{
  guint32 position = (guint32) CLAMP (wanted, 0, self->n_rows - 1);

  emb_table_grid_set_selected (self, position);
  emb_table_grid_scroll_to (self, position);
  announce (self, position);
  self->funcs->selected (self->owner, position);
}

static void
on_pressed (EmbTableGrid *self, int n_presses, double x, double y, GtkGestureSingle *gesture)
{
  GtkWidget *widget = GTK_WIDGET (self), *cell = gtk_widget_pick (widget, x, y, GTK_PICK_DEFAULT);
  double position = floor ((y - get_row_top (self, 0)) / MAX (self->row_height, 1)), cell_x;
  guint button = gtk_gesture_single_get_current_button (gesture);

  if (y < self->header_height)
    return;
  gtk_widget_grab_focus (widget);
  if (position >= self->n_rows || self->rows.len == 0)
    return;

  if (button == GDK_BUTTON_PRIMARY && EMB_IS_TABLE_CELL (cell)
      && gtk_widget_translate_coordinates (widget, cell, x, y, &cell_x, NULL)
      && emb_table_cell_has_arrow_at (EMB_TABLE_CELL (cell), cell_x))
    self->funcs->toggled (self->owner, (guint32) position);
  else if (button == GDK_BUTTON_PRIMARY && n_presses == 2 && position == self->selected)
    self->funcs->activated (self->owner, self->selected);
  else if (button == GDK_BUTTON_PRIMARY || button == GDK_BUTTON_SECONDARY)
    choose (self, position);
  if (button == GDK_BUTTON_SECONDARY)
    self->funcs->menu (self->owner, x, y);
}

static gboolean
on_key_pressed (EmbTableGrid *self, guint keyval, guint keycode, GdkModifierType modifiers)
{
  int height = gtk_widget_get_height (GTK_WIDGET (self));
  gboolean has_selection = self->selected < self->n_rows;
  double position, page;

  if (self->rows.len == 0 || self->n_rows == 0 || (modifiers & GDK_ALT_MASK) != 0)
    return FALSE;
  position = has_selection ? self->selected : ceil (get_scroll (self) / self->row_height);
  page = MAX (floor ((double) (height - self->header_height) / self->row_height) - 1, 1);

  if (keyval == GDK_KEY_Up || keyval == GDK_KEY_Down)
    choose (self, position + (keyval == GDK_KEY_Up ? -has_selection : has_selection));
  else if (keyval == GDK_KEY_Page_Up || keyval == GDK_KEY_Page_Down)
    choose (self, position + (keyval == GDK_KEY_Page_Up ? -page : page));
  else if (keyval == GDK_KEY_Home || keyval == GDK_KEY_End)
    choose (self, keyval == GDK_KEY_Home ? 0 : self->n_rows);
  else if (keyval == GDK_KEY_space)
    choose (self, position);
  else if (keyval == GDK_KEY_Return || keyval == GDK_KEY_KP_Enter)
    self->funcs->activated (self->owner, (guint32) MIN (position, self->n_rows - 1));
  else if (has_selection && (keyval == GDK_KEY_Menu || (keyval == GDK_KEY_F10 && modifiers & GDK_SHIFT_MASK)))
    self->funcs->menu (self->owner, gtk_widget_get_width (GTK_WIDGET (self)) / 3.0,
                       CLAMP (get_row_top (self, self->selected + 1), 0, height));
  else
    return FALSE;
  return TRUE;
}

static void
remove_columns (EmbTableGrid *self)
{
  gtk_accessible_reset_relation (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_RELATION_ACTIVE_DESCENDANT);
  for (GtkWidget *child; (child = gtk_widget_get_first_child (GTK_WIDGET (self))) != NULL;)
    gtk_widget_unparent (child);
  self->header = NULL;
  emb_column_clear (&self->rows);
  emb_column_clear (&self->columns);
}

static void
emb_table_grid_dispose (GObject *object)
{
  EmbTableGrid *self = EMB_TABLE_GRID (object);

  if (self->header != NULL)
    remove_columns (self);
  g_clear_handle_id (&self->growth, g_source_remove);
  G_OBJECT_CLASS (emb_table_grid_parent_class)->dispose (object);
}

static void
emb_table_grid_measure (GtkWidget *widget, GtkOrientation orientation, int for_size, int *minimum,
                        int *natural, int *minimum_baseline, int *natural_baseline)
{
  EmbTableGrid *self = EMB_TABLE_GRID (widget);

  if (self->header != NULL)
    gtk_widget_measure (GTK_WIDGET (self->header), orientation, -1, minimum, natural, NULL, NULL);
}

static void
emb_table_grid_class_init (EmbTableGridClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (class);

  G_OBJECT_CLASS (class)->dispose = emb_table_grid_dispose;
  EMB_SCROLLABLE_CLASS (class)->scrolled = scrolled;
  widget_class->measure = emb_table_grid_measure;
  widget_class->size_allocate = emb_table_grid_size_allocate;
  widget_class->snapshot = emb_table_grid_snapshot;
  gtk_widget_class_set_css_name (widget_class, "tablegrid");
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_GRID);
}

static void
emb_table_grid_init (EmbTableGrid *self)
{
  GtkEventController *click = g_object_new (GTK_TYPE_GESTURE_CLICK, "button", 0, NULL);
  GtkEventController *keys = gtk_event_controller_key_new ();

  self->selected = self->wanted = EMB_NO_ROW;
  g_object_set (self, "focusable", TRUE, "overflow", GTK_OVERFLOW_HIDDEN, NULL);
  g_signal_connect_swapped (click, "pressed", G_CALLBACK (on_pressed), self);
  g_signal_connect_swapped (keys, "key-pressed", G_CALLBACK (on_key_pressed), self);
  gtk_widget_add_controller (GTK_WIDGET (self), click);
  gtk_widget_add_controller (GTK_WIDGET (self), keys);
}

EmbTableGrid *
emb_table_grid_new (const EmbTableGridFuncs *funcs, gpointer owner)
{
  EmbTableGrid *self = g_object_new (EMB_TYPE_TABLE_GRID, NULL);

  self->funcs = funcs;
  self->owner = owner;
  return self;
}

static gboolean
has_columns_of (EmbTableGrid *self, const EmbSheet *sheet)
{
  if (self->header == NULL || self->columns.len != sheet->n_columns
      || self->is_tree != (sheet->funcs->get_parent != NULL))
    return FALSE;
  for (guint i = 0; i < sheet->n_columns; i++)
    if (self->columns.at[i].title != sheet->columns[i].title
        || self->columns.at[i].tip != sheet->columns[i].tip
        || self->columns.at[i].unit != sheet->columns[i].unit)
      return FALSE;
  return TRUE;
}

static void
on_resized (EmbTableGrid *self)
{
  for (gsize i = 0; i < self->rows.len; i++)
    gtk_widget_queue_allocate (self->rows.at[i].widget);
}

void
emb_table_grid_set_content (EmbTableGrid *self, EmbSheet *sheet, guint32 n_rows, gboolean is_sortable)
{
  if (!has_columns_of (self, sheet))
    {
      remove_columns (self);
      emb_column_extend (&self->columns, sheet->columns, sheet->n_columns);
      self->is_tree = sheet->funcs->get_parent != NULL;
      self->header = emb_table_header_new (sheet, is_sortable);
      g_signal_connect_swapped (self->header, "title-clicked", G_CALLBACK (self->funcs->sorted), self->owner);
      g_signal_connect_swapped (self->header, "resized", G_CALLBACK (on_resized), self);
      gtk_widget_set_parent (GTK_WIDGET (self->header), GTK_WIDGET (self));
    }
  self->n_rows = n_rows;
  gtk_accessible_update_relation (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_RELATION_ROW_COUNT,
                                  (int) MIN (n_rows, G_MAXINT), -1);
  add_rows (self);

  /* A scroll bar may come or go, which GTK 4.8 can lay out only as part of the whole window. */
  gtk_widget_queue_resize (GTK_WIDGET (self));
}

EmbTableHeader *
emb_table_grid_get_header (EmbTableGrid *self)
{
  return self->header;
}

guint32
emb_table_grid_get_selected (EmbTableGrid *self)
{
  return self->selected;
}

void
emb_table_grid_set_selected (EmbTableGrid *self, guint32 position)
{
  self->selected = position;
  for (gsize i = 0; i < self->rows.len; i++)
    show_selection (self, &self->rows.at[i]);
}

void
emb_table_grid_scroll_to (EmbTableGrid *self, guint32 position)
{
  if (position == EMB_NO_ROW)
    return;
  self->wanted = position;
  gtk_widget_queue_allocate (GTK_WIDGET (self));
}
