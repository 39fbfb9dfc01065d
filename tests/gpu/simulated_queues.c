/* The simulated driver's queues. */
#include "simulated_device.h"

#include <time.h>

static struct VkQueue_T queues[SIM_QUEUES];
static uint64_t epoch;
static bool hang_released;
bool sim_lost;

uint64_t sim_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint64_t sim_ticks(uint64_t ns) {
    double ticks = (double)(ns - epoch) * (1 + sim_options.drift) / sim_options.period;
    return (sim_options.first_ticks + (uint64_t)ticks) &
           UINT64_MAX >> (64 - sim_options.valid_bits);
}

void sim_open_queues(void) {
    epoch = sim_now();
    for (int i = 0; i < SIM_QUEUES; i++) {
        queues[i].family = i;
        sim.handles[i] = &queues[i];
    }
}

void sim_reset_queries(struct query *queries, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        queries[i].state = RESET;
}

/* A query that is not available keeps its old value, as real ones may. */
void sim_copy_queries(const struct query *queries, uint32_t count, void *out) {
    for (uint64_t *pair = out; count--; pair += 2, queries++) {
        REQUIRE(queries->state != UNINITIALISED);
        pair[0] = queries->ticks;
        pair[1] = queries->state == WRITTEN;
    }
}

static void add_step(VkQueue queue, int kind, void *object, uint64_t value) {
    REQUIRE(tk_push(&queue->steps, (struct step){kind, object, value}));
}

static void add_buffer(VkQueue queue, VkCommandBuffer buffer) {
    REQUIRE(buffer->family == queue->family);
    REQUIRE(!buffer->pending++ || buffer->usage & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT);
    TK_EACH (command, &buffer->commands) {
        if (command->kind == EXECUTE)
            add_buffer(queue, command->target);
        else
            add_step(queue, RUN, command, 0);
    }
    add_step(queue, RETIRE, buffer, 0);
}

static VkResult add_fence(VkQueue queue, VkFence fence) {
    if (fence) {
        REQUIRE(!fence->pending && !fence->signalled);
        fence->pending = true;
        add_step(queue, FENCE, fence, 0);
    }
    return VK_SUCCESS;
}

VkResult sim_queue_submit(VkQueue queue, uint32_t count, const VkSubmitInfo *batches,
                          VkFence fence) {
    VkResult failure = sim_lost ? VK_ERROR_DEVICE_LOST : sim.next_submit;
    sim.next_submit = VK_SUCCESS;
    if (failure)
        return failure;
    add_step(queue, ARRIVE, NULL, sim_now());
    for (const VkSubmitInfo *batch = batches; count--; batch++) {
        const VkTimelineSemaphoreSubmitInfo *values = batch->pNext;
        if (values && values->sType == VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO) {
            const VkDeviceGroupSubmitInfo *group = batch->pNext;
            REQUIRE(group->commandBufferCount == batch->commandBufferCount);
            values = NULL;
        }
        for (uint32_t i = 0; i < batch->waitSemaphoreCount; i++)
            add_step(queue, WAIT, batch->pWaitSemaphores[i],
                     values ? values->pWaitSemaphoreValues[i] : 0);
        for (uint32_t i = 0; i < batch->commandBufferCount; i++)
            add_buffer(queue, batch->pCommandBuffers[i]);
        for (uint32_t i = 0; i < batch->signalSemaphoreCount; i++)
            add_step(queue, SIGNAL, batch->pSignalSemaphores[i],
                     values ? values->pSignalSemaphoreValues[i] : 0);
    }
    return add_fence(queue, fence);
}

VkResult sim_queue_submit2(VkQueue queue, uint32_t count, const VkSubmitInfo2 *batches,
                           VkFence fence) {
    add_step(queue, ARRIVE, NULL, sim_now());
    for (const VkSubmitInfo2 *batch = batches; count--; batch++) {
        const VkSemaphoreSubmitInfo *wait = batch->pWaitSemaphoreInfos;
        const VkSemaphoreSubmitInfo *signal = batch->pSignalSemaphoreInfos;
        for (uint32_t i = 0; i < batch->waitSemaphoreInfoCount; i++)
            add_step(queue, WAIT, wait[i].semaphore, wait[i].value);
        for (uint32_t i = 0; i < batch->commandBufferInfoCount; i++) {
            REQUIRE(batch->pCommandBufferInfos[i].sType ==
                    VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO);
            add_buffer(queue, batch->pCommandBufferInfos[i].commandBuffer);
        }
        for (uint32_t i = 0; i < batch->signalSemaphoreInfoCount; i++)
            add_step(queue, SIGNAL, signal[i].semaphore, signal[i].value);
    }
    return add_fence(queue, fence);
}

VkResult sim_submit(uint32_t count, const VkCommandBuffer *buffers) {
    const VkSubmitInfo batch = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                                .commandBufferCount = count,
                                .pCommandBuffers = buffers};
    enum sim_queue family = buffers[0]->family;
    return tracekit_vulkan_submit(sim.queues[family], sim_queue_submit, &queues[family], 1, &batch,
                                  NULL);
}

static void catch_up(VkQueue queue) {
    const struct timespec until = {(time_t)(queue->time / 1000000000),
                                   (long)(queue->time % 1000000000)};
    while (sim_now() < queue->time)
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}

static void write_timestamp(VkQueue queue, const struct command *command) {
    for (uint32_t view = 0; view < command->count; view++) {
        REQUIRE(command->queries[view].state == RESET);
        command->queries[view] = (struct query){WRITTEN, view ? 0 : sim_ticks(queue->time)};
    }
}

static bool run_command(VkQueue queue, const struct command *command) {
    switch (command->kind) {
    case WORK:
        if (command->target)
            *(uint64_t *)command->target = queue->time;
        queue->time += command->value;
        break;
    case HANG:
        queue->time = TK_MAX(queue->time, sim_now());
        return hang_released;
    case TIMESTAMP:
        write_timestamp(queue, command);
        break;
    case RESET_QUERIES:
        sim_reset_queries(command->queries, command->count);
        break;
    case COPY:
        catch_up(queue);
        sim_copy_queries(command->queries, command->count, command->target);
        break;
    case FILL:
        for (uint32_t i = 0; i < command->count; i++)
            __atomic_store_n((uint32_t *)command->target + i, command->value, __ATOMIC_RELEASE);
        break;
    case CHECKPOINT:
        queue->checkpoint = command->target;
        break;
    default:
        if (strlen(sim.labels) + sizeof command->label + 1 < sizeof sim.labels)
            sprintf(sim.labels + strlen(sim.labels), "%s;", command->label);
    }
    return true;
}

/* A binary semaphore's value is 1 from its signal until its wait. */
static bool run_step(VkQueue queue, const struct step *step) {
    VkSemaphore semaphore = step->object;
    if (step->kind == ARRIVE) {
        queue->time = TK_MAX(queue->time, step->value + (sim_options.instant ? 0 : SIM_LATENCY_NS));
    } else if (step->kind == WAIT) {
        if (semaphore->value < TK_MAX(step->value, 1))
            return false;
        semaphore->value -= !step->value;
        queue->time = TK_MAX(queue->time, semaphore->time);
    } else if (step->kind == SIGNAL) {
        *semaphore = (struct VkSemaphore_T){TK_MAX(step->value, 1), queue->time};
    } else if (step->kind == RETIRE) {
        ((VkCommandBuffer)step->object)->pending--;
    } else if (step->kind == FENCE) {
        *(VkFence)step->object = (struct VkFence_T){.signalled = true};
    }
    return step->kind != RUN || run_command(queue, step->object);
}

void sim_run(void) {
    for (bool moved = true; moved;) {
        moved = false;
        for (VkQueue queue = queues; queue < queues + SIM_QUEUES; queue++) {
            for (; queue->next < queue->steps.count &&
                   run_step(queue, &queue->steps.items[queue->next]);
                 queue->next++)
                moved = true;
            if (queue->next == queue->steps.count)
                queue->next = queue->steps.count = 0;
            catch_up(queue);
        }
    }
}

void sim_release_hang(void) {
    hang_released = true;
}

void sim_lose_device(void) {
    sim_lost = true;
}
