#include "text/emb-text-parser.h"

#include <glib/gi18n.h>

#include "base/emb-error.h"
#include "base/emb-limits.h"
#include "model/emb-wording.h"

void
emb_text_parser_clear (EmbTextParser *self)
{
  emb_column_clear (&self->events);
  emb_column_clear (&self->frames);
  emb_column_clear (&self->last_events);
  emb_column_clear (&self->graph_tasks);
  emb_column_clear (&self->sched_fields);
  emb_map_clear (&self->type_numbers);
  emb_map_clear (&self->binaries);
}

const char *
emb_text_parser_intern (EmbTextParser *self, const char *text, gsize length)
{
  return emb_pool_intern_slice (self->builder->model->pool, emb_cursor (text, length, FALSE));
}

static gboolean
find_type (EmbTextParser *self, EmbEventType type, const char *text, guint16 *index)
{
  guint32 number = emb_map_get (&self->type_numbers, (guintptr) type.name);

  *index = number - 1;
  if (number != 0)
    return TRUE;
  if (text != NULL)
    type.format = emb_wording_make_format (self->builder->model->pool, type.name, text);
  if (!emb_builder_add_type (self->builder, type, index, &self->error))
    return FALSE;
  emb_map_set (&self->type_numbers, (guintptr) type.name, *index + 1);
  emb_column_pad (&self->sched_fields, (gsize) *index + 1);
  self->sched_fields.at[*index] = emb_sched_fields_find (type.format);
  return TRUE;
}

gsize
emb_text_parser_add (EmbTextParser *self, EmbTextEvent event, const char *name, EmbEventType type,
                     const char *text)
{
  guint64 address = self->line_address != 0 && text != NULL ? self->line_address + (text - self->line) : 0;

  emb_text_parser_close_stack (self);
  type.name = name;
  if (self->error != NULL || (name != NULL && !find_type (self, type, text, &event.type))
      || (text != NULL
          && !emb_store_keep (self->builder->model->store, address, text, strlen (text), &event.text,
                              &self->error)))
    return 0;
  emb_column_append (&self->events, event);
  return self->events.len;
}

guint32
emb_text_parser_get_binary (EmbTextParser *self, const char *path, EmbBinaryKind kind)
{
  guint64 key = (guint64) (guintptr) path << 3 | kind;
  guint32 id = emb_map_get (&self->binaries, key);

  if (id == 0)
    {
      id = emb_builder_add_binary (self->builder, (EmbBinary){ path, kind, .symbols = EMB_SYMBOLS_RECORDED });
      emb_map_set (&self->binaries, key, id);
    }
  return id;
}

void
emb_text_parser_add_frame (EmbTextParser *self, const char *name, guint32 binary)
{
  if (self->frames.len < EMB_MAX_STACK_DEPTH)
    emb_column_append (&self->frames, (EmbTextFrame){ name, binary });
  else if (self->error == NULL)
    g_set_error (&self->error, EMB_ERROR, EMB_ERROR_LIMIT,
                 _ ("The stack at line %lu is deeper than the limit of %d frames."),
                 (gulong) self->line_number, EMB_MAX_STACK_DEPTH);
}

void
emb_text_parser_close_stack (EmbTextParser *self)
{
  if (self->stack_owner != 0 && self->frames.len > 0)
    {
      const EmbModel *model = self->builder->model;
      guint32 *stack = &self->events.at[self->stack_owner - 1].stack;
      EmbColumn32 inner = { 0 };

      for (; *stack != 0; *stack = model->stacks.at[*stack].parent)
        emb_column_append (&inner, model->stacks.at[*stack].frame);
      for (gsize i = self->frames.len; i > 0; i--)
        *stack = emb_builder_intern_stack (self->builder, *stack,
                                           emb_builder_intern_named_frame (self->builder,
                                                                           self->frames.at[i - 1].binary,
                                                                           self->frames.at[i - 1].name));
      for (gsize i = inner.len; i > 0; i--)
        *stack = emb_builder_intern_stack (self->builder, *stack, inner.at[i - 1]);
      emb_column_clear (&inner);
    }
  self->frames.len = 0;
  self->stack_owner = 0;
}

gboolean
emb_text_match (GRegex **regex, const char *pattern, const char *line, GMatchInfo **match)
{
  /* GLib's just-in-time matching sets up a stack for each call, which costs more than it saves. */
  if (g_once_init_enter (regex))
    g_once_init_leave (regex, g_regex_new (pattern, G_REGEX_RAW | G_REGEX_ANCHORED, 0, NULL));
  if (match != NULL)
    g_clear_pointer (match, g_match_info_unref);
  return g_regex_match (*regex, line, 0, match);
}

const char *
emb_match_get (const GMatchInfo *match, int group, gsize *length)
{
  int start = -1, end = -1;

  if (!g_match_info_fetch_pos (match, group, &start, &end) || start < 0)
    return NULL;
  if (length != NULL)
    *length = end - start;
  return g_match_info_get_string (match) + start;
}

gint64
emb_match_get_number (const GMatchInfo *match, int group, gint64 fallback)
{
  const char *text = emb_match_get (match, group, NULL);

  return text != NULL ? g_ascii_strtoll (text, NULL, 10) : fallback;
}

guint16
emb_match_get_cpu (const GMatchInfo *match, int group)
{
  gint64 cpu = emb_match_get_number (match, group, -1);

  return cpu >= 0 && cpu < EMB_MAX_CPUS ? cpu : EMB_NO_CPU;
}

guint64
emb_match_get_time (const GMatchInfo *match, int group, guint64 unit_ns)
{
  const char *text = emb_match_get (match, group, NULL);
  guint64 time_ns;
  char *rest;

  if (text == NULL || !g_uint64_checked_mul (&time_ns, g_ascii_strtoull (text, &rest, 10), unit_ns)
      || time_ns > G_MAXINT64)
    return EMB_NO_TIME;
  for (rest += *rest == '.'; g_ascii_isdigit (*rest); rest++)
    time_ns += (*rest - '0') * (unit_ns /= 10);
  return time_ns;
}
