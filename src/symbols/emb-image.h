/* All that is known about the code of one program, library or JIT, from files that match it. */
#pragma once

#include "symbols/emb-dwarf.h"
#include "symbols/emb-jit.h"
#include "symbols/emb-unwind-rule.h"

typedef struct EmbImage EmbImage;

/* The texts live as long as the image. */
typedef struct
{
  const char *symbol; /* raw; NULL if there is none */
  guint64 start;      /* the address of a function that has no symbol; 0 if that is unknown too */
  EmbSourcePlace source;
} EmbPlace;

EmbImage *emb_image_load (const EmbFinder *finder, const EmbBinary *binary);
/* The same in two steps. The second reads the debug information and closes the files. It may run on any
 * thread, and runs by itself when it is needed. @finder must last until then. */
EmbImage *emb_image_begin (const EmbFinder *finder, const EmbBinary *binary);
void emb_image_finish (EmbImage *self);

/* The binary has since been seen with code at a lower offset. */
void emb_image_reconsider (EmbImage *self, guint64 code_offset);

void emb_image_free (EmbImage *self);

/* Also gives the file that the names come from, or NULL. */
EmbSymbolStatus emb_image_get_status (EmbImage *self, const char **source);

/* Empty unless the image is a jitdump. */
const EmbJitLoads *emb_image_get_loads (const EmbImage *self);

/* These take offsets as frames have them, and are safe on any thread. */
void emb_image_prepare_places (EmbImage *self, const EmbColumn64 *offsets, gboolean with_inlines,
                               GCancellable *cancellable);
EmbPlace emb_image_find_place (EmbImage *self, guint64 offset, gboolean with_inlines);
const EmbUnwindRule *emb_image_find_rule (EmbImage *self, guint64 offset);
/* Whether this is just past the entry point, which has no rule in the dynamic loader. */
gboolean emb_image_is_entry (const EmbImage *self, guint64 offset);

/* Whether this is a PLT stub, for which some linkers write no rule. */
gboolean emb_image_is_stub (const EmbImage *self, guint64 offset);

/* Whether this is where aarch64 returns from a signal handler, for which its vDSO has no rule. */
gboolean emb_image_is_signal_return (const EmbImage *self, guint64 offset);

/* The rest go by the addresses that the file's symbols use. */
gboolean emb_image_get_address (const EmbImage *self, guint64 offset, guint64 *address);
EmbPlace emb_image_find_place_at (EmbImage *self, guint64 address, gboolean with_inlines);

/* The function around @address, which has no name in a stripped binary. It is empty if there is none. */
EmbSymbol emb_image_find_function (const EmbImage *self, guint64 address);

/* What only an image has that was loaded with `wants_code`. */
typedef struct
{
  EmbFile *file; /* NULL if the machine code was not found */
  guint machine; /* EM_X86_64 and so on */
  char *build_id;
  struct timespec modified; /* of the oldest of its files; zero if unknown */
  EmbSymtab slots;          /* pointers to functions */
} EmbCode;

const EmbCode *emb_image_get_code (const EmbImage *self);

/* As much of the range as the file has, or NULL. */
GBytes *emb_image_dup_bytes (const EmbImage *self, guint64 address, guint64 size);
