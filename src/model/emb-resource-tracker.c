#include "model/emb-resource-tracker.h"

/* What kmalloc() returns for no bytes. */
#define ZERO_SIZE_POINTER 16

#define MAX_PAGE_ORDER 31

typedef enum
{
  ROLE_OTHER,
  ROLE_ALLOCATE,
  ROLE_FREE,
  ROLE_ALLOCATE_PAGES,
  ROLE_FREE_PAGES,
  ROLE_CONTEND,
  ROLE_ACQUIRE,
} Role;

/* The first field is an address. Where it goes by another name, that follows the others. */
static const struct
{
  const char *name;
  Role role;
  const char *fields[5];
} roles[] = {
  { "kmalloc", ROLE_ALLOCATE, { "ptr", "bytes_req", "bytes_alloc", "call_site" } },
  { "kmalloc_node", ROLE_ALLOCATE, { "ptr", "bytes_req", "bytes_alloc", "call_site" } },
  { "kmem_cache_alloc", ROLE_ALLOCATE, { "ptr", "bytes_req", "bytes_alloc", "call_site" } },
  { "kmem_cache_alloc_node", ROLE_ALLOCATE, { "ptr", "bytes_req", "bytes_alloc", "call_site" } },
  { "kfree", ROLE_FREE, { "ptr" } },
  { "kmem_cache_free", ROLE_FREE, { "ptr" } },
  { "mm_page_alloc", ROLE_ALLOCATE_PAGES, { "pfn", "order", [4] = "page" } },
  { "mm_page_free", ROLE_FREE_PAGES, { "pfn", [4] = "page" } },
  { "mm_page_free_batched", ROLE_FREE_PAGES, { "pfn", [4] = "page" } },
  { "contention_begin", ROLE_CONTEND, { "lock_addr", "flags" } },
  { "contention_end", ROLE_ACQUIRE, { "lock_addr" } },
  { "lock_contended", ROLE_CONTEND, { "lockdep_addr", NULL, "name" } },
  { "lock_acquired", ROLE_ACQUIRE, { "lockdep_addr" } },
};

typedef struct
{
  Role role;
  const EmbField *fields[4];
} Type;

struct EmbResourceTracker
{
  EmbBuilder *builder;
  EmbResources *resources;
  EMB_COLUMN (Type) types;
  EmbMap site_ids;
  EmbMap owners[2]; /* by pointer and by page: the number of the last allocation there, from 1 */
  EMB_COLUMN (guint8) is_freed;
  EmbMap waiter_numbers;              /* by thread and lock, from 1 */
  EMB_COLUMN (EmbContention) waiters; /* those that are over have an end */
  guint32 worded_kernel;
  gboolean has_plain_contentions; /* a kernel with lockdep tells of each in two ways */
};

EmbResourceTracker *
emb_resource_tracker_new (EmbBuilder *builder)
{
  EmbResourceTracker *self = g_new0 (EmbResourceTracker, 1);

  self->builder = builder;
  self->resources = &builder->model->resources;
  emb_column_pad (&self->resources->sites, 1);
  return self;
}

void
emb_resource_tracker_free (EmbResourceTracker *self)
{
  emb_column_clear (&self->types);
  emb_column_clear (&self->is_freed);
  emb_column_clear (&self->waiters);
  emb_map_clear (&self->site_ids);
  emb_map_clear (&self->owners[FALSE]);
  emb_map_clear (&self->owners[TRUE]);
  emb_map_clear (&self->waiter_numbers);
  g_free (self);
}

static Type
classify (const EmbFormat *format)
{
  Type type = { ROLE_OTHER };

  for (guint i = 0; format != NULL && i < G_N_ELEMENTS (roles); i++)
    if (g_str_equal (roles[i].name, format->name))
      {
        type.role = roles[i].role;
        for (guint j = 0; j < G_N_ELEMENTS (type.fields); j++)
          type.fields[j] =
              roles[i].fields[j] != NULL ? emb_format_find_field (format, roles[i].fields[j]) : NULL;
        if (type.fields[0] == NULL && roles[i].fields[4] != NULL)
          type.fields[0] = emb_format_find_field (format, roles[i].fields[4]);
      }
  return type;
}

static guint64
read_number (const EmbField *field, const EmbEvent *event)
{
  guint64 value = 0;

  emb_field_get_number (field, event->row.payload, &value);
  return value;
}

/* "NAME+0xOFFSET/0xSIZE [MODULE]", or as trace-cmd has it, "(NAME+0xOFFSET)" at the start of the line. */
static const char *
read_worded_site (EmbResourceTracker *self, const EmbField *field, EmbCursor payload, gboolean has_address)
{
  EmbCursor text = has_address ? payload : emb_field_get_bytes (field, payload);
  gsize length = 0;

  if (has_address && emb_cursor_u8 (&text) != '(')
    return NULL;
  while (length < text.left && strchr ("/ )", text.at[length]) == NULL)
    length++;
  return length > 0 ? emb_pool_intern_slice (self->builder->model->pool, emb_cursor_slice (&text, length))
                    : NULL;
}

static guint32
intern_site_frame (EmbResourceTracker *self, const EmbCallSite *site, const EmbEvent *event)
{
  EmbPool *pool = self->builder->model->pool;

  if (site->wording == NULL)
    return event->row.resolve != NULL ? event->row.resolve (event->row.reader, site->address - 1)
                                      : emb_builder_intern_frame (self->builder, 0, 0);
  if (self->worded_kernel == 0)
    self->worded_kernel = emb_builder_add_binary (
        self->builder, (EmbBinary){ emb_pool_intern (pool, "[kernel.kallsyms]"), EMB_BINARY_KERNEL,
                                    .symbols = EMB_SYMBOLS_RECORDED });
  return emb_builder_intern_named_frame (
      self->builder, self->worded_kernel,
      emb_pool_intern_slice (pool, emb_cursor (site->wording, strcspn (site->wording, "+"), FALSE)));
}

static guint32
intern_site (EmbResourceTracker *self, const EmbField *field, const EmbEvent *event)
{
  EmbCallSite site = { read_number (field, event) };
  guint64 key;
  guint32 id;

  if (field != NULL && field->place == EMB_FIELD_WORDED)
    site.wording = read_worded_site (self, field, event->row.payload, site.address != 0);
  key = site.address != 0 ? site.address : (guintptr) site.wording;
  id = emb_map_get (&self->site_ids, key);
  if (id == 0 && key != 0)
    {
      site.stack = emb_builder_intern_stack (self->builder, 0, intern_site_frame (self, &site, event));
      id = self->resources->sites.len;
      emb_column_append (&self->resources->sites, site);
      emb_map_set (&self->site_ids, key, id);
    }
  return id;
}

static void
release (EmbResourceTracker *self, gboolean is_pages, guint64 address, guint64 time_ns, guint16 cpu)
{
  guint32 number = emb_map_get (&self->owners[is_pages], address);

  if (number == 0 || self->is_freed.at[number - 1])
    return;
  self->is_freed.at[number - 1] = TRUE;
  emb_column_append (&self->resources->frees, (EmbFree){ time_ns, number - 1, cpu });
}

static void
allocate (EmbResourceTracker *self, const Type *type, const EmbEvent *event)
{
  EmbResources *resources = self->resources;
  guint64 address = read_number (type->fields[0], event), amount = read_number (type->fields[1], event);
  EmbAllocation allocation = { event->time_ns, .task = event->row.task, .stack = event->row.stack,
                               .cpu = event->cpu, .is_pages = type->role == ROLE_ALLOCATE_PAGES };

  if (allocation.is_pages)
    {
      /* The page number of a failure is all ones, or is worded as 0. */
      allocation.is_void = address == 0 || address == G_MAXUINT64 || address == G_MAXUINT32;
      allocation.requested = 1U << MIN (amount, MAX_PAGE_ORDER);
      allocation.given = allocation.is_void ? 0 : allocation.requested;
      resources->has.pages = TRUE;
      resources->has.page_stacks |= allocation.stack != 0;
    }
  else
    {
      guint64 given = read_number (type->fields[2], event);

      allocation.is_void = address <= ZERO_SIZE_POINTER;
      allocation.requested = MIN (amount, G_MAXUINT32);
      allocation.given = MIN (given, G_MAXUINT32);
      allocation.site = intern_site (self, type->fields[3], event);
      resources->has.slabs = TRUE;
      resources->has.slab_stacks |= allocation.stack != 0;
    }
  emb_column_append (&resources->allocations, allocation);
  emb_column_append (&self->is_freed, FALSE);
  if (allocation.is_void)
    return;

  /* Frees in bulk have no tracepoint. */
  release (self, allocation.is_pages, address, event->time_ns, EMB_NO_CPU);
  emb_map_set (&self->owners[allocation.is_pages], address, resources->allocations.len);
}

static guint8
read_lock_flags (const EmbField *field, const EmbEvent *event)
{
  static const char *const names[] = { "SPIN", "READ", "WRITE", "RT", "PERCPU", "MUTEX" };
  EmbCursor text = emb_field_get_bytes (field, event->row.payload);
  guint8 flags = read_number (field, event);

  for (guint bit = 0;
       field != NULL && text.left > 0 && field->place == EMB_FIELD_WORDED && bit < G_N_ELEMENTS (names);
       bit++)
    if (memmem (text.at, text.left, names[bit], strlen (names[bit])) != NULL)
      flags |= 1U << bit;
  return flags;
}

static EmbContention *
get_waiter (EmbResourceTracker *self, guint64 lock, const EmbEvent *event)
{
  /* Each CPU's idle task has the tid 0. */
  guint64 key = emb_mix (emb_pair (event->tid, event->tid == 0 ? event->cpu : 0)) ^ lock;

  if (emb_map_get (&self->waiter_numbers, key) == 0)
    {
      emb_column_append (&self->waiters, (EmbContention){ .end_ns = EMB_NO_TIME });
      emb_map_set (&self->waiter_numbers, key, self->waiters.len);
    }
  return &self->waiters.at[emb_map_get (&self->waiter_numbers, key) - 1];
}

static gboolean
was_interrupted_by_loss (const EmbModel *model, const EmbContention *waiter, const EmbEvent *event)
{
  const guint16 cpus[] = { waiter->cpu, event->cpu };

  for (guint i = 0; i < G_N_ELEMENTS (cpus); i++)
    if (cpus[i] < model->cpus.len
        && emb_periods_measure (&model->cpus.at[cpus[i]].lost, waiter->start_ns, event->time_ns) > 0)
      return TRUE;
  return FALSE;
}

static void
contend (EmbResourceTracker *self, const Type *type, const EmbEvent *event)
{
  guint64 lock = read_number (type->fields[0], event);
  EmbContention *waiter = get_waiter (self, lock, event);
  gboolean is_open = waiter->end_ns == 0 && waiter->start_ns <= event->time_ns
                     && !was_interrupted_by_loss (self->builder->model, waiter, event);
  EmbCursor name = emb_field_get_bytes (type->fields[2], event->row.payload);

  if (type->role == ROLE_ACQUIRE)
    {
      waiter->end_ns = MAX (event->time_ns, 1);
      if (is_open)
        emb_column_append (&self->resources->contentions, *waiter);
      return;
    }

  /* A mutex is announced again each time that its waiter changes between spinning and sleeping. */
  self->has_plain_contentions |= type->fields[1] != NULL;
  if ((is_open && (waiter->flags & EMB_LOCK_MUTEX) != 0)
      || (self->has_plain_contentions && type->fields[1] == NULL))
    return;
  *waiter = (EmbContention){ 0,
                             event->time_ns,
                             lock,
                             name.failed ? NULL : emb_pool_intern_slice (self->builder->model->pool, name),
                             event->row.task,
                             event->row.stack,
                             event->cpu,
                             read_lock_flags (type->fields[1], event) };
  self->resources->has.lock_stacks |= event->row.stack != 0;
}

gboolean
emb_resource_tracker_add_type (EmbResourceTracker *self, guint16 type)
{
  emb_column_pad (&self->types, (gsize) type + 1);
  self->types.at[type] = classify (self->builder->model->types.at[type].format);
  return self->types.at[type].role != ROLE_OTHER;
}

void
emb_resource_tracker_take (EmbResourceTracker *self, const EmbEvent *event)
{
  const Type *type = &self->types.at[event->row.type];

  if (type->role == ROLE_ALLOCATE || type->role == ROLE_ALLOCATE_PAGES)
    allocate (self, type, event);
  else if (type->role == ROLE_FREE || type->role == ROLE_FREE_PAGES)
    release (self, type->role == ROLE_FREE_PAGES, read_number (type->fields[0], event), event->time_ns,
             event->cpu);
  else if (event->time_ns != EMB_NO_TIME)
    contend (self, type, event);
}
