/* An engine with allocators of its own. Its argument chooses what it does. */
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <tracekit/tracekit.h>

#define FUNCTION __attribute__((noinline)) static

static char arena[1 << 16];

FUNCTION void load_texture(size_t offset) {
    TRACEKIT_ALLOC_IN("textures", arena + offset, 4096);
}

FUNCTION void make_particle(size_t offset) {
    TRACEKIT_ALLOC_IN("frame arena", arena + offset, 32);
}

static void play(void) {
    TRACEKIT_ALLOC(arena, sizeof arena);
    TRACEKIT_ALLOC(NULL, 1);
    for (size_t i = 0; i < 3; i++) {
        TRACEKIT_SCOPE("load");
        load_texture(i * 4096);
    }
    TRACEKIT_FRAME();
    for (size_t frame = 1; frame <= 10; frame++) {
        TRACEKIT_BEGIN("particles");
        for (size_t i = 0; i < frame * 10; i++)
            make_particle(i * 32);
        TRACEKIT_END();
        TRACEKIT_POOL_RESET("frame arena");
        TRACEKIT_FRAME();
    }
    TRACEKIT_FREE_IN("textures", arena);
    TRACEKIT_FREE_IN("textures", arena);
    TRACEKIT_FREE(arena + 1);
    TRACEKIT_FREE(arena);
    TRACEKIT_FREE(NULL);
}

static void pause_midway(void) {
    TRACEKIT_ALLOC(arena, 100);
    tracekit_pause();
    TRACEKIT_FREE(arena);
    TRACEKIT_ALLOC(arena, 200);
    tracekit_resume();
    TRACEKIT_FREE(arena);
}

enum { THREADS = 4, ROUNDS = 100000 };

/* One address, which any thread may take or give back. */
static void *take_and_give(void *unused) {
    enum { SPARE, TAKEN, CHANGING };
    static int state;
    for (int i = 0; i < ROUNDS * 2; i++) {
        int was;
        while ((was = __atomic_exchange_n(&state, CHANGING, __ATOMIC_ACQUIRE)) == CHANGING)
            sched_yield();
        if (was == SPARE)
            TRACEKIT_ALLOC(arena, 8);
        else
            TRACEKIT_FREE(arena);
        __atomic_store_n(&state, was == SPARE ? TAKEN : SPARE, __ATOMIC_RELEASE);
    }
    return unused;
}

static void hand_over(void) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, take_and_give, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

/* A strict pattern of sizes, which a fixed stride between samples would fall into step with. Each
 * small block lies at the start of a large one, in another pool. */
static void repeat_pattern(void) {
    for (uint64_t i = 1; i <= 1000000; i++) {
        TRACEKIT_ALLOC_IN("large", i << 12, 992);
        TRACEKIT_ALLOC_IN("small", i << 12, 32);
        TRACEKIT_FREE_IN("small", i << 12);
        if (i % 4)
            TRACEKIT_FREE_IN("large", i << 12);
        make_particle(i % 100 * 32);
        if (i % 100 == 0)
            TRACEKIT_POOL_RESET("frame arena");
    }
}

/* The three reach the macro with the same stack pointer, so only a word further out differs. */
#define CALLER(name, offset)   \
    FUNCTION void name(void) { \
        make_particle(offset); \
    }
CALLER(from_fire, 0)
CALLER(from_rain, 32)
CALLER(from_dust, 64)

static void alternate_callers(void) {
    void (*const callers[])(void) = {from_fire, from_rain, from_rain, from_dust,
                                     from_dust, from_dust, from_fire};
    for (volatile int i = 0; i < 70000; i++) {
        callers[i % 7]();
        TRACEKIT_POOL_RESET("frame arena");
    }
}

static void sample_midway(uint64_t blocks) {
    for (uint64_t i = 1; i <= blocks; i++)
        TRACEKIT_ALLOC(i << 4, 16);
    tracekit_sample_memory(1 << 30);
    for (uint64_t i = 1; i <= blocks; i++)
        TRACEKIT_FREE(i << 4);
    TRACEKIT_ALLOC(arena, 1);
    tracekit_sample_memory(0);
    TRACEKIT_FREE(arena);
}

int main(int count, char **arguments) {
    const char *what = count > 1 ? arguments[1] : "";
    if (!strcmp(what, "play"))
        play();
    else if (!strcmp(what, "pause"))
        pause_midway();
    else if (!strcmp(what, "hand-over"))
        hand_over();
    else if (!strcmp(what, "alternate"))
        alternate_callers();
    else if (!strcmp(what, "pattern"))
        repeat_pattern();
    else if (!strcmp(what, "sample-midway") && count > 2)
        sample_midway(strtoull(arguments[2], NULL, 10));
    else
        return 1;
    return 0;
}
