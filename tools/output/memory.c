#include "tools/output/memory.h"

#include "tools/output/cells.h"
#include "tools/output/tree.h"
#include "tools/report/report.h"

static const char *const fates[] = {"live", "freed", "untracked"};

static struct tk_short_text address_text(uint64_t address) {
    struct tk_short_text text;
    snprintf(text.text, sizeof text.text, "0x%llx", (unsigned long long)address);
    return text;
}

void memory_usage_table(struct call *call, const char *key, const char *title,
                        const tracekit_memory_usage *rows, size_t count) {
    const struct column columns[] = {{"name", title},
                                     {"allocations", "Allocations"},
                                     {"allocated_bytes", "Allocated"},
                                     {"peak_bytes", "Peak"},
                                     {"peak_ns", NULL},
                                     {"end_bytes", NULL},
                                     {"leaked_allocations", "Not freed"},
                                     {"leaked_bytes", "Their size"},
                                     {0}};
    struct table table = table_begin(call, key, columns);
    for (const tracekit_memory_usage *row = rows; row < rows + count; row++) {
        table_text(&table, row->name);
        table_count(&table, row->allocations);
        table_size(&table, (double)row->allocated_bytes);
        table_size(&table, (double)row->peak_bytes);
        table_duration(&table, (double)row->peak_ns);
        table_size(&table, (double)row->end_bytes);
        table_count(&table, row->leaked_allocations);
        table_size(&table, (double)row->leaked_bytes);
    }
    table_end(&table);
}

void memory_frame_table(struct call *call, const char *key, const tracekit_memory *memory) {
    static const struct column columns[] = {{"frame", "Frame"},
                                            {"begin_ns", "At"},
                                            {"allocations", "Allocations"},
                                            {"allocated_bytes", "Allocated"},
                                            {"peak_bytes", "Peak"},
                                            {"end_bytes", "In use after"},
                                            {0}};
    struct table table = table_begin(call, key, columns);
    for (size_t i = 0; i < memory->frame_count; i++) {
        const tracekit_memory_frame *frame = &memory->frames[i];
        table_id(&table, frame->number);
        table_duration(&table, (double)frame->begin_ns);
        table_count(&table, frame->allocations);
        table_size(&table, (double)frame->allocated_bytes);
        table_size(&table, (double)frame->peak_bytes);
        table_size(&table, (double)frame->end_bytes);
    }
    table_end(&table);
}

void memory_fault_table(struct call *call, const char *key, const tracekit_info *info,
                        const tracekit_memory *memory) {
    static const char *const kinds[] = {"double free", "unknown free", "missing free"};
    static const struct column columns[] = {{"kind", "Fault"},
                                            {"count", "Times"},
                                            {"pool", "Pool"},
                                            {"scope", "Scope"},
                                            SITE_COLUMNS("Macro"),
                                            {"time_ns", "First at"},
                                            {"thread", "Thread"},
                                            {"address", "Address"},
                                            {"size", "Size"},
                                            {"allocated_in", "Allocated in"},
                                            {0}};
    struct table table = table_begin(call, key, columns);
    for (size_t i = 0; i < memory->fault_count; i++) {
        const tracekit_memory_fault *fault = &memory->faults[i];
        table_text(&table, kinds[fault->kind]);
        table_count(&table, fault->count);
        table_text(&table, fault->site.name);
        table_text(&table, fault->scope);
        table_site(&table, &fault->site);
        table_duration(&table, (double)fault->time_ns);
        table_thread(&table, info, fault->thread);
        table_text(&table, address_text(fault->address).text);
        if (fault->kind == TRACEKIT_UNKNOWN_FREE)
            table_none(&table);
        else
            table_size(&table, (double)fault->size);
        table_text(&table, fault->allocated_in);
    }
    table_end(&table);
}

static void table_cost(struct table *table, tracekit_cost cost) {
    table_size(table, (double)cost.weight);
    table_count(table, cost.count);
    table_size(table, cost.count ? (double)cost.weight / (double)cost.count : 0);
}

/* Adds a function to a chain of calls. In text a C++ name is cut, so that the rest can be seen. */
static const char *add_call(struct tk_buffer *chain, const struct call *call, const char *name) {
    enum { WIDEST_NAME = 56 };
    size_t size = strlen(name);
    size_t fits = call->format == OUTPUT_TEXT ? tk_text_fit(name, size, WIDEST_NAME) : size;
    tk_put_literal(chain, chain->count ? " < " : "");
    tk_put_bytes(chain, name, fits);
    tk_put_literal(chain, fits < size ? "..." : "");
    return tk_buffer_text(chain);
}

void memory_caller_table(struct call *call, const char *key, const tracekit_tree *bottom_up) {
    static const struct column columns[] = {
        {"bytes", "Bytes"},       {"allocations", "Count"},          {"mean_bytes", "Mean"},
        {"function", "Function"}, {"callers", "Mostly called from"}, {0}};
    struct table table = table_begin(call, key, columns);
    struct tk_buffer callers = {0};
    const tracekit_node *nodes = bottom_up->nodes;
    for (size_t root = 0; root < bottom_up->count; root = nodes[root].next) {
        if (!nodes[root].self.count)
            continue;
        table_cost(&table, nodes[root].self);
        callers.count = 0;
        table_text(&table, add_call(&callers, call, nodes[root].label->name));
        callers.count = 0;
        for (size_t at = root + 1; at < nodes[root].next && nodes[at].parent == at - 1; at++)
            add_call(&callers, call, nodes[at].label->name);
        table_text(&table, tk_buffer_text(&callers));
    }
    tk_array_free(&callers);
    table_end(&table);
}

void memory_tree_table(struct call *call, const tracekit_tree *tree) {
    static const struct column columns[] = {{"node", "Node"},
                                            {"depth", NULL},
                                            {"name", NULL},
                                            {"bytes", "Bytes"},
                                            {"allocations", "Count"},
                                            {"mean_bytes", "Mean"},
                                            {"self_bytes", "Own bytes"},
                                            {"self_allocations", "Count"},
                                            {"self_mean_bytes", "Mean"},
                                            {NULL, "Name"},
                                            {NULL, "Place"},
                                            {"file", NULL},
                                            {"line", NULL},
                                            {"module", NULL},
                                            {"address", ""},
                                            {"guessed", NULL},
                                            {0}};
    enum { DEEPEST_INDENT = 40 };
    struct table table = table_begin(call, NULL, columns);
    for (size_t i = 0; i < tree->count; i++) {
        const tracekit_node *node = &tree->nodes[i];
        const tracekit_label *label = node->label;
        bool guessed = label->flags & TRACEKIT_LABEL_GUESSED;
        table_id(&table, i);
        table_id(&table, node->depth);
        table_text(&table, label->name);
        table_cost(&table, node->total);
        table_cost(&table, node->self);
        table_format(&table, label->kind == TRACEKIT_LABEL_SCOPE ? "%*s[%s]%s" : "%*s%s%s",
                     (int)TK_MIN(node->depth, DEEPEST_INDENT), "", label->name,
                     guessed ? " (guessed)" : "");
        table_place(&table, label->file, label->line, label->module);
        table_text(&table, label->file);
        table_id(&table, label->line);
        table_text(&table, label->module);
        table_text(&table, label->address ? address_text(label->address).text : "");
        table_bool(&table, guessed);
    }
    table_end(&table);
}

void memory_curve_table(struct call *call, const tracekit_memory_curve *curve) {
    static const struct column columns[] = {{"begin_ns", "From"},      {"end_ns", "To"},
                                            {"min_bytes", "Least"},    {"max_bytes", "Most"},
                                            {"bytes", "In use after"}, {0}};
    struct table table = table_begin(call, NULL, columns);
    for (size_t i = 0; i < curve->count; i++) {
        const tracekit_memory_point *point = &curve->points[i];
        table_duration(&table, (double)point->begin_ns);
        table_duration(&table, (double)point->end_ns);
        table_size(&table, (double)point->min_bytes);
        table_size(&table, (double)point->max_bytes);
        table_size(&table, (double)point->bytes);
    }
    table_end(&table);
}

static const char *stack_text(struct tk_buffer *text, const struct call *call,
                              const tracekit_allocation *allocation) {
    size_t most = call->format == OUTPUT_TEXT ? 4 : SIZE_MAX;
    text->count = 0;
    for (size_t i = 0; i < TK_MIN(allocation->depth, most); i++)
        add_call(text, call, allocation->stack[i]->name);
    return tk_buffer_text(text);
}

void allocation_table(struct call *call, const tracekit_info *info,
                      const tracekit_allocations *list) {
    static const struct column columns[] = {
        {"address", "Address"}, {"size", "Size"},     {"stands_for", NULL},
        {"pool", "Pool"},       {"begin_ns", "At"},   {"lifetime_ns", "Lived"},
        {"fate", "Fate"},       {"thread", "Thread"}, {"freeing_thread", "Freed by"},
        {"scope", "Scope"},     {"stack", "Stack"},   {0}};
    struct table table = table_begin(call, NULL, columns);
    struct tk_buffer stack = {0};
    for (size_t i = 0; i < list->count; i++) {
        const tracekit_allocation *allocation = &list->allocations[i];
        table_text(&table, address_text(allocation->address).text);
        table_size(&table, (double)allocation->size);
        table_count(&table, allocation->stands_for);
        table_text(&table, allocation->pool);
        table_duration(&table, (double)allocation->begin_ns);
        table_duration(&table, (double)(allocation->end_ns - allocation->begin_ns));
        table_text(&table, fates[allocation->fate]);
        table_thread(&table, info, allocation->thread);
        table_thread(&table, info, allocation->freeing_thread);
        table_text(&table, allocation->scope);
        table_text(&table, stack_text(&stack, call, allocation));
    }
    tk_array_free(&stack);
    table_end(&table);
}

static void write_totals(struct tk_json *json, const tracekit_memory *memory) {
    const struct {
        const char *key;
        uint64_t value;
    } totals[] = {{"allocations", memory->total.allocations},
                  {"allocated_bytes", memory->total.allocated_bytes},
                  {"peak_bytes", memory->total.peak_bytes},
                  {"peak_ns", memory->total.peak_ns},
                  {"leaked_bytes", memory->total.leaked_bytes},
                  {"leaked_allocations", memory->total.leaked_allocations},
                  {"end_bytes", memory->total.end_bytes},
                  {"begin_ns", memory->begin_ns},
                  {"end_ns", memory->end_ns},
                  {"sample_bytes", memory->sample_bytes},
                  {"double_frees", memory->double_frees},
                  {"unknown_frees", memory->unknown_frees},
                  {"missing_frees", memory->missing_frees},
                  {"earlier_frees", memory->earlier_frees},
                  {"untracked_allocations", memory->untracked_allocations},
                  {"untracked_bytes", memory->untracked_bytes}};
    for (size_t i = 0; i < TK_LENGTH(totals); i++)
        tk_json_unsigned(json, totals[i].key, totals[i].value);
    tk_json_array(json, "step_peaks");
    for (size_t i = 0; i < TRACEKIT_MEMORY_STEPS; i++)
        tk_json_unsigned(json, NULL, memory->step_peaks[i]);
    tk_json_end_array(json);
}

static void write_distribution_json(struct tk_json *json, const char *key,
                                    const tracekit_distribution *values) {
    if (!values->count) {
        tk_json_null(json, key);
        return;
    }
    tk_json_object(json, key);
    tk_json_real(json, "min", values->min);
    tk_json_real(json, "mean", values->mean);
    tk_json_real(json, "p50", values->p50);
    tk_json_real(json, "p99", values->p99);
    tk_json_real(json, "max", values->max);
    tk_json_end_object(json);
}

void write_memory_json(struct tk_json *json, const char *key, const tracekit_memory *memory) {
    struct call call = json_tables_begin(json, key);
    write_totals(&call.json, memory);
    write_distribution_json(&call.json, "allocations_per_frame", &memory->allocations_per_frame);
    write_distribution_json(&call.json, "bytes_per_frame", &memory->bytes_per_frame);
    memory_fault_table(&call, "faults", NULL, memory);
    memory_usage_table(&call, "pools", "", memory->pools, memory->pool_count);
    memory_usage_table(&call, "scopes", "", memory->scopes, memory->scope_count);
    if (memory->allocated_by) {
        memory_caller_table(&call, "allocated_by", memory->allocated_by);
        memory_caller_table(&call, "leaked_by", memory->leaked_by);
    }
    memory_frame_table(&call, "frames", memory);
    json_tables_end(&call, json);
}

static void write_allocation(struct tk_json *json, const tracekit_allocation *allocation) {
    tk_json_object(json, NULL);
    tk_json_string(json, "address", address_text(allocation->address).text);
    tk_json_unsigned(json, "size", allocation->size);
    tk_json_unsigned(json, "stands_for", allocation->stands_for);
    tk_json_string(json, "pool", allocation->pool);
    tk_json_unsigned(json, "begin_ns", allocation->begin_ns);
    tk_json_unsigned(json, "lifetime_ns", allocation->end_ns - allocation->begin_ns);
    tk_json_string(json, "fate", fates[allocation->fate]);
    tk_json_unsigned(json, "thread", allocation->thread);
    if (allocation->freeing_thread)
        tk_json_unsigned(json, "freeing_thread", allocation->freeing_thread);
    else
        tk_json_null(json, "freeing_thread");
    tk_json_string(json, "scope", allocation->scope);
    tk_json_array(json, "stack");
    for (size_t i = 0; i < allocation->depth; i++) {
        tk_json_object(json, NULL);
        write_label_json(json, allocation->stack[i]);
        tk_json_end_object(json);
    }
    tk_json_end_array(json);
    tk_json_end_object(json);
}

void write_allocations_json(struct tk_json *json, const char *key,
                            const tracekit_allocations *list) {
    tk_json_object(json, key);
    tk_json_unsigned(json, "matching", list->matching);
    tk_json_array(json, "allocations");
    for (size_t i = 0; i < list->count; i++)
        write_allocation(json, &list->allocations[i]);
    tk_json_end_array(json);
    tk_json_end_object(json);
}
