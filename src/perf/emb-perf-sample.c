#include "perf/emb-perf-sample.h"

#include "base/emb-limits.h"

#define READ_TIMES (EMB_READ_ENABLED | EMB_READ_RUNNING)
#define TRAILER_FIELDS                                                                                       \
  (EMB_SAMPLE_TID | EMB_SAMPLE_TIME | EMB_SAMPLE_ID | EMB_SAMPLE_STREAM_ID | EMB_SAMPLE_CPU                  \
   | EMB_SAMPLE_IDENTIFIER)

static const EmbPerfOrigin no_origin = { EMB_NO_TIME, EMB_NO_ID, EMB_NO_ID, EMB_NO_CPU };

static void
skip_fields (EmbCursor *cursor, guint64 present, guint64 mask)
{
  if ((present & mask) != 0)
    emb_cursor_take (cursor, __builtin_popcountll (present & mask), 8);
}

static EmbCursor
take_words (EmbCursor *cursor, guint64 n_items, guint words_each)
{
  return emb_cursor_slice (cursor, MIN (n_items, G_MAXUINT32) * words_each * 8);
}

/* Samples and trailers share this stretch, except that only a sample has an address in it. */
static inline G_ALWAYS_INLINE void
read_origin (EmbPerfOrigin *origin, EmbCursor *cursor, guint64 type)
{
  *origin = no_origin;
  if (type & EMB_SAMPLE_TID)
    {
      origin->pid = emb_cursor_i32 (cursor);
      origin->tid = emb_cursor_i32 (cursor);
    }
  if (type & EMB_SAMPLE_TIME)
    origin->time_ns = emb_cursor_u64 (cursor);
  skip_fields (cursor, type, EMB_SAMPLE_ADDR | EMB_SAMPLE_ID | EMB_SAMPLE_STREAM_ID);
  if (type & EMB_SAMPLE_CPU)
    {
      guint32 cpu = emb_cursor_u32 (cursor);

      origin->cpu = cpu < EMB_MAX_CPUS ? cpu : EMB_NO_CPU;
      emb_cursor_skip (cursor, 4);
    }
}

EmbPerfValues
emb_perf_values_take (EmbCursor *body, guint64 read_format)
{
  EmbPerfValues values = { .n_left = 1, .format = read_format };

  /* A group has its times once, ahead of its members. */
  if (read_format & EMB_READ_GROUP)
    {
      values.n_left = emb_cursor_u64 (body);
      values.format &= ~READ_TIMES;
      skip_fields (body, read_format, READ_TIMES);
    }
  values.bytes =
      take_words (body, values.n_left,
                  1 + __builtin_popcountll (values.format & (READ_TIMES | EMB_READ_ID | EMB_READ_LOST)));
  return values;
}

gboolean
emb_perf_values_next (EmbPerfValues *self, guint64 *value, guint64 *id)
{
  if (self->n_left == 0 || self->bytes.failed)
    return FALSE;
  self->n_left--;
  *value = emb_cursor_u64 (&self->bytes);
  skip_fields (&self->bytes, self->format, READ_TIMES);
  *id = self->format & EMB_READ_ID ? emb_cursor_u64 (&self->bytes) : 0;
  skip_fields (&self->bytes, self->format, EMB_READ_LOST);
  return TRUE;
}

static void
read_user_state (EmbPerfSample *self, const EmbPerfAttr *attr, EmbCursor *body)
{
  /* An ABI of 0 stands for a kernel thread, which has neither registers nor a stack to give. */
  guint64 abi = attr->sample_type & EMB_SAMPLE_REGS_USER ? emb_cursor_u64 (body) : 0;

  self->is_32_bit = abi == 1;
  if (abi != 0)
    self->registers = take_words (body, __builtin_popcountll (attr->user_registers), 1);
  if (attr->sample_type & EMB_SAMPLE_STACK_USER)
    {
      self->user_stack = emb_cursor_blob (body, 8);
      if (self->user_stack.left > 0)
        {
          guint64 valid = emb_cursor_u64 (body);

          self->user_stack.left = MIN (self->user_stack.left, valid);
        }
    }
}

gboolean
emb_perf_sample_parse (EmbPerfSample *self, const EmbPerfAttr *attr, const EmbPerfRecord *record)
{
  EmbCursor body = emb_cursor (record->body.at, record->body.left, record->body.big_endian);
  guint64 type = attr->sample_type;

  self->values.n_left = self->chain.left = self->raw.left = self->branches.left = self->registers.left =
      self->user_stack.left = 0;
  skip_fields (&body, type, EMB_SAMPLE_IDENTIFIER);
  self->ip = type & EMB_SAMPLE_IP ? emb_cursor_u64 (&body) : 0;
  read_origin (&self->origin, &body, type);
  self->period = type & EMB_SAMPLE_PERIOD ? emb_cursor_u64 (&body) : attr->period;
  if (type & EMB_SAMPLE_READ)
    self->values = emb_perf_values_take (&body, attr->read_format);
  if (type & EMB_SAMPLE_CALLCHAIN)
    self->chain = take_words (&body, emb_cursor_u64 (&body), 1);
  if (type & EMB_SAMPLE_RAW)
    self->raw = emb_cursor_blob (&body, 4);
  if (type & EMB_SAMPLE_BRANCH_STACK)
    {
      guint64 n = emb_cursor_u64 (&body);

      skip_fields (&body, attr->branch_sample_type, EMB_BRANCH_HW_INDEX);
      self->branches = take_words (&body, n, 3);
      if (attr->branch_sample_type & EMB_BRANCH_COUNTERS)
        take_words (&body, n, 1);
    }
  read_user_state (self, attr, &body);
  return !body.failed;
}

gboolean
emb_perf_origin_parse (EmbPerfOrigin *self, const EmbPerfAttr *attr, EmbCursor *body)
{
  guint64 type = attr->has_trailers ? attr->sample_type & TRAILER_FIELDS : 0;
  EmbCursor trailer = *body;

  *body = emb_cursor_slice (&trailer, trailer.left - (gsize) 8 * __builtin_popcountll (type));
  read_origin (self, &trailer, type);
  return !trailer.failed;
}
