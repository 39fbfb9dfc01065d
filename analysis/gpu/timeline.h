/* What exact timelines and those from an overview share. */
#ifndef TK_ANALYSIS_GPU_TIMELINE_H
#define TK_ANALYSIS_GPU_TIMELINE_H

#include "analysis/gpu/sweep.h"

/* A result (analysis/result.h) made from every span in the range; NULL on failure. */
tracekit_gpu_timeline *tk_gpu_exact_timeline(const struct tk_selection *selection,
                                             tracekit_timeline_options options);

/* Whether a span joins the run before it: both are too small to see, and so is the gap. */
static inline bool tk_gpu_absorb(tracekit_span *run, const tracekit_span *next,
                                 uint64_t resolution) {
    bool small = next->flags & TRACEKIT_SPAN_MERGED || next->end_ns - next->begin_ns < resolution;
    small &= run->flags & TRACEKIT_SPAN_MERGED || run->end_ns - run->begin_ns < resolution;
    if (!small || next->begin_ns - run->end_ns >= resolution)
        return false;
    run->end_ns = next->end_ns;
    run->busy_ns += next->busy_ns;
    run->count += next->count;
    run->flags |= next->flags | TRACEKIT_SPAN_MERGED;
    return true;
}

/* Cuts a span that overlaps the range to it. Merged spans are taken to be spread evenly. */
static inline void tk_gpu_clip(tracekit_span *span, const struct tk_selection *selection) {
    if (span->begin_ns >= selection->begin && span->end_ns <= selection->end)
        return;
    uint64_t inside = tk_selected_ns(selection, span->begin_ns, span->end_ns);
    unsigned __int128 length = TK_MAX(span->end_ns - span->begin_ns, 1);
    span->flags |= span->begin_ns < selection->begin ? TRACEKIT_SPAN_CUT_BEFORE : 0;
    span->flags |= span->end_ns > selection->end ? TRACEKIT_SPAN_CUT_AFTER : 0;
    span->busy_ns = (uint64_t)((unsigned __int128)span->busy_ns * inside / length);
    span->count = TK_MAX((uint64_t)((unsigned __int128)span->count * inside / length), 1);
    span->begin_ns = TK_MIN(TK_MAX(span->begin_ns, selection->begin), selection->end);
    span->end_ns = span->begin_ns + inside;
}

/* Links, thinned to a resolution. A zeroed one is empty. */
struct tk_gpu_links {
    TK_ARRAY(tracekit_gpu_link) all;
    struct tk_map last; /* by pair of queues: an index into `all`, plus one */
};

bool tk_gpu_add_link(struct tk_gpu_links *links, const tracekit_gpu_link *link,
                     uint64_t resolution);
/* Hands them to the result, on failure too. */
bool tk_gpu_publish_links(struct tk_gpu_links *links, tracekit_gpu_timeline *result);

#endif
