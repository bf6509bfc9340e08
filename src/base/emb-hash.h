#pragma once

#include "base/emb-cursor.h"
#include "base/emb-map.h"

/* A hash that may stand for @bytes. It goes on from another @hash. If that is random, a file cannot choose
 * bytes that collide. */
static inline guint64
emb_hash_bytes (guint64 hash, EmbCursor bytes)
{
  guint64 other = hash, rest = 0;
  gsize i = 0;

  /* Two words at a time, so that neither multiplication waits for the other. */
  for (; i + 16 <= bytes.left; i += 16)
    {
      hash = emb_fold (hash ^ emb_load (bytes.at + i, 8, FALSE), 64);
      other = emb_fold (other ^ emb_load (bytes.at + i + 8, 8, FALSE), 65);
    }
  if (i + 8 <= bytes.left)
    {
      other = emb_fold (other ^ emb_load (bytes.at + i, 8, FALSE), 65);
      i += 8;
    }
  for (; i < bytes.left; i++)
    rest = rest << 8 | bytes.at[i];
  return emb_fold (emb_fold (hash ^ (rest << 8 | bytes.left % 16), 66) ^ other, 67);
}
