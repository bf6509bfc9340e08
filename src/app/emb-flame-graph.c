#include "app/emb-flame-graph.h"

#include <glib/gi18n.h>

#include "analysis/emb-comparison-words.h"
#include "analysis/emb-describe.h"
#include "app/emb-function-menu.h"
#include "base/emb-text.h"

/* More outlines than this for the inspected function would be noise. */
#define MAX_MARKS 200

struct _EmbFlameGraph
{
  EmbCanvas parent_instance;
  EmbCallTree *tree;
  EmbComparison *comparison; /* that the tree is from, or NULL */
  guint32 zoom;
  guint32 cursor; /* the keyboard's */
  char *search;
  EmbMatches matches;
  EmbColumn32 marks; /* nodes of the inspected function that are wide enough to see */
  guint32 marked_function;
};

G_DEFINE_FINAL_TYPE (EmbFlameGraph, emb_flame_graph, EMB_TYPE_CANVAS)

static guint view_changed_signal;

/* The node's function among the document's, or 0. */
static guint32
get_function (EmbFlameGraph *self, guint32 node)
{
  const EmbComparison *comparison = self->comparison;
  guint32 function = emb_call_tree_get (self->tree, node).function;

  if (comparison == NULL)
    return function;
  return comparison->models[EMB_AFTER]->names.serial
                 == emb_canvas_get_answer (EMB_CANVAS (self))->question.model->names.serial
             ? comparison->later_functions.at[function]
             : 0;
}

EmbFlames
emb_flame_graph_get_flames (EmbFlameGraph *self)
{
  return (EmbFlames){
    .tree = self->tree,
    .zoom = self->zoom,
    .matches = self->matches.functions != NULL ? &self->matches : NULL,
    .width = gtk_widget_get_width (GTK_WIDGET (self)),
    .height = gtk_widget_get_height (GTK_WIDGET (self)),
    .row_height = emb_canvas_get_line_height (EMB_CANVAS (self)) + 3,
    .scroll = emb_canvas_get_scroll (EMB_CANVAS (self)),
    .verdicts = self->comparison != NULL ? self->comparison->verdicts : NULL,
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
  emb_matches_clear (&self->matches);
  if (self->tree != NULL && self->search != NULL && self->search[0] != '\0')
    self->matches = emb_call_tree_search (self->tree, self->search);
  view_changed (self);
}

static void
set_tree (EmbFlameGraph *self, EmbCallTree *tree)
{
  g_autoptr (EmbCallTree) previous = self->tree;

  self->tree = emb_call_tree_ref (tree);
  if (previous != NULL && previous->is_inverted == tree->is_inverted)
    {
      self->zoom = emb_call_tree_follow (tree, previous, self->zoom);
      self->cursor = emb_call_tree_follow (tree, previous, self->cursor);
    }
  else
    {
      self->zoom = self->cursor = 0;
      emb_canvas_set_stands_on_bottom (EMB_CANVAS (self), !tree->is_inverted);
      emb_canvas_set_scroll (EMB_CANVAS (self), 0);
    }
  update_matches (self);
}

static void
answer_changed (EmbCanvas *canvas, const EmbAnswer *previous)
{
  EmbFlameGraph *self = EMB_FLAME_GRAPH (canvas);
  EmbCallTree *flames = emb_canvas_get_answer (canvas)->flames;

  if (self->comparison == NULL && flames != NULL)
    set_tree (self, flames);
}

void
emb_flame_graph_compare (EmbFlameGraph *self, EmbComparison *comparison)
{
  emb_comparison_ref (comparison);
  g_clear_pointer (&self->comparison, emb_comparison_unref);
  self->comparison = comparison;
  set_tree (self, comparison->tree);
}

EmbComparison *
emb_flame_graph_get_comparison (EmbFlameGraph *self)
{
  return self->comparison;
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
  EmbColumn32 wide = function != 0 ? emb_flames_list_wider (flames, 2) : (EmbColumn32){ 0 };

  self->marked_function = function;
  self->marks.len = 0;
  for (gsize i = 0; i < wide.len && self->marks.len < MAX_MARKS; i++)
    if (get_function (self, wide.at[i]) == function)
      emb_column_append (&self->marks, wide.at[i]);
  emb_column_clear (&wide);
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

static void
describe_cost (EmbFlameGraph *self, guint32 index, GString *text)
{
  const EmbAnswer *answer = emb_canvas_get_answer (EMB_CANVAS (self));
  const EmbEventType *type = emb_answer_get_type (answer);
  EmbCallNode node = emb_call_tree_get (self->tree, index);
  g_autofree char *total = emb_describe_share (type, node.total.period, answer->total.period);
  g_autofree char *own = emb_describe_share (type, node.self.period, answer->total.period);
  g_autofree char *rows = emb_describe_rows (type, node.total.n_samples);

  /* Translators: as in “Total 1.24 s (38.0%) in 1,240 samples”. */
  g_string_append_printf (text, _ ("Total %s in %s"), total, rows);
  if (node.function != 0 && !self->tree->is_inverted)
    g_string_append_printf (g_string_append_c (text, '\n'), _ ("Self %s"), own);
}

static void
describe_change (EmbFlameGraph *self, guint32 index, GString *text)
{
  const EmbComparison *comparison = self->comparison;
  guint32 end = emb_call_tree_measure (self->tree, index).end;
  EmbAmounts amounts = comparison->totals[index];
  g_autofree char *total = emb_comparison_describe (comparison, &amounts);
  g_autofree char *own = NULL;

  for (guint32 child = index + 1; child < end; child = emb_call_tree_measure (self->tree, child).end)
    for (EmbSide side = 0; side < EMB_N_SIDES; side++)
      amounts.of[side].period -= comparison->totals[child].of[side].period;
  own = emb_comparison_describe (comparison, &amounts);
  g_string_append_printf (text, _ ("Total %s"), total);
  if (index > 0)
    g_string_append_printf (g_string_append_c (text, '\n'), _ ("Self %s"), own);
  g_string_append_printf (text, "\n%s", emb_verdict_get_title (comparison->verdicts[index]));
}

static char *
describe_node (EmbFlameGraph *self, guint32 index)
{
  const EmbModel *model = self->tree->model;
  EmbCallNode node = emb_call_tree_get (self->tree, index);
  const char *path = model->binaries.at[model->names.functions.at[node.function].binary].path;
  g_autofree char *name =
      emb_text_printable (node.function != 0 ? model->names.functions.at[node.function].short_label
                          : index > 0        ? node.label
                                             : _ ("All samples"));
  g_autofree char *binary = path != NULL ? emb_text_printable (emb_path_get_name (path)) : NULL;
  GString *text = g_string_new (name);

  (self->comparison != NULL ? describe_change : describe_cost) (self, index, g_string_append_c (text, '\n'));
  if (index > 0)
    g_string_append_printf (text, "\n%s",
                            node.function == 0 ? _ ("Thread name")
                            : binary != NULL   ? binary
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
  double distance = emb_call_tree_get (flames.tree, node).depth * flames.row_height;
  double scroll = CLAMP (flames.scroll, distance + 3 * flames.row_height - flames.height,
                         MAX (distance - flames.row_height, 0));

  self->cursor = node;
  if (scroll != flames.scroll)
    emb_canvas_set_scroll (EMB_CANVAS (self), scroll);
  emb_document_inspect (document, (EmbSubject){ .function = get_function (self, node) });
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
  if (n_presses == 2 && get_function (self, self->cursor) != 0 && node != EMB_NO_NODE)
    emb_document_open_function (emb_canvas_get_document (EMB_CANVAS (self)),
                                get_function (self, self->cursor));
  else if (node != EMB_NO_NODE)
    zoom_to (self, node);
}

static void
show_menu (EmbFlameGraph *self, double x, double y)
{
  emb_function_menu_popup (GTK_WIDGET (self), emb_canvas_get_document (EMB_CANVAS (self)),
                           get_function (self, self->cursor), x, y);
}

static void
on_secondary_press (EmbFlameGraph *self, int n_presses, double x, double y)
{
  EmbFlames flames = emb_flame_graph_get_flames (self);
  guint32 node = emb_flames_pick (&flames, x, y);

  if (node == EMB_NO_NODE)
    return;
  gtk_widget_grab_focus (GTK_WIDGET (self));
  move_cursor (self, node);
  show_menu (self, x, y);
}

static void
show_menu_at_cursor (GtkWidget *widget, const char *action, GVariant *unused)
{
  EmbFlameGraph *self = EMB_FLAME_GRAPH (widget);
  EmbFlames flames = emb_flame_graph_get_flames (self);
  cairo_rectangle_t box;

  if (emb_flames_get_box (&flames, self->cursor, &box))
    show_menu (self, box.x + box.width / 2, box.y + box.height);
}

/* Towards the zoom, and from there along the heaviest calls. */
static guint32
find_child (EmbFlameGraph *self, guint32 parent)
{
  for (guint32 node = self->zoom, above; node > parent; node = above)
    if ((above = emb_call_tree_get_parent (self->tree, node)) == parent)
      return node;
  return emb_call_tree_find_heaviest_child (self->tree, parent);
}

/* The nearest node in the same row and within the zoom. @step is 1 or -1. */
static guint32
find_neighbour (EmbFlameGraph *self, const EmbCallNode *node, int step)
{
  guint32 end = emb_call_tree_measure (self->tree, self->zoom).end;

  for (guint32 i = step > 0 ? node->end : node->number - 1;
       node->number > self->zoom && i > self->zoom && i < end;)
    {
      EmbCallNode other = emb_call_tree_measure (self->tree, i);

      if (other.depth == node->depth)
        return i;
      i = other.depth > node->depth ? emb_call_tree_get_parent (self->tree, i) : i + step;
    }
  return node->number;
}

static gboolean
key_pressed (EmbCanvas *canvas, guint keyval, GdkModifierType modifiers)
{
  EmbFlameGraph *self = EMB_FLAME_GRAPH (canvas);
  const EmbCallTree *tree = self->tree;
  EmbCallNode cursor = emb_call_tree_get (tree, self->cursor);

  if (modifiers == GDK_CONTROL_MASK && keyval == GDK_KEY_c && cursor.label != NULL)
    {
      gdk_clipboard_set_text (gtk_widget_get_clipboard (GTK_WIDGET (self)), cursor.label);
      return TRUE;
    }
  if (modifiers != 0)
    return FALSE;

  if (keyval == GDK_KEY_Up || keyval == GDK_KEY_Down)
    move_cursor (self, (keyval == GDK_KEY_Up) == tree->is_inverted
                           ? emb_call_tree_get_parent (tree, self->cursor)
                           : find_child (self, self->cursor));
  else if (keyval == GDK_KEY_Left || keyval == GDK_KEY_Right)
    move_cursor (self, find_neighbour (self, &cursor, keyval == GDK_KEY_Left ? -1 : 1));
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
  return self->matches.functions != NULL;
}

static void
emb_flame_graph_finalize (GObject *object)
{
  EmbFlameGraph *self = EMB_FLAME_GRAPH (object);

  g_free (self->search);
  emb_matches_clear (&self->matches);
  g_clear_pointer (&self->tree, emb_call_tree_unref);
  g_clear_pointer (&self->comparison, emb_comparison_unref);
  emb_column_clear (&self->marks);
  G_OBJECT_CLASS (emb_flame_graph_parent_class)->finalize (object);
}

static void
emb_flame_graph_class_init (EmbFlameGraphClass *class)
{
  EmbCanvasClass *canvas_class = EMB_CANVAS_CLASS (class);

  G_OBJECT_CLASS (class)->finalize = emb_flame_graph_finalize;
  gtk_widget_class_set_accessible_role (GTK_WIDGET_CLASS (class), GTK_ACCESSIBLE_ROLE_IMG);
  gtk_widget_class_install_action (GTK_WIDGET_CLASS (class), "flames.menu", NULL, show_menu_at_cursor);
  gtk_widget_class_add_binding_action (GTK_WIDGET_CLASS (class), GDK_KEY_F10, GDK_SHIFT_MASK, "flames.menu",
                                       NULL);
  gtk_widget_class_add_binding_action (GTK_WIDGET_CLASS (class), GDK_KEY_Menu, 0, "flames.menu", NULL);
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
  GtkEventController *secondary = g_object_new (GTK_TYPE_GESTURE_CLICK, "button", GDK_BUTTON_SECONDARY, NULL);

  g_signal_connect_swapped (click, "released", G_CALLBACK (on_clicked), self);
  gtk_widget_add_controller (GTK_WIDGET (self), GTK_EVENT_CONTROLLER (click));
  g_signal_connect_swapped (secondary, "pressed", G_CALLBACK (on_secondary_press), self);
  gtk_widget_add_controller (GTK_WIDGET (self), secondary);
}
