/* One question from the page, and the functions that answer each kind. They call the public
 * analysis functions and write JSON; page/core/types.js has the shape of every answer. */
#ifndef TK_VIEWER_QUESTION_H
#define TK_VIEWER_QUESTION_H

#include "base/json.h"
#include "base/log.h"
#include "tools/viewer/viewer.h"

enum { MOST_THREADS = 128 };

struct question {
    const struct tk_viewer *viewer;
    struct tk_http_request *request;
    const char *path;
    tracekit_profile *profile;
    tracekit_query query; /* cancelled once the page stops waiting */
    uint32_t threads[MOST_THREADS];
    struct tk_buffer scope_name;
    struct tk_json json;
    tracekit_error error;
    bool malformed; /* an argument is */
    tracekit_error complaint;
};

/* Fills in the profile and the query, from the arguments that every question may have. */
void read_query(struct question *question);

/* Arguments. One that is absent gives 0, NULL, or the first word. */
uint64_t number_argument(struct question *question, const char *name);
uint32_t small_argument(struct question *question, const char *name);
const char *text_argument(struct question *question, const char *name);
/* A scope's name as the profile has it, though JSON has replaced its bytes that are not UTF-8. It
 * lasts until the next such call. */
const char *name_argument(struct question *question, const char *name);
/* An index into a NULL-ended list. */
unsigned word_argument(struct question *question, const char *name, const char *const *words);
/* Like name_argument(), but "" when it is absent, which makes the question malformed. */
const char *required_argument(struct question *question, const char *name);
/* "resolution", made coarser if the range would have more steps than any screen has pixels. */
uint64_t resolution_argument(struct question *question);
/* "limit", kept to what a page can show. */
size_t limit_argument(struct question *question);
tracekit_tree_options tree_arguments(struct question *question);

/* Calls a tracekit_get_ function, with its options if it takes any. */
#define ASK(question, function, ...) \
    function((question)->profile, &(question)->query, ##__VA_ARGS__, &(question)->error)

/* Frees a result, and says whether there was one. */
static inline bool release(const void *result) {
    bool answered = result != NULL;
    tracekit_release(result);
    return answered;
}

/* Returns false, with `error` filled, when there is no answer. */
typedef bool answerer(struct question *question);

/* overview.c */
answerer answer_profiles, answer_info, answer_totals, answer_open_scopes;
/* frames.c */
answerer answer_frame, answer_frames, answer_series, answer_hitches, answer_explain;
/* lanes.c */
answerer answer_timeline, answer_gpu_timeline, answer_states, answer_lock_waits, answer_flows;
/* plots.c */
answerer answer_counters, answer_memory_curve, answer_messages;
/* calls.c */
answerer answer_call, answer_find, answer_gpu_span, answer_source;
/* tables.c */
answerer answer_tree, answer_allocations, answer_scopes, answer_hierarchy, answer_gpu, answer_locks,
    answer_scheduling;
/* difference.c */
answerer answer_difference, answer_compare;

#endif
