#include "ftrace/emb-trace-sched.h"

#include "base/emb-hash.h"

#define COMM_SIZE 16

EmbSchedFields
emb_sched_fields_find (const EmbFormat *format)
{
  static const char *const pairs[][2] = {
    { "prev_pid", "prev_comm" }, { "next_pid", "next_comm" }, { "child_pid", "child_comm" },
    { "pid", "newcomm" },        { "pid", "comm" },
  };
  EmbSchedFields self = { 0 };
  guint n = 0;

  if (format == NULL
      || !(g_str_has_prefix (format->name, "sched_") || g_str_has_prefix (format->name, "task_")))
    return self;

  for (guint i = 0; i < G_N_ELEMENTS (pairs) && n < 2; i++)
    {
      const EmbField *tid = emb_format_find_field (format, pairs[i][0]);
      const EmbField *comm = emb_format_find_field (format, pairs[i][1]);

      if (tid != NULL && comm != NULL)
        {
          self.tids[n] = tid;
          self.comms[n++] = comm;
          self.is_switch = n == 2 && i == 1 && g_str_equal (format->name, "sched_switch");
        }
    }
  return self;
}

static inline gboolean
is_same_name (const char *name, EmbCursor text)
{
  gsize i = 0;

  while (i < text.left && name[i] != '\0' && name[i] == (char) text.at[i])
    i++;
  return name[i] == '\0' && (i == text.left || text.at[i] == '\0');
}

/* Returns 0 if the event names no task. */
static inline G_ALWAYS_INLINE guint64
hash_name (const EmbField *tid_field, const EmbField *comm_field, EmbCursor payload, gint32 *tid)
{
  EmbCursor name;
  guint64 hash;

  if (!emb_field_get_number (tid_field, payload, &hash))
    return 0;
  *tid = (gint32) hash;
  name = emb_field_get_bytes (comm_field, payload);
  if (G_LIKELY (name.left == COMM_SIZE))
    hash = emb_fold (emb_fold (hash, 1) ^ emb_load (name.at, 8, FALSE), 1) ^ emb_load (name.at + 8, 8, FALSE);
  else
    hash = emb_hash_bytes (emb_fold (hash, 1), name);
  return emb_fold (hash, 2) | 1;
}

void
emb_sched_fields_note (const EmbSchedFields *self, const EmbCursor *payload, EmbBriefNote *note)
{
  note->name_hashes[0] = hash_name (self->tids[0], self->comms[0], *payload, &note->cue.tid);
  note->name_hashes[1] = hash_name (self->tids[1], self->comms[1], *payload, &note->cue.next_tid);
}

gboolean
emb_sched_fields_keep_names (const EmbSchedFields *self, EmbBuilder *builder, const EmbCursor *payload)
{
  for (guint i = 0; i < 2 && self->tids[i] != NULL; i++)
    {
      EmbCursor comm = emb_field_get_bytes (self->comms[i], *payload);
      guint64 tid;
      guint32 task;

      if (!emb_field_get_number (self->tids[i], *payload, &tid) || tid == 0)
        continue;
      task = emb_builder_find_task (builder, (gint32) tid);
      if (comm.left == 0
          || (task != 0
              && builder->model->tasks.at[task].comm != emb_pool_intern_slice (builder->model->pool, comm)))
        return FALSE;
    }
  return TRUE;
}

void
emb_sched_fields_name_tasks (const EmbSchedFields *self, EmbBuilder *builder, const EmbCursor *payload,
                             gboolean renames)
{
  for (guint i = 0; i < 2 && self->tids[i] != NULL; i++)
    {
      EmbCursor comm = emb_field_get_bytes (self->comms[i], *payload);
      const char *known;
      guint64 tid;
      guint32 task;

      if (comm.left == 0 || !emb_field_get_number (self->tids[i], *payload, &tid))
        continue;

      task = emb_builder_get_task (builder, EMB_NO_ID, (gint32) tid);
      known = builder->model->tasks.at[task].comm;
      /* Every CPU's idle task has id 0, and a name of its own. */
      if (known == NULL || (renames && tid != 0 && !is_same_name (known, comm)))
        emb_builder_name_task (builder, EMB_NO_ID, (gint32) tid,
                               emb_pool_intern_slice (builder->model->pool, comm));
    }
}
