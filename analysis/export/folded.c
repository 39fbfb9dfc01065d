/* Folded stacks: a line for each, with its names from the root joined by semicolons. */
#include "analysis/export/export.h"

/* flamegraph.pl would take "Worker 2" at the end of a stack for a name and a second count. */
static void hide_final_number(struct tk_buffer *line, size_t start) {
    size_t at = line->count;
    while (at > start && strchr("0123456789.", line->items[at - 1]))
        at--;
    if (at > start && at < line->count && line->items[at - 1] == ' ')
        line->items[at - 1] = '_';
}

/* The format has no escapes of its own. */
static void put_name(struct tk_buffer *line, const char *name) {
    size_t start = line->count;
    tk_put_text(line, name[strspn(name, " ")] ? name : "(unnamed)", TK_TEXT_TERMINAL);
    for (size_t i = start; i < line->count; i++)
        if (line->items[i] == ';')
            line->items[i] = ':';
    while (line->count > start && line->items[line->count - 1] == ' ')
        line->count--;
    hide_final_number(line, start);
}

static bool write_lines(struct tk_export *export, const tracekit_tree *tree) {
    struct tk_buffer *out = &export->json.buffer, line = {0};
    TK_ARRAY(size_t) starts = {0}; /* by depth, where the line's names begin */
    uint64_t unit = strcmp(tree->unit, "ns") == 0 ? 1000 : 1;
    /* What rounding takes from one line goes to the next, so that the total is right. */
    uint64_t carried = unit / 2;
    bool ok = true;
    for (size_t i = 0; ok && i < tree->count; i++) {
        const tracekit_node *node = &tree->nodes[i];
        if (!(ok = tk_extend(&starts, node->depth + (size_t)2)))
            break;
        line.count = starts.items[node->depth];
        if (node->depth)
            tk_put_byte(&line, ';');
        put_name(&line, node->label->name);
        starts.items[node->depth + 1] = line.count;

        carried += node->self.weight;
        if (carried < unit)
            continue;
        tk_put_bytes(out, line.items, line.count);
        tk_put_byte(out, ' ');
        tk_put_unsigned(out, carried / unit);
        tk_put_byte(out, '\n');
        carried %= unit;
        ok = tk_export_drain(export);
    }
    tk_array_free(&starts);
    tk_array_free(&line);
    return ok && !line.failed;
}

bool tk_export_folded(struct tk_export *export) {
    const tracekit_tree *tree = tk_export_tree(export, 0);
    bool ok = tree && write_lines(export, tree);
    tracekit_release(tree);
    return ok;
}
