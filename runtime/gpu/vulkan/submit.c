/* Wrapping the host's batches, for both forms of vkQueueSubmit. */
#include "runtime/gpu/vulkan/adapter.h"

#if TK_HAS_VULKAN

#include "base/os.h"

/* Our fences serve only to recycle. One costs a call of its own where the host passes a fence too,
 * so that is put off until this many submissions are waiting for one. */
enum { MOST_UNFENCED = 16 };

/* One call, in the making. */
struct call {
    tracekit_vulkan_queue *queue;
    struct tk_vulkan_submissions made;
    uint64_t first_serial; /* once they are pending; `made` then keeps only its `last` */
    VkFence own_fence;
};

/* A batch's command buffers: bare handles, or structs with a handle inside. */
struct buffers {
    const void *items;
    uint32_t count;
    const void *blank;
    size_t size, offset;
    bool indivisible;
};

static VkCommandBuffer buffer_at(const struct buffers *buffers, uint32_t index) {
    return *(const VkCommandBuffer *)((const char *)buffers->items + index * buffers->size +
                                      buffers->offset);
}

/* The caller has made room, so that earlier batches' pointers stay good. */
static void *append(struct tk_buffer *out, const void *item, size_t size) {
    out->count += size;
    return memcpy(out->items + out->count - size, item, size);
}

static void append_own(struct call *call, const struct buffers *form, VkCommandBuffer buffer) {
    char *item = append(&call->queue->buffers, form->blank, form->size);
    *(VkCommandBuffer *)(item + form->offset) = buffer;
}

static VkResult open_submission(struct call *call, const struct buffers *form) {
    VkResult result = tk_vulkan_new_submission(call->queue, &call->made);
    if (!result)
        append_own(call, form, call->made.last->before);
    return result;
}

static VkResult close_submission(struct call *call, const struct buffers *form) {
    append_own(call, form, call->made.last->after);
    return tk_vulkan_record_wrappers(call->queue, call->made.last);
}

/* VK_INCOMPLETE if its list is in the open submission already. */
static VkResult add_buffer(struct call *call, VkCommandBuffer buffer) {
    tracekit_vulkan *vulkan = call->queue->vulkan;
    VkResult result = VK_SUCCESS;
    pthread_mutex_lock(&vulkan->lock);
    struct tk_vulkan_list *list = tk_vulkan_find_list(vulkan, buffer);
    if (list && list->last_submission == call->made.last->serial)
        result = VK_INCOMPLETE;
    else if (list && !tk_vulkan_add_execution(call->queue, call->made.last, list))
        result = VK_ERROR_OUT_OF_HOST_MEMORY;
    pthread_mutex_unlock(&vulkan->lock);
    return result;
}

/* Replaces the command buffers with a copy that has ours too. */
static VkResult wrap_buffers(struct call *call, struct buffers *buffers) {
    struct tk_buffer *out = &call->queue->buffers;
    size_t start = out->count;
    VkResult result = VK_SUCCESS;
    for (uint32_t i = 0; i < buffers->count; i++) {
        result = add_buffer(call, buffer_at(buffers, i));
        if (result == VK_INCOMPLETE && buffers->indivisible)
            result = VK_SUCCESS;
        if (result == VK_INCOMPLETE && !(result = close_submission(call, buffers)) &&
            !(result = open_submission(call, buffers)))
            result = add_buffer(call, buffer_at(buffers, i));
        if (result)
            return result;
        append(out, (const char *)buffers->items + i * buffers->size, buffers->size);
    }
    result = close_submission(call, buffers);
    start -= buffers->size;
    buffers->items = out->items + start;
    buffers->count = (uint32_t)((out->count - start) / buffers->size);
    return result;
}

static void add_fence(struct call *call, VkSemaphore semaphore, uint64_t value, bool waits) {
    struct tk_vulkan_submission *submission = call->made.last;
    if (tk_gpu_push(&submission->fences, (tracekit_gpu_fence){(uintptr_t)semaphore, value}))
        submission->wait_count += waits;
}

static bool read_clock(void *context, uint64_t *ticks) {
    const tracekit_vulkan *vulkan = context;
    const VkCalibratedTimestampInfoEXT info = {VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_EXT,
                                               NULL, VK_TIME_DOMAIN_DEVICE_EXT};
    uint64_t deviation;
    return !vulkan->GetCalibratedTimestampsEXT(vulkan->options.device, 1, &info, ticks, &deviation);
}

static VkResult ready_fence(const tracekit_vulkan *vulkan, struct tk_vulkan_submission *last) {
    if (last->fence)
        return vulkan->ResetFences(vulkan->options.device, 1, &last->fence);
    const VkFenceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    VkFence fence;
    VkResult result = vulkan->CreateFence(vulkan->options.device, &info, NULL, &fence);
    if (!result)
        last->fence = fence;
    return result;
}

/* Submissions are pending before the driver is called, as it may never return. Gives the fence to
 * pass on. */
static VkFence publish(struct call *call, VkFence fence) {
    tracekit_vulkan_queue *queue = call->queue;
    tracekit_vulkan *vulkan = queue->vulkan;
    if (!call->made.first)
        return fence;
    if (call->made.first->shown && queue->timing && vulkan->GetCalibratedTimestampsEXT)
        tk_gpu_calibrate(&queue->calibration, tk_monotonic_ns(), read_clock, vulkan);
    if ((!fence || queue->unfenced >= MOST_UNFENCED) && !ready_fence(vulkan, call->made.last))
        call->own_fence = call->made.last->fence;
    tk_vulkan_watch(vulkan);
    pthread_mutex_lock(&queue->lock);
    uint64_t now = tk_monotonic_ns();
    for (struct tk_vulkan_submission *next; (next = tk_vulkan_take_first(&call->made));) {
        next->submitted_ns = now;
        next->was_idle = !queue->pending.first && !next->wait_count;
        next->scale = queue->calibration.scale.ns ? tk_gpu_scale_at(&queue->calibration, now)
                                                  : (struct tk_gpu_scale){0};
        call->first_serial = call->first_serial ? call->first_serial : next->serial;
        tk_vulkan_append(&queue->pending, next);
        queue->unfenced++;
    }
    __atomic_store_n(&queue->has_pending, true, __ATOMIC_RELAXED);
    pthread_mutex_unlock(&queue->lock);
    return fence ? fence : call->own_fence;
}

/* A command buffer for one use cannot be submitted again, so its list need not wait to be told. */
static void forget_spent(tracekit_vulkan *vulkan, const struct tk_vulkan_submission *submission) {
    TK_EACH (execution, &submission->executions)
        if (execution->list->once &&
            tk_vulkan_find_list(vulkan, execution->list->buffer) == execution->list)
            tk_vulkan_forget_list(vulkan, execution->list->buffer);
}

static void settle(struct call *call, struct tk_vulkan_submissions *list, VkResult result) {
    for (struct tk_vulkan_submission *at = list->first; at; at = at->next) {
        if (at->serial < call->first_serial)
            continue;
        at->abandoned = result != VK_SUCCESS && result != VK_ERROR_DEVICE_LOST;
        if (!result)
            forget_spent(call->queue->vulkan, at);
    }
}

/* After the driver's call, or after a failure that has ruled it out. */
static VkResult finish(struct call *call, VkResult result, VkFence fence) {
    tracekit_vulkan_queue *queue = call->queue;
    tracekit_vulkan *vulkan = queue->vulkan;
    bool fenced = call->own_fence && !result &&
                  (!fence || !vulkan->QueueSubmit(queue->handle, 0, NULL, call->own_fence));
    pthread_mutex_lock(&queue->lock);
    if (call->first_serial) {
        pthread_mutex_lock(&vulkan->lock);
        settle(call, &queue->reported, result);
        settle(call, &queue->pending, result);
        pthread_mutex_unlock(&vulkan->lock);
    }
    if (fenced) {
        call->made.last->fenced = true;
        queue->unfenced = 0;
    }
    while (call->made.first)
        tk_vulkan_retire(queue, tk_vulkan_take_first(&call->made));
    pthread_mutex_unlock(&queue->lock);
    if (result == VK_ERROR_DEVICE_LOST)
        tracekit_vulkan_describe(vulkan, result, NULL, 0);
    return result;
}

/* Whether a call needs looking at. Nothing is touched while tracekit is dormant. */
static bool begin_call(struct call *call, tracekit_vulkan_queue *queue) {
    if (!queue)
        return false;
    bool wanted = tk_recording() || queue->vulkan->options.always ||
                  __atomic_load_n(&queue->vulkan->has_lists, __ATOMIC_RELAXED);
    if (wanted || __atomic_load_n(&queue->has_pending, __ATOMIC_RELAXED)) {
        pthread_mutex_lock(&queue->lock);
        tk_vulkan_report_finished(queue);
        tk_vulkan_recycle(queue);
        pthread_mutex_unlock(&queue->lock);
    }
    *call = (struct call){.queue = queue};
    queue->buffers.count = queue->batches.count = 0;
    return wanted;
}

/* Outside a recording, only batches with lists need their queries reset. */
static bool needs_wrapping(tracekit_vulkan *vulkan, const struct buffers *buffers) {
    bool needed = tk_recording() || vulkan->options.always;
    if (needed)
        return true;
    pthread_mutex_lock(&vulkan->lock);
    for (uint32_t i = 0; !needed && i < buffers->count; i++)
        needed = tk_vulkan_find_list(vulkan, buffer_at(buffers, i));
    pthread_mutex_unlock(&vulkan->lock);
    return needed;
}

/* At worst, each command buffer has two of ours, and each batch becomes three. */
static VkResult make_room(tracekit_vulkan_queue *queue, size_t buffers, size_t buffer_size,
                          size_t batches, size_t batch_size) {
    bool ok = tk_gpu_reserve(&queue->buffers, (3 * buffers + 2 * batches) * buffer_size) &&
              tk_gpu_reserve(&queue->batches, 3 * batches * batch_size);
    return ok ? VK_SUCCESS : VK_ERROR_OUT_OF_HOST_MEMORY;
}

/* vkQueueSubmit */

static uint64_t value_at(const uint64_t *values, uint32_t count, uint32_t index) {
    return values && index < count ? values[index] : 0;
}

/* A device group has a mask for each command buffer, so ours go in batches of their own. */
static void append_apart(struct call *call, const VkSubmitInfo *batch) {
    VkSubmitInfo own = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                        .commandBufferCount = 1,
                        .pCommandBuffers = &call->made.last->before};
    append(&call->queue->batches, &own, sizeof own);
    append(&call->queue->batches, batch, sizeof *batch);
    own.pCommandBuffers = &call->made.last->after;
    append(&call->queue->batches, &own, sizeof own);
}

static VkResult wrap_batch(struct call *call, const VkSubmitInfo *batch) {
    static const VkCommandBuffer blank;
    static const VkTimelineSemaphoreSubmitInfo no_values;
    struct buffers buffers = {
        batch->pCommandBuffers,
        batch->commandBufferCount,
        &blank,
        sizeof blank,
        0,
        tk_vulkan_find_in_chain(batch->pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO)};
    const VkProtectedSubmitInfo *protection =
        tk_vulkan_find_in_chain(batch->pNext, VK_STRUCTURE_TYPE_PROTECTED_SUBMIT_INFO);
    if ((protection && protection->protectedSubmit) ||
        !needs_wrapping(call->queue->vulkan, &buffers)) {
        append(&call->queue->batches, batch, sizeof *batch);
        return VK_SUCCESS;
    }
    const VkTimelineSemaphoreSubmitInfo *values =
        tk_vulkan_find_in_chain(batch->pNext, VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO);
    values = values ? values : &no_values;
    VkResult result = open_submission(call, &buffers);
    if (result)
        return result;
    for (uint32_t i = 0; i < batch->waitSemaphoreCount; i++)
        add_fence(call, batch->pWaitSemaphores[i],
                  value_at(values->pWaitSemaphoreValues, values->waitSemaphoreValueCount, i), true);
    if ((result = wrap_buffers(call, &buffers)))
        return result;
    for (uint32_t i = 0; i < batch->signalSemaphoreCount; i++)
        add_fence(call, batch->pSignalSemaphores[i],
                  value_at(values->pSignalSemaphoreValues, values->signalSemaphoreValueCount, i),
                  false);
    if (buffers.indivisible) {
        append_apart(call, batch);
        return VK_SUCCESS;
    }
    VkSubmitInfo *wrapped = append(&call->queue->batches, batch, sizeof *batch);
    wrapped->pCommandBuffers = buffers.items;
    wrapped->commandBufferCount = buffers.count;
    return VK_SUCCESS;
}

VkResult tracekit_vulkan_submit(tracekit_vulkan_queue *queue, PFN_vkQueueSubmit submit,
                                VkQueue handle, uint32_t count, const VkSubmitInfo *batches,
                                VkFence fence) {
    struct call call;
    if (!begin_call(&call, queue))
        return submit(handle, count, batches, fence);
    size_t buffers = 0;
    for (uint32_t i = 0; i < count; i++)
        buffers += batches[i].commandBufferCount;
    VkResult result = make_room(queue, buffers, sizeof(VkCommandBuffer), count, sizeof *batches);
    for (uint32_t i = 0; !result && i < count; i++)
        result = wrap_batch(&call, &batches[i]);
    if (!result)
        result = submit(handle, (uint32_t)(queue->batches.count / sizeof *batches),
                        (const VkSubmitInfo *)queue->batches.items, publish(&call, fence));
    return finish(&call, result, fence);
}

/* vkQueueSubmit2 */

static VkResult wrap_batch2(struct call *call, const VkSubmitInfo2KHR *batch) {
    static const VkCommandBufferSubmitInfoKHR blank = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO_KHR};
    struct buffers buffers = {batch->pCommandBufferInfos,
                              batch->commandBufferInfoCount,
                              &blank,
                              sizeof blank,
                              offsetof(VkCommandBufferSubmitInfoKHR, commandBuffer),
                              false};
    VkSubmitInfo2KHR *wrapped = append(&call->queue->batches, batch, sizeof *batch);
    if (batch->flags & VK_SUBMIT_PROTECTED_BIT_KHR ||
        !needs_wrapping(call->queue->vulkan, &buffers))
        return VK_SUCCESS;
    VkResult result = open_submission(call, &buffers);
    if (result)
        return result;
    for (uint32_t i = 0; i < batch->waitSemaphoreInfoCount; i++)
        add_fence(call, batch->pWaitSemaphoreInfos[i].semaphore,
                  batch->pWaitSemaphoreInfos[i].value, true);
    if ((result = wrap_buffers(call, &buffers)))
        return result;
    for (uint32_t i = 0; i < batch->signalSemaphoreInfoCount; i++)
        add_fence(call, batch->pSignalSemaphoreInfos[i].semaphore,
                  batch->pSignalSemaphoreInfos[i].value, false);
    wrapped->pCommandBufferInfos = buffers.items;
    wrapped->commandBufferInfoCount = buffers.count;
    return VK_SUCCESS;
}

VkResult tracekit_vulkan_submit2(tracekit_vulkan_queue *queue, PFN_vkQueueSubmit2KHR submit,
                                 VkQueue handle, uint32_t count, const VkSubmitInfo2KHR *batches,
                                 VkFence fence) {
    struct call call;
    if (!begin_call(&call, queue))
        return submit(handle, count, batches, fence);
    size_t buffers = 0;
    for (uint32_t i = 0; i < count; i++)
        buffers += batches[i].commandBufferInfoCount;
    VkResult result =
        make_room(queue, buffers, sizeof(VkCommandBufferSubmitInfoKHR), count, sizeof *batches);
    for (uint32_t i = 0; !result && i < count; i++)
        result = wrap_batch2(&call, &batches[i]);
    if (!result)
        result = submit(handle, count, (const VkSubmitInfo2KHR *)queue->batches.items,
                        publish(&call, fence));
    return finish(&call, result, fence);
}

#endif
