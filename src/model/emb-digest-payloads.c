/* The part of a digest that needs its events' payloads: interrupts, slices and chores. */
#include "model/emb-digest-private.h"

#include "base/emb-hash.h"
#include "model/emb-pairer.h"

static EmbCursor
get_payload (const EmbBrief *brief)
{
  return emb_cursor (brief->payload, emb_span_get_size (brief->span),
                     brief->routine->sched.format->big_endian);
}

static inline guint64
hash_name (const EmbCue *cue)
{
  EmbCursor name = cue->name;

  if (name.left > 0)
    name.left = strnlen ((const char *) name.at, name.left);
  return emb_hash_bytes (emb_mix (cue->number) ^ (cue->kind << 1 | name.failed), name);
}

void
emb_digest_add_interrupt (EmbDigest *self, const EmbBrief *brief, EmbVisit *visit)
{
  const EmbSchedReader *reader = &brief->routine->sched;
  guint32 number = 0;

  if (reader->role == EMB_SCHED_ENTER)
    {
      EmbCue cue = { .name = emb_sched_read_interrupt (reader, get_payload (brief)) };
      guint64 hash = hash_name (&cue);

      number = emb_map_get (&self->interrupt_numbers, hash);
      if (number <= self->open.first.interrupt)
        {
          emb_column_append (&self->interrupts, (EmbName){ cue });
          emb_map_set (&self->interrupt_numbers, hash, number = self->interrupts.len);
        }
    }
  visit->nesting.levels[reader->detail] = number;
  visit->glimpse = 0;
}

/* Returns one more than its index. */
static G_NO_INLINE guint32
get_owner (EmbDigest *self, const EmbCue *cue, guint64 set_key, guint32 actor, guint16 cpu)
{
  guint64 key = set_key * EMB_N_SLICE_KINDS + cue->kind;
  guint32 number = emb_map_get (&self->owner_numbers, key);

  if (number <= self->open.first.owner)
    {
      emb_column_append (&self->owners, (EmbOwner){ set_key, actor, cpu, cue->kind });
      emb_map_set (&self->owner_numbers, key, number = self->owners.len);
    }
  return number;
}

/* Returns one more than its index. */
static G_NO_INLINE guint32
get_name (EmbDigest *self, const EmbCue *cue)
{
  guint64 hash = hash_name (cue);
  guint32 number = emb_map_get (&self->name_numbers, hash);

  if (number <= self->open.first.name)
    {
      emb_column_append (&self->names, (EmbName){ *cue });
      emb_map_set (&self->name_numbers, hash, number = self->names.len);
    }
  return number;
}

static G_NO_INLINE void
add_slice (EmbDigest *self, const EmbBrief *brief, guint32 actor)
{
  EmbCursor payload = get_payload (brief);
  guint32 owner, name;
  guint64 set_key;
  EmbCue cue;

  emb_cue_read (&brief->routine->slices, &payload, &cue);
  if (cue.action == EMB_CUE_NONE || !emb_cue_get_set_key (&cue, brief->tid, brief->cpu, &set_key))
    return;
  owner = get_owner (self, &cue, set_key, actor, brief->cpu);
  name = cue.action == EMB_CUE_BEGIN ? get_name (self, &cue) : 1;
  *emb_cargo_add (&self->edges, emb_edge_get_lane (set_key), EmbEdge) =
      emb_edge (&cue, brief->time_ns, brief->cpu, owner - 1, name - 1);
  self->open.ended_kinds |= (cue.action == EMB_CUE_END) << cue.kind;

  if (brief->routine->is_system_call && brief->tid != 0)
    self->actors.at[actor].owner = owner;
  if (brief->routine->is_system_call && cue.action == EMB_CUE_BEGIN && cue.number < EMB_N_COMMON_CALLS)
    self->call_names[cue.number] = name;
}

/* System calls are the commonest by far, and most need no look at their payloads. The first event of a type
 * is in no spell, so the builder knows whether they end. */
void
emb_digest_add_payloads (EmbDigest *self, const EmbBrief *briefs, const EmbPlainRow *rows, gsize n)
{
  guint8 indexes[EMB_DIGEST_HANDFUL + 1] = { 0 };
  gsize n_indexes = 0;

  /* Which events have either cannot be predicted, so this does not branch on it. */
  for (gsize i = 0; i < n; i++)
    {
      indexes[n_indexes] = i;
      n_indexes += (briefs[i].routine->slices.read != NULL) | briefs[i].routine->is_chore;
    }
  for (const guint8 *i = indexes; i < indexes + n_indexes; i++)
    {
      const EmbBrief *brief = &briefs[*i];
      EmbCueAction action = brief->routine->slices.blank.action;
      guint32 owner = self->actors.at[rows[*i].actor].owner;
      guint32 name = brief->system_call < EMB_N_COMMON_CALLS ? self->call_names[brief->system_call] : 0;

      if (G_LIKELY (brief->routine->is_system_call && owner != 0
                    && (name | -(action == EMB_CUE_END)) > self->open.first.name))
        *emb_cargo_add (&self->edges, emb_edge_get_lane (brief->tid), EmbEdge) =
            (EmbEdge){ brief->time_ns, owner - 1, name - 1, brief->cpu, action };
      else if (brief->routine->is_chore)
        {
          emb_column_append (&self->chores,
                             (EmbChore){ rows[*i], brief->payload, self->owners.len, self->names.len });
        }
      else
        add_slice (self, brief, rows[*i].actor);
    }
}
