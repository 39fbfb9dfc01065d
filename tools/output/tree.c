#include "tools/output/tree.h"

#include "tools/report/report.h"

#include <inttypes.h>

/* Deeper nodes are not indented further, and show their depth. */
enum { DEEPEST_INDENT = 40 };

static const struct {
    uint32_t flag;
    const char *name;
} MARKS[] = {{TRACEKIT_LABEL_INLINED, "inlined"},
             {TRACEKIT_LABEL_GUESSED, "guessed"},
             {TRACEKIT_LABEL_KERNEL, "kernel"},
             {TRACEKIT_LABEL_PENDING, "pending"}};

static const char *kind_name(const tracekit_label *label) {
    static const char *const names[] = {"function", "scope", "thread", "other"};
    return names[label->kind];
}

static struct tk_short_text address_text(const tracekit_label *label) {
    struct tk_short_text address = {""};
    if (label->address)
        snprintf(address.text, sizeof address.text, "0x%" PRIx64, label->address);
    return address;
}

void write_label_json(struct tk_json *json, const tracekit_label *label) {
    tk_json_string(json, "name", label->name);
    tk_json_string(json, "kind", kind_name(label));
    tk_json_string(json, "file", label->file);
    tk_json_unsigned(json, "line", label->line);
    tk_json_string(json, "module", label->module);
    if (label->address)
        tk_json_string(json, "address", address_text(label).text);
    for (size_t i = 0; i < TK_LENGTH(MARKS); i++)
        if (label->flags & MARKS[i].flag)
            tk_json_bool(json, MARKS[i].name, true);
}

void write_tree_json(struct tk_json *json, const char *key, const tracekit_tree *tree) {
    tk_json_object(json, key);
    tk_json_string(json, "unit", tree->unit);
    tk_json_unsigned(json, "total", tree->total.weight);
    tk_json_unsigned(json, "total_count", tree->total.count);
    tk_json_array(json, "nodes");
    for (const tracekit_node *node = tree->nodes; node && node < tree->nodes + tree->count;
         node++) {
        tk_json_object(json, NULL);
        write_label_json(json, node->label);
        tk_json_unsigned(json, "depth", node->depth);
        if (node->parent == TRACEKIT_NO_NODE)
            tk_json_null(json, "parent");
        else
            tk_json_unsigned(json, "parent", node->parent);
        tk_json_unsigned(json, "self", node->self.weight);
        tk_json_unsigned(json, "total", node->total.weight);
        tk_json_unsigned(json, "self_count", node->self.count);
        tk_json_unsigned(json, "total_count", node->total.count);
        tk_json_end_object(json);
    }
    tk_json_end_array(json);
    tk_json_end_object(json);
}

static void add_weight(struct table *table, const tracekit_tree *tree, uint64_t weight) {
    if (table->call->format == OUTPUT_TEXT && strcmp(tree->unit, "ns") == 0)
        table_duration(table, (double)weight);
    else if (table->call->format == OUTPUT_TEXT && strcmp(tree->unit, "bytes") == 0)
        table_size(table, (double)weight);
    else
        table_count(table, weight);
}

static void add_marks(struct table *table, const tracekit_label *label, struct tk_buffer *text) {
    text->count = 0;
    for (size_t i = 0; i < TK_LENGTH(MARKS); i++)
        if (label->flags & MARKS[i].flag)
            tk_put_format(text, "%s%s", text->count ? " " : "", MARKS[i].name);
    table_text(table, tk_buffer_text(text));
}

static void add_indented_name(struct table *table, const tracekit_node *node,
                              struct tk_buffer *text) {
    bool bracketed = node->label->kind == TRACEKIT_LABEL_SCOPE;
    text->count = 0;
    tk_put_format(text, "%*s", (int)TK_MIN(node->depth, DEEPEST_INDENT), "");
    if (node->depth > DEEPEST_INDENT)
        tk_put_format(text, "%" PRIu32 ": ", node->depth);
    table_format(table, bracketed ? "%s[%s]" : "%s%s", tk_buffer_text(text), node->label->name);
}

static void add_node(struct table *table, const tracekit_tree *tree, const tracekit_node *node,
                     bool counts_calls, struct tk_buffer *text) {
    const tracekit_label *label = node->label;
    table_text(table, label->name);
    table_text(table, kind_name(label));
    table_id(table, node->depth);
    add_weight(table, tree, node->total.weight);
    table_share(table, (double)node->total.weight, (double)tree->total.weight);
    add_weight(table, tree, node->self.weight);
    table_share(table, (double)node->self.weight, (double)tree->total.weight);
    table_count(table, counts_calls ? node->self.count : node->total.count);
    table_count(table, node->total.count);
    table_count(table, node->self.count);
    table_text(table, tree->unit);
    add_indented_name(table, node, text);
    table_place(table, label->file, label->line, label->module);
    table_text(table, label->file);
    table_id(table, label->line);
    table_text(table, label->module);
    table_text(table, address_text(label).text);
    add_marks(table, label, text);
}

void print_tree(struct call *call, const char *key, const tracekit_tree *tree,
                const char *counted) {
    if (call->format == OUTPUT_JSON) {
        tracekit_tree first = *tree;
        first.count = TK_MIN(tree->count, call->limit);
        write_tree_json(&call->json, key, &first);
        return;
    }
    const struct column columns[] = {{"name", NULL},
                                     {"kind", NULL},
                                     {"depth", NULL},
                                     {"total", "Total"},
                                     {"total_share", "Share"},
                                     {"self", "Self"},
                                     {"self_share", "Share"},
                                     {NULL, counted},
                                     {"total_count", NULL},
                                     {"self_count", NULL},
                                     {"unit", NULL},
                                     {NULL, "Name"},
                                     {NULL, "Place"},
                                     {"file", NULL},
                                     {"line", NULL},
                                     {"module", NULL},
                                     {"address", ""},
                                     {"marks", ""},
                                     {0}};
    struct table table = table_begin(call, key, columns);
    struct tk_buffer text = {0};
    for (size_t i = 0; i < tree->count; i++)
        add_node(&table, tree, &tree->nodes[i], strcmp(counted, "Calls") == 0, &text);
    need_memory(!text.failed);
    tk_array_free(&text);
    table_end(&table);
}
