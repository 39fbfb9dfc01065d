/* When each thread ran, its waits for locks, and an arrow for each job. */
#include "analysis/export/lanes.h"

#include <tracekit/analysis/waits.h>

static bool add_state(struct tk_lanes *lanes, uint32_t thread, const tracekit_state_span *span) {
    static const char *const names[TRACEKIT_THREAD_STATES] = {"running", "blocked", "preempted",
                                                              "off the CPU", "unknown"};
    struct tk_event_field arguments[2];
    size_t count = 0;
    if (span->cpu >= 0)
        arguments[count++] = tk_number_argument("cpu", (uint64_t)span->cpu);
    if (span->split.ns[span->state] != span->end_ns - span->begin_ns)
        arguments[count++] =
            tk_number_argument("running_ns", span->split.ns[TRACEKIT_THREAD_RUNNING]);
    return tk_slice_add(lanes, tk_thread_lane(lanes, TK_LANE_STATE, thread), 0,
                        (struct tk_slice){NULL, span->begin_ns, span->end_ns, names[span->state],
                                          "state", NULL, arguments, count});
}

static bool export_states(struct tk_lanes *lanes) {
    const struct tk_selection *selection = lanes->export->selection;
    const tracekit_state_lanes *states =
        tracekit_get_state_lanes(selection->profile, &selection->query, 0, selection->error);
    bool ok = states;
    for (size_t i = 0; ok && i < states->count; i++)
        for (size_t j = 0; ok && j < states->lanes[i].count; j++)
            ok = add_state(lanes, states->lanes[i].thread, &states->lanes[i].spans[j]);
    tracekit_release(states);
    return ok;
}

static bool add_lock_wait(struct tk_lanes *lanes, const tracekit_lock_wait_span *wait) {
    const struct tk_event_field arguments[] = {
        tk_text_argument("holder", tk_thread_name(lanes->export->selection, wait->holder)),
        tk_text_argument("holder_scope", wait->holder_scope)};
    return tk_slice_add(lanes, tk_thread_lane(lanes, TK_LANE_LOCKS, wait->thread), 0,
                        (struct tk_slice){NULL, wait->begin_ns, wait->end_ns, wait->lock,
                                          "lock wait", NULL, arguments,
                                          wait->holder ? TK_LENGTH(arguments) : 0});
}

static int by_time(const void *left, const void *right) {
    const tracekit_lock_wait_span *a = *(const void *const *)left, *b = *(const void *const *)right;
    return a->begin_ns != b->begin_ns ? TK_COMPARE(a->begin_ns, b->begin_ns)
                                      : TK_COMPARE(a->end_ns, b->end_ns);
}

static bool export_lock_waits(struct tk_lanes *lanes) {
    const struct tk_selection *selection = lanes->export->selection;
    const tracekit_lock_waits *waits =
        tracekit_get_lock_waits(selection->profile, &selection->query, 0, selection->error);
    TK_ARRAY(const tracekit_lock_wait_span *) ordered = {0};
    bool ok = waits;
    for (size_t i = 0; ok && i < waits->count; i++)
        ok = tk_push(&ordered, &waits->waits[i]);
    tk_sort(&ordered, by_time);
    for (size_t i = 0; ok && i < ordered.count; i++)
        ok = add_lock_wait(lanes, ordered.items[i]);
    tk_array_free(&ordered);
    tracekit_release(waits);
    return ok;
}

static bool add_flow(struct tk_lanes *lanes, const tracekit_flow *flow) {
    if (!flow->submit_thread || !flow->begin_thread)
        return true;
    struct tk_lane_state *from = tk_thread_lane(lanes, TK_LANE_THREAD, flow->submit_thread);
    struct tk_lane_state *to = tk_thread_lane(lanes, TK_LANE_THREAD, flow->begin_thread);
    if (!from || !to)
        return false;
    const struct tk_event_field arguments[] = {tk_text_argument("job", flow->name),
                                               tk_number_argument("id", flow->id)};
    struct tk_slice submission = {
        &from->lane, flow->submit_ns, flow->submit_ns,     "job submitted", "job",
        NULL,        arguments,       TK_LENGTH(arguments)};
    struct tk_slice start = submission;
    start.lane = &to->lane;
    start.begin = start.end = TK_MAX(flow->begin_ns, flow->submit_ns);
    start.name = "job started";
    return tk_arrow_add(lanes, flow->name, &submission, &start);
}

static bool export_flows(struct tk_lanes *lanes) {
    const struct tk_selection *selection = lanes->export->selection;
    const tracekit_flows *flows =
        tracekit_get_flows(selection->profile, &selection->query, 0, selection->error);
    bool ok = flows;
    for (size_t i = 0; ok && i < flows->count; i++)
        ok = add_flow(lanes, &flows->flows[i]);
    tracekit_release(flows);
    return ok;
}

bool tk_export_waits(struct tk_lanes *lanes) {
    const tracekit_info *info = lanes->export->info;
    return (!info->has_switches || export_states(lanes)) &&
           (!info->has_locks || export_lock_waits(lanes)) &&
           (!info->has_flows || !lanes->writer->arrow || export_flows(lanes));
}
