/* Uses all of the GPU interface, to be compiled as C and as C++, enabled and not. */
#include <tracekit/opengl.h>

#ifndef FORMAT
#define FORMAT "%d"
#endif

#ifdef WITH_VULKAN
#include <tracekit/vulkan.h>

VkResult use_vulkan(const tracekit_vulkan_options *options, VkQueue handle, VkCommandBuffer buffer,
                    PFN_vkQueueSubmit submit, PFN_vkQueueSubmit2 submit2);
VkResult use_vulkan(const tracekit_vulkan_options *options, VkQueue handle, VkCommandBuffer buffer,
                    PFN_vkQueueSubmit submit, PFN_vkQueueSubmit2 submit2) {
    tracekit_error error;
    char text[16];
    tracekit_vulkan *vulkan = tracekit_vulkan_create(options, &error);
    tracekit_vulkan_queue *queue = tracekit_vulkan_add_queue(vulkan, handle, 0, 0, "name", &error);
    tracekit_gpu_list *list =
        tracekit_vulkan_begin(queue, buffer, VK_COMMAND_BUFFER_LEVEL_PRIMARY, NULL);
    tracekit_vulkan_enter_pass(list, 0);
    tracekit_vulkan_execute(queue, buffer, 1, &buffer);
    tracekit_vulkan_leave_pass(list);
    VkResult result = tracekit_vulkan_submit(queue, submit, handle, 0, NULL, VK_NULL_HANDLE);
    tracekit_vulkan_frame(queue);
    tracekit_vulkan_collect(vulkan);
    tracekit_vulkan_forget(vulkan, 1, &buffer);
    tracekit_vulkan_describe(vulkan, result, text, sizeof text);
    result = tracekit_vulkan_submit2(queue, submit2, handle, 0, NULL, VK_NULL_HANDLE);
    tracekit_vulkan_destroy(vulkan);
    return result;
}
#endif

void use_opengl(const tracekit_gl_options *options, const char *name, int number);
void use_opengl(const tracekit_gl_options *options, const char *name, int number) {
    tracekit_gl *gl = tracekit_gl_create(options, NULL);
    tracekit_gpu_list *list = tracekit_gl_list(gl);
    TRACEKIT_GPU_SCOPE(list, "plain");
    TRACEKIT_GPU_SCOPE(tracekit_gl_list(gl), name);
    TRACEKIT_GPU_SCOPE(list, "%s " FORMAT, name, number);
    TRACEKIT_GPU_WAITING();
    if (number)
        TRACEKIT_GPU_BEGIN(list, "%d%d%d%d%d%d%d%d%d%d%d%d", 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12);
    else
        TRACEKIT_GPU_END(list);
    TRACEKIT_GPU_DRAWS(list, 1, number);
    tracekit_gl_frame(gl);
    tracekit_gl_collect(gl);
    tracekit_gl_destroy(gl);
}

void use_low_level(const tracekit_gpu_queue_options *options, const tracekit_gpu_marker *marker,
                   tracekit_gpu_fence fence);
void use_low_level(const tracekit_gpu_queue_options *options, const tracekit_gpu_marker *marker,
                   tracekit_gpu_fence fence) {
    tracekit_gpu_queue *queue = tracekit_gpu_create_queue(options);
    tracekit_gpu_name name;
    TRACEKIT_GPU_NAME(&name, "number %d", 1);
    tracekit_gpu_wait(queue, 1, 2, &fence, 1);
    tracekit_gpu_begin_work(queue, 2, 1);
    tracekit_gpu_begin(queue, &name, 3);
    tracekit_gpu_end(queue, 4);
    tracekit_gpu_end_work(queue, 5);
    tracekit_gpu_signal(queue, 5, fence);
    tracekit_gpu_count(queue, 1, 2);
    tracekit_gpu_end_frame(queue, 6);
    tracekit_gpu_stalled(queue, 6, false, marker, 1);
    tracekit_gpu_moving(queue);
    tracekit_gpu_destroy_queue(queue);
}
