#include "record/emb-tracer.h"

#include <fcntl.h>
#include <glib/gi18n.h>
#include <stdio.h>
#include <unistd.h>

#include "base/emb-draft.h"
#include "base/emb-error.h"
#include "base/emb-limits.h"
#include "ftrace/emb-trace-page.h"
#include "record/emb-outputs.h"
#include "record/emb-trace-header.h"

#define BUFFER_KIB 8192
#define MAX_TOTAL_KIB (256 * 1024)
#define BATCH_PAGES 64
#define MAX_FOLLOW_ROUNDS 8

struct EmbTracer
{
  const EmbSetup *setup;
  const EmbEventSpecs *events;
  EmbLink *link;
  char *path;
  /* The header begins with these two, which are kept because the recorder may be gone by the end. */
  EmbPacker formats;
  char *names;

  EmbTail *tail;     /* NULL until there are files */
  EmbIds pipes;      /* by CPU; -1 for one that is offline */
  EmbColumn64 sizes; /* of the spools */
  guint8 *pages;
  guint64 n_lost;
};

static gboolean
ask (EmbTracer *self, EmbRequest request, GError **error)
{
  return emb_link_ask (self->link, &request, -1) >= 0 || emb_fail_in_tracefs (errno, error);
}

/* A thread's children are followed once it is, so those that were born before then are sought again. */
static gboolean
follow (EmbTracer *self, const EmbIds *pids, gboolean for_functions, GError **error)
{
  g_auto (EmbIds) followed = { 0 };

  for (gsize round = 0, n_before = G_MAXSIZE; round < MAX_FOLLOW_ROUNDS && followed.len != n_before; round++)
    {
      g_auto (EmbIds) threads = emb_system_list_all_threads (pids);

      /* To follow nothing is to follow everything. */
      emb_column_extend (&threads, pids->at, pids->len);
      n_before = followed.len;
      for (gsize i = 0; i < threads.len; i++)
        {
          if (emb_ids_contain (&followed, threads.at[i]))
            continue;
          if (!ask (self, (EmbRequest){ EMB_REQUEST_TRACE_FOLLOW, for_functions, threads.at[i] }, error))
            return FALSE;
          emb_column_append (&followed, threads.at[i]);
        }
    }
  return TRUE;
}

static gboolean
enable_events (EmbTracer *self, GError **error)
{
  for (gsize i = 0; i < self->events->len; i++)
    {
      const EmbEventSpec *spec = &self->events->at[i];

      if (spec->tracepoint == NULL)
        return emb_fail (error, EMB_ERROR_NOT_RECORDED, _ ("The kernel has no tracepoint “%s”."), spec->name);
      if (emb_link_ask_about (self->link, (EmbRequest){ EMB_REQUEST_TRACE_ENABLE }, spec->tracepoint) < 0)
        return emb_fail (error, EMB_ERROR_NOT_RECORDED, _ ("The event “%s” could not be opened: %s"),
                         spec->name, g_strerror (errno));
    }
  return TRUE;
}

static gboolean
open_pipes (EmbTracer *self, const EmbIds *cpus, GError **error)
{
  for (gint32 cpu = 0; cpu <= emb_column_last (cpus); cpu++)
    {
      gboolean is_online = emb_ids_contain (cpus, cpu);
      int fd =
          is_online ? emb_link_ask (self->link, &(EmbRequest){ EMB_REQUEST_TRACE_OPEN, .cpu = cpu }, -1) : -1;

      if (is_online && fd < 0)
        return emb_fail_in_tracefs (errno, error);
      emb_column_append (&self->pipes, fd);
      emb_column_append (&self->sizes, 0);
    }
  return TRUE;
}

static guint
choose_buffer_kib (EmbPlan *plan, const EmbSetup *setup)
{
  guint n_cpus = sysconf (_SC_NPROCESSORS_CONF), most = EMB_MAX_INSTANCE_KIB / n_cpus;
  guint wanted = setup->n_pages != 0 ? setup->n_pages * (getpagesize () / 1024)
                                     : MIN (BUFFER_KIB, MAX_TOTAL_KIB / n_cpus);
  g_autofree char *size = g_format_size_full ((guint64) most * 1024, G_FORMAT_SIZE_IEC_UNITS);

  if (wanted > most)
    emb_plan_remark (plan, _ ("Each CPU’s buffer for ftrace has only %s, which is the most on this machine."),
                     size);
  return MIN (wanted, most);
}

EmbTracer *
emb_tracer_new (EmbPlan *plan, const EmbSetup *setup, const EmbIds *pids, EmbLink *link, GError **error)
{
  EmbTracer *self = g_new0 (EmbTracer, 1);
  g_auto (EmbIds) cpus = emb_system_list_cpus ();

  *self = (EmbTracer){ setup,
                       &plan->traced,
                       link,
                       emb_path_dup_trace (setup->path),
                       EMB_NATIVE_PACKER,
                       .pages = g_malloc_n (BATCH_PAGES, getpagesize ()) };
  if (!ask (self, (EmbRequest){ EMB_REQUEST_TRACE_CREATE, choose_buffer_kib (plan, setup) }, error)
      || !follow (self, pids, FALSE, error) || !enable_events (self, error))
    goto fail;

  /* The tracer cannot be changed once the pipes are open. */
  if (setup->traces_functions
      && !(follow (self, pids, TRUE, NULL) && ask (self, (EmbRequest){ EMB_REQUEST_TRACE_GRAPH }, NULL)))
    emb_plan_remark (
        plan,
        _ ("Kernel functions are not traced: this kernel offers function_graph in no private instance. That takes Linux 6.11 or later, built with that tracer."));
  if (open_pipes (self, &cpus, error))
    return self;

fail:
  emb_tracer_free (self, FALSE);
  return NULL;
}

static void
remove_spools (EmbTracer *self)
{
  for (guint cpu = 0; cpu < self->tail->spools->len; cpu++)
    {
      g_autofree char *path = emb_spool_dup_path (self->path, cpu);

      if (self->tail->spools->pdata[cpu] != NULL)
        unlink (path);
    }
}

void
emb_tracer_free (EmbTracer *self, gboolean keeps_files)
{
  if (self->tail != NULL && !keeps_files)
    {
      remove_spools (self);
      unlink (self->path);
    }
  for (gsize i = 0; i < self->pipes.len; i++)
    if (self->pipes.at[i] >= 0)
      close (self->pipes.at[i]);
  emb_ids_clear (&self->pipes);
  emb_column_clear (&self->sizes);
  g_free (self->pages);
  emb_packer_clear (&self->formats);
  g_free (self->names);
  g_free (self->path);
  g_free (self);
}

static gboolean
write_header (EmbTracer *self, int fd, GError **error)
{
  g_auto (EmbPacker) header = EMB_NATIVE_PACKER;
  char *names = emb_link_read (self->link, EMB_KERNEL_COMMANDS, 0);

  if (names != NULL)
    {
      g_free (self->names);
      self->names = names;
    }
  emb_pack_bytes (&header, self->formats.bytes.at, self->formats.bytes.len);
  emb_trace_header_pack_names (&header, self->names);
  emb_trace_header_pack_cpus (&header, &self->sizes, self->setup->overwrites, self->link);
  return emb_write_whole (fd, header.bytes.at, header.bytes.len, error);
}

gboolean
emb_tracer_create_files (EmbTracer *self, const char *kallsyms, EmbTail *tail, GError **error)
{
  int fd = emb_output_create (self->path, error);

  if (fd < 0)
    return FALSE;
  self->tail = tail;
  tail->trace = emb_file_new_growing (fd);
  emb_trace_header_pack (&self->formats, "6", self->events, kallsyms, self->link);
  if (!write_header (self, fd, error))
    return FALSE;
  tail->trace->size = lseek (fd, 0, SEEK_CUR);

  for (guint cpu = 0; cpu < self->pipes.len; cpu++)
    {
      g_autofree char *path = emb_spool_dup_path (self->path, cpu);

      fd = emb_output_create (path, error);
      if (fd < 0)
        return FALSE;
      g_ptr_array_add (tail->spools, emb_file_new_growing (fd));
    }
  return TRUE;
}

void
emb_tracer_switch (EmbTracer *self, gboolean is_on)
{
  ask (self, (EmbRequest){ EMB_REQUEST_TRACE_SWITCH, is_on }, NULL);
}

/* Returns whether the page was begun by @time_ns. Reading causes events too, so a busy CPU's never end. */
static gboolean
note_page (EmbTracer *self, const guint8 *bytes, guint64 time_ns)
{
  gboolean big_endian = G_BYTE_ORDER == G_BIG_ENDIAN;
  gsize size = getpagesize ();

  if ((emb_load (bytes + 8, sizeof (long), big_endian) >> 31 & 1) != 0 && !self->setup->overwrites)
    self->n_lost +=
        MAX (emb_trace_page_check (emb_cursor (bytes, size, big_endian), size, sizeof (long)).n_lost, 1);
  return emb_load (bytes, 8, big_endian) <= time_ns;
}

static gboolean
drain_cpu (EmbTracer *self, guint cpu, guint64 time_ns, GError **error)
{
  const EmbFile *spool = self->tail->spools->pdata[cpu];
  gsize page_size = getpagesize ();

  for (gboolean has_more = self->pipes.at[cpu] >= 0; has_more;)
    {
      gsize size = 0;

      while (has_more && size < BATCH_PAGES * page_size)
        {
          has_more = TEMP_FAILURE_RETRY (read (self->pipes.at[cpu], self->pages + size, page_size))
                     == (gssize) page_size;
          if (!has_more)
            break;
          has_more = note_page (self, self->pages + size, time_ns);
          size += page_size;
        }
      if (!emb_write_whole (spool->fd, self->pages, size, error))
        return FALSE;
      self->sizes.at[cpu] += size;
    }
  return TRUE;
}

gboolean
emb_tracer_drain (EmbTracer *self, guint64 time_ns, GError **error)
{
  for (guint cpu = 0; cpu < self->pipes.len; cpu++)
    if (!drain_cpu (self, cpu, time_ns, error))
      return FALSE;
  return TRUE;
}

guint64
emb_tracer_get_size (EmbTracer *self)
{
  guint64 size = self->tail->trace->size;

  for (gsize cpu = 0; cpu < self->sizes.len; cpu++)
    size += self->sizes.at[cpu];
  return size;
}

guint64
emb_tracer_count_lost (EmbTracer *self)
{
  return self->n_lost;
}

gboolean
emb_tracer_join (EmbTracer *self, GError **error)
{
  g_autoptr (EmbDraft) draft = emb_draft_new (self->path, 0600, error);
  gboolean ok = draft != NULL && write_header (self, draft->fd, error);

  for (guint cpu = 0; ok && cpu < self->sizes.len; cpu++)
    ok = emb_file_copy_to (self->tail->spools->pdata[cpu], self->sizes.at[cpu], draft->fd, error);
  /* The spools are the only other copy. */
  if (!ok || !emb_draft_commit (draft, TRUE, error))
    return FALSE;
  remove_spools (self);
  return TRUE;
}
