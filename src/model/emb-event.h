/* One decoded event, as EmbSession::event lends it to a handler. Nothing in it outlives the call. */
#pragma once

#include "model/emb-model.h"

typedef enum
{
  EMB_EVENT_SAMPLE,
  EMB_EVENT_TRACE,
  EMB_EVENT_MMAP,
  EMB_EVENT_COMM,
  EMB_EVENT_FORK,
  EMB_EVENT_EXIT,
  EMB_EVENT_LOST,
  EMB_EVENT_READ,
  EMB_EVENT_THROTTLE,
  EMB_EVENT_SWITCH,
  EMB_EVENT_STAT,
  EMB_N_EVENT_KINDS
} EmbEventKind;

typedef struct
{
  EmbEventKind kind;
  const EmbModel
      *model;      /* as far as it has been read, this event included; the indexes below point into it */
  guint64 time_ns; /* 0 for what was so before the recording began; may be EMB_NO_TIME */
  guint16 cpu;     /* may be EMB_NO_CPU */
  gint32 pid, tid; /* may be EMB_NO_ID */

  union
  {
    struct
    { /* SAMPLE and TRACE */
      guint16 type;
      guint32 task;
      guint32 stack;
      guint64 period;
      EmbSpan span;
      EmbCursor payload;    /* the bytes of the span */
      EmbWakerKind context; /* whether it happened in an interrupt, if a text says so */
      gboolean is_repeat;   /* another instance of the trace records this kind of event too */
      /* Interns the frame of a kernel address in the payload. NULL for a text. */
      guint32 (*resolve) (gpointer reader, guint64 address);
      gpointer reader;
    } row;
    struct
    {
      guint64 start, size, offset;
      const char *path;
    } mmap;
    struct
    {
      const char *name;
      gboolean is_exec;
    } comm;
    struct
    { /* FORK and EXIT */
      gint32 pid, tid;
    } parent;
    struct
    {
      guint64 count;           /* 0 if unknown */
      gboolean is_overwritten; /* by a flight recorder */
    } lost;
    struct
    {
      guint16 type;
      guint64 value;
    } read;
    struct
    {
      guint16 type;
      gboolean begins;
    } throttle;
    struct
    {
      gboolean is_out;
      gboolean is_preempted;
      gint32 other_pid, other_tid; /* EMB_NO_ID unless the whole CPU was recorded */
    } context_switch;
    EmbReading stat;
  };
} EmbEvent;
