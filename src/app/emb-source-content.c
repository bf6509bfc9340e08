#include "app/emb-source-content.h"

#include <glib/gi18n.h>

#include "analysis/emb-describe.h"
#include "app/emb-listing-view.h"
#include "base/emb-text.h"

void
emb_source_request_free (EmbSourceRequest *self)
{
  emb_annotator_unref (self->annotator);
  emb_source_options_clear (&self->options);
  g_free (self->path);
  g_free (self);
}

void
emb_source_content_free (EmbSourceContent *self)
{
  g_clear_pointer (&self->listing, emb_listing_free);
  g_free (self->text);
  g_free (self->problem);
  g_free (self);
}

static guint32
choose_file (const EmbAnnotation *annotation, const char *path)
{
  const EmbAnnotatedLine *hottest = NULL;

  for (const EmbAnnotatedLine *line = annotation->lines.at;
       line < annotation->lines.at + annotation->lines.len; line++)
    {
      if (line->file == 0)
        continue;
      if (g_strcmp0 (annotation->files.at[line->file].path, path) == 0)
        return line->file;
      if (hottest == NULL
          || emb_annotation_get_heat (annotation, &line->cost)
                 > emb_annotation_get_heat (annotation, &hottest->cost))
        hottest = line;
    }
  return hottest != NULL ? hottest->file : 0;
}

static char *
describe_lineless (const EmbAnnotation *annotation)
{
  const EmbModel *model = annotation->model;
  const EmbBinary *binary = &model->binaries.at[model->names.functions.at[annotation->function].binary];

  if (!annotation->has_code)
    return g_strdup_printf (_ ("%s Only the sampled addresses are listed."), annotation->code_problem);
  if (binary->symbols == EMB_SYMBOLS_WITH_LINES || binary->kind >= EMB_BINARY_VDSO)
    return g_strdup (_ ("This function has no source lines."));
  return g_strdup_printf (_ ("%s has no source lines. Build it with “-g”, or install its debug information."),
                          emb_binary_get_label (binary));
}

static char *
describe_problem (const EmbSourceContent *self, const EmbSourceRequest *request)
{
  const EmbAnnotation *annotation = self->listing->annotation;
  const EmbAnnotatedFile *file = &annotation->files.at[self->file];
  const EmbAnnotatedLine *lineless = annotation->lines.at;
  g_autofree char *amount = NULL;

  if (!annotation->has_lines)
    return describe_lineless (annotation);
  if (file->text == NULL)
    return g_strdup_printf (request->options.uses_debuginfod
                                ? _ ("The source file %s was not found, here or on the servers.")
                                : _ ("The source file %s was not found."),
                            file->path);
  if (self->listing->is_assembly && !annotation->has_code)
    return describe_lineless (annotation);
  if (file->is_newer)
    return g_strdup_printf (_ ("%s is newer than the binary, so the costs may stand beside the wrong lines."),
                            emb_path_get_name (file->path));
  if (self->listing->is_assembly || lineless->file != 0 || lineless->cost.self.period == 0)
    return NULL;
  amount = emb_describe_share (annotation->type, lineless->cost.self.period, annotation->whole);
  return g_strdup_printf (_ ("%s is in code that has no line; the assembly shows it."), amount);
}

EmbSourceContent *
emb_source_content_new (EmbAnswer *answer, const EmbSourceRequest *request, GCancellable *cancellable)
{
  EmbSourceContent *self = g_new0 (EmbSourceContent, 1);
  EmbModel *model = answer->question.model;
  guint32 function = request->function < model->names.functions.len ? request->function : 0;
  g_autoptr (EmbAnnotation) annotation = NULL;
  gboolean has_text;

  if (function == 0 && answer->functions.len == 0)
    return self;
  annotation =
      emb_annotate (request->annotator, model, &answer->question.selection,
                    function != 0 ? function : answer->functions.at[0].id, &request->options, cancellable);
  self->file = choose_file (annotation, request->path);
  has_text = annotation->files.at[self->file].text != NULL;
  if (annotation->has_lines
      && (request->mode == EMB_SOURCE_MODE_BEST ? has_text || !annotation->has_code
                                                : request->mode == EMB_SOURCE_MODE_LINES))
    self->listing = emb_listing_new_for_file (annotation, self->file);
  else
    self->listing = emb_listing_new_for_code (annotation, TRUE);
  self->text = emb_listing_view_dup_text (self->listing);
  if (annotation->total.n_samples > 0 && annotation->instructions.len > 0)
    self->problem = describe_problem (self, request);
  return self;
}
