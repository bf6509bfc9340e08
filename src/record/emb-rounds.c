#include "record/emb-rounds.h"

#include <unistd.h>

#define COMM_SIZE 16
#define MAX_LISTED_THREADS 2700 /* as many as one record holds */

enum
{
  CONFIG_AGGREGATION,
  CONFIG_INTERVAL,
  CONFIG_SCALING
};

#define AGGREGATE_ALL 1
#define CPU_MAP_LIST 0
#define ROUND_INTERVAL 0

static void
write_threads (const EmbIds *threads, const char *coming_name, EmbPerfWriter *writer)
{
  EmbPacker *body = emb_perf_writer_open_record (writer, EMB_PERF_THREAD_MAP, 0);
  gsize n_listed = MIN (threads->len, MAX_LISTED_THREADS);

  emb_pack_u64 (body, n_listed);
  for (gsize i = 0; i < n_listed; i++)
    {
      g_autofree char *name = coming_name != NULL
                                  ? g_strdup (coming_name)
                                  : emb_system_read ("%s/%d/comm", emb_system_get_proc (), threads->at[i]);
      char comm[COMM_SIZE] = "";

      g_strlcpy (comm, name != NULL ? name : "", sizeof comm);
      emb_pack_u64 (body, threads->at[i]);
      emb_pack_bytes (body, comm, sizeof comm);
    }
  emb_perf_writer_close_record (writer);
}

static void
write_cpus (const EmbIds *cpus, EmbPerfWriter *writer)
{
  EmbPacker *body = emb_perf_writer_open_record (writer, EMB_PERF_CPU_MAP, 0);

  emb_pack_u16 (body, CPU_MAP_LIST);
  emb_pack_u16 (body, cpus->len);
  for (gsize i = 0; i < cpus->len; i++)
    emb_pack_u16 (body, cpus->at[i]);
  emb_pack_zeros (body, -(4 + 2 * cpus->len) % 8);
  emb_perf_writer_close_record (writer);
}

void
emb_rounds_begin (const EmbProbes *probes, guint interval_ms, const char *name, EmbPerfWriter *writer)
{
  const guint64 config[] = { 3,           CONFIG_AGGREGATION, AGGREGATE_ALL, CONFIG_INTERVAL,
                             interval_ms, CONFIG_SCALING,     TRUE };

  write_threads (&probes->threads, name, writer);
  write_cpus (&probes->cpus, writer);
  emb_pack_bytes (emb_perf_writer_open_record (writer, EMB_PERF_STAT_CONFIG, 0), config, sizeof config);
  emb_perf_writer_close_record (writer);
}

void
emb_rounds_add (const EmbProbes *probes, guint64 elapsed_ns, EmbPerfWriter *writer)
{
  EmbPacker *body;

  for (gsize i = 0; i < probes->probes.len; i++)
    {
      const EmbProbe *probe = &probes->probes.at[i];
      guint64 totals[3]; /* value, enabled, running */

      if (read (probe->fd, totals, sizeof totals) != sizeof totals)
        continue;
      body = emb_perf_writer_open_record (writer, EMB_PERF_STAT, 0);
      emb_pack_u64 (body, probe->id);
      emb_pack_u32 (body, probe->cpu);
      emb_pack_u32 (body, probe->thread);
      emb_pack_bytes (body, totals, sizeof totals);
      emb_perf_writer_close_record (writer);
    }
  body = emb_perf_writer_open_record (writer, EMB_PERF_STAT_ROUND, 0);
  emb_pack_u64 (body, ROUND_INTERVAL);
  emb_pack_u64 (body, elapsed_ns);
  emb_perf_writer_close_record (writer);
}
