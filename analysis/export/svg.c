/* A flame graph that stands alone, with its root at the top, where a tall page opens. Each box is a
 * nested <svg> with its place in percent, so the picture fills any window and clips its own text;
 * the script only adds zoom and search. */
#include "analysis/export/export.h"

enum { ROW = 18, HEADER = 52, FOOTER = 8, MAX_NAME = 400 };
static const double narrowest_share = 1e-4;

static const char style[] =
    "<style>svg{font:12px system-ui,sans-serif}.b{cursor:pointer}.b text{pointer-events:none}"
    ".b rect{stroke:#fff}.b:hover rect{stroke:#000}.found rect{fill:#e879f9}"
    "#search{cursor:pointer;fill:#1d4ed8}</style>\n";

static const char script[] =
    "<script><![CDATA[\n"
    "const boxes = [...document.querySelectorAll('.b')].map(box => ({box,\n"
    "  title: box.firstChild.textContent, name: box.lastChild.textContent.toLowerCase(),\n"
    "  x: parseFloat(box.getAttribute('x')), width: parseFloat(box.getAttribute('width'))}));\n"
    "const detail = document.getElementById('detail'), hint = detail.textContent;\n"
    "const button = document.getElementById('search');\n"
    "function zoom(to) {\n"
    "  for (const {box, x, width} of boxes) {\n"
    "    const left = Math.max(x, to.x), right = Math.min(x + width, to.x + to.width);\n"
    "    box.setAttribute('x', 100 * (left - to.x) / to.width + '%');\n"
    "    box.setAttribute('width', 100 * Math.max(right - left, 0) / to.width + '%');\n"
    "  }\n"
    "}\n"
    "function search(text) {\n"
    "  let share = 0, end = 0;\n"
    "  for (const {box, name, x, width} of boxes) {\n"
    "    const found = box.classList.toggle('found', !!text && name.includes(text.toLowerCase()));\n"
    "    if (found && x + width > end) {\n"
    "      share += x + width - Math.max(x, end);\n"
    "      end = x + width;\n"
    "    }\n"
    "  }\n"
    "  button.textContent = text ? `${text}: ${share.toFixed(1)}%` : 'Search';\n"
    "}\n"
    "for (const item of boxes) {\n"
    "  item.box.onclick = () => zoom(item);\n"
    "  item.box.onmouseenter = () => detail.textContent = item.title;\n"
    "  item.box.onmouseleave = () => detail.textContent = hint;\n"
    "}\n"
    "button.onclick = () => search(prompt('Names that contain'));\n"
    "search(new URLSearchParams(location.search).get('s'));\n"
    "]]></script>\n";

static const char *const subjects[] = {
    [TRACEKIT_DATA_SAMPLES] = "sampled time",           [TRACEKIT_DATA_SCOPES] = "time in scopes",
    [TRACEKIT_DATA_COMBINED] = "sampled time by scope", [TRACEKIT_DATA_WAIT] = "waits for locks",
    [TRACEKIT_DATA_BLOCKED] = "blocked time",           [TRACEKIT_DATA_HEAP] = "bytes allocated",
    [TRACEKIT_DATA_LIVE] = "bytes still allocated",
};

/* Functions are warm and scopes cool, and a name always has the same shade. */
static void put_color(struct tk_buffer *out, const tracekit_label *label) {
    uint64_t hash = tk_hash(label->name, strlen(label->name), 0);
    unsigned hue = 8, saturation = 85;
    if (label->kind == TRACEKIT_LABEL_SCOPE)
        hue = 180;
    else if (label->flags & TRACEKIT_LABEL_KERNEL)
        hue = 90;
    else if (label->kind != TRACEKIT_LABEL_FUNCTION)
        saturation = 0;
    tk_put_format(out, "hsl(%u,%u%%,%u%%)", hue + (unsigned)(hash % 40), saturation,
                  66 + (unsigned)(hash >> 32 & 15));
}

static void put_box(struct tk_buffer *out, const tracekit_tree *tree, const tracekit_label *label,
                    uint64_t left, uint64_t weight, size_t y) {
    double total = (double)tree->total.weight;
    struct tk_short_text amount = strcmp(tree->unit, "ns") == 0 ? tk_duration_text((double)weight)
                                                                : tk_size_text((double)weight);
    tk_put_format(out,
                  "<svg class=\"b\" x=\"%.5f%%\" width=\"%.5f%%\" y=\"%zu\" height=\"%d\"><title>",
                  100 * (double)left / total, 100 * (double)weight / total, y, ROW);
    tk_put_text(out, label->name, TK_TEXT_XML);
    tk_put_format(out, " (%s, %s)</title><rect width=\"100%%\" height=\"%d\" fill=\"", amount.text,
                  tk_share_text((double)weight, total).text, ROW);
    put_color(out, label);
    tk_put_literal(out, "\"/><text x=\"4\" y=\"13\">");
    tk_put_sized_text(out, label->name, tk_text_fit(label->name, strlen(label->name), MAX_NAME),
                      TK_TEXT_XML);
    tk_put_literal(out, "</text></svg>\n");
}

static void put_header(struct tk_export *export, const tracekit_tree *tree, size_t height) {
    struct tk_buffer *out = &export->json.buffer;
    tk_put_format(out,
                  "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                  "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"100%%\" height=\"%zu\">\n%s"
                  "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
                  "<text x=\"6\" y=\"22\" font-size=\"17\">",
                  height, style);
    tk_put_text(out, export->program, TK_TEXT_XML);
    tk_put_format(out,
                  ": %s</text>\n"
                  "<text id=\"search\" x=\"99%%\" y=\"22\" text-anchor=\"end\">Search</text>\n"
                  "<text id=\"detail\" x=\"6\" y=\"42\" fill=\"#555\">%s</text>\n",
                  subjects[export->options.data],
                  tree->total.weight ? "Click a box to zoom in, and one above it to zoom out."
                                     : "The profile has none in this range.");
}

static bool write_graph(struct tk_export *export, const tracekit_tree *tree) {
    size_t rows = 1;
    for (size_t i = 0; i < tree->count; i++)
        rows = TK_MAX(rows, tree->nodes[i].depth + (size_t)2);
    uint64_t *lefts = calloc(rows, sizeof *lefts); /* by depth, where the next box goes */
    if (!lefts)
        return false;
    struct tk_buffer *out = &export->json.buffer;
    put_header(export, tree, HEADER + rows * ROW + FOOTER);
    if (tree->total.weight)
        put_box(out, tree, &(tracekit_label){.kind = TRACEKIT_LABEL_OTHER, .name = "all"}, 0,
                tree->total.weight, HEADER);
    for (size_t i = 0; i < tree->count && tk_export_drain(export); i++) {
        const tracekit_node *node = &tree->nodes[i];
        uint64_t *left = &lefts[node->depth];
        if (node->total.weight)
            put_box(out, tree, node->label, *left, node->total.weight,
                    HEADER + (node->depth + (size_t)1) * ROW);
        left[1] = *left;
        *left += node->total.weight;
    }
    tk_put_literal(out, script);
    tk_put_literal(out, "</svg>\n");
    free(lefts);
    return true;
}

bool tk_export_svg(struct tk_export *export) {
    const tracekit_tree *tree = tk_export_tree(export, narrowest_share);
    bool ok = tree && write_graph(export, tree);
    tracekit_release(tree);
    return ok;
}
