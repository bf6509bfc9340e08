#include "app/emb-counter-view.h"

#include <glib/gi18n.h>

#include "app/emb-counter-list.h"
#include "app/emb-view.h"
#include "app/emb-widgets.h"

typedef enum
{
  COLUMN_EVENT,
  COLUMN_GROUP,
  COLUMN_VALUE,
  COLUMN_BAR,
  COLUMN_COVERAGE,
  COLUMN_METRIC,
  N_COLUMNS
} Column;

static const struct
{
  EmbSplit split;
  const char *name;
} splits[] = {
  { EMB_SPLIT_NONE, N_ ("Total") },        { EMB_SPLIT_CPU, N_ ("CPU") },
  { EMB_SPLIT_CORE, N_ ("Core") },         { EMB_SPLIT_THREAD, N_ ("Thread") },
  { EMB_SPLIT_INTERVAL, N_ ("Interval") },
};

struct _EmbCounterView
{
  GtkBox parent_instance;
  EmbDocument *document;
  GtkColumnView *table;
  GtkBox *split_box;
  GtkToggleButton *split_buttons[G_N_ELEMENTS (splits)];
  GtkColumnViewColumn *columns[N_COLUMNS];
};

G_DEFINE_FINAL_TYPE (EmbCounterView, emb_counter_view, GTK_TYPE_BOX)

static char *
dup_cell_text (const EmbCounterItem *item, Column column)
{
  const EmbModel *model = item->answer->question.model;

  switch (column)
    {
    case COLUMN_EVENT:
      return g_strdup (model->counters.counters.at[item->row->counter].name);
    case COLUMN_GROUP:
      return emb_counter_group_describe (&item->row->group, model);
    case COLUMN_VALUE:
      return emb_counter_row_describe_value (item->row, model, FALSE);
    case COLUMN_COVERAGE:
      return emb_counter_row_describe_coverage (item->row);
    default:
      return emb_counter_row_describe_metric (item->row, model);
    }
}

static void
on_setup (GtkSignalListItemFactory *factory, GtkListItem *cell, gpointer data)
{
  Column column = GPOINTER_TO_INT (data);
  GtkWidget *child;

  if (column == COLUMN_BAR)
    {
      child = g_object_new (GTK_TYPE_PROGRESS_BAR, "valign", GTK_ALIGN_CENTER, NULL);
      gtk_accessible_update_property (GTK_ACCESSIBLE (child), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                      _ ("Share of the event’s largest value"), -1);
    }
  else
    {
      child = emb_label_new ("", "numeric");
      gtk_label_set_single_line_mode (GTK_LABEL (child), TRUE);
      gtk_label_set_ellipsize (GTK_LABEL (child), PANGO_ELLIPSIZE_NONE);
      if (column == COLUMN_EVENT)
        gtk_label_set_width_chars (GTK_LABEL (child), 16);
      if (column == COLUMN_VALUE || column == COLUMN_COVERAGE)
        gtk_label_set_xalign (GTK_LABEL (child), 1);
    }
  gtk_list_item_set_child (cell, child);
}

static void
on_bind (GtkSignalListItemFactory *factory, GtkListItem *cell, gpointer data)
{
  const EmbCounterItem *item = gtk_list_item_get_item (cell);
  GtkWidget *child = gtk_list_item_get_child (cell);
  Column column = GPOINTER_TO_INT (data);
  gboolean is_estimate = column == COLUMN_COVERAGE
                         && item->row->running_ns < item->row->enabled_ns - item->row->enabled_ns / 2000;
  g_autofree char *text = column != COLUMN_BAR ? dup_cell_text (item, column) : NULL;

  g_autofree char *tip = NULL;

  if (column == COLUMN_VALUE)
    tip = emb_counter_row_describe_value (item->row, item->answer->question.model, TRUE);
  else if (is_estimate)
    tip = g_strdup (_ (
        "The counter was shared with other events, so the value is scaled up from this part of the time."));

  if (column == COLUMN_BAR)
    {
      gtk_progress_bar_set_fraction (GTK_PROGRESS_BAR (child), item->share);
      return;
    }
  gtk_label_set_text (GTK_LABEL (child), text);
  gtk_widget_set_tooltip_text (child, tip);
  gtk_widget_set_css_classes (
      child,
      (const char *[]){ "numeric",
                        is_estimate                                                           ? "warning"
                        : item->row->status != EMB_COUNT_COUNTED || column == COLUMN_COVERAGE ? "dim-label"
                                                                                              : NULL,
                        NULL });
}

static double
get_sort_value (const EmbCounterRow *row, Column column)
{
  if (row->status != EMB_COUNT_COUNTED)
    return -(double) row->status;
  if (column == COLUMN_COVERAGE)
    return (double) row->running_ns / (double) MAX (row->enabled_ns, 1);
  return column == COLUMN_VALUE ? row->value : row->metric_value;
}

static gint
compare_items (gconstpointer a, gconstpointer b, gpointer data)
{
  const EmbCounterRow *first = ((const EmbCounterItem *) a)->row, *second = ((const EmbCounterItem *) b)->row;
  const EmbCounter *counters = ((const EmbCounterItem *) a)->answer->question.model->counters.counters.at;
  Column column = GPOINTER_TO_INT (data);

  if (column == COLUMN_EVENT)
    return g_ascii_strcasecmp (counters[first->counter].name, counters[second->counter].name);
  if (column == COLUMN_GROUP)
    return emb_counter_group_compare (&first->group, &second->group);
  if (column == COLUMN_METRIC && first->metric != second->metric)
    return EMB_COMPARE (first->metric, second->metric);
  return EMB_COMPARE (get_sort_value (first, column), get_sort_value (second, column));
}

static void
add_column (EmbCounterView *self, Column column, const char *title)
{
  GtkListItemFactory *factory = gtk_signal_list_item_factory_new ();
  g_autoptr (GtkColumnViewColumn) result = gtk_column_view_column_new (title, factory);
  g_autoptr (GtkCustomSorter) sorter = gtk_custom_sorter_new (compare_items, GINT_TO_POINTER (column), NULL);

  g_signal_connect (factory, "setup", G_CALLBACK (on_setup), GINT_TO_POINTER (column));
  g_signal_connect (factory, "bind", G_CALLBACK (on_bind), GINT_TO_POINTER (column));
  if (column != COLUMN_BAR)
    gtk_column_view_column_set_sorter (result, GTK_SORTER (sorter));
  gtk_column_view_column_set_expand (result, column == COLUMN_METRIC);
  gtk_column_view_column_set_resizable (result, TRUE);
  gtk_column_view_append_column (self->table, result);
  /* A column's title has no alignment of its own. It is a box in the last cell of the header, so far. */
  if (column == COLUMN_VALUE || column == COLUMN_COVERAGE)
    {
      GtkWidget *box = gtk_widget_get_first_child (
          gtk_widget_get_last_child (gtk_widget_get_first_child (GTK_WIDGET (self->table))));

      gtk_widget_set_direction (
          box, gtk_widget_get_default_direction () == GTK_TEXT_DIR_LTR ? GTK_TEXT_DIR_RTL : GTK_TEXT_DIR_LTR);
    }
  self->columns[column] = result;
}

static void
update (EmbCounterView *self)
{
  EmbAnswer *answer = emb_document_get_answer (self->document);
  EmbSplit available = emb_counters_get_splits (answer->question.model);
  g_autoptr (GtkNoSelection) rows =
      gtk_no_selection_new (emb_counter_list_new (answer, gtk_column_view_get_sorter (self->table)));

  gtk_column_view_set_model (self->table, GTK_SELECTION_MODEL (rows));
  gtk_column_view_column_set_visible (self->columns[COLUMN_GROUP], answer->question.split != EMB_SPLIT_NONE);
  gtk_column_view_column_set_visible (self->columns[COLUMN_BAR], answer->question.split != EMB_SPLIT_NONE);
  gtk_widget_set_visible (GTK_WIDGET (self->split_box), available != EMB_SPLIT_NONE);
  for (guint i = 0; i < G_N_ELEMENTS (splits); i++)
    {
      gtk_widget_set_visible (GTK_WIDGET (self->split_buttons[i]), (splits[i].split & ~available) == 0);
      if (splits[i].split == answer->question.split)
        gtk_column_view_column_set_title (self->columns[COLUMN_GROUP], _ (splits[i].name));
    }
}

static void
on_split_toggled (EmbCounterView *self, GtkToggleButton *button)
{
  for (guint i = 0; i < G_N_ELEMENTS (splits); i++)
    if (button == self->split_buttons[i] && gtk_toggle_button_get_active (button))
      emb_document_set_split (self->document, splits[i].split);
}

static void
emb_counter_view_dispose (GObject *object)
{
  EmbCounterView *self = EMB_COUNTER_VIEW (object);

  if (self->document != NULL)
    g_signal_handlers_disconnect_by_data (gtk_column_view_get_sorter (self->table), self);
  g_clear_object (&self->document);
  G_OBJECT_CLASS (emb_counter_view_parent_class)->dispose (object);
}

static void
emb_counter_view_class_init (EmbCounterViewClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (class);

  G_OBJECT_CLASS (class)->dispose = emb_counter_view_dispose;
  gtk_widget_class_set_template_from_resource (widget_class, EMB_RESOURCES "/counter-view.ui");
  gtk_widget_class_bind_template_child (widget_class, EmbCounterView, table);
  gtk_widget_class_bind_template_child (widget_class, EmbCounterView, split_box);
}

static void
emb_counter_view_init (EmbCounterView *self)
{
  const char *titles[N_COLUMNS] = { _ ("Event"), "", _ ("Value"), "", _ ("Counted"), _ ("Derived") };

  gtk_widget_init_template (GTK_WIDGET (self));
  for (Column column = 0; column < N_COLUMNS; column++)
    add_column (self, column, titles[column]);
  for (guint i = 0; i < G_N_ELEMENTS (splits); i++)
    {
      self->split_buttons[i] = g_object_new (GTK_TYPE_TOGGLE_BUTTON, "label", _ (splits[i].name), "active",
                                             i == 0, "has-frame", FALSE, NULL);
      if (i > 0)
        gtk_toggle_button_set_group (self->split_buttons[i], self->split_buttons[0]);
      g_signal_connect_swapped (self->split_buttons[i], "toggled", G_CALLBACK (on_split_toggled), self);
      gtk_box_append (self->split_box, GTK_WIDGET (self->split_buttons[i]));
    }
}

GtkWidget *
emb_counter_view_new (EmbDocument *document)
{
  EmbCounterView *self = g_object_new (EMB_TYPE_COUNTER_VIEW, NULL);

  self->document = g_object_ref (document);
  g_signal_connect_object (document, "answer-changed", G_CALLBACK (update), self, G_CONNECT_SWAPPED);
  g_signal_connect_swapped (gtk_column_view_get_sorter (self->table), "changed", G_CALLBACK (update), self);
  update (self);
  return GTK_WIDGET (self);
}

static gboolean
applies (const EmbAnswer *answer)
{
  return answer->question.model->counters.counters.len > 0;
}

const EmbViewKind emb_view_counters = { "counters", N_ ("Counters"), applies, emb_counter_view_new, NULL };
