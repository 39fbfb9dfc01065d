/* Reporting the submissions that have finished. */
#include "runtime/gpu/vulkan/adapter.h"

#if TK_HAS_VULKAN

#include "base/os.h"

static bool ran(const struct tk_vulkan_submission *submission) {
    return tk_vulkan_marker_set(submission->own, TK_WORK_END);
}

/* A driver that recovers from a hang may skip the rest of a batch, and go on with the next. */
bool tk_vulkan_finished(const struct tk_vulkan_submission *submission) {
    return submission->abandoned || ran(submission) || (submission->next && ran(submission->next));
}

static void read_by_host(const tracekit_vulkan *vulkan, const struct tk_vulkan_block *from,
                         struct tk_vulkan_block *to) {
    struct tk_vulkan_result *results = to->shared->results;
    if (vulkan->GetQueryPoolResults(
            vulkan->options.device, from->pool, from->first_query, from->used,
            from->used * sizeof *results, results, sizeof *results,
            VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WITH_AVAILABILITY_BIT) < 0)
        memset(results, 0, from->used * sizeof *results);
}

/* A list that has since gone to another queue has had its queries reset. */
static void fetch_by_host(tracekit_vulkan *vulkan, struct tk_vulkan_submission *submission) {
    pthread_mutex_lock(&vulkan->lock);
    read_by_host(vulkan, submission->own, submission->own);
    TK_EACH (execution, &submission->executions) {
        execution->timed &= execution->list->last_submission == submission->serial;
        for (size_t i = 0; execution->timed && i < execution->list->blocks.count; i++)
            read_by_host(vulkan, execution->list->blocks.items[i],
                         submission->results.items[execution->first_result + i]);
    }
    pthread_mutex_unlock(&vulkan->lock);
}

/* Reports edges from an offset, up to the next that executes a secondary. Returns where it stopped.
 */
static size_t report_edges(tracekit_vulkan_queue *queue,
                           const struct tk_vulkan_submission *submission,
                           const struct tk_vulkan_execution *execution, size_t offset) {
    const struct tk_buffer edges = execution->list->list.edges;
    const struct tk_gpu_scale scale = submission->scale;
    struct tk_vulkan_block *const *blocks =
        execution->timed && execution->list->blocks.count
            ? submission->results.items + execution->first_result
            : NULL;
    struct tk_gpu_run run = tk_gpu_start_run(queue->queue, &queue->run);
    for (const struct tk_gpu_edge *edge; offset < edges.count; offset += edge->size) {
        edge = (const struct tk_gpu_edge *)(edges.items + offset);
        if (edge->kind == TK_VULKAN_EDGE_EXECUTE)
            break;
        if (edge->kind == TK_VULKAN_EDGE_PASS)
            continue;
        uint64_t time = 0;
        if (blocks && edge->slot != TK_GPU_NO_SLOT) {
            const struct tk_vulkan_result *result =
                &blocks[edge->slot / TK_BLOCK_SLOTS]->shared->results[edge->slot % TK_BLOCK_SLOTS];
            time = result->available ? tk_gpu_convert(&scale, result->ticks) : 0;
        }
        tk_gpu_run_edge(&run, edge, time, true);
    }
    tk_gpu_finish_run(run);
    return offset;
}

/* Returns the execution that follows this one and its secondaries. */
static const struct tk_vulkan_execution *report_list(tracekit_vulkan_queue *own,
                                                     const struct tk_vulkan_submission *submission,
                                                     const struct tk_vulkan_execution *execution) {
    tracekit_gpu_queue *queue = own->queue;
    const struct tk_gpu_list *list = &execution->list->list;
    const struct tk_vulkan_execution *next = execution + 1;
    for (size_t offset = 0;
         (offset = report_edges(own, submission, execution, offset)) < list->edges.count;
         offset += sizeof(struct tk_gpu_edge))
        next = report_list(own, submission, next);
    for (uint32_t open = list->depth; open; open--)
        tk_gpu_end(queue, &queue->breadcrumbs, queue->breadcrumbs.latest, true);
    tracekit_gpu_count(queue, list->head.draws_, list->head.primitives_);
    tk_gpu_lose(queue, TK_GPU_UNTIMED, list->dropped);
    tk_gpu_lose(queue, TK_GPU_STRAY_END, list->stray_ends);
    return next;
}

/* Settles the submission's scale. False if it has no times. */
static bool find_scale(tracekit_vulkan_queue *queue, struct tk_vulkan_submission *submission) {
    const struct tk_vulkan_result *work = submission->own->shared->results;
    if (!queue->timing || !ran(submission))
        return false;
    if (queue->timing == TK_TIMING_BY_HOST)
        fetch_by_host(queue->vulkan, submission);
    if (!work[TK_WORK_BEGIN].available || !work[TK_WORK_END].available)
        return false;
    if (!submission->scale.ns) {
        tk_gpu_estimate(&queue->clock,
                        &(struct tk_gpu_work_times){
                            work[TK_WORK_BEGIN].ticks, work[TK_WORK_END].ticks,
                            submission->submitted_ns, queue->queue->now, submission->was_idle});
        submission->scale = queue->clock.scale;
    }
    tk_gpu_follow_on(&queue->clock, &submission->scale, work[TK_WORK_BEGIN].ticks);
    tk_gpu_note_end(&queue->clock, work[TK_WORK_END].ticks,
                    tk_gpu_convert(&submission->scale, work[TK_WORK_END].ticks));
    return true;
}

static void report_work(tracekit_vulkan_queue *own, struct tk_vulkan_submission *submission) {
    tracekit_gpu_queue *queue = own->queue;
    const struct tk_vulkan_result *work = submission->own->shared->results;
    tk_gpu_read_clocks(queue);
    bool timed = find_scale(own, submission);
    uint64_t begin = timed ? tk_gpu_convert(&submission->scale, work[TK_WORK_BEGIN].ticks) : 0;
    uint64_t end = timed ? tk_gpu_convert(&submission->scale, work[TK_WORK_END].ticks) : 0;
    if (timed && submission->wait_count) {
        uint64_t free_from = TK_MAX(submission->submitted_ns, queue->work.latest);
        tk_gpu_wait(queue, TK_MIN(free_from, begin), begin, submission->fences.items,
                    submission->wait_count);
    }
    TK_EACH (execution, &submission->executions)
        execution->timed &= timed;
    tk_gpu_begin_work(queue, begin, submission->thread, submission->submitted_ns, true);
    const struct tk_vulkan_execution *first = submission->executions.items;
    for (size_t done = 0; done < submission->executions.count;)
        done = (size_t)(report_list(own, submission, first + done) - first);
    tk_gpu_end(queue, &queue->work, end, false);
    for (size_t i = submission->wait_count; i < submission->fences.count; i++)
        tk_gpu_signal(queue, end, submission->fences.items[i]);
}

/* The boundary is where a command submitted at the mark would have run. */
static void report_frame(tracekit_gpu_queue *queue, const struct tk_vulkan_frame_mark *mark) {
    if (mark->recording == tk_recording_number())
        tk_gpu_end_frame(queue, TK_MAX(mark->ns, queue->work.latest), mark->shown);
}

/* A profile says what this device could not do. */
static void state_limits(tracekit_vulkan_queue *queue) {
    if (!queue->timing)
        tk_set_property("limit.gpu_timestamps",
                        "A Vulkan queue has no usable timestamps, so its work is not timed; a "
                        "transfer queue needs the hostQueryReset feature.");
    else if (!queue->vulkan->GetCalibratedTimestampsEXT)
        tk_set_property("limit.gpu_clock",
                        "GPU times are placed by estimate, so submit-to-start latency reads low; "
                        "enable VK_EXT_calibrated_timestamps.");
}

void tk_vulkan_report_finished(tracekit_vulkan_queue *queue) {
    while (queue->pending.first && tk_vulkan_finished(queue->pending.first)) {
        struct tk_vulkan_submission *submission = tk_vulkan_take_first(&queue->pending);
        tk_vulkan_append(&queue->reported, submission);
        if (submission->shown && !submission->abandoned && tracekit_gate_() &&
            submission->recording == tk_recording_number()) {
            if (queue->stated != submission->recording)
                state_limits(queue);
            queue->stated = submission->recording;
            report_work(queue, submission);
        }
        TK_EACH (mark, &submission->frames)
            report_frame(queue->queue, mark);
        if (!queue->lost)
            tracekit_gpu_moving(queue->queue);
    }
    __atomic_store_n(&queue->has_pending, queue->pending.first != NULL, __ATOMIC_RELAXED);
}

void tracekit_vulkan_frame(tracekit_vulkan_queue *queue) {
    if (!queue || !tracekit_gate_())
        return;
    const struct tk_vulkan_frame_mark mark = {tk_monotonic_ns(), tk_recording_number(),
                                              tk_recording()};
    pthread_mutex_lock(&queue->lock);
    tk_vulkan_report_finished(queue);
    if (queue->pending.first)
        (void)tk_gpu_push(&queue->pending.last->frames, mark);
    else
        report_frame(queue->queue, &mark);
    pthread_mutex_unlock(&queue->lock);
}

void tracekit_vulkan_collect(tracekit_vulkan *vulkan) {
    for (tracekit_vulkan_queue *queue = vulkan ? tk_vulkan_queues(vulkan) : NULL; queue;
         queue = queue->next) {
        pthread_mutex_lock(&queue->lock);
        tk_vulkan_report_finished(queue);
        pthread_mutex_unlock(&queue->lock);
    }
}

#endif
