#include "app/emb-pick-list.h"

#include "app/emb-widgets.h"

#define LIST_HEIGHT 168

enum
{
  PART_KEY,
  PART_TITLE,
  PART_DETAIL,
  N_PARTS
};

struct _EmbPickList
{
  GtkBox parent_instance;
  GtkWidget *search;
  GtkWidget *view;
  GtkStringList *items; /* the view's */
  GHashTable *picked;
};

G_DEFINE_FINAL_TYPE (EmbPickList, emb_pick_list, GTK_TYPE_BOX)

static guint changed_signal;

static GStrv
dup_parts (gpointer item)
{
  return g_strsplit (gtk_string_object_get_string (item), "\t", N_PARTS);
}

static EmbPickList *
get_owner (gpointer widget)
{
  return EMB_PICK_LIST (gtk_widget_get_ancestor (widget, EMB_TYPE_PICK_LIST));
}

static void
on_toggled (GtkCheckButton *check, GtkListItem *row)
{
  EmbPickList *self = get_owner (check);
  g_auto (GStrv) parts = dup_parts (gtk_list_item_get_item (row));

  if (gtk_check_button_get_active (check))
    g_hash_table_add (self->picked, g_strdup (parts[PART_KEY]));
  else
    g_hash_table_remove (self->picked, parts[PART_KEY]);
  g_signal_emit (self, changed_signal, 0);
}

static void
bind_row (EmbPickList *self, GtkListItem *row)
{
  g_auto (GStrv) parts = dup_parts (gtk_list_item_get_item (row));
  GtkWidget *labels = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 12),
            *title = gtk_label_new (parts[PART_TITLE]);
  GtkWidget *check = g_object_new (GTK_TYPE_CHECK_BUTTON, "child", labels, "active",
                                   g_hash_table_contains (self->picked, parts[PART_KEY]), NULL);

  gtk_box_append (GTK_BOX (labels), title);
  gtk_box_append (GTK_BOX (labels), emb_label_new (parts[PART_DETAIL], "dim-label"));
  gtk_widget_set_margin_start (title, 6);
  gtk_accessible_update_property (GTK_ACCESSIBLE (check), GTK_ACCESSIBLE_PROPERTY_LABEL, parts[PART_TITLE],
                                  GTK_ACCESSIBLE_PROPERTY_DESCRIPTION, parts[PART_DETAIL], -1);
  g_signal_connect (check, "toggled", G_CALLBACK (on_toggled), row);
  gtk_list_item_set_activatable (row, FALSE);
  gtk_list_item_set_child (row, check);
}

static void
emb_pick_list_finalize (GObject *object)
{
  g_hash_table_unref (EMB_PICK_LIST (object)->picked);
  G_OBJECT_CLASS (emb_pick_list_parent_class)->finalize (object);
}

static void
emb_pick_list_class_init (EmbPickListClass *class)
{
  G_OBJECT_CLASS (class)->finalize = emb_pick_list_finalize;
  changed_signal =
      g_signal_new ("changed", EMB_TYPE_PICK_LIST, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
  gtk_widget_class_set_css_name (GTK_WIDGET_CLASS (class), "picklist");
}

static void
emb_pick_list_init (EmbPickList *self)
{
  GtkStringFilter *filter =
      gtk_string_filter_new (gtk_property_expression_new (GTK_TYPE_STRING_OBJECT, NULL, "string"));
  GtkListItemFactory *factory = gtk_signal_list_item_factory_new ();

  self->picked = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  self->items = gtk_string_list_new (NULL);
  self->search = gtk_search_entry_new ();
  g_object_bind_property (self->search, "text", filter, "search", G_BINDING_DEFAULT);
  g_signal_connect_swapped (factory, "bind", G_CALLBACK (bind_row), self);
  self->view =
      gtk_list_view_new (GTK_SELECTION_MODEL (gtk_no_selection_new (G_LIST_MODEL (
                             gtk_filter_list_model_new (G_LIST_MODEL (self->items), GTK_FILTER (filter))))),
                         factory);

  emb_list_make_one_tab_stop (self->view);
  gtk_orientable_set_orientation (GTK_ORIENTABLE (self), GTK_ORIENTATION_VERTICAL);
  gtk_box_append (GTK_BOX (self), self->search);
  gtk_box_append (GTK_BOX (self),
                  g_object_new (GTK_TYPE_SCROLLED_WINDOW, "child", self->view, "hscrollbar-policy",
                                GTK_POLICY_NEVER, "height-request", LIST_HEIGHT, NULL));
}

void
emb_pick_list_set_prompt (EmbPickList *self, const char *prompt)
{
  g_object_set (self->search, "placeholder-text", prompt, NULL);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self->search), GTK_ACCESSIBLE_PROPERTY_LABEL, prompt, -1);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self->view), GTK_ACCESSIBLE_PROPERTY_LABEL, prompt, -1);
}

void
emb_pick_list_set_items (EmbPickList *self, const char *const *items)
{
  gtk_string_list_splice (self->items, 0, g_list_model_get_n_items (G_LIST_MODEL (self->items)), items);
  g_signal_emit (self, changed_signal, 0);
}

GStrv
emb_pick_list_dup_picked (EmbPickList *self)
{
  g_autoptr (GStrvBuilder) keys = g_strv_builder_new ();
  const char *item;

  for (guint i = 0; (item = gtk_string_list_get_string (self->items, i)) != NULL; i++)
    {
      g_autofree char *key = g_strndup (item, strcspn (item, "\t"));

      if (g_hash_table_contains (self->picked, key))
        g_strv_builder_add (keys, key);
    }
  return g_strv_builder_end (keys);
}
