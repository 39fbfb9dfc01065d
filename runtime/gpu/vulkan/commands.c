/* Every command that tracekit records. */
#include "runtime/gpu/vulkan/adapter.h"

#if TK_HAS_VULKAN

#define TRANSFER VK_PIPELINE_STAGE_TRANSFER_BIT
#define ALL_COMMANDS VK_PIPELINE_STAGE_ALL_COMMANDS_BIT
#define HOST VK_PIPELINE_STAGE_HOST_BIT
/* Both edges are timed here, where commands finish in order. At the top of the pipe, a breadcrumb
 * would begin while the one before was still running. */
#define TIMED_STAGE VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT

/* Makes our transfer writes visible to `access`. Without any, it only orders execution. */
static inline void barrier(const tracekit_vulkan *vulkan, VkCommandBuffer buffer,
                           VkPipelineStageFlags from, VkPipelineStageFlags to,
                           VkAccessFlags access) {
    const VkMemoryBarrier memory = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL,
                                    VK_ACCESS_TRANSFER_WRITE_BIT, access};
    vulkan->CmdPipelineBarrier(buffer, from, to, 0, access != 0, &memory, 0, NULL, 0, NULL);
}

static inline VkDeviceSize marker_offset(const struct tk_vulkan_block *block, unsigned slot) {
    return block->offset + offsetof(struct tk_vulkan_shared, markers) + slot * sizeof(uint32_t);
}

/* Without the barrier, the word could stay in a cache of the GPU's for as long as it hangs. */
static inline void fill_marker(const tracekit_vulkan *vulkan, VkCommandBuffer buffer,
                               const struct tk_vulkan_block *block, unsigned slot) {
    vulkan->CmdFillBuffer(buffer, block->buffer, marker_offset(block, slot), sizeof(uint32_t), 1);
    barrier(vulkan, buffer, TRANSFER, HOST, VK_ACCESS_HOST_READ_BIT);
}

/* In the host's command buffers */

enum markers { NO_MARKERS, AMD_MARKERS, CORE_MARKERS };

static enum markers markers_of(const tracekit_vulkan *vulkan) {
    if (vulkan->options.markers == TRACEKIT_MARKERS_NONE)
        return NO_MARKERS;
    return vulkan->CmdWriteBufferMarkerAMD ? AMD_MARKERS : CORE_MARKERS;
}

static __attribute__((noinline)) bool add_block(struct tk_vulkan_list *list) {
    if (!list->has_slots || !tk_gpu_reserve(&list->blocks, list->blocks.count + 1))
        return false;
    pthread_mutex_lock(&list->vulkan->lock);
    struct tk_vulkan_block *block = tk_vulkan_take_block(list->vulkan, false);
    pthread_mutex_unlock(&list->vulkan->lock);
    if (!block)
        return false;
    list->first_slot = (uint32_t)list->blocks.count * TK_BLOCK_SLOTS;
    list->blocks.items[list->blocks.count++] = list->block = block;
    return true;
}

/* With multiview, a timestamp takes one query for each view. */
TK_GPU_INLINE bool take_slot(struct tk_vulkan_list *list, struct tk_gpu_edge *edge,
                             uint32_t *slot) {
    if (!TRACEKIT_LIKELY_(list->block->used + list->views <= TK_BLOCK_SLOTS) && !add_block(list))
        return false;
    *slot = list->block->used;
    list->block->used = *slot + list->views;
    edge->slot = list->first_slot + *slot;
    return true;
}

/* A begin's marker says that the GPU has reached it; any other's, that all before it is done. */
TK_GPU_INLINE void write_marker(struct tk_vulkan_list *list, struct tk_gpu_edge *edge,
                                uint32_t slot, bool begins, enum markers markers) {
    const tracekit_vulkan *vulkan = list->vulkan;
    if (markers == AMD_MARKERS) {
        edge->marked = true;
        vulkan->CmdWriteBufferMarkerAMD(list->buffer,
                                        begins ? VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT
                                               : VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
                                        list->block->buffer, marker_offset(list->block, slot), 1);
    }
    if (markers != CORE_MARKERS)
        return;
    /* Checkpoints can be read only once the device is lost, so they add to the core markers. */
    if (vulkan->CmdSetCheckpointNV)
        vulkan->CmdSetCheckpointNV(list->buffer, &list->block->shared->markers[slot]);
    if (list->in_pass) { /* where transfers are not allowed */
        list->unmarked_in_pass = true;
        return;
    }
    edge->marked = true;
    if (!begins)
        barrier(vulkan, list->buffer, ALL_COMMANDS, TRANSFER, 0);
    fill_marker(vulkan, list->buffer, list->block, slot);
}

TK_GPU_INLINE void write_timestamp(const struct tk_vulkan_list *list, uint32_t slot) {
    if (list->timed)
        list->vulkan->CmdWriteTimestamp(list->buffer, TIMED_STAGE, list->block->pool,
                                        list->block->first_query + slot);
}

static __attribute__((noinline)) void push_label(const struct tk_vulkan_list *list,
                                                 const struct tk_gpu_edge *edge) {
    char text[TK_GPU_NAME_SIZE];
    const VkDebugUtilsLabelEXT label = {.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT,
                                        .pLabelName =
                                            tk_gpu_name_text(tk_gpu_edge_name(edge), text)};
    list->vulkan->CmdBeginDebugUtilsLabelEXT(list->buffer, &label);
}

TK_GPU_INLINE void push(struct tk_vulkan_list *list, void *site, uint32_t size,
                        enum markers markers) {
    struct tk_gpu_edge *edge = tk_gpu_add_begin(&list->list, site, size);
    if (!edge)
        return;
    if (list->list.label_depth)
        push_label(list, edge);
    uint32_t slot;
    bool has_slot = take_slot(list, edge, &slot);
    if (has_slot)
        write_marker(list, edge, slot, true, markers);
    /* Between the driver's calls, the time is furthest from the edges of the CPU's scopes. */
    tk_gpu_note_origin(&list->list, edge);
    if (has_slot)
        write_timestamp(list, slot);
}

TK_GPU_INLINE void pop(struct tk_vulkan_list *list, enum markers markers) {
    struct tk_gpu_edge *edge = tk_gpu_add_end(&list->list);
    uint32_t slot;
    if (edge && take_slot(list, edge, &slot)) {
        write_timestamp(list, slot);
        write_marker(list, edge, slot, false, markers);
    }
    if (edge && list->list.label_depth)
        list->vulkan->CmdEndDebugUtilsLabelEXT(list->buffer);
}

#define SPECIALISE(markers)                                                          \
    static void push_##markers(tracekit_gpu_list *list, void *site, uint32_t size) { \
        push((struct tk_vulkan_list *)list, site, size, markers);                    \
    }                                                                                \
    static void pop_##markers(tracekit_gpu_list *list) {                             \
        pop((struct tk_vulkan_list *)list, markers);                                 \
    }
SPECIALISE(NO_MARKERS)
SPECIALISE(AMD_MARKERS)
SPECIALISE(CORE_MARKERS)

void tk_vulkan_prepare_list(struct tk_vulkan_list *list) {
    static const tracekit_gpu_list heads[] = {{push_NO_MARKERS, pop_NO_MARKERS, .active_ = 1},
                                              {push_AMD_MARKERS, pop_AMD_MARKERS, .active_ = 1},
                                              {push_CORE_MARKERS, pop_CORE_MARKERS, .active_ = 1}};
    static struct tk_vulkan_block full = {.used = TK_BLOCK_SLOTS};
    list->list.head = heads[markers_of(list->vulkan)];
    list->block = &full;
}

void tracekit_vulkan_enter_pass(tracekit_gpu_list *head, uint32_t view_mask) {
    struct tk_vulkan_list *list = (struct tk_vulkan_list *)head;
    if (list) {
        list->in_pass = true;
        list->views = view_mask ? (uint32_t)__builtin_popcount(view_mask) : 1;
    }
}

/* One marker after the pass settles all the breadcrumbs inside it. */
void tracekit_vulkan_leave_pass(tracekit_gpu_list *head) {
    struct tk_vulkan_list *list = (struct tk_vulkan_list *)head;
    if (!list)
        return;
    list->in_pass = false;
    list->views = 1;
    struct tk_gpu_edge *edge =
        list->unmarked_in_pass ? tk_gpu_add_edge(&list->list, TK_VULKAN_EDGE_PASS) : NULL;
    uint32_t slot;
    if (edge && take_slot(list, edge, &slot))
        write_marker(list, edge, slot, false, markers_of(list->vulkan));
    list->unmarked_in_pass = false;
}

/* Around a batch */

static void reset_queries(const tracekit_vulkan_queue *queue, VkCommandBuffer buffer,
                          const struct tk_vulkan_block *block) {
    const tracekit_vulkan *vulkan = queue->vulkan;
    if (queue->timing == TK_TIMING_ON_QUEUE)
        vulkan->CmdResetQueryPool(buffer, block->pool, block->first_query, block->used);
    else if (queue->timing == TK_TIMING_BY_HOST)
        vulkan->ResetQueryPoolEXT(vulkan->options.device, block->pool, block->first_query,
                                  block->used);
}

static void record_before(const tracekit_vulkan_queue *queue,
                          const struct tk_vulkan_submission *submission) {
    const tracekit_vulkan *vulkan = queue->vulkan;
    VkCommandBuffer buffer = submission->before;
    bool cleared = false;
    reset_queries(queue, buffer, submission->own);
    TK_EACH (execution, &submission->executions) {
        TK_EACH (block, &execution->list->blocks) {
            reset_queries(queue, buffer, *block);
            if (execution->repeats && markers_of(vulkan) != NO_MARKERS) {
                vulkan->CmdFillBuffer(buffer, (*block)->buffer, marker_offset(*block, 0),
                                      (*block)->used * sizeof(uint32_t), 0);
                cleared = true;
            }
        }
    }
    if (cleared)
        barrier(vulkan, buffer, TRANSFER, vulkan->CmdWriteBufferMarkerAMD ? ALL_COMMANDS : TRANSFER,
                VK_ACCESS_TRANSFER_WRITE_BIT);
    fill_marker(vulkan, buffer, submission->own, TK_WORK_BEGIN);
    if (queue->timing)
        vulkan->CmdWriteTimestamp(buffer, TIMED_STAGE, submission->own->pool,
                                  submission->own->first_query + TK_WORK_BEGIN);
}

/* Not with VK_QUERY_RESULT_WAIT_BIT: a query that is never written would hang the GPU. */
static void copy_results(const tracekit_vulkan *vulkan, VkCommandBuffer buffer,
                         const struct tk_vulkan_block *from, const struct tk_vulkan_block *to) {
    vulkan->CmdCopyQueryPoolResults(buffer, from->pool, from->first_query, from->used, to->buffer,
                                    to->offset, sizeof(struct tk_vulkan_result),
                                    VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WITH_AVAILABILITY_BIT);
}

static void record_after(const tracekit_vulkan_queue *queue,
                         const struct tk_vulkan_submission *submission) {
    const tracekit_vulkan *vulkan = queue->vulkan;
    VkCommandBuffer buffer = submission->after;
    if (queue->timing)
        vulkan->CmdWriteTimestamp(buffer, TIMED_STAGE, submission->own->pool,
                                  submission->own->first_query + TK_WORK_END);
    barrier(vulkan, buffer, ALL_COMMANDS, TRANSFER, VK_ACCESS_TRANSFER_WRITE_BIT);
    if (queue->timing == TK_TIMING_ON_QUEUE && submission->shown) {
        copy_results(vulkan, buffer, submission->own, submission->own);
        TK_EACH (execution, &submission->executions)
            for (size_t i = 0; execution->timed && i < execution->list->blocks.count; i++)
                copy_results(vulkan, buffer, execution->list->blocks.items[i],
                             submission->results.items[execution->first_result + i]);
        barrier(vulkan, buffer, TRANSFER, TRANSFER | HOST,
                VK_ACCESS_TRANSFER_WRITE_BIT | VK_ACCESS_HOST_READ_BIT);
    }
    fill_marker(vulkan, buffer, submission->own, TK_WORK_END);
}

VkResult tk_vulkan_record_wrappers(const tracekit_vulkan_queue *queue,
                                   const struct tk_vulkan_submission *submission) {
    const tracekit_vulkan *vulkan = queue->vulkan;
    const VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                           .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    VkResult result = vulkan->BeginCommandBuffer(submission->before, &info);
    if (result)
        return result;
    record_before(queue, submission);
    if ((result = vulkan->EndCommandBuffer(submission->before)) ||
        (result = vulkan->BeginCommandBuffer(submission->after, &info)))
        return result;
    record_after(queue, submission);
    return vulkan->EndCommandBuffer(submission->after);
}

#endif
