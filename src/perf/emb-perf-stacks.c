#include "perf/emb-perf-stacks.h"

#include "base/emb-pages.h"
#include "base/emb-parallel.h"
#include "perf/emb-perf-lot.h"

#define MIN_PART_SIZE 64
#define PART_SIZE 512
#define N_PARTS 32
#define ROUND_SIZE 32768

G_STATIC_ASSERT (ROUND_SIZE + EMB_PERF_MAX_SPELL_ROWS <= G_MAXUINT16 + 1);

/* A few bytes of a file can ask for a deep chain in yet another address space. So a core takes fewer
 * questions at once where they lead to more steps than this, and leaves the rest for later once its draft is
 * as long. */
#define MAX_STEPS 16384

/* Of a chain's innermost steps. All of a very deep one would oust the memos that spare others that walk. */
#define MAX_REMEMBERED 128

/* Two chains share a memo. */
#define SHARING_BITS 1
#define MIN_MEMO_BITS 14
#define NUMBER_BITS 13
#define N_RECENT_PROCESSES 256
#define LOOKAHEAD 16
#define GOLDEN 0x9e3779b1U
#define NOT_LOCATED G_MAXUINT32

/* A stack, or with IS_OPEN the index of the step that will give it. */
typedef guint64 Answer;

#define IS_CUT_BY_KERNEL (1U << 31)
#define IS_OPEN ((Answer) 1 << 32)

typedef struct
{
  guint32 chain;
  guint32 process; /* among the round's */
} Question;

/* Rows whose stacks are asked for. */
typedef struct
{
  EmbSampleRow *rows;
  gsize n_rows;
  const EmbSampleActor *actors; /* NULL if each row has its process in place of an actor */
} Request;

/* A place among the rows of the round's requests. */
typedef struct
{
  const Request *request;
  gsize row;
} Place;

/* A row whose stack is in a draft. */
typedef struct
{
  guint32 *stack;
  guint32 step;
} Promise;

/* The innermost step of a chain whose stack was not remembered. */
typedef struct
{
  guint64 address; /* or, once it is located, the offset in its binary */
  Answer callers;
  guint32 binary; /* 0 if it is unmapped; NOT_LOCATED if the loading thread must see to that */
  guint32 chain;
  guint32 version; /* of the process */
  guint32 frame;   /* 0 if the model lacks it */
  guint16 process;
  guint8 kind;
} Step;

/* Such a step while a core works on it. An open answer leads to another novelty from `step.callers`, and into
 * the draft from `answer`. */
typedef struct
{
  Step step;
  guint32 callers_chain;
  gboolean has_answer;
  Answer answer;
} Novelty;

typedef struct __attribute__ ((aligned (EMB_CACHE_LINE)))
{
  Question questions[PART_SIZE];
  Answer answers[PART_SIZE];
  guint32 *stacks[PART_SIZE]; /* in the rows */
  EMB_COLUMN (Novelty) novelties;
  EmbColumn32 pending;

  guint16 *numbers; /* of the last novelty with each hash */
} Desk;

typedef struct
{
  EmbJob job;
  EmbPerfStacks *all;
  Place next;
  guint n_left;            /* of its rows */
  guint n_cut;             /* of the stacks that it has given */
  EMB_COLUMN (Step) draft; /* callers first */
  EmbColumn32 added;       /* the stacks of those, once the model has gained them */
  EMB_COLUMN (Promise) promises;
} Part;

struct EmbPerfStacks
{
  EmbBuilder *builder;
  EmbPerfMachine *machine;
  const EmbPerfChains *chains;
  Part *parts;
  Desk *desks; /* for each worker */
  EMB_COLUMN (Request) requests;
  EmbSampleRow *singles; /* with room for a round of them */
  gsize n_singles;
  gsize n_asked;
  guint n_parts; /* that work at once; it grows from one, because at first the model lacks everything */
  guint32 truncated_root;

  /* A cache for all cores. Each word has a stack, and above it a tag for the chain and the process's version.
   */
  guint64 *memos;
  guint memo_bits;
  EMB_COLUMN (EmbPerfProcess) processes;
  guint16 recent_processes[N_RECENT_PROCESSES]; /* by version */
};

/* Steps, for any core and for the loading thread. Without @may_add, these give 0 for what the model lacks. */

static guint32
get_truncated_root (EmbPerfStacks *self, gboolean may_add)
{
  if (self->truncated_root == 0 && may_add)
    self->truncated_root = emb_builder_get_truncated_root (self->builder);
  return self->truncated_root;
}

/* A walk through code without frame pointers strays among unmapped addresses, often in a loop, until the
 * kernel gives up. That is one unknown caller, not a deep stack. */
static inline guint32
add_frame (EmbPerfStacks *self, const Step *step, guint32 frame, guint32 callers, gboolean may_add)
{
  guint32 cut = callers & IS_CUT_BY_KERNEL, parent = callers - cut, stack;
  gboolean is_call = step->kind < EMB_STEP_LEAF, is_unmapped = step->binary == 0;

  if (callers == IS_CUT_BY_KERNEL && (!is_call || is_unmapped))
    cut = 0;
  else if (callers == IS_CUT_BY_KERNEL && (parent = get_truncated_root (self, may_add)) == 0)
    return 0;
  else if (is_call && is_unmapped && self->builder->model->stacks.at[parent].frame == frame)
    return callers;
  stack = may_add ? emb_builder_intern_stack (self->builder, parent, frame)
                  : emb_builder_find_stack (self->builder, parent, frame);
  return stack != 0 ? stack | cut : 0;
}

static inline guint32
take_step (EmbPerfStacks *self, const Step *step, guint32 callers, gboolean may_add)
{
  guint32 frame = step->frame;

  if (G_UNLIKELY (step->kind >= EMB_STEP_CUT_BY_KERNEL))
    return step->kind == EMB_STEP_CUT_BY_KERNEL   ? IS_CUT_BY_KERNEL
           : step->kind == EMB_STEP_CUT_UNWINDING ? get_truncated_root (self, may_add)
                                                  : callers;
  if (frame == 0 && may_add)
    frame = step->binary != NOT_LOCATED
                ? emb_builder_intern_frame (self->builder, step->binary, step->address)
                : emb_perf_machine_resolve (self->machine, &self->processes.at[step->process],
                                            step->kind & EMB_PERF_MISC_MODE, step->address);
  return frame != 0 ? add_frame (self, step, frame, callers, may_add) : 0;
}

static inline G_ALWAYS_INLINE void
prefetch_frame (const EmbPerfStacks *self, const Step *step)
{
  emb_builder_prefetch_frame (self->builder, &(EmbFrame){ step->address, step->binary });
}

/* Looking up, on any core */

static inline guint32
get_version (const EmbPerfStacks *self, guint32 process)
{
  return self->processes.at[process].version;
}

/* Chains that were added together stay together. */
static inline guint64 *
get_memo (const EmbPerfStacks *self, guint32 version, guint32 chain)
{
  return &self->memos[(chain + version * GOLDEN) & ((1U << self->memo_bits) - 1)];
}

static inline guint64
get_tag (const EmbPerfStacks *self, guint32 version, guint32 chain)
{
  return (guint64) version << SHARING_BITS | chain >> self->memo_bits;
}

static inline void
remember (const EmbPerfStacks *self, const Step *step, guint32 stack)
{
  guint64 tag = get_tag (self, step->version, step->chain);

  if (tag <= G_MAXUINT32)
    __atomic_store_n (get_memo (self, step->version, step->chain), emb_pair (tag, stack), __ATOMIC_RELAXED);
}

static inline Answer
note_novelty (const EmbPerfStacks *self, Desk *desk, Question question, guint32 version)
{
  guint16 *number = &desk->numbers[(question.chain + version * GOLDEN) * GOLDEN >> (32 - NUMBER_BITS)];
  Novelty *novelty;

  if (*number < desk->novelties.len && desk->novelties.at[*number].step.chain == question.chain
      && desk->novelties.at[*number].step.version == version)
    return IS_OPEN | *number;

  __builtin_prefetch (emb_perf_chains_get (self->chains, question.chain));
  *number = desk->novelties.len;
  novelty = emb_column_add (&desk->novelties, 1);
  novelty->step = (Step){ .chain = question.chain, .version = version, .process = question.process };
  novelty->has_answer = FALSE;
  return IS_OPEN | (desk->novelties.len - 1);
}

/* Returns the stack, or else a novelty. */
static inline G_ALWAYS_INLINE Answer
recall (const EmbPerfStacks *self, Desk *desk, Question question)
{
  guint32 version = get_version (self, question.process);
  guint64 memo = __atomic_load_n (get_memo (self, version, question.chain), __ATOMIC_RELAXED);

  if (memo >> 32 == get_tag (self, version, question.chain))
    return (guint32) memo;
  if (question.chain == 0)
    return 0;
  return note_novelty (self, desk, question, version);
}

static inline void
read_step (const EmbPerfStacks *self, Novelty *novelty)
{
  Step *step = &novelty->step;
  const EmbPerfStep *recorded = emb_perf_chains_get (self->chains, step->chain);
  EmbFrame place;

  step->binary = NOT_LOCATED;
  step->address = recorded->address;
  step->kind = recorded->kind;
  novelty->callers_chain = step->kind == EMB_STEP_DEFERRED
                               ? emb_map_get (&self->chains->deferred, step->address)
                               : recorded->callers;
  __builtin_prefetch (get_memo (self, step->version, novelty->callers_chain));
  if (step->kind < EMB_STEP_CUT_BY_KERNEL
      && emb_perf_machine_locate (self->machine, &self->processes.at[step->process],
                                  step->kind & EMB_PERF_MISC_MODE, step->address, &place)
      && place.name == NULL)
    {
      step->address = place.offset;
      step->binary = place.binary;
      prefetch_frame (self, step);
    }
}

static inline void
look_up_step (const EmbPerfStacks *self, Desk *desk, gsize index)
{
  Answer callers =
      recall (self, desk,
              (Question){ desk->novelties.at[index].callers_chain, desk->novelties.at[index].step.process });
  Novelty *novelty = &desk->novelties.at[index];

  novelty->step.callers = callers;
  if (novelty->step.binary != NOT_LOCATED)
    novelty->step.frame =
        emb_builder_find_frame (self->builder, &(EmbFrame){ novelty->step.address, novelty->step.binary });
  if ((callers & IS_OPEN) == 0)
    emb_builder_prefetch_stack (self->builder, callers & ~IS_CUT_BY_KERNEL, novelty->step.frame);
}

/* Follows the chains of @n questions from @first_question on as far as they are new. They go side by side, a
 * step at a time, because each step waits for memory. Returns FALSE if they are too many. */
static gboolean
gather (const EmbPerfStacks *self, Desk *desk, guint first_question, guint n)
{
  desk->novelties.len = 0;
  for (guint i = first_question, end = i + n; i < end; i++)
    {
      const Question *ahead = &desk->questions[MIN (i + LOOKAHEAD, end - 1)];

      __builtin_prefetch (get_memo (self, get_version (self, ahead->process), ahead->chain));
      desk->answers[i] = recall (self, desk, desk->questions[i]);
    }
  for (gsize first = 0, end; first < (end = desk->novelties.len); first = end)
    {
      if (end > MAX_STEPS && n > 1)
        return FALSE;
      for (gsize i = first; i < end; i++)
        read_step (self, &desk->novelties.at[i]);
      for (gsize i = first; i < end; i++)
        look_up_step (self, desk, i);
    }
  return TRUE;
}

/* Turns an answer that leads to a novelty into a stack, or one that leads into the draft. */
static Answer
conclude (Part *part, Desk *desk, Answer answer)
{
  Novelty *novelties = desk->novelties.at;

  for (; (answer & IS_OPEN) && !novelties[(guint32) answer].has_answer;
       answer = novelties[(guint32) answer].step.callers)
    emb_column_append (&desk->pending, answer);
  if (answer & IS_OPEN)
    answer = novelties[(guint32) answer].answer;

  while (desk->pending.len > 0)
    {
      Novelty *novelty = &novelties[desk->pending.at[--desk->pending.len]];
      Step *step = &novelty->step;

      step->callers = answer;
      answer = answer & IS_OPEN ? 0 : take_step (part->all, step, answer, FALSE);
      if (answer == 0)
        {
          answer = IS_OPEN | part->draft.len;
          emb_column_append (&part->draft, *step);
        }
      else if (desk->pending.len < MAX_REMEMBERED)
        remember (part->all, step, answer);
      novelty->answer = answer;
      novelty->has_answer = TRUE;
    }
  return answer;
}

static Place
move_on (Place place, gsize n_rows)
{
  for (place.row += n_rows; place.row > place.request->n_rows; place.request++)
    place.row -= place.request->n_rows;
  return place;
}

static void
read_questions (const Part *part, Desk *desk)
{
  Place place = part->next;

  for (guint i = 0; i < part->n_left; place = (Place){ place.request + 1 })
    for (const Request request = *place.request; place.row < request.n_rows && i < part->n_left;
         place.row++, i++)
      {
        EmbSampleRow *row = &request.rows[place.row];

        desk->questions[i] =
            (Question){ row->stack,
                        request.actors != NULL ? request.actors[row->actor].process : row->actor };
        desk->stacks[i] = &row->stack;
      }
}

static inline void
give_stack (Part *part, guint32 *place, guint32 stack)
{
  *place = stack & ~IS_CUT_BY_KERNEL;
  part->n_cut += stack / IS_CUT_BY_KERNEL;
}

/* Gives or promises at least one more row its stack. */
static void
prepare (EmbJob *job)
{
  Part *part = (Part *) job;
  Desk *desk = &part->all->desks[job->worker];
  guint n_answers = 0;

  if (desk->numbers == NULL)
    desk->numbers = g_new0 (guint16, 1 << NUMBER_BITS);
  for (gsize i = 0; i < part->added.len; i++)
    remember (part->all, &part->draft.at[i], part->added.at[i]);
  emb_column_recycle (&part->draft);
  part->added.len = 0;

  read_questions (part, desk);
  for (guint n = PART_SIZE; n_answers < part->n_left && part->draft.len < MAX_STEPS;)
    {
      n = MIN (n, part->n_left - n_answers);
      while (!gather (part->all, desk, n_answers, n))
        n /= 2;
      for (guint end = n_answers + n; n_answers < end; n_answers++)
        {
          Answer answer = conclude (part, desk, desk->answers[n_answers]);

          if (answer & IS_OPEN)
            emb_column_append (&part->promises, (Promise){ desk->stacks[n_answers], answer });
          else
            give_stack (part, desk->stacks[n_answers], answer);
        }
    }
  part->next = move_on (part->next, n_answers);
  part->n_left -= n_answers;
}

/* The loading thread */

EmbPerfStacks *
emb_perf_stacks_new (EmbPerfMachine *machine, const EmbPerfChains *chains)
{
  EmbPerfStacks *self = g_new (EmbPerfStacks, 1);

  *self = (EmbPerfStacks){ machine->builder,
                           machine,
                           chains,
                           g_aligned_alloc0 (N_PARTS, sizeof (Part), EMB_CACHE_LINE),
                           g_aligned_alloc0 (emb_get_n_workers (), sizeof (Desk), EMB_CACHE_LINE),
                           .singles = g_new (EmbSampleRow, ROUND_SIZE),
                           .n_parts = 1 };
  for (Part *part = self->parts; part < self->parts + N_PARTS; part++)
    {
      part->job.run = prepare;
      part->all = self;
    }
  return self;
}

static void
let_go_of_processes (EmbPerfStacks *self)
{
  for (; self->processes.len > 0; self->processes.len--)
    emb_perf_process_set (&emb_column_last (&self->processes), (EmbPerfProcess){ 0 });
}

void
emb_perf_stacks_free (EmbPerfStacks *self)
{
  for (Part *part = self->parts; part < self->parts + N_PARTS; part++)
    {
      emb_column_clear (&part->draft);
      emb_column_clear (&part->added);
      emb_column_clear (&part->promises);
    }
  for (Desk *desk = self->desks; desk < self->desks + emb_get_n_workers (); desk++)
    {
      emb_column_clear (&desk->novelties);
      emb_column_clear (&desk->pending);
      g_free (desk->numbers);
    }
  let_go_of_processes (self);
  emb_column_clear (&self->processes);
  emb_column_clear (&self->requests);
  g_free (self->singles);
  g_free (self->memos);
  g_aligned_free (self->parts);
  g_aligned_free (self->desks);
  g_free (self);
}

gboolean
emb_perf_stacks_is_full (const EmbPerfStacks *self)
{
  return MAX (self->n_asked, self->processes.len) >= ROUND_SIZE;
}

guint16
emb_perf_stacks_hold (EmbPerfStacks *self, const EmbPerfProcess *process)
{
  guint16 *number = &self->recent_processes[process->version % N_RECENT_PROCESSES];

  if (G_UNLIKELY (*number >= self->processes.len || self->processes.at[*number].version != process->version))
    {
      *number = self->processes.len;
      emb_column_append (&self->processes, (EmbPerfProcess){ 0 });
      emb_perf_process_set (&emb_column_last (&self->processes), *process);
    }
  return *number;
}

void
emb_perf_stacks_ask (EmbPerfStacks *self, const EmbPerfProcess *process, guint32 chain)
{
  EmbSampleRow *row = &self->singles[self->n_singles++];

  *row = (EmbSampleRow){ .stack = chain, .actor = emb_perf_stacks_hold (self, process) };
  if (self->requests.len == 0 || emb_column_last (&self->requests).actors != NULL)
    emb_column_append (&self->requests, (Request){ row });
  emb_column_last (&self->requests).n_rows++;
  self->n_asked++;
}

void
emb_perf_stacks_ask_spell (EmbPerfStacks *self, const EmbSampleSpell *spell)
{
  emb_column_append (&self->requests, (Request){ spell->rows, spell->n_rows, spell->actors });
  self->n_asked += spell->n_rows;
}

static void
grow_memos (EmbPerfStacks *self)
{
  guint n_bits = MAX (g_bit_storage (emb_perf_chains_count (self->chains)) - SHARING_BITS, MIN_MEMO_BITS);

  if (n_bits > self->memo_bits)
    {
      g_free (self->memos);
      self->memos = emb_alloc_table0 (sizeof *self->memos << n_bits);
      self->memo_bits = n_bits;
    }
}

/* Whether it is open cannot be predicted, so this does not branch on that. */
static inline guint32
get_stack (const Part *part, const Answer *answer)
{
  guint32 own = *answer;

  return *(*answer & IS_OPEN ? &part->added.at[own] : &own);
}

static void
add_drafted (EmbPerfStacks *self, Part *part)
{
  for (gsize i = 0; i < part->draft.len; i++)
    {
      const Step *step = &part->draft.at[i],
                 *ahead = &part->draft.at[MIN (i + LOOKAHEAD, part->draft.len - 1)];

      __builtin_prefetch (ahead + LOOKAHEAD);
      if (ahead->frame == 0 && ahead->binary != NOT_LOCATED)
        prefetch_frame (self, ahead);
      emb_builder_prefetch_stack (self->builder, ahead->callers & ~IS_OPEN & ~(Answer) IS_CUT_BY_KERNEL,
                                  ahead->frame);
      emb_column_append (&part->added, take_step (self, step, get_stack (part, &step->callers), TRUE));
    }
  for (gsize i = 0; i < part->promises.len; i++)
    give_stack (part, part->promises.at[i].stack, part->added.at[part->promises.at[i].step]);
  part->promises.len = 0;
}

static void
prepare_here (Part *part)
{
  part->job.worker = 0;
  prepare (&part->job);
}

/* For as many rows from @next on as the parts take at once. Returns where those end. */
static Place
resolve_some (EmbPerfStacks *self, Place next)
{
  gsize size = CLAMP (self->n_asked / 2 / emb_get_n_workers () + 1, MIN_PART_SIZE, PART_SIZE);
  guint n_parts = MIN (self->n_parts, (self->n_asked + size - 1) / size);

  for (Part *part = self->parts; part < self->parts + n_parts; part++)
    {
      part->next = next;
      part->n_left = MIN (self->n_asked, size);
      part->n_cut = 0;
      self->n_asked -= part->n_left;
      next = move_on (next, part->n_left);
      if (n_parts > 1)
        emb_workers_start (self->builder->workers, &part->job);
      else
        prepare_here (part);
    }
  for (Part *part = self->parts; part < self->parts + n_parts; part++)
    emb_workers_finish (self->builder->workers, &part->job);

  for (Part *part = self->parts; part < self->parts + n_parts; part++)
    {
      for (add_drafted (self, part); part->n_left > 0; add_drafted (self, part))
        prepare_here (part);
      emb_builder_count_flaw (self->builder, EMB_FLAW_TRUNCATED_STACKS, part->n_cut);
    }
  self->n_parts = MIN (self->n_parts + n_parts, N_PARTS);
  return next;
}

const EmbSampleRow *
emb_perf_stacks_resolve (EmbPerfStacks *self)
{
  grow_memos (self);
  for (Place next = { self->requests.at }; self->n_asked > 0;)
    next = resolve_some (self, next);
  self->requests.len = self->n_singles = 0;
  let_go_of_processes (self);
  return self->singles;
}
