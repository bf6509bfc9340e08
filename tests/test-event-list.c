#include <math.h>

#include "analysis/emb-curve.h"
#include "analysis/emb-event-list.h"
#include "base/emb-parallel.h"
#include "model/emb-payloads.h"
#include "support.h"

static void
test_curve_extremes (void)
{
  EmbSeries series = { EMB_SERIES_MARKER };
  EmbCurve *curve;

  for (guint64 i = 0; i < 1000; i++)
    emb_series_append (&series, 10 * i, i % 7 == 0 ? NAN : g_test_rand_double_range (-5, 5));
  curve = emb_curve_new (series);
  for (int round = 0; round < 500; round++)
    {
      guint64 start_ns = g_test_rand_int_range (0, 10000),
              end_ns = g_test_rand_int_range ((gint32) start_ns, 10000) + 1;
      EmbExtremes found = emb_curve_get_extremes (curve, start_ns, end_ns),
                  expected = { INFINITY, -INFINITY };

      for (guint64 i = start_ns / 10; i * 10 < end_ns; i++)
        expected = (EmbExtremes){ fmin (expected.low, series.value.at[i]),
                                  fmax (expected.high, series.value.at[i]) };
      g_assert_cmpfloat (found.low, ==, expected.low);
      g_assert_cmpfloat (found.high, ==, expected.high);
    }
  emb_curve_free (curve);
}

static void
test_payload_blocks (gconstpointer name)
{
  g_autoptr (EmbModel) model = load_model (data_path (name));
  g_autoptr (EmbPayloads) payloads = emb_payloads_new (model);

  for (gsize row = 0; row < model->rows.time.len; row++)
    {
      g_autoptr (GBytes) alone = emb_model_dup_payload (model, row);
      EmbCursor payload = emb_payloads_get (payloads, row);

      g_assert_cmpmem (payload.at, payload.left, g_bytes_get_data (alone, NULL), g_bytes_get_size (alone));
    }
}

static EmbEventList *
list_all (EmbModel *model, const EmbSelection *selection, EmbEventCriteria criteria)
{
  return emb_event_list_scan (model, selection, &criteria, NULL, G_MAXINT64, NULL);
}

static void
test_event_list (void)
{
  g_autoptr (EmbModel) model = load_model (data_path ("sched.dat"));
  g_autoptr (EmbEventFilter) filter =
      emb_event_filter_parse ("next_comm ~ \"locker-*\"", &(EmbTextPlace){ 0 }, NULL);
  EmbSelection later = { emb_rows_get_time (&model->rows, 1000), EMB_NO_TIME, 0 };
  g_autoptr (EmbEventList) all = list_all (model, &later, (EmbEventCriteria){ 0 });
  g_autoptr (EmbEventList) some = list_all (model, &EMB_SELECTION_ALL, (EmbEventCriteria){ filter });
  g_autoptr (EmbEventList) sought =
      list_all (model, &EMB_SELECTION_ALL, (EmbEventCriteria){ .text = (char *) "NEXT_comm=locker-" });

  g_assert_cmpuint (all->n_events, ==, model->rows.time.len - 1000);
  g_assert_cmpuint (emb_event_list_find (all, 1200), ==, 200);
  g_assert_cmpuint (some->n_events, >, 0);
  g_assert_cmpuint (some->n_events, ==, sought->n_events);
  for (gsize i = 0; i < some->n_events; i++)
    g_assert_cmpuint (emb_event_list_find (sought, emb_event_list_get_row (some, i)), ==, i);
}

static void
test_list_in_steps (void)
{
  g_autoptr (GString) text = g_string_new (NULL);
  EmbEventCriteria criteria = { .text = (char *) "state=2" };
  g_autoptr (EmbModel) model = NULL;
  g_autoptr (EmbEventList) list = NULL;
  gsize n_events = (gsize) 3 * 4096 * emb_get_n_workers ();
  guint n_steps = 0;

  for (gsize i = 0; i < n_events; i++)
    g_string_append_printf (text, " a-1 [000] d..2. %zu.000000: cpu_idle: state=%zu cpu_id=0\n", i + 1,
                            i % 3);
  model = load_text (text->str);

  for (; list == NULL || list->n_scanned < list->n_in_range; n_steps++)
    {
      g_autoptr (EmbEventList) begun = list;

      list = emb_event_list_scan (model, &EMB_SELECTION_ALL, &criteria, begun, 0, NULL);
    }
  g_assert_cmpuint (n_steps, >, 1);
  g_assert_cmpuint (list->n_events, ==, n_events / 3);
  for (gsize i = 0; i < list->n_events; i++)
    g_assert_cmpuint (emb_event_list_get_row (list, i), ==, 3 * i + 2);
}

/* A verdict is remembered for the whole payload: not for its start, its end or its thread. */
static void
test_alike_events (void)
{
  g_autoptr (GString) text = g_string_new (NULL);
  g_autoptr (EmbModel) model = NULL;
  g_autoptr (EmbEventList) list = NULL;
  gsize n_found = 0;

  for (int length = 1; length < 50; length++)
    for (int place = 0; place < length; place++)
      for (int i = 0; i < 3; i++)
        {
          g_autofree char *note = g_strnfill (length, 'x');

          note[place] = i == 1 ? 'Q' : 'x';
          g_string_append_printf (text, " %s [000] d..2. 1.000000: remark: %s\n", i == 2 ? "q-2" : "a-1",
                                  note);
          n_found += i > 0;
        }
  model = load_text (text->str);
  list = list_all (model, &EMB_SELECTION_ALL, (EmbEventCriteria){ .text = (char *) "q" });
  g_assert_cmpuint (list->n_events, ==, n_found);
  for (gsize i = 0; i < list->n_events; i++)
    g_assert_cmpuint (emb_event_list_get_row (list, i) % 3, >, 0);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/events/curve-extremes", test_curve_extremes);
  g_test_add_data_func ("/events/payloads/chunks", "sched.dat", test_payload_blocks);
  g_test_add_data_func ("/events/payloads/spool", "sched.txt.gz", test_payload_blocks);
  g_test_add_data_func ("/events/payloads/file", "pipe-tracepoints.data", test_payload_blocks);
  g_test_add_func ("/events/list", test_event_list);
  g_test_add_func ("/events/list-in-steps", test_list_in_steps);
  g_test_add_func ("/events/alike", test_alike_events);
  return g_test_run ();
}
