#include "record/emb-tracer.h"

#include <fcntl.h>
#include <glib/gi18n.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/emb-error.h"
#include "base/emb-limits.h"
#include "ftrace/emb-trace-page.h"
#include "record/emb-trace-header.h"

#define BUFFER_KIB 8192
#define MAX_TOTAL_KIB (256 * 1024)
#define BATCH_PAGES 64
#define FIRST_PID_NAMESPACE 0xeffffffcU

struct EmbTracer
{
  const EmbSetup *setup;
  const EmbEventSpecs *events;
  EmbLink *link;
  char *path;
  char *kallsyms;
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

static gboolean
follow (EmbTracer *self, const EmbIds *threads, gboolean for_functions, GError **error)
{
  struct stat namespace;

  if (self->setup->is_system_wide)
    return TRUE;

  /* ftrace would take the numbers for those of other processes. */
  if (stat ("/proc/self/ns/pid", &namespace) == 0 && namespace.st_ino != FIRST_PID_NAMESPACE)
    return emb_fail (
        error, EMB_ERROR_NOT_RECORDED,
        _ ("Inside a container, ftrace cannot be limited to some processes. Record their waits instead."));
  for (gsize i = 0; i < threads->len; i++)
    if (!ask (self, (EmbRequest){ EMB_REQUEST_TRACE_FOLLOW, for_functions, threads->at[i] }, error))
      return FALSE;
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

EmbTracer *
emb_tracer_new (EmbPlan *plan, const EmbSetup *setup, const EmbIds *threads, EmbLink *link, GError **error)
{
  EmbTracer *self = g_new0 (EmbTracer, 1);
  g_auto (EmbIds) cpus = emb_system_list_cpus ();
  guint buffer_kib = setup->n_pages != 0 ? setup->n_pages * (getpagesize () / 1024)
                                         : MIN (BUFFER_KIB, MAX_TOTAL_KIB / cpus.len);

  *self = (EmbTracer){ setup, &plan->traced, link, emb_setup_dup_trace_path (setup),
                       .pages = g_malloc_n (BATCH_PAGES, getpagesize ()) };
  if (!ask (self, (EmbRequest){ EMB_REQUEST_TRACE_CREATE, buffer_kib }, error)
      || !follow (self, threads, FALSE, error) || !enable_events (self, error))
    goto fail;

  /* The tracer cannot be changed once the pipes are open. */
  if (setup->traces_functions
      && !(follow (self, threads, TRUE, NULL) && ask (self, (EmbRequest){ EMB_REQUEST_TRACE_GRAPH }, NULL)))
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
  g_free (self->kallsyms);
  g_free (self->path);
  g_free (self);
}

static gboolean
write_header (EmbTracer *self, int fd, GError **error)
{
  g_auto (EmbPacker) header = EMB_NATIVE_PACKER;

  emb_trace_header_pack (&header, "6", self->events, self->kallsyms, self->link);
  emb_trace_header_pack_cpus (&header, &self->sizes, self->link);
  return emb_write_whole (fd, header.bytes.at, header.bytes.len, error);
}

gboolean
emb_tracer_create_files (EmbTracer *self, char *kallsyms, EmbTail *tail, GError **error)
{
  int fd = emb_setup_create_file (self->setup, self->path, error);

  self->kallsyms = kallsyms;
  if (fd < 0)
    return FALSE;
  self->tail = tail;
  tail->trace = emb_file_new_growing (fd);
  if (!write_header (self, fd, error))
    return FALSE;
  tail->trace->size = lseek (fd, 0, SEEK_CUR);

  for (guint cpu = 0; cpu < self->pipes.len; cpu++)
    {
      g_autofree char *path = emb_spool_dup_path (self->path, cpu);

      fd = emb_setup_create_file (self->setup, path, error);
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
  g_autofree char *temporary = g_strconcat (self->path, ".XXXXXX", NULL);
  int fd = g_mkstemp_full (temporary, O_WRONLY | O_CLOEXEC, 0600);
  gboolean ok;

  if (fd < 0)
    return emb_fail_with_errno (error);
  ok = write_header (self, fd, error);
  for (guint cpu = 0; ok && cpu < self->sizes.len; cpu++)
    ok = emb_file_copy_to (self->tail->spools->pdata[cpu], self->sizes.at[cpu], fd, error);
  ok = ok && (rename (temporary, self->path) == 0 || emb_fail_with_errno (error));
  close (fd);
  if (ok)
    remove_spools (self);
  else
    unlink (temporary);
  return ok;
}
