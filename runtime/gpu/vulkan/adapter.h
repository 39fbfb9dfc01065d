/* The Vulkan adapter.
 *
 * Each batch is wrapped in two command buffers of ours. The first resets the batch's queries. The
 * second copies their results to mapped memory that belongs to this submission, and then sets a
 * word there. So a command buffer may be submitted any number of times and in any order, a result
 * is never stale, and reading one needs no call into a driver that may be hung.
 *
 * Locks: a queue's, then the adapter's. Neither is held while the driver may block. */
#ifndef TK_RUNTIME_GPU_VULKAN_ADAPTER_H
#define TK_RUNTIME_GPU_VULKAN_ADAPTER_H

#include "base/map.h"
#include "runtime/gpu/clock.h"
#include "runtime/gpu/run.h"

/* Without Vulkan's headers, or with ones from before vkQueueSubmit2, the adapter is left out. */
#if __has_include(<vulkan/vulkan_core.h>)
#define VK_NO_PROTOTYPES
#include <tracekit/vulkan.h>
#endif
#ifdef VK_KHR_synchronization2
#define TK_HAS_VULKAN 1

// clang-format off
#define TK_VULKAN_CORE_FUNCTIONS(X)                                                                \
    X(AllocateCommandBuffers) X(AllocateMemory) X(BeginCommandBuffer) X(BindBufferMemory)          \
    X(CmdCopyQueryPoolResults) X(CmdFillBuffer) X(CmdPipelineBarrier) X(CmdResetQueryPool)         \
    X(CmdWriteTimestamp) X(CreateBuffer) X(CreateCommandPool) X(CreateFence) X(CreateQueryPool)    \
    X(DestroyBuffer) X(DestroyCommandPool) X(DestroyFence) X(DestroyQueryPool) X(EndCommandBuffer) \
    X(FreeMemory) X(GetBufferMemoryRequirements) X(GetFenceStatus) X(GetQueryPoolResults)          \
    X(MapMemory) X(QueueSubmit) X(ResetFences)
#define TK_VULKAN_OPTIONAL_FUNCTIONS(X)                                                    \
    X(CmdBeginDebugUtilsLabelEXT) X(CmdEndDebugUtilsLabelEXT) X(CmdSetCheckpointNV)        \
    X(CmdWriteBufferMarkerAMD) X(GetCalibratedTimestampsEXT) X(GetQueueCheckpointDataNV)   \
    X(ResetQueryPoolEXT)
// clang-format on

enum { TK_BLOCK_SLOTS = 64, TK_PAGE_BLOCKS = 64 };

/* What the GPU writes for the host. */
struct tk_vulkan_shared {
    struct tk_vulkan_result {
        uint64_t ticks, available;
    } results[TK_BLOCK_SLOTS];
    uint32_t markers[TK_BLOCK_SLOTS];
};

/* A slot is a query and a marker. A list uses its blocks' slots, and each submission of it takes as
 * many blocks again for their `results`. */
struct tk_vulkan_block {
    VkQueryPool pool;
    uint32_t first_query;
    uint32_t used; /* slots */
    VkBuffer buffer;
    VkDeviceSize offset;
    struct tk_vulkan_shared *shared;
};

struct tk_vulkan_blocks {
    struct tk_vulkan_block **items;
    size_t count, capacity;
};

struct tk_vulkan_page {
    struct tk_vulkan_page *next;
    VkQueryPool pool;
    VkBuffer buffer;
    VkDeviceMemory memory;
    struct tk_vulkan_block blocks[TK_PAGE_BLOCKS];
};

enum {
    TK_VULKAN_EDGE_PASS = TK_GPU_EDGE_OWN, /* only a marker, after a render pass */
    TK_VULKAN_EDGE_EXECUTE                 /* the next of the list's secondaries runs here */
};

/* One recording of a command buffer. It does not change once that has been submitted. */
struct tk_vulkan_list {
    struct tk_gpu_list list;
    tracekit_vulkan *vulkan;
    struct tk_vulkan_block *block; /* the last of `blocks`; or one that is always full */
    uint32_t first_slot;           /* of that block */
    bool timed;
    VkCommandBuffer buffer;
    struct tk_vulkan_blocks blocks;
    TK_ARRAY(struct tk_vulkan_list *) secondaries;
    bool has_slots, once, in_pass, unmarked_in_pass;
    uint32_t views;
    /* Under the adapter's lock. */
    uint32_t references;
    uint64_t last_submission;
    struct tk_vulkan_list *next_free, *next_made;
};

struct tk_vulkan_execution {
    struct tk_vulkan_list *list;
    size_t first_result; /* an index into the submission's `results`, if it is `timed` */
    bool timed;
    bool repeats; /* the list has been submitted before, so its markers need clearing */
};

struct tk_vulkan_frame_mark {
    uint64_t ns;
    uint32_t recording;
    bool shown;
};

/* Slots of a submission's own block. */
enum { TK_WORK_BEGIN, TK_WORK_END, TK_WORK_SLOTS };

/* A batch, or the part of one up to where a command buffer comes again. */
struct tk_vulkan_submission {
    struct tk_vulkan_submission *next;
    uint64_t serial;
    VkCommandBuffer before, after;
    VkFence fence; /* says that this one and all before it may be used again */
    bool fenced, abandoned;
    struct tk_vulkan_block *own;
    TK_ARRAY(struct tk_vulkan_execution) executions; /* each list, then its secondaries */
    struct tk_vulkan_blocks results;
    TK_ARRAY(tracekit_gpu_fence) fences; /* those that it waits for, then those that it signals */
    size_t wait_count;
    TK_ARRAY(struct tk_vulkan_frame_mark) frames; /* that end after it */
    struct tk_gpu_scale scale;
    uint64_t submitted_ns;
    uint32_t thread, recording;
    bool shown, was_idle;
};

struct tk_vulkan_submissions {
    struct tk_vulkan_submission *first, *last;
};

enum tk_vulkan_timing {
    TK_NO_TIMING,
    TK_TIMING_ON_QUEUE,
    TK_TIMING_BY_HOST /* a transfer queue can neither reset queries nor copy them */
};

struct tracekit_vulkan_queue {
    tracekit_vulkan *vulkan;
    tracekit_vulkan_queue *next;
    VkQueue handle;
    enum tk_vulkan_timing timing;
    bool takes_labels;

    /* For whoever is submitting. */
    VkCommandPool pool;
    struct tk_gpu_clock calibration;
    struct tk_buffer buffers, batches;
    unsigned unfenced;

    pthread_mutex_t lock; /* for the rest */
    tracekit_gpu_queue *queue;
    struct tk_gpu_clock clock; /* the estimate, and where the last work ended */
    struct tk_vulkan_submissions pending, reported, spare;
    bool has_pending; /* also read without the lock */
    bool lost;
    uint32_t stated; /* the recording that has been told its limits */
    struct tk_vulkan_watch {
        uint64_t serial, markers; /* the first unfinished submission, and how many it has set */
        uint64_t since_ns, written_ns;
    } watch;
    TK_ARRAY(tracekit_gpu_marker) markers;
    struct tk_gpu_run_space run;
};

struct tracekit_vulkan {
#define DECLARE(name) PFN_vk##name name;
    TK_VULKAN_CORE_FUNCTIONS(DECLARE)
    TK_VULKAN_OPTIONAL_FUNCTIONS(DECLARE)
#undef DECLARE
    tracekit_vulkan_options options;
    VkPhysicalDeviceProperties properties;
    VkPhysicalDeviceMemoryProperties memory;
    VkQueueFamilyProperties families[32];
    uint32_t family_count;
    uint32_t used_families[32], used_family_count;

    pthread_mutex_t lock; /* for the rest */
    tracekit_vulkan_queue
        *queues;         /* only ever added to, at the front; also read without the lock */
    struct tk_map lists; /* by command buffer */
    bool has_lists;      /* also read without the lock */
    struct tk_vulkan_list *free_lists, *all_lists;
    struct tk_vulkan_page *pages;
    size_t page_count;
    struct tk_vulkan_blocks free_blocks; /* with room for all */
    uint64_t serial;
    bool warned_full;

    pthread_t watcher;
    pid_t watcher_pid; /* of the process that has one to join, or 0 */
    bool watching;     /* also read without the lock */
    uint32_t stopping;
};

static inline tracekit_vulkan_queue *tk_vulkan_queues(const tracekit_vulkan *vulkan) {
    /* Acquire: pairs with the store that adds one. */
    return __atomic_load_n(&vulkan->queues, __ATOMIC_ACQUIRE);
}

static inline const void *tk_vulkan_find_in_chain(const void *next, VkStructureType type) {
    const VkBaseInStructure *link = next;
    while (link && link->sType != type)
        link = link->pNext;
    return link;
}

/* The GPU sets a marker after the results that it stands for, so this is an acquire. */
static inline bool tk_vulkan_marker_set(const struct tk_vulkan_block *block, unsigned slot) {
    return __atomic_load_n(&block->shared->markers[slot], __ATOMIC_ACQUIRE);
}

/* blocks.c. These are called under the adapter's lock. A block comes with its markers clear. NULL
 * when memory is short, or past the limit unless it is `vital`. */
struct tk_vulkan_block *tk_vulkan_take_block(tracekit_vulkan *vulkan, bool vital);
void tk_vulkan_return_blocks(tracekit_vulkan *vulkan, struct tk_vulkan_blocks *blocks);
void tk_vulkan_free_pages(tracekit_vulkan *vulkan);

/* lists.c. These are called under the adapter's lock. */
struct tk_vulkan_list *tk_vulkan_find_list(const tracekit_vulkan *vulkan, VkCommandBuffer buffer);
void tk_vulkan_forget_list(tracekit_vulkan *vulkan, VkCommandBuffer buffer);
void tk_vulkan_release_list(tracekit_vulkan *vulkan, struct tk_vulkan_list *list);
void tk_vulkan_free_lists(tracekit_vulkan *vulkan);

/* commands.c */
/* Sets the list's functions, and leaves it without a block. */
void tk_vulkan_prepare_list(struct tk_vulkan_list *list);
VkResult tk_vulkan_record_wrappers(const tracekit_vulkan_queue *queue,
                                   const struct tk_vulkan_submission *submission);

/* submissions.c */
static inline void tk_vulkan_append(struct tk_vulkan_submissions *list,
                                    struct tk_vulkan_submission *submission) {
    submission->next = NULL;
    *(list->first ? &list->last->next : &list->first) = submission;
    list->last = submission;
}

static inline struct tk_vulkan_submission *
tk_vulkan_take_first(struct tk_vulkan_submissions *list) {
    struct tk_vulkan_submission *first = list->first;
    if (first)
        list->first = first->next;
    return first;
}

/* An empty one, added to `made` whether or not it could be set up. */
VkResult tk_vulkan_new_submission(tracekit_vulkan_queue *queue, struct tk_vulkan_submissions *made);
/* Under the adapter's lock. False when memory is short. */
bool tk_vulkan_add_execution(tracekit_vulkan_queue *queue, struct tk_vulkan_submission *submission,
                             struct tk_vulkan_list *list);
/* The next two are called under the queue's lock. */
void tk_vulkan_retire(tracekit_vulkan_queue *queue, struct tk_vulkan_submission *submission);
void tk_vulkan_recycle(tracekit_vulkan_queue *queue);
void tk_vulkan_free_submissions(tracekit_vulkan_queue *queue);

/* results.c. Under the queue's lock. */
bool tk_vulkan_finished(const struct tk_vulkan_submission *submission);
/* It calls the driver only for TK_TIMING_BY_HOST. */
void tk_vulkan_report_finished(tracekit_vulkan_queue *queue);

/* progress.c. Under the queue's lock. */
/* Fills the queue's `markers`; `lost` allows checkpoints to be read. */
void tk_vulkan_read_markers(tracekit_vulkan_queue *queue, bool lost);
/* Puts the markers in the profile. */
void tk_vulkan_write_stall(tracekit_vulkan_queue *queue);

/* watcher.c */
void tk_vulkan_watch(tracekit_vulkan *vulkan);
void tk_vulkan_stop_watching(tracekit_vulkan *vulkan);

#else
#define TK_HAS_VULKAN 0
#endif
#endif
