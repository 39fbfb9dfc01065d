/* Working out from the markers how far the GPU has got with each pending breadcrumb. */
#include "runtime/gpu/vulkan/adapter.h"

#if TK_HAS_VULKAN

#include "base/os.h"
#include "base/text.h"

/* One submission's edges, secondaries' included, in the order of execution. */
struct step {
    const struct tk_gpu_edge *edge; /* NULL for the end of a breadcrumb that has none */
    const uint32_t *marker;         /* NULL if it has no slot */
    enum { UNKNOWN, PASSED, AHEAD } state;
};

struct steps {
    struct step *items;
    size_t count, capacity;
};

static bool begins(const struct step *step) {
    return step->edge && step->edge->kind == TK_GPU_EDGE_BEGIN;
}

static bool flatten(const struct tk_vulkan_list *list, struct steps *steps) {
    size_t secondary = 0;
    for (size_t offset = 0; offset < list->list.edges.count;) {
        const struct tk_gpu_edge *edge = tk_gpu_edge_at(&list->list, offset);
        offset += edge->size;
        struct step step = {edge, NULL, UNKNOWN};
        if (edge->slot != TK_GPU_NO_SLOT) {
            const struct tk_vulkan_block *block = list->blocks.items[edge->slot / TK_BLOCK_SLOTS];
            step.marker = &block->shared->markers[edge->slot % TK_BLOCK_SLOTS];
            if (edge->marked)
                step.state =
                    tk_vulkan_marker_set(block, edge->slot % TK_BLOCK_SLOTS) ? PASSED : AHEAD;
        }
        if (edge->kind == TK_VULKAN_EDGE_EXECUTE
                ? !flatten(list->secondaries.items[secondary++], steps)
                : !tk_gpu_push(steps, step))
            return false;
    }
    for (uint32_t open = list->list.depth; open; open--)
        if (!tk_gpu_push(steps, (struct step){0}))
            return false;
    return true;
}

static size_t count_lists(const struct tk_vulkan_list *list) {
    size_t count = 1;
    TK_EACH (secondary, &list->secondaries)
        count += count_lists(*secondary);
    return count;
}

/* The driver gives the last checkpoint that reached the top of the pipe, and the last that left the
 * bottom. Others' checkpoints match none of ours, and change nothing. */
static void apply_checkpoints(const tracekit_vulkan_queue *queue, struct steps *steps) {
    VkCheckpointDataNV data[16];
    uint32_t count = TK_LENGTH(data);
    for (uint32_t i = 0; i < count; i++)
        data[i] = (VkCheckpointDataNV){.sType = VK_STRUCTURE_TYPE_CHECKPOINT_DATA_NV};
    queue->vulkan->GetQueueCheckpointDataNV(queue->handle, &count, data);
    for (const VkCheckpointDataNV *point = data; point < data + count; point++) {
        bool top = point->stage == VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT;
        size_t at = 0;
        while (at < steps->count && steps->items[at].marker != point->pCheckpointMarker)
            at++;
        if (!point->pCheckpointMarker || at == steps->count ||
            (!top && point->stage != VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT))
            continue;
        for (size_t i = 0; i < steps->count; i++)
            if (steps->items[i].marker && begins(&steps->items[i]) == top)
                steps->items[i].state = i <= at ? PASSED : AHEAD;
    }
}

/* All before a finished end is done. What follows an edge that is still ahead is taken to be too.
 */
static void infer(struct steps *steps) {
    bool passed = false, ahead = false;
    for (size_t i = steps->count; i--;) {
        struct step *step = &steps->items[i];
        passed |= step->state == PASSED && !begins(step);
        step->state = passed ? PASSED : step->state;
    }
    TK_EACH (step, steps) {
        ahead |= step->state == AHEAD;
        step->state = ahead && step->state == UNKNOWN ? AHEAD : step->state;
    }
}

static void add_markers(tracekit_vulkan_queue *queue, const struct steps *steps) {
    size_t open[TK_GPU_MAX_DEPTH];
    uint32_t depth = 0;
    TK_EACH (step, steps) {
        if (begins(step)) {
            tracekit_gpu_marker marker = {tk_gpu_edge_name(step->edge),
                                          step->state == AHEAD ? TRACEKIT_GPU_NOT_STARTED
                                                               : TRACEKIT_GPU_IN_FLIGHT,
                                          depth, step->state == UNKNOWN};
            if (depth == TK_GPU_MAX_DEPTH || !tk_gpu_push(&queue->markers, marker))
                return;
            open[depth++] = queue->markers.count - 1;
        } else if (depth && (!step->edge || step->edge->kind != TK_VULKAN_EDGE_PASS)) {
            tracekit_gpu_marker *marker = &queue->markers.items[open[--depth]];
            if (step->state == PASSED)
                marker->progress = TRACEKIT_GPU_FINISHED;
            marker->inferred = marker->progress == TRACEKIT_GPU_IN_FLIGHT &&
                               (marker->inferred || step->state == UNKNOWN);
        }
    }
}

void tk_vulkan_read_markers(tracekit_vulkan_queue *queue, bool lost) {
    struct steps steps = {0};
    queue->markers.count = 0;
    for (const struct tk_vulkan_submission *at = queue->pending.first; at; at = at->next) {
        if (tk_vulkan_finished(at))
            continue;
        /* Until it has started, a list's markers may be those of its last submission. */
        bool started = tk_vulkan_marker_set(at->own, TK_WORK_BEGIN), whole = true;
        steps.count = 0;
        for (size_t i = 0; whole && i < at->executions.count;
             i += count_lists(at->executions.items[i].list))
            whole = flatten(at->executions.items[i].list, &steps);
        for (size_t i = 0; !started && i < steps.count; i++)
            steps.items[i].state = AHEAD;
        if (started && lost && queue->vulkan->GetQueueCheckpointDataNV)
            apply_checkpoints(queue, &steps);
        infer(&steps);
        add_markers(queue, &steps);
    }
    tk_gpu_free(steps.items);
}

void tk_vulkan_write_stall(tracekit_vulkan_queue *queue) {
    const struct tk_vulkan_submission *first = queue->pending.first;
    uint64_t since = queue->watch.written_ns = tk_monotonic_ns();
    if (first)
        since = queue->watch.serial == first->serial ? queue->watch.since_ns : first->submitted_ns;
    tracekit_gpu_stalled(queue->queue, since, queue->lost, queue->markers.items,
                         queue->markers.count);
}

size_t tracekit_vulkan_describe(tracekit_vulkan *vulkan, VkResult result, char *text,
                                size_t capacity) {
    struct tk_buffer whole = {0};
    for (tracekit_vulkan_queue *queue = vulkan ? tk_vulkan_queues(vulkan) : NULL; queue;
         queue = queue->next) {
        pthread_mutex_lock(&queue->lock);
        queue->lost |= result == VK_ERROR_DEVICE_LOST;
        tk_vulkan_report_finished(queue);
        tk_vulkan_read_markers(queue, queue->lost);
        if (queue->lost)
            tk_vulkan_write_stall(queue);
        tk_busy_begin();
        tk_gpu_describe(queue->queue, queue->markers.items, queue->markers.count, &whole);
        tk_busy_end();
        pthread_mutex_unlock(&queue->lock);
    }
    if (capacity) {
        size_t size = TK_MIN(whole.count, capacity - 1);
        if (size)
            memcpy(text, whole.items, size);
        text[size] = 0;
    }
    tk_gpu_free(whole.items);
    return whole.count;
}

#endif
