/* Small pieces that several views build by hand. */
#pragma once

#include "app/emb-canvas.h"

/* A start-aligned label of plain text, shortened at its end if it does not fit. */
GtkWidget *emb_label_new (const char *text, const char *css_class);
void emb_label_set_text (GtkWidget *label, const char *text);
void emb_inscription_set_text (GtkWidget *inscription, const char *text);

/* The same, but wrapped. */
GtkWidget *emb_paragraph_new (const char *text, const char *css_class);

/* A paragraph that keeps the line breaks and tabs of @text. */
GtkWidget *emb_script_new (const char *text, const char *css_class);

/* A dot that explains a colour of the pictures. */
GtkWidget *emb_swatch_new (EmbInk ink);
GtkWidget *emb_swatch_new_for_task (const EmbTask *task);

/* A flat button that stays out of the way of the keyboard's focus. */
GtkWidget *emb_icon_button_new (const char *icon_name, const char *name, const char *action);

/* The strip of controls at the top of a view. */
GtkBox *emb_bar_new (void);

/* One of several buttons of which one is down. @first is NULL for the first, which starts so. */
GtkToggleButton *emb_bar_add_choice (GtkBox *bar, const char *label, GtkToggleButton *first);

/* Sets whether the document's trees keep threads apart, and shows only where there are several. */
GtkWidget *emb_merge_button_new (EmbDocument *document);

void emb_box_clear (GtkBox *box);

/* Gives the focus to the first picture, table or text that shows within @widget. */
gboolean emb_widget_focus_content (GtkWidget *widget);

/* GTK 4.8 gives the focus to a drop-down's inner button, but not its name. */
void emb_drop_down_set_name (GtkDropDown *drop_down, const char *name);

/* Lets Tab leave @list, where it would otherwise stop at every row. */
void emb_list_make_one_tab_stop (GtkWidget *list);

/* Sets the name that a screen reader says, and the tooltip. */
void emb_widget_set_name_and_tip (GtkWidget *widget, const char *text);
