#pragma once

#include <gio/gio.h>

#define EMB_ERROR (emb_error_quark ())

typedef enum
{
  EMB_ERROR_UNKNOWN_FORMAT, /* not a recording, or of a version that is not read */
  EMB_ERROR_DAMAGED,        /* nothing could be salvaged */
  EMB_ERROR_LIMIT,          /* beyond one of the limits in emb-limits.h */
  EMB_ERROR_REFUSED,        /* the kernel would let only root record this */
  EMB_ERROR_NOT_RECORDED,   /* it cannot be recorded for another reason */
} EmbError;

GQuark emb_error_quark (void);

/* Sets @error, and returns FALSE for the caller to return. */
#define emb_fail(error, code, ...) (g_set_error (error, EMB_ERROR, code, __VA_ARGS__), FALSE)

/* Sets @error from errno, and returns FALSE. */
gboolean emb_fail_with_errno (GError **error);

/* Checks what has come out of @n_compressed bytes so far against the limits on expansion. */
gboolean emb_check_expansion (guint64 n_compressed, guint64 n_inflated, guint64 n_records, GError **error);
