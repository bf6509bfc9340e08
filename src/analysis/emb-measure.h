/* What a flame graph can weigh, besides the rows of an event. */
#pragma once

#include <gio/gio.h>

#include "analysis/emb-selection.h"

/* The values of EmbSelection.measure. */
typedef enum
{
  EMB_MEASURE_ROWS,    /* the periods of the selected event; the functions below do not take it */
  EMB_MEASURE_OFF_CPU, /* from leaving the CPU until running again, by the stack that left */
  EMB_MEASURE_WALL,    /* that, and the running time shared out among each thread's samples */
  EMB_MEASURE_CALLS,   /* time in the calls that function_graph traced */
  EMB_MEASURE_ALLOCATED,
  EMB_MEASURE_UNFREED,
  EMB_MEASURE_PAGES,
  EMB_MEASURE_LOCK_WAIT,
  EMB_N_MEASURES
} EmbMeasure;

/* Whether the recording has stacks to weigh in this way. Quick. It may hold where no row has a stack. */
gboolean emb_measure_applies (EmbMeasure measure, const EmbModel *model);

/* The measure to open the recording on. */
EmbMeasure emb_measure_get_default (const EmbModel *model);

/* Makes @measure that of @selection, as the window offers it: where the recording has kernel threads with
 * nothing to do, their sleeps would drown all others. */
void emb_selection_choose_measure (EmbSelection *selection, EmbMeasure measure, const EmbModel *model);

/* For people: "Off-CPU Time". */
const char *emb_measure_get_title (EmbMeasure measure);

/* A stand-in with the unit and the name on the command line, "off-cpu", for analysis/emb-describe.h. */
const EmbEventType *emb_measure_get_type (EmbMeasure measure);

typedef void (*EmbMeasureFunc) (guint32 task, guint16 cpu, guint32 stack, guint64 weight, gpointer data);

/* Calls @func for each selected wait, allocation or the like. The selection's event and stack filters are
 * left to the caller. */
void emb_measure_visit (EmbMeasure measure, const EmbModel *model, const EmbSelection *selection,
                        EmbMeasureFunc func, gpointer data, GCancellable *cancellable);
