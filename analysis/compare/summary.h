/* What one run is compared by. */
#ifndef TK_ANALYSIS_COMPARE_SUMMARY_H
#define TK_ANALYSIS_COMPARE_SUMMARY_H

#include <tracekit/analysis/compare.h>

/* A result (analysis/result.h). */
struct tk_run_summary {
    tracekit_frame_statistics statistics;
    tracekit_distribution lengths; /* of the frames, with exact percentiles */
    double p10_ns;
    bool incomplete; /* the end is missing, or a part is damaged */
};

/* Without `per_frame`, the run's whole range is taken as one frame. `for_trials` leaves out what
 * only budgets use, and leaves waits out of the scopes around them. An error names the run. */
struct tk_run_summary *tk_summarise_run(const tracekit_run *run, bool per_frame, bool for_trials,
                                        tracekit_error *error);
/* False on failure. */
bool tk_run_has_frames(const tracekit_run *run, bool *has_frames, tracekit_error *error);

static inline const char *tk_run_name(const tracekit_run *run) {
    return run->name ? run->name : "a profile";
}

#endif
