/* One recording, from its setup to its finished files.
 *
 * A thread of its own copies from the kernel's buffers to the disk. It decodes nothing and waits for nobody:
 * a session that is to show the events follows the files, through the tail. */
#pragma once

#include "base/emb-tail.h"
#include "record/emb-target.h"

typedef struct EmbRecording EmbRecording;

typedef enum
{
  EMB_RECORDING_RUNNING,
  EMB_RECORDING_SAVING,
  EMB_RECORDING_DONE,
} EmbRecordingState;

typedef struct
{
  EmbRecordingState state;
  guint64 elapsed_ns;
  guint64 size; /* on disk */
  guint64 n_samples;
  guint64 n_lost;
  guint n_snapshots;
} EmbRecordingStatus;

/* Returns once recording has begun, which may take the user's consent. On failure no file is left. An error
 * of EMB_ERROR_REFUSED means that a privileged setup would get further. */
EmbRecording *emb_recording_start (const EmbSetup *setup, GCancellable *cancellable, GError **error);

/* Stops, and waits until the files are finished. */
void emb_recording_free (EmbRecording *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (EmbRecording, emb_recording_free)

/* These two only ask, and are safe in a signal handler. Stopping ends a launched command, and takes a last
 * snapshot. */
void emb_recording_stop (EmbRecording *self);
void emb_recording_snapshot (EmbRecording *self);

/* Waits for the end. After a failure, such as a full disk, what was written still opens. */
gboolean emb_recording_wait (EmbRecording *self, GError **error);

EmbRecordingStatus emb_recording_get_status (EmbRecording *self);
const EmbSetup *emb_recording_get_setup (EmbRecording *self);
EmbTail *emb_recording_get_tail (EmbRecording *self);

/* NULL unless a command was launched. */
EmbTarget *emb_recording_get_target (EmbRecording *self);

/* Sentences on what differs from what was asked for. More may be added by the end. */
GStrv emb_recording_dup_remarks (EmbRecording *self);
