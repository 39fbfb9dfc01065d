/* Each frame's critical path: from its end, back through whatever each step had to wait for. */
#include "analysis/frame_index.h"
#include "analysis/waits/jobs.h"

#include <tracekit/analysis/waits.h>

/* Only a damaged profile has so many links that take no time, and they may form a loop. */
enum { MAX_STALLS = 64 };

struct tracer {
    const struct tk_selection *selection;
    const struct tk_jobs *jobs;
    TK_ARRAY(tracekit_path_step) steps; /* of this frame, last first */
    TK_ARRAY(struct part {
        tracekit_path_part totals;
        uint64_t last_frame;
    }) parts;
    struct tk_interner part_keys;

    /* Where the trace has got to. */
    const tracekit_frame *frame;
    uint32_t frame_activity, activity, thread;
    uint64_t time;
};

/* Goes back to a time, and accounts for the stretch. */
static bool step_back(struct tracer *tracer, tracekit_step_kind kind, const char *name,
                      uint64_t time) {
    uint64_t end = tracer->time;
    tracer->time = TK_MIN(end, TK_MAX(time, tracer->frame->begin_ns));
    return tracer->time == end ||
           tk_push(&tracer->steps,
                   (tracekit_path_step){kind, tracer->thread, name, tracer->time, end});
}

static bool work_back(struct tracer *tracer, uint64_t time) {
    const struct tk_activity *activity = tk_activity(tracer->jobs, tracer->activity);
    if (activity && activity->host)
        return step_back(tracer, TRACEKIT_STEP_JOB, tk_job_name(tracer->selection, activity->site),
                         time);
    return step_back(tracer, TRACEKIT_STEP_THREAD,
                     tk_thread_name(tracer->selection, tracer->thread), time);
}

static void move_to(struct tracer *tracer, uint32_t activity, uint32_t thread) {
    tracer->activity = activity;
    tracer->thread = thread;
}

static const struct tk_holdup *last_holdup(const struct tracer *tracer) {
    const struct tk_holdup *holdups = tracer->jobs->holdups.items;
    size_t past = TK_FIRST_WHERE(at, tracer->jobs->holdups.count,
                                 holdups[at].activity != tracer->activity
                                     ? holdups[at].activity > tracer->activity
                                     : holdups[at].end > tracer->time);
    return past && holdups[past - 1].activity == tracer->activity ? &holdups[past - 1] : NULL;
}

/* A job begins once it has been submitted and a thread is free; the later of the two held it up. */
static bool leave_job(struct tracer *tracer, const struct tk_activity *job) {
    const struct tk_activity *previous = tk_activity(tracer->jobs, job->previous);
    bool host_waited = job->host_waiting_since != UINT64_MAX;
    bool host_has_work =
        job->host == tracer->frame_activity || tk_activity(tracer->jobs, job->host)->host;
    struct cause {
        uint64_t time;
        uint32_t activity, thread;
    } cause = {job->submit, job->submitter, job->submit_thread};
    if (previous && previous->end > cause.time)
        cause = (struct cause){previous->end, job->previous, previous->end_thread};
    if (host_waited && job->host_waiting_since > cause.time)
        cause = (struct cause){job->host_waiting_since, job->host, job->begin_thread};
    if (!cause.activity || (host_has_work && !host_waited))
        cause = (struct cause){job->begin, job->host, job->begin_thread};
    tracer->thread = job->begin_thread;
    bool ok = step_back(tracer, TRACEKIT_STEP_QUEUED, tk_job_name(tracer->selection, job->site),
                        cause.time);
    move_to(tracer, cause.activity, cause.thread);
    return ok;
}

static bool follow_link(struct tracer *tracer) {
    const struct tk_activity *activity = tk_activity(tracer->jobs, tracer->activity);
    const struct tk_holdup *holdup = last_holdup(tracer);
    if (holdup) {
        const struct tk_activity *job = tk_activity(tracer->jobs, holdup->job);
        bool ok = work_back(tracer, holdup->end) &&
                  step_back(tracer, TRACEKIT_STEP_WAKING,
                            tk_thread_name(tracer->selection, tracer->thread), job->end);
        move_to(tracer, holdup->job, job->end_thread);
        return ok;
    }
    if (!activity || !activity->host)
        return work_back(tracer, 0);
    return work_back(tracer, activity->begin) && leave_job(tracer, activity);
}

static const struct tk_frame_mark *mark_of(const struct tk_jobs *jobs,
                                           const tracekit_frame *frame) {
    for (size_t i =
             TK_FIRST_WHERE(at, jobs->marks.count, jobs->marks.items[at].time >= frame->end_ns);
         i < jobs->marks.count && jobs->marks.items[i].time == frame->end_ns; i++)
        if (jobs->marks.items[i].thread == frame->thread)
            return &jobs->marks.items[i];
    return NULL;
}

static bool trace(struct tracer *tracer, tracekit_critical_path *path) {
    const tracekit_frame *frame = tracer->frame;
    const struct tk_frame_mark *mark = mark_of(tracer->jobs, frame);
    tracer->steps.count = 0;
    tracer->time = frame->end_ns;
    tracer->frame_activity = mark ? mark->activity : 0;
    move_to(tracer, tracer->frame_activity, frame->thread);

    const struct tk_activity *last = mark ? tk_activity(tracer->jobs, mark->last_ended) : NULL;
    path->inferred = last && last->submit >= frame->begin_ns &&
                     !tk_activity(tracer->jobs, mark->activity)->marks_waits;
    if (path->inferred) {
        if (!work_back(tracer, last->end))
            return false;
        move_to(tracer, mark->last_ended, last->end_thread);
    }
    for (unsigned stalls = 0; tracer->time > frame->begin_ns;) {
        uint64_t before = tracer->time;
        if (!(stalls < MAX_STALLS ? follow_link(tracer) : work_back(tracer, 0)))
            return false;
        stalls = tracer->time == before ? stalls + 1 : 0;
    }
    return true;
}

/* Runs of one kind of job, back to back on one thread, read better as one step. */
static void join_runs(struct tracer *tracer) {
    const uint64_t back_to_back_ns = 2000;
    tracekit_path_step *steps = tracer->steps.items;
    size_t kept = 0;
    for (size_t i = 0; i < tracer->steps.count; i++) {
        tracekit_path_step *later = kept >= 2 ? &steps[kept - 2] : NULL;
        if (later && later->kind == TRACEKIT_STEP_JOB && steps[i].kind == TRACEKIT_STEP_JOB &&
            later[1].kind == TRACEKIT_STEP_QUEUED && later->name == steps[i].name &&
            later->thread == steps[i].thread &&
            later->begin_ns - steps[i].end_ns < back_to_back_ns) {
            later->begin_ns = steps[i].begin_ns;
            kept--;
        } else {
            steps[kept++] = steps[i];
        }
    }
    tracer->steps.count = kept;
}

static bool add_to_part(struct tracer *tracer, const tracekit_path_step *step) {
    const uintptr_t key[] = {step->kind, (uintptr_t)step->name};
    uint32_t number = tk_intern(&tracer->part_keys, key, sizeof key);
    if (!number || !tk_extend(&tracer->parts, number))
        return false;
    struct part *part = &tracer->parts.items[number - 1];
    part->totals.kind = step->kind;
    part->totals.name = step->name;
    part->totals.frames += part->last_frame != tracer->frame->number;
    part->totals.total_ns += step->end_ns - step->begin_ns;
    part->last_frame = tracer->frame->number;
    return true;
}

static bool add_path(struct tracer *tracer, tracekit_critical_paths *result,
                     tracekit_critical_path *path) {
    const tracekit_frame *frame = tracer->frame;
    *path = (tracekit_critical_path){frame->number, frame->begin_ns, .end_ns = frame->end_ns};
    if (!trace(tracer, path))
        return false;
    join_runs(tracer);
    tracekit_path_step *steps = tk_result_array(result, tracer->steps.count + 1, sizeof *steps);
    path->steps = steps;
    for (size_t i = tracer->steps.count; steps && i--;) {
        steps[path->count++] = tracer->steps.items[i];
        if (!add_to_part(tracer, &tracer->steps.items[i]))
            return false;
    }
    return steps;
}

static int largest_first(const void *left, const void *right) {
    const tracekit_path_part *a = left, *b = right;
    int order = TK_COMPARE(b->total_ns, a->total_ns);
    return order ? order : strcmp(a->name, b->name);
}

static bool fill(struct tracer *tracer, tracekit_critical_paths *result) {
    struct tk_frames frames;
    tracer->jobs = tk_jobs_of(tracer->selection);
    if (!tracer->jobs || !tk_selected_frames(tracer->selection, &frames))
        return false;
    if (!tracer->jobs->activities.count)
        return true;
    tracekit_critical_path *paths = tk_result_array(result, frames.count + 1, sizeof *paths);
    for (size_t i = 0; paths && i < frames.count; i++) {
        tracer->frame = &frames.items[i];
        if (tk_selects_thread(tracer->selection, tracer->frame->thread) &&
            !add_path(tracer, result, &paths[result->count++]))
            return false;
    }
    tracekit_path_part *parts = tk_result_array(result, tracer->parts.count + 1, sizeof *parts);
    if (!paths || !parts)
        return false;
    TK_EACH (part, &tracer->parts)
        parts[result->part_count++] = part->totals;
    qsort(parts, result->part_count, sizeof *parts, largest_first);
    result->paths = paths;
    result->parts = parts;
    return true;
}

const tracekit_critical_paths *tracekit_get_critical_paths(tracekit_profile *profile,
                                                           const tracekit_query *query,
                                                           tracekit_error *error) {
    struct tk_selection selection;
    if (!tk_select(&selection, profile, query, error))
        return NULL;
    struct tracer tracer = {.selection = &selection};
    tracekit_critical_paths *result = tk_result_new(sizeof *result);
    bool ok = result && fill(&tracer, result);
    tk_array_free(&tracer.steps);
    tk_array_free(&tracer.parts);
    tk_interner_free(&tracer.part_keys);
    return tk_answer(&selection, result, ok);
}
