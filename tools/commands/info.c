#include "tools/report/report.h"

#include <time.h>

static const char *const states[] = {[TRACEKIT_STATE_COMPLETE] = "complete",
                                     [TRACEKIT_STATE_RUNNING] = "running",
                                     [TRACEKIT_STATE_RECOVERED] = "recovered",
                                     [TRACEKIT_STATE_CUT] = "cut"};

static void add_fact(struct table *table, const char *title, const char *value) {
    table_text(table, title);
    table_text(table, value);
}

/* Writes the numbers to the JSON, or with a table to that. */
static void add_numbers(const struct report *report, struct table *table) {
    const tracekit_info *info = report->info;
    const tracekit_totals *totals = report->totals;
    const struct {
        const char *key, *title;
        uint64_t value;
        struct tk_short_text (*text)(double);
    } numbers[] = {
        {"begin_ns", NULL, totals->begin_ns, NULL},
        {"end_ns", NULL, totals->end_ns, NULL},
        {"duration_ns", "Length", totals->end_ns - totals->begin_ns, tk_duration_text},
        {"file_bytes", "File size", info->file_bytes, tk_size_text},
        {"chunks", "Chunks", info->chunks, NULL},
        {"scopes", "Scopes", totals->scopes, NULL},
        {"samples", "Samples", totals->samples, NULL},
        {"sampled_ns", "Sampled time", totals->sampled_ns, tk_duration_text},
        {"counter_values", "Counter values", totals->counter_values, NULL},
        {"messages", "Messages", totals->messages, NULL},
        {"lost_events", "Lost events", totals->lost_events, NULL},
        {"lost_samples", "Lost samples", totals->lost_samples, NULL},
        {"lost_sample_ns", NULL, totals->lost_sample_ns, NULL},
        {"cut_stacks", NULL, totals->cut_stacks, NULL},
        {"stalls", NULL, totals->stalls, NULL},
        {"stall_ns", NULL, totals->stall_ns, NULL},
        {"unbalanced_ends", NULL, totals->unbalanced_ends, NULL},
        {"skipped_bytes", NULL, info->skipped_bytes, NULL},
        {"damaged_sections", NULL, totals->damaged_sections, NULL},
        {"pid", NULL, info->pid, NULL},
        {"start_unix_ns", NULL, info->start_unix_ns, NULL},
    };
    for (size_t i = 0; i < TK_LENGTH(numbers); i++) {
        uint64_t value = numbers[i].value;
        if (!table)
            tk_json_unsigned(&report->call->json, numbers[i].key, value);
        else if (numbers[i].title)
            add_fact(
                table, numbers[i].title,
                (numbers[i].text ? numbers[i].text((double)value) : tk_count_text(value)).text);
    }
}

static bool is_limit(const tracekit_property *property) {
    return strncmp(property->key, "limit.", strlen("limit.")) == 0;
}

static void print_facts(struct report *report) {
    static const struct column columns[] = {{NULL, ""}, {NULL, ""}, {0}};
    const tracekit_info *info = report->info;
    char started[64] = "";
    struct tm local;
    if (localtime_r(&(time_t){(time_t)(info->start_unix_ns / 1000000000)}, &local))
        strftime(started, sizeof started, "%F %T %z", &local);
    print_heading("%s", report->call->path);
    print_sentence("%s", info->state_text);
    struct table table = section_table(report, columns, SIZE_MAX);
    add_fact(&table, "Started", started);
    table_text(&table, "Process");
    table_format(&table, "%u", info->pid);
    add_numbers(report, &table);
    for (size_t i = 0; i < info->property_count; i++)
        if (!is_limit(&info->properties[i]))
            add_fact(&table, info->properties[i].key, info->properties[i].value);
    table_end(&table);
}

/* A titled table in text, where an empty one is left out; in JSON, a list under `key`. */
static struct table begin_list(struct report *report, const char *key, const char *title,
                               const struct column *columns, size_t count) {
    if (report->call->format == OUTPUT_JSON)
        return table_begin(report->call, key, columns);
    if (count)
        print_heading("%s", title);
    struct table table = section_table(report, columns, report->call->limit);
    table.silent_limit = false;
    return table;
}

static void end_list(struct table *table) {
    if (table->rows || table->call->format == OUTPUT_JSON)
        table_end(table);
}

static void list_threads(struct report *report) {
    static const struct column columns[] = {{"id", NULL},         {"name", "Name"},
                                            {"tid", "System id"}, {"begin_ns", "Began"},
                                            {"end_ns", "Ended"},  {0}};
    const tracekit_info *info = report->info;
    struct table table = begin_list(report, "threads", "Threads", columns, info->thread_count);
    for (size_t i = 0; i < info->thread_count; i++) {
        const tracekit_thread *thread = &info->threads[i];
        table_id(&table, thread->id);
        table_text(&table, thread->name);
        table_id(&table, thread->tid);
        table_duration(&table, (double)thread->begin_ns);
        table_duration(&table, thread->end_ns ? (double)thread->end_ns : __builtin_nan(""));
    }
    end_list(&table);
}

static void list_frame_sets(struct report *report) {
    static const struct column columns[] = {
        {"name", "Name"}, {"frames", "Frames"}, {"first", "First"}, {"last", "Last"}, {0}};
    struct call *call = report->call;
    const tracekit_frame_sets *sets =
        answered(report, tracekit_get_frame_sets(call->profile, &call->error));
    size_t count = sets ? sets->count : 0;
    struct table table = begin_list(report, "frame_sets", "Frame sets", columns, count);
    for (size_t i = 0; i < count; i++) {
        table_text(&table, sets->sets[i].name);
        table_count(&table, sets->sets[i].frame_count);
        table_id(&table, sets->sets[i].first_frame);
        table_id(&table, sets->sets[i].last_frame);
    }
    end_list(&table);
    tracekit_release(sets);
}

static void add_site(struct table *table, const tracekit_site *site) {
    table_text(table, site->name);
    table_text(table, site->file);
    table_id(table, site->line);
}

static void list_open_scopes(struct report *report) {
    static const struct column columns[] = {{"thread", "Thread"},  {"thread_id", NULL},
                                            {"fiber", "Fiber"},    {"suspended", NULL},
                                            {"depth", "Depth"},    {"name", "Scope"},
                                            {"file", "File"},      {"line", "Line"},
                                            {"begin_ns", "Since"}, {0}};
    const tracekit_open_scopes *open = ASK(report, tracekit_get_open_scopes);
    size_t count = open ? open->count : 0;
    struct table table = begin_list(report, "open_scopes", "Open at the end", columns, count);
    for (size_t i = 0; i < count; i++) {
        const tracekit_open_scope *scope = &open->scopes[i];
        table_text(&table, scope->thread_name);
        table_id(&table, scope->thread);
        if (scope->on_fiber)
            table_text(&table, scope->fiber_name);
        else
            table_none(&table);
        table_bool(&table, scope->suspended);
        table_id(&table, scope->depth);
        add_site(&table, &scope->site);
        table_duration(&table, (double)scope->begin_ns);
    }
    end_list(&table);
    tracekit_release(open);
}

static void write_caveats(struct report *report) {
    static const struct column imbalance_columns[] = {
        {"missing_end", NULL}, {"name", NULL},     {"file", NULL},   {"line", NULL},
        {"count", NULL},       {"first_ns", NULL}, {"thread", NULL}, {0}};
    static const struct column gap_columns[] = {{"begin_ns", NULL}, {"end_ns", NULL}, {0}};
    const tracekit_info *info = report->info;
    struct table table = table_begin(report->call, "imbalances", imbalance_columns);
    for (size_t i = 0; i < report->totals->imbalance_count; i++) {
        const tracekit_imbalance *imbalance = &report->totals->imbalances[i];
        table_bool(&table, imbalance->missing_end);
        add_site(&table, &imbalance->site);
        table_count(&table, imbalance->count);
        table_count(&table, imbalance->first_ns);
        table_text(&table, thread_name(info, imbalance->thread));
    }
    table_end(&table);
    table = table_begin(report->call, "gaps", gap_columns);
    for (size_t i = 0; i < info->gap_count; i++) {
        table_count(&table, info->gaps[i].begin_ns);
        table_count(&table, info->gaps[i].end_ns);
    }
    table_end(&table);
    tk_json_array(&report->call->json, "limits");
    for (size_t i = 0; i < info->limit_count; i++)
        tk_json_string(&report->call->json, NULL, info->limits[i]);
    tk_json_end_array(&report->call->json);
}

static void write_facts(struct report *report) {
    const tracekit_info *info = report->info;
    struct tk_json *json = &report->call->json;
    tk_json_bool(json, "complete", report->totals->complete);
    tk_json_string(json, "state", states[info->state]);
    tk_json_bool(json, "flight_recorder", info->flight_recorder);
    add_numbers(report, NULL);
    tk_json_object(json, "properties");
    for (size_t i = 0; i < info->property_count; i++)
        if (!is_limit(&info->properties[i]))
            tk_json_string(json, info->properties[i].key, info->properties[i].value);
    tk_json_end_object(json);
}

static int run(struct call *call) {
    struct report report;
    if (!report_open(&report, call))
        return report_close(&report);
    bool is_json = call->format == OUTPUT_JSON;
    if (is_json)
        tk_json_object(&call->json, NULL);
    (is_json ? write_facts : print_facts)(&report);
    list_threads(&report);
    list_frame_sets(&report);
    list_open_scopes(&report);
    (is_json ? write_caveats : report_caveats)(&report);
    if (is_json)
        tk_json_end_object(&call->json);
    return report_close(&report);
}

COMMAND(.name = "info", .summary = "Show what a profile holds, and how far to trust it",
        .description =
            "It checks the whole file, counts the events and what was lost, and lists the threads, "
            "the sets of frames and the scopes that were open at the end.\n"
            "In JSON, \"state\" is complete, running, recovered (the process died, and all that it "
            "recorded is here) or cut (the end is missing). \"complete\" is true when the state is "
            "complete and nothing is damaged.",
        .traits = READS_PROFILE | TAKES_QUERY | PRINTS_JSON | TAKES_LIMIT, .text_limit = 100,
        .run = run)
