/* Making and ending the adapter and its queues. */
#include "runtime/gpu/vulkan/adapter.h"

#if TK_HAS_VULKAN

#include "base/log.h"

static bool has_extension(const VkDeviceCreateInfo *info, const char *name) {
    for (uint32_t i = 0; i < info->enabledExtensionCount; i++)
        if (strcmp(info->ppEnabledExtensionNames[i], name) == 0)
            return true;
    return false;
}

static bool has_host_reset(const VkDeviceCreateInfo *info) {
    const VkPhysicalDeviceVulkan12Features *all =
        tk_vulkan_find_in_chain(info->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
    const VkPhysicalDeviceHostQueryResetFeatures *own = tk_vulkan_find_in_chain(
        info->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES);
    return (all && all->hostQueryReset) || (own && own->hostQueryReset);
}

#define FROM_INSTANCE(options, name) \
    ((PFN_vk##name)(options)->get_instance_proc_addr((options)->instance, "vk" #name))
#define LOAD(member, name) (vulkan->member = (PFN_vk##member)find(vulkan->options.device, name))

static void load_extensions(tracekit_vulkan *vulkan, PFN_vkGetDeviceProcAddr find) {
    const VkDeviceCreateInfo *info = vulkan->options.device_info;
    /* These are NULL unless the instance has VK_EXT_debug_utils. */
    vulkan->CmdBeginDebugUtilsLabelEXT =
        FROM_INSTANCE(&vulkan->options, CmdBeginDebugUtilsLabelEXT);
    vulkan->CmdEndDebugUtilsLabelEXT = FROM_INSTANCE(&vulkan->options, CmdEndDebugUtilsLabelEXT);
    if (has_extension(info, "VK_KHR_calibrated_timestamps"))
        LOAD(GetCalibratedTimestampsEXT, "vkGetCalibratedTimestampsKHR");
    else if (has_extension(info, "VK_EXT_calibrated_timestamps"))
        LOAD(GetCalibratedTimestampsEXT, "vkGetCalibratedTimestampsEXT");
    if (has_host_reset(info))
        LOAD(ResetQueryPoolEXT, has_extension(info, "VK_EXT_host_query_reset")
                                    ? "vkResetQueryPoolEXT"
                                    : "vkResetQueryPool");
    if (vulkan->options.markers == TRACEKIT_MARKERS_NONE)
        return;
    if (has_extension(info, "VK_AMD_buffer_marker")) {
        LOAD(CmdWriteBufferMarkerAMD, "vkCmdWriteBufferMarkerAMD");
    } else if (has_extension(info, "VK_NV_device_diagnostic_checkpoints")) {
        LOAD(CmdSetCheckpointNV, "vkCmdSetCheckpointNV");
        LOAD(GetQueueCheckpointDataNV, "vkGetQueueCheckpointDataNV");
    }
}

static bool load_functions(tracekit_vulkan *vulkan, tracekit_error *error) {
    static const struct {
        const char *name;
        size_t offset;
    } core[] = {
#define ENTRY(name) {"vk" #name, offsetof(tracekit_vulkan, name)},
        TK_VULKAN_CORE_FUNCTIONS(ENTRY)
#undef ENTRY
    };
    PFN_vkGetDeviceProcAddr find = FROM_INSTANCE(&vulkan->options, GetDeviceProcAddr);
    for (size_t i = 0; i < TK_LENGTH(core); i++) {
        PFN_vkVoidFunction function = find ? find(vulkan->options.device, core[i].name) : NULL;
        if (!function)
            return tk_fail(error,
                           "get_instance_proc_addr leads to no %s; check the instance and "
                           "the device in tracekit_vulkan_options",
                           core[i].name);
        memcpy((char *)vulkan + core[i].offset, (const void *)&function, sizeof function);
    }
    load_extensions(vulkan, find);
    return true;
}

static bool uses_family(const tracekit_vulkan *vulkan, uint32_t family) {
    for (uint32_t i = 0; i < vulkan->used_family_count; i++)
        if (vulkan->used_families[i] == family)
            return true;
    return false;
}

static bool read_properties(tracekit_vulkan *vulkan, tracekit_error *error) {
    const tracekit_vulkan_options *options = &vulkan->options;
    FROM_INSTANCE(options, GetPhysicalDeviceProperties)
    (options->physical_device, &vulkan->properties);
    FROM_INSTANCE(options, GetPhysicalDeviceMemoryProperties)
    (options->physical_device, &vulkan->memory);
    vulkan->family_count = TK_LENGTH(vulkan->families);
    FROM_INSTANCE(options, GetPhysicalDeviceQueueFamilyProperties)
    (options->physical_device, &vulkan->family_count, vulkan->families);
    for (uint32_t i = 0; i < options->device_info->queueCreateInfoCount; i++) {
        uint32_t family = options->device_info->pQueueCreateInfos[i].queueFamilyIndex;
        if (family < vulkan->family_count && !uses_family(vulkan, family))
            vulkan->used_families[vulkan->used_family_count++] = family;
    }
    return vulkan->properties.apiVersion >= VK_API_VERSION_1_1 ||
           tk_fail(error, "%s has only Vulkan 1.0; GPU breadcrumbs need 1.1",
                   vulkan->properties.deviceName);
}

tracekit_vulkan *tracekit_vulkan_create(const tracekit_vulkan_options *given,
                                        tracekit_error *error) {
    tracekit_vulkan *vulkan = tk_gpu_allocate(sizeof *vulkan);
    if (!vulkan) {
        tk_fail(error, "there is no memory for a Vulkan adapter");
        return NULL;
    }
    tracekit_vulkan_options *options = &vulkan->options;
    tk_gpu_copy_options(options, sizeof *options, given);
    bool whole = options->get_instance_proc_addr && options->instance && options->physical_device &&
                 options->device && options->device_info;
    if (!whole)
        tk_fail(error, "tracekit_vulkan_options is incomplete; set size, get_instance_proc_addr, "
                       "instance, physical_device, device and device_info");
    if (!whole || !load_functions(vulkan, error) || !read_properties(vulkan, error)) {
        tk_gpu_free(vulkan);
        return NULL;
    }
    options->device_info = NULL;
    pthread_mutex_init(&vulkan->lock, NULL);
    return vulkan;
}

static void free_queue(tracekit_vulkan_queue *queue) {
    tk_vulkan_free_submissions(queue);
    queue->vulkan->DestroyCommandPool(queue->vulkan->options.device, queue->pool, NULL);
    tracekit_gpu_destroy_queue(queue->queue);
    pthread_mutex_destroy(&queue->lock);
    tk_gpu_free(queue->buffers.items);
    tk_gpu_free(queue->batches.items);
    tk_gpu_free(queue->markers.items);
    tk_gpu_free(queue);
}

static tracekit_gpu_queue_type type_of(VkQueueFlags flags) {
    if (flags & (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT))
        return flags & VK_QUEUE_GRAPHICS_BIT ? TRACEKIT_GPU_GRAPHICS : TRACEKIT_GPU_COMPUTE;
    return flags & VK_QUEUE_TRANSFER_BIT ? TRACEKIT_GPU_COPY : TRACEKIT_GPU_OTHER;
}

static bool set_up_queue(tracekit_vulkan_queue *queue, uint32_t family, uint32_t index,
                         const char *name) {
    const tracekit_vulkan *vulkan = queue->vulkan;
    const VkQueueFamilyProperties *properties = &vulkan->families[family];
    tracekit_gpu_queue_type type = type_of(properties->queueFlags);
    float period = vulkan->properties.limits.timestampPeriod;
    if (properties->timestampValidBits && period > 1e-6f)
        queue->timing = type != TRACEKIT_GPU_COPY   ? TK_TIMING_ON_QUEUE
                        : vulkan->ResetQueryPoolEXT ? TK_TIMING_BY_HOST
                                                    : TK_NO_TIMING;
    queue->takes_labels = type != TRACEKIT_GPU_COPY && vulkan->CmdBeginDebugUtilsLabelEXT &&
                          vulkan->CmdEndDebugUtilsLabelEXT;
    tk_gpu_clock_init(&queue->clock, properties->timestampValidBits, period);
    queue->calibration = queue->clock;
    const VkCommandPoolCreateInfo info = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, NULL,
                                          VK_COMMAND_POOL_CREATE_TRANSIENT_BIT |
                                              VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                          family};
    VkCommandPool pool;
    if (vulkan->CreateCommandPool(vulkan->options.device, &info, NULL, &pool))
        return false;
    queue->pool = pool;
    /* Two families may be of one type; their queues are numbered on from each other. */
    for (uint32_t i = 0; i < family; i++)
        index +=
            type_of(vulkan->families[i].queueFlags) == type ? vulkan->families[i].queueCount : 0;
    queue->queue = tracekit_gpu_create_queue(
        &(tracekit_gpu_queue_options){sizeof(tracekit_gpu_queue_options), name, type, index,
                                      vulkan->options.gpu, vulkan->properties.deviceName});
    return queue->queue;
}

static bool check_family(const tracekit_vulkan *vulkan, uint32_t family, tracekit_error *error) {
    if (!vulkan)
        return tk_fail(error, "there is no Vulkan adapter to add a queue to");
    if (!uses_family(vulkan, family))
        return tk_fail(error, "the Vulkan device was made with no queue of family %u", family);
    return type_of(vulkan->families[family].queueFlags) != TRACEKIT_GPU_OTHER ||
           tk_fail(error,
                   "Vulkan queue family %u has no graphics, compute or transfer commands, "
                   "so it cannot have breadcrumbs",
                   family);
}

tracekit_vulkan_queue *tracekit_vulkan_add_queue(tracekit_vulkan *vulkan, VkQueue handle,
                                                 uint32_t family, uint32_t index, const char *name,
                                                 tracekit_error *error) {
    if (!check_family(vulkan, family, error))
        return NULL;
    tracekit_vulkan_queue *queue = tk_gpu_allocate(sizeof *queue);
    if (queue) {
        queue->vulkan = vulkan;
        queue->handle = handle;
        pthread_mutex_init(&queue->lock, NULL);
    }
    if (!queue || !set_up_queue(queue, family, index, name)) {
        if (queue)
            free_queue(queue);
        tk_fail(error, "there is no memory for a Vulkan queue's breadcrumbs");
        return NULL;
    }
    pthread_mutex_lock(&vulkan->lock);
    queue->next = vulkan->queues;
    __atomic_store_n(&vulkan->queues, queue, __ATOMIC_RELEASE);
    pthread_mutex_unlock(&vulkan->lock);
    return queue;
}

void tracekit_vulkan_destroy(tracekit_vulkan *vulkan) {
    if (!vulkan)
        return;
    tk_vulkan_stop_watching(vulkan);
    tracekit_vulkan_collect(vulkan);
    for (tracekit_vulkan_queue *queue; (queue = vulkan->queues); free_queue(queue))
        vulkan->queues = queue->next;
    tk_vulkan_free_lists(vulkan);
    tk_vulkan_free_pages(vulkan);
    pthread_mutex_destroy(&vulkan->lock);
    tk_gpu_free(vulkan);
}

#endif
