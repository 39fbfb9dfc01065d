/* Where the time went: frames, hitches, scopes and sampled functions. */
#include "tools/report/report.h"

static void add_frame_set(struct table *table, const tracekit_frame_times *times) {
    const tracekit_distribution *lengths = &times->lengths;
    table_text(table, times->set);
    table_count(table, lengths->count);
    table_format(table, "%10.1f", lengths->mean > 0 ? 1e9 / lengths->mean : 0);
    table_duration(table, lengths->mean);
    table_duration(table, lengths->p50);
    table_duration(table, lengths->p99);
    table_duration(table, lengths->max);
}

/* The sets' frames in the report's range of time. */
static void add_other_sets(struct report *report, struct table *table, const char *shown) {
    struct call *call = report->call;
    const tracekit_frame_sets *sets =
        answered(report, tracekit_get_frame_sets(call->profile, &call->error));
    tracekit_query query = {.begin_ns = call->query.begin_ns, .end_ns = call->query.end_ns};
    for (size_t i = 0; sets && i < sets->count && table->rows < table->limit; i++) {
        query.frame_set = sets->sets[i].name;
        if (strcmp(query.frame_set, shown) == 0)
            continue;
        const tracekit_frame_times *times =
            answered(report, tracekit_get_frame_times(call->profile, &query, &call->error));
        if (times && times->lengths.count)
            add_frame_set(table, times);
        tracekit_release(times);
    }
    tracekit_release(sets);
}

void report_frames(struct report *report) {
    static const struct column columns[] = {
        {NULL, "Set"}, {NULL, "Frames"}, {NULL, "Per second"}, {NULL, "Mean"},
        {NULL, "p50"}, {NULL, "p99"},    {NULL, "Max"},        {0}};
    const tracekit_query *query = &report->call->query;
    const tracekit_frame_times *times = ASK(report, tracekit_get_frame_times);
    if (times && times->lengths.count) {
        print_heading("Frames");
        struct table table = section_table(report, columns, FEW + 1);
        add_frame_set(&table, times);
        if (!query->frame_set && !query->first_frame && !query->last_frames)
            add_other_sets(report, &table, times->set);
        table_end(&table);
        if (times->dropped_frames)
            print_sentence("The flight recorder kept only the lengths of %s of them, so the "
                           "percentiles are estimates.",
                           tk_count_text(times->dropped_frames).text);
    }
    tracekit_release(times);
}

void report_hitches(struct report *report) {
    const tracekit_hitches *hitches =
        ASK(report, tracekit_get_hitches, &(tracekit_hitch_options){.limit = FEW});
    if (hitches && hitches->frames) {
        if (hitches->total > hitches->count)
            print_heading("Hitches: the worst %zu of %s", hitches->count,
                          tk_count_text(hitches->total).text);
        else
            print_heading(hitches->total || hitches->dropped_hitches ? "Hitches" : "No hitches");
        for (size_t i = 0; i < hitches->count; i++)
            print_sentence("%s", hitches->hitches[i].sentence);
        if (hitches->dropped_hitches)
            print_sentence("The flight recorder let go of at least %s more, of up to %s.",
                           tk_count_text(hitches->dropped_hitches).text,
                           tk_duration_text((double)hitches->longest_dropped_ns).text);
    }
    tracekit_release(hitches);
}

static void print_top_heading(const char *title, size_t count, size_t limit) {
    if (count > limit)
        print_heading("%s: the top %zu of %s", title, limit, tk_count_text(count).text);
    else
        print_heading("%s", title);
}

static int more_self_time_first(const void *a, const void *b) {
    const tracekit_scope_row *first = *(const tracekit_scope_row *const *)a,
                             *second = *(const tracekit_scope_row *const *)b;
    return first->self_ns != second->self_ns ? TK_COMPARE(second->self_ns, first->self_ns)
                                             : TK_COMPARE(first, second);
}

static void add_scope(struct table *table, const tracekit_scope_row *row) {
    table_text(table, row->name);
    table_duration(table, (double)row->self_ns);
    table_duration(table, (double)row->total_ns);
    table_count(table, row->calls.count);
    const double lengths[] = {row->calls.p50, row->calls.p99, row->calls.max};
    for (size_t i = 0; i < TK_LENGTH(lengths); i++)
        table_duration(table, row->calls.count ? lengths[i] : __builtin_nan(""));
    table_place(table, row->site.file, row->site.line, "");
}

void report_scopes(struct report *report) {
    static const struct column columns[] = {{NULL, "Scope"}, {NULL, "Self"},  {NULL, "Total"},
                                            {NULL, "Calls"}, {NULL, "p50"},   {NULL, "p99"},
                                            {NULL, "Max"},   {NULL, "Place"}, {0}};
    const tracekit_scopes *scopes =
        report->info->has_scopes ? ASK(report, tracekit_get_scopes, NULL) : NULL;
    TK_ARRAY(const tracekit_scope_row *) rows = {0};
    for (size_t i = 0; scopes && i < scopes->count; i++)
        need_memory(tk_push(&rows, &scopes->rows[i]));
    if (rows.count) {
        tk_sort(&rows, more_self_time_first);
        print_top_heading("Scopes", rows.count, report->call->limit);
        struct table table = section_table(report, columns, report->call->limit);
        for (size_t i = 0; i < TK_MIN(rows.count, table.limit); i++)
            add_scope(&table, rows.items[i]);
        table_end(&table);
    }
    tk_array_free(&rows);
    tracekit_release(scopes);
}

void report_functions(struct report *report) {
    static const struct column columns[] = {{NULL, "Function"},
                                            {NULL, "Self"},
                                            {NULL, "Share"},
                                            {NULL, "Total"},
                                            {NULL, "Share"},
                                            {NULL, "Place"},
                                            {0}};
    tracekit_tree_options options = {
        .shape = {.bottom_up = true, .fold_inlines = true, .max_depth = 1}};
    const tracekit_tree *tree =
        report->totals->samples ? ASK(report, tracekit_get_tree, &options) : NULL;
    size_t count = 0; /* of those with time of their own, which come first */
    while (tree && count < tree->count && tree->nodes[count].self.weight)
        count++;
    if (count) {
        print_top_heading("Sampled functions", count, report->call->limit);
        struct table table = section_table(report, columns, report->call->limit);
        const char *unnamed = NULL;
        for (size_t i = 0; i < TK_MIN(count, table.limit); i++) {
            const tracekit_node *node = &tree->nodes[i];
            table_text(&table, node->label->name);
            table_duration(&table, (double)node->self.weight);
            table_share(&table, (double)node->self.weight, (double)tree->total.weight);
            table_duration(&table, (double)node->total.weight);
            table_share(&table, (double)node->total.weight, (double)tree->total.weight);
            table_place(&table, node->label->file, node->label->line, node->label->module);
            if (!unnamed && strstr(node->label->name, "+0x") && *node->label->module != '[')
                unnamed = last_part(node->label->module);
        }
        table_end(&table);
        /* A game that spends its time in libraries shows only among the callers. */
        bool unfinished = report->info->state != TRACEKIT_STATE_COMPLETE;
        for (size_t i = 0; unfinished && !unnamed && i < tree->count; i++)
            if (tree->nodes[i].label->flags & TRACEKIT_LABEL_UNNAMED &&
                *tree->nodes[i].label->module != '[')
                unnamed = last_part(tree->nodes[i].label->module);
        if (unnamed && *unnamed && unfinished)
            print_sentence(
                "%s has no symbols for some of these. An unfinished profile is named from "
                "the build that ran: if that has been replaced or moved, set "
                "TRACEKIT_SYMBOL_PATH to a folder with it or its debug file.",
                unnamed);
        else if (unnamed && *unnamed)
            print_sentence(
                "%s has no symbols for some of these. Build it with -g, install its debug "
                "package or set TRACEKIT_SYMBOL_PATH, and record again.",
                unnamed);
    }
    tracekit_release(tree);
}
