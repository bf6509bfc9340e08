#include "export/emb-perf-export.h"

#include <glib/gi18n.h>
#include <sys/stat.h>

#include "base/emb-map.h"
#include "perf/emb-perf-copy.h"
#include "symbols/emb-finder.h"
#include "symbols/emb-kernel.h"

typedef struct
{
  const EmbModel *model;
  const EmbSelection *selection;
  guint8 *is_selected; /* by task */
  EmbMap threads;      /* that are selected under any of their names */
  EmbFilteredPaths filtered;
} Cut;

typedef EMB_COLUMN (EmbPerfBuildId) BuildIds;

static gboolean
has_thread (const Cut *self, const EmbPerfOrigin *origin)
{
  return origin->tid == EMB_NO_ID || emb_map_get (&self->threads, (guint32) origin->tid) != 0;
}

static gboolean
keeps_notice (const EmbPerfOrigin *origin, gpointer data)
{
  const Cut *self = data;

  return has_thread (self, origin)
         && (origin->cpu == EMB_NO_CPU || emb_id_set_has (&self->selection->cpus, origin->cpu));
}

/* A sample's name and stack are known only in its row. */
static gboolean
keeps_sample (const EmbPerfOrigin *origin, const char *event, gpointer data)
{
  const Cut *self = data;
  const EmbModel *model = self->model;
  const EmbRows *rows = &model->rows;
  const EmbSelection *selection = self->selection;

  if (!emb_id_set_has (&selection->cpus, origin->cpu)
      || (selection->type != EMB_ANY_TYPE && !g_str_equal (event, model->types.at[selection->type].name)))
    return FALSE;
  if (origin->time_ns == EMB_NO_TIME || (selection->comm == NULL && selection->filters.len == 0))
    return selection->filters.len == 0 && has_thread (self, origin);
  for (gsize row = emb_packed_lower_bound (&rows->time, origin->time_ns);
       row < rows->time.len && emb_rows_get_time (rows, row) == origin->time_ns; row++)
    if (model->tasks.at[emb_rows_get_task (rows, row)].tid == origin->tid
        && emb_rows_get_cpu (rows, row) == origin->cpu)
      return self->is_selected[emb_rows_get_task (rows, row)]
             && emb_filtered_paths_keep_stack (&self->filtered, model, emb_rows_get_stack (rows, row));
  return FALSE;
}

static gboolean
is_whole (const EmbSelection *selection)
{
  EmbSelection all = EMB_SELECTION_ALL;

  all.measure = selection->measure;
  return emb_selection_equal (selection, &all);
}

/* That of the file which the names came from, and so has passed for the one that ran. */
static char *
dup_build_id (const EmbModel *model, const EmbBinary *binary)
{
  EmbSymbolOptions options = *model->info.symbol_options;
  EmbFiles files;
  char *id;

  if (binary->build_id != NULL)
    return g_strdup (binary->build_id);
  if (binary->kind == EMB_BINARY_KERNEL && g_strcmp0 (binary->symbol_source, "/proc/kallsyms") == 0)
    return emb_kernel_dup_running_build_id ();
  if (binary->symbol_source == NULL || binary->kind == EMB_BINARY_ANONYMOUS
      || binary->kind == EMB_BINARY_JITDUMP || binary->kind > EMB_BINARY_KERNEL)
    return NULL;
  options.uses_debuginfod = FALSE;
  files = emb_finder_find (&(EmbFinder){ &options, &model->info }, binary);
  id = g_strdup (files.code != NULL    ? files.code->build_id
                 : files.debug != NULL ? files.debug->build_id
                                       : NULL);
  emb_files_clear (&files);
  return id;
}

/* The table goes by path, so it can say nothing about a path under which two files ran. */
static BuildIds
list_build_ids (const EmbModel *model)
{
  g_autoptr (GHashTable) counts = g_hash_table_new (NULL, NULL);
  const EmbBinary *end = model->binaries.at + model->binaries.len;
  BuildIds ids = { 0 };

  for (const EmbBinary *binary = model->binaries.at; binary < end; binary++)
    g_hash_table_insert (
        counts, (gpointer) binary->path,
        GUINT_TO_POINTER (GPOINTER_TO_UINT (g_hash_table_lookup (counts, binary->path)) + 1));
  for (const EmbBinary *binary = model->binaries.at; binary < end; binary++)
    if (binary->path != NULL && binary->symbols > EMB_SYMBOLS_RECORDED
        && (GPOINTER_TO_UINT (g_hash_table_lookup (counts, binary->path)) == 1 || binary->anchor != NULL))
      {
        EmbPerfBuildId id = { binary->path, dup_build_id (model, binary), emb_binary_is_kernel (binary) };

        if (id.build_id != NULL)
          emb_column_append (&ids, id);
      }
  return ids;
}

/* A binary that was rebuilt in place may be exposed only by being newer than the recording's file. */
static void
keep_age (const EmbModel *model, int fd)
{
  for (gsize i = 0; i < model->binaries.len && model->info.modified_s != 0; i++)
    if (model->binaries.at[i].symbols == EMB_SYMBOLS_MISMATCH && model->binaries.at[i].build_id == NULL
        && !emb_binary_is_kernel (&model->binaries.at[i]))
      futimens (fd, (struct timespec[]){ { .tv_nsec = UTIME_OMIT }, { .tv_sec = model->info.modified_s } });
}

gboolean
emb_perf_export (const EmbModel *model, const EmbSelection *selection, gboolean adds_build_ids, int fd,
                 guint64 *n_samples, GCancellable *cancellable, GError **error)
{
  Cut cut = { model, selection, emb_selection_dup_task_mask (selection, model),
              .filtered = emb_filter_paths (model, &selection->filters) };
  EmbPerfCut rules = { selection->start_ns, selection->end_ns, keeps_sample, keeps_notice, &cut };
  BuildIds ids = adds_build_ids ? list_build_ids (model) : (BuildIds){ 0 };
  gboolean ok = selection->filters.len == 0 || model->rows.time.len == 0
                || emb_rows_get_time (&model->rows, 0) != EMB_NO_TIME;

  for (gsize i = 0; i < model->tasks.len; i++)
    if (cut.is_selected[i])
      emb_map_set (&cut.threads, (guint32) model->tasks.at[i].tid, 1);
  if (!ok)
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                         _ ("Samples without times cannot be picked by their stacks."));
  ok = ok
       && emb_perf_copy (&(EmbPerfCopy){ model->info.perf_file, model->info.folder,
                                         is_whole (selection) ? NULL : &rules, ids.at, ids.len },
                         fd, n_samples, cancellable, error);
  if (ok)
    keep_age (model, fd);

  for (gsize i = 0; i < ids.len; i++)
    g_free (ids.at[i].build_id);
  emb_column_clear (&ids);
  emb_filtered_paths_clear (&cut.filtered);
  emb_map_clear (&cut.threads);
  g_free (cut.is_selected);
  return ok;
}
