/* The time of one stack walk with no frame pointers, warm, beside libunwind's unw_backtrace. */
#include "bench/measure.h"
#include "bench/sampler/chain.h"
#include "sampler/handler/space.h"

#include <dlfcn.h>
#include <tracekit/tracekit.h>
#include <unistd.h>

enum { WALKS = 2000, ROUNDS = 61 };

static int (*peer)(void **frames, int capacity);
static double spent_ns;
static unsigned frames;

static void time_nothing(void) {
    double before = now_ns();
    spent_ns += now_ns() - before;
}

static void time_ours(void) {
    double before = now_ns();
    struct tk_registers registers;
    tk_registers_here(registers.values);
    struct tk_position start = tk_position_of(&registers);
    start.interrupted = false;
    struct tk_space *space = tk_space();
    struct tk_walked walked =
        tk_walker_walk(&space->for_calls, &start, tk_space_stack(space, start.sp));
    spent_ns += now_ns() - before;
    frames = walked.end == TK_STEP_END ? walked.count : 0;
    if (!frames) {
        TRACEKIT_EVENT_WITH_STACK("build the rules");
        usleep(1000);
    }
}

static void time_peer(void) {
    void *addresses[64];
    double before = now_ns();
    peer(addresses, 64);
    spent_ns += now_ns() - before;
}

static __attribute__((noinline)) double time_walks(void (*walk)(void), int changed) {
    struct chain chain = {.at_end = walk};
    spent_ns = 0;
    for (int i = 0; i < WALKS; i++)
        run_chain(&chain, changed);
    return spent_ns / WALKS;
}

static void compare(const char *shape, int changed) {
    double ours[ROUNDS], theirs[ROUNDS];
    char measure[96];
    for (int i = 0; i < ROUNDS; i++) {
        double clock = time_walks(time_nothing, changed);
        ours[i] = time_walks(time_ours, changed) - clock;
        theirs[i] = peer ? time_walks(time_peer, changed) - clock : 0;
    }
    snprintf(measure, sizeof measure, "Unwind, %u frames, %s", frames, shape);
    print_row(measure, median(ours, ROUNDS), "ns", 0);
    if (peer) {
        print_row("  unw_backtrace", median(theirs, ROUNDS), "ns", 0);
        print_row("  ratio", median(ours, ROUNDS) / median(theirs, ROUNDS), "x", 0.5);
    }
}

int main(void) {
    void *library = dlopen("libunwind.so.8", RTLD_NOW | RTLD_LOCAL);
    peer = library ? (int (*)(void **, int))dlsym(library, "unw_backtrace") : NULL;
    if (!peer)
        printf("skipped: libunwind is not installed\n");
    if (!tracekit_start(&(tracekit_options){sizeof(tracekit_options), .path = "unwind.tracekit"},
                        NULL))
        return 1;
    compare("the same each time", 0);
    compare("inner 10 changing", 10);
    compare("inner 30 changing", CHAIN_DEPTH);
    tracekit_stop();
    return 0;
}
