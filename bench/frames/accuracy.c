/* How often hitches and comparisons are right, on planted games of seeds that the tests do not use.
 * Usage: accuracy hitches|compare ROUNDS [FIRST_SEED] */
#include "bench/measure.h"
#include "tests/frames/scores.h"

#include <string.h>

static void score_hitches(uint64_t seed, unsigned rounds) {
    unsigned wrong = 0, planted = 0, false_alarms = 0;
    for (unsigned round = 0; round < rounds / 2; round++)
        for (enum plant plant = PLANT_NOTHING + 1; plant < PLANT_COUNT; plant++, planted++)
            wrong += !explains_hitch(seed++, plant);
    for (unsigned round = 0; round < 2 * rounds; round++)
        false_alarms += !explains_hitch(seed++, PLANT_NOTHING);
    char measure[80];
    snprintf(measure, sizeof measure, "hitches: first cause wrong, of %u planted", planted);
    print_row(measure, 100.0 * wrong / planted, "%", 5);
    snprintf(measure, sizeof measure, "hitches: steady runs with any, of %u", 2 * rounds);
    print_row(measure, 50.0 * false_alarms / rounds, "%", 0);
}

static void score_comparisons(struct contest contest, unsigned rounds, const char *setting) {
    static const char *const scopes[] = {"scripts",   "think",           "solve island",
                                         "animation", "record commands", "input"};
    unsigned missed = 0, false_alarms = 0;
    double change = contest.change;
    for (unsigned round = 0; round < rounds; round++, contest.seed++) {
        contest.changed_scope = scopes[round % (sizeof scopes / sizeof *scopes)];
        contest.change = change;
        const tracekit_comparison *slower = compare_games(&contest);
        const tracekit_change *found =
            find_change(slower, TRACEKIT_SUBJECT_SCOPE, contest.changed_scope);
        missed += !found || found->verdict != TRACEKIT_SLOWER;
        contest.change = 0;
        const tracekit_comparison *equal = compare_games(&contest);
        false_alarms += equal->regressed;
        if (equal->regressed)
            printf("seed %llu: false alarm on the %s of \"%s\", %+.1f%%\n",
                   (unsigned long long)contest.seed, equal->changes->measure, equal->changes->name,
                   100 * equal->changes->change);
        tracekit_release(slower);
        tracekit_release(equal);
    }
    char measure[96];
    snprintf(measure, sizeof measure, "compare, %s: %.0f%% missed", setting, 100 * change);
    print_row(measure, 100.0 * missed / rounds, "%", 5);
    snprintf(measure, sizeof measure, "compare, %s: false alarms", setting);
    print_row(measure, 100.0 * false_alarms / rounds, "%", 5);
}

int main(int argc, char **argv) {
    unsigned rounds = argc > 2 ? (unsigned)strtoul(argv[2], NULL, 10) : 0;
    uint64_t seed = argc > 3 ? strtoull(argv[3], NULL, 10) : 1000000;
    if (rounds < 2)
        return 2;
    if (strcmp(argv[1], "hitches") == 0) {
        score_hitches(seed, rounds);
        return 0;
    }
    score_comparisons((struct contest){seed, 5, 0.02, 0.01, .change = 0.1}, rounds,
                      "5 a side, runs vary 2%");
    score_comparisons((struct contest){seed, 5, 0.04, 0.01, .change = 0.1}, rounds,
                      "5 a side, runs vary 4%");
    score_comparisons((struct contest){seed, 5, 0.02, 0.01, true, .change = 0.1}, rounds,
                      "5 a side, one disturbed");
    score_comparisons((struct contest){seed, 1, 0.02, 0.01, .change = 0.5}, rounds,
                      "1 a side, runs vary 2%");
}
