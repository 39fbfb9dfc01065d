/* Records a number of allocations in frames and scopes, of which 200,000 are live at a time, each
 * for a random while. Run it with TRACEKIT_OUT set. */
#include <stdlib.h>
#include <tracekit/tracekit.h>

enum { LIVE = 200000, PER_FRAME = 10000 };

static uint64_t next_random(void) {
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return state >> 33;
}

static void replace_one(void) {
    static void *blocks[LIVE];
    void **block = &blocks[next_random() % LIVE];
    size_t size = 16 + next_random() % 256;
    TRACEKIT_FREE(*block);
    free(*block);
    *block = malloc(size);
    TRACEKIT_ALLOC(*block, size);
}

int main(int count, char **arguments) {
    long allocations = count > 1 ? atol(arguments[1]) : 0;
    for (long frame = 0; frame < allocations / PER_FRAME; frame++) {
        TRACEKIT_FRAME();
        TRACEKIT_SCOPE(frame % 2 ? "simulate" : "stream");
        for (int i = 0; i < PER_FRAME; i++)
            replace_one();
    }
    return 0;
}
