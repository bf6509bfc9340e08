/* Reads from an event, binary or worded, what it tells of threads. Any thread can do that. */
#pragma once

#include "model/emb-model.h"

typedef enum
{
  EMB_SCHED_OTHER,
  EMB_SCHED_SWITCH,
  EMB_SCHED_SWITCH_SAMPLE, /* the software event, which has a stack and nothing else */
  EMB_SCHED_WAKE,
  EMB_SCHED_RUNTIME,
  EMB_SCHED_FORK,
  EMB_SCHED_EXEC,
  EMB_SCHED_EXIT,
  EMB_SCHED_ENTER, /* an interrupt */
  EMB_SCHED_LEAVE,
} EmbSchedRole;

/* Whether such events, unlike switches, are recorded only for tasks whose switches are. perf also records
 * wake-ups and run times in other tasks, if they are about one that it follows. */
static inline gboolean
emb_sched_role_is_followed (EmbSchedRole role)
{
  return role != EMB_SCHED_SWITCH && role != EMB_SCHED_WAKE && role != EMB_SCHED_RUNTIME;
}

typedef enum
{
  EMB_WAKE_BEGINS, /* sched_waking */
  EMB_WAKE_ENDS,   /* sched_wakeup */
  EMB_WAKE_NEW,
} EmbWakePhase;

/* From the outermost in. */
typedef enum
{
  EMB_NESTING_SOFT,
  EMB_NESTING_HARD,
  EMB_NESTING_TIMER,
  EMB_N_NESTINGS
} EmbNestingLevel;

/* The interrupts that a CPU is in. */
typedef struct
{
  guint32 levels[EMB_N_NESTINGS]; /* one more than the index of the name; 0 if it is in none */
} EmbNesting;

/* Completes the kind and the interrupt of a @waker that ran in the thread @tid. */
void emb_nesting_blame (EmbNesting self, gint32 tid, EmbWakeUp *waker);

/* The state in which a task leaves its CPU. It is copied as one word. */
typedef struct __attribute__ ((aligned (4)))
{
  guint8 state; /* an EmbThreadState */
  char letter;
  guint8 is_exit;
} EmbParting;

typedef struct
{
  EmbSchedRole role;
  guint detail; /* an EmbWakePhase or an EmbNestingLevel */
  const EmbFormat *format;
  const EmbField *fields[3];
  EmbParting partings[EMB_N_STATE_BITS + 1]; /* of a switch: for no bit of state, and for each one alone */
} EmbSchedReader;

#define EMB_NO_NUMBER G_MAXUINT64

/* The numbers in the payload. A tid that is not there is EMB_NO_ID. */
typedef struct
{
  gint32 tid; /* that leaves, or is woken, charged or made */
  gint32 next_tid;
  union
  {
    EmbParting parting;
    guint64 runtime_ns; /* may be EMB_NO_NUMBER */
    struct
    {
      guint16 target_cpu;
      guint8 context; /* an EmbWakerKind; unknown if the payload does not tell */
      guint8 has_succeeded;
    };
    gboolean is_new_thread;
  };
} EmbSchedCue;

EmbSchedReader emb_sched_reader (const EmbEventType *type);

void emb_sched_cue_read (EmbSchedCue *self, const EmbSchedReader *reader, const EmbCursor *payload);

/* Of an interrupt that is entered. The text borrows from @payload, and is empty if there is no name. */
EmbCursor emb_sched_read_interrupt (const EmbSchedReader *reader, EmbCursor payload);
