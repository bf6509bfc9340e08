#include "fuzz.h"

#include <sys/mman.h>
#include <unistd.h>

#include "analysis/emb-answer.h"
#include "analysis/emb-describe.h"
#include "ftrace/emb-trace-format.h"
#include "session/emb-session.h"
#include "symbols/emb-elf.h"
#include "symbols/emb-jit.h"
#include "symbols/emb-kallsyms.h"

#define MAX_DESCRIBED 200

static void
describe (const EmbFormat *format, EmbCursor payload)
{
  g_autofree char *text = emb_describe_payload (format, payload);

  g_assert_true (g_utf8_validate (text, -1, NULL));
}

static void
analyse (EmbModel *model)
{
  EmbQuestion question = { model, EMB_SELECTION_ALL, .is_inverted = TRUE, .split = EMB_SPLIT_CORE };
  g_autoptr (EmbAnswer) answer = emb_answer_new (&question, NULL, NULL);

  g_assert_true (model->info.is_aggregated || answer->total.n_samples == model->rows.time.len);
  for (gsize row = 1; row < model->rows.time.len; row++)
    g_assert_cmpuint (emb_rows_get_time (&model->rows, row - 1), <=, emb_rows_get_time (&model->rows, row));

  for (gsize row = 0; row < MIN (model->rows.time.len, MAX_DESCRIBED); row++)
    {
      const EmbFormat *format = model->types.at[emb_rows_get_type (&model->rows, row)].format;
      g_autoptr (GBytes) payload = emb_model_dup_payload (model, row);

      if (format != NULL && payload != NULL)
        describe (format, emb_cursor_for_bytes (payload, format->big_endian));
    }
}

/* Any kind of recording; the seeds decide which parser gets the attention. */
void
fuzz_recording (const guint8 *data, gsize size)
{
  int fd = memfd_create ("recording", MFD_CLOEXEC);
  g_autofree char *path = g_strdup_printf ("/proc/self/fd/%d", fd);
  g_autoptr (EmbSession) session = emb_session_new (path, NULL);
  g_autoptr (GError) error = NULL;

  g_assert_cmpint (write (fd, data, size), ==, size);
  if (emb_session_load (session, NULL, &error))
    {
      g_autoptr (EmbModel) model = emb_session_dup_model (session);

      analyse (model);
    }
  else
    g_assert_cmpstr (error->message, !=, "");
  close (fd);
}

/* The text of an event format, a NUL, and a payload, which also serves as the table of printk formats. */
void
fuzz_format (const guint8 *data, gsize size)
{
  g_autoptr (EmbPool) pool = emb_pool_new ();
  EmbCursor payload = emb_cursor (data, size, size % 2);
  EmbCursor text = emb_cursor_slice (&payload, size > 0 ? strnlen ((const char *) data, size) : 0);
  const EmbFormat *format;

  emb_cursor_skip (&payload, 1);
  format = emb_trace_format_parse (pool, "ftrace", text, size % 4 < 2 ? 8 : 4,
                                   emb_kernel_tables_new (pool, payload, payload));
  if (format != NULL)
    describe (format, payload);
}

/* Tries the bytes as a kallsyms table, a perf map, a jitdump, and the parts of an ELF file that we parse. */
void
fuzz_symbols (const guint8 *data, gsize size)
{
  g_autofree char *text = emb_cursor_dup_text (emb_cursor (data, size, FALSE));
  g_autoptr (EmbFile) file = emb_file_new_spool (NULL);
  g_autoptr (EmbElf) elf = emb_elf_open_bytes (data, size, "input");
  EmbColumn64 starts = { 0 };
  EmbJitLoads loads = { 0 };
  EmbSymtab symtab = { 0 };

  g_assert_true (size == 0 || emb_file_append (file, data, size, NULL));
  emb_kallsyms_parse (&symtab, text, "_text");
  emb_perf_map_read (file, &symtab);
  emb_jitdump_read (file, &symtab, &loads);
  if (elf != NULL)
    {
      emb_elf_read_symbols (elf, &symtab, "_text");
      emb_symtab_finish (&symtab);
      emb_elf_read_stubs (elf, &symtab);
      emb_elf_read_function_starts (elf, &starts);
    }

  emb_symtab_finish (&symtab);
  for (gsize i = 1; i < symtab.symbols.len; i++)
    g_assert_cmpuint (symtab.symbols.at[i - 1].start, <, symtab.symbols.at[i].start);
  emb_column_clear (&starts);
  emb_column_clear (&loads);
  emb_symtab_clear (&symtab);
}
