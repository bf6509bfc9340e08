#include "app/emb-panel.h"

#include <glib/gi18n.h>

#include "base/emb-text.h"

#define FOCUS_KEY "emb-focused-line" /* from 1 */
#define KIND_KEY "emb-kind"          /* of a line that can be used again */
#define SPARE_KEY "emb-is-spare"     /* it is left from the last filling */
#define HEADING "heading"

/* Without a least width, a paragraph is measured with each letter on a line of its own. */
#define MIN_TITLE_CHARS 12
#define MIN_VALUE_CHARS 8

/* Brings what has been appended in front of the spare lines, and returns the first of those. */
static GtkWidget *
find_spare (GtkBox *panel)
{
  GtkWidget *spare = NULL;

  for (GtkWidget *child = gtk_widget_get_first_child (GTK_WIDGET (panel)), *next; child != NULL; child = next)
    {
      gboolean is_spare = g_object_get_data (G_OBJECT (child), SPARE_KEY) != NULL;

      next = gtk_widget_get_next_sibling (child);
      if (is_spare && spare == NULL)
        spare = child;
      else if (!is_spare && spare != NULL)
        gtk_box_reorder_child_after (panel, child, gtk_widget_get_prev_sibling (spare));
    }
  return spare;
}

/* Making, styling and measuring a panel's widgets anew would take longer than a frame. Returns the next spare
 * line if it is of that @kind. A heading first takes away what is left of the last section. */
static GtkWidget *
reuse_line (GtkBox *panel, const char *kind)
{
  for (GtkWidget *spare; (spare = find_spare (panel)) != NULL; gtk_box_remove (panel, spare))
    {
      if (g_str_equal (g_object_get_data (G_OBJECT (spare), KIND_KEY), kind))
        {
          g_object_set_data (G_OBJECT (spare), SPARE_KEY, NULL);
          return spare;
        }
      if (!g_str_equal (kind, HEADING))
        break;
    }
  return NULL;
}

static GtkWidget *
add_line (GtkBox *panel, const char *kind, GtkWidget *line)
{
  g_object_set_data (G_OBJECT (line), KIND_KEY, (gpointer) g_intern_string (kind));
  gtk_box_append (panel, line);
  return line;
}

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
  for (GtkWidget *child = gtk_widget_get_first_child (GTK_WIDGET (panel)), *next; child != NULL; child = next)
    {
      next = gtk_widget_get_next_sibling (child);
      if (g_object_get_data (G_OBJECT (child), KIND_KEY) != NULL)
        g_object_set_data (G_OBJECT (child), SPARE_KEY, child);
      else
        gtk_box_remove (panel, child);
    }
  return TRUE;
}

void
emb_panel_end (GtkBox *panel)
{
  guint line = GPOINTER_TO_UINT (g_object_get_data (G_OBJECT (panel), FOCUS_KEY));

  for (GtkWidget *spare; (spare = find_spare (panel)) != NULL;)
    gtk_box_remove (panel, spare);
  for (GtkWidget *child = gtk_widget_get_first_child (GTK_WIDGET (panel)); line > 0 && child != NULL;
       child = gtk_widget_get_next_sibling (child))
    if (line > 1)
      line--;
    else if (child == gtk_widget_get_focus_child (GTK_WIDGET (panel))
             || gtk_widget_child_focus (child, GTK_DIR_TAB_FORWARD))
      return;
}

void
emb_panel_add_heading (GtkBox *panel, const char *text)
{
  GtkWidget *label = reuse_line (panel, HEADING);

  emb_label_set_text (label != NULL ? label : add_line (panel, HEADING, emb_label_new ("", "heading")), text);
}

GtkWidget *
emb_fact_new (const char *name, const char *value)
{
  GtkWidget *row =
      g_object_new (GTK_TYPE_BOX, "spacing", 12, "css-classes", (const char *[]){ "fact", NULL }, NULL);
  GtkWidget *key = emb_label_new (name, "dim-label"), *text = emb_paragraph_new (value, "numeric");

  g_object_set (key, "valign", GTK_ALIGN_START, "ellipsize", PANGO_ELLIPSIZE_NONE, NULL);
  g_object_set (text, "hexpand", TRUE, "xalign", 1.0F, "justify", GTK_JUSTIFY_RIGHT, "selectable", TRUE,
                "can-focus", FALSE, NULL);
  gtk_box_append (GTK_BOX (row), key);
  gtk_box_append (GTK_BOX (row), text);
  return row;
}

void
emb_panel_add_fact (GtkBox *panel, const char *name, char *value)
{
  GtkWidget *row;

  if (value == NULL)
    return;
  row = reuse_line (panel, "fact");
  if (row == NULL)
    {
      row = add_line (panel, "fact", emb_fact_new ("", ""));
      gtk_label_set_width_chars (GTK_LABEL (gtk_widget_get_last_child (row)), MIN_VALUE_CHARS);
    }
  emb_label_set_text (gtk_widget_get_first_child (row), name);
  emb_label_set_text (gtk_widget_get_last_child (row), value);
  g_free (value);
}

/* Setting a tooltip's text would ask the display for the pointer, for each row of each answer. */
static gboolean
show_whole_name (GtkWidget *row, int x, int y, gboolean is_keyboard, GtkTooltip *tooltip, GtkWidget *label)
{
  const char *name = gtk_inscription_get_text (GTK_INSCRIPTION (label));
  g_autoptr (PangoLayout) layout = gtk_widget_create_pango_layout (label, name);
  int width;

  gtk_tooltip_set_text (tooltip, name);
  pango_layout_get_pixel_size (layout, &width, NULL);
  return width > gtk_widget_get_width (label);
}

/* A label would shape its name several times over, only to say how wide it could be. */
static GtkWidget *
ranked_new (const char *action)
{
  GtkWidget *row = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 8), *number = gtk_label_new (NULL);
  GtkWidget *label =
      g_object_new (GTK_TYPE_INSCRIPTION, "text-overflow", GTK_INSCRIPTION_OVERFLOW_ELLIPSIZE_END, "hexpand",
                    TRUE, "valign", GTK_ALIGN_CENTER, NULL);
  gtk_widget_set_css_classes (number, (const char *[]){ "numeric", "dim-label", NULL });
  gtk_box_append (GTK_BOX (row), label);
  gtk_box_append (GTK_BOX (row), number);

  if (action == NULL)
    gtk_widget_add_css_class (row, "fact");
  else
    {
      row = g_object_new (GTK_TYPE_BUTTON, "child", row, "has-frame", FALSE, NULL);
      gtk_actionable_set_action_target (GTK_ACTIONABLE (row), "u", 0);
      gtk_actionable_set_action_name (GTK_ACTIONABLE (row), action);
    }
  gtk_widget_set_has_tooltip (row, TRUE);
  g_signal_connect (row, "query-tooltip", G_CALLBACK (show_whole_name), label);
  return row;
}

void
emb_panel_add_ranked (GtkBox *panel, GtkWidget *swatch, const char *name, char *amount, const char *action,
                      guint32 target)
{
  const char *kind = action != NULL ? action : "ranked";
  GtkWidget *row = reuse_line (panel, kind), *box, *label;

  if (row == NULL)
    row = add_line (panel, kind, ranked_new (action));
  box = action != NULL ? gtk_button_get_child (GTK_BUTTON (row)) : row;
  label = gtk_widget_get_prev_sibling (gtk_widget_get_last_child (box));
  if (gtk_widget_get_first_child (box) != label)
    gtk_box_remove (GTK_BOX (box), gtk_widget_get_first_child (box));
  if (swatch != NULL)
    gtk_box_prepend (GTK_BOX (box), swatch);
  emb_inscription_set_text (label, name);
  emb_label_set_text (gtk_widget_get_last_child (box), amount != NULL ? amount : "");
  if (action != NULL)
    gtk_actionable_set_action_target (GTK_ACTIONABLE (row), "u", target);
  gtk_accessible_update_property (GTK_ACCESSIBLE (row), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                  gtk_inscription_get_text (GTK_INSCRIPTION (label)), -1);
  g_free (amount);
}

void
emb_panel_add_title (GtkBox *panel, const char *title, const char *subtitle)
{
  GtkWidget *row = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 6), *label = emb_paragraph_new (title, "title-4");
  GtkWidget *close =
      g_object_new (GTK_TYPE_BUTTON, "icon-name", "window-close-symbolic", "valign", GTK_ALIGN_START, NULL);

  g_object_set (label, "hexpand", TRUE, "selectable", TRUE, "can-focus", FALSE, "width-chars",
                MIN_TITLE_CHARS, "lines", 6, "ellipsize", PANGO_ELLIPSIZE_END, NULL);
  gtk_widget_add_css_class (close, "flat");
  gtk_widget_add_css_class (row, "subject");
  gtk_actionable_set_action_target (GTK_ACTIONABLE (close), "u", 0);
  gtk_actionable_set_action_name (GTK_ACTIONABLE (close), "inspector.function");
  emb_widget_set_name_and_tip (close, _ ("Back to the Summary"));
  gtk_box_append (GTK_BOX (row), label);
  gtk_box_append (GTK_BOX (row), close);
  gtk_box_append (panel, row);
  if (subtitle == NULL)
    return;
  label = emb_paragraph_new (subtitle, "aside");
  gtk_label_set_width_chars (GTK_LABEL (label), MIN_TITLE_CHARS);
  gtk_box_append (panel, label);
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
