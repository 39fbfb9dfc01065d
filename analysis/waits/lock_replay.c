#include "analysis/waits/lock_replay.h"

#include "analysis/watch.h"
#include "format/wait_records.h"

enum {
    /* With no holder in sight, a shorter wait was only the cost of taking a free lock. */
    FREE_LOCK_NS = 2000,
    /* A release is recorded before the unlock, and its thread may be preempted in between. */
    LATE_UNLOCK_NS = 20 * 1000 * 1000,
    RECENT_RELEASES = 1024,
};

/* An open hold or wait. A thread has at most one of each in a lock's list. */
struct claim {
    struct tk_lock_use use;
    uint32_t next; /* the lock's next claim, or the next spare one; from 1 */
    bool waiting;
    uint64_t depth;         /* of a hold */
    uint64_t lead, longest; /* of a wait: see blame() */
};

struct replay {
    const struct tk_lock_observer *observer;
    TK_ARRAY(struct claim) claims;
    struct tk_map first_claims; /* by the lock's address */
    uint32_t first_spare;
    struct release {
        uint64_t address, time;
        struct tk_lock_user user;
    } recent[RECENT_RELEASES];
};

static struct claim *claim_at(const struct replay *replay, uint64_t number) {
    return number ? &replay->claims.items[number - 1] : NULL;
}

static struct claim *first_claim(const struct replay *replay, uint64_t address) {
    return claim_at(replay, tk_map_get(&replay->first_claims, address));
}

static struct release *recent_release(struct replay *replay, uint64_t address) {
    return &replay->recent[(address * UINT64_C(0x9e3779b97f4a7c15) >> 32) % RECENT_RELEASES];
}

static struct claim *find_claim(const struct replay *replay, const struct tk_record *record,
                                bool waiting) {
    for (struct claim *claim = first_claim(replay, record->fields[0]); claim;
         claim = claim_at(replay, claim->next))
        if (claim->waiting == waiting && claim->use.user.thread == record->thread)
            return claim;
    return NULL;
}

/* A fiber may take a lock on one thread, and go on to release it on another. */
static struct claim *sole_hold(const struct replay *replay, uint64_t address) {
    struct claim *found = NULL;
    for (struct claim *claim = first_claim(replay, address); claim;
         claim = claim_at(replay, claim->next)) {
        if (!claim->waiting && found)
            return NULL;
        found = claim->waiting ? found : claim;
    }
    return found;
}

static bool open_claim(struct replay *replay, const struct tk_record *record, uint32_t path,
                       bool waiting) {
    uint32_t number = replay->first_spare;
    if (number)
        replay->first_spare = claim_at(replay, number)->next;
    else if (replay->claims.count < UINT32_MAX && tk_push(&replay->claims, (struct claim){0}))
        number = (uint32_t)replay->claims.count;
    else
        return false;
    uint64_t address = record->fields[0];
    *claim_at(replay, number) =
        (struct claim){.use = {.begin = record->time,
                               .address = address,
                               .user = {record->thread, record->scope, (uint32_t)record->fields[1]},
                               .path = path},
                       .next = (uint32_t)tk_map_get(&replay->first_claims, address),
                       .waiting = waiting,
                       .depth = 1};
    return tk_map_put(&replay->first_claims, address, number);
}

/* Its fields last until another is opened. */
static void remove_claim(struct replay *replay, struct claim *gone) {
    uint32_t number = (uint32_t)(gone - replay->claims.items) + 1, next = gone->next;
    uint64_t address = gone->use.address;
    struct tk_map_slot *first = tk_map_probe(&replay->first_claims, address);
    if (first->value != number) {
        struct claim *before = claim_at(replay, first->value);
        while (before->next != number)
            before = claim_at(replay, before->next);
        before->next = next;
    } else if (next) {
        first->value = next;
    } else {
        tk_map_remove(&replay->first_claims, address);
    }
    gone->next = replay->first_spare;
    replay->first_spare = number;
}

/* A majority vote, weighted by time: a thread that held the lock for longer than all others did
 * together is the one left in the lead. Its longest hold gives the scope. */
static void blame(struct claim *wait, struct tk_lock_user holder, uint64_t since, uint64_t until) {
    since = TK_MAX(since, wait->use.begin);
    uint64_t held = until > since ? until - since : 0;
    if (holder.thread == wait->use.holder.thread) {
        wait->lead += held;
    } else if (held < wait->lead || (!held && wait->use.holder.thread)) {
        wait->lead -= held;
        return;
    } else {
        wait->lead = held - wait->lead;
        wait->longest = 0;
    }
    if (held >= wait->longest) {
        wait->longest = held;
        wait->use.holder = holder;
    }
}

/* Holds that are still open count too: a release may sort just after the acquisition it allowed. */
static bool report_wait(struct replay *replay, struct claim *wait, uint64_t time) {
    struct tk_lock_use *use = &wait->use;
    use->end = TK_MAX(time, use->begin);
    for (struct claim *hold = first_claim(replay, use->address); hold;
         hold = claim_at(replay, hold->next))
        if (!hold->waiting)
            blame(wait, hold->use.user, hold->use.begin, time);
    if (!use->holder.thread) {
        const struct release *last = recent_release(replay, use->address);
        if (use->end - use->begin < FREE_LOCK_NS)
            return true;
        if (last->address == use->address && last->user.thread != use->user.thread &&
            last->time + LATE_UNLOCK_NS >= use->begin)
            use->holder = last->user;
    }
    return !replay->observer->waited || replay->observer->waited(replay->observer->context, use);
}

static bool report_hold(struct replay *replay, struct claim *hold, uint64_t time) {
    hold->use.end = TK_MAX(time, hold->use.begin);
    return !replay->observer->held || replay->observer->held(replay->observer->context, &hold->use);
}

static bool end_wait(struct replay *replay, const struct tk_record *record) {
    struct claim *wait = find_claim(replay, record, true);
    if (!wait)
        return true;
    remove_claim(replay, wait);
    return report_wait(replay, wait, record->time);
}

static bool acquire(struct replay *replay, const struct tk_record *record) {
    const struct tk_lock_observer *observer = replay->observer;
    if (!end_wait(replay, record) ||
        (observer->acquired && !observer->acquired(observer->context, record)))
        return false;
    struct claim *hold = find_claim(replay, record, false);
    if (!hold)
        return open_claim(replay, record, 0, false);
    hold->depth++;
    return true;
}

static bool release(struct replay *replay, const struct tk_record *record) {
    uint64_t address = record->fields[0];
    struct claim *hold = find_claim(replay, record, false);
    hold = hold ? hold : sole_hold(replay, address);
    if (hold && --hold->depth)
        return true;
    /* Without a hold, it was taken before the recording. */
    struct tk_lock_user holder =
        hold ? hold->use.user : (struct tk_lock_user){record->thread, record->scope, 0};
    for (struct claim *wait = first_claim(replay, address); wait;
         wait = claim_at(replay, wait->next))
        if (wait->waiting)
            blame(wait, holder, hold ? hold->use.begin : 0, record->time);
    *recent_release(replay, address) = (struct release){address, record->time, holder};
    if (!hold)
        return true;
    remove_claim(replay, hold);
    return report_hold(replay, hold, record->time);
}

static bool visit(void *context, const struct tk_record *record, uint32_t path) {
    struct replay *replay = context;
    switch (record->kind) {
    case TK_RECORD_LOCK_WAIT:
        /* A spin lock may say so at each turn. */
        return find_claim(replay, record, true) || open_claim(replay, record, path, true);
    case TK_RECORD_LOCK_ACQUIRED:
        return acquire(replay, record);
    case TK_RECORD_LOCK_RELEASE:
        return release(replay, record);
    case TK_RECORD_LOCK_GAVE_UP:
        return end_wait(replay, record);
    default:
        return true;
    }
}

static bool close_all(struct replay *replay, uint64_t time, bool unfinished) {
    for (size_t i = 0; i < replay->first_claims.capacity; i++) {
        for (struct claim *claim = claim_at(replay, replay->first_claims.slots[i].value); claim;
             claim = claim_at(replay, claim->next)) {
            claim->use.unfinished = unfinished;
            if (!(claim->waiting ? report_wait : report_hold)(replay, claim, time))
                return false;
        }
    }
    tk_map_free(&replay->first_claims);
    replay->claims.count = replay->first_spare = 0;
    return true;
}

static bool on_break(void *context, enum tk_break kind, uint64_t begin, uint64_t end) {
    (void)kind, (void)end;
    return close_all(context, begin, false);
}

bool tk_replay_locks(const struct tk_selection *selection,
                     const struct tk_lock_observer *observer) {
    struct replay *replay = calloc(1, sizeof *replay);
    if (!replay)
        return false;
    replay->observer = observer;
    const struct tk_watch watch = {.walk = {.topics = TK_SECTION_BIT(TK_TOPIC_LOCKS),
                                            .context = replay,
                                            .paths = observer->paths,
                                            .path_parts = observer->path_parts,
                                            .pathless_kinds = (uint16_t)~1,
                                            .visit = visit},
                                   .on_break = on_break};
    bool ok = tk_watch(selection, 0, selection->end, &watch) &&
              close_all(replay, TK_MIN(selection->end, tk_profile_end(selection)), true);
    tk_array_free(&replay->claims);
    tk_map_free(&replay->first_claims);
    free(replay);
    return ok;
}
