#include "perf/emb-perf-machine.h"

#include "base/emb-text.h"

#define KERNEL_PATH "[kernel.kallsyms]"

void
emb_perf_machine_clear (EmbPerfMachine *self)
{
  for (gsize i = 0; i < self->processes.len; i++)
    {
      emb_space_unref (self->processes.at[i].space);
      emb_space_unref (self->processes.at[i].before_exec);
    }
  emb_column_clear (&self->processes);
  emb_tid_map_clear (&self->process_numbers);
  emb_map_clear (&self->binary_ids);
  emb_map_clear (&self->sighting_numbers);
  emb_column_clear (&self->last_sightings);
  g_clear_pointer (&self->build_ids, g_hash_table_unref);
  g_clear_pointer (&self->modules, emb_space_unref);
}

static const char *
intern (EmbPerfMachine *self, const char *text)
{
  return emb_pool_intern (self->builder->model->pool, text);
}

static gboolean
is_kernel_path (const char *path)
{
  return g_str_has_prefix (path, "[kernel") || g_str_has_prefix (emb_path_get_name (path), "vmlinux");
}

void
emb_perf_machine_add_build_id (EmbPerfMachine *self, guint16 misc, EmbCursor body)
{
  EmbPerfMode mode = misc & EMB_PERF_MISC_MODE;
  const guint8 *id = (emb_cursor_skip (&body, 4), emb_cursor_take (&body, 24, 1));
  g_autofree char *hex = NULL;
  const char *path, *known;

  if (id == NULL || mode >= EMB_PERF_MODE_GUEST_KERNEL)
    return;
  hex = emb_text_hex (id, misc & EMB_PERF_MISC_BUILD_ID_SIZE
                              ? MIN (id[EMB_PERF_BUILD_ID_SIZE], EMB_PERF_BUILD_ID_SIZE)
                              : EMB_PERF_BUILD_ID_SIZE);
  if (hex[strspn (hex, "0")] == '\0')
    return;

  path = emb_pool_intern_slice (self->builder->model->pool, body);
  if (mode == EMB_PERF_MODE_KERNEL && is_kernel_path (path))
    path = intern (self, KERNEL_PATH);
  if (self->build_ids == NULL)
    self->build_ids = g_hash_table_new (NULL, NULL);
  self->build_ids_version++;

  /* Two files ran under one path, and nothing says which is which. */
  if (g_hash_table_lookup_extended (self->build_ids, path, NULL, (gpointer *) &known)
      && known != intern (self, hex))
    g_hash_table_insert (self->build_ids, (gpointer) path, NULL);
  else
    g_hash_table_insert (self->build_ids, (gpointer) path, (gpointer) intern (self, hex));
}

static guint64
hash_binary (const EmbBinary *binary)
{
  return emb_mix (emb_mix ((guintptr) binary->path) ^ (guintptr) binary->build_id) ^ binary->inode
         ^ emb_pair (binary->generation, binary->mapped_by)
         ^ emb_mix (binary->address + emb_pair (binary->pid, binary->kind << 1 | binary->is_unobtainable));
}

static void
complete_binary (const EmbPerfMachine *self, EmbBinary *binary)
{
  if (binary->build_id == NULL && self->build_ids != NULL && !binary->is_unobtainable)
    binary->build_id = g_hash_table_lookup (self->build_ids, binary->path);
  if (binary->build_id != NULL)
    binary->inode = binary->generation = 0;
}

/* Completes @binary. Returns 0 if it is new. */
static guint32
find_binary (const EmbPerfMachine *self, EmbBinary *binary)
{
  guint32 id;
  const EmbBinary *known;

  complete_binary (self, binary);
  id = emb_map_get (&self->binary_ids, hash_binary (binary));
  known = &self->builder->model->binaries.at[id];
  if (known->path != binary->path || known->build_id != binary->build_id || known->inode != binary->inode
      || known->generation != binary->generation || known->address != binary->address
      || known->pid != binary->pid || known->mapped_by != binary->mapped_by
      || known->is_unobtainable != binary->is_unobtainable)
    return 0;
  return id;
}

static guint32
intern_binary (EmbPerfMachine *self, EmbBinary binary)
{
  guint32 id = find_binary (self, &binary);

  if (id == 0)
    {
      id = emb_builder_add_binary (self->builder, binary);
      emb_map_set (&self->binary_ids, hash_binary (&binary), id);
    }
  return id;
}

static EmbBinary
make_kernel (EmbPerfMachine *self)
{
  return (EmbBinary){ intern (self, KERNEL_PATH), EMB_BINARY_KERNEL, .anchor = intern (self, "_text") };
}

static guint32
get_kernel (EmbPerfMachine *self)
{
  if (self->kernel == 0)
    self->kernel = intern_binary (self, make_kernel (self));
  return self->kernel;
}

EmbPerfProcess *
emb_perf_machine_add_process (EmbPerfMachine *self, gint32 pid)
{
  emb_column_append (&self->processes, (EmbPerfProcess){ .pid = pid });
  emb_tid_map_set (&self->process_numbers, pid, self->processes.len);
  return &emb_column_last (&self->processes);
}

static void
add_mapping (EmbSpace **space, guint64 start, guint64 size, guint64 offset, guint32 binary)
{
  EmbMapping mapping = { start, start + MIN (size, G_MAXUINT64 - start), offset, binary };

  if (mapping.end > mapping.start)
    emb_space_map (space, mapping);
}

/* The name ends with that of a symbol, and the offset is its address. */
static void
place_kernel (EmbPerfMachine *self, EmbBinary *kernel, const EmbPerfEntry *entry, const EmbPerfLabel *label)
{
  const char *bracket = strchr (label->text, ']');

  if (bracket != NULL && bracket[1] != '\0')
    {
      kernel->anchor = intern (self, bracket + 1);
      kernel->address = entry->mmap.offset;
      kernel->end = entry->mmap.start + entry->mmap.size;
    }
  if (label->file.build_id != NULL)
    kernel->build_id = label->file.build_id;
}

static gboolean
is_in_kernel (const EmbPerfEntry *entry)
{
  EmbPerfMode mode = entry->misc & EMB_PERF_MISC_MODE;

  return mode == EMB_PERF_MODE_KERNEL || (mode == EMB_PERF_MODE_UNKNOWN && entry->pid == -1);
}

void
emb_perf_machine_prefetch_kernel (EmbPerfMachine *self, const EmbPerfEntry *entry, const EmbPerfLabel *label)
{
  if (is_in_kernel (entry) && is_kernel_path (label->text))
    {
      EmbBinary kernel = make_kernel (self);

      complete_binary (self, &kernel);
      place_kernel (self, &kernel, entry, label);
      emb_images_prefetch_kernel (self->images, &kernel);
    }
}

static void
map_kernel (EmbPerfMachine *self, const EmbPerfEntry *entry, const EmbPerfLabel *label)
{
  if (is_kernel_path (label->text))
    {
      guint32 id = get_kernel (self);

      place_kernel (self, &self->builder->model->binaries.at[id], entry, label);
      return;
    }
  add_mapping (&self->modules, entry->mmap.start, entry->mmap.size, entry->mmap.start,
               intern_binary (self, (EmbBinary){ label->text, EMB_BINARY_MODULE, label->file.build_id,
                                                 .address = entry->mmap.start }));
  emb_perf_machine_outdate (self);
}

void
emb_perf_machine_foresee (EmbPerfMachine *self, EmbPerfLabel *label, guint64 time_ns)
{
  EmbPerfSighting *last;

  if (label->sighting == 0)
    label->sighting =
        emb_map_intern (&self->sighting_numbers, emb_mix ((guintptr) label->text) ^ label->file.device,
                        self->last_sightings.len + 1);
  if (label->sighting > self->last_sightings.len)
    emb_column_append (&self->last_sightings,
                       (EmbPerfSighting){ .kind = emb_binary_kind_from_path (label->text) });
  last = &self->last_sightings.at[label->sighting - 1];
  if (time_ns >= last->time_ns)
    *last = (EmbPerfSighting){ time_ns, label->file, last->kind };
}

static gboolean
is_unobtainable (EmbPerfMachine *self, const EmbPerfEntry *entry, const EmbPerfLabel *label)
{
  const EmbPerfSighting *sighting = &self->last_sightings.at[label->sighting - 1];
  const EmbPerfFileId *id = &label->file, *last = &sighting->id;
  const char *arch = self->builder->model->info.arch;

  /* A 32-bit process on a 64-bit machine has another vDSO, under the same name. */
  if (sighting->kind == EMB_BINARY_VDSO)
    return id->build_id == NULL && entry->mmap.start <= G_MAXUINT32 && arch != NULL
           && strstr (arch, "64") != NULL;
  return sighting->kind <= EMB_BINARY_LIBRARY
         && (id->inode != last->inode
             || (id->generation != last->generation && id->generation != 0 && last->generation != 0));
}

/* Memory that a child inherited is reported as a mapping of its own when its permissions change. */
static gint32
find_first_owner (const EmbPerfMachine *self, const EmbPerfProcess *process, guint64 address)
{
  const EmbMapping *before = emb_space_find (process->space, address);
  const EmbBinary *binary = &self->builder->model->binaries.at[before != NULL ? before->binary : 0];

  return binary->kind == EMB_BINARY_ANONYMOUS ? binary->mapped_by : process->pid;
}

static guint32
get_mapped_binary (EmbPerfMachine *self, const EmbPerfProcess *process, const EmbPerfEntry *entry,
                   EmbPerfLabel *label, EmbBinaryKind kind)
{
  const EmbBinary *last = &self->builder->model->binaries.at[label->binary];
  gint32 pid = kind == EMB_BINARY_ANONYMOUS ? entry->pid : 0;
  gint32 mapped_by = kind == EMB_BINARY_ANONYMOUS ? find_first_owner (self, process, entry->mmap.start) : 0;
  gboolean is_gone = is_unobtainable (self, entry, label);

  if (label->binary == 0 || label->build_ids_version != self->build_ids_version || last->pid != pid
      || last->mapped_by != mapped_by || last->is_unobtainable != is_gone)
    label->binary =
        intern_binary (self, (EmbBinary){ label->text, kind, label->file.build_id, label->file.inode,
                                          label->file.generation, .code_offset = G_MAXUINT64, .pid = pid,
                                          .mapped_by = mapped_by, .is_unobtainable = is_gone });
  label->build_ids_version = self->build_ids_version;
  return label->binary;
}

static guint32
map_user (EmbPerfMachine *self, const EmbPerfEntry *entry, EmbPerfLabel *label)
{
  EmbPerfProcess *process = emb_perf_machine_get_process (self, entry->pid);
  EmbBinaryKind kind = self->last_sightings.at[label->sighting - 1].kind;
  gboolean is_anonymous = kind == EMB_BINARY_ANONYMOUS;
  gsize n_known = self->builder->model->binaries.len;
  guint32 id;
  guint64 *code_offset;
  gboolean is_lower;

  /* A runtime that writes a jitdump maps its code over and over as it changes the permissions. */
  if (is_anonymous && process->jitdump != 0 && emb_space_find (process->space, entry->mmap.start) != NULL)
    return 0;

  id = get_mapped_binary (self, process, entry, label, kind);
  code_offset = &self->builder->model->binaries.at[id].code_offset;
  is_lower = (entry->misc & EMB_PERF_MISC_MMAP_DATA) == 0 && entry->mmap.offset < *code_offset;
  if (is_lower)
    *code_offset = entry->mmap.offset;

  if (kind == EMB_BINARY_JITDUMP && process->jitdump != id)
    {
      self->builder->model->info.depends_on_binaries = TRUE;
      emb_images_update (self->images);
      process->jitdump = emb_image_get_loads (emb_images_get (self->images, id))->len > 0 ? id : 0;
      process->n_jit_loads = 0;
    }
  else
    add_mapping (&process->space, entry->mmap.start, entry->mmap.size,
                 is_anonymous ? entry->mmap.start : entry->mmap.offset, id);
  process->version = ++self->last_version;
  return is_lower && id < n_known && !is_anonymous ? id : 0;
}

guint32
emb_perf_machine_map (EmbPerfMachine *self, const EmbPerfEntry *entry, EmbPerfLabel *label)
{
  if (is_in_kernel (entry))
    map_kernel (self, entry, label);
  else if ((entry->misc & EMB_PERF_MISC_MODE) < EMB_PERF_MODE_HYPERVISOR)
    return map_user (self, entry, label);
  return 0;
}

void
emb_perf_machine_name_code (EmbPerfMachine *self, guint64 start, guint64 size, const char *name)
{
  add_mapping (&self->modules, start, size, start,
               name != NULL ? intern_binary (self, (EmbBinary){ name, .kind = EMB_BINARY_KERNEL_OTHER }) : 0);
  emb_perf_machine_outdate (self);
}

void
emb_perf_process_set (EmbPerfProcess *self, EmbPerfProcess state)
{
  emb_space_ref (state.space);
  emb_space_ref (state.before_exec);
  emb_space_unref (self->space);
  emb_space_unref (self->before_exec);
  *self = state;
}

void
emb_perf_machine_fork (EmbPerfMachine *self, gint32 parent_pid, gint32 pid)
{
  EmbPerfProcess parent = *emb_perf_machine_get_process (self, parent_pid);

  parent.pid = pid;
  parent.version = ++self->last_version;
  parent.jitdump = 0;
  emb_perf_process_set (emb_perf_machine_get_process (self, pid), parent);
}

void
emb_perf_machine_exec (EmbPerfMachine *self, gint32 pid)
{
  EmbPerfProcess *process = emb_perf_machine_get_process (self, pid);

  emb_perf_process_set (process, (EmbPerfProcess){ NULL, process->space, pid, ++self->last_version });
}

static gboolean
is_load_due (const EmbPerfProcess *process, const EmbJitLoads *loads, guint64 time_ns)
{
  return process->n_jit_loads < loads->len && loads->at[process->n_jit_loads].time_ns <= time_ns;
}

/* Without times to go by, all code is loaded at once, and the latest wins. */
void
emb_perf_machine_load_jit_code (EmbPerfMachine *self, EmbPerfProcess *process, guint64 time_ns)
{
  const EmbJitLoads *loads = emb_image_get_loads (emb_images_get (self->images, process->jitdump));

  for (; is_load_due (process, loads, time_ns); process->n_jit_loads++)
    {
      const EmbJitLoad *load = &loads->at[process->n_jit_loads];
      const EmbMapping *before = emb_space_find (process->space, load->address);

      if ((time_ns == EMB_NO_TIME || load->time_ns == 0) && before != NULL
          && before->binary == process->jitdump)
        self->builder->model->binaries.at[process->jitdump].symbols = EMB_SYMBOLS_AMBIGUOUS;
      add_mapping (&process->space, load->address, load->size, load->offset, process->jitdump);
      process->version = ++self->last_version;
    }
}

gboolean
emb_perf_machine_is_steady (const EmbPerfMachine *self, const EmbPerfProcess *process, guint64 time_ns)
{
  const EmbJitLoads *loads =
      process->jitdump != 0 ? emb_image_get_loads (emb_images_get (self->images, process->jitdump)) : NULL;

  return process->before_exec == NULL && (loads == NULL || !is_load_due (process, loads, time_ns));
}

void
emb_perf_machine_renew (EmbPerfMachine *self, EmbPerfProcess *process, EmbPerfMode mode)
{
  if (mode == EMB_PERF_MODE_USER)
    g_clear_pointer (&process->before_exec, emb_space_unref);
  process->kernel_version = self->kernel_version;
  process->version = ++self->last_version;
}

static EmbFrame
locate_in_kernel (const EmbPerfMachine *self, guint64 address)
{
  const EmbMapping *mapping = emb_space_find (self->modules, address);
  guint32 id = mapping != NULL && mapping->binary != 0 ? mapping->binary : self->kernel;
  const EmbBinary *binary = &self->builder->model->binaries.at[id];

  return binary->kind == EMB_BINARY_KERNEL_OTHER ? (EmbFrame){ 0, id, binary->path }
                                                 : (EmbFrame){ address, id };
}

/* Anonymous memory that a child inherits becomes its own, with a perf map of its own. */
static EmbBinary
inherit (const EmbBinary *binary, const EmbPerfProcess *process)
{
  return (EmbBinary){ binary->path, binary->kind, .pid = process->pid, .mapped_by = binary->mapped_by };
}

static const EmbMapping *
find_mapping (const EmbPerfProcess *process, guint64 address)
{
  const EmbMapping *mapping = emb_space_find (process->space, address);

  return mapping != NULL ? mapping : emb_space_find (process->before_exec, address);
}

gboolean
emb_perf_machine_locate (const EmbPerfMachine *self, const EmbPerfProcess *process, EmbPerfMode mode,
                         guint64 address, EmbFrame *frame)
{
  const EmbMapping *mapping;

  if (mode == EMB_PERF_MODE_KERNEL)
    *frame = locate_in_kernel (self, address);
  else if (mode >= EMB_PERF_MODE_HYPERVISOR)
    *frame = (EmbFrame){ address, self->guest };
  else if ((mapping = find_mapping (process, address)) != NULL)
    {
      const EmbBinary *binary = &self->builder->model->binaries.at[mapping->binary];

      *frame = (EmbFrame){ address - mapping->start + mapping->offset, mapping->binary };
      if (binary->kind == EMB_BINARY_ANONYMOUS && binary->pid != process->pid)
        {
          EmbBinary own = inherit (binary, process);

          frame->binary = find_binary (self, &own);
        }
    }
  else
    {
      /* These are mostly debris from a walk through code without frame pointers. */
      *frame = (EmbFrame){ 0 };
      return TRUE;
    }
  return frame->binary != 0;
}

static guint32
add_binary_at (EmbPerfMachine *self, const EmbPerfProcess *process, EmbPerfMode mode, guint64 address)
{
  if (mode == EMB_PERF_MODE_KERNEL)
    return get_kernel (self);
  if (mode >= EMB_PERF_MODE_HYPERVISOR)
    return self->guest = intern_binary (
               self, (EmbBinary){ intern (self, "[guest or hypervisor]"), .kind = EMB_BINARY_KERNEL_OTHER });
  return intern_binary (
      self, inherit (&self->builder->model->binaries.at[find_mapping (process, address)->binary], process));
}

guint32
emb_perf_machine_resolve (EmbPerfMachine *self, const EmbPerfProcess *process, EmbPerfMode mode,
                          guint64 address)
{
  EmbFrame frame;

  if (!emb_perf_machine_locate (self, process, mode, address, &frame))
    frame.binary = add_binary_at (self, process, mode, address);
  return frame.name != NULL ? emb_builder_intern_named_frame (self->builder, frame.binary, frame.name)
                            : emb_builder_intern_frame (self->builder, frame.binary, frame.offset);
}
