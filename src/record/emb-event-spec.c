#include "record/emb-event-spec.h"

#include <glib/gi18n.h>

#include "base/emb-error.h"
#include "perf/emb-perf-attr.h"

#define MODIFIERS "ukhIGHpPSD"

typedef struct
{
  EmbEventSpecs *specs;
  const char *folder;
  EmbLink *link;
  GError **error;
} Parser;

#define reject(parser, ...) emb_fail ((parser)->error, EMB_ERROR_NOT_RECORDED, __VA_ARGS__)

static void
clear_spec (EmbEventSpec *self)
{
  g_free (self->name);
  g_free (self->unit);
  g_free (self->tracepoint);
  emb_ids_clear (&self->cpus);
}

void
emb_event_specs_clear (EmbEventSpecs *self)
{
  for (gsize i = 0; i < self->len; i++)
    clear_spec (&self->at[i]);
  emb_column_clear (self);
}

/* Splits at the commas outside braces and the slashes around terms. */
static GStrv
split_list (const char *list)
{
  g_autoptr (GStrvBuilder) items = g_strv_builder_new ();
  gboolean is_in_group = FALSE, is_in_terms = FALSE;

  for (const char *at = list, *start = list;; at++)
    {
      is_in_group = *at == '{' || (is_in_group && *at != '}');
      is_in_terms ^= *at == '/';
      if (*at == '\0' || (*at == ',' && !is_in_group && !is_in_terms))
        {
          g_autofree char *item = g_strndup (start, at - start);

          g_strv_builder_add (items, g_strstrip (item));
          start = at + 1;
        }
      if (*at == '\0')
        return g_strv_builder_end (items);
    }
}

/* The PMUs that have a file of this name, in order. */
static GPtrArray *
list_pmus_with (const char *folder, const char *subfolder, const char *name)
{
  g_autoptr (GDir) dir = g_dir_open (folder, 0, NULL);
  GPtrArray *pmus = g_ptr_array_new_with_free_func (g_free);

  for (const char *pmu; dir != NULL && (pmu = g_dir_read_name (dir)) != NULL;)
    {
      g_autofree char *path = g_build_filename (folder, pmu, subfolder, name, NULL);
      guint place = 0;

      while (place < pmus->len && strcmp (pmus->pdata[place], pmu) < 0)
        place++;
      if (g_file_test (path, G_FILE_TEST_IS_REGULAR))
        g_ptr_array_insert (pmus, (gint) place, g_strdup (pmu));
    }
  return pmus;
}

gboolean
emb_pmus_are_hybrid (const char *pmu_folder)
{
  g_autoptr (GPtrArray) cores = list_pmus_with (pmu_folder, "", "cpus");

  return cores->len > 1;
}

static gboolean
find_generic (const char *name, struct perf_event_attr *attr)
{
  static const char *const aliases[][2] = {
    { "cpu-cycles", "cycles" },
    { "branch-instructions", "branches" },
    { "faults", "page-faults" },
    { "cs", "context-switches" },
    { "migrations", "cpu-migrations" },
    { "idle-cycles-frontend", "stalled-cycles-frontend" },
    { "idle-cycles-backend", "stalled-cycles-backend" },
  };
  static const guint32 types[] = { PERF_TYPE_HARDWARE, PERF_TYPE_SOFTWARE, PERF_TYPE_HW_CACHE };
  guint64 raw;

  for (guint i = 0; i < G_N_ELEMENTS (aliases); i++)
    if (g_str_equal (name, aliases[i][0]))
      name = aliases[i][1];
  if (name[0] == 'r' && g_ascii_string_to_unsigned (name + 1, 16, 0, G_MAXUINT64, &raw, NULL))
    {
      attr->type = PERF_TYPE_RAW;
      attr->config = raw;
      return TRUE;
    }

  /* The reader of perf.data knows the names. A cache event has its cache, use and result in three bytes. */
  for (guint i = 0; i < G_N_ELEMENTS (types); i++)
    for (guint n = 0; n < 16 * 3 * 2; n++)
      {
        EmbPerfAttr generic = { types[i], n % 16 | n / 16 % 3 << 8 | n / 48 << 16 };
        g_autofree char *known = emb_perf_attr_dup_name (&generic);

        if (g_str_equal (known, name))
          {
            attr->type = generic.type;
            attr->config = generic.config;
            return TRUE;
          }
      }
  return FALSE;
}

/* A format reads like "config:0-7,32-35": the bits that take the value, lowest first. */
static gboolean
place_bits (struct perf_event_attr *attr, const char *format, guint64 value)
{
  __u64 *word = g_str_has_prefix (format, "config:")    ? &attr->config
                : g_str_has_prefix (format, "config1:") ? &attr->config1
                : g_str_has_prefix (format, "config2:") ? &attr->config2
                                                        : NULL;
  g_auto (EmbIds) bits = emb_ids_parse (word != NULL ? strchr (format, ':') + 1 : NULL);

  for (gsize i = 0; word != NULL && i < bits.len && bits.at[i] < 64; i++, value >>= 1)
    *word = (*word & ~(1ULL << bits.at[i])) | (value & 1) << bits.at[i];
  return word != NULL && value == 0;
}

static gboolean apply_terms (Parser *self, EmbEventSpec *spec, const char *pmu, const char *terms);

static gboolean
apply_term (Parser *self, EmbEventSpec *spec, const char *pmu, const char *key, const char *text)
{
  g_autofree char *format = g_str_has_prefix (key, "config")
                                ? g_strconcat (key, ":0-63", NULL)
                                : emb_system_read ("%s/%s/format/%s", self->folder, pmu, key);
  g_autofree char *alias =
      text == NULL && format == NULL ? emb_system_read ("%s/%s/events/%s", self->folder, pmu, key) : NULL;
  char *end = NULL;
  guint64 value = text != NULL ? g_ascii_strtoull (text, &end, 0) : 1;

  if (alias != NULL)
    {
      g_autofree char *scale = emb_system_read ("%s/%s/events/%s.scale", self->folder, pmu, key);

      g_free (spec->unit);
      spec->unit = emb_system_read ("%s/%s/events/%s.unit", self->folder, pmu, key);
      spec->scale = scale != NULL ? g_ascii_strtod (scale, NULL) : 1;
      return apply_terms (self, spec, pmu, alias);
    }
  if (text != NULL && g_str_equal (key, "name"))
    {
      g_free (spec->name);
      spec->name = g_strdup (text);
      return TRUE;
    }
  if (text != NULL && (end == text || *end != '\0'))
    return reject (self, _ ("In the event “%s”, “%s” needs a number."), spec->name, key);
  if (text != NULL && (g_str_equal (key, "period") || g_str_equal (key, "freq")))
    {
      spec->attr.sample_period = value;
      spec->attr.freq = key[0] == 'f';
      return TRUE;
    }
  if (format == NULL)
    return reject (self, _ ("In the event “%s”, “%s” is not known."), spec->name, key);
  return place_bits (&spec->attr, format, value)
         || reject (self, _ ("In the event “%s”, the value of “%s” does not fit."), spec->name, key);
}

static gboolean
apply_terms (Parser *self, EmbEventSpec *spec, const char *pmu, const char *terms)
{
  g_auto (GStrv) items = g_strsplit (terms, ",", -1);

  for (GStrv item = items; *item != NULL; item++)
    {
      char *value = *item;
      const char *key = strsep (&value, "=");

      if (!apply_term (self, spec, pmu, key, value))
        return FALSE;
    }
  return TRUE;
}

static EmbEventSpec *
add_spec (Parser *self, char *name)
{
  emb_column_append (self->specs, (EmbEventSpec){ .name = name, .scale = 1 });
  return &emb_column_last (self->specs);
}

/* Returns the PMU's type, or -1. */
static gint64
bind_to_pmu (Parser *self, EmbEventSpec *spec, const char *pmu)
{
  g_autofree char *cpus = emb_system_read ("%s/%s/cpus", self->folder, pmu);
  g_autofree char *mask = emb_system_read ("%s/%s/cpumask", self->folder, pmu);

  spec->cpus = emb_ids_parse (cpus != NULL ? cpus : mask);
  return emb_system_read_number (-1, "%s/%s/type", self->folder, pmu);
}

/* On a hybrid CPU, a hardware event counts on one kind of core only, so there is one for each. */
static gboolean
add_generic (Parser *self, const char *text, struct perf_event_attr attr, const char *terms)
{
  g_autoptr (GPtrArray) cores = list_pmus_with (self->folder, "", "cpus");
  gboolean is_split = cores->len > 1 && attr.type != PERF_TYPE_SOFTWARE;

  for (guint i = 0; i < (is_split ? cores->len : 1); i++)
    {
      EmbEventSpec *spec = add_spec (
          self, is_split ? g_strdup_printf ("%s/%s/", (char *) cores->pdata[i], text) : g_strdup (text));
      guint64 type = is_split ? bind_to_pmu (self, spec, cores->pdata[i]) : 0;

      spec->attr = attr;
      if (is_split && attr.type == PERF_TYPE_RAW)
        spec->attr.type = type;
      else
        spec->attr.config |= type << 32;
      if (!apply_terms (self, spec, "cpu", terms))
        return FALSE;
    }
  return TRUE;
}

static gboolean
add_on_pmu (Parser *self, char *name, const char *pmu, const char *terms)
{
  EmbEventSpec *spec = add_spec (self, name);
  gint64 type = bind_to_pmu (self, spec, pmu);

  spec->attr.type = type;
  return type >= 0 ? apply_terms (self, spec, pmu, terms)
                   : reject (self, _ ("There is no event “%s” on this machine."), name);
}

static gboolean
add_tracepoints (Parser *self, const char *pattern, const char *terms)
{
  g_auto (GStrv) names = emb_link_list_tracepoints (self->link, self->error);
  gsize first = self->specs->len;

  if (names == NULL)
    return FALSE;
  for (GStrv name = names; *name != NULL; name++)
    if (g_pattern_match_simple (pattern, *name))
      {
        EmbEventSpec *spec = add_spec (self, g_strdup (*name));

        spec->attr.type = PERF_TYPE_TRACEPOINT;
        spec->tracepoint = g_strdup (*name);
        if (!apply_terms (self, spec, "tracepoint", terms))
          return FALSE;
      }
  return self->specs->len > first || reject (self, _ ("The kernel has no tracepoint “%s”."), pattern);
}

static gboolean
add_named (Parser *self, const char *text, const char *name, const char *terms)
{
  g_autoptr (GPtrArray) pmus = list_pmus_with (self->folder, "events", name);
  g_autofree char *all_terms = g_strconcat (name, terms[0] != '\0' ? "," : NULL, terms, NULL);
  struct perf_event_attr attr = { 0 };

  if (strchr (name, ':') != NULL)
    return add_tracepoints (self, name, terms);
  if (find_generic (name, &attr))
    return add_generic (self, text, attr, terms);
  for (guint i = 0; i < pmus->len; i++)
    if (!add_on_pmu (
            self, pmus->len > 1 ? g_strdup_printf ("%s/%s/", (char *) pmus->pdata[i], text) : g_strdup (text),
            pmus->pdata[i], all_terms))
      return FALSE;
  return pmus->len > 0 || add_on_pmu (self, g_strdup (text), strchr (text, '/') != NULL ? name : "", terms);
}

static gboolean
are_modifiers (const char *text)
{
  return text[strspn (text, MODIFIERS)] == '\0';
}

static void
apply_modifiers (EmbEventSpec *spec, const char *modifiers)
{
  struct perf_event_attr *attr = &spec->attr;

  if (strpbrk (modifiers, "ukh") != NULL)
    {
      attr->exclude_user = (!spec->names_modes || attr->exclude_user) && strchr (modifiers, 'u') == NULL;
      attr->exclude_kernel = (!spec->names_modes || attr->exclude_kernel) && strchr (modifiers, 'k') == NULL;
      attr->exclude_hv = (!spec->names_modes || attr->exclude_hv) && strchr (modifiers, 'h') == NULL;
      spec->names_modes = TRUE;
    }
  if (strpbrk (modifiers, "GH") != NULL)
    {
      attr->exclude_guest = strchr (modifiers, 'G') == NULL;
      attr->exclude_host = strchr (modifiers, 'H') == NULL;
    }
  for (; *modifiers != '\0'; modifiers++)
    {
      attr->precise_ip = MIN (attr->precise_ip + (*modifiers == 'p'), 3);
      attr->exclude_idle |= *modifiers == 'I';
      attr->pinned |= *modifiers == 'D' && spec->position == 0;
      spec->wants_precision |= *modifiers == 'P';
      spec->reads_group |= *modifiers == 'S';
    }
}

/* NAME[:MODIFIERS] or NAME/TERMS/[MODIFIERS], where NAME may be SYSTEM:TRACEPOINT. */
static gboolean
parse_event (Parser *self, const char *text)
{
  g_auto (GStrv) parts = g_strsplit (text, "/", -1);
  guint n_parts = g_strv_length (parts);
  char *colon = n_parts == 1 ? strrchr (parts[0], ':') : NULL;
  const char *modifiers = n_parts == 3 ? parts[2] + (parts[2][0] == ':') : "";
  gsize first = self->specs->len;

  if (colon != NULL && are_modifiers (colon + 1))
    {
      *colon = '\0';
      modifiers = colon + 1;
    }
  if ((n_parts != 1 && n_parts != 3) || parts[0][0] == '\0' || strpbrk (text, "{}") != NULL
      || !are_modifiers (modifiers))
    return reject (
        self, _ ("“%s” is not an event; write one like cycles:u, cpu/event=0x3c/ or sched:sched_switch."),
        text);
  if (!add_named (self, text, parts[0], n_parts == 3 ? parts[1] : ""))
    return FALSE;
  for (gsize i = first; i < self->specs->len; i++)
    apply_modifiers (&self->specs->at[i], modifiers);
  return TRUE;
}

static gint32
get_first_cpu (const EmbEventSpec *spec)
{
  return spec->cpus.len > 0 ? spec->cpus.at[0] : -1;
}

static gint
compare_pmus (gconstpointer a, gconstpointer b, gpointer unused)
{
  return EMB_COMPARE (get_first_cpu (a), get_first_cpu (b));
}

/* The hardware events of a hybrid CPU make a group for each kind of core. */
static void
form_groups (EmbEventSpec *members, gsize n_members, gboolean is_hybrid, const char *modifiers)
{
  if (is_hybrid)
    g_qsort_with_data (members, (gint) n_members, sizeof *members, compare_pmus, NULL);
  for (gsize i = 0; i < n_members; i++)
    {
      if (i > 0 && (!is_hybrid || compare_pmus (&members[i - 1], &members[i], NULL) == 0))
        members[i].position = members[i - 1].position + 1;
      apply_modifiers (&members[i], modifiers);
    }
}

static gboolean
parse_group (Parser *self, char *text)
{
  char *brace = strchr (text, '}');
  const char *modifiers = brace != NULL ? brace + 1 + (brace[1] == ':') : "";
  gsize first = self->specs->len;
  g_auto (GStrv) members = NULL;

  if (brace == NULL || !are_modifiers (modifiers))
    return reject (self, _ ("“%s” is not a group of events; write one like {cycles,instructions}:S."), text);
  *brace = '\0';
  members = split_list (text + 1);
  for (GStrv member = members; *member != NULL; member++)
    if (!parse_event (self, *member))
      return FALSE;
  form_groups (self->specs->at + first, self->specs->len - first, emb_pmus_are_hybrid (self->folder),
               modifiers);
  return TRUE;
}

gboolean
emb_event_specs_parse (EmbEventSpecs *self, const char *list, const char *pmu_folder, EmbLink *link,
                       GError **error)
{
  Parser parser = { self, pmu_folder, link, error };
  g_auto (GStrv) items = split_list (list);

  for (GStrv item = items; *item != NULL; item++)
    if (!((*item)[0] == '{' ? parse_group (&parser, *item) : parse_event (&parser, *item)))
      return FALSE;
  return TRUE;
}
