/* Each thread's states, its switches, or its latencies beside their histogram. */
#include <glib/gi18n.h>

#include "analysis/emb-describe.h"
#include "app/emb-latency-chart.h"
#include "app/emb-sheet-page.h"
#include "base/emb-text.h"
#include "export/emb-schedule-sheet.h"

enum
{
  MODE_STATES,
  MODE_LATENCY,
  MODE_SWITCHES
};

static const EmbScheduleParts parts[] = { EMB_SCHEDULE_STATES, EMB_SCHEDULE_LATENCY, EMB_SCHEDULE_SWITCHES };

static EmbSheet *
make (EmbAnswer *answer, guint mode, gboolean with_preemptions, GCancellable *cancellable)
{
  return emb_schedule_sheet_new (answer->question.model, &answer->question.selection, with_preemptions,
                                 parts[mode], cancellable);
}

static const EmbTask *
get_task (EmbSheet *sheet, guint32 row)
{
  const EmbModel *model = emb_schedule_sheet_get_model (sheet);

  return &model->tasks.at
              [model->threads.all.at[emb_schedule_sheet_get_schedule (sheet)->threads.at[row].thread].task];
}

static EmbLatencyChart *
update_chart (EmbSheetPage *page, EmbSheet *sheet, guint32 row)
{
  EmbLatencyChart *chart = EMB_LATENCY_CHART (emb_sheet_page_get_aside (page));
  const EmbSchedule *schedule = emb_schedule_sheet_get_schedule (sheet);
  g_autofree char *thread = row != EMB_NO_ROW ? emb_describe_task (get_task (sheet, row)) : NULL;

  gtk_widget_set_visible (GTK_WIDGET (chart), emb_sheet_page_get_mode (page) == MODE_LATENCY);
  emb_latency_chart_set (chart, thread,
                         row != EMB_NO_ROW ? &schedule->threads.at[row].latency : &schedule->latency,
                         &schedule->latency);
  return chart;
}

static char *
show (EmbSheetPage *page, EmbSheet *sheet)
{
  EmbTableView *table = emb_sheet_page_get_table (page);
  const EmbSchedule *schedule = emb_schedule_sheet_get_schedule (sheet);
  const EmbLatency *latency = &schedule->latency;
  g_autofree char *count = emb_text_exact (sheet->n_rows);
  g_autofree char *mean = emb_text_duration ((double) latency->total_ns / (double) MAX (latency->count, 1));
  g_autofree char *p99 = emb_text_duration ((double) latency->p99_ns);

  update_chart (page, sheet,
                emb_table_view_get_sheet (table) == sheet ? emb_table_view_get_selected (table) : EMB_NO_ROW);
  if (emb_sheet_page_get_mode (page) != MODE_LATENCY)
    return g_strdup_printf (ngettext ("%s thread", "%s threads", sheet->n_rows), count);
  if (!emb_schedule_sheet_get_model (sheet)->threads.has_wake_ups)
    return g_strdup (_ ("Wake-ups were not recorded, so only preemptions count"));
  return latency->count > 0 ? g_strdup_printf (_ ("Wait for a CPU: mean %s, p99 %s"), mean, p99)
                            : g_strdup (_ ("No thread was seen to wait for a CPU"));
}

static void
select_row (EmbSheetPage *page, EmbSheet *sheet, guint32 row)
{
  EmbLatencyChart *chart = update_chart (page, sheet, row);

  if (emb_sheet_page_get_mode (page) == MODE_LATENCY)
    emb_latency_chart_go_to_longest (chart);
}

static void
activate_row (EmbSheetPage *page, EmbSheet *sheet, guint32 row)
{
  emb_document_toggle_thread (emb_sheet_page_get_document (page), get_task (sheet, row)->tid);
}

static const EmbSheetPageKind kind = {
  N_ ("Threads"),
  N_ ("No thread lived in the selection."),
  { { N_ ("States"), EMB_MEASURE_WALL }, { N_ ("Latency"), .has_option = TRUE }, { N_ ("Switches") } },
  N_ ("Preemptions"),
  N_ ("Count the delays after being preempted, and not only those after waking up"),
  TRUE,
  make,
  show,
  select_row,
  activate_row,
};

static gboolean
applies (const EmbAnswer *answer)
{
  return answer->question.model->threads.all.len > 0;
}

static GtkWidget *
create (EmbDocument *document)
{
  GtkWidget *page = emb_sheet_page_new (document, &kind), *chart = emb_latency_chart_new (document);

  gtk_widget_set_visible (chart, FALSE);
  emb_sheet_page_set_aside (EMB_SHEET_PAGE (page), chart);
  return page;
}

const EmbViewKind emb_view_sched = { "sched", N_ ("Scheduler"), applies, create, emb_sheet_page_search };
