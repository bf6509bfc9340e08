#include "session/emb-relay.h"

#include <sys/mman.h>
#include <ucontext.h>

#include "base/emb-error.h"
#include "base/emb-limits.h"

#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#else
#define __tsan_get_current_fiber() NULL
#define __tsan_create_fiber(flags) NULL
#define __tsan_switch_to_fiber(fiber, flags)
#endif

/* As much as a thread has. */
#define STACK_SIZE (8 * EMB_MIB)
#define GUARD_SIZE (EMB_MIB / 16)

/* Files of one recording overlap, unless the program slept between the last event of one and the first of
 * another. */
#define APART_NS 10000000000U

typedef struct
{
  ucontext_t context;
  gpointer fiber;
  guint8 *stack;
  guint64 next_ns; /* of the event that it waits to deliver */
  double progress;
  gboolean has_had_turn;
  gboolean is_done;
} Runner;

typedef struct
{
  EmbBuilder *builder;
  EmbListener listener;
  EmbRelayFunc read;
  gpointer data;
  Runner home;
  Runner *runners;
  guint n_runners;
  Runner *running;
  GError *error;
} Relay;

/* A coroutine's entry point can take no pointer, and the listener's data is spoken for. */
static _Thread_local Relay *current;

static void
switch_to (Runner *next)
{
  Runner *previous = current->running;

  current->running = next;
  __tsan_switch_to_fiber (next->fiber, 0);
  swapcontext (&previous->context, &next->context);
}

static void
enter (void)
{
  Relay *self = current;
  Runner *runner = self->running;
  GError *error = NULL;

  if (!self->read (runner - self->runners, self->data, &error) && self->error == NULL)
    self->error = g_steal_pointer (&error);
  g_clear_error (&error);
  runner->is_done = TRUE;
  switch_to (&self->home);
}

static void
on_yield (guint64 time_ns, gpointer unused)
{
  current->running->next_ns = time_ns;
  switch_to (&current->home);
}

static void
on_progress (double fraction, gpointer data)
{
  double sum = 0;

  current->running->progress = fraction;
  for (guint i = 0; i < current->n_runners; i++)
    sum += current->runners[i].progress < 0 ? -(double) current->n_runners : current->runners[i].progress;
  current->listener.progress (MAX (sum / current->n_runners, -1), data);
}

/* The scheduler's clock goes by three names. */
static const char *
get_clock_family (const char *clock)
{
  return g_str_equal (clock, "local") || g_str_equal (clock, "global") ? "perf" : clock;
}

static void
merge_info (EmbBuilder *builder, EmbInfo *all, const EmbInfo *one)
{
  const char **texts[] = { &all->arch,  &all->hostname, &all->kernel_release, &all->command,
                           &all->clock, &all->folder,   &all->kallsyms };
  const char *others[] = { one->arch,  one->hostname, one->kernel_release, one->command,
                           one->clock, one->folder,   one->kallsyms };
  g_autofree char *format = g_strjoin (" + ", all->format, one->format, NULL);

  if (all->clock != NULL && one->clock != NULL
      && !g_str_equal (get_clock_family (all->clock), get_clock_family (one->clock)))
    emb_builder_count_flaw (builder, EMB_FLAW_MIXED_CLOCKS, 1);
  for (guint i = 0; i < G_N_ELEMENTS (texts); i++)
    if (*texts[i] == NULL)
      *texts[i] = others[i];
  all->format = emb_pool_intern (builder->model->pool, format);
  all->clock_is_ticks |= one->clock_is_ticks;
  all->is_aggregated |= one->is_aggregated;
  all->depends_on_binaries |= one->depends_on_binaries;
  all->modified_s = MAX (all->modified_s, one->modified_s);
}

static gboolean
prepare (Runner *runner, GError **error)
{
  guint8 *stack =
      mmap (NULL, STACK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);

  if (stack == MAP_FAILED)
    return emb_fail_with_errno (error);
  mprotect (stack, GUARD_SIZE, PROT_NONE);
  runner->stack = stack;
  runner->fiber = __tsan_create_fiber (0);
  getcontext (&runner->context);
  runner->context.uc_stack = (stack_t){ .ss_sp = runner->stack, .ss_size = STACK_SIZE };
  makecontext (&runner->context, enter, 0);
  return TRUE;
}

/* Runs each reader up to its first event, by which it has described its file. */
static void
start (Relay *self)
{
  EmbModel *model = self->builder->model;
  EmbInfo given = model->info, all = given;

  for (guint i = 0; i < self->n_runners && self->error == NULL && prepare (&self->runners[i], &self->error);
       i++)
    {
      model->info = given;
      self->builder->turn_ends_ns = 0;
      switch_to (&self->runners[i]);
      if (i == 0)
        all = model->info;
      else
        merge_info (self->builder, &all, &model->info);
    }
  model->info = all;
}

static void
note_if_apart (Relay *self, const Runner *late)
{
  EmbModel *model = self->builder->model;

  for (const Runner *runner = self->runners; runner < self->runners + self->n_runners; runner++)
    if (runner != late && !runner->is_done)
      return;
  model->info.are_files_apart =
      self->builder->has_times && late->next_ns - MIN (late->next_ns, model->end_ns) > APART_NS;
}

/* Gives a turn to the reader that is furthest behind. Returns FALSE once all are done. */
static gboolean
take_turn (Relay *self)
{
  Runner *first = NULL;
  guint64 second_ns = EMB_NO_TIME;

  for (Runner *runner = self->runners; runner < self->runners + self->n_runners; runner++)
    {
      if (runner->stack == NULL || runner->is_done)
        continue;
      if (first != NULL)
        second_ns = MIN (second_ns, MAX (first->next_ns, runner->next_ns));
      if (first == NULL || runner->next_ns < first->next_ns)
        first = runner;
    }
  self->builder->turn_ends_ns = second_ns;
  if (first == NULL)
    return FALSE;
  if (!first->has_had_turn)
    note_if_apart (self, first);
  first->has_had_turn = TRUE;
  switch_to (first);
  return TRUE;
}

gboolean
emb_relay_run (EmbBuilder *builder, guint n_readers, EmbRelayFunc read, gpointer data, GError **error)
{
  g_autofree Runner *runners = g_new0 (Runner, n_readers);
  g_autoptr (GCancellable) cancelled = g_cancellable_new ();
  Relay self = { builder, builder->listener, read, data, .runners = runners, .n_runners = n_readers };

  if (n_readers == 1)
    return read (0, data, error);

  self.home.fiber = __tsan_get_current_fiber ();
  self.running = &self.home;
  current = &self;
  builder->listener.yield = on_yield;
  if (self.listener.progress != NULL)
    builder->listener.progress = on_progress;
  g_cancellable_cancel (cancelled);

  start (&self);
  do
    /* After a failure the others are told to stop, since only they can free what they hold. */
    if (self.error != NULL)
      builder->listener.cancellable = cancelled;
  while (take_turn (&self));

  builder->listener = self.listener;
  current = NULL;
  for (guint i = 0; i < n_readers; i++)
    if (runners[i].stack != NULL)
      munmap (runners[i].stack, STACK_SIZE);
  if (self.error != NULL)
    g_propagate_error (error, self.error);
  return self.error == NULL;
}
