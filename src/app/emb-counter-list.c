#include "app/emb-counter-list.h"

G_DEFINE_FINAL_TYPE (EmbCounterItem, emb_counter_item, G_TYPE_OBJECT)

static void
emb_counter_item_finalize (GObject *object)
{
  emb_answer_unref (EMB_COUNTER_ITEM (object)->answer);
  G_OBJECT_CLASS (emb_counter_item_parent_class)->finalize (object);
}

static void
emb_counter_item_class_init (EmbCounterItemClass *class)
{
  G_OBJECT_CLASS (class)->finalize = emb_counter_item_finalize;
}

static void
emb_counter_item_init (EmbCounterItem *self)
{
}

static EmbCounterItem *
item_new (EmbAnswer *answer)
{
  EmbCounterItem *item = g_object_new (EMB_TYPE_COUNTER_ITEM, NULL);

  item->answer = emb_answer_ref (answer);
  return item;
}

struct _EmbCounterList
{
  GObject parent_instance;
  EmbAnswer *answer;
  EmbColumn32 order;
  guint64 *peaks; /* by counter */
};

static GType
get_item_type (GListModel *list)
{
  return EMB_TYPE_COUNTER_ITEM;
}

static guint
get_n_items (GListModel *list)
{
  return EMB_COUNTER_LIST (list)->order.len;
}

static gpointer
get_item (GListModel *list, guint position)
{
  EmbCounterList *self = EMB_COUNTER_LIST (list);
  EmbCounterItem *item;

  if (position >= self->order.len)
    return NULL;
  item = item_new (self->answer);
  item->row = &self->answer->counters.at[self->order.at[position]];
  item->share = (double) item->row->count / (double) MAX (self->peaks[item->row->counter], 1);
  return item;
}

static void
list_model_init (GListModelInterface *iface)
{
  iface->get_item_type = get_item_type;
  iface->get_n_items = get_n_items;
  iface->get_item = get_item;
}

G_DEFINE_FINAL_TYPE_WITH_CODE (EmbCounterList, emb_counter_list, G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (G_TYPE_LIST_MODEL, list_model_init))

static void
emb_counter_list_finalize (GObject *object)
{
  EmbCounterList *self = EMB_COUNTER_LIST (object);

  emb_answer_unref (self->answer);
  emb_column_clear (&self->order);
  g_free (self->peaks);
  G_OBJECT_CLASS (emb_counter_list_parent_class)->finalize (object);
}

static void
emb_counter_list_class_init (EmbCounterListClass *class)
{
  G_OBJECT_CLASS (class)->finalize = emb_counter_list_finalize;
}

static void
emb_counter_list_init (EmbCounterList *self)
{
}

/* Two items stand in for every pair of rows. */
typedef struct
{
  GtkSorter *sorter;
  EmbCounterItem *first, *second;
} Comparison;

static gint
compare (gconstpointer a, gconstpointer b, gpointer data)
{
  const Comparison *comparison = data;
  const EmbCounterRow *rows = comparison->first->answer->counters.at;

  comparison->first->row = &rows[*(const guint32 *) a];
  comparison->second->row = &rows[*(const guint32 *) b];
  return gtk_sorter_compare (comparison->sorter, comparison->first, comparison->second);
}

GListModel *
emb_counter_list_new (EmbAnswer *answer, GtkSorter *sorter)
{
  EmbCounterList *self = g_object_new (EMB_TYPE_COUNTER_LIST, NULL);
  g_autoptr (EmbCounterItem) first = item_new (answer);
  g_autoptr (EmbCounterItem) second = item_new (answer);

  self->answer = emb_answer_ref (answer);
  self->peaks = g_new0 (guint64, answer->question.model->counters.counters.len);
  for (guint32 i = 0; i < answer->counters.len; i++)
    {
      const EmbCounterRow *row = &answer->counters.at[i];

      self->peaks[row->counter] = MAX (self->peaks[row->counter], row->count);
      emb_column_append (&self->order, i);
    }
  if (gtk_sorter_get_order (sorter) != GTK_SORTER_ORDER_NONE)
    emb_column_sort (&self->order, compare, (&(Comparison){ sorter, first, second }));
  return G_LIST_MODEL (self);
}
