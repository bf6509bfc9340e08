/* GLib's locks are made of futexes and atomics that ThreadSanitizer does not see, unless GLib is built with
 * it. The linker's --wrap puts these in their place, to tell it. */
#include <glib.h>
#include <sanitizer/tsan_interface.h>

#define WRAP(Result, name, parameters)                                                                       \
  Result __real_##name parameters;                                                                           \
  Result __wrap_##name parameters;                                                                           \
  Result __wrap_##name parameters

WRAP (void, g_mutex_lock, (GMutex * mutex))
{
  __real_g_mutex_lock (mutex);
  __tsan_acquire (mutex);
}

WRAP (void, g_mutex_unlock, (GMutex * mutex))
{
  __tsan_release (mutex);
  __real_g_mutex_unlock (mutex);
}

WRAP (gboolean, g_cond_wait_until, (GCond * cond, GMutex *mutex, gint64 end))
{
  gboolean was_signalled = (__tsan_release (mutex), __real_g_cond_wait_until (cond, mutex, end));

  __tsan_acquire (mutex);
  return was_signalled;
}

WRAP (void, g_cond_wait, (GCond * cond, GMutex *mutex))
{
  __tsan_release (mutex);
  __real_g_cond_wait (cond, mutex);
  __tsan_acquire (mutex);
}

WRAP (gboolean, g_once_init_enter, (volatile void *location))
{
  gboolean is_first = __real_g_once_init_enter (location);

  __tsan_acquire ((void *) location);
  return is_first;
}

WRAP (void, g_once_init_leave, (volatile void *location, gsize result))
{
  __tsan_release ((void *) location);
  __real_g_once_init_leave (location, result);
}

static _Thread_local GDestroyNotify clear_box;

static void
clear_after_others (gpointer box)
{
  __tsan_acquire (box);
  clear_box (box);
}

WRAP (void, g_atomic_rc_box_release_full, (gpointer box, GDestroyNotify clear))
{
  __tsan_release (box);
  clear_box = clear;
  __real_g_atomic_rc_box_release_full (box, clear != NULL ? clear_after_others : NULL);
}

typedef struct
{
  GFunc func;
  gpointer data;
} Pool;

static Pool pools[64];
static gint n_pools;

static void
run_item (gpointer item, gpointer data)
{
  Pool *pool = data;

  __tsan_acquire (item);
  __tsan_acquire (pool);
  pool->func (item, pool->data);
  __tsan_release (pool);
}

WRAP (GThreadPool *, g_thread_pool_new,
      (GFunc func, gpointer data, gint n_threads, gboolean is_exclusive, GError **error))
{
  Pool *pool = &pools[(guint) g_atomic_int_add (&n_pools, 1) % G_N_ELEMENTS (pools)];

  *pool = (Pool){ func, data };
  return __real_g_thread_pool_new (run_item, pool, n_threads, is_exclusive, error);
}

WRAP (gboolean, g_thread_pool_push, (GThreadPool * pool, gpointer item, GError **error))
{
  __tsan_release (item);
  return __real_g_thread_pool_push (pool, item, error);
}

WRAP (void, g_thread_pool_free, (GThreadPool * pool, gboolean is_immediate, gboolean waits))
{
  gpointer data = pool->user_data;

  __real_g_thread_pool_free (pool, is_immediate, waits);
  __tsan_acquire (data);
}
