/* Two profiles against each other: the first is the base. */
#include "base/interner.h"
#include "tools/output/comparison.h"
#include "tools/output/tree.h"
#include "tools/viewer/question.h"

enum { SIDES = 2 };

/* One path of names, in either tree or both. */
struct path {
    const tracekit_label *label;
    uint32_t parent, depth; /* the parent's id: 0 for a root */
    double weights[SIDES];
};

struct difference {
    struct tk_interner keys;     /* gives each path its id */
    TK_ARRAY(struct path) paths; /* by id - 1, so parents come first */
    double totals[SIDES];
};

/* Each side has a range of its own. */
static bool read_runs(struct question *question, tracekit_query queries[SIDES],
                      tracekit_run runs[SIDES]) {
    const struct tk_viewer *viewer = question->viewer;
    queries[0] = queries[1] = question->query;
    queries[1].begin_ns = number_argument(question, "begin2");
    queries[1].end_ns = number_argument(question, "end2");
    for (size_t side = 0; side < SIDES; side++)
        runs[side] = (tracekit_run){viewer->profiles[side], &queries[side], viewer->paths[side]};
    return viewer->profile_count == SIDES ||
           tk_fail(&question->error, "there is one profile; give tracekit view two to compare");
}

/* Addresses and lines change from build to build, so a path is its names alone. Returns its id. */
static uint32_t find_path(struct difference *difference, uint32_t parent, const tracekit_node *node,
                          struct tk_buffer *key) {
    key->count = 0;
    tk_put_varint(key, parent);
    tk_put_varint(key, node->label->kind);
    tk_put_string(key, node->label->name);
    uint32_t id = key->failed ? 0 : tk_intern(&difference->keys, key->items, key->count);
    if (id > difference->paths.count &&
        !tk_push(&difference->paths, (struct path){node->label, parent, node->depth, {0}}))
        return 0;
    return id;
}

static bool add_tree(struct difference *difference, const tracekit_tree *tree, size_t side,
                     double divisor) {
    uint32_t *ids = calloc(tree->count + 1, sizeof *ids);
    struct tk_buffer key = {0};
    bool ok = ids != NULL;
    for (size_t i = 0; ok && i < tree->count; i++) {
        const tracekit_node *node = &tree->nodes[i];
        ids[i] = find_path(difference, node->depth ? ids[node->parent] : 0, node, &key);
        ok = ids[i] != 0;
        if (ok)
            difference->paths.items[ids[i] - 1].weights[side] +=
                (double)node->total.weight / divisor;
    }
    difference->totals[side] = (double)tree->total.weight / divisor;
    tk_array_free(&key);
    free(ids);
    return ok;
}

static void write_difference(struct tk_json *json, const struct difference *difference,
                             double min_share) {
    double least = (difference->totals[0] + difference->totals[1]) * min_share;
    tk_json_real(json, "base_ns", difference->totals[0]);
    tk_json_real(json, "new_ns", difference->totals[1]);
    tk_json_array(json, "paths");
    for (size_t i = 0; i < difference->paths.count; i++) {
        const struct path *path = &difference->paths.items[i];
        if (path->weights[0] + path->weights[1] < least)
            continue;
        tk_json_object(json, NULL);
        tk_json_unsigned(json, "id", i + 1);
        tk_json_unsigned(json, "parent", path->parent);
        write_label_json(json, path->label);
        tk_json_real(json, "base_ns", path->weights[0]);
        tk_json_real(json, "new_ns", path->weights[1]);
        tk_json_end_object(json);
    }
    tk_json_end_array(json);
}

/* Narrows a run to its whole frames, if it has any, and returns how many they are. */
static uint64_t narrow_to_frames(tracekit_profile *profile, tracekit_query *query) {
    const tracekit_frame_list *list = tracekit_get_frame_list(profile, query, NULL);
    size_t count = list ? list->count : 0;
    if (count) {
        query->begin_ns = list->frames[0].begin_ns;
        query->end_ns = list->frames[count - 1].end_ns;
    }
    tracekit_release(list);
    return count;
}

/* Runs differ in length, so where both have frames the weights are for one frame. */
static bool divide_by_frames(const tracekit_run runs[SIDES], tracekit_query queries[SIDES],
                             double divisors[SIDES]) {
    tracekit_query narrowed[SIDES] = {queries[0], queries[1]};
    uint64_t counts[SIDES];
    for (size_t side = 0; side < SIDES; side++)
        counts[side] = narrow_to_frames(runs[side].profile, &narrowed[side]);
    bool per_frame = counts[0] && counts[1];
    for (size_t side = 0; side < SIDES; side++) {
        divisors[side] = per_frame ? (double)counts[side] : 1;
        queries[side] = per_frame ? narrowed[side] : queries[side];
    }
    return per_frame;
}

bool answer_difference(struct question *question) {
    tracekit_query queries[SIDES];
    tracekit_run runs[SIDES];
    double divisors[SIDES];
    if (!read_runs(question, queries, runs))
        return false;
    bool per_frame = divide_by_frames(runs, queries, divisors), ok = true;
    /* Pruned afterwards: a node that one side had left out would look new on the other. */
    tracekit_tree_options options = tree_arguments(question);
    double min_share = options.shape.min_share;
    options.shape.min_share = 0;

    struct difference difference = {0};
    const tracekit_tree *trees[SIDES] = {0};
    for (size_t side = 0; ok && side < SIDES; side++) {
        trees[side] =
            tracekit_get_tree(runs[side].profile, &queries[side], &options, &question->error);
        ok = trees[side] && (add_tree(&difference, trees[side], side, divisors[side]) ||
                             tk_fail(&question->error, "not enough memory to compare the trees"));
    }
    tk_json_object(&question->json, NULL);
    tk_json_bool(&question->json, "per_frame", per_frame);
    write_difference(&question->json, &difference, min_share);
    tk_json_end_object(&question->json);
    for (size_t side = 0; side < SIDES; side++)
        tracekit_release(trees[side]);
    tk_interner_free(&difference.keys);
    tk_array_free(&difference.paths);
    return ok;
}

bool answer_compare(struct question *question) {
    tracekit_query queries[SIDES];
    tracekit_run runs[SIDES];
    if (!read_runs(question, queries, runs))
        return false;
    const tracekit_comparison *comparison =
        tracekit_compare(&runs[0], 1, &runs[1], 1, NULL, &question->error);
    if (comparison)
        write_comparison_json(&question->json, NULL, comparison);
    return release(comparison);
}
