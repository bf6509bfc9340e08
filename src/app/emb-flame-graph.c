#include "app/emb-flame-graph.h"

#include <glib/gi18n.h>

#include "analysis/emb-describe.h"
#include "base/emb-text.h"

/* More outlines than this for the inspected function would be noise. */
#define MAX_MARKS 200

struct _EmbFlameGraph
{
  EmbCanvas parent_instance;
  guint32 zoom;
  guint32 cursor; /* the keyboard's */
  char *search;
  EmbMatches matches;
  EmbColumn32 marks; /* nodes of the inspected function that are wide enough to see */
  guint32 marked_function;
};

G_DEFINE_FINAL_TYPE (EmbFlameGraph, emb_flame_graph, EMB_TYPE_CANVAS)

static guint view_changed_signal;

static const EmbCallTree *
get_tree (EmbFlameGraph *self)
{
  return emb_canvas_get_answer (EMB_CANVAS (self))->flames;
}

EmbFlames
emb_flame_graph_get_flames (EmbFlameGraph *self)
{
  return (EmbFlames){
    .tree = get_tree (self),
    .zoom = self->zoom,
    .is_match = self->matches.is_match,
    .width = gtk_widget_get_width (GTK_WIDGET (self)),
    .height = gtk_widget_get_height (GTK_WIDGET (self)),
    .row_height = emb_canvas_get_line_height (EMB_CANVAS (self)) + 3,
    .scroll = emb_canvas_get_scroll (EMB_CANVAS (self)),
  };
}

static void
view_changed (EmbFlameGraph *self)
{
  self->marked_function = 0;
  self->marks.len = 0;
  emb_canvas_invalidate (EMB_CANVAS (self));
  g_signal_emit (self, view_changed_signal, 0);
}

static void
update_matches (EmbFlameGraph *self)
{
  g_clear_pointer (&self->matches.is_match, g_free);
  if (self->search != NULL && self->search[0] != '\0')
    self->matches = emb_call_tree_search (get_tree (self), self->search);
  view_changed (self);
}

static void
answer_changed (EmbCanvas *canvas, const EmbAnswer *previous)
{
  EmbFlameGraph *self = EMB_FLAME_GRAPH (canvas);
  const EmbCallTree *tree = get_tree (self);

  if (previous != NULL && previous->flames->is_inverted == tree->is_inverted)
    {
      self->zoom = emb_call_tree_follow (tree, previous->flames, self->zoom);
      self->cursor = emb_call_tree_follow (tree, previous->flames, self->cursor);
    }
  else
    {
      self->zoom = self->cursor = 0;
      emb_canvas_set_stands_on_bottom (canvas, !tree->is_inverted);
      emb_canvas_set_scroll (canvas, 0);
    }
  update_matches (self);
}

static double
get_content_height (EmbCanvas *canvas)
{
  EmbFlames flames = emb_flame_graph_get_flames (EMB_FLAME_GRAPH (canvas));

  return emb_flames_get_content_height (&flames);
}

static void
paint (EmbCanvas *canvas, const EmbPen *pen)
{
  EmbFlames flames = emb_flame_graph_get_flames (EMB_FLAME_GRAPH (canvas));

  emb_flames_paint (&flames, pen);
}

static void
update_marks (EmbFlameGraph *self, const EmbFlames *flames, guint32 function)
{
  const EmbCallNode *nodes = flames->tree->nodes.at;
  cairo_rectangle_t box;

  self->marked_function = function;
  self->marks.len = 0;
  for (guint32 i = self->zoom; function != 0 && i < nodes[self->zoom].end && self->marks.len < MAX_MARKS;)
    {
      gboolean is_visible = emb_flames_get_box (flames, i, &box) && box.width > 2;

      if (is_visible && nodes[i].function == function)
        emb_column_append (&self->marks, i);
      i = is_visible ? i + 1 : nodes[i].end;
    }
}

static void
outline (const EmbFlames *flames, GtkSnapshot *snapshot, guint32 node, EmbInk ink, float width)
{
  cairo_rectangle_t box;

  if (node != EMB_NO_NODE && emb_flames_get_box (flames, node, &box))
    emb_canvas_add_outline (snapshot, ink, width, &box);
}

static void
overlay (EmbCanvas *canvas, GtkSnapshot *snapshot)
{
  EmbFlameGraph *self = EMB_FLAME_GRAPH (canvas);
  EmbFlames flames = emb_flame_graph_get_flames (self);
  guint32 function = emb_document_get_subject (emb_canvas_get_document (canvas))->function;
  double x, y;

  if (function != self->marked_function)
    update_marks (self, &flames, function);
  for (gsize i = 0; i < self->marks.len; i++)
    outline (&flames, snapshot, self->marks.at[i], EMB_INK_TEXT, 2);
  if (gtk_widget_has_visible_focus (GTK_WIDGET (self)))
    outline (&flames, snapshot, self->cursor, EMB_INK_ACCENT, 2);
  if (emb_canvas_get_pointer (canvas, &x, &y))
    outline (&flames, snapshot, emb_flames_pick (&flames, x, y), EMB_INK_TEXT, 1);
}

static char *
describe_node (EmbFlameGraph *self, guint32 index)
{
  const EmbAnswer *answer = emb_canvas_get_answer (EMB_CANVAS (self));
  const EmbModel *model = answer->question.model;
  const EmbEventType *type = emb_answer_get_type (answer);
  const EmbCallNode *node = &answer->flames->nodes.at[index];
  const char *path = model->binaries.at[model->names.functions.at[node->function].binary].path;
  g_autofree char *name =
      emb_text_printable (node->function != 0 ? model->names.functions.at[node->function].short_label
                          : index > 0         ? node->label
                                              : _ ("All samples"));
  g_autofree char *total = emb_describe_share (type, node->total.period, answer->total.period);
  g_autofree char *own = emb_describe_share (type, node->self.period, answer->total.period);
  g_autofree char *rows = emb_describe_rows (type, node->total.n_samples);
  g_autofree char *binary = path != NULL ? emb_text_printable (emb_path_get_name (path)) : NULL;
  GString *text = g_string_new (name);

  g_string_append_c (text, '\n');
  /* Translators: as in “Total 1.24 s (38.0%) in 1,240 samples”. */
  g_string_append_printf (text, _ ("Total %s in %s"), total, rows);
  if (node->function != 0 && !answer->flames->is_inverted)
    g_string_append_printf (g_string_append_c (text, '\n'), _ ("Self %s"), own);
  if (index > 0)
    g_string_append_printf (text, "\n%s",
                            node->function == 0 ? _ ("Thread name")
                            : binary != NULL    ? binary
                                                : _ ("Unknown binary"));
  return g_string_free (text, FALSE);
}

static char *
describe (EmbCanvas *canvas, double x, double y)
{
  EmbFlames flames = emb_flame_graph_get_flames (EMB_FLAME_GRAPH (canvas));
  guint32 node = emb_flames_pick (&flames, x, y);

  return node != EMB_NO_NODE ? describe_node (EMB_FLAME_GRAPH (canvas), node) : NULL;
}

static void
move_cursor (EmbFlameGraph *self, guint32 node)
{
  EmbDocument *document = emb_canvas_get_document (EMB_CANVAS (self));
  EmbFlames flames = emb_flame_graph_get_flames (self);
  g_autofree char *text = describe_node (self, node);
  double distance = flames.tree->nodes.at[node].depth * flames.row_height;
  double scroll = CLAMP (flames.scroll, distance + 3 * flames.row_height - flames.height,
                         MAX (distance - flames.row_height, 0));

  self->cursor = node;
  if (scroll != flames.scroll)
    emb_canvas_set_scroll (EMB_CANVAS (self), scroll);
  emb_document_inspect (document, (EmbSubject){ .function = flames.tree->nodes.at[node].function });
  emb_document_hint (document, text);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION, text, -1);
}

static void
zoom_to (EmbFlameGraph *self, guint32 node)
{
  self->zoom = node;
  move_cursor (self, node);
  view_changed (self);
}

void
emb_flame_graph_reset_zoom (EmbFlameGraph *self)
{
  zoom_to (self, 0);
}

static void
on_clicked (EmbFlameGraph *self, int n_presses, double x, double y)
{
  EmbFlames flames = emb_flame_graph_get_flames (self);
  guint32 node = emb_flames_pick (&flames, x, y);

  gtk_widget_grab_focus (GTK_WIDGET (self));
  if (node != EMB_NO_NODE)
    zoom_to (self, node);
}

static guint32
find_heaviest_child (EmbFlameGraph *self, guint32 parent)
{
  const EmbCallNode *nodes = get_tree (self)->nodes.at;
  guint32 best = parent;

  for (guint32 child = parent + 1; child < nodes[parent].end; child = nodes[child].end)
    {
      if (child <= self->zoom && self->zoom < nodes[child].end)
        return child;
      if (best == parent || nodes[child].total.period > nodes[best].total.period)
        best = child;
    }
  return best;
}

/* The nearest node in the same row and within the zoom. @step is 1 or -1. */
static guint32
find_neighbour (EmbFlameGraph *self, guint32 node, int step)
{
  const EmbCallNode *nodes = get_tree (self)->nodes.at;

  for (guint32 i = node + step; node > self->zoom && i > self->zoom && i < nodes[self->zoom].end; i += step)
    if (nodes[i].depth == nodes[node].depth)
      return i;
  return node;
}

static gboolean
key_pressed (EmbCanvas *canvas, guint keyval, GdkModifierType modifiers)
{
  EmbFlameGraph *self = EMB_FLAME_GRAPH (canvas);
  const EmbCallTree *tree = get_tree (self);
  const EmbCallNode *cursor = &tree->nodes.at[self->cursor];

  if (modifiers == GDK_CONTROL_MASK && keyval == GDK_KEY_c && cursor->label != NULL)
    {
      gdk_clipboard_set_text (gtk_widget_get_clipboard (GTK_WIDGET (self)), cursor->label);
      return TRUE;
    }
  if (modifiers != 0)
    return FALSE;

  if (keyval == GDK_KEY_Up || keyval == GDK_KEY_Down)
    move_cursor (self, (keyval == GDK_KEY_Up) == tree->is_inverted
                           ? cursor->parent
                           : find_heaviest_child (self, self->cursor));
  else if (keyval == GDK_KEY_Left || keyval == GDK_KEY_Right)
    move_cursor (self, find_neighbour (self, self->cursor, keyval == GDK_KEY_Left ? -1 : 1));
  else if (keyval == GDK_KEY_Return || keyval == GDK_KEY_KP_Enter || keyval == GDK_KEY_space)
    zoom_to (self, self->cursor);
  else if (keyval == GDK_KEY_Escape)
    zoom_to (self, 0);
  else
    return FALSE;
  return TRUE;
}

void
emb_flame_graph_search (EmbFlameGraph *self, const char *text)
{
  g_free (self->search);
  self->search = g_strdup (text);
  update_matches (self);
}

gboolean
emb_flame_graph_get_matched (EmbFlameGraph *self, EmbWeight *matched)
{
  *matched = self->matches.total;
  return self->matches.is_match != NULL;
}

static void
emb_flame_graph_finalize (GObject *object)
{
  EmbFlameGraph *self = EMB_FLAME_GRAPH (object);

  g_free (self->search);
  g_free (self->matches.is_match);
  emb_column_clear (&self->marks);
  G_OBJECT_CLASS (emb_flame_graph_parent_class)->finalize (object);
}

static void
emb_flame_graph_class_init (EmbFlameGraphClass *class)
{
  EmbCanvasClass *canvas_class = EMB_CANVAS_CLASS (class);

  G_OBJECT_CLASS (class)->finalize = emb_flame_graph_finalize;
  gtk_widget_class_set_accessible_role (GTK_WIDGET_CLASS (class), GTK_ACCESSIBLE_ROLE_IMG);
  canvas_class->answer_changed = answer_changed;
  canvas_class->get_content_height = get_content_height;
  canvas_class->paint = paint;
  canvas_class->overlay = overlay;
  canvas_class->key_pressed = key_pressed;
  canvas_class->describe = describe;
  view_changed_signal = g_signal_new ("view-changed", EMB_TYPE_FLAME_GRAPH, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                      NULL, G_TYPE_NONE, 0);
}

static void
emb_flame_graph_init (EmbFlameGraph *self)
{
  GtkGesture *click = gtk_gesture_click_new ();

  g_signal_connect_swapped (click, "released", G_CALLBACK (on_clicked), self);
  gtk_widget_add_controller (GTK_WIDGET (self), GTK_EVENT_CONTROLLER (click));
}
