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
  offsetof (EmbModel, counters.readings),
  offsetof (EmbModel, counters.round_ends),
  offsetof (EmbModel, resources.sites),
  offsetof (EmbModel, resources.allocations),
  offsetof (EmbModel, resources.frees),
  offsetof (EmbModel, resources.contentions),
};

/* Columns of the rows. */
static const gsize packed_in_rows[] = {
  offsetof (EmbRows, time),    offsetof (EmbRows, type),         offsetof (EmbRows, cpu),
  offsetof (EmbRows, task),    offsetof (EmbRows, extra_period), offsetof (EmbRows, stack),
  offsetof (EmbRows, payload),
};

static gint
compare_rows (gconstpointer a, gconstpointer b, gpointer rows)
{
  return EMB_COMPARE (emb_rows_get_time (rows, *(const guint32 *) a),
                      emb_rows_get_time (rows, *(const guint32 *) b));
}

void
emb_rows_sort (EmbRows *self)
{
  EmbColumn32 order = { 0 };

  for (guint32 row = 0; row < self->time.len; row++)
    emb_column_append (&order, row);
  emb_column_sort (&order, compare_rows, self);
  for (gsize i = 0; i < G_N_ELEMENTS (packed_in_rows); i++)
    {
      EmbPacked *column = G_STRUCT_MEMBER_P (self, packed_in_rows[i]);

      if (column->len > 0)
        emb_packed_pad (column, order.len);
      emb_packed_permute (column, order.at);
    }
  emb_column_clear (&order);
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
  names->are_paths_sorted = FALSE;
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
  copy->names.are_paths_sorted = self->names.are_paths_sorted;
  copy->names.serial = self->names.serial;

  /* The small tables are copied, because their entries are amended as the reading goes on. */
  emb_column_extend (&copy->types, self->types.at, self->types.len);
  emb_column_extend (&copy->tasks, self->tasks.at, self->tasks.len);
  emb_column_extend (&copy->binaries, self->binaries.at, self->binaries.len);
  emb_column_extend (&copy->cpus, self->cpus.at, self->cpus.len);
  emb_column_extend (&copy->counters.counters, self->counters.counters.at, self->counters.counters.len);

  for (gsize i = 0; i < G_N_ELEMENTS (shared_in_model); i++)
    emb_column_untyped_share (G_STRUCT_MEMBER_P (copy, shared_in_model[i]),
                              G_STRUCT_MEMBER_P (self, shared_in_model[i]));
  for (gsize i = 0; i < G_N_ELEMENTS (packed_in_rows); i++)
    emb_packed_share (G_STRUCT_MEMBER_P (&copy->rows, packed_in_rows[i]),
                      G_STRUCT_MEMBER_P (&self->rows, packed_in_rows[i]));
  emb_slices_share (&copy->slices, &self->slices);
  emb_threads_share (&copy->threads, &self->threads);
  for (gsize i = 0; i < self->cpus.len; i++)
    {
      const EmbCpu *cpu = &self->cpus.at[i];

      emb_periods_share (&copy->cpus.at[i].busy, &cpu->busy);
      emb_packed_share (&copy->cpus.at[i].task, &cpu->task);
      emb_periods_share (&copy->cpus.at[i].observed, &cpu->observed);
      emb_periods_share (&copy->cpus.at[i].lost, &cpu->lost);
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
      emb_periods_clear (&self->cpus.at[i].busy);
      emb_packed_clear (&self->cpus.at[i].task);
      emb_periods_clear (&self->cpus.at[i].observed);
      emb_periods_clear (&self->cpus.at[i].lost);
    }
  for (gsize i = 0; i < G_N_ELEMENTS (shared_in_model); i++)
    emb_column_untyped_clear (G_STRUCT_MEMBER_P (self, shared_in_model[i]));
  for (gsize i = 0; i < G_N_ELEMENTS (packed_in_rows); i++)
    emb_packed_clear (G_STRUCT_MEMBER_P (&self->rows, packed_in_rows[i]));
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
  return emb_store_dup_bytes (self->store, emb_rows_get_payload (&self->rows, row));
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
