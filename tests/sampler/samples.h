/* A profile's samples, switches and events as plain lists, and running the hosts that make them. */
#ifndef TK_TESTS_SAMPLER_SAMPLES_H
#define TK_TESTS_SAMPLER_SAMPLES_H

#include "format/sample_records.h"
#include "store/store.h"
#include "testing.h"

#define SAMPLED HOSTS "sampled"
/* Prefixes for a command: no privileges; and no perf_event_open either, as in a container. */
#define AS_USER HOSTS "confined user "
#define IN_SANDBOX HOSTS "confined sandbox "

/* libunwind 1.6 gives up at a frame whose return address is signed. */
#ifdef __ARM_FEATURE_PAC_DEFAULT
#define SIGNED_RETURNS 1
#else
#define SIGNED_RETURNS 0
#endif

struct sample {
    struct tk_sample value;
    uint32_t thread;
    uint64_t time;
    /* ";outermost;...;innermost;", of real functions as the profile itself names them. A guessed
     * one begins with "~", the kernel's with "k:", and one with no name is "?". */
    const char *stack;
    uint32_t depth;
    bool cut;
};

struct samples {
    struct tk_store *store;
    const char *output; /* the host's */
    TK_ARRAY(struct sample) all;
    TK_ARRAY(struct other {
        struct tk_record record;
        const char *stack;
    })
    others; /* switches, thread times and events */
    double lost_ns[TK_LOSS_REASON_COUNT];
};

/* Both last until the test ends. `record` runs a command, which must succeed, while sampling. */
const struct samples *read_samples(const char *path);
const struct samples *record(unsigned hz, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* CPU time in the stacks that match a pattern for fnmatch, which may match anywhere. */
double running_ns(const struct samples *samples, const char *pattern);
double blocked_ns(const struct samples *samples, const char *pattern);
/* The number that the host printed after this word. */
double printed(const struct samples *samples, const char *word);
/* "" when it is not set. */
const char *property(const struct samples *samples, const char *key);

/* Some stacks match `part`; all of those match `whole` and are not cut. */
void assert_stacks(const struct samples *samples, const char *part, const char *whole);
/* The samples add up to the "total" that the host printed, within 5%. */
void assert_total(const struct samples *samples);

void need_perf(void);

#endif
