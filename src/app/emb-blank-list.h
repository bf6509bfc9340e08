/* A list model that has only a length. Its view draws each row from the row's position, so that the content
 * can change, however long it is, without the view losing its place. */
#pragma once

#include <gio/gio.h>

#define EMB_TYPE_BLANK_LIST (emb_blank_list_get_type ())
G_DECLARE_FINAL_TYPE (EmbBlankList, emb_blank_list, EMB, BLANK_LIST, GObject)

void emb_blank_list_set_length (EmbBlankList *self, guint length);
