#include "tools/output/waits.h"

#include "tools/output/cells.h"

static const char *const step_kinds[] = {"thread", "job", "queued", "waking"};

/* With a prefix for the keys, and titles or NULL. */
#define SPLIT_COLUMNS(prefix, total, running, blocked, preempted, off_cpu, unknown)             \
    {prefix "total_ns", total}, {prefix "running_ns", running}, {prefix "blocked_ns", blocked}, \
        {prefix "preempted_ns", preempted}, {prefix "off_cpu_ns", off_cpu}, {                   \
        prefix "unknown_ns", unknown                                                            \
    }
#define SHOWN_SPLIT_COLUMNS(prefix, total) \
    SPLIT_COLUMNS(prefix, total, "Running", "Blocked", "Preempted", "Off CPU", "Unknown")

/* A part that was not measured is blank, not zero. */
static void table_split(struct table *table, const tracekit_time_split *split) {
    const uint64_t *ns = split->ns;
    uint64_t waiting = ns[TRACEKIT_THREAD_BLOCKED] + ns[TRACEKIT_THREAD_PREEMPTED];
    uint64_t off_cpu = waiting + ns[TRACEKIT_THREAD_OFF_CPU];
    uint64_t known = ns[TRACEKIT_THREAD_RUNNING] + off_cpu;
    bool told_apart = known && (waiting || !off_cpu);
    const struct {
        bool measured;
        uint64_t ns;
    } cells[] = {{true, known + ns[TRACEKIT_THREAD_UNKNOWN]},
                 {known, ns[TRACEKIT_THREAD_RUNNING]},
                 {told_apart, ns[TRACEKIT_THREAD_BLOCKED]},
                 {told_apart, ns[TRACEKIT_THREAD_PREEMPTED]},
                 {known, off_cpu},
                 {true, ns[TRACEKIT_THREAD_UNKNOWN]}};
    for (size_t i = 0; i < TK_LENGTH(cells); i++) {
        if (cells[i].measured)
            table_duration(table, (double)cells[i].ns);
        else
            table_none(table);
    }
}

void thread_split_table(struct call *call, const char *key, const tracekit_scheduling *scheduling) {
    static const struct column columns[] = {{"thread", NULL},
                                            {"name", "Thread"},
                                            SHOWN_SPLIT_COLUMNS("", "Total"),
                                            {"blocks", "Blocks"},
                                            {"preemptions", "Preemptions"},
                                            {0}};
    struct table table = table_begin(call, key, columns);
    for (size_t i = 0; i < scheduling->thread_count; i++) {
        const tracekit_thread_split *row = &scheduling->threads[i];
        table_id(&table, row->thread);
        table_text(&table, row->name);
        table_split(&table, &row->split);
        if (row->has_switches) {
            table_count(&table, row->blocks);
            table_count(&table, row->preemptions);
        } else {
            table_none(&table);
            table_none(&table);
        }
    }
    table_end(&table);
}

void scope_split_table(struct call *call, const char *key, const tracekit_scheduling *scheduling) {
    static const struct column columns[] = {
        {"name", "Scope"},
        SHOWN_SPLIT_COLUMNS("", "Total"),
        SPLIT_COLUMNS("self_", NULL, NULL, NULL, NULL, "Own off CPU", NULL),
        {0}};
    struct table table = table_begin(call, key, columns);
    for (size_t i = 0; i < scheduling->scope_count; i++) {
        table_text(&table, scheduling->scopes[i].name);
        table_split(&table, &scheduling->scopes[i].total);
        table_split(&table, &scheduling->scopes[i].self);
    }
    table_end(&table);
}

void frame_split_table(struct call *call, const char *key, const tracekit_scheduling *scheduling) {
    static const struct column columns[] = {
        {"frame", "Frame"}, {"begin_ns", "At"}, SHOWN_SPLIT_COLUMNS("", "Length"), {0}};
    struct table table = table_begin(call, key, columns);
    for (size_t i = 0; i < scheduling->frame_count; i++) {
        table_id(&table, scheduling->frames[i].number);
        table_duration(&table, (double)scheduling->frames[i].begin_ns);
        table_split(&table, &scheduling->frames[i].split);
    }
    table_end(&table);
}

void lock_table(struct call *call, const char *key, const tracekit_locks *locks) {
    static const struct column columns[] = {{"name", "Lock"},
                                            {"acquisitions", "Taken"},
                                            {"waits", "Waits"},
                                            {"wait_ns", "Waited"},
                                            {"max_wait_ns", "Longest wait"},
                                            {"hold_ns", "Held"},
                                            {"max_hold_ns", "Longest hold"},
                                            {0}};
    struct table table = table_begin(call, key, columns);
    for (size_t i = 0; i < locks->count; i++) {
        const tracekit_lock *lock = &locks->locks[i];
        table_text(&table, lock->name);
        table_count(&table, lock->acquisitions);
        table_count(&table, lock->waits);
        table_duration(&table, (double)lock->wait_ns);
        table_duration(&table, (double)lock->max_wait_ns);
        table_duration(&table, (double)lock->hold_ns);
        table_duration(&table, (double)lock->max_hold_ns);
    }
    table_end(&table);
}

void holder_table(struct call *call, const char *key, const tracekit_info *info,
                  const tracekit_locks *locks) {
    static const struct column columns[] = {{"lock", "Lock"},
                                            {"waits", "Waits"},
                                            {"wait_ns", "Waited"},
                                            {"thread", "Held by"},
                                            {"scope", "In scope"},
                                            SITE_COLUMNS("Taken at"),
                                            {0}};
    struct table table = table_begin(call, key, columns);
    for (size_t i = 0; i < locks->count; i++) {
        for (size_t k = 0; k < locks->locks[i].holder_count; k++) {
            const tracekit_lock_holder *holder = &locks->locks[i].holders[k];
            table_text(&table, locks->locks[i].name);
            table_count(&table, holder->waits);
            table_duration(&table, (double)holder->wait_ns);
            table_thread(&table, info, holder->thread);
            table_text(&table, holder->scope);
            table_site(&table, &holder->site);
        }
    }
    table_end(&table);
}

void lock_wait_table(struct call *call, const char *key, const tracekit_info *info,
                     const tracekit_lock_waits *waits) {
    static const struct column columns[] = {{"lock", "Lock"},
                                            {"begin_ns", "At"},
                                            {"wait_ns", "Waited"},
                                            {"thread", "Thread"},
                                            {"scope", "In scope"},
                                            {"holder", "Held by"},
                                            {"holder_scope", "In scope"},
                                            {"unfinished", NULL},
                                            {NULL, ""},
                                            {0}};
    struct table table = table_begin(call, key, columns);
    for (size_t i = 0; i < waits->count; i++) {
        const tracekit_lock_wait_span *wait = &waits->waits[i];
        table_text(&table, wait->lock);
        table_duration(&table, (double)wait->begin_ns);
        table_duration(&table, (double)(wait->end_ns - wait->begin_ns));
        table_thread(&table, info, wait->thread);
        table_text(&table, wait->scope);
        table_thread(&table, info, wait->holder);
        table_text(&table, wait->holder_scope);
        table_bool(&table, wait->unfinished);
        table_text(&table, wait->unfinished ? "still waiting at the end" : "");
    }
    table_end(&table);
}

static void table_spread(struct table *table, const tracekit_distribution *values) {
    const double cells[] = {values->mean, values->p99, values->max};
    for (size_t i = 0; i < TK_LENGTH(cells); i++) {
        if (values->count)
            table_duration(table, cells[i]);
        else
            table_none(table);
    }
}

void job_table(struct call *call, const char *key, const tracekit_flows *flows) {
    static const struct column columns[] = {
        {"name", "Job"},          {"count", "Count"},       {"queued_mean_ns", "Queued, mean"},
        {"queued_p99_ns", "p99"}, {"queued_max_ns", "max"}, {"run_mean_ns", "Ran, mean"},
        {"run_p99_ns", "p99"},    {"run_max_ns", "max"},    {0}};
    struct table table = table_begin(call, key, columns);
    for (size_t i = 0; i < flows->kind_count; i++) {
        table_text(&table, flows->kinds[i].name);
        table_count(&table, flows->kinds[i].count);
        table_spread(&table, &flows->kinds[i].queued_ns);
        table_spread(&table, &flows->kinds[i].run_ns);
    }
    table_end(&table);
}

void path_part_table(struct call *call, const char *key, const tracekit_critical_paths *paths) {
    static const struct column columns[] = {{"kind", "Step"},     {"name", "Of"},
                                            {"frames", "Frames"}, {"total_ns", "Total"},
                                            {"share", "Share"},   {0}};
    double whole = 0;
    for (size_t i = 0; i < paths->part_count; i++)
        whole += (double)paths->parts[i].total_ns;
    struct table table = table_begin(call, key, columns);
    for (size_t i = 0; i < paths->part_count; i++) {
        const tracekit_path_part *part = &paths->parts[i];
        table_text(&table, step_kinds[part->kind]);
        table_text(&table, part->name);
        table_count(&table, part->frames);
        table_duration(&table, (double)part->total_ns);
        table_share(&table, (double)part->total_ns, whole);
    }
    table_end(&table);
}

void path_step_table(struct call *call, const char *key, const tracekit_info *info,
                     const tracekit_critical_path *paths, size_t count) {
    static const struct column columns[] = {
        {"frame", "Frame"}, {"begin_ns", "At"},   {"duration_ns", "Length"}, {"kind", "Step"},
        {"name", "Of"},     {"thread", "Thread"}, {"inferred", NULL},        {0}};
    struct table table = table_begin(call, key, columns);
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < paths[i].count; k++) {
            const tracekit_path_step *step = &paths[i].steps[k];
            table_id(&table, paths[i].frame);
            table_duration(&table, (double)step->begin_ns);
            table_duration(&table, (double)(step->end_ns - step->begin_ns));
            table_text(&table, step_kinds[step->kind]);
            table_text(&table, step->name);
            table_thread(&table, info, step->thread);
            table_bool(&table, paths[i].inferred);
        }
    }
    table_end(&table);
}

void scheduling_members(struct call *call, const tracekit_scheduling *scheduling) {
    static const char *const precisions[] = {"none", "coarse", "exact"};
    static const struct {
        const char *key;
        void (*write)(struct call *, const char *, const tracekit_scheduling *);
    } lists[] = {{"threads", thread_split_table},
                 {"scopes", scope_split_table},
                 {"frames", frame_split_table}};
    tk_json_string(&call->json, "precision", precisions[scheduling->precision]);
    tk_json_string(&call->json, "limit", *scheduling->limit ? scheduling->limit : NULL);
    for (size_t i = 0; i < TK_LENGTH(lists); i++) {
        if (scheduling->precision)
            lists[i].write(call, lists[i].key, scheduling);
        else
            tk_json_null(&call->json, lists[i].key);
    }
}

void write_scheduling_json(struct tk_json *json, const char *key,
                           const tracekit_scheduling *scheduling) {
    struct call call = json_tables_begin(json, key);
    scheduling_members(&call, scheduling);
    json_tables_end(&call, json);
}

void write_locks_json(struct tk_json *json, const char *key, const tracekit_locks *locks) {
    struct call call = json_tables_begin(json, key);
    lock_table(&call, "locks", locks);
    holder_table(&call, "holders", NULL, locks);
    json_tables_end(&call, json);
}
