#include "app/emb-table-view.h"

#include <glib/gi18n.h>

#include "app/emb-blank-list.h"
#include "app/emb-table-cell.h"
#include "app/emb-table-columns.h"
#include "app/emb-widgets.h"

/* GTK keeps a list's height in an int. */
#define MAX_SHOWN_ROWS 50000000
#define MAX_COPIED_ROWS 100000
#define MAX_ROWS_WITHOUT_WORKER 2000
#define MAX_OPENED_AT_ONCE 64
#define MAX_OPENED_BELOW 20000

/* The selected row, in a form that outlasts its sheet. */
typedef struct
{
  gboolean is_set;
  guint64 id, key;
  guint32 position; /* where it was last seen */
} Mark;

struct _EmbTableView
{
  GtkWidget parent_instance;
  GtkColumnView *view;
  GtkWidget *empty_label, *menu;
  EmbBlankList *list;
  GtkSingleSelection *selection;
  GHashTable *cells; /* from each EmbTableCell to its GtkListItem */
  gboolean is_sortable;
  gboolean is_updating; /* what GTK reports is not the user's doing */

  EmbSheet *sheet, *next_sheet;
  EmbOrder order;
  EmbArrangement arrangement;
  Mark mark;
  gboolean scrolls_to_mark;
  GCancellable *job; /* NULL while no worker runs */
  gboolean is_outdated;
};

G_DEFINE_FINAL_TYPE (EmbTableView, emb_table_view, GTK_TYPE_WIDGET)

enum
{
  ROW_SELECTED,
  ROW_ACTIVATED,
  ROW_MENU,
  N_SIGNALS
};

static guint signals[N_SIGNALS];

static void arrange (EmbTableView *self);

static guint32
get_position (EmbTableView *self, gpointer cell)
{
  GtkListItem *item = g_hash_table_lookup (self->cells, cell);

  return item != NULL ? gtk_list_item_get_position (item) : EMB_NO_ROW;
}

static gboolean
is_open_at (EmbTableView *self, guint32 position)
{
  guint32 next = emb_order_get_row (&self->order, position + 1);

  return next != EMB_NO_ROW
         && emb_sheet_get_parent (self->sheet, next) == emb_order_get_row (&self->order, position);
}

static void
fill_cell (gpointer cell, gpointer item, gpointer data)
{
  EmbTableView *self = data;
  guint32 position = gtk_list_item_get_position (item);
  guint32 row = emb_order_get_row (&self->order, position);
  guint column = GPOINTER_TO_UINT (g_object_get_data (cell, "column"));
  g_auto (EmbCell) content = { 0 };

  if (row == EMB_NO_ROW)
    return;
  content = emb_sheet_get_label (self->sheet, row, column);
  emb_table_cell_show (cell, &content);
  if (column == emb_sheet_get_tree_column (self->sheet))
    emb_table_cell_show_branch (cell, emb_sheet_get_depth (self->sheet, row),
                                emb_sheet_has_children (self->sheet, row), is_open_at (self, position));
}

static void
set_branch (EmbTableView *self, const EmbSheet *sheet, guint32 row, gboolean is_open)
{
  emb_map_set (&self->arrangement.branches, emb_sheet_get_key (sheet, row),
               is_open ? EMB_BRANCH_OPEN : EMB_BRANCH_CLOSED);
}

/* Opening goes on through rows that have one child only. */
static void
toggle_at (EmbTableView *self, guint32 position)
{
  const EmbSheet *sheet = self->sheet;
  guint32 row = emb_order_get_row (&self->order, position);
  gboolean opens = !is_open_at (self, position);

  for (guint i = 0; row != EMB_NO_ROW && emb_sheet_has_children (sheet, row) && i < MAX_OPENED_AT_ONCE; i++)
    {
      set_branch (self, sheet, row, opens);
      row = sheet->first_child.at[row];
      if (!opens || sheet->next_sibling.at[row] != EMB_NO_ROW)
        break;
    }
  arrange (self);
}

static void
on_toggled (EmbTableView *self, EmbTableCell *cell)
{
  toggle_at (self, get_position (self, cell));
}

static void
on_setup (GtkListItemFactory *factory, GtkListItem *item, EmbTableView *self)
{
  guint column = emb_table_columns_get_index (factory);
  GtkWidget *cell = emb_table_cell_new (self->sheet->columns[column].unit,
                                        column == emb_sheet_get_tree_column (self->sheet));

  g_object_set_data (G_OBJECT (cell), "column", GUINT_TO_POINTER (column));
  g_signal_connect_object (cell, "toggled", G_CALLBACK (on_toggled), self, G_CONNECT_SWAPPED);
  gtk_list_item_set_child (item, cell);
}

static void
on_bind (GtkListItemFactory *factory, GtkListItem *item, EmbTableView *self)
{
  g_hash_table_insert (self->cells, gtk_list_item_get_child (item), item);
  fill_cell (gtk_list_item_get_child (item), item, self);
}

static void
on_unbind (GtkListItemFactory *factory, GtkListItem *item, EmbTableView *self)
{
  g_hash_table_remove (self->cells, gtk_list_item_get_child (item));
}

static void
build_columns (EmbTableView *self)
{
  GListModel *columns = gtk_column_view_get_columns (self->view);

  emb_table_columns_build (self->view, self->sheet, self->is_sortable);
  for (guint i = 0; i < g_list_model_get_n_items (columns); i++)
    {
      g_autoptr (GtkColumnViewColumn) column = g_list_model_get_item (columns, i);
      GtkListItemFactory *factory = gtk_column_view_column_get_factory (column);

      g_signal_connect_object (factory, "setup", G_CALLBACK (on_setup), self, 0);
      g_signal_connect_object (factory, "bind", G_CALLBACK (on_bind), self, 0);
      g_signal_connect_object (factory, "unbind", G_CALLBACK (on_unbind), self, 0);
    }
}

static void
scroll_to (EmbTableView *self, guint32 position)
{
  if (position < g_list_model_get_n_items (G_LIST_MODEL (self->list)))
    gtk_widget_activate_action (gtk_widget_get_last_child (GTK_WIDGET (self->view)), "list.scroll-to-item",
                                "u", position);
}

typedef struct
{
  EmbSheet *sheet;
  EmbArrangement arrangement;
  Mark mark;
  EmbOrder order;
} Job;

static void
job_free (gpointer data)
{
  Job *job = data;

  emb_sheet_unref (job->sheet);
  emb_arrangement_clear (&job->arrangement);
  emb_order_clear (&job->order);
  g_free (job);
}

static void
find_mark (Mark *mark, const EmbOrder *order, const EmbSheet *sheet)
{
  mark->position =
      mark->is_set ? emb_order_find (order, sheet, mark->id, mark->key, mark->position) : EMB_NO_ROW;
}

static void
run_job (Job *job, GCancellable *cancellable)
{
  job->order = emb_sheet_arrange (job->sheet, &job->arrangement, cancellable);
  find_mark (&job->mark, &job->order, job->sheet);
}

static void
show_job (EmbTableView *self, Job *job)
{
  g_autoptr (EmbSheet) previous = self->sheet;
  gboolean needs_columns = previous == NULL || !emb_table_columns_fit (previous, job->sheet);
  gboolean is_descending;

  self->is_updating = TRUE;
  if (needs_columns)
    emb_blank_list_set_length (self->list, 0);
  self->sheet = emb_sheet_ref (job->sheet);
  emb_order_clear (&self->order);
  self->order = job->order;
  job->order = (EmbOrder){ 0 };
  if (needs_columns)
    build_columns (self);
  if (emb_table_columns_get_sort (self->view, &is_descending) != job->arrangement.column
      || is_descending != job->arrangement.is_descending)
    emb_table_columns_set_sort (self->view, job->arrangement.column, job->arrangement.is_descending);
  g_hash_table_foreach (self->cells, fill_cell, self);
  emb_blank_list_set_length (self->list, MIN (self->order.n_rows, MAX_SHOWN_ROWS));

  /* The user may have moved on while the worker ran. */
  if (self->mark.is_set == job->mark.is_set && self->mark.key == job->mark.key)
    self->mark = job->mark;
  else
    find_mark (&self->mark, &self->order, self->sheet);
  gtk_single_selection_set_selected (self->selection, self->mark.position);
  if (self->scrolls_to_mark)
    scroll_to (self, self->mark.position);
  self->scrolls_to_mark &= self->is_outdated;
  gtk_widget_set_visible (self->empty_label, self->order.n_rows == 0);
  gtk_label_set_text (GTK_LABEL (self->empty_label),
                      self->sheet->n_rows > 0 ? _ ("No rows match the search")
                                              : g_object_get_data (G_OBJECT (self->empty_label), "text"));
  self->is_updating = FALSE;
}

static void
run_in_thread (GTask *task, gpointer source, gpointer job, GCancellable *cancellable)
{
  run_job (job, cancellable);
  g_task_return_boolean (task, TRUE);
}

static void
on_job_done (GObject *source, GAsyncResult *task, gpointer unused)
{
  EmbTableView *self = EMB_TABLE_VIEW (source);

  g_clear_object (&self->job);
  if (g_task_propagate_boolean (G_TASK (task), NULL))
    show_job (self, g_task_get_task_data (G_TASK (task)));
  if (self->is_outdated)
    arrange (self);
}

/* A running worker may finish, or nothing would show during a recording. */
static void
arrange (EmbTableView *self)
{
  const EmbSheet *sheet = self->next_sheet;
  g_autoptr (GTask) task = NULL;
  gboolean is_as_given;
  Job *job;

  self->is_outdated = self->job != NULL;
  if (self->job != NULL || sheet == NULL)
    return;
  job = g_new0 (Job, 1);
  *job = (Job){ emb_sheet_ref (self->next_sheet), emb_arrangement_copy (&self->arrangement), self->mark };
  is_as_given = self->arrangement.column == EMB_NO_COLUMN && self->arrangement.search == NULL
                && sheet->funcs->get_parent == NULL;
  if (sheet->n_rows <= MAX_ROWS_WITHOUT_WORKER
      || (is_as_given
          && (!self->mark.is_set
              || (self->mark.position < sheet->n_rows
                  && emb_sheet_get_key (sheet, self->mark.position) == self->mark.key))))
    {
      run_job (job, NULL);
      show_job (self, job);
      job_free (job);
      return;
    }
  self->job = g_cancellable_new ();
  task = g_task_new (self, self->job, on_job_done, NULL);
  g_task_set_task_data (task, job, job_free);
  g_task_run_in_thread (task, run_in_thread);
}

static void
on_sort_changed (EmbTableView *self)
{
  gboolean is_descending;
  guint column;

  if (self->is_updating || self->next_sheet == NULL)
    return;
  column = emb_table_columns_get_sort (self->view, &is_descending);
  if (column != self->arrangement.column && column != EMB_NO_COLUMN)
    is_descending = self->sheet->columns[column].unit > EMB_AS_ID;
  emb_table_view_sort_by (self, column, is_descending);
  scroll_to (self, 0);
}

static void
set_mark (EmbTableView *self, const EmbSheet *sheet, guint32 row, guint32 position)
{
  self->mark = (Mark){ .position = EMB_NO_ROW };
  if (row < sheet->n_rows)
    self->mark = (Mark){ TRUE, emb_sheet_get_id (sheet, row), emb_sheet_get_key (sheet, row), position };
}

static void
on_selected (EmbTableView *self)
{
  guint32 row = emb_table_view_get_selected (self);

  if (self->is_updating || row == EMB_NO_ROW)
    return;
  set_mark (self, self->sheet, row, gtk_single_selection_get_selected (self->selection));
  g_signal_emit (self, signals[ROW_SELECTED], 0, row);
}

static void
on_activate (EmbTableView *self, guint position)
{
  g_signal_emit (self, signals[ROW_ACTIVATED], 0, emb_order_get_row (&self->order, position));
}

static void
copy_row (GtkWidget *widget, const char *action, GVariant *parameter)
{
  EmbTableView *self = EMB_TABLE_VIEW (widget);
  guint32 row = emb_table_view_get_selected (self);
  g_autoptr (GString) text = g_string_new (NULL);

  if (row == EMB_NO_ROW)
    return;
  for (guint i = 0; i < self->sheet->n_columns; i++)
    if (self->sheet->columns[i].title != NULL)
      {
        g_auto (EmbCell) cell = emb_sheet_get_label (self->sheet, row, i);

        g_string_append_printf (text, "\t%s", cell.label);
      }
  gdk_clipboard_set_text (gtk_widget_get_clipboard (widget), text->str + 1);
}

static void
copy_table (GtkWidget *widget, const char *action, GVariant *parameter)
{
  EmbTableView *self = EMB_TABLE_VIEW (widget);
  char *text = NULL;
  size_t size;
  FILE *out;

  if (self->sheet == NULL || (out = open_memstream (&text, &size)) == NULL)
    return;
  emb_sheet_write_rows (self->sheet, self->order.rows.at, MIN (self->order.n_rows, MAX_COPIED_ROWS),
                        EMB_TABLE_TEXT, out, NULL);
  fclose (out);
  gdk_clipboard_set_text (gtk_widget_get_clipboard (widget), text);
  free (text);
}

static void
show_menu (EmbTableView *self, double x, double y)
{
  g_autoptr (GMenu) menu = g_menu_new ();
  g_autoptr (GMenu) copying = g_menu_new ();

  g_signal_emit (self, signals[ROW_MENU], 0, emb_table_view_get_selected (self), menu);
  g_menu_append (copying, _ ("_Copy Row"), "table.copy-row");
  g_menu_append (copying,
                 self->order.n_rows > MAX_COPIED_ROWS ? _ ("Copy _First 100,000 Rows") : _ ("Copy _Table"),
                 "table.copy-table");
  g_menu_append_section (menu, NULL, G_MENU_MODEL (copying));
  gtk_popover_menu_set_menu_model (GTK_POPOVER_MENU (self->menu), G_MENU_MODEL (menu));
  gtk_popover_set_pointing_to (GTK_POPOVER (self->menu), &(GdkRectangle){ (int) x, (int) y, 1, 1 });
  gtk_popover_popup (GTK_POPOVER (self->menu));
}

static void
on_secondary_press (EmbTableView *self, int n_presses, double x, double y)
{
  GtkWidget *picked = gtk_widget_pick (GTK_WIDGET (self), x, y, GTK_PICK_DEFAULT);
  GtkWidget *cell = picked != NULL ? gtk_widget_get_ancestor (picked, EMB_TYPE_TABLE_CELL) : NULL;

  if (get_position (self, cell) == EMB_NO_ROW)
    return;
  gtk_single_selection_set_selected (self->selection, get_position (self, cell));
  show_menu (self, x, y);
}

static void
show_menu_at_selection (GtkWidget *widget, const char *action, GVariant *parameter)
{
  EmbTableView *self = EMB_TABLE_VIEW (widget);
  GtkWidget *focus = gtk_root_get_focus (gtk_widget_get_root (widget));
  graphene_rect_t bounds;

  if (emb_table_view_get_selected (self) != EMB_NO_ROW && gtk_widget_compute_bounds (focus, widget, &bounds))
    show_menu (self, bounds.origin.x + bounds.size.width / 3, bounds.origin.y + bounds.size.height);
}

/* Level by level, so it is the deepest that stay closed if there are too many. */
static void
open_all_below (EmbTableView *self, guint32 top)
{
  const EmbSheet *sheet = self->sheet;
  EmbColumn32 rows = { 0 };

  emb_column_append (&rows, top);
  for (gsize i = 0; i < MIN (rows.len, MAX_OPENED_BELOW); i++)
    {
      set_branch (self, sheet, rows.at[i], TRUE);
      for (guint32 row = sheet->first_child.at[rows.at[i]]; row != EMB_NO_ROW;
           row = sheet->next_sibling.at[row])
        if (emb_sheet_has_children (sheet, row))
          emb_column_append (&rows, row);
    }
  emb_column_clear (&rows);
  arrange (self);
}

/* A table that got the focus before its rows came has it on the scrolled window, where arrows do nothing. */
static gboolean
enter_rows (EmbTableView *self, guint keyval)
{
  gboolean is_selected = emb_table_view_get_selected (self) != EMB_NO_ROW;

  if ((keyval != GDK_KEY_Up && keyval != GDK_KEY_Down) || self->order.n_rows == 0
      || (is_selected && gtk_widget_get_focus_child (GTK_WIDGET (self->view)) != NULL))
    return FALSE;
  if (!is_selected)
    {
      gtk_single_selection_set_selected (self->selection, 0);
      scroll_to (self, 0);
    }
  return gtk_widget_grab_focus (GTK_WIDGET (self));
}

/* Right opens a branch, and * all below it. Left closes it, or goes up to the row above it. */
static gboolean
on_key_pressed (EmbTableView *self, guint keyval, guint keycode, GdkModifierType modifiers)
{
  guint32 position = gtk_single_selection_get_selected (self->selection);
  guint32 row = emb_table_view_get_selected (self);

  if (enter_rows (self, keyval))
    return TRUE;
  if (row == EMB_NO_ROW || self->sheet->funcs->get_parent == NULL)
    return FALSE;
  if (keyval == GDK_KEY_asterisk || keyval == GDK_KEY_KP_Multiply)
    {
      open_all_below (self, row);
      return TRUE;
    }
  if ((keyval != GDK_KEY_Left && keyval != GDK_KEY_Right)
      || (modifiers & gtk_accelerator_get_default_mod_mask ()) != 0)
    return FALSE;
  if (is_open_at (self, position) == (keyval == GDK_KEY_Left))
    toggle_at (self, position);
  else if (keyval == GDK_KEY_Left && emb_sheet_get_parent (self->sheet, row) != EMB_NO_ROW)
    {
      while (emb_order_get_row (&self->order, position) != emb_sheet_get_parent (self->sheet, row))
        position--;
      gtk_single_selection_set_selected (self->selection, position);
      scroll_to (self, position);
      gtk_widget_grab_focus (GTK_WIDGET (self));
    }
  return TRUE;
}

/* The arrow keys go on from the row that has the focus, so that must be the selected one. */
static gboolean
grab_focus (GtkWidget *widget)
{
  EmbTableView *self = EMB_TABLE_VIEW (widget);
  GHashTableIter iter;
  gpointer cell, item;

  g_hash_table_iter_init (&iter, self->cells);
  while (g_hash_table_iter_next (&iter, &cell, &item))
    if (gtk_list_item_get_selected (item))
      return gtk_widget_grab_focus (gtk_widget_get_parent (gtk_widget_get_parent (cell)));
  return gtk_widget_child_focus (GTK_WIDGET (self->view), GTK_DIR_TAB_FORWARD);
}

static void
emb_table_view_dispose (GObject *object)
{
  EmbTableView *self = EMB_TABLE_VIEW (object);

  g_cancellable_cancel (self->job);
  g_clear_pointer (&self->next_sheet, emb_sheet_unref);
  self->is_updating = TRUE;
  for (GtkWidget *child; (child = gtk_widget_get_first_child (GTK_WIDGET (self))) != NULL;)
    gtk_widget_unparent (child);
  G_OBJECT_CLASS (emb_table_view_parent_class)->dispose (object);
}

static void
emb_table_view_finalize (GObject *object)
{
  EmbTableView *self = EMB_TABLE_VIEW (object);

  g_clear_pointer (&self->sheet, emb_sheet_unref);
  emb_order_clear (&self->order);
  emb_arrangement_clear (&self->arrangement);
  g_hash_table_unref (self->cells);
  G_OBJECT_CLASS (emb_table_view_parent_class)->finalize (object);
}

static void
emb_table_view_class_init (EmbTableViewClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (class);

  G_OBJECT_CLASS (class)->dispose = emb_table_view_dispose;
  G_OBJECT_CLASS (class)->finalize = emb_table_view_finalize;
  widget_class->grab_focus = grab_focus;
  gtk_widget_class_set_css_name (widget_class, "tableview");
  gtk_widget_class_set_layout_manager_type (widget_class, GTK_TYPE_BIN_LAYOUT);
  gtk_widget_class_install_action (widget_class, "table.copy-row", NULL, copy_row);
  gtk_widget_class_install_action (widget_class, "table.copy-table", NULL, copy_table);
  gtk_widget_class_install_action (widget_class, "table.menu", NULL, show_menu_at_selection);
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_c, GDK_CONTROL_MASK, "table.copy-row", NULL);
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_c, GDK_CONTROL_MASK | GDK_SHIFT_MASK,
                                       "table.copy-table", NULL);
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_F10, GDK_SHIFT_MASK, "table.menu", NULL);
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_Menu, 0, "table.menu", NULL);

  signals[ROW_SELECTED] = g_signal_new ("row-selected", EMB_TYPE_TABLE_VIEW, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                        NULL, G_TYPE_NONE, 1, G_TYPE_UINT);
  signals[ROW_ACTIVATED] = g_signal_new ("row-activated", EMB_TYPE_TABLE_VIEW, G_SIGNAL_RUN_LAST, 0, NULL,
                                         NULL, NULL, G_TYPE_NONE, 1, G_TYPE_UINT);
  signals[ROW_MENU] = g_signal_new ("row-menu", EMB_TYPE_TABLE_VIEW, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                                    G_TYPE_NONE, 2, G_TYPE_UINT, G_TYPE_MENU);
}

static void
add_controllers (EmbTableView *self)
{
  GtkEventController *click = g_object_new (GTK_TYPE_GESTURE_CLICK, "button", GDK_BUTTON_SECONDARY, NULL);
  GtkEventController *keys =
      g_object_new (GTK_TYPE_EVENT_CONTROLLER_KEY, "propagation-phase", GTK_PHASE_CAPTURE, NULL);

  g_signal_connect_swapped (click, "pressed", G_CALLBACK (on_secondary_press), self);
  g_signal_connect_swapped (keys, "key-pressed", G_CALLBACK (on_key_pressed), self);
  gtk_widget_add_controller (GTK_WIDGET (self), click);
  gtk_widget_add_controller (gtk_widget_get_parent (GTK_WIDGET (self->view)), keys);
  emb_list_make_one_tab_stop (GTK_WIDGET (self->view));
}

static void
emb_table_view_init (EmbTableView *self)
{
  GtkWidget *widget = GTK_WIDGET (self);

  self->is_sortable = TRUE;
  self->arrangement.column = EMB_NO_COLUMN;
  self->cells = g_hash_table_new (NULL, NULL);
  self->list = g_object_new (EMB_TYPE_BLANK_LIST, NULL);
  self->selection = gtk_single_selection_new (G_LIST_MODEL (self->list));
  g_object_set (self->selection, "autoselect", FALSE, "can-unselect", TRUE, NULL);
  self->view = GTK_COLUMN_VIEW (gtk_column_view_new (GTK_SELECTION_MODEL (self->selection)));
  gtk_column_view_set_reorderable (self->view, FALSE);
  self->empty_label = g_object_new (GTK_TYPE_LABEL, "visible", FALSE, "can-target", FALSE, "wrap", TRUE,
                                    "justify", GTK_JUSTIFY_CENTER, NULL);
  gtk_widget_add_css_class (self->empty_label, "dim-label");
  emb_table_view_set_empty_text (self, _ ("Nothing in this selection"));
  self->menu = g_object_new (GTK_TYPE_POPOVER_MENU, "has-arrow", FALSE, "halign", GTK_ALIGN_START, NULL);
  gtk_widget_set_parent (g_object_new (GTK_TYPE_SCROLLED_WINDOW, "child", self->view, NULL), widget);
  gtk_widget_set_parent (self->empty_label, widget);
  gtk_widget_set_parent (self->menu, widget);
  g_object_set (self, "hexpand", TRUE, "vexpand", TRUE, NULL);

  g_signal_connect_object (self->selection, "selection-changed", G_CALLBACK (on_selected), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (gtk_column_view_get_sorter (self->view), "changed", G_CALLBACK (on_sort_changed),
                           self, G_CONNECT_SWAPPED);
  g_signal_connect_swapped (self->view, "activate", G_CALLBACK (on_activate), self);
  add_controllers (self);
}

GtkWidget *
emb_table_view_new (const char *name)
{
  EmbTableView *self = g_object_new (EMB_TYPE_TABLE_VIEW, NULL);

  gtk_accessible_update_property (GTK_ACCESSIBLE (self->view), GTK_ACCESSIBLE_PROPERTY_LABEL, name, -1);
  return GTK_WIDGET (self);
}

void
emb_table_view_set_sortable (EmbTableView *self, gboolean is_sortable)
{
  self->is_sortable = is_sortable;
}

void
emb_table_view_sort_by (EmbTableView *self, guint column, gboolean is_descending)
{
  self->arrangement.column = column;
  self->arrangement.is_descending = is_descending;
  g_cancellable_cancel (self->job);
  arrange (self);
}

void
emb_table_view_set_empty_text (EmbTableView *self, const char *text)
{
  g_object_set_data_full (G_OBJECT (self->empty_label), "text", g_strdup (text), g_free);
  gtk_label_set_text (GTK_LABEL (self->empty_label), text);
}

/* The column of @sheet with the title of the one that is sorted by, wherever it stands now. */
static guint
find_sort_column (EmbTableView *self, const EmbSheet *sheet)
{
  guint column = self->arrangement.column;

  if (self->next_sheet == NULL || column >= self->next_sheet->n_columns
      || (column < sheet->n_columns
          && sheet->columns[column].title == self->next_sheet->columns[column].title))
    return column;
  for (guint i = 0; i < sheet->n_columns; i++)
    if (sheet->columns[i].title == self->next_sheet->columns[column].title)
      return i;
  return EMB_NO_COLUMN;
}

void
emb_table_view_set_sheet (EmbTableView *self, EmbSheet *sheet)
{
  g_autoptr (EmbSheet) previous = self->next_sheet;

  self->arrangement.column = find_sort_column (self, sheet);
  self->next_sheet = emb_sheet_ref (sheet);
  arrange (self);
}

EmbSheet *
emb_table_view_get_sheet (EmbTableView *self)
{
  return self->sheet;
}

void
emb_table_view_search (EmbTableView *self, const char *text)
{
  if (text != NULL && text[0] == '\0')
    text = NULL;
  if (g_strcmp0 (text, self->arrangement.search) == 0)
    return;
  g_free (self->arrangement.search);
  self->arrangement.search = g_strdup (text);
  self->scrolls_to_mark = TRUE;
  scroll_to (self, 0);
  g_cancellable_cancel (self->job);
  arrange (self);
}

guint32
emb_table_view_get_selected (EmbTableView *self)
{
  return emb_order_get_row (&self->order, gtk_single_selection_get_selected (self->selection));
}

void
emb_table_view_select (EmbTableView *self, guint32 row)
{
  const EmbSheet *sheet = self->next_sheet;

  if (sheet == NULL)
    return;
  set_mark (self, sheet, row, row);
  while (row < sheet->n_rows && (row = emb_sheet_get_parent (sheet, row)) != EMB_NO_ROW)
    set_branch (self, sheet, row, TRUE);
  self->scrolls_to_mark = TRUE;
  arrange (self);
}

void
emb_table_view_set_open (EmbTableView *self, guint32 row, gboolean is_open)
{
  set_branch (self, self->next_sheet, row, is_open);
  arrange (self);
}

const EmbArrangement *
emb_table_view_get_arrangement (EmbTableView *self)
{
  return &self->arrangement;
}

const EmbOrder *
emb_table_view_get_order (EmbTableView *self)
{
  return &self->order;
}

gboolean
emb_table_view_is_busy (EmbTableView *self)
{
  return self->job != NULL;
}
