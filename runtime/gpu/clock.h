/* A GPU's clock, which has its own period, may wrap, and drifts against the CPU's. */
#ifndef TK_RUNTIME_GPU_CLOCK_H
#define TK_RUNTIME_GPU_CLOCK_H

#include <stdbool.h>
#include <stdint.h>

/* Good for timestamps from shortly before `ns` until most of a wrap after it. */
struct tk_gpu_scale {
    uint64_t ticks, ns; /* one instant on both clocks */
    uint64_t mask;      /* of the valid bits */
    int64_t period;     /* in nanoseconds, times 2^32 */
};

static inline uint64_t tk_gpu_convert(const struct tk_gpu_scale *scale, uint64_t ticks) {
    uint64_t before = scale->mask >> 3;
    int64_t elapsed = (int64_t)(((ticks - scale->ticks + before) & scale->mask) - before);
    return scale->ns + (uint64_t)((__int128)elapsed * scale->period >> 32);
}

struct tk_gpu_clock {
    struct tk_gpu_scale scale; /* `ns` is 0 until it is known */
    struct tk_gpu_scale base;  /* an older reading, to measure the period from */
    double nominal_period;
    uint64_t checked_ns;
    uint64_t last_ticks, last_ns; /* where the latest work ended */
    uint64_t least_latency, idle_starts;
};

void tk_gpu_clock_init(struct tk_gpu_clock *clock, unsigned valid_bits, double period);

/* Reads both clocks, unless that was done lately: a few times at most, however noisy they are. */
void tk_gpu_calibrate(struct tk_gpu_clock *clock, uint64_t now,
                      bool (*read)(void *context, uint64_t *ticks), void *context);

/* What is known of some finished work. */
struct tk_gpu_work_times {
    uint64_t begin_ticks, end_ticks;
    uint64_t submitted_ns, seen_ns;
    bool was_idle; /* nothing was ahead of it */
};

/* For a GPU whose clock cannot be read: work starts after it is submitted, soon after on an idle
 * queue, and ends before it is seen to. */
void tk_gpu_estimate(struct tk_gpu_clock *clock, const struct tk_gpu_work_times *work);

/* The scale for work that was submitted at a time. */
struct tk_gpu_scale tk_gpu_scale_at(const struct tk_gpu_clock *clock, uint64_t ns);

/* These keep a step in the calibration from making consecutive work overlap. */
void tk_gpu_follow_on(const struct tk_gpu_clock *clock, struct tk_gpu_scale *scale,
                      uint64_t begin_ticks);

static inline void tk_gpu_note_end(struct tk_gpu_clock *clock, uint64_t ticks, uint64_t ns) {
    clock->last_ticks = ticks;
    clock->last_ns = ns;
}

#endif
