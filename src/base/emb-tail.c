#include "base/emb-tail.h"

#include "base/emb-limits.h"
#include "base/emb-text.h"

#define CANCEL_CHECK_US (50 * G_TIME_SPAN_MILLISECOND)

static void
free_spool (gpointer file)
{
  if (file != NULL)
    emb_file_unref (file);
}

GPtrArray *
emb_spools_new (void)
{
  return g_ptr_array_new_with_free_func (free_spool);
}

char *
emb_spool_dup_path (const char *trace_path, guint cpu)
{
  return g_strdup_printf ("%s.cpu%u", trace_path, cpu);
}

GPtrArray *
emb_spools_open (const char *trace_path)
{
  g_autofree char *folder = g_path_get_dirname (trace_path);
  g_autoptr (GDir) dir = g_dir_open (folder, 0, NULL);
  GPtrArray *spools = emb_spools_new ();

  for (const char *name; dir != NULL && (name = g_dir_read_name (dir)) != NULL;)
    {
      const char *suffix = g_strrstr (name, ".cpu");
      guint cpu = suffix != NULL ? g_ascii_strtoull (suffix + strlen (".cpu"), NULL, 10) : EMB_MAX_CPUS;
      g_autofree char *spool = emb_spool_dup_path (trace_path, cpu);

      if (cpu >= EMB_MAX_CPUS || !g_str_equal (emb_path_get_name (spool), name))
        continue;
      g_ptr_array_set_size (spools, (gint) MAX (spools->len, cpu + 1));
      spools->pdata[cpu] = emb_file_open (spool, NULL);
    }
  return spools;
}

EmbTail *
emb_tail_new (void)
{
  EmbTail *self = g_atomic_rc_box_new0 (EmbTail);

  self->spools = emb_spools_new ();
  g_mutex_init (&self->lock);
  g_cond_init (&self->changed);
  return self;
}

EmbTail *
emb_tail_ref (EmbTail *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
clear (gpointer data)
{
  EmbTail *self = data;

  g_clear_pointer (&self->perf, emb_file_unref);
  g_clear_pointer (&self->trace, emb_file_unref);
  g_ptr_array_unref (self->spools);
  g_mutex_clear (&self->lock);
  g_cond_clear (&self->changed);
}

void
emb_tail_unref (EmbTail *self)
{
  g_atomic_rc_box_release_full (self, clear);
}

void
emb_tail_publish (EmbTail *self, EmbMark mark)
{
  g_mutex_lock (&self->lock);
  mark.serial = self->mark.serial + 1;
  self->mark = mark;
  g_cond_broadcast (&self->changed);
  g_mutex_unlock (&self->lock);
}

gboolean
emb_tail_wait (EmbTail *self, EmbMark *mark, GCancellable *cancellable)
{
  g_mutex_lock (&self->lock);
  while (self->mark.serial == mark->serial && !g_cancellable_is_cancelled (cancellable))
    g_cond_wait_until (&self->changed, &self->lock, g_get_monotonic_time () + CANCEL_CHECK_US);
  *mark = self->mark;
  g_mutex_unlock (&self->lock);
  return !g_cancellable_is_cancelled (cancellable);
}
