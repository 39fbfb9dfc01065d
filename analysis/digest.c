#include "analysis/digest.h"

#include "analysis/profile.h"
#include "analysis/worker.h"
#include "base/os.h"

enum { BUDGET = 96 << 20, LONG_RANGE_CHUNKS = 8 * TK_GROUP_CHUNKS };

/* A scan that is larger than the budget would push out each digest just before the next scan wants
 * it, so one that was used this lately keeps its place, and the newcomer is not kept. */
static const uint64_t IN_USE_NS = 2000000000, UNUSED_NS = 30000000000;

struct identity {
    tk_digest_builder *build;
    uint64_t variant, sequence, chunks;
};

struct tk_digest_entry {
    struct identity identity;
    struct tk_digest_entry *older, *newer;
    uint64_t used_ns;
    uint64_t names;   /* the profile's when it was built, if it awaits more; otherwise 0 */
    unsigned holders; /* workers, and the profile while it keeps it; atomic */
    struct tk_buffer bytes;
};

static uint64_t key_of(const struct identity *identity) {
    return tk_hash(identity, sizeof *identity, 0);
}

static size_t size_of(const struct tk_digest_entry *entry) {
    return sizeof *entry + entry->bytes.capacity + 4 * sizeof(struct tk_map_slot);
}

static void let_go(struct tk_digest_entry *entry) {
    if (__atomic_sub_fetch(&entry->holders, 1, __ATOMIC_ACQ_REL))
        return;
    tk_array_free(&entry->bytes);
    free(entry);
}

static void unlink_entry(struct tk_digests *digests, struct tk_digest_entry *entry) {
    *(entry->older ? &entry->older->newer : &digests->oldest) = entry->newer;
    *(entry->newer ? &entry->newer->older : &digests->newest) = entry->older;
}

static void link_newest(struct tk_digests *digests, struct tk_digest_entry *entry, uint64_t now) {
    entry->used_ns = now;
    entry->older = digests->newest;
    entry->newer = NULL;
    *(digests->newest ? &digests->newest->newer : &digests->oldest) = entry;
    digests->newest = entry;
}

static void drop(struct tk_digests *digests, struct tk_digest_entry *entry) {
    unlink_entry(digests, entry);
    tk_map_remove(&digests->entries, key_of(&entry->identity));
    digests->bytes -= size_of(entry);
    let_go(entry);
}

/* Drops the oldest, while they were last used before a time and there are more bytes than these. */
static void shrink(struct tk_digests *digests, uint64_t before_ns, size_t bytes) {
    struct tk_digest_entry *entry = digests->oldest;
    while (entry && entry->used_ns < before_ns && digests->bytes > bytes) {
        struct tk_digest_entry *newer = entry->newer;
        drop(digests, entry);
        entry = newer;
    }
}

static struct tk_digest_entry *find(tracekit_profile *profile, const struct identity *identity) {
    struct tk_digests *digests = &profile->digests;
    uint64_t key = key_of(identity), now = tk_monotonic_ns();
    pthread_mutex_lock(&digests->lock);
    struct tk_digest_entry *entry = (void *)(uintptr_t)tk_map_get(&digests->entries, key);
    if (entry && memcmp(&entry->identity, identity, sizeof *identity) != 0)
        entry = NULL;
    if (entry && entry->names && entry->names != profile->names) {
        drop(digests, entry);
        entry = NULL;
    }
    if (entry) {
        unlink_entry(digests, entry);
        link_newest(digests, entry, now);
        __atomic_add_fetch(&entry->holders, 1, __ATOMIC_RELAXED);
    }
    pthread_mutex_unlock(&digests->lock);
    return entry;
}

static void keep(struct tk_digests *digests, struct tk_digest_entry *entry) {
    uint8_t *fitted = realloc(entry->bytes.items, entry->bytes.count + 1);
    if (fitted) {
        entry->bytes.items = fitted;
        entry->bytes.capacity = entry->bytes.count + 1;
    }
    uint64_t key = key_of(&entry->identity), now = tk_monotonic_ns();
    size_t size = size_of(entry);
    if (size > BUDGET)
        return;
    pthread_mutex_lock(&digests->lock);
    shrink(digests, tk_earlier_by(now, IN_USE_NS), BUDGET - size);
    if (digests->bytes + size <= BUDGET && !tk_map_get(&digests->entries, key) &&
        tk_map_put(&digests->entries, key, (uintptr_t)entry)) {
        link_newest(digests, entry, now);
        digests->bytes += size;
        entry->holders++;
    }
    pthread_mutex_unlock(&digests->lock);
}

static struct tk_digest_entry *make(struct tk_worker *worker, const struct identity *identity) {
    struct tk_digest_entry *entry = malloc(sizeof *entry);
    if (!entry)
        return NULL;
    *entry = (struct tk_digest_entry){.identity = *identity, .holders = 1};
    struct tk_selection everything = tk_select_everything(worker->selection);
    struct tk_worker builder = *worker;
    builder.selection = &everything;
    worker->scratch->digest_is_passing = worker->chunk->provisional;
    worker->scratch->digest_awaits_names = false;
    worker->scratch->digest_end = worker->chunk + identity->chunks;
    bool built = identity->build(&builder, identity->variant, &entry->bytes);
    if (builder.chunk != worker->chunk)
        tk_worker_move(worker, worker->chunk);
    if (!built || entry->bytes.failed || worker->scratch->short_of_memory) {
        let_go(entry);
        return NULL;
    }
    entry->names = worker->scratch->digest_awaits_names ? everything.profile->names : 0;
    if (!worker->scratch->digest_is_passing)
        keep(&everything.profile->digests, entry);
    return entry;
}

static const struct tk_buffer *obtain(struct tk_worker *worker, tk_digest_builder *build,
                                      uint64_t variant, size_t chunks) {
    const struct identity identity = {build, variant, worker->chunk->sequence, chunks};
    struct tk_digest_entry *entry =
        worker->chunk->provisional ? NULL : find(worker->selection->profile, &identity);
    if (!entry && !(entry = make(worker, &identity)))
        return NULL;
    if (tk_push(&worker->scratch->digests, entry))
        return &entry->bytes;
    let_go(entry);
    return NULL;
}

const struct tk_buffer *tk_digest(struct tk_worker *worker, tk_digest_builder *build,
                                  uint64_t variant) {
    return obtain(worker, build, variant, 1);
}

const struct tk_buffer *tk_group_digest(struct tk_worker *worker, tk_digest_builder *build,
                                        uint64_t variant) {
    return obtain(worker, build, variant, TK_GROUP_CHUNKS);
}

const struct tk_store_chunk *tk_whole_group(const struct tk_worker *worker,
                                            const struct tk_selection *range) {
    const struct tk_store *store = range->store;
    size_t index = (size_t)(worker->chunk - store->chunks.items);
    size_t place = worker->chunk->sequence % TK_GROUP_CHUNKS;
    if (place > index || index - place + TK_GROUP_CHUNKS > store->chunks.count)
        return NULL;
    const struct tk_store_chunk *first = worker->chunk - place;
    for (size_t i = 0; i < TK_GROUP_CHUNKS; i++)
        if (first[i].sequence != worker->chunk->sequence - place + i || first[i].provisional ||
            !tk_covers_chunk(range, &first[i]))
            return NULL;
    /* The final chunk is read alone, for the scopes that are open at its end. */
    return &first[TK_GROUP_CHUNKS - 1] == tk_final_chunk(range) ? NULL : first;
}

bool tk_digest_next_chunk(struct tk_worker *worker) {
    if (worker->chunk + 1 == worker->scratch->digest_end)
        return false;
    tk_worker_move(worker, worker->chunk + 1);
    return true;
}

const struct tk_buffer *tk_summable_digest(struct tk_worker *worker,
                                           const struct tk_selection *range,
                                           tk_digest_builder *build, uint64_t variant) {
    static const struct tk_buffer empty;
    size_t first, end;
    tk_selected_chunks(range, &first, &end);
    const struct tk_store_chunk *group =
        end - first >= LONG_RANGE_CHUNKS ? tk_whole_group(worker, range) : NULL;
    if (!group)
        return tk_digest(worker, build, variant);
    return group == worker->chunk ? tk_group_digest(worker, build, variant) : &empty;
}

bool tk_digests_pay(const struct tk_selection *selection, tk_digest_builder *build) {
    struct tk_digests *digests = &selection->profile->digests;
    pthread_mutex_lock(&digests->lock);
    bool asked_before = digests->newest || tk_map_get(&digests->builders, (uintptr_t)build);
    tk_map_put(&digests->builders, (uintptr_t)build, 1); /* if it fails, only speed is lost */
    pthread_mutex_unlock(&digests->lock);
    return asked_before || selection->store->state == TK_STORE_RUNNING;
}

void tk_digest_is_passing(struct tk_worker *worker) {
    worker->scratch->digest_is_passing = true;
}

void tk_digest_awaits_names(struct tk_worker *worker) {
    /* Unless it is running, names come from other queries, which no refresh announces. */
    worker->scratch->digest_is_passing |= worker->selection->store->state != TK_STORE_RUNNING;
    worker->scratch->digest_awaits_names = true;
}

void tk_digests_return(struct tk_worker *worker) {
    TK_EACH (entry, &worker->scratch->digests)
        let_go(*entry);
    worker->scratch->digests.count = 0;
}

void tk_digests_drop_unused(struct tk_digests *digests) {
    shrink(digests, tk_earlier_by(tk_monotonic_ns(), UNUSED_NS), 0);
}

void tk_digests_free(struct tk_digests *digests) {
    shrink(digests, UINT64_MAX, 0);
    tk_map_free(&digests->entries);
    tk_map_free(&digests->builders);
}
