#include "analysis/emb-kernel-names.h"

#include <fnmatch.h>

#define IS_KNOWN (1U << 15)

/* Leading underscores, and a compiler's suffix such as ".constprop.0", are taken off a name first. */
static const struct
{
  EmbRoles role;
  const char *patterns;
} table[] = {
  { EMB_ROLE_TRACING,
    "perf_trace_* trace_event_* traceiter_* trace_buffer_* ftrace_trace_stack perf_tp_event* "
    "perf_swevent* perf_sw_event* do_perf_trace_* do_trace_event_* return_to_handler" },
  { EMB_ROLE_SCHEDULER,
    "schedule schedule_timeout* schedule_hrtimeout* schedule_preempt_disabled schedule_idle "
    "io_schedule* preempt_schedule* cond_resched try_to_wake_up ttwu_* wake_up_* wake_up "
    "*_wake_function swake_up* pollwake complete" },
  { EMB_ROLE_LOCKING,
    "raw_spin_*lock* raw_read_*lock* raw_write_*lock* do_raw_*lock *queued_*lock_slowpath "
    "mutex_lock* mutex_optimistic_spin ww_mutex_lock* rt_mutex_*lock* rt_spin_lock* "
    "rt_read_lock rt_write_lock rtlock_* rwbase_* rwsem_* down down_read* down_write* "
    "down_common down_killable down_interruptible down_timeout percpu_down_* percpu_rwsem_* "
    "lock_contended lock_acquire* osq_lock" },
  { EMB_ROLE_ALLOCATOR,
    "alloc_pages* alloc_frozen_pages* alloc_page_interleave get_free_page* get_zeroed_page* "
    "folio_alloc* vma_alloc_folio* get_page_from_freelist" },
  { EMB_ROLE_HARD_INTERRUPT, "asm_sysvec_* sysvec_* *common_interrupt *apic_timer_interrupt do_IRQ "
                             "handle_irq_event* gic_handle_irq el1_interrupt el0_interrupt el1_irq el0_irq "
                             "irq_svc irq_usr hrtimer_interrupt timer_interrupt do_io_irq do_ext_irq "
                             "handle_riscv_irq do_handle_IPI *call_function*_interrupt" },
  { EMB_ROLE_SOFT_INTERRUPT, "do_softirq* handle_softirqs softirqentry_text_start" },
  { EMB_ROLE_REMOTE_WAKE, "sched_ttwu_pending" },
  { EMB_ROLE_KERNEL_THREAD, "kthread" },
  { EMB_ROLE_TIMER, "hrtimer_run_queues hrtimer_wakeup process_timeout call_timer_fn run_timers" },
  { EMB_ROLE_SYSTEM_CALL, "syscall syscall_cancel* internal_syscall_cancel futex_* lll_* libc_do_syscall "
                          "kernel_vsyscall *GI___lll_* *GI___futex_* GI_*syscall* pthread_cond_wait_common" },
  { EMB_ROLE_LIBRARY_CALL,
    "pthread_* sem_*wait sem_post read readv pread* write writev pwrite* open open64 close "
    "fsync fdatasync poll ppoll select pselect epoll_*wait accept accept4 connect recv "
    "recvfrom recvmsg send sendto sendmsg sleep usleep nanosleep clock_nanosleep wait4 "
    "waitpid ioctl mmap mmap64 munmap" },
  { EMB_ROLE_THREAD_START, "start_thread clone clone3 GI___clone* libc_start_* start thread_start" },
};

const EmbFunction *
emb_model_get_leaf (const EmbModel *model, guint32 path)
{
  return &model->names.functions.at[model->names.paths.at[path].function];
}

static GStrv *
get_patterns (void)
{
  static GStrv patterns[G_N_ELEMENTS (table)];
  static gsize is_ready;

  if (g_once_init_enter (&is_ready))
    {
      for (guint i = 0; i < G_N_ELEMENTS (table); i++)
        patterns[i] = g_strsplit (table[i].patterns, " ", -1);
      g_once_init_leave (&is_ready, 1);
    }
  return patterns;
}

static EmbRoles
classify (const EmbModel *model, const EmbFunction *function)
{
  gboolean is_kernel = emb_binary_is_kernel (&model->binaries.at[function->binary]);
  const char *start = function->name != NULL ? function->name + strspn (function->name, "_") : "";
  g_autofree char *name = g_strndup (start, strcspn (start, "."));
  EmbRoles roles = 0;

  /* A program may well have a `schedule` of its own. */
  for (guint i = 0; i < G_N_ELEMENTS (table); i++)
    if (is_kernel != (table[i].role >= EMB_ROLE_SYSTEM_CALL))
      for (GStrv pattern = get_patterns ()[i]; *pattern != NULL; pattern++)
        if (fnmatch (*pattern, name, 0) == 0)
          roles |= table[i].role;
  return roles;
}

EmbRoles
emb_kernel_names_get_roles (EmbKernelNames *self, guint32 path)
{
  guint32 function = self->model->names.paths.at[path].function;

  if (G_UNLIKELY (function >= self->roles.len))
    emb_column_pad (&self->roles, self->model->names.functions.len);
  if (self->roles.at[function] == 0)
    self->roles.at[function] = IS_KNOWN | classify (self->model, emb_model_get_leaf (self->model, path));
  return self->roles.at[function] & ~IS_KNOWN;
}

guint32
emb_kernel_names_skip (EmbKernelNames *self, guint32 path, EmbRoles roles)
{
  while ((emb_kernel_names_get_roles (self, path) & roles) != 0)
    path = self->model->names.paths.at[path].parent;
  return path;
}

guint32
emb_kernel_names_skip_tracing (EmbKernelNames *self, guint32 stack)
{
  const EmbModel *model = self->model;

  while ((emb_kernel_names_get_roles (self, model->names.path_of_stack.at[stack]) & EMB_ROLE_TRACING) != 0)
    stack = model->stacks.at[stack].parent;
  return stack;
}
