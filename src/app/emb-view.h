/* The views that share the space below the timeline. Each is made when it is first shown. */
#pragma once

#include <adwaita.h>

#include "analysis/emb-measure.h"
#include "app/emb-document.h"

typedef struct
{
  const char *name;
  const char *title; /* marked for translation */

  /* Whether the recording can fill the view. Asked for each answer, so it must be quick. */
  gboolean (*applies) (const EmbAnswer *answer);

  GtkWidget *(*create) (EmbDocument *document);

  /* Takes the text of the window's search entry. NULL if the view has nothing to search. */
  void (*search) (GtkWidget *view, const char *text);

  /* A recording with this as its default measure opens on the view; 0 for none. */
  EmbMeasure opens_for;
} EmbViewKind;

/* In the order of their tabs, and ended by NULL. */
extern const EmbViewKind *const emb_view_kinds[];
