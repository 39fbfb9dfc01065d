#include "tools/output/comparison.h"

#include "tools/output/quantities.h"

/* The frame's own row is always of interest. */
static bool is_listed(const tracekit_change *change, bool all) {
    return all || change->verdict != TRACEKIT_UNCHANGED ||
           change->subject == TRACEKIT_SUBJECT_FRAME;
}

static bool is_on_both_sides(const tracekit_change *change) {
    return change->verdict != TRACEKIT_ADDED && change->verdict != TRACEKIT_REMOVED;
}

static struct tk_short_text change_text(const tracekit_change *change) {
    struct tk_short_text text = {""};
    if (is_on_both_sides(change))
        snprintf(text.text, sizeof text.text, "%s%.24s", change->change > 0 ? "+" : "",
                 tk_share_text(change->change, 1).text);
    return text;
}

/* "No regression" means little if the frame itself could have grown unseen. */
static void print_blind_spot(const tracekit_comparison *comparison) {
    for (size_t i = 0; i < comparison->change_count; i++) {
        const tracekit_change *change = &comparison->changes[i];
        if (change->subject == TRACEKIT_SUBJECT_FRAME && change->verdict == TRACEKIT_UNCHANGED &&
            change->change > comparison->threshold) {
            print_part(
                " Inconclusive: frames took %s longer, but these runs can show only a change over %s.",
                tk_share_text(change->change, 1).text, tk_share_text(change->noise, 1).text);
            return;
        }
    }
}

static void print_verdict(const tracekit_comparison *comparison, const char *emphasis) {
    size_t slower = 0, broken = 0;
    for (size_t i = 0; i < comparison->change_count; i++)
        slower += comparison->changes[i].verdict == TRACEKIT_SLOWER;
    for (size_t i = 0; i < comparison->budget_count; i++)
        broken += !comparison->budgets[i].met;
    print_part("%s%s%s", emphasis, comparison->regressed ? "Regression." : "No regression.",
               emphasis);
    if (comparison->base_runs && slower)
        print_part(" %zu slower,", slower);
    else if (comparison->base_runs)
        print_part(" Nothing is slower by %s and more than the noise,",
                   tk_share_text(comparison->threshold, 1).text);
    if (comparison->base_runs)
        print_part(" from %zu base run%s and %zu new.", comparison->base_runs,
                   tk_plural(comparison->base_runs), comparison->new_runs);
    if (!comparison->regressed)
        print_blind_spot(comparison);
    if (comparison->budget_count)
        print_part(" %zu of %zu budget%s met.", comparison->budget_count - broken,
                   comparison->budget_count, tk_plural(comparison->budget_count));
    end_line();
}

static void add_change(struct table *table, const tracekit_change *change) {
    table_text(table, tracekit_verdict_name(change->verdict));
    table_text(table, tracekit_subject_name(change->subject));
    table_text(table, change->name);
    table_duration(table, change->base_ns);
    table_duration(table, change->new_ns);
    table_text(table, change_text(change).text);
    if (is_on_both_sides(change)) {
        table_share(table, change->change, 1);
        table_share(table, change->noise, 1);
    } else {
        table_none(table);
        table_none(table);
    }
    table_text(table, change->measure);
    table_real(table, change->base_calls);
    table_real(table, change->new_calls);
}

static void print_changes(struct call *call, const tracekit_comparison *comparison, bool all) {
    static const struct column columns[] = {
        {"verdict", "Verdict"}, {"subject", "Kind"},  {"name", "Name"},    {"base_ns", "Base"},
        {"new_ns", "New"},      {NULL, "Change"},     {"change", NULL},    {"noise", "Noise"},
        {"measure", "Measure"}, {"base_calls", NULL}, {"new_calls", NULL}, {0}};
    struct table table = table_begin(call, "changes", columns);
    for (size_t i = 0; i < comparison->change_count; i++)
        if (is_listed(&comparison->changes[i], all))
            add_change(&table, &comparison->changes[i]);
    table_end(&table);
}

static void print_budgets(struct call *call, const tracekit_comparison *comparison) {
    static const struct column columns[] = {{"budget", "Budget"}, {"unit", NULL}, {"limit", NULL},
                                            {"value", "Value"},   {"met", "Met"}, {0}};
    struct table table = table_begin(call, "budgets", columns);
    table.limit = SIZE_MAX;
    for (size_t i = 0; i < comparison->budget_count; i++) {
        const tracekit_budget_result *budget = &comparison->budgets[i];
        table_text(&table, budget->budget);
        table_text(&table, unit_name(budget->unit));
        table_quantity(&table, budget->limit, budget->unit);
        table_quantity(&table, budget->value, budget->unit);
        table_bool(&table, budget->met);
    }
    table_end(&table);
}

static bool lists_any(const tracekit_comparison *comparison, bool all) {
    for (size_t i = 0; i < comparison->change_count; i++)
        if (is_listed(&comparison->changes[i], all))
            return true;
    return false;
}

static void print_notes(const tracekit_comparison *comparison) {
    for (size_t i = 0; i < comparison->note_count; i++) {
        if (!i)
            end_line();
        print_line("%s", comparison->notes[i]);
    }
}

static void print_text(struct call *call, const tracekit_comparison *comparison, bool all) {
    print_verdict(comparison, "");
    if (lists_any(comparison, all)) {
        end_line();
        print_changes(call, comparison, all);
    }
    if (comparison->budget_count) {
        end_line();
        print_budgets(call, comparison);
    }
    print_notes(comparison);
}

static void print_json(struct call *call, const char *key, const tracekit_comparison *comparison) {
    struct tk_json *json = &call->json;
    tk_json_object(json, key);
    tk_json_bool(json, "regressed", comparison->regressed);
    tk_json_unsigned(json, "base_runs", comparison->base_runs);
    tk_json_unsigned(json, "new_runs", comparison->new_runs);
    tk_json_bool(json, "per_frame", comparison->per_frame);
    tk_json_real(json, "threshold", comparison->threshold);
    print_changes(call, comparison, true);
    print_budgets(call, comparison);
    tk_json_array(json, "notes");
    for (size_t i = 0; i < comparison->note_count; i++)
        tk_json_string(json, NULL, comparison->notes[i]);
    tk_json_end_array(json);
    tk_json_end_object(json);
}

void write_comparison_json(struct tk_json *json, const char *key,
                           const tracekit_comparison *comparison) {
    struct call call = {.format = OUTPUT_JSON, .limit = SIZE_MAX, .json = *json};
    print_json(&call, key, comparison);
    *json = call.json;
}

/* CSV holds one table. What it has no room for goes to standard error. */
static void print_csv(struct call *call, const tracekit_comparison *comparison) {
    if (!comparison->base_runs) {
        print_budgets(call, comparison);
        return;
    }
    print_changes(call, comparison, true);
    for (const tracekit_budget_result *budget = comparison->budgets;
         budget && budget < comparison->budgets + comparison->budget_count; budget++)
        if (!budget->met)
            note("the budget \"%s\" is not met: it is %s", budget->budget,
                 quantity_text(budget->value, budget->unit).text);
    for (size_t i = 0; i < comparison->note_count; i++)
        note("%s", comparison->notes[i]);
}

void print_comparison(struct call *call, const tracekit_comparison *comparison, bool all) {
    if (call->format == OUTPUT_JSON)
        print_json(call, NULL, comparison);
    else if (call->format == OUTPUT_CSV)
        print_csv(call, comparison);
    else
        print_text(call, comparison, all);
}

/* A name stays text: nothing in it becomes a cell, a link, a mention or HTML. */
static void print_markdown_text(const char *text) {
    struct tk_buffer plain = {0}, escaped = {0};
    tk_put_text(&plain, text, TK_TEXT_TERMINAL);
    TK_EACH (byte, &plain) {
        if (strchr("<>&@", *byte))
            tk_put_format(&escaped, "&#%d;", *byte);
        else
            tk_put_format(&escaped, "%s%c", strchr("\\`*_[]|~#!$:", *byte) ? "\\" : "", *byte);
    }
    need_memory(!plain.failed && !escaped.failed);
    print_buffer(&escaped);
    tk_array_free(&plain);
    tk_array_free(&escaped);
}

static void print_markdown_changes(const tracekit_comparison *comparison, size_t limit, bool all) {
    end_line();
    print_line("| Verdict | Kind | Name | Base | New | Change | Noise | Measure |");
    print_line("|---|---|---|--:|--:|--:|--:|---|");
    size_t rows = 0;
    for (const tracekit_change *change = comparison->changes;
         change < comparison->changes + comparison->change_count; change++) {
        if (!is_listed(change, all) || rows++ >= limit)
            continue;
        const char *emphasis = change->verdict == TRACEKIT_SLOWER ? "**" : "";
        print_part("| %s%s%s | %s | ", emphasis, tracekit_verdict_name(change->verdict), emphasis,
                   tracekit_subject_name(change->subject));
        print_markdown_text(change->name);
        print_line(" | %s | %s | %s | %s | %s |", tk_duration_text(change->base_ns).text,
                   tk_duration_text(change->new_ns).text, change_text(change).text,
                   is_on_both_sides(change) ? tk_share_text(change->noise, 1).text : "",
                   change->measure);
    }
    if (rows > limit) {
        end_line();
        print_line("And %zu more.", rows - limit);
    }
}

void print_comparison_markdown(const struct call *call, const tracekit_comparison *comparison,
                               bool all) {
    print_verdict(comparison, "**");
    if (lists_any(comparison, all))
        print_markdown_changes(comparison, call->limit, all);
    for (size_t i = 0; i < comparison->budget_count; i++) {
        const tracekit_budget_result *budget = &comparison->budgets[i];
        if (!i) {
            end_line();
            print_line("| Budget | Value | Met |");
            print_line("|---|--:|---|");
        }
        print_part("| ");
        print_markdown_text(budget->budget);
        print_line(" | %s | %s |", quantity_text(budget->value, budget->unit).text,
                   budget->met ? "yes" : "**no**");
    }
    for (size_t i = 0; i < comparison->note_count; i++) {
        end_line();
        print_markdown_text(comparison->notes[i]);
        end_line();
    }
}
