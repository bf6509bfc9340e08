#include "model/emb-model.h"

#include <glib/gi18n.h>

#include "base/emb-text.h"

/* Columns that only ever grow, which snapshots share. */
static const gsize shared_in_model[] = {
  offsetof (EmbModel, frames),
  offsetof (EmbModel, stacks),
  offsetof (EmbModel, names.functions),
  offsetof (EmbModel, names.paths),
  offsetof (EmbModel, names.lines),
  offsetof (EmbModel, names.path_of_stack),
  offsetof (EmbModel, names.line_of_frame),
  offsetof (EmbModel, rows.time),
  offsetof (EmbModel, rows.type),
  offsetof (EmbModel, rows.cpu),
  offsetof (EmbModel, rows.task),
  offsetof (EmbModel, rows.extra_period),
  offsetof (EmbModel, rows.stack),
  offsetof (EmbModel, rows.payload),
  offsetof (EmbModel, counters.readings),
  offsetof (EmbModel, counters.round_ends),
  offsetof (EmbModel, resources.sites),
  offsetof (EmbModel, resources.allocations),
  offsetof (EmbModel, resources.frees),
  offsetof (EmbModel, resources.contentions),
};

static const gsize shared_in_cpu[] = {
  offsetof (EmbCpu, busy.start),     offsetof (EmbCpu, busy.sum),   offsetof (EmbCpu, task),
  offsetof (EmbCpu, observed.start), offsetof (EmbCpu, lost.start), offsetof (EmbCpu, lost.sum),
};

static void
share_columns (gpointer copy, gconstpointer source, const gsize *offsets, gsize n)
{
  for (gsize i = 0; i < n; i++)
    emb_column_untyped_share (G_STRUCT_MEMBER_P (copy, offsets[i]), G_STRUCT_MEMBER_P (source, offsets[i]));
}

static void
clear_columns (gpointer owner, const gsize *offsets, gsize n)
{
  for (gsize i = 0; i < n; i++)
    emb_column_untyped_clear (G_STRUCT_MEMBER_P (owner, offsets[i]));
}

#define RESTART(column)                                                                                      \
  do                                                                                                         \
    {                                                                                                        \
      emb_column_clear (column);                                                                             \
      emb_column_pad (column, 1);                                                                            \
    }                                                                                                        \
  while (0)

static void
restart_names (EmbNames *names)
{
  static gint last_serial;

  RESTART (&names->functions);
  RESTART (&names->paths);
  RESTART (&names->lines);
  RESTART (&names->path_of_stack);
  RESTART (&names->line_of_frame);
  names->serial = g_atomic_int_add (&last_serial, 1);
}

EmbModel *
emb_model_new (void)
{
  EmbModel *self = g_atomic_rc_box_new0 (EmbModel);

  self->pool = emb_pool_new ();
  self->store = emb_pool_keep (self->pool, emb_store_new (), (GDestroyNotify) emb_store_free);
  emb_column_append (&self->tasks, (EmbTask){ EMB_NO_ID, EMB_NO_ID, NULL });
  emb_column_pad (&self->binaries, 1);
  emb_column_pad (&self->frames, 1);
  emb_column_pad (&self->stacks, 1);
  restart_names (&self->names);
  return self;
}

EmbModel *
emb_model_snapshot (const EmbModel *self)
{
  EmbModel *copy = g_atomic_rc_box_new0 (EmbModel);

  copy->pool = emb_pool_ref (self->pool);
  copy->store = self->store;
  copy->info = self->info;
  copy->start_ns = self->start_ns;
  copy->end_ns = self->end_ns;
  copy->n_samples = self->n_samples;
  copy->quality = self->quality;
  copy->resources.has = self->resources.has;
  copy->names.serial = self->names.serial;

  /* The small tables are copied, because their entries are amended as the reading goes on. */
  emb_column_extend (&copy->types, self->types.at, self->types.len);
  emb_column_extend (&copy->tasks, self->tasks.at, self->tasks.len);
  emb_column_extend (&copy->binaries, self->binaries.at, self->binaries.len);
  emb_column_extend (&copy->cpus, self->cpus.at, self->cpus.len);
  emb_column_extend (&copy->counters.counters, self->counters.counters.at, self->counters.counters.len);

  share_columns (copy, self, shared_in_model, G_N_ELEMENTS (shared_in_model));
  emb_slices_share (&copy->slices, &self->slices);
  emb_threads_share (&copy->threads, &self->threads);
  for (gsize i = 0; i < self->cpus.len; i++)
    {
      const EmbCpu *cpu = &self->cpus.at[i];

      share_columns (&copy->cpus.at[i], cpu, shared_in_cpu, G_N_ELEMENTS (shared_in_cpu));
      /* The last observed period is still being lengthened. */
      copy->cpus.at[i].observed.sum = (EmbColumn64){ 0 };
      emb_column_extend (&copy->cpus.at[i].observed.sum, cpu->observed.sum.at, cpu->observed.sum.len);
    }
  return copy;
}

EmbModel *
emb_model_copy_unnamed (const EmbModel *self)
{
  EmbModel *copy = emb_model_snapshot (self);

  restart_names (&copy->names);
  for (EmbBinary *binary = copy->binaries.at; binary < copy->binaries.at + copy->binaries.len; binary++)
    if (binary->symbols != EMB_SYMBOLS_RECORDED)
      {
        binary->symbols = EMB_SYMBOLS_NOT_SOUGHT;
        binary->symbol_source = NULL;
      }
  return copy;
}

EmbModel *
emb_model_ref (EmbModel *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
clear (gpointer data)
{
  EmbModel *self = data;

  for (gsize i = 0; i < self->cpus.len; i++)
    {
      clear_columns (&self->cpus.at[i], shared_in_cpu, G_N_ELEMENTS (shared_in_cpu));
      emb_column_clear (&self->cpus.at[i].observed.sum);
    }
  clear_columns (self, shared_in_model, G_N_ELEMENTS (shared_in_model));
  emb_column_clear (&self->types);
  emb_column_clear (&self->tasks);
  emb_column_clear (&self->binaries);
  emb_column_clear (&self->cpus);
  emb_column_clear (&self->counters.counters);
  emb_threads_clear (&self->threads);
  emb_slices_clear (&self->slices);
  emb_pool_unref (self->pool);
}

void
emb_model_unref (EmbModel *self)
{
  g_atomic_rc_box_release_full (self, clear);
}

gboolean
emb_model_has_slices (const EmbModel *self)
{
  for (gsize i = 0; i < self->cpus.len; i++)
    if (self->cpus.at[i].busy.start.len > 0)
      return TRUE;
  return FALSE;
}

gboolean
emb_model_has_stacks (const EmbModel *self)
{
  return self->rows.stack.len > 0;
}

GBytes *
emb_model_dup_payload (const EmbModel *self, gsize row)
{
  return row < self->rows.payload.len ? emb_store_dup_bytes (self->store, self->rows.payload.at[row]) : NULL;
}

EmbBinaryKind
emb_binary_kind_from_path (const char *path)
{
  static const char *const not_files[] = { "//anon", "/dev/zero", "/anon_hugepage", "/SYSV", "/memfd:", "[" };

  if (g_str_has_prefix (path, "[vdso"))
    return EMB_BINARY_VDSO;
  if (g_str_has_prefix (emb_path_get_name (path), "jit-") && g_str_has_suffix (path, ".dump"))
    return EMB_BINARY_JITDUMP;
  for (guint i = 0; i < G_N_ELEMENTS (not_files); i++)
    if (g_str_has_prefix (path, not_files[i]))
      return EMB_BINARY_ANONYMOUS;
  return g_str_has_suffix (path, ".so") || strstr (emb_path_get_name (path), ".so.") != NULL
             ? EMB_BINARY_LIBRARY
             : EMB_BINARY_PROGRAM;
}

const EmbTask *
emb_model_find_thread (const EmbModel *self, gint32 tid)
{
  const EmbTask *found = &self->tasks.at[0];

  for (gsize i = 1; i < self->tasks.len; i++)
    if (self->tasks.at[i].tid == tid && self->tasks.at[i].serial >= found->serial)
      found = &self->tasks.at[i];
  return found;
}

const char *
emb_task_get_label (const EmbTask *self)
{
  return self->comm != NULL && self->comm[0] != '\0' ? self->comm : _ ("[unnamed]");
}

gboolean
emb_periods_add (EmbPeriods *self, guint64 start_ns, guint64 end_ns)
{
  gsize n = self->start.len;

  if (n > 0)
    start_ns = MAX (start_ns, emb_periods_get_end (self, n - 1));
  if (end_ns <= start_ns)
    return FALSE;
  emb_column_append (&self->start, start_ns);
  emb_column_append (&self->sum, (n > 0 ? self->sum.at[n - 1] : 0) + (end_ns - start_ns));
  return TRUE;
}

gsize
emb_periods_find (const EmbPeriods *self, guint64 time_ns)
{
  gsize i = emb_column_upper_bound (&self->start, time_ns);

  return i > 0 && emb_periods_get_end (self, i - 1) > time_ns ? i - 1 : i;
}

static guint64
measure_until (const EmbPeriods *self, guint64 time_ns)
{
  gsize n = emb_column_upper_bound (&self->start, time_ns);
  guint64 end_ns;

  if (n == 0)
    return 0;
  end_ns = emb_periods_get_end (self, n - 1);
  return self->sum.at[n - 1] - (end_ns > time_ns ? end_ns - time_ns : 0);
}

guint64
emb_periods_measure (const EmbPeriods *self, guint64 start_ns, guint64 end_ns)
{
  return measure_until (self, end_ns) - measure_until (self, start_ns);
}
