#include "app/emb-picker.h"

#include "app/emb-widgets.h"

#define WIDTH 360
#define MAX_HEIGHT 300

struct _EmbPicker
{
  GtkPopover parent_instance;
  const EmbPickerFuncs *funcs;
  gpointer owner;
  GtkWidget *entry;
  GtkListView *list;
  GListStore *items; /* of GtkStringObject, with an "id" and an "aside" */
  GPtrArray *added;
};

G_DEFINE_FINAL_TYPE (EmbPicker, emb_picker, GTK_TYPE_POPOVER)

static guint32
get_id (gpointer object)
{
  return GPOINTER_TO_UINT (g_object_get_data (object, "id"));
}

void
emb_picker_add (EmbPicker *self, guint32 id, const char *label, const char *aside)
{
  GObject *item = G_OBJECT (gtk_string_object_new (label));

  g_object_set_data (item, "id", GUINT_TO_POINTER (id));
  g_object_set_data_full (item, "aside", g_strdup (aside), g_free);
  g_ptr_array_add (self->added, item);
}

static void
update_tick (EmbPicker *self, GtkWidget *row)
{
  gtk_check_button_set_active (GTK_CHECK_BUTTON (gtk_widget_get_first_child (row)),
                               self->funcs->is_ticked (self->owner, get_id (row)));
}

static void
on_bind (EmbPicker *self, GtkListItem *list_item)
{
  GtkStringObject *item = gtk_list_item_get_item (list_item);
  const char *aside = g_object_get_data (G_OBJECT (item), "aside");
  GtkWidget *row = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 6);
  GtkWidget *tick = g_object_new (GTK_TYPE_CHECK_BUTTON, "can-target", FALSE, "can-focus", FALSE, NULL);
  GtkWidget *label = emb_label_new (gtk_string_object_get_string (item), NULL);

  gtk_accessible_update_relation (GTK_ACCESSIBLE (tick), GTK_ACCESSIBLE_RELATION_LABELLED_BY, label, NULL,
                                  -1);
  g_object_set (label, "hexpand", TRUE, "ellipsize", PANGO_ELLIPSIZE_MIDDLE, NULL);
  gtk_box_append (GTK_BOX (row), tick);
  gtk_box_append (GTK_BOX (row), label);
  if (aside != NULL)
    gtk_box_append (GTK_BOX (row), g_object_new (GTK_TYPE_LABEL, "label", aside, "css-classes",
                                                 (const char *[]){ "dim-label", "numeric", NULL }, NULL));
  g_object_set_data (G_OBJECT (row), "id", GUINT_TO_POINTER (get_id (item)));
  update_tick (self, row);
  gtk_list_item_set_child (list_item, row);
}

static void
on_activate (EmbPicker *self, guint position)
{
  g_autoptr (GObject) item =
      g_list_model_get_item (G_LIST_MODEL (gtk_list_view_get_model (self->list)), position);

  if (item == NULL)
    return;
  self->funcs->toggle (self->owner, get_id (item));
  for (GtkWidget *child = gtk_widget_get_first_child (GTK_WIDGET (self->list)); child != NULL;
       child = gtk_widget_get_next_sibling (child))
    if (gtk_widget_get_first_child (child) != NULL)
      update_tick (self, gtk_widget_get_first_child (child));
}

static void
on_entry_activate (EmbPicker *self)
{
  on_activate (self, 0);
  gtk_popover_popdown (GTK_POPOVER (self));
}

static void
emb_picker_show (GtkWidget *widget)
{
  EmbPicker *self = EMB_PICKER (widget);
  g_autoptr (GPtrArray) added = g_ptr_array_new_with_free_func (g_object_unref);

  self->added = added;
  self->funcs->fill (self->owner, self);
  self->added = NULL;
  g_list_store_remove_all (self->items);
  gtk_editable_set_text (GTK_EDITABLE (self->entry), "");
  g_list_store_splice (self->items, 0, 0, added->pdata, added->len);
  GTK_WIDGET_CLASS (emb_picker_parent_class)->show (widget);
}

static void
emb_picker_class_init (EmbPickerClass *class)
{
  GTK_WIDGET_CLASS (class)->show = emb_picker_show;
}

static void
emb_picker_init (EmbPicker *self)
{
  GtkStringFilter *filter =
      gtk_string_filter_new (gtk_property_expression_new (GTK_TYPE_STRING_OBJECT, NULL, "string"));
  GtkListItemFactory *factory = gtk_signal_list_item_factory_new ();
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_VERTICAL, 6);

  self->entry = gtk_search_entry_new ();
  self->items = g_list_store_new (GTK_TYPE_STRING_OBJECT);
  g_signal_connect_swapped (factory, "bind", G_CALLBACK (on_bind), self);
  self->list = GTK_LIST_VIEW (
      gtk_list_view_new (GTK_SELECTION_MODEL (gtk_no_selection_new (G_LIST_MODEL (
                             gtk_filter_list_model_new (G_LIST_MODEL (self->items), GTK_FILTER (filter))))),
                         factory));
  gtk_list_view_set_single_click_activate (self->list, TRUE);
  g_object_bind_property (self->entry, "text", filter, "search", G_BINDING_DEFAULT);
  g_signal_connect_swapped (self->list, "activate", G_CALLBACK (on_activate), self);
  g_signal_connect_swapped (self->entry, "activate", G_CALLBACK (on_entry_activate), self);
  g_signal_connect_swapped (self->entry, "stop-search", G_CALLBACK (gtk_popover_popdown), self);

  gtk_box_append (GTK_BOX (box), self->entry);
  gtk_box_append (GTK_BOX (box),
                  g_object_new (GTK_TYPE_SCROLLED_WINDOW, "child", self->list, "hscrollbar-policy",
                                GTK_POLICY_NEVER, "propagate-natural-height", TRUE, "max-content-height",
                                MAX_HEIGHT, "width-request", WIDTH, NULL));
  gtk_popover_set_child (GTK_POPOVER (self), box);
  gtk_widget_add_css_class (GTK_WIDGET (self), "picker");
}

GtkWidget *
emb_picker_new (const char *name, const EmbPickerFuncs *funcs, gpointer owner)
{
  EmbPicker *self = g_object_new (EMB_TYPE_PICKER, NULL);

  self->funcs = funcs;
  self->owner = owner;
  g_object_set (self->entry, "placeholder-text", name, NULL);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self->entry), GTK_ACCESSIBLE_PROPERTY_LABEL, name, -1);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self->list), GTK_ACCESSIBLE_PROPERTY_LABEL, name, -1);
  return GTK_WIDGET (self);
}
