/* GPU breadcrumbs on Vulkan 1.1 and later. Each function allows a NULL adapter, queue or list, and
 * none waits for the GPU. All are safe from any thread, under Vulkan's own rules for the queue or
 * command buffer that they are given.
 *
 * Two rules keep the commands valid: submit through tracekit every command buffer that has a list,
 * and tell the list when it is inside a render pass. */
#ifndef TRACEKIT_VULKAN_H
#define TRACEKIT_VULKAN_H

#include "gpu.h"

#include <vulkan/vulkan_core.h>

typedef struct tracekit_vulkan tracekit_vulkan;
typedef struct tracekit_vulkan_queue tracekit_vulkan_queue;

typedef enum tracekit_vulkan_markers {
    TRACEKIT_MARKERS_AUTO, /* VK_AMD_buffer_marker if it is enabled; else core commands, with
                              VK_NV_device_diagnostic_checkpoints if that is */
    TRACEKIT_MARKERS_NONE  /* no barriers between breadcrumbs; a hang is placed in a batch only */
} tracekit_vulkan_markers;

/* Zero is the default of the last three. Set `size` to sizeof(tracekit_vulkan_options). */
typedef struct tracekit_vulkan_options {
    size_t size;
    PFN_vkGetInstanceProcAddr get_instance_proc_addr;
    VkInstance instance;
    VkPhysicalDevice physical_device;
    VkDevice device;
    const VkDeviceCreateInfo *device_info; /* what `device` was made from; read at once */
    uint32_t gpu;                          /* its index in the profile */
    tracekit_vulkan_markers markers;
    bool always; /* write labels and markers while nothing is being recorded, too */
} tracekit_vulkan_options;

#if TRACEKIT_ENABLED

TRACEKIT_API tracekit_vulkan *tracekit_vulkan_create(const tracekit_vulkan_options *options,
                                                     tracekit_error *error);
/* Once the device is idle or lost, and before it is destroyed. Its queues and lists go with it. */
TRACEKIT_API void tracekit_vulkan_destroy(tracekit_vulkan *vulkan);

/* Once for each queue; `family` and `index` are as for vkGetDeviceQueue. `name` may be NULL. */
TRACEKIT_API tracekit_vulkan_queue *tracekit_vulkan_add_queue(tracekit_vulkan *vulkan,
                                                              VkQueue queue, uint32_t family,
                                                              uint32_t index, const char *name,
                                                              tracekit_error *error);

/* Call it after each vkBeginCommandBuffer, with the same `info` and any queue of the pool's family.
 * The list is for the macros, until vkEndCommandBuffer; it is NULL while nothing is being recorded.
 * Not for protected command buffers. */
TRACEKIT_API tracekit_gpu_list *tracekit_vulkan_begin(tracekit_vulkan_queue *queue,
                                                      VkCommandBuffer buffer,
                                                      VkCommandBufferLevel level,
                                                      const VkCommandBufferBeginInfo *info);

/* Call the first as a render pass or subpass begins, with its view mask (0 without multiview), and
 * the second after the pass has ended. A suspended pass has not ended. A secondary command buffer
 * that continues a pass needs the first only for a view mask. */
TRACEKIT_API void tracekit_vulkan_enter_pass(tracekit_gpu_list *list, uint32_t view_mask);
TRACEKIT_API void tracekit_vulkan_leave_pass(tracekit_gpu_list *list);

/* Call it beside each vkCmdExecuteCommands, whether or not `primary` has a list. */
TRACEKIT_API void tracekit_vulkan_execute(tracekit_vulkan_queue *queue, VkCommandBuffer primary,
                                          uint32_t count, const VkCommandBuffer *secondaries);

/* Call it as command buffers are freed, to release their queries. */
TRACEKIT_API void tracekit_vulkan_forget(tracekit_vulkan *vulkan, uint32_t count,
                                         const VkCommandBuffer *buffers);

/* In place of vkQueueSubmit or vkQueueSubmit2, which is passed in and called. */
TRACEKIT_API VkResult tracekit_vulkan_submit(tracekit_vulkan_queue *queue, PFN_vkQueueSubmit submit,
                                             VkQueue handle, uint32_t count,
                                             const VkSubmitInfo *batches, VkFence fence);
#ifdef VK_KHR_synchronization2
TRACEKIT_API VkResult tracekit_vulkan_submit2(tracekit_vulkan_queue *queue,
                                              PFN_vkQueueSubmit2KHR submit, VkQueue handle,
                                              uint32_t count, const VkSubmitInfo2KHR *batches,
                                              VkFence fence);
#endif

/* Ends the queue's frame after what has been submitted so far. */
TRACEKIT_API void tracekit_vulkan_frame(tracekit_vulkan_queue *queue);

/* Reports the results that are in, as submitting does: for use before tracekit_stop(). */
TRACEKIT_API void tracekit_vulkan_collect(tracekit_vulkan *vulkan);

/* Writes, as snprintf does, which breadcrumbs each queue has finished, has in flight and has not
 * started. `result` is what Vulkan returned, such as VK_TIMEOUT; with VK_ERROR_DEVICE_LOST the
 * checkpoints are read too, and the loss goes into the profile. */
TRACEKIT_API size_t tracekit_vulkan_describe(tracekit_vulkan *vulkan, VkResult result, char *text,
                                             size_t capacity);

#else

#define tracekit_vulkan_create(options, error) \
    ((void)tracekit_disabled_(error), TRACEKIT_GPU_NONE_(tracekit_vulkan, options))
#define tracekit_vulkan_destroy TRACEKIT_GPU_UNUSED_
#define tracekit_vulkan_add_queue(vulkan, queue, family, index, name, error) \
    ((void)tracekit_disabled_(error),                                        \
     TRACEKIT_GPU_NONE_(tracekit_vulkan_queue, vulkan, queue, family, index, name))
#define tracekit_vulkan_begin(...) TRACEKIT_GPU_NONE_(tracekit_gpu_list, __VA_ARGS__)
#define tracekit_vulkan_enter_pass TRACEKIT_GPU_UNUSED_
#define tracekit_vulkan_leave_pass TRACEKIT_GPU_UNUSED_
#define tracekit_vulkan_execute TRACEKIT_GPU_UNUSED_
#define tracekit_vulkan_forget TRACEKIT_GPU_UNUSED_
#define tracekit_vulkan_submit(queue, submit, ...) (TRACEKIT_UNUSED_(queue), (submit)(__VA_ARGS__))
#define tracekit_vulkan_submit2 tracekit_vulkan_submit
#define tracekit_vulkan_frame TRACEKIT_GPU_UNUSED_
#define tracekit_vulkan_collect TRACEKIT_GPU_UNUSED_

static inline size_t tracekit_vulkan_describe(tracekit_vulkan *vulkan, VkResult result, char *text,
                                              size_t capacity) {
    TRACEKIT_GPU_UNUSED_(vulkan, result);
    if (capacity)
        *text = 0;
    return 0;
}

#endif
#endif
