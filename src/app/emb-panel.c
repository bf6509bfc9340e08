#include "app/emb-panel.h"

#include <glib/gi18n.h>

#include "base/emb-text.h"

#define FOCUS_KEY "emb-focused-line" /* from 1 */

gboolean
emb_panel_begin (GtkBox *panel, gboolean is_refresh)
{
  GtkWidget *focus = gtk_widget_get_focus_child (GTK_WIDGET (panel));
  guint line = 0;

  for (GtkWidget *child = gtk_widget_get_first_child (GTK_WIDGET (panel)); is_refresh && child != NULL;
       child = gtk_widget_get_next_sibling (child))
    if (!GTK_IS_LABEL (child) && (gtk_widget_get_state_flags (child) & GTK_STATE_FLAG_ACTIVE))
      return FALSE;
  for (; focus != NULL; focus = is_refresh ? gtk_widget_get_prev_sibling (focus) : NULL)
    line++;
  g_object_set_data (G_OBJECT (panel), FOCUS_KEY, GUINT_TO_POINTER (line));
  emb_box_clear (panel);
  return TRUE;
}

void
emb_panel_end (GtkBox *panel)
{
  guint line = GPOINTER_TO_UINT (g_object_get_data (G_OBJECT (panel), FOCUS_KEY));

  for (GtkWidget *child = gtk_widget_get_first_child (GTK_WIDGET (panel)); line > 0 && child != NULL;
       child = gtk_widget_get_next_sibling (child))
    if (line > 1)
      line--;
    else if (gtk_widget_child_focus (child, GTK_DIR_TAB_FORWARD))
      return;
}

void
emb_panel_add_heading (GtkBox *panel, const char *text)
{
  gtk_box_append (panel, emb_label_new (text, "heading"));
}

void
emb_panel_add_fact (GtkBox *panel, const char *name, char *value)
{
  GtkWidget *row, *key, *text;

  if (value == NULL)
    return;
  row = g_object_new (GTK_TYPE_BOX, "spacing", 12, "css-classes", (const char *[]){ "fact", NULL }, NULL);
  key = emb_label_new (name, "dim-label");
  text = emb_paragraph_new (value, "numeric");
  g_object_set (key, "valign", GTK_ALIGN_START, "ellipsize", PANGO_ELLIPSIZE_NONE, NULL);
  g_object_set (text, "hexpand", TRUE, "xalign", 1.0F, "justify", GTK_JUSTIFY_RIGHT, "selectable", TRUE,
                "can-focus", FALSE, NULL);
  gtk_box_append (GTK_BOX (row), key);
  gtk_box_append (GTK_BOX (row), text);
  gtk_box_append (panel, row);
  g_free (value);
}

/* Setting a tooltip's text would ask the display for the pointer, for each row of each answer. */
static gboolean
show_whole_name (GtkWidget *row, int x, int y, gboolean is_keyboard, GtkTooltip *tooltip, GtkLabel *label)
{
  gtk_tooltip_set_text (tooltip, gtk_label_get_text (label));
  return pango_layout_is_ellipsized (gtk_label_get_layout (label));
}

void
emb_panel_add_ranked (GtkBox *panel, GtkWidget *swatch, const char *name, char *amount, const char *action,
                      guint32 target)
{
  GtkWidget *row = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 8), *label = emb_label_new (name, NULL),
            *number = gtk_label_new (amount);

  gtk_widget_set_hexpand (label, TRUE);
  gtk_widget_set_css_classes (number, (const char *[]){ "numeric", "dim-label", NULL });
  if (swatch != NULL)
    gtk_box_append (GTK_BOX (row), swatch);
  gtk_box_append (GTK_BOX (row), label);
  gtk_box_append (GTK_BOX (row), number);

  if (action == NULL)
    gtk_widget_add_css_class (row, "fact");
  else
    {
      row = g_object_new (GTK_TYPE_BUTTON, "child", row, "has-frame", FALSE, NULL);
      gtk_actionable_set_action_target (GTK_ACTIONABLE (row), "u", target);
      gtk_actionable_set_action_name (GTK_ACTIONABLE (row), action);
    }
  gtk_accessible_update_property (GTK_ACCESSIBLE (row), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                  gtk_label_get_text (GTK_LABEL (label)), -1);
  gtk_widget_set_has_tooltip (row, TRUE);
  g_signal_connect (row, "query-tooltip", G_CALLBACK (show_whole_name), label);
  gtk_box_append (panel, row);
  g_free (amount);
}

void
emb_panel_add_title (GtkBox *panel, const char *title, const char *subtitle)
{
  GtkWidget *row = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 6), *label = emb_paragraph_new (title, "title-4");
  GtkWidget *close =
      g_object_new (GTK_TYPE_BUTTON, "icon-name", "window-close-symbolic", "valign", GTK_ALIGN_START, NULL);

  g_object_set (label, "hexpand", TRUE, "selectable", TRUE, "can-focus", FALSE, "lines", 6, "ellipsize",
                PANGO_ELLIPSIZE_END, NULL);
  gtk_widget_add_css_class (close, "flat");
  gtk_widget_add_css_class (row, "subject");
  gtk_actionable_set_action_target (GTK_ACTIONABLE (close), "u", 0);
  gtk_actionable_set_action_name (GTK_ACTIONABLE (close), "inspector.function");
  emb_widget_set_name_and_tip (close, _ ("Back to the Summary"));
  gtk_box_append (GTK_BOX (row), label);
  gtk_box_append (GTK_BOX (row), close);
  gtk_box_append (panel, row);
  if (subtitle != NULL)
    gtk_box_append (panel, emb_paragraph_new (subtitle, "aside"));
}

void
emb_panel_add_functions (GtkBox *panel, const EmbAnswer *answer, const char *heading, const EmbCosts *costs,
                         gboolean by_self)
{
  const EmbModel *model = answer->question.model;

  for (gsize i = 0; i < MIN (costs->len, EMB_MAX_RANKED); i++)
    {
      const EmbCost *cost = &costs->at[i];
      guint64 period = by_self ? cost->self.period : cost->total.period;

      if (period == 0)
        break;
      if (i == 0)
        emb_panel_add_heading (panel, heading);
      emb_panel_add_ranked (panel, emb_swatch_new (emb_function_get_ink (model, cost->id)),
                            model->names.functions.at[cost->id].short_label,
                            emb_text_percent ((double) period, (double) answer->total.period),
                            "inspector.function", cost->id);
    }
}
