#include "tools/output/hitches.h"
#include "tools/table.h"

static tracekit_hitch_options wanted;
static uint64_t one_frame;
static bool has_one_frame;

static const char *path_text(struct tk_buffer *text, const tracekit_cause *cause) {
    text->count = 0;
    for (size_t i = 0; i < cause->depth; i++)
        tk_put_format(text, "%s%s", i ? " > " : "", cause->path[i]);
    return tk_buffer_text(text);
}

static void add_row(struct table *table, const tracekit_hitch *hitch, const tracekit_cause *cause,
                    struct tk_buffer *path) {
    table_id(table, hitch->frame);
    table_duration(table, (double)hitch->duration_ns);
    table_duration(table, (double)hitch->typical_ns);
    if (!cause) {
        while (table->column)
            table_none(table);
        return;
    }
    table_text(table, cause->scope);
    table_text(table, cause->function);
    table_duration(table, (double)cause->extra_ns);
    table_text(table, path_text(path, cause));
    table_text(table, cause->thread_name);
    table_text(table, tracekit_cause_kind_name(cause->kind));
    table_text(table, tracekit_cause_change_name(cause->change));
    table_text(table, cause->text);
}

static void print_csv(struct call *call, const tracekit_hitch *hitches, size_t count) {
    static const struct column columns[] = {
        {"frame", NULL},    {"duration_ns", NULL}, {"typical_ns", NULL}, {"scope", NULL},
        {"function", NULL}, {"extra_ns", NULL},    {"path", NULL},       {"thread", NULL},
        {"kind", NULL},     {"change", NULL},      {"text", NULL},       {0}};
    struct table table = table_begin(call, NULL, columns);
    table.limit = SIZE_MAX;
    struct tk_buffer path = {0};
    for (const tracekit_hitch *hitch = hitches; hitch < hitches + count; hitch++)
        for (size_t i = 0; i < TK_MAX(hitch->cause_count, 1); i++)
            add_row(&table, hitch, hitch->cause_count ? &hitch->causes[i] : NULL, &path);
    tk_array_free(&path);
    table_end(&table);
}

static void print_hitch(const tracekit_hitch *hitch) {
    print_heading("Frame %llu, at %s, took %s; a typical one takes %s",
                  (unsigned long long)hitch->frame, tk_duration_text((double)hitch->begin_ns).text,
                  tk_duration_text((double)hitch->duration_ns).text,
                  tk_duration_text((double)hitch->typical_ns).text);
    for (const tracekit_cause *cause = hitch->causes; cause < hitch->causes + hitch->cause_count;
         cause++) {
        print_part("  +%-8s %s", tk_duration_text((double)cause->extra_ns).text, cause->text);
        if (*cause->waiter)
            print_part("; \"%s\" waited for it", cause->waiter);
        end_line();
    }
    if (hitch->paced_ns > hitch->typical_ns / 10)
        print_line("  +%-8s waiting for the next refresh, having missed one",
                   tk_duration_text((double)hitch->paced_ns).text);
    if (!hitch->cause_count)
        print_line("  %s", hitch->sentence);
}

static void print_hitches(struct call *call, const tracekit_hitch *hitches, size_t count) {
    if (call->format == OUTPUT_CSV) {
        print_csv(call, hitches, count);
    } else if (call->format == OUTPUT_JSON) {
        tk_json_array(&call->json, NULL);
        for (size_t i = 0; i < count; i++)
            write_hitch_json(&call->json, NULL, &hitches[i]);
        tk_json_end_array(&call->json);
    } else {
        for (size_t i = 0; i < count; i++)
            print_hitch(&hitches[i]);
    }
}

static void print_counts(const struct call *call, const tracekit_hitches *found) {
    /* A list for a program has no room for these, and its reader must still hear of them. */
    void (*say)(const char *, ...) = call->format == OUTPUT_TEXT ? print_line : note;
    if (call->format == OUTPUT_TEXT) {
        print_part("%s hitch%s in %s frame%s",
                   found->total ? tk_count_text(found->total).text : "No",
                   found->total == 1 ? "" : "es", tk_count_text(found->frames).text,
                   tk_plural(found->frames));
        if (found->count < found->total)
            print_part("; here are the worst %zu (--limit 0 shows all)", found->count);
        print_line(".");
        if (found->warm_up_frames)
            print_line("The run began with %s slow frame%s, which --warm-up includes.",
                       tk_count_text(found->warm_up_frames).text, tk_plural(found->warm_up_frames));
    }
    if (found->dropped_hitches)
        say("The flight recorder kept only the lengths of %s more frames. At least %s of those hitched, for up to %s.",
            tk_count_text(found->dropped_frames).text, tk_count_text(found->dropped_hitches).text,
            tk_duration_text((double)found->longest_dropped_ns).text);
    else if (found->dropped_frames && call->format == OUTPUT_TEXT)
        say("The flight recorder kept only the lengths of %s more frames.",
            tk_count_text(found->dropped_frames).text);
}

static int explain_one(struct call *call) {
    const tracekit_hitch *hitch =
        tracekit_explain_frame(call->profile, &call->query, one_frame, &call->error);
    if (!hitch)
        return fail("%s", call->error.message);
    print_hitches(call, hitch, 1);
    tracekit_release(hitch);
    return 0;
}

static int run(struct call *call) {
    if (has_one_frame)
        return explain_one(call);
    wanted.limit = call->limit;
    const tracekit_hitches *found =
        tracekit_get_hitches(call->profile, &call->query, &wanted, &call->error);
    if (!found)
        return fail("%s", call->error.message);
    int status = 0;
    if (found->frames) {
        print_counts(call, found);
        print_hitches(call, found->hitches, found->count);
    } else if (*found->set) {
        status = fail("no whole frame of %s lies in this range", call->path);
    } else {
        status = fail("%s has no frames; call TRACEKIT_FRAME() at the end of each one", call->path);
    }
    tracekit_release(found);
    return status;
}

static const struct command_option options[] = {
    {"over", .duration = &wanted.over_ns,
     .help =
         "Take every frame that is longer than this. By default, a hitch is at least 1.5 times and 4 ms longer than the frames around it."},
    {"explain", .argument = "FRAME", .number = &one_frame, .given = &has_one_frame,
     .help = "Explain this one frame, slow or not."},
    {"warm-up", .flag = &wanted.warm_up, .help = "Count slow frames at the start of the run too."},
    {0},
};

COMMAND(.name = "hitches", .summary = "Find the slow frames and say why each was slow",
        .description =
            "Compares each slow frame with the typical frames nearest to it, and names where the extra time went: the scope, whether it ran longer or more often, the sampled function inside, and any lock, blocking call, preemption or burst of allocations. Time that a thread lost by waiting is put down to the thread or GPU queue that it waited for.",
        .options = options,
        .traits = READS_PROFILE | TAKES_QUERY | PRINTS_JSON | PRINTS_CSV | TAKES_LIMIT,
        .text_limit = 10, .run = run)
