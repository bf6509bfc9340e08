#include "export/emb-pprof.h"

#include "analysis/emb-tally.h"
#include "base/emb-map.h"
#include "base/emb-packer.h"
#include "base/emb-text.h"

#define FLUSH_SIZE 65536

/* The numbers of the fields in pprof's profile.proto. */
enum
{
  PROFILE_SAMPLE_TYPE = 1,
  PROFILE_SAMPLE = 2,
  PROFILE_MAPPING = 3,
  PROFILE_LOCATION = 4,
  PROFILE_FUNCTION = 5,
  PROFILE_STRING = 6,
  PROFILE_DURATION = 10,

  VALUE_TYPE = 1,
  VALUE_UNIT = 2,

  SAMPLE_LOCATIONS = 1,
  SAMPLE_VALUE = 2,
  SAMPLE_LABEL = 3,

  LABEL_KEY = 1,
  LABEL_TEXT = 2,

  MAPPING_ID = 1,
  MAPPING_LIMIT = 3,
  MAPPING_FILE = 5,
  MAPPING_BUILD_ID = 6,
  MAPPING_HAS_FUNCTIONS = 7,
  MAPPING_HAS_INLINE_FRAMES = 10,

  LOCATION_ID = 1,
  LOCATION_MAPPING = 2,
  LOCATION_ADDRESS = 3,
  LOCATION_LINE = 4,

  LINE_FUNCTION = 1,
  LINE_NUMBER = 2,

  FUNCTION_ID = 1,
  FUNCTION_NAME = 2,
  FUNCTION_FILE = 4,
};

/* A message's fields may come in any order, so each text and location is written when it is first needed. */
typedef struct
{
  const EmbModel *model;
  FILE *out;
  GConverter *gzip;
  EmbPacker profile;   /* what is not yet compressed */
  GHashTable *strings; /* to their indexes */
  EmbMap functions;    /* by function and file */
  EmbMap locations;    /* by frame, or by function where filters have reshaped the stacks */
  EmbMap mappings;
} Writer;

static void
pack_varint (EmbPacker *packer, guint64 value)
{
  for (; value >= 0x80; value >>= 7)
    emb_column_append (&packer->bytes, (guint8) (value | 0x80));
  emb_column_append (&packer->bytes, (guint8) value);
}

static void
pack_number (EmbPacker *packer, guint field, guint64 value)
{
  pack_varint (packer, field << 3);
  pack_varint (packer, value);
}

static void
pack_bytes (EmbPacker *packer, guint field, gconstpointer data, gsize size)
{
  pack_varint (packer, field << 3 | 2);
  pack_varint (packer, size);
  emb_pack_bytes (packer, data, size);
}

static void
pack_message (EmbPacker *packer, guint field, const EmbPacker *message)
{
  pack_bytes (packer, field, message->bytes.at, message->bytes.len);
}

static void
pack_pair (EmbPacker *packer, guint field, guint first_field, guint64 first, guint second_field,
           guint64 second)
{
  g_auto (EmbPacker) pair = { 0 };

  pack_number (&pair, first_field, first);
  pack_number (&pair, second_field, second);
  pack_message (packer, field, &pair);
}

static void
compress (Writer *self, gboolean is_last)
{
  GConverterResult result = G_CONVERTER_CONVERTED;
  guint8 packed[FLUSH_SIZE];

  for (gsize done = 0, n_read = 0, size = 0;
       result == G_CONVERTER_CONVERTED && (is_last || done < self->profile.bytes.len); done += n_read)
    {
      result = g_converter_convert (self->gzip, self->profile.bytes.at + done, self->profile.bytes.len - done,
                                    packed, sizeof packed, is_last ? G_CONVERTER_INPUT_AT_END : 0, &n_read,
                                    &size, NULL);
      fwrite (packed, 1, size, self->out);
    }
  self->profile.bytes.len = 0;
}

/* pprof prints names to a terminal as they are. */
static guint
get_string (Writer *self, const char *text)
{
  g_autofree char *printable = NULL;
  gpointer index;

  text = text != NULL ? text : "";
  if (g_hash_table_lookup_extended (self->strings, text, NULL, &index))
    return GPOINTER_TO_UINT (index);
  printable = emb_text_printable (text);
  pack_bytes (&self->profile, PROFILE_STRING, printable, strlen (printable));
  g_hash_table_insert (self->strings, g_strdup (text), GUINT_TO_POINTER (g_hash_table_size (self->strings)));
  return g_hash_table_size (self->strings) - 1;
}

/* Returns the id for @key, and whether it is new. */
static gboolean
take_id (EmbMap *ids, guint64 key, guint32 *id)
{
  *id = emb_map_get (ids, key);
  if (*id != 0)
    return FALSE;
  *id = ids->n_used + 1;
  emb_map_set (ids, key, *id);
  return TRUE;
}

/* Addresses are offsets in the file, as if it were mapped at 0. */
static guint32
get_mapping (Writer *self, guint32 binary)
{
  g_auto (EmbPacker) mapping = { 0 };
  guint32 id;

  if (!take_id (&self->mappings, binary, &id))
    return id;
  pack_number (&mapping, MAPPING_ID, id);
  pack_number (&mapping, MAPPING_LIMIT, G_MAXUINT64);
  pack_number (&mapping, MAPPING_FILE, get_string (self, self->model->binaries.at[binary].path));
  pack_number (&mapping, MAPPING_BUILD_ID, get_string (self, self->model->binaries.at[binary].build_id));
  /* Or pprof would look for names of its own. */
  for (guint field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINE_FRAMES; field++)
    pack_number (&mapping, field, TRUE);
  pack_message (&self->profile, PROFILE_MAPPING, &mapping);
  return id;
}

static guint32
get_function (Writer *self, guint32 function, const char *file)
{
  g_auto (EmbPacker) message = { 0 };
  guint file_index = get_string (self, file);
  guint32 id;

  if (!take_id (&self->functions, emb_pair (function, file_index), &id))
    return id;
  pack_number (&message, FUNCTION_ID, id);
  pack_number (&message, FUNCTION_NAME, get_string (self, self->model->names.functions.at[function].label));
  pack_number (&message, FUNCTION_FILE, file_index);
  pack_message (&self->profile, PROFILE_FUNCTION, &message);
  return id;
}

static guint32
locate_frame (Writer *self, guint32 stack)
{
  const EmbModel *model = self->model;
  const EmbNames *names = &model->names;
  const EmbFrame *frame = &model->frames.at[model->stacks.at[stack].frame];
  EmbLine line = *emb_model_get_line (model, stack);
  guint32 outside = names->path_of_stack.at[model->stacks.at[stack].parent], id;
  g_auto (EmbPacker) location = { 0 };

  if (!take_id (&self->locations, model->stacks.at[stack].frame, &id))
    return id;
  pack_number (&location, LOCATION_ID, id);
  pack_number (&location, LOCATION_MAPPING, get_mapping (self, frame->binary));
  pack_number (&location, LOCATION_ADDRESS, frame->offset);
  for (guint32 path = names->path_of_stack.at[stack]; path != outside; path = names->paths.at[path].parent)
    {
      pack_pair (&location, LOCATION_LINE, LINE_FUNCTION,
                 get_function (self, names->paths.at[path].function, line.file), LINE_NUMBER, line.line);
      line = (EmbLine){ 0 };
    }
  pack_message (&self->profile, PROFILE_LOCATION, &location);
  return id;
}

static guint32
locate_function (Writer *self, guint32 function)
{
  g_auto (EmbPacker) location = { 0 };
  guint32 id;

  if (!take_id (&self->locations, function, &id))
    return id;
  pack_number (&location, LOCATION_ID, id);
  pack_number (&location, LOCATION_MAPPING,
               get_mapping (self, self->model->names.functions.at[function].binary));
  pack_pair (&location, LOCATION_LINE, LINE_FUNCTION, get_function (self, function, NULL), LINE_NUMBER, 0);
  pack_message (&self->profile, PROFILE_LOCATION, &location);
  return id;
}

static void
pack_label (Writer *self, EmbPacker *sample, const char *key, const char *text)
{
  guint key_index = get_string (self, key);

  pack_pair (sample, SAMPLE_LABEL, LABEL_KEY, key_index, LABEL_TEXT, get_string (self, text));
}

static void
write_sample (Writer *self, const EmbTallyEntry *entry, const EmbFilteredPaths *filtered)
{
  const EmbModel *model = self->model;
  const EmbTask *task = &model->tasks.at[entry->group];
  g_autofree char *tid = g_strdup_printf ("%d", task->tid);
  g_auto (EmbPacker) locations = { 0 };
  g_auto (EmbPacker) sample = { 0 };

  if (filtered->new_path == NULL)
    for (guint32 stack = entry->path; stack != 0; stack = model->stacks.at[stack].parent)
      pack_varint (&locations, locate_frame (self, stack));
  else
    for (guint32 path = emb_filtered_paths_get (filtered, model->names.path_of_stack.at[entry->path]);
         path != 0; path = filtered->paths.at[path].parent)
      pack_varint (&locations, locate_function (self, filtered->paths.at[path].function));
  pack_message (&sample, SAMPLE_LOCATIONS, &locations);
  pack_number (&sample, SAMPLE_VALUE, entry->weight.n_samples);
  pack_number (&sample, SAMPLE_VALUE, entry->weight.period);
  if (task->comm != NULL)
    pack_label (self, &sample, "thread", task->comm);
  if (task->tid != EMB_NO_ID)
    pack_label (self, &sample, "tid", tid);
  pack_message (&self->profile, PROFILE_SAMPLE, &sample);
}

static void
write_value_type (Writer *self, const char *name, const char *unit)
{
  guint name_index = get_string (self, name), unit_index = get_string (self, unit);

  pack_pair (&self->profile, PROFILE_SAMPLE_TYPE, VALUE_TYPE, name_index, VALUE_UNIT, unit_index);
}

static void
write_head (Writer *self, const EmbSelection *selection, const EmbTally *tally)
{
  const EmbModel *model = self->model;
  const EmbEventType *type = emb_tally_get_type (model, selection);
  EmbUnit unit = type != NULL ? type->unit : EMB_UNIT_EVENTS;
  guint64 start_ns, end_ns;

  get_string (self, "");
  write_value_type (self, "samples", "count");
  write_value_type (self, type != NULL && !g_str_equal (type->name, "samples") ? type->name : "events",
                    unit == EMB_UNIT_NANOSECONDS ? "nanoseconds"
                    : unit == EMB_UNIT_BYTES     ? "bytes"
                                                 : "count");
  emb_selection_get_range (selection, model, &start_ns, &end_ns);
  pack_number (&self->profile, PROFILE_DURATION, end_ns - start_ns);

  /* pprof takes the first mapping for the program. */
  for (gsize i = 0; i < tally->len && self->mappings.n_used == 0; i++)
    for (guint32 stack = tally->at[i].path; stack != 0 && self->mappings.n_used == 0;
         stack = model->stacks.at[stack].parent)
      if (model->binaries.at[model->frames.at[model->stacks.at[stack].frame].binary].kind
          == EMB_BINARY_PROGRAM)
        get_mapping (self, model->frames.at[model->stacks.at[stack].frame].binary);
}

void
emb_pprof_write (const EmbModel *model, const EmbSelection *selection, FILE *out, GCancellable *cancellable)
{
  g_auto (EmbTally) tally = emb_tally_stacks (model, selection, EMB_GROUP_BY_THREAD, cancellable);
  g_auto (EmbFilteredPaths) filtered = emb_filter_paths (model, &selection->filters);
  g_autoptr (GZlibCompressor) gzip = g_zlib_compressor_new (G_ZLIB_COMPRESSOR_FORMAT_GZIP, 3);
  g_autoptr (GHashTable) strings = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  Writer self = { model, out, G_CONVERTER (gzip), .strings = strings };

  emb_tally_sort (&tally);
  write_head (&self, selection, &tally);
  for (gsize i = 0; i < tally.len && !g_cancellable_is_cancelled (cancellable); i++)
    {
      write_sample (&self, &tally.at[i], &filtered);
      if (self.profile.bytes.len >= FLUSH_SIZE)
        compress (&self, FALSE);
    }
  compress (&self, TRUE);
  emb_packer_clear (&self.profile);
  emb_map_clear (&self.functions);
  emb_map_clear (&self.locations);
  emb_map_clear (&self.mappings);
}
