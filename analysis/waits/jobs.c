#include "analysis/waits/jobs.h"

#include "analysis/cache.h"
#include "analysis/watch.h"
#include "format/wait_records.h"

#define NOT_WAITING UINT64_MAX

struct submission {
    uint64_t time;
    uint32_t site, thread, submitter;
    uint32_t older; /* with the same id, or the next spare one; from 1 */
};

/* Clocks move in steps, so an effect may sort just before its cause on another thread. */
enum { CLOCK_SLACK_NS = 1000 };

struct ended_wait {
    uint64_t since, end, id;
    uint32_t waiter;
};

struct builder {
    struct tk_jobs *jobs;
    TK_ARRAY(struct submission) submissions;
    TK_ARRAY(struct ended_wait) ended_waits; /* whose jobs' ends may be yet to come */
    size_t settled_waits;
    uint32_t first_spare, last_ended;
    struct tk_map queued, last_begun, last_ended_by_id; /* by id */
    struct tk_map thread_tops, fiber_tops;              /* the innermost activity of each */
    struct tk_map last_ended_on;                        /* by thread */
    struct tk_map fiber_on; /* by thread: the activity of the fiber that it was last seen to run */
};

static uint32_t add_activity(struct builder *builder, const struct tk_record *record,
                             struct tk_activity activity) {
    struct tk_jobs *jobs = builder->jobs;
    activity.begin = record->time;
    activity.begin_thread = record->thread;
    activity.waiting_since = NOT_WAITING;
    if (jobs->activities.count >= UINT32_MAX || !tk_push(&jobs->activities, activity))
        return 0;
    return (uint32_t)jobs->activities.count;
}

static bool on_fiber(const struct tk_record *record) {
    return record->kind != TK_RECORD_FRAME && record->fields[2];
}

static bool set_top(struct builder *builder, const struct tk_record *record, uint32_t top) {
    return on_fiber(record) ? tk_map_put(&builder->fiber_tops, record->fields[3], top)
                            : tk_map_put(&builder->thread_tops, record->thread, top);
}

/* The activity that a record was made in; 0 when memory is short. */
static uint32_t current(struct builder *builder, const struct tk_record *record) {
    uint32_t top = (uint32_t)(on_fiber(record) ? tk_map_get(&builder->fiber_tops, record->fields[3])
                                               : tk_map_get(&builder->thread_tops, record->thread));
    uint32_t open = top ? top : add_activity(builder, record, (struct tk_activity){0});
    while (open && tk_activity(builder->jobs, open)->end_thread)
        open = tk_activity(builder->jobs, open)->host;
    return open == top || (open && set_top(builder, record, open)) ? open : 0;
}

static bool submit(struct builder *builder, const struct tk_record *record, uint32_t submitter) {
    uint32_t number = builder->first_spare;
    if (number)
        builder->first_spare = builder->submissions.items[number - 1].older;
    else if (builder->submissions.count < UINT32_MAX &&
             tk_push(&builder->submissions, (struct submission){0}))
        number = (uint32_t)builder->submissions.count;
    else
        return false;
    uint64_t id = record->fields[0];
    builder->submissions.items[number - 1] =
        (struct submission){record->time, (uint32_t)record->fields[1], record->thread, submitter,
                            (uint32_t)tk_map_get(&builder->queued, id)};
    return tk_map_put(&builder->queued, id, number);
}

static void link_submission(struct tk_jobs *jobs, struct tk_activity *job,
                            const struct submission *submission) {
    const struct tk_activity *submitter = tk_activity(jobs, submission->submitter);
    job->submit = TK_MIN(submission->time, job->begin);
    job->site = submission->site;
    job->submit_thread = submission->thread;
    job->submitter = submission->submitter;
    job->root = submitter->root ? submitter->root : submission->submitter;
    jobs->longest_queued = TK_MAX(jobs->longest_queued, job->begin - job->submit);
}

static bool claim_early_job(struct builder *builder, const struct tk_record *record,
                            uint32_t submitter) {
    struct tk_activity *job =
        tk_activity(builder->jobs, (uint32_t)tk_map_get(&builder->last_begun, record->fields[0]));
    if (!job || job->has_own_submission || job->begin_thread == record->thread ||
        record->time - job->begin > CLOCK_SLACK_NS)
        return false;
    job->has_own_submission = true;
    link_submission(builder->jobs, job,
                    &(struct submission){record->time, (uint32_t)record->fields[1], record->thread,
                                         submitter, 0});
    return true;
}

/* A batch may be submitted once and run in several parts. */
static void share_submission(struct tk_jobs *jobs, struct tk_activity *job,
                             const struct tk_activity *earlier) {
    if (earlier && earlier->submitter)
        link_submission(jobs, job,
                        &(struct submission){earlier->submit, earlier->site, earlier->submit_thread,
                                             earlier->submitter, 0});
}

/* The newest submission is taken, so that a job that was cancelled misleads no later one. */
static bool begin_job(struct builder *builder, const struct tk_record *record, uint32_t host) {
    uint64_t id = record->fields[0];
    uint32_t number = add_activity(
        builder, record,
        (struct tk_activity){.id = id,
                             .host = host,
                             .host_waiting_since = tk_activity(builder->jobs, host)->waiting_since,
                             .previous =
                                 (uint32_t)tk_map_get(&builder->last_ended_on, record->thread)});
    uint32_t earlier = (uint32_t)tk_map_get(&builder->last_begun, id);
    if (!number || !set_top(builder, record, number) ||
        !tk_map_put(&builder->last_begun, id, number))
        return false;
    uint32_t queued = (uint32_t)tk_map_remove(&builder->queued, id);
    struct tk_activity *job = tk_activity(builder->jobs, number);
    job->has_own_submission = queued;
    if (!queued) {
        share_submission(builder->jobs, job, tk_activity(builder->jobs, earlier));
        return true;
    }
    struct submission *submission = &builder->submissions.items[queued - 1];
    link_submission(builder->jobs, job, submission);
    uint32_t older = submission->older;
    submission->older = builder->first_spare;
    builder->first_spare = queued;
    return !older || tk_map_put(&builder->queued, id, older);
}

static bool end_job(struct builder *builder, const struct tk_record *record, uint32_t number) {
    struct tk_jobs *jobs = builder->jobs;
    uint64_t id = record->fields[0];
    if (!tk_activity(jobs, number)->host || tk_activity(jobs, number)->id != id)
        number = (uint32_t)tk_map_get(&builder->last_begun, id);
    struct tk_activity *job = tk_activity(jobs, number);
    if (!job || job->end_thread)
        return true;
    job->end = TK_MAX(record->time, job->begin);
    job->end_thread = record->thread;
    builder->last_ended = number;
    if (job->submitter)
        tk_activity(jobs, job->submitter)->last_ended = tk_activity(jobs, job->root)->last_ended =
            number;
    bool holds_up_host = job->host_waiting_since == NOT_WAITING && job->end > job->begin;
    return tk_map_put(&builder->last_ended_by_id, id, number) &&
           tk_map_put(&builder->last_ended_on, record->thread, number) &&
           (!holds_up_host ||
            tk_push(&jobs->holdups, (struct tk_holdup){job->end, job->host, number}));
}

static bool ended_after(const struct tk_jobs *jobs, uint32_t job, uint64_t time) {
    return job && tk_activity(jobs, job)->end > time;
}

/* A wait that names no id is put down to the waiter's own jobs if it can be. */
static bool settle_wait(struct builder *builder, const struct ended_wait *wait) {
    struct tk_jobs *jobs = builder->jobs;
    uint32_t own = tk_activity(jobs, wait->waiter)->last_ended;
    uint32_t job = wait->id ? (uint32_t)tk_map_get(&builder->last_ended_by_id, wait->id)
                   : ended_after(jobs, own, wait->since) ? own
                                                         : builder->last_ended;
    return !ended_after(jobs, job, wait->since) || tk_activity(jobs, job)->begin >= wait->end ||
           tk_push(&jobs->holdups, (struct tk_holdup){wait->end, wait->waiter, job});
}

static bool settle_waits(struct builder *builder, uint64_t time) {
    for (; builder->settled_waits < builder->ended_waits.count; builder->settled_waits++) {
        const struct ended_wait *wait = &builder->ended_waits.items[builder->settled_waits];
        if (time < tk_later_by(wait->end, CLOCK_SLACK_NS))
            return true;
        if (!settle_wait(builder, wait))
            return false;
    }
    builder->settled_waits = builder->ended_waits.count = 0;
    return true;
}

static bool end_wait(struct builder *builder, const struct tk_record *record, uint32_t number) {
    struct tk_activity *waiter = tk_activity(builder->jobs, number);
    const struct ended_wait wait = {waiter->waiting_since, record->time, record->fields[0], number};
    waiter->waiting_since = NOT_WAITING;
    return tk_push(&builder->ended_waits, wait);
}

/* A frame mark does not say which fiber made it, so that is told from the flows around it. */
static bool mark_frame(struct builder *builder, const struct tk_record *record) {
    uint32_t number = (uint32_t)tk_map_get(&builder->fiber_on, record->thread);
    number = number ? number : current(builder, record);
    return number &&
           tk_push(&builder->jobs->marks,
                   (struct tk_frame_mark){record->time, record->thread, number,
                                          tk_activity(builder->jobs, number)->last_ended});
}

static bool note_fiber(struct builder *builder, const struct tk_record *record) {
    if (on_fiber(record) && record->kind != TK_RECORD_FLOW_END &&
        record->kind != TK_RECORD_FLOW_WAIT_BEGIN)
        return tk_map_put(&builder->fiber_on, record->thread,
                          tk_map_get(&builder->fiber_tops, record->fields[3]));
    tk_map_remove(&builder->fiber_on, record->thread);
    return true;
}

static bool apply(struct builder *builder, const struct tk_record *record, uint32_t number) {
    struct tk_activity *activity = tk_activity(builder->jobs, number);
    switch (record->kind) {
    case TK_RECORD_FLOW_SUBMIT:
        return claim_early_job(builder, record, number) || submit(builder, record, number);
    case TK_RECORD_FLOW_BEGIN:
        return begin_job(builder, record, number);
    case TK_RECORD_FLOW_END:
        return end_job(builder, record, number);
    case TK_RECORD_FLOW_WAIT_BEGIN:
        activity->marks_waits = true;
        activity->waiting_since = record->time;
        return true;
    case TK_RECORD_FLOW_WAIT_END:
        return end_wait(builder, record, number);
    default:
        return true;
    }
}

static bool visit(void *context, const struct tk_record *record, uint32_t path) {
    (void)path;
    struct builder *builder = context;
    if (!settle_waits(builder, record->time))
        return false;
    if (!record->thread)
        return true;
    if (TK_TOPIC_OF(record->kind) == TK_TOPIC_FRAMES)
        return record->kind != TK_RECORD_FRAME || mark_frame(builder, record);
    uint32_t number = current(builder, record);
    return number && apply(builder, record, number) && note_fiber(builder, record);
}

static void forget(struct builder *builder) {
    struct tk_map *maps[] = {&builder->queued,           &builder->last_begun,
                             &builder->last_ended_by_id, &builder->thread_tops,
                             &builder->fiber_tops,       &builder->last_ended_on,
                             &builder->fiber_on};
    for (size_t i = 0; i < TK_LENGTH(maps); i++)
        tk_map_free(maps[i]);
    tk_array_free(&builder->submissions);
    tk_array_free(&builder->ended_waits);
    builder->settled_waits = builder->first_spare = builder->last_ended = 0;
}

static bool on_break(void *context, enum tk_break kind, uint64_t begin, uint64_t end) {
    (void)kind, (void)begin, (void)end;
    bool ok = settle_waits(context, UINT64_MAX);
    forget(context);
    return ok;
}

static int by_activity_then_end(const void *left, const void *right) {
    const struct tk_holdup *a = left, *b = right;
    return a->activity != b->activity ? TK_COMPARE(a->activity, b->activity)
                                      : TK_COMPARE(a->end, b->end);
}

static void free_jobs(void *built) {
    struct tk_jobs *jobs = built;
    tk_array_free(&jobs->activities);
    tk_array_free(&jobs->holdups);
    tk_array_free(&jobs->marks);
    free(jobs);
}

static void *build_jobs(const struct tk_selection *whole, uint64_t variant) {
    (void)variant;
    struct builder builder = {.jobs = calloc(1, sizeof *builder.jobs)};
    if (!builder.jobs)
        return NULL;
    const struct tk_watch watch = {
        {.topics = TK_SECTION_BIT(TK_TOPIC_FLOWS) | TK_SECTION_BIT(TK_TOPIC_FRAMES),
         .context = &builder,
         .visit = visit},
        on_break};
    bool ok = tk_watch(whole, 0, UINT64_MAX, &watch) && settle_waits(&builder, UINT64_MAX);
    forget(&builder);
    if (!ok) {
        free_jobs(builder.jobs);
        return NULL;
    }
    tk_sort(&builder.jobs->holdups, by_activity_then_end);
    return builder.jobs;
}

const struct tk_jobs *tk_jobs_of(const struct tk_selection *selection) {
    return tk_cached(selection, build_jobs, free_jobs, 0);
}
