#include "ftrace/emb-trace-reader.h"

#include "ftrace/emb-trace-courier.h"

#define TYPICAL_EVENT_SIZE 48

typedef struct
{
  EmbBuilder *builder;
  EmbTraceContainer container;
  EmbTraceStreams streams;
  guint64 size; /* of all files; 0 while they grow */
  EMB_COLUMN (EmbTraceStream *) sources;
  EmbTraceMerger *merger;
  EmbTraceCourier *courier;
  GError *error;
} Reader;

static void
reader_clear (Reader *self)
{
  emb_builder_flush (self->builder); /* other cores may be reading the digests */
  g_clear_pointer (&self->merger, emb_trace_merger_free);
  for (gsize i = 0; i < self->sources.len; i++)
    emb_trace_stream_free (self->sources.at[i]);
  emb_column_clear (&self->sources);
  g_clear_pointer (&self->courier, emb_trace_courier_free);
  emb_trace_streams_clear (&self->streams);
  emb_trace_container_clear (&self->container);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Reader, reader_clear)

/* The saved names are those from the end of the recording. Scheduler events correct them as they come. */
static void
read_saved_names (Reader *self)
{
  g_autofree char *text = emb_cursor_dup_text (self->container.meta->cmdlines);
  EmbPool *pool = self->builder->model->pool;
  char *rest = text;

  for (char *line; (line = strsep (&rest, "\n")) != NULL;)
    {
      char *name;
      gint64 tid = g_ascii_strtoll (line, &name, 10);

      if (tid > 0 && *name == ' ' && !g_str_equal (name + 1, "<...>"))
        emb_builder_name_task (self->builder, EMB_NO_ID, (gint32) tid, emb_pool_intern (pool, name + 1));
    }
  emb_builder_name_task (self->builder, EMB_NO_ID, 0, emb_pool_intern (pool, "<idle>"));
}

static gint
compare_sources (gconstpointer a, gconstpointer b, gpointer unused)
{
  return EMB_COMPARE ((*(EmbTraceStream *const *) a)->buffer->cpu,
                      (*(EmbTraceStream *const *) b)->buffer->cpu);
}

/* Returns FALSE if the reading is to stop. */
static gboolean
report_progress (Reader *self, guint64 n_events)
{
  return !emb_builder_has_enough (self->builder, n_events * TYPICAL_EVENT_SIZE)
         && emb_builder_progress (
             self->builder, self->size > 0 ? (double) self->streams.n_stored_bytes / (double) self->size : -1,
             &self->error);
}

/* Delivers the events up to @limit_ns. */
static void
merge (Reader *self, guint64 limit_ns)
{
  EmbTraceLot *lot;

  for (guint64 n = 0; (lot = emb_trace_merger_take (self->merger, limit_ns, &self->error)) != NULL
                      && report_progress (self, n);
       n += lot->picks.len)
    emb_trace_courier_deliver (self->courier, lot);
}

static void
add_spools (Reader *self, GPtrArray *spools)
{
  for (guint cpu = 0; cpu < spools->len; cpu++)
    {
      EmbFile *spool = spools->pdata[cpu];
      guint64 size = spool != NULL && self->size > 0 ? spool->size : 0;

      if (spool != NULL)
        emb_column_append (&self->container.buffers,
                           (EmbTraceBuffer){ 0, size, self->container.meta->page_size, cpu, .spool = spool });
      self->size += size;
    }
}

static void
follow (Reader *self, EmbFollower *follower)
{
  while (self->error == NULL && emb_follower_advance (follower))
    {
      for (gsize i = 0; i < self->sources.len; i++)
        emb_trace_stream_resume (self->sources.at[i]);
      merge (self, follower->mark.settled_ns);
    }
}

static gboolean
read_from (EmbBuilder *builder, EmbFile *file, GPtrArray *spools, EmbFollower *follower, GError **error)
{
  g_auto (Reader) self = { builder,
                           .streams = { &self.container, g_new0 (const EmbTraceRoutine *, G_MAXUINT16 + 1) },
                           .size = follower != NULL ? 0 : file->size };
  EmbModel *model = builder->model;

  model->info.format = "trace.dat";
  if (!emb_trace_container_open (&self.container, builder, file, error))
    return FALSE;

  model->info.kallsyms = emb_trace_meta_get_kallsyms (self.container.meta);
  self.courier = emb_trace_courier_new (&self.streams, &self.error);
  read_saved_names (&self);
  if (self.container.buffers.len == 0 && spools->len > 0)
    {
      add_spools (&self, spools);
      emb_builder_count_flaw (builder, EMB_FLAW_UNFINISHED, follower == NULL);
    }

  for (gsize i = 0; i < self.container.buffers.len; i++)
    emb_column_append (&self.sources, emb_trace_stream_new (&self.streams, &self.container.buffers.at[i]));
  emb_column_sort (&self.sources, compare_sources, NULL);
  self.merger = emb_trace_merger_new (builder, self.sources.at, self.sources.len);
  if (follower != NULL)
    follow (&self, follower);
  else
    merge (&self, EMB_NO_TIME);

  if (self.error != NULL)
    g_propagate_error (error, self.error);
  return self.error == NULL;
}

gboolean
emb_trace_read (EmbBuilder *builder, EmbFile *file, GPtrArray *spools, GError **error)
{
  return read_from (builder, file, spools, NULL, error);
}

gboolean
emb_trace_follow (EmbBuilder *builder, EmbFollower *follower, GError **error)
{
  return read_from (builder, follower->tail->trace, follower->tail->spools, follower, error);
}
