#include "tools/runs.h"

bool open_runs(const struct words *paths, struct runs *runs) {
    for (size_t i = 0; i < paths->count; i++) {
        tracekit_profile *profile = open_profile(paths->items[i]);
        if (!profile)
            return false;
        tracekit_query *query = malloc(sizeof *query);
        need_memory(query && tk_push(runs, (tracekit_run){profile, query, paths->items[i]}));
        if (!make_query(profile, query))
            return false;
    }
    return true;
}

void close_runs(struct runs *runs) {
    TK_EACH (run, runs) {
        close_profile(run->profile, run->name);
        free((void *)run->query);
    }
    tk_array_free(runs);
}
