#include "analysis/emb-matcher.h"

#include <fnmatch.h>
#include <glib/gi18n.h>

#include "analysis/emb-text-search.h"

/* In this order, "and" is the least of its operands and "or" the greatest. */
typedef enum
{
  VERDICT_FALSE,
  VERDICT_UNKNOWN,
  VERDICT_TRUE,
} Verdict;

typedef enum
{
  SOURCE_NONE,
  SOURCE_FIELD,
  SOURCE_CPU,
  SOURCE_TID,
  SOURCE_COMM,
  SOURCE_EVENT,
} Source;

/* Where one type of event keeps what one test is about. */
typedef struct
{
  Source source;
  const EmbField *field;
} Binding;

typedef struct
{
  Binding *bindings; /* for each node */
  gboolean is_bound;
  gboolean reads_fields;
  gboolean is_hopeless; /* it has nothing that the filter asks about */
  gboolean has_text;    /* in its name */
} Type;

struct EmbMatcher
{
  EmbEventFilter *filter;
  EmbTextSearch *search; /* NULL if no text is sought */
  EMB_COLUMN (Type) types;
  GString *value;
};

static Binding
find_binding (const EmbEventType *type, const char *name)
{
  static const struct
  {
    const char *name;
    Source source;
  } common[] = {
    { "cpu", SOURCE_CPU },     { "CPU", SOURCE_CPU },        { "common_cpu", SOURCE_CPU },
    { "comm", SOURCE_COMM },   { "COMM", SOURCE_COMM },      { "common_comm", SOURCE_COMM },
    { "event", SOURCE_EVENT }, { "common_pid", SOURCE_TID },
  };
  static const EmbField header[] = {
    { "common_type", .offset = 0, .size = 2, .item_size = 2 },
    { "common_flags", .offset = 2, .size = 1, .item_size = 1 },
    { "common_preempt_count", .offset = 3, .size = 1, .item_size = 1 },
  };
  const EmbField *field = type->format != NULL ? emb_format_find_field (type->format, name) : NULL;

  if (field != NULL)
    return (Binding){ SOURCE_FIELD, field };
  for (guint i = 0; i < G_N_ELEMENTS (common); i++)
    if (g_str_equal (name, common[i].name))
      return (Binding){ common[i].source };
  for (guint i = 0; i < G_N_ELEMENTS (header) && type->format != NULL && !type->format->is_text; i++)
    if (g_str_equal (name, header[i].name))
      return (Binding){ SOURCE_FIELD, &header[i] };
  return (Binding){ SOURCE_NONE };
}

static gboolean
is_text (Binding binding)
{
  return binding.source == SOURCE_FIELD ? binding.field->kind == EMB_FIELD_TEXT
                                        : binding.source >= SOURCE_COMM;
}

/* Returns why the test cannot be made, with a %s for the field; or NULL. */
static const char *
find_mismatch (const EmbTest *node, Binding binding, EmbTextPlace *place)
{
  *place = node->field_place;
  if (binding.source == SOURCE_NONE)
    return _ ("No event of this recording has a field “%s”");
  if (binding.source == SOURCE_FIELD && binding.field->kind == EMB_FIELD_ARRAY)
    return _ ("“%s” is an array, which cannot be compared");

  *place = node->operator_place;
  if (is_text (binding))
    return node->kind > EMB_TEST_UNEQUAL && node->kind != EMB_TEST_GLOB
               ? _ ("“%s” is a text, which takes only == != and ~")
               : NULL;
  if (node->kind == EMB_TEST_GLOB)
    return _ ("“%s” is a number, and ~ is for texts");

  *place = node->value_place;
  return node->is_number ? NULL : _ ("“%s” is a number, so a whole number of up to 64 bits is expected here");
}

gboolean
emb_event_filter_check (const EmbEventFilter *self, const EmbModel *model, EmbTextPlace *place,
                        GError **error)
{
  for (const EmbTest *node = self->nodes.at; node < self->nodes.at + self->nodes.len; node++)
    {
      const char *mismatch = NULL;
      g_autoptr (GString) message = NULL;

      if (node->field == NULL)
        continue;
      mismatch = find_mismatch (node, find_binding (&(EmbEventType){ 0 }, node->field), place);
      for (gsize i = 0; i < model->types.len && mismatch != NULL; i++)
        {
          Binding binding = find_binding (&model->types.at[i], node->field);

          if (binding.source != SOURCE_NONE)
            mismatch = find_mismatch (node, binding, place);
        }
      if (mismatch == NULL)
        continue;

      message = g_string_new (mismatch);
      g_string_replace (message, "%s", node->field, 1);
      g_set_error_literal (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, message->str);
      return FALSE;
    }
  return TRUE;
}

EmbMatcher *
emb_matcher_new (EmbEventFilter *filter, const char *text)
{
  EmbMatcher *self = g_new0 (EmbMatcher, 1);

  self->filter = filter != NULL ? emb_event_filter_ref (filter) : NULL;
  self->search = text != NULL && text[0] != '\0' ? emb_text_search_new (text) : NULL;
  self->value = g_string_new (NULL);
  return self;
}

void
emb_matcher_free (EmbMatcher *self)
{
  for (gsize i = 0; i < self->types.len; i++)
    g_free (self->types.at[i].bindings);
  emb_column_clear (&self->types);
  g_clear_pointer (&self->filter, emb_event_filter_unref);
  g_string_free (self->value, TRUE);
  g_clear_pointer (&self->search, emb_text_search_free);
  g_free (self);
}

static const Type *
bind_type (EmbMatcher *self, const EmbModel *model, guint16 index)
{
  Type *type;

  emb_column_pad (&self->types, (gsize) index + 1);
  type = &self->types.at[index];
  type->is_bound = TRUE;
  type->has_text =
      self->search == NULL || emb_text_search_in_name (self->search, model->types.at[index].name);
  if (self->filter == NULL)
    return type;

  type->is_hopeless = TRUE;
  type->bindings = g_new0 (Binding, self->filter->nodes.len);
  for (gsize i = 0; i < self->filter->nodes.len; i++)
    {
      const EmbTest *node = &self->filter->nodes.at[i];
      Binding binding =
          node->field != NULL ? find_binding (&model->types.at[index], node->field) : (Binding){ 0 };
      EmbTextPlace unused;

      if (binding.source == SOURCE_NONE || find_mismatch (node, binding, &unused) != NULL)
        continue;
      type->bindings[i] = binding;
      type->is_hopeless = FALSE;
      type->reads_fields |= binding.source == SOURCE_FIELD;
    }
  return type;
}

static inline const Type *
get_type (EmbMatcher *self, const EmbModel *model, guint16 index)
{
  return index < self->types.len && self->types.at[index].is_bound ? &self->types.at[index]
                                                                   : bind_type (self, model, index);
}

static Verdict
decide (gboolean is_true)
{
  return is_true ? VERDICT_TRUE : VERDICT_FALSE;
}

static Verdict
test_number (const EmbTest *node, guint64 value, gboolean is_signed, guint size)
{
  /* As in C, -1 is the largest value of an unsigned field. */
  guint64 wanted =
      node->is_negative && !is_signed ? node->number & G_MAXUINT64 >> (64 - 8 * size) : node->number;
  gboolean is_negative = is_signed && (gint64) value < 0, wants_negative = is_signed && node->is_negative;
  int order = is_negative != wants_negative ? wants_negative - is_negative : EMB_COMPARE (value, wanted);

  switch (node->kind)
    {
    case EMB_TEST_EQUAL:
      return decide (order == 0);
    case EMB_TEST_UNEQUAL:
      return decide (order != 0);
    case EMB_TEST_AT_MOST:
      return decide (order <= 0);
    case EMB_TEST_AT_LEAST:
      return decide (order >= 0);
    case EMB_TEST_BELOW:
      return decide (order < 0);
    case EMB_TEST_ABOVE:
      return decide (order > 0);
    default:
      return decide ((value & wanted) != 0);
    }
}

static gboolean
fits_text (const EmbTest *node, const char *text)
{
  return node->kind == EMB_TEST_GLOB ? fnmatch (node->text, text, 0) == 0 : g_str_equal (node->text, text);
}

/* An event's name may be given with or without its system. */
static Verdict
test_text (const EmbTest *node, const char *text, const char *alias)
{
  if (text == NULL)
    return VERDICT_UNKNOWN;
  return decide ((fits_text (node, text) || (alias != NULL && fits_text (node, alias)))
                 != (node->kind == EMB_TEST_UNEQUAL));
}

static Verdict
test_field (EmbMatcher *self, const EmbTest *node, const EmbField *field, EmbCursor payload)
{
  guint64 number;

  if (field->kind != EMB_FIELD_TEXT)
    return emb_field_get_number (field, payload, &number)
               ? test_number (node, number, field->is_signed, field->item_size)
               : VERDICT_UNKNOWN;
  if (emb_field_get_bytes (field, payload).failed)
    return VERDICT_UNKNOWN;
  emb_field_print (field, payload, g_string_truncate (self->value, 0));
  return test_text (node, self->value->str, NULL);
}

static Verdict
test (EmbMatcher *self, const EmbTest *node, Binding binding, const EmbModel *model,
      const EmbCandidate *candidate)
{
  const EmbTask *task = &model->tasks.at[candidate->task];
  const EmbEventType *type = &model->types.at[candidate->type];

  switch (binding.source)
    {
    case SOURCE_FIELD:
      return test_field (self, node, binding.field, candidate->payload);
    case SOURCE_CPU:
      return candidate->cpu != EMB_NO_CPU ? test_number (node, candidate->cpu, TRUE, 8) : VERDICT_UNKNOWN;
    case SOURCE_TID:
      return task->tid != EMB_NO_ID ? test_number (node, (gint64) task->tid, TRUE, 8) : VERDICT_UNKNOWN;
    case SOURCE_COMM:
      return test_text (node, task->comm, NULL);
    case SOURCE_EVENT:
      return test_text (node, type->name, type->format != NULL ? type->format->name : NULL);
    default:
      return VERDICT_UNKNOWN;
    }
}

static Verdict
evaluate (EmbMatcher *self, guint index, const EmbModel *model, const EmbCandidate *candidate)
{
  const EmbTest *nodes = self->filter->nodes.at, *node = &nodes[index];
  Verdict decisive = node->kind == EMB_TEST_OR ? VERDICT_TRUE : VERDICT_FALSE;
  Verdict verdict = VERDICT_TRUE - decisive;

  if (node->field != NULL)
    return test (self, node, self->types.at[candidate->type].bindings[index], model, candidate);
  if (node->kind == EMB_TEST_NOT)
    return VERDICT_TRUE - evaluate (self, node->first_operand, model, candidate);

  for (guint operand = node->first_operand; operand != 0 && verdict != decisive;
       operand = nodes[operand].next_operand)
    {
      Verdict own = evaluate (self, operand, model, candidate);

      verdict = node->kind == EMB_TEST_OR ? MAX (verdict, own) : MIN (verdict, own);
    }
  return verdict;
}

static inline EmbCursor
fetch_payload (EmbPayloads *payloads, const EmbFormat *format, const EmbCandidate *candidate)
{
  return payloads != NULL && format != NULL
             ? emb_payloads_get_span (payloads, candidate->span, candidate->cpu, format->big_endian)
             : candidate->payload;
}

gboolean
emb_matcher_test (EmbMatcher *self, const EmbModel *model, EmbCandidate *candidate, EmbPayloads *payloads)
{
  const Type *type = get_type (self, model, candidate->type);
  const EmbFormat *format = model->types.at[candidate->type].format;
  EmbCursor payload;

  if (type->reads_fields)
    candidate->payload = fetch_payload (payloads, format, candidate);
  if (type->is_hopeless
      || (self->filter != NULL && evaluate (self, self->filter->root, model, candidate) != VERDICT_TRUE))
    return FALSE;
  if (type->has_text || emb_text_search_in_name (self->search, model->tasks.at[candidate->task].comm))
    return TRUE;
  payload = fetch_payload (payloads, format, candidate);
  return format != NULL && payload.left > 0
             ? emb_text_search_in_wording (self->search, format, &payload)
             : emb_text_search_in_function (self->search, model, candidate->stack);
}
