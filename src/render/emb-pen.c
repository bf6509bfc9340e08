#include "render/emb-pen.h"

#include <math.h>

#include "base/emb-map.h"

/* More than fits on any screen. Laying out a whole template name would cost for nothing. */
#define MAX_LABEL_SIZE 600
#define MAX_LINES 1024

/* Light, then dark. */
static const guint32 inks[EMB_N_INKS][2] = {
  [EMB_INK_BACKGROUND] = { 0xffffff, 0x1e1e1e }, [EMB_INK_TEXT] = { 0x241f31, 0xf6f5f4 },
  [EMB_INK_DIM_TEXT] = { 0x66646b, 0xa8a7ab },   [EMB_INK_RULE] = { 0xe8e7e6, 0x333336 },
  [EMB_INK_ACCENT] = { 0x3584e4, 0x78aeed },     [EMB_INK_PROGRAM] = { 0xfbaf5d, 0xb0591a },
  [EMB_INK_LIBRARY] = { 0xaee0c6, 0x24614f },    [EMB_INK_KERNEL] = { 0x97bcf2, 0x3a62ad },
  [EMB_INK_NEUTRAL] = { 0xdeddda, 0x4a4950 },    [EMB_INK_MATCH] = { 0xe693e0, 0xa63ba5 },
  [EMB_INK_LOSS] = { 0xe01b24, 0xff7b63 },       [EMB_INK_MARK] = { 0xc94fc3, 0xdc6fd6 },
  [EMB_INK_RUNNING] = { 0x57b98c, 0x26825f },    [EMB_INK_RUNNABLE] = { 0xb3d0fa, 0x3d5a99 },
  [EMB_INK_BLOCKED] = { 0xfdbe78, 0xb0591a },    [EMB_INK_SLEEPING] = { 0xc9c8c5, 0x55545b },
  [EMB_INK_BETTER] = { 0x6ba5ec, 0x1f63c0 },     [EMB_INK_BETTER_WITHIN] = { 0xcfe2fa, 0x29426a },
  [EMB_INK_NOISE] = { 0xe6e5e3, 0x3b3b3e },      [EMB_INK_WORSE_WITHIN] = { 0xf9d4d4, 0x633136 },
  [EMB_INK_WORSE] = { 0xf28b8b, 0xb8343a },
};

static const guint32 task_colors[][2] = {
  { 0xfbaf5d, 0xb0591a }, { 0x8fb8f2, 0x3a62ad }, { 0x8fd6b4, 0x22745a }, { 0xe6a1cb, 0x9c4477 },
  { 0xf2d66b, 0x8a7014 }, { 0xb9a5ec, 0x6a50b0 }, { 0x84d3e3, 0x1c7086 }, { 0xb4c2d1, 0x52647a },
  { 0xbcd47c, 0x5a7420 }, { 0xd4b08f, 0x805c3c }, { 0xd7a3ee, 0x84409f }, { 0xf6b7a9, 0x9a5a4e },
  { 0x9fa8f5, 0x4549a8 },
};

static EmbColor
from_hex (guint32 rgb)
{
  return (EmbColor){ (float) (rgb >> 16) / 255, (float) (rgb >> 8 & 255) / 255, (float) (rgb & 255) / 255,
                     1 };
}

EmbColor
emb_color_mix (EmbColor a, EmbColor b, float amount)
{
  return (EmbColor){ a.red + (b.red - a.red) * amount, a.green + (b.green - a.green) * amount,
                     a.blue + (b.blue - a.blue) * amount, a.alpha };
}

EmbColor
emb_theme_get_color (EmbTheme theme, EmbInk ink)
{
  if (theme.is_high_contrast && ink == EMB_INK_DIM_TEXT)
    ink = EMB_INK_TEXT;
  if (theme.is_high_contrast && ink == EMB_INK_RULE)
    ink = EMB_INK_DIM_TEXT;
  return from_hex (inks[ink][theme.is_dark != 0]);
}

/* Shades move away from the colour of the text, so that none is harder to read than the plain colour. */
static EmbColor
shade (EmbTheme theme, EmbColor color, guint64 seed)
{
  return emb_color_mix (color, emb_theme_get_color (theme, EMB_INK_BACKGROUND),
                        (float) (emb_mix (seed) % 8) * 0.04F);
}

EmbColor
emb_theme_get_name_color (EmbTheme theme, const char *name)
{
  return from_hex (task_colors[g_str_hash (name) % G_N_ELEMENTS (task_colors)][theme.is_dark != 0]);
}

EmbColor
emb_theme_get_task_color (EmbTheme theme, const EmbTask *task)
{
  return shade (theme, emb_theme_get_name_color (theme, emb_task_get_label (task)), (guint32) task->tid);
}

EmbInk
emb_state_get_ink (EmbThreadState state)
{
  static const EmbInk state_inks[EMB_N_STATES] = {
    [EMB_STATE_UNKNOWN] = EMB_INK_RULE,      [EMB_STATE_RUNNING] = EMB_INK_RUNNING,
    [EMB_STATE_RUNNABLE] = EMB_INK_RUNNABLE, [EMB_STATE_SLEEPING] = EMB_INK_SLEEPING,
    [EMB_STATE_BLOCKED] = EMB_INK_BLOCKED,
  };

  return state_inks[state];
}

EmbInk
emb_function_get_ink (const EmbModel *model, guint32 function)
{
  const EmbBinary *binary = &model->binaries.at[model->names.functions.at[function].binary];

  if (binary->kind == EMB_BINARY_UNKNOWN)
    return EMB_INK_NEUTRAL;
  if (emb_binary_is_kernel (binary))
    return EMB_INK_KERNEL;
  return binary->kind == EMB_BINARY_LIBRARY || binary->kind == EMB_BINARY_VDSO ? EMB_INK_LIBRARY
                                                                               : EMB_INK_PROGRAM;
}

EmbColor
emb_theme_get_function_color (EmbTheme theme, const EmbModel *model, guint32 function)
{
  EmbColor color = emb_theme_get_color (theme, emb_function_get_ink (model, function));

  return function != 0 ? shade (theme, color, g_str_hash (model->names.functions.at[function].label)) : color;
}

void
emb_pen_set_color (const EmbPen *self, EmbColor color)
{
  cairo_set_source_rgba (self->cr, color.red, color.green, color.blue, color.alpha);
}

void
emb_pen_fill (const EmbPen *self, EmbColor color, double x, double y, double width, double height)
{
  emb_pen_set_color (self, color);
  cairo_rectangle (self->cr, x, y, width, height);
  cairo_fill (self->cr);
}

GHashTable *
emb_lines_new (void)
{
  return g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_object_unref);
}

static PangoLayout *
lay_out (PangoLayout *layout, const char *text, int width)
{
  const char *end = text + strnlen (text, MAX_LABEL_SIZE);

  if (*end != '\0')
    end = g_utf8_find_prev_char (text, end);
  pango_layout_set_single_paragraph_mode (layout, TRUE);
  pango_layout_set_auto_dir (layout, FALSE);
  pango_layout_set_ellipsize (layout, PANGO_ELLIPSIZE_END);
  pango_layout_set_width (layout, width);
  pango_layout_set_text (layout, text, (int) (end - text));
  return layout;
}

/* The text at its full width. */
static PangoLayout *
dup_line (const EmbPen *self, const char *text)
{
  PangoLayout *line;

  if (self->lines == NULL || pango_layout_get_attributes (self->layout) != NULL)
    return lay_out (pango_layout_copy (self->layout), text, -1);
  line = g_hash_table_lookup (self->lines, text);
  if (line == NULL)
    {
      if (g_hash_table_size (self->lines) >= MAX_LINES)
        g_hash_table_remove_all (self->lines);
      line = lay_out (pango_layout_copy (self->layout), text, -1);
      g_hash_table_insert (self->lines, g_strdup (text), line);
    }
  return g_object_ref (line);
}

static int
get_width (PangoLayout *line)
{
  int width;

  pango_layout_get_size (line, &width, NULL);
  return width;
}

static void
show_line (const EmbPen *self, PangoLayout *line, double x, double top)
{
  cairo_move_to (self->cr, x, top);
  pango_cairo_show_layout (self->cr, line);
}

/* Pango would shape the text again for each width. In one run from left to right it is enough to leave glyphs
 * out. */
static void
show_shortened (const EmbPen *self, PangoLayout *line, double x, double top, int width)
{
  const GSList *runs = pango_layout_get_line_readonly (line, 0)->runs;
  const PangoGlyphItem *run = runs->data;
  g_autoptr (PangoLayout) ellipsis = NULL;
  PangoGlyphString start = *run->glyphs;

  if (runs->next != NULL || run->item->analysis.level != 0)
    {
      show_line (self, lay_out (self->layout, pango_layout_get_text (line), width), x, top);
      return;
    }
  ellipsis = dup_line (self, "…");
  width -= get_width (ellipsis);
  start.num_glyphs = 0;
  for (int i = 0; i < run->glyphs->num_glyphs && width >= 0; width -= start.glyphs[i++].geometry.width)
    if (start.glyphs[i].attr.is_cluster_start)
      start.num_glyphs = i;
  cairo_move_to (self->cr, x, top + pango_units_to_double (pango_layout_get_baseline (line)));
  pango_cairo_show_glyph_string (self->cr, run->item->analysis.font, &start);
  show_line (self, ellipsis, x + pango_units_to_double (pango_glyph_string_get_width (&start)), top);
}

void
emb_pen_write (const EmbPen *self, EmbColor color, const char *text, double x, double middle, double width)
{
  g_autoptr (PangoLayout) line = dup_line (self, text);
  int room = pango_units_from_double (MAX (width, 1)), height;
  double top;

  pango_layout_get_pixel_size (line, NULL, &height);
  top = floor (middle - height / 2.0);
  emb_pen_set_color (self, color);
  if (get_width (line) <= room)
    show_line (self, line, round (x), top);
  else
    show_shortened (self, line, round (x), top, room);
  cairo_new_path (self->cr);
}

int
emb_pen_measure (const EmbPen *self, const char *text)
{
  g_autoptr (PangoLayout) line = dup_line (self, text);
  int width;

  pango_layout_get_pixel_size (line, &width, NULL);
  return width;
}
