#include "runtime/lane.h"

#include "runtime/clock.h"
#include "runtime/pool.h"

/* The collector may need a lock that the waiting thread holds, such as its allocator's. So a thread
 * waits only while the collector makes progress, and after five seconds without any it drops
 * events. */
enum { WAIT_NS = 100000000, MAX_IDLE_WAITS = 50 };

bool tk_drop_when_full;

static void update_limit(struct tk_lane *lane) {
    lane->fast.limit = lane->dropping || tk_ticks_are_ns ? NULL : lane->end;
}

static bool make_room(struct tk_lane *lane, size_t words, enum tk_claim claim) {
    if ((size_t)(lane->end - lane->fast.cursor) >= words)
        return true;
    uint64_t *block = tk_pool_take(claim, lane->stream, lane->sequence, lane->thread);
    if (!block)
        return false;
    lane->sequence++;
    lane->fast.cursor = block;
    lane->end = block + TK_BLOCK_WORDS;
    update_limit(lane);
    return true;
}

static bool put_record(struct tk_lane *lane, const struct tk_record *fitted, enum tk_claim claim) {
    size_t words = tk_event_words(fitted);
    if (!make_room(lane, words, claim))
        return false;
    tk_event_write(lane->fast.cursor, tk_clock_ticks(), fitted);
    lane->fast.cursor += words;
    return true;
}

static bool put_edge(struct tk_lane *lane, uint32_t code) {
    if (!make_room(lane, 1, TK_CLAIM_RESERVE))
        return false;
    __atomic_store_n(lane->fast.cursor++, tk_clock_ticks() << TRACEKIT_CODE_BITS_ | code,
                     __ATOMIC_RELEASE);
    return true;
}

bool tk_lane_try_record(struct tk_lane *lane, const struct tk_record *fitted) {
    return put_record(lane, fitted, TK_CLAIM_HANDLER);
}

/* Tells the packer of the dropped scopes that are still open, so that their ends match nothing
 * else. Those ends count as lost too. */
static void settle_drops(struct tk_lane *lane) {
    while (lane->dropped_depth && put_edge(lane, TRACEKIT_OP_HIDDEN_BEGIN_))
        lane->dropped_depth--, lane->dropped++;
    if (lane->dropped &&
        put_record(lane,
                   &(struct tk_record){.kind = TK_RECORD_LOST_EVENTS, TK_FIELDS(lane->dropped)},
                   TK_CLAIM_RESERVE))
        lane->dropped = 0;
}

static bool wait_for_room(struct tk_lane *lane, size_t words) {
    uint64_t begin = tk_monotonic_ns();
    for (int idle = 0; idle < MAX_IDLE_WAITS && tracekit_gate_();) {
        idle = tk_pool_wait(WAIT_NS) ? 0 : idle + 1;
        if (make_room(lane, words, TK_CLAIM_ORDINARY)) {
            if (lane->thread)
                put_record(lane,
                           &(struct tk_record){.kind = TK_RECORD_STALL,
                                               TK_FIELDS(tk_monotonic_ns() - begin)},
                           TK_CLAIM_RESERVE);
            return true;
        }
    }
    return false;
}

/* False while the lane is dropping: it then writes, from the reserve, only what holds the rest
 * together. */
static bool admit(struct tk_lane *lane, size_t words) {
    if (lane->frees_blocks)
        return make_room(lane, words, TK_CLAIM_COLLECTOR);
    if (lane->dropping && !tk_pool_has_room())
        return false;
    settle_drops(lane);
    lane->dropping = !make_room(lane, words, TK_CLAIM_ORDINARY) &&
                     ((lane->thread && TK_LOAD(tk_drop_when_full)) || !wait_for_room(lane, words));
    update_limit(lane);
    return !lane->dropping;
}

void tk_lane_write_edge(struct tk_lane *lane, uint32_t code) {
    if (admit(lane, 1)) {
        lane->dropped += !put_edge(lane, code);
        return;
    }
    unsigned op = tk_event_op(code);
    bool only_ends = op == TRACEKIT_OP_BLOCK_END_ || op == TRACEKIT_OP_END_;
    if (only_ends || op == TRACEKIT_OP_NEXT_ || op == TRACEKIT_OP_HIDDEN_NEXT_) {
        if (lane->dropped_depth)
            lane->dropped_depth--, lane->dropped++;
        else
            lane->dropped += !put_edge(lane, only_ends ? code : code - op + TRACEKIT_OP_END_);
    }
    if (!only_ends)
        lane->dropped_depth++, lane->dropped++;
}

void tk_lane_write_record(struct tk_lane *lane, const struct tk_record *fitted) {
    unsigned topic = TK_TOPIC_OF(fitted->kind);
    bool essential = topic == TK_TOPIC_DEFINITIONS || topic == TK_TOPIC_FRAMES ||
                     topic == TK_TOPIC_NESTING || fitted->kind == TK_RECORD_PAUSE;
    bool admitted = admit(lane, tk_event_words(fitted));
    if (!admitted && topic == TK_TOPIC_NESTING)
        settle_drops(lane);
    lane->dropped += !((admitted || essential) && put_record(lane, fitted, TK_CLAIM_RESERVE));
}
