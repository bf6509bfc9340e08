#include "export/emb-memory-sheet.h"

#include <glib/gi18n.h>

#include "analysis/emb-describe.h"
#include "base/emb-map.h"
#include "base/emb-text.h"

typedef struct
{
  EmbModel *model;
  EmbMemoryBy by;
  EmbMemory memory;
  guint64 most_given;
} Data;

/* Slabs and pages have the same columns, under their own names. */
enum
{
  PLACE,
  SYMBOL,
  ADDRESS_OR_ORDER,
  ALLOCATIONS,
  REQUESTED,
  GIVEN,
  WASTE_OR_FAILURES,
  UNFREED,
  N_UNFREED,
  CROSS_CPU,
  N_COLUMNS
};

#define COMMON_COLUMNS                                                                                       \
  [SYMBOL] = { "symbol" }, [ALLOCATIONS] = { "allocations", N_ ("Allocations"), EMB_AS_COUNT },              \
  [N_UNFREED] = { "unfreed_allocations" },                                                                   \
  [CROSS_CPU] = { "cross_cpu_frees", N_ ("Cross-CPU"), EMB_AS_COUNT,                                         \
                  .tip = N_ ("Allocations that were freed on another CPU") }

static const EmbSheetColumn slab_columns[N_COLUMNS + 1] = {
  COMMON_COLUMNS,
  [PLACE] = { NULL, N_ ("Call Site"), .expands = TRUE },
  [ADDRESS_OR_ORDER] = { "call_site" },
  [REQUESTED] = { "bytes_requested", N_ ("Asked"), EMB_AS_BYTES },
  [GIVEN] = { "bytes_allocated", N_ ("Given"), EMB_AS_BYTES },
  [WASTE_OR_FAILURES] = { "fragmentation", N_ ("Wasted"), EMB_AS_SHARE,
                          .tip = N_ ("Fragmentation: the share of the given bytes that was not asked for") },
  [UNFREED] = { "unfreed_bytes", N_ ("Not Freed"), EMB_AS_BYTES,
                .tip = N_ ("Still allocated at the end of the selected range") },
};

static const EmbSheetColumn page_columns[N_COLUMNS + 1] = {
  COMMON_COLUMNS,
  [PLACE] = { NULL, N_ ("Caller"), .expands = TRUE },
  [ADDRESS_OR_ORDER] = { "order", N_ ("Order"), EMB_AS_ID,
                         .tip = N_ ("An allocation of order n has 2ⁿ pages") },
  [REQUESTED] = { "pages_each" },
  [GIVEN] = { "pages", N_ ("Pages"), EMB_AS_COUNT },
  [WASTE_OR_FAILURES] = { "failures", N_ ("Failures"), EMB_AS_COUNT },
  [UNFREED] = { "unfreed_pages", N_ ("Not Freed"), EMB_AS_COUNT,
                .tip = N_ ("Pages still allocated at the end of the selected range") },
};

static char *
dup_address (const EmbCallSite *site)
{
  return site->address != 0 ? g_strdup_printf ("0x%" G_GINT64_MODIFIER "x", site->address)
                            : g_strdup (site->wording);
}

static char *
describe_place (const Data *self, const EmbMemoryUse *use)
{
  const EmbCallSite *site = &self->model->resources.sites.at[use->site];
  const EmbFunction *function = &self->model->names.functions.at[use->function];

  if (self->by == EMB_MEMORY_BY_ORDER)
    return g_strdup_printf (ngettext ("%u page", "%u pages", 1U << use->order), 1U << use->order);
  if (self->by == EMB_MEMORY_BY_PAGE_CALLER)
    return g_strdup (function->label != NULL ? function->label : _ ("[no stack]"));
  if (site->wording != NULL || function->name == NULL)
    return site->wording != NULL ? g_strdup (site->wording) : dup_address (site);
  /* The end of the address tells a function's sites apart. */
  return g_strdup_printf ("%s  …%03x", function->label, (guint) (site->address & 0xfff));
}

static void
get_cell (gpointer data, guint32 row, guint column, EmbCell *cell)
{
  const Data *self = data;
  const EmbMemoryUse *use = &self->memory.uses.at[row];
  gboolean is_slab = self->by == EMB_MEMORY_BY_SITE;
  const guint64 counts[N_COLUMNS] = {
    [ADDRESS_OR_ORDER] = use->order,
    [ALLOCATIONS] = use->n_allocations,
    [REQUESTED] = is_slab ? use->requested : 1U << use->order,
    [GIVEN] = use->given,
    [WASTE_OR_FAILURES] = use->n_failures,
    [UNFREED] = use->unfreed,
    [N_UNFREED] = use->n_unfreed,
    [CROSS_CPU] = use->n_cross_cpu_frees,
  };

  if (column == PLACE)
    emb_cell_take_text (cell, describe_place (self, use));
  else if (column == SYMBOL)
    emb_cell_set_text (cell, self->model->names.functions.at[use->function].name);
  else if (column == ADDRESS_OR_ORDER && is_slab)
    emb_cell_take_text (cell, dup_address (&self->model->resources.sites.at[use->site]));
  else if (column == WASTE_OR_FAILURES && is_slab)
    emb_cell_set_double (cell,
                         use->given > use->requested ? 1 - (double) use->requested / (double) use->given : 0);
  else
    emb_cell_set_uint (cell, counts[column]);

  if (column == GIVEN)
    cell->bar = (double) use->given / (double) MAX (self->most_given, 1);
  if (column > ADDRESS_OR_ORDER && (cell->kind == EMB_CELL_UINT ? cell->natural == 0 : cell->real == 0))
    cell->tone = EMB_TONE_DIM;
}

static guint64
get_id (gpointer data, guint32 row)
{
  const Data *self = data;
  const EmbMemoryUse *use = &self->memory.uses.at[row];

  return self->by == EMB_MEMORY_BY_SITE ? use->site : emb_pair (use->function, use->order);
}

static void
free_data (gpointer data)
{
  Data *self = data;

  emb_memory_clear (&self->memory);
  emb_model_unref (self->model);
  g_free (self);
}

EmbSheet *
emb_memory_sheet_new (EmbModel *model, const EmbSelection *selection, EmbMemoryBy by,
                      GCancellable *cancellable)
{
  static const EmbSheetFuncs funcs = { get_cell, free_data, get_id };
  Data self = { emb_model_ref (model), by, emb_memory (model, selection, by, cancellable) };
  EmbSheetColumn columns[N_COLUMNS + 1];

  memcpy (columns, by == EMB_MEMORY_BY_SITE ? slab_columns : page_columns, sizeof columns);
  if (by == EMB_MEMORY_BY_ORDER)
    columns[PLACE].title = N_ ("Size");
  for (gsize i = 0; i < self.memory.uses.len; i++)
    self.most_given = MAX (self.most_given, self.memory.uses.at[i].given);
  return emb_sheet_new (columns, self.memory.uses.len, &funcs, g_memdup2 (&self, sizeof self));
}

const EmbMemory *
emb_memory_sheet_get_memory (const EmbSheet *sheet)
{
  return &((const Data *) sheet->data)->memory;
}

char *
emb_memory_sheet_summarize (const EmbSheet *sheet)
{
  const Data *self = sheet->data;
  const EmbMemoryUse *total = &self->memory.total;
  EmbEventType unit = { .unit = self->by == EMB_MEMORY_BY_SITE ? EMB_UNIT_BYTES : EMB_UNIT_EVENTS };
  g_autofree char *given = emb_describe_period (&unit, total->given);
  g_autofree char *unfreed = emb_describe_period (&unit, total->unfreed);
  g_autofree char *waste = emb_text_percent ((double) (total->given - MIN (total->requested, total->given)),
                                             (double) total->given);

  if (self->by == EMB_MEMORY_BY_SITE)
    return g_strdup_printf (_ ("%s given, %s wasted, %s not freed"), given, waste, unfreed);
  return g_strdup_printf (ngettext ("%s page, %s not freed", "%s pages, %s not freed", total->given), given,
                          unfreed);
}
