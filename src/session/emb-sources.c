#include "session/emb-sources.h"

#include <glib/gi18n.h>

#include "base/emb-error.h"
#include "ftrace/emb-trace-reader.h"
#include "perf/emb-perf-reader.h"
#include "session/emb-relay.h"
#include "session/emb-source.h"

typedef struct
{
  EmbBuilder *builder;
  EmbImages *images;
  const char *const *paths;
  EmbTail *tail;
  EmbMark mark; /* the latest that any reader has taken */
} Sources;

typedef struct
{
  EmbFollower follower;
  Sources *sources;
} Follower;

static gboolean
read_path (guint index, gpointer data, GError **error)
{
  const Sources *self = data;

  if (emb_source_read (self->builder, self->images, self->paths[index], error))
    return TRUE;
  if (index > 0)
    g_prefix_error (error, _ ("%s, which is to be read with it: "), self->paths[index]);
  return FALSE;
}

gboolean
emb_sources_read (EmbBuilder *builder, EmbImages *images, const char *const *paths, GError **error)
{
  const EmbModel *model = builder->model;

  if (!emb_relay_run (builder, g_strv_length ((char **) paths), read_path,
                      &(Sources){ builder, images, paths }, error))
    return FALSE;
  if (paths[1] != NULL && (model->counters.counters.len > 0 || model->info.is_aggregated))
    return emb_fail (
        error, EMB_ERROR_UNKNOWN_FORMAT,
        _ ("Counters and folded stacks are on no clock, so they cannot share a time axis with another file."));
  return TRUE;
}

/* The last reader to catch up with a mark shows the model, and waits for the next. */
static gboolean
wait_for_mark (EmbFollower *follower)
{
  Sources *self = ((Follower *) follower)->sources;
  const EmbListener *listener = &self->builder->listener;

  emb_builder_await (self->builder, follower->mark.settled_ns + 1);
  if (self->mark.serial == follower->mark.serial)
    {
      if (listener->pause != NULL)
        listener->pause (listener->data);
      emb_tail_wait (self->tail, &self->mark, listener->cancellable);
    }
  follower->mark = self->mark;
  return !g_cancellable_is_cancelled (listener->cancellable);
}

static gboolean
follow (guint index, gpointer data, GError **error)
{
  Sources *self = data;
  Follower follower = { { self->tail, .wait = wait_for_mark }, self };

  return index == 0 ? emb_perf_follow (self->builder, self->images, &follower.follower, error)
                    : emb_trace_follow (self->builder, &follower.follower, error);
}

gboolean
emb_sources_follow (EmbBuilder *builder, EmbImages *images, EmbTail *tail, GError **error)
{
  return emb_relay_run (builder, tail->trace != NULL ? 2 : 1, follow,
                        &(Sources){ builder, images, .tail = tail }, error);
}
