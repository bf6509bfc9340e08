#include "app/emb-table-view.h"

#include <glib/gi18n.h>

#include "app/emb-table-grid.h"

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
  EmbTableGrid *grid;
  GtkWidget *empty_label, *menu;
  gboolean is_sortable;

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

static gboolean
is_open_at (EmbTableView *self, guint32 position)
{
  guint32 next = emb_order_get_row (&self->order, position + 1);

  return next != EMB_NO_ROW
         && emb_sheet_get_parent (self->sheet, next) == emb_order_get_row (&self->order, position);
}

static void
fill_cell (gpointer owner, EmbTableCell *cell, guint32 position, guint column)
{
  EmbTableView *self = owner;
  guint32 row = emb_order_get_row (&self->order, position);
  g_auto (EmbCell) content = emb_sheet_get_label (self->sheet, row, column);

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
toggle_at (gpointer owner, guint32 position)
{
  EmbTableView *self = owner;
  const EmbSheet *sheet = self->sheet;
  guint32 row = emb_order_get_row (&self->order, position);
  gboolean opens = !is_open_at (self, position);

  for (guint i = 0; row != EMB_NO_ROW && emb_sheet_has_children (sheet, row) && i < MAX_OPENED_AT_ONCE; i++)
    {
      EmbColumn32 children = { 0 };

      set_branch (self, sheet, row, opens);
      emb_sheet_list_children (sheet, row, &children);
      row = opens && children.len == 1 ? children.at[0] : EMB_NO_ROW;
      emb_column_clear (&children);
    }
  arrange (self);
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

  self->sheet = emb_sheet_ref (job->sheet);
  emb_order_clear (&self->order);
  self->order = job->order;
  job->order = (EmbOrder){ 0 };
  emb_table_grid_set_content (self->grid, self->sheet, self->order.n_rows, self->is_sortable);
  emb_table_header_show_sort (emb_table_grid_get_header (self->grid), job->arrangement.column,
                              job->arrangement.is_descending);

  /* The user may have moved on while the worker ran. */
  if (self->mark.is_set == job->mark.is_set && self->mark.key == job->mark.key)
    self->mark = job->mark;
  else
    find_mark (&self->mark, &self->order, self->sheet);
  emb_table_grid_set_selected (self->grid, self->mark.position);
  if (self->scrolls_to_mark)
    emb_table_grid_scroll_to (self->grid, self->mark.position);
  self->scrolls_to_mark &= self->is_outdated;
  gtk_widget_set_visible (self->empty_label, self->order.n_rows == 0);
  gtk_label_set_text (GTK_LABEL (self->empty_label),
                      self->sheet->n_rows > 0 ? _ ("No rows match the search")
                                              : g_object_get_data (G_OBJECT (self->empty_label), "text"));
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

/* A column first sorts the way that its unit suggests, and then the other way. */
static void
on_sorted (gpointer owner, guint column)
{
  EmbTableView *self = owner;

  emb_table_view_sort_by (self, column,
                          column == self->arrangement.column ? !self->arrangement.is_descending
                                                             : self->sheet->columns[column].unit > EMB_AS_ID);
  emb_table_grid_scroll_to (self->grid, 0);
}

static void
set_mark (EmbTableView *self, const EmbSheet *sheet, guint32 row, guint32 position)
{
  self->mark = (Mark){ .position = EMB_NO_ROW };
  if (row < sheet->n_rows)
    self->mark = (Mark){ TRUE, emb_sheet_get_id (sheet, row), emb_sheet_get_key (sheet, row), position };
}

static void
on_selected (gpointer owner, guint32 position)
{
  EmbTableView *self = owner;
  guint32 row = emb_order_get_row (&self->order, position);

  set_mark (self, self->sheet, row, position);
  g_signal_emit (self, signals[ROW_SELECTED], 0, row);
}

static void
on_activated (gpointer owner, guint32 position)
{
  EmbTableView *self = owner;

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
show_menu (gpointer owner, double x, double y)
{
  EmbTableView *self = owner;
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

/* Level by level, so it is the deepest that stay closed if there are too many. */
static void
open_all_below (EmbTableView *self, guint32 top)
{
  const EmbSheet *sheet = self->sheet;
  EmbColumn32 rows = { 0 };

  emb_column_append (&rows, top);
  for (gsize i = 0, n_opened = 0; i < rows.len && n_opened < MAX_OPENED_BELOW; i++)
    if (emb_sheet_has_children (sheet, rows.at[i]))
      {
        set_branch (self, sheet, rows.at[i], TRUE);
        emb_sheet_list_children (sheet, rows.at[i], &rows);
        n_opened++;
      }
  emb_column_clear (&rows);
  arrange (self);
}

/* Right opens a branch, and * all below it. Left closes it, or goes up to the row above it. */
static gboolean
on_key_pressed (EmbTableView *self, guint keyval, guint keycode, GdkModifierType modifiers)
{
  guint32 position = emb_table_grid_get_selected (self->grid);
  guint32 row = emb_table_view_get_selected (self);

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
      emb_table_grid_set_selected (self->grid, position);
      emb_table_grid_scroll_to (self->grid, position);
      on_selected (self, position);
    }
  return TRUE;
}

static gboolean
grab_focus (GtkWidget *widget)
{
  return gtk_widget_grab_focus (GTK_WIDGET (EMB_TABLE_VIEW (widget)->grid));
}

/* GTK's own would answer Shift+Tab by grabbing the focus again. */
static gboolean
focus (GtkWidget *widget, GtkDirectionType direction)
{
  GtkWidget *child = gtk_widget_get_focus_child (widget);

  return gtk_widget_child_focus (child != NULL ? child : gtk_widget_get_first_child (widget), direction);
}

static void
emb_table_view_dispose (GObject *object)
{
  EmbTableView *self = EMB_TABLE_VIEW (object);

  g_cancellable_cancel (self->job);
  g_clear_pointer (&self->next_sheet, emb_sheet_unref);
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
  G_OBJECT_CLASS (emb_table_view_parent_class)->finalize (object);
}

static void
emb_table_view_class_init (EmbTableViewClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (class);

  G_OBJECT_CLASS (class)->dispose = emb_table_view_dispose;
  G_OBJECT_CLASS (class)->finalize = emb_table_view_finalize;
  widget_class->grab_focus = grab_focus;
  widget_class->focus = focus;
  gtk_widget_class_set_css_name (widget_class, "tableview");
  gtk_widget_class_set_layout_manager_type (widget_class, GTK_TYPE_BIN_LAYOUT);
  gtk_widget_class_install_action (widget_class, "table.copy-row", NULL, copy_row);
  gtk_widget_class_install_action (widget_class, "table.copy-table", NULL, copy_table);
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_c, GDK_CONTROL_MASK, "table.copy-row", NULL);
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_c, GDK_CONTROL_MASK | GDK_SHIFT_MASK,
                                       "table.copy-table", NULL);

  signals[ROW_SELECTED] = g_signal_new ("row-selected", EMB_TYPE_TABLE_VIEW, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                        NULL, G_TYPE_NONE, 1, G_TYPE_UINT);
  signals[ROW_ACTIVATED] = g_signal_new ("row-activated", EMB_TYPE_TABLE_VIEW, G_SIGNAL_RUN_LAST, 0, NULL,
                                         NULL, NULL, G_TYPE_NONE, 1, G_TYPE_UINT);
  signals[ROW_MENU] = g_signal_new ("row-menu", EMB_TYPE_TABLE_VIEW, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                                    G_TYPE_NONE, 2, G_TYPE_UINT, G_TYPE_MENU);
}

static void
emb_table_view_init (EmbTableView *self)
{
  static const EmbTableGridFuncs funcs = { fill_cell, on_selected, on_activated,
                                           toggle_at, on_sorted,   show_menu };
  GtkWidget *widget = GTK_WIDGET (self);
  GtkEventController *keys = gtk_event_controller_key_new ();

  self->is_sortable = TRUE;
  self->arrangement.column = EMB_NO_COLUMN;
  self->grid = emb_table_grid_new (&funcs, self);
  self->empty_label = g_object_new (GTK_TYPE_LABEL, "visible", FALSE, "can-target", FALSE, "wrap", TRUE,
                                    "justify", GTK_JUSTIFY_CENTER, NULL);
  gtk_widget_add_css_class (self->empty_label, "dim-label");
  emb_table_view_set_empty_text (self, _ ("Nothing in this selection"));
  self->menu = g_object_new (GTK_TYPE_POPOVER_MENU, "has-arrow", FALSE, "halign", GTK_ALIGN_START, NULL);
  gtk_widget_set_parent (g_object_new (GTK_TYPE_SCROLLED_WINDOW, "child", self->grid, NULL), widget);
  gtk_widget_set_parent (self->empty_label, widget);
  gtk_widget_set_parent (self->menu, widget);
  g_object_set (self, "hexpand", TRUE, "vexpand", TRUE, NULL);

  g_signal_connect_swapped (keys, "key-pressed", G_CALLBACK (on_key_pressed), self);
  gtk_widget_add_controller (GTK_WIDGET (self->grid), keys);
}

GtkWidget *
emb_table_view_new (const char *name)
{
  EmbTableView *self = g_object_new (EMB_TYPE_TABLE_VIEW, NULL);

  gtk_accessible_update_property (GTK_ACCESSIBLE (self->grid), GTK_ACCESSIBLE_PROPERTY_LABEL, name, -1);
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
  emb_table_grid_scroll_to (self->grid, 0);
  g_cancellable_cancel (self->job);
  arrange (self);
}

guint32
emb_table_view_get_selected (EmbTableView *self)
{
  return emb_order_get_row (&self->order, emb_table_grid_get_selected (self->grid));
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
