/* A seeded random trace, and the plain truth about it, which knows nothing of chunks. */
#ifndef TK_TESTS_ANALYSIS_MODEL_H
#define TK_TESTS_ANALYSIS_MODEL_H

#include "planted.h"

enum { THREADS = 3, FIBERS = 3, SITES = 6, NAMES = 5, GROUPS = 2, FUNCTIONS = 4 };
enum { DEEPEST_NEST = 5, DEEPEST_STACK = 6, INTERVAL = 40, SEEDS = 12 };

/* Site i is named by i % NAMES, in the group i % GROUPS. */
const char *site_name(uint32_t site);
const char *group_name(uint32_t site);

struct call {
    uint32_t site, fiber; /* 0 on a thread */
    uint64_t begin, end, running_ns, self_ns;
    bool ended;
    uint32_t last_thread, last_depth;
    double attached; /* 0 for nothing */
};

/* For as long as a call ran on one thread without a break. */
struct stretch {
    uint32_t call, thread, depth, fiber_depth;
    uint64_t begin, end;
    bool resumed, suspended;
};

struct fiber_run {
    uint32_t fiber, thread;
    uint64_t begin, end;
};

/* For as long as one thread's nest of scopes stayed the same. */
struct moment {
    uint32_t thread, depth, sites[2 * DEEPEST_NEST];
    uint64_t begin, end;
    uint32_t ending; /* one more than the call that ends with it, or 0 */
};

struct sample {
    uint32_t thread, depth;
    uint64_t time, weight, faults;
    const char *functions[DEEPEST_STACK + 1]; /* outermost first */
};

struct model {
    uint64_t random, end;
    tracekit_profile *profile;
    TK_ARRAY(struct call) calls;
    TK_ARRAY(struct stretch) stretches;
    TK_ARRAY(struct fiber_run) runs;
    TK_ARRAY(struct moment) moments;
    TK_ARRAY(struct sample) samples;
    uint32_t chosen_threads[THREADS];
};

/* By its seed, a trace has a few large chunks, which get outlines, or very many small ones; and
 * has fibers or not. There is one model, which lasts until the test ends. */
struct model *random_model(unsigned seed);
/* The first is of everything. Its end is never 0. */
tracekit_query random_query(struct model *model, unsigned round);

bool has_thread(const tracekit_query *query, uint32_t thread);
bool has_time(const tracekit_query *query, uint64_t time);
uint64_t overlap(const tracekit_query *query, uint64_t begin, uint64_t end);
/* Whether the call ends in the query's range and threads. */
bool has_call(const tracekit_query *query, const struct call *call);

/* Check reports every passing assertion to its parent, which is too slow for a model's loops. */
#define EXPECT_EQUAL(actual, expected) expect_equal(actual, expected, #actual, __FILE__, __LINE__)
#define EXPECT(condition) EXPECT_EQUAL((condition) != 0, 1)
void expect_equal(uint64_t actual, uint64_t expected, const char *what, const char *file, int line);

#endif
