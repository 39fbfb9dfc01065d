/* Trials: one measure of one subject in every run, and whether the two sides differ. */
#ifndef TK_ANALYSIS_COMPARE_TRIALS_H
#define TK_ANALYSIS_COMPARE_TRIALS_H

#include "base/array.h"

/* Values are natural logarithms, so differences are ratios. */
struct tk_trial {
    double *values;     /* the base's runs, then the new ones */
    double least_noise; /* a standard deviation that one run's value cannot beat */
    double lone_noise;  /* the same, where there are too few runs to show it */
    /* The smaller of the changes in the subject's minimum and p10; NaN if it is not known. */
    double quick_change;
    bool gauges_speed; /* it is one of those that show how fast the machine was in each run */

    double base, new_value; /* means */
    double noise;           /* a smaller difference may be chance */
};

/* Fill in all but the last field. */
struct tk_trials {
    size_t base_count, new_count;
    TK_ARRAY(struct tk_trial) list;
    bool frames_doubled; /* or halved, on average */

    size_t disturbed[2]; /* on each side, the index of a run that was set aside, or SIZE_MAX */
};

/* False when memory is short. */
bool tk_judge_trials(struct tk_trials *trials);

#endif
