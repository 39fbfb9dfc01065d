/* The simulated driver's objects and commands. */
#include "simulated_device.h"

#include <unistd.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
#define GIVE(out, size) (sim.live_objects++, *(out) = calloc(1, size), VK_SUCCESS)

struct sim sim;
struct sim_options sim_options;

/* Objects that last as long as the test does. */
static struct VkCommandBuffer_T buffers[512];
static struct VkSemaphore_T semaphores[16];
static struct VkFence_T fences[16];

static void destroy(VkDevice device, void *object, const VkAllocationCallbacks *allocator) {
    sim.live_objects -= object != NULL;
    free(object);
}

static void get_properties(VkPhysicalDevice gpu, VkPhysicalDeviceProperties *out) {
    *out =
        (VkPhysicalDeviceProperties){.apiVersion = VK_API_VERSION_1_1, .deviceName = "Simulated"};
    out->limits.timestampPeriod = sim_options.period;
}

static void get_memory(VkPhysicalDevice gpu, VkPhysicalDeviceMemoryProperties *out) {
    out->memoryTypeCount = 2;
    out->memoryTypes[0].propertyFlags = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
    out->memoryTypes[1].propertyFlags =
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
}

static void get_families(VkPhysicalDevice gpu, uint32_t *count, VkQueueFamilyProperties *out) {
    const VkQueueFlags flags[] = {VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT,
                                  VK_QUEUE_COMPUTE_BIT, VK_QUEUE_TRANSFER_BIT};
    *count = SIM_QUEUES;
    for (int i = 0; i < SIM_QUEUES; i++)
        out[i] = (VkQueueFamilyProperties){flags[i], 1, sim_options.valid_bits, {1, 1, 1}};
}

static VkResult create_buffer(VkDevice device, const VkBufferCreateInfo *info,
                              const VkAllocationCallbacks *allocator, VkBuffer *out) {
    REQUIRE(info->usage & VK_BUFFER_USAGE_TRANSFER_DST_BIT);
    REQUIRE(info->sharingMode == VK_SHARING_MODE_CONCURRENT &&
            info->queueFamilyIndexCount == SIM_QUEUES);
    (void)GIVE(out, sizeof **out);
    (*out)->size = info->size;
    return VK_SUCCESS;
}

static void get_needs(VkDevice device, VkBuffer buffer, VkMemoryRequirements *out) {
    *out = (VkMemoryRequirements){buffer->size, 256, 3};
}

static VkResult allocate_memory(VkDevice device, const VkMemoryAllocateInfo *info,
                                const VkAllocationCallbacks *allocator, VkDeviceMemory *out) {
    REQUIRE(info->memoryTypeIndex == 1);
    (void)GIVE(out, info->allocationSize);
    memset(*out, 0xab, info->allocationSize);
    return VK_SUCCESS;
}

static VkResult bind_memory(VkDevice device, VkBuffer buffer, VkDeviceMemory memory,
                            VkDeviceSize offset) {
    buffer->memory = (char *)memory + offset;
    return VK_SUCCESS;
}

static VkResult map_memory(VkDevice device, VkDeviceMemory memory, VkDeviceSize offset,
                           VkDeviceSize size, VkMemoryMapFlags flags, void **out) {
    *out = (char *)memory + offset;
    return VK_SUCCESS;
}

static VkResult create_query_pool(VkDevice device, const VkQueryPoolCreateInfo *info,
                                  const VkAllocationCallbacks *allocator, VkQueryPool *out) {
    (void)GIVE(out, sizeof **out + info->queryCount * sizeof(struct query));
    (*out)->count = info->queryCount;
    sim.query_pools++;
    return VK_SUCCESS;
}

static VkResult create_command_pool(VkDevice device, const VkCommandPoolCreateInfo *info,
                                    const VkAllocationCallbacks *allocator, VkCommandPool *out) {
    (void)GIVE(out, sizeof **out);
    (*out)->family = info->queueFamilyIndex;
    return VK_SUCCESS;
}

VkCommandBuffer sim_buffer(enum sim_queue queue, VkCommandBufferLevel level) {
    static size_t count;
    size_t index = __atomic_fetch_add(&count, 1, __ATOMIC_RELAXED);
    REQUIRE(index < TK_LENGTH(buffers));
    buffers[index] = (struct VkCommandBuffer_T){.family = queue, .level = level};
    return &buffers[index];
}

static VkResult allocate_buffers(VkDevice device, const VkCommandBufferAllocateInfo *info,
                                 VkCommandBuffer *out) {
    for (uint32_t i = 0; i < info->commandBufferCount; i++)
        out[i] = sim_buffer(info->commandPool->family, info->level);
    return VK_SUCCESS;
}

VkSemaphore sim_semaphore(void) {
    static size_t count;
    return &semaphores[count++];
}

VkFence sim_fence(void) {
    static size_t count;
    VkFence fence = &fences[count++ % TK_LENGTH(fences)];
    REQUIRE(!fence->pending);
    fence->signalled = false;
    return fence;
}

static VkResult create_fence(VkDevice device, const VkFenceCreateInfo *info,
                             const VkAllocationCallbacks *allocator, VkFence *out) {
    return GIVE(out, sizeof **out);
}

static VkResult reset_fences(VkDevice device, uint32_t count, const VkFence *fence) {
    REQUIRE(count == 1 && !(*fence)->pending);
    (*fence)->signalled = false;
    return VK_SUCCESS;
}

static VkResult get_fence_status(VkDevice device, VkFence fence) {
    return sim_lost ? VK_ERROR_DEVICE_LOST : fence->signalled ? VK_SUCCESS : VK_NOT_READY;
}

static struct query *queries_of(VkQueryPool pool, uint32_t first, uint32_t count) {
    REQUIRE(count && first + count <= pool->count);
    return pool->queries + first;
}

static void reset_by_host(VkDevice device, VkQueryPool pool, uint32_t first, uint32_t count) {
    REQUIRE(sim_options.host_reset);
    sim_reset_queries(queries_of(pool, first, count), count);
}

static VkResult get_results(VkDevice device, VkQueryPool pool, uint32_t first, uint32_t count,
                            size_t size, void *out, VkDeviceSize stride, VkQueryResultFlags flags) {
    REQUIRE(flags == (VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WITH_AVAILABILITY_BIT));
    REQUIRE(stride == 16 && size >= count * stride);
    sim_copy_queries(queries_of(pool, first, count), count, out);
    return VK_SUCCESS;
}

static VkResult read_clock(VkDevice device, uint32_t count,
                           const VkCalibratedTimestampInfoEXT *info, uint64_t *ticks,
                           uint64_t *deviation) {
    REQUIRE(sim_options.calibrated && count == 1 && info->timeDomain == VK_TIME_DOMAIN_DEVICE_EXT);
    sim.clock_reads++;
    *ticks = sim_ticks(sim_now());
    *deviation = sim_options.noisy_calibration ? 1000000 : 10;
    if (sim_options.noisy_calibration)
        usleep(1000);
    return VK_SUCCESS;
}

static void get_checkpoints(VkQueue queue, uint32_t *count, VkCheckpointDataNV *out) {
    REQUIRE(sim_lost && *count >= 2);
    *count = queue->checkpoint ? 2 : 0;
    for (uint32_t i = 0; i < *count; i++) {
        out[i].stage = i ? VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT : VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT;
        out[i].pCheckpointMarker = (void *)queue->checkpoint;
    }
}

/* Commands */

static VkResult begin_buffer(VkCommandBuffer buffer, const VkCommandBufferBeginInfo *info) {
    REQUIRE(!buffer->pending);
    buffer->usage = info->flags;
    buffer->commands.count = 0;
    buffer->labels = 0;
    buffer->views = buffer->level && info->flags & VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT;
    return VK_SUCCESS;
}

static VkResult end_buffer(VkCommandBuffer buffer) {
    return VK_SUCCESS;
}

static void record(VkCommandBuffer buffer, struct command command) {
    REQUIRE(!buffer->pending && tk_push(&buffer->commands, command));
    if (command.kind != WORK && command.kind != HANG && command.kind != EXECUTE)
        __atomic_add_fetch(&sim.commands, 1, __ATOMIC_RELAXED);
}

static void *memory_of(VkBuffer buffer, VkDeviceSize offset, VkDeviceSize size) {
    REQUIRE(size && offset % 4 == 0 && size % 4 == 0 && offset + size <= buffer->size);
    return buffer->memory + offset;
}

static void write_timestamp(VkCommandBuffer buffer, VkPipelineStageFlagBits stage, VkQueryPool pool,
                            uint32_t query) {
    uint32_t views = TK_MAX(buffer->views, 1);
    REQUIRE(sim_options.valid_bits);
    record(buffer, (struct command){TIMESTAMP, views, .queries = queries_of(pool, query, views)});
}

static void reset_queries(VkCommandBuffer buffer, VkQueryPool pool, uint32_t first,
                          uint32_t count) {
    REQUIRE(!buffer->views && buffer->family != SIM_TRANSFER);
    record(buffer,
           (struct command){RESET_QUERIES, count, .queries = queries_of(pool, first, count)});
}

static void copy_results(VkCommandBuffer buffer, VkQueryPool pool, uint32_t first, uint32_t count,
                         VkBuffer to, VkDeviceSize offset, VkDeviceSize stride,
                         VkQueryResultFlags flags) {
    REQUIRE(!buffer->views && buffer->family != SIM_TRANSFER && stride == 16 && offset % 8 == 0);
    REQUIRE(flags == (VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WITH_AVAILABILITY_BIT));
    record(buffer, (struct command){COPY, count, .queries = queries_of(pool, first, count),
                                    .target = memory_of(to, offset, count * stride)});
}

static void fill(VkCommandBuffer buffer, VkBuffer to, VkDeviceSize offset, VkDeviceSize size,
                 uint32_t value) {
    REQUIRE(!buffer->views);
    record(buffer, (struct command){FILL, (uint32_t)size / 4, value,
                                    .target = memory_of(to, offset, size)});
}

static void barrier(VkCommandBuffer buffer, VkPipelineStageFlags from, VkPipelineStageFlags to,
                    VkDependencyFlags flags, uint32_t memory_count, const VkMemoryBarrier *memory,
                    uint32_t buffer_count, const VkBufferMemoryBarrier *ranges,
                    uint32_t image_count, const VkImageMemoryBarrier *images) {
    REQUIRE(!buffer->views);
    __atomic_add_fetch(&sim.barriers, 1, __ATOMIC_RELAXED);
}

static void write_amd_marker(VkCommandBuffer buffer, VkPipelineStageFlagBits stage, VkBuffer to,
                             VkDeviceSize offset, uint32_t value) {
    REQUIRE(sim_options.amd_markers);
    record(buffer, (struct command){FILL, 1, value, .target = memory_of(to, offset, 4)});
}

static void set_checkpoint(VkCommandBuffer buffer, const void *marker) {
    REQUIRE(sim_options.nv_checkpoints);
    record(buffer, (struct command){CHECKPOINT, .target = (void *)marker});
}

static void begin_label(VkCommandBuffer buffer, const VkDebugUtilsLabelEXT *label) {
    REQUIRE(buffer->family != SIM_TRANSFER);
    struct command command = {.kind = LABEL};
    snprintf(command.label, sizeof command.label, "%s", label->pLabelName);
    buffer->labels++;
    record(buffer, command);
}

static void end_label(VkCommandBuffer buffer) {
    REQUIRE(buffer->labels-- > 0);
}

void sim_begin_unseen(VkCommandBuffer buffer, VkCommandBufferUsageFlags usage) {
    begin_buffer(buffer, &(VkCommandBufferBeginInfo){.flags = usage});
}

tracekit_gpu_list *sim_begin(VkCommandBuffer buffer, VkCommandBufferUsageFlags usage) {
    sim_begin_unseen(buffer, usage);
    return tracekit_vulkan_begin(sim.queues[buffer->family], buffer, buffer->level,
                                 &(VkCommandBufferBeginInfo){.flags = usage});
}

void sim_work(VkCommandBuffer buffer, uint64_t ns, uint64_t *began) {
    record(buffer, (struct command){WORK, .value = ns, .target = began});
}

void sim_hang(VkCommandBuffer buffer) {
    record(buffer, (struct command){.kind = HANG});
}

void sim_begin_pass(VkCommandBuffer buffer, tracekit_gpu_list *list, uint32_t view_mask) {
    buffer->views = TK_MAX((uint32_t)__builtin_popcount(view_mask), 1);
    tracekit_vulkan_enter_pass(list, view_mask);
}

void sim_end_pass(VkCommandBuffer buffer, tracekit_gpu_list *list) {
    buffer->views = 0;
    tracekit_vulkan_leave_pass(list);
}

void sim_execute(VkCommandBuffer primary, VkCommandBuffer secondary) {
    record(primary, (struct command){EXECUTE, .target = secondary});
    tracekit_vulkan_execute(sim.queues[primary->family], primary, 1, &secondary);
}

/* The loader */

static PFN_vkVoidFunction find(VkInstance instance, const char *name) {
#define ENTRY(name, function) \
    { "vk" #name, (PFN_vkVoidFunction)(function) }
    static const struct {
        const char *name;
        PFN_vkVoidFunction function;
    } entries[] = {
        ENTRY(AllocateCommandBuffers, allocate_buffers),
        ENTRY(AllocateMemory, allocate_memory),
        ENTRY(BeginCommandBuffer, begin_buffer),
        ENTRY(BindBufferMemory, bind_memory),
        ENTRY(CmdBeginDebugUtilsLabelEXT, begin_label),
        ENTRY(CmdCopyQueryPoolResults, copy_results),
        ENTRY(CmdEndDebugUtilsLabelEXT, end_label),
        ENTRY(CmdFillBuffer, fill),
        ENTRY(CmdPipelineBarrier, barrier),
        ENTRY(CmdResetQueryPool, reset_queries),
        ENTRY(CmdSetCheckpointNV, set_checkpoint),
        ENTRY(CmdWriteBufferMarkerAMD, write_amd_marker),
        ENTRY(CmdWriteTimestamp, write_timestamp),
        ENTRY(CreateBuffer, create_buffer),
        ENTRY(CreateCommandPool, create_command_pool),
        ENTRY(CreateFence, create_fence),
        ENTRY(CreateQueryPool, create_query_pool),
        ENTRY(DestroyBuffer, destroy),
        ENTRY(DestroyCommandPool, destroy),
        ENTRY(DestroyFence, destroy),
        ENTRY(DestroyQueryPool, destroy),
        ENTRY(EndCommandBuffer, end_buffer),
        ENTRY(FreeMemory, destroy),
        ENTRY(GetBufferMemoryRequirements, get_needs),
        ENTRY(GetCalibratedTimestampsEXT, read_clock),
        ENTRY(GetDeviceProcAddr, find),
        ENTRY(GetFenceStatus, get_fence_status),
        ENTRY(GetPhysicalDeviceMemoryProperties, get_memory),
        ENTRY(GetPhysicalDeviceProperties, get_properties),
        ENTRY(GetPhysicalDeviceQueueFamilyProperties, get_families),
        ENTRY(GetQueryPoolResults, get_results),
        ENTRY(GetQueueCheckpointDataNV, get_checkpoints),
        ENTRY(MapMemory, map_memory),
        ENTRY(QueueSubmit, sim_queue_submit),
        ENTRY(ResetFences, reset_fences),
        ENTRY(ResetQueryPool, reset_by_host),
    };
    if (sim_options.no_labels && strstr(name, "Label"))
        return NULL;
    if (sim_options.override && sim_options.override(name))
        return sim_options.override(name);
    for (size_t i = 0; i < TK_LENGTH(entries); i++)
        if (strcmp(entries[i].name, name) == 0)
            return entries[i].function;
    return NULL;
}

void sim_open(struct sim_options options) {
    static const char *const names[] = {"graphics", "compute", "transfer"};
    sim_options = options;
    sim_open_queues();
    const char *extensions[] = {options.calibrated ? "VK_EXT_calibrated_timestamps" : "",
                                options.amd_markers ? "VK_AMD_buffer_marker" : "",
                                options.nv_checkpoints ? "VK_NV_device_diagnostic_checkpoints"
                                                       : ""};
    const VkDeviceQueueCreateInfo queues[] = {{.queueFamilyIndex = SIM_GRAPHICS},
                                              {.queueFamilyIndex = SIM_COMPUTE},
                                              {.queueFamilyIndex = SIM_TRANSFER}};
    const VkPhysicalDeviceVulkan12Features features = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
        .hostQueryReset = options.host_reset};
    const VkDeviceCreateInfo info = {.pNext = &features,
                                     .queueCreateInfoCount = SIM_QUEUES,
                                     .pQueueCreateInfos = queues,
                                     .enabledExtensionCount = TK_LENGTH(extensions),
                                     .ppEnabledExtensionNames = extensions};
    void *handle = &sim;
    sim.adapter = tracekit_vulkan_create(
        &(tracekit_vulkan_options){sizeof(tracekit_vulkan_options), find, handle, handle, handle,
                                   &info, 0, options.markers, options.always},
        NULL);
    for (uint32_t i = 0; i < SIM_QUEUES; i++)
        REQUIRE((sim.queues[i] =
                     tracekit_vulkan_add_queue(sim.adapter, sim.handles[i], i, 0, names[i], NULL)));
}

void sim_close(void) {
    tracekit_vulkan_destroy(sim.adapter);
    REQUIRE(sim.live_objects == 0);
}
