#include "export/emb-folded.h"

#include "base/emb-text.h"

/* The format has no escapes, so a name gives up its semicolons. */
static char *
dup_frame_name (const char *label)
{
  return g_strdelimit (emb_text_printable (label), ";", ':');
}

void
emb_folded_write (const EmbCallTree *tree, gboolean counts_samples, FILE *out)
{
  g_autoptr (GHashTable) names = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  g_autoptr (GString) line = g_string_new (NULL);
  g_autofree gsize *length_at_depth = g_new0 (gsize, tree->max_depth + 1);

  for (gsize i = 1; i < tree->nodes.len && !ferror (out); i++)
    {
      const EmbCallNode *node = &tree->nodes.at[i];
      char *name = g_hash_table_lookup (names, node->label);

      if (name == NULL)
        {
          name = dup_frame_name (node->label);
          g_hash_table_insert (names, (gpointer) node->label, name);
        }
      g_string_truncate (line, length_at_depth[node->depth - 1]);
      if (node->depth > 1)
        g_string_append_c (line, ';');
      g_string_append (line, name);
      length_at_depth[node->depth] = line->len;

      if (node->self.n_samples > 0)
        {
          fwrite (line->str, 1, line->len, out);
          fprintf (out, " %" G_GUINT64_FORMAT "\n",
                   counts_samples ? node->self.n_samples : node->self.period);
        }
    }
}
