#include "render/emb-timeline.h"

#define STATE_STRIP_HEIGHT 8 /* below a thread's samples */

double
emb_timeline_get_top (const EmbTimeline *self, EmbTimelinePart part)
{
  return (double) part * (self->line_height + 7);
}

EmbTimelinePart
emb_timeline_get_part_at (const EmbTimeline *self, double y)
{
  if (y < emb_timeline_get_top (self, EMB_TIMELINE_RULER))
    return EMB_TIMELINE_OVERVIEW;
  return y < emb_timeline_get_top (self, EMB_TIMELINE_TRACKS) ? EMB_TIMELINE_RULER : EMB_TIMELINE_TRACKS;
}

EmbAxis
emb_timeline_get_axis (const EmbTimeline *self, EmbTimelinePart part)
{
  const EmbModel *model = self->tracks->model;
  gboolean is_whole = part == EMB_TIMELINE_OVERVIEW;
  double left = round (MIN (self->line_height * 13, self->width / 3));

  return (EmbAxis){ model->start_ns, is_whole ? 0 : self->start,
                    MAX (is_whole ? (double) (model->end_ns - model->start_ns) : self->length, 1), left,
                    MAX (self->width - left - EMB_TIMELINE_PADDING, 1) };
}

double
emb_timeline_get_scrolled_top (const EmbTimeline *self)
{
  double top = emb_timeline_get_top (self, EMB_TIMELINE_TRACKS);

  return top
         + (self->outline->pinned_height <= (self->height - top) * 0.6 ? self->outline->pinned_height : 0);
}

gboolean
emb_timeline_is_row_fixed (const EmbTimeline *self, const EmbOutlineRow *row)
{
  return row->is_pinned
         && emb_timeline_get_scrolled_top (self) > emb_timeline_get_top (self, EMB_TIMELINE_TRACKS);
}

double
emb_timeline_get_row_top (const EmbTimeline *self, const EmbOutlineRow *row)
{
  return emb_timeline_get_top (self, EMB_TIMELINE_TRACKS) + row->top
         - (emb_timeline_is_row_fixed (self, row) ? 0 : round (self->scroll));
}

EmbBand
emb_timeline_get_level (const EmbTimeline *self, const EmbOutlineRow *row, guint level)
{
  const EmbTrack *track = row->track;
  double inset =
      row->height <= 12 || (track->kind == EMB_TRACK_SLICES && row->height <= self->line_height + 1) ? 0
      : track->kind == EMB_TRACK_CURVE                                                               ? 3
                                       : 1 + (track->kind == EMB_TRACK_THREAD);
  EmbBand band = { emb_timeline_get_row_top (self, row) + inset, row->height - 2 * inset - 1 };

  if (track->kind == EMB_TRACK_SLICES && level >= row->n_roomy_levels)
    return (EmbBand){ band.top + row->n_roomy_levels * row->level_height
                          + (level - row->n_roomy_levels) * row->thin_level_height,
                      row->thin_level_height };
  if (track->kind == EMB_TRACK_SLICES)
    return (EmbBand){ band.top + level * row->level_height, row->level_height - (row->level_height > 2) };
  if (track->kind != EMB_TRACK_THREAD || !emb_track_has_rows (track))
    return band;
  return level == 0 ? (EmbBand){ band.top + band.height - STATE_STRIP_HEIGHT, STATE_STRIP_HEIGHT }
                    : (EmbBand){ band.top, band.height - STATE_STRIP_HEIGHT - 1 };
}

EmbBand
emb_timeline_clip (const EmbTimeline *self, const EmbOutlineRow *row, EmbBand band)
{
  double first = emb_timeline_is_row_fixed (self, row) ? 0 : emb_timeline_get_scrolled_top (self);
  double top = CLAMP (band.top, first, self->height);

  return (EmbBand){ top, CLAMP (band.top + band.height, top, self->height) - top };
}

const EmbOutlineRow *
emb_timeline_get_row_at (const EmbTimeline *self, double y, guint *level)
{
  double below = y - emb_timeline_get_top (self, EMB_TIMELINE_TRACKS);
  gsize index = emb_outline_find_at (
      self->outline, below + (y < emb_timeline_get_scrolled_top (self) ? 0 : round (self->scroll)));
  const EmbOutlineRow *row =
      below >= 0 && index < self->outline->rows.len ? &self->outline->rows.at[index] : NULL;
  double first_top;

  if (row == NULL || y < emb_timeline_get_row_top (self, row))
    return NULL;
  first_top = emb_timeline_get_level (self, row, 0).top;
  if (row->track->kind == EMB_TRACK_SLICES)
    {
      double thin = y - emb_timeline_get_level (self, row, row->n_roomy_levels).top;
      double depth = thin >= 0 ? row->n_roomy_levels + thin / row->thin_level_height
                               : (y - first_top) / row->level_height;

      *level = (guint) CLAMP (depth, 0, emb_track_get_n_levels (row->track) - 1);
    }
  else
    *level = row->track->kind == EMB_TRACK_THREAD && emb_track_has_rows (row->track) && y < first_top - 1;
  return row;
}

gboolean
emb_timeline_has_arrow (const EmbOutlineRow *row)
{
  return emb_outline_can_collapse (row->track) && !(row->is_pinned && row->track->children.len > 0);
}

double
emb_timeline_get_label_left (const EmbOutlineRow *row)
{
  return EMB_TIMELINE_PADDING + (row->indent + 1) * EMB_TIMELINE_INDENT;
}
