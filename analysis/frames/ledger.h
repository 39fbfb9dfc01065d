/* Adds up shares that come in order of frame, and hands on each frame's sums. */
#ifndef TK_ANALYSIS_FRAMES_LEDGER_H
#define TK_ANALYSIS_FRAMES_LEDGER_H

#include "analysis/frames/shares.h"

/* What one key came to in one frame. */
struct tk_frame_sum {
    uint32_t key;
    bool is_counter;
    uint64_t calls;
    int64_t total, self;
    double value; /* a counter's */
};

/* Gets each key at most once for a frame. False stops the work, which then fails. */
typedef bool tk_frame_visitor(void *context, size_t frame, const struct tk_frame_sum *sums,
                              size_t count);

/* Set the first three fields and zero the rest. */
struct tk_ledger {
    const struct tk_frames *frames;
    tk_frame_visitor *visit;
    void *context;

    size_t frame;
    TK_ARRAY(struct tk_frame_sum) sums;
    TK_ARRAY(struct tk_ledger_key {
        uint32_t sum; /* an index that may be of this key */
        bool covers;  /* it is in `covering` */
        uint64_t total_per_length, self_per_length;
    }) keys;
    TK_ARRAY(uint32_t) covering;
};

/* Closes the frames before this one, and returns a key's sum in it. NULL on failure. */
struct tk_frame_sum *tk_ledger_sum(struct tk_ledger *ledger, size_t frame, uint32_t key);
bool tk_ledger_add(struct tk_ledger *ledger, const struct tk_share *shares, size_t count);
/* Closes the last frame if all has gone well, and frees the ledger. */
bool tk_ledger_finish(struct tk_ledger *ledger, bool ok);

#endif
