#include "analysis/emb-notes.h"

#include <glib/gi18n.h>

#include "base/emb-text.h"

#define MAX_NAMED_BINARIES 4

static void
note_free (gpointer data)
{
  EmbNote *self = data;

  g_free (self->problem);
  g_free (self->remedy);
  g_free (self);
}

static void G_GNUC_PRINTF (4, 5)
    add (GPtrArray *notes, EmbNoteKind kind, const char *remedy, const char *format, ...)
{
  EmbNote *note = g_new0 (EmbNote, 1);
  va_list arguments;

  va_start (arguments, format);
  *note = (EmbNote){ kind, g_strdup_vprintf (format, arguments), g_strdup (remedy) };
  va_end (arguments);
  g_ptr_array_add (notes, note);
}

static void
describe_flaw (GPtrArray *notes, const EmbQuality *quality, EmbFlaw flaw)
{
  guint64 n = quality->counts[flaw];
  g_autofree char *line = emb_text_exact (quality->first_unread_line);
  g_autofree char *count = emb_text_exact (n);
  g_autofree char *size = g_format_size (n);
  const char *copy_again = _ ("Everything that was intact is shown. Copy the file again if you can.");
  const char *larger_buffer = _ (
      "The recorder could not keep up. Give it a larger buffer (“perf record -m”, “trace-cmd record -b”) or fewer events.");
  const char *newer_tool = _ ("The file may be damaged, or come from a newer recorder.");

  switch (flaw)
    {
    case EMB_FLAW_UNFINISHED:
      add (
          notes, EMB_NOTE_DAMAGE,
          _ ("Everything that was written is shown. Stop a recorder with Ctrl+C, and let it finish."),
          _ ("The recorder was killed or is still running, so the last events and the closing metadata are missing."));
      break;
    case EMB_FLAW_CUT_SHORT:
      if (n > 1)
        add (notes, EMB_NOTE_DAMAGE, copy_again,
             _ ("The file is cut short: at least %s is missing from its end."), size);
      else
        add (notes, EMB_NOTE_DAMAGE, copy_again, _ ("The file is cut short: its end is missing."));
      break;
    case EMB_FLAW_DAMAGED_BYTES:
      add (notes, EMB_NOTE_DAMAGE, copy_again, _ ("Damaged data (%s) was skipped, with any events in it."),
           size);
      break;
    case EMB_FLAW_GREW:
      add (notes, EMB_NOTE_DAMAGE, _ ("Open it again once it is complete."),
           _ ("The file is still being written: the %s added while it was read is not shown."), size);
      break;
    case EMB_FLAW_UNREAD_LINES:
      add (notes, EMB_NOTE_DAMAGE, _ ("Check that the text was saved whole, with nothing else mixed in."),
           ngettext ("%s line could not be understood: line %s.",
                     "%s lines could not be understood, starting with line %s.", n),
           count, line);
      break;
    case EMB_FLAW_DAMAGED_RECORDS:
      add (notes, EMB_NOTE_DAMAGE, copy_again,
           ngettext ("%s record could not be decoded.", "%s records could not be decoded.", n), count);
      break;
    case EMB_FLAW_DAMAGED_METADATA:
      add (notes, EMB_NOTE_DAMAGE, copy_again,
           _ ("Some metadata is damaged or missing, so names or whole CPUs may be missing too."));
      break;
    case EMB_FLAW_GUESSED_CPUS:
      add (
          notes, EMB_NOTE_DAMAGE, copy_again,
          _ ("The table of CPUs is lost. Events were given their CPU by where they lie in the file, and the last CPUs may be missing."));
      break;
    case EMB_FLAW_LOST_EVENTS:
      add (notes, EMB_NOTE_GAP, larger_buffer,
           ngettext ("%s event was lost while recording.", "%s events were lost while recording.", n), count);
      break;
    case EMB_FLAW_LOST_UNCOUNTED:
      add (notes, EMB_NOTE_GAP, larger_buffer,
           ngettext ("An unknown number of events was lost in %s place.",
                     "An unknown number of events was lost in %s places.", n),
           count);
      break;
    case EMB_FLAW_UNKNOWN_IDS:
      add (notes, EMB_NOTE_GAP, newer_tool,
           ngettext ("%s record with an unknown event id was left out.",
                     "%s records with unknown event ids were left out.", n),
           count);
      break;
    case EMB_FLAW_UNKNOWN_READINGS:
      add (notes, EMB_NOTE_GAP, newer_tool,
           ngettext ("%s counter reading with an unknown id was left out.",
                     "%s counter readings with unknown ids were left out.", n),
           count);
      break;
    case EMB_FLAW_UNKNOWN_RECORDS:
      add (notes, EMB_NOTE_REMARK, _ ("The recorder is newer than this program, or adds records of its own."),
           ngettext ("%s record of an unknown type was skipped.", "%s records of unknown types were skipped.",
                     n),
           count);
      break;
    case EMB_FLAW_AUX_BYTES:
      add (notes, EMB_NOTE_REMARK, _ ("“perf inject --itrace” turns it into samples."),
           _ ("Hardware trace data (%s) was skipped."), size);
      break;
    case EMB_FLAW_THROTTLED:
      add (notes, EMB_NOTE_GAP, _ ("Record at a lower frequency (“perf record -F”)."),
           ngettext ("The kernel throttled sampling %s time, so totals are too low.",
                     "The kernel throttled sampling %s times, so totals are too low.", n),
           count);
      break;
    case EMB_FLAW_TRUNCATED_STACKS:
      add (notes, EMB_NOTE_STACKS, _ ("Raise the kernel.perf_event_max_stack setting, and record again."),
           ngettext ("%s stack was too deep for the kernel; it is shown under [truncated].",
                     "%s stacks were too deep for the kernel; they are shown under [truncated].", n),
           count);
      break;
    case EMB_FLAW_NOT_UNWOUND:
      add (notes, EMB_NOTE_STACKS, _ ("Build with -fno-omit-frame-pointer and record with “perf record -g”."),
           ngettext ("%s sample lacks its user-space callers, because stack copies are not unwound.",
                     "%s samples lack their user-space callers, because stack copies are not unwound.", n),
           count);
      break;
    case EMB_FLAW_MIXED_CLOCKS:
      add (notes, EMB_NOTE_GAP, _ ("Record all instances on one clock (“trace-cmd record -C”)."),
           _ ("The instances of the trace use different clocks, so their events do not line up."));
      break;
    case EMB_N_FLAWS:
      g_assert_not_reached ();
    }
}

static gint
compare_by_samples (gconstpointer a, gconstpointer b, gpointer data)
{
  const guint64 *n_samples = data;

  return EMB_COMPARE (n_samples[*(const guint32 *) b], n_samples[*(const guint32 *) a]);
}

/* Lists the binaries with @status, those with the most samples first. Returns NULL if there are none. */
static char *
dup_binary_list (const EmbModel *model, guint64 *n_samples, EmbSymbolStatus status, gboolean in_kernel)
{
  EmbColumn32 ids = { 0 };
  GString *list;

  for (guint32 id = 1; id < model->binaries.len; id++)
    {
      const EmbBinary *binary = &model->binaries.at[id];

      if (binary->symbols == status && emb_binary_is_kernel (binary) == in_kernel
          && binary->kind != EMB_BINARY_ANONYMOUS)
        emb_column_append (&ids, id);
    }
  if (ids.len == 0)
    return NULL;

  list = g_string_new (NULL);
  emb_column_sort (&ids, compare_by_samples, n_samples);
  for (gsize i = 0; i < MIN (ids.len, MAX_NAMED_BINARIES); i++)
    {
      const EmbBinary *binary = &model->binaries.at[ids.at[i]];
      g_autofree char *share =
          emb_text_percent ((double) n_samples[ids.at[i]], (double) model->rows.time.len);

      g_string_append_printf (list, "%s%s", i > 0 ? ", " : "",
                              binary->kind == EMB_BINARY_KERNEL ? _ ("the kernel")
                                                                : emb_path_get_name (binary->path));
      if (n_samples[ids.at[i]] > 0)
        g_string_append_printf (list, i == 0 ? _ (" (%s of samples)") : " (%s)", share);
    }
  if (ids.len > MAX_NAMED_BINARIES)
    {
      guint n_more = ids.len - MAX_NAMED_BINARIES;

      g_string_append_printf (list, ngettext (" and %u more", " and %u more", n_more), n_more);
    }
  emb_column_clear (&ids);
  return g_string_free (list, FALSE);
}

static void
describe_binaries (GPtrArray *notes, const EmbModel *model)
{
  g_autofree guint64 *n_samples = g_new0 (guint64, model->binaries.len);

  for (gsize row = 0; row < model->rows.stack.len; row++)
    n_samples[model->frames.at[model->stacks.at[model->rows.stack.at[row]].frame].binary]++;

  for (gboolean in_kernel = FALSE; in_kernel <= TRUE; in_kernel++)
    {
      g_autofree char *missing = dup_binary_list (model, n_samples, EMB_SYMBOLS_MISSING, in_kernel);
      g_autofree char *changed = dup_binary_list (model, n_samples, EMB_SYMBOLS_MISMATCH, in_kernel);
      const char *remedy =
          in_kernel
              ? _ ("Pass a copy of the recorded machine’s /proc/kallsyms, read as root, with --kallsyms.")
              : _ ("Put the files that ran in a folder, at their own paths, and pass it with --sysroot.");

      /* Translators: %s is a list of programs and libraries. */
      if (missing != NULL)
        add (notes, EMB_NOTE_STACKS, remedy,
             _ ("No function names for %s: the files are not on this machine."), missing);
      if (changed != NULL)
        add (notes, EMB_NOTE_STACKS, remedy,
             _ ("No function names for %s: the files here are not the ones that ran."), changed);
    }
}

static gint
compare_notes (gconstpointer a, gconstpointer b)
{
  return EMB_COMPARE ((*(EmbNote *const *) a)->kind, (*(EmbNote *const *) b)->kind);
}

GPtrArray *
emb_notes_new (const EmbModel *model)
{
  GPtrArray *notes = g_ptr_array_new_with_free_func (note_free);

  for (EmbFlaw flaw = 0; flaw < EMB_N_FLAWS; flaw++)
    if (model->quality.counts[flaw] > 0)
      describe_flaw (notes, &model->quality, flaw);
  if (model->info.clock_is_ticks)
    add (
        notes, EMB_NOTE_GAP, _ ("Record with a clock that counts time (“trace-cmd record -C mono”)."),
        _ ("The “%s” clock does not count nanoseconds. Each tick is shown as one, so durations are only relative."),
        model->info.clock);
  describe_binaries (notes, model);
  g_ptr_array_sort (notes, compare_notes);
  return notes;
}
