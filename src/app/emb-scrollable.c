#include "app/emb-scrollable.h"

typedef struct
{
  GtkAdjustment *adjustments[2]; /* by orientation */
} EmbScrollablePrivate;

G_DEFINE_ABSTRACT_TYPE_WITH_CODE (EmbScrollable, emb_scrollable, GTK_TYPE_WIDGET,
                                  G_ADD_PRIVATE (EmbScrollable)
                                      G_IMPLEMENT_INTERFACE (GTK_TYPE_SCROLLABLE, NULL))

enum
{
  PROP_HADJUSTMENT = 1,
  PROP_VADJUSTMENT,
  PROP_HSCROLL_POLICY,
  PROP_VSCROLL_POLICY
};

static GtkAdjustment **
get_adjustments (gpointer self)
{
  return ((EmbScrollablePrivate *) emb_scrollable_get_instance_private (self))->adjustments;
}

static void
on_value_changed (EmbScrollable *self)
{
  EMB_SCROLLABLE_GET_CLASS (self)->scrolled (self);
}

static void
emb_scrollable_set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  GtkAdjustment **adjustment, *given;

  if (id > PROP_VADJUSTMENT)
    return;
  adjustment = &get_adjustments (object)[id - PROP_HADJUSTMENT];
  given = g_value_get_object (value);
  if (*adjustment != NULL)
    g_signal_handlers_disconnect_by_data (*adjustment, object);
  g_clear_object (adjustment);
  *adjustment = g_object_ref_sink (given != NULL ? given : gtk_adjustment_new (0, 0, 0, 0, 0, 0));
  g_signal_connect_object (*adjustment, "value-changed", G_CALLBACK (on_value_changed), object,
                           G_CONNECT_SWAPPED);
}

static void
emb_scrollable_get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  if (id <= PROP_VADJUSTMENT)
    g_value_set_object (value, get_adjustments (object)[id - PROP_HADJUSTMENT]);
  else
    g_value_set_enum (value, GTK_SCROLL_MINIMUM);
}

static void
emb_scrollable_finalize (GObject *object)
{
  g_clear_object (&get_adjustments (object)[GTK_ORIENTATION_HORIZONTAL]);
  g_clear_object (&get_adjustments (object)[GTK_ORIENTATION_VERTICAL]);
  G_OBJECT_CLASS (emb_scrollable_parent_class)->finalize (object);
}

static void
emb_scrollable_class_init (EmbScrollableClass *class)
{
  GObjectClass *object_class = G_OBJECT_CLASS (class);

  object_class->set_property = emb_scrollable_set_property;
  object_class->get_property = emb_scrollable_get_property;
  object_class->finalize = emb_scrollable_finalize;
  g_object_class_override_property (object_class, PROP_HADJUSTMENT, "hadjustment");
  g_object_class_override_property (object_class, PROP_VADJUSTMENT, "vadjustment");
  g_object_class_override_property (object_class, PROP_HSCROLL_POLICY, "hscroll-policy");
  g_object_class_override_property (object_class, PROP_VSCROLL_POLICY, "vscroll-policy");
}

static void
emb_scrollable_init (EmbScrollable *self)
{
}

GtkAdjustment *
emb_scrollable_get_adjustment (EmbScrollable *self, GtkOrientation orientation)
{
  return get_adjustments (self)[orientation];
}

void
emb_scrollable_configure (EmbScrollable *self, GtkOrientation orientation, double value, double size,
                          double step, double page)
{
  GtkAdjustment *adjustment = get_adjustments (self)[orientation];

  g_signal_handlers_block_by_func (adjustment, on_value_changed, self);
  gtk_adjustment_configure (adjustment, value, 0, MAX (size, page), step, page * 0.9, page);
  g_signal_handlers_unblock_by_func (adjustment, on_value_changed, self);
}
