#include "model/emb-digest-private.h"

#include "model/emb-cpu-tracker.h"
#include "model/emb-pairer.h"

/* A spell that does not follow on is delivered one by one, so it should not be long. */
#define MAX_SPELL_LEN 4096

/* However short, a spell takes room in every lane. Beyond the first few, there is one for so many events. */
#define N_FREE_SPELLS 64
#define EVENTS_PER_SPELL 16

/* A CPU's present. Its tid is remembered from one spell to the next. */
typedef struct EmbSeat
{
  guint32 visit; /* one more than its latest */
  gint32 tid;
  guint32 actor;
  guint8 is_taken;
  guint8 is_followed; /* the actor, which has yet to be told */
  guint64 last_ns;
} Seat;

EmbDigest *
emb_digest_new (gboolean wants_only_threads)
{
  EmbDigest *self = g_aligned_alloc (1, sizeof *self, EMB_CACHE_LINE);

  *self = (EmbDigest){ .rows = emb_cargo_new (sizeof (EmbPlainRow), TRUE),
                       emb_cargo_new (sizeof (EmbMove), FALSE),
                       emb_cargo_new (sizeof (EmbRun), FALSE),
                       emb_cargo_new (sizeof (EmbEdge), FALSE),
                       wants_only_threads,
                       .n_rows = g_new0 (guint32, EMB_MAX_EVENT_TYPES) };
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
  emb_column_clear (&self->chores);
  emb_column_clear (&self->seats);
  g_free (self->n_rows);
  emb_cargo_clear (&self->rows);
  emb_cargo_clear (&self->moves);
  emb_cargo_clear (&self->runs);
  emb_cargo_clear (&self->edges);
  g_aligned_free (self);
}

gboolean
emb_digest_takes (const EmbRoutine *routine)
{
  EmbSchedRole role = routine->sched.role;

  return role == EMB_SCHED_OTHER || role == EMB_SCHED_SWITCH || role == EMB_SCHED_RUNTIME
         || role == EMB_SCHED_ENTER || role == EMB_SCHED_LEAVE
         || (role == EMB_SCHED_WAKE && routine->sched.detail != EMB_WAKE_NEW);
}

/* Spells */

static EmbDigestMark
get_mark (const EmbDigest *self)
{
  return (EmbDigestMark){ self->n_events,   self->actors.len, self->visits.len,     self->counts.len,
                          self->owners.len, self->names.len,  self->interrupts.len, self->chores.len };
}

static void
open_spell (EmbDigest *self)
{
  self->open = (EmbSpell){ self->spells.len, get_mark (self) };
}

static inline void
leave_seat (EmbDigest *self, Seat *seat)
{
  self->actors.at[seat->actor].is_followed |= seat->is_followed;
  seat->is_followed = FALSE;
}

/* The actors from @n_actors on are no part of it. */
static void
close_spell (EmbDigest *self, gsize n_actors)
{
  if (self->n_events == self->open.first.event)
    return;
  self->open.end = get_mark (self);
  self->open.end.actor = n_actors;
  emb_spell_for_each (&self->open, self, visit)
    {
      visit->end_ns = self->seats.at[visit->cpu].last_ns;
      leave_seat (self, &self->seats.at[visit->cpu]);
    }
  emb_spell_for_each (&self->open, self, count)
    {
      count->n_rows = self->n_rows[count->type];
      self->n_rows[count->type] = 0;
    }
  emb_column_append (&self->spells, self->open);
  emb_cargo_end_part (&self->rows);
  emb_cargo_end_part (&self->moves);
  emb_cargo_end_part (&self->runs);
  emb_cargo_end_part (&self->edges);
}

/* Begins another spell, after @n_events that are in none. */
static void
skip (EmbDigest *self, gsize n_events, gsize n_actors)
{
  close_spell (self, n_actors);
  self->n_events += n_events;
  open_spell (self);
}

void
emb_digest_begin (EmbDigest *self, gboolean expects_switches)
{
  forget_numbers (self);
  self->expects_switches = expects_switches;
  self->n_events = 0;
  self->spells.len = self->visits.len = self->glimpses.len = self->counts.len = 0;
  self->owners.len = self->names.len = self->interrupts.len = self->seats.len = 0;
  emb_column_recycle (&self->actors);
  emb_column_recycle (&self->chores);
  memset (self->call_names, 0, sizeof self->call_names);
  emb_cargo_empty (&self->rows);
  emb_cargo_empty (&self->moves);
  emb_cargo_empty (&self->runs);
  emb_cargo_empty (&self->edges);
  open_spell (self);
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
  guint32 first_new; /* those from here on were added for it */
  guint32 event;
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
static inline gboolean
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
give_name (EmbDigest *self, guint32 index, guint64 hash, const Cast *cast)
{
  EmbActor *actor = &self->actors.at[index];

  if (G_UNLIKELY (actor->named_at == 0) && hash != 0 && actor->tid != 0)
    {
      actor->is_introduced = index >= cast->first_new && index != cast->own;
      actor->name_hash = hash;
      actor->named_at = cast->event + 1;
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
change_actor (EmbDigest *self, Seat *seat, EmbTurn turn)
{
  EmbVisit *visit = &self->visits.at[seat->visit - 1];

  leave_seat (self, seat);
  seat->actor = turn.actor;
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
    change_actor (self, seat, turn);
  else
    {
      emb_column_append (&self->visits,
                         (EmbVisit){ brief->cpu, .first = turn, .last = turn,
                                     .nesting = { { EMB_NESTING_AS_BEFORE, EMB_NESTING_AS_BEFORE,
                                                    EMB_NESTING_AS_BEFORE } } });
      seat->visit = self->visits.len;
      seat->actor = actor;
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
add_switch (EmbDigest *self, const EmbBrief *brief, Seat *seat, const Cast *cast)
{
  EmbVisit *visit = &self->visits.at[seat->visit - 1];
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
  change_actor (self, seat, (EmbTurn){ cast->named[1], brief->time_ns });
  visit->nesting = (EmbNesting){ 0 };
  visit->glimpse = 0;
  seat->tid = next->tid;
  self->open.n_switches++;
}

static inline void
add_wake (EmbDigest *self, const EmbBrief *brief, const Seat *seat, const Cast *cast)
{
  EmbVisit *visit = &self->visits.at[seat->visit - 1];
  const EmbSchedCue *cue = &brief->note->cue;
  gboolean is_plain = cue->context == EMB_WAKER_TASK && brief->tid != 0;
  EmbMove *move;

  self->open.wake_phases |= 1 << brief->routine->sched.detail;
  if (cue->tid == 0)
    return;
  if (!is_plain && visit->glimpse == 0)
    {
      emb_column_append (&self->glimpses, (EmbGlimpse){ seat->visit - 1, visit->nesting });
      visit->glimpse = self->glimpses.len;
    }
  self->actors.at[cast->named[0]].is_scheduled = TRUE;
  move = add_move (self, cast->named[0], EMB_MOVE_WAKE, cue->target_cpu, brief->time_ns);
  move->phase = brief->routine->sched.detail;
  move->waker = (EmbWakeUp){ cast->own, is_plain ? 0 : visit->glimpse, brief->cpu, 0, cue->context };
}

/* Events */

/* For an event that does more than to show that its CPU's actor still runs. Returns whether it follows on. */
static inline gboolean
take_news (EmbDigest *self, const EmbBrief *brief, Seat *seat, gboolean is_seated, Cast *cast)
{
  EmbSchedRole role = brief->routine->sched.role;

  if (G_UNLIKELY ((!is_seated && !may_take_seat (self, seat, brief->tid, cast))
                  || (brief->routine->has_note && !note_follows_on (self, brief, cast))))
    return FALSE;
  if (G_UNLIKELY (!is_seated))
    take_seat (self, seat, brief, cast->own);
  if (G_UNLIKELY (role >= EMB_SCHED_ENTER))
    emb_digest_add_interrupt (self, brief, &self->visits.at[seat->visit - 1]);
  if (G_UNLIKELY (!brief->routine->has_note))
    return TRUE;

  give_name (self, cast->named[0], brief->note->name_hashes[0], cast);
  give_name (self, cast->named[1], brief->note->name_hashes[1], cast);
  if (role == EMB_SCHED_SWITCH)
    add_switch (self, brief, seat, cast);
  else if (role == EMB_SCHED_WAKE && brief->note->cue.has_succeeded)
    add_wake (self, brief, seat, cast);
  return TRUE;
}

/* Returns how many of the events follow on, and gives each its actor. Any actors beyond @n_actors are of the
 * one that does not. */
static gsize
follow (EmbDigest *self, const EmbBrief *briefs, gsize n_briefs, guint32 *actors, gsize *n_actors)
{
  guint32 first_visit = self->open.first.visit;
  guint64 last_ns = self->open.last_ns;
  gsize i;

  *n_actors = G_MAXSIZE;
  for (i = 0; i < n_briefs && briefs[i].routine != NULL && briefs[i].time_ns >= last_ns; i++)
    {
      const EmbBrief *brief = &briefs[i];
      Seat *seat = get_seat (self, brief->cpu);
      gboolean is_seated = seat->visit > first_visit && seat->tid == brief->tid;

      actors[i] = seat->actor;
      if (G_UNLIKELY (!is_seated) || brief->routine->is_news)
        {
          Cast cast = { seat->actor, .first_new = self->actors.len, self->n_events + i };

          if (!take_news (self, brief, seat, is_seated, &cast))
            {
              seat->is_taken = TRUE;
              seat->tid =
                  brief->routine->sched.role == EMB_SCHED_SWITCH ? brief->note->cue.next_tid : brief->tid;
              *n_actors = cast.first_new;
              break;
            }
          actors[i] = cast.own;
        }
      seat->last_ns = last_ns = brief->time_ns;
      seat->is_followed |= brief->routine->is_followed;
    }
  self->open.last_ns = last_ns;
  self->n_events += i;
  return i;
}

static void
add_rows (EmbDigest *self, const EmbBrief *briefs, const guint32 *actors, gsize n)
{
  guint32 *n_rows = self->n_rows;
  EmbPlainRow *rows;

  for (gsize i = 0; i < n; i++)
    if (G_UNLIKELY (n_rows[briefs[i].routine->type]++ == 0))
      emb_column_append (&self->counts, (EmbTypeCount){ briefs[i].routine->type });
  if (self->wants_only_threads || n == 0)
    return;

  rows = emb_cargo_add_untyped (&self->rows, 0, n, sizeof *rows);
  for (gsize i = 0; i < n; i++)
    rows[i] =
        (EmbPlainRow){ briefs[i].time_ns, briefs[i].span, actors[i], briefs[i].routine->type, briefs[i].cpu };
  emb_digest_add_payloads (self, briefs, rows, n);
}

void
emb_digest_add (EmbDigest *self, const EmbBrief *briefs, gsize n_briefs)
{
  guint32 actors[EMB_DIGEST_HANDFUL];

  g_assert (n_briefs <= EMB_DIGEST_HANDFUL);
  if (self->spells.len > N_FREE_SPELLS + self->n_events / EVENTS_PER_SPELL)
    {
      skip (self, n_briefs, self->actors.len);
      return;
    }
  if (self->n_events - self->open.first.event + n_briefs > MAX_SPELL_LEN)
    skip (self, 0, self->actors.len);
  for (gsize i = 0, n, n_actors, n_skipped; i < n_briefs; i += n + n_skipped)
    {
      n = follow (self, briefs + i, n_briefs - i, actors, &n_actors);
      add_rows (self, briefs + i, actors, n);
      if (i + n == n_briefs)
        break;
      for (n_skipped = 1; i + n + n_skipped < n_briefs && briefs[i + n + n_skipped].routine == NULL;)
        n_skipped++;
      skip (self, n_skipped, MIN (n_actors, self->actors.len));
    }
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
