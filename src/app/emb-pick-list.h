/* A searchable list from which any number of things are ticked. */
#pragma once

#include <gtk/gtk.h>

#define EMB_TYPE_PICK_LIST (emb_pick_list_get_type ())
G_DECLARE_FINAL_TYPE (EmbPickList, emb_pick_list, EMB, PICK_LIST, GtkBox)

/* What the search entry says while it is empty, and what a screen reader calls the list. */
void emb_pick_list_set_prompt (EmbPickList *self, const char *prompt);

/* Each item is "KEY\tTITLE\tDETAIL". Ticks stay with their keys. Emits `changed`, as does every tick. */
void emb_pick_list_set_items (EmbPickList *self, const char *const *items);

/* The keys of the ticked items, in the order of the list. */
GStrv emb_pick_list_dup_picked (EmbPickList *self);
