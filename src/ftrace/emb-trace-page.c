#include "ftrace/emb-trace-page.h"

#include <kbuffer.h>

#define DELTA_BITS 27
#define LOW_BITS ((1U << DELTA_BITS) - 1)
#define COMMIT_LOST (1U << 31)
#define COMMIT_LOST_STORED (1U << 30)

typedef enum
{
  ENTRY_SOUND,
  ENTRY_END,
  ENTRY_CUT,
  ENTRY_DAMAGED
} EntryState;

static EntryState
step_over_entry (EmbCursor *events, guint64 *stamp)
{
  guint32 word = emb_cursor_u32 (events);
  guint type = events->big_endian ? word >> DELTA_BITS : word & 31;
  guint64 delta = events->big_endian ? word & LOW_BITS : word >> 5;

  if (type == KBUFFER_TYPE_PADDING && delta == 0)
    return ENTRY_END;

  if (type >= KBUFFER_TYPE_TIME_EXTEND)
    {
      delta += (guint64) emb_cursor_u32 (events) << DELTA_BITS;
      if (type == KBUFFER_TYPE_TIME_STAMP)
        *stamp &= G_MAXUINT64 << (32 + DELTA_BITS);
    }
  else if (type == 0 || type == KBUFFER_TYPE_PADDING)
    {
      guint64 length = emb_cursor_u32 (events);

      if (!events->failed && (length < 4 || (type != 0 && length % 4 != 0)))
        return ENTRY_DAMAGED;
      emb_cursor_skip (events, (length - 1) & ~(guint64) 3);
    }
  else
    emb_cursor_take (events, type, 4);

  *stamp += delta;
  return events->failed ? ENTRY_CUT : ENTRY_SOUND;
}

EmbTracePage
emb_trace_page_check (EmbCursor bytes, gsize page_size, guint long_size)
{
  EmbTracePage page = { .first_stamp = emb_cursor_u64 (&bytes) };
  guint64 commit = emb_cursor_uint (&bytes, long_size);
  gsize size = commit & LOW_BITS;
  gsize previous_size = 0;
  gboolean is_cut = size > bytes.left;
  guint64 stamp = page.last_stamp = page.first_stamp;
  EntryState state = ENTRY_SOUND;
  EmbCursor events;

  if (bytes.failed)
    return page;
  if (size > page_size - 8 - long_size || page.first_stamp == 0)
    {
      page.damaged_size = page_size;
      return page;
    }

  events = emb_cursor_slice (&bytes, MIN (size, bytes.left));
  page.follows_loss = (commit & COMMIT_LOST) != 0;
  if (page.follows_loss && (commit & COMMIT_LOST_STORED) != 0)
    page.n_lost = emb_cursor_uint (&bytes, long_size);

  for (const guint8 *start = events.at;
       events.left > 0 && (state = step_over_entry (&events, &stamp)) == ENTRY_SOUND;)
    {
      __builtin_prefetch (events.at + 512);
      previous_size = page.sound_size;
      page.sound_size = events.at - start;
      page.last_stamp = stamp;
    }

  if (state == ENTRY_DAMAGED || (state == ENTRY_CUT && !is_cut))
    {
      /* The damage probably began inside the entry before the one where it showed. */
      page.sound_size = previous_size;
      page.damaged_size = size - previous_size;
    }
  return page;
}

void
emb_trace_page_seal (const EmbTracePage *self, guint8 *bytes, gboolean big_endian, guint long_size)
{
  for (guint i = 0; i < long_size; i++)
    bytes[8 + (big_endian ? long_size - 1 - i : i)] = (guint64) self->sound_size >> (8 * i);
}
