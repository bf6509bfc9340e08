/* The source and the assembly of the inspected function, or else of the hottest. */
#include <glib/gi18n.h>

#include "analysis/emb-describe.h"
#include "app/emb-canvas.h"
#include "app/emb-dialogs.h"
#include "app/emb-download-consent.h"
#include "app/emb-listing-view.h"
#include "app/emb-query.h"
#include "app/emb-settings.h"
#include "app/emb-source-content.h"
#include "app/emb-view.h"
#include "app/emb-widgets.h"
#include "base/emb-text.h"

#define N_LISTED_FUNCTIONS 15

#define EMB_TYPE_SOURCE_VIEW (emb_source_view_get_type ())
G_DECLARE_FINAL_TYPE (EmbSourceView, emb_source_view, EMB, SOURCE_VIEW, GtkBox)

struct _EmbSourceView
{
  GtkBox parent_instance;
  EmbDocument *document;
  EmbQuery *query;
  EmbAnnotator *annotator;
  EmbListingView *listing;
  GtkBox *bar;
  GtkMenuButton *functions, *files;
  GtkLabel *name, *summary, *path, *problem, *nothing;
  GtkToggleButton *lines, *assembly;
  GtkWidget *notice, *locate, *download;
  GtkFileChooserNative *chooser;

  guint32 subject;
  EmbSourceMode mode;
  gboolean uses_debuginfod;
  char *wanted_path; /* NULL for the hottest file */
  char *shown_path;
};

G_DEFINE_FINAL_TYPE (EmbSourceView, emb_source_view, GTK_TYPE_BOX)

static gpointer
dup_request (gpointer widget)
{
  EmbSourceView *self = widget;
  EmbSourceRequest *request = g_new (EmbSourceRequest, 1);

  self->subject = emb_document_get_subject (self->document)->function;
  *request = (EmbSourceRequest){ emb_annotator_ref (self->annotator), emb_settings_dup_source_options (),
                                 self->subject, self->mode, g_strdup (self->wanted_path) };
  request->options.uses_debuginfod |= self->uses_debuginfod;
  return request;
}

static gpointer
run (EmbAnswer *answer, gconstpointer request, GCancellable *cancellable)
{
  return emb_source_content_new (answer, request, cancellable);
}

static void
set_text (GtkLabel *label, const char *text)
{
  g_autofree char *printable = emb_text_printable (text != NULL ? text : "");

  gtk_label_set_text (label, printable);
}

static void
append_item (GMenu *menu, const char *name, const char *cost, const char *action, GVariant *target)
{
  g_autofree char *printable = emb_text_printable (name);
  g_autoptr (GString) label = g_string_new (NULL);
  g_autoptr (GMenuItem) item = NULL;

  g_string_printf (label, "%s  ·  %s", printable, cost);
  g_string_replace (label, "_", "__", 0);
  item = g_menu_item_new (label->str, NULL);
  g_menu_item_set_action_and_target_value (item, action, target);
  g_menu_append_item (menu, item);
}

static void
list_functions (GtkMenuButton *button, gpointer data)
{
  const EmbAnswer *answer = emb_document_get_answer (EMB_SOURCE_VIEW (data)->document);
  g_autoptr (GMenu) menu = g_menu_new ();

  for (gsize i = 0; i < MIN (answer->functions.len, N_LISTED_FUNCTIONS); i++)
    {
      const EmbCost *cost = &answer->functions.at[i];
      g_autofree char *share = emb_text_percent ((double) cost->self.period, (double) answer->total.period);

      append_item (menu, answer->question.model->names.functions.at[cost->id].short_label, share,
                   "source.function", g_variant_new_uint32 (cost->id));
    }
  gtk_menu_button_set_menu_model (button, G_MENU_MODEL (menu));
}

static void
list_files (GtkMenuButton *button, gpointer data)
{
  const EmbAnnotation *annotation =
      emb_listing_view_get_listing (EMB_SOURCE_VIEW (data)->listing)->annotation;
  g_autoptr (GMenu) menu = g_menu_new ();
  guint64 period = 0;

  for (gsize i = 0; i < annotation->lines.len; i++)
    {
      const EmbAnnotatedLine *line = &annotation->lines.at[i];
      const char *path = annotation->files.at[line->file].path;
      g_autofree char *cost = NULL;

      period += line->cost.self.period;
      if (i + 1 < annotation->lines.len && line[1].file == line->file)
        continue;
      cost = emb_describe_period (annotation->type, period);
      period = 0;
      if (path != NULL)
        append_item (menu, emb_path_get_name (path), cost, "source.file", g_variant_new_string (path));
    }
  gtk_menu_button_set_menu_model (button, G_MENU_MODEL (menu));
}

static void
show_heading (EmbSourceView *self, const EmbSourceContent *content)
{
  const EmbAnnotation *annotation = content->listing->annotation;
  const EmbFunction *function = &annotation->model->names.functions.at[annotation->function];
  const EmbAnnotatedFile *file = &annotation->files.at[content->file];
  g_autofree char *own = emb_describe_share (annotation->type, annotation->self.period, annotation->whole);
  g_autofree char *total = emb_describe_share (annotation->type, annotation->total.period, annotation->whole);
  g_autofree char *summary = annotation->total.period > annotation->self.period
                                 ? g_strdup_printf (_ ("Self %s  ·  Total %s"), own, total)
                                 : g_strdup_printf (_ ("Self %s"), own);
  g_autofree char *found = file->text != NULL ? g_filename_display_name (file->text->path) : NULL;
  gboolean is_assembly = content->listing->is_assembly;
  guint n_files = 0;

  for (gsize i = 1; i < annotation->files.len; i++)
    n_files += annotation->files.at[i].is_own;
  set_text (self->name, function->short_label);
  set_text (self->summary, summary);
  set_text (self->path, is_assembly     ? annotation->model->binaries.at[function->binary].path
                        : found != NULL ? found
                                        : file->path);
  gtk_widget_set_sensitive (GTK_WIDGET (self->files), n_files > 1 && !is_assembly);
  gtk_menu_button_set_always_show_arrow (self->files, n_files > 1 && !is_assembly);
  gtk_toggle_button_set_active (is_assembly ? self->assembly : self->lines, TRUE);
  gtk_widget_set_sensitive (GTK_WIDGET (self->lines), annotation->has_lines);

  set_text (self->problem, content->problem);
  gtk_widget_set_visible (self->locate, file->path != NULL && (file->text == NULL || file->is_newer));
  gtk_widget_set_visible (self->download, file->path != NULL && file->text == NULL && !self->uses_debuginfod);
  g_free (self->shown_path);
  self->shown_path = g_strdup (file->path);
}

/* The function's own line that a row belongs to. */
static EmbLine
get_own_line (const EmbListing *listing, const EmbListingRow *row)
{
  const EmbInstruction *instruction = row->instruction;

  return (
      EmbLine){ listing->annotation->files.at[instruction != NULL ? instruction->own_file : row->file].path,
                instruction != NULL ? instruction->own_line : row->line };
}

/* The hottest row of that line or, if it has none, of all. */
static guint32
find_row (const EmbListing *listing, const char *path, guint32 line)
{
  guint32 found = EMB_NO_ROW;

  for (guint32 i = 0; i < listing->rows.len && path != NULL; i++)
    {
      const EmbListingRow *row = &listing->rows.at[i];
      EmbLine own = get_own_line (listing, row);

      if (row->cost != NULL && own.line == line && g_strcmp0 (own.file, path) == 0
          && (found == EMB_NO_ROW || row->cost->total.period > listing->rows.at[found].cost->total.period))
        found = i;
    }
  return found != EMB_NO_ROW ? found : listing->hot_rows.len > 0 ? listing->hot_rows.at[0].row : 0;
}

static void
show_listing (EmbSourceView *self, EmbSourceContent *content)
{
  const EmbListing *previous = emb_listing_view_get_listing (self->listing), *listing = content->listing;
  const EmbListingRow *row = emb_listing_view_get_row (self->listing);
  const EmbAnnotation *annotation = listing->annotation;
  gboolean is_same_function =
      previous != NULL
      && g_str_equal (previous->annotation->model->names.functions.at[previous->annotation->function].label,
                      annotation->model->names.functions.at[annotation->function].label);
  gboolean keeps_line = is_same_function && row != NULL;
  EmbLine own = keeps_line ? get_own_line (previous, row) : (EmbLine){ 0 };
  guint32 target = find_row (listing, own.file, own.line);

  if (emb_listing_view_show (self->listing, g_steal_pointer (&content->listing),
                             g_steal_pointer (&content->text))
      || !is_same_function)
    emb_listing_view_go_to (self->listing, target);
}

static void
show (gpointer widget, EmbAnswer *answer, gpointer result)
{
  EmbSourceView *self = widget;
  g_autoptr (EmbSourceContent) content = result;
  gboolean has_rows = content->listing != NULL && content->listing->annotation->instructions.len > 0;
  GtkWidget *focus = gtk_root_get_focus (gtk_widget_get_root (widget));
  /* The text was not there yet to take the focus when the view came to the front. */
  gboolean takes_focus = !gtk_widget_get_visible (GTK_WIDGET (self->listing))
                         && (focus == NULL || !gtk_widget_get_mapped (focus)
                             || !(GTK_IS_EDITABLE (focus) || EMB_IS_CANVAS (focus)));

  gtk_widget_set_visible (GTK_WIDGET (self->bar), content->listing != NULL);
  gtk_widget_set_visible (self->notice, content->problem != NULL);
  gtk_widget_set_visible (GTK_WIDGET (self->listing), has_rows);
  gtk_widget_set_visible (GTK_WIDGET (self->nothing), !has_rows);
  gtk_label_set_text (self->nothing, content->listing != NULL
                                         ? _ ("This function has no samples in the selection")
                                         : _ ("Nothing in this selection"));
  if (content->listing != NULL)
    show_heading (self, content);
  if (has_rows)
    show_listing (self, content);
  if (has_rows && takes_focus)
    emb_widget_focus_content (widget);
}

static const EmbQueryFuncs query_funcs = { dup_request, (GDestroyNotify) emb_source_request_free, run,
                                           (GDestroyNotify) emb_source_content_free, show };

static void
restart (EmbSourceView *self, const char *activity)
{
  gtk_label_set_text (self->summary, activity);
  emb_query_restart (self->query);
}

static void
on_subject_changed (EmbSourceView *self)
{
  if (self->subject == emb_document_get_subject (self->document)->function)
    return;
  g_clear_pointer (&self->wanted_path, g_free);
  if (self->mode == EMB_SOURCE_MODE_LINES)
    self->mode = EMB_SOURCE_MODE_BEST;
  restart (self, _ ("Reading the binary…"));
}

static void
on_mode_clicked (EmbSourceView *self, GtkToggleButton *button)
{
  self->mode = button == self->lines ? EMB_SOURCE_MODE_LINES : EMB_SOURCE_MODE_ASSEMBLY;
  emb_query_restart (self->query);
}

static void
on_located (gpointer data, const char *path)
{
  EmbSourceView *self = data;
  g_autofree char *recorded = g_strdup (self->shown_path), *actual = g_strdup (path);

  if (recorded == NULL)
    return;
  emb_source_paths_cut (recorded, actual);
  emb_settings_map_sources (recorded, actual);
  emb_query_restart (self->query);
}

static void
on_locate (EmbSourceView *self)
{
  g_autofree char *name = emb_text_printable (emb_path_get_name (self->shown_path));
  g_autofree char *title = g_strdup_printf (_ ("Locate %s"), name);

  g_clear_object (&self->chooser);
  self->chooser = emb_choose_file (GTK_WINDOW (gtk_widget_get_root (GTK_WIDGET (self))), title,
                                   GTK_FILE_CHOOSER_ACTION_OPEN, NULL, on_located, self);
}

static void
on_download_allowed (gpointer data)
{
  EMB_SOURCE_VIEW (data)->uses_debuginfod = TRUE;
  restart (data, _ ("Downloading…"));
}

static void
on_download (EmbSourceView *self)
{
  emb_download_ask (GTK_WINDOW (gtk_widget_get_root (GTK_WIDGET (self))), on_download_allowed, self);
}

static void
on_row_changed (EmbSourceView *self)
{
  const EmbListingRow *row = emb_listing_view_get_row (self->listing);
  g_autofree char *text =
      row != NULL ? emb_listing_describe_row (emb_listing_view_get_listing (self->listing), row) : NULL;

  emb_document_hint (self->document, text);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self->listing), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
                                  text != NULL ? text : "", -1);
}

/* Follows a jump, or opens what is called. */
static void
on_row_activated (EmbSourceView *self)
{
  const EmbListing *listing = emb_listing_view_get_listing (self->listing);
  const EmbListingRow *row = emb_listing_view_get_row (self->listing);
  const EmbModel *model = emb_document_get_answer (self->document)->question.model;

  if (row != NULL && row->jump != EMB_NO_ROW)
    emb_listing_view_go_to (self->listing, row->jump);
  else if (row != NULL && row->cost != NULL && row->cost->callee != 0
           && listing->annotation->model->names.serial == model->names.serial)
    emb_document_open_function (self->document, row->cost->callee);
}

static void
act (GtkWidget *widget, const char *action, GVariant *target)
{
  EmbSourceView *self = EMB_SOURCE_VIEW (widget);

  if (g_str_equal (action, "source.function"))
    {
      if (g_variant_get_uint32 (target)
          < emb_document_get_answer (self->document)->question.model->names.functions.len)
        emb_document_open_function (self->document, g_variant_get_uint32 (target));
    }
  else if (g_str_equal (action, "source.file"))
    {
      g_free (self->wanted_path);
      self->wanted_path = g_variant_dup_string (target, NULL);
      emb_query_restart (self->query);
    }
  else if (g_str_equal (action, "source.toggle"))
    on_mode_clicked (self, gtk_toggle_button_get_active (self->lines) ? self->assembly : self->lines);
  else if (g_str_equal (action, "source.find"))
    emb_listing_view_search_on (self->listing, g_variant_get_boolean (target));
  else
    emb_listing_view_step (self->listing, g_str_equal (action, "source.colder") ? 1 : -1);
}

static void
emb_source_view_dispose (GObject *object)
{
  EmbSourceView *self = EMB_SOURCE_VIEW (object);

  g_clear_object (&self->chooser);
  g_clear_object (&self->document);
  g_clear_pointer (&self->annotator, emb_annotator_unref);
  g_clear_pointer (&self->wanted_path, g_free);
  g_clear_pointer (&self->shown_path, g_free);
  gtk_widget_dispose_template (GTK_WIDGET (self), EMB_TYPE_SOURCE_VIEW);
  G_OBJECT_CLASS (emb_source_view_parent_class)->dispose (object);
}

static void
emb_source_view_class_init (EmbSourceViewClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (class);

  G_OBJECT_CLASS (class)->dispose = emb_source_view_dispose;
  gtk_widget_class_set_template_from_resource (widget_class, EMB_RESOURCES "/source-view.ui");
  gtk_widget_class_bind_template_child (widget_class, EmbSourceView, bar);
  gtk_widget_class_bind_template_child (widget_class, EmbSourceView, functions);
  gtk_widget_class_bind_template_child (widget_class, EmbSourceView, files);
  gtk_widget_class_bind_template_child (widget_class, EmbSourceView, name);
  gtk_widget_class_bind_template_child (widget_class, EmbSourceView, summary);
  gtk_widget_class_bind_template_child (widget_class, EmbSourceView, path);
  gtk_widget_class_bind_template_child (widget_class, EmbSourceView, problem);
  gtk_widget_class_bind_template_child (widget_class, EmbSourceView, nothing);
  gtk_widget_class_bind_template_child (widget_class, EmbSourceView, lines);
  gtk_widget_class_bind_template_child (widget_class, EmbSourceView, assembly);
  gtk_widget_class_bind_template_child (widget_class, EmbSourceView, notice);
  gtk_widget_class_bind_template_child (widget_class, EmbSourceView, locate);
  gtk_widget_class_bind_template_child (widget_class, EmbSourceView, download);
  gtk_widget_class_bind_template_callback (widget_class, on_mode_clicked);
  gtk_widget_class_bind_template_callback (widget_class, on_locate);
  gtk_widget_class_bind_template_callback (widget_class, on_download);

  gtk_widget_class_install_action (widget_class, "source.function", "u", act);
  gtk_widget_class_install_action (widget_class, "source.file", "s", act);
  gtk_widget_class_install_action (widget_class, "source.find", "b", act);
  gtk_widget_class_install_action (widget_class, "source.toggle", NULL, act);
  gtk_widget_class_install_action (widget_class, "source.hotter", NULL, act);
  gtk_widget_class_install_action (widget_class, "source.colder", NULL, act);
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_a, 0, "source.toggle", NULL);
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_p, 0, "source.hotter", NULL);
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_n, 0, "source.colder", NULL);
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_g, GDK_CONTROL_MASK, "source.find", "b", FALSE);
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_g, GDK_CONTROL_MASK | GDK_SHIFT_MASK,
                                       "source.find", "b", TRUE);
}

static void
emb_source_view_init (EmbSourceView *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  self->annotator = emb_annotator_new ();
  self->listing = emb_listing_view_new (GTK_WIDGET (self->files));
  gtk_widget_hide (GTK_WIDGET (self->listing));
  gtk_box_append (GTK_BOX (self), GTK_WIDGET (self->listing));
  gtk_box_append (self->bar,
                  emb_icon_button_new ("go-up-symbolic", _ ("Next Hotter Place"), "source.hotter"));
  gtk_box_append (self->bar,
                  emb_icon_button_new ("go-down-symbolic", _ ("Next Colder Place"), "source.colder"));
  gtk_menu_button_set_create_popup_func (self->functions, list_functions, self, NULL);
  gtk_menu_button_set_create_popup_func (self->files, list_files, self, NULL);
  g_signal_connect_swapped (self->listing, "row-changed", G_CALLBACK (on_row_changed), self);
  g_signal_connect_swapped (self->listing, "row-activated", G_CALLBACK (on_row_activated), self);
}

static gboolean
applies (const EmbAnswer *answer)
{
  return emb_answer_has_stacks (answer) && emb_model_has_code (answer->question.model);
}

static GtkWidget *
create (EmbDocument *document)
{
  EmbSourceView *self = g_object_new (EMB_TYPE_SOURCE_VIEW, NULL);

  self->document = g_object_ref (document);
  self->uses_debuginfod =
      emb_document_get_answer (document)->question.model->info.symbol_options->uses_debuginfod;
  self->query = emb_query_attach (GTK_WIDGET (self), document, &query_funcs);
  g_signal_connect_object (document, "subject-changed", G_CALLBACK (on_subject_changed), self,
                           G_CONNECT_SWAPPED);
  return GTK_WIDGET (self);
}

static void
search (GtkWidget *view, const char *text)
{
  emb_listing_view_search (EMB_SOURCE_VIEW (view)->listing, text);
}

const EmbViewKind emb_view_source = { "source", N_ ("Source"), applies, create, search };
