#include "export/emb-event-sheet.h"

#include <glib/gi18n.h>

#include "analysis/emb-describe.h"
#include "model/emb-payloads.h"

#define SECOND_NS 1000000000

enum
{
  COLUMN_TIME,
  COLUMN_CPU,
  COLUMN_THREAD,
  COLUMN_TID,
  COLUMN_EVENT,
  COLUMN_DETAILS,
};

typedef struct
{
  EmbEventList *list;
  GMutex lock; /* of the payloads */
  EmbPayloads *payloads;
} Events;

char *
emb_describe_event_time (const EmbModel *model, guint64 time_ns)
{
  guint64 since_ns = time_ns - model->start_ns;

  /* Translators: a moment in seconds, with nine decimals. */
  return time_ns != EMB_NO_TIME ? g_strdup_printf (_ ("%lu.%09lu s"), (gulong) (since_ns / SECOND_NS),
                                                   (gulong) (since_ns % SECOND_NS))
                                : NULL;
}

/* A trace event's wording, or else the function that a sample is in. */
static char *
describe_details (Events *self, gsize row)
{
  const EmbModel *model = self->list->model;
  const EmbNames *names = &model->names;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  EmbCursor payload = emb_payloads_get (self->payloads, row);
  guint32 path = names->path_of_stack.at[emb_rows_get_stack (&model->rows, row)];

  if (payload.left > 0)
    return emb_describe_payload (model->types.at[emb_rows_get_type (&model->rows, row)].format, payload);
  return path != 0 ? g_strdup (names->functions.at[names->paths.at[path].function].short_label) : NULL;
}

static void
get_cell (gpointer data, guint32 position, guint column, EmbCell *cell)
{
  Events *self = data;
  const EmbModel *model = self->list->model;
  gsize row = emb_event_list_get_row (self->list, position);
  const EmbTask *task = &model->tasks.at[emb_rows_get_task (&model->rows, row)];
  const EmbEventType *type = &model->types.at[emb_rows_get_type (&model->rows, row)];

  if (column == COLUMN_TIME && emb_rows_get_time (&model->rows, row) != EMB_NO_TIME)
    {
      emb_cell_set_uint (cell, emb_rows_get_time (&model->rows, row));
      cell->label =
          cell->wants_label ? emb_describe_event_time (model, emb_rows_get_time (&model->rows, row)) : NULL;
    }
  else if (column == COLUMN_CPU && emb_rows_get_cpu (&model->rows, row) != EMB_NO_CPU)
    emb_cell_set_uint (cell, emb_rows_get_cpu (&model->rows, row));
  else if (column == COLUMN_THREAD)
    emb_cell_set_text (cell, task->comm);
  else if (column == COLUMN_TID && task->tid != EMB_NO_ID)
    emb_cell_set_int (cell, task->tid);
  else if (column == COLUMN_EVENT)
    {
      emb_cell_set_text (cell, type->name);
      cell->label = cell->wants_label && type->format != NULL ? g_strdup (type->format->name) : NULL;
    }
  else if (column == COLUMN_DETAILS)
    emb_cell_take_text (cell, describe_details (self, row));
}

static void
events_free (gpointer data)
{
  Events *self = data;

  emb_payloads_free (self->payloads);
  emb_event_list_unref (self->list);
  g_mutex_clear (&self->lock);
  g_free (self);
}

static guint64
get_id (gpointer data, guint32 position)
{
  return emb_event_list_get_row (((Events *) data)->list, position);
}

EmbSheet *
emb_event_sheet_new (EmbEventList *list)
{
  static const EmbSheetFuncs funcs = { get_cell, events_free, get_id };
  static const EmbSheetColumn columns[] = {
    [COLUMN_TIME] = { "time_ns", N_ ("Time"), EMB_AS_ID, 13, .tip = N_ ("Since the recording began") },
    [COLUMN_CPU] = { "cpu", N_ ("CPU"), EMB_AS_ID, 4 },
    [COLUMN_THREAD] = { "comm", N_ ("Thread"), EMB_AS_TEXT, 11 },
    [COLUMN_TID] = { "tid", N_ ("TID"), EMB_AS_ID, 7 },
    [COLUMN_EVENT] = { "event", N_ ("Event"), EMB_AS_TEXT, 15 },
    [COLUMN_DETAILS] = { "text", N_ ("Details"), EMB_AS_TEXT, .expands = TRUE },
    { 0 },
  };
  Events *self = g_new0 (Events, 1);

  self->list = emb_event_list_ref (list);
  self->payloads = emb_payloads_new (list->model);
  g_mutex_init (&self->lock);
  return emb_sheet_new (columns, list->n_events, &funcs, self);
}

const EmbEventList *
emb_event_sheet_get_list (const EmbSheet *self)
{
  return ((const Events *) self->data)->list;
}
