/* Limits on untrusted input. docs/formats.md lists them for users. */
#pragma once

#define EMB_MIB ((guint64) 1024 * 1024)

#define EMB_MAX_CPUS 16384
#define EMB_MAX_EVENT_TYPES 65535
#define EMB_MAX_EVENT_IDS 16000000U
#define EMB_MAX_ROWS 2000000000U
#define EMB_MAX_STACK_DEPTH 8192

#define EMB_MAX_SECTION_SIZE (256 * EMB_MIB)
#define EMB_MAX_CHUNK_SIZE (128 * EMB_MIB)
#define EMB_MAX_LINE_SIZE (4 * EMB_MIB)
#define EMB_MAX_PAGE_SIZE (8 * EMB_MIB)

/* Compressed input may yield this many bytes and records for each of its own bytes, on top of a first
 * allowance. Recordings with stack copies expand about 200-fold; a record costs several bytes. */
#define EMB_MAX_EXPANSION 4000
#define EMB_EXPANSION_ALLOWANCE (64 * EMB_MIB)
#define EMB_MAX_RECORDS_PER_BYTE 4
#define EMB_RECORD_ALLOWANCE 1000000
