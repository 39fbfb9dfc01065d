#include "analysis/compare/verdicts.h"

#include "analysis/result.h"

#include <math.h>
#include <string.h>

struct finding {
    tracekit_change change;
    const struct tk_contender *contender;
};

struct findings {
    struct finding *items;
    size_t count, capacity;
};

const char *tracekit_verdict_name(tracekit_verdict verdict) {
    static const char *const names[] = {"unchanged",    "slower", "faster",
                                        "waits longer", "added",  "removed"};
    return (size_t)verdict < TK_LENGTH(names) ? names[verdict] : "";
}

static tracekit_verdict verdict_of(const struct tk_contender *contender,
                                   const struct tk_measure *measure, const struct tk_trial *trial,
                                   double threshold) {
    double difference = trial->new_value - trial->base;
    if (fabs(difference) <= trial->noise || fabs(expm1(difference)) < threshold)
        return TRACEKIT_UNCHANGED;
    /* Self time also changes when a scope inside is added or taken out, and the total does not. */
    double own = contender->self[1] - contender->self[0],
           total = contender->total[1] - contender->total[0];
    if (measure->of_self && contender->subject != TRACEKIT_SUBJECT_FRAME &&
        fabs(total) < fabs(own) / 2)
        return TRACEKIT_UNCHANGED;
    return difference > 0 ? TRACEKIT_SLOWER : TRACEKIT_FASTER;
}

/* A slowdown by any measure outranks the rest; among equals, the first measure is kept. */
static tracekit_change change_of(const struct tk_lineup *lineup,
                                 const struct tk_contender *contender, double threshold) {
    tracekit_change change = {.subject = contender->subject,
                              .measure = lineup->per_frame ? "mean time a frame" : "time a run",
                              .verdict =
                                  contender->total[0] > 0 ? TRACEKIT_REMOVED : TRACEKIT_ADDED,
                              .base_ns = contender->total[0],
                              .new_ns = contender->total[1],
                              .base_calls = contender->calls[0],
                              .new_calls = contender->calls[1]};
    int best = -1;
    for (size_t i = 0; i < TK_MEASURE_COUNT; i++) {
        if (!contender->trials[i])
            continue;
        const struct tk_trial *trial = &lineup->trials.list.items[contender->trials[i] - 1];
        tracekit_verdict verdict = verdict_of(contender, &tk_measures[i], trial, threshold);
        int rank = verdict == TRACEKIT_SLOWER ? 2 : verdict == TRACEKIT_FASTER;
        if (rank <= best)
            continue;
        best = rank;
        change.verdict = verdict;
        change.measure = lineup->per_frame ? tk_measures[i].per_frame : tk_measures[i].per_run;
        change.base_ns = exp(trial->base);
        change.new_ns = exp(trial->new_value);
        change.change = expm1(trial->new_value - trial->base);
        change.noise = expm1(trial->noise);
    }
    return change;
}

/* A wait grows when other work shrinks, or when another thread's grows. It is a regression itself
 * only if no work changed and the frames grew with it. */
static void excuse_waits(const struct tk_lineup *lineup, struct findings *findings) {
    bool work_changed = false;
    TK_EACH (finding, findings)
        work_changed |= finding->change.verdict != TRACEKIT_UNCHANGED &&
                        !finding->contender->waits &&
                        (finding->change.subject == TRACEKIT_SUBJECT_SCOPE ||
                         finding->change.subject == TRACEKIT_SUBJECT_GPU);
    const struct tk_contender *frame = &lineup->contenders.items[0];
    TK_EACH (finding, findings) {
        const struct tk_contender *wait = finding->contender;
        if (wait->waits && finding->change.verdict == TRACEKIT_SLOWER &&
            (work_changed || (lineup->per_frame && frame->total[1] - frame->total[0] <
                                                       (wait->total[1] - wait->total[0]) / 2)))
            finding->change.verdict = TRACEKIT_WAITS_LONGER;
    }
}

static int place_of(const tracekit_change *change) {
    static const int verdicts[] = {
        [TRACEKIT_SLOWER] = 0, [TRACEKIT_ADDED] = 1,   [TRACEKIT_WAITS_LONGER] = 2,
        [TRACEKIT_FASTER] = 3, [TRACEKIT_REMOVED] = 4, [TRACEKIT_UNCHANGED] = 5};
    return verdicts[change->verdict] * 3 + (change->subject == TRACEKIT_SUBJECT_FRAME
                                                ? 2
                                                : change->subject == TRACEKIT_SUBJECT_FUNCTION);
}

static double weight_of(const struct finding *finding) {
    const struct tk_contender *contender = finding->contender;
    if (strcmp(contender->name, TK_ALL_FUNCTIONS) == 0)
        return 0;
    return finding->change.verdict == TRACEKIT_UNCHANGED
               ? contender->total[1]
               : fabs(contender->self[1] - contender->self[0]);
}

static int in_listed_order(const void *left, const void *right) {
    const struct finding *a = left, *b = right;
    if (place_of(&a->change) != place_of(&b->change))
        return TK_COMPARE(place_of(&a->change), place_of(&b->change));
    return weight_of(a) != weight_of(b) ? TK_COMPARE(weight_of(b), weight_of(a))
                                        : TK_COMPARE(a->contender, b->contender);
}

static bool publish(struct findings *findings, tracekit_comparison *comparison) {
    tracekit_change *changes = tk_result_array(comparison, findings->count + 1, sizeof *changes);
    if (!changes)
        return false;
    comparison->changes = changes;
    TK_EACH (finding, findings) {
        const char *name = finding->contender->name;
        finding->change.name = tk_arena_copy(tk_result_arena(comparison), name, strlen(name));
        if (!finding->change.name)
            return false;
        changes[comparison->change_count++] = finding->change;
        comparison->regressed |= finding->change.verdict == TRACEKIT_SLOWER;
    }
    return true;
}

bool tk_give_verdicts(const struct tk_lineup *lineup, tracekit_comparison *comparison) {
    struct findings findings = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < lineup->contenders.count; i++) {
        const struct tk_contender *contender = &lineup->contenders.items[i];
        if (contender->matters)
            ok = tk_push(
                &findings,
                (struct finding){change_of(lineup, contender, comparison->threshold), contender});
    }
    excuse_waits(lineup, &findings);
    tk_sort(&findings, in_listed_order);
    ok = ok && publish(&findings, comparison);
    tk_array_free(&findings);
    return ok;
}
