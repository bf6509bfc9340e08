#include "perf/emb-perf-attr.h"

#define KNOWN_SIZE 112
#define DEFAULT_MAX_STACK 127

enum
{
  FLAG_INHERIT = 1,
  FLAG_EXCLUDE_USER = 4,
  FLAG_EXCLUDE_KERNEL = 5,
  FLAG_FREQ = 10,
  FLAG_SAMPLE_ID_ALL = 18,
  FLAG_USE_CLOCKID = 25,
  FLAG_CONTEXT_SWITCH = 26,
};

enum
{
  SUBJECT_CACHE = 1 << 16,
  SUBJECT_BRANCHES,
};

static const struct
{
  const char *name;
  EmbCounterRole role;
  guint32 subject;
} hardware_events[] = {
  { "cycles", EMB_ROLE_CYCLES, 0 },
  { "instructions", EMB_ROLE_INSTRUCTIONS, 0 },
  { "cache-references", EMB_ROLE_ACCESSES, SUBJECT_CACHE },
  { "cache-misses", EMB_ROLE_MISSES, SUBJECT_CACHE },
  { "branches", EMB_ROLE_ACCESSES, SUBJECT_BRANCHES },
  { "branch-misses", EMB_ROLE_MISSES, SUBJECT_BRANCHES },
  { "bus-cycles", EMB_ROLE_OTHER, 0 },
  { "stalled-cycles-frontend", EMB_ROLE_STALLED_CYCLES, 0 },
  { "stalled-cycles-backend", EMB_ROLE_STALLED_CYCLES, 0 },
  { "ref-cycles", EMB_ROLE_OTHER, 0 },
};

static const char *const software_events[] = {
  "cpu-clock",        "task-clock",   "page-faults",  "context-switches",
  "cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
  "emulation-faults", "dummy",        "bpf-output",   "cgroup-switches",
};

static const char *const caches[] = { "L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node" };
static const char *const cache_uses[][2] = { { "loads", "load-misses" },
                                             { "stores", "store-misses" },
                                             { "prefetches", "prefetch-misses" } };

/* The flags are a C bitfield, which big-endian compilers fill from the top of each byte. */
static gboolean
get_flag (const guint8 *attr, guint bit, gboolean big_endian)
{
  return (attr[40 + bit / 8] >> (big_endian ? 7 - bit % 8 : bit % 8) & 1) != 0;
}

static const char *
get_clock (const guint8 *attr, gboolean big_endian)
{
  static const char *const clocks[] = { "realtime", "mono", [4] = "mono_raw", [7] = "boot", [11] = "tai" };
  guint32 id = emb_load (attr + 92, 4, big_endian);

  if (!get_flag (attr, FLAG_USE_CLOCKID, big_endian))
    return "perf";
  return id < G_N_ELEMENTS (clocks) ? clocks[id] : NULL;
}

EmbPerfAttr
emb_perf_attr_parse (EmbCursor bytes)
{
  gboolean big = bytes.big_endian;
  guint8 attr[KNOWN_SIZE] = { 0 };
  guint max_stack;

  if (bytes.left > 0)
    memcpy (attr, bytes.at, MIN (bytes.left, sizeof attr));
  max_stack = emb_load (attr + 108, 2, big);
  return (EmbPerfAttr){
    .type = emb_load (attr, 4, big),
    .config = emb_load (attr + 8, 8, big),
    .period = emb_load (attr + 16, 8, big),
    .sample_type = emb_load (attr + 24, 8, big),
    .read_format = emb_load (attr + 32, 8, big),
    .branch_sample_type = emb_load (attr + 72, 8, big),
    .user_registers = emb_load (attr + 80, 8, big),
    .max_stack = max_stack != 0 ? max_stack : DEFAULT_MAX_STACK,
    .inherits = get_flag (attr, FLAG_INHERIT, big),
    .excludes_user = get_flag (attr, FLAG_EXCLUDE_USER, big),
    .excludes_kernel = get_flag (attr, FLAG_EXCLUDE_KERNEL, big),
    .uses_frequency = get_flag (attr, FLAG_FREQ, big),
    .has_trailers = get_flag (attr, FLAG_SAMPLE_ID_ALL, big),
    .uses_monotonic_clock = g_strcmp0 (get_clock (attr, big), "mono") == 0,
    .clock = get_clock (attr, big),
    .records_switches = get_flag (attr, FLAG_CONTEXT_SWITCH, big),
  };
}

char *
emb_perf_attr_dup_name (const EmbPerfAttr *self)
{
  const char *modifier = self->excludes_user == self->excludes_kernel ? ""
                         : self->excludes_kernel                      ? ":u"
                                                                      : ":k";
  guint32 config = self->config; /* on a hybrid CPU, the upper half names the PMU */
  guint cache = config & 0xff, use = config >> 8 & 0xff, misses = config >> 16;

  if (self->type == EMB_PERF_TYPE_HARDWARE && config < G_N_ELEMENTS (hardware_events))
    return g_strconcat (hardware_events[config].name, modifier, NULL);
  if (self->type == EMB_PERF_TYPE_SOFTWARE && config < G_N_ELEMENTS (software_events))
    return g_strconcat (software_events[config], modifier, NULL);
  if (self->type == EMB_PERF_TYPE_CACHE && cache < G_N_ELEMENTS (caches) && use < G_N_ELEMENTS (cache_uses)
      && misses < 2)
    return g_strconcat (caches[cache], "-", cache_uses[use][misses], modifier, NULL);
  if (self->type == EMB_PERF_TYPE_TRACEPOINT)
    return g_strdup_printf ("tracepoint-%u", config);
  if (self->type == EMB_PERF_TYPE_RAW)
    return g_strdup_printf ("r%" G_GINT64_MODIFIER "x%s", self->config, modifier);
  return g_strdup_printf ("pmu%u/config=0x%" G_GINT64_MODIFIER "x/", self->type, self->config);
}

gboolean
emb_perf_attr_is_clock (const EmbPerfAttr *self)
{
  return self->type == EMB_PERF_TYPE_SOFTWARE && self->config <= 1;
}

void
emb_perf_attr_describe (const EmbPerfAttr *self, EmbCounter *counter)
{
  guint32 config = self->config;

  counter->pmu = self->config >> 32;
  counter->excluded_modes = self->excludes_user | self->excludes_kernel << 1;
  if (emb_perf_attr_is_clock (self))
    counter->role = EMB_ROLE_CLOCK;
  else if (self->type == EMB_PERF_TYPE_HARDWARE && config < G_N_ELEMENTS (hardware_events))
    {
      counter->role = hardware_events[config].role;
      counter->subject = hardware_events[config].subject;
    }
  else if (self->type == EMB_PERF_TYPE_CACHE)
    {
      counter->role = config >> 16 == 0 ? EMB_ROLE_ACCESSES : EMB_ROLE_MISSES;
      counter->subject = config & 0xffff;
    }
}
