#include "model/emb-row-writer.h"

#include "base/emb-parallel.h"
#include "model/emb-digest.h"

/* So many rows stay in the cache from one column to the next. */
#define HANDFUL 256

/* Where a column's value is in a row. Rows without one have a size of 0. */
typedef struct
{
  gsize offset, size;
} Member;

#define MEMBER(Type, name)                                                                                   \
  {                                                                                                          \
    offsetof (Type, name), sizeof ((Type *) NULL)->name                                                      \
  }

/* The costliest first, because the hands take turns at them. */
static const struct
{
  gsize offset;
  gboolean is_optional; /* it ends with the last row that needs it */
  Member loose, plain;
} columns[] = {
  { offsetof (EmbRows, time), FALSE, MEMBER (EmbLooseRow, time_ns), MEMBER (EmbPlainRow, time_ns) },
  { offsetof (EmbRows, payload), TRUE, MEMBER (EmbLooseRow, span), MEMBER (EmbPlainRow, span) },
  { offsetof (EmbRows, task), FALSE, MEMBER (EmbLooseRow, task), MEMBER (EmbPlainRow, actor) },
  { offsetof (EmbRows, stack), TRUE, MEMBER (EmbLooseRow, stack) },
  { offsetof (EmbRows, type), FALSE, MEMBER (EmbLooseRow, type), MEMBER (EmbPlainRow, type) },
  { offsetof (EmbRows, cpu), FALSE, MEMBER (EmbLooseRow, cpu), MEMBER (EmbPlainRow, cpu) },
  { offsetof (EmbRows, extra_period), TRUE, MEMBER (EmbLooseRow, extra_period) },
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
  const EmbActor *actors; /* if the values are indexes of these */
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
        out[i] = are_actors ? values.actors[get_value (&values, i, size)].task : get_value (&values, i, size);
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

static void
pack_column (Packing *self, guint index, const EmbParcel *parcel, gsize first, gsize first_row)
{
  const EmbDigest *digest = parcel->sender;
  EmbPacked *column = G_STRUCT_MEMBER_P (self->rows, columns[index].offset);
  Member member = digest != NULL ? columns[index].plain : columns[index].loose;
  gsize stride = digest != NULL ? sizeof (EmbPlainRow) : sizeof (EmbLooseRow);
  Values values = { (const guint8 *) parcel->items + first * stride + member.offset, member.size, stride,
                    member.size > 0 ? MIN (parcel->n_items - first, HANDFUL) : 0,
                    digest != NULL ? digest->actors.at : NULL };

  if (column == &self->rows->time && !follow_in_order (column, &values))
    self->is_out_of_order = TRUE;
  while (columns[index].is_optional && values.n > 0 && get_value (&values, values.n - 1, values.size) == 0)
    values.n--;
  if (values.n == 0)
    return;
  emb_packed_pad (column, first_row);
  if (digest != NULL && column == &self->rows->task)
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
emb_row_writer_settle (EmbRowWriter *self)
{
  emb_conveyor_drain (&self->conveyor);

  /* A stream cannot wait for ever for a late record, and a clock may step back. */
  if (self->packing->is_out_of_order)
    emb_rows_sort (self->packing->rows);
  self->packing->is_out_of_order = FALSE;
}
