#include "model/emb-row-writer.h"

#include "base/emb-parallel.h"
#include "model/emb-digest.h"

/* So many rows stay in the cache from one column to the next. */
#define HANDFUL 256

/* The forms that rows come in. */
enum
{
  FORM_PLAIN,  /* a digest's cargo */
  FORM_SAMPLE, /* sent by a spell's actors */
  FORM_LOOSE,  /* added one by one */
  N_FORMS
};

/* Where a column's value is in a row. Rows without one have a size of 0. */
typedef struct
{
  gsize offset, size;
  gsize actor_offset, actor_size; /* if that is the index of an actor, which has the value as a guint32 */
} Member;

#define PLACE(Type, name) offsetof (Type, name), sizeof ((Type *) NULL)->name
#define LOOSE(name) [FORM_LOOSE] = { PLACE (EmbLooseRow, name) }
#define PLAIN(name) [FORM_PLAIN] = { PLACE (EmbPlainRow, name) }
#define SAMPLE(name) [FORM_SAMPLE] = { PLACE (EmbSampleRow, name) }
#define PLAIN_ACTOR(name)                                                                                    \
  [FORM_PLAIN] = { PLACE (EmbPlainRow, actor), offsetof (EmbActor, name), sizeof (EmbActor) }
#define SAMPLE_ACTOR(name)                                                                                   \
  [FORM_SAMPLE] = { PLACE (EmbSampleRow, actor), offsetof (EmbSampleActor, name), sizeof (EmbSampleActor) }

static const gsize row_sizes[N_FORMS] = { sizeof (EmbPlainRow), sizeof (EmbSampleRow), sizeof (EmbLooseRow) };

/* The costliest first, because the hands take turns at them. */
static const struct
{
  gsize offset;
  gboolean is_optional; /* it ends with the last row that needs it */
  Member members[N_FORMS];
} columns[] = {
  { offsetof (EmbRows, time), FALSE, { LOOSE (time_ns), PLAIN (time_ns), SAMPLE (time_ns) } },
  { offsetof (EmbRows, payload), TRUE, { LOOSE (span), PLAIN (span) } },
  { offsetof (EmbRows, task), FALSE, { LOOSE (task), PLAIN_ACTOR (task), SAMPLE_ACTOR (task) } },
  { offsetof (EmbRows, stack), TRUE, { LOOSE (stack), SAMPLE (stack) } },
  { offsetof (EmbRows, type), FALSE, { LOOSE (type), PLAIN (type), SAMPLE_ACTOR (type) } },
  { offsetof (EmbRows, cpu), FALSE, { LOOSE (cpu), PLAIN (cpu), SAMPLE_ACTOR (cpu) } },
  { offsetof (EmbRows, extra_period), TRUE, { LOOSE (extra_period), SAMPLE (extra_period) } },
};

#define N_COLUMNS G_N_ELEMENTS (columns)

typedef struct EmbRowPacking
{
  EmbRows *rows;
  guint n_hands;
  gsize n_rows[N_COLUMNS]; /* by hand */
  gboolean is_out_of_order;
} Packing;

/* One member of some rows. */
typedef struct
{
  const guint8 *at;
  gsize size, stride, n;

  /* If the values are indexes of actors: the first one's member */
  const guint8 *actors;
  gsize actor_size;
} Values;

static inline G_ALWAYS_INLINE guint64
get_value (const Values *self, gsize i, gsize size)
{
  return emb_load (self->at + i * self->stride, size, G_BYTE_ORDER == G_BIG_ENDIAN);
}

static inline G_ALWAYS_INLINE void
append_values (EmbPacked *column, Values values, gsize size, gboolean are_actors)
{
  for (gsize n; (n = values.n) > 0; values.n -= n, values.at += n * values.stride)
    {
      guint64 *out = emb_packed_add (column, &n);

#pragma GCC unroll 8
      for (gsize i = 0; i < n; i++)
        out[i] = are_actors
                     ? *(const guint32 *) (values.actors + get_value (&values, i, size) * values.actor_size)
                     : get_value (&values, i, size);
    }
}

static gboolean
follow_in_order (const EmbPacked *column, const Values *times)
{
  guint64 last_ns = column->len > 0 ? emb_packed_last (column) : 0;
  gboolean is_in_order = TRUE;

  for (gsize i = 0; i < times->n; last_ns = get_value (times, i++, 8))
    is_in_order &= get_value (times, i, 8) >= last_ns;
  return is_in_order;
}

static Values
get_values (const EmbParcel *parcel, gsize first, guint column)
{
  guint form = parcel->sender != NULL ? parcel->kind : FORM_LOOSE;
  Member member = columns[column].members[form];
  Values values = { (const guint8 *) parcel->items + first * row_sizes[form] + member.offset, member.size,
                    row_sizes[form], member.size > 0 ? MIN (parcel->n_items - first, HANDFUL) : 0,
                    .actor_size = member.actor_size };

  if (member.actor_size > 0)
    {
      gconstpointer actors =
          form == FORM_PLAIN ? ((const EmbDigest *) parcel->sender)->actors.at : parcel->sender;

      values.actors = (const guint8 *) actors + member.actor_offset;
    }
  return values;
}

static void
pack_column (Packing *self, guint index, const EmbParcel *parcel, gsize first, gsize first_row)
{
  EmbPacked *column = G_STRUCT_MEMBER_P (self->rows, columns[index].offset);
  Values values = get_values (parcel, first, index);

  if (column == &self->rows->time && !follow_in_order (column, &values))
    self->is_out_of_order = TRUE;
  while (columns[index].is_optional && values.n > 0 && get_value (&values, values.n - 1, values.size) == 0)
    values.n--;
  if (values.n == 0)
    return;
  emb_packed_pad (column, first_row);
  if (values.actors != NULL)
    append_values (column, values, 4, TRUE);
  else if (values.size == 8)
    append_values (column, values, 8, FALSE);
  else if (values.size == 4)
    append_values (column, values, 4, FALSE);
  else
    append_values (column, values, 2, FALSE);
}

static void
pack (const EmbParcel *parcel, guint hand, gpointer data)
{
  Packing *self = data;

  for (gsize first = 0; first < parcel->n_items; first += HANDFUL)
    for (guint index = hand; index < N_COLUMNS; index += self->n_hands)
      pack_column (self, index, parcel, first, self->n_rows[hand] + first);
  self->n_rows[hand] += parcel->n_items;
}

void
emb_row_writer_init (EmbRowWriter *self, EmbRows *rows, EmbWorkers *workers)
{
  /* Each hand reads all rows, so there are no more than keep up with the other cores. */
  guint n_hands = CLAMP (emb_get_n_workers () / 2, 1, N_COLUMNS);

  self->packing = g_memdup2 (&(Packing){ rows, n_hands }, sizeof (Packing));
  self->conveyor = emb_conveyor_new_shared (workers, sizeof (EmbLooseRow), n_hands, pack, self->packing);
}

void
emb_row_writer_clear (EmbRowWriter *self)
{
  emb_conveyor_clear (&self->conveyor);
  g_free (self->packing);
}

void
emb_row_writer_add_samples (EmbRowWriter *self, const EmbSampleSpell *spell)
{
  emb_conveyor_add_parcel (&self->conveyor, 0,
                           (EmbParcel){ spell->rows, spell->n_rows, spell->actors, FORM_SAMPLE });
}

void
emb_row_writer_settle (EmbRowWriter *self)
{
  emb_conveyor_drain (&self->conveyor);

  /* A stream cannot wait for ever for a late record, and a clock may step back. */
  if (self->packing->is_out_of_order)
    emb_rows_sort (self->packing->rows);
  self->packing->is_out_of_order = FALSE;
}
