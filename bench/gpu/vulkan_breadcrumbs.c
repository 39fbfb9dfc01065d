/* The CPU time that a Vulkan breadcrumb adds to the driver calls that it makes: recording it,
 * submitting it, and reporting its result. The driver here does next to nothing, and the same calls
 * are timed without tracekit and taken off. */
#include "bench/gpu/rounds.h"
#include "tests/gpu/simulated_device.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

static void nothing(void) {
}

static void fill(VkCommandBuffer buffer, VkBuffer to, VkDeviceSize offset, VkDeviceSize size,
                 uint32_t value) {
    *(uint32_t *)(to->memory + offset) = value;
}

/* Copies are recorded in the order of the queries, after that of the work's own two. */
static void copy(VkCommandBuffer buffer, VkQueryPool pool, uint32_t first, uint32_t count,
                 VkBuffer to, VkDeviceSize offset, VkDeviceSize stride, VkQueryResultFlags flags) {
    static uint64_t next;
    uint64_t *results = (uint64_t *)(to->memory + offset), step = 1;
    if (count == 2) {
        next = sim_ticks(sim_now()) - 4 * PER_FRAME;
        step = 3 * PER_FRAME;
    }
    for (uint32_t i = 0; i < count; i++) {
        results[2 * i] = next + i * step;
        results[2 * i + 1] = 1;
    }
    next += count;
}

static PFN_vkVoidFunction override(const char *name) {
    if (strcmp(name, "vkCmdFillBuffer") == 0)
        return (PFN_vkVoidFunction)fill;
    if (strcmp(name, "vkCmdCopyQueryPoolResults") == 0)
        return (PFN_vkVoidFunction)copy;
    return strncmp(name, "vkCmd", 5) == 0 ? nothing : NULL;
}

static VkCommandBuffer buffer;

static void frame(enum naming naming) {
    record_frame(sim_begin(buffer, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT), naming);
    sim_submit(1, &buffer);
    sim_run();
    tracekit_vulkan_frame(sim.queues[SIM_GRAPHICS]);
}

/* The calls that the adapter makes, as an engine would make them itself. */
static struct {
    PFN_vkCmdWriteTimestamp timestamp;
    PFN_vkCmdFillBuffer fill;
    PFN_vkCmdPipelineBarrier barrier;
    PFN_vkCmdWriteBufferMarkerAMD marker;
    PFN_vkCmdBeginDebugUtilsLabelEXT begin_label;
    PFN_vkCmdEndDebugUtilsLabelEXT end_label;
    PFN_vkCmdCopyQueryPoolResults copy;
} volatile driver = {(void *)nothing, fill, (void *)nothing, (void *)nothing, (void *)nothing,
                     (void *)nothing, copy};

static uint64_t bare_memory[4 * PER_FRAME];
static struct VkBuffer_T bare_buffer = {sizeof bare_memory, (char *)bare_memory};

static inline void bare_edge(uint32_t slot, bool begins) {
    static const VkMemoryBarrier memory = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER};
    static const VkDebugUtilsLabelEXT label = {.pLabelName = "Shadow cascade"};
    const VkPipelineStageFlags stage = VK_PIPELINE_STAGE_TRANSFER_BIT;
    if (begins && !sim_options.no_labels)
        driver.begin_label(buffer, &label);
    driver.timestamp(buffer, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, NULL, slot);
    if (sim_options.amd_markers) {
        driver.marker(buffer, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, &bare_buffer, 4 * slot, 1);
    } else {
        if (!begins)
            driver.barrier(buffer, stage, stage, 0, 0, NULL, 0, NULL, 0, NULL);
        driver.fill(buffer, &bare_buffer, 4 * slot, 4, 1);
        driver.barrier(buffer, stage, stage, 0, 1, &memory, 0, NULL, 0, NULL);
    }
    if (!begins && !sim_options.no_labels)
        driver.end_label(buffer);
}

static void bare_frame(enum naming naming) {
    for (uint32_t i = 0; i < PER_FRAME; i++) {
        bare_edge(2 * i, true);
        bare_edge(2 * i + 1, false);
    }
    driver.copy(buffer, NULL, 0, 2 * PER_FRAME, &bare_buffer, 0, 16, 0);
}

static void measure(const char *title, bool amd_markers, bool labels, enum naming namings) {
    sim_open((struct sim_options){.valid_bits = 64,
                                  .period = 1,
                                  .calibrated = true,
                                  .instant = true,
                                  .amd_markers = amd_markers,
                                  .no_labels = !labels,
                                  .override = override});
    buffer = sim_buffer(SIM_GRAPHICS, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    for (enum naming naming = 0; naming < namings; naming++)
        measure_rounds(title, frame, tracekit_is_recording() ? bare_frame : NULL, naming);
    sim_close();
}

int main(void) {
    measure("Vulkan, dormant", false, true, NUMBERED + 1);
    start_recording();
    measure("Vulkan, core markers", false, false, NAMINGS);
    measure("Vulkan, core markers, labels", false, true, NAMINGS);
    measure("Vulkan, AMD markers", true, false, SCOPED + 1);
    return check_recording();
}
