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
             _ ("The file is cut short: it lacks at least %s at its end."), size);
      else
        add (notes, EMB_NOTE_DAMAGE, copy_again, _ ("The file is cut short: its end is missing."));
      break;
    case EMB_FLAW_DAMAGED_BYTES:
      add (notes, EMB_NOTE_DAMAGE, copy_again, _ ("Damaged data (%s) was skipped, with any events in it."),
           size);
      break;
    case EMB_FLAW_GREW:
      add (notes, EMB_NOTE_DAMAGE, _ ("Open it again once it is complete."),
           _ ("The file is still being written: what was added while it was read (%s) is not shown."), size);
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
           _ ("Some metadata is damaged or missing, so names, fields or whole CPUs may be missing too."));
      break;
    case EMB_FLAW_MISSING_PARTS:
      add (notes, EMB_NOTE_DAMAGE, _ ("Copy the whole folder."),
           _ ("Some of the files data.0, data.1 and so on, which hold the samples, are missing."));
      break;
    case EMB_FLAW_ABSENT_LINES:
      add (notes, EMB_NOTE_GAP, _ ("Unless the text was trimmed on purpose, it has been cut short."),
           ngettext ("%s event that the header announces is not in the text.",
                     "%s events that the header announces are not in the text.", n),
           count);
      break;
    case EMB_FLAW_DOUBTFUL_HEADING:
      add (notes, EMB_NOTE_REMARK, _ ("If it is a stack, remove the blank line below it."),
           _ ("The first line ends in a number, but was taken for a heading."));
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
    case EMB_FLAW_DROPPED_SAMPLES:
      add (
          notes, EMB_NOTE_GAP,
          _ ("Precise events can collide. Record one at a time, or leave out “:p”; the buffer’s size makes no difference."),
          ngettext ("The processor dropped %s sample.", "The processor dropped %s samples.", n), count);
      break;
    case EMB_FLAW_OVERWRITTEN:
      add (notes, EMB_NOTE_REMARK, _ ("A larger buffer keeps more."),
           _ ("The flight recorder kept the moments before each snapshot; earlier events were overwritten."));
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
    case EMB_FLAW_STACK_COPY_ENDED:
      add (
          notes, EMB_NOTE_STACKS,
          _ ("Record with larger copies: “Unwound, very deep”, or “--call-graph dwarf,65528”. Callers on another stack, as with sigaltstack(), are never copied."),
          ngettext ("%s stack was deeper than its copy; it is shown under [truncated].",
                    "%s stacks were deeper than their copies; they are shown under [truncated].", n),
          count);
      break;
    case EMB_FLAW_NO_UNWIND_RULE:
      add (notes, EMB_NOTE_STACKS,
           _ ("Supply any binaries that are missing. Code without unwind tables needs frame pointers."),
           ngettext ("%s stack could not be unwound to its root; it is shown under [truncated].",
                     "%s stacks could not be unwound to their roots; they are shown under [truncated].", n),
           count);
      break;
    case EMB_FLAW_NOT_UNWOUND:
      add (notes, EMB_NOTE_STACKS, _ ("Build with -fno-omit-frame-pointer and record with “perf record -g”."),
           ngettext ("%s sample lacks its user-space callers: only x86-64 and aarch64 stacks are unwound.",
                     "%s samples lack their user-space callers: only x86-64 and aarch64 stacks are unwound.",
                     n),
           count);
      break;
    case EMB_FLAW_MIXED_CLOCKS:
      add (notes, EMB_NOTE_GAP,
           _ ("Record everything on one clock (“perf record -k mono”, “trace-cmd record -C mono”)."),
           _ ("Parts of the recording use different clocks, so their events do not line up."));
      break;
    case EMB_N_FLAWS:
      g_assert_not_reached ();
    }
}

/* Whether the binary's state is worth a warning, and not just a line in the list of binaries. */
static gboolean
is_troubled (const EmbModel *model, const EmbBinaryUse *use)
{
  const EmbBinary *binary = &model->binaries.at[use->binary];

  if (binary->symbols == EMB_SYMBOLS_STRIPPED || binary->kind == EMB_BINARY_VDSO
      || binary->kind == EMB_BINARY_ANONYMOUS)
    return binary->symbols == EMB_SYMBOLS_AMBIGUOUS || use->unnamed_share > 0.01;
  return binary->symbols >= EMB_SYMBOLS_AMBIGUOUS;
}

/* Binaries with the same trouble share a note. */
static void
describe_binaries (GPtrArray *notes, const EmbModel *model, EmbBinaryUses uses)
{
  g_autofree guint8 *is_told = g_malloc0 (uses.len + 1);

  for (gsize first = 0; first < uses.len; first++)
    {
      const EmbBinary *binary = &model->binaries.at[uses.at[first].binary];
      const char *problem = emb_binary_get_problem (binary), *remedy = emb_binary_get_remedy (binary);
      g_autoptr (GString) list = NULL;
      guint n = 0;

      if (is_told[first] || problem == NULL || !is_troubled (model, &uses.at[first]))
        continue;
      list = g_string_new (NULL);
      for (gsize i = first; i < uses.len; i++)
        {
          const EmbBinary *other = &model->binaries.at[uses.at[i].binary];
          g_autofree char *share = NULL;

          if (emb_binary_get_problem (other) != problem || emb_binary_get_remedy (other) != remedy
              || !is_troubled (model, &uses.at[i]))
            continue;
          is_told[i] = TRUE;
          if (n++ >= MAX_NAMED_BINARIES)
            continue;
          share = emb_text_percent (uses.at[i].share, 1);
          g_string_append_printf (list, "%s%s", n > 1 ? ", " : "", emb_binary_get_label (other));
          if (uses.at[i].n_samples > 0)
            g_string_append_printf (list, n == 1 ? _ (" (%s of samples)") : " (%s)", share);
        }
      if (n > MAX_NAMED_BINARIES)
        g_string_append_printf (list, ngettext (" and %u more", " and %u more", n - MAX_NAMED_BINARIES),
                                n - MAX_NAMED_BINARIES);
      /* Translators: a list of programs and libraries, and what is wrong with their names. */
      add (notes, EMB_NOTE_STACKS, remedy, _ ("%s: %s"), list->str, problem);
      ((EmbNote *) notes->pdata[notes->len - 1])->is_about_binaries = TRUE;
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
  g_auto (EmbBinaryUses) uses = { 0 };

  /* Finding them takes a pass over all rows. */
  for (gsize i = 0; i < model->binaries.len && uses.len == 0; i++)
    if (emb_binary_get_problem (&model->binaries.at[i]) != NULL)
      uses = emb_binary_uses (model);

  return emb_notes_new_with (model, &uses);
}

GPtrArray *
emb_notes_new_with (const EmbModel *model, const EmbBinaryUses *uses)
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
  if (model->threads.lacks_switch_ins)
    add (
        notes, EMB_NOTE_GAP, _ ("Record with “--switch-events”, or the whole system with “-a”."),
        _ ("The recording tells when threads left a CPU, but not when they returned, so most of their time is "
           "unknown."));
  describe_binaries (notes, model, *uses);
  g_ptr_array_sort (notes, compare_notes);
  return notes;
}
