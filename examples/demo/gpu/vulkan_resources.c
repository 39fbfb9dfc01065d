#include "vulkan_resources.h"

#include "spirv.h"

#define FORMAT VK_FORMAT_R8G8B8A8_UNORM
#define BOTH_SHADERS (VK_SHADER_STAGE_VERTEX_BIT | VK_SHADER_STAGE_FRAGMENT_BIT)

static bool allocate(VkDevice device, const VkMemoryRequirements *needs, VkDeviceMemory *memory) {
    const VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, NULL, needs->size,
                                       (uint32_t)__builtin_ctz(needs->memoryTypeBits)};
    return SUCCEEDS(vkAllocateMemory(device, &info, NULL, memory));
}

static bool create_spheres(struct vulkan_resources *all, VkDevice device) {
    const VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                     .size = MAX_SPHERES * sizeof(struct draw),
                                     .usage = VK_BUFFER_USAGE_VERTEX_BUFFER_BIT |
                                              VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    if (!SUCCEEDS(vkCreateBuffer(device, &info, NULL, &all->spheres)))
        return false;
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(device, all->spheres, &needs);
    return allocate(device, &needs, &all->sphere_memory) &&
           SUCCEEDS(vkBindBufferMemory(device, all->spheres, all->sphere_memory, 0));
}

/* Every pass clears one target, and leaves it ready to be sampled. */
static bool create_pass(struct vulkan_resources *all, VkDevice device) {
    const VkAttachmentDescription target = {.format = FORMAT,
                                            .samples = VK_SAMPLE_COUNT_1_BIT,
                                            .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
                                            .finalLayout =
                                                VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL};
    const VkSubpassDescription subpass = {
        .colorAttachmentCount = 1,
        .pColorAttachments = &(VkAttachmentReference){0, VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL}};
    const VkPipelineStageFlags stages =
        VK_PIPELINE_STAGE_FRAGMENT_SHADER_BIT | VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT;
    const VkAccessFlags write = VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT;
    const VkAccessFlags use =
        write | VK_ACCESS_COLOR_ATTACHMENT_READ_BIT | VK_ACCESS_SHADER_READ_BIT;
    const VkSubpassDependency order[] = {{VK_SUBPASS_EXTERNAL, 0, stages, stages, write, use, 0},
                                         {0, VK_SUBPASS_EXTERNAL, stages, stages, write, use, 0}};
    const VkRenderPassCreateInfo info = {
        VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO, NULL, 0, 1, &target, 1, &subpass, 2, order};
    return SUCCEEDS(vkCreateRenderPass(device, &info, NULL, &all->pass));
}

static bool create_layouts(struct vulkan_resources *all, VkDevice device) {
    const VkDescriptorType type = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
    const VkSamplerCreateInfo sampler = {.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO};
    const VkDescriptorSetLayoutCreateInfo set = {
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, NULL, 0, 1,
        &(VkDescriptorSetLayoutBinding){0, type, 1, VK_SHADER_STAGE_FRAGMENT_BIT, NULL}};
    const VkDescriptorPoolCreateInfo pool = {
        VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, NULL, 0, TARGETS, 1,
        &(VkDescriptorPoolSize){type, TARGETS}};
    const VkPipelineLayoutCreateInfo layout = {
        VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,       NULL, 0, 1, &all->set_layout, 1,
        &(VkPushConstantRange){BOTH_SHADERS, 0, sizeof(int)}};
    return SUCCEEDS(vkCreateSampler(device, &sampler, NULL, &all->sampler)) &&
           SUCCEEDS(vkCreateDescriptorSetLayout(device, &set, NULL, &all->set_layout)) &&
           SUCCEEDS(vkCreateDescriptorPool(device, &pool, NULL, &all->set_pool)) &&
           SUCCEEDS(vkCreatePipelineLayout(device, &layout, NULL, &all->layout));
}

static bool create_image(struct vulkan_target *target, VkDevice device) {
    const VkImageCreateInfo image = {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                     .imageType = VK_IMAGE_TYPE_2D,
                                     .format = FORMAT,
                                     .extent = {TARGET_SIZE, TARGET_SIZE, 1},
                                     .mipLevels = 1,
                                     .arrayLayers = 1,
                                     .samples = VK_SAMPLE_COUNT_1_BIT,
                                     .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT |
                                              VK_IMAGE_USAGE_SAMPLED_BIT};
    if (!SUCCEEDS(vkCreateImage(device, &image, NULL, &target->image)))
        return false;
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(device, target->image, &needs);
    const VkImageViewCreateInfo view = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
        .image = target->image,
        .viewType = VK_IMAGE_VIEW_TYPE_2D,
        .format = FORMAT,
        .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
    return allocate(device, &needs, &target->memory) &&
           SUCCEEDS(vkBindImageMemory(device, target->image, target->memory, 0)) &&
           SUCCEEDS(vkCreateImageView(device, &view, NULL, &target->view));
}

static bool create_target(struct vulkan_resources *all, struct vulkan_target *target,
                          VkDevice device) {
    const VkFramebufferCreateInfo framebuffer = {.sType = VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO,
                                                 .renderPass = all->pass,
                                                 .attachmentCount = 1,
                                                 .pAttachments = &target->view,
                                                 .width = TARGET_SIZE,
                                                 .height = TARGET_SIZE,
                                                 .layers = 1};
    const VkDescriptorSetAllocateInfo set = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, NULL,
                                             all->set_pool, 1, &all->set_layout};
    if (!create_image(target, device) ||
        !SUCCEEDS(vkCreateFramebuffer(device, &framebuffer, NULL, &target->framebuffer)) ||
        !SUCCEEDS(vkAllocateDescriptorSets(device, &set, &target->set)))
        return false;
    const VkWriteDescriptorSet write = {
        .sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
        .dstSet = target->set,
        .descriptorCount = 1,
        .descriptorType = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER,
        .pImageInfo = &(VkDescriptorImageInfo){all->sampler, target->view,
                                               VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL}};
    vkUpdateDescriptorSets(device, 1, &write, 0, NULL);
    return true;
}

static bool link_pipeline(struct vulkan_resources *all, VkDevice device, enum material material,
                          const VkPipelineShaderStageCreateInfo stages[2]) {
    const VkVertexInputAttributeDescription attributes[] = {
        {0, 0, VK_FORMAT_R32G32B32A32_SFLOAT, 0}, {1, 0, FORMAT, offsetof(struct draw, color)}};
    const VkPipelineVertexInputStateCreateInfo input = {
        VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
        NULL,
        0,
        draws_spheres(material),
        &(VkVertexInputBindingDescription){0, sizeof(struct draw), VK_VERTEX_INPUT_RATE_INSTANCE},
        2 * draws_spheres(material),
        attributes};
    const VkPipelineColorBlendAttachmentState blend = {
        .blendEnable = material == SHADOW, .colorBlendOp = VK_BLEND_OP_MAX, .colorWriteMask = 15};
    const VkGraphicsPipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
        .stageCount = 2,
        .pStages = stages,
        .pVertexInputState = &input,
        .pInputAssemblyState =
            &(VkPipelineInputAssemblyStateCreateInfo){
                .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
                .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP},
        .pViewportState =
            &(VkPipelineViewportStateCreateInfo){
                .sType = VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO,
                .viewportCount = 1,
                .scissorCount = 1,
                .pScissors = &(VkRect2D){.extent = {TARGET_SIZE, TARGET_SIZE}}},
        .pRasterizationState =
            &(VkPipelineRasterizationStateCreateInfo){
                .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
                .lineWidth = 1},
        .pMultisampleState =
            &(VkPipelineMultisampleStateCreateInfo){
                .sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
                .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT},
        .pColorBlendState =
            &(VkPipelineColorBlendStateCreateInfo){
                .sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
                .attachmentCount = 1,
                .pAttachments = &blend},
        .pDynamicState =
            &(VkPipelineDynamicStateCreateInfo){
                .sType = VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO,
                .dynamicStateCount = 1,
                .pDynamicStates = &(VkDynamicState){VK_DYNAMIC_STATE_VIEWPORT}},
        .layout = all->layout,
        .renderPass = all->pass};
    return SUCCEEDS(
        vkCreateGraphicsPipelines(device, NULL, 1, &info, NULL, &all->pipelines[material]));
}

#define SHADER(code) \
    { VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, NULL, 0, sizeof(code), code }

static bool create_pipeline(struct vulkan_resources *all, VkDevice device, enum material material) {
    static const VkShaderModuleCreateInfo shaders[MATERIALS][2] = {
        [SHADOW] = {SHADER(sphere_vert), SHADER(shadow_frag)},
        [SKY] = {SHADER(screen_vert), SHADER(sky_frag)},
        [SPHERES] = {SHADER(sphere_vert), SHADER(sphere_frag)},
        [TONE_MAP] = {SHADER(screen_vert), SHADER(tone_frag)}};
    VkPipelineShaderStageCreateInfo stages[2];
    bool ok = true;
    for (int i = 0; i < 2; i++) {
        stages[i] = (VkPipelineShaderStageCreateInfo){
            .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
            .stage = i ? VK_SHADER_STAGE_FRAGMENT_BIT : VK_SHADER_STAGE_VERTEX_BIT,
            .pName = "main"};
        ok = ok &&
             SUCCEEDS(vkCreateShaderModule(device, &shaders[material][i], NULL, &stages[i].module));
    }
    ok = ok && link_pipeline(all, device, material, stages);
    for (int i = 0; i < 2; i++)
        vkDestroyShaderModule(device, stages[i].module, NULL);
    return ok;
}

bool vulkan_resources_create(struct vulkan_resources *all, VkDevice device) {
    bool ok =
        create_spheres(all, device) && create_pass(all, device) && create_layouts(all, device);
    for (int target = 0; ok && target < TARGETS; target++)
        ok = create_target(all, &all->targets[target], device);
    for (int material = 0; ok && material < MATERIALS; material++)
        ok = create_pipeline(all, device, material);
    return ok;
}

void vulkan_resources_destroy(struct vulkan_resources *all, VkDevice device) {
    for (int material = 0; material < MATERIALS; material++)
        vkDestroyPipeline(device, all->pipelines[material], NULL);
    for (struct vulkan_target *target = all->targets; target < all->targets + TARGETS; target++) {
        vkDestroyFramebuffer(device, target->framebuffer, NULL);
        vkDestroyImageView(device, target->view, NULL);
        vkDestroyImage(device, target->image, NULL);
        vkFreeMemory(device, target->memory, NULL);
    }
    vkDestroyPipelineLayout(device, all->layout, NULL);
    vkDestroyDescriptorPool(device, all->set_pool, NULL);
    vkDestroyDescriptorSetLayout(device, all->set_layout, NULL);
    vkDestroySampler(device, all->sampler, NULL);
    vkDestroyRenderPass(device, all->pass, NULL);
    vkDestroyBuffer(device, all->spheres, NULL);
    vkFreeMemory(device, all->sphere_memory, NULL);
}
