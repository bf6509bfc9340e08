#include "app/emb-reveal.h"

#include "app/emb-canvas.h"

/* After the page has adapted to its size, and ahead of any animation. */
#define PRIORITY (G_PRIORITY_HIGH_IDLE + 5)

typedef enum
{
  STEP_LAY_OUT,
  STEP_PAINT,
  STEP_SHOW
} Step;

typedef struct
{
  GtkWidget *page;
  void (*show) (gpointer data);
  gpointer data;
  Step step;
} Reveal;

/* The stack does this only for the page that it shows. */
static void
lay_out (GtkWidget *page)
{
  GtkWidget *stack = gtk_widget_get_parent (page);
  int width, height;

  gtk_widget_measure (page, GTK_ORIENTATION_HORIZONTAL, -1, &width, NULL, NULL, NULL);
  width = MAX (width, gtk_widget_get_width (stack));
  gtk_widget_measure (page, GTK_ORIENTATION_VERTICAL, width, &height, NULL, NULL, NULL);
  gtk_widget_allocate (page, width, MAX (height, gtk_widget_get_height (stack)), -1, NULL);
}

static gboolean
take_step (gpointer data)
{
  Reveal *self = data;

  if (self->step == STEP_SHOW)
    {
      self->show (self->data);
      return G_SOURCE_REMOVE;
    }
  lay_out (self->page);
  if (self->step++ == STEP_PAINT)
    emb_canvases_prepare (self->page);
  return G_SOURCE_CONTINUE;
}

guint
emb_reveal_page (GtkWidget *page, void (*show) (gpointer data), gpointer data)
{
  Reveal self = { page, show, data, STEP_LAY_OUT };

  return g_idle_add_full (PRIORITY, take_step, g_memdup2 (&self, sizeof self), g_free);
}
