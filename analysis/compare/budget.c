#include "analysis/compare/budget.h"

#include "analysis/compare/student.h"
#include "analysis/compare/summary.h"
#include "analysis/result.h"
#include "base/array.h"
#include "base/log.h"

#include <locale.h>
#include <math.h>
#include <string.h>
#include <tracekit/parse.h>

static const char spaces[] = " \t\r\n";

struct budget {
    const char *text, *name, *limit;
    size_t statistic; /* an offset in tracekit_distribution */
    bool per_frame;
    double *values; /* by run */
};

static void trim_end(char *text) {
    for (size_t size = strlen(text); size && strchr(spaces, text[size - 1]);)
        text[--size] = 0;
}

/* Cuts off the last word, if it is one of a list. */
static bool take_last_word(char *text, const char *const *words, unsigned *index) {
    trim_end(text);
    char *word = text + strlen(text);
    while (word > text && !strchr(" \t.:", word[-1]))
        word--;
    if (word == text || !tracekit_parse_choice(word, words, index))
        return false;
    word[-1] = 0;
    return true;
}

static char *unquote(char *name) {
    name += strspn(name, spaces);
    trim_end(name);
    size_t size = strlen(name);
    if (size < 2 || !strchr("\"'", name[0]) || name[size - 1] != name[0])
        return name;
    name[size - 1] = 0;
    return name + 1;
}

/* Names may hold a < too, so it is the last sign that counts. */
static const char *split_at_sign(char *text) {
    char *sign = text + strlen(text);
    while (sign > text && *sign != '<' && *sign != '=' && strncasecmp(sign, " under ", 7) != 0)
        sign--;
    if (sign == text)
        return NULL;
    const char *limit = sign + (*sign == ' ' ? 7 : 1);
    sign[*sign == '=' && sign[-1] == '<' ? -1 : 0] = 0;
    return limit;
}

static bool parse_budget(char *text, struct budget *budget, tracekit_error *error) {
    static const char *const names[] = {"min", "mean", "average", "avg", "max", "median",
                                        "p50", "p90",  "p95",     "p99", NULL};
#define AT(field) offsetof(tracekit_distribution, field)
    static const size_t offsets[] = {AT(min), AT(mean), AT(mean), AT(mean), AT(max),
                                     AT(p50), AT(p50),  AT(p90),  AT(p95),  AT(p99)};
#undef AT
    static const char *const per_frame[] = {"per-frame", "per_frame", NULL};
    unsigned index;
    budget->limit = split_at_sign(text);
    budget->per_frame = take_last_word(text, per_frame, &index);
    if (!budget->limit || !take_last_word(text, names, &index))
        return tk_fail(
            error,
            "\"%s\" is not a budget; write one like \"frame p99 < 16.6ms\", with min, mean, max, p50, p90, p95 or p99",
            budget->text);
    budget->statistic = offsets[index];
    budget->per_frame |= take_last_word(text, per_frame, &index);
    budget->name = unquote(text);
    return true;
}

/* Rows are in order of subject, so a scope wins over a counter of its name. */
static const tracekit_distribution *find_values(const struct tk_run_summary *summary,
                                                bool has_frames, const struct budget *budget,
                                                tracekit_series_unit *unit) {
    *unit = TRACEKIT_UNIT_NS;
    if (has_frames && (strcasecmp(budget->name, "frame") == 0 ||
                       strcmp(budget->name, summary->statistics.frames.set) == 0))
        return &summary->lengths;
    for (size_t i = 0; i < summary->statistics.count; i++) {
        const tracekit_frame_row *row = &summary->statistics.rows[i];
        if (strcmp(row->name, budget->name) != 0)
            continue;
        if (row->subject == TRACEKIT_SUBJECT_COUNTER)
            *unit = row->type == TRACEKIT_VALUES_BYTES ? TRACEKIT_UNIT_BYTES : TRACEKIT_UNIT_NUMBER;
        return budget->per_frame || row->subject == TRACEKIT_SUBJECT_FUNCTION ? &row->per_frame
                                                                              : &row->per_call;
    }
    return NULL;
}

static bool parse_number(const char *text, double *number) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return false;
    char *end;
    *number = strtod_l(text, &end, plain);
    freelocale(plain);
    return end > text && !end[strspn(end, spaces)] && isfinite(*number);
}

static bool parse_limit(const struct budget *budget, tracekit_budget_result *result,
                        tracekit_error *error) {
    static const char *const kinds[] = {[TRACEKIT_UNIT_NS] = "a time, such as 2.5ms",
                                        [TRACEKIT_UNIT_NUMBER] = "a number",
                                        [TRACEKIT_UNIT_BYTES] = "a size, such as 64M"};
    uint64_t whole = 0;
    bool ok = result->unit == TRACEKIT_UNIT_NS      ? tracekit_parse_duration(budget->limit, &whole)
              : result->unit == TRACEKIT_UNIT_BYTES ? tracekit_parse_size(budget->limit, &whole)
                                                    : false;
    result->limit = (double)whole;
    if (result->unit == TRACEKIT_UNIT_NUMBER)
        ok = parse_number(budget->limit, &result->limit);
    return ok ||
           tk_fail(error, "the budget \"%s\" must end in %s", budget->text, kinds[result->unit]);
}

static bool measure_run(const tracekit_run *run, size_t index, const struct budget *budgets,
                        tracekit_budget_result *results, size_t count, tracekit_error *error) {
    bool has_frames = false;
    struct tk_run_summary *summary = tk_run_has_frames(run, &has_frames, error)
                                         ? tk_summarise_run(run, has_frames, false, error)
                                         : NULL;
    bool ok = summary;
    for (size_t i = 0; ok && i < count; i++) {
        const struct budget *budget = &budgets[i];
        const tracekit_distribution *values =
            find_values(summary, has_frames, budget, &results[i].unit);
        if (!has_frames &&
            (budget->per_frame || (!values && strcasecmp(budget->name, "frame") == 0)))
            ok = tk_fail(error, "the budget \"%s\" needs frames, and %s has none", budget->text,
                         tk_run_name(run));
        else if (!values || !values->count)
            ok = tk_fail(
                error,
                "the budget \"%s\" is for \"%s\", which %s does not have; see `tracekit frames` for its names",
                budget->text, budget->name, tk_run_name(run));
        else
            memcpy(&budget->values[index], (const char *)values + budget->statistic,
                   sizeof(double));
    }
    tracekit_release(summary);
    return ok;
}

bool tk_check_budgets(const tracekit_run *runs, size_t run_count,
                      const tracekit_compare_options *options, tracekit_comparison *comparison,
                      tracekit_error *error) {
    size_t count = options->budget_count;
    if (!count)
        return true;
    struct tk_arena *arena = tk_result_arena(comparison);
    struct budget *budgets = tk_result_array(comparison, count, sizeof *budgets);
    tracekit_budget_result *results = tk_result_array(comparison, count, sizeof *results);
    if (!budgets || !results)
        return false;
    for (size_t i = 0; i < count; i++) {
        char *pieces = tk_arena_format(arena, "%s", options->budgets[i]);
        results[i].budget = budgets[i].text = tk_arena_format(arena, "%s", options->budgets[i]);
        budgets[i].values = tk_result_array(comparison, run_count, sizeof(double));
        if (!pieces || !budgets[i].text || !budgets[i].values ||
            !parse_budget(pieces, &budgets[i], error))
            return false;
    }
    for (size_t run = 0; run < run_count; run++)
        if (!measure_run(&runs[run], run, budgets, results, count, error))
            return false;
    for (size_t i = 0; i < count; i++) {
        if (!parse_limit(&budgets[i], &results[i], error))
            return false;
        results[i].value = tk_median(budgets[i].values, run_count);
        results[i].met = results[i].value <= results[i].limit;
        comparison->regressed |= !results[i].met;
    }
    comparison->budgets = results;
    comparison->budget_count = count;
    return true;
}
