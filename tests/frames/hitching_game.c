/* A real game loop with two workers, and hitches planted in it.
 * Usage: hitching_game FRAMES HITCH_MS [PERCENT_SLOWER]
 * Every 16th frame has a hitch, of each kind in turn. A line "FRAME KIND SCOPE FUNCTION" is printed
 * for each, with - for no function. The last argument slows the scope "scripts" throughout. */
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <tracekit/tracekit.h>
#include <unistd.h>

enum { WORKERS = 2, FRAMES_APART = 16 };
enum plant {
    LONGER,
    MORE_OFTEN,
    NEW_SCOPE,
    SLOW_JOB,
    LOCK,
    BLOCKING_CALL,
    ALLOCATIONS,
    UNSCOPED,
    NOTHING
};

static const char *const truths[] = {
    "work scripts slow_script", "work think -",     "work collect sweep_heap",
    "work job slow_job",        "lock lookup -",    "blocked save -",
    "allocation spawn -",       "work - stray_work"};

static enum plant plant = NOTHING;
static double hitch_ms;
static double stretched_ms; /* how long that much work last took, which a planted sleep matches */
static sem_t jobs, done, hold, held;
static pthread_mutex_t table = PTHREAD_MUTEX_INITIALIZER;
static int job_is_slow;

static double clock_ms(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* Hitches are measured out in CPU time, so a busy machine stretches them as it does other frames.
 */
static double cpu_ms(void) {
    return clock_ms(CLOCK_THREAD_CPUTIME_ID);
}

/* Fixed work, which a busy machine slows as it would a game's. A step takes about a nanosecond. */
#define COMPUTE(steps)                                                \
    for (unsigned long step = 0, state = 1; step < (steps); step++) { \
        state = state * 6364136223846793005u + 1;                     \
        __asm__ volatile("" : "+r"(state));                           \
    }

#define CULPRIT(name)                                           \
    __attribute__((noinline)) static void name(void) {          \
        for (double end = cpu_ms() + hitch_ms; cpu_ms() < end;) \
            COMPUTE(20000 + __LINE__)                           \
    }

CULPRIT(slow_script)
CULPRIT(sweep_heap)
CULPRIT(slow_job)
CULPRIT(stray_work)
CULPRIT(rebuild_table)

__attribute__((noinline)) static void usual_work(unsigned long steps) {
    COMPUTE(steps)
}

static void take(sem_t *semaphore) {
    while (sem_wait(semaphore))
        continue;
}

static void *run_worker(void *unused) {
    TRACEKIT_THREAD_NAME("worker");
    for (;;) {
        TRACEKIT_BEGIN("next task");
        take(&jobs);
        TRACEKIT_NEXT("job");
        usual_work(100000);
        if (__atomic_exchange_n(&job_is_slow, 0, __ATOMIC_RELAXED))
            slow_job();
        sem_post(&done);
        TRACEKIT_END();
    }
    return unused;
}

static void *run_streamer(void *unused) {
    TRACEKIT_THREAD_NAME("streamer");
    for (;;) {
        take(&hold);
        TRACEKIT_SCOPE("rebuild");
        TRACEKIT_MUTEX_LOCK("table", &table);
        sem_post(&held);
        rebuild_table();
        TRACEKIT_MUTEX_UNLOCK(&table);
    }
    return unused;
}

static void run_jobs(void) {
    TRACEKIT_SCOPE("gather");
    __atomic_store_n(&job_is_slow, plant == SLOW_JOB, __ATOMIC_RELAXED);
    for (int job = 0; job < 2 * WORKERS; job++)
        sem_post(&jobs);
    for (int job = 0; job < 2 * WORKERS; job++)
        take(&done);
}

static void think(void) {
    double end = cpu_ms() + hitch_ms;
    for (int thinker = 0; thinker < 8 || (plant == MORE_OFTEN && cpu_ms() < end); thinker++) {
        TRACEKIT_SCOPE("think");
        usual_work(50000);
    }
}

static void spawn(void) {
    TRACEKIT_SCOPE("spawn");
    for (double end = cpu_ms() + hitch_ms; plant == ALLOCATIONS && cpu_ms() < end;) {
        void *block = malloc(4096);
        TRACEKIT_ALLOC(block, 4096);
        usual_work(500);
        TRACEKIT_FREE(block);
        free(block);
    }
}

static void look_up(void) {
    if (plant == LOCK) {
        sem_post(&hold);
        take(&held);
    }
    TRACEKIT_SCOPE("lookup");
    TRACEKIT_MUTEX_LOCK("table", &table);
    usual_work(100000);
    TRACEKIT_MUTEX_UNLOCK(&table);
}

static void update(unsigned long script_steps) {
    TRACEKIT_SCOPE("update");
    TRACEKIT_BEGIN("scripts");
    usual_work(script_steps);
    if (plant == LONGER) {
        double begin = clock_ms(CLOCK_MONOTONIC);
        slow_script();
        stretched_ms = clock_ms(CLOCK_MONOTONIC) - begin;
    }
    TRACEKIT_NEXT("animate");
    usual_work(300000);
    TRACEKIT_NEXT("save");
    usual_work(100000);
    if (plant == BLOCKING_CALL)
        usleep((useconds_t)(stretched_ms * 1000));
    TRACEKIT_END();
    if (plant == NEW_SCOPE) {
        TRACEKIT_SCOPE("collect");
        sweep_heap();
    }
    think();
    spawn();
    look_up();
}

int main(int argc, char **argv) {
    if (argc < 3)
        return 2;
    long frames = strtol(argv[1], NULL, 10);
    hitch_ms = strtod(argv[2], NULL);
    double script_steps = 500000 * (1 + (argc > 3 ? strtod(argv[3], NULL) / 100 : 0));
    sem_t *const semaphores[] = {&jobs, &done, &hold, &held};
    for (int i = 0; i < 4; i++)
        sem_init(semaphores[i], 0, 0);
    for (int i = 0; i <= WORKERS; i++)
        if (pthread_create(&(pthread_t){0}, NULL, i < WORKERS ? run_worker : run_streamer, NULL))
            return 2;
    TRACEKIT_THREAD_NAME("main");
    TRACEKIT_FRAME();
    for (long frame = 1; frame <= frames; frame++) {
        plant = hitch_ms > 0 && frame % FRAMES_APART == 0
                    ? (enum plant)((frame / FRAMES_APART - 1) % NOTHING)
                    : NOTHING;
        if (plant != NOTHING)
            printf("%ld %s\n", frame, truths[plant]);
        update((unsigned long)script_steps);
        if (plant == UNSCOPED)
            stray_work();
        run_jobs();
        TRACEKIT_FRAME();
    }
}
