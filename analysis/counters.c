#include "analysis/counters.h"

#include "analysis/digest.h"
#include "analysis/histogram.h"
#include "analysis/time_order.h"

struct counter {
    const char *name;
    bool wanted;
    tracekit_counter_type type;
    struct tk_histogram values;
    TK_ARRAY(tracekit_point)
    points;              /* in no order, and perhaps several for a step, until the end */
    uint64_t step_begin; /* of the last point */
};

struct table {
    TK_ARRAY(struct counter) counters;
    struct tk_map by_site, by_name;
};

struct job {
    const tracekit_counter_options *options;
    struct table table;
};

static uint64_t index_of_name(struct table *table, const char *name, const char *wanted) {
    uint64_t known = tk_map_get(&table->by_name, (uintptr_t)name);
    if (known)
        return known;
    struct counter counter = {.name = name, .wanted = !wanted || strcmp(name, wanted) == 0};
    bool added = tk_push(&table->counters, counter) &&
                 tk_map_put(&table->by_name, (uintptr_t)name, table->counters.count);
    return added ? table->counters.count : 0;
}

static struct counter *counter_at(struct tk_worker *worker, struct table *table, uint64_t site,
                                  const char *wanted) {
    uint64_t known = tk_map_get(&table->by_site, site);
    if (!known && (!(known = index_of_name(table, tk_site_name(worker->selection, site), wanted)) ||
                   !tk_map_put(&table->by_site, site, known)))
        return NULL;
    return &table->counters.items[known - 1];
}

/* Adds a point, or joins it to the last one if they are in the same step. */
static bool add_point(struct counter *counter, tracekit_point point, uint64_t step) {
    if (!counter->points.count || point.time_ns < counter->step_begin ||
        point.time_ns - counter->step_begin >= step) {
        counter->step_begin = step ? point.time_ns - point.time_ns % step : 0;
        return tk_push(&counter->points, point);
    }
    tracekit_point *last = &tk_last(&counter->points);
    last->count += point.count;
    last->min = TK_MIN(last->min, point.min);
    last->max = TK_MAX(last->max, point.max);
    if (point.time_ns >= last->time_ns) {
        last->time_ns = point.time_ns;
        last->last = point.last;
    }
    return true;
}

static bool add_records(struct tk_worker *worker, struct table *table,
                        const tracekit_counter_options *options) {
    struct tk_records records;
    tk_open_records(&records, worker, TK_TOPIC_COUNTERS);
    for (struct tk_record record; tk_next_record(&records, &record);) {
        double value;
        tracekit_counter_type type;
        if (!tk_counter_value(&record, &value, &type))
            continue;
        struct counter *counter = counter_at(worker, table, record.fields[0], options->name);
        if (!counter)
            return false;
        if (!counter->wanted)
            continue;
        counter->type = TK_MAX(counter->type, type);
        if (!tk_histogram_add(&counter->values, value) ||
            !add_point(counter, (tracekit_point){record.time, 1, value, value, value},
                       options->resolution_ns))
            return false;
    }
    return true;
}

static void free_table(struct table *table) {
    TK_EACH (counter, &table->counters) {
        tk_histogram_free(&counter->values);
        tk_array_free(&counter->points);
    }
    tk_array_free(&table->counters);
    tk_map_free(&table->by_site);
    tk_map_free(&table->by_name);
}

/* In a digest, each is followed by its histogram and its points. */
struct digested {
    const char *name;
    uint64_t type, point_count;
};

/* One point for each counter in each chunk. */
static bool digest_group(struct tk_worker *worker, uint64_t variant, struct tk_buffer *out) {
    (void)variant;
    const tracekit_counter_options one_point = {.resolution_ns = UINT64_MAX};
    struct table table = {0};
    bool ok;
    do {
        TK_EACH (counter, &table.counters)
            counter->step_begin = UINT64_MAX;
        ok = add_records(worker, &table, &one_point);
    } while (ok && tk_digest_next_chunk(worker));
    TK_EACH (counter, &table.counters) {
        tk_put_bytes(out, &(struct digested){counter->name, counter->type, counter->points.count},
                     sizeof(struct digested));
        tk_histogram_put(&counter->values, out);
        tk_put_bytes(out, counter->points.items, counter->points.count * sizeof(tracekit_point));
    }
    free_table(&table);
    return ok;
}

static bool add_digest(struct table *table, const struct tk_buffer *digest,
                       const tracekit_counter_options *options) {
    for (struct tk_cursor at = tk_cursor_over(digest->items, digest->count); tk_cursor_left(&at);) {
        struct digested head;
        memcpy(&head, tk_get_bytes(&at, sizeof head).at, sizeof head);
        uint64_t known = index_of_name(table, head.name, options->name);
        struct counter *counter = known ? &table->counters.items[known - 1] : NULL;
        if (!counter || !tk_histogram_take(&counter->values, &at, !counter->wanted))
            return false;
        counter->type = TK_MAX(counter->type, (tracekit_counter_type)head.type);
        for (tracekit_point point; head.point_count--;) {
            memcpy(&point, tk_get_bytes(&at, sizeof point).at, sizeof point);
            if (counter->wanted && !add_point(counter, point, options->resolution_ns))
                return false;
        }
    }
    return true;
}

static bool is_within_steps(const struct tk_store_chunk *group, uint64_t step) {
    for (size_t i = 0; i < TK_GROUP_CHUNKS; i++)
        if (group[i].end - group[i].begin > step)
            return false;
    return true;
}

static bool add_chunk(struct tk_worker *worker) {
    const tracekit_counter_options *options = ((struct job *)worker->context)->options;
    const struct tk_selection *range = worker->selection;
    const struct tk_store_chunk *group = range->threads ? NULL : tk_whole_group(worker, range);
    if (!group || !is_within_steps(group, options->resolution_ns))
        return add_records(worker, worker->state, options);
    if (group != worker->chunk)
        return true;
    const struct tk_buffer *digest = tk_group_digest(worker, digest_group, 0);
    return digest && add_digest(worker->state, digest, options);
}

static bool merge_counter(struct table *table, const struct counter *from) {
    uint64_t known = index_of_name(table, from->name, NULL);
    struct counter *counter = known ? &table->counters.items[known - 1] : NULL;
    if (!counter || !tk_reserve(&counter->points, counter->points.count + from->points.count))
        return false;
    TK_EACH (point, &from->points)
        counter->points.items[counter->points.count++] = *point;
    counter->type = TK_MAX(counter->type, from->type);
    return tk_histogram_merge(&counter->values, &from->values);
}

static bool merge_table(struct tk_worker *worker) {
    struct table *own = worker->state;
    bool ok = true;
    TK_EACH (counter, &own->counters)
        if (ok && counter->wanted)
            ok = merge_counter(&((struct job *)worker->context)->table, counter);
    free_table(own);
    return ok;
}

/* Gives the result the counter's points, in order and one for each step. */
static bool order_points(struct counter *counter, uint64_t step, void *result,
                         tracekit_counter *out) {
    struct tk_timed_list order = {0}, spare = {0};
    struct counter ordered = {0};
    bool ok = tk_reserve(&ordered.points, counter->points.count);
    for (size_t i = 0; ok && i < counter->points.count; i++)
        ok = tk_push(&order, (struct tk_timed){counter->points.items[i].time_ns, i});
    ok = ok && tk_sort_by_time(&order, &spare);
    TK_EACH (entry, &order)
        ok = ok && add_point(&ordered, counter->points.items[entry->value], step);
    tk_array_free(&order);
    tk_array_free(&spare);
    tk_array_free(&counter->points);
    out->points = ordered.points.items;
    out->point_count = ordered.points.count;
    return tk_result_adopt(result, ordered.points.items) && ok;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(((const tracekit_counter *)a)->name, ((const tracekit_counter *)b)->name);
}

static bool list_counters(struct job *job, tracekit_counters *result) {
    tracekit_counter *out = tk_result_array(result, job->table.counters.count, sizeof *out);
    if (!out)
        return false;
    TK_EACH (counter, &job->table.counters) {
        out[result->count] = (tracekit_counter){.name = counter->name,
                                                .type = counter->type,
                                                .values = tk_histogram_summary(&counter->values)};
        if (!order_points(counter, job->options->resolution_ns, result, &out[result->count++]))
            return false;
    }
    qsort(out, result->count, sizeof *out, compare_names);
    result->counters = out;
    return true;
}

const tracekit_counters *tracekit_get_counters(tracekit_profile *profile,
                                               const tracekit_query *query,
                                               const tracekit_counter_options *options,
                                               tracekit_error *error) {
    static const tracekit_counter_options defaults;
    struct tk_selection selection;
    if (!tk_select(&selection, profile, query, error))
        return NULL;
    struct job job = {.options = options ? options : &defaults};
    const struct tk_scan scan = {.state_size = sizeof(struct table),
                                 .context = &job,
                                 .visit = add_chunk,
                                 .finish = merge_table};
    tracekit_counters *result = tk_result_new(sizeof *result);
    bool ok = result && tk_scan(&selection, &scan) && list_counters(&job, result);
    free_table(&job.table);
    return tk_answer(&selection, result, ok);
}
