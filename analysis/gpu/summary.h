/* The parts of tracekit_get_gpu(). */
#ifndef TK_ANALYSIS_GPU_SUMMARY_H
#define TK_ANALYSIS_GPU_SUMMARY_H

#include "analysis/gpu/sweep.h"
#include "analysis/histogram.h"
#include "analysis/paths.h"
#include "format/gpu_records.h"

/* The time under any of some spans, which are given in the order that they begin. */
struct tk_gpu_cover {
    uint64_t until, total_ns;
};

/* Adds a span, and returns the start of its part that was not covered yet. */
static inline uint64_t tk_gpu_cover(struct tk_gpu_cover *cover,
                                    const struct tk_selection *selection,
                                    const struct tk_gpu_item *item) {
    uint64_t from = TK_MAX(item->begin, cover->until);
    cover->total_ns += tk_selected_ns(selection, from, item->end);
    cover->until = TK_MAX(cover->until, item->end);
    return from;
}

/* Whether the span is counted in the range: its last instant lies there. */
static inline bool tk_gpu_ends_in(const struct tk_selection *selection,
                                  const struct tk_gpu_item *item) {
    return tk_selects_time(selection, item->end - (item->end > item->begin));
}

/* breadcrumbs.c: one queue's rows and tree. A zeroed one is empty. */
struct tk_gpu_breadcrumbs {
    TK_ARRAY(struct tk_gpu_tally) tallies;
    struct tk_map by_site, by_name; /* an index into `tallies`, plus one */
    struct tk_paths paths;
    uint32_t nest[TK_GPU_MAX_DEPTH + 1]; /* the path around the latest breadcrumb at each depth */
    struct tk_gpu_place {
        uint32_t parent, site, path, tally;
    } recent[1024];
};

bool tk_gpu_add_breadcrumb(struct tk_gpu_breadcrumbs *breadcrumbs,
                           const struct tk_selection *selection, const struct tk_gpu_item *item);
bool tk_gpu_publish_breadcrumbs(struct tk_gpu_breadcrumbs *breadcrumbs,
                                const struct tk_selection *selection, tracekit_gpu *result,
                                tracekit_gpu_queue_summary *queue);
void tk_gpu_breadcrumbs_free(struct tk_gpu_breadcrumbs *breadcrumbs);

/* bound.c: the time observed, and what each frame was bound by. */
struct tk_gpu_load {
    TK_ARRAY(tracekit_gpu_frame) frames;
    struct tk_gpu_cover busy, blocked;
    size_t next_busy, next_blocked; /* frames before these have ended */
    uint64_t first, last;           /* of any span on a queue */
};

bool tk_gpu_load_begin(struct tk_gpu_load *load, const struct tk_selection *selection,
                       const struct tk_gpu_queues *queues);
void tk_gpu_load_add(struct tk_gpu_load *load, const struct tk_selection *selection,
                     const struct tk_gpu_item *item);
/* The result takes the frames, on failure too. */
bool tk_gpu_load_finish(struct tk_gpu_load *load, const struct tk_selection *selection,
                        tracekit_gpu *result, uint64_t *observed_ns);

/* hangs.c: fills in each queue's `hang`. */
bool tk_gpu_find_hangs(const struct tk_selection *selection, const struct tk_gpu_queues *queues,
                       tracekit_gpu *result, tracekit_gpu_queue_summary *summaries);

/* span.c: the name of the innermost scope on a thread at a time, or "". */
const char *tk_gpu_cpu_scope(const struct tk_selection *selection, uint32_t thread, uint64_t time);

#endif
