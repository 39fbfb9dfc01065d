/* Evidence: all that the profile says of a few frames, by thread and path of scopes. */
#ifndef TK_ANALYSIS_HITCHES_EVIDENCE_H
#define TK_ANALYSIS_HITCHES_EVIDENCE_H

#include "analysis/frame_index.h"
#include "analysis/gpu/sweep.h"
#include "analysis/paths.h"

/* Each is nanoseconds, but for the last two. */
enum tk_sign {
    TK_SIGN_SAMPLED,
    TK_SIGN_SAMPLED_BLOCKED,
    TK_SIGN_BLOCKED,
    TK_SIGN_PREEMPTED,
    TK_SIGN_OFF_CPU, /* one of those two */
    TK_SIGN_LOCKED,
    TK_SIGN_STALLED,
    TK_SIGN_ALLOCATIONS,
    TK_SIGN_ALLOCATED_BYTES,
    TK_SIGN_COUNT
};

/* Stretches of self time that follow each other closely. */
struct tk_burst {
    uint64_t begin, end, self;
};

struct tk_lock_wait {
    uint64_t ns;
    uint32_t lock, holder, holder_scope;
};

/* One path on one thread or queue in one frame. Path 0 is outside every scope: all of that time on
 * the thread that marks the frame, and on others only that in which they were seen not to be idle.
 */
struct tk_activity {
    uint32_t path;
    uint32_t thread, queue; /* one is 0; the queue is an index plus 1 */
    uint32_t calls;
    uint64_t self, first;
    uint64_t overrun; /* how long its last stretch went on after the frame */
    struct tk_burst latest, largest;
    uint64_t signs[TK_SIGN_COUNT];
    struct tk_lock_wait longest_lock;
    const char *instance; /* the name of its longest breadcrumb, if that has arguments */
    uint64_t instance_ns;
};

struct tk_sighting {
    uint32_t activity, stack;
    uint64_t weight_ns;
    bool blocked;
};

struct tk_frame_evidence {
    TK_ARRAY(struct tk_activity) activities;
    TK_ARRAY(struct tk_sighting) samples;
    struct tk_map indexes;
};

/* Set `frames`, which may be any of a set's in order, and zero the rest. */
struct tk_evidence {
    struct tk_frames frames;
    struct tk_frame_evidence *of_frames;
    struct tk_paths paths; /* each step is a TK_STEP_TEXT of a scope's name */
    struct tk_paths stacks;
    struct tk_gpu_queues queues;
    struct tk_arena instances;
    struct tk_map sampled_threads;
    double sample_count, sampled_ns;
};

bool tk_gather_evidence(const struct tk_selection *selection, struct tk_evidence *evidence);
void tk_evidence_free(struct tk_evidence *evidence);

static inline const char *tk_scope_of_path(const struct tk_evidence *evidence, uint32_t path) {
    return path ? (const char *)(uintptr_t)evidence->paths.nodes.items[path].value : "";
}

#endif
