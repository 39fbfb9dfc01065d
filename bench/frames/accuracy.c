/* How often hitches and comparisons are right: on planted games of seeds that the tests do not use,
 * or on the recordings that `run` has made in the working folder.
 * Usage: accuracy hitches|compare|recorded ROUNDS [FIRST_SEED] */
#include "bench/measure.h"
#include "tests/frames/scores.h"

#include "base/os.h"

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

static tracekit_profile *open_or_exit(const char *name, unsigned number) {
    char path[32];
    snprintf(path, sizeof path, number ? "%s%u" : "%s", name, number);
    tracekit_error error;
    tracekit_profile *profile = tracekit_profile_open(path, &error);
    if (!profile) {
        fprintf(stderr, "%s\n", error.message);
        exit(1);
    }
    return profile;
}

static void score_recorded_run(void) {
    static char plan[1 << 16];
    tk_read_small_file("plan", plan, sizeof plan);
    tracekit_profile *profile = open_or_exit("hitches", 0);
    const tracekit_hitches *found = tracekit_get_hitches(profile, NULL, NULL, NULL);
    if (!found)
        exit(1);
    unsigned planted, right = score_recorded_hitches(found, plan, &planted);
    print_row("recorded hitches: first cause wrong", 100 - 100.0 * right / planted, "%", 5);
    tracekit_release(found);
    tracekit_profile_close(profile);
}

enum { POOL = 15 };

static void score_steady_runs(void) {
    unsigned with_hitches = 0;
    for (unsigned i = 1; i <= POOL; i++) {
        tracekit_profile *profile = open_or_exit("equal", i);
        const tracekit_hitches *found = tracekit_get_hitches(profile, NULL, NULL, NULL);
        if (found && found->count)
            printf("equal%u: %s\n", i, found->hitches->sentence);
        with_hitches += !found || found->count;
        tracekit_release(found);
        tracekit_profile_close(profile);
    }
    print_row("recorded hitches: steady runs with any", 100.0 * with_hitches / POOL, "%", 0);
}

static void shuffle(tracekit_run *runs, uint64_t *random) {
    for (size_t i = POOL; i > 1; i--) {
        *random = *random * 6364136223846793005u + 1;
        size_t other = (*random >> 33) % i;
        tracekit_run run = runs[i - 1];
        runs[i - 1] = runs[other];
        runs[other] = run;
    }
}

/* Each round draws its sides from the pools, so rounds are not independent of each other. */
static void score_recorded_pools(size_t side, unsigned rounds, uint64_t random) {
    tracekit_run equal[POOL] = {0}, slower[POOL] = {0};
    for (unsigned i = 0; i < POOL; i++) {
        equal[i].profile = open_or_exit("equal", i + 1);
        slower[i].profile = open_or_exit("slower", i + 1);
    }
    unsigned missed = 0, false_alarms = 0;
    for (unsigned round = 0; round < rounds; round++) {
        shuffle(equal, &random);
        shuffle(slower, &random);
        const tracekit_comparison *same =
            tracekit_compare(equal, side, equal + side, side, NULL, NULL);
        const tracekit_comparison *changed =
            tracekit_compare(equal, side, slower, side, NULL, NULL);
        if (!same || !changed)
            exit(1);
        const tracekit_change *change = find_change(changed, TRACEKIT_SUBJECT_SCOPE, "scripts");
        missed += !change || change->verdict != TRACEKIT_SLOWER;
        false_alarms += same->regressed;
        tracekit_release(same);
        tracekit_release(changed);
    }
    if (side > 1)
        print_row("recorded compare, 5 a side: 10% missed", 100.0 * missed / rounds, "%", 5);
    print_row(side > 1 ? "recorded compare, 5 a side: false alarms"
                       : "recorded compare, 1 a side: false alarms",
              100.0 * false_alarms / rounds, "%", 5);
    for (unsigned i = 0; i < POOL; i++) {
        tracekit_profile_close(equal[i].profile);
        tracekit_profile_close(slower[i].profile);
    }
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
    if (strcmp(argv[1], "recorded") == 0) {
        score_recorded_run();
        score_steady_runs();
        score_recorded_pools(5, rounds, seed);
        score_recorded_pools(1, rounds, seed);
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
