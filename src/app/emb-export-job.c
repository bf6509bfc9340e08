#include "app/emb-export-job.h"

#include <cairo-svg.h>

#include "analysis/emb-comparison-words.h"
#include "app/emb-flame-graph.h"
#include "app/emb-listing-view.h"
#include "app/emb-table-view.h"
#include "export/emb-flame-svg.h"
#include "export/emb-folded.h"
#include "export/emb-output.h"
#include "export/emb-perf-export.h"
#include "export/emb-pprof.h"
#include "export/emb-trace-json.h"

typedef struct
{
  EmbExportFormat format;
  char *path;
  char *title;
  EmbAnswer *answer;
  EmbTheme theme;

  /* A widget gives one of these three. */
  GByteArray *picture;

  EmbSheet *sheet;
  EmbArrangement arrangement;

  EmbFlames flames;
  EmbComparison *comparison; /* may be NULL */
} Job;

static void
job_free (gpointer data)
{
  Job *job = data;

  g_free (job->path);
  g_free (job->title);
  emb_answer_unref (job->answer);
  g_clear_pointer (&job->picture, g_byte_array_unref);
  g_clear_pointer (&job->sheet, emb_sheet_unref);
  emb_arrangement_clear (&job->arrangement);
  if (job->flames.tree != NULL)
    emb_call_tree_unref ((EmbCallTree *) job->flames.tree);
  g_clear_pointer (&job->comparison, emb_comparison_unref);
  g_free (job);
}

gpointer
emb_find_shown (GtkWidget *widget, GType type)
{
  gpointer found = NULL;

  if (widget == NULL || !gtk_widget_get_mapped (widget))
    return NULL;
  if (G_TYPE_CHECK_INSTANCE_TYPE (widget, type))
    return widget;
  for (GtkWidget *child = gtk_widget_get_first_child (widget); child != NULL && found == NULL;
       child = gtk_widget_get_next_sibling (child))
    found = emb_find_shown (child, type);
  return found;
}

gboolean
emb_export_applies (EmbExportFormat format, EmbDocument *document, GtkWidget *widget)
{
  const EmbAnswer *answer = emb_document_get_answer (document);
  EmbTableView *table = emb_find_shown (widget, EMB_TYPE_TABLE_VIEW);

  switch (format)
    {
    case EMB_EXPORT_CSV:
      return table != NULL ? emb_table_view_get_sheet (table) != NULL
                           : emb_find_shown (widget, EMB_TYPE_LISTING_VIEW) != NULL;
    case EMB_EXPORT_FOLDED:
    case EMB_EXPORT_PPROF:
      return emb_answer_has_stacks (answer);
    case EMB_EXPORT_TRACE_JSON:
      return emb_trace_json_applies (answer->question.model);
    case EMB_EXPORT_PERF_DATA:
      return answer->question.model->info.perf_file != NULL;
    default:
      return widget != NULL && gtk_widget_get_mapped (widget);
    }
}

static cairo_status_t
append_bytes (gpointer picture, const guchar *bytes, guint size)
{
  g_byte_array_append (picture, bytes, size);
  return CAIRO_STATUS_SUCCESS;
}

/* A canvas is painted afresh, so that it stays sharp. Anything else is drawn as GTK last drew it. */
static void
draw_widget (GtkWidget *widget, const EmbPen *pen, int width, int height)
{
  g_autoptr (GdkPaintable) paintable = gtk_widget_paintable_new (widget);
  g_autoptr (GskRenderNode) node = NULL;
  GtkSnapshot *snapshot;

  emb_pen_fill (pen, emb_pen_get (pen, EMB_INK_BACKGROUND), 0, 0, width, height);
  if (EMB_IS_CANVAS (widget))
    {
      EMB_CANVAS_GET_CLASS (widget)->paint (EMB_CANVAS (widget), pen);
      return;
    }
  snapshot = gtk_snapshot_new ();
  gdk_paintable_snapshot (paintable, snapshot, width, height);
  node = gtk_snapshot_free_to_node (snapshot);
  if (node != NULL)
    gsk_render_node_draw (node, pen->cr);
}

static void
take_picture (Job *job, GtkWidget *widget)
{
  int width = MAX (gtk_widget_get_width (widget), 1), height = MAX (gtk_widget_get_height (widget), 1);
  int scale = job->format == EMB_EXPORT_PNG ? gtk_widget_get_scale_factor (widget) : 1;
  g_autoptr (PangoLayout) layout = gtk_widget_create_pango_layout (widget, NULL);
  EmbPen pen = { NULL, layout, job->theme };
  cairo_surface_t *surface;

  job->picture = g_byte_array_new ();
  surface = job->format == EMB_EXPORT_PNG
                ? cairo_image_surface_create (CAIRO_FORMAT_RGB24, width * scale, height * scale)
                : cairo_svg_surface_create_for_stream (append_bytes, job->picture, width, height);
  if (job->format == EMB_EXPORT_SVG)
    cairo_svg_surface_set_document_unit (surface, CAIRO_SVG_UNIT_PX);
  cairo_surface_set_device_scale (surface, scale, scale);
  pen.cr = cairo_create (surface);
  draw_widget (widget, &pen, width, height);
  cairo_destroy (pen.cr);
  if (job->format == EMB_EXPORT_PNG)
    cairo_surface_write_to_png_stream (surface, append_bytes, job->picture);
  cairo_surface_finish (surface);
  cairo_surface_destroy (surface);
}

static void
take_flames (Job *job, EmbFlameGraph *graph)
{
  EmbComparison *comparison = emb_flame_graph_get_comparison (graph);

  job->flames = emb_flame_graph_get_flames (graph);
  job->flames.matches = NULL;
  emb_call_tree_ref ((EmbCallTree *) job->flames.tree);
  job->comparison = comparison != NULL ? emb_comparison_ref (comparison) : NULL;
}

/* All rows that pass the search, in the order on screen, with every branch open. */
static void
take_sheet (Job *job, GtkWidget *widget)
{
  EmbTableView *table = emb_find_shown (widget, EMB_TYPE_TABLE_VIEW);
  const EmbListing *listing;

  if (table != NULL)
    {
      job->sheet = emb_sheet_ref (emb_table_view_get_sheet (table));
      job->arrangement = emb_arrangement_copy (emb_table_view_get_arrangement (table));
      job->arrangement.opens_all = TRUE;
      return;
    }
  listing = emb_listing_view_get_listing (emb_find_shown (widget, EMB_TYPE_LISTING_VIEW));
  job->sheet =
      emb_listing_to_sheet ((listing->is_assembly ? emb_listing_new_for_code
                                                  : emb_listing_new_for_lines) (listing->annotation, FALSE));
  job->arrangement.column = EMB_NO_COLUMN;
}

static guint32
get_flame_color (guint32 node, gpointer data)
{
  const Job *job = data;
  EmbColor color = emb_flames_get_color (&job->flames, job->theme, node);

  return (guint32) (color.red * 255) << 16 | (guint32) (color.green * 255) << 8
         | (guint32) (color.blue * 255);
}

static char *
describe_change (guint32 node, gpointer data)
{
  const EmbComparison *comparison = ((const Job *) data)->comparison;
  g_autofree char *change = emb_comparison_describe (comparison, &comparison->totals[node]);

  return g_strdup_printf ("%s · %s", change, emb_verdict_get_title (comparison->verdicts[node]));
}

static gboolean
write_job (Job *job, FILE *out, GCancellable *cancellable, GError **error)
{
  const EmbQuestion *question = &job->answer->question;

  if (job->picture != NULL)
    fwrite (job->picture->data, 1, job->picture->len, out);
  else if (job->flames.tree != NULL)
    emb_flame_svg_write (&(EmbFlameSvg){ job->flames.tree, emb_answer_get_type (job->answer), job->title,
                                         job->flames.zoom, job->theme.is_dark, get_flame_color,
                                         job->comparison != NULL ? describe_change : NULL, job },
                         out);
  else if (job->sheet != NULL)
    {
      g_auto (EmbOrder) order = emb_sheet_arrange (job->sheet, &job->arrangement, cancellable);

      emb_sheet_write_rows (job->sheet, order.rows.at, order.n_rows, EMB_TABLE_CSV, out, cancellable);
    }
  else if (job->format == EMB_EXPORT_FOLDED)
    emb_folded_write (question->model, &question->selection, FALSE, out, cancellable);
  else if (job->format == EMB_EXPORT_PPROF)
    emb_pprof_write (question->model, &question->selection, out, cancellable);
  else if (job->format == EMB_EXPORT_TRACE_JSON)
    emb_trace_json_write (question->model, &question->selection, TRUE, out, cancellable);
  else
    {
      /* The window always has one event chosen, which is no wish to lose the others. */
      EmbSelection selection = question->selection;
      guint64 n_samples;

      selection.type = EMB_ANY_TYPE;
      return emb_perf_export (question->model, &selection, TRUE, fileno (out), &n_samples, cancellable,
                              error);
    }
  return TRUE;
}

static void
run_in_thread (GTask *task, gpointer source, gpointer data, GCancellable *cancellable)
{
  Job *job = data;
  const EmbFile *recording = job->answer->question.model->info.perf_file;
  g_autofree char *input = recording != NULL ? g_strdup_printf ("/proc/self/fd/%d", recording->fd) : NULL;
  GError *error = NULL;
  EmbOutput *output =
      emb_output_open (job->path, job->format == EMB_EXPORT_PERF_DATA ? EMB_PERF_EXPORT_MODE : 0666,
                       (const char *[]){ input, NULL }, &error);

  if (output != NULL && write_job (job, output->stream, cancellable, &error))
    emb_output_commit (output, cancellable, &error);
  g_clear_pointer (&output, emb_output_free);
  if (error != NULL)
    g_task_return_error (task, error);
  else
    g_task_return_boolean (task, TRUE);
}

void
emb_export_async (EmbExportFormat format, EmbDocument *document, GtkWidget *widget, const char *title,
                  const char *path, GCancellable *cancellable, GAsyncReadyCallback callback, gpointer data)
{
  g_autoptr (GTask) task = g_task_new (NULL, cancellable, callback, data);
  EmbFlameGraph *graph = emb_find_shown (widget, EMB_TYPE_FLAME_GRAPH);
  Job *job = g_new (Job, 1);

  *job = (Job){ format, g_strdup (path), g_strdup (title),
                emb_answer_ref (emb_document_get_answer (document)), emb_canvas_get_theme () };
  if (format == EMB_EXPORT_SVG && graph != NULL)
    take_flames (job, graph);
  else if (format == EMB_EXPORT_CSV)
    take_sheet (job, widget);
  else if (format <= EMB_EXPORT_PNG)
    take_picture (job, widget);
  g_task_set_check_cancellable (task, FALSE);
  g_task_set_task_data (task, job, job_free);
  g_task_run_in_thread (task, run_in_thread);
}
