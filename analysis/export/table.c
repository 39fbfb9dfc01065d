#include "analysis/export/table.h"

#include "analysis/memory/costs.h"
#include "analysis/waits/delays.h"

enum { BATCH = 1 << 16, ALL_PARTS = TK_PATH_THREAD | TK_PATH_SCOPES | TK_PATH_STACK };
/* Columns begin with a pair of these. A heap profile has a second pair. */
enum { COUNT, WEIGHT, SECOND_PAIR };

static size_t add_column(struct tk_cost_table *table, const char *name, const char *unit) {
    table->columns[table->column_count] = (struct tk_cost_column){name, unit};
    return table->column_count++;
}

static void add_pair(struct tk_cost_table *table, const char *count, const char *weight,
                     const char *unit) {
    add_column(table, count, "count");
    table->main_column = add_column(table, weight, unit);
    table->period_type = table->columns[table->main_column];
}

static void describe_samples(struct tk_cost_table *table, bool blocked) {
    const struct tk_dictionary *dictionary = table->export->selection->dictionary;
    add_pair(table, "samples", blocked ? "off_cpu" : "cpu", "nanoseconds");
    table->period = table->export->sampling.interval_ns;
    const char *clock = tk_dictionary_property(dictionary, TK_PROPERTY_SAMPLE_CLOCK);
    if (!blocked && clock && strcmp(clock, "wall") == 0)
        table->main_column = table->wall_column = add_column(table, "wall", "nanoseconds");
    const char *counted = tk_dictionary_property(dictionary, TK_PROPERTY_SAMPLE_VALUES);
    for (unsigned i = 0; counted && i < TK_SAMPLE_VALUE_COUNT; i++)
        if (strstr(counted, tk_sample_value_name(i)))
            table->value_columns[i] = add_column(table, tk_sample_value_name(i), "count");
}

void tk_cost_table_describe(struct tk_cost_table *table) {
    tracekit_export_data data = table->export->options.data;
    table->period = 1;
    if (data == TRACEKIT_DATA_SCOPES) {
        add_pair(table, "calls", "wall", "nanoseconds");
    } else if (data == TRACEKIT_DATA_WAIT) {
        add_pair(table, "contentions", "delay", "nanoseconds");
        table->period_type = table->columns[COUNT];
    } else if (data == TRACEKIT_DATA_HEAP || data == TRACEKIT_DATA_LIVE) {
        add_pair(table, "alloc_objects", "alloc_space", "bytes");
        add_pair(table, "inuse_objects", "inuse_space", "bytes");
        table->main_column = data == TRACEKIT_DATA_LIVE ? SECOND_PAIR + WEIGHT : WEIGHT;
        table->period_type.name = "space";
    } else {
        describe_samples(table, data == TRACEKIT_DATA_BLOCKED);
    }
}

static bool write_rows(struct tk_cost_table *table) {
    bool ok = !table->paths.failed && table->write(table->context);
    table->rows.count = 0;
    tk_map_clear(&table->row_indexes);
    return ok;
}

/* NULL on failure. */
static uint64_t *values_of(struct tk_cost_table *table, uint32_t outer, uint32_t inner) {
    uint64_t key = (uint64_t)outer << 32 | inner, index = tk_map_get(&table->row_indexes, key);
    if (index)
        return table->rows.items[index - 1].values;
    if ((table->rows.count == BATCH && !write_rows(table)) ||
        !tk_push(&table->rows, (struct tk_cost_row){.outer = outer, .inner = inner}) ||
        !tk_map_put(&table->row_indexes, key, table->rows.count))
        return NULL;
    return tk_last(&table->rows).values;
}

static bool charge(struct tk_cost_table *table, uint32_t path, size_t pair, tracekit_cost cost) {
    if (!cost.count && !cost.weight)
        return true;
    uint64_t *values = values_of(table, 0, path);
    if (values) {
        values[pair + COUNT] += cost.count;
        values[pair + WEIGHT] += cost.weight;
    }
    return values;
}

static bool add_sample(struct tk_worker *worker, const struct tk_record *record) {
    struct tk_cost_table *table = worker->context;
    bool wants_blocked = table->export->options.data == TRACEKIT_DATA_BLOCKED;
    tracekit_cost cost = tk_sample_cost(&table->export->sampling, record);
    struct tk_sample sample;
    if (!tk_decode_sample(record, &sample) || (wants_blocked && !sample.blocked) ||
        !(cost.count || cost.weight))
        return true;
    uint32_t outer =
        tk_path_of_record(&table->paths, worker, record, TK_PATH_THREAD | TK_PATH_SCOPES);
    uint64_t *values =
        values_of(table, outer, tk_path_of_record(&table->paths, worker, record, TK_PATH_STACK));
    if (!values)
        return false;
    values[COUNT] += cost.count;
    values[WEIGHT] += sample.blocked == wants_blocked ? cost.weight : 0;
    if (table->wall_column)
        values[table->wall_column] += cost.weight;
    for (unsigned i = 0; i < TK_SAMPLE_VALUE_COUNT; i++)
        if (table->value_columns[i])
            values[table->value_columns[i]] += cost.count * sample.values[i];
    return true;
}

static bool read_stacks(struct tk_worker *worker) {
    tk_worker_stacks(worker);
    return true;
}

static bool add_chunk(struct tk_worker *worker) {
    struct tk_records records;
    tk_open_records(&records, worker, TK_TOPIC_SAMPLES);
    for (struct tk_record record; tk_next_record(&records, &record);)
        if (!add_sample(worker, &record))
            return false;
    return true;
}

static bool add_samples(struct tk_cost_table *table) {
    struct tk_selection selection = tk_sampled_selection(&table->export->sampling);
    return tk_scan(&selection, &(struct tk_scan){.sections = TK_SECTION_BIT(TK_TOPIC_SAMPLES),
                                                 .context = table,
                                                 .visit = read_stacks,
                                                 .commit = add_chunk});
}

/* Moves costs into a pair of columns, if they were `gathered`, and frees them in any case. */
static bool take_costs(struct tk_cost_table *table, size_t pair, struct tk_paths *costs,
                       bool gathered) {
    uint32_t *ids = calloc(costs->nodes.count + 1, sizeof *ids);
    bool ok = gathered && ids && tk_paths_merge(&table->paths, costs, ids);
    for (size_t i = 0; ok && i < costs->nodes.count; i++)
        ok = charge(table, ids[i], pair, costs->nodes.items[i].cost);
    free(ids);
    tk_paths_free(costs);
    return ok;
}

static bool add_waits(struct tk_cost_table *table) {
    struct tk_paths costs = {0};
    return take_costs(table, 0, &costs,
                      tk_lock_wait_costs(table->export->selection, ALL_PARTS, &costs));
}

static bool add_allocations(struct tk_cost_table *table, tracekit_allocation_set set, size_t pair) {
    struct tk_paths costs = {0};
    return take_costs(table, pair, &costs,
                      tk_memory_costs(table->export->selection, NULL, set, ALL_PARTS, &costs));
}

static bool add_scopes(struct tk_cost_table *table) {
    struct tk_export by_thread = *table->export;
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

static bool add_rows(struct tk_cost_table *table) {
    switch (table->export->options.data) {
    case TRACEKIT_DATA_SCOPES:
        return add_scopes(table);
    case TRACEKIT_DATA_WAIT:
        return add_waits(table);
    case TRACEKIT_DATA_HEAP:
    case TRACEKIT_DATA_LIVE:
        return add_allocations(table, TRACEKIT_ALLOCATIONS_ALL, 0) &&
               add_allocations(table, TRACEKIT_ALLOCATIONS_LIVE, SECOND_PAIR);
    default:
        return add_samples(table);
    }
}

bool tk_cost_table_write(struct tk_cost_table *table) {
    return add_rows(table) && write_rows(table);
}

void tk_cost_table_free(struct tk_cost_table *table) {
    tk_paths_free(&table->paths);
    tk_array_free(&table->rows);
    tk_map_free(&table->row_indexes);
}
