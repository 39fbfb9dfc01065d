#include "vulkan_device.h"

#include "passes.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#define DEFINE(name) PFN_vk##name vk##name;
VULKAN_FUNCTIONS(DEFINE)
PFN_vkGetInstanceProcAddr vkGetInstanceProcAddr;

#define FIND(instance, name) ((PFN_vk##name)vkGetInstanceProcAddr(instance, "vk" #name))

bool vulkan_succeeded(VkResult result, const char *call) {
    return !result ||
           gpu_failure("%.*s failed with VkResult %d", (int)strcspn(call, "("), call, result);
}

static bool create_instance(struct vulkan_device *device, uint32_t version) {
    void *loader = dlopen("libvulkan.so.1", RTLD_NOW);
    if (!loader)
        return gpu_failure("%s; install the Vulkan loader (libvulkan1)", dlerror());
    vkGetInstanceProcAddr = (PFN_vkGetInstanceProcAddr)dlsym(loader, "vkGetInstanceProcAddr");
    /* The loader itself offers this; it lets breadcrumbs be labels in RenderDoc too. */
    const char *const labels = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
    const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                           .pApplicationName = "tracekit-demo",
                                           .apiVersion = version};
    const VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                       .pApplicationInfo = &application,
                                       .enabledExtensionCount = 1,
                                       .ppEnabledExtensionNames = &labels};
    VkResult result = FIND(NULL, CreateInstance)(&info, NULL, &device->instance);
    if (result)
        return gpu_failure("there is no Vulkan driver (VkResult %d); install one, such as "
                           "mesa-vulkan-drivers",
                           result);
#define LOAD(name) vk##name = FIND(device->instance, name);
    VULKAN_FUNCTIONS(LOAD)
    return true;
}

static VkPhysicalDevice choose_gpu(struct vulkan_device *device) {
    VkPhysicalDevice gpus[16];
    uint32_t gpu_count = sizeof gpus / sizeof *gpus;
    if (vkEnumeratePhysicalDevices(device->instance, &gpu_count, gpus) < 0)
        return NULL;
    for (uint32_t i = 0; i < gpu_count; i++) {
        VkQueueFamilyProperties families[16];
        uint32_t count = sizeof families / sizeof *families;
        vkGetPhysicalDeviceQueueFamilyProperties(gpus[i], &count, families);
        for (device->family = 0; device->family < count; device->family++)
            if (families[device->family].queueFlags & VK_QUEUE_GRAPHICS_BIT)
                return gpus[i];
    }
    return NULL;
}

/* tracekit uses these where they are enabled, and needs none. */
static const char *const helpful[] = {VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME,
                                      VK_AMD_BUFFER_MARKER_EXTENSION_NAME,
                                      VK_NV_DEVICE_DIAGNOSTIC_CHECKPOINTS_EXTENSION_NAME};
enum { HELPFUL = sizeof helpful / sizeof *helpful };

static uint32_t choose_extensions(VkPhysicalDevice gpu, const char *chosen[HELPFUL]) {
    uint32_t count = 0, found = 0;
    vkEnumerateDeviceExtensionProperties(gpu, NULL, &count, NULL);
    VkExtensionProperties *offered = calloc(count + 1, sizeof *offered);
    if (!offered || vkEnumerateDeviceExtensionProperties(gpu, NULL, &count, offered) < 0)
        count = 0;
    for (uint32_t i = 0; i < count; i++)
        for (size_t j = 0; j < HELPFUL && found < HELPFUL; j++)
            if (strcmp(offered[i].extensionName, helpful[j]) == 0)
                chosen[found++] = helpful[j];
    free(offered);
    return found;
}

static bool create_device(struct vulkan_device *device, const void *features) {
    VkPhysicalDevice gpu = choose_gpu(device);
    if (!gpu)
        return gpu_failure(
            "no Vulkan device can draw; install a driver, such as mesa-vulkan-drivers");
    const char *extensions[HELPFUL];
    const VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                           .queueFamilyIndex = device->family,
                                           .queueCount = 1,
                                           .pQueuePriorities = &(float){1}};
    const VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                     .pNext = features,
                                     .queueCreateInfoCount = 1,
                                     .pQueueCreateInfos = &queue,
                                     .enabledExtensionCount = choose_extensions(gpu, extensions),
                                     .ppEnabledExtensionNames = extensions};
    if (!SUCCEEDS(vkCreateDevice(gpu, &info, NULL, &device->device)))
        return false;
    vkGetDeviceQueue(device->device, device->family, 0, &device->queue);

    /* Without a profiler the calls below do nothing, so a game goes on whatever happens here. */
    const tracekit_vulkan_options options = {.size = sizeof options,
                                             .get_instance_proc_addr = vkGetInstanceProcAddr,
                                             .instance = device->instance,
                                             .physical_device = gpu,
                                             .device = device->device,
                                             .device_info = &info};
    tracekit_error error;
    device->profiler = tracekit_vulkan_create(&options, &error);
    if (device->profiler)
        device->profiled_queue = tracekit_vulkan_add_queue(device->profiler, device->queue,
                                                           device->family, 0, "Graphics", &error);
    if (!device->profiled_queue && TRACEKIT_ENABLED)
        gpu_failure("%s", error.message);
    return true;
}

bool vulkan_device_open(struct vulkan_device *device, uint32_t version, const void *features) {
    *device = (struct vulkan_device){0};
    if (!create_instance(device, version))
        return false;
    if (create_device(device, features))
        return true;
    vkDestroyInstance(device->instance, NULL);
    return false;
}

void vulkan_device_close(struct vulkan_device *device) {
    vkDeviceWaitIdle(device->device);
    tracekit_vulkan_destroy(device->profiler);
    vkDestroyDevice(device->device, NULL);
    vkDestroyInstance(device->instance, NULL);
}
