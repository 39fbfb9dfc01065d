#include "analysis/export/table.h"

#include "analysis/memory/costs.h"
#include "analysis/waits/delays.h"
#include "analysis/walk.h"

enum { ALL_PARTS = TK_PATH_THREAD | TK_PATH_SCOPES | TK_PATH_STACK };

static size_t add_column(struct tk_cost_table *table, const char *name, const char *unit) {
    table->columns[table->column_count] = (struct tk_cost_column){name, unit};
    return table->column_count++;
}

/* Returns the first of two new columns: a count, and a weight that becomes the main one. */
static size_t add_columns(struct tk_cost_table *table, const char *count, const char *weight,
                          const char *unit) {
    size_t first = add_column(table, count, "count");
    table->main_column = add_column(table, weight, unit);
    table->period_type = table->columns[table->main_column];
    return first;
}

static bool charge(struct tk_cost_table *table, uint32_t path, size_t column, tracekit_cost cost) {
    if (!tk_extend(&table->rows, path + (size_t)1))
        return false;
    table->rows.items[path].values[column] += cost.count;
    table->rows.items[path].values[column + 1] += cost.weight;
    return true;
}

enum { SAMPLE_COUNT, SAMPLE_TIME };

struct sampling {
    struct tk_cost_table *table;
    const struct tk_export *export;
    size_t wall_column, value_columns[TK_SAMPLE_VALUE_COUNT]; /* 0 for none */
};

static bool add_sample(void *context, const struct tk_record *record, uint32_t path) {
    struct sampling *sampling = context;
    struct tk_cost_table *table = sampling->table;
    bool wants_blocked = sampling->export->options.data == TRACEKIT_DATA_BLOCKED;
    struct tk_sample sample;
    if (!tk_decode_sample(record, &sample) || (wants_blocked && !sample.blocked))
        return true;
    if (!tk_extend(&table->rows, path + (size_t)1))
        return false;
    uint64_t *values = table->rows.items[path].values;
    tracekit_cost cost = tk_sample_cost(&sampling->export->sampling, record);
    values[SAMPLE_COUNT] += cost.count;
    values[SAMPLE_TIME] += sample.blocked == wants_blocked ? cost.weight : 0;
    if (sampling->wall_column)
        values[sampling->wall_column] += cost.weight;
    for (unsigned i = 0; cost.count && i < TK_SAMPLE_VALUE_COUNT; i++) {
        if (!(sample.available >> i & 1))
            continue;
        if (!sampling->value_columns[i])
            sampling->value_columns[i] = add_column(table, tk_sample_value_name(i), "count");
        values[sampling->value_columns[i]] += sample.values[i];
    }
    return true;
}

static bool fill_samples(struct tk_cost_table *table, const struct tk_export *export) {
    bool blocked = export->options.data == TRACEKIT_DATA_BLOCKED;
    add_columns(table, "samples", blocked ? "off_cpu" : "cpu", "nanoseconds");
    table->period = export->sampling.interval_ns;
    struct sampling sampling = {.table = table, .export = export};
    const char *clock =
        tk_dictionary_property(export->selection->dictionary, TK_PROPERTY_SAMPLE_CLOCK);
    if (!blocked && clock && strcmp(clock, "wall") == 0)
        table->main_column = sampling.wall_column = add_column(table, "wall", "nanoseconds");
    struct tk_selection selection = tk_sampled_selection(&export->sampling);
    return tk_walk(&selection, &(struct tk_walk){.topics = TK_SECTION_BIT(TK_TOPIC_SAMPLES),
                                                 .context = &sampling,
                                                 .paths = &table->paths,
                                                 .path_parts = ALL_PARTS,
                                                 .visit = add_sample});
}

/* Moves costs into two columns, if they were `gathered`, and frees them in any case. */
static bool take_costs(struct tk_cost_table *table, size_t column, struct tk_paths *costs,
                       bool gathered) {
    uint32_t *ids = calloc(costs->nodes.count + 1, sizeof *ids);
    bool ok = gathered && ids && tk_paths_merge(&table->paths, costs, ids);
    for (size_t i = 0; ok && i < costs->nodes.count; i++)
        ok = charge(table, ids[i], column, costs->nodes.items[i].cost);
    free(ids);
    tk_paths_free(costs);
    return ok;
}

static bool fill_waits(struct tk_cost_table *table, const struct tk_export *export) {
    struct tk_paths costs = {0};
    size_t column = add_columns(table, "contentions", "delay", "nanoseconds");
    table->period_type = table->columns[column];
    return take_costs(table, column, &costs,
                      tk_lock_wait_costs(export->selection, ALL_PARTS, &costs));
}

static bool fill_heap(struct tk_cost_table *table, const struct tk_export *export) {
    size_t all = add_columns(table, "alloc_objects", "alloc_space", "bytes");
    size_t live = add_columns(table, "inuse_objects", "inuse_space", "bytes");
    table->main_column = (export->options.data == TRACEKIT_DATA_LIVE ? live : all) + 1;
    table->period_type = (struct tk_cost_column){"space", "bytes"};
    const struct tk_selection *selection = export->selection;
    struct tk_paths costs[2] = {0};
    return take_costs(
               table, all, &costs[0],
               tk_memory_costs(selection, NULL, TRACEKIT_ALLOCATIONS_ALL, ALL_PARTS, &costs[0])) &&
           take_costs(
               table, live, &costs[1],
               tk_memory_costs(selection, NULL, TRACEKIT_ALLOCATIONS_LIVE, ALL_PARTS, &costs[1]));
}

static bool fill_scopes(struct tk_cost_table *table, const struct tk_export *export) {
    add_columns(table, "calls", "wall", "nanoseconds");
    struct tk_export by_thread = *export;
    by_thread.options.by_thread = true;
    const tracekit_tree *tree = tk_export_tree(&by_thread, 0);
    uint32_t *paths = tree ? calloc(tree->count + 1, sizeof *paths) : NULL;
    bool ok = paths;
    for (size_t i = 0; ok && i < tree->count; i++) {
        const tracekit_node *node = &tree->nodes[i];
        bool is_thread = node->label->kind == TRACEKIT_LABEL_THREAD;
        paths[i] = tk_path_step(&table->paths, node->depth ? paths[node->parent] : 0,
                                is_thread ? TK_STEP_THREAD : TK_STEP_SCOPE, node->label->id);
        ok = charge(table, paths[i], 0, node->self);
    }
    free(paths);
    tracekit_release(tree);
    return ok;
}

static bool fill(struct tk_cost_table *table, const struct tk_export *export) {
    switch (export->options.data) {
    case TRACEKIT_DATA_SCOPES:
        return fill_scopes(table, export);
    case TRACEKIT_DATA_WAIT:
        return fill_waits(table, export);
    case TRACEKIT_DATA_HEAP:
    case TRACEKIT_DATA_LIVE:
        return fill_heap(table, export);
    default:
        return fill_samples(table, export);
    }
}

bool tk_cost_table_fill(struct tk_cost_table *table, const struct tk_export *export) {
    table->period = 1;
    return fill(table, export) && !table->paths.failed;
}

void tk_cost_table_free(struct tk_cost_table *table) {
    tk_paths_free(&table->paths);
    tk_array_free(&table->rows);
}
