#include "analysis/frames/ledger.h"

static inline struct tk_frame_sum *sum_of(struct tk_ledger *ledger, uint32_t key) {
    if (!tk_extend(&ledger->keys, (size_t)key + 1))
        return NULL;
    uint32_t *index = &ledger->keys.items[key].sum;
    if (*index >= ledger->sums.count || ledger->sums.items[*index].key != key) {
        *index = (uint32_t)ledger->sums.count;
        if (!tk_push(&ledger->sums, (struct tk_frame_sum){.key = key}))
            return NULL;
    }
    return &ledger->sums.items[*index];
}

static inline bool add_to(struct tk_ledger *ledger, uint32_t key, uint64_t total, uint64_t self,
                          uint32_t calls) {
    struct tk_frame_sum *sum = sum_of(ledger, key);
    if (!sum)
        return false;
    sum->total = (int64_t)((uint64_t)sum->total + total);
    sum->self = (int64_t)((uint64_t)sum->self + self);
    sum->calls += calls;
    return true;
}

/* Charges the keys whose spans cover the whole frame, and forgets those that no longer do. */
static bool charge_covering(struct tk_ledger *ledger) {
    uint64_t length = tk_frame_length(&ledger->frames->items[ledger->frame]);
    size_t kept = 0;
    TK_EACH (key, &ledger->covering) {
        struct tk_ledger_key *state = &ledger->keys.items[*key];
        state->covers = state->total_per_length || state->self_per_length;
        if (!state->covers)
            continue;
        ledger->covering.items[kept++] = *key;
        if (!add_to(ledger, *key, state->total_per_length * length, state->self_per_length * length,
                    0))
            return false;
    }
    ledger->covering.count = kept;
    return true;
}

static bool close_frames_before(struct tk_ledger *ledger, size_t frame) {
    while (ledger->frame < TK_MIN(frame, ledger->frames->count)) {
        if (!charge_covering(ledger))
            return false;
        if (ledger->sums.count &&
            !ledger->visit(ledger->context, ledger->frame, ledger->sums.items, ledger->sums.count))
            return false;
        ledger->sums.count = 0;
        ledger->frame = ledger->covering.count ? ledger->frame + 1 : frame;
    }
    return true;
}

struct tk_frame_sum *tk_ledger_sum(struct tk_ledger *ledger, size_t frame, uint32_t key) {
    return close_frames_before(ledger, frame) ? sum_of(ledger, key) : NULL;
}

static bool change_cover(struct tk_ledger *ledger, const struct tk_share *share) {
    if (!tk_extend(&ledger->keys, (size_t)share->key + 1))
        return false;
    struct tk_ledger_key *state = &ledger->keys.items[share->key];
    state->total_per_length += share->total;
    state->self_per_length += share->self;
    bool listed = state->covers;
    state->covers = true;
    return listed || tk_push(&ledger->covering, share->key);
}

bool tk_ledger_add(struct tk_ledger *ledger, const struct tk_share *shares, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const struct tk_share *share = &shares[i];
        /* The end of a cover that runs past the last frame. */
        if (share->frame >= ledger->frames->count)
            break;
        if (share->frame > ledger->frame && !close_frames_before(ledger, share->frame))
            return false;
        if (share->per_length
                ? !change_cover(ledger, share)
                : !add_to(ledger, share->key, share->total, share->self, share->calls))
            return false;
    }
    return true;
}

bool tk_ledger_finish(struct tk_ledger *ledger, bool ok) {
    ok = ok && close_frames_before(ledger, ledger->frames->count);
    tk_array_free(&ledger->sums);
    tk_array_free(&ledger->keys);
    tk_array_free(&ledger->covering);
    return ok;
}
