/* Reads a trace.dat into a model, merging its CPUs and instances by time. */
#pragma once

#include "base/emb-tail.h"
#include "model/emb-builder.h"

/* @spools are as in an EmbTail. They are read if a killed recorder has left @file without its pages. */
gboolean emb_trace_read (EmbBuilder *builder, EmbFile *file, GPtrArray *spools, GError **error);

/* Reads a trace while it is being recorded. */
gboolean emb_trace_follow (EmbBuilder *builder, EmbFollower *follower, GError **error);
