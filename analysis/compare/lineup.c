#include "analysis/compare/lineup.h"

#include "analysis/frames/waiting.h"

#include <math.h>
#include <string.h>

/* Smaller subjects would add noise and trials, and could not slow a frame. */
static const double least_share = 0.003, least_ns = 1000;
enum { LEAST_SAMPLES_A_RUN = 8 };
/* About the error of a percentile. */
static const double least_noise = 0.005;

#define AT(distribution, value) \
    offsetof(tracekit_frame_row, distribution), offsetof(tracekit_frame_row, value)

enum { MEDIAN, QUICK, MEAN, SELF_MEDIAN, SELF_QUICK, SELF_MEAN, TAIL, CALL_MEDIAN };

/* Low percentiles ignore the frames that something else disturbed; a mean sees rare slow ones. */
const struct tk_measure tk_measures[] = {
    [MEDIAN] = {"median time a frame", NULL, false, AT(per_frame, per_frame.p50)},
    [QUICK] = {"p10 time a frame", NULL, false, AT(per_frame, p10_ns)},
    [MEAN] = {"mean time a frame", "time a run", false, AT(per_frame, per_frame.mean)},
    [SELF_MEDIAN] = {"median self time a frame", NULL, true,
                     AT(self_per_frame, self_per_frame.p50)},
    [SELF_QUICK] = {"p10 self time a frame", NULL, true, AT(self_per_frame, self_p10_ns)},
    [SELF_MEAN] = {"mean self time a frame", "self time a run", true,
                   AT(self_per_frame, self_per_frame.mean)},
    [TAIL] = {"p99 time a frame", NULL, false, AT(per_frame, per_frame.p99)},
    [CALL_MEDIAN] = {NULL, "median time a call", false, AT(per_call, per_call.p50)},
};

static size_t run_count(const struct tk_lineup *lineup) {
    return lineup->trials.base_count + lineup->trials.new_count;
}

static struct tk_contender *contender_for(struct tk_lineup *lineup, const tracekit_frame_row *row) {
    uint64_t id = tk_intern(&lineup->names[row->subject], row->name, strlen(row->name));
    uint64_t key = id << 8 | row->subject, known = tk_map_get(&lineup->indexes, key);
    if (known)
        return &lineup->contenders.items[known - 1];
    struct tk_contender contender = {
        .subject = row->subject,
        .name = row->name,
        .rows = tk_arena_alloc(&lineup->arena, run_count(lineup) * sizeof *contender.rows),
        .waits = row->subject == TRACEKIT_SUBJECT_SCOPE && tk_name_says_waiting(row->name)};
    bool ok = id && contender.rows && tk_push(&lineup->contenders, contender) &&
              tk_map_put(&lineup->indexes, key, lineup->contenders.count);
    return ok ? &tk_last(&lineup->contenders) : NULL;
}

static bool add_row(struct tk_lineup *lineup, size_t run, const tracekit_frame_row *row) {
    struct tk_contender *contender = row ? contender_for(lineup, row) : NULL;
    if (!contender)
        return false;
    size_t side = run >= lineup->trials.base_count;
    double runs = (double)(side ? lineup->trials.new_count : lineup->trials.base_count);
    contender->rows[run] = row;
    contender->total[side] += row->per_frame.mean / runs;
    contender->self[side] += row->self_per_frame.mean / runs;
    contender->calls[side] += row->calls_per_frame.mean / runs;
    return true;
}

static bool add_made_row(struct tk_lineup *lineup, size_t run, tracekit_frame_row row) {
    row.self_per_frame = row.per_frame;
    row.self_p10_ns = row.p10_ns;
    return add_row(lineup, run, tk_arena_copy(&lineup->arena, &row, sizeof row));
}

static bool add_run(struct tk_lineup *lineup, size_t run, const struct tk_run_summary *summary) {
    uint64_t frames = summary->lengths.count;
    tracekit_frame_row frame = {.subject = TRACEKIT_SUBJECT_FRAME,
                                .name = "frame",
                                .frames = frames,
                                .per_frame = summary->lengths,
                                .p10_ns = summary->p10_ns,
                                .calls_per_frame = {.count = frames, .mean = 1}};
    if (lineup->per_frame && !add_made_row(lineup, run, frame))
        return false;
    tracekit_frame_row sampled = {.subject = TRACEKIT_SUBJECT_FUNCTION,
                                  .name = TK_ALL_FUNCTIONS,
                                  .calls_per_frame.count = frames};
    for (size_t i = 0; i < summary->statistics.count; i++) {
        const tracekit_frame_row *row = &summary->statistics.rows[i];
        if (row->subject == TRACEKIT_SUBJECT_FUNCTION) {
            sampled.per_frame.mean += row->per_frame.mean;
            sampled.calls_per_frame.mean += row->calls_per_frame.mean;
        }
        if (!add_row(lineup, run, row))
            return false;
    }
    return sampled.calls_per_frame.mean == 0 || add_made_row(lineup, run, sampled);
}

static const tracekit_distribution *distribution_of(const tracekit_frame_row *row,
                                                    unsigned measure) {
    return (const tracekit_distribution *)((const char *)row + tk_measures[measure].distribution);
}

static double value_of(const tracekit_frame_row *row, unsigned measure) {
    return row ? *(const double *)((const char *)row + tk_measures[measure].value) : 0;
}

static double mean_of(const struct tk_lineup *lineup, const struct tk_contender *contender,
                      unsigned measure, bool of_new) {
    size_t first = of_new ? lineup->trials.base_count : 0,
           end = of_new ? run_count(lineup) : lineup->trials.base_count;
    double sum = 0;
    for (size_t run = first; run < end; run++)
        sum += value_of(contender->rows[run], measure);
    return sum / (double)(end - first);
}

static double calls_in(const tracekit_frame_row *row) {
    return row ? row->calls_per_frame.mean * (double)row->calls_per_frame.count : 0;
}

/* How far off one run's value may be, relative to it, just for how little the run saw. `by_luck`
 * says that the number of frames with the subject in them differs from run to run. */
static double sampling_noise(const tracekit_frame_row *row, unsigned measure, bool by_luck) {
    const tracekit_distribution *values = distribution_of(row, measure);
    double count = (double)values->count;
    if (row->subject == TRACEKIT_SUBJECT_FUNCTION)
        return 1 / sqrt(TK_MAX(calls_in(row), 1));
    if (measure == TAIL)
        return TK_MAX(1 - values->p95 / values->p99, 0.02) / sqrt(count / 100);
    if (measure == MEAN || measure == SELF_MEAN) {
        /* A long call is in several frames, but is one piece of luck. */
        double occasions = TK_MIN((double)row->frames, TK_MAX(calls_in(row), 1));
        return by_luck ? sqrt(TK_MAX(1 / occasions - 1 / count, 0)) : 0;
    }
    /* The quickest frames show the scatter that is the work's own. */
    double quick = tk_measures[measure].of_self ? row->self_p10_ns : row->p10_ns;
    return TK_MIN(1 - values->p50 / values->p90, 1 - quick / values->p50) / sqrt(count);
}

/* How much of a mean, or of the tail, may be down to a single disturbed frame. */
static double lone_noise(const tracekit_frame_row *row, unsigned measure) {
    const tracekit_distribution *values = distribution_of(row, measure);
    if (measure == TAIL)
        return 1 - values->p50 / values->p99;
    bool is_mean =
        (measure == MEAN || measure == SELF_MEAN) && row->subject != TRACEKIT_SUBJECT_FUNCTION;
    return is_mean ? (values->max - values->p50) / ((double)values->count * values->mean) : 0;
}

static bool appears_by_luck(const struct tk_lineup *lineup, const struct tk_contender *contender) {
    for (size_t run = 0; run < run_count(lineup); run++) {
        const tracekit_frame_row
            *row = contender->rows[run],
            *first =
                contender->rows[run < lineup->trials.base_count ? 0 : lineup->trials.base_count];
        if (!row || !first || row->frames != first->frames)
            return true;
    }
    return run_count(lineup) == 2 && contender->rows[0]->frames != contender->rows[1]->frames;
}

static bool applies(const struct tk_lineup *lineup, const struct tk_contender *contender,
                    unsigned measure) {
    if (!(lineup->per_frame ? tk_measures[measure].per_frame : tk_measures[measure].per_run))
        return false;
    if (contender->subject == TRACEKIT_SUBJECT_FUNCTION)
        return measure == MEAN;
    for (size_t run = 0; run < run_count(lineup); run++)
        if ((measure != MEAN && value_of(contender->rows[run], measure) <= 0) ||
            (measure == TAIL && contender->rows[run]->per_frame.count < 100))
            return false;
    if (measure == TAIL)
        return contender->subject == TRACEKIT_SUBJECT_FRAME;
    return !tk_measures[measure].of_self || contender->self[0] < 0.9 * contender->total[0];
}

static double quick_change(const struct tk_lineup *lineup, const struct tk_contender *contender,
                           bool of_self) {
    double least[2] = {INFINITY, INFINITY};
    for (size_t run = 0; run < run_count(lineup); run++) {
        const tracekit_frame_row *row = contender->rows[run];
        double *side = &least[run >= lineup->trials.base_count];
        *side = fmin(*side, !row ? 0 : of_self ? row->self_per_frame.min : row->per_frame.min);
    }
    unsigned quick = of_self ? SELF_QUICK : QUICK;
    double in_p10 =
        log(mean_of(lineup, contender, quick, true) / mean_of(lineup, contender, quick, false));
    double in_least = log(least[1] / least[0]);
    if (!isfinite(in_p10))
        return NAN;
    return isfinite(in_least) && fabs(in_least) < fabs(in_p10) ? in_least : in_p10;
}

static bool add_trial(struct tk_lineup *lineup, struct tk_contender *contender, unsigned measure,
                      double floor_ns) {
    size_t runs = run_count(lineup);
    struct tk_trial trial = {.values = tk_arena_alloc(&lineup->arena, runs * sizeof *trial.values)};
    if (!trial.values)
        return false;
    bool by_luck = appears_by_luck(lineup, contender);
    for (size_t run = 0; run < runs; run++) {
        const tracekit_frame_row *row = contender->rows[run];
        double value = value_of(row, measure);
        /* A run that lacks it must still have a logarithm. */
        trial.values[run] = log(value > 0 ? value : floor_ns / 10);
        trial.least_noise +=
            pow(value > 0 ? sampling_noise(row, measure, by_luck) : 2, 2) / (double)runs;
        trial.lone_noise += value > 0 ? lone_noise(row, measure) / (double)runs : 0;
    }
    trial.least_noise = TK_MAX(sqrt(trial.least_noise), least_noise);
    trial.quick_change =
        lineup->per_frame ? quick_change(lineup, contender, tk_measures[measure].of_self) : NAN;
    contender->trials[measure] = lineup->trials.list.count + 1;
    return tk_push(&lineup->trials.list, trial);
}

/* Each contender's own time, by its steadiest measure. Samples are noisier than scopes. */
static void choose_gauges(struct tk_lineup *lineup, bool has_scopes) {
    static const unsigned steadiest[] = {SELF_MEDIAN, MEDIAN, SELF_MEAN, MEAN};
    TK_EACH (contender, &lineup->contenders) {
        if (contender->waits ||
            contender->subject != (has_scopes ? TRACEKIT_SUBJECT_SCOPE : TRACEKIT_SUBJECT_FUNCTION))
            continue;
        size_t trial = 0;
        for (size_t i = 0; !trial && i < TK_LENGTH(steadiest); i++)
            trial = contender->trials[steadiest[i]];
        if (trial)
            lineup->trials.list.items[trial - 1].gauges_speed = true;
    }
}

static bool is_seen_enough(const struct tk_lineup *lineup, const struct tk_contender *contender) {
    double samples = 0;
    for (size_t run = 0; run < run_count(lineup); run++)
        samples += calls_in(contender->rows[run]);
    return contender->subject != TRACEKIT_SUBJECT_FUNCTION ||
           samples >= LEAST_SAMPLES_A_RUN * (double)run_count(lineup);
}

static bool add_trials(struct tk_lineup *lineup) {
    double work[TRACEKIT_SUBJECT_FUNCTION + 1] = {0};
    TK_EACH (contender, &lineup->contenders)
        if (!contender->waits && strcmp(contender->name, TK_ALL_FUNCTIONS) != 0)
            work[contender->subject] += contender->self[0];
    TK_EACH (contender, &lineup->contenders) {
        double floor_ns = contender->subject == TRACEKIT_SUBJECT_FRAME
                              ? 1
                              : TK_MAX(least_share * work[contender->subject], least_ns);
        contender->matters = TK_MAX(contender->total[0], contender->total[1]) >= floor_ns &&
                             is_seen_enough(lineup, contender);
        if (!contender->matters || contender->total[0] <= 0 || contender->total[1] <= 0)
            continue;

        for (unsigned measure = 0; measure < TK_MEASURE_COUNT; measure++)
            if (applies(lineup, contender, measure) &&
                (measure == CALL_MEDIAN ||
                 TK_MAX(mean_of(lineup, contender, measure, false),
                        mean_of(lineup, contender, measure, true)) >= floor_ns) &&
                !add_trial(lineup, contender, measure, floor_ns))
                return false;
    }
    choose_gauges(lineup, work[TRACEKIT_SUBJECT_SCOPE] > 0);
    return true;
}

bool tk_line_up(struct tk_lineup *lineup, struct tk_run_summary *const *summaries) {
    for (size_t run = 0; run < run_count(lineup); run++)
        if (!add_run(lineup, run, summaries[run]))
            return false;
    const struct tk_contender *frame = lineup->per_frame ? lineup->contenders.items : NULL;
    lineup->trials.frames_doubled =
        frame && (frame->total[1] > 2 * frame->total[0] || frame->total[0] > 2 * frame->total[1]);
    return add_trials(lineup);
}

void tk_lineup_free(struct tk_lineup *lineup) {
    tk_array_free(&lineup->trials.list);
    tk_array_free(&lineup->contenders);
    for (size_t i = 0; i < TK_LENGTH(lineup->names); i++)
        tk_interner_free(&lineup->names[i]);
    tk_map_free(&lineup->indexes);
    tk_arena_free(&lineup->arena);
}
