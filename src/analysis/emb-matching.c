#include "analysis/emb-matching.h"

#include "base/emb-map.h"
#include "base/emb-text.h"

#define MAX_SUFFIX_LENGTH 80
#define MAX_NAMESAKES 8 /* a name in more binaries than this says nothing about them */
#define AMBIGUOUS G_MAXUINT32

static gpointer
compile_suffix (gpointer unused)
{
  return g_regex_new (
      "(\\.(isra|constprop|part|cold|lto_priv|llvm|localalias|specialized|__uniq|clone)(\\.\\d+)+"
      "|\\.(cold|localalias)| \\[clone [^]]*\\]| \\(\\.[\\w.]+\\)|::h[0-9a-f]{16})\\z",
      G_REGEX_RAW, 0, NULL);
}

char *
emb_name_without_clone_suffix (const char *name)
{
  static GOnce suffix = G_ONCE_INIT;
  gint length = (gint) strlen (name);

  while (length > 1)
    {
      g_autoptr (GMatchInfo) match = NULL;

      if (!g_regex_match_full (g_once (&suffix, compile_suffix, NULL), name, length,
                               MAX (length - MAX_SUFFIX_LENGTH, 1), 0, &match, NULL))
        break;
      g_match_info_fetch_pos (match, 0, &length, NULL);
    }
  return g_strndup (name, length);
}

/* What is known of a joint binary. */
typedef struct
{
  const EmbBinary *of[EMB_N_SIDES]; /* NULL in a recording that lacks it */
} Pair;

/* Text is interned in the joint model's pool, so that its address serves as a key. */
typedef struct
{
  EmbModel *const *models;
  EmbModel *joint;
  const char **names[EMB_N_SIDES]; /* by function; NULL for code without one */
  guint32 *binaries[EMB_N_SIDES];  /* the joint ones; 0 until paired */
  guint32 *firsts[EMB_N_SIDES];    /* by binary: the first that has functions and the same path */
  EMB_COLUMN (Pair) pairs;
  EmbMap later_by_name;   /* a function of the later recording, */
  guint32 *next_namesake; /* and from each of those, one in another binary */
  EmbMap name_numbers;
  EmbMap functions; /* the joint ones, by binary and the number of the name */
} Matcher;

static const char *
intern (Matcher *self, const char *text)
{
  return text != NULL ? emb_pool_intern (self->joint->pool, text) : NULL;
}

static guint32
get_own_binary (const Matcher *self, EmbSide side, guint32 function)
{
  return self->firsts[side][self->models[side]->names.functions.at[function].binary];
}

static guint32
get_joint_binary (const Matcher *self, EmbSide side, guint32 function)
{
  return self->binaries[side][get_own_binary (self, side, function)];
}

static void
read_side (Matcher *self, EmbSide side)
{
  const EmbModel *model = self->models[side];
  g_auto (EmbMap) by_path = { 0 };

  self->names[side] = g_new0 (const char *, model->names.functions.len);
  self->binaries[side] = g_new0 (guint32, model->binaries.len);
  self->firsts[side] = g_new0 (guint32, model->binaries.len);
  for (guint32 id = 1; id < model->names.functions.len; id++)
    {
      const EmbFunction *function = &model->names.functions.at[id];
      const EmbBinary *binary = &model->binaries.at[function->binary];
      gboolean is_jit = binary->kind == EMB_BINARY_ANONYMOUS || binary->kind == EMB_BINARY_JITDUMP;
      g_autofree char *bare =
          function->name != NULL && !is_jit ? emb_name_without_clone_suffix (function->name) : NULL;

      self->names[side][id] = intern (self, bare != NULL ? bare : function->name);
      if (binary->path != NULL && emb_map_get (&by_path, (guintptr) binary->path) == 0)
        emb_map_set (&by_path, (guintptr) binary->path, function->binary);
      self->firsts[side][function->binary] = emb_map_get (&by_path, (guintptr) binary->path);
    }
}

static gboolean
is_unpaired (const Matcher *self, EmbSide side, guint32 binary)
{
  guint32 joint = self->binaries[side][binary];

  return binary != 0 && self->firsts[side][binary] == binary
         && (joint == 0 || self->pairs.at[joint].of[!side] == NULL);
}

static void
add_binaries (Matcher *self, EmbSide side)
{
  const EmbModel *model = self->models[side];

  for (guint32 id = 1; id < model->binaries.len; id++)
    if (is_unpaired (self, side, id))
      {
        const EmbBinary *binary = &model->binaries.at[id];

        self->binaries[side][id] = self->pairs.len;
        emb_column_append (&self->joint->binaries, (EmbBinary){ intern (self, binary->path), binary->kind });
        emb_column_pad (&self->pairs, self->pairs.len + 1);
        emb_column_last (&self->pairs).of[side] = binary;
      }
}

static void
pair (Matcher *self, guint32 earlier, guint32 later)
{
  if (!is_unpaired (self, EMB_BEFORE, earlier) || !is_unpaired (self, EMB_AFTER, later))
    return;
  self->binaries[EMB_BEFORE][earlier] = self->binaries[EMB_AFTER][later];
  self->pairs.at[self->binaries[EMB_AFTER][later]].of[EMB_BEFORE] =
      &self->models[EMB_BEFORE]->binaries.at[earlier];
}

typedef enum
{
  BY_PATH,
  BY_FILE_NAME,
  BY_KIND
} Likeness;

static guint64
get_binary_key (Matcher *self, const EmbBinary *binary, Likeness likeness)
{
  if (likeness == BY_KIND)
    return binary->kind == EMB_BINARY_PROGRAM || binary->kind == EMB_BINARY_KERNEL ? binary->kind : 0;
  return (guintptr) intern (self, likeness == BY_PATH ? binary->path : emb_path_get_name (binary->path));
}

/* Pairs binaries that are alike, where each recording has just one such left. */
static void
pair_alike (Matcher *self, Likeness likeness)
{
  EmbMap owners[EMB_N_SIDES] = { 0 };
  const EmbModel *earlier = self->models[EMB_BEFORE];

  for (EmbSide side = 0; side < EMB_N_SIDES; side++)
    for (guint32 id = 1; id < self->models[side]->binaries.len; id++)
      if (is_unpaired (self, side, id))
        {
          guint64 key = get_binary_key (self, &self->models[side]->binaries.at[id], likeness);

          emb_map_set (&owners[side], key,
                       key == 0 || emb_map_get (&owners[side], key) != 0 ? AMBIGUOUS : id);
        }
  for (guint32 id = 1; id < earlier->binaries.len; id++)
    if (is_unpaired (self, EMB_BEFORE, id))
      {
        guint64 key = get_binary_key (self, &earlier->binaries.at[id], likeness);

        if (emb_map_get (&owners[EMB_BEFORE], key) == id
            && emb_map_get (&owners[EMB_AFTER], key) != AMBIGUOUS)
          pair (self, id, emb_map_get (&owners[EMB_AFTER], key));
      }
  emb_map_clear (&owners[EMB_BEFORE]);
  emb_map_clear (&owners[EMB_AFTER]);
}

static void
index_later_names (Matcher *self)
{
  self->next_namesake = g_new0 (guint32, self->models[EMB_AFTER]->names.functions.len);
  for (guint32 id = 1; id < self->models[EMB_AFTER]->names.functions.len; id++)
    {
      guint64 key = (guintptr) self->names[EMB_AFTER][id];
      guint32 first = emb_map_get (&self->later_by_name, key), known = first;
      guint n_known = 0;

      for (; known != 0 && get_own_binary (self, EMB_AFTER, known) != get_own_binary (self, EMB_AFTER, id);
           n_known++)
        known = self->next_namesake[known];
      if (key == 0 || known != 0 || n_known == MAX_NAMESAKES)
        continue;
      self->next_namesake[id] = first;
      emb_map_set (&self->later_by_name, key, id);
    }
}

/* A function of the later recording that has the name of the earlier @function, or 0. */
static guint32
find_namesake (const Matcher *self, guint32 function)
{
  return emb_map_get (&self->later_by_name, (guintptr) self->names[EMB_BEFORE][function]);
}

typedef struct
{
  guint64 n_votes;
  guint32 earlier, later;
} Ballot;

/* A renamed binary is known by its functions. Those with most in common pair first. */
static void
pair_by_functions (Matcher *self)
{
  EMB_COLUMN (Ballot) ballots = { 0 };
  g_auto (EmbMap) numbers = { 0 };

  for (guint32 id = 1; id < self->models[EMB_BEFORE]->names.functions.len; id++)
    for (guint32 namesake = find_namesake (self, id); namesake != 0; namesake = self->next_namesake[namesake])
      {
        guint32 earlier = get_own_binary (self, EMB_BEFORE, id),
                later = get_own_binary (self, EMB_AFTER, namesake);

        if (emb_map_get (&numbers, emb_pair (earlier, later)) == 0)
          {
            emb_column_append (&ballots, (Ballot){ 0, earlier, later });
            emb_map_set (&numbers, emb_pair (earlier, later), ballots.len);
          }
        ballots.at[emb_map_get (&numbers, emb_pair (earlier, later)) - 1].n_votes++;
      }
  emb_column_sort_by_key (&ballots);
  for (gsize i = ballots.len; i-- > 0;)
    pair (self, ballots.at[i].earlier, ballots.at[i].later);
  emb_column_clear (&ballots);
}

static gboolean
is_in_both (const Matcher *self, guint32 binary)
{
  return self->pairs.at[binary].of[EMB_BEFORE] != NULL && self->pairs.at[binary].of[EMB_AFTER] != NULL;
}

static int
rank_names (const EmbBinary *binary)
{
  return binary->symbols >= EMB_SYMBOLS_MISSING ? 0 : binary->symbols == EMB_SYMBOLS_STRIPPED ? 1 : 2;
}

/* If only one recording has a binary's names, all its functions would seem new or gone. It compares as a
 * whole. */
static gboolean
has_uneven_names (const Matcher *self, guint32 binary)
{
  const Pair *both = &self->pairs.at[binary];

  return is_in_both (self, binary) && rank_names (both->of[EMB_BEFORE]) != rank_names (both->of[EMB_AFTER]);
}

/* Code without a name goes by its address, which means nothing in another build. There it is all one. */
static const char *
get_placeholder (Matcher *self, EmbSide side, guint32 function)
{
  const char *label = self->models[side]->names.functions.at[function].label,
             *offset = g_strrstr (label, "+0x");
  const Pair *both = &self->pairs.at[get_joint_binary (self, side, function)];
  const EmbBinary *earlier = both->of[EMB_BEFORE], *later = both->of[EMB_AFTER];
  g_autofree char *text = NULL;
  const char *name;

  if (earlier == NULL || later == NULL || earlier == later)
    return intern (self, label);
  name = emb_path_get_name (later->path);
  if (offset != NULL && rank_names (earlier) == rank_names (later) && later->build_id != NULL
      && g_strcmp0 (earlier->build_id, later->build_id) == 0)
    text = g_strconcat (name, offset, NULL);
  else
    text = name[0] == '[' ? g_strdup (name) : g_strdup_printf ("[%s]", name);
  return intern (self, text);
}

static guint64
get_function_key (Matcher *self, guint32 binary, const char *label)
{
  if (emb_map_get (&self->name_numbers, (guintptr) label) == 0)
    emb_map_set (&self->name_numbers, (guintptr) label, self->name_numbers.n_used + 1);
  return emb_pair (binary, emb_map_get (&self->name_numbers, (guintptr) label));
}

/* A function may have moved to a new library or out of one that is gone; and folded stacks have no binaries.
 */
static guint32
find_new_home (Matcher *self, guint32 function)
{
  guint32 home = get_joint_binary (self, EMB_BEFORE, function), namesake = find_namesake (self, function);
  guint32 other = get_joint_binary (self, EMB_AFTER, namesake);
  gboolean crosses_modes = home != 0 && other != 0
                           && emb_binary_is_kernel (&self->joint->binaries.at[home])
                                  != emb_binary_is_kernel (&self->joint->binaries.at[other]);

  return namesake == 0 || self->next_namesake[namesake] != 0 || crosses_modes
                 || (is_in_both (self, home) && is_in_both (self, other))
             ? home
             : other;
}

static guint32
add_function (Matcher *self, EmbSide side, guint32 function)
{
  guint32 home = get_joint_binary (self, side, function);
  const char *name = has_uneven_names (self, home) ? NULL : self->names[side][function];
  const char *label = name != NULL ? name : get_placeholder (self, side, function);
  guint32 binary = side == EMB_BEFORE && name != NULL ? find_new_home (self, function) : home;
  guint64 key = get_function_key (self, binary, label);

  if (emb_map_get (&self->functions, key) == 0)
    {
      g_autofree char *shorter = emb_text_shorten_name (label);

      emb_map_set (&self->functions, key, self->joint->names.functions.len);
      emb_column_append (&self->joint->names.functions,
                         (EmbFunction){ name, label, intern (self, shorter), binary });
    }
  return emb_map_get (&self->functions, key);
}

EmbMatching
emb_match_functions (EmbModel *const models[EMB_N_SIDES])
{
  EmbMatching matching = { emb_model_new () };
  Matcher matcher = { models, matching.joint };

  emb_column_pad (&matcher.pairs, 1);
  read_side (&matcher, EMB_BEFORE);
  read_side (&matcher, EMB_AFTER);
  index_later_names (&matcher);
  add_binaries (&matcher, EMB_AFTER);
  pair_alike (&matcher, BY_PATH);
  pair_alike (&matcher, BY_FILE_NAME);
  pair_by_functions (&matcher);
  pair_alike (&matcher, BY_KIND);
  add_binaries (&matcher, EMB_BEFORE);

  matching.ignores_inlines = g_malloc0 (matcher.pairs.len);
  for (guint32 id = 1; id < matcher.pairs.len; id++)
    matching.ignores_inlines[id] =
        is_in_both (&matcher, id)
        && (matcher.pairs.at[id].of[EMB_BEFORE]->symbols == EMB_SYMBOLS_WITH_LINES)
               != (matcher.pairs.at[id].of[EMB_AFTER]->symbols == EMB_SYMBOLS_WITH_LINES);

  for (EmbSide side = 0; side < EMB_N_SIDES; side++)
    {
      matching.functions[side] = g_new0 (guint32, models[side]->names.functions.len);
      for (guint32 id = 1; id < models[side]->names.functions.len; id++)
        matching.functions[side][id] = add_function (&matcher, side, id);
    }
  for (EmbSide side = 0; side < EMB_N_SIDES; side++)
    {
      g_free (matcher.names[side]);
      g_free (matcher.binaries[side]);
      g_free (matcher.firsts[side]);
    }
  g_free (matcher.next_namesake);
  emb_column_clear (&matcher.pairs);
  emb_map_clear (&matcher.later_by_name);
  emb_map_clear (&matcher.name_numbers);
  emb_map_clear (&matcher.functions);
  return matching;
}

void
emb_matching_clear (EmbMatching *self)
{
  g_clear_pointer (&self->ignores_inlines, g_free);
  g_clear_pointer (&self->joint, emb_model_unref);
  g_clear_pointer (&self->functions[EMB_BEFORE], g_free);
  g_clear_pointer (&self->functions[EMB_AFTER], g_free);
}
