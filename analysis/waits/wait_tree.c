/* Trees of where threads waited: for locks, or blocked in any call. */
#include "analysis/path_parts.h"
#include "analysis/samples.h"
#include "analysis/tree.h"
#include "analysis/waits/delays.h"
#include "analysis/waits/lock_replay.h"

#include <tracekit/analysis/waits.h>

struct charging {
    const struct tk_selection *selection;
    struct tk_paths *paths;
};

static bool charge_wait(void *context, const struct tk_lock_use *wait) {
    const struct charging *charging = context;
    if (tk_lock_use_is_selected(charging->selection, wait))
        tk_path_charge(charging->paths, wait->path,
                       tk_selected_ns(charging->selection, wait->begin, wait->end), 1);
    return true;
}

bool tk_lock_wait_costs(const struct tk_selection *selection, unsigned parts,
                        struct tk_paths *paths) {
    struct charging charging = {selection, paths};
    const struct tk_lock_observer observer = {&charging, paths, parts, .waited = charge_wait};
    return tk_replay_locks(selection, &observer) && !paths->failed;
}

static bool blocked_costs(const struct tk_selection *selection, unsigned parts,
                          struct tk_paths *paths) {
    struct tk_sampling sampling;
    if (!tk_sampling_of(selection, NULL, &sampling))
        return false;
    sampling.blocked_only = true;
    return tk_sample_paths(&sampling, parts, paths);
}

const tracekit_tree *tracekit_get_wait_tree(tracekit_profile *profile, const tracekit_query *query,
                                            const tracekit_wait_tree_options *options,
                                            tracekit_error *error) {
    static const tracekit_wait_tree_options defaults;
    options = options ? options : &defaults;
    struct tk_selection selection;
    if (!tk_select(&selection, profile, query, error))
        return NULL;
    struct tk_paths paths = {0};
    unsigned parts = tk_path_parts_of(options->source, options->by_thread);
    tracekit_tree *tree = NULL;
    if ((options->blocked ? blocked_costs : tk_lock_wait_costs)(&selection, parts, &paths))
        tree = tk_tree_build(&selection, &paths, &options->shape, "ns");
    tk_paths_free(&paths);
    return tk_answer(&selection, tree, tree);
}
