/* Naming: frames, sites and threads as distinct labels with dense ids. */
#ifndef TK_ANALYSIS_LABELS_H
#define TK_ANALYSIS_LABELS_H

#include "analysis/paths.h"

/* Set the first four fields and zero the rest. One thread at a time. Strings last as long as the
 * profile. */
struct tk_labels {
    const struct tk_selection *selection;
    tracekit_grouping grouping;
    bool fold_inlines, no_lookup;

    TK_ARRAY(tracekit_label) all; /* by id, from 0 */
    struct tk_interner keys;
    bool retry_pending; /* ask again each time for a name that was not there yet */
    struct tk_map known[TK_STEP_TEXT + 1], modules;
    TK_ARRAY(uint32_t) chains;
};

/* The labels of one step of a path, outermost first: several where a frame has inlined functions.
 * Returns how many, or 0 when memory is short. `*ids` lasts until the next call. */
uint32_t tk_labels_of(struct tk_labels *labels, enum tk_step_kind kind, uint64_t value,
                      const uint32_t **ids);
void tk_labels_free(struct tk_labels *labels);

tracekit_label tk_scope_label(const struct tk_selection *selection, uint64_t site);
tracekit_label tk_thread_label(const struct tk_selection *selection, uint64_t thread);

/* An order that does not depend on ids or addresses in memory. */
int tk_compare_labels(const tracekit_label *a, const tracekit_label *b);

/* A frame's innermost function, or module+0xoffset. It lasts as long as the profile. */
const char *tk_frame_name(const struct tk_selection *selection, uint64_t frame);
/* The same, but inlined code has the name of the real function around it. */
const char *tk_real_frame_name(const struct tk_selection *selection, uint64_t frame);

#endif
