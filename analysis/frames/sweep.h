/* Sweeps: what each frame spent on each subject, or on each path of scopes. Memory follows the
 * number of keys, not of frames. */
#ifndef TK_ANALYSIS_FRAMES_SWEEP_H
#define TK_ANALYSIS_FRAMES_SWEEP_H

#include "analysis/frames/ledger.h"
#include "analysis/frames/subjects.h"
#include "analysis/paths.h"

/* A queue's root in `paths` is a TK_STEP_TEXT of its name, as the scopes below any root are. A
 * root's self time is 0 less the time of its children. */
struct tk_frame_sweep {
    const struct tk_frames *frames; /* at least one */
    struct tk_subjects *subjects;   /* gives the keys, unless the next does */
    struct tk_paths *paths;
    bool per_call;      /* fill in the subjects' histograms */
    bool without_waits; /* leave scopes that wait out of the totals of those around them */
    /* One call at a time. Each key's frames come in order, and only those in which it appears. */
    tk_frame_visitor *visit;
    void *context;
};

bool tk_sweep_frames(const struct tk_selection *selection, const struct tk_frame_sweep *sweep);

/* Its parts. Each takes a selection that has been cut to the frames. */
bool tk_sweep_scopes(const struct tk_selection *selection, const struct tk_frame_sweep *sweep,
                     struct tk_ledger *ledger);
bool tk_sweep_breadcrumbs(const struct tk_selection *selection, const struct tk_frame_sweep *sweep,
                          struct tk_ledger *ledger);

#endif
