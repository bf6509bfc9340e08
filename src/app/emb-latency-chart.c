#include "app/emb-latency-chart.h"

#include <glib/gi18n.h>
#include <math.h>

#include "app/emb-widgets.h"
#include "base/emb-text.h"

#define WIDTH 220
#define MIN_BUCKETS 8
#define MIN_BAR_HEIGHT 2

struct _EmbLatencyChart
{
  GtkBox parent_instance;
  EmbDocument *document;
  EmbLatency latency;
  guint first, end; /* the buckets on the axis */
  GtkWidget *title;
  GtkWidget *area;
  GtkWidget *button;
};

G_DEFINE_FINAL_TYPE (EmbLatencyChart, emb_latency_chart, GTK_TYPE_BOX)

/* Where a duration of at least 1 µs lies, from 0 to 1. Each bucket is twice as long as the one before. */
static double
locate (EmbLatencyChart *self, double ns)
{
  return (1 + log2 (ns / 1000) - self->first) / (self->end - self->first);
}

static void
draw_axis (EmbLatencyChart *self, const EmbPen *pen, double width, double y, double line_height)
{
  double free_x = 0;

  emb_pen_fill (pen, emb_pen_get (pen, EMB_INK_RULE), 0, y, width, 1);
  for (guint64 ns = 1000; locate (self, (double) ns) <= 1; ns *= 10)
    {
      g_autofree char *text = emb_text_moment (ns, ns, ns);
      double x = round (locate (self, (double) ns) * width), text_width = emb_pen_measure (pen, text);
      double text_x = CLAMP (x - text_width / 2, 0, width - text_width);

      if (x < 0 || text_x < free_x)
        continue;
      emb_pen_fill (pen, emb_pen_get (pen, EMB_INK_DIM_TEXT), x, y, 1, 4);
      emb_pen_write (pen, emb_pen_get (pen, EMB_INK_DIM_TEXT), text, text_x, y + 4 + line_height / 2, width);
      free_x = text_x + text_width + 6;
    }
}

static void
draw (GtkDrawingArea *area, cairo_t *cr, int width, int height, gpointer data)
{
  EmbLatencyChart *self = data;
  g_autoptr (PangoLayout) layout = gtk_widget_create_pango_layout (GTK_WIDGET (area), "0");
  EmbPen pen = { cr, layout, emb_canvas_get_theme () };
  const guint32 *counts = self->latency.buckets;
  double step = (double) width / (self->end - self->first), floor_y;
  guint tallest = self->first;
  int line_height;

  pango_layout_get_pixel_size (layout, NULL, &line_height);
  floor_y = height - line_height - 4;
  for (guint i = self->first; i < self->end; i++)
    tallest = counts[i] > counts[tallest] ? i : tallest;
  for (guint i = self->first; i < self->end; i++)
    if (counts[i] > 0)
      {
        double x = round ((i - self->first) * step), bar_width = round ((i + 1 - self->first) * step) - x - 1;
        double bar_height =
            MAX (round ((floor_y - line_height) * counts[i] / counts[tallest]), MIN_BAR_HEIGHT);
        g_autofree char *count = emb_text_count (counts[i]);
        double text_width = emb_pen_measure (&pen, count);

        emb_pen_fill (&pen, emb_pen_get (&pen, EMB_INK_RUNNABLE), x, floor_y - bar_height, bar_width,
                      bar_height);
        if (i == tallest)
          emb_pen_write (&pen, emb_pen_get (&pen, EMB_INK_DIM_TEXT), count,
                         CLAMP (x + (bar_width - text_width) / 2, 0, width - text_width),
                         floor_y - bar_height - line_height / 2.0, width);
      }
  draw_axis (self, &pen, width, floor_y, line_height);
}

static char *
describe_bucket (EmbLatencyChart *self, guint bucket)
{
  guint32 n = self->latency.buckets[bucket];
  g_autofree char *count = emb_text_exact (n);
  g_autofree char *from = emb_text_duration ((double) emb_latency_bucket_get_start (bucket));
  g_autofree char *to = emb_text_duration ((double) (bucket + 1 < EMB_N_LATENCY_BUCKETS
                                                         ? emb_latency_bucket_get_start (bucket + 1)
                                                         : self->latency.max_ns));

  return g_strdup_printf (ngettext ("%s delay of %s to %s", "%s delays of %s to %s", n), count, from, to);
}

static gboolean
on_query_tooltip (EmbLatencyChart *self, int x, int y, gboolean by_keyboard, GtkTooltip *tooltip)
{
  guint bucket =
      self->first + MAX (x, 0) * (self->end - self->first) / MAX (gtk_widget_get_width (self->area), 1);
  g_autofree char *text = describe_bucket (self, MIN (bucket, self->end - 1));

  gtk_tooltip_set_text (tooltip, text);
  return TRUE;
}

void
emb_latency_chart_go_to_longest (EmbLatencyChart *self)
{
  if (self->latency.count > 0)
    emb_document_inspect (self->document, (EmbSubject){ .kind = EMB_SUBJECT_WAIT,
                                                        .task = self->latency.max_task,
                                                        .cpu = -1,
                                                        .start_ns = self->latency.max_start_ns });
}

static void
fit_axis (EmbLatencyChart *self, const EmbLatency *all)
{
  self->first = 0;
  self->end = EMB_N_LATENCY_BUCKETS;
  while (self->end > MIN_BUCKETS && all->buckets[self->end - 1] == 0)
    self->end--;
  while (self->end - self->first > MIN_BUCKETS && all->buckets[self->first] == 0)
    self->first++;
}

void
emb_latency_chart_set (EmbLatencyChart *self, const char *thread, const EmbLatency *latency,
                       const EmbLatency *all)
{
  g_autofree char *title = emb_text_printable (thread != NULL ? thread : _ ("All Threads"));
  g_autofree char *longest = emb_text_duration ((double) latency->max_ns);
  g_autofree char *label = g_strdup_printf (_ ("Go to Longest (%s)"), longest);
  g_autoptr (GString) description = g_string_new (NULL);

  self->latency = *latency;
  fit_axis (self, all);
  for (guint i = 0; i < EMB_N_LATENCY_BUCKETS; i++)
    if (latency->buckets[i] > 0)
      {
        g_autofree char *text = describe_bucket (self, i);

        g_string_append_printf (description, "%s\n", text);
      }
  gtk_accessible_update_property (GTK_ACCESSIBLE (self->area), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
                                  description->str, -1);
  gtk_label_set_text (GTK_LABEL (self->title), title);
  gtk_button_set_label (GTK_BUTTON (self->button), latency->count > 0 ? label : _ ("No Delays"));
  gtk_widget_set_sensitive (self->button, latency->count > 0);
  gtk_widget_queue_draw (self->area);
}

static void
emb_latency_chart_class_init (EmbLatencyChartClass *class)
{
}

static void
emb_latency_chart_init (EmbLatencyChart *self)
{
  self->end = MIN_BUCKETS;
  self->title = emb_label_new ("", "heading");
  gtk_label_set_max_width_chars (GTK_LABEL (self->title), 1);
  self->area = g_object_new (GTK_TYPE_DRAWING_AREA, "content-width", WIDTH, "vexpand", TRUE, "has-tooltip",
                             TRUE, "accessible-role", GTK_ACCESSIBLE_ROLE_IMG, NULL);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self->area), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                  _ ("Histogram of the Delays"), -1);
  gtk_drawing_area_set_draw_func (GTK_DRAWING_AREA (self->area), draw, self, NULL);
  self->button = gtk_button_new_with_label ("");
  g_signal_connect_swapped (self->area, "query-tooltip", G_CALLBACK (on_query_tooltip), self);
  g_signal_connect_swapped (self->button, "clicked", G_CALLBACK (emb_latency_chart_go_to_longest), self);
  g_signal_connect_object (adw_style_manager_get_default (), "notify::dark",
                           G_CALLBACK (gtk_widget_queue_draw), self->area, G_CONNECT_SWAPPED);

  gtk_orientable_set_orientation (GTK_ORIENTABLE (self), GTK_ORIENTATION_VERTICAL);
  gtk_widget_add_css_class (GTK_WIDGET (self), "latency-chart");
  gtk_box_append (GTK_BOX (self), self->title);
  gtk_box_append (GTK_BOX (self), self->area);
  gtk_box_append (GTK_BOX (self), self->button);
}

GtkWidget *
emb_latency_chart_new (EmbDocument *document)
{
  EmbLatencyChart *self = g_object_new (EMB_TYPE_LATENCY_CHART, NULL);

  self->document = document;
  return GTK_WIDGET (self);
}
