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

/* A number is stored times two in 3 bytes, or if it needs more, times two plus one in 8; low byte
 * first. Nearly all take 3, so where the next one goes does not wait for this one's value, as it
 * would with a varint. This may write to all of the next 8 bytes. */
static inline uint8_t *tk_gpu_put_number(uint8_t *at, uint64_t number) {
    uint64_t word = number << 1;
    if (__builtin_expect(number >> 23 != 0, 0)) {
        word |= 1;
        return mempcpy(at, &word, sizeof word);
    }
    memcpy(at, &word, sizeof word);
    return at + 3;
}

static inline uint64_t tk_gpu_get_number(struct tk_cursor *in) {
    uint64_t word = 0;
    if (__builtin_expect(tk_cursor_left(in) >= sizeof word && !(*in->at & 1), 1)) {
        memcpy(&word, in->at, sizeof word);
        in->at += 3;
        return (word & 0xffffff) >> 1;
    }
    struct tk_cursor bytes = tk_get_bytes(in, tk_cursor_left(in) && *in->at & 1 ? sizeof word : 3);
    for (size_t i = 0; i < tk_cursor_left(&bytes); i++)
        word |= (uint64_t)bytes.at[i] << 8 * i;
    return word >> 1;
}

#endif
