#include "app/emb-blank-list.h"

struct _EmbBlankList
{
  GObject parent_instance;
  guint length;
};

static GType
get_item_type (GListModel *list)
{
  return G_TYPE_OBJECT;
}

static guint
get_n_items (GListModel *list)
{
  return EMB_BLANK_LIST (list)->length;
}

static gpointer
get_item (GListModel *list, guint position)
{
  return position < get_n_items (list) ? g_object_new (G_TYPE_OBJECT, NULL) : NULL;
}

static void
list_model_init (GListModelInterface *iface)
{
  iface->get_item_type = get_item_type;
  iface->get_n_items = get_n_items;
  iface->get_item = get_item;
}

G_DEFINE_FINAL_TYPE_WITH_CODE (EmbBlankList, emb_blank_list, G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (G_TYPE_LIST_MODEL, list_model_init))

static void
emb_blank_list_class_init (EmbBlankListClass *class)
{
}

static void
emb_blank_list_init (EmbBlankList *self)
{
}

/* A change that both removed and added would make a view search every new row for the items it holds. */
void
emb_blank_list_set_length (EmbBlankList *self, guint length)
{
  guint previous = self->length, kept = MIN (previous, length);

  self->length = length;
  if (length != previous)
    g_list_model_items_changed (G_LIST_MODEL (self), kept, previous - kept, length - kept);
}
