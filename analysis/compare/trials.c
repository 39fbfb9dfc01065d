/* A trial's difference counts if any of three views shows it:
 * - Student's t, with each variance steadied by the others', at a level that allows for the number
 *   of trials;
 * - the same after taking out each run's overall speed, which is most of a shared machine's noise;
 * - a wide gap between every base run and every new one, which is all that single runs can show. */
#include "analysis/compare/trials.h"

#include "analysis/compare/student.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

/* The chance, in a whole comparison of equal builds, that each of the first two views finds a
 * slowdown. The threshold and the likeness of a subject's measures make the true chance smaller. */
static const double false_alarm_chance = 0.04;
static const double wide_gap = 0.18; /* 20% */
enum { GAUGES_NEEDED = 5, RUNS_TO_SET_ONE_ASIDE = 4, FREEDOM_TO_SHOW_NOISE = 4 };

struct sides {
    double mean[2], least[2], most[2], count[2];
    double variance; /* pooled */
};

static unsigned freedom_of(const struct sides *sides) {
    return (unsigned)(sides->count[0] + sides->count[1]) - 2;
}

static double error_of(const struct sides *sides, double variance) {
    return sqrt(variance * (1 / sides->count[0] + 1 / sides->count[1]));
}

/* `less`, unless NULL, is taken from each value. */
static struct sides measure_sides(const struct tk_trials *trials, const double *values,
                                  const double *less) {
    struct sides sides = {.least = {INFINITY, INFINITY}, .most = {-INFINITY, -INFINITY}};
    for (size_t run = 0; run < trials->base_count + trials->new_count; run++) {
        size_t side = run >= trials->base_count;
        if (run == trials->disturbed[side])
            continue;
        double value = values[run] - (less ? less[run] : 0), step = value - sides.mean[side];
        sides.mean[side] += step / ++sides.count[side];
        sides.variance += step * (value - sides.mean[side]);
        sides.least[side] = TK_MIN(sides.least[side], value);
        sides.most[side] = TK_MAX(sides.most[side], value);
    }
    sides.variance /= TK_MAX(freedom_of(&sides), 1);
    return sides;
}

/* How much slower each run was than the base, by the median of the gauges. Returns their number. */
static size_t gauge_speeds(const struct tk_trials *trials, double *slowness, double *scratch) {
    size_t gauges = 0;
    for (size_t run = 0; run < trials->base_count + trials->new_count; run++) {
        gauges = 0;
        for (size_t i = 0; i < trials->list.count; i++)
            if (trials->list.items[i].gauges_speed)
                scratch[gauges++] = trials->list.items[i].values[run] - trials->list.items[i].base;
        slowness[run] = gauges ? tk_median(scratch, gauges) : 0;
    }
    return gauges;
}

/* Something else on the machine can only slow a run, and one such run would hide any change. */
static size_t find_disturbed(const double *slowness, size_t first, size_t count) {
    if (count < RUNS_TO_SET_ONE_ASIDE)
        return SIZE_MAX;
    size_t slowest = first;
    double least = INFINITY, second = -INFINITY;
    for (size_t run = first; run < first + count; run++) {
        least = TK_MIN(least, slowness[run]);
        slowest = slowness[run] > slowness[slowest] ? run : slowest;
    }
    for (size_t run = first; run < first + count; run++)
        second = run == slowest ? second : TK_MAX(second, slowness[run]);
    return slowness[slowest] - second > TK_MAX(0.05, 2 * (second - least)) ? slowest : SIZE_MAX;
}

static double variance_of(const struct tk_trial *trial, const struct sides *sides) {
    return TK_MAX(sides->variance, trial->least_noise * trial->least_noise);
}

/* Lowers each trial's noise to what Student's t allows. */
static void apply_student(struct tk_trials *trials, const double *slowness, double *scratch) {
    struct sides sides = {0};
    for (size_t i = 0; i < trials->list.count; i++) {
        sides = measure_sides(trials, trials->list.items[i].values, slowness);
        scratch[i] = variance_of(&trials->list.items[i], &sides);
    }
    unsigned freedom = freedom_of(&sides);
    if (!freedom)
        return;
    struct tk_variance_prior prior = tk_fit_variance_prior(scratch, trials->list.count, freedom);
    double critical = tk_student_critical(false_alarm_chance / (double)trials->list.count,
                                          freedom + prior.freedom);
    TK_EACH (trial, &trials->list) {
        sides = measure_sides(trials, trial->values, slowness);
        sides.variance =
            (freedom * sides.variance + prior.freedom * prior.variance) / (freedom + prior.freedom);
        double noise = critical * error_of(&sides, variance_of(trial, &sides));
        /* What was taken out as the machine's speed counts as noise too. */
        double plain = trial->new_value - trial->base,
               removed = plain - (sides.mean[1] - sides.mean[0]);
        trial->noise =
            TK_MIN(trial->noise, noise + TK_MAX(plain < 0 ? -removed : removed, -noise / 2));
    }
}

static void apply_gap(const struct tk_trials *trials, struct tk_trial *trial) {
    struct sides sides = measure_sides(trials, trial->values, NULL);
    trial->base = sides.mean[0];
    trial->new_value = sides.mean[1];
    double variance = variance_of(trial, &sides);
    if (freedom_of(&sides) < FREEDOM_TO_SHOW_NOISE)
        variance = TK_MAX(variance, trial->lone_noise * trial->lone_noise);
    size_t slow = sides.mean[1] > sides.mean[0];
    double spread = sides.mean[slow] - sides.least[slow] + sides.most[!slow] - sides.mean[!slow];
    /* A busy machine slows some frames and leaves the quickest alone, so such a change is doubted.
     */
    double difference = sides.mean[1] - sides.mean[0];
    double uneven = isnan(trial->quick_change) ? 0
                    : slow                     ? difference - trial->quick_change
                                               : trial->quick_change - difference;
    trial->noise = wide_gap + TK_MAX(TK_MAX(spread, trials->frames_doubled ? 0.7 * uneven : uneven),
                                     3 * error_of(&sides, variance));
}

bool tk_judge_trials(struct tk_trials *trials) {
    trials->disturbed[0] = trials->disturbed[1] = SIZE_MAX;
    if (!trials->list.count)
        return true;
    size_t runs = trials->base_count + trials->new_count;
    double *slowness = calloc(runs + trials->list.count, sizeof *slowness);
    if (!slowness)
        return false;
    double *scratch = slowness + runs;
    TK_EACH (trial, &trials->list)
        trial->base = measure_sides(trials, trial->values, NULL).mean[0];
    size_t gauges = gauge_speeds(trials, slowness, scratch);
    trials->disturbed[0] = find_disturbed(slowness, 0, trials->base_count);
    trials->disturbed[1] = find_disturbed(slowness, trials->base_count, trials->new_count);
    TK_EACH (trial, &trials->list)
        apply_gap(trials, trial);
    apply_student(trials, NULL, scratch);

    /* If most things really changed, their change is not the machine's. */
    struct sides speeds = measure_sides(trials, slowness, NULL);
    if (gauges >= GAUGES_NEEDED &&
        fabs(speeds.mean[1] - speeds.mean[0]) < 4 * error_of(&speeds, speeds.variance))
        apply_student(trials, slowness, scratch);
    free(slowness);
    return true;
}
