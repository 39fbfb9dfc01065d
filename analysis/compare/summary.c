#include "analysis/compare/summary.h"

#include "analysis/frames/coverage.h"
#include "analysis/frames/statistics.h"
#include "base/log.h"

static int ascending(const void *a, const void *b) {
    return TK_COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static double nearest_rank(const uint64_t *sorted, size_t count, unsigned percent) {
    size_t rank = (count * percent + 99) / 100;
    return (double)sorted[rank - 1];
}

/* A histogram's 1% is too much here: a budget of 16.7 ms is 0.2% above a refresh at 60 Hz. */
static bool measure_lengths(const struct tk_frames *frames, struct tk_run_summary *summary) {
    size_t count = frames->count;
    uint64_t *sorted = malloc(count * sizeof *sorted), total = 0;
    if (!sorted)
        return false;
    for (size_t i = 0; i < count; i++)
        total += sorted[i] = tk_frame_length(&frames->items[i]);
    qsort(sorted, count, sizeof *sorted, ascending);
    summary->p10_ns = nearest_rank(sorted, count, 10);
    summary->lengths = (tracekit_distribution){.count = count,
                                               .min = (double)sorted[0],
                                               .mean = (double)total / (double)count,
                                               .max = (double)sorted[count - 1],
                                               .p50 = nearest_rank(sorted, count, 50),
                                               .p90 = nearest_rank(sorted, count, 90),
                                               .p95 = nearest_rank(sorted, count, 95),
                                               .p99 = nearest_rank(sorted, count, 99)};
    free(sorted);
    return true;
}

static bool fill_summary(const struct tk_selection *selection, bool per_frame, bool for_trials,
                         struct tk_run_summary *summary) {
    tracekit_frame whole = {.number = 1};
    struct tk_frames frames = {"", &whole, 1};
    tk_selected_range(selection, &whole.begin_ns, &whole.end_ns);
    if (whole.begin_ns >= whole.end_ns)
        return tk_fail(selection->error, "nothing was recorded in the range to compare");
    if (per_frame && (!tk_fair_frames(selection, &frames, &summary->statistics.frames) ||
                      !tk_need_frames(selection, &frames)))
        return false;
    struct tk_row_choice choice = {.subjects = ~0u, .per_call = true};
    if (for_trials)
        choice = (struct tk_row_choice){.subjects = ~(TK_SUBJECT_BIT(TRACEKIT_SUBJECT_GROUP) |
                                                      TK_SUBJECT_BIT(TRACEKIT_SUBJECT_COUNTER)),
                                        .per_call = !per_frame,
                                        .without_waits = true};
    if (!measure_lengths(&frames, summary) ||
        !tk_fill_frame_rows(selection, &frames, choice, &summary->statistics))
        return false;
    summary->incomplete = selection->store->state != TK_STORE_COMPLETE ||
                          selection->store->skipped_bytes ||
                          tk_store_damaged_sections(selection->store);
    return true;
}

struct tk_run_summary *tk_summarise_run(const tracekit_run *run, bool per_frame, bool for_trials,
                                        tracekit_error *error) {
    struct tk_selection selection;
    struct tk_run_summary *summary = NULL;
    tracekit_error reason;
    if (tk_select(&selection, run->profile, run->query, &reason)) {
        summary = tk_result_new(sizeof *summary);
        summary = tk_answer(&selection, summary,
                            summary && fill_summary(&selection, per_frame, for_trials, summary));
    }
    if (!summary)
        tk_fail(error, "%s: %s", tk_run_name(run), reason.message);
    return summary;
}

bool tk_run_has_frames(const tracekit_run *run, bool *has_frames, tracekit_error *error) {
    tracekit_error reason;
    const tracekit_frame_sets *sets = tracekit_get_frame_sets(run->profile, &reason);
    if (!sets)
        return tk_fail(error, "%s: %s", tk_run_name(run), reason.message);
    *has_frames = sets->count && sets->sets[0].frame_count;
    tracekit_release(sets);
    return true;
}
