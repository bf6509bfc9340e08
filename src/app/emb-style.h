#pragma once

/* Adds the style sheet ui/@name to the display. Call it once, when a class is set up. */
void emb_style_load (const char *name);
