#include "host.h"
#include "load.h"

#include <limits.h>
#include <tracekit/analysis.h>

static void start(const char *path, uint32_t sample_hz) {
    EXPECT(tracekit_start(
        &(tracekit_options){.size = sizeof(tracekit_options), .path = path, .sample_hz = sample_hz},
        NULL));
}

static void work(void) {
    TRACEKIT_SCOPE("work");
}

static void two_recordings(void) {
    tracekit_error error;
    TRACEKIT_THREAD_NAME("named early");
    TRACEKIT_SCOPE("before");
    work();
    tracekit_stop();
    EXPECT(!tracekit_save("nothing", &error) && strstr(error.message, "nothing is being recorded"));
    EXPECT(!tracekit_start(&(tracekit_options){.sample_hz = 20000}, &error) &&
           strstr(error.message, "sample_hz"));
    start("first", 0);
    EXPECT(!tracekit_start(NULL, &error) && strstr(error.message, "already recording"));
    {
        TRACEKIT_SCOPE("across");
        work();
        tracekit_stop();
        work();
        start("second", 0);
    }
    work();
    work();
    tracekit_stop();
    work();
}

static void pausing(void) {
    start("p", 0);
    TRACEKIT_BEGIN("ends in the pause");
    tracekit_pause();
    work();
    TRACEKIT_END();
    TRACEKIT_BEGIN("begins in the pause");
    tracekit_resume();
    work();
    TRACEKIT_END();
}

static void groups(void) {
    tracekit_enable_group("audio", false);
    start("p", 0);
    for (int i = 0; i < 10; i++) {
        TRACEKIT_BEGIN_IN("audio", "mix", 0);
        tracekit_enable_group("audio", i >= 6);
        { TRACEKIT_SCOPE_IN("audio", "decode", 0); }
        TRACEKIT_NEXT("draw");
        TRACEKIT_END();
    }
}

static bool finished;
static long spins_left = LONG_MAX;

static void *spin(void *unused) {
    while (!__atomic_load_n(&finished, __ATOMIC_RELAXED)) {
        if (__atomic_fetch_sub(&spins_left, 1, __ATOMIC_RELAXED) <= 0) {
            usleep(200);
            continue;
        }
        TRACEKIT_SCOPE("spin");
        for (volatile int i = 0; i < 100; i++)
            work();
        usleep(50);
    }
    return unused;
}

static void with_spinner(void (*run)(void)) {
    pthread_t thread;
    pthread_create(&thread, NULL, spin, NULL);
    run();
    __atomic_store_n(&finished, true, __ATOMIC_RELAXED);
    pthread_join(thread, NULL);
}

static void start_and_stop(void) {
    for (int i = 0; i < 100; i++) {
        start("p", 10000);
        REPEAT_SCOPE("own", i + 1);
        tracekit_stop();
    }
}

static void rapid(void) {
    with_spinner(start_and_stop);
}

static uint64_t own_calls(tracekit_profile *profile) {
    const tracekit_scopes *scopes =
        tracekit_get_scopes(profile, NULL, &(tracekit_scope_options){.name = "own"}, NULL);
    uint64_t calls = scopes && scopes->count ? scopes->rows[0].calls.count : 0;
    tracekit_release(scopes);
    return calls;
}

static void look_and_save(void) {
    start("p", 0);
    TRACEKIT_SCOPE("open");
    tracekit_profile *profile = tracekit_snapshot(NULL);
    for (uint64_t round = 1; round <= SNAPSHOTS; round++) {
        /* Unchecked, the spinner would fill each slow round with more for the next to read. */
        __atomic_store_n(&spins_left, 50, __ATOMIC_RELAXED);
        REPEAT_SCOPE("own", 1000);
        EXPECT(tracekit_profile_refresh(profile, NULL) && own_calls(profile) == round * 1000);
        if (round == SNAPSHOTS / 2)
            EXPECT(tracekit_save("saved", NULL) && !tracekit_save("p", NULL));
        usleep(1000);
    }
    tracekit_profile_close(profile);
}

static void snapshots(void) {
    with_spinner(look_and_save);
}

static void print_message(const char *message) {
    printf("[%s]", message);
}

static void logging(void) {
    tracekit_set_log(print_message);
    start("p", 0);
    tracekit_stop();
}

int main(int argc, char **argv) {
    SCENARIO(two_recordings);
    SCENARIO(pausing);
    SCENARIO(groups);
    SCENARIO(rapid);
    SCENARIO(snapshots);
    SCENARIO(logging);
    SCENARIO(work);
    return 0;
}
