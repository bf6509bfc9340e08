/* The rows of a counter table as a sorted list model. Only the rows on screen become objects. */
#pragma once

#include <gtk/gtk.h>

#include "analysis/emb-answer.h"

#define EMB_TYPE_COUNTER_ITEM (emb_counter_item_get_type ())
G_DECLARE_FINAL_TYPE (EmbCounterItem, emb_counter_item, EMB, COUNTER_ITEM, GObject)

struct _EmbCounterItem
{
  GObject parent_instance;
  EmbAnswer *answer;
  const EmbCounterRow *row;
  double share; /* of the largest value of the same counter */
};

#define EMB_TYPE_COUNTER_LIST (emb_counter_list_get_type ())
G_DECLARE_FINAL_TYPE (EmbCounterList, emb_counter_list, EMB, COUNTER_LIST, GObject)

/* @sorter compares EmbCounterItems. The list never changes: a view is much quicker to take a new one. */
GListModel *emb_counter_list_new (EmbAnswer *answer, GtkSorter *sorter);
