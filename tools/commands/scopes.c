#include "tools/output/scopes.h"
#include "tools/output/unknown_name.h"
#include "tools/report/report.h"

enum { BINS = 20, LONGEST_BAR = 50 };
enum order { BY_TOTAL, BY_SELF, BY_COUNT, BY_MEAN, BY_P99, BY_MAX, BY_NAME };

static unsigned by, order;
static const char *name;
static bool histogram;

static double sort_value(const tracekit_scope_row *row) {
    const double values[] = {(double)row->total_ns,
                             (double)row->self_ns,
                             (double)row->calls.count,
                             row->calls.mean,
                             row->calls.p99,
                             row->calls.max,
                             0};
    return values[order];
}

static int compare_rows(const void *left, const void *right) {
    const tracekit_scope_row *a = left, *b = right;
    int larger = TK_COMPARE(sort_value(b), sort_value(a));
    return larger ? larger : strcmp(a->name, b->name);
}

static void add_row(struct table *table, const tracekit_scope_row *row) {
    const tracekit_distribution *calls = &row->calls;
    bool text = table->call->format == OUTPUT_TEXT;
    table_text(table, text && !*row->name ? "(no group)" : row->name);
    table_count(table, calls->count);
    table_duration(table, (double)row->total_ns);
    table_duration(table, (double)row->self_ns);
    const double lengths[] = {calls->min,  calls->p50, calls->p99, calls->max,
                              calls->mean, calls->p90, calls->p95};
    for (size_t i = 0; i < TK_LENGTH(lengths); i++)
        table_duration(table, text && !calls->count ? __builtin_nan("") : lengths[i]);
    table_duration(table, (double)row->suspended_ns);
    table_count(table, row->open);
    table_id(table, row->longest_end_ns);
    table_text(table, row->site.group);
    table_text(table, row->site.function);
    table_text(table, row->site.file);
    table_id(table, row->site.line);
    table_place(table, row->site.file, row->site.line, "");
}

static void print_rows(struct call *call, const tracekit_scopes *scopes) {
    bool suspended = false, open = false;
    for (size_t i = 0; i < scopes->count; i++) {
        suspended |= scopes->rows[i].suspended_ns != 0;
        open |= scopes->rows[i].open != 0;
    }
    bool groups = by == TRACEKIT_SCOPES_BY_GROUP;
    const struct column columns[] = {{"name", groups ? "Group" : "Scope"},
                                     {"count", "Calls"},
                                     {"total_ns", "Total"},
                                     {"self_ns", "Self"},
                                     {"min_ns", "Min"},
                                     {"p50_ns", "p50"},
                                     {"p99_ns", "p99"},
                                     {"max_ns", "Max"},
                                     {"mean_ns", "Mean"},
                                     {"p90_ns", NULL},
                                     {"p95_ns", NULL},
                                     {"suspended_ns", suspended ? "Suspended" : NULL},
                                     {"open", open ? "Open" : NULL},
                                     {"longest_end_ns", NULL},
                                     {"group", NULL},
                                     {"function", NULL},
                                     {"file", NULL},
                                     {"line", NULL},
                                     {NULL, groups ? "First place" : "Place"},
                                     {0}};
    struct table table = table_begin(call, NULL, columns);
    for (size_t i = 0; i < scopes->count; i++)
        add_row(&table, &scopes->rows[i]);
    table_end(&table);
}

static void add_bins(struct table *table, const tracekit_scope_row *row) {
    static const char bar[] = "##################################################";
    _Static_assert(sizeof bar == LONGEST_BAR + 1, "the bar is as long as the longest");
    uint64_t most = 1;
    for (size_t i = 0; i < row->bin_count; i++)
        most = TK_MAX(most, row->bins[i].count);
    for (size_t i = 0; i < row->bin_count; i++) {
        const tracekit_bin *bin = &row->bins[i];
        int length =
            (int)((double)bin->count / (double)most * (LONGEST_BAR - 1)) + (bin->count > 0);
        table_text(table, i && table->call->format == OUTPUT_TEXT ? "" : row->name);
        table_duration(table, bin->low);
        table_duration(table, bin->high);
        table_count(table, bin->count);
        table_format(table, "%.*s", length, bar);
    }
}

static void print_histograms(struct call *call, const tracekit_scopes *scopes) {
    static const struct column columns[] = {{"name", "Scope"}, {"low_ns", "From"},
                                            {"high_ns", "To"}, {"count", "Calls"},
                                            {NULL, ""},        {0}};
    struct table table = table_begin(call, NULL, columns);
    table.limit = SIZE_MAX;
    for (size_t i = 0; i < TK_MIN(scopes->count, call->limit); i++)
        add_bins(&table, &scopes->rows[i]);
    table_end(&table);
}

static int print_longest_call(struct call *call) {
    const tracekit_call *longest =
        tracekit_find_call(call->profile, &call->query, name, TRACEKIT_FIND_LONGEST, &call->error);
    if (!longest)
        return fail("%s", call->error.message);
    if (longest->found) {
        print_heading("The longest call");
        print_sentence("It began at %.6f s and ran for %s, of which %s was its own.",
                       (double)longest->begin_ns / 1e9,
                       tk_duration_text((double)longest->running_ns).text,
                       tk_duration_text((double)longest->self_ns).text);
    }
    for (size_t i = 0; i < TK_MIN(longest->attachment_count, call->limit); i++) {
        const tracekit_attachment *attachment = &longest->attachments[i];
        print_sentence("Attached: %s", attachment->is_text ? attachment->text
                                                           : tk_real_text(attachment->value).text);
    }
    tracekit_release(longest);
    return 0;
}

static int print_scopes(struct call *call, tracekit_scopes scopes) {
    if (name && !scopes.count)
        return refuse_name(call, name, false, "scopes");
    if (call->format == OUTPUT_JSON) {
        scopes.count = TK_MIN(scopes.count, call->limit);
        write_scopes_json(&call->json, NULL, &scopes);
    } else if (call->format == OUTPUT_CSV) {
        (histogram ? print_histograms : print_rows)(call, &scopes);
    } else if (!scopes.count) {
        print_line("No scopes. TRACEKIT_SCOPE records them; \"tracekit tree\" shows samples.");
    } else {
        print_rows(call, &scopes);
        if (histogram || name) {
            print_heading("Lengths");
            print_histograms(call, &scopes);
        }
        if (name && by != TRACEKIT_SCOPES_BY_GROUP)
            return print_longest_call(call);
    }
    return 0;
}

static int run(struct call *call) {
    const tracekit_scope_options options = {
        .by = (tracekit_scope_key)by, .name = name, .bins = histogram || name ? BINS : 0};
    const tracekit_scopes *scopes =
        tracekit_get_scopes(call->profile, &call->query, &options, &call->error);
    if (!scopes)
        return fail("%s", call->error.message);
    tracekit_scopes shown = *scopes;
    tracekit_scope_row *sorted = NULL;
    if (order != BY_TOTAL && scopes->count) {
        need_memory((sorted = calloc(scopes->count, sizeof *sorted)));
        shown.rows = memcpy(sorted, scopes->rows, scopes->count * sizeof *sorted);
        qsort(sorted, scopes->count, sizeof *sorted, compare_rows);
    }
    int status = print_scopes(call, shown);
    free(sorted);
    tracekit_release(scopes);
    return status;
}

static const struct command_option options[] = {
    {"by", .choice = &by, .choices = (const char *const[]){"name", "group", "site", NULL},
     .help = "Give a row to each name (the default), each group, or each place in the source."},
    {"sort", .choice = &order,
     .choices = (const char *const[]){"total", "self", "count", "mean", "p99", "max", "name", NULL},
     .help = "Order the rows by this column, largest first. The default is total."},
    {"name", .argument = "NAME", .text = &name,
     .help = "Only this scope or group. Text adds its histogram and its longest call."},
    {"histogram", .flag = &histogram,
     .help = "Add a histogram of each row's lengths. With --csv, the table is of its bars."},
    {0},
};

COMMAND(.name = "scopes", .summary = "Show statistics for each scope",
        .description =
            "Total is the time inside a scope, on all threads; a scope nested in itself counts "
            "once. Self leaves out the scopes inside it. Calls are those that ended, and the "
            "percentiles of their lengths are within 1%. Open counts those still running at the "
            "end, whose time so far is in Total and Self. A length leaves out the time for which "
            "its fiber was Suspended.",
        .options = options,
        .traits = READS_PROFILE | TAKES_QUERY | PRINTS_JSON | PRINTS_CSV | TAKES_LIMIT,
        .text_limit = 100, .run = run)
