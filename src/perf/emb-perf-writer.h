/* Writes a perf.data.
 *
 * It is written in the pipe layout, where events, names and formats precede the samples, so whatever has
 * reached the disk opens. Finishing appends the tables of the file layout and then replaces the header, in
 * one write.
 *
 * Call in this order: add_event and add_feature; begin_data; records, and more features; finish. After a
 * failed write the rest are dropped, and flush and finish return that error. */
#pragma once

#include <gio/gio.h>

#include "base/emb-packer.h"
#include "perf/emb-perf-format.h"

typedef struct EmbPerfWriter EmbPerfWriter;

/* Borrows @fd, which is at the start of an empty file, or is a pipe. */
EmbPerfWriter *emb_perf_writer_new (int fd, gboolean big_endian);
void emb_perf_writer_free (EmbPerfWriter *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (EmbPerfWriter, emb_perf_writer_free)

/* All attrs must have one size. @name may be NULL. The writer makes the feature EVENT_DESC from these. */
void emb_perf_writer_add_event (EmbPerfWriter *self, EmbCursor attr, EmbCursor ids, const char *name);

/* Adding to a feature again continues its content. */
void emb_perf_writer_add_feature (EmbPerfWriter *self, EmbPerfFeature feature, EmbCursor content);
void emb_perf_writer_add_text_feature (EmbPerfWriter *self, EmbPerfFeature feature, const char *text);
void emb_perf_writer_add_build_id (EmbPerfWriter *self, EmbPerfMode mode, const char *path, const char *hex);

void emb_perf_writer_begin_data (EmbPerfWriter *self);

/* Starts a record, whose body the caller packs. It may take up to EMB_PERF_MAX_BODY_SIZE bytes. */
EmbPacker *emb_perf_writer_open_record (EmbPerfWriter *self, guint32 type, guint16 misc);
void emb_perf_writer_close_record (EmbPerfWriter *self);

void emb_perf_writer_add_record (EmbPerfWriter *self, const EmbPerfRecord *record);

gboolean emb_perf_writer_flush (EmbPerfWriter *self, GError **error);

/* How much is in the file: whole records only. */
guint64 emb_perf_writer_get_size (EmbPerfWriter *self);

/* A pipe is only flushed. */
gboolean emb_perf_writer_finish (EmbPerfWriter *self, GError **error);

/* Text as the features hold it. */
void emb_perf_pack_string (EmbPacker *packer, const char *text);

/* The 20 bytes of a build ID, padded with zeros. Returns its length. */
gsize emb_perf_pack_build_id (EmbPacker *packer, const char *hex);
