/* An engine with pthread locks and a worker. Its argument chooses what it does. */
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <tracekit/tracekit.h>
#include <unistd.h>

#define REQUIRE(condition) ((condition) ? (void)0 : exit(__LINE__))

static pthread_mutex_t assets = PTHREAD_MUTEX_INITIALIZER, scene = PTHREAD_MUTEX_INITIALIZER;
static sem_t go, done;

static void await(sem_t *semaphore) {
    while (sem_wait(semaphore))
        continue;
}

/* Returns once some thread is blocked on the mutex, which glibc marks with a 2. */
static void await_waiter(pthread_mutex_t *mutex) {
    while (__atomic_load_n(&mutex->__data.__lock, __ATOMIC_RELAXED) != 2)
        usleep(200);
}

static void *load(void *unused) {
    TRACEKIT_THREAD_NAME("loader");
    TRACEKIT_SCOPE("load");
    TRACEKIT_MUTEX_LOCK("assets", &assets);
    sem_post(&done);
    await_waiter(&assets);
    usleep(20000);
    TRACEKIT_MUTEX_UNLOCK(&assets);
    return unused;
}

__attribute__((noinline)) static void find_mesh(void) {
    TRACEKIT_SCOPE("draw");
    REQUIRE(TRACEKIT_MUTEX_TRYLOCK("assets", &assets) == EBUSY);
    REQUIRE(TRACEKIT_MUTEX_LOCK("assets", &assets) == 0);
    REQUIRE(TRACEKIT_MUTEX_UNLOCK(&assets) == 0);
}

static void use_other_wrappers(void) {
    pthread_mutex_t checked = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
    pthread_cond_t never = PTHREAD_COND_INITIALIZER;
    pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;
    REQUIRE(TRACEKIT_MUTEX_LOCK("checked", &checked) == 0);
    REQUIRE(TRACEKIT_COND_TIMEDWAIT("checked", &never, &checked, &(struct timespec){0}) ==
            ETIMEDOUT);
    REQUIRE(TRACEKIT_MUTEX_UNLOCK(&checked) == 0);
    REQUIRE(TRACEKIT_RWLOCK_RDLOCK("table", &table) == 0 && TRACEKIT_RWLOCK_UNLOCK(&table) == 0);
    REQUIRE(TRACEKIT_RWLOCK_WRLOCK("table", &table) == 0);
    REQUIRE(TRACEKIT_RWLOCK_WRLOCK("table", &table) == EDEADLK);
    REQUIRE(TRACEKIT_RWLOCK_UNLOCK(&table) == 0);
}

static void *deadlock(void *unused) {
    TRACEKIT_THREAD_NAME(unused ? "first" : "second");
    TRACEKIT_MUTEX_LOCK(unused ? "assets" : "scene", unused ? &assets : &scene);
    sem_post(&done);
    await(&go);
    TRACEKIT_MUTEX_LOCK(unused ? "scene" : "assets", unused ? &scene : &assets);
    return unused;
}

static void die_in_deadlock(void) {
    pthread_t threads[2];
    for (int i = 0; i < 2; i++) {
        pthread_create(&threads[i], NULL, deadlock, i ? &assets : NULL);
        await(&done);
    }
    sem_post(&go);
    sem_post(&go);
    await_waiter(&assets);
    await_waiter(&scene);
    raise(SIGKILL);
}

enum { FRAMES = 5 };

static void *work(void *unused) {
    TRACEKIT_THREAD_NAME("worker");
    for (uint64_t id = 1; id <= FRAMES; id++) {
        await(&go);
        TRACEKIT_FIBER_ENTER(0, "job");
        TRACEKIT_FLOW_BEGIN(id);
        TRACEKIT_BEGIN("stream");
        usleep(10000);
        TRACEKIT_END();
        TRACEKIT_FLOW_END(id);
        TRACEKIT_FIBER_LEAVE();
        sem_post(&done);
    }
    return unused;
}

static void compute(void) {
    TRACEKIT_SCOPE("compute");
    struct timespec begin, now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &begin);
    do
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    while ((now.tv_sec - begin.tv_sec) * 1000000000 + now.tv_nsec - begin.tv_nsec < 10000000);
}

static void run_frames(void) {
    TRACEKIT_FRAME();
    for (uint64_t id = 1; id <= FRAMES; id++) {
        compute();
        TRACEKIT_FLOW_SUBMIT("streaming", id);
        TRACEKIT_FLOW_WAIT_BEGIN(id);
        sem_post(&go);
        await(&done);
        TRACEKIT_FLOW_WAIT_END(id);
        TRACEKIT_FRAME();
    }
}

int main(int count, char **arguments) {
    const char *what = count > 1 ? arguments[1] : "";
    TRACEKIT_THREAD_NAME("main");
    sem_init(&go, 0, 0);
    sem_init(&done, 0, 0);
    if (!strcmp(what, "deadlock"))
        die_in_deadlock();
    bool jobs = !strcmp(what, "jobs");
    pthread_t other;
    pthread_create(&other, NULL, jobs ? work : load, NULL);
    if (jobs) {
        run_frames();
    } else {
        await(&done);
        find_mesh();
        use_other_wrappers();
    }
    return pthread_join(other, NULL);
}
