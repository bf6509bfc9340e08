#include "app/emb-sheet-page.h"

#include <glib/gi18n.h>

#include "app/emb-query.h"
#include "app/emb-widgets.h"

typedef struct
{
  const EmbSheetPageKind *kind;
  guint mode;
  gboolean option;
} Settings;

struct _EmbSheetPage
{
  GtkBox parent_instance;
  EmbDocument *document;
  EmbQuery *query;
  Settings settings;
  GtkToggleButton *modes[EMB_MAX_SHEET_MODES];
  GtkWidget *mode_box;
  GtkWidget *option;
  GtkWidget *totals;
  GtkWidget *flame_button;
  GtkWidget *content;
  EmbTableView *table;
  GtkWidget *aside;
};

G_DEFINE_FINAL_TYPE (EmbSheetPage, emb_sheet_page, GTK_TYPE_BOX)

static const EmbModel *
get_model (EmbSheetPage *self)
{
  return emb_document_get_answer (self->document)->question.model;
}

static gboolean
has_mode (EmbSheetPage *self, guint index)
{
  const EmbSheetMode *mode = &self->settings.kind->modes[index];

  return mode->title != NULL && (mode->applies == NULL || mode->applies (get_model (self)));
}

static void
update_bar (EmbSheetPage *self)
{
  const EmbSheetMode *mode = &self->settings.kind->modes[self->settings.mode];
  guint n_modes = 0;

  for (guint i = 0; i < EMB_MAX_SHEET_MODES && self->modes[i] != NULL; i++)
    {
      gtk_widget_set_visible (GTK_WIDGET (self->modes[i]), has_mode (self, i));
      n_modes += has_mode (self, i);
    }
  gtk_widget_set_visible (self->mode_box, n_modes > 1);
  gtk_widget_set_visible (self->option, mode->has_option);
  gtk_widget_set_visible (self->flame_button, emb_measure_applies (mode->measure, get_model (self)));
}

static gpointer
dup_settings (gpointer widget)
{
  return g_memdup2 (&EMB_SHEET_PAGE (widget)->settings, sizeof (Settings));
}

static gpointer
run (EmbAnswer *answer, gconstpointer data, GCancellable *cancellable)
{
  const Settings *settings = data;

  return settings->kind->make (answer, settings->mode, settings->option, cancellable);
}

static void
show (gpointer widget, EmbAnswer *answer, gpointer result)
{
  EmbSheetPage *self = widget;
  g_autoptr (EmbSheet) sheet = result;
  g_autofree char *totals = NULL;

  emb_table_view_set_sheet (self->table, sheet);
  totals = self->settings.kind->show (self, sheet);
  gtk_label_set_text (GTK_LABEL (self->totals), totals);
  update_bar (self);
}

static void
on_controls_changed (EmbSheetPage *self)
{
  for (guint i = 0; i < EMB_MAX_SHEET_MODES && self->modes[i] != NULL; i++)
    if (gtk_toggle_button_get_active (self->modes[i]))
      self->settings.mode = i;
  self->settings.option = gtk_check_button_get_active (GTK_CHECK_BUTTON (self->option));
  emb_query_restart (self->query);
}

static void
on_flame_clicked (EmbSheetPage *self)
{
  g_auto (EmbSelection) selection = emb_selection_copy (emb_document_get_selection (self->document));

  emb_selection_choose_measure (&selection, self->settings.kind->modes[self->settings.mode].measure,
                                get_model (self));
  /* For waits, the option is whether to list the idle ones. */
  selection.skips_idle &= selection.measure != EMB_MEASURE_OFF_CPU || !self->settings.option;
  emb_document_show_view (self->document, "flames");
  emb_document_select (self->document, &selection, FALSE);
}

static void
on_row_selected (EmbSheetPage *self, guint row)
{
  self->settings.kind->select (self, emb_table_view_get_sheet (self->table), row);
}

static void
on_row_activated (EmbSheetPage *self, guint row)
{
  if (self->settings.kind->activate != NULL)
    self->settings.kind->activate (self, emb_table_view_get_sheet (self->table), row);
  else
    on_row_selected (self, row);
}

static void
add_modes (EmbSheetPage *self)
{
  const EmbSheetMode *modes = self->settings.kind->modes;

  while (modes[self->settings.mode + 1].title != NULL && !has_mode (self, self->settings.mode))
    self->settings.mode++;
  for (guint i = 0; modes[i].title != NULL; i++)
    {
      self->modes[i] = emb_bar_add_choice (GTK_BOX (self->mode_box), _ (modes[i].title), self->modes[0]);
      gtk_toggle_button_set_active (self->modes[i], i == self->settings.mode);
      g_signal_connect_swapped (self->modes[i], "clicked", G_CALLBACK (on_controls_changed), self);
    }
}

static GtkWidget *
make_bar (EmbSheetPage *self)
{
  const EmbSheetPageKind *kind = self->settings.kind;
  GtkWidget *bar = g_object_new (GTK_TYPE_BOX, "css-classes", (const char *[]){ "bar", "sheet", NULL }, NULL);

  self->mode_box = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 3);
  add_modes (self);
  self->totals = emb_label_new ("", "dim-label");
  gtk_widget_set_hexpand (self->totals, TRUE);
  self->option = g_object_new (GTK_TYPE_CHECK_BUTTON, "active", kind->option_default, NULL);
  if (kind->option != NULL)
    g_object_set (self->option, "label", _ (kind->option), "tooltip-text", _ (kind->option_tip), NULL);
  self->flame_button =
      g_object_new (GTK_TYPE_BUTTON, "label", _ ("As Flame Graph"), "has-frame", FALSE, NULL);
  g_signal_connect_swapped (self->option, "toggled", G_CALLBACK (on_controls_changed), self);
  g_signal_connect_swapped (self->flame_button, "clicked", G_CALLBACK (on_flame_clicked), self);

  gtk_box_append (GTK_BOX (bar), self->mode_box);
  gtk_box_append (GTK_BOX (bar), self->totals);
  gtk_box_append (GTK_BOX (bar), self->option);
  gtk_box_append (GTK_BOX (bar), self->flame_button);
  return bar;
}

static void
dispose (GObject *object)
{
  G_OBJECT_CLASS (emb_sheet_page_parent_class)->dispose (object);
  g_clear_object (&EMB_SHEET_PAGE (object)->document);
}

static void
emb_sheet_page_class_init (EmbSheetPageClass *class)
{
  G_OBJECT_CLASS (class)->dispose = dispose;
}

static void
emb_sheet_page_init (EmbSheetPage *self)
{
  gtk_orientable_set_orientation (GTK_ORIENTABLE (self), GTK_ORIENTATION_VERTICAL);
}

GtkWidget *
emb_sheet_page_new (EmbDocument *document, const EmbSheetPageKind *kind)
{
  static const EmbQueryFuncs funcs = { dup_settings, g_free, run, (GDestroyNotify) emb_sheet_unref, show };
  EmbSheetPage *self = g_object_new (EMB_TYPE_SHEET_PAGE, NULL);

  self->document = g_object_ref (document);
  self->settings = (Settings){ kind, 0, kind->option_default };
  self->table = EMB_TABLE_VIEW (emb_table_view_new (_ (kind->name)));
  emb_table_view_set_empty_text (self->table, _ (kind->empty_text));
  g_object_set (self->table, "hexpand", TRUE, "vexpand", TRUE, NULL);
  g_signal_connect_swapped (self->table, "row-selected", G_CALLBACK (on_row_selected), self);
  g_signal_connect_swapped (self->table, "row-activated", G_CALLBACK (on_row_activated), self);
  self->content = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 0);
  gtk_box_append (GTK_BOX (self->content), GTK_WIDGET (self->table));

  gtk_box_append (GTK_BOX (self), make_bar (self));
  gtk_box_append (GTK_BOX (self), self->content);
  update_bar (self);
  self->query = emb_query_attach (GTK_WIDGET (self), document, &funcs);
  return GTK_WIDGET (self);
}

EmbDocument *
emb_sheet_page_get_document (EmbSheetPage *self)
{
  return self->document;
}

EmbTableView *
emb_sheet_page_get_table (EmbSheetPage *self)
{
  return self->table;
}

guint
emb_sheet_page_get_mode (EmbSheetPage *self)
{
  return self->settings.mode;
}

void
emb_sheet_page_set_aside (EmbSheetPage *self, GtkWidget *aside)
{
  self->aside = aside;
  gtk_box_append (GTK_BOX (self->content), aside);
}

GtkWidget *
emb_sheet_page_get_aside (EmbSheetPage *self)
{
  return self->aside;
}

void
emb_sheet_page_search (GtkWidget *page, const char *text)
{
  emb_table_view_search (EMB_SHEET_PAGE (page)->table, text);
}
