/* A thread that runs while recording, and puts the markers in the profile when a queue stops. A
 * hung game is killed with all its own threads blocked, so nothing else could. It never calls the
 * driver, but for the checkpoints of a device that is known to be lost. */
#include "runtime/gpu/vulkan/adapter.h"

#if TK_HAS_VULKAN

#include "base/log.h"
#include "base/os.h"

#include <unistd.h>

enum {
    LOOK_EVERY_NS = 40 * 1000 * 1000,
    STALLED_AFTER_NS = 75 * 1000 * 1000,
    REPEAT_EVERY_NS = 500 * 1000 * 1000 /* so that a flight recorder always holds them */
};

static uint64_t count_markers(const struct tk_vulkan_submission *submission) {
    uint64_t count = tk_vulkan_marker_set(submission->own, TK_WORK_BEGIN);
    TK_EACH (execution, &submission->executions)
        TK_EACH (block, &execution->list->blocks)
            for (unsigned slot = 0; slot < (*block)->used; slot++)
                count += tk_vulkan_marker_set(*block, slot);
    return count;
}

static void look_at(tracekit_vulkan_queue *queue) {
    struct tk_vulkan_watch *watch = &queue->watch;
    uint64_t now = tk_monotonic_ns();
    const struct tk_vulkan_submission *first = queue->pending.first;
    /* Results are left to the game's own threads, unless those have stopped coming for them. */
    if (first && now - first->submitted_ns > LOOK_EVERY_NS && queue->timing != TK_TIMING_BY_HOST)
        tk_vulkan_report_finished(queue);
    for (first = queue->pending.first; first && tk_vulkan_finished(first);)
        first = first->next;
    uint64_t serial = first ? first->serial : 0, markers = first ? count_markers(first) : 0;
    if (!queue->lost && (!first || serial != watch->serial || markers != watch->markers)) {
        *watch = (struct tk_vulkan_watch){serial, markers, now, 0};
        tracekit_gpu_moving(queue->queue);
    } else if (now - watch->since_ns >= STALLED_AFTER_NS &&
               now - watch->written_ns >= REPEAT_EVERY_NS) {
        tk_vulkan_read_markers(queue, queue->lost);
        tk_vulkan_write_stall(queue);
    }
}

static void watch_queues(void *argument) {
    tracekit_vulkan *vulkan = argument;
    while (tracekit_gate_() && !__atomic_load_n(&vulkan->stopping, __ATOMIC_ACQUIRE)) {
        for (tracekit_vulkan_queue *queue = tk_vulkan_queues(vulkan); queue; queue = queue->next) {
            pthread_mutex_lock(&queue->lock);
            look_at(queue);
            pthread_mutex_unlock(&queue->lock);
        }
        tk_futex_wait(&vulkan->stopping, 0, LOOK_EVERY_NS);
    }
    __atomic_store_n(&vulkan->watching, false, __ATOMIC_RELEASE);
}

void tk_vulkan_watch(tracekit_vulkan *vulkan) {
    if (!tracekit_gate_() || __atomic_load_n(&vulkan->watching, __ATOMIC_ACQUIRE))
        return;
    pthread_mutex_lock(&vulkan->lock);
    /* If it cannot be started, `watching` stays set, so that no later submission tries again. */
    if (!__atomic_exchange_n(&vulkan->watching, true, __ATOMIC_ACQ_REL)) {
        if (vulkan->watcher_pid == getpid())
            pthread_join(vulkan->watcher, NULL);
        bool started = tk_spawn_own(&vulkan->watcher, "tracekit-gpu", watch_queues, vulkan);
        vulkan->watcher_pid = started ? getpid() : 0;
        if (!started)
            tk_log("no thread could be started to watch the GPU, so a hang will not be in the "
                   "profile");
    }
    pthread_mutex_unlock(&vulkan->lock);
}

void tk_vulkan_stop_watching(tracekit_vulkan *vulkan) {
    tk_futex_signal(&vulkan->stopping);
    if (vulkan->watcher_pid == getpid())
        pthread_join(vulkan->watcher, NULL);
}

#endif
