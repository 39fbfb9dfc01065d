/* Splitting spans over frames. A span becomes at most four shares, however many frames it covers,
 * and the shares of one key in one frame are mostly joined as they are made. */
#ifndef TK_ANALYSIS_FRAMES_SHARES_H
#define TK_ANALYSIS_FRAMES_SHARES_H

#include "analysis/frame_index.h"

#define TK_NO_CALL UINT64_MAX

static inline uint64_t tk_frame_length(const tracekit_frame *frame) {
    return frame->end_ns - frame->begin_ns;
}

/* Times wrap, since a share may take away what another gave. */
struct tk_share {
    uint32_t frame; /* an index */
    uint32_t key;
    uint32_t calls;
    bool per_length; /* from this frame on, add the times, each times the frame's length */
    uint64_t total, self;
};

/* Key 0 is for what nobody wants. */
struct tk_piece {
    uint64_t begin, end;
    uint64_t call; /* the instant at which to count a call, or TK_NO_CALL */
    uint32_t key;
    uint32_t parent; /* the key from whose self time it is taken */
    int32_t total;   /* 1; 0 inside another of its key; -1 to take it out of the total */
    int32_t self;    /* 1 or 0 */
};

/* Set `frames` and zero the rest. Failure is sticky. */
struct tk_splitter {
    const struct tk_frames *frames;
    TK_ARRAY(struct tk_share) shares, spare;
    TK_ARRAY(uint32_t) newest; /* by key: a share that may be of this key and frame */
    TK_ARRAY(uint32_t) starts;
    uint32_t frame; /* where the last piece began */
    uint64_t frame_begin, frame_end;
    struct tk_share discarded;
    bool failed;
};

struct tk_share *tk_new_share(struct tk_splitter *splitter, uint32_t frame, uint32_t key);
bool tk_split_across(struct tk_splitter *splitter, struct tk_piece piece);

static inline struct tk_share *tk_share_of(struct tk_splitter *splitter, uint32_t frame,
                                           uint32_t key) {
    if (key < splitter->newest.count && splitter->newest.items[key] < splitter->shares.count) {
        struct tk_share *share = &splitter->shares.items[splitter->newest.items[key]];
        if (share->frame == frame && share->key == key && !share->per_length)
            return share;
    }
    return tk_new_share(splitter, frame, key);
}

__attribute__((always_inline)) static inline void tk_give_frame(struct tk_splitter *splitter,
                                                                uint32_t frame,
                                                                const struct tk_piece *piece,
                                                                uint64_t ns, bool call) {
    if (piece->key) {
        struct tk_share *share = tk_share_of(splitter, frame, piece->key);
        share->total += ns * (uint64_t)piece->total;
        share->self += ns * (uint64_t)piece->self;
        share->calls += call;
    }
    if (piece->parent)
        tk_share_of(splitter, frame, piece->parent)->self -= ns;
}

/* Returns whether its call fell in a frame. Pieces in time order are the quickest. */
__attribute__((always_inline)) static inline bool tk_split(struct tk_splitter *splitter,
                                                           const struct tk_piece *piece) {
    if (piece->begin <= splitter->frame_begin || piece->end >= splitter->frame_end)
        return tk_split_across(splitter, *piece);
    bool call = piece->call != TK_NO_CALL;
    tk_give_frame(splitter, splitter->frame, piece, piece->end - piece->begin, call);
    return call;
}

/* Puts the shares in order of frame. False if anything has failed. */
bool tk_sort_shares(struct tk_splitter *splitter);
void tk_splitter_free(struct tk_splitter *splitter);

#endif
