#include "app/emb-listing-view.h"

#include <adwaita.h>
#include <glib/gi18n.h>

#include "app/emb-listing-gutter.h"
#include "app/emb-widgets.h"

#define N_HEAT_LEVELS 4
#define N_SETTLING_FRAMES 3

/* Each tag splits the text's tree, which grows slow. Beyond this many rows, only the hot ones get theirs. */
#define MAX_STYLED_ROWS 20000

struct _EmbListingView
{
  GtkBox parent_instance;
  GtkTextView *view;
  GtkTextBuffer *buffer;
  GtkSourceSearchContext *search;
  EmbListingGutter *gutter;
  GtkWidget *titles[EMB_N_COST_COLUMNS];
  GtkTextTag *heat_tags[N_HEAT_LEVELS], *remark_tag, *heading_tag, *target_tag;
  EmbListing *listing;
  char *text;
  guint32 row;
  guint centring;  /* the tick callback, or 0 */
  guint n_settled; /* frames for which the cursor has stayed in the middle */
};

G_DEFINE_FINAL_TYPE (EmbListingView, emb_listing_view, GTK_TYPE_BOX)

static guint row_changed_signal, row_activated_signal;

char *
emb_listing_view_dup_text (const EmbListing *listing)
{
  GString *text = g_string_new (NULL);

  for (const EmbListingRow *row = listing->rows.at; row < listing->rows.at + listing->rows.len; row++)
    {
      if (row > listing->rows.at)
        g_string_append_c (text, '\n');
      if (row->text != NULL)
        g_string_append (g_string_append (text, row->kind == EMB_LISTING_INSTRUCTION ? "  " : ""), row->text);
    }
  return g_string_free (text, FALSE);
}

static void
tag_row (EmbListingView *self, GtkTextTag *tag, guint32 row, int first_byte)
{
  GtkTextIter start, end;

  gtk_text_buffer_get_iter_at_line_index (self->buffer, &start, (int) row, first_byte);
  gtk_text_buffer_get_iter_at_line (self->buffer, &end, (int) row + 1);
  gtk_text_buffer_apply_tag (self->buffer, tag, &start, &end);
}

static void
style_rows (EmbListingView *self)
{
  for (guint32 i = 0; i < self->listing->rows.len && self->listing->rows.len <= MAX_STYLED_ROWS; i++)
    {
      const EmbListingRow *row = &self->listing->rows.at[i];

      if (row->kind >= EMB_LISTING_REMARK)
        tag_row (self, row->kind == EMB_LISTING_REMARK ? self->remark_tag : self->heading_tag, i, 0);
      else if (row->instruction != NULL && row->instruction->target != NULL)
        tag_row (self, self->target_tag, i, (int) strlen (row->instruction->text) + 2);
    }
}

static void
shade_hot_rows (EmbListingView *self)
{
  const EmbListing *listing = self->listing;
  GtkTextIter start, end;

  gtk_text_buffer_get_bounds (self->buffer, &start, &end);
  for (guint i = 0; i < N_HEAT_LEVELS; i++)
    gtk_text_buffer_remove_tag (self->buffer, self->heat_tags[i], &start, &end);
  for (gsize i = 0; i < listing->hot_rows.len; i++)
    {
      double share = (double) listing->hot_rows.at[i].heat / (double) listing->hot_rows.at[0].heat;

      if (share < 0.05)
        break;
      tag_row (self, self->heat_tags[(guint) (share * (N_HEAT_LEVELS - 0.01))], listing->hot_rows.at[i].row,
               0);
    }
}

static GtkSourceLanguage *
guess_language (const EmbListing *listing)
{
  const EmbAnnotatedFile *file =
      listing->rows.len > 0 ? &listing->annotation->files.at[listing->rows.at[0].file] : NULL;

  if (listing->is_assembly || file == NULL || file->text == NULL)
    return NULL;
  return gtk_source_language_manager_guess_language (gtk_source_language_manager_get_default (), file->path,
                                                     NULL);
}

static void
on_cursor_moved (EmbListingView *self)
{
  GtkTextIter iter;

  gtk_text_buffer_get_iter_at_mark (self->buffer, &iter, gtk_text_buffer_get_insert (self->buffer));
  if (self->row == (guint32) gtk_text_iter_get_line (&iter))
    return;
  self->row = gtk_text_iter_get_line (&iter);
  gtk_widget_queue_draw (GTK_WIDGET (self->gutter));
  g_signal_emit (self, row_changed_signal, 0);
}

gboolean
emb_listing_view_show (EmbListingView *self, EmbListing *listing, char *text)
{
  g_autoptr (EmbListing) previous = self->listing;
  g_autofree char *previous_text = self->text;
  gboolean is_new = g_strcmp0 (text, previous_text) != 0;

  self->listing = listing;
  self->text = text;
  emb_listing_gutter_set_listing (self->gutter, listing);
  for (guint i = 0; i < EMB_N_COST_COLUMNS; i++)
    gtk_widget_set_size_request (self->titles[i], emb_listing_gutter_get_column_width (self->gutter), -1);
  if (is_new)
    {
      gtk_source_buffer_set_language (GTK_SOURCE_BUFFER (self->buffer), guess_language (listing));
      gtk_text_buffer_set_text (self->buffer, text, -1);
      style_rows (self);
    }
  shade_hot_rows (self);
  return is_new;
}

const EmbListing *
emb_listing_view_get_listing (EmbListingView *self)
{
  return self->listing;
}

const EmbListingRow *
emb_listing_view_get_row (EmbListingView *self)
{
  return self->listing != NULL && self->row < self->listing->rows.len ? &self->listing->rows.at[self->row]
                                                                      : NULL;
}

/* A text view learns its size and the heights of its lines over several frames, and would scroll too early.
 */
static gboolean
keep_centred (GtkWidget *widget, GdkFrameClock *clock, gpointer unused)
{
  EmbListingView *self = EMB_LISTING_VIEW (widget);
  GtkAdjustment *adjustment = gtk_scrollable_get_vadjustment (GTK_SCROLLABLE (self->view));
  double page = gtk_adjustment_get_page_size (adjustment), before = gtk_adjustment_get_value (adjustment);
  GtkTextIter iter;
  int top, height;

  gtk_text_buffer_get_iter_at_line (self->buffer, &iter, (int) self->row);
  gtk_text_view_get_line_yrange (self->view, &iter, &top, &height);
  gtk_adjustment_set_value (adjustment, (int) (top - (page - height) / 2));
  self->n_settled =
      page > 0 && height > 0 && gtk_adjustment_get_value (adjustment) == before ? self->n_settled + 1 : 0;
  if (self->n_settled >= N_SETTLING_FRAMES)
    self->centring = 0;
  return self->centring != 0;
}

static void
centre_cursor (EmbListingView *self)
{
  self->n_settled = 0;
  if (self->centring == 0)
    self->centring = gtk_widget_add_tick_callback (GTK_WIDGET (self), keep_centred, NULL, NULL);
}

void
emb_listing_view_go_to (EmbListingView *self, guint32 row)
{
  GtkTextIter iter;

  self->row = EMB_NO_ROW;
  gtk_text_buffer_get_iter_at_line (self->buffer, &iter, (int) row);
  gtk_text_buffer_place_cursor (self->buffer, &iter);
  on_cursor_moved (self);
  gtk_adjustment_set_value (gtk_scrollable_get_hadjustment (GTK_SCROLLABLE (self->view)), 0);
  centre_cursor (self);
}

void
emb_listing_view_step (EmbListingView *self, int step)
{
  gsize n = self->listing != NULL ? self->listing->hot_rows.len : 0, rank = 0;

  if (n == 0)
    return;
  while (rank < n && self->listing->hot_rows.at[rank].row != self->row)
    rank++;
  emb_listing_view_go_to (self, self->listing->hot_rows.at[rank < n ? (rank + n + step) % n : 0].row);
}

/* @skips_match starts beyond the one that is selected. */
static void
find (EmbListingView *self, gboolean goes_back, gboolean skips_match)
{
  GtkTextIter first, last, start, end;

  gtk_text_buffer_get_selection_bounds (self->buffer, &first, &last);
  if (!(goes_back ? gtk_source_search_context_backward : gtk_source_search_context_forward) (
          self->search, skips_match && !goes_back ? &last : &first, &start, &end, NULL))
    return;
  gtk_text_buffer_select_range (self->buffer, &start, &end);
  gtk_text_view_scroll_to_mark (self->view, gtk_text_buffer_get_insert (self->buffer), 0.2, FALSE, 0, 0);
  centre_cursor (self);
}

void
emb_listing_view_search (EmbListingView *self, const char *text)
{
  gtk_source_search_settings_set_search_text (gtk_source_search_context_get_settings (self->search), text);
  find (self, FALSE, FALSE);
}

void
emb_listing_view_search_on (EmbListingView *self, gboolean goes_back)
{
  find (self, goes_back, TRUE);
}

static void
follow_theme (EmbListingView *self)
{
  gboolean is_dark = adw_style_manager_get_dark (adw_style_manager_get_default ());
  GdkRGBA dim = emb_canvas_get_rgba (EMB_INK_DIM_TEXT, 1), accent = emb_canvas_get_rgba (EMB_INK_ACCENT, 1);

  gtk_source_buffer_set_style_scheme (
      GTK_SOURCE_BUFFER (self->buffer),
      gtk_source_style_scheme_manager_get_scheme (gtk_source_style_scheme_manager_get_default (),
                                                  is_dark ? "Adwaita-dark" : "Adwaita"));
  for (guint i = 0; i < N_HEAT_LEVELS; i++)
    {
      GdkRGBA heat = emb_canvas_get_rgba (EMB_INK_PROGRAM, 0.09F * (float) (i + 1));

      g_object_set (self->heat_tags[i], "paragraph-background-rgba", &heat, NULL);
    }
  g_object_set (self->remark_tag, "foreground-rgba", &dim, NULL);
  g_object_set (self->target_tag, "foreground-rgba", &accent, NULL);
  gtk_widget_queue_draw (GTK_WIDGET (self->gutter));
}

static gboolean
activate_row (GtkWidget *view, GVariant *unused, gpointer self)
{
  g_signal_emit (self, row_activated_signal, 0);
  return TRUE;
}

static void
on_pressed (EmbListingView *self, int n_presses)
{
  if (n_presses == 2)
    g_signal_emit (self, row_activated_signal, 0);
}

static void
emb_listing_view_dispose (GObject *object)
{
  EmbListingView *self = EMB_LISTING_VIEW (object);

  if (self->listing != NULL)
    emb_listing_gutter_set_listing (self->gutter, NULL);
  g_clear_pointer (&self->listing, emb_listing_free);
  g_clear_pointer (&self->text, g_free);
  g_clear_object (&self->search);
  G_OBJECT_CLASS (emb_listing_view_parent_class)->dispose (object);
}

static void
emb_listing_view_class_init (EmbListingViewClass *class)
{
  gtk_source_init ();
  G_OBJECT_CLASS (class)->dispose = emb_listing_view_dispose;
  row_changed_signal = g_signal_new ("row-changed", EMB_TYPE_LISTING_VIEW, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                     NULL, G_TYPE_NONE, 0);
  row_activated_signal = g_signal_new ("row-activated", EMB_TYPE_LISTING_VIEW, G_SIGNAL_RUN_LAST, 0, NULL,
                                       NULL, NULL, G_TYPE_NONE, 0);
}

static void
add_controllers (EmbListingView *self)
{
  GtkEventController *keys =
      g_object_new (GTK_TYPE_SHORTCUT_CONTROLLER, "propagation-phase", GTK_PHASE_CAPTURE, NULL);
  GtkEventController *click =
      g_object_new (GTK_TYPE_GESTURE_CLICK, "propagation-phase", GTK_PHASE_CAPTURE, NULL);

  gtk_shortcut_controller_add_shortcut (
      GTK_SHORTCUT_CONTROLLER (keys), gtk_shortcut_new (gtk_shortcut_trigger_parse_string ("Return|KP_Enter"),
                                                        gtk_callback_action_new (activate_row, self, NULL)));
  g_signal_connect_swapped (click, "pressed", G_CALLBACK (on_pressed), self);
  gtk_widget_add_controller (GTK_WIDGET (self->view), keys);
  gtk_widget_add_controller (GTK_WIDGET (self->view), click);
}

static void
emb_listing_view_init (EmbListingView *self)
{
  self->view = g_object_new (GTK_SOURCE_TYPE_VIEW, "editable", FALSE, "monospace", TRUE,
                             "highlight-current-line", TRUE, "tab-width", 8, "left-margin", 6,
                             "pixels-above-lines", 1, "pixels-below-lines", 1, "accepts-tab", FALSE, NULL);
  self->buffer = gtk_text_view_get_buffer (self->view);
  self->search = gtk_source_search_context_new (GTK_SOURCE_BUFFER (self->buffer), NULL);
  self->gutter = g_object_new (EMB_TYPE_LISTING_GUTTER, NULL);
  gtk_source_search_settings_set_wrap_around (gtk_source_search_context_get_settings (self->search), TRUE);
  g_object_set (self->buffer, "enable-undo", FALSE, "highlight-matching-brackets", FALSE, NULL);
  gtk_source_gutter_insert (gtk_source_view_get_gutter (GTK_SOURCE_VIEW (self->view), GTK_TEXT_WINDOW_LEFT),
                            GTK_SOURCE_GUTTER_RENDERER (self->gutter), 0);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self->view), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                  _ ("Annotated Code"), -1);

  for (guint i = 0; i < N_HEAT_LEVELS; i++)
    self->heat_tags[i] = gtk_text_buffer_create_tag (self->buffer, NULL, NULL);
  self->remark_tag = gtk_text_buffer_create_tag (self->buffer, NULL, "style", PANGO_STYLE_ITALIC, NULL);
  self->heading_tag = gtk_text_buffer_create_tag (self->buffer, NULL, "weight", PANGO_WEIGHT_BOLD, NULL);
  self->target_tag = gtk_text_buffer_create_tag (self->buffer, NULL, NULL);

  add_controllers (self);
  follow_theme (self);
  g_signal_connect_object (adw_style_manager_get_default (), "notify::dark", G_CALLBACK (follow_theme), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (self->buffer, "cursor-moved", G_CALLBACK (on_cursor_moved), self,
                           G_CONNECT_SWAPPED);
}

EmbListingView *
emb_listing_view_new (GtkWidget *caption)
{
  static const char *const titles[EMB_N_COST_COLUMNS][2] = {
    { N_ ("Self"), N_ ("Spent in this function’s own code here") },
    { N_ ("Share"), N_ ("Self, as a share of the whole selection") },
    { N_ ("Total"), N_ ("Self, and all that is called or inlined here") },
  };
  EmbListingView *self = g_object_new (EMB_TYPE_LISTING_VIEW, "orientation", GTK_ORIENTATION_VERTICAL, NULL);
  GtkWidget *head = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 0);

  for (guint i = 0; i < EMB_N_COST_COLUMNS; i++)
    {
      self->titles[i] = g_object_new (GTK_TYPE_LABEL, "label", _ (titles[i][0]), "tooltip-text",
                                      _ (titles[i][1]), "xalign", 1.0F, NULL);
      gtk_box_append (GTK_BOX (head), self->titles[i]);
    }
  gtk_box_append (GTK_BOX (head), caption);
  gtk_widget_add_css_class (head, "listing-head");
  gtk_widget_add_css_class (GTK_WIDGET (self), "listing");
  gtk_box_append (GTK_BOX (self), head);
  gtk_box_append (GTK_BOX (self),
                  g_object_new (GTK_TYPE_SCROLLED_WINDOW, "child", self->view, "vexpand", TRUE, NULL));
  return self;
}
