/* How often the analysis is right about planted games. They are written in the working folder. */
#ifndef TK_TESTS_SCORES_H
#define TK_TESTS_SCORES_H

#include "planted_game.h"

/* Each of these ends the process if a call fails. */

/* Whether one hitch is explained; with PLANT_NOTHING, whether none is found. It prints a miss. */
bool explains_hitch(uint64_t seed, enum plant plant);

/* How many of the hitches that hitching_game printed are explained. It prints each miss. */
unsigned score_recorded_hitches(const tracekit_hitches *found, char *plan, unsigned *planted);
/* NULL unless that frame is a hitch with a cause. */
const tracekit_hitch *hitch_in(const tracekit_hitches *found, uint64_t frame);

struct contest {
    uint64_t seed;
    unsigned runs;                 /* a side */
    double run_noise, scope_noise; /* standard deviations, as fractions */
    bool disturbed;                /* one run in all is half as slow again */
    const char *changed_scope;     /* as in a plan */
    double change;
};

/* The result of comparing the runs. */
const tracekit_comparison *compare_games(const struct contest *contest);
/* NULL if it is not listed. */
const tracekit_change *find_change(const tracekit_comparison *comparison, tracekit_subject subject,
                                   const char *name);

#endif
