#include "model/emb-digest.h"

#include "model/emb-cpu-tracker.h"
#include "model/emb-pairer.h"
#include "model/emb-row-writer.h"

/* What is known of a CPU, also from one spell to the next. */
typedef struct EmbSeat
{
  guint32 visit; /* one more than its latest */
  gboolean is_taken;
  gint32 tid;
} Seat;

EmbDigest *
emb_digest_new (gboolean wants_only_threads)
{
  EmbDigest *self = g_aligned_alloc (1, sizeof *self, EMB_CACHE_LINE);

  *self = (EmbDigest){ .rows = emb_cargo_new (sizeof (EmbPlainRow), TRUE),
                       emb_cargo_new (sizeof (EmbMove), FALSE),
                       emb_cargo_new (sizeof (EmbRun), FALSE),
                       emb_cargo_new (sizeof (EmbEdge), FALSE),
                       wants_only_threads };
  return self;
}

static void
forget_numbers (EmbDigest *self)
{
  emb_tid_map_clear (&self->actor_numbers);
  emb_map_clear (&self->owner_numbers);
  emb_map_clear (&self->name_numbers);
  emb_map_clear (&self->interrupt_numbers);
}

void
emb_digest_free (EmbDigest *self)
{
  forget_numbers (self);
  emb_column_clear (&self->spells);
  emb_column_clear (&self->actors);
  emb_column_clear (&self->visits);
  emb_column_clear (&self->glimpses);
  emb_column_clear (&self->counts);
  emb_column_clear (&self->owners);
  emb_column_clear (&self->names);
  emb_column_clear (&self->interrupts);
  emb_column_clear (&self->seats);
  emb_column_clear (&self->count_numbers);
  emb_cargo_clear (&self->rows);
  emb_cargo_clear (&self->moves);
  emb_cargo_clear (&self->runs);
  emb_cargo_clear (&self->edges);
  g_aligned_free (self);
}

gboolean
emb_digest_takes (const EmbRoutine *routine, gboolean wants_only_threads)
{
  EmbSchedRole role = routine->sched.role;
  const EmbCue *cue = &routine->slices.blank;

  if (routine->slices.read != NULL && !wants_only_threads
      && !(emb_slice_kind_is_paired (cue->kind)
           && (cue->action == EMB_CUE_BEGIN || cue->action == EMB_CUE_END)))
    return FALSE;
  return role == EMB_SCHED_OTHER || role == EMB_SCHED_SWITCH || role == EMB_SCHED_RUNTIME
         || role == EMB_SCHED_ENTER || role == EMB_SCHED_LEAVE
         || (role == EMB_SCHED_WAKE && routine->sched.detail != EMB_WAKE_NEW);
}

/* Spells */

static EmbDigestMark
get_mark (const EmbDigest *self)
{
  return (EmbDigestMark){ self->n_events,   self->actors.len, self->visits.len,    self->counts.len,
                          self->owners.len, self->names.len,  self->interrupts.len };
}

static void
open_spell (EmbDigest *self)
{
  self->open = (EmbSpell){ self->spells.len, get_mark (self) };
}

/* The actors from @n_actors on are no part of it. */
static void
close_spell (EmbDigest *self, gsize n_actors)
{
  if (self->n_events == self->open.first.event)
    return;
  self->open.end = get_mark (self);
  self->open.end.actor = n_actors;
  emb_column_append (&self->spells, self->open);
  emb_cargo_end_part (&self->rows);
  emb_cargo_end_part (&self->moves);
  emb_cargo_end_part (&self->runs);
  emb_cargo_end_part (&self->edges);
}

void
emb_digest_begin (EmbDigest *self, gboolean expects_switches)
{
  forget_numbers (self);
  self->expects_switches = expects_switches;
  self->n_events = 0;
  self->spells.len = self->actors.len = self->visits.len = self->glimpses.len = self->counts.len = 0;
  self->owners.len = self->names.len = self->interrupts.len = self->seats.len = self->count_numbers.len = 0;
  emb_cargo_empty (&self->rows);
  emb_cargo_empty (&self->moves);
  emb_cargo_empty (&self->runs);
  emb_cargo_empty (&self->edges);
  open_spell (self);
}

static G_NO_INLINE void
skip (EmbDigest *self, gsize n_actors)
{
  close_spell (self, n_actors);
  self->n_events++;
  open_spell (self);
}

void
emb_digest_skip (EmbDigest *self)
{
  skip (self, self->actors.len);
}

void
emb_digest_end (EmbDigest *self)
{
  close_spell (self, self->actors.len);
}

/* Who an event is about */

/* The actors of an event. Those that it lacks are its own. */
typedef struct
{
  guint32 own, named[2];
} Cast;

static G_NO_INLINE guint32
add_actor (EmbDigest *self, gint32 tid, guint32 earlier)
{
  guint64 name_hash =
      earlier != 0 && !self->actors.at[earlier - 1].is_renamed ? self->actors.at[earlier - 1].name_hash : 0;

  emb_column_append (&self->actors, (EmbActor){ .name_hash = name_hash, .tid = tid });
  emb_tid_map_set (&self->actor_numbers, tid, self->actors.len);
  return self->actors.len - 1;
}

static inline guint32
get_actor (EmbDigest *self, gint32 tid)
{
  guint32 number = emb_tid_map_get (&self->actor_numbers, tid);

  return G_LIKELY (number > self->open.first.actor) ? number - 1 : add_actor (self, tid, number);
}

static inline Seat *
get_seat (EmbDigest *self, guint16 cpu)
{
  if (G_UNLIKELY (cpu >= self->seats.len))
    emb_column_pad (&self->seats, (gsize) cpu + 1);
  return &self->seats.at[cpu];
}

/* For an event that is the spell's first on its CPU, or is not of the actor that was there. */
static G_NO_INLINE gboolean
may_take_seat (EmbDigest *self, const Seat *seat, gint32 tid, Cast *cast)
{
  cast->own = get_actor (self, tid);
  return tid >= 0
         && (!self->expects_switches
             || ((!seat->is_taken || seat->tid == tid)
                 && self->actors.at[cast->own].where == EMB_WHERE_UNKNOWN));
}

/* Each CPU's idle task has a name of its own, which is not used. */
static inline gboolean
keeps_name (EmbDigest *self, gint32 tid, guint64 hash, guint32 *index)
{
  EmbActor *actor;

  if (hash == 0)
    return TRUE;
  *index = get_actor (self, tid);
  actor = &self->actors.at[*index];
  if (G_LIKELY (actor->name_hash == hash || actor->name_hash == 0 || tid == 0))
    return tid >= 0;
  actor->is_renamed = TRUE;
  return FALSE;
}

static inline gboolean
note_follows_on (EmbDigest *self, const EmbBrief *brief, Cast *cast)
{
  const EmbBriefNote *note = brief->note;
  EmbSchedRole role = brief->routine->sched.role;

  cast->named[0] = cast->named[1] = cast->own;
  if (!keeps_name (self, note->cue.tid, note->name_hashes[0], &cast->named[0])
      || !keeps_name (self, note->cue.next_tid, note->name_hashes[1], &cast->named[1]))
    return FALSE;
  if (role == EMB_SCHED_WAKE)
    return self->expects_switches && note->name_hashes[0] != 0;
  return role != EMB_SCHED_SWITCH
         || (self->expects_switches && note->cue.tid == brief->tid && cast->named[1] != cast->own
             && self->actors.at[cast->named[1]].where != EMB_WHERE_ON_CPU && !note->cue.parting.is_exit
             && note->cue.parting.letter != 'x');
}

static inline void
give_name (EmbDigest *self, EmbActor *actor, guint64 hash)
{
  if (G_UNLIKELY (actor->named_at == 0) && hash != 0 && actor->tid != 0)
    {
      actor->name_hash = hash;
      actor->named_at = self->n_events + 1;
    }
}

/* CPUs */

static inline void
set_where (EmbActor *actor, EmbWhere where)
{
  actor->where = actor->tid != 0 ? where : EMB_WHERE_UNKNOWN;
  actor->is_scheduled = actor->tid != 0;
}

static inline void
change_actor (EmbVisit *visit, EmbTurn turn)
{
  if (visit->n_changes++ == 0)
    visit->first_change_ns = turn.time_ns;
  visit->last_but_one = visit->last.actor;
  visit->last = turn;
}

static G_NO_INLINE void
take_seat (EmbDigest *self, Seat *seat, const EmbBrief *brief, guint32 actor)
{
  EmbTurn turn = { actor, brief->time_ns };

  if (seat->visit > self->open.first.visit)
    change_actor (&self->visits.at[seat->visit - 1], turn);
  else
    {
      emb_column_append (&self->visits,
                         (EmbVisit){ brief->cpu, .first = turn, .last = turn,
                                     .nesting = { { EMB_NESTING_AS_BEFORE, EMB_NESTING_AS_BEFORE,
                                                    EMB_NESTING_AS_BEFORE } } });
      seat->visit = self->visits.len;
    }
  seat->is_taken = TRUE;
  seat->tid = brief->tid;
  if (self->expects_switches)
    set_where (&self->actors.at[actor], EMB_WHERE_ON_CPU);
}

static inline EmbMove *
add_move (EmbDigest *self, guint32 actor, EmbMoveKind kind, guint16 cpu, guint64 time_ns)
{
  EmbMove *move = emb_cargo_add (&self->moves, emb_move_get_lane (self->actors.at[actor].tid), EmbMove);

  move->time_ns = time_ns;
  move->task = actor;
  move->cpu = cpu;
  move->kind = kind;
  return move;
}

static inline void
add_switch (EmbDigest *self, const EmbBrief *brief, EmbVisit *visit, const Cast *cast)
{
  EmbActor *previous = &self->actors.at[cast->own], *next = &self->actors.at[cast->named[1]];

  if (previous->tid != 0)
    {
      EmbMove *move = add_move (self, cast->own, EMB_MOVE_LEAVE, brief->cpu, brief->time_ns);

      move->stack = 0;
      move->next = cast->named[1];
      move->parting = brief->note->cue.parting;
    }
  if (next->tid != 0)
    add_move (self, cast->named[1], EMB_MOVE_ARRIVE, brief->cpu, brief->time_ns);
  /* The run that the first switch ends began before the spell. */
  if (visit->n_changes > 0 && !self->wants_only_threads)
    *emb_cargo_add (&self->runs, brief->cpu, EmbRun) =
        (EmbRun){ visit->last.time_ns, brief->time_ns, cast->own, brief->cpu };

  previous->n_switches++;
  previous->switch_type = brief->routine->type;
  previous->changed_ns = next->changed_ns = brief->time_ns;
  next->was_off_cpu |= next->where == EMB_WHERE_UNKNOWN;
  set_where (previous, EMB_WHERE_OFF_CPU);
  set_where (next, EMB_WHERE_ON_CPU);
  change_actor (visit, (EmbTurn){ cast->named[1], brief->time_ns });
  visit->nesting = (EmbNesting){ 0 };
  visit->glimpse = 0;
  self->seats.at[brief->cpu].tid = next->tid;
  self->open.n_switches++;
}

static inline void
add_wake (EmbDigest *self, const EmbBrief *brief, EmbVisit *visit, const Cast *cast)
{
  const EmbSchedCue *cue = &brief->note->cue;
  gboolean is_plain = cue->context == EMB_WAKER_TASK && brief->tid != 0;
  EmbMove *move;

  self->open.wake_phases |= 1 << brief->routine->sched.detail;
  if (cue->tid == 0)
    return;
  if (!is_plain && visit->glimpse == 0)
    {
      emb_column_append (&self->glimpses, (EmbGlimpse){ visit - self->visits.at, visit->nesting });
      visit->glimpse = self->glimpses.len;
    }
  self->actors.at[cast->named[0]].is_scheduled = TRUE;
  move = add_move (self, cast->named[0], EMB_MOVE_WAKE, cue->target_cpu, brief->time_ns);
  move->phase = brief->routine->sched.detail;
  move->waker = (EmbWakeUp){ cast->own, is_plain ? 0 : visit->glimpse, brief->cpu, 0, cue->context };
}

/* Names and slices */

static EmbCursor
get_payload (const EmbBrief *brief)
{
  return emb_cursor (brief->payload, emb_span_get_size (brief->span),
                     brief->routine->sched.format->big_endian);
}

static inline guint64
hash_name (const EmbCue *cue)
{
  guint64 hash = emb_mix (cue->number) ^ (cue->kind << 1 | cue->name.failed);

  for (gsize i = 0; i < cue->name.left && cue->name.at[i] != '\0'; i++)
    hash = emb_fold (hash, 1) ^ cue->name.at[i];
  return hash;
}

static G_NO_INLINE void
add_interrupt (EmbDigest *self, const EmbBrief *brief, EmbVisit *visit)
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

static inline guint32
get_name (EmbDigest *self, const EmbCue *cue)
{
  guint64 hash = hash_name (cue);
  guint32 number = emb_map_get (&self->name_numbers, hash);

  if (G_UNLIKELY (number <= self->open.first.name))
    {
      emb_column_append (&self->names, (EmbName){ *cue });
      emb_map_set (&self->name_numbers, hash, number = self->names.len);
    }
  return number - 1;
}

static inline G_ALWAYS_INLINE void
add_edge (EmbDigest *self, const EmbBrief *brief, guint32 actor, const EmbCue *cue)
{
  guint32 *known = &self->actors.at[actor].owner, owner = *known;
  guint64 set_key;

  if (cue->action == EMB_CUE_NONE || !emb_cue_get_set_key (cue, brief->tid, brief->cpu, &set_key))
    return;
  if (cue->kind != EMB_SLICE_SYSTEM_CALL || brief->tid == 0)
    owner = get_owner (self, cue, set_key, actor, brief->cpu);
  else if (G_UNLIKELY (owner == 0))
    owner = *known = get_owner (self, cue, set_key, actor, brief->cpu);

  self->open.ended_kinds |= (cue->action == EMB_CUE_END) << cue->kind;
  *emb_cargo_add (&self->edges, emb_edge_get_lane (set_key), EmbEdge) =
      (EmbEdge){ brief->time_ns,   owner - 1,   cue->action == EMB_CUE_BEGIN ? get_name (self, cue) : 0,
                 brief->cpu,       cue->action, cue->level,
                 !cue->name.failed };
}

static G_NO_INLINE void
read_edge (EmbDigest *self, const EmbBrief *brief, guint32 actor)
{
  EmbCursor payload = get_payload (brief);
  EmbCue cue;

  emb_cue_read (&brief->routine->slices, &payload, &cue);
  add_edge (self, brief, actor, &cue);
}

/* Events */

static inline void
count_row (EmbDigest *self, guint16 type)
{
  if (G_UNLIKELY (type >= self->count_numbers.len))
    emb_column_pad (&self->count_numbers, (gsize) type + 1);
  if (G_UNLIKELY (self->count_numbers.at[type] <= self->open.first.count))
    {
      emb_column_append (&self->counts, (EmbTypeCount){ type });
      self->count_numbers.at[type] = self->counts.len;
    }
  self->counts.at[self->count_numbers.at[type] - 1].n_rows++;
}

static inline void
add_row (EmbDigest *self, const EmbBrief *brief, guint32 actor)
{
  const EmbRoutine *routine = brief->routine;

  *emb_cargo_add (&self->rows, 0, EmbPlainRow) =
      (EmbPlainRow){ brief->time_ns, brief->span, actor, routine->type, brief->cpu };
  if (routine->is_system_call)
    add_edge (self, brief, actor,
              &(EmbCue){ routine->slices.blank.action, EMB_SLICE_SYSTEM_CALL, .name.failed = TRUE,
                         .number = brief->system_call });
  else if (routine->slices.read != NULL)
    read_edge (self, brief, actor);
}

void
emb_digest_add (EmbDigest *self, const EmbBrief *brief)
{
  EmbSchedRole role = brief->routine->sched.role;
  Seat *seat = get_seat (self, brief->cpu);
  gboolean is_seated = seat->visit > self->open.first.visit && seat->tid == brief->tid;
  gsize n_actors = self->actors.len;
  Cast cast = { is_seated ? self->visits.at[seat->visit - 1].last.actor : 0 };
  EmbVisit *visit;

  if (G_UNLIKELY (brief->time_ns < self->open.last_ns
                  || (!is_seated && !may_take_seat (self, seat, brief->tid, &cast))
                  || (brief->note != NULL && !note_follows_on (self, brief, &cast))))
    {
      seat->is_taken = TRUE;
      seat->tid = role == EMB_SCHED_SWITCH ? brief->note->cue.next_tid : brief->tid;
      skip (self, n_actors);
      return;
    }

  if (G_UNLIKELY (!is_seated))
    take_seat (self, seat, brief, cast.own);
  visit = &self->visits.at[seat->visit - 1];
  visit->end_ns = self->open.last_ns = brief->time_ns;
  if (brief->note != NULL)
    {
      give_name (self, &self->actors.at[cast.named[0]], brief->note->name_hashes[0]);
      give_name (self, &self->actors.at[cast.named[1]], brief->note->name_hashes[1]);
    }

  if (role == EMB_SCHED_SWITCH)
    add_switch (self, brief, visit, &cast);
  else if (role == EMB_SCHED_WAKE && brief->note->cue.has_succeeded)
    add_wake (self, brief, visit, &cast);
  else if (emb_sched_role_is_followed (role))
    self->actors.at[cast.own].is_followed = TRUE;
  if (role == EMB_SCHED_ENTER || role == EMB_SCHED_LEAVE)
    add_interrupt (self, brief, visit);

  count_row (self, brief->routine->type);
  if (!self->wants_only_threads)
    add_row (self, brief, cast.own);
  self->n_events++;
}

/* Once the builder has filled in the tables */

EmbNesting
emb_digest_get_nesting (const EmbDigest *self, const EmbVisit *visit, EmbNesting nesting)
{
  for (guint i = 0; i < EMB_N_NESTINGS; i++)
    if (nesting.levels[i] == EMB_NESTING_AS_BEFORE)
      nesting.levels[i] = visit->before.levels[i];
    else if (nesting.levels[i] != 0)
      nesting.levels[i] = self->interrupts.at[nesting.levels[i] - 1].name + 1;
  return nesting;
}

static void
complete_waker (const EmbDigest *self, EmbWakeUp *waker)
{
  const EmbActor *actor = &self->actors.at[waker->task];

  waker->task = actor->task;
  if (waker->stack != 0)
    {
      const EmbGlimpse *glimpse = &self->glimpses.at[waker->stack - 1];

      waker->stack = 0;
      emb_nesting_blame (emb_digest_get_nesting (self, &self->visits.at[glimpse->visit], glimpse->nesting),
                         actor->tid, waker);
    }
}

void
emb_digest_complete_moves (const EmbDigest *self, EmbMove *moves, gsize n_moves)
{
  for (EmbMove *move = moves; move < moves + n_moves; move++)
    {
      const EmbActor *actor = &self->actors.at[move->task];

      move->life = actor->life;
      move->task = actor->task;
      if (move->kind == EMB_MOVE_LEAVE)
        move->next = emb_actor_get_busy_task (&self->actors.at[move->next]);
      else if (move->kind == EMB_MOVE_ARRIVE)
        move->expects_wake_up = actor->expects_wake_ups;
      else
        complete_waker (self, &move->waker);
    }
}
