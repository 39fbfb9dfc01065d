/* What the Vulkan renderer draws with. */
#ifndef DEMO_GPU_VULKAN_RESOURCES_H
#define DEMO_GPU_VULKAN_RESOURCES_H

#include "passes.h"
#include "vulkan_device.h"

struct vulkan_resources {
    VkBuffer spheres;
    VkDeviceMemory sphere_memory;
    VkRenderPass pass;
    VkSampler sampler;
    VkDescriptorSetLayout set_layout;
    VkDescriptorPool set_pool;
    VkPipelineLayout layout;
    VkPipeline pipelines[MATERIALS];
    struct vulkan_target {
        VkImage image;
        VkDeviceMemory memory;
        VkImageView view;
        VkFramebuffer framebuffer;
        VkDescriptorSet set;
    } targets[TARGETS];
};

/* Starts from a zeroed struct. Destroy it after a failure too. */
bool vulkan_resources_create(struct vulkan_resources *all, VkDevice device);
void vulkan_resources_destroy(struct vulkan_resources *all, VkDevice device);

#endif
