/* On a real driver: multiview, secondaries from several threads, command buffers that are submitted
 * twice, never and out of order, vkQueueSubmit2 and a timeline semaphore. */
#include "vulkan_device.h"

#include <pthread.h>
#include <stdlib.h>
#include <tracekit/tracekit.h>

#define CHECK(call) (SUCCEEDS(call) ? (void)0 : exit(1))
#define VK(name) ((PFN_vk##name)vkGetInstanceProcAddr(gpu.instance, "vk" #name))

enum { WORKERS = 2, FRAMES = 20, VIEW_MASK = 3 };

static struct vulkan_device gpu;
static VkRenderPass pass;
static VkFramebuffer framebuffer;

struct recorder {
    VkCommandPool pool;
    VkCommandBuffer buffer;
    VkCommandBufferLevel level;
};

static struct recorder make_recorder(VkCommandBufferLevel level) {
    struct recorder made = {.level = level};
    CHECK(vkCreateCommandPool(
        gpu.device,
        &(VkCommandPoolCreateInfo){VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, NULL,
                                   VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, gpu.family},
        NULL, &made.pool));
    CHECK(vkAllocateCommandBuffers(
        gpu.device,
        &(VkCommandBufferAllocateInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, NULL,
                                       made.pool, level, 1},
        &made.buffer));
    return made;
}

static tracekit_gpu_list *begin(const struct recorder *recorder, VkCommandBufferUsageFlags usage) {
    const VkCommandBufferInheritanceInfo inherited = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO, .renderPass = pass};
    const VkCommandBufferBeginInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, NULL, usage,
                                           &inherited};
    CHECK(vkBeginCommandBuffer(recorder->buffer, &info));
    return tracekit_vulkan_begin(gpu.profiled_queue, recorder->buffer, recorder->level, &info);
}

static struct recorder record_once(const char *name, VkCommandBufferUsageFlags usage) {
    struct recorder recorder = make_recorder(VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    tracekit_gpu_list *list = begin(&recorder, usage);
    TRACEKIT_GPU_BEGIN(list, name);
    TRACEKIT_GPU_END(list);
    CHECK(vkEndCommandBuffer(recorder.buffer));
    return recorder;
}

static void *record_secondary(void *recorder) {
    tracekit_gpu_list *list = begin(recorder, VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT);
    tracekit_vulkan_enter_pass(list, VIEW_MASK);
    for (int i = 0; i < 25; i++) {
        TRACEKIT_GPU_SCOPE(list, "both eyes %d", i);
    }
    CHECK(vkEndCommandBuffer(((struct recorder *)recorder)->buffer));
    return NULL;
}

static void record_frame(const struct recorder *primary, struct recorder *workers) {
    pthread_t threads[WORKERS];
    VkCommandBuffer secondaries[WORKERS];
    for (int i = 0; i < WORKERS; i++)
        pthread_create(&threads[i], NULL, record_secondary, &workers[i]);
    for (int i = 0; i < WORKERS; i++) {
        pthread_join(threads[i], NULL);
        secondaries[i] = workers[i].buffer;
    }
    tracekit_gpu_list *list = begin(primary, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
    TRACEKIT_GPU_BEGIN(list, "stereo");
    vkCmdBeginRenderPass(primary->buffer,
                         &(VkRenderPassBeginInfo){VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
                                                  NULL,
                                                  pass,
                                                  framebuffer,
                                                  {{0, 0}, {16, 16}},
                                                  0,
                                                  NULL},
                         VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS);
    tracekit_vulkan_enter_pass(list, VIEW_MASK);
    VK(CmdExecuteCommands)(primary->buffer, WORKERS, secondaries);
    tracekit_vulkan_execute(gpu.profiled_queue, primary->buffer, WORKERS, secondaries);
    vkCmdEndRenderPass(primary->buffer);
    tracekit_vulkan_leave_pass(list);
    TRACEKIT_GPU_END(list);
    CHECK(vkEndCommandBuffer(primary->buffer));
}

static void create_pass(void) {
    const VkRenderPassMultiviewCreateInfo views = {
        .sType = VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO,
        .subpassCount = 1,
        .pViewMasks = &(uint32_t){VIEW_MASK}};
    const VkRenderPassCreateInfo info = {.sType = VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO,
                                         .pNext = &views,
                                         .subpassCount = 1,
                                         .pSubpasses = &(VkSubpassDescription){0}};
    CHECK(vkCreateRenderPass(gpu.device, &info, NULL, &pass));
    CHECK(vkCreateFramebuffer(gpu.device,
                              &(VkFramebufferCreateInfo){VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO,
                                                         NULL, 0, pass, 0, NULL, 16, 16, 1},
                              NULL, &framebuffer));
}

/* The first submission signals the semaphore, and the second waits for it. */
static void submit_frame(VkCommandBuffer shared, VkCommandBuffer primary, VkSemaphore timeline,
                         uint64_t value) {
    const VkTimelineSemaphoreSubmitInfo values = {
        VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO, NULL, 0, NULL, 1, &value};
    const VkSubmitInfo first = {VK_STRUCTURE_TYPE_SUBMIT_INFO,
                                &values,
                                0,
                                NULL,
                                NULL,
                                3,
                                (VkCommandBuffer[]){shared, primary, shared},
                                1,
                                &timeline};
    CHECK(tracekit_vulkan_submit(gpu.profiled_queue, vkQueueSubmit, gpu.queue, 1, &first, NULL));
    const VkSubmitInfo2 second = {
        VK_STRUCTURE_TYPE_SUBMIT_INFO_2,
        NULL,
        0,
        1,
        &(VkSemaphoreSubmitInfo){VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO, NULL, timeline, value,
                                 VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT, 0},
        1,
        &(VkCommandBufferSubmitInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, NULL, shared, 0},
        0,
        NULL};
    CHECK(
        tracekit_vulkan_submit2(gpu.profiled_queue, VK(QueueSubmit2), gpu.queue, 1, &second, NULL));
    tracekit_vulkan_frame(gpu.profiled_queue);
}

int main(void) {
    VkPhysicalDeviceVulkan11Features first = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, .multiview = VK_TRUE};
    VkPhysicalDeviceVulkan12Features second = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
        .pNext = &first,
        .timelineSemaphore = VK_TRUE};
    VkPhysicalDeviceVulkan13Features third = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
        .pNext = &second,
        .synchronization2 = VK_TRUE};
    if (!vulkan_device_open(&gpu, VK_API_VERSION_1_3, &third))
        return 1;
    create_pass();
    VkSemaphore timeline;
    const VkSemaphoreTypeCreateInfo type = {VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, NULL,
                                            VK_SEMAPHORE_TYPE_TIMELINE, 0};
    CHECK(VK(CreateSemaphore)(
        gpu.device, &(VkSemaphoreCreateInfo){VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type, 0},
        NULL, &timeline));
    struct recorder all[] = {make_recorder(VK_COMMAND_BUFFER_LEVEL_SECONDARY),
                             make_recorder(VK_COMMAND_BUFFER_LEVEL_SECONDARY),
                             make_recorder(VK_COMMAND_BUFFER_LEVEL_PRIMARY),
                             record_once("shared", VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT),
                             record_once("never", 0)};
    const struct recorder *primary = &all[WORKERS], *shared = primary + 1;
    for (uint64_t frame = 1; frame <= FRAMES; frame++) {
        record_frame(primary, all);
        submit_frame(shared->buffer, primary->buffer, timeline, frame);
        CHECK(VK(QueueWaitIdle)(gpu.queue));
    }
    for (size_t i = 0; i < sizeof all / sizeof *all; i++) {
        tracekit_vulkan_forget(gpu.profiler, 1, &all[i].buffer);
        vkDestroyCommandPool(gpu.device, all[i].pool, NULL);
    }
    VK(DestroySemaphore)(gpu.device, timeline, NULL);
    vkDestroyFramebuffer(gpu.device, framebuffer, NULL);
    vkDestroyRenderPass(gpu.device, pass, NULL);
    vulkan_device_close(&gpu);
    return 0;
}
