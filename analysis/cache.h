/* State that an analysis builds from a whole profile, and keeps for later queries. Callers may read
 * it until tk_answer(). The selection that a callback gets takes in all time and all threads. */
#ifndef TK_ANALYSIS_CACHE_H
#define TK_ANALYSIS_CACHE_H

#include "analysis/selection.h"

/* What `build` returned for this variant, which is built again after a refresh. NULL on failure. */
const void *tk_cached(const struct tk_selection *selection,
                      void *(*build)(const struct tk_selection *everything, uint64_t variant),
                      void (*release)(void *state), uint64_t variant);

/* For state that is extended after a refresh, not built again. */
struct tk_keeper {
    size_t size;
    /* The state is zero at first, and again after a failure. */
    bool (*update)(const struct tk_selection *everything, void *state);
    void (*clear)(void *state);
};

/* NULL on failure. The keeper's address names the state. */
const void *tk_kept(const struct tk_selection *selection, const struct tk_keeper *keeper);

/* Frees what tk_cached() holds, and with `all`, what tk_kept() does. No query may be running. */
void tk_cache_drop(tracekit_profile *profile, bool all);

#endif
