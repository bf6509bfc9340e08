#include "record/emb-plan.h"

#include <glib/gi18n.h>
#include <unistd.h>

#include "base/emb-error.h"
#include "perf/emb-perf-format.h"

/* A preset's rate is out of step with timers. Without a preset, the defaults are perf's. */
#define PRESET_FREQUENCY 999
#define PRESET_STACK_SIZE 16384
#define DEFAULT_FREQUENCY 4000
#define DEFAULT_STACK_SIZE 8192
#define DEFAULT_INTERVAL_MS 100

#if defined(__x86_64__)
#define USER_REGISTERS 0xff0fff
#elif defined(__aarch64__)
#define USER_REGISTERS 0x1ffffffff
#else
#define USER_REGISTERS 0
#endif

#define DEFAULT_COUNTERS                                                                                     \
  "task-clock,context-switches,cpu-migrations,page-faults,cycles,instructions,branches,branch-misses"
#define WAIT_TRACEPOINTS "sched:sched_switch,sched:sched_waking,sched:sched_wakeup_new"

/* The kernel may lack some of these. */
static const char *const kernel_tracepoints[] = {
  "sched:sched_switch",        "sched:sched_waking",       "sched:sched_wakeup_new",
  "sched:sched_migrate_task",  "sched:sched_process_exit", "task:task_newtask",
  "task:task_rename",          "irq:irq_handler_*",        "irq:softirq_e*",
  "irq_vectors:local_timer_*", "power:cpu_idle",           "power:cpu_frequency",
};

typedef struct
{
  EmbPlan *plan;
  const EmbSetup *setup;
  EmbLink *link;
  gboolean sees_kernel;
  gboolean counts_losses;
  gboolean reports_build_ids;
} Planner;

void
emb_plan_clear (EmbPlan *self)
{
  emb_event_specs_clear (&self->events);
  emb_event_specs_clear (&self->traced);
  g_clear_pointer (&self->remarks, g_ptr_array_unref);
}

void
emb_plan_remark (EmbPlan *self, const char *format, ...)
{
  g_autofree char *remark = NULL;
  va_list arguments;

  va_start (arguments, format);
  remark = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  if (!g_ptr_array_find_with_equal_func (self->remarks, remark, g_str_equal, NULL))
    g_ptr_array_add (self->remarks, g_steal_pointer (&remark));
}

int
emb_event_open (EmbLink *link, const struct perf_event_attr *attr, gint32 tid, gint32 cpu, int group_fd)
{
  EmbRequest request = { EMB_REQUEST_OPEN_EVENT, .pid = tid, .cpu = cpu };

  G_STATIC_ASSERT (sizeof *attr >= EMB_ATTR_SIZE);
  memcpy (request.attr, attr, sizeof request.attr);
  return emb_link_ask (link, &request, group_fd);
}

static gboolean
explain_refusal (const EmbSetup *setup, const char *name, GError **error)
{
  int level = (int) emb_system_read_number (2, "/proc/sys/kernel/perf_event_paranoid");

  if (setup->is_privileged || geteuid () == 0)
    return emb_fail (
        error, EMB_ERROR_NOT_RECORDED,
        _ ("The kernel refuses the event “%s” even to root, as it does in a container or under lockdown."),
        name);
  if (level > 2)
    return emb_fail (error, EMB_ERROR_REFUSED,
                     _ ("This system lets only root record anything (kernel.perf_event_paranoid is %d)."),
                     level);
  if (setup->is_system_wide && level > 0)
    return emb_fail (error, EMB_ERROR_REFUSED,
                     _ ("Only root may record the whole system (kernel.perf_event_paranoid is %d)."), level);
  if (setup->pids.len > 0)
    return emb_fail (
        error, EMB_ERROR_REFUSED,
        _ ("Only root may record “%s” in that process, which may be another user’s (kernel.perf_event_paranoid is %d)."),
        name, level);
  return emb_fail (error, EMB_ERROR_REFUSED,
                   _ ("Only root may record “%s” (kernel.perf_event_paranoid is %d)."), name, level);
}

gboolean
emb_fail_to_open (const EmbSetup *setup, const char *name, int code, GError **error)
{
  if (code == EACCES || code == EPERM)
    return explain_refusal (setup, name, error);
  if (code == ENOSYS)
    return emb_fail (error, EMB_ERROR_NOT_RECORDED,
                     _ ("This kernel, or this container, has no perf events."));
  if (emb_event_is_absent (code))
    return emb_fail (error, EMB_ERROR_NOT_RECORDED, _ ("This machine cannot record the event “%s”."), name);
  if (code == EINVAL)
    return emb_fail (
        error, EMB_ERROR_NOT_RECORDED,
        _ ("The kernel does not take the event “%s” with these settings. Some events can only be counted, or only for the whole system."),
        name);
  return emb_fail (error, EMB_ERROR_NOT_RECORDED, _ ("The event “%s” could not be opened: %s"), name,
                   g_strerror (code));
}

/* Tries the event on the recorder itself. */
static gboolean
can_open (Planner *self, struct perf_event_attr attr)
{
  int fd;

  attr.size = EMB_ATTR_SIZE;
  attr.disabled = TRUE;
  fd = emb_event_open (self->link, &attr, 0, -1, -1);
  return fd >= 0 && close (fd) == 0;
}

static gboolean
probe_kernel (Planner *self, GError **error)
{
  struct perf_event_attr plain = { PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY,
                                   .exclude_kernel = TRUE },
                         attr;

  if (!can_open (self, plain))
    return emb_fail_to_open (self->setup, "cpu-clock", errno, error);
  attr = plain;
  attr.exclude_kernel = FALSE;
  self->sees_kernel = can_open (self, attr);
  attr = plain;
  attr.read_format = EMB_READ_LOST;
  self->counts_losses = can_open (self, attr);
  attr = plain;
  attr.build_id = TRUE;
  self->reports_build_ids = can_open (self, attr);
  return TRUE;
}

static gboolean
add (Planner *self, EmbEventSpecs *specs, const char *list, GError **error)
{
  return emb_event_specs_parse (specs, list, EMB_PMU_FOLDER, self->link, error);
}

static gboolean
add_all (Planner *self, EmbEventSpecs *specs, GStrv lists, GError **error)
{
  for (; lists != NULL && *lists != NULL; lists++)
    if (!add (self, specs, *lists, error))
      return FALSE;
  return TRUE;
}

static gboolean
add_traced (Planner *self, GError **error)
{
  EmbPlan *plan = self->plan;
  gsize n_kept = 0;

  if (!add (self, &plan->traced, kernel_tracepoints[0], error))
    return FALSE;
  for (guint i = 1; i < G_N_ELEMENTS (kernel_tracepoints); i++)
    add (self, &plan->traced, kernel_tracepoints[i], NULL);

  /* Tracepoints among the named events go to ftrace, unless a group holds them. */
  for (gsize i = 0; i < plan->events.len; i++)
    {
      EmbEventSpec spec = plan->events.at[i];

      if (spec.tracepoint != NULL && spec.position == 0
          && (i + 1 == plan->events.len || plan->events.at[i + 1].position == 0))
        emb_column_append (&plan->traced, spec);
      else
        plan->events.at[n_kept++] = spec;
    }
  plan->events.len = n_kept;
  return add_all (self, &plan->traced, self->setup->tracepoints, error);
}

static gboolean
choose_events (Planner *self, GError **error)
{
  const EmbSetup *setup = self->setup;
  EmbEventSpecs *events = &self->plan->events;
  /* Time is what the other presets compare with, and on a hybrid CPU no one event counts all cycles. */
  gboolean wants_cycles = setup->preset <= EMB_PRESET_CPU && !emb_pmus_are_hybrid (EMB_PMU_FOLDER);

  if (!add_all (self, events, setup->events, error)
      || (setup->preset == EMB_PRESET_KERNEL && !add_traced (self, error)))
    return FALSE;
  if (events->len == 0)
    add (self, events,
         self->plan->is_counting ? DEFAULT_COUNTERS
         : wants_cycles          ? "cycles"
                                 : "cpu-clock",
         NULL);
  return (setup->preset != EMB_PRESET_WAITS || add (self, events, WAIT_TRACEPOINTS, error))
         && (self->plan->is_counting || add (self, events, "dummy:u", error));
}

static void
rename_event (EmbEventSpec *spec, char *name)
{
  g_free (spec->name);
  spec->name = name;
}

static void
fall_back_to_clock (Planner *self, EmbEventSpec *spec)
{
  struct perf_event_attr cycles = { .sample_period = 1000000, .exclude_kernel = TRUE, .exclude_guest = TRUE };

  if (spec->attr.type != PERF_TYPE_HARDWARE || spec->attr.config != PERF_COUNT_HW_CPU_CYCLES
      || spec->position > 0 || can_open (self, cycles) || !emb_event_is_absent (errno))
    return;
  spec->attr.type = PERF_TYPE_SOFTWARE;
  spec->attr.config = PERF_COUNT_SW_CPU_CLOCK;
  rename_event (spec, g_strconcat ("cpu-clock", strchr (spec->name, ':'), NULL));
  emb_plan_remark (
      self->plan,
      _ ("This machine has no hardware counters, so the timer cpu-clock is sampled in place of cycles."));
}

static gboolean
find_tracepoint_id (Planner *self, EmbEventSpec *spec, GError **error)
{
  g_autofree char *format = emb_link_read_format (self->link, spec->tracepoint);
  const char *id = format != NULL ? strstr (format, "\nID: ") : NULL;

  if (id == NULL)
    return emb_fail_in_tracefs (errno, error);
  spec->attr.config = g_ascii_strtoull (id + strlen ("\nID: "), NULL, 10);
  return TRUE;
}

static void
set_rate (Planner *self, EmbEventSpec *spec)
{
  const EmbSetup *setup = self->setup;
  struct perf_event_attr *attr = &spec->attr;
  guint max_frequency = emb_system_read_number (G_MAXINT, "/proc/sys/kernel/perf_event_max_sample_rate");
  gboolean is_exact = spec->tracepoint != NULL
                      && (setup->preset == EMB_PRESET_WAITS || setup->frequency + setup->period == 0);

  if (attr->sample_period == 0)
    {
      attr->freq = !is_exact && setup->period == 0;
      attr->sample_period = is_exact                           ? 1
                            : setup->period != 0               ? setup->period
                            : setup->frequency != 0            ? setup->frequency
                            : setup->preset != EMB_PRESET_NONE ? PRESET_FREQUENCY
                                                               : DEFAULT_FREQUENCY;
    }
  if (attr->freq && attr->sample_period > max_frequency)
    {
      attr->sample_freq = max_frequency;
      emb_plan_remark (self->plan, _ ("The kernel allows %u samples a second at most, so that is the rate."),
                       max_frequency);
    }
  /* With this field, a software event would ignore a fixed period. */
  if (attr->freq || attr->sample_period == 1)
    attr->sample_type |= PERF_SAMPLE_PERIOD;
}

static void
set_stacks (Planner *self, struct perf_event_attr *attr)
{
  const EmbSetup *setup = self->setup;
  EmbStacks stacks = setup->stacks;

  if (stacks == EMB_STACKS_DEFAULT)
    stacks = setup->preset == EMB_PRESET_NONE ? EMB_STACKS_NONE : EMB_STACKS_DWARF;
  if (stacks == EMB_STACKS_DWARF && USER_REGISTERS == 0)
    emb_plan_remark (self->plan, _ ("On this kind of machine, stacks are followed by their frame pointers."));
  if (stacks != EMB_STACKS_NONE)
    attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
  if (stacks == EMB_STACKS_DWARF && USER_REGISTERS != 0)
    {
      attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
      attr->sample_regs_user = USER_REGISTERS;
      attr->sample_stack_user = setup->stack_size != 0                ? setup->stack_size
                                : setup->stacks == EMB_STACKS_DEFAULT ? PRESET_STACK_SIZE
                                                                      : DEFAULT_STACK_SIZE;
      attr->exclude_callchain_user = TRUE;
      self->plan->has_big_samples = TRUE;
    }
}

/* All events begin and end their records alike, so that any id is found in the same place. */
static void
set_record_layout (Planner *self, struct perf_event_attr *attr)
{
  attr->sample_type =
      PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU;
  attr->read_format = PERF_FORMAT_ID | (self->counts_losses ? EMB_READ_LOST : 0);
  attr->sample_id_all = TRUE;
  attr->use_clockid = TRUE;
  attr->clockid = CLOCK_MONOTONIC;
}

static void
set_sampling (Planner *self, EmbEventSpec *spec)
{
  struct perf_event_attr *attr = &spec->attr;
  const EmbEventSpec *leader = spec - spec->position;

  fall_back_to_clock (self, spec);
  set_record_layout (self, attr);
  attr->write_backward = self->setup->overwrites;
  if (spec->position > 0 && leader->reads_group)
    {
      /* It never samples, but perf reads the leader's samples by its attr too. */
      attr->sample_period = attr->freq = 0;
      attr->sample_type = leader->attr.sample_type;
      attr->read_format = leader->attr.read_format;
      attr->sample_regs_user = leader->attr.sample_regs_user;
      attr->sample_stack_user = leader->attr.sample_stack_user;
      return;
    }
  set_rate (self, spec);
  set_stacks (self, attr);
  if (spec->tracepoint != NULL)
    attr->sample_type |= PERF_SAMPLE_RAW;
  if (spec->reads_group)
    {
      attr->sample_type |= PERF_SAMPLE_READ;
      attr->read_format |= PERF_FORMAT_GROUP;
    }
  if (spec->wants_precision && attr->type != PERF_TYPE_SOFTWARE)
    attr->precise_ip = 3;
}

static void
set_tracking (Planner *self, struct perf_event_attr *attr)
{
  set_record_layout (self, attr);
  attr->sample_type |= PERF_SAMPLE_PERIOD;
  attr->sample_period = 1;
  attr->mmap = attr->mmap2 = attr->comm = attr->comm_exec = attr->task = TRUE;
  attr->ksymbol = self->sees_kernel;
  attr->build_id = self->reports_build_ids;
  /* perf reads unwinding rules through the mappings of a binary's data. */
  attr->mmap_data = self->plan->has_big_samples;
}

static void
set_counting (EmbEventSpec *spec)
{
  spec->attr.sample_period = spec->attr.freq = 0;
  spec->attr.sample_type = PERF_SAMPLE_IDENTIFIER;
  spec->attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
  if (spec->attr.type == PERF_TYPE_SOFTWARE && spec->attr.config <= PERF_COUNT_SW_TASK_CLOCK)
    {
      spec->unit = g_strdup ("msec");
      spec->scale = 1e-6;
    }
}

/* What happens only in the kernel would come out as none at all. */
static gboolean
needs_kernel (const EmbEventSpec *spec)
{
  return spec->tracepoint != NULL
         || (spec->attr.type == PERF_TYPE_SOFTWARE
             && (spec->attr.config == PERF_COUNT_SW_CONTEXT_SWITCHES
                 || spec->attr.config == PERF_COUNT_SW_CPU_MIGRATIONS));
}

static gboolean
complete (Planner *self, EmbEventSpec *spec, GError **error)
{
  struct perf_event_attr *attr = &spec->attr;

  if (self->plan->is_counting)
    set_counting (spec);
  else if (spec == &emb_column_last (&self->plan->events))
    set_tracking (self, attr);
  else
    set_sampling (self, spec);

  attr->size = EMB_ATTR_SIZE;
  attr->inherit = !self->setup->is_system_wide;
  attr->disabled = spec->position == 0;
  attr->enable_on_exec = attr->disabled && emb_setup_records_command (self->setup);
  attr->exclude_guest |= !attr->exclude_host;
  if (!self->sees_kernel && !spec->names_modes && !needs_kernel (spec))
    {
      attr->exclude_kernel = attr->exclude_hv = TRUE;
      rename_event (spec, g_strconcat (spec->name, g_str_has_suffix (spec->name, "/") ? "u" : ":u", NULL));
      emb_plan_remark (self->plan, _ ("Only user space is recorded: seeing the kernel needs root."));
    }
  /* Some kernels take a call chain for a look at the kernel, unless it says otherwise. */
  attr->exclude_callchain_kernel = attr->exclude_kernel && (attr->sample_type & PERF_SAMPLE_CALLCHAIN) != 0;
  return spec->tracepoint == NULL || find_tracepoint_id (self, spec, error);
}

gboolean
emb_plan_make (EmbPlan *plan, const EmbSetup *setup, EmbLink *link, GError **error)
{
  Planner self = { plan, setup, link };

  *plan = (EmbPlan){ .is_counting = setup->preset == EMB_PRESET_COUNTERS,
                     .interval_ms = setup->interval_ms != 0 ? setup->interval_ms : DEFAULT_INTERVAL_MS,
                     .remarks = g_ptr_array_new_with_free_func (g_free) };
  if (!probe_kernel (&self, error) || !choose_events (&self, error))
    return FALSE;
  for (gsize i = 0; i < plan->events.len; i++)
    if (!complete (&self, &plan->events.at[i], error))
      return FALSE;

  /* A task's own tracepoints tell when it leaves a CPU, but not when it comes back. */
  if (setup->preset == EMB_PRESET_WAITS && !setup->is_system_wide)
    {
      plan->events.at[0].attr.context_switch = TRUE;
      emb_plan_remark (
          plan,
          _ ("Wake-ups by other programs and by interrupts are seen only when the whole system is recorded."));
    }
  return TRUE;
}
