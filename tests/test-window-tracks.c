/* The tracks, their layout and their picture, without a window. */
#include "render/emb-timeline-painter.h"
#include "support.h"

#define LINE_HEIGHT 15

static EmbTracks *
load_tracks (const char *name)
{
  g_autoptr (EmbModel) model = load_model (data_path (name));

  return emb_tracks_new (model, emb_model_get_main_type (model));
}

/* Each CPU takes turns with threads of its own, which belong to processes of 100 threads. */
static EmbTracks *
make_machine (guint n_cpus, guint n_threads)
{
  g_autoptr (GString) text = g_string_new ("# tracer: nop\n");
  g_autoptr (EmbModel) model = NULL;

  for (guint i = 0; i < n_threads; i++)
    g_string_append_printf (text,
                            "t-%u (%u) [%u] .... 1.%06u: sched_switch: prev_comm=t prev_pid=%u prev_prio=120 "
                            "prev_state=S ==> next_comm=t next_pid=%u next_prio=120\n",
                            1000 + i, 1000 + i / 100 * 100, i % n_cpus, i * 7 + i % 5, 1000 + i,
                            i + n_cpus < n_threads ? 1000 + i + n_cpus : 0);
  model = load_text (text->str);
  return emb_tracks_new (model, EMB_ANY_TYPE);
}

static const EmbTrack *
find_track (const EmbTracks *tracks, const char *label)
{
  for (gsize i = 0; i < tracks->tracks.len; i++)
    if (g_str_equal (tracks->tracks.at[i]->label, label))
      return tracks->tracks.at[i];
  g_assert_not_reached ();
}

static void
lay_out (EmbOutline *outline, const EmbTracks *tracks)
{
  emb_outline_lay_out (outline, tracks, &(EmbTrackList){ 0 }, LINE_HEIGHT, 400);
}

static void
test_density_counts_every_sample (void)
{
  g_autoptr (EmbTracks) tracks = load_tracks ("fp.data");
  const EmbTrack *worker = find_track (tracks, "worker-1");
  gsize n = 0;

  for (gsize i = 0; i < tracks->tracks.len; i++)
    n += emb_track_count_rows (tracks->tracks.at[i], 100, 1100);
  g_assert_cmpuint (n, ==, 1000);
  g_assert_cmpstr (worker->parent->label, ==, "demo");
  g_assert_cmpint (worker->parent->pid, ==, tracks->model->tasks.at[worker->task].pid);
}

static void
test_large_machine (void)
{
  g_autoptr (EmbTracks) tracks = make_machine (256, 10000);
  const EmbModel *model = tracks->model;
  g_auto (EmbBins) bins =
      emb_bins_new (model, model->start_ns, (model->end_ns - model->start_ns) / 10 + 1, 10);
  g_auto (EmbOutline) outline = { 0 };
  double loads[10] = { 0 };

  g_assert_cmpuint (tracks->tracks.len, ==, 1 + 256 + 100 + 10000);
  lay_out (&outline, tracks);
  g_assert_cmpuint (outline.rows.len, ==, 1 + 100);

  /* The group's index agrees with its members. */
  emb_track_add_loads (tracks->cpus, &bins, loads);
  for (gsize i = 0; i < bins.n_bins; i++)
    {
      guint64 start_ns = bins.start_ns + i * bins.bin_ns, busy_ns = 0;

      for (gsize cpu = 0; cpu < model->cpus.len; cpu++)
        busy_ns += emb_periods_measure (&model->cpus.at[cpu].busy, start_ns, start_ns + bins.bin_ns);
      g_assert_cmpfloat_with_epsilon (loads[i] / (double) busy_ns, 1, 0.001);
    }

  emb_outline_set_collapsed (&outline, tracks->cpus, FALSE);
  lay_out (&outline, tracks);
  g_assert_cmpfloat (outline.rows.at[257].top - outline.rows.at[1].top, ==, 256 * 4);

  emb_outline_set_search (&outline, " T  7777");
  lay_out (&outline, tracks);
  g_assert_cmpuint (outline.rows.len, ==, 2);
  g_assert_cmpint (outline.rows.at[0].track->pid, ==, 7700);
  g_assert_cmpint (outline.rows.at[1].track->id, ==, 7777);
}

static void
test_choices_outlive_tracks (void)
{
  EmbTracks *first = load_tracks ("sched.dat");
  g_autoptr (EmbTracks) second = emb_tracks_new (first->model, EMB_ANY_TYPE);
  g_auto (EmbOutline) outline = { 0 };

  emb_outline_toggle_pin (&outline, find_track (first, "worker-2"));
  emb_outline_set_collapsed (&outline, first->cpus, TRUE);
  emb_outline_set_collapsed (&outline, find_track (first, "Interrupts"), FALSE);
  emb_tracks_unref (first);

  lay_out (&outline, second);
  g_assert_cmpuint (outline.n_pinned, ==, 1);
  g_assert_cmpstr (outline.rows.at[0].track->label, ==, "worker-2");
  g_assert_cmpstr (outline.rows.at[2].track->label, ==, "Interrupts");
  g_assert_cmpint (outline.rows.at[3].track->set->kind, ==, EMB_SLICE_INTERRUPT);
}

static void
test_marks (void)
{
  g_autoptr (EmbTracks) tracks = load_tracks ("fp.data");
  const EmbNames *names = &tracks->model->names;
  guint32 function = 1;
  gsize n_on_threads = 0;
  EmbMarks *marks;

  while (!g_str_equal (names->functions.at[function].label, "hot_60"))
    function++;
  marks = emb_marks_new (tracks, function, tracks->type, NULL);
  for (gsize i = 0; i < tracks->tracks.len; i++)
    if (tracks->tracks.at[i]->task != 0 && emb_marks_get (marks, tracks->tracks.at[i]) != NULL)
      n_on_threads += emb_marks_get (marks, tracks->tracks.at[i])->rows.len;
  g_assert_cmpuint (emb_marks_get (marks, tracks->root)->rows.len, ==, 340);
  g_assert_cmpuint (n_on_threads, ==, 340);
  emb_marks_unref (marks);
}

/* With a @shift, cairo does all the drawing. */
static cairo_surface_t *
paint (const EmbTimeline *timeline, int shift)
{
  cairo_surface_t *surface =
      cairo_image_surface_create (CAIRO_FORMAT_ARGB32, (int) timeline->width, (int) timeline->height + shift);
  cairo_t *cr = cairo_create (surface);
  g_autoptr (PangoLayout) layout = pango_cairo_create_layout (cr);
  PangoFontDescription *font = pango_font_description_from_string ("Sans 5");
  EmbPen pen = { cr, layout };

  pango_layout_set_font_description (layout, font);
  pango_font_description_free (font);

  cairo_translate (cr, 0, shift);
  emb_pen_fill (&pen, emb_pen_get (&pen, EMB_INK_BACKGROUND), 0, 0, timeline->width, timeline->height);
  emb_timeline_paint (timeline, &pen);
  cairo_destroy (cr);
  cairo_surface_flush (surface);
  return surface;
}

static guint32
get_pixel (cairo_surface_t *surface, double x, double y)
{
  return ((const guint32 *) (gpointer) cairo_image_surface_get_data (
      surface))[(int) y * cairo_image_surface_get_width (surface) + (int) x];
}

/* At any zoom, a column within a long run is green, and one within a long sleep is not. */
static void
test_states_are_drawn_in_place (void)
{
  g_autoptr (EmbTracks) tracks = load_tracks ("sched.dat");
  g_auto (EmbOutline) outline = { 0 };
  const EmbTrack *track = find_track (tracks, "demo");
  double duration = (double) (tracks->model->end_ns - tracks->model->start_ns);
  guint n_checked = 0;

  track = track->kind == EMB_TRACK_GROUP ? track->children.at[0] : track;
  emb_outline_toggle_pin (&outline, track);
  lay_out (&outline, tracks);
  for (int zoom = 0; zoom < 8; zoom++)
    {
      double length = duration / pow (8, zoom);
      EmbTimeline timeline = {
        tracks, &outline, &EMB_SELECTION_ALL, NULL, floor ((duration - length) * 0.46), length,
        900,    300,      LINE_HEIGHT
      };
      EmbAxis axis = emb_timeline_get_axis (&timeline, EMB_TIMELINE_TRACKS);
      double y = emb_timeline_get_level (&timeline, outline.rows.at, 0).top;
      cairo_surface_t *direct = paint (&timeline, 0), *by_cairo = paint (&timeline, 1);

      for (int x = (int) axis.left + 3; x < axis.left + axis.width - 3; x++)
        {
          guint64 start_ns = emb_axis_get_time (&axis, x - 2), end_ns = emb_axis_get_time (&axis, x + 3);
          EmbItem item;

          if (!emb_track_get_item (track, 0, emb_track_find_item (track, 0, start_ns), &item)
              || item.start_ns > start_ns || item.end_ns < end_ns || item.state == EMB_STATE_UNKNOWN)
            continue;
          g_assert_cmpint (get_pixel (direct, x, y) == 0xff57b98c, ==, item.state == EMB_STATE_RUNNING);
          if (item.state == EMB_STATE_RUNNING)
            g_assert_cmphex (get_pixel (by_cairo, x, y + 1), ==, get_pixel (direct, x, y));
          n_checked++;
        }
      cairo_surface_destroy (direct);
      cairo_surface_destroy (by_cairo);
    }
  g_assert_cmpuint (n_checked, >, 3000);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/tracks/density", test_density_counts_every_sample);
  g_test_add_func ("/tracks/large-machine", test_large_machine);
  g_test_add_func ("/tracks/choices-outlive-tracks", test_choices_outlive_tracks);
  g_test_add_func ("/tracks/marks", test_marks);
  g_test_add_func ("/tracks/states-are-drawn-in-place", test_states_are_drawn_in_place);
  return g_test_run ();
}
