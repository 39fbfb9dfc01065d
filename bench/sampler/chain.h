/* A call chain through 256 different functions with frames of several sizes. */
#ifndef TK_BENCH_SAMPLER_CHAIN_H
#define TK_BENCH_SAMPLER_CHAIN_H

#include <stdint.h>

enum { CHAIN_DEPTH = 30 };

struct chain {
    uint8_t route[CHAIN_DEPTH];
    void (*at_end)(void);
};

static void (*const links[256])(const struct chain *chain, int depth);

#define LINK(a, b)                                                                            \
    static __attribute__((noinline)) void link_##a##b(const struct chain *chain, int depth) { \
        volatile char bytes[8 + 0x##b * 16];                                                  \
        bytes[0] = (char)0x##a##b;                                                            \
        if (depth < CHAIN_DEPTH)                                                              \
            links[chain->route[depth]](chain, depth + 1);                                     \
        else                                                                                  \
            chain->at_end();                                                                  \
        (void)bytes[0];                                                                       \
    }
#define LINK_NAME(a, b) link_##a##b,

/* clang-format off */
#define SIXTEEN(X, a) X(a, 0) X(a, 1) X(a, 2) X(a, 3) X(a, 4) X(a, 5) X(a, 6) X(a, 7) \
    X(a, 8) X(a, 9) X(a, A) X(a, B) X(a, C) X(a, D) X(a, E) X(a, F)
#define ALL(X) SIXTEEN(X, 0) SIXTEEN(X, 1) SIXTEEN(X, 2) SIXTEEN(X, 3) SIXTEEN(X, 4) SIXTEEN(X, 5) \
    SIXTEEN(X, 6) SIXTEEN(X, 7) SIXTEEN(X, 8) SIXTEEN(X, 9) SIXTEEN(X, A) SIXTEEN(X, B) \
    SIXTEEN(X, C) SIXTEEN(X, D) SIXTEEN(X, E) SIXTEEN(X, F)
/* clang-format on */

ALL(LINK)
static void (*const links[256])(const struct chain *chain, int depth) = {ALL(LINK_NAME)};

/* Picks the innermost `changed` calls anew, and makes the calls. */
static inline void run_chain(struct chain *chain, int changed) {
    static uint64_t state = 1;
    for (int i = CHAIN_DEPTH - changed; i < CHAIN_DEPTH; i++) {
        state = state * 6364136223846793005u + 1442695040888963407u;
        chain->route[i] = (uint8_t)(state >> 56);
    }
    links[0](chain, 0);
}

#endif
