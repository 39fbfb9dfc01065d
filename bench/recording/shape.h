/* The workloads' shape: five sites nested three deep, with one data-dependent branch. The file that
 * includes this defines SCOPE(name) and SHAPE, the name of the function. */

/* Four scopes a round. With `work`, three of them hold 0 to 255 steps of dependent arithmetic. */
__attribute__((always_inline)) static inline uint64_t SHAPE(uint64_t rounds, uint64_t state,
                                                            bool work) {
    for (uint64_t round = 0; round < rounds; round++) {
        SCOPE("update");
        state = state * 6364136223846793005u + 1442695040888963407u;
        {
            SCOPE("physics");
            spend(work, state >> 32);
            if (state >> 63) {
                SCOPE("collide");
                spend(work, state >> 40);
            } else {
                SCOPE("integrate");
                spend(work, state >> 40);
                __asm__ __volatile__("nop"); /* keeps the branch a branch */
            }
        }
        {
            SCOPE("render");
            spend(work, state >> 48);
        }
    }
    return state;
}
