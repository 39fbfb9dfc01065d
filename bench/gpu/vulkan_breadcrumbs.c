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

/* As many calls as the adapter makes for a breadcrumb: two timestamps, its markers and its label.
 */
static void bare_frame(enum naming naming) {
    static void (*volatile call)(void) = nothing;
    int calls = 2 + (sim_options.amd_markers ? 2 : 5) + (sim_options.no_labels ? 0 : 2);
    for (int i = 0; i < PER_FRAME * calls; i++)
        call();
}

static void measure(const char *title, bool amd_markers, bool labels, enum naming namings) {
    sim_open((struct sim_options){.valid_bits = 64,
                                  .period = 1,
                                  .calibrated = true, .instant = true,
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
    measure("Vulkan, AMD markers", true, false, NUMBERED + 1);
    return check_recording();
}
