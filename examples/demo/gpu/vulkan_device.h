/* A Vulkan device with one queue and no window. The loader is opened at run time. */
#ifndef DEMO_GPU_VULKAN_DEVICE_H
#define DEMO_GPU_VULKAN_DEVICE_H

#define VK_NO_PROTOTYPES
#include <tracekit/vulkan.h>

// clang-format off
#define VULKAN_FUNCTIONS(X)                                                                        \
    X(AllocateCommandBuffers) X(AllocateDescriptorSets) X(AllocateMemory) X(BeginCommandBuffer)    \
    X(BindBufferMemory) X(BindImageMemory) X(CmdBeginRenderPass) X(CmdBindDescriptorSets)          \
    X(CmdBindPipeline) X(CmdBindVertexBuffers) X(CmdDraw) X(CmdEndRenderPass)                      \
    X(CmdPipelineBarrier) X(CmdPushConstants) X(CmdSetViewport) X(CmdUpdateBuffer)                 \
    X(CmdWaitEvents) X(CreateBuffer) X(CreateCommandPool) X(CreateDescriptorPool)                  \
    X(CreateDescriptorSetLayout) X(CreateDevice) X(CreateEvent) X(CreateFence)                     \
    X(CreateFramebuffer) X(CreateGraphicsPipelines) X(CreateImage) X(CreateImageView)              \
    X(CreatePipelineLayout) X(CreateRenderPass) X(CreateSampler) X(CreateShaderModule)             \
    X(DestroyBuffer) X(DestroyCommandPool) X(DestroyDescriptorPool) X(DestroyDescriptorSetLayout)  \
    X(DestroyDevice) X(DestroyEvent) X(DestroyFence) X(DestroyFramebuffer) X(DestroyImage)         \
    X(DestroyImageView) X(DestroyInstance) X(DestroyPipeline) X(DestroyPipelineLayout)             \
    X(DestroyRenderPass) X(DestroySampler) X(DestroyShaderModule) X(DeviceWaitIdle)                \
    X(EndCommandBuffer) X(EnumerateDeviceExtensionProperties) X(EnumeratePhysicalDevices)          \
    X(FreeMemory) X(GetBufferMemoryRequirements) X(GetDeviceQueue) X(GetImageMemoryRequirements)   \
    X(GetPhysicalDeviceQueueFamilyProperties) X(QueueSubmit) X(ResetFences)                        \
    X(UpdateDescriptorSets) X(WaitForFences)
// clang-format on

#define DECLARE(name) extern PFN_vk##name vk##name;
VULKAN_FUNCTIONS(DECLARE)
#undef DECLARE
extern PFN_vkGetInstanceProcAddr vkGetInstanceProcAddr;

struct vulkan_device {
    VkInstance instance;
    VkDevice device;
    VkQueue queue;
    uint32_t family;
    tracekit_vulkan *profiler;
    tracekit_vulkan_queue *profiled_queue;
};

/* `features` is a chain for VkDeviceCreateInfo, or NULL. A failure has been printed. */
bool vulkan_device_open(struct vulkan_device *device, uint32_t version, const void *features);
void vulkan_device_close(struct vulkan_device *device);

/* Prints the call unless it succeeds. */
#define SUCCEEDS(call) vulkan_succeeded(call, #call)
bool vulkan_succeeded(VkResult result, const char *call);

#endif
