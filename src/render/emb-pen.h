/* What the painters draw with: cairo, a font, and colours that mean the same everywhere.
 *
 * The hues are orange, green and blue of unequal lightness, which stay apart under the common kinds of colour
 * blindness. A name always gets the same shade. */
#pragma once

#include <pango/pangocairo.h>

#include "model/emb-model.h"

typedef struct
{
  float red, green, blue, alpha;
} EmbColor;

typedef enum
{
  EMB_INK_BACKGROUND,
  EMB_INK_TEXT,
  EMB_INK_DIM_TEXT,
  EMB_INK_RULE,
  EMB_INK_ACCENT,
  EMB_INK_PROGRAM,
  EMB_INK_LIBRARY,
  EMB_INK_KERNEL,
  EMB_INK_NEUTRAL, /* threads, idle time and unknown code */
  EMB_INK_MATCH,
  EMB_INK_MARK, /* a match that is too small to carry text */
  EMB_INK_LOSS,
  EMB_INK_RUNNING,
  EMB_INK_RUNNABLE,
  EMB_INK_BLOCKED,
  EMB_INK_SLEEPING,
  EMB_INK_BETTER, /* these five are in the order of a comparison's verdicts */
  EMB_INK_BETTER_WITHIN,
  EMB_INK_NOISE,
  EMB_INK_WORSE_WITHIN,
  EMB_INK_WORSE,
  EMB_N_INKS
} EmbInk;

typedef struct
{
  gboolean is_dark;
  gboolean is_high_contrast;
} EmbTheme;

typedef struct
{
  cairo_t *cr;
  PangoLayout *layout;
  EmbTheme theme;
  GHashTable *lines; /* from emb_lines_new(); may be NULL */
} EmbPen;

/* Keeps texts as they were shaped, from one picture to the next. It holds for one font. */
GHashTable *emb_lines_new (void);

EmbColor emb_theme_get_color (EmbTheme theme, EmbInk ink);
EmbColor emb_theme_get_task_color (EmbTheme theme, const EmbTask *task);
EmbColor emb_theme_get_name_color (EmbTheme theme, const char *name);
EmbColor emb_theme_get_function_color (EmbTheme theme, const EmbModel *model, guint32 function);
EmbInk emb_function_get_ink (const EmbModel *model, guint32 function);

EmbInk emb_state_get_ink (EmbThreadState state);

/* @a, moved towards @b by @amount from 0 to 1. */
EmbColor emb_color_mix (EmbColor a, EmbColor b, float amount);

static inline EmbColor
emb_color_fade (EmbColor color, float alpha)
{
  color.alpha *= alpha;
  return color;
}

static inline EmbColor
emb_pen_get (const EmbPen *self, EmbInk ink)
{
  return emb_theme_get_color (self->theme, ink);
}

void emb_pen_set_color (const EmbPen *self, EmbColor color);
void emb_pen_fill (const EmbPen *self, EmbColor color, double x, double y, double width, double height);

/* Writes one line, centred on @middle and shortened to @width. */
void emb_pen_write (const EmbPen *self, EmbColor color, const char *text, double x, double middle,
                    double width);
int emb_pen_measure (const EmbPen *self, const char *text);
