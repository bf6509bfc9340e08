#include "render/emb-outline.h"

#include <math.h>

#define MIN_CPU_HEIGHT 4
#define N_ROOMY_CPUS 8 /* so many never shrink */
#define N_ROOMY_LANES 4
#define N_LEVELS_WHEN_COLLAPSED 4
#define MAX_OPEN_LEVELS 10 /* a deeper track starts collapsed */
#define SAMPLES_HEIGHT 8
#define PIN_GAP 3

enum
{
  CHOICE_OPEN = 1,
  CHOICE_COLLAPSED
};

typedef struct
{
  EmbOutline *self;
  double line_height;
  double room;
  char **words;
} Layout;

void
emb_outline_clear (EmbOutline *self)
{
  emb_column_clear (&self->rows);
  emb_column_clear (&self->pins);
  emb_map_clear (&self->choices);
  emb_map_clear (&self->ranks);
  g_clear_pointer (&self->search, g_free);
}

static gsize
find_pin (const EmbOutline *self, guint64 key)
{
  gsize i = 0;

  while (i < self->pins.len && self->pins.at[i] != key)
    i++;
  return i;
}

gboolean
emb_outline_is_pinned (const EmbOutline *self, const EmbTrack *track)
{
  return find_pin (self, track->key) < self->pins.len;
}

void
emb_outline_toggle_pin (EmbOutline *self, const EmbTrack *track)
{
  gsize i = find_pin (self, track->key);

  if (i == self->pins.len)
    emb_column_append (&self->pins, track->key);
  else
    memmove (&self->pins.at[i], &self->pins.at[i + 1], (--self->pins.len - i) * sizeof *self->pins.at);
}

gboolean
emb_outline_can_collapse (const EmbTrack *track)
{
  return track->children.len > 0
         || (track->set != NULL && emb_slice_kind_nests (track->set->kind)
             && track->set->levels.len > N_LEVELS_WHEN_COLLAPSED);
}

gboolean
emb_outline_is_collapsed (const EmbOutline *self, const EmbTrack *track)
{
  guint32 choice = emb_map_get (&self->choices, track->key);

  if (!emb_outline_can_collapse (track))
    return FALSE;
  return choice != 0 ? choice == CHOICE_COLLAPSED
                     : track->starts_collapsed || emb_track_get_n_levels (track) > MAX_OPEN_LEVELS;
}

void
emb_outline_set_collapsed (EmbOutline *self, const EmbTrack *track, gboolean is_collapsed)
{
  emb_map_set (&self->choices, track->key, is_collapsed ? CHOICE_COLLAPSED : CHOICE_OPEN);
}

void
emb_outline_set_search (EmbOutline *self, const char *text)
{
  g_free (self->search);
  self->search = g_strstrip (g_utf8_casefold (text, -1));
}

gboolean
emb_outline_has_search (const EmbOutline *self)
{
  return self->search != NULL && self->search[0] != '\0';
}

static gint
compare_ranks (gconstpointer a, gconstpointer b, gpointer ranks)
{
  /* A track without a rank comes last. */
  return EMB_COMPARE (emb_map_get (ranks, (*(EmbTrack *const *) a)->key) - 1,
                      emb_map_get (ranks, (*(EmbTrack *const *) b)->key) - 1);
}

static void
rank_children (EmbMap *ranks, const EmbTrack *track)
{
  for (gsize i = 0; i < track->children.len; i++)
    {
      if (emb_map_get (ranks, track->children.at[i]->key) == 0)
        emb_map_set (ranks, track->children.at[i]->key, ranks->n_used + 1);
      rank_children (ranks, track->children.at[i]);
    }
}

void
emb_outline_freeze_order (EmbOutline *self, const EmbTracks *tracks)
{
  if (tracks != NULL)
    rank_children (&self->ranks, tracks->root);
  else
    emb_map_clear (&self->ranks);
}

/* @share is the most that the row may take. */
static void
size_levels (const Layout *layout, EmbOutlineRow *row, double share)
{
  guint n_levels = emb_track_get_n_levels (row->track);
  double usual = layout->line_height + 1;

  row->n_roomy_levels = row->is_collapsed ? N_LEVELS_WHEN_COLLAPSED : n_levels;
  row->thin_level_height = n_levels - row->n_roomy_levels <= usual ? 2 : 1;
  row->level_height = usual;
  if (!emb_slice_kind_nests (row->track->set->kind))
    row->level_height = CLAMP (floor (MIN (usual * N_ROOMY_LANES, share) / n_levels),
                               row->track->cpu >= 0 ? MIN_CPU_HEIGHT : 1, usual);
  row->height =
      row->n_roomy_levels * row->level_height + (n_levels - row->n_roomy_levels) * row->thin_level_height;
  row->height += row->height > layout->line_height ? 3 : 1;
}

static void
add_row (const Layout *layout, const EmbTrack *track, guint indent, gboolean is_pinned)
{
  EmbOutline *self = layout->self;
  EmbOutlineRow row = { track,
                        self->height,
                        layout->line_height + 4,
                        .indent = indent,
                        .is_pinned = is_pinned,
                        .is_collapsed = (is_pinned && track->children.len > 0)
                                        || emb_outline_is_collapsed (self, track) };
  gboolean is_one_of_many =
      track->cpu >= 0 && !is_pinned && layout->words == NULL && track->parent->children.len > N_ROOMY_CPUS;
  double share =
      is_one_of_many
          ? floor (MAX (layout->room * 0.7, row.height * N_ROOMY_CPUS) / (double) track->parent->children.len)
          : G_MAXINT;

  share = MAX (share, MIN_CPU_HEIGHT);
  if (track->kind == EMB_TRACK_SLICES)
    size_levels (layout, &row, share);
  else if (track->kind == EMB_TRACK_CURVE)
    row.height = MIN (2 * layout->line_height + (track->cpu >= 0 ? 2 : 10), share);
  else if (track->kind == EMB_TRACK_THREAD && emb_track_has_rows (track))
    row.height += SAMPLES_HEIGHT;
  else
    row.height = MIN (row.height, share);

  emb_column_append (&self->rows, row);
  self->height += row.height;
}

/* Takes from @missing, a bit for each word, those that the track's name has. */
static guint64
match_words (const Layout *layout, const EmbTrack *track, guint64 missing)
{
  g_autofree char *name = NULL;
  g_autofree char *folded = NULL;

  if (missing == 0)
    return 0;
  name =
      track->id != EMB_NO_ID ? g_strdup_printf ("%s %d", track->label, track->id) : g_strdup (track->label);
  folded = g_utf8_casefold (name, -1);
  for (guint i = 0; i < 64 && layout->words[i] != NULL; i++)
    if (strstr (folded, layout->words[i]) != NULL)
      missing &= ~((guint64) 1 << i);
  return missing;
}

static void add_children (const Layout *layout, const EmbTrack *parent, guint indent, guint64 missing);

static void
add_branch (const Layout *layout, const EmbTrack *track, guint indent, guint64 missing)
{
  EmbOutline *self = layout->self;
  gsize index = self->rows.len;

  missing = match_words (layout, track, missing);
  add_row (layout, track, indent, FALSE);
  if (missing != 0 && track->children.len > 0)
    self->rows.at[index].is_collapsed = FALSE;
  if (!self->rows.at[index].is_collapsed)
    add_children (layout, track, indent + 1, missing);

  /* What does not match itself shows only to hold what does. */
  if (missing != 0 && self->rows.len == index + 1)
    self->height = self->rows.at[--self->rows.len].top;
}

static void
add_children (const Layout *layout, const EmbTrack *parent, guint indent, guint64 missing)
{
  EmbTrackList children = { 0 };

  emb_column_extend (&children, parent->children.at, parent->children.len);
  if (layout->self->ranks.n_used > 0 && children.len > 1 && children.at[0]->cpu < 0)
    emb_column_sort (&children, compare_ranks, &layout->self->ranks);
  for (gsize i = 0; i < children.len; i++)
    add_branch (layout, children.at[i], indent, missing);
  emb_column_clear (&children);
}

void
emb_outline_lay_out (EmbOutline *self, const EmbTracks *tracks, const EmbTrackList *plots, double line_height,
                     double room)
{
  g_auto (GStrv) words = emb_outline_has_search (self) ? g_strsplit (self->search, " ", 63) : NULL;
  Layout layout = { self, line_height, room, words };
  const EmbTrack *top = tracks->root;

  self->rows.len = 0;
  self->height = 0;
  for (gsize i = 0; i < plots->len; i++)
    add_row (&layout, plots->at[i], 0, TRUE);
  for (gsize i = 0; i < self->pins.len; i++)
    if (emb_tracks_find (tracks, self->pins.at[i]) != NULL)
      add_row (&layout, emb_tracks_find (tracks, self->pins.at[i]), 0, TRUE);
  self->n_pinned = self->rows.len;
  self->pinned_height = self->height += self->n_pinned > 0 ? PIN_GAP : 0;
  /* A group that is all there is needs no heading. */
  if (top->children.len == 1 && top->children.at[0]->kind == EMB_TRACK_GROUP && words == NULL)
    top = top->children.at[0];
  add_children (&layout, top, 0, words != NULL ? ((guint64) 1 << g_strv_length (words)) - 1 : 0);
}

static const EmbOutlineRow *
find_from (const EmbOutline *self, gsize first, guint64 key)
{
  for (gsize i = first; i < self->rows.len; i++)
    if (self->rows.at[i].track->key == key)
      return &self->rows.at[i];
  return NULL;
}

const EmbOutlineRow *
emb_outline_find (const EmbOutline *self, guint64 key)
{
  return find_from (self, 0, key);
}

const EmbOutlineRow *
emb_outline_find_in_tree (const EmbOutline *self, guint64 key)
{
  return find_from (self, self->n_pinned, key);
}

gsize
emb_outline_find_at (const EmbOutline *self, double y)
{
  gsize low = 0, high = self->rows.len;

  while (low < high)
    {
      gsize middle = (low + high) / 2;

      if (self->rows.at[middle].top + self->rows.at[middle].height <= y)
        low = middle + 1;
      else
        high = middle;
    }
  return low;
}
