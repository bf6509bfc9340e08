/* Writes what was so before the recording began, which the kernel does not report: the machine, the kernel's
 * code, and the names and mappings of running processes. */
#pragma once

#include "record/emb-keeper.h"
#include "record/emb-setup.h"
#include "record/emb-system.h"

/* The features of the file. They go ahead of the data. */
void emb_census_describe_host (const EmbSetup *setup, EmbPerfWriter *writer);

/* Keeps kallsyms and the vDSO, and maps the kernel and its modules. @kallsyms may be NULL. */
void emb_census_add_kernel (const char *kallsyms, EmbLink *link, EmbKeeper *keeper, EmbPerfWriter *writer);

void emb_census_add_processes (const EmbIds *pids, EmbLink *link, EmbPerfWriter *writer);

/* Gives a thread @name or, if that is NULL, the name it has now. */
void emb_census_name_thread (gint32 pid, gint32 tid, const char *name, EmbPerfWriter *writer);

/* Ends a record as the kernel would. An @id of 0 is the first event's, and a time of 0 comes before all. */
void emb_census_close_record (EmbPerfWriter *writer, EmbPacker *body, guint64 time_ns, gint32 cpu,
                              guint64 id);
