#include "analysis/compare/budget.h"
#include "analysis/compare/verdicts.h"
#include "analysis/result.h"
#include "base/log.h"

#include <string.h>

static const double default_threshold = 0.05;

struct comparer {
    TK_ARRAY(tracekit_run) runs; /* the base's, then the new ones */
    TK_ARRAY(struct tk_run_summary *) summaries;
    struct tk_lineup lineup;
    TK_ARRAY(const char *) notes;
    tracekit_comparison *result;
    tracekit_error *error;
};

#define ADD_NOTE(comparer, ...) \
    add_note(comparer, tk_arena_format(tk_result_arena((comparer)->result), __VA_ARGS__))

static bool add_note(struct comparer *comparer, const char *note) {
    return note && tk_push(&comparer->notes, note);
}

/* Whole runs and frames cannot be set against each other. */
static bool agree_on_frames(struct comparer *comparer) {
    const tracekit_run *examples[2] = {NULL, NULL};
    TK_EACH (run, &comparer->runs) {
        bool has_frames;
        if (!tk_run_has_frames(run, &has_frames, comparer->error))
            return false;
        examples[has_frames] = run;
    }
    comparer->result->per_frame = comparer->lineup.per_frame = !examples[false];
    return !examples[false] || !examples[true] ||
           tk_fail(comparer->error,
                   "%s has frames and %s has none, so they are not runs of the same work",
                   tk_run_name(examples[true]), tk_run_name(examples[false]));
}

static bool summarise_runs(struct comparer *comparer) {
    if (!tk_reserve(&comparer->summaries, comparer->runs.count))
        return false;
    TK_EACH (run, &comparer->runs) {
        struct tk_run_summary *summary =
            tk_summarise_run(run, comparer->lineup.per_frame, true, comparer->error);
        if (!summary)
            return false;
        comparer->summaries.items[comparer->summaries.count++] = summary;
        if (summary->incomplete &&
            !ADD_NOTE(comparer, "%s is unfinished or damaged; what it holds was compared.",
                      tk_run_name(run)))
            return false;
    }
    return true;
}

/* How much of the time in one run's scopes, or functions, is in those that another has too. */
struct likeness {
    double own[2], shared[2];
};

static struct likeness likeness_of(const struct tk_lineup *lineup, bool of_functions,
                                   const size_t runs[2]) {
    struct likeness likeness = {0};
    for (size_t i = 0; i < lineup->contenders.count; i++) {
        const struct tk_contender *contender = &lineup->contenders.items[i];
        if (contender->subject == TRACEKIT_SUBJECT_FRAME ||
            (contender->subject == TRACEKIT_SUBJECT_FUNCTION) != of_functions ||
            strcmp(contender->name, TK_ALL_FUNCTIONS) == 0)
            continue;
        for (size_t side = 0; side < 2; side++) {
            const tracekit_frame_row *row = contender->rows[runs[side]];
            likeness.own[side] += row ? row->per_frame.mean + 1 : 0;
            likeness.shared[side] +=
                row && contender->rows[runs[!side]] ? row->per_frame.mean + 1 : 0;
        }
    }
    return likeness;
}

/* Any two programs share some of the C library, so a few functions in common are not enough. */
static bool are_alike(const struct tk_lineup *lineup, const size_t runs[2]) {
    struct likeness scopes = likeness_of(lineup, false, runs),
                    functions = likeness_of(lineup, true, runs);
    if (scopes.own[0] > 0 && scopes.own[1] > 0)
        return scopes.shared[0] > 0;
    if (functions.own[0] > 0 && functions.own[1] > 0)
        return functions.shared[0] > 0.1 * functions.own[0] &&
               functions.shared[1] > 0.1 * functions.own[1];
    return lineup->per_frame && scopes.own[0] + scopes.own[1] == 0;
}

static bool check_likeness(struct comparer *comparer) {
    for (size_t run = 1; run < comparer->runs.count; run++)
        if (!are_alike(&comparer->lineup, (size_t[]){0, run}))
            return tk_fail(
                comparer->error,
                "%s and %s have nothing in common: compare runs of one program, with scopes, samples or frames",
                tk_run_name(&comparer->runs.items[0]), tk_run_name(&comparer->runs.items[run]));
    return comparer->lineup.trials.list.count ||
           tk_fail(comparer->error,
                   "what the profiles have in common took too little time to compare");
}

static bool add_closing_notes(struct comparer *comparer) {
    const struct tk_trials *trials = &comparer->lineup.trials;
    for (size_t side = 0; side < 2; side++)
        if (trials->disturbed[side] != SIZE_MAX &&
            !ADD_NOTE(
                comparer,
                "%s was much slower throughout than the other runs of its side, and was set aside.",
                tk_run_name(&comparer->runs.items[trials->disturbed[side]])))
            return false;
    if (!comparer->lineup.per_frame &&
        !add_note(comparer,
                  "There are no frames, so whole runs were compared: each must do the same work."))
        return false;
    if (trials->base_count + trials->new_count == 2)
        return add_note(
            comparer,
            "One run a side cannot show how much runs vary, so only changes of over 20% count. Five a side can find 10%.");
    return TK_MIN(trials->base_count, trials->new_count) >= 4 ||
           add_note(
               comparer,
               "With so few runs, small changes are lost in the noise. Five a side can find 10%.");
}

static bool compare_sides(struct comparer *comparer) {
    return agree_on_frames(comparer) && summarise_runs(comparer) &&
           tk_line_up(&comparer->lineup, comparer->summaries.items) && check_likeness(comparer) &&
           tk_judge_trials(&comparer->lineup.trials) &&
           tk_give_verdicts(&comparer->lineup, comparer->result) && add_closing_notes(comparer);
}

static bool add_runs(struct comparer *comparer, const tracekit_run *runs, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!tk_push(&comparer->runs, runs[i]))
            return false;
    return true;
}

static bool fill_comparison(const tracekit_run *base_runs, const tracekit_run *new_runs,
                            tracekit_comparison *result, tracekit_error *error) {
    struct comparer comparer = {
        .lineup.trials = {.base_count = result->base_runs, .new_count = result->new_runs},
        .result = result,
        .error = error};
    bool ok = add_runs(&comparer, base_runs, result->base_runs) &&
              add_runs(&comparer, new_runs, result->new_runs) && compare_sides(&comparer);
    tk_lineup_free(&comparer.lineup);
    TK_EACH (summary, &comparer.summaries)
        tracekit_release(*summary);
    tk_array_free(&comparer.summaries);
    tk_array_free(&comparer.runs);
    result->notes = comparer.notes.items;
    result->note_count = comparer.notes.count;
    return tk_result_adopt(result, (void *)comparer.notes.items) && ok;
}

static bool check_request(size_t base_count, size_t new_count,
                          const tracekit_compare_options *options, tracekit_error *error) {
    if (!new_count)
        return tk_fail(error, "there is no new profile to compare");
    if (!base_count && !options->budget_count)
        return tk_fail(error, "there is neither a base profile nor a budget to compare with");
    return (options->threshold >= 0 && options->threshold <= 100) ||
           tk_fail(error, "the threshold must be from 0 to 10000%%");
}

const tracekit_comparison *tracekit_compare(const tracekit_run *base_runs, size_t base_count,
                                            const tracekit_run *new_runs, size_t new_count,
                                            const tracekit_compare_options *options,
                                            tracekit_error *error) {
    static const tracekit_compare_options defaults;
    options = options ? options : &defaults;
    if (!check_request(base_count, new_count, options, error))
        return NULL;
    tracekit_error reason = {"out of memory"};
    tracekit_comparison *result = tk_result_new(sizeof *result);
    if (result) {
        *result = (tracekit_comparison){.base_runs = base_count,
                                        .new_runs = new_count,
                                        .threshold = options->threshold > 0 ? options->threshold
                                                                            : default_threshold};
        if (tk_check_budgets(new_runs, new_count, options, result, &reason) &&
            (!base_count || fill_comparison(base_runs, new_runs, result, &reason)))
            return result;
    }
    tracekit_release(result);
    tk_fail(error, "%s", reason.message);
    return NULL;
}
