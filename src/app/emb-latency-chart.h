/* A histogram of scheduling latencies, with a button that leads to the longest. */
#pragma once

#include <gtk/gtk.h>

#include "analysis/emb-schedule.h"
#include "app/emb-document.h"

#define EMB_TYPE_LATENCY_CHART (emb_latency_chart_get_type ())
G_DECLARE_FINAL_TYPE (EmbLatencyChart, emb_latency_chart, EMB, LATENCY_CHART, GtkBox)

/* @document must outlive the chart's use. */
GtkWidget *emb_latency_chart_new (EmbDocument *document);

/* @thread is NULL for all of them. The axis is that of @all, so that threads can be compared. */
void emb_latency_chart_set (EmbLatencyChart *self, const char *thread, const EmbLatency *latency,
                            const EmbLatency *all);

void emb_latency_chart_go_to_longest (EmbLatencyChart *self);
