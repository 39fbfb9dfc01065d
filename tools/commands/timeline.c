#include "tools/output/timeline.h"
#include "tools/report/report.h"

/* Without --resolution, a part with more events than this is merged to so many steps. */
enum { MOST_IN_TEXT = 60, MOST_IN_DATA = 250000, DATA_STEPS = 2000 };
enum part { SCOPES, FIBERS, SAMPLES, GPU, COUNTERS, NOTES, EVERY_PART };

static const char *const PARTS[] = {"scopes",   "fibers", "samples", "gpu",
                                    "counters", "notes",  "all",     NULL};
static const char *const TITLES[] = {"Scopes", "Fibers", "Samples", "GPU", "Counters", "Notes"};

static unsigned only = EVERY_PART;
static uint64_t resolution, depth;
static bool resolution_given, list, fold_inlines;

struct view {
    struct call *call;
    const tracekit_info *info;
    uint64_t coarse_ns; /* the resolution to try first */
    struct table table; /* the one table of CSV; or the current one of text */
    bool shown;
};

static bool is_text(const struct view *view) {
    return view->call->format == OUTPUT_TEXT;
}

static bool may_be_exact(const struct view *view, uint64_t events) {
    return !resolution_given && events <= (is_text(view) && !list ? MOST_IN_TEXT : MOST_IN_DATA);
}

/* Every part's rows have the same columns, so that they can share a table. */
struct row {
    enum part part;
    const char *lane, *name, *detail;
    uint32_t depth;
    uint64_t begin_ns, end_ns, busy_ns, count;
};

static void begin_table(struct view *view, bool spans) {
    static struct column columns[] = {{"source", NULL},
                                      {"lane", "Lane"},
                                      {NULL, "At (s)"},
                                      {"begin_ns", NULL},
                                      {"end_ns", NULL},
                                      {"busy_ns", NULL},
                                      {"count", "Count"},
                                      {"depth", NULL},
                                      {"name", "Name"},
                                      {"detail", ""},
                                      {0}};
    columns[5].title = spans ? "Busy" : NULL;
    view->table = table_begin(view->call, NULL, columns);
}

static void add_row(struct view *view, struct row row) {
    struct table *table = &view->table;
    table_text(table, PARTS[row.part]);
    table_text(table, row.lane);
    table_format(table, "%.9f", (double)row.begin_ns / 1e9);
    table_id(table, row.begin_ns);
    table_id(table, row.end_ns);
    table_duration(table, (double)row.busy_ns);
    table_count(table, row.count);
    table_id(table, row.depth);
    table_format(table, "%*s%s", is_text(view) ? (int)TK_MIN(row.depth, 40) : 0, "", row.name);
    table_text(table, row.detail);
}

static void begin_part(struct view *view, enum part part) {
    view->shown = true;
    if (is_text(view)) {
        print_heading("%s", TITLES[part]);
        begin_table(view, part < COUNTERS);
    }
}

static void end_part(struct view *view) {
    if (is_text(view))
        table_end(&view->table);
}

static int compare_spans(const void *left, const void *right) {
    const tracekit_span *a = *(const tracekit_span *const *)left,
                        *b = *(const tracekit_span *const *)right;
    return a->begin_ns != b->begin_ns ? TK_COMPARE(a->begin_ns, b->begin_ns) : TK_COMPARE(a, b);
}

static void list_lane(struct view *view, enum part part, const tracekit_timeline *timeline,
                      const tracekit_timeline_lane *lane) {
    TK_ARRAY(const tracekit_span *) spans = {0};
    struct tk_buffer marks = {0};
    for (size_t i = 0; i < lane->span_count; i++)
        need_memory(tk_push(&spans, &lane->spans[i]));
    tk_sort(&spans, compare_spans);
    TK_EACH (entry, &spans) {
        const tracekit_span *span = *entry;
        marks.count = 0;
        put_span_marks(&marks, span, is_text(view));
        add_row(view, (struct row){part, lane->name, span_name(timeline, span),
                                   tk_buffer_text(&marks), span->depth, span->begin_ns,
                                   span->end_ns, span->busy_ns, span->count});
    }
    tk_array_free(&spans);
    tk_array_free(&marks);
}

static const tracekit_timeline *get_timeline(struct call *call, enum part part, uint64_t step) {
    const tracekit_timeline_options options = {.source = (tracekit_timeline_source)part,
                                               .resolution_ns = step,
                                               .max_depth = (uint32_t)TK_MIN(depth, UINT32_MAX),
                                               .fold_inlines = fold_inlines};
    if (part != GPU)
        return tracekit_get_timeline(call->profile, &call->query, &options, &call->error);
    const tracekit_gpu_timeline *gpu =
        tracekit_get_gpu_timeline(call->profile, &call->query, &options, &call->error);
    return gpu ? &gpu->timeline : NULL;
}

static uint64_t count_spans(const tracekit_timeline *timeline) {
    uint64_t count = 0;
    for (size_t lane = 0; lane < timeline->lane_count; lane++)
        for (size_t i = 0; i < timeline->lanes[lane].span_count; i++)
            count += timeline->lanes[lane].spans[i].count;
    return count;
}

static void print_spans(struct view *view, enum part part, const tracekit_timeline *timeline) {
    if (is_text(view) && timeline->resolution_ns && !list) {
        view->shown = true;
        print_heading("%s", TITLES[part]);
        print_chart(timeline, view->call->limit);
    } else {
        begin_part(view, part);
        for (size_t i = 0; i < timeline->lane_count; i++)
            list_lane(view, part, timeline, &timeline->lanes[i]);
        end_part(view);
    }
    if (is_text(view) && part == SAMPLES)
        print_line("%s sample%s with %s frames in all; the deepest stack has %u.",
                   tk_count_text(timeline->samples).text, tk_plural(timeline->samples),
                   tk_count_text(timeline->frames).text, timeline->deepest);
}

static bool show_spans(struct view *view, enum part part) {
    const tracekit_timeline *timeline = get_timeline(view->call, part, view->coarse_ns);
    if (timeline && may_be_exact(view, count_spans(timeline))) {
        tracekit_release(timeline);
        timeline = get_timeline(view->call, part, 0);
    }
    if (timeline && view->call->format == OUTPUT_JSON)
        write_timeline_json(&view->call->json, PARTS[part], timeline);
    else if (timeline && timeline->lane_count)
        print_spans(view, part, timeline);
    bool ok = timeline;
    tracekit_release(timeline);
    return ok;
}

static const tracekit_counters *get_counters(struct call *call, uint64_t step) {
    return tracekit_get_counters(call->profile, &call->query,
                                 &(tracekit_counter_options){.resolution_ns = step}, &call->error);
}

static void put_value(const struct view *view, const tracekit_counter *counter, double value,
                      struct tk_buffer *text) {
    if (!is_text(view))
        tk_put_real(text, value);
    else
        tk_put_literal(
            text,
            (counter->type == TRACEKIT_VALUES_BYTES ? tk_size_text : tk_real_text)(value).text);
}

static void list_counter(struct view *view, const tracekit_counter *counter) {
    struct tk_buffer value = {0};
    for (size_t i = 0; i < counter->point_count; i++) {
        const tracekit_point *point = &counter->points[i];
        value.count = 0;
        put_value(view, counter, point->last, &value);
        if (is_text(view) && point->min != point->max) {
            tk_put_literal(&value, ", from ");
            put_value(view, counter, point->min, &value);
            tk_put_literal(&value, " to ");
            put_value(view, counter, point->max, &value);
        }
        add_row(view, (struct row){COUNTERS, "", counter->name, tk_buffer_text(&value), 0,
                                   point->time_ns, point->time_ns, 0, point->count});
    }
    tk_array_free(&value);
}

static bool show_counters(struct view *view) {
    bool in_brief = is_text(view) && only == EVERY_PART && !list;
    const tracekit_counters *counters =
        get_counters(view->call, in_brief ? UINT64_MAX : view->coarse_ns);
    uint64_t values = 0;
    for (size_t i = 0; counters && i < counters->count; i++)
        values += counters->counters[i].values.count;
    if (counters && may_be_exact(view, values)) {
        tracekit_release(counters);
        counters = get_counters(view->call, 0);
    }
    if (counters && view->call->format == OUTPUT_JSON) {
        write_counters_json(&view->call->json, PARTS[COUNTERS], counters);
    } else if (counters && counters->count) {
        begin_part(view, COUNTERS);
        for (size_t i = 0; i < counters->count; i++)
            list_counter(view, &counters->counters[i]);
        end_part(view);
    }
    bool ok = counters;
    tracekit_release(counters);
    return ok;
}

static bool show_notes(struct view *view) {
    struct call *call = view->call;
    tracekit_message_options options = {.resolution_ns = view->coarse_ns, .attachments = true};
    const tracekit_messages *notes =
        tracekit_get_messages(call->profile, &call->query, &options, &call->error);
    if (notes && !resolution_given && notes->total <= MOST_IN_DATA) {
        tracekit_release(notes);
        options.resolution_ns = 0;
        notes = tracekit_get_messages(call->profile, &call->query, &options, &call->error);
    }
    if (notes && call->format == OUTPUT_JSON) {
        write_notes_json(&call->json, PARTS[NOTES], notes);
    } else if (notes && notes->count) {
        begin_part(view, NOTES);
        for (const tracekit_note *note = notes->messages; note < notes->messages + notes->count;
             note++)
            add_row(view,
                    (struct row){NOTES, thread_name(view->info, note->thread), note->name,
                                 note->text, 0, note->time_ns, note->time_ns, 0, note->count});
        end_part(view);
    }
    bool ok = notes;
    tracekit_release(notes);
    return ok;
}

static bool show_parts(struct view *view) {
    const tracekit_info *info = view->info;
    const bool has[] = {info->has_scopes, info->has_fibers,   info->has_samples,
                        info->has_gpu,    info->has_counters, info->has_notes || info->has_events};
    for (enum part part = SCOPES; part < EVERY_PART; part++) {
        if (only == EVERY_PART ? !has[part] : only != part)
            continue;
        if (!(part == NOTES      ? show_notes(view)
              : part == COUNTERS ? show_counters(view)
                                 : show_spans(view, part)))
            return false;
    }
    return true;
}

static bool choose_resolution(struct view *view) {
    struct call *call = view->call;
    uint64_t begin, end;
    if (!tracekit_query_range(call->profile, &call->query, &begin, &end, &call->error))
        return false;
    size_t steps = is_text(view) ? chart_columns() : DATA_STEPS;
    view->coarse_ns = resolution_given ? resolution : (end - begin) / steps + 1;
    return true;
}

static int run(struct call *call) {
    struct view view = {.call = call, .info = tracekit_get_info(call->profile, &call->error)};
    bool ok = view.info && choose_resolution(&view);
    if (ok && call->format == OUTPUT_JSON) {
        tk_json_object(&call->json, NULL);
        ok = show_parts(&view);
        tk_json_end_object(&call->json);
    } else if (ok && call->format == OUTPUT_CSV) {
        begin_table(&view, true);
        ok = show_parts(&view);
        table_end(&view.table);
    } else if (ok && (ok = show_parts(&view)) && !view.shown) {
        print_line("Nothing%s%s in that range.", only == EVERY_PART ? "" : " under ",
                   only == EVERY_PART ? "" : PARTS[only]);
    }
    tracekit_release(view.info);
    return ok ? 0 : fail("%s", call->error.message);
}

static const struct command_option options[] = {
    {"source", .choice = &only, .choices = PARTS,
     .help = "Show only this part. The default is all that the profile has. Notes are messages, "
             "application events, and values and text attached to scopes."},
    {"resolution", .duration = &resolution, .given = &resolution_given,
     .help = "Merge neighbours that are shorter than this; 0 merges nothing. By default text fits "
             "the terminal, and JSON and CSV merge only a part with over 250,000 events, to a "
             "2,000th of the range."},
    {"list", .flag = &list, .help = "In text, list the spans in place of a chart."},
    {"depth", .number = &depth, .help = "Show at most this many levels of each lane."},
    {"fold-inlines", .flag = &fold_inlines,
     .help = "Leave inlined functions out of sampled stacks."},
    {0},
};

COMMAND(.name = "timeline", .summary = "Show what ran when, on each thread, fiber and GPU queue",
        .description =
            "A few spans are listed, and more are drawn as a chart, in which |name--- is a span, "
            "::: is many small ones, and ... is small ones with mostly gaps between. Choose "
            "--frames or --from and --to for a closer look.\n"
            "In the timeline of samples, a function's span lasts for as long as consecutive "
            "samples have it on their stacks.",
        .options = options,
        .traits = READS_PROFILE | TAKES_QUERY | PRINTS_JSON | PRINTS_CSV | TAKES_LIMIT,
        .text_limit = 60, .run = run)
