/* Reads from a trace event, binary or worded, what it means for slices and series. */
#pragma once

#include "model/emb-model.h"

typedef enum
{
  EMB_CUE_NONE,
  EMB_CUE_BEGIN,
  EMB_CUE_END,
  EMB_CUE_WHOLE, /* both at once: an instant, or a call with nothing inside it */
  EMB_CUE_FREQUENCY,
  EMB_CUE_COUNTER,
  EMB_CUE_THREAD_EXIT,
} EmbCueAction;

#define EMB_DEVICE_MINOR_BITS 20
#define EMB_MAX_CUE_FIELDS 5

typedef struct
{
  EmbCueAction action;
  EmbSliceKind kind;
  EmbCursor name; /* failed where a number stands for it */
  guint64
      number; /* of an interrupt, an idle state or a system call; a function's address; a request's bytes */
  guint64 owner;  /* the CPU, process or device, where that is not the event's own CPU or thread */
  guint64 cookie; /* tells overlapping slices apart */
  guint level;
  guint64 duration_ns; /* as the kernel measured it; EMB_NO_TIME if it does not say */
  guint64 returned_ns; /* of a call, on a clock of the tracer's own; 0 if it does not say */
  double value;
} EmbCue;

typedef struct EmbCueReader EmbCueReader;

struct EmbCueReader
{
  void (*read) (const EmbCueReader *self, const EmbCursor *payload,
                EmbCue *cue); /* NULL if the event is no cue */
  const EmbFormat *format;
  EmbCue blank; /* what all its events say */
  const EmbField *fields[EMB_MAX_CUE_FIELDS];
};

/* @format may be NULL. */
EmbCueReader emb_cue_reader (const EmbFormat *format);

/* Whether all that its events tell is that a system call ends, or that the one with the number in the first
 * field begins. */
gboolean emb_cue_reader_has_call_numbers (const EmbCueReader *self);

/* The cue borrows from @payload. */
static inline void
emb_cue_read (const EmbCueReader *self, const EmbCursor *payload, EmbCue *cue)
{
  *cue = self->blank;
  self->read (self, payload, cue);
}
