/* The raw names of the functions in DWARF. One thread may use it at a time. */
#pragma once

#include <elfutils/libdw.h>
#include <glib.h>

#define EMB_DWARF_MAX_NESTING 512

typedef struct EmbDwarfNames EmbDwarfNames;

EmbDwarfNames *emb_dwarf_names_new (void);
void emb_dwarf_names_free (EmbDwarfNames *self);

/* Returns NULL if it has none. The text lives as long as @self and the DIE. */
const char *emb_dwarf_names_get (EmbDwarfNames *self, Dwarf_Die die);

/* An attribute of @die, or of the declaration that it refers to; NULL if there is none. */
const char *emb_dwarf_get_text (Dwarf_Die *die, guint name);
