#include "analysis/emb-text-search.h"

#include "analysis/emb-describe.h"
#include "base/emb-hash.h"

#define MAX_REMEMBERED 180000

/* What the maps hold. */
enum
{
  LACKS_TEXT = 1,
  HAS_TEXT
};

struct EmbTextSearch
{
  char *text; /* case-folded */
  guint64 seed;
  EmbMap names;     /* by address */
  EmbMap functions; /* by the names' serial and the function, as a pair */
  EmbMap wordings;  /* by digest */
};

EmbTextSearch *
emb_text_search_new (const char *text)
{
  EmbTextSearch *self = g_new0 (EmbTextSearch, 1);
  g_autofree char *valid = g_utf8_make_valid (text, -1);

  self->text = g_utf8_casefold (valid, -1);
  self->seed = emb_make_seed ();
  return self;
}

void
emb_text_search_free (EmbTextSearch *self)
{
  emb_map_clear (&self->names);
  emb_map_clear (&self->functions);
  emb_map_clear (&self->wordings);
  g_free (self->text);
  g_free (self);
}

static gboolean
contains_text (const EmbTextSearch *self, const char *text)
{
  g_autofree char *folded = NULL;

  if (text == NULL)
    return FALSE;
  if (g_str_is_ascii (text))
    {
      for (gsize length = strlen (self->text); *text != '\0'; text++)
        if ((*text | 0x20) == (self->text[0] | 0x20) && g_ascii_strncasecmp (text, self->text, length) == 0)
          return TRUE;
      return FALSE;
    }
  folded = g_utf8_casefold (text, -1);
  return strstr (folded, self->text) != NULL;
}

static gboolean
judge (const EmbTextSearch *self, EmbMap *verdicts, guint64 key, const char *text)
{
  gboolean has_text = contains_text (self, text);

  if (verdicts->n_used >= MAX_REMEMBERED)
    emb_map_clear (verdicts);
  emb_map_set (verdicts, key, has_text ? HAS_TEXT : LACKS_TEXT);
  return has_text;
}

gboolean
emb_text_search_in_name (EmbTextSearch *self, const char *name)
{
  guint32 verdict = emb_map_get (&self->names, (guintptr) name);

  return verdict != 0 ? verdict == HAS_TEXT : judge (self, &self->names, (guintptr) name, name);
}

gboolean
emb_text_search_in_function (EmbTextSearch *self, const EmbModel *model, guint32 stack)
{
  const EmbNames *names = &model->names;
  guint32 function = names->paths.at[names->path_of_stack.at[stack]].function;
  guint64 key = emb_pair (names->serial, function);
  guint32 verdict = emb_map_get (&self->functions, key);

  return verdict != 0 ? verdict == HAS_TEXT
                      : judge (self, &self->functions, key, names->functions.at[function].label);
}

gboolean
emb_text_search_in_wording (EmbTextSearch *self, const EmbFormat *format, const EmbCursor *payload)
{
  /* Comparing the bytes would take most of the time, to rule out a chance of about one in 10^14. */
  guint64 digest = emb_hash_bytes (emb_mix (self->seed ^ (guintptr) format), *payload);
  guint32 verdict = emb_map_get (&self->wordings, digest);

  if (verdict == 0)
    {
      g_autofree char *wording = emb_describe_payload (format, *payload);

      return judge (self, &self->wordings, digest, wording);
    }
  return verdict == HAS_TEXT;
}
