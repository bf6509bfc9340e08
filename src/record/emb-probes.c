#include "record/emb-probes.h"

#include <glib/gi18n.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/emb-error.h"

typedef struct
{
  EmbProbes *probes;
  const EmbSetup *setup;
  EmbLink *link;
  int *leaders; /* the descriptor of the current group's, by thread and CPU */
} Opener;

/* Gives up one demand that a PMU or an older kernel may reject. Returns FALSE if none is left. */
static gboolean
ease (EmbPlan *plan, EmbEventSpec *spec)
{
  struct perf_event_attr *attr = &spec->attr;

  if (spec->wants_precision && attr->precise_ip > 0)
    attr->precise_ip--;
  else if (attr->inherit && (attr->sample_type & PERF_SAMPLE_READ))
    {
      attr->inherit = FALSE;
      emb_plan_remark (plan,
                       _ ("Before Linux 6.12, a sampled group does not follow new threads and processes."));
    }
  else if (attr->exclude_guest)
    attr->exclude_guest = FALSE;
  else
    return FALSE;
  return TRUE;
}

/* Returns 0, or an errno. */
static int
open_one (Opener *self, guint event, guint thread, guint cpu_index, gboolean is_first)
{
  EmbProbes *probes = self->probes;
  EmbEventSpec *spec = &probes->plan->events.at[event];
  int *leader = &self->leaders[thread * probes->cpus.len + cpu_index];
  EmbProbe probe = { -1, event, probes->cpus.at[cpu_index], thread };

  if (spec->position == 0)
    *leader = -1;
  if (probe.cpu >= 0 && spec->cpus.len > 0 && !emb_ids_contain (&spec->cpus, probe.cpu))
    return 0;
  if (spec->position > 0 && *leader < 0)
    return 0;

  do
    probe.fd = emb_event_open (self->link, &spec->attr, probes->threads.at[thread], probe.cpu, *leader);
  while (probe.fd < 0 && is_first && (errno == EINVAL || errno == EOPNOTSUPP) && ease (probes->plan, spec));
  if (probe.fd < 0)
    return errno != ESRCH ? errno : 0;

  ioctl (probe.fd, PERF_EVENT_IOC_ID, &probe.id);
  emb_column_append (&probes->probes, probe);
  if (spec->position == 0)
    *leader = probe.fd;
  return 0;
}

static gboolean
open_event (Opener *self, guint event, GError **error)
{
  EmbProbes *probes = self->probes;
  EmbEventSpec *spec = &probes->plan->events.at[event];
  gsize n_before = probes->probes.len;
  int code = 0;

  spec->attr.inherit = (spec - spec->position)->attr.inherit;
  if (spec->position == 0)
    memset (self->leaders, -1, probes->threads.len * probes->cpus.len * sizeof (int));
  for (guint thread = 0; thread < probes->threads.len && code == 0; thread++)
    for (guint cpu = 0; cpu < probes->cpus.len && code == 0; cpu++)
      code = open_one (self, event, thread, cpu, probes->probes.len == n_before);

  if (code == 0 || (probes->plan->is_counting && emb_event_is_absent (code)))
    return TRUE;
  if (probes->plan->is_counting && self->setup->events == NULL && code == EACCES && !spec->attr.exclude_kernel
      && probes->probes.len > 0)
    {
      emb_plan_remark (probes->plan, _ ("Counting context switches and migrations needs root."));
      return TRUE;
    }
  return emb_fail_to_open (self->setup, spec->name, code, error);
}

gboolean
emb_probes_open (EmbProbes *self, EmbPlan *plan, const EmbSetup *setup, EmbIds threads, EmbLink *link,
                 GError **error)
{
  g_autofree int *leaders = NULL;

  *self = (EmbProbes){ plan, threads };
  if (plan->is_counting && !setup->is_system_wide)
    emb_column_append (&self->cpus, -1);
  else
    self->cpus = emb_system_list_cpus ();
  leaders = g_new (int, self->threads.len * self->cpus.len);

  emb_system_raise_file_limit ();
  for (guint event = 0; event < plan->events.len; event++)
    if (!open_event (&(Opener){ self, setup, link, leaders }, event, error))
      return FALSE;
  return self->probes.len > 0
         || emb_fail (error, EMB_ERROR_NOT_RECORDED, "%s",
                      plan->is_counting ? _ ("This machine can count none of the events.")
                                        : _ ("The process has ended."));
}

void
emb_probes_clear (EmbProbes *self)
{
  for (gsize i = 0; i < self->probes.len; i++)
    close (self->probes.at[i].fd);
  emb_column_clear (&self->probes);
  emb_ids_clear (&self->threads);
  emb_ids_clear (&self->cpus);
}

static void
describe_groups (const EmbEventSpecs *events, EmbPerfWriter *writer)
{
  g_auto (EmbPacker) groups = EMB_NATIVE_PACKER;
  guint n_groups = 0;

  emb_pack_u32 (&groups, 0);
  for (gsize i = 0; i < events->len; i++)
    if (events->at[i].position > 0 && (i + 1 == events->len || events->at[i + 1].position == 0))
      {
        emb_perf_pack_string (&groups, "{anon_group}");
        emb_pack_u32 (&groups, i - events->at[i].position);
        emb_pack_u32 (&groups, events->at[i].position + 1);
        emb_pack_at (&groups, 0, ++n_groups, 4);
      }
  if (n_groups > 0)
    emb_perf_writer_add_feature (writer, EMB_PERF_FEATURE_GROUP_DESC, emb_packer_get_cursor (&groups));
}

static void
describe_unit (const EmbEventSpec *spec, guint64 id, EmbPerfWriter *writer)
{
  EmbPacker *body = emb_perf_writer_open_record (writer, EMB_PERF_EVENT_UPDATE, 0);

  emb_pack_u64 (body, EMB_PERF_UPDATE_UNIT);
  emb_pack_u64 (body, id);
  emb_pack_text (body, spec->unit != NULL ? spec->unit : "", 8);
  emb_perf_writer_close_record (writer);

  body = emb_perf_writer_open_record (writer, EMB_PERF_EVENT_UPDATE, 0);
  emb_pack_u64 (body, EMB_PERF_UPDATE_SCALE);
  emb_pack_u64 (body, id);
  emb_pack_bytes (body, &spec->scale, sizeof spec->scale);
  emb_perf_writer_close_record (writer);
}

void
emb_probes_add_events (const EmbProbes *self, EmbPerfWriter *writer)
{
  const EmbEventSpecs *events = &self->plan->events;

  for (gsize event = 0, i = 0; event < events->len; event++)
    {
      g_auto (EmbPacker) ids = EMB_NATIVE_PACKER;

      for (; i < self->probes.len && self->probes.at[i].event == event; i++)
        emb_pack_u64 (&ids, self->probes.at[i].id);
      emb_perf_writer_add_event (writer, emb_cursor (&events->at[event].attr, EMB_ATTR_SIZE, ids.big_endian),
                                 emb_packer_get_cursor (&ids), events->at[event].name);
    }
  describe_groups (events, writer);
}

void
emb_probes_add_units (const EmbProbes *self, EmbPerfWriter *writer)
{

  for (gsize i = 0; i < self->probes.len; i++)
    {
      const EmbProbe *probe = &self->probes.at[i];
      const EmbEventSpec *spec = &self->plan->events.at[probe->event];

      if ((i == 0 || probe[-1].event != probe->event) && (spec->unit != NULL || spec->scale != 1))
        describe_unit (spec, probe->id, writer);
    }
}

void
emb_probes_enable (const EmbProbes *self, guint first)
{
  for (gsize i = 0; i < self->probes.len; i++)
    {
      const struct perf_event_attr *attr = emb_probes_get_attr (self, &self->probes.at[i]);

      if (self->probes.at[i].event >= first && attr->disabled && !attr->enable_on_exec)
        ioctl (self->probes.at[i].fd, PERF_EVENT_IOC_ENABLE, 0);
    }
}

void
emb_probes_disable (const EmbProbes *self)
{
  for (gsize i = 0; i < self->probes.len; i++)
    if (emb_probes_get_attr (self, &self->probes.at[i])->disabled)
      ioctl (self->probes.at[i].fd, PERF_EVENT_IOC_DISABLE, 0);
}
