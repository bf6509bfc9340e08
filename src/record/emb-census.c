#include "record/emb-census.h"

#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <unistd.h>

#define KERNEL_NAME "[kernel.kallsyms]"
#define MAX_COMMAND_SIZE 32768

static void
add_packed (EmbPerfWriter *writer, EmbPerfFeature feature, EmbPacker *content)
{
  emb_perf_writer_add_feature (writer, feature, emb_packer_get_cursor (content));
  content->bytes.len = 0;
}

static void
pack_siblings (EmbPacker *content, guint n_cpus, const char *file)
{
  g_autoptr (GHashTable) lists = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  gsize start = content->bytes.len;

  emb_pack_u32 (content, 0);
  for (guint cpu = 0; cpu < n_cpus; cpu++)
    {
      char *list = emb_system_read ("/sys/devices/system/cpu/cpu%u/topology/%s", cpu, file);

      if (list != NULL && g_hash_table_add (lists, list))
        emb_perf_pack_string (content, list);
    }
  emb_pack_at (content, start, g_hash_table_size (lists), 4);
}

static void
pack_place (EmbPacker *content, guint cpu, const char *file)
{
  emb_pack_u32 (content, emb_system_read_number (-1, "/sys/devices/system/cpu/cpu%u/topology/%s", cpu, file));
}

static void
describe_cpus (EmbPerfWriter *writer)
{
  g_auto (EmbPacker) content = EMB_NATIVE_PACKER;
  g_auto (EmbIds) online = emb_system_list_cpus ();
  guint n_cpus = emb_column_last (&online) + 1;

  emb_pack_u32 (&content, n_cpus);
  emb_pack_u32 (&content, online.len);
  add_packed (writer, EMB_PERF_FEATURE_NRCPUS, &content);

  pack_siblings (&content, n_cpus, "core_siblings_list");
  pack_siblings (&content, n_cpus, "thread_siblings_list");
  for (guint cpu = 0; cpu < n_cpus; cpu++)
    {
      pack_place (&content, cpu, "core_id");
      pack_place (&content, cpu, "physical_package_id");
    }
  pack_siblings (&content, n_cpus, "die_cpus_list");
  for (guint cpu = 0; cpu < n_cpus; cpu++)
    pack_place (&content, cpu, "die_id");
  add_packed (writer, EMB_PERF_FEATURE_CPU_TOPOLOGY, &content);
}

static void
describe_command (const EmbSetup *setup, EmbPerfWriter *writer)
{
  g_auto (EmbPacker) content = EMB_NATIVE_PACKER;
  g_auto (GStrv) words = emb_setup_dup_arguments (setup);
  guint n_words = 0;

  emb_pack_u32 (&content, 0);
  for (; words[n_words] != NULL && content.bytes.len + strlen (words[n_words]) < MAX_COMMAND_SIZE; n_words++)
    emb_perf_pack_string (&content, words[n_words]);
  emb_pack_at (&content, 0, n_words, 4);
  add_packed (writer, EMB_PERF_FEATURE_CMDLINE, &content);
}

void
emb_census_describe_host (const EmbSetup *setup, EmbPerfWriter *writer)
{
  struct utsname host = { 0 };

  uname (&host);
  emb_perf_writer_add_text_feature (writer, EMB_PERF_FEATURE_HOSTNAME, host.nodename);
  emb_perf_writer_add_text_feature (writer, EMB_PERF_FEATURE_OSRELEASE, host.release);
  emb_perf_writer_add_text_feature (writer, EMB_PERF_FEATURE_VERSION, EMB_PERF_OWN_VERSION EMB_VERSION);
  emb_perf_writer_add_text_feature (writer, EMB_PERF_FEATURE_ARCH, host.machine);
  describe_cpus (writer);
  describe_command (setup, writer);
}

void
emb_census_close_record (EmbPerfWriter *writer, EmbPacker *body, guint64 time_ns, gint32 cpu, guint64 id)
{
  emb_pack_u64 (body, 0);
  emb_pack_u64 (body, time_ns);
  emb_pack_u32 (body, cpu);
  emb_pack_u32 (body, 0);
  emb_pack_u64 (body, id);
  emb_perf_writer_close_record (writer);
}

static void
write_mapping (EmbPerfWriter *writer, gint32 pid, const EmbMapped *mapped, const char *build_id)
{
  EmbPacker *body = emb_perf_writer_open_record (writer, EMB_PERF_MMAP2,
                                                 (pid < 0 ? EMB_PERF_MODE_KERNEL : EMB_PERF_MODE_USER)
                                                     | (build_id != NULL ? EMB_PERF_MISC_MMAP_BUILD_ID : 0)
                                                     | (mapped->is_data ? EMB_PERF_MISC_MMAP_DATA : 0));

  emb_pack_u32 (body, pid);
  emb_pack_u32 (body, MAX (pid, 0));
  emb_pack_u64 (body, mapped->start);
  emb_pack_u64 (body, mapped->end - mapped->start);
  emb_pack_u64 (body, mapped->offset);
  if (build_id != NULL)
    {
      emb_pack_u8 (body, MIN (strlen (build_id) / 2, EMB_PERF_BUILD_ID_SIZE));
      emb_pack_zeros (body, 3);
      emb_perf_pack_build_id (body, build_id);
    }
  else
    {
      emb_pack_u32 (body, mapped->major);
      emb_pack_u32 (body, mapped->minor);
      emb_pack_u64 (body, mapped->inode);
      emb_pack_u64 (body, 0);
    }
  emb_pack_u32 (body, PROT_READ | (mapped->is_data ? 0 : PROT_EXEC));
  emb_pack_u32 (body, MAP_PRIVATE);
  emb_pack_text (body, mapped->path, 8);
  emb_census_close_record (writer, body, 0, 0, 0);
}

/* A line is "ADDRESS TYPE NAME". */
static guint64
find_symbol (const char *kallsyms, const char *name)
{
  g_autofree char *ending = g_strconcat (" ", name, "\n", NULL);
  const char *line = strstr (kallsyms, ending);

  while (line != NULL && line > kallsyms && line[-1] != '\n')
    line--;
  return line != NULL ? g_ascii_strtoull (line, NULL, 16) : 0;
}

/* A line is "NAME SIZE USERS DEPENDANTS STATE ADDRESS". */
static void
map_modules (EmbLink *link, EmbPerfWriter *writer)
{
  g_autofree char *text = emb_link_read (link, EMB_KERNEL_MODULES, 0);

  for (char *rest = text, *line; (line = strsep (&rest, "\n")) != NULL;)
    {
      g_auto (GStrv) words = g_strsplit (line, " ", 7);
      guint64 start = g_strv_length (words) >= 6 ? g_ascii_strtoull (words[5], NULL, 16) : 0;
      g_autofree char *name = start != 0 ? g_strconcat ("[", words[0], "]", NULL) : NULL;

      if (name != NULL)
        write_mapping (writer, -1,
                       &(EmbMapped){ start, start + g_ascii_strtoull (words[1], NULL, 10), .path = name },
                       NULL);
    }
}

static void
keep_vdso (EmbKeeper *keeper, EmbPerfWriter *writer)
{
  const ElfW (Ehdr) *header = (const ElfW (Ehdr) *) getauxval (AT_SYSINFO_EHDR);
  gsize size = header != NULL ? header->e_shoff + (gsize) header->e_shnum * header->e_shentsize : 0;
  g_autoptr (EmbElf) elf = header != NULL ? emb_elf_open_bytes (header, size, "[vdso]") : NULL;

  if (elf == NULL || elf->build_id == NULL)
    return;
  emb_keeper_add_bytes (keeper, "[vdso]", elf->build_id, "vdso", header, size);
  emb_perf_writer_add_build_id (writer, EMB_PERF_MODE_USER, "[vdso]", elf->build_id);
}

void
emb_census_add_kernel (const char *kallsyms, EmbLink *link, EmbKeeper *keeper, EmbPerfWriter *writer)
{
  const char *anchor = kallsyms != NULL && find_symbol (kallsyms, "_text") != 0 ? "_text" : "_stext";
  guint64 start = kallsyms != NULL ? find_symbol (kallsyms, anchor) : 0;
  g_autofree char *name = g_strconcat (KERNEL_NAME, anchor, NULL);
  gsize size = 0;
  g_autofree char *notes = emb_link_read_notes (link, &size);
  g_autofree char *build_id = emb_build_id_from_notes (notes, size, G_BYTE_ORDER == G_BIG_ENDIAN);

  keep_vdso (keeper, writer);
  if (start == 0)
    return;

  if (build_id != NULL)
    {
      emb_keeper_add_bytes (keeper, KERNEL_NAME, build_id, "kallsyms", kallsyms, strlen (kallsyms));
      emb_perf_writer_add_build_id (writer, EMB_PERF_MODE_KERNEL, KERNEL_NAME, build_id);
    }
  write_mapping (writer, -1,
                 &(EmbMapped){ start, MAX (find_symbol (kallsyms, "_etext"), start), start, .path = name },
                 build_id);
  map_modules (link, writer);
}

void
emb_census_name_thread (gint32 pid, gint32 tid, const char *name, EmbPerfWriter *writer)
{
  g_autofree char *comm =
      name != NULL ? g_strndup (name, 15) : emb_system_read ("%s/%d/comm", emb_system_get_proc (), tid);
  EmbPacker *body;

  if (comm == NULL)
    return;
  body = emb_perf_writer_open_record (writer, EMB_PERF_COMM, 0);
  emb_pack_u32 (body, pid);
  emb_pack_u32 (body, tid);
  emb_pack_text (body, comm, 8);
  emb_census_close_record (writer, body, 0, 0, 0);
}

static const char *
find_build_id (GHashTable *build_ids, const EmbMapped *mapped, gint32 pid)
{
  g_autofree char *key = emb_mapped_dup_key (mapped);
  char *build_id = g_hash_table_lookup (build_ids, key);
  gboolean is_at_path;
  g_autoptr (EmbElf) elf = build_id == NULL ? emb_mapped_open (mapped, pid, &is_at_path) : NULL;

  if (elf != NULL && elf->build_id != NULL)
    {
      build_id = g_strdup (elf->build_id);
      g_hash_table_insert (build_ids, g_steal_pointer (&key), build_id);
    }
  return build_id;
}

void
emb_census_add_processes (const EmbIds *pids, EmbLink *link, EmbPerfWriter *writer)
{
  g_autoptr (GHashTable) build_ids = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);

  for (gsize i = 0; i < pids->len; i++)
    {
      gint32 pid = pids->at[i];
      g_auto (EmbIds) threads = emb_system_list_threads (pid);
      g_auto (EmbMaps) maps = emb_maps_read (link, pid);

      for (gsize j = 0; j < threads.len; j++)
        emb_census_name_thread (pid, threads.at[j], NULL, writer);
      for (gsize j = 0; j < maps.len; j++)
        write_mapping (writer, pid, &maps.at[j], find_build_id (build_ids, &maps.at[j], pid));
    }
}
