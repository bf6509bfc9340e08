/* The table of counters, with the choice of how to split it. */
#include <glib/gi18n.h>

#include "app/emb-table-view.h"
#include "app/emb-view.h"
#include "app/emb-widgets.h"
#include "export/emb-counter-sheet.h"

static const struct
{
  EmbSplit split;
  const char *name;
} splits[] = {
  { EMB_SPLIT_NONE, N_ ("Total") },        { EMB_SPLIT_CPU, N_ ("CPU") },
  { EMB_SPLIT_CORE, N_ ("Core") },         { EMB_SPLIT_THREAD, N_ ("Thread") },
  { EMB_SPLIT_INTERVAL, N_ ("Interval") },
};

#define EMB_TYPE_COUNTER_VIEW (emb_counter_view_get_type ())
G_DECLARE_FINAL_TYPE (EmbCounterView, emb_counter_view, EMB, COUNTER_VIEW, GtkBox)

struct _EmbCounterView
{
  GtkBox parent_instance;
  EmbDocument *document;
  GtkBox *bar;
  GtkToggleButton *split_buttons[G_N_ELEMENTS (splits)];
  EmbTableView *table;
};

G_DEFINE_FINAL_TYPE (EmbCounterView, emb_counter_view, GTK_TYPE_BOX)

static void
update (EmbCounterView *self)
{
  const EmbAnswer *answer = emb_document_get_answer (self->document);
  EmbSplit available = emb_counters_get_splits (answer->question.model);
  const char *title = NULL;
  g_autoptr (EmbSheet) sheet = NULL;

  gtk_widget_set_visible (GTK_WIDGET (self->bar), available != EMB_SPLIT_NONE);
  for (guint i = 1; i < G_N_ELEMENTS (splits); i++)
    {
      gtk_widget_set_visible (GTK_WIDGET (self->split_buttons[i]), (splits[i].split & available) != 0);
      if (splits[i].split == answer->question.split)
        title = splits[i].name;
    }
  sheet = emb_counter_sheet_new (answer->question.model, &answer->counters, title);
  emb_table_view_set_sheet (self->table, sheet);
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
  g_clear_object (&EMB_COUNTER_VIEW (object)->document);
  G_OBJECT_CLASS (emb_counter_view_parent_class)->dispose (object);
}

static void
emb_counter_view_class_init (EmbCounterViewClass *class)
{
  G_OBJECT_CLASS (class)->dispose = emb_counter_view_dispose;
}

static void
emb_counter_view_init (EmbCounterView *self)
{
  self->bar = emb_bar_new ();
  for (guint i = 0; i < G_N_ELEMENTS (splits); i++)
    {
      self->split_buttons[i] = emb_bar_add_choice (self->bar, _ (splits[i].name), self->split_buttons[0]);
      g_signal_connect_swapped (self->split_buttons[i], "toggled", G_CALLBACK (on_split_toggled), self);
    }
  self->table = EMB_TABLE_VIEW (emb_table_view_new (_ ("Counters")));
  gtk_box_append (GTK_BOX (self), GTK_WIDGET (self->bar));
  gtk_box_append (GTK_BOX (self), GTK_WIDGET (self->table));
}

static GtkWidget *
create (EmbDocument *document)
{
  EmbCounterView *self = g_object_new (EMB_TYPE_COUNTER_VIEW, "orientation", GTK_ORIENTATION_VERTICAL, NULL);

  self->document = g_object_ref (document);
  g_signal_connect_object (document, "answer-changed", G_CALLBACK (update), self, G_CONNECT_SWAPPED);
  update (self);
  return GTK_WIDGET (self);
}

static gboolean
applies (const EmbAnswer *answer)
{
  return answer->question.model->counters.counters.len > 0;
}

static void
search (GtkWidget *view, const char *text)
{
  emb_table_view_search (EMB_COUNTER_VIEW (view)->table, text);
}

const EmbViewKind emb_view_counters = { "counters", N_ ("Counters"), applies, create, search };
