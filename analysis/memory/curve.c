/* Bytes in use over time. */
#include "analysis/cache.h"
#include "analysis/memory/replay.h"
#include "analysis/search.h"

/* Past this many points, the step doubles until half are left. */
enum { MAX_POINTS = 1 << 18 };

struct curve {
    const struct tk_selection *selection; /* while it is being built */
    TK_ARRAY(tracekit_memory_point) points;
    TK_ARRAY(const char *) pools;
    unsigned step_bits;
    uint64_t bytes;
};

static void absorb(tracekit_memory_point *point, const tracekit_memory_point *next) {
    point->end_ns = next->end_ns;
    point->min_bytes = TK_MIN(point->min_bytes, next->min_bytes);
    point->max_bytes = TK_MAX(point->max_bytes, next->max_bytes);
    point->bytes = next->bytes;
}

/* Merges the points that begin in one step, into `out`, which may be `points`. Returns how many. */
static size_t merge(const tracekit_memory_point *points, size_t count, uint64_t step,
                    tracekit_memory_point *out) {
    size_t merged = 0;
    for (size_t i = 0; i < count; i++) {
        if (merged && out[merged - 1].begin_ns / step == points[i].begin_ns / step)
            absorb(&out[merged - 1], &points[i]);
        else
            out[merged++] = points[i];
    }
    return merged;
}

static bool on_change(void *context, const struct tk_block *block, enum tk_heap_change change,
                      uint64_t time) {
    struct curve *curve = context;
    if (!tk_selects_thread(curve->selection, block->thread))
        return true;
    uint64_t bytes = tk_block_weight(block).bytes;
    curve->bytes += change == TK_BLOCK_ENDED ? 0 - bytes : bytes;
    const tracekit_memory_point point = {time, time, curve->bytes, curve->bytes, curve->bytes};
    if (curve->points.count && !((tk_last(&curve->points).begin_ns ^ time) >> curve->step_bits)) {
        absorb(&tk_last(&curve->points), &point);
        return true;
    }
    if (!tk_push(&curve->points, point))
        return false;
    if (curve->points.count == MAX_POINTS)
        while (curve->points.count > MAX_POINTS / 2)
            curve->points.count = merge(curve->points.items, curve->points.count,
                                        UINT64_C(1) << ++curve->step_bits, curve->points.items);
    return true;
}

static void free_curve(void *built) {
    struct curve *curve = built;
    if (curve) {
        tk_array_free(&curve->points);
        tk_array_free(&curve->pools);
        free(curve);
    }
}

static void *build_curve(const struct tk_selection *selection, uint64_t pool) {
    struct curve *curve = calloc(1, sizeof *curve);
    if (!curve)
        return NULL;
    curve->selection = selection;
    struct tk_replay replay = {selection, .end = selection->end,
                               .pool = (const char *)(uintptr_t)pool,
                               .heap.observer = {.context = curve, .change = on_change}};
    bool ok = tk_replay(&replay);
    for (size_t i = 0; ok && i < replay.pools.names.count; i++)
        ok = tk_push(&curve->pools, tk_row_name(&replay.pools, i, TK_HEAP_POOL_NAME));
    tk_replay_free(&replay);
    if (ok)
        return curve;
    free_curve(curve);
    return NULL;
}

static int by_name(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool cut_window(const struct tk_selection *selection, const struct curve *curve,
                       uint64_t resolution, tracekit_memory_curve *window) {
    tk_selected_range(selection, &window->begin_ns, &window->end_ns);
    size_t first = TK_FIRST_WHERE(at, curve->points.count,
                                  curve->points.items[at].begin_ns >= selection->begin);
    size_t past =
        TK_FIRST_WHERE(at, curve->points.count, curve->points.items[at].begin_ns >= selection->end);
    first -= first && curve->points.items[first - 1].end_ns >= selection->begin;
    size_t count = past > first ? past - first : 0, room = count;
    uint64_t step = TK_MAX(resolution, 1);
    if (count) {
        const tracekit_memory_point *all = curve->points.items;
        room = TK_MIN(count - 1, all[past - 1].begin_ns / step - all[first].begin_ns / step) + 1;
    }
    tracekit_memory_point *points = tk_result_array(window, room + 1, sizeof *points);
    const char **pools = tk_result_array(window, curve->pools.count + 1, sizeof *pools);
    if (!points || !pools)
        return false;
    window->begin_bytes = first ? curve->points.items[first - 1].bytes : 0;
    window->points = points;
    if (count) {
        window->count = merge(curve->points.items + first, count, step, points);
        points[0].begin_ns = TK_MAX(points[0].begin_ns, selection->begin);
        points[window->count - 1].end_ns =
            TK_MIN(points[window->count - 1].end_ns, selection->end - 1);
    }
    for (; window->pool_count < curve->pools.count; window->pool_count++)
        pools[window->pool_count] = curve->pools.items[window->pool_count];
    qsort(pools, window->pool_count, sizeof *pools, by_name);
    window->pools = pools;
    return true;
}

static bool fill(const struct tk_selection *selection, const tracekit_memory_curve_options *options,
                 tracekit_memory_curve *window) {
    const char *pool;
    if (!tk_find_pool(selection, options->pool, &pool))
        return false;
    struct curve *own = selection->threads ? build_curve(selection, (uintptr_t)pool) : NULL;
    const struct curve *curve =
        selection->threads ? own : tk_cached(selection, build_curve, free_curve, (uintptr_t)pool);
    bool ok = curve && cut_window(selection, curve, options->resolution_ns, window);
    free_curve(own);
    return ok;
}

const tracekit_memory_curve *tracekit_get_memory_curve(tracekit_profile *profile,
                                                       const tracekit_query *query,
                                                       const tracekit_memory_curve_options *options,
                                                       tracekit_error *error) {
    static const tracekit_memory_curve_options defaults;
    struct tk_selection selection;
    if (!tk_select(&selection, profile, query, error))
        return NULL;
    tracekit_memory_curve *window = tk_result_new(sizeof *window);
    return tk_answer(&selection, window,
                     window && fill(&selection, options ? options : &defaults, window));
}
