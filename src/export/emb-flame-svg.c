#include "export/emb-flame-svg.h"

#include <glib/gi18n.h>

#include "analysis/emb-describe.h"

#include "base/emb-text.h"

#define WIDTH 1200
#define TOP 44
#define BOTTOM 28
#define ROW_HEIGHT 18
#define MIN_LABELLED_SHARE 0.02
#define MIN_DRAWN_SHARE 0.0002

/* A browser copes with this many frames. The narrowest of the rest are left out. */
#define MAX_FRAMES 40000

static const char style[] =
    "text{font:12px system-ui,sans-serif;fill:currentColor}"
    "#title{font-size:15px;font-weight:bold}"
    "#frames svg{cursor:pointer}"

    "#frames svg:hover rect{stroke:currentColor}"
    "#frames .match rect{fill:#d36fcc}"
    "#frames .below{opacity:.55}"
    "#frames .narrow text,#frames .hidden{display:none}"
    "#frames .narrow rect{stroke:none}"
    "#reset{cursor:pointer;text-decoration:underline}"
    "input{box-sizing:border-box;width:100%;font:13px system-ui,sans-serif;padding:3px 8px}";

/* Names reach the script only as text nodes, and leave it only as such. */
static const char script[] =
    "const $ = id => document.getElementById(id);\n"
    "const frames = [...$('frames').children].map(node => ({ node, start: +node.dataset.start,\n"
    "  size: +node.dataset.size, depth: +node.dataset.depth, tip: node.firstChild.textContent }));\n"
    "const slack = 1e-12, whole = +$('frames').dataset.share;\n"
    "let zoomed = frames[0];\n"
    "function zoom(target) {\n"
    "  const width = document.documentElement.getBoundingClientRect().width;\n"
    "  zoomed = target;\n"
    "  for (const { node, start, size, depth } of frames) {\n"
    "    const left = Math.max(start, target.start);\n"
    "    const shown = Math.min(start + size, target.start + target.size) - left;\n"
    "    const pixels = shown > slack ? shown / target.size * width : 0;\n"
    "    node.classList.toggle('hidden', pixels < 0.2);\n"
    "    if (pixels < 0.2) continue;\n"
    "    node.classList.toggle('narrow', pixels < 24);\n"
    "    node.classList.toggle('below', depth < target.depth);\n"
    "    node.setAttribute('x', 100 * (left - target.start) / target.size + '%');\n"
    "    node.setAttribute('width', 100 * shown / target.size + '%');\n"
    "  }\n"
    "  $('reset').style.display = target.size < 1 ? 'inline' : 'none';\n"
    "}\n"
    "function search() {\n"
    "  const text = $('search').value.toLowerCase();\n"
    "  let sum = 0, end = 0;\n"
    "  for (const { node, start, size, depth, tip } of frames) {\n"
    "    const isMatch = text != '' && depth > 0 && tip.split('\\n')[0].toLowerCase().includes(text);\n"
    "    node.classList.toggle('match', isMatch);\n"
    "    if (isMatch && start + slack >= end) { sum += size; end = start + size; }\n"
    "  }\n"
    "  $('matched').textContent = text == '' ? ''\n"
    "    : $('matched').dataset.words.replace('%s', (100 * sum * whole).toFixed(1) + '%');\n"
    "}\n"
    "for (const frame of frames) {\n"
    "  frame.node.onclick = () => zoom(frame);\n"
    "  frame.node.onmouseenter = () => { $('details').textContent = frame.tip.replaceAll('\\n', ' \xc2\xb7 '); };\n"
    "}\n"
    "$('search').oninput = search;\n"
    "$('reset').onclick = () => zoom(frames[0]);\n"
    "window.onscroll = () => $('controls').setAttribute('transform', `translate(0 ${scrollY})`);\n"
    "window.onresize = () => zoom(zoomed);\n"
    "window.onkeydown = event => {\n"
    "  if (event.key == 'Escape') { $('search').value = ''; search(); zoom(frames[0]); }\n"
    "  if (event.key == 'f' && (event.ctrlKey || event.metaKey)) { event.preventDefault(); $('search').focus(); }\n"
    "};\n"
    "document.documentElement.setAttribute('width', '100%');\n"
    "$('box').style.display = 'inline';\n"
    "$('details').textContent = $('details').dataset.words;\n"
    "zoom(frames[0]);\n"
    "scrollTo(0, frames[0].node.y.baseVal.value - 60);\n";

/* XML has no way at all to write control codes, U+FFFE or U+FFFF. */
static char *
escape (const char *text)
{
  g_autofree char *printable = emb_text_printable (text);
  g_autoptr (GString) allowed = g_string_new (printable);

  g_string_replace (allowed, "\xef\xbf\xbe", "\uFFFD", 0);
  g_string_replace (allowed, "\xef\xbf\xbf", "\uFFFD", 0);
  return g_markup_escape_text (allowed->str, -1);
}

static void
put_text (FILE *out, const char *before, const char *text, const char *after)
{
  g_autofree char *escaped = escape (text);

  fprintf (out, "%s%s%s", before, escaped, after);
}

static void
put_number (FILE *out, const char *before, const char *format, double value, const char *after)
{
  char text[G_ASCII_DTOSTR_BUF_SIZE];

  fprintf (out, "%s%s%s", before, g_ascii_formatd (text, sizeof text, format, value), after);
}

static guint32
get_color (const EmbFlameSvg *self, guint32 node)
{
  const EmbModel *model = self->tree->model;
  const EmbBinary *binary =
      &model->binaries.at[model->names.functions.at[emb_call_tree_get (self->tree, node).function].binary];

  if (self->get_color != NULL)
    return self->get_color (node, self->data);
  if (binary->kind == EMB_BINARY_UNKNOWN)
    return 0xdeddda;
  if (emb_binary_is_kernel (binary))
    return 0x97bcf2;
  return binary->kind == EMB_BINARY_LIBRARY || binary->kind == EMB_BINARY_VDSO ? 0xaee0c6 : 0xfbaf5d;
}

static char *
describe (const EmbFlameSvg *self, guint32 index)
{
  EmbWeight total = emb_call_tree_measure (self->tree, index).total;
  g_autofree char *share = NULL;
  g_autofree char *samples = NULL;

  if (self->describe != NULL)
    return self->describe (index, self->data);
  share = emb_describe_share (self->type, total.period, self->tree->total.period);
  samples = emb_describe_rows (self->type, total.n_samples);
  return g_strdup_printf ("%s · %s", share, samples);
}

static void
write_frame (const EmbFlameSvg *self, guint32 index, guint32 max_depth, FILE *out)
{
  const EmbCallTree *tree = self->tree;
  EmbCallNode node = emb_call_tree_get (tree, index), zoom = emb_call_tree_measure (tree, self->zoom);
  const char *name = index > 0 ? node.label : _ ("All samples");
  double whole = (double) MAX (zoom.total.period, 1);
  double start = index > self->zoom ? (double) (node.offset - zoom.offset) / whole : 0;
  double size = index > self->zoom ? (double) node.total.period / whole : 1;
  g_autofree char *details = describe (self, index);

  fprintf (out, "<svg y=\"%u\" height=\"%d\" data-depth=\"%u\"%s",
           TOP + ROW_HEIGHT * (tree->is_inverted ? node.depth : max_depth - node.depth), ROW_HEIGHT,
           node.depth,
           size < MIN_DRAWN_SHARE      ? " class=\"narrow hidden\""
           : size < MIN_LABELLED_SHARE ? " class=\"narrow\""
                                       : "");
  put_number (out, " x=\"", "%.4f", 100 * start, "%\"");
  put_number (out, " width=\"", "%.4f", 100 * size, "%\"");
  put_number (out, " data-start=\"", "%.15g", start, "\"");
  put_number (out, " data-size=\"", "%.15g", size, "\">");
  put_text (out, "<title>", name, "\n");
  put_text (out, "", details, "</title>");
  fprintf (out, "<rect width=\"100%%\" height=\"100%%\" rx=\"2\" fill=\"#%06x\"/>", get_color (self, index));
  put_text (out, "<text x=\"4\" y=\"13\">",
            node.function != 0 ? tree->model->names.functions.at[node.function].short_label : name,
            "</text></svg>\n");
}

/* The zoom's ancestors, and its descendants that have at least @least. Returns the greatest depth. */
static guint32
choose_frames (const EmbFlameSvg *self, guint64 least, EmbColumn32 *frames)
{
  guint32 max_depth = 0, end = emb_call_tree_measure (self->tree, self->zoom).end;

  frames->len = 0;
  for (guint32 i = 0; i < end;)
    {
      EmbCallNode node = emb_call_tree_measure (self->tree, i);

      if (node.end <= self->zoom || (i > self->zoom && node.total.period < least))
        i = node.end;
      else
        {
          max_depth = MAX (max_depth, node.depth);
          emb_column_append (frames, i);
          i++;
        }
    }
  return max_depth;
}

static void
write_controls (const EmbFlameSvg *self, guint height, const char *paper, FILE *out)
{
  fprintf (out, "<g id=\"controls\"><rect width=\"100%%\" height=\"%d\" fill=\"%s\"/>\n", TOP - 2, paper);
  put_text (out, "<text id=\"title\" x=\"8\" y=\"26\">", self->title, "</text>\n");
  put_text (out, "<text id=\"reset\" x=\"62%\" y=\"26\" text-anchor=\"end\" style=\"display:none\">",
            _ ("Reset Zoom"), "</text>\n");
  /* Translators: %s is a percentage. */
  put_text (out, "<text id=\"matched\" x=\"77%\" y=\"26\" text-anchor=\"end\" data-words=\"",
            _ ("%s matched"), "\"/>\n");
  put_text (out,
            "<foreignObject id=\"box\" x=\"78%\" y=\"8\" width=\"21%\" height=\"30\" style=\"display:none\">"
            "<input xmlns=\"http://www.w3.org/1999/xhtml\" id=\"search\" type=\"search\" placeholder=\"",
            _ ("Search"), "\"/></foreignObject></g>\n");
  fprintf (out, "<text id=\"details\" x=\"8\" y=\"%u\"", height - 9);
  put_text (out, " data-words=\"", _ ("Click a frame to zoom; Ctrl+F searches; Esc resets."), "\"/>\n");
}

void
emb_flame_svg_write (const EmbFlameSvg *self, FILE *out)
{
  guint64 zoomed = emb_call_tree_measure (self->tree, self->zoom).total.period;
  const char *paper = self->is_dark ? "#1e1e1e" : "#ffffff";
  EmbColumn32 frames = { 0 };
  guint32 max_depth = choose_frames (self, 1, &frames);
  guint height;

  for (guint64 least = zoomed / 1000000 + 2; frames.len > MAX_FRAMES && least > 1; least *= 2)
    max_depth = choose_frames (self, least, &frames);
  height = TOP + ROW_HEIGHT * (max_depth + 1) + BOTTOM;

  fprintf (out,
           "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
           "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" color=\"%s\""
           " style=\"background:%s;color-scheme:%s\">\n",
           WIDTH, height, self->is_dark ? "#f6f5f4" : "#241f31", paper, self->is_dark ? "dark" : "light");
  put_text (out, "<title>", self->title, "</title>\n");
  fprintf (out,
           "<style>#frames rect{stroke:%s}%s</style>\n<rect width=\"100%%\" height=\"100%%\" fill=\"%s\"/>\n",
           paper, style, paper);

  put_number (out, "<g id=\"frames\" data-share=\"", "%.15g",
              (double) zoomed / (double) MAX (self->tree->total.period, 1), "\">\n");
  for (gsize i = 0; i < frames.len; i++)
    write_frame (self, frames.at[i], max_depth, out);
  fputs ("</g>\n", out);
  write_controls (self, height, paper, out);
  fprintf (out, "<script><![CDATA[\n%s]]></script>\n</svg>\n", script);
  emb_column_clear (&frames);
}
