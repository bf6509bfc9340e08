#include "model/emb-slicer.h"

#include <glib/gi18n.h>

#include "model/emb-pairer.h"
#include "model/emb-syscall-names.h"

/* The kernel times a call by a clock of its own. Where that strays this far from the events', they prevail.
 */
#define MAX_CLOCK_SKEW_NS 1000000

#define NO_LEVEL G_MAXUINT

typedef struct
{
  guint64 start_ns;
  guint64 cookie;
  guint32 what; /* this and the next two are those of the slice */
  guint16 cpu;
  guint8 is_cut;
  guint8 is_open;
} Opening;

/* What is going on in one set that is not the pairer's. */
typedef struct
{
  EMB_COLUMN (Opening) levels; /* the last is open */
  guint64 last_ns;
  guint16 cpu; /* whose lost events would affect it; EMB_NO_CPU for any */
  guint64 n_losses;
  guint n_too_deep; /* of those that are open */

  /* From the clock of calls to that of events. It holds within one outermost call, which so keeps its shape.
   */
  guint64 offset_ns;
  gboolean has_offset;
} State;

/* A slice on its way into the model. */
typedef struct
{
  guint64 start_ns, end_ns;
  guint32 set;
  guint16 level;
  EmbSlice slice;
} Closed;

struct EmbSlicer
{
  EmbBuilder *builder;
  EmbSlices *slices;
  EmbConveyor closed;
  EmbPairer pairer;
  EMB_COLUMN (EmbCueReader) readers; /* by type */
  EMB_COLUMN (State) states;         /* by set */
  EmbMap set_numbers[EMB_N_SLICE_KINDS];
  EmbMap numbered_names[EMB_N_SLICE_KINDS];

  EmbMap series_numbers;
  EmbMap name_numbers;
  EmbLosses losses;
  gboolean has_ends[EMB_N_SLICE_KINDS];
  guint32 kernels[2]; /* the binary of addresses, and that of names */
};

static void
write_slices (const EmbParcel *parcel, guint hand, gpointer slices)
{
  EmbSliceSet *sets = ((EmbSlices *) slices)->sets.at;
  const Closed *all = parcel->items;

  for (const Closed *closed = all; closed < all + parcel->n_items; closed++)
    emb_slice_set_add (&sets[closed->set], closed->level, closed->start_ns, closed->end_ns, closed->slice);
}

EmbSlicer *
emb_slicer_new (EmbBuilder *builder)
{
  EmbSlicer *self = g_new0 (EmbSlicer, 1);

  self->builder = builder;
  self->slices = &builder->model->slices;
  self->closed = emb_conveyor_new (builder->workers, sizeof (Closed), write_slices, self->slices);
  emb_pairer_init (&self->pairer, self->slices, &self->losses, builder->workers);
  return self;
}

void
emb_slicer_flush (EmbSlicer *self)
{
  emb_conveyor_drain (&self->closed);
  emb_conveyor_drain (&self->pairer.edges);
}

void
emb_slicer_dispatch (EmbSlicer *self)
{
  emb_conveyor_dispatch (&self->pairer.edges);
}

void
emb_slicer_free (EmbSlicer *self)
{
  emb_conveyor_clear (&self->closed);
  emb_pairer_clear (&self->pairer);
  for (gsize i = 0; i < self->states.len; i++)
    emb_column_clear (&self->states.at[i].levels);
  for (EmbSliceKind kind = 0; kind < EMB_N_SLICE_KINDS; kind++)
    {
      emb_map_clear (&self->set_numbers[kind]);
      emb_map_clear (&self->numbered_names[kind]);
    }
  emb_map_clear (&self->series_numbers);
  emb_map_clear (&self->name_numbers);
  emb_column_clear (&self->states);
  emb_column_clear (&self->readers);
  emb_column_clear (&self->losses.by_cpu);
  g_free (self);
}

static guint32
get_name_index (EmbSlicer *self, const char *interned)
{
  guint32 number = emb_map_get (&self->name_numbers, (guintptr) interned);

  if (number == 0)
    {
      emb_column_append (&self->slices->names, interned);
      number = self->slices->names.len;
      emb_map_set (&self->name_numbers, (guintptr) interned, number);
    }
  return number - 1;
}

static char *
word_request (char operation, guint64 size)
{
  g_autofree char *amount = g_format_size_full (size, G_FORMAT_SIZE_IEC_UNITS);

  switch (operation)
    {
    case 'R':
      return g_strdup_printf (_ ("Read %s"), amount);
    case 'W':
      return g_strdup_printf (_ ("Write %s"), amount);
    case 'D':
      return g_strdup_printf (_ ("Discard %s"), amount);
    default:
      return g_strdup (operation == 'F' ? _ ("Flush") : _ ("Command"));
    }
}

static char *
word_number (EmbSlicer *self, const EmbCue *cue, char operation)
{
  char *name;

  switch (cue->kind)
    {
    case EMB_SLICE_REQUEST:
      return word_request (operation, cue->number);
    case EMB_SLICE_IDLE_STATE:
      return g_strdup_printf (_ ("Idle state %u"), (guint) cue->number);
    case EMB_SLICE_SYSTEM_CALL:
      name = emb_syscall_dup_name (self->builder->model->info.arch, cue->number);
      return name != NULL ? name : g_strdup_printf (_ ("System call %d"), (gint) cue->number);
    default:
      return g_strdup_printf (_ ("Interrupt %u"), (guint) cue->number);
    }
}

static guint32
get_name (EmbSlicer *self, const EmbCue *cue)
{
  EmbPool *pool = self->builder->model->pool;
  EmbMap *known = &self->numbered_names[cue->kind];
  guint8 operation = 0;
  guint32 number;
  guint64 key;

  if (cue->kind != EMB_SLICE_REQUEST && !cue->name.failed)
    return get_name_index (self, emb_pool_intern_slice (pool, cue->name));

  /* An F before the operation asks for a flush first. */
  if (cue->name.left > 0)
    operation = cue->name.at[cue->name.left > 1 && cue->name.at[0] == 'F' && cue->number > 0];
  key = cue->number << 8 | operation;
  number = emb_map_get (known, key);
  if (G_UNLIKELY (number == 0))
    {
      g_autofree char *name = word_number (self, cue, (char) operation);

      number = get_name_index (self, emb_pool_intern (pool, name)) + 1;
      emb_map_set (known, key, number);
    }
  return number - 1;
}

static guint32
get_kernel (EmbSlicer *self, gboolean is_named)
{
  EmbModel *model = self->builder->model;
  guint32 *kernel = &self->kernels[is_named];

  for (guint32 i = 1; *kernel == 0 && i < model->binaries.len; i++)
    if (model->binaries.at[i].kind == EMB_BINARY_KERNEL
        && (model->binaries.at[i].symbols == EMB_SYMBOLS_RECORDED) == is_named)
      *kernel = i;
  if (*kernel == 0)
    *kernel = emb_builder_add_binary (
        self->builder, (EmbBinary){ emb_pool_intern (model->pool, "[kernel.kallsyms]"), EMB_BINARY_KERNEL,
                                    .symbols = is_named ? EMB_SYMBOLS_RECORDED : EMB_SYMBOLS_NOT_SOUGHT });
  return *kernel;
}

/* The stack of a call at @level. */
static guint32
get_stack (EmbSlicer *self, const State *state, guint level, const EmbCue *cue)
{
  EmbBuilder *builder = self->builder;
  guint32 frame =
      !cue->name.failed ? emb_builder_intern_named_frame (
          builder, get_kernel (self, TRUE), emb_pool_intern_slice (builder->model->pool, cue->name))
      : cue->number != 0
          ? emb_builder_intern_frame (builder, get_kernel (self, FALSE), cue->number)
          : emb_builder_intern_named_frame (builder, 0, emb_pool_intern (builder->model->pool, "[unknown]"));
  gsize n_outer = MIN (level, state->levels.len);

  while (n_outer > 0 && !state->levels.at[n_outer - 1].is_open)
    n_outer--;
  return emb_builder_intern_stack (builder, n_outer > 0 ? state->levels.at[n_outer - 1].what : 0, frame);
}

static gboolean
is_open (const State *state, guint level)
{
  return level < state->levels.len && state->levels.at[level].is_open;
}

/* Opens a slice that begins with @row. */
static inline Opening *
open_level (State *state, guint level, const EmbEvent *row, guint32 what, guint64 cookie)
{
  if (G_UNLIKELY (level > state->levels.len))
    emb_column_pad (&state->levels, level);
  if (level == state->levels.len)
    emb_column_add (&state->levels, 1);
  state->levels.at[level] = (Opening){ row->time_ns, cookie, what, row->cpu, .is_open = TRUE };
  return &state->levels.at[level];
}

static inline void
close_level (EmbSlicer *self, gsize index, guint level, guint64 end_ns, gboolean is_cut)
{
  State *state = &self->states.at[index];
  Opening *opening = &state->levels.at[level];

  opening->is_open = FALSE;
  *emb_conveyor_add (&self->closed, index, Closed) = (Closed){
    opening->start_ns, end_ns, index, level, { opening->what, opening->is_cut | is_cut, opening->cpu }
  };
  while (state->levels.len > 0 && !emb_column_last (&state->levels).is_open)
    state->levels.len--;
}

/* Cuts what is open at @level and beyond. */
static void
cut_from (EmbSlicer *self, gsize index, guint level, guint64 end_ns)
{
  State *state = &self->states.at[index];

  while (state->levels.len > level)
    close_level (self, index, state->levels.len - 1, end_ns, TRUE);
  state->n_too_deep = 0;
}

static inline void
cut_if_lost (EmbSlicer *self, gsize index)
{
  const State *state = &self->states.at[index];

  if (state->n_losses != emb_losses_count (&self->losses, state->cpu))
    cut_from (self, index, 0, state->last_ns);
}

static const char *
intern_device (EmbPool *pool, guint64 device)
{
  g_autofree char *name = g_strdup_printf ("%u:%u", (guint) (device >> EMB_DEVICE_MINOR_BITS),
                                           (guint) device & ((1U << EMB_DEVICE_MINOR_BITS) - 1));

  return emb_pool_intern (pool, name);
}

/* Returns the index of the cue's set, which has @key unless it is of asynchronous markers. */
static guint32
get_set (EmbSlicer *self, const EmbCue *cue, guint64 key, guint32 task, guint16 cpu)
{
  EmbPool *pool = self->builder->model->pool;
  EmbSliceSet set = { cue->kind, -1, .pid = EMB_NO_ID };
  guint32 number;

  if (cue->kind <= EMB_SLICE_IDLE_STATE)
    set.cpu = (gint32) key;
  else if (cue->kind <= EMB_SLICE_CALL)
    {
      set.task = task;
      set.cpu = key >> 32 != 0 && cpu != EMB_NO_CPU ? cpu : -1;
    }
  else if (cue->kind == EMB_SLICE_ASYNC)
    {
      set.pid = (gint32) cue->owner;
      set.name = emb_pool_intern_slice (pool, cue->name);
      key = emb_pair (set.pid, get_name_index (self, set.name));
    }

  number = emb_map_get (&self->set_numbers[cue->kind], key);
  if (number == 0)
    {
      if (cue->kind == EMB_SLICE_REQUEST)
        set.name = intern_device (pool, cue->owner);
      emb_conveyor_guard (&self->closed, &self->slices->sets);
      emb_conveyor_guard (&self->pairer.edges, &self->slices->sets);
      emb_column_append (&self->slices->sets, set);
      emb_column_append (&self->states, (State){ 0 });
      emb_pairer_add_set (&self->pairer, cue->kind);
      number = self->states.len;
      emb_map_set (&self->set_numbers[cue->kind], key, number);
    }
  /* Other cores read this line. */
  if (self->slices->sets.at[number - 1].task != set.task)
    self->slices->sets.at[number - 1].task = set.task;
  return number - 1;
}

static G_NO_INLINE void
take_marker (EmbSlicer *self, gsize index, const EmbCue *cue, const EmbEvent *row)
{
  State *state = &self->states.at[index];

  if (cue->action == EMB_CUE_END && state->n_too_deep > 0)
    state->n_too_deep--;
  else if (cue->action != EMB_CUE_END && state->levels.len == EMB_MAX_SLICE_LEVELS)
    {
      self->slices->sets.at[index].n_too_deep++;
      state->n_too_deep += cue->action == EMB_CUE_BEGIN;
    }
  else
    {
      if (cue->action != EMB_CUE_END)
        open_level (state, state->levels.len, row, get_name (self, cue), cue->cookie);
      if (cue->action != EMB_CUE_BEGIN && state->levels.len > 0)
        close_level (self, index, state->levels.len - 1, row->time_ns, FALSE);
    }
}

static G_NO_INLINE void
take_overlapping (EmbSlicer *self, gsize index, const EmbCue *cue, const EmbEvent *row)
{
  State *state = &self->states.at[index];
  guint level = 0, oldest = NO_LEVEL;

  if (cue->action == EMB_CUE_BEGIN)
    {
      while (is_open (state, level))
        level++;
      if (level < EMB_MAX_SLICE_LEVELS)
        open_level (state, level, row, get_name (self, cue), cue->cookie);
      else
        self->slices->sets.at[index].n_too_deep++;
      return;
    }

  for (; level < state->levels.len; level++)
    if (is_open (state, level) && state->levels.at[level].cookie == cue->cookie
        && (oldest == NO_LEVEL || state->levels.at[level].start_ns < state->levels.at[oldest].start_ns))
      oldest = level;
  if (oldest != NO_LEVEL)
    close_level (self, index, oldest, row->time_ns, FALSE);
}

static gboolean
are_near (guint64 a_ns, guint64 b_ns)
{
  return MAX (a_ns, b_ns) - MIN (a_ns, b_ns) <= MAX_CLOCK_SKEW_NS;
}

/* Where a call ends that began as @opening says, and whose exit was written at @time_ns. Amends its start. */
static guint64
place_call (State *state, Opening *opening, const EmbCue *cue, guint64 time_ns)
{
  guint64 end_ns;

  if (cue->returned_ns != 0 && time_ns != EMB_NO_TIME)
    {
      if (!state->has_offset || !are_near (cue->returned_ns + state->offset_ns, time_ns))
        state->offset_ns = time_ns - cue->returned_ns;
      state->has_offset = TRUE;
      end_ns = cue->returned_ns + state->offset_ns;

      /* Without the option sleep-time, the duration leaves out a part of the call. */
      if (cue->duration_ns <= end_ns && end_ns - cue->duration_ns <= opening->start_ns + MAX_CLOCK_SKEW_NS)
        opening->start_ns = end_ns - cue->duration_ns;
      return end_ns;
    }
  if (g_uint64_checked_add (&end_ns, opening->start_ns, cue->duration_ns)
      && (time_ns == EMB_NO_TIME || cue->action == EMB_CUE_WHOLE || are_near (end_ns, time_ns)))
    return MAX (end_ns, state->last_ns);
  return time_ns != EMB_NO_TIME ? MAX (time_ns, state->last_ns) : state->last_ns;
}

/* A call lasts as long as the kernel says. Returns how far the thread has
 * got, which is what places the calls of a text without times. */
static G_NO_INLINE guint64
take_call (EmbSlicer *self, gsize index, const EmbCue *cue, const EmbEvent *row)
{
  const EmbModel *model = self->builder->model;
  State *state = &self->states.at[index];
  guint64 time_ns = row->time_ns;
  gboolean is_timed = time_ns != EMB_NO_TIME;
  guint64 now_ns = is_timed ? MAX (time_ns, state->last_ns) : state->last_ns;
  guint64 duration_ns = model->info.clock_is_ticks ? EMB_NO_TIME : cue->duration_ns, end_ns;
  guint level = cue->level;

  if (level >= EMB_MAX_SLICE_LEVELS)
    {
      self->slices->sets.at[index].n_too_deep += cue->action != EMB_CUE_END;
      return now_ns;
    }
  cut_from (self, index, level + (cue->action == EMB_CUE_END), state->last_ns);

  /* An exit alone makes a call, as at the start of a trace or with tracing_thresh. */
  if (!is_open (state, level))
    {
      Opening *opening = open_level (state, level, row, get_stack (self, state, level, cue), cue->cookie);

      opening->start_ns = now_ns;
      if (cue->action == EMB_CUE_END)
        {
          opening->is_cut = !is_timed || duration_ns > now_ns - MIN (now_ns, model->start_ns);
          opening->start_ns = opening->is_cut ? model->start_ns : now_ns - duration_ns;
        }
    }
  if (cue->action == EMB_CUE_BEGIN)
    return now_ns;

  end_ns = state->levels.at[level].is_cut || duration_ns == EMB_NO_TIME
               ? now_ns
               : place_call (state, &state->levels.at[level], cue, time_ns);
  close_level (self, index, level, end_ns, FALSE);
  state->has_offset &= level > 0;
  return end_ns;
}

static void
add_edge (EmbSlicer *self, guint64 set_key, EmbEdge edge)
{
  *emb_conveyor_add (&self->pairer.edges, emb_edge_get_lane (set_key), EmbEdge) = edge;
}

static void
take_slice (EmbSlicer *self, const EmbEvent *row, const EmbCue *cue)
{
  guint64 last_ns = row->time_ns, key;
  guint32 index;
  State *state;

  if (!emb_cue_get_set_key (cue, row->tid, row->cpu, &key))
    return;
  index = get_set (self, cue, key, row->row.task, row->cpu);
  self->has_ends[cue->kind] |= cue->action == EMB_CUE_END;
  if (emb_slice_kind_is_paired (cue->kind))
    {
      add_edge (self, key,
                emb_edge (cue, row->time_ns, row->cpu, index,
                          cue->action == EMB_CUE_BEGIN ? get_name (self, cue) : 0));
      return;
    }

  cut_if_lost (self, index);
  if (cue->kind == EMB_SLICE_CALL)
    last_ns = take_call (self, index, cue, row);
  else if (cue->kind == EMB_SLICE_MARKER)
    take_marker (self, index, cue, row);
  else
    take_overlapping (self, index, cue, row);

  state = &self->states.at[index];
  state->last_ns = last_ns;
  state->cpu = cue->kind >= EMB_SLICE_ASYNC ? EMB_NO_CPU : row->cpu;
  state->n_losses = emb_losses_count (&self->losses, state->cpu);
}

static G_NO_INLINE void
take_value (EmbSlicer *self, const EmbEvent *row, const EmbCue *cue)
{
  EmbSeries series = { EMB_SERIES_FREQUENCY, (gint32) cue->owner };
  guint64 key = emb_pair (0, series.id);

  if (cue->action == EMB_CUE_COUNTER)
    {
      series.kind = EMB_SERIES_MARKER;
      series.name = emb_pool_intern_slice (self->builder->model->pool, cue->name);
      key = emb_pair (get_name_index (self, series.name) + 1, series.id);
    }
  else if (cue->owner >= EMB_MAX_CPUS)
    return;

  if (emb_map_get (&self->series_numbers, key) == 0)
    {
      emb_column_append (&self->slices->series, series);
      emb_map_set (&self->series_numbers, key, self->slices->series.len);
    }
  emb_series_append (&self->slices->series.at[emb_map_get (&self->series_numbers, key) - 1], row->time_ns,
                     cue->value);
}

/* Traced calls go on for a while after a thread's exit is announced. */
static void
end_thread (EmbSlicer *self, const EmbEvent *row)
{
  guint64 key = emb_get_thread_key (row->tid, row->cpu);
  guint32 markers = emb_map_get (&self->set_numbers[EMB_SLICE_MARKER], key);
  guint32 calls = emb_map_get (&self->set_numbers[EMB_SLICE_SYSTEM_CALL], key);

  if (markers != 0 && self->has_ends[EMB_SLICE_MARKER])
    {
      cut_if_lost (self, markers - 1);
      cut_from (self, markers - 1, 0, row->time_ns);
    }
  if (calls != 0 && self->has_ends[EMB_SLICE_SYSTEM_CALL])
    add_edge (self, key, (EmbEdge){ row->time_ns, calls - 1, .action = EMB_CUE_THREAD_EXIT });
}

void
emb_slicer_take_notice (EmbSlicer *self, const EmbEvent *event)
{
  if (event->kind == EMB_EVENT_LOST && event->cpu != EMB_NO_CPU)
    {
      emb_conveyor_drain (&self->pairer.edges);
      emb_column_pad (&self->losses.by_cpu, (gsize) event->cpu + 1);
      self->losses.by_cpu.at[event->cpu]++;
      self->losses.n_all++;
    }
  else if (event->kind == EMB_EVENT_EXIT && event->time_ns != EMB_NO_TIME)
    end_thread (self, event);
}

gboolean
emb_slicer_add_type (EmbSlicer *self, guint16 type)
{
  emb_column_pad (&self->readers, (gsize) type + 1);
  self->readers.at[type] = emb_cue_reader (self->builder->model->types.at[type].format);
  return self->readers.at[type].read != NULL;
}

void
emb_slicer_take_row (EmbSlicer *self, const EmbEvent *event)
{
  EmbCue cue;

  emb_cue_read (&self->readers.at[event->row.type], &event->row.payload, &cue);
  if (cue.action == EMB_CUE_NONE || (event->time_ns == EMB_NO_TIME && cue.kind != EMB_SLICE_CALL))
    return;
  if (cue.action == EMB_CUE_THREAD_EXIT)
    end_thread (self, event);
  else if (cue.action >= EMB_CUE_FREQUENCY)
    take_value (self, event, &cue);
  else
    take_slice (self, event, &cue);
}

void
emb_slicer_number (EmbSlicer *self, EmbDigest *digest, EmbDigestMark *mark, gsize n_owners, gsize n_names)
{
  for (; mark->owner < n_owners; mark->owner++)
    {
      EmbOwner *owner = &digest->owners.at[mark->owner];

      owner->set = get_set (self, &(EmbCue){ .kind = owner->kind }, owner->key,
                            digest->actors.at[owner->actor].task, owner->cpu);
    }
  for (; mark->name < n_names; mark->name++)
    digest->names.at[mark->name].name = get_name (self, &digest->names.at[mark->name].cue);
}

void
emb_slicer_take_spell (EmbSlicer *self, const EmbDigest *digest, const EmbSpell *spell)
{
  for (EmbSliceKind kind = 0; kind < EMB_N_SLICE_KINDS; kind++)
    self->has_ends[kind] |= spell->ended_kinds >> kind & 1;
  emb_conveyor_add_cargo (&self->pairer.edges, &digest->edges, spell->number, digest);
}

void
emb_slicer_finish (EmbSlicer *self)
{
  guint64 end_ns = self->builder->model->end_ns;

  emb_conveyor_drain (&self->pairer.edges);
  for (gsize i = 0; i < self->states.len; i++)
    {
      EmbSliceKind kind = self->slices->sets.at[i].kind;

      /* Where no end was recorded at all, a beginning says nothing about how long it took. */
      if (!self->has_ends[kind] && kind != EMB_SLICE_MARKER)
        continue;
      if (emb_slice_kind_is_paired (kind))
        emb_pairer_finish_set (&self->pairer, i, end_ns);
      else
        {
          cut_if_lost (self, i);
          cut_from (self, i, 0, kind == EMB_SLICE_CALL ? self->states.at[i].last_ns : end_ns);
        }
    }
}
