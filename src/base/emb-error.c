#include "base/emb-error.h"

#include <errno.h>
#include <glib/gi18n.h>

#include "base/emb-limits.h"

GQuark
emb_error_quark (void)
{
  return g_quark_from_static_string ("emb-error");
}

gboolean
emb_fail_with_errno (GError **error)
{
  int code = errno;

  g_set_error_literal (error, G_IO_ERROR, g_io_error_from_errno (code), g_strerror (code));
  return FALSE;
}

gboolean
emb_check_expansion (guint64 n_compressed, guint64 n_inflated, guint64 n_records, GError **error)
{
  if (n_inflated <= EMB_EXPANSION_ALLOWANCE + n_compressed * EMB_MAX_EXPANSION
      && n_records <= EMB_RECORD_ALLOWANCE + n_compressed * EMB_MAX_RECORDS_PER_BYTE)
    return TRUE;
  return emb_fail (
      error, EMB_ERROR_LIMIT,
      _ ("The compressed data expands beyond the limit of %d bytes or %d records for each byte."),
      EMB_MAX_EXPANSION, EMB_MAX_RECORDS_PER_BYTE);
}
