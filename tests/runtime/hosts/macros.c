#include "host.h"
#include "load.h"

#include <errno.h>
#include <sys/prctl.h>

static void update_world(void) {
    TRACEKIT_FUNCTION();
    TRACEKIT_SCOPE_IN("physics", "solve", 0x11aa22);
    TRACEKIT_VALUE(42);
    TRACEKIT_TEXT("level one");
    usleep(2000);
}

static void *worker(void *number) {
    if (number)
        TRACEKIT_THREAD_NAME("a name longer than the OS allows");
    REPEAT_SCOPE("job", 100000);
    if (!number)
        prctl(PR_SET_NAME, "os-name");
    return NULL;
}

static void everything(void) {
    char name[32];
    for (int frame = 0; frame < 10; frame++) {
        update_world();
        TRACEKIT_BEGIN("cull");
        TRACEKIT_NEXT("sort");
        TRACEKIT_END();
        snprintf(name, sizeof name, "script %d", frame % 2);
        TRACEKIT_SCOPE(name);
        TRACEKIT_SCOPE(frame < 3 ? "early" : "late");
        memset(name, 0, sizeof name);
        TRACEKIT_COUNTER("entities", frame - 5);
        TRACEKIT_COUNTER("load", frame / 4.0);
        TRACEKIT_COUNTER_BYTES("heap", (size_t)frame << 32);
        TRACEKIT_FRAME();
        if (frame % 2)
            TRACEKIT_FRAME_NAMED("tick");
        else
            TRACEKIT_FRAME_NAMED("tick");
    }
    TRACEKIT_MESSAGE_SIZED("loaded and more", 6);
    run_threads(worker, 2);
}

static void unbalanced(void) {
    TRACEKIT_SCOPE("around");
    TRACEKIT_END();
    printf("%d", __LINE__ - 1);
    REPEAT_SCOPE("after", 3);
}

static void dormant(void) {
    int evaluated = 0;
    everything();
    TRACEKIT_COUNTER("unused", ++evaluated);
    EXPECT(!evaluated && !tracekit_is_recording());
    EXPECT(system("! grep -qs '^tracekit' /proc/$PPID/task/*/comm") ==
           0); /* NOLINT(cert-env33-c) */
}

static void repeated_names(void) {
    char name[32];
    for (int i = 0; i < NAMED_SCOPES; i++) {
        snprintf(name, sizeof name, "fn %d", i % 100);
        errno = i;
        { TRACEKIT_SCOPE(name); }
        EXPECT(errno == i);
    }
}

static void *flood_thread(void *unused) {
    for (int i = 0; i < FLOOD_ROUNDS; i++) {
        TRACEKIT_SCOPE("outer");
        TRACEKIT_BEGIN("first");
        TRACEKIT_NEXT("second");
        TRACEKIT_END();
    }
    return unused;
}

static void flood(void) {
    TRACEKIT_SCOPE("all");
    run_threads(flood_thread, FLOOD_THREADS);
    printf("%ld", status_of("VmHWM:"));
}

static void *brief_thread(void *unused) {
    TRACEKIT_SCOPE("brief");
    return unused;
}

static void churn(void) {
    for (int i = 0; i < 100; i++)
        run_threads(brief_thread, 100);
}

/* Two threads swap their tokens through one word, whose cache line each often has to wait for. A
 * token is a fiber, and each use of it ends the scope that the last one began, or begins one. */
static void *swap_fibers(void *number) {
    static size_t spare = 2;
    static struct { _Alignas(64) bool is_open; } tokens[3];
    size_t own = (size_t)number;
    for (int i = 0; i < HANDOVERS; i++) {
        own = __atomic_exchange_n(&spare, own, __ATOMIC_ACQ_REL);
        TRACEKIT_FIBER_ENTER(own, "token");
        if (tokens[own].is_open)
            TRACEKIT_END();
        else
            TRACEKIT_BEGIN("held");
        tokens[own].is_open ^= true;
        TRACEKIT_FIBER_LEAVE();
    }
    return NULL;
}

/* The same with three addresses, each of which is live whenever it changes hands. */
static void *swap_blocks(void *number) {
    static char blocks[3], *spare;
    char *own = &blocks[(size_t)number];
    for (int i = 0; i < HANDOVERS; i++) {
        TRACEKIT_ALLOC(own, 1);
        own = __atomic_exchange_n(&spare, own, __ATOMIC_ACQ_REL);
        TRACEKIT_FREE(own);
        own = own ? own : &blocks[2];
        TRACEKIT_ALLOC(own, 2);
        TRACEKIT_FREE(own);
    }
    return NULL;
}

static void handovers(void) {
    run_threads(swap_fibers, 2);
    run_threads(swap_blocks, 2);
}

int main(int argc, char **argv) {
    SCENARIO(everything);
    SCENARIO(unbalanced);
    SCENARIO(dormant);
    SCENARIO(repeated_names);
    SCENARIO(flood);
    SCENARIO(churn);
    SCENARIO(handovers);
    return 0;
}
