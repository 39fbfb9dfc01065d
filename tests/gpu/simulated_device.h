/* What the two halves of the simulated Vulkan driver share. */
#ifndef TK_TESTS_SIMULATED_DEVICE_H
#define TK_TESTS_SIMULATED_DEVICE_H

#include "base/array.h"
#include "simulated_vulkan.h"

#include <stdio.h>
#include <string.h>

#define REQUIRE(rule) \
    ((rule) ? (void)0 : (fprintf(stderr, "invalid use of Vulkan: %s\n", #rule), abort()))

struct VkQueryPool_T {
    uint32_t count;
    struct query {
        enum { UNINITIALISED, RESET, WRITTEN } state;
        uint64_t ticks;
    } queries[];
};

struct VkBuffer_T {
    VkDeviceSize size;
    char *memory;
};

struct VkCommandPool_T {
    uint32_t family;
};

struct VkFence_T {
    bool pending, signalled;
};

struct VkSemaphore_T {
    uint64_t value, time;
};

struct command {
    enum { WORK, HANG, TIMESTAMP, RESET_QUERIES, COPY, FILL, CHECKPOINT, LABEL, EXECUTE } kind;
    uint32_t count;
    uint64_t value;
    struct query *queries;
    void *target;
    char label[32];
};

struct VkCommandBuffer_T {
    enum sim_queue family;
    VkCommandBufferLevel level;
    VkCommandBufferUsageFlags usage;
    uint32_t views; /* 0 outside a render pass */
    int pending, labels;
    TK_ARRAY(struct command) commands;
};

struct VkQueue_T {
    enum sim_queue family;
    uint64_t time;
    const void *checkpoint;
    /* Batches as steps: waits, then commands, then signals and the fence. */
    TK_ARRAY(struct step) steps;
    size_t next;
};

struct step {
    enum { ARRIVE, WAIT, RUN, RETIRE, SIGNAL, FENCE } kind;
    void *object;
    uint64_t value;
};

extern struct sim_options sim_options;
extern bool sim_lost;

uint64_t sim_ticks(uint64_t ns);
void sim_reset_queries(struct query *queries, uint32_t count);
void sim_copy_queries(const struct query *queries, uint32_t count, void *out);
void sim_open_queues(void);

#endif
