/* Statistics and the hierarchy of one queue's breadcrumbs. */
#include "analysis/gpu/summary.h"
#include "analysis/tree.h"

/* Naming a row's CPU scope decodes a chunk, so only the heaviest rows get one. */
enum { ROWS_WITH_CPU_SCOPE = 100 };

struct tk_gpu_tally {
    struct tk_histogram lengths;
    struct tk_gpu_cover cover;
    uint64_t self_ns;
    uint32_t site;
    const char *name;
    struct tk_gpu_item longest;
    char longest_name[TK_GPU_NAME_SIZE];
};

/* An index plus one; 0 when memory is short. */
static uint64_t tally_of(struct tk_gpu_breadcrumbs *breadcrumbs,
                         const struct tk_selection *selection, uint32_t site) {
    uint64_t found = tk_map_get(&breadcrumbs->by_site, site);
    if (found)
        return found;
    const char *name = tk_site_name(selection, site);
    found = tk_map_get(&breadcrumbs->by_name, (uintptr_t)name);
    if (!found) {
        found = breadcrumbs->tallies.count + 1;
        if (!tk_push(&breadcrumbs->tallies, (struct tk_gpu_tally){.site = site, .name = name}) ||
            !tk_map_put(&breadcrumbs->by_name, (uintptr_t)name, found))
            return 0;
    }
    return tk_map_put(&breadcrumbs->by_site, site, found) ? found : 0;
}

static bool count_call(struct tk_gpu_tally *tally, const struct tk_selection *selection,
                       const struct tk_gpu_item *item) {
    uint64_t length = item->end - item->begin;
    if (!tally->lengths.count || length > tally->longest.end - tally->longest.begin) {
        tally->longest = *item;
        tk_gpu_item_name(selection, item, tally->longest_name);
    }
    return tk_histogram_add(&tally->lengths, (double)length);
}

static __attribute__((noinline)) bool find_place(struct tk_gpu_breadcrumbs *breadcrumbs,
                                                 const struct tk_selection *selection,
                                                 struct tk_gpu_place *place, uint32_t parent,
                                                 uint32_t site) {
    uint64_t tally = tally_of(breadcrumbs, selection, site);
    *place = (struct tk_gpu_place){parent, site,
                                   tk_path_step(&breadcrumbs->paths, parent, TK_STEP_SCOPE, site),
                                   (uint32_t)tally - 1};
    return tally && !breadcrumbs->paths.failed;
}

bool tk_gpu_add_breadcrumb(struct tk_gpu_breadcrumbs *breadcrumbs,
                           const struct tk_selection *selection, const struct tk_gpu_item *item) {
    uint32_t parent = breadcrumbs->nest[item->depth];
    struct tk_gpu_place *place =
        &breadcrumbs->recent[(parent * 61 + item->site) % TK_LENGTH(breadcrumbs->recent)];
    if ((place->parent != parent || place->site != item->site || !place->path) &&
        !find_place(breadcrumbs, selection, place, parent, item->site))
        return false;
    struct tk_gpu_tally *tally = &breadcrumbs->tallies.items[place->tally];
    struct tk_path *paths = breadcrumbs->paths.nodes.items, *path = &paths[place->path];
    uint64_t inside = tk_selected_ns(selection, item->begin, item->end);
    bool counted = tk_gpu_ends_in(selection, item);
    breadcrumbs->nest[item->depth + 1] = place->path;
    path->cost.weight += inside;
    path->cost.count += counted;
    if (parent)
        paths[parent].cost.weight -= inside;
    tk_gpu_cover(&tally->cover, selection, item);
    return !counted || count_call(tally, selection, item);
}

static int heaviest_first(const void *first, const void *second) {
    const struct tk_gpu_tally *a = first, *b = second;
    return a->cover.total_ns != b->cover.total_ns ? TK_COMPARE(b->cover.total_ns, a->cover.total_ns)
                                                  : strcmp(a->name, b->name);
}

bool tk_gpu_publish_breadcrumbs(struct tk_gpu_breadcrumbs *breadcrumbs,
                                const struct tk_selection *selection, tracekit_gpu *result,
                                tracekit_gpu_queue_summary *queue) {
    tracekit_gpu_row *rows = tk_result_array(result, breadcrumbs->tallies.count + 1, sizeof *rows);
    if (!rows)
        return false;
    queue->rows = rows;
    for (size_t i = 1; i < breadcrumbs->paths.nodes.count; i++) {
        const struct tk_path *path = &breadcrumbs->paths.nodes.items[i];
        breadcrumbs->tallies.items[tk_map_get(&breadcrumbs->by_site, path->value) - 1].self_ns +=
            path->cost.weight;
    }
    tk_sort(&breadcrumbs->tallies, heaviest_first);
    TK_EACH (tally, &breadcrumbs->tallies) {
        uint32_t thread = queue->row_count < ROWS_WITH_CPU_SCOPE ? tally->longest.cpu_thread : 0;
        const char *longest = tk_arena_copy(tk_result_arena(result), tally->longest_name,
                                            strlen(tally->longest_name));
        if (!longest)
            return false;
        rows[queue->row_count++] = (tracekit_gpu_row){
            .name = tally->name,
            .site = tk_public_site(selection, tally->site),
            .calls = tk_histogram_summary(&tally->lengths),
            .total_ns = tally->cover.total_ns,
            .self_ns = tally->self_ns,
            .longest = longest,
            .longest_begin_ns = tally->longest.begin,
            .cpu_scope = tk_gpu_cpu_scope(selection, thread, tally->longest.cpu_time),
        };
    }
    queue->tree = tk_tree_build(selection, &breadcrumbs->paths, &(tracekit_tree_shape){0}, "ns");
    return queue->tree && tk_result_adopt_result(result, queue->tree);
}

void tk_gpu_breadcrumbs_free(struct tk_gpu_breadcrumbs *breadcrumbs) {
    TK_EACH (tally, &breadcrumbs->tallies)
        tk_histogram_free(&tally->lengths);
    tk_array_free(&breadcrumbs->tallies);
    tk_map_free(&breadcrumbs->by_site);
    tk_map_free(&breadcrumbs->by_name);
    tk_paths_free(&breadcrumbs->paths);
}
