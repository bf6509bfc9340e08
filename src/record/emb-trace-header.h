/* Packs the kernel's description of its events, as trace.dat version 6 and perf.data's tracing data hold it.
 */
#pragma once

#include "base/emb-packer.h"
#include "record/emb-event-spec.h"

/* Covers the tracepoints among @events. @kallsyms may be NULL. */
void emb_trace_header_pack (EmbPacker *packer, const char *version, const EmbEventSpecs *events,
                            const char *kallsyms, EmbLink *link);

/* Follows that. @names, which may be NULL, is the text EMB_KERNEL_COMMANDS. */
void emb_trace_header_pack_names (EmbPacker *packer, const char *names);

/* Follows those in a trace.dat, up to where the pages begin. @sizes holds their bytes for each CPU. */
void emb_trace_header_pack_cpus (EmbPacker *packer, const EmbColumn64 *sizes, gboolean overwrites,
                                 EmbLink *link);
