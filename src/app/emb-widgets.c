#include "app/emb-widgets.h"

#include <glib/gi18n.h>

#include "app/emb-table-view.h"
#include "base/emb-text.h"

#define SWATCH_SIZE 10
#define MAX_TEXT_LENGTH 1000

void
emb_label_set_text (GtkWidget *label, const char *text)
{
  g_autofree char *shown = emb_text_excerpt (text, MAX_TEXT_LENGTH);

  gtk_label_set_label (GTK_LABEL (label), shown);
}

void
emb_inscription_set_text (GtkWidget *inscription, const char *text)
{
  g_autofree char *shown = emb_text_excerpt (text, MAX_TEXT_LENGTH);

  gtk_inscription_set_text (GTK_INSCRIPTION (inscription), shown);
}

GtkWidget *
emb_label_new (const char *text, const char *css_class)
{
  GtkWidget *label = g_object_new (GTK_TYPE_LABEL, "xalign", 0.0F, "ellipsize", PANGO_ELLIPSIZE_END, NULL);

  emb_label_set_text (label, text);
  if (css_class != NULL)
    gtk_widget_add_css_class (label, css_class);
  return label;
}

GtkWidget *
emb_paragraph_new (const char *text, const char *css_class)
{
  GtkWidget *label = emb_label_new (text, css_class);
  g_autoptr (PangoAttrList) attributes = pango_attr_list_new ();

  /* A hyphen would look like part of a name or a path. */
  pango_attr_list_insert (attributes, pango_attr_insert_hyphens_new (FALSE));
  g_object_set (label, "ellipsize", PANGO_ELLIPSIZE_NONE, "wrap", TRUE, "wrap-mode", PANGO_WRAP_WORD_CHAR,
                "attributes", attributes, NULL);
  return label;
}

GtkWidget *
emb_script_new (const char *text, const char *css_class)
{
  GtkWidget *label = emb_paragraph_new ("", css_class);
  g_autofree char *shown = emb_text_excerpt_lines (text, MAX_TEXT_LENGTH);

  gtk_label_set_text (GTK_LABEL (label), shown);
  return label;
}

/* @colors has the light and the dark one. */
static void
draw_swatch (GtkDrawingArea *area, cairo_t *cr, int width, int height, gpointer colors)
{
  emb_pen_set_color (&(EmbPen){ .cr = cr },
                     ((EmbColor *) colors)[adw_style_manager_get_dark (adw_style_manager_get_default ())]);
  cairo_arc (cr, width / 2.0, height / 2.0, SWATCH_SIZE / 2.0, 0, 2 * G_PI);
  cairo_fill (cr);
}

static GtkWidget *
swatch_new (EmbColor light, EmbColor dark)
{
  const EmbColor colors[] = { light, dark };
  GtkWidget *area = g_object_new (GTK_TYPE_DRAWING_AREA, "content-width", SWATCH_SIZE, "content-height",
                                  SWATCH_SIZE, "accessible-role", GTK_ACCESSIBLE_ROLE_PRESENTATION, NULL);

  gtk_drawing_area_set_draw_func (GTK_DRAWING_AREA (area), draw_swatch, g_memdup2 (colors, sizeof colors),
                                  g_free);
  g_signal_connect_object (adw_style_manager_get_default (), "notify::dark",
                           G_CALLBACK (gtk_widget_queue_draw), area, G_CONNECT_SWAPPED);
  return area;
}

GtkWidget *
emb_swatch_new (EmbInk ink)
{
  return swatch_new (emb_theme_get_color ((EmbTheme){ .is_dark = FALSE }, ink),
                     emb_theme_get_color ((EmbTheme){ .is_dark = TRUE }, ink));
}

GtkWidget *
emb_swatch_new_for_task (const EmbTask *task)
{
  return swatch_new (emb_theme_get_task_color ((EmbTheme){ .is_dark = FALSE }, task),
                     emb_theme_get_task_color ((EmbTheme){ .is_dark = TRUE }, task));
}

GtkWidget *
emb_icon_button_new (const char *icon_name, const char *name, const char *action)
{
  GtkWidget *button = g_object_new (GTK_TYPE_BUTTON, "icon-name", icon_name, "action-name", action,
                                    "has-frame", FALSE, "focus-on-click", FALSE, NULL);

  emb_widget_set_name_and_tip (button, name);
  return button;
}

GtkBox *
emb_bar_new (void)
{
  GtkWidget *bar = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 0);

  gtk_widget_add_css_class (bar, "bar");
  return GTK_BOX (bar);
}

GtkToggleButton *
emb_bar_add_choice (GtkBox *bar, const char *label, GtkToggleButton *first)
{
  GtkWidget *button = g_object_new (GTK_TYPE_TOGGLE_BUTTON, "label", label, "has-frame", FALSE,
                                    "focus-on-click", FALSE, "active", first == NULL, "group", first, NULL);

  gtk_box_append (bar, button);
  return GTK_TOGGLE_BUTTON (button);
}

static void
on_merge_clicked (GtkToggleButton *button, EmbDocument *document)
{
  emb_document_set_merges_threads (document, gtk_toggle_button_get_active (button));
}

static void
update_merge_button (GtkToggleButton *button, EmbDocument *document)
{
  const EmbQuestion *question = &emb_document_get_answer (document)->question;

  if (!emb_document_is_busy (document) || !gtk_widget_get_mapped (GTK_WIDGET (button)))
    gtk_toggle_button_set_active (button, question->merges_threads);
  gtk_widget_set_visible (GTK_WIDGET (button), question->model->tasks.len > 1);
}

GtkWidget *
emb_merge_button_new (EmbDocument *document)
{
  GtkToggleButton *button = g_object_new (GTK_TYPE_TOGGLE_BUTTON, "label", _ ("_Merge Threads"),
                                          "use-underline", TRUE, "has-frame", FALSE, "tooltip-text",
                                          _ ("Add up the stacks of all threads, whatever their names"), NULL);

  g_signal_connect_object (button, "clicked", G_CALLBACK (on_merge_clicked), document, G_CONNECT_AFTER);
  g_signal_connect_object (document, "answer-changed", G_CALLBACK (update_merge_button), button,
                           G_CONNECT_SWAPPED);
  update_merge_button (button, document);
  return GTK_WIDGET (button);
}

gboolean
emb_widget_focus_content (GtkWidget *widget)
{
  if (!gtk_widget_get_visible (widget) || !gtk_widget_get_child_visible (widget))
    return FALSE;
  if (EMB_IS_CANVAS (widget) || EMB_IS_TABLE_VIEW (widget) || GTK_IS_TEXT_VIEW (widget))
    return gtk_widget_grab_focus (widget);
  for (GtkWidget *child = gtk_widget_get_first_child (widget); child != NULL;
       child = gtk_widget_get_next_sibling (child))
    if (emb_widget_focus_content (child))
      return TRUE;
  return FALSE;
}

void
emb_box_clear (GtkBox *box)
{
  for (GtkWidget *child; (child = gtk_widget_get_first_child (GTK_WIDGET (box))) != NULL;)
    gtk_box_remove (box, child);
}

void
emb_drop_down_set_name (GtkDropDown *drop_down, const char *name)
{
  gtk_accessible_update_property (GTK_ACCESSIBLE (gtk_widget_get_first_child (GTK_WIDGET (drop_down))),
                                  GTK_ACCESSIBLE_PROPERTY_LABEL, name, -1);
}

static gboolean
leave_on_tab (GtkWidget *list, guint keyval, guint keycode, GdkModifierType modifiers)
{
  if (keyval != GDK_KEY_Tab && keyval != GDK_KEY_ISO_Left_Tab)
    return GDK_EVENT_PROPAGATE;
  gtk_widget_set_can_focus (list, FALSE);
  g_signal_emit_by_name (gtk_widget_get_root (list), "move-focus",
                         modifiers & GDK_SHIFT_MASK ? GTK_DIR_TAB_BACKWARD : GTK_DIR_TAB_FORWARD);
  gtk_widget_set_can_focus (list, TRUE);
  return GDK_EVENT_STOP;
}

void
emb_list_make_one_tab_stop (GtkWidget *list)
{
  GtkEventController *keys = gtk_event_controller_key_new ();

  gtk_event_controller_set_propagation_phase (keys, GTK_PHASE_CAPTURE);
  g_signal_connect_swapped (keys, "key-pressed", G_CALLBACK (leave_on_tab), list);
  gtk_widget_add_controller (list, keys);
}

void
emb_widget_set_name_and_tip (GtkWidget *widget, const char *text)
{
  gtk_widget_set_tooltip_text (widget, text);
  gtk_accessible_update_property (GTK_ACCESSIBLE (widget), GTK_ACCESSIBLE_PROPERTY_LABEL, text, -1);
}
