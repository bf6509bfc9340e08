#include "app/emb-welcome-page.h"

#include "base/emb-text.h"

#define MAX_RECENT 5
#define APP_NAME "emberline"

struct _EmbWelcomePage
{
  AdwBin parent_instance;
  GtkWidget *recent_group;
  GtkListBox *recent;
};

G_DEFINE_FINAL_TYPE (EmbWelcomePage, emb_welcome_page, ADW_TYPE_BIN)

void
emb_recent_add (const char *path)
{
  g_autofree char *uri = g_filename_to_uri (path, NULL, NULL);
  g_autofree char *type = g_content_type_guess (path, NULL, 0, NULL);
  GtkRecentData data = { .mime_type = type,
                         .app_name = (char *) APP_NAME,
                         .app_exec = (char *) APP_NAME " %f" };

  if (uri != NULL)
    gtk_recent_manager_add_full (gtk_recent_manager_get_default (), uri, &data);
}

char *
emb_path_dup_display (const char *path)
{
  const char *rest = g_str_has_prefix (path, g_get_home_dir ()) ? path + strlen (g_get_home_dir ()) : NULL;
  g_autofree char *short_path = rest != NULL && (rest[0] == '/' || rest[0] == '\0')
                                    ? g_build_filename ("~/", rest, NULL)
                                    : g_strdup (path);

  return emb_text_printable (short_path);
}

static gint
compare_newest_first (gconstpointer a, gconstpointer b)
{
  return g_date_time_compare (gtk_recent_info_get_modified ((GtkRecentInfo *) b),
                              gtk_recent_info_get_modified ((GtkRecentInfo *) a));
}

static GtkWidget *
recent_row_new (const char *path)
{
  g_autofree char *name = emb_text_printable (emb_path_get_name (path));
  g_autofree char *folder = g_path_get_dirname (path);
  g_autofree char *shown_folder = emb_path_dup_display (folder);
  g_autofree char *title = g_markup_escape_text (name, -1);
  g_autofree char *subtitle = g_markup_escape_text (shown_folder, -1);
  GtkWidget *row = g_object_new (ADW_TYPE_ACTION_ROW, "title", title, "subtitle", subtitle, "title-lines", 1,
                                 "subtitle-lines", 1, "activatable", TRUE, NULL);

  gtk_actionable_set_action_target (GTK_ACTIONABLE (row), "^ay", path);
  gtk_actionable_set_action_name (GTK_ACTIONABLE (row), "win.open-path");
  return row;
}

static void
update (EmbWelcomePage *self)
{
  GList *items =
      g_list_sort (gtk_recent_manager_get_items (gtk_recent_manager_get_default ()), compare_newest_first);
  guint n_shown = 0;

  for (GtkListBoxRow *row; (row = gtk_list_box_get_row_at_index (self->recent, 0)) != NULL;)
    gtk_list_box_remove (self->recent, GTK_WIDGET (row));
  for (const GList *item = items; item != NULL && n_shown < MAX_RECENT; item = item->next)
    {
      g_autofree char *path = g_filename_from_uri (gtk_recent_info_get_uri (item->data), NULL, NULL);

      if (path != NULL && gtk_recent_info_has_application (item->data, APP_NAME)
          && gtk_recent_info_exists (item->data))
        {
          gtk_list_box_append (self->recent, recent_row_new (path));
          n_shown++;
        }
    }
  gtk_widget_set_visible (self->recent_group, n_shown > 0);
  g_list_free_full (items, (GDestroyNotify) gtk_recent_info_unref);
}

static void
emb_welcome_page_class_init (EmbWelcomePageClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (class);

  gtk_widget_class_set_template_from_resource (widget_class, EMB_RESOURCES "/welcome-page.ui");
  gtk_widget_class_bind_template_child (widget_class, EmbWelcomePage, recent_group);
  gtk_widget_class_bind_template_child (widget_class, EmbWelcomePage, recent);
}

static void
emb_welcome_page_init (EmbWelcomePage *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  g_signal_connect_object (gtk_recent_manager_get_default (), "changed", G_CALLBACK (update), self,
                           G_CONNECT_SWAPPED);
  update (self);
}
