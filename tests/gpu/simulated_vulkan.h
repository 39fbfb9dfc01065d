/* A Vulkan driver with what a software one lacks: several queues, a clock that wraps and drifts,
 * the vendors' markers, and device loss. It aborts when a rule of the specification is broken.
 *
 * Nothing runs until sim_run(). Work then takes its planted time, on the real monotonic clock. */
#ifndef TK_TESTS_SIMULATED_VULKAN_H
#define TK_TESTS_SIMULATED_VULKAN_H

#define VK_NO_PROTOTYPES
#include <tracekit/vulkan.h>

/* Each is a family with one queue. */
enum sim_queue { SIM_GRAPHICS, SIM_COMPUTE, SIM_TRANSFER, SIM_QUEUES };

struct sim_options {
    uint32_t valid_bits;
    float period;
    uint64_t first_ticks;
    double drift; /* how much faster than its period says the clock runs */
    bool calibrated, noisy_calibration, host_reset, amd_markers, nv_checkpoints, no_labels;
    bool always;
    bool instant; /* no latency */
    tracekit_vulkan_markers markers;
    PFN_vkVoidFunction (*override)(const char *name); /* may give NULL */
};

enum { SIM_LATENCY_NS = 50000 }; /* from a submit to the start, on an idle queue */

extern struct sim {
    tracekit_vulkan *adapter;
    tracekit_vulkan_queue *queues[SIM_QUEUES];
    VkQueue handles[SIM_QUEUES];
    uint64_t commands; /* that the driver has been asked to record */
    uint64_t barriers, clock_reads, query_pools, live_objects;
    VkResult next_submit; /* what the next submit fails with */
    char labels[1024];    /* the first few that ran, each followed by a semicolon */
} sim;

void sim_open(struct sim_options options);
/* Checks that every object has been destroyed. */
void sim_close(void);

uint64_t sim_now(void);
/* Runs what can run, and returns once that is over. */
void sim_run(void);
void sim_release_hang(void);
void sim_lose_device(void);

VkCommandBuffer sim_buffer(enum sim_queue queue, VkCommandBufferLevel level);
/* vkBeginCommandBuffer alone, and with tracekit_vulkan_begin. */
void sim_begin_unseen(VkCommandBuffer buffer, VkCommandBufferUsageFlags usage);
tracekit_gpu_list *sim_begin(VkCommandBuffer buffer, VkCommandBufferUsageFlags usage);

/* `began`, unless NULL, gets the CLOCK_MONOTONIC time at which it last started. */
void sim_work(VkCommandBuffer buffer, uint64_t ns, uint64_t *began);
void sim_hang(VkCommandBuffer buffer);
/* These tell tracekit too. */
void sim_begin_pass(VkCommandBuffer buffer, tracekit_gpu_list *list, uint32_t view_mask);
void sim_end_pass(VkCommandBuffer buffer, tracekit_gpu_list *list);
void sim_execute(VkCommandBuffer primary, VkCommandBuffer secondary);

VkSemaphore sim_semaphore(void);
VkFence sim_fence(void);

VkResult sim_queue_submit(VkQueue queue, uint32_t count, const VkSubmitInfo *batches,
                          VkFence fence);
VkResult sim_queue_submit2(VkQueue queue, uint32_t count, const VkSubmitInfo2 *batches,
                           VkFence fence);
/* One batch, through tracekit, on the buffers' queue. */
VkResult sim_submit(uint32_t count, const VkCommandBuffer *buffers);

#endif
