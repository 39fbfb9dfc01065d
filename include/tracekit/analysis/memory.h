/* Where memory went. A query's range and threads choose allocations by when and where they were
 * made; their frees count on any thread. Counts and bytes of sampled allocations are estimates. */
#ifndef TRACEKIT_ANALYSIS_MEMORY_H
#define TRACEKIT_ANALYSIS_MEMORY_H

#include "info.h"
#include "tree.h"

typedef struct tracekit_memory_options {
    const char *pool;  /* "malloc" is the C and C++ heap; by default, every pool added together */
    bool with_callers; /* also build the two trees, in the same pass */
} tracekit_memory_options;

typedef struct tracekit_memory_usage {
    const char *name;
    uint64_t allocations, allocated_bytes;     /* made in the range */
    uint64_t leaked_allocations, leaked_bytes; /* of those, the ones still live at its end */
    uint64_t peak_bytes, peak_ns;              /* in the range, with earlier allocations */
    uint64_t end_bytes;                        /* in use at its end, likewise */
} tracekit_memory_usage;

typedef struct tracekit_memory_frame {
    uint64_t number, begin_ns;
    uint64_t allocations, allocated_bytes, peak_bytes, end_bytes;
} tracekit_memory_frame;

typedef enum tracekit_memory_fault_kind {
    TRACEKIT_DOUBLE_FREE,
    TRACEKIT_UNKNOWN_FREE, /* of an address that the pool had not handed out */
    TRACEKIT_MISSING_FREE  /* an address was handed out again while it was live */
} tracekit_memory_fault_kind;

/* Faults of one kind at one place, with the details of the first. */
typedef struct tracekit_memory_fault {
    tracekit_memory_fault_kind kind;
    uint64_t count;
    tracekit_site site; /* the macro's place, if there was a macro; its name is the pool's */
    const char *scope;  /* "" for none */
    uint64_t time_ns, address;
    uint32_t thread;
    uint64_t size;            /* of the block that was there; 0 for an unknown free */
    const char *allocated_in; /* the function that had allocated it, or "" */
} tracekit_memory_fault;

enum { TRACEKIT_MEMORY_STEPS = 64 };

typedef struct tracekit_memory {
    uint64_t begin_ns, end_ns;                  /* of the range */
    uint64_t step_peaks[TRACEKIT_MEMORY_STEPS]; /* the most bytes in use in each equal part of it */
    tracekit_memory_usage total;
    uint64_t sample_bytes; /* the mean bytes between samples; 0 when every allocation is here */
    /* Frees of blocks that the profile does not hold: from before it, a pause or a gap. */
    uint64_t earlier_frees;
    /* Live where events went missing, so that they may have been freed: not counted as leaks. */
    uint64_t untracked_allocations, untracked_bytes;
    uint64_t double_frees, unknown_frees, missing_frees;
    const tracekit_memory_fault *faults; /* most frequent first */
    size_t fault_count;
    const tracekit_memory_usage *pools; /* most bytes allocated first, like the scopes */
    size_t pool_count;
    const tracekit_memory_usage *scopes; /* the innermost open ones; "(no scope)" for none */
    size_t scope_count;
    const tracekit_memory_frame *frames;
    size_t frame_count;
    tracekit_distribution allocations_per_frame, bytes_per_frame;
    /* Bottom-up, by function and a few callers deep: of all allocations, and of the leaked ones. */
    const tracekit_tree *allocated_by, *leaked_by;
} tracekit_memory;

/* Reads every allocation up to the end of the range. */
TRACEKIT_API const tracekit_memory *tracekit_get_memory(tracekit_profile *profile,
                                                        const tracekit_query *query,
                                                        const tracekit_memory_options *options,
                                                        tracekit_error *error);

typedef struct tracekit_memory_curve_options {
    const char *pool;
    uint64_t resolution_ns; /* changes within one step of this length merge */
} tracekit_memory_curve_options;

/* Changes from `begin_ns` to `end_ns` inclusive. Use then stays at `bytes` until the next point. */
typedef struct tracekit_memory_point {
    uint64_t begin_ns, end_ns;
    uint64_t min_bytes, max_bytes, bytes;
} tracekit_memory_point;

typedef struct tracekit_memory_curve {
    uint64_t begin_ns, end_ns;
    uint64_t begin_bytes; /* in use before the first point */
    const tracekit_memory_point *points;
    size_t count;
    const char *const *pools; /* the names of all that the profile has */
    size_t pool_count;
} tracekit_memory_curve;

/* Bytes in use over time. Without a thread filter, only the first call reads the allocations. A
 * point is never finer than about 1/100,000 of the profile's changes. */
TRACEKIT_API const tracekit_memory_curve *
tracekit_get_memory_curve(tracekit_profile *profile, const tracekit_query *query,
                          const tracekit_memory_curve_options *options, tracekit_error *error);

/* Which of the allocations that were made in the range. */
typedef enum tracekit_allocation_set {
    TRACEKIT_ALLOCATIONS_ALL,
    TRACEKIT_ALLOCATIONS_LIVE, /* at its end */
    TRACEKIT_ALLOCATIONS_FREED /* by then */
} tracekit_allocation_set;

typedef struct tracekit_memory_tree_options {
    const char *pool;
    tracekit_allocation_set set;
    tracekit_tree_source source; /* SAMPLES: the allocations' stacks */
    bool by_thread;
    tracekit_tree_shape shape;
} tracekit_memory_tree_options;

/* Weights are bytes, and counts are allocations. */
TRACEKIT_API const tracekit_tree *
tracekit_get_memory_tree(tracekit_profile *profile, const tracekit_query *query,
                         const tracekit_memory_tree_options *options, tracekit_error *error);

typedef struct tracekit_allocation_options {
    tracekit_memory_tree_options tree;
    bool of_node; /* only those in the total of one node of that tree */
    uint32_t node;
    bool by_time; /* earliest first; by default, largest first */
    size_t limit; /* 0 for all */
} tracekit_allocation_options;

typedef enum tracekit_fate {
    TRACEKIT_FATE_LIVE, /* at the end of the profile */
    TRACEKIT_FATE_FREED,
    TRACEKIT_FATE_UNTRACKED /* events went missing while it was live */
} tracekit_fate;

typedef struct tracekit_allocation {
    uint64_t address, size;
    uint64_t stands_for; /* how many allocations: 1 unless it was sampled */
    const char *pool, *scope;
    uint64_t begin_ns, end_ns; /* when it was freed, also past the range, or was last known live */
    tracekit_fate fate;
    uint32_t thread, freeing_thread;
    const tracekit_label *const *stack; /* innermost first, with the lines of the calls */
    size_t depth;
} tracekit_allocation;

typedef struct tracekit_allocations {
    uint64_t matching; /* how many there would be without the limit */
    const tracekit_allocation *allocations;
    size_t count;
} tracekit_allocations;

TRACEKIT_API const tracekit_allocations *
tracekit_get_allocations(tracekit_profile *profile, const tracekit_query *query,
                         const tracekit_allocation_options *options, tracekit_error *error);

#endif
