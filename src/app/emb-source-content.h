/* What the Source view shows for a function: which listing, and what there is to say about it. */
#pragma once

#include "analysis/emb-answer.h"
#include "export/emb-listing.h"

typedef enum
{
  EMB_SOURCE_MODE_BEST, /* lines if the source is there */
  EMB_SOURCE_MODE_LINES,
  EMB_SOURCE_MODE_ASSEMBLY,
} EmbSourceMode;

typedef struct
{
  EmbAnnotator *annotator;
  EmbSourceOptions options;
  guint32 function; /* 0 for the hottest */
  EmbSourceMode mode;
  char *path; /* of the file to show, if the function has lines in it; or NULL */
} EmbSourceRequest;

void emb_source_request_free (EmbSourceRequest *self);

typedef struct
{
  EmbListing *listing; /* NULL if nothing is selected */
  char *text;
  guint32 file;  /* the one that was asked for, or else the hottest; 0 if there are no lines */
  char *problem; /* NULL if there is none */
} EmbSourceContent;

/* For a worker. */
EmbSourceContent *emb_source_content_new (EmbAnswer *answer, const EmbSourceRequest *request,
                                          GCancellable *cancellable);
void emb_source_content_free (EmbSourceContent *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (EmbSourceContent, emb_source_content_free)
