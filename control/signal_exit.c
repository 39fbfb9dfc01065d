#include "control/signal_exit.h"

#include "base/os.h"
#include "runtime/emit.h"
#include "runtime/steward.h"

#include <signal.h>

enum { PATIENCE_NS = 2000000000 };

static void (*finisher)(void *);
static uint32_t finished;

/* A handler runs with its own signal blocked. */
bool tk_is_in_signal_handler(void) {
    sigset_t blocked;
    struct sigaction action;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    for (int number = 1; number < SIGRTMIN; number++)
        if (sigismember(&blocked, number) && sigaction(number, NULL, &action) == 0 &&
            action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN && number != SIGURG)
            return true;
    return false;
}

static void finish_and_signal(void *unused) {
    finisher(unused);
    tk_futex_signal(&finished);
}

static void spawn_finisher(void) {
    tk_spawn_detached(finish_and_signal);
}

void tk_finish_elsewhere(void (*finish)(void *)) {
    finisher = finish;
    tk_steward_run(spawn_finisher);
    for (uint64_t until = tk_monotonic_ns() + PATIENCE_NS, time;
         !TK_LOAD(finished) && (time = tk_monotonic_ns()) < until;)
        tk_futex_wait(&finished, 0, until - time);
}
