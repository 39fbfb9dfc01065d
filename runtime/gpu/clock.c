#include "runtime/gpu/clock.h"

#include "base/array.h"
#include "base/os.h"

#include <math.h>

enum {
    MILLISECOND = 1000 * 1000,
    CALIBRATE_EVERY_NS = 50 * MILLISECOND,
    RATE_OVER_NS = 250 * MILLISECOND,
    TRIES = 3,
    GOOD_READING_NS = 10 * 1000,
    POOR_READING_NS = 200 * 1000,
    LARGEST_STEP_NS = 50 * MILLISECOND
};

#define UNIT 4294967296.0 /* of a scale's period */

void tk_gpu_clock_init(struct tk_gpu_clock *clock, unsigned valid_bits, double period) {
    uint64_t mask = valid_bits < 64 ? (UINT64_C(1) << valid_bits) - 1 : UINT64_MAX;
    *clock =
        (struct tk_gpu_clock){.scale = {.mask = mask, .period = (int64_t)fmin(period * UNIT, 1e18)},
                              .nominal_period = period * UNIT};
}

static struct tk_gpu_scale moved(struct tk_gpu_scale scale, uint64_t ns) {
    int64_t ticks = (int64_t)((double)(int64_t)(ns - scale.ns) * UNIT / (double)scale.period);
    scale.ticks += (uint64_t)ticks;
    scale.ns += (uint64_t)((__int128)ticks * scale.period >> 32);
    return scale;
}

struct tk_gpu_scale tk_gpu_scale_at(const struct tk_gpu_clock *clock, uint64_t ns) {
    return moved(clock->scale, ns);
}

/* A period far from the nominal one means that the counter stopped or was reset, as in a sleep. */
static void measure_period(struct tk_gpu_clock *clock) {
    struct tk_gpu_scale *scale = &clock->scale;
    if (clock->base.ns && scale->ns - clock->base.ns < RATE_OVER_NS)
        return;
    if (clock->base.ns) {
        struct tk_gpu_scale expected = moved(clock->base, scale->ns);
        double by_gpu = (double)(int64_t)(tk_gpu_convert(&expected, scale->ticks) - clock->base.ns);
        double period = (double)clock->base.period * (double)(scale->ns - clock->base.ns) / by_gpu;
        if (fabs(period / clock->nominal_period - 1) < 0.02)
            scale->period = (int64_t)period;
    }
    clock->base = *scale;
}

void tk_gpu_calibrate(struct tk_gpu_clock *clock, uint64_t now,
                      bool (*read)(void *context, uint64_t *ticks), void *context) {
    if (clock->scale.ns && now - clock->checked_ns < CALIBRATE_EVERY_NS)
        return;
    clock->checked_ns = now;
    struct tk_gpu_scale best = clock->scale;
    uint64_t narrowest = UINT64_MAX;
    for (int i = 0; i < TRIES && narrowest > GOOD_READING_NS; i++) {
        uint64_t ticks, before = tk_monotonic_ns();
        if (!read(context, &ticks))
            break;
        uint64_t width = tk_monotonic_ns() - before;
        if (width < narrowest) {
            narrowest = width;
            best.ticks = ticks;
            best.ns = before + width / 2;
        }
    }
    /* A poor reading is taken only where it shows the present scale to be wrong. */
    if (narrowest > POOR_READING_NS && clock->scale.ns) {
        struct tk_gpu_scale present = tk_gpu_scale_at(clock, best.ns);
        if (fabs((double)tk_gpu_convert(&present, best.ticks) - (double)best.ns) <
            (double)narrowest / 2)
            return;
    }
    clock->scale = best;
    if (narrowest <= POOR_READING_NS)
        measure_period(clock);
}

void tk_gpu_estimate(struct tk_gpu_clock *clock, const struct tk_gpu_work_times *work) {
    struct tk_gpu_scale *scale = &clock->scale;
    *scale = tk_gpu_scale_at(clock, work->submitted_ns);
    uint64_t begin = tk_gpu_convert(scale, work->begin_ticks);
    if (!clock->checked_ns || begin < work->submitted_ns) {
        scale->ticks = work->begin_ticks;
        scale->ns = begin = clock->checked_ns = work->submitted_ns;
        clock->idle_starts = 0;
    }
    uint64_t latency = begin - work->submitted_ns, end = tk_gpu_convert(scale, work->end_ticks);
    uint64_t shift = end > work->seen_ns ? TK_MIN(end - work->seen_ns, latency) : 0;
    if (shift) {
        clock->idle_starts = 0;
    } else if (work->was_idle) {
        clock->least_latency =
            clock->idle_starts++ ? TK_MIN(clock->least_latency, latency) : latency;
        if (clock->idle_starts >= 8 && work->submitted_ns - clock->checked_ns >= RATE_OVER_NS) {
            shift = clock->least_latency;
            clock->idle_starts = 0;
            clock->checked_ns = work->submitted_ns;
        }
    }
    scale->ns -= shift;
}

void tk_gpu_follow_on(const struct tk_gpu_clock *clock, struct tk_gpu_scale *scale,
                      uint64_t begin_ticks) {
    uint64_t begin = tk_gpu_convert(scale, begin_ticks);
    if (begin < clock->last_ns && clock->last_ns - begin < LARGEST_STEP_NS &&
        tk_gpu_convert(scale, clock->last_ticks) <= begin) {
        scale->ticks = begin_ticks;
        scale->ns = clock->last_ns;
        scale->period -= scale->period / 1024; /* so that a GPU that is never idle catches up */
    }
}
