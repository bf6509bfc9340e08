#include "cli/emb-cli-tables.h"

#include <glib/gi18n.h>

#include "export/emb-memory-sheet.h"

static char *by_option;

static gboolean
run (EmbCli *cli, GError **error)
{
  static const char *const choices[] = { "site", "order", "page-caller", NULL };
  gint by = emb_cli_choose ("--by", by_option, choices, error);

  if (by < 0 || !emb_cli_load (cli, error))
    return FALSE;
  if (by_option == NULL && !cli->model->resources.has.slabs && cli->model->resources.has.pages)
    by = EMB_MEMORY_BY_PAGE_CALLER;
  if (!emb_cli_require (cli, by == EMB_MEMORY_BY_SITE ? EMB_MEASURE_ALLOCATED : EMB_MEASURE_PAGES,
                        EMB_NOTE_REMARK, error))
    return FALSE;
  emb_cli_print_sheet (cli, emb_memory_sheet_new (cli->model, &cli->selection, by, NULL));
  return TRUE;
}

static const GOptionEntry entries[] = {
  { "by", 0, 0, G_OPTION_ARG_STRING, &by_option,
    N_ ("List slab allocations by call site (the default), or pages by order or by caller"),
    "site|order|page-caller" },
  G_OPTION_ENTRY_NULL,
};

const EmbCommand emb_command_kmem = {
  "kmem",
  N_ ("List the kernel’s memory allocations"),
  "kmem perf.data --by=order",
  EMB_CLI_FORMAT | EMB_CLI_SELECTION,
  entries,
  run,
};
