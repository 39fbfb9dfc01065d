/* Runs: breadcrumbs' edges in order, packed into one record's text. Adapters write them for edges
 * that need no repair, as they cost a fraction of a record each to write, store and read.
 *
 * An edge is a number: its nanoseconds since the edge before, times two, plus one for a begin. A
 * begin goes on with its site times four, plus the flags below, and then what the flags call for. A
 * begin that has no end in the run only holds a place: its span has a record of its own. */
#ifndef TK_FORMAT_GPU_RUN_H
#define TK_FORMAT_GPU_RUN_H

#include "base/bytes.h"

enum tk_gpu_run_flags {
    TK_GPU_RUN_ORIGIN = 1,   /* the CPU's thread, and the change in its time (zigzag) */
    TK_GPU_RUN_ARGUMENTS = 2 /* their size as a byte, then the arguments */
};

/* A number below 2^62 takes 1, 2, 3 or 8 bytes, low byte first; its low two bits say which. Unlike
 * a varint, it needs no branch. This may write to all of the next 8 bytes. */
static inline uint8_t *tk_gpu_put_number(uint8_t *at, uint64_t number) {
    uint64_t wide = number >= 1 << 22,
             form = (uint64_t)(number >= 1 << 6) + (number >= 1 << 14) + wide;
    uint64_t word = number << 2 | form;
    memcpy(at, &word, sizeof word);
    return at + 1 + form + 4 * wide;
}

static inline uint64_t tk_gpu_get_number(struct tk_cursor *in) {
    static const uint64_t masks[] = {0xff, 0xffff, 0xffffff, UINT64_MAX};
    uint64_t word = 0;
    size_t left = tk_cursor_left(in);
    if (__builtin_expect(left >= sizeof word, 1)) {
        memcpy(&word, in->at, sizeof word);
        in->at += 0x8321 >> 4 * (word & 3) & 15;
    } else {
        for (size_t i = 0; i < left; i++)
            word |= (uint64_t)in->at[i] << 8 * i;
        tk_get_bytes(in, 0x8321 >> 4 * (word & 3) & 15);
    }
    return (word & masks[word & 3]) >> 2;
}

#endif
