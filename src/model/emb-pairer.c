#include "model/emb-pairer.h"

#include "model/emb-digest.h"

#define N_LEVELS (EMB_LEVEL_SOFT_INTERRUPT + 1)

typedef struct
{
  guint64 start_ns;
  guint32 name;
  guint16 cpu;
  guint8 ways; /* a bit for each value of `is_named` that has told of it; 0 unless it is open */
} Opening;

/* What is going on in one set. */
typedef struct __attribute__ ((aligned (EMB_CACHE_LINE))) EmbPairing
{
  Opening levels[N_LEVELS];
  guint64 last_ns;
  guint64 n_losses;
  guint16 cpu; /* whose lost events would affect it */
  EmbSliceKind kind;
} Pairing;

static inline void
close_level (const EmbPairer *self, gsize set, guint level, guint64 end_ns, gboolean is_cut)
{
  Opening *opening = &self->pairings.at[set]->levels[level];

  if (opening->ways != 0)
    emb_slice_set_add (&self->slices->sets.at[set], level, opening->start_ns, end_ns,
                       (EmbSlice){ opening->name, is_cut, opening->cpu });
  opening->ways = 0;
}

static G_NO_INLINE void
cut (const EmbPairer *self, gsize set, guint64 end_ns)
{
  for (guint level = 0; level < N_LEVELS; level++)
    close_level (self, set, level, end_ns, TRUE);
}

static inline void
cut_if_lost (const EmbPairer *self, gsize set)
{
  const Pairing *pairing = self->pairings.at[set];

  if (pairing->n_losses != emb_losses_count (self->losses, pairing->cpu))
    cut (self, set, pairing->last_ns);
}

static inline void
take_edge (const EmbPairer *self, const EmbEdge *edge, gsize set, guint32 name)
{
  Pairing *pairing = self->pairings.at[set];
  Opening *opening = &pairing->levels[edge->level];
  guint way = 1 << edge->is_named;

  cut_if_lost (self, set);
  if (edge->action == EMB_CUE_THREAD_EXIT)
    {
      cut (self, set, edge->time_ns);
      return;
    }
  if (edge->action == EMB_CUE_END || pairing->kind == EMB_SLICE_IDLE_STATE)
    close_level (self, set, edge->level, edge->time_ns, FALSE);
  if (edge->action == EMB_CUE_BEGIN && pairing->kind == EMB_SLICE_SYSTEM_CALL && opening->ways != 0
      && (opening->ways & way) == 0)
    {
      opening->ways |= way;
      if (edge->is_named)
        opening->name = name;
    }
  else if (edge->action == EMB_CUE_BEGIN)
    *opening = (Opening){ edge->time_ns, name, edge->cpu, way };

  pairing->last_ns = edge->time_ns;
  pairing->cpu = edge->cpu;
  pairing->n_losses = emb_losses_count (self->losses, edge->cpu);
}

static void
take_edges (const EmbParcel *parcel, guint hand, gpointer self)
{
  const EmbDigest *digest = parcel->sender;
  const EmbEdge *edges = parcel->items;

  for (const EmbEdge *edge = edges; edge < edges + parcel->n_items; edge++)
    take_edge (self, edge, digest != NULL ? digest->owners.at[edge->set].set : edge->set,
               digest != NULL && edge->action == EMB_CUE_BEGIN ? digest->names.at[edge->name].name
                                                               : edge->name);
}

void
emb_pairer_init (EmbPairer *self, EmbSlices *slices, const EmbLosses *losses, EmbWorkers *workers)
{
  *self = (EmbPairer){ emb_conveyor_new (workers, sizeof (EmbEdge), take_edges, self), slices, losses };
}

void
emb_pairer_clear (EmbPairer *self)
{
  emb_conveyor_clear (&self->edges);
  for (gsize i = 0; i < self->pairings.len; i++)
    g_aligned_free (self->pairings.at[i]);
  emb_column_clear (&self->pairings);
}

void
emb_pairer_add_set (EmbPairer *self, EmbSliceKind kind)
{
  Pairing *pairing = NULL;

  if (emb_slice_kind_is_paired (kind))
    *(pairing = g_aligned_alloc (1, sizeof *pairing, EMB_CACHE_LINE)) = (Pairing){ .kind = kind };
  emb_conveyor_guard (&self->edges, &self->pairings);
  emb_column_append (&self->pairings, pairing);
}

static gboolean
never_returns (const EmbPairer *self, const Opening *call)
{
  const char *name = call->ways != 0 ? self->slices->names.at[call->name] : "";

  return g_str_equal (name, "exit") || g_str_equal (name, "exit_group");
}

void
emb_pairer_finish_set (EmbPairer *self, gsize set, guint64 end_ns)
{
  const Pairing *pairing = self->pairings.at[set];

  cut_if_lost (self, set);
  cut (self, set,
       pairing->kind == EMB_SLICE_INTERRUPT
               || (pairing->kind == EMB_SLICE_SYSTEM_CALL && never_returns (self, &pairing->levels[0]))
           ? pairing->last_ns
           : end_ns);
}
