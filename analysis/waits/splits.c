/* The time of each thread, scope and frame, divided into running, blocked and preempted. */
#include "analysis/frame_index.h"
#include "analysis/name_rows.h"
#include "analysis/scan.h"
#include "analysis/waits/schedule.h"
#include "format/sample_records.h"

struct scope_row {
    uint32_t site; /* any that has the name */
    tracekit_time_split total, self;
    /* An outer call of the same name, on this track, covers everything up to that time. */
    uint64_t track, covered_until;
};

struct scope_table {
    struct tk_name_rows names;
    TK_ARRAY(struct scope_row) rows;
    TK_ARRAY(uint32_t) row_of_span;
    uint64_t tracks;
};

struct scope_scan {
    const struct tk_schedule *schedule;
    struct scope_table all;
};

static struct scope_row *row_of(struct scope_table *table, const struct tk_selection *selection,
                                uint32_t site) {
    uint32_t number = tk_name_row(&table->names, selection, site);
    if (!number || !tk_extend(&table->rows, number))
        return NULL;
    table->rows.items[number - 1].site = site;
    return &table->rows.items[number - 1];
}

static inline void add_split(tracekit_time_split *to, const tracekit_time_split *from,
                             uint64_t sign) {
    for (unsigned state = 0; state < TRACEKIT_THREAD_STATES; state++)
        to->ns[state] += sign * from->ns[state];
}

static bool split_track(struct tk_worker *worker, const struct tk_track *track) {
    const struct tk_selection *selection = worker->selection;
    const struct scope_scan *scan = worker->context;
    struct scope_table *table = worker->state;
    const struct tk_piece *piece =
        tk_piece_at(tk_pieces_of(scan->schedule, track->thread), worker->chunk->begin);
    if (!tk_extend(&table->row_of_span, track->spans.count))
        return false;
    table->tracks++;
    for (size_t i = 0; i < track->spans.count; i++) {
        const struct tk_span *span = &track->spans.items[i];
        struct scope_row *row = row_of(table, selection, span->site);
        if (!row)
            return false;
        table->row_of_span.items[i] = (uint32_t)(row - table->rows.items);
        uint64_t begin = TK_MAX(span->begin, selection->begin);
        uint64_t end = TK_MIN(span->end, selection->end);
        if (begin >= end)
            continue;
        while (piece[1].begin <= begin)
            piece++;
        tracekit_time_split split = {0};
        tk_split_add_stretch(&split, piece, begin, end);
        add_split(&row->self, &split, 1);
        if (span->parent != TK_NO_PARENT)
            add_split(&table->rows.items[table->row_of_span.items[span->parent]].self, &split,
                      UINT64_MAX);
        if (row->track != table->tracks || begin >= row->covered_until) {
            add_split(&row->total, &split, 1);
            row->track = table->tracks;
            row->covered_until = end;
        }
    }
    return true;
}

static bool split_chunk(struct tk_worker *worker) {
    for (const struct tk_track *track; (track = tk_next_track(worker));)
        if (!split_track(worker, track))
            return false;
    return true;
}

static void free_table(struct scope_table *table) {
    tk_name_rows_free(&table->names);
    tk_array_free(&table->rows);
    tk_array_free(&table->row_of_span);
}

static bool merge_table(struct tk_worker *worker) {
    struct scope_scan *scan = worker->context;
    struct scope_table *table = worker->state;
    bool ok = true;
    TK_EACH (row, &table->rows) {
        struct scope_row *merged = row_of(&scan->all, worker->selection, row->site);
        if (merged) {
            add_split(&merged->total, &row->total, 1);
            add_split(&merged->self, &row->self, 1);
        }
        ok &= merged != NULL;
    }
    free_table(table);
    return ok;
}

static uint64_t off_cpu_ns(const tracekit_time_split *split) {
    return split->ns[TRACEKIT_THREAD_BLOCKED] + split->ns[TRACEKIT_THREAD_PREEMPTED] +
           split->ns[TRACEKIT_THREAD_OFF_CPU];
}

static uint64_t known_ns(const tracekit_time_split *split) {
    return split->ns[TRACEKIT_THREAD_RUNNING] + off_cpu_ns(split);
}

static int most_kept_waiting_first(const void *left, const void *right) {
    const tracekit_scope_split *a = left, *b = right;
    int order = TK_COMPARE(off_cpu_ns(&b->self), off_cpu_ns(&a->self));
    return order ? order : strcmp(a->name, b->name);
}

static bool split_scopes(const struct tk_selection *selection, const struct tk_schedule *schedule,
                         tracekit_scheduling *result) {
    struct scope_scan context = {.schedule = schedule};
    const struct tk_scan scan = {.sections = TK_SECTION_BIT(TK_SECTION_SCOPES),
                                 .state_size = sizeof context.all,
                                 .context = &context,
                                 .visit = split_chunk,
                                 .finish = merge_table};
    tracekit_scope_split *scopes =
        tk_scan(selection, &scan)
            ? tk_result_array(result, context.all.rows.count + 1, sizeof *scopes)
            : NULL;
    for (size_t i = 0; scopes && i < context.all.rows.count; i++) {
        struct scope_row *row = &context.all.rows.items[i];
        /* Shares of a mixed piece are rounded, so children may take a little more than there is. */
        for (unsigned state = 0; state < TRACEKIT_THREAD_STATES; state++)
            row->self.ns[state] = row->self.ns[state] > INT64_MAX ? 0 : row->self.ns[state];
        if (known_ns(&row->total) || row->total.ns[TRACEKIT_THREAD_UNKNOWN])
            scopes[result->scope_count++] = (tracekit_scope_split){
                tk_row_name(&context.all.names, i, "(no scope)"), row->total, row->self};
    }
    if (scopes)
        qsort(scopes, result->scope_count, sizeof *scopes, most_kept_waiting_first);
    free_table(&context.all);
    result->scopes = scopes;
    return scopes;
}

static tracekit_thread_split split_thread(const struct tk_selection *selection,
                                          const struct tk_scheduled_thread *thread) {
    tracekit_thread_split row = {.thread = thread->id,
                                 .name = tk_thread_name(selection, thread->id)};
    uint64_t begin, end;
    tk_selected_range(selection, &begin, &end);
    const struct tk_thread_info *info = tk_dictionary_thread(selection->dictionary, thread->id);
    if (info) {
        begin = TK_MAX(begin, info->begin);
        end = info->end ? TK_MIN(end, info->end) : end;
    }
    const struct tk_piece *piece = tk_piece_at(&thread->pieces, begin);
    tk_split_add_stretch(&row.split, piece, begin, end);
    for (; piece->begin < end; piece++) {
        row.has_switches |= !piece->mixed && piece->state != TRACEKIT_THREAD_UNKNOWN;
        bool counts = !piece->mixed && piece->begin >= begin;
        row.blocks += counts && piece->state == TRACEKIT_THREAD_BLOCKED;
        row.preemptions += counts && piece->state == TRACEKIT_THREAD_PREEMPTED;
    }
    return row;
}

static bool split_threads(const struct tk_selection *selection, const struct tk_schedule *schedule,
                          tracekit_scheduling *result) {
    tracekit_thread_split *rows = tk_result_array(result, schedule->threads.count, sizeof *rows);
    for (size_t i = 0; rows && i < schedule->threads.count; i++) {
        if (!tk_selects_thread(selection, schedule->threads.items[i].id))
            continue;
        rows[result->thread_count] = split_thread(selection, &schedule->threads.items[i]);
        result->thread_count += known_ns(&rows[result->thread_count].split) > 0;
    }
    result->threads = rows;
    return rows;
}

static bool split_frames(const struct tk_selection *selection, const struct tk_schedule *schedule,
                         tracekit_scheduling *result) {
    struct tk_frames frames;
    if (!tk_selected_frames(selection, &frames))
        return false;
    tracekit_frame_split *rows = tk_result_array(result, frames.count + 1, sizeof *rows);
    for (size_t i = 0; rows && i < frames.count; i++) {
        const tracekit_frame *frame = &frames.items[i];
        if (!tk_selects_thread(selection, frame->thread))
            continue;
        tracekit_frame_split *row = &rows[result->frame_count++];
        row->number = frame->number;
        row->begin_ns = frame->begin_ns;
        tk_split_add_stretch(&row->split,
                             tk_piece_at(tk_pieces_of(schedule, frame->thread), frame->begin_ns),
                             frame->begin_ns, frame->end_ns);
    }
    result->frames = rows;
    return rows;
}

static bool fill(const struct tk_selection *selection, tracekit_scheduling *result) {
    const struct tk_schedule *schedule = tk_schedule_of(selection);
    if (!schedule)
        return false;
    const char *limit = tk_dictionary_property(selection->dictionary, TK_LIMIT_SWITCHES);
    result->precision = schedule->precision;
    result->limit = limit ? limit : "";
    return !schedule->precision ||
           (split_threads(selection, schedule, result) &&
            split_scopes(selection, schedule, result) && split_frames(selection, schedule, result));
}

const tracekit_scheduling *tracekit_get_scheduling(tracekit_profile *profile,
                                                   const tracekit_query *query,
                                                   tracekit_error *error) {
    struct tk_selection selection;
    if (!tk_select(&selection, profile, query, error))
        return NULL;
    tracekit_scheduling *result = tk_result_new(sizeof *result);
    return tk_answer(&selection, result, result && fill(&selection, result));
}
