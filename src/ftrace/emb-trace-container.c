#include "ftrace/emb-trace-container-private.h"

#include <glib/gi18n.h>

#include "base/emb-error.h"
#include "base/emb-limits.h"
#include "base/emb-text.h"

void
emb_trace_count_damage (EmbTraceContainer *self)
{
  emb_builder_count_flaw (self->builder, EMB_FLAW_DAMAGED_METADATA, 1);
}

static gboolean
is_page_size (guint32 size)
{
  return size >= MIN_PAGE_SIZE && size <= EMB_MAX_PAGE_SIZE && size % MIN_PAGE_SIZE == 0;
}

void
emb_trace_add_buffer (EmbTraceContainer *self, EmbTraceBuffer buffer)
{
  buffer.instance = self->n_instances;
  if (buffer.size > 0)
    emb_column_append (&self->buffers, buffer);
}

/* Drops the buffers that a damaged table describes, which keeps the work in step with the size of the file.
 */
static void
check_buffers (EmbTraceContainer *self)
{
  guint64 end = 0;
  gsize n_kept = 0;

  emb_column_sort_by_key (&self->buffers);
  for (gsize i = 0; i < self->buffers.len; i++)
    {
      EmbTraceBuffer buffer = self->buffers.at[i];

      if (buffer.offset + 4 < end || buffer.cpu >= EMB_MAX_CPUS || !is_page_size (buffer.page_size)
          || buffer.offset > G_MAXINT64 / 2 || buffer.size > G_MAXINT64 / 2)
        {
          emb_trace_count_damage (self);
          continue;
        }
      end = buffer.offset + MAX (buffer.size, MIN_PAGE_SIZE);
      self->buffers.at[n_kept++] = buffer;
    }
  self->buffers.len = n_kept;
  if (end > self->file->size && n_kept > 0)
    {
      end = emb_column_last (&self->buffers).offset + emb_column_last (&self->buffers).size;
      emb_builder_count_flaw (self->builder, EMB_FLAW_CUT_SHORT,
                              end > self->file->size ? end - self->file->size : 0);
    }
}

/* The model may have another file's damage in it. */
static gboolean
has_new_damage (const EmbQuality *quality, const EmbQuality *before)
{
  return memcmp (quality->counts, before->counts, (EMB_LAST_DAMAGE_FLAW + 1) * sizeof *quality->counts) != 0;
}

gboolean
emb_trace_container_open (EmbTraceContainer *self, EmbBuilder *builder, EmbFile *file, GError **error)
{
  g_autoptr (GBytes) head = emb_file_dup_range (file, 0, 256);
  g_autofree char *version = NULL;
  EmbCursor cursor = emb_cursor_for_bytes (head, FALSE);
  EmbQuality before = builder->model->quality;

  *self = (EmbTraceContainer){ builder, file, .meta = emb_trace_meta_new (builder->model->pool) };
  emb_trace_meta_read_start (self->meta, &cursor);
  version = emb_text_printable (self->meta->version);
  if (cursor.failed)
    return emb_fail (error, EMB_ERROR_DAMAGED, _ ("The trace is cut off within its header."));
  if (!g_str_equal (version, "6") && !g_str_equal (version, "7"))
    return emb_fail (error, EMB_ERROR_UNKNOWN_FORMAT,
                     _ ("This is a trace.dat of version %s; only versions 6 and 7 can be read."), version);
  if (!is_page_size (self->meta->page_size))
    return emb_fail (error, EMB_ERROR_DAMAGED,
                     _ ("The trace’s header is damaged: it gives a page size of %u bytes."),
                     self->meta->page_size);

  if (!(version[0] == '6' ? emb_trace_read_v6 (self, error)
                          : emb_trace_read_v7 (self, cursor, g_bytes_get_size (head), error)))
    return FALSE;
  if (self->n_cpus > EMB_MAX_CPUS)
    return emb_fail (error, EMB_ERROR_LIMIT, _ ("The recording claims %u CPUs; the limit is %d."),
                     self->n_cpus, EMB_MAX_CPUS);

  if (self->meta->is_damaged)
    emb_trace_count_damage (self);
  check_buffers (self);
  if (self->buffers.len == 0 && self->is_latency_text)
    return emb_fail (
        error, EMB_ERROR_UNKNOWN_FORMAT,
        _ ("This trace holds a latency tracer’s report instead of events; “trace-cmd report” prints it."));
  if (self->buffers.len == 0 && has_new_damage (&builder->model->quality, &before))
    return emb_fail (error, EMB_ERROR_DAMAGED, _ ("The trace is cut off or damaged before its first event."));

  if (self->n_cpus > 0)
    emb_cpu_tracker_ensure (&builder->tracker, self->n_cpus - 1);
  builder->model->info.clock_is_ticks = emb_trace_clock_is_ticks (&self->clock, builder->model->info.clock);
  return TRUE;
}

void
emb_trace_container_clear (EmbTraceContainer *self)
{
  g_clear_pointer (&self->meta, emb_trace_meta_free);
  emb_trace_clock_clear (&self->clock);
  emb_column_clear (&self->buffers);
  emb_column_clear (&self->busy_cpus);
  emb_column_clear (&self->instance_offsets);
  emb_map_clear (&self->listed_sections);
}
