/* The Vulkan renderer, with two frames in flight. */
#include "gpu_backend.h"
#include "vulkan_resources.h"

#include <stdio.h>
#include <tracekit/tracekit.h>

enum { FRAMES_IN_FLIGHT = 2, HANGING_FRAME = 2 };
#define PATIENCE_NS UINT64_C(2000000000)

static struct vulkan_device gpu;
static struct vulkan_resources resources;
static VkCommandPool pool;
static VkCommandBuffer buffers[FRAMES_IN_FLIGHT];
static VkFence fences[FRAMES_IN_FLIGHT];
static VkEvent never_set;
static bool hang_wanted;

/* What is being recorded. */
static VkCommandBuffer commands;
static tracekit_gpu_list *list;

static void barrier(VkPipelineStageFlags from, VkPipelineStageFlags to, VkAccessFlags access) {
    const VkMemoryBarrier memory = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL,
                                    VK_ACCESS_TRANSFER_WRITE_BIT, access};
    vkCmdPipelineBarrier(commands, from, to, 0, 1, &memory, 0, NULL, 0, NULL);
}

static void upload(const struct draw *spheres, size_t count) {
    const size_t most = 65536 / sizeof *spheres; /* what one command may carry */
    barrier(VK_PIPELINE_STAGE_VERTEX_INPUT_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT,
            VK_PIPELINE_STAGE_TRANSFER_BIT, VK_ACCESS_TRANSFER_WRITE_BIT);
    for (size_t done = 0; done < count; done += most)
        vkCmdUpdateBuffer(commands, resources.spheres, done * sizeof *spheres,
                          (count - done < most ? count - done : most) * sizeof *spheres,
                          spheres + done);
    barrier(VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_VERTEX_INPUT_BIT,
            VK_ACCESS_VERTEX_ATTRIBUTE_READ_BIT);
}

static void begin_pass(enum target target) {
    const VkRenderPassBeginInfo info = {.sType = VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
                                        .renderPass = resources.pass,
                                        .framebuffer = resources.targets[target].framebuffer,
                                        .renderArea = {{0, 0}, {TARGET_SIZE, TARGET_SIZE}},
                                        .clearValueCount = 1,
                                        .pClearValues = &(VkClearValue){.color = {{0}}}};
    vkCmdBeginRenderPass(commands, &info, VK_SUBPASS_CONTENTS_INLINE);
    tracekit_vulkan_enter_pass(list, 0);
    if (target != SHADOW_MAP)
        vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, resources.layout, 0, 1,
                                &resources.targets[target - 1].set, 0, NULL);
}

static void draw(enum material material, int cascade, struct viewport viewport, size_t squares) {
    const float size = (float)viewport.size;
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, resources.pipelines[material]);
    if (draws_spheres(material))
        vkCmdBindVertexBuffers(commands, 0, 1, &resources.spheres, &(VkDeviceSize){0});
    vkCmdSetViewport(commands, 0, 1,
                     &(VkViewport){(float)viewport.x, (float)viewport.y, size, size, 0, 1});
    vkCmdPushConstants(commands, resources.layout,
                       VK_SHADER_STAGE_VERTEX_BIT | VK_SHADER_STAGE_FRAGMENT_BIT, 0, sizeof cascade,
                       &cascade);
    vkCmdDraw(commands, 4, (uint32_t)squares, 0, 0);
}

static void end_pass(void) {
    vkCmdEndRenderPass(commands);
    tracekit_vulkan_leave_pass(list);
}

/* An endless loop in a shader would not do: software drivers cut those short. */
static void hang(void) {
    vkCmdWaitEvents(commands, 1, &never_set, VK_PIPELINE_STAGE_HOST_BIT,
                    VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, NULL, 0, NULL, 0, NULL);
}

static void say_where(VkResult result) {
    char text[4096];
    tracekit_vulkan_describe(gpu.profiler, result, text, sizeof text);
    gpu_failure(result == VK_TIMEOUT ? "the GPU has not finished a frame; still waiting"
                                     : "the GPU failed with VkResult %d",
                result);
    fputs(text, stderr);
}

static bool wait_for(VkFence fence) {
    TRACEKIT_SCOPE("wait for the GPU");
    TRACEKIT_GPU_WAITING();
    VkResult result = vkWaitForFences(gpu.device, 1, &fence, VK_TRUE, PATIENCE_NS);
    if (result == VK_TIMEOUT) {
        say_where(result);
        result = vkWaitForFences(gpu.device, 1, &fence, VK_TRUE, UINT64_MAX);
    }
    if (result)
        say_where(result);
    return !result;
}

static bool record(const struct draw_list *visible, bool hangs) {
    const VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                           .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    if (!SUCCEEDS(vkBeginCommandBuffer(commands, &info)))
        return false;
    list =
        tracekit_vulkan_begin(gpu.profiled_queue, commands, VK_COMMAND_BUFFER_LEVEL_PRIMARY, &info);
    render_passes(&(struct renderer){upload, begin_pass, draw, end_pass, hangs ? hang : NULL}, list,
                  visible);
    return SUCCEEDS(vkEndCommandBuffer(commands));
}

static bool submit(VkFence fence) {
    TRACEKIT_SCOPE("submit");
    const VkSubmitInfo batch = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                                .commandBufferCount = 1,
                                .pCommandBuffers = &commands};
    VkResult result =
        tracekit_vulkan_submit(gpu.profiled_queue, vkQueueSubmit, gpu.queue, 1, &batch, fence);
    tracekit_vulkan_frame(gpu.profiled_queue);
    if (result)
        say_where(result);
    return !result;
}

static bool draw_frame(unsigned frame, const struct draw_list *visible) {
    TRACEKIT_SCOPE("Vulkan");
    VkFence fence = fences[frame % FRAMES_IN_FLIGHT];
    bool hangs = hang_wanted && frame == HANGING_FRAME;
    commands = buffers[frame % FRAMES_IN_FLIGHT];
    return wait_for(fence) && SUCCEEDS(vkResetFences(gpu.device, 1, &fence)) &&
           record(visible, hangs) && submit(fence) && (!hangs || wait_for(fence));
}

static bool create_commands(void) {
    const VkCommandPoolCreateInfo pool_info = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, NULL,
                                               VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                               gpu.family};
    const VkEventCreateInfo event = {.sType = VK_STRUCTURE_TYPE_EVENT_CREATE_INFO};
    const VkFenceCreateInfo fence = {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO, NULL,
                                     VK_FENCE_CREATE_SIGNALED_BIT};
    bool ok = SUCCEEDS(vkCreateCommandPool(gpu.device, &pool_info, NULL, &pool)) &&
              SUCCEEDS(vkCreateEvent(gpu.device, &event, NULL, &never_set));
    for (int i = 0; ok && i < FRAMES_IN_FLIGHT; i++)
        ok = SUCCEEDS(vkCreateFence(gpu.device, &fence, NULL, &fences[i]));
    const VkCommandBufferAllocateInfo wanted = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                                NULL, pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY,
                                                FRAMES_IN_FLIGHT};
    return ok && SUCCEEDS(vkAllocateCommandBuffers(gpu.device, &wanted, buffers));
}

static void close_vulkan(void) {
    vkDeviceWaitIdle(gpu.device);
    for (int i = 0; i < FRAMES_IN_FLIGHT; i++)
        vkDestroyFence(gpu.device, fences[i], NULL);
    vkDestroyEvent(gpu.device, never_set, NULL);
    vkDestroyCommandPool(gpu.device, pool, NULL);
    vulkan_resources_destroy(&resources, gpu.device);
    vulkan_device_close(&gpu);
}

static bool open_vulkan(bool hangs) {
    TRACEKIT_SCOPE("start Vulkan");
    hang_wanted = hangs;
    if (!vulkan_device_open(&gpu, VK_API_VERSION_1_1, NULL))
        return false;
    if (vulkan_resources_create(&resources, gpu.device) && create_commands())
        return true;
    close_vulkan();
    return false;
}

const struct gpu_backend vulkan_backend = {open_vulkan, draw_frame, close_vulkan};
