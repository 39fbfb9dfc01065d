#include "tools/output/frames.h"

#include "tools/output/quantities.h"

#include <math.h>

enum { DEEPEST_INDENT = 40 };

static void write_coverage(struct tk_json *json, const tracekit_frame_coverage *covered) {
    tk_json_object(json, "covered");
    tk_json_unsigned(json, "count", covered->count);
    tk_json_unsigned(json, "first_frame", covered->first_frame);
    tk_json_unsigned(json, "last_frame", covered->last_frame);
    tk_json_end_object(json);
}

static void write_times(struct tk_json *json, const tracekit_frame_times *times,
                        const tracekit_frame_coverage *covered) {
    const tracekit_distribution *lengths = &times->lengths;
    const char *const keys[] = {"min_ns", "mean_ns", "max_ns", "p50_ns",
                                "p90_ns", "p95_ns",  "p99_ns"};
    const double values[] = {lengths->min, lengths->mean, lengths->max, lengths->p50,
                             lengths->p90, lengths->p95,  lengths->p99};
    tk_json_string(json, "set", times->set);
    tk_json_unsigned(json, "count", lengths->count);
    tk_json_unsigned(json, "first_frame", times->first_frame);
    tk_json_unsigned(json, "last_frame", times->last_frame);
    for (size_t i = 0; i < TK_LENGTH(keys); i++)
        tk_json_real(json, keys[i], round(values[i]));
    tk_json_unsigned(json, "longest_frame", times->longest_frame);
    tk_json_unsigned(json, "dropped_frames", times->dropped_frames);
    write_coverage(json, covered);
}

static void print_lengths(const tracekit_frame_times *times) {
    const tracekit_distribution *lengths = &times->lengths;
    if (lengths->count == 1) {
        print_line("Frame %llu took %s.", (unsigned long long)times->first_frame,
                   tk_duration_text(lengths->max).text);
        return;
    }
    print_part("%s frames", tk_count_text(lengths->count).text);
    if (strcmp(times->set, "frame") != 0)
        print_part(" of \"%s\"", times->set);
    print_line(" (%llu to %llu), %s a second", (unsigned long long)times->first_frame,
               (unsigned long long)times->last_frame,
               tk_real_text(round(1e10 / TK_MAX(lengths->mean, 1)) / 10).text);
    print_line("min %s, mean %s, p50 %s, p90 %s, p99 %s, max %s",
               tk_duration_text(lengths->min).text, tk_duration_text(lengths->mean).text,
               tk_duration_text(lengths->p50).text, tk_duration_text(lengths->p90).text,
               tk_duration_text(lengths->p99).text, tk_duration_text(lengths->max).text);
}

void print_frame_times(struct call *call, const tracekit_frame_times *times,
                       const tracekit_frame_coverage *covered) {
    if (call->format == OUTPUT_JSON) {
        write_times(&call->json, times, covered);
        return;
    }
    void (*say)(const char *, ...) = call->format == OUTPUT_TEXT ? print_line : note;
    if (call->format == OUTPUT_TEXT)
        print_lengths(times);
    if (times->dropped_frames && call->format == OUTPUT_TEXT)
        say("The flight recorder kept only a summary of %s of them, so the percentiles are estimates.",
            tk_count_text(times->dropped_frames).text);
    if (covered->count < times->lengths.count)
        say("The tables cover %s frame%s, from %llu to %llu%s.", tk_count_text(covered->count).text,
            tk_plural(covered->count), (unsigned long long)covered->first_frame,
            (unsigned long long)covered->last_frame,
            covered->left_out
                ? "; older ones were kept for being slow, and `tracekit hitches` has them"
                : "");
}

static tracekit_series_unit unit_of(const tracekit_frame_row *row) {
    if (row->subject != TRACEKIT_SUBJECT_COUNTER)
        return TRACEKIT_UNIT_NS;
    return row->type == TRACEKIT_VALUES_BYTES ? TRACEKIT_UNIT_BYTES : TRACEKIT_UNIT_NUMBER;
}

/* Seven cells. */
static void add_distribution(struct table *table, const tracekit_distribution *values,
                             tracekit_series_unit unit) {
    const double cells[] = {values->min, values->mean, values->p50, values->p90,
                            values->p95, values->p99,  values->max};
    for (size_t i = 0; i < TK_LENGTH(cells); i++)
        if (values->count)
            table_quantity(table, cells[i], unit);
        else
            table_none(table);
}

#define KEYS(prefix)                                                                         \
    {prefix "min", NULL}, {prefix "mean", NULL}, {prefix "p50", NULL}, {prefix "p90", NULL}, \
        {prefix "p95", NULL}, {prefix "p99", NULL}, {                                        \
        prefix "max", NULL                                                                   \
    }

static void write_rows(struct call *call, const tracekit_frame_statistics *statistics) {
    static const struct column columns[] = {{"subject", NULL},
                                            {"name", NULL},
                                            {"unit", NULL},
                                            {"frames", NULL},
                                            {"max_frame", NULL},
                                            KEYS("frame_"),
                                            KEYS("self_"),
                                            {"calls", NULL},
                                            {"calls_min", NULL},
                                            {"calls_mean", NULL},
                                            {"calls_max", NULL},
                                            KEYS("call_"),
                                            {0}};
    struct table table = table_begin(call, "statistics", columns);
    for (const tracekit_frame_row *row = statistics->rows;
         row < statistics->rows + statistics->count; row++) {
        table_text(&table, tracekit_subject_name(row->subject));
        table_text(&table, row->name);
        table_text(&table, unit_name(unit_of(row)));
        table_count(&table, row->frames);
        table_id(&table, row->max_frame);
        add_distribution(&table, &row->per_frame, unit_of(row));
        add_distribution(&table, &row->self_per_frame, unit_of(row));
        table_real(&table, round(row->calls_per_frame.mean * (double)row->calls_per_frame.count));
        table_real(&table, row->calls_per_frame.min);
        table_real(&table, row->calls_per_frame.mean);
        table_real(&table, row->calls_per_frame.max);
        add_distribution(&table, &row->per_call, unit_of(row));
    }
    table_end(&table);
}

/* The rows of one subject. */
static void print_rows(struct call *call, const tracekit_frame_row *rows, size_t count,
                       bool per_call) {
    static const char *const titles[] = {"",        "Scope",          "Group",
                                         "Counter", "GPU breadcrumb", "Function"};
    bool is_counter = rows->subject == TRACEKIT_SUBJECT_COUNTER,
         is_function = rows->subject == TRACEKIT_SUBJECT_FUNCTION;
    per_call &= !is_function;
    const struct column columns[] = {
        {"", titles[rows->subject]},
        {"", is_counter    ? "Values"
             : is_function ? "Samples"
                           : "Calls"},
        {"", "Min"},
        {"", "Mean"},
        {"", "p50"},
        {"", "p90"},
        {"", NULL},
        {"", "p99"},
        {"", "Max"},
        {"", per_call ? NULL : "in frame"},
        {"", per_call || is_counter || is_function ? NULL : "Mean self"},
        {0}};
    print_heading("%ss, per %s", titles[rows->subject],
                  !per_call    ? "frame"
                  : is_counter ? "value"
                               : "call");
    struct table table = table_begin(call, NULL, columns);
    for (const tracekit_frame_row *row = rows; row < rows + count; row++) {
        table_text(&table, row->name);
        table_real(&table, per_call ? (double)row->per_call.count : row->calls_per_frame.mean);
        add_distribution(&table, per_call ? &row->per_call : &row->per_frame, unit_of(row));
        table_id(&table, row->max_frame);
        table_duration(&table, row->self_per_frame.mean);
    }
    table_end(&table);
}

void print_frame_statistics(struct call *call, const tracekit_frame_statistics *statistics,
                            bool per_call) {
    if (call->format != OUTPUT_TEXT) {
        write_rows(call, statistics);
        return;
    }
    for (size_t first = 0, end = 0; first < statistics->count; first = end) {
        while (end < statistics->count &&
               statistics->rows[end].subject == statistics->rows[first].subject)
            end++;
        print_rows(call, statistics->rows + first, end - first, per_call);
    }
}

static void add_node(struct table *table, const tracekit_frame_node *node, const char *root,
                     double frame_ns) {
    static const char *const kinds[] = {"thread", "queue", "scope", "self"};
    table_text(table, root);
    table_id(table, node->depth);
    table_text(table, kinds[node->kind]);
    table_text(table, node->name);
    table_format(table, "%*s%s%s", 2 * (int)TK_MIN(node->depth, DEEPEST_INDENT), "",
                 node->kind == TRACEKIT_NODE_QUEUE ? "GPU: " : "", node->name);
    table_duration(table, node->mean_ns);
    table_share(table, node->mean_ns, frame_ns);
    if (node->kind == TRACEKIT_NODE_SCOPE)
        table_real(table, node->mean_calls);
    else
        table_none(table);
    table_duration(table, (double)node->max_ns);
    table_id(table, node->max_frame);
    if (node->kind == TRACEKIT_NODE_SCOPE)
        table_count(table, node->max_calls);
    else
        table_none(table);
}

void print_frame_hierarchy(struct call *call, const tracekit_frame_hierarchy *hierarchy) {
    bool one = hierarchy->frames.count == 1;
    const struct column columns[] = {{"thread", NULL},
                                     {"depth", NULL},
                                     {"kind", NULL},
                                     {"name", NULL},
                                     {NULL, "Scope"},
                                     {"mean_ns", one ? "Time" : "Mean"},
                                     {"share", "of frame"},
                                     {"mean_calls", "Calls"},
                                     {"max_ns", one ? NULL : "Max"},
                                     {"max_frame", one ? NULL : "in frame"},
                                     {"max_calls", one ? NULL : "Max calls"},
                                     {0}};
    if (call->format == OUTPUT_TEXT)
        print_heading("Hierarchy");
    struct table table = table_begin(call, "hierarchy", columns);
    const char *root = "";
    for (const tracekit_frame_node *node = hierarchy->nodes;
         node < hierarchy->nodes + hierarchy->count; node++) {
        root = node->depth ? root : node->name;
        add_node(&table, node, root, hierarchy->frames.mean_ns);
    }
    table_end(&table);
}

void write_frame_hierarchy_json(struct tk_json *json, const char *key,
                                const tracekit_frame_hierarchy *hierarchy) {
    struct call call = {.format = OUTPUT_JSON, .limit = SIZE_MAX, .json = *json};
    tk_json_object(&call.json, key);
    write_coverage(&call.json, &hierarchy->frames);
    print_frame_hierarchy(&call, hierarchy);
    tk_json_end_object(&call.json);
    *json = call.json;
}
