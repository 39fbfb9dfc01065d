/* Churn: 3 million malloc and free pairs, under 13 to 20 recursive calls. An unmodified program.
 * It prints the nanoseconds that a pair took. */
#include "bench/measure.h"

#include <stdint.h>

static void *volatile seen;

__attribute__((noinline)) static void descend(unsigned calls, size_t size) {
    if (calls > 1) {
        descend(calls - 1, size);
        return;
    }
    seen = malloc(size);
    free(seen);
}

int main(int count, char **arguments) {
    long pairs = count > 1 ? atol(arguments[1]) : 3000000;
    uint64_t random = 1;
    double begin = now_ns();
    for (long i = 0; i < pairs; i++) {
        random = random * 6364136223846793005u + 1442695040888963407u;
        descend(13 + (unsigned)(random >> 61), 16 + (random >> 40 & 511));
    }
    printf("pair_ns %.1f\n", (now_ns() - begin) / (double)pairs);
    return 0;
}
