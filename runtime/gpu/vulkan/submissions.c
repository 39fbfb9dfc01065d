/* A submission's life: made, pending, reported, and spare once a fence shows that it has retired.
 */
#include "runtime/gpu/vulkan/adapter.h"

#if TK_HAS_VULKAN

static VkResult set_up(tracekit_vulkan_queue *queue, struct tk_vulkan_submission *submission) {
    tracekit_vulkan *vulkan = queue->vulkan;
    if (!submission->before) {
        const VkCommandBufferAllocateInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                                  NULL, queue->pool,
                                                  VK_COMMAND_BUFFER_LEVEL_PRIMARY, 2};
        VkCommandBuffer buffers[2];
        VkResult result = vulkan->AllocateCommandBuffers(vulkan->options.device, &info, buffers);
        if (result)
            return result;
        submission->before = buffers[0];
        submission->after = buffers[1];
    }
    pthread_mutex_lock(&vulkan->lock);
    submission->serial = ++vulkan->serial;
    if (!submission->own)
        submission->own = tk_vulkan_take_block(vulkan, true);
    pthread_mutex_unlock(&vulkan->lock);
    if (!submission->own)
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    submission->own->used = TK_WORK_SLOTS;
    memset(submission->own->shared->markers, 0, TK_WORK_SLOTS * sizeof(uint32_t));
    return VK_SUCCESS;
}

VkResult tk_vulkan_new_submission(tracekit_vulkan_queue *queue,
                                  struct tk_vulkan_submissions *made) {
    pthread_mutex_lock(&queue->lock);
    struct tk_vulkan_submission *submission = tk_vulkan_take_first(&queue->spare);
    pthread_mutex_unlock(&queue->lock);
    if (!submission && !(submission = tk_gpu_allocate(sizeof *submission)))
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    tk_vulkan_append(made, submission);
    submission->fenced = submission->abandoned = false;
    submission->fences.count = submission->wait_count = submission->frames.count = 0;
    submission->shown = tk_recording();
    submission->recording = tk_recording_number();
    submission->thread = submission->shown ? tk_thread_id() : 0;
    return set_up(queue, submission);
}

static bool take_result_blocks(tracekit_vulkan *vulkan, struct tk_vulkan_blocks *results,
                               size_t count) {
    if (!tk_gpu_reserve(results, results->count + count))
        return false;
    for (; count; count--, results->count++)
        if (!(results->items[results->count] = tk_vulkan_take_block(vulkan, false)))
            return false;
    return true;
}

bool tk_vulkan_add_execution(tracekit_vulkan_queue *queue, struct tk_vulkan_submission *submission,
                             struct tk_vulkan_list *list) {
    struct tk_vulkan_execution execution = {list, submission->results.count, false,
                                            list->last_submission != 0};
    execution.timed = submission->shown && queue->timing &&
                      take_result_blocks(queue->vulkan, &submission->results, list->blocks.count);
    if (!tk_gpu_push(&submission->executions, execution))
        return false;
    list->references++;
    list->last_submission = submission->serial;
    TK_EACH (secondary, &list->secondaries)
        if (!tk_vulkan_add_execution(queue, submission, *secondary))
            return false;
    return true;
}

void tk_vulkan_retire(tracekit_vulkan_queue *queue, struct tk_vulkan_submission *submission) {
    pthread_mutex_lock(&queue->vulkan->lock);
    tk_vulkan_return_blocks(queue->vulkan, &submission->results);
    TK_EACH (execution, &submission->executions)
        tk_vulkan_release_list(queue->vulkan, execution->list);
    pthread_mutex_unlock(&queue->vulkan->lock);
    submission->executions.count = 0;
    tk_vulkan_append(&queue->spare, submission);
}

void tk_vulkan_recycle(tracekit_vulkan_queue *queue) {
    const tracekit_vulkan *vulkan = queue->vulkan;
    for (struct tk_vulkan_submission *at = queue->reported.first, *next; at; at = next) {
        next = at->next;
        if (!at->fenced)
            continue;
        if (vulkan->GetFenceStatus(vulkan->options.device, at->fence) != VK_SUCCESS)
            return;
        while (queue->reported.first != next)
            tk_vulkan_retire(queue, tk_vulkan_take_first(&queue->reported));
    }
}

void tk_vulkan_free_submissions(tracekit_vulkan_queue *queue) {
    struct tk_vulkan_submissions *all[] = {&queue->pending, &queue->reported, &queue->spare};
    for (size_t i = 0; i < TK_LENGTH(all); i++) {
        for (struct tk_vulkan_submission *submission;
             (submission = tk_vulkan_take_first(all[i]));) {
            queue->vulkan->DestroyFence(queue->vulkan->options.device, submission->fence, NULL);
            tk_gpu_free(submission->executions.items);
            tk_gpu_free((void *)submission->results.items);
            tk_gpu_free(submission->fences.items);
            tk_gpu_free(submission->frames.items);
            tk_gpu_free(submission);
        }
    }
}

#endif
