#include "app/emb-tabs.h"

#include <glib/gi18n.h>

#include "app/emb-export-button.h"
#include "app/emb-widgets.h"

#define N_NUMBERED_TABS 9

typedef struct
{
  const EmbViewKind *kind;
  GtkWidget *button;
  GtkWidget *view; /* NULL until it is first shown */
  char *search;    /* what the view was last given */
} Tab;

struct _EmbTabs
{
  GtkBox parent_instance;
  EmbDocument *document;
  GtkWidget *bar;
  GtkBox *buttons;
  GtkStack *stack;
  AdwStatusPage *nothing;
  GtkEditable *entry; /* weak */
  EMB_COLUMN (Tab) tabs;
  Tab *shown;
  Tab *chosen;  /* by the user; until then, the one that suits the recording shows */
  Tab *awaited; /* asked for before it applied */
};

G_DEFINE_FINAL_TYPE (EmbTabs, emb_tabs, GTK_TYPE_BOX)

static void
pass_search_on (EmbTabs *self)
{
  Tab *tab = self->shown;
  gboolean can_search = tab != NULL && tab->kind->search != NULL;
  const char *text;

  if (self->entry == NULL)
    return;
  text = gtk_editable_get_text (self->entry);
  gtk_widget_set_visible (GTK_WIDGET (self->entry), tab != NULL);
  gtk_widget_set_sensitive (GTK_WIDGET (self->entry), can_search);
  if (!can_search || g_str_equal (text, tab->search != NULL ? tab->search : ""))
    return;
  g_free (tab->search);
  tab->search = g_strdup (text);
  tab->kind->search (tab->view, text);
}

static void
show (EmbTabs *self, Tab *tab)
{
  if (tab == self->shown)
    return;
  self->shown = tab;
  emb_document_hint (self->document, NULL);
  if (tab != NULL && tab->view == NULL)
    {
      tab->view = tab->kind->create (self->document);
      gtk_stack_add_child (self->stack, tab->view);
    }
  gtk_stack_set_visible_child (self->stack, tab != NULL ? tab->view : GTK_WIDGET (self->nothing));
  if (tab != NULL)
    gtk_toggle_button_set_active (GTK_TOGGLE_BUTTON (tab->button), TRUE);
  pass_search_on (self);
}

static void
update (EmbTabs *self)
{
  const EmbAnswer *answer = emb_document_get_answer (self->document);
  gboolean has_rows = answer->question.model->rows.time.len > 0;
  EmbMeasure usual = emb_measure_get_default (answer->question.model);
  Tab *best = NULL;

  for (Tab *tab = self->tabs.at; tab < self->tabs.at + self->tabs.len; tab++)
    {
      gboolean applies = tab->kind->applies (answer);

      gtk_widget_set_visible (tab->button, applies);
      if (applies && tab == self->awaited)
        self->chosen = g_steal_pointer (&self->awaited);
      if (applies
          && (best == NULL || tab == self->chosen
              || (best != self->chosen && usual != EMB_MEASURE_ROWS && tab->kind->opens_for == usual)))
        best = tab;
    }
  gtk_widget_set_visible (self->bar, best != NULL);
  adw_status_page_set_title (self->nothing, has_rows ? _ ("Nothing to Draw") : _ ("Nothing Was Recorded"));
  adw_status_page_set_description (
      self->nothing,
      has_rows
          ? _ ("The events have no stacks, and span no time.")
          : _ (
              "The recording has no samples. The program may have ended too soon, or the event never happened."));
  show (self, best);
}

/* A view that does not apply yet shows as soon as it does. */
static void
choose (EmbTabs *self, Tab *tab)
{
  self->awaited = gtk_widget_get_visible (tab->button) ? NULL : tab;
  if (self->awaited != NULL)
    return;
  self->chosen = tab;
  show (self, tab);
  gtk_widget_grab_focus (GTK_WIDGET (self));
}

static void
on_view_requested (EmbTabs *self, const char *name)
{
  for (gsize i = 0; i < self->tabs.len; i++)
    if (g_str_equal (self->tabs.at[i].kind->name, name))
      choose (self, &self->tabs.at[i]);
}

static void
on_clicked (EmbTabs *self, GtkWidget *button)
{
  for (gsize i = 0; i < self->tabs.len; i++)
    if (self->tabs.at[i].button == button)
      choose (self, &self->tabs.at[i]);
}

static gboolean
choose_by_number (GtkWidget *widget, GVariant *number, gpointer unused)
{
  EmbTabs *self = EMB_TABS (widget);
  gint32 n_left = g_variant_get_int32 (number);

  for (gsize i = 0; i < self->tabs.len; i++)
    if (gtk_widget_get_visible (self->tabs.at[i].button) && --n_left == 0)
      choose (self, &self->tabs.at[i]);
  return TRUE;
}

static gboolean
choose_neighbour (GtkWidget *widget, GVariant *step, gpointer unused)
{
  EmbTabs *self = EMB_TABS (widget);
  Tab *tab = self->shown;

  if (tab == NULL)
    return FALSE;
  do
    tab =
        &self->tabs.at[(tab - self->tabs.at + self->tabs.len + g_variant_get_int32 (step)) % self->tabs.len];
  while (!gtk_widget_get_visible (tab->button));
  choose (self, tab);
  return TRUE;
}

static gboolean
emb_tabs_grab_focus (GtkWidget *widget)
{
  GtkWidget *view = emb_tabs_get_view (EMB_TABS (widget));

  return view != NULL && emb_widget_focus_content (view);
}

static void
emb_tabs_dispose (GObject *object)
{
  EmbTabs *self = EMB_TABS (object);

  if (self->document != NULL)
    g_signal_handlers_disconnect_by_data (self->document, self);
  g_clear_object (&self->document);
  g_clear_weak_pointer (&self->entry);
  for (gsize i = 0; i < self->tabs.len; i++)
    g_free (self->tabs.at[i].search);
  emb_column_clear (&self->tabs);
  self->shown = self->chosen = self->awaited = NULL;
  G_OBJECT_CLASS (emb_tabs_parent_class)->dispose (object);
}

static void
emb_tabs_class_init (EmbTabsClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (class);

  G_OBJECT_CLASS (class)->dispose = emb_tabs_dispose;
  widget_class->grab_focus = emb_tabs_grab_focus;
  gtk_widget_class_set_template_from_resource (widget_class, EMB_RESOURCES "/tabs.ui");
  gtk_widget_class_bind_template_child (widget_class, EmbTabs, bar);
  gtk_widget_class_bind_template_child (widget_class, EmbTabs, buttons);
  gtk_widget_class_bind_template_child (widget_class, EmbTabs, stack);
  gtk_widget_class_bind_template_child (widget_class, EmbTabs, nothing);
}

static void
add_shortcut (GtkEventController *keys, guint keyval, GdkModifierType modifiers, GtkShortcutFunc func,
              gint32 argument)
{
  gtk_shortcut_controller_add_shortcut (
      GTK_SHORTCUT_CONTROLLER (keys),
      gtk_shortcut_new_with_arguments (gtk_keyval_trigger_new (keyval, modifiers),
                                       gtk_callback_action_new (func, NULL, NULL), "i", argument));
}

static void
emb_tabs_init (EmbTabs *self)
{
  GtkEventController *keys = gtk_shortcut_controller_new ();

  gtk_widget_init_template (GTK_WIDGET (self));
  for (const EmbViewKind *const *kind = emb_view_kinds; *kind != NULL; kind++)
    {
      GtkWidget *label = emb_label_new (_ ((*kind)->title), NULL);
      GtkWidget *button =
          g_object_new (GTK_TYPE_TOGGLE_BUTTON, "child", label, "has-frame", FALSE, "focus-on-click", FALSE,
                        "group", self->tabs.len > 0 ? self->tabs.at[0].button : NULL, NULL);

      gtk_accessible_update_property (GTK_ACCESSIBLE (button), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                      _ ((*kind)->title), -1);
      g_signal_connect_swapped (button, "clicked", G_CALLBACK (on_clicked), self);
      gtk_box_append (self->buttons, button);
      emb_column_append (&self->tabs, (Tab){ *kind, button });
    }

  gtk_event_controller_set_propagation_phase (keys, GTK_PHASE_CAPTURE);
  gtk_shortcut_controller_set_scope (GTK_SHORTCUT_CONTROLLER (keys), GTK_SHORTCUT_SCOPE_MANAGED);
  for (gint32 i = 1; i <= N_NUMBERED_TABS; i++)
    add_shortcut (keys, GDK_KEY_0 + i, GDK_ALT_MASK, choose_by_number, i);
  add_shortcut (keys, GDK_KEY_Page_Up, GDK_CONTROL_MASK, choose_neighbour, -1);
  add_shortcut (keys, GDK_KEY_Page_Down, GDK_CONTROL_MASK, choose_neighbour, 1);
  gtk_widget_add_controller (GTK_WIDGET (self), keys);
}

EmbTabs *
emb_tabs_new (EmbDocument *document)
{
  EmbTabs *self = g_object_new (EMB_TYPE_TABS, NULL);

  self->document = g_object_ref (document);
  g_signal_connect_swapped (document, "answer-changed", G_CALLBACK (update), self);
  g_signal_connect_swapped (document, "view-requested", G_CALLBACK (on_view_requested), self);
  update (self);
  gtk_box_append (GTK_BOX (self->bar), emb_export_button_new (document, self));
  return self;
}

gboolean
emb_tabs_is_empty (EmbTabs *self)
{
  return self->shown == NULL;
}

GtkWidget *
emb_tabs_get_view (EmbTabs *self)
{
  return self->shown != NULL ? self->shown->view : NULL;
}

const EmbViewKind *
emb_tabs_get_kind (EmbTabs *self)
{
  return self->shown != NULL ? self->shown->kind : NULL;
}

static void
on_search_stopped (EmbTabs *self, GtkEditable *entry)
{
  gtk_editable_set_text (entry, "");
  gtk_widget_grab_focus (GTK_WIDGET (self));
}

void
emb_tabs_connect_search (EmbTabs *self, GtkSearchEntry *entry)
{
  g_set_weak_pointer (&self->entry, GTK_EDITABLE (entry));
  g_signal_connect_object (entry, "search-changed", G_CALLBACK (pass_search_on), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (entry, "stop-search", G_CALLBACK (on_search_stopped), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (entry, "activate", G_CALLBACK (gtk_widget_grab_focus), self, G_CONNECT_SWAPPED);
  pass_search_on (self);
}
