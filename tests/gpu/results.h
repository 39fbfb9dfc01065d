/* Recording in a test's own process, and looking at what came out. Results last until it ends. */
#ifndef TK_TESTS_GPU_RESULTS_H
#define TK_TESTS_GPU_RESULTS_H

#include "testing.h"

#include <tracekit/analysis.h>
#include <tracekit/gpu.h>
#include <tracekit/tracekit.h>

#define US UINT64_C(1000)
#define MS UINT64_C(1000000)
#define PROFILE "gpu.tracekit"

extern tracekit_profile *profile;
extern const tracekit_gpu *gpu;
extern uint64_t start_ns; /* CLOCK_MONOTONIC at the profile's time 0 */

/* Under fast sampling. */
void start_recording(void);
/* These set the three above. */
void stop_and_read(void);
void read_profile(const char *path);

/* Checks a result, and releases it when the test ends. */
const void *kept(const void *result);

const tracekit_gpu_queue_summary *queue_named(const char *name);
/* NULL if there is none. */
const tracekit_gpu_row *row_named(const tracekit_gpu_queue_summary *queue, const char *name);
uint64_t count_faults(const tracekit_gpu_queue_summary *queue);

/* A lane's spans in the order that they began, as "outer(inner other) next". */
const char *lane_text(const char *lane);
/* As "finished: a; in flight: b;". */
const char *hang_text(const tracekit_gpu_hang *hang);

#define assert_row(queue, name, times, total)                                \
    do {                                                                     \
        const tracekit_gpu_row *row_ = row_named(queue, name);               \
        ck_assert_msg(row_, "no breadcrumb \"%s\"", name);                   \
        ck_assert_uint_eq(row_->calls.count, times);                         \
        assert_near(row_->total_ns, total, (total) / 200.0 + 200 * (times)); \
    } while (0)

#define assert_near(value, expected, tolerance) \
    ck_assert_double_eq_tol((double)(value), (double)(expected), (double)(tolerance))

#endif
