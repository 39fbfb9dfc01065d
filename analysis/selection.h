/* A query, resolved against a profile. Every public analysis function has this shape:
 *
 *     struct tk_selection selection;
 *     if (!tk_select(&selection, profile, query, error))
 *         return NULL;
 *     tracekit_thing *thing = tk_result_new(sizeof *thing);
 *     return tk_answer(&selection, thing, thing && fill(&selection, thing));
 */
#ifndef TK_ANALYSIS_SELECTION_H
#define TK_ANALYSIS_SELECTION_H

#include "analysis/result.h"
#include "analysis/search.h"
#include "store/store.h"

#include <tracekit/analysis/info.h>

/* It may be copied, and the copy's range or threads changed, for a scan of something else. */
struct tk_selection {
    tracekit_profile *profile;
    struct tk_store *store;
    const struct tk_dictionary *dictionary;
    tracekit_query query;
    /* With the frame range applied. `end` is UINT64_MAX where the query sets no limit. */
    uint64_t begin, end;
    const struct tk_map *threads; /* NULL for all */
    tracekit_error *error;        /* never NULL, and empty until something fails */
    struct tk_selection_state *state;
};

/* Holds off refreshes until tk_answer(). Selections may nest, so one public function can call
 * another. Fails on an unknown thread or frame set, or frames that the profile lacks. */
bool tk_select(struct tk_selection *selection, tracekit_profile *profile,
               const tracekit_query *query, tracekit_error *error);
/* Ends the selection. Unless `ok`, it releases the result (which may be NULL), reports
 * `selection->error`, or a lack of memory if that is empty, and returns NULL. */
void *tk_answer(struct tk_selection *selection, void *result, bool ok);

/* A copy without its limits of time and thread. */
struct tk_selection tk_select_everything(const struct tk_selection *selection);

static inline bool tk_selects_thread(const struct tk_selection *selection, uint32_t thread) {
    return !selection->threads || tk_map_get(selection->threads, thread);
}

static inline bool tk_selects_time(const struct tk_selection *selection, uint64_t time) {
    return time >= selection->begin && time < selection->end;
}

/* How much of a stretch lies in the range. */
static inline uint64_t tk_selected_ns(const struct tk_selection *selection, uint64_t begin,
                                      uint64_t end) {
    begin = TK_MAX(begin, selection->begin);
    end = TK_MIN(end, selection->end);
    return end > begin ? end - begin : 0;
}

/* The range, cut to what the profile holds. */
void tk_selected_range(const struct tk_selection *selection, uint64_t *begin, uint64_t *end);

/* Tells the caller how far the query has got, if this is the asking thread and it has been a while.
 * False, with the error set, when the caller cancels. tk_scan() does this itself. */
bool tk_report_progress(const struct tk_selection *selection, double done);

/* The index of the first chunk that ends after a time; the count of chunks if none does. */
size_t tk_chunk_after(const struct tk_store *store, uint64_t time);
/* Whether the range takes in all of a chunk. */
bool tk_covers_chunk(const struct tk_selection *selection, const struct tk_store_chunk *chunk);
/* The last chunk that has begun by the end of the range, or NULL. */
const struct tk_store_chunk *tk_final_chunk(const struct tk_selection *selection);
/* Whether nothing is missing between a chunk and the one before it. False for the first. */
bool tk_chunk_follows(const struct tk_store *store, size_t index);

/* Names for any id, defined or not. Equal names are equal pointers, and last with the profile. */
const char *tk_site_name(const struct tk_selection *selection, uint64_t site);
const char *tk_thread_name(const struct tk_selection *selection, uint64_t thread);
tracekit_site tk_public_site(const struct tk_selection *selection, uint64_t site);

#endif
