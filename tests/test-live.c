/* Event names, what the recorder refuses, and a session that follows a recording of the real kernel. */
#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

#include "base/emb-error.h"
#include "perf/emb-perf-writer.h"
#include "record/emb-outputs.h"
#include "record/emb-plan.h"
#include "record/emb-recording.h"
#include "support.h"

static char *
make_path (const char *name)
{
  char *path = g_build_filename (g_get_home_dir (), name, NULL);
  g_autofree char *folder = g_path_get_dirname (path);

  g_mkdir_with_parents (folder, 0700);
  return path;
}

static char *
make_pmus (gboolean is_hybrid)
{
  static const char *const files[][2] = {
    { "pmus/cpu/type", "4" },
    { "pmus/cpu/format/event", "config:0-7,32-35" },
    { "pmus/cpu/format/umask", "config:8-15" },
    { "pmus/cpu/format/edge", "config:18" },
    { "pmus/cpu/format/ldlat", "config1:0-15" },
    { "pmus/cpu/events/mem-loads", "event=0xcd,umask=0x1,ldlat=3" },
    { "pmus/cpu/cpus", "0-3" },
    { "pmus/power/type", "9" },
    { "pmus/power/cpumask", "0" },
    { "pmus/power/format/event", "config:0-7" },
    { "pmus/power/events/energy-pkg", "event=0x02" },
    { "pmus/power/events/energy-pkg.unit", "Joules" },
    { "pmus/power/events/energy-pkg.scale", "0.25" },
    { "pmus/cpu_atom/type", "10" },
    { "pmus/cpu_atom/cpus", "4-5" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (files) - (is_hybrid ? 0 : 2); i++)
    {
      g_autofree char *path = make_path (files[i][0]);

      g_assert_true (g_file_set_contents (path, files[i][1], -1, NULL));
    }
  return make_path ("pmus");
}

static void
assert_parses (const char *folder, const char *list, const char *expected)
{
  g_auto (EmbEventSpecs) specs = { 0 };
  g_autoptr (GString) found = g_string_new (NULL);
  g_autoptr (GError) error = NULL;

  if (!emb_event_specs_parse (&specs, list, folder, NULL, &error))
    g_string_assign (found, error->message);
  for (gsize i = 0; i < specs.len && error == NULL; i++)
    {
      const EmbEventSpec *spec = &specs.at[i];

      g_string_append_printf (
          found, "[%s %u:%llx:%llx@%llu %s%s%s%.*s #%u cpus=%zu %g%s]", spec->name, spec->attr.type,
          spec->attr.config, spec->attr.config1, spec->attr.sample_period, spec->attr.exclude_user ? "" : "u",
          spec->attr.exclude_kernel ? "" : "k", spec->reads_group ? "S" : "", (int) spec->attr.precise_ip,
          "ppp", spec->position, spec->cpus.len, spec->scale, spec->unit != NULL ? spec->unit : "");
    }
  if (!g_pattern_match_simple (expected, found->str))
    g_assert_cmpstr (found->str, ==, expected);
}

static void
test_event_names (void)
{
  g_autofree char *pmus = make_pmus (FALSE);

  assert_parses (pmus, "cycles:upp, cs", "[cycles:upp 0:0:0@0 upp #0 *][cs 1:3:0@0 uk #0 *]");
  assert_parses (pmus, "LLC-store-misses:k,r1a8", "[* 3:10102:0@0 k *][r1a8 4:1a8:0@0 uk *]");
  assert_parses (pmus, "cpu/event=0x13c,umask=2,edge,period=500/u,faults",
                 "[* 4:10004023c:0@500 u *][faults 1:2:*]");
  assert_parses (pmus, "mem-loads,cpu/mem-loads,ldlat=30,name=slow/",
                 "[mem-loads 4:1cd:3@0 *][slow 4:1cd:1e@0 *]");
  assert_parses (pmus, "power/energy-pkg/", "[power/energy-pkg/ 9:2:0@0 uk #0 cpus=1 0.25Joules]");
  assert_parses (pmus, "{cycles/period=9/,instructions:k}:Su,cs",
                 "[* 0:0:0@9 uS #0 *][* 0:1:0@0 ukS #1 *][cs * uk #0 *]");

  assert_parses (pmus, "cpu/umask=256/", "*“umask” does not fit.");
  assert_parses (pmus, "cpu/colour=1/", "*“colour” is not known.");
  assert_parses (pmus, "cycle", "There is no event “cycle”*");
  assert_parses (pmus, "cycles,,cs", "“” is not an event*");
  assert_parses (pmus, "{cycles,{cs}}", "* is not a group*");
}

static void
test_hybrid_event_names (void)
{
  g_autofree char *pmus = make_pmus (TRUE);

  assert_parses (
      pmus, "{cycles,instructions},cs",
      "[cpu/cycles/ 0:400000000:* #0 cpus=4 1][cpu/instructions/ 0:400000001:* #1 cpus=4 1]"
      "[cpu_atom/cycles/ 0:a00000000:* #0 cpus=2 1][cpu_atom/instructions/ * #1 cpus=2 1][cs * #0 cpus=0 1]");
}

static void
assert_refused (int result, int code)
{
  int found = errno;

  g_assert_cmpint (result, ==, -1);
  g_assert_cmpint (found, ==, code);
}

static void
test_recorder_validates (void)
{
  g_autoptr (EmbLink) link = emb_link_open (FALSE, NULL, NULL);
  const struct perf_event_attr plain = { PERF_TYPE_SOFTWARE, EMB_ATTR_SIZE, PERF_COUNT_SW_DUMMY,
                                         .disabled = TRUE, .exclude_kernel = TRUE };
  struct perf_event_attr attrs[] = { plain, plain, plain, plain };
  EmbRequest unended = { EMB_REQUEST_READ, EMB_KERNEL_FORMAT };

  attrs[0].type = emb_system_read_number (G_MAXINT, EMB_PMU_FOLDER "/uprobe/type");
  attrs[1].type = PERF_TYPE_BREAKPOINT;
  attrs[2].sigtrap = TRUE;
  attrs[3].sample_type = PERF_SAMPLE_PHYS_ADDR;
  for (guint i = 0; i < G_N_ELEMENTS (attrs); i++)
    assert_refused (emb_event_open (link, &attrs[i], 0, -1, -1), ENOTSUP);

  memset (unended.name, 'a', sizeof unended.name);
  assert_refused (emb_link_ask (link, &unended, -1), EINVAL);
  assert_refused (emb_link_ask (link, &(EmbRequest){ 99 }, -1), EINVAL);
  assert_refused (emb_link_ask (link, &(EmbRequest){ EMB_REQUEST_READ, 99 }, -1), EINVAL);
  assert_refused (emb_link_ask_about (link, (EmbRequest){ EMB_REQUEST_TRACE_ENABLE }, "sched:sched_switch"),
                  EINVAL);
  g_assert_null (emb_link_read_format (link, "sched:../sched/sched_switch"));
  if (access ("/sys/kernel/tracing/instances", W_OK) == 0)
    assert_refused (emb_link_ask (link,
                                  &(EmbRequest){ EMB_REQUEST_TRACE_CREATE,
                                                 EMB_MAX_INSTANCE_KIB / sysconf (_SC_NPROCESSORS_CONF) + 1 },
                                  -1),
                    EINVAL);
}

static void
test_folder_and_environment (void)
{
  g_auto (EmbSetup) setup = { g_strsplit ("sh|-c|pwd; echo \"$WORD\" >&2", "|", -1), g_strdup ("/usr"),
                              g_strsplit ("WORD=a=b c", "|", -1), .keeps_output = TRUE };
  EmbTarget *target = emb_target_prepare (&setup, NULL);
  g_autoptr (GError) error = NULL;
  g_autofree char *output = NULL;

  g_assert_true (emb_target_release (target, NULL));
  for (guint i = 0; i < 3000 && emb_target_get_output_size (target) < strlen ("/usr\na=b c\n"); i++)
    g_usleep (10000);
  output = emb_target_dup_output (target);
  g_assert_cmpstr (output, ==, "/usr\na=b c\n");
  emb_target_free (target);

  setup.folder[1] = '?';
  g_assert_null (emb_target_prepare (&setup, &error));
  g_assert_nonnull (strstr (error->message, "“/?sr” cannot be entered"));
}

/* More ids than one record holds, in a file that was never finished. */
static void
test_many_ids (void)
{
  g_autofree char *path = make_path ("many.perf.data");
  int fd = open (path, O_WRONLY | O_CREAT, 0600);
  g_auto (EmbPacker) ids = EMB_NATIVE_PACKER;
  g_autoptr (EmbPerfWriter) writer = emb_perf_writer_new (fd, ids.big_endian);
  struct perf_event_attr attr = { PERF_TYPE_SOFTWARE, EMB_ATTR_SIZE, .sample_period = 1,
                                  .sample_type = PERF_SAMPLE_IDENTIFIER };

  for (guint id = 1; id <= 20000; id++)
    emb_pack_u64 (&ids, id);
  emb_perf_writer_add_event (writer, emb_cursor (&attr, EMB_ATTR_SIZE, FALSE), emb_cursor ("", 0, FALSE),
                             "none");
  emb_perf_writer_add_event (writer, emb_cursor (&attr, EMB_ATTR_SIZE, FALSE), emb_packer_get_cursor (&ids),
                             "many");
  emb_perf_writer_begin_data (writer);
  emb_pack_u64 (emb_perf_writer_open_record (writer, EMB_PERF_SAMPLE, 0), 19999);
  emb_perf_writer_close_record (writer);
  for (gboolean is_finished = FALSE; is_finished <= TRUE; is_finished++)
    {
      g_autoptr (EmbSession) session = emb_session_new (path, NULL);
      g_autoptr (EmbModel) model = NULL;

      g_assert_true ((is_finished ? emb_perf_writer_finish : emb_perf_writer_flush) (writer, NULL));
      g_assert_true (emb_session_load (session, NULL, NULL));
      model = emb_session_dup_model (session);
      g_assert_cmpuint (model->types.len, ==, 2);
      g_assert_cmpstr (model->types.at[1].name, ==, "many");
      g_assert_cmpuint (model->types.at[1].n_rows, ==, 1);
    }
  close (fd);
}

typedef struct
{
  EmbRecording *recording;
  GArray *times;
  GThread *thread;
  guint n_traced;
} Heard;

static void
on_event (EmbSession *session, const EmbEvent *event, Heard *heard)
{
  g_assert_true (heard->thread == g_thread_self ());
  g_array_append_val (heard->times, event->time_ns);
  heard->n_traced += event->kind == EMB_EVENT_TRACE;

  /* The command ends only with its launcher, so these events have come while it ran. */
  if (heard->recording != NULL && heard->times->len - heard->n_traced >= 100)
    emb_recording_stop (heard->recording);
}

static Heard
listen_to (const EmbSetup *setup, EmbRecording *recording)
{
  g_autoptr (EmbSession) session = emb_session_new (setup->path, NULL);
  g_autofree char *trace_path = emb_path_dup_trace (setup->path);
  g_autoptr (GError) error = NULL;
  Heard heard = { recording, g_array_new (FALSE, FALSE, sizeof (guint64)), g_thread_self () };

  if (setup->preset == EMB_PRESET_KERNEL)
    emb_session_add_path (session, trace_path);
  if (recording != NULL)
    emb_session_follow (session, emb_recording_get_tail (recording));
  g_signal_connect (session, "event::sample", G_CALLBACK (on_event), &heard);
  g_signal_connect (session, "event::trace", G_CALLBACK (on_event), &heard);
  emb_session_load (session, NULL, &error);
  g_assert_no_error (error);
  return heard;
}

static void
test_live_events_are_the_files (gconstpointer preset)
{
  g_auto (EmbSetup) setup = { g_strsplit ("sh|-c|while kill -0 $PPID; do sleep 0.001; done", "|", -1),
                              .preset = GPOINTER_TO_INT (preset), .path = make_path ("live.perf.data"),
                              .replaces = TRUE };
  g_autoptr (GError) error = NULL;
  g_autoptr (EmbRecording) recording = emb_recording_start (&setup, NULL, &error);
  Heard live, read;

  if (g_error_matches (error, EMB_ERROR, EMB_ERROR_REFUSED)
      || (error != NULL && setup.preset == EMB_PRESET_KERNEL))
    {
      g_test_skip (error->message);
      return;
    }
  g_assert_no_error (error);
  live = listen_to (&setup, recording);
  g_assert_true (emb_recording_wait (recording, NULL));
  read = listen_to (&setup, NULL);

  g_assert_cmpint (live.n_traced > 0, ==, setup.preset == EMB_PRESET_KERNEL);
  for (guint i = 1; i < read.times->len; i++)
    g_assert_cmpuint (g_array_index (read.times, guint64, i - 1), <=, g_array_index (read.times, guint64, i));
  /* On a busy machine, an event may be written long after its time. */
  g_qsort_with_data (live.times->data, (gint) live.times->len, sizeof (guint64), emb_compare_keys, NULL);
  g_assert_cmpmem (live.times->data, live.times->len * 8, read.times->data, read.times->len * 8);
  g_array_unref (live.times);
  g_array_unref (read.times);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  use_scratch_home ();
  g_test_add_func ("/live/event-names", test_event_names);
  g_test_add_func ("/live/hybrid-event-names", test_hybrid_event_names);
  g_test_add_func ("/live/recorder-validates", test_recorder_validates);
  g_test_add_func ("/live/folder-and-environment", test_folder_and_environment);
  g_test_add_func ("/live/many-ids", test_many_ids);
  g_test_add_data_func ("/live/events/cpu", GINT_TO_POINTER (EMB_PRESET_CPU), test_live_events_are_the_files);
  g_test_add_data_func ("/live/events/kernel", GINT_TO_POINTER (EMB_PRESET_KERNEL),
                        test_live_events_are_the_files);
  return g_test_run ();
}
