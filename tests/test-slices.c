/* Slices and series from pairs of events. The traces are text, with times in microseconds after 1 s. */
#include <math.h>

#include "analysis/emb-range-totals.h"
#include "support.h"

#define START_NS 1000000000

/* Each line is "TID CPU MICROSECONDS event", or a line of the kernel's own that begins with "CPU:". */
static EmbModel *
load_events (const char *lines)
{
  g_auto (GStrv) events = g_strsplit (lines, "\n", -1);
  g_autoptr (GString) text = g_string_new ("# tracer: nop\n");

  for (char **event = events; *event != NULL && **event != '\0'; event++)
    {
      g_auto (GStrv) words = g_strsplit (*event, " ", 4);

      if (g_str_has_prefix (*event, "CPU:"))
        g_string_append_printf (text, "%s\n", *event);
      else
        g_string_append_printf (text, "task-%s [%s] .... 1.%06d: %s\n", words[0], words[1],
                                (int) g_ascii_strtoll (words[2], NULL, 10), words[3]);
    }
  return load_text (text->str);
}

/* "name START-END" for each slice, with a "?" if it is cut. A bar ends a level, and a semicolon a set. */
static void
assert_slices (EmbModel *model, EmbSliceKind kind, const char *expected)
{
  g_autoptr (GString) text = g_string_new (NULL);
  EmbItem item;

  for (gsize i = 0; i < model->slices.sets.len; i++)
    {
      EmbTrack track = { EMB_TRACK_SLICES, .model = model, .set = &model->slices.sets.at[i] };

      for (guint level = 0; track.set->kind == kind && level < track.set->levels.len; level++)
        {
          g_string_append (text, level > 0 ? "|" : text->len > 0 ? ";" : "");
          for (gsize index = 0; emb_track_get_item (&track, level, index, &item); index++)
            g_string_append_printf (text, "%s%s %.5g-%.5g%s", index > 0 ? ", " : "", item.name,
                                    floor ((double) (item.start_ns % START_NS) / 10) / 100,
                                    floor ((double) (item.end_ns % START_NS) / 10) / 100,
                                    item.is_cut ? "?" : "");
        }
    }
  g_assert_cmpstr (text->str, ==, expected);
}

static void
test_interrupts (void)
{
  g_autoptr (EmbModel) model = load_events ("0 0 0 irq_handler_exit: irq=9 ret=handled\n"
                                            "0 0 10 softirq_entry: vec=3 [action=NET_RX]\n"
                                            "0 0 12 irq_handler_entry: irq=36 name=eth0 rx\n"
                                            "5 1 13 local_timer_entry: vector=236\n"
                                            "0 0 14 irq_handler_exit: irq=36 ret=handled\n"
                                            "5 1 15 local_timer_exit: vector=236\n"
                                            "5 1 16 kvm_entry: vcpu 0\n"
                                            "0 0 20 softirq_exit: vec=3 [action=NET_RX]\n");

  assert_slices (model, EMB_SLICE_INTERRUPT, "eth0 rx 12-14|NET_RX 10-20;local_timer 13-15");
}

static void
test_power (void)
{
  g_autoptr (EmbModel) model = load_events ("0 1 0 cpu_idle: state=2 cpu_id=1\n"
                                            "7 0 5 cpu_frequency: state=2400000 cpu_id=1\n"
                                            "7 0 6 cpu_frequency: state=800000 cpu_id=99999999\n"
                                            "0 1 10 cpu_idle: state=4294967295 cpu_id=1\n"
                                            "0 1 20 cpu_idle: state=1 cpu_id=1\n"
                                            "7 0 30 cpu_frequency: state=800000 cpu_id=1\n");
  const EmbSeries *series = model->slices.series.at;

  assert_slices (model, EMB_SLICE_IDLE_STATE, "Idle state 2 0-10, Idle state 1 20-30?");
  g_assert_cmpuint (model->slices.series.len, ==, 1);
  g_assert_cmpint (series->id, ==, 1);
  g_assert_cmpfloat (series->value.at[0], ==, 2.4e9);
  g_assert_cmpuint (series->time.at[1], ==, START_NS + 30000);
}

static void
test_markers (void)
{
  g_autoptr (EmbModel) model = load_events ("7 0 0 tracing_mark_write: E|7\n"
                                            "7 0 1 tracing_mark_write: B|7|a|b\n"
                                            "8 1 2 tracing_mark_write: B|7|other\n"
                                            "7 1 3 tracing_mark_write: B|7|inner\n"
                                            "7 1 4 tracing_mark_write: C|7|depth|2.5|more\n"
                                            "7 1 5 tracing_mark_write: E\n"
                                            "7 1 6 tracing_mark_write: Just words\n"
                                            "7 1 6 tracing_mark_write: trace_event_clock_sync: parent_ts=1\n"
                                            "7 1 7 tracing_mark_write: E|7|a\n"
                                            "7 1 8 tracing_mark_write: S|7|load|1\n"
                                            "7 1 9 tracing_mark_write: S|7|load|2\n"
                                            "8 1 10 tracing_mark_write: F|7|load|1\n"
                                            "8 1 11 sched_process_exit: comm=task pid=8 prio=120\n"
                                            "7 1 12 tracing_mark_write: F|7|load|2\n");

  assert_slices (model, EMB_SLICE_MARKER, "a|b 1-7|inner 3-5, Just words 6-6;other 2-11?");
  assert_slices (model, EMB_SLICE_ASYNC, "load 8-10|load 9-12");
  g_assert_cmpstr (model->slices.series.at[0].name, ==, "depth");
  g_assert_cmpfloat (model->slices.series.at[0].value.at[0], ==, 2.5);
}

static void
test_system_calls (void)
{
  g_autoptr (EmbModel) both = load_events ("7 0 0 sys_exit: NR 1 = 1\n"
                                           "7 0 1 sys_enter: NR 0 (3, 0, 0, 0, 0, 0)\n"
                                           "7 0 2 sys_read(fd: 3, buf: 0, count: 1)\n"
                                           "7 1 5 sys_exit: NR 0 = 1\n"
                                           "7 1 6 sys_read -> 0x1\n"
                                           "7 1 7 sys_enter: NR 999 (0, 0, 0, 0, 0, 0)\n"
                                           "7 1 8 sys_exit: NR 999 = -38\n"
                                           "7 1 9 sys_exit_group(error_code: 0)\n"
                                           "8 1 10 sys_futex(uaddr: 0)\n"
                                           "9 1 20 tick: n=1\n");
  g_autoptr (EmbModel) entries =
      load_events ("7 0 1 sys_read(fd: 3)\n7 0 2 sys_write(fd: 3)\n7 0 9 tick: n=1\n");

  assert_slices (both, EMB_SLICE_SYSTEM_CALL, "read 1-5, System call 999 7-8, exit_group 9-9?;futex 10-20?");
  assert_slices (entries, EMB_SLICE_SYSTEM_CALL, "");
}

static void
test_requests (void)
{
  g_autoptr (EmbModel) model =
      load_events ("7 0 0 block_rq_complete: 8,16 R () 5 + 8 [0]\n"
                   "7 0 1 block_rq_issue: 8,16 RS 4096 () 100 + 8 [dd]\n"
                   "7 0 2 block_rq_issue: 8,16 FWS 512 () 200 + 1 be,0,4 [dd]\n"
                   "0 1 3 block_rq_complete: 8,16 RS () 100 + 8 [0]\n"
                   "7 0 4 block_rq_issue: 8,16 FF 0 () 0 + 0 [dd]\n"
                   "0 1 5 block_rq_complete: 8,16 FF () 18446744073709551615 + 0 [0]\n"
                   "0 1 6 block_rq_complete: 8,16 FWS () 200 + 1 [0]\n");

  assert_slices (model, EMB_SLICE_REQUEST, "Read 4.0\u00a0KiB 1-3, Flush 4-5|Write 512 bytes 2-6");
  g_assert_cmpstr (model->slices.sets.at[0].name, ==, "8:16");
}

static void
test_loss_cuts (void)
{
  g_autoptr (EmbModel) model = load_events ("7 0 1 tracing_mark_write: B|7|outer\n"
                                            "8 1 2 tracing_mark_write: B|7|elsewhere\n"
                                            "7 0 3 tracing_mark_write: B|7|inner\n"
                                            "7 0 4 tracing_mark_write: E|7\n"
                                            "CPU:0 [LOST 5 EVENTS]\n"
                                            "7 0 50 tracing_mark_write: E|7\n"
                                            "8 1 60 tracing_mark_write: E|7\n");

  assert_slices (model, EMB_SLICE_MARKER, "outer 1-4?|inner 3-4;elsewhere 2-60");
}

static void
add_self_time (guint32 task, guint cpu, guint32 stack, guint64 self_ns, gpointer sum)
{
  *(guint64 *) sum += self_ns;
}

static void
test_calls (void)
{
  g_autoptr (EmbModel) model = load_text ("# tracer: function_graph\n"
                                          " 1.000000 |   0)  a-7  |   0.500 us    |    early();\n"
                                          " 1.000002 |   0)  a-7  | + 90.000 us   |  } /* unseen */\n"
                                          " 1.000010 |   0)  a-7  |               |  outer() {\n"
                                          " 1.000011 |   0)  a-7  |   0.250 us    |    leaf();\n"
                                          " 1.000011 |   0)  a-7  |   0.500 us    |    leaf();\n"
                                          " 1.000012 |   1)  b-8  |               |  other() {\n"
                                          " 1.000013 |   0)  a-7  |               |    outer() {\n"
                                          " 1.000015 |   1)  a-7  |   2.100 us    |    }\n"
                                          " 1.000020 |   1)  a-7  | + 10.200 us   |  }\n");
  g_autoptr (EmbModel) timeless = load_text ("# tracer: function_graph\n"
                                             " 0)               |  outer() {\n"
                                             " 0)   0.250 us    |    leaf();\n"
                                             " 0)   1.000 us    |  }\n");
  EmbTracks *tracks = emb_tracks_new (model, EMB_ANY_TYPE);
  g_autoptr (EmbRangeTotals) totals = emb_range_totals_new (
      tracks, &(EmbSelection){ START_NS + 10000, START_NS + 14000, EMB_ANY_TYPE }, NULL);
  guint64 sum_ns = 0;

  assert_slices (
      model, EMB_SLICE_CALL,
      "unseen 0-2?, outer 10-20.2|early 0-0.5, leaf 11-11.25, leaf 11.25-11.75, outer 13-15.1;other 12-12?");
  assert_slices (timeless, EMB_SLICE_CALL, "outer 0-1|leaf 0-0.25");
  emb_slices_visit_calls (&model->slices, START_NS + 10000, START_NS + 12000, add_self_time, &sum_ns);
  g_assert_cmpuint (sum_ns, ==, 2000);

  /* Recursion counts once. */
  g_assert_cmpstr (totals->slices.at[0].name, ==, "outer");
  g_assert_cmpuint (totals->slices.at[0].count, ==, 2);
  g_assert_cmpuint (totals->slices.at[0].total_ns, ==, 4000);
  emb_tracks_unref (tracks);
}

/* Enough slices for whole stretches of them to be taken from their sums. */
static void
test_long_ranges (void)
{
  g_autoptr (GString) lines = g_string_new (NULL);
  g_autoptr (EmbModel) model = NULL;
  g_autoptr (EmbTracks) tracks = NULL;

  for (int i = 0; i < 4200; i++)
    g_string_append_printf (lines, "7 %d %d tracing_mark_write: B|7|%d\n7 0 %d tracing_mark_write: E|7\n",
                            i % 2, 10 * i, i % 3, 10 * i + 6);
  model = load_events (lines->str);
  tracks = emb_tracks_new (model, EMB_ANY_TYPE);
  for (int round = 0; round < 40; round++)
    {
      g_auto (EmbSelection) selection = { START_NS + g_test_rand_int_range (0, 20000000),
                                          START_NS + g_test_rand_int_range (20100000, 43000000),
                                          EMB_ANY_TYPE };
      g_autoptr (EmbRangeTotals) totals = NULL;
      EmbSliceTotal expected[3] = { 0 };

      if (round % 4 == 3)
        emb_column_append (&selection.cpus, 1);
      for (guint64 i = 0; i < 4200; i++)
        {
          guint64 ns = emb_selection_measure (&selection, START_NS + 10000 * i, START_NS + 10000 * i + 6000);

          ns *= emb_id_set_has (&selection.cpus, (gint32) i % 2);
          expected[i % 3].total_ns += ns;
          expected[i % 3].count += ns > 0;
        }
      totals = emb_range_totals_new (tracks, &selection, NULL);
      g_assert_cmpuint (totals->slices.len, ==, 3);
      for (const EmbSliceTotal *total = totals->slices.at; total < totals->slices.at + 3; total++)
        {
          g_assert_cmpuint (total->total_ns, ==, expected[total->name[0] - '0'].total_ns);
          g_assert_cmpuint (total->count, ==, expected[total->name[0] - '0'].count);
        }
    }
}

static void
test_nesting_limit (void)
{
  g_autoptr (GString) lines = g_string_new (NULL);
  g_autoptr (EmbModel) model = NULL;
  const guint depth = EMB_MAX_SLICE_LEVELS + 10;

  for (guint i = 0; i < 2 * depth; i++)
    g_string_append_printf (lines, "7 0 %u tracing_mark_write: %s\n", i, i < depth ? "B|7|deep" : "E");
  model = load_events (lines->str);
  g_assert_cmpuint (model->slices.sets.at[0].levels.len, ==, EMB_MAX_SLICE_LEVELS);
  g_assert_cmpuint (model->slices.sets.at[0].n_too_deep, ==, 10);
  g_assert_cmpuint (emb_periods_get_total (&model->slices.sets.at[0].levels.at[0].periods, 1), ==,
                    model->end_ns - model->start_ns);
}

/* The kernel's text has microseconds, and the same events. */
static void
test_text_agrees_with_binary (void)
{
  g_autoptr (EmbModel) binary = load_model (data_path ("sched.dat"));
  g_autoptr (EmbModel) text = load_model (data_path ("sched.txt.gz"));
  EmbTracks *tracks[] = { emb_tracks_new (binary, EMB_ANY_TYPE), emb_tracks_new (text, EMB_ANY_TYPE) };
  g_autoptr (EmbRangeTotals) exact = emb_range_totals_new (tracks[0], &EMB_SELECTION_ALL, NULL);
  g_autoptr (EmbRangeTotals) rounded = emb_range_totals_new (tracks[1], &EMB_SELECTION_ALL, NULL);
  guint64 n_interrupts = 0;

  g_assert_cmpuint (exact->slices.len, ==, rounded->slices.len);
  for (gsize i = 0; i < exact->slices.len; i++)
    {
      const EmbSliceTotal *total = &exact->slices.at[i];

      g_assert_cmpstr (total->name, ==, rounded->slices.at[i].name);
      g_assert_cmpuint (total->count, ==, rounded->slices.at[i].count);
      g_assert_cmpfloat_with_epsilon (total->total_ns, rounded->slices.at[i].total_ns, 1000 * total->count);
      n_interrupts += total->kind == EMB_SLICE_INTERRUPT ? total->count : 0;
    }
  g_assert_cmpuint (n_interrupts, ==, 582 + 72);
  emb_tracks_unref (tracks[0]);
  emb_tracks_unref (tracks[1]);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/slices/interrupts", test_interrupts);
  g_test_add_func ("/slices/power", test_power);
  g_test_add_func ("/slices/markers", test_markers);
  g_test_add_func ("/slices/system-calls", test_system_calls);
  g_test_add_func ("/slices/requests", test_requests);
  g_test_add_func ("/slices/loss-cuts", test_loss_cuts);
  g_test_add_func ("/slices/calls", test_calls);
  g_test_add_func ("/slices/long-ranges", test_long_ranges);
  g_test_add_func ("/slices/nesting-limit", test_nesting_limit);
  g_test_add_func ("/slices/text-agrees-with-binary", test_text_agrees_with_binary);
  return g_test_run ();
}
