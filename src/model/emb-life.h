/* One thread while it is being read: its closed periods and waits, and those that are still open.
 *
 * The thread tracker tells it of its moves. No life depends on another, so any core can follow them. */
#pragma once

#include "base/emb-map.h"
#include "model/emb-model.h"
#include "model/emb-sched-cue.h"

/* A switch takes time: the task that leaves still causes events, and may be woken before it is gone. */
#define EMB_SWITCH_GRACE_NS 2000000

typedef enum
{
  EMB_WHERE_UNKNOWN,
  EMB_WHERE_ON_CPU,
  EMB_WHERE_OFF_CPU,
} EmbWhere;

typedef struct
{
  EmbStoredPeriod open;
  gboolean has_wait;
  EmbStoredWait wait;
  gsize wait_period;
  guint16 woken_on; /* the CPU that its last wake-up named */
  guint64 left_ns;  /* its CPU, the last time */

  /* These came while it was running, ahead of the switch that they belong to. */
  EmbWakeUp early_waker;
  guint64 early_waker_ns;
  guint32 early_stack;
  guint64 early_stack_ns;

  guint64 n_missed; /* switches and wake-ups */
  guint64 n_breaks; /* that no CPU could show */
  gboolean has_wait_stacks;
  gboolean skips_waits;
  gboolean is_draft; /* a copy for a snapshot, whose columns are not to grow */

  EmbStateTimes sums;       /* of the closed periods */
  EmbThread thread;         /* its `end_ns` is where the open period begins */
  guint32 recent_kinds[32]; /* of waits, by a hash */
} EmbLife;

typedef enum
{
  EMB_MOVE_BEGIN,
  EMB_MOVE_ARRIVE,      /* by a switch; it is not running */
  EMB_MOVE_TURN_UP,     /* on a CPU, without a switch; likewise */
  EMB_MOVE_LEAVE,       /* it is running */
  EMB_MOVE_LEAVE_AGAIN, /* another account of its last switch; it is still waiting */
  EMB_MOVE_WAKE,
  EMB_MOVE_STACK_BEFORE, /* that of a switch which is yet to come */
  EMB_MOVE_STACK_AFTER,

  /* For these, the time is when it was last seen running. */
  EMB_MOVE_MISS, /* its switch off the CPU */
  EMB_MOVE_LOSE, /* track of it */
  EMB_MOVE_END,
} EmbMoveKind;

typedef struct
{
  EmbLife *life;
  guint64 time_ns;
  guint32 task; /* that the thread is by now */
  guint16 cpu;
  guint8 kind; /* an EmbMoveKind */
  union
  {
    guint8 is_newborn;      /* BEGIN */
    guint8 expects_wake_up; /* ARRIVE: the recording has them */
    guint8 is_cpu_taken;    /* TURN_UP */
    guint8 phase;           /* WAKE: an EmbWakePhase */
  };
  union
  {
    const EmbLife *predecessor; /* BEGIN: the last with its tid, which has ended; or NULL */
    EmbWakeUp waker;
    struct
    {
      guint32 stack;
      guint32 next;       /* the task that took the CPU; 0 for the idle task */
      EmbParting parting; /* `is_exit` is final */
    };
  };
} EmbMove;

/* The lives with one tid share a lane. */
static inline guint
emb_move_get_lane (gint32 tid)
{
  return emb_fold ((guint32) tid, 0);
}

/* What lives may read beside their moves. */
typedef struct
{
  const EmbModel *model;        /* only its stacks, while they follow moves */
  EMB_COLUMN (EmbPeriods) lost; /* by CPU */
  guint64 last_loss_ns;         /* none of those ends later */
} EmbSurroundings;

/* The start of the CPU's first gap that ends after @after_ns, or EMB_NO_TIME. */
guint64 emb_surroundings_find_loss (const EmbSurroundings *self, guint16 cpu, guint64 after_ns);

void emb_lives_follow (const EmbMove *moves, gsize n_moves, const EmbSurroundings *around);

/* A copy that ends with the recording, or where it was last seen running if it @is_exiting. It borrows the
 * columns. */
EmbThread emb_life_get_thread (const EmbLife *self, const EmbSurroundings *around, guint64 confirmed_ns,
                               gboolean is_exiting, gboolean sees_switch_ins);

/* The same with all its time unknown. */
EmbThread emb_life_get_bystander (const EmbLife *self, const EmbSurroundings *around);
