/* Labels for functions whose ids last as long as the profile, so that digests can hold them. */
#ifndef TK_ANALYSIS_FUNCTIONS_H
#define TK_ANALYSIS_FUNCTIONS_H

#include "analysis/paths.h"

struct tk_function_chain {
    uint32_t first; /* in `ids` */
    uint16_t count; /* outermost first; 0 for a chain that has not been looked up */
    bool pending;
};

/* One worker's view of them, which saves it the profile's lock. Set the first two fields and zero
 * the rest. */
struct tk_functions {
    bool fold_inlines, no_lookup;
    TK_ARRAY(uint32_t) ids;
    struct tk_map by_frame, by_text;
    uint64_t visit;
    TK_ARRAY(struct tk_function_chain) in_chunk; /* by the frame's index in the stack table */
};

/* Each of these gives a count of 0 on failure, and marks a digest that gets a pending name. */
struct tk_function_chain tk_functions_at(struct tk_functions *functions, struct tk_worker *worker,
                                         uint32_t frame_index);
/* The label of a stand-in for frames, such as TK_CUT_STACK. */
struct tk_function_chain tk_functions_named(struct tk_functions *functions,
                                            struct tk_worker *worker, const char *text);
void tk_functions_free(struct tk_functions *functions);

tracekit_label tk_function_label(const struct tk_selection *selection, bool fold_inlines,
                                 uint32_t id);

#endif
