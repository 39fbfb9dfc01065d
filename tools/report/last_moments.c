/* What each thread was inside where an unfinished profile ends. */
#include "tools/report/report.h"

enum {
    SCOPES_SHOWN = 6,
    FRAMES_SHOWN = 5,
    THREADS_SHOWN = 24,
    LONGEST_NAME = 60,
    RECENT_NS = 250000000
};

/* The outermost scope and the innermost few. */
static void put_path(struct tk_buffer *out, const tracekit_open_scope *scopes, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (i == 1 && count > SCOPES_SHOWN) {
            i = count - (SCOPES_SHOWN - 1);
            tk_put_format(out, " > (%zu more)", i - 1);
        }
        tk_put_format(out, "%s%s", i ? " > " : "", scopes[i].site.name);
    }
}

static void put_scopes(struct tk_buffer *out, const tracekit_open_scope *scopes, size_t count,
                       uint64_t now, bool is_exact) {
    const tracekit_open_scope *inner = &scopes[count - 1];
    tk_put_literal(out, "inside ");
    put_path(out, scopes, count);
    /* A dead process's last event is only the earliest that it can have died. */
    if (is_exact)
        tk_put_format(out, " for %s",
                      tk_duration_text((double)(now - TK_MIN(now, inner->begin_ns))).text);
    else
        tk_put_format(out, " since %s", tk_duration_text((double)inner->begin_ns).text);
    if (*inner->site.file)
        tk_put_format(out, " (%s:%u)", last_part(inner->site.file), inner->site.line);
    if (inner->on_fiber && !inner->suspended)
        tk_put_format(out, ", on fiber %s", inner->fiber_name);
}

/* A lane's last stack is, at each depth, the last span, as long as it ends with the outermost. */
static void put_last_stack(struct tk_buffer *out, const char *lead,
                           const tracekit_timeline *timeline, const tracekit_timeline_lane *lane) {
    uint64_t end = 0;
    for (size_t i = 0; i < lane->span_count; i++)
        end = TK_MAX(end, lane->spans[i].end_ns);
    size_t shown = 0;
    for (size_t i = lane->span_count; i-- > 0 && shown < FRAMES_SHOWN;) {
        const tracekit_span *span = &lane->spans[i];
        if (span->end_ns != end || span->label >= timeline->label_count)
            continue;
        const char *name = timeline->labels[span->label].name;
        size_t size = tk_text_fit(name, strlen(name), LONGEST_NAME);
        tk_put_format(out, "%s%.*s%s", shown++ ? " < " : lead, (int)size, name,
                      name[size] ? "\u2026" : "");
    }
}

static tracekit_query recent_query(const struct report *report) {
    uint64_t end = report->totals->end_ns;
    tracekit_query query = report->call->query;
    query.begin_ns = TK_MAX(query.begin_ns, end - TK_MIN(end, RECENT_NS));
    return query;
}

/* A stack from before the innermost scope began must not read as the place of death. */
static const char *stack_lead(const struct report *report, const tracekit_open_scope *inner) {
    if (!inner)
        return "last sampled in ";
    tracekit_query query = recent_query(report);
    query.begin_ns = TK_MAX(query.begin_ns, inner->begin_ns);
    query.threads = &inner->thread;
    query.thread_count = 1;
    tracekit_tree_options options = {.shape = {.max_depth = 1, .no_lookup = true}};
    const tracekit_tree *since = tracekit_get_tree(report->call->profile, &query, &options, NULL);
    bool is_inside = since && since->total.count;
    tracekit_release(since);
    return is_inside ? "last sampled in " : "last sampled before that scope began, in ";
}

/* The newest text or number that was attached to an open scope. */
static void put_attachment(struct tk_buffer *out, const struct report *report,
                           const tracekit_open_scope *scope) {
    const tracekit_call *call = report->info->has_notes
                                    ? tracekit_get_call(report->call->profile, scope->thread,
                                                        scope->begin_ns, scope->depth, NULL)
                                    : NULL;
    if (call && call->found && call->open && call->attachment_count) {
        const tracekit_attachment *last = &call->attachments[call->attachment_count - 1];
        if (last->is_text)
            tk_put_format(out, ", with \"%s\"", last->text);
        else
            tk_put_format(out, ", with %.15g", last->value);
    }
    tracekit_release(call);
}

struct listing {
    struct report *report;
    const tracekit_open_scopes *open;
    const tracekit_timeline *samples;
    bool is_exact; /* the profile ends where the process was last known to be */
    size_t next_scope, next_lane, shown;
};

/* Prints and empties `text`, after the name. */
static void print_entry(const char *name, struct tk_buffer *text) {
    if (text->count)
        print_sentence("%s: %s", name, tk_buffer_text(text));
    tk_array_free(text);
}

/* Both lists are in order of thread. */
static void list_thread(struct listing *listing, const tracekit_thread *thread) {
    const tracekit_open_scopes *open = listing->open;
    const tracekit_timeline *samples = listing->samples;
    struct tk_buffer scopes = {0}, stack = {0};
    size_t first = listing->next_scope, *end = &listing->next_scope;
    for (; *end < open->count && !open->scopes[*end].suspended &&
           open->scopes[*end].thread <= thread->id;
         ++*end)
        first += open->scopes[*end].thread < thread->id;
    const tracekit_timeline_lane *lane = NULL;
    for (size_t *i = &listing->next_lane;
         samples && *i < samples->lane_count && samples->lanes[*i].thread <= thread->id; ++*i)
        if (samples->lanes[*i].thread == thread->id && !thread->end_ns)
            lane = &samples->lanes[*i];
    const tracekit_open_scope *inner = *end > first ? &open->scopes[*end - 1] : NULL;
    if ((!inner && !lane) || listing->shown++ >= THREADS_SHOWN)
        return;
    if (inner) {
        put_scopes(&scopes, open->scopes + first, *end - first, open->time_ns, listing->is_exact);
        put_attachment(&scopes, listing->report, inner);
    }
    if (lane)
        put_last_stack(&stack, stack_lead(listing->report, inner), samples, lane);
    print_entry(thread->name, &scopes);
    print_entry(thread->name, &stack);
}

static void list_suspended_fibers(struct listing *listing) {
    const tracekit_open_scopes *open = listing->open;
    for (size_t first = listing->next_scope, end; first < open->count; first = end) {
        const tracekit_open_scope *scope = &open->scopes[first];
        for (end = first + 1; end < open->count && open->scopes[end].fiber == scope->fiber;)
            end++;
        if (!scope->suspended || listing->shown++ >= THREADS_SHOWN)
            continue;
        struct tk_buffer text = {0};
        tk_put_literal(&text, "a suspended fiber, ");
        put_scopes(&text, scope, end - first, open->time_ns, listing->is_exact);
        print_entry(scope->fiber_name, &text);
    }
}

static void list_stuck_locks(struct report *report) {
    const tracekit_lock_waits *waits = ASK(report, tracekit_get_lock_waits, THREADS_SHOWN);
    for (size_t i = 0; waits && i < waits->count && waits->waits[i].unfinished; i++) {
        const tracekit_lock_wait_span *wait = &waits->waits[i];
        print_sentence("%s: waiting %s for the lock \"%s\", held by %s%s%s",
                       thread_name(report->info, wait->thread),
                       tk_duration_text((double)(wait->end_ns - wait->begin_ns)).text, wait->lock,
                       thread_name(report->info, wait->holder), *wait->holder_scope ? " in " : "",
                       wait->holder_scope);
    }
    tracekit_release(waits);
}

static void list_last_messages(struct report *report) {
    struct call *call = report->call;
    tracekit_query query = recent_query(report);
    const tracekit_messages *recent =
        answered(report, tracekit_get_messages(call->profile, &query, NULL, &call->error));
    size_t count = recent ? recent->count : 0;
    for (size_t i = count - TK_MIN(count, FEW); i < count; i++)
        print_sentence("%s said at %s: %s", thread_name(report->info, recent->messages[i].thread),
                       tk_duration_text((double)recent->messages[i].time_ns).text,
                       recent->messages[i].text);
    tracekit_release(recent);
}

static const tracekit_timeline *recent_samples(struct report *report) {
    struct call *call = report->call;
    tracekit_query query = recent_query(report);
    tracekit_timeline_options options = {.source = TRACEKIT_TIMELINE_SAMPLES, .fold_inlines = true};
    return answered(report, tracekit_get_timeline(call->profile, &query, &options, &call->error));
}

void report_last_moments(struct report *report) {
    static const char *const headings[] = {
        [TRACEKIT_STATE_COMPLETE] = "Still open where the profile ends, at",
        [TRACEKIT_STATE_RUNNING] = "The process is still running, at",
        [TRACEKIT_STATE_RECOVERED] = "The process died or exited abruptly; its last event is at",
        [TRACEKIT_STATE_CUT] = "The profile is cut short, at"};
    const tracekit_info *info = report->info;
    bool is_finished = info->state == TRACEKIT_STATE_COMPLETE;
    if (report->totals->end_ns < info->end_ns)
        return;
    struct listing listing = {.report = report, .open = ASK(report, tracekit_get_open_scopes)};
    listing.is_exact = is_finished || info->state == TRACEKIT_STATE_RUNNING;
    if (listing.open && (listing.open->count || !is_finished)) {
        print_heading("%s %s", headings[info->state], tk_duration_text((double)info->end_ns).text);
        listing.samples = info->has_samples && !is_finished ? recent_samples(report) : NULL;
        for (size_t i = 0; i < info->thread_count; i++)
            list_thread(&listing, &info->threads[i]);
        list_suspended_fibers(&listing);
        if (listing.shown > THREADS_SHOWN)
            print_sentence("and %zu more; \"tracekit info\" lists every open scope",
                           listing.shown - THREADS_SHOWN);
        if (!listing.shown)
            print_sentence("No thread was inside a scope.");
        if (info->has_locks)
            list_stuck_locks(report);
        if (info->has_notes && !is_finished)
            list_last_messages(report);
    }
    tracekit_release(listing.open);
    tracekit_release(listing.samples);
}
