#pragma once

#include "symbols/emb-finder.h"

typedef enum
{
  EMB_DOWNLOAD_DEBUG_INFO,
  EMB_DOWNLOAD_EXECUTABLE
} EmbDownload;

/* The servers in DEBUGINFOD_URLS, or NULL if there are none. */
const char *emb_debuginfod_get_servers (void);

/* Puts @servers there, or for NULL what was there at first. The first call must come before other threads
 * read the environment. */
void emb_debuginfod_set_servers (const char *servers);

/* Keeps those servers from a program that @launcher starts. */
void emb_debuginfod_restore_servers (GSubprocessLauncher *launcher);

char *emb_debuginfod_dup_cache_folder (void);

/* Returns the path of the file in libdebuginfod's cache, or NULL. @name is for the progress report. */
char *emb_debuginfod_fetch (const EmbFinder *finder, EmbDownload kind, const char *build_id,
                            const char *name);

/* The same for the source file that the binary with @build_id has at @path. */
char *emb_debuginfod_fetch_source (const EmbFinder *finder, const char *build_id, const char *path);
