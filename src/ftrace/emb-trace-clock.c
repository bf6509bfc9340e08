#include "ftrace/emb-trace-clock.h"

#include "base/emb-limits.h"

void
emb_trace_clock_clear (EmbTraceClock *self)
{
  for (gsize i = 0; i < self->guest_cpus.len; i++)
    emb_column_clear (&self->guest_cpus.at[i]);
  emb_column_clear (&self->guest_cpus);
}

void
emb_trace_clock_read_shift (EmbTraceClock *self, EmbCursor *option)
{
  guint32 n_cpus;

  emb_trace_clock_clear (self);
  emb_cursor_skip (option, 8);
  self->interpolates = (emb_cursor_u32 (option) & 1) != 0;
  n_cpus = emb_cursor_u32 (option);

  for (guint32 cpu = 0; cpu < MIN (n_cpus, EMB_MAX_CPUS) && !option->failed; cpu++)
    {
      guint64 n = emb_cursor_u32 (option);
      EmbCursor times = emb_cursor_slice (option, n * 8);
      EmbCursor offsets = emb_cursor_slice (option, n * 8);
      EmbCursor scales = emb_cursor_slice (option, n * 8);
      EmbTimeCorrections corrections = { 0 };

      while (scales.left > 0)
        emb_column_append (&corrections,
                           (EmbTimeCorrection){ emb_cursor_u64 (&times), (gint64) emb_cursor_u64 (&offsets),
                                                emb_cursor_u64 (&scales), 0 });
      emb_column_append (&self->guest_cpus, corrections);
    }

  for (gsize cpu = 0; cpu < self->guest_cpus.len; cpu++)
    {
      EmbTimeCorrections *corrections = &self->guest_cpus.at[cpu];

      for (gsize i = 0; i < corrections->len && option->left > 0; i++)
        corrections->at[i].fraction = emb_cursor_u64 (option) & 63;
      emb_column_sort_by_key (corrections);
    }
}

static guint64
multiply_and_shift (guint64 value, guint64 factor, guint shift)
{
  return (guint64) ((unsigned __int128) value * factor >> (shift & 63));
}

static guint64
shift_to_host (const EmbTraceClock *self, const EmbTimeCorrections *corrections, guint64 stamp)
{
  const EmbTimeCorrection *before, *after;
  gsize index;
  guint64 offset;

  if (corrections->len < 2)
    return corrections->len == 1 ? stamp + corrections->at[0].offset : stamp;

  /* Stamps outside the corrections go by the nearest two. */
  index = emb_column_upper_bound (corrections, stamp);
  after = &corrections->at[CLAMP (index, 1, corrections->len - 1)];
  before = after - 1;
  offset = before->offset;
  if (self->interpolates && after->time > before->time)
    {
      __int128 span = after->time - before->time;
      __int128 drift =
          (__int128) (gint64) (stamp - before->time) * (gint64) ((guint64) after->offset - offset);

      offset += (guint64) ((drift + span / 2) / span);
    }
  return multiply_and_shift (stamp, before->scale, before->fraction) + offset;
}

guint64
emb_trace_clock_convert (const EmbTraceClock *self, guint cpu, guint64 stamp)
{
  if (cpu < self->guest_cpus.len)
    stamp = shift_to_host (self, &self->guest_cpus.at[cpu], stamp);
  if (self->tsc_multiplier != 0)
    stamp = multiply_and_shift (stamp, self->tsc_multiplier, self->tsc_shift);
  return stamp + self->offset_ns;
}

gboolean
emb_trace_clock_is_ticks (const EmbTraceClock *self, const char *name)
{
  static const char *const tick_clocks[] = { "counter", "uptime", "x86-tsc", "ppc-tb", NULL };

  return name != NULL && self->tsc_multiplier == 0 && g_strv_contains (tick_clocks, name);
}
