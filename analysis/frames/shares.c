#include "analysis/frames/shares.h"

struct tk_share *tk_new_share(struct tk_splitter *splitter, uint32_t frame, uint32_t key) {
    if (!tk_extend(&splitter->newest, (size_t)key + 1) ||
        !tk_push(&splitter->shares, (struct tk_share){.frame = frame, .key = key})) {
        splitter->failed = true;
        return &splitter->discarded;
    }
    splitter->newest.items[key] = (uint32_t)splitter->shares.count - 1;
    return &tk_last(&splitter->shares);
}

/* As tk_frame_after, but the answer is usually the last one or the next. */
static size_t frame_after(const struct tk_splitter *splitter, uint64_t time) {
    const struct tk_frames *frames = splitter->frames;
    for (size_t at = splitter->frame; at < frames->count && at <= splitter->frame + 1; at++)
        if (time >= frames->items[at].begin_ns && time < frames->items[at].end_ns)
            return at;
    return tk_frame_after(frames, time);
}

static void give_overlap(struct tk_splitter *splitter, size_t index, const struct tk_piece *piece) {
    if (index == splitter->frames->count)
        return;
    const tracekit_frame *frame = &splitter->frames->items[index];
    uint64_t begin = TK_MAX(piece->begin, frame->begin_ns), end = TK_MIN(piece->end, frame->end_ns);
    if (begin < end)
        tk_give_frame(splitter, (uint32_t)index, piece, end - begin, false);
}

static void cover(struct tk_splitter *splitter, size_t first, size_t end, uint32_t key,
                  int64_t total, int64_t self) {
    if (!key)
        return;
    struct tk_share from = {(uint32_t)first, key, 0, true, (uint64_t)total, (uint64_t)self};
    struct tk_share until = {(uint32_t)end, key, 0, true, (uint64_t)-total, (uint64_t)-self};
    splitter->failed |= !tk_push(&splitter->shares, from) || !tk_push(&splitter->shares, until);
}

static bool count_call(struct tk_splitter *splitter, const struct tk_piece *piece) {
    if (piece->call == TK_NO_CALL || !piece->key)
        return false;
    size_t index = frame_after(splitter, piece->call);
    if (index == splitter->frames->count || piece->call < splitter->frames->items[index].begin_ns)
        return false;
    tk_share_of(splitter, (uint32_t)index, piece->key)->calls++;
    return true;
}

bool tk_split_across(struct tk_splitter *splitter, struct tk_piece piece) {
    size_t first = frame_after(splitter, piece.begin);
    if (first < splitter->frames->count) {
        splitter->frame = (uint32_t)first;
        splitter->frame_begin = splitter->frames->items[first].begin_ns;
        splitter->frame_end = splitter->frames->items[first].end_ns;
    }
    size_t last = piece.end > piece.begin ? frame_after(splitter, piece.end - 1) : first;
    give_overlap(splitter, first, &piece);
    if (last > first)
        give_overlap(splitter, last, &piece);
    if (last > first + 1) {
        cover(splitter, first + 1, last, piece.key, piece.total, piece.self);
        cover(splitter, first + 1, last, piece.parent, 0, -1);
    }
    return count_call(splitter, &piece);
}

bool tk_sort_shares(struct tk_splitter *splitter) {
    size_t count = splitter->shares.count;
    uint32_t least = UINT32_MAX, most = 0;
    TK_EACH (share, &splitter->shares) {
        least = TK_MIN(least, share->frame);
        most = TK_MAX(most, share->frame);
    }
    if (least >= most)
        return !splitter->failed;
    splitter->starts.count = 0;
    if (!tk_extend(&splitter->starts, (size_t)most - least + 2) ||
        !tk_reserve(&splitter->spare, count))
        return false;
    uint32_t *starts = splitter->starts.items;
    TK_EACH (share, &splitter->shares)
        starts[share->frame - least + 1]++;
    for (size_t i = 1; i < splitter->starts.count; i++)
        starts[i] += starts[i - 1];
    TK_EACH (share, &splitter->shares)
        splitter->spare.items[starts[share->frame - least]++] = *share;
    __typeof__(splitter->shares) unsorted = splitter->shares;
    splitter->shares = splitter->spare;
    splitter->shares.count = count;
    splitter->spare = unsorted;
    return !splitter->failed;
}

void tk_splitter_free(struct tk_splitter *splitter) {
    tk_array_free(&splitter->shares);
    tk_array_free(&splitter->spare);
    tk_array_free(&splitter->newest);
    tk_array_free(&splitter->starts);
}
