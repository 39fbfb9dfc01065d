/* Which recording each command buffer holds. A list lasts until its command buffer is recorded
 * again or forgotten, and every submission of it has finished. */
#include "runtime/gpu/vulkan/adapter.h"

#if TK_HAS_VULKAN

#include "base/log.h"

enum { LIST_BYTES = 16 << 20 };

struct tk_vulkan_list *tk_vulkan_find_list(const tracekit_vulkan *vulkan, VkCommandBuffer buffer) {
    return (struct tk_vulkan_list *)(uintptr_t)tk_map_get(&vulkan->lists, (uintptr_t)buffer);
}

void tk_vulkan_release_list(tracekit_vulkan *vulkan, struct tk_vulkan_list *list) {
    if (--list->references)
        return;
    tk_vulkan_return_blocks(vulkan, &list->blocks);
    while (list->secondaries.count)
        tk_vulkan_release_list(vulkan, list->secondaries.items[--list->secondaries.count]);
    list->next_free = vulkan->free_lists;
    vulkan->free_lists = list;
}

void tk_vulkan_forget_list(tracekit_vulkan *vulkan, VkCommandBuffer buffer) {
    uintptr_t list = tk_map_remove(&vulkan->lists, (uintptr_t)buffer);
    if (list)
        tk_vulkan_release_list(vulkan, (struct tk_vulkan_list *)list);
    __atomic_store_n(&vulkan->has_lists, vulkan->lists.count > 0, __ATOMIC_RELAXED);
}

void tk_vulkan_free_lists(tracekit_vulkan *vulkan) {
    tk_busy_begin();
    for (struct tk_vulkan_list *list; (list = vulkan->all_lists); free(list)) {
        vulkan->all_lists = list->next_made;
        tk_array_free(&list->list.edges);
        tk_array_free(&list->blocks);
        tk_array_free(&list->secondaries);
    }
    tk_map_free(&vulkan->lists);
    tk_busy_end();
}

static struct tk_vulkan_list *take_list(tracekit_vulkan *vulkan) {
    struct tk_vulkan_list *list = vulkan->free_lists;
    if (list) {
        vulkan->free_lists = list->next_free;
    } else if ((list = tk_gpu_allocate(sizeof *list))) {
        list->next_made = vulkan->all_lists;
        vulkan->all_lists = list;
    }
    return list;
}

static struct tk_vulkan_list *add_list(const tracekit_vulkan_queue *queue, VkCommandBuffer buffer) {
    tracekit_vulkan *vulkan = queue->vulkan;
    struct tk_vulkan_list *list = take_list(vulkan);
    if (!list)
        return NULL;
    list->list.edges.count = 0;
    *list = (struct tk_vulkan_list){.list = {.edges = list->list.edges,
                                             .limit = LIST_BYTES,
                                             .label_depth = queue->takes_labels ? UINT32_MAX : 0},
                                    .vulkan = vulkan,
                                    .timed = queue->timing,
                                    .buffer = buffer,
                                    .blocks = list->blocks,
                                    .secondaries = list->secondaries,
                                    .views = 1,
                                    .references = 1,
                                    .next_made = list->next_made};
    tk_vulkan_prepare_list(list);
    tk_busy_begin();
    bool added = tk_map_put(&vulkan->lists, (uintptr_t)buffer, (uintptr_t)list);
    tk_busy_end();
    if (!added) {
        tk_vulkan_release_list(vulkan, list);
        return NULL;
    }
    __atomic_store_n(&vulkan->has_lists, true, __ATOMIC_RELAXED);
    return list;
}

/* A query must be reset between two writes. Nothing can come between two executions of a secondary
 * in one render pass, and the host can reset only what is not pending. */
static bool can_have_slots(const tracekit_vulkan_queue *queue, bool secondary,
                           VkCommandBufferUsageFlags usage) {
    static bool warned;
    if (!(usage & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT) ||
        (!secondary && queue->timing != TK_TIMING_BY_HOST))
        return true;
    if (!__atomic_exchange_n(&warned, true, __ATOMIC_RELAXED))
        tk_log(
            "a secondary or transfer command buffer has "
            "VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT, so its GPU breadcrumbs are not timed; "
            "clear the flag, or put a breadcrumb around it");
    return false;
}

tracekit_gpu_list *tracekit_vulkan_begin(tracekit_vulkan_queue *queue, VkCommandBuffer buffer,
                                         VkCommandBufferLevel level,
                                         const VkCommandBufferBeginInfo *info) {
    if (!queue)
        return NULL;
    tracekit_vulkan *vulkan = queue->vulkan;
    bool wanted = tk_recording() || vulkan->options.always;
    if (!wanted && !__atomic_load_n(&vulkan->has_lists, __ATOMIC_RELAXED))
        return NULL;
    pthread_mutex_lock(&vulkan->lock);
    tk_vulkan_forget_list(vulkan, buffer);
    struct tk_vulkan_list *list = wanted ? add_list(queue, buffer) : NULL;
    pthread_mutex_unlock(&vulkan->lock);
    if (!list)
        return NULL;
    VkCommandBufferUsageFlags usage = info ? info->flags : 0;
    bool secondary = level == VK_COMMAND_BUFFER_LEVEL_SECONDARY;
    list->has_slots = can_have_slots(queue, secondary, usage);
    list->once = usage & VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT;
    list->in_pass = secondary && usage & VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT;
    return &list->list.head;
}

static void add_secondary(const tracekit_vulkan_queue *queue, VkCommandBuffer primary,
                          struct tk_vulkan_list *secondary) {
    /* A recording may have started since the primary began; its queries need resetting anyway. */
    struct tk_vulkan_list *list = tk_vulkan_find_list(queue->vulkan, primary);
    if (!list && !(list = add_list(queue, primary)))
        return;
    if (!tk_gpu_reserve(&list->secondaries, list->secondaries.count + 1) ||
        !tk_gpu_add_edge(&list->list, TK_VULKAN_EDGE_EXECUTE))
        return;
    list->secondaries.items[list->secondaries.count++] = secondary;
    list->unmarked_in_pass |= list->in_pass;
    secondary->references++;
}

void tracekit_vulkan_execute(tracekit_vulkan_queue *queue, VkCommandBuffer primary, uint32_t count,
                             const VkCommandBuffer *secondaries) {
    if (!queue || !__atomic_load_n(&queue->vulkan->has_lists, __ATOMIC_RELAXED))
        return;
    pthread_mutex_lock(&queue->vulkan->lock);
    for (uint32_t i = 0; i < count; i++) {
        struct tk_vulkan_list *secondary = tk_vulkan_find_list(queue->vulkan, secondaries[i]);
        if (secondary && secondaries[i] != primary)
            add_secondary(queue, primary, secondary);
    }
    pthread_mutex_unlock(&queue->vulkan->lock);
}

void tracekit_vulkan_forget(tracekit_vulkan *vulkan, uint32_t count,
                            const VkCommandBuffer *buffers) {
    if (!vulkan || !__atomic_load_n(&vulkan->has_lists, __ATOMIC_RELAXED))
        return;
    pthread_mutex_lock(&vulkan->lock);
    for (uint32_t i = 0; i < count; i++)
        tk_vulkan_forget_list(vulkan, buffers[i]);
    pthread_mutex_unlock(&vulkan->lock);
}

#endif
