/* The runs' subjects side by side, and the trials that each is put to. */
#ifndef TK_ANALYSIS_COMPARE_LINEUP_H
#define TK_ANALYSIS_COMPARE_LINEUP_H

#include "analysis/compare/summary.h"
#include "analysis/compare/trials.h"
#include "base/interner.h"

struct tk_measure {
    const char *per_frame, *per_run; /* its name; NULL where it is not used */
    bool of_self;
    size_t distribution, value; /* offsets in a row */
};

enum { TK_MEASURE_COUNT = 8 };
extern const struct tk_measure tk_measures[TK_MEASURE_COUNT];

struct tk_contender {
    tracekit_subject subject;
    const char *name;
    const tracekit_frame_row **rows; /* by run; NULL where it does not appear */
    /* On each side, the means over the runs. */
    double total[2], self[2], calls[2];
    bool waits;
    bool matters;                    /* it takes enough of the time to be compared */
    size_t trials[TK_MEASURE_COUNT]; /* indexes plus 1 */
};

/* Set `per_frame` and the counts in `trials`, and zero the rest. */
struct tk_lineup {
    bool per_frame;
    struct tk_trials trials;
    TK_ARRAY(struct tk_contender) contenders; /* the frame first, if there are frames */
    struct tk_interner names[TRACEKIT_SUBJECT_FUNCTION + 1];
    struct tk_map indexes;
    struct tk_arena arena;
};

/* The summaries must outlive it. False when memory is short. */
bool tk_line_up(struct tk_lineup *lineup, struct tk_run_summary *const *summaries);
void tk_lineup_free(struct tk_lineup *lineup);

#define TK_ALL_FUNCTIONS "(all functions)"

#endif
