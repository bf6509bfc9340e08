#include "record/emb-sampler.h"

#include <glib/gi18n.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/emb-error.h"
#include "base/emb-limits.h"
#include "base/emb-text.h"
#include "record/emb-census.h"

#define TRACKING_RING_SIZE (EMB_MIB / 4)
#define MAX_TOTAL_SIZE (256 * EMB_MIB)
#define TRAILER_SIZE 32
#define MAX_GROUP_VALUES 2048

#define IS_BIG_ENDIAN (G_BYTE_ORDER == G_BIG_ENDIAN)

static gboolean
writes_to (const EmbSampler *self, gsize probe, gint32 cpu, gboolean is_backward)
{
  const EmbProbe *at = &self->probes->probes.at[probe];

  return at->cpu == cpu && emb_probes_get_attr (self->probes, at)->write_backward == is_backward;
}

/* Returns the number of probes if there is none. */
static gsize
find_writer (const EmbSampler *self, gsize first, gint32 cpu, gboolean is_backward)
{
  while (first < self->probes->probes.len && !writes_to (self, first, cpu, is_backward))
    first++;
  return first;
}

static void
unmap_rings (EmbSampler *self)
{
  for (gsize i = 0; i < self->rings.len; i++)
    emb_ring_unmap (&self->rings.at[i].ring);
  self->rings.len = 0;
}

static gboolean
map_rings (EmbSampler *self, gsize n_pages)
{
  gsize n_forward = self->setup->overwrites ? MAX (TRACKING_RING_SIZE / getpagesize (), 1) : n_pages;

  for (gsize i = 0; i < self->probes->cpus.len; i++)
    for (gboolean is_backward = FALSE; is_backward <= self->setup->overwrites; is_backward++)
      {
        gint32 cpu = self->probes->cpus.at[i];
        EmbCpuRing ring = { .cpu = cpu, .probe = find_writer (self, 0, cpu, is_backward) };

        if (ring.probe == self->probes->probes.len)
          continue;
        if (!emb_ring_map (&ring.ring, self->probes->probes.at[ring.probe].fd,
                           is_backward ? n_pages : n_forward, is_backward))
          return FALSE;
        emb_column_append (&self->rings, ring);
      }
  return TRUE;
}

static gsize
choose_pages (const EmbSampler *self)
{
  guint64 size = (self->probes->plan->has_big_samples ? 8 : 1) * EMB_MIB * (self->setup->overwrites ? 4 : 1);

  while (size * self->probes->cpus.len > MAX_TOTAL_SIZE && size > EMB_MIB / 2)
    size /= 2;
  return self->setup->n_pages != 0 ? self->setup->n_pages : size / getpagesize ();
}

gboolean
emb_sampler_open (EmbSampler *self, const EmbProbes *probes, const EmbSetup *setup, GError **error)
{
  gsize n_wanted, n_pages;

  *self = (EmbSampler){ probes, setup };
  n_pages = n_wanted = choose_pages (self);
  while (!map_rings (self, n_pages))
    {
      if ((errno != EPERM && errno != ENOMEM) || n_pages == 1)
        return emb_fail (error, EMB_ERROR_NOT_RECORDED,
                         _ ("No buffer for the samples could be had: %s. See “ulimit -l”."),
                         g_strerror (errno));
      unmap_rings (self);
      n_pages /= 2;
    }
  if (n_pages < n_wanted && (setup->n_pages != 0 || setup->overwrites))
    {
      g_autofree char *size = g_format_size_full (n_pages * getpagesize (), G_FORMAT_SIZE_IEC_UNITS);

      emb_plan_remark (probes->plan,
                       _ ("Each CPU’s buffer has only %s, which is all that “ulimit -l” allows."), size);
    }

  for (const EmbCpuRing *ring = self->rings.at; ring < self->rings.at + self->rings.len; ring++)
    for (gsize i = ring->probe + 1; i < probes->probes.len; i++)
      if (writes_to (self, i, ring->cpu, ring->ring.is_backward)
          && ioctl (probes->probes.at[i].fd, PERF_EVENT_IOC_SET_OUTPUT, ring->ring.fd) != 0)
        return emb_fail_to_open (setup, probes->plan->events.at[probes->probes.at[i].event].name, errno,
                                 error);
  return TRUE;
}

void
emb_sampler_clear (EmbSampler *self)
{
  unmap_rings (self);
  emb_column_clear (&self->rings);

  emb_map_clear (&self->processes);
}

void
emb_sampler_prepare_poll (const EmbSampler *self, struct pollfd *fds)
{
  for (gsize i = 0; i < self->rings.len; i++)
    {
      const EmbCpuRing *ring = &self->rings.at[i];
      gboolean is_watched = !ring->ring.is_backward && ring->probe < self->probes->probes.len;

      fds[i] = (struct pollfd){ is_watched ? self->probes->probes.at[ring->probe].fd : -1, POLLIN };
    }
}

/* A probe hangs up with its thread, while others go on writing to its ring. */
void
emb_sampler_check_poll (EmbSampler *self, const struct pollfd *fds)
{
  for (gsize i = 0; i < self->rings.len; i++)
    if (fds[i].revents & (POLLHUP | POLLERR))
      self->rings.at[i].probe = find_writer (self, self->rings.at[i].probe + 1, self->rings.at[i].cpu, FALSE);
}

static void
note_sample (EmbSampler *self, EmbCursor body)
{
  gint32 pid = (emb_cursor_skip (&body, 16), emb_cursor_i32 (&body));

  /* Of what was running before, only the processes that have samples are worth keeping. */
  self->n_samples++;
  if (!emb_setup_records_command (self->setup) && emb_map_get (&self->processes, (guint32) pid) == 0)
    {
      emb_map_set (&self->processes, (guint32) pid, 1);
      emb_keeper_add_process (self->keeper, pid);
    }
}

static void
note_mapping (EmbSampler *self, guint16 misc, EmbCursor body)
{
  gint32 pid = emb_cursor_i32 (&body);
  EmbMapped mapped = { (emb_cursor_skip (&body, 4), emb_cursor_u64 (&body)) };
  EmbCursor file;

  mapped.end = mapped.start + emb_cursor_u64 (&body);
  mapped.offset = emb_cursor_u64 (&body);
  file = emb_cursor_slice (&body, 32);
  mapped.path = (char *) emb_cursor_cstring (&body);
  if (body.failed)
    return;
  if (misc & EMB_PERF_MISC_MMAP_BUILD_ID)
    {
      g_autofree char *hex = emb_text_hex (file.at + 4, MIN (file.at[0], EMB_PERF_BUILD_ID_SIZE));

      g_strlcpy (mapped.build_id, hex, sizeof mapped.build_id);
    }
  else
    {
      mapped.major = emb_cursor_u32 (&file);
      mapped.minor = emb_cursor_u32 (&file);
      mapped.inode = emb_cursor_u64 (&file);
    }
  emb_keeper_add_mapping (self->keeper, pid, &mapped);
}

/* A sample ends with a size, a stack copy of that size, and how much of it is filled. The rest is left out:
 * it holds whatever was in the ring before. Returns FALSE, having written nothing, if there is none. */
static gboolean
write_trimmed (EmbSampler *self, const EmbPerfRecord *record)
{
  const guint8 *end = record->body.at + record->body.left;
  guint64 size = self->probes->plan->events.at[0].attr.sample_stack_user;
  guint64 n_filled = emb_load (end - 8, 8, IS_BIG_ENDIAN), n_kept = (n_filled + 7) / 8 * 8;
  EmbPacker *body;

  if (size + 16 > record->body.left || emb_load (end - 16 - size, 8, IS_BIG_ENDIAN) != size || n_kept >= size)
    return FALSE;
  body = emb_perf_writer_open_record (self->writer, record->type, record->misc);
  emb_pack_bytes (body, record->body.at, record->body.left - 16 - size);
  emb_pack_u64 (body, n_kept);
  emb_pack_bytes (body, end - 8 - size, n_kept);
  if (n_kept > 0)
    emb_pack_u64 (body, n_filled);
  emb_perf_writer_close_record (self->writer);
  return TRUE;
}

static void
copy_record (EmbSampler *self, const struct perf_event_header *header)
{
  EmbPerfRecord record = { header->type, header->misc,
                           emb_cursor (header + 1, header->size - sizeof *header, IS_BIG_ENDIAN) };
  EmbCursor body = record.body;

  if (record.type == EMB_PERF_SAMPLE)
    note_sample (self, body);
  else if (record.type == EMB_PERF_MMAP2 && (record.misc & EMB_PERF_MISC_MMAP_DATA) == 0)
    note_mapping (self, record.misc, body);
  else if (record.type == EMB_PERF_LOST)
    self->n_lost += (emb_cursor_skip (&body, 8), emb_cursor_u64 (&body));
  if (record.type != EMB_PERF_SAMPLE || !self->probes->plan->has_big_samples
      || !write_trimmed (self, &record))
    emb_perf_writer_add_record (self->writer, &record);
}

/* Without this mark, threads would seem to have run or slept through what was overwritten. It is a loss of 0
 * events, which perf passes over. */
static void
mark_gap (EmbSampler *self, const EmbCpuRing *ring, const struct perf_event_header *next)
{
  const guint8 *time =
      (const guint8 *) next + (next->type == EMB_PERF_SAMPLE ? 32 : next->size - TRAILER_SIZE + 8);
  guint64 id = self->probes->probes.at[ring->probe].id;
  EmbPacker *body = emb_perf_writer_open_record (self->writer, EMB_PERF_LOST, 0);

  emb_pack_u64 (body, id);
  emb_pack_u64 (body, 0);
  emb_census_close_record (self->writer, body, emb_load (time, 8, IS_BIG_ENDIAN), ring->cpu, id);
}

/* Returns whether there was anything. */
static gboolean
read_ring (EmbSampler *self, EmbCpuRing *at)
{
  EmbRing *ring = &at->ring;
  const struct perf_event_header *first;

  emb_ring_begin (ring);
  first = emb_ring_next (ring);
  if (first != NULL && ring->has_gap && first->type != EMB_PERF_LOST)
    mark_gap (self, at, first);
  for (const struct perf_event_header *record; (record = emb_ring_next (ring)) != NULL;
       emb_ring_consume (ring))
    /* A backward ring drops only what comes while a snapshot is taken. */
    if (ring->is_backward && record->type == EMB_PERF_LOST)
      mark_gap (self, at, record);
    else
      copy_record (self, record);
  emb_ring_finish (ring);
  return first != NULL;
}

void
emb_sampler_drain (EmbSampler *self, gboolean is_snapshot)
{
  gboolean has_read = FALSE;

  for (gsize i = 0; i < self->rings.len; i++)
    if (is_snapshot || !self->rings.at[i].ring.is_backward)
      has_read |= read_ring (self, &self->rings.at[i]);

  /* A round promises that nothing older than the round before is to come. */
  if (has_read && (is_snapshot || !self->setup->overwrites))
    emb_perf_writer_add_record (self->writer, &(EmbPerfRecord){ EMB_PERF_FINISHED_ROUND });
}

void
emb_sampler_count_losses (EmbSampler *self)
{
  guint64 n_lost = 0;

  for (gsize i = 0; i < self->probes->probes.len; i++)
    {
      const EmbProbe *probe = &self->probes->probes.at[i];
      const EmbEventSpec *spec = &self->probes->plan->events.at[probe->event];
      /* The loss is the third value, or with a group the fourth. A member that never samples has none of its
       * own. */
      guint index = spec->attr.read_format & PERF_FORMAT_GROUP ? 3 : 2;
      guint64 values[MAX_GROUP_VALUES];
      EmbPacker *body;

      if (spec->attr.sample_period == 0 || spec->attr.write_backward
          || (spec->attr.read_format & EMB_READ_LOST) == 0
          || read (probe->fd, values, sizeof values) <= (gssize) (index * sizeof *values)
          || values[index] == 0)
        continue;
      n_lost += values[index];
      body = emb_perf_writer_open_record (self->writer, EMB_PERF_LOST_SAMPLES, 0);
      emb_pack_u64 (body, values[index]);
      emb_census_close_record (self->writer, body, 0, probe->cpu, probe->id);
    }
  self->n_lost = MAX (self->n_lost, n_lost);
}
