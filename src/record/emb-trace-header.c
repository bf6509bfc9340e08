#include "record/emb-trace-header.h"

#include <sys/utsname.h>
#include <unistd.h>

#include "ftrace/emb-trace-meta.h"

#define CLOCK_LIST "[mono]"

enum
{
  OPTION_DONE = 0,
  OPTION_CPUSTAT = 2,
  OPTION_TRACECLOCK = 4,
  OPTION_UNAME = 5,
};

static void
pack_text (EmbPacker *packer, const char *text, gsize length_size)
{
  emb_pack_blob (packer, emb_cursor (text, text != NULL ? strlen (text) : 0, FALSE), length_size);
}

static void
pack_file (EmbPacker *packer, EmbLink *link, EmbKernelText file, gsize length_size)
{
  g_autofree char *text = emb_link_read (link, file, 0);

  pack_text (packer, text, length_size);
}

static void
pack_formats (EmbPacker *packer, const char *const *names, gsize n_names, EmbLink *link)
{
  gsize start = packer->bytes.len;
  guint n_formats = 0;

  emb_pack_u32 (packer, 0);
  for (gsize i = 0; i < n_names; i++)
    {
      g_autofree char *format =
          i == 0 || !g_str_equal (names[i - 1], names[i]) ? emb_link_read_format (link, names[i]) : NULL;

      if (format == NULL)
        continue;
      pack_text (packer, format, 8);
      emb_pack_at (packer, start, ++n_formats, 4);
    }
}

static gint
compare_names (gconstpointer a, gconstpointer b, gpointer unused)
{
  return strcmp (*(char *const *) a, *(char *const *) b);
}

static void
pack_systems (EmbPacker *packer, const EmbEventSpecs *events, EmbLink *link)
{
  EMB_COLUMN (const char *) names = { 0 };
  gsize start = packer->bytes.len;
  guint n_systems = 0;

  for (gsize i = 0; i < events->len; i++)
    if (events->at[i].tracepoint != NULL)
      emb_column_append (&names, events->at[i].tracepoint);
  emb_column_sort (&names, compare_names, NULL);

  emb_pack_u32 (packer, 0);
  for (gsize first = 0, end = 0; first < names.len; first = end)
    {
      gsize length = strcspn (names.at[first], ":");

      while (end < names.len && strncmp (names.at[first], names.at[end], length + 1) == 0)
        end++;
      emb_pack_bytes (packer, names.at[first], length);
      emb_pack_u8 (packer, 0);
      pack_formats (packer, names.at + first, end - first, link);
      emb_pack_at (packer, start, ++n_systems, 4);
    }
  emb_column_clear (&names);
}

void
emb_trace_header_pack (EmbPacker *packer, const char *version, const EmbEventSpecs *events,
                       const char *kallsyms, EmbLink *link)
{
  static const char *const own_events[] = { EMB_FTRACE_EVENTS };

  emb_pack_bytes (packer, EMB_TRACE_MAGIC, EMB_TRACE_MAGIC_SIZE);
  emb_pack_text (packer, version, 1);
  emb_pack_u8 (packer, packer->big_endian);
  emb_pack_u8 (packer, sizeof (long));
  emb_pack_u32 (packer, getpagesize ());
  emb_pack_text (packer, "header_page", 1);
  pack_file (packer, link, EMB_KERNEL_PAGE_HEADER, 8);
  emb_pack_text (packer, "header_event", 1);
  pack_file (packer, link, EMB_KERNEL_EVENT_HEADER, 8);
  pack_formats (packer, own_events, G_N_ELEMENTS (own_events), link);
  pack_systems (packer, events, link);
  pack_text (packer, kallsyms, 4);
  pack_file (packer, link, EMB_KERNEL_PRINTK_FORMATS, 4);
}

void
emb_trace_header_pack_names (EmbPacker *packer, const char *names)
{
  pack_text (packer, names, 8);
}

static void
pack_option (EmbPacker *packer, guint id, const char *text)
{
  emb_pack_u16 (packer, id);
  emb_pack_blob (packer, emb_cursor (text, strlen (text) + 1, FALSE), 4);
}

static void
pack_options (EmbPacker *packer, guint n_cpus, gboolean overwrites, EmbLink *link)
{
  struct utsname host = { 0 };
  g_autofree char *words =
      (uname (&host), g_strjoin (" ", host.sysname, host.nodename, host.release, host.machine, NULL));

  emb_pack_text (packer, "options  ", 1);
  for (guint cpu = 0; cpu < n_cpus; cpu++)
    {
      g_autofree char *statistics = emb_link_read (link, EMB_KERNEL_CPU_STATISTICS, (gint32) cpu);
      g_autofree char *text = g_strdup_printf ("CPU: %u\n%s%s", cpu, statistics != NULL ? statistics : "",
                                               overwrites ? EMB_TRACE_FLIGHT_MARK : "");

      pack_option (packer, OPTION_CPUSTAT, text);
    }
  pack_option (packer, OPTION_TRACECLOCK, CLOCK_LIST);
  pack_option (packer, OPTION_UNAME, words);
  emb_pack_u16 (packer, OPTION_DONE);
}

void
emb_trace_header_pack_cpus (EmbPacker *packer, const EmbColumn64 *sizes, gboolean overwrites, EmbLink *link)
{
  gsize table;
  guint64 offset;

  emb_pack_u32 (packer, sizes->len);
  pack_options (packer, sizes->len, overwrites, link);
  emb_pack_text (packer, "flyrecord", 1);
  table = packer->bytes.len;
  emb_pack_zeros (packer, sizes->len * 16);
  pack_text (packer, CLOCK_LIST, 8);
  emb_pack_zeros (packer, -packer->bytes.len % getpagesize ());

  offset = packer->bytes.len;
  for (gsize cpu = 0; cpu < sizes->len; cpu++)
    {
      emb_pack_at (packer, table + cpu * 16, offset, 8);
      emb_pack_at (packer, table + cpu * 16 + 8, sizes->at[cpu], 8);
      offset += sizes->at[cpu];
    }
}
