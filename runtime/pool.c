#include "runtime/pool.h"

#include "base/descriptor.h"
#include "base/log.h"
#include "runtime/clock.h"
#include "runtime/sanitizers.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

enum { GROWTH = 8, RESERVE = 8 };

uint32_t tk_collector_bell;

static struct pool {
    char *base;
    struct tk_segment_header *header;
    struct tk_block_entry *table;
    uint64_t segment;
    size_t checkpoint_room;
    bool shared, private_tail;
    struct tk_buffer checkpoint;
    pthread_mutex_t growing;

    uint32_t cap, batch, threads;
    uint64_t free_list; /* a count of changes, then the first block's index + 1 in the low half */
    int32_t free_count;
    uint32_t taken, taken_before; /* since the last pass, and in the one before */
    uint32_t freed;               /* a futex */
    bool short_of_blocks;
} pool;

static uint64_t *block_words(uint32_t index) {
    return (uint64_t *)(pool.base + TK_SEGMENT_BLOCKS + (size_t)index * TK_BLOCK_SIZE);
}

/* Space is reserved before it is touched, since a touch of a full tmpfs is a SIGBUS. */
static bool reserve(int fd, uint64_t offset, uint64_t size) {
    int failed;
    do
        failed = !tk_file_size_allowed(offset + size) ||
                 fallocate(fd, 0, (off_t)offset, (off_t)size) != 0;
    while (failed && errno == EINTR);
    return !failed;
}

/* No descriptor is kept: the callers do not all share one table. */
static bool reserve_two(uint64_t first, uint64_t first_size, uint64_t second,
                        uint64_t second_size) {
    char path[TK_SEGMENT_PATH_SIZE];
    int fd = open(tk_segment_path(path, pool.segment), O_RDWR | O_CLOEXEC | O_NOFOLLOW);
    bool reserved = fd >= 0 && reserve(fd, first, first_size) && reserve(fd, second, second_size);
    if (fd >= 0)
        close(fd);
    return reserved;
}

static void give_up_sharing(void) {
    /* A file-size limit gets its one message when the profile reaches it. */
    if (__atomic_exchange_n(&pool.shared, false, __ATOMIC_RELAXED) && errno != EFBIG)
        tk_log("cannot use shared memory in " TK_SEGMENT_FOLDER
               ": %s. Recording goes on, but a crash would lose its last 100 ms.",
               strerror(errno));
}

static bool make_private(size_t from, size_t to) {
    return mmap(pool.base + from, to - from, PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0) != MAP_FAILED;
}

/* A core dump would fault in the whole range, and a forked child must not write to it. */
static void keep_to_this_process(void *place, size_t size) {
    madvise(place, size, MADV_DONTDUMP);
    madvise(place, size, MADV_DONTFORK);
}

static void *map_segment(void) {
    char path[TK_SEGMENT_PATH_SIZE];
    pool.segment = tk_random();
    tk_segment_path(path, pool.segment);
    /* The lock belongs to this descriptor, which only the mapping will keep open. */
    int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    void *base = MAP_FAILED;
    if (fd >= 0 && flock(fd, LOCK_EX) == 0 && tk_file_size_allowed(TK_SEGMENT_BLOCKS) &&
        reserve(fd, 0, TK_SEGMENT_TABLE))
        base = mmap(NULL, TK_SEGMENT_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (base == MAP_FAILED) {
        give_up_sharing();
        pool.segment = 0;
        if (fd >= 0)
            unlink(path);
    }
    if (fd >= 0)
        close(fd);
    return base;
}

bool tk_pool_open(void) {
    if (pool.base)
        return true;
    pool.shared = true;
    void *base = map_segment();
    if (base == MAP_FAILED && !(base = tk_map_pages(TK_SEGMENT_SIZE)))
        return false;
    keep_to_this_process(base, TK_SEGMENT_SIZE);
    pool.base = base;
    pool.header = base;
    pool.table = (struct tk_block_entry *)(pool.base + TK_SEGMENT_TABLE);
    pool.header->magic = TK_SEGMENT_MAGIC;
    pool.header->ticks_are_ns = tk_ticks_are_ns;
    return true;
}

uint64_t tk_pool_segment(void) {
    return pool.segment;
}

bool tk_pool_is_shared(void) {
    return TK_LOAD(pool.shared);
}

struct tk_segment_header *tk_pool_header(void) {
    return pool.header;
}

void tk_pool_unlink(void) {
    char path[TK_SEGMENT_PATH_SIZE];
    if (pool.segment)
        unlink(tk_segment_path(path, pool.segment));
}

void tk_pool_forget(void) {
    tk_abandon(&pool, sizeof pool);
}

void tk_pool_limit(uint32_t cap, uint32_t batch) {
    TK_STORE(pool.cap, cap);
    TK_STORE(pool.batch, batch);
}

void tk_pool_count_thread(int change) {
    __atomic_add_fetch(&pool.threads, (uint32_t)change, __ATOMIC_RELAXED);
}

static void push_free(uint32_t index) {
    uint64_t list = TK_LOAD(pool.free_list);
    /* Release: pairs with pop_free, whose caller must find the block zeroed. */
    do
        TK_STORE(pool.table[index].next_free, (uint32_t)list);
    while (!__atomic_compare_exchange_n(&pool.free_list, &list,
                                        ((list >> 32) + 1) << 32 | (index + 1), true,
                                        __ATOMIC_RELEASE, __ATOMIC_RELAXED));
    __atomic_add_fetch(&pool.free_count, 1, __ATOMIC_RELAXED);
}

/* Returns an index + 1, or 0. The block freed last is taken first, since it is the warmest. */
static uint32_t pop_free(void) {
    uint64_t list = __atomic_load_n(&pool.free_list, __ATOMIC_ACQUIRE);
    while ((uint32_t)list &&
           !__atomic_compare_exchange_n(&pool.free_list, &list,
                                        ((list >> 32) + 1) << 32 |
                                            TK_LOAD(pool.table[(uint32_t)list - 1].next_free),
                                        true, __ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE))
        ;
    if ((uint32_t)list)
        __atomic_sub_fetch(&pool.free_count, 1, __ATOMIC_RELAXED);
    return (uint32_t)list;
}

static bool can_grow(bool past_limit) {
    uint32_t limit =
        past_limit ? TK_MAX_BLOCKS : TK_LOAD(pool.cap) + 2 * TK_LOAD(pool.threads) + RESERVE;
    return TK_LOAD(pool.header->block_count) + GROWTH <= TK_MIN(limit, TK_MAX_BLOCKS);
}

/* Where the segment cannot grow, the rest of its range becomes private memory. */
static bool back_blocks(uint32_t first) {

    size_t table_offset = TK_SEGMENT_TABLE + first * sizeof *pool.table,
           blocks_offset = TK_SEGMENT_BLOCKS + (size_t)first * TK_BLOCK_SIZE;
    if (!pool.segment || pool.private_tail ||
        reserve_two(table_offset, GROWTH * sizeof *pool.table, blocks_offset,
                    (size_t)GROWTH * TK_BLOCK_SIZE))
        return true;
    give_up_sharing();
    size_t page = (size_t)getpagesize(), table_rest = (table_offset + page - 1) / page * page;
    pool.private_tail = make_private(table_rest, TK_SEGMENT_CHECKPOINTS) &&
                        make_private(blocks_offset, TK_SEGMENT_SIZE);
    keep_to_this_process(pool.base, TK_SEGMENT_SIZE);
    return pool.private_tail;
}

/* Grows the pool until more than `wanted` blocks are free. */
static void grow(int32_t wanted, bool past_limit) {
    for (bool grown = true; grown && TK_LOAD(pool.free_count) <= wanted && can_grow(past_limit);) {
        pthread_mutex_lock(&pool.growing);
        uint32_t first = TK_LOAD(pool.header->block_count);
        grown = can_grow(past_limit) && back_blocks(first);
        if (grown)
            __atomic_store_n(&pool.header->block_count, first + GROWTH, __ATOMIC_RELEASE);
        pthread_mutex_unlock(&pool.growing);
        for (uint32_t index = first + GROWTH; grown && index-- > first;) {
            memset(block_words(index), 0, TK_BLOCK_SIZE); /* takes its page faults now */
            push_free(index);
        }
    }
}

bool tk_pool_has_room(void) {
    return TK_LOAD(pool.free_count) > RESERVE || can_grow(false);
}

static void ask_for_pass(void) {
    if (!__atomic_exchange_n(&pool.short_of_blocks, true, __ATOMIC_RELAXED))
        tk_futex_signal(&tk_collector_bell);
}

uint64_t *tk_pool_take(enum tk_claim claim, uint32_t stream, uint32_t sequence, uint32_t thread) {
    if (claim != TK_CLAIM_HANDLER)
        grow(claim == TK_CLAIM_COLLECTOR ? 0 : RESERVE, claim == TK_CLAIM_COLLECTOR);
    uint32_t number =
        claim != TK_CLAIM_ORDINARY || TK_LOAD(pool.free_count) > RESERVE ? pop_free() : 0;
    uint32_t taken = __atomic_add_fetch(&pool.taken, number != 0, __ATOMIC_RELAXED);
    int32_t left = TK_LOAD(pool.free_count);
    if (left <= RESERVE && (claim == TK_CLAIM_HANDLER || !can_grow(false)))
        ask_for_pass();
    else if (taken == TK_LOAD(pool.batch) || left == 2 * RESERVE)
        tk_futex_signal(&tk_collector_bell);
    if (!number)
        return NULL;
    struct tk_block_entry *entry = &pool.table[number - 1];
    entry->thread = thread;
    entry->first_ticks = tk_clock_ticks();
    /* Release: pairs with tk_block_view_of, which then knows that the stream's last block is full.
     */
    __atomic_store_n(&entry->owner, (uint64_t)stream << 32 | sequence, __ATOMIC_RELEASE);
    return block_words(number - 1);
}

bool tk_pool_wait(uint64_t timeout_ns) {
    uint32_t freed = __atomic_load_n(&pool.freed, __ATOMIC_ACQUIRE);
    if (TK_LOAD(pool.free_count) > RESERVE)
        return true;
    ask_for_pass();
    tk_futex_wait(&pool.freed, freed, timeout_ns);
    return TK_LOAD(pool.freed) != freed;
}

bool tk_pool_wants_pass(void) {
    return TK_LOAD(pool.taken) >= TK_LOAD(pool.batch) || TK_LOAD(pool.short_of_blocks);
}

void tk_pool_gather(struct tk_packer *packer) {
    pool.taken_before = __atomic_exchange_n(&pool.taken, 0, __ATOMIC_RELAXED);
    TK_STORE(pool.short_of_blocks, false);
    packer->blocks.count = 0;
    for (uint32_t i = 0, count = __atomic_load_n(&pool.header->block_count, __ATOMIC_ACQUIRE);
         i < count; i++) {
        struct tk_block_view block = tk_block_view_of(pool.table, i);
        block.words = block_words(i);
        packer->failed |= block.stream && !tk_push(&packer->blocks, block);
    }
}

void tk_pool_free_block(uint64_t *words) {
    uint32_t index = (uint32_t)((words - block_words(0)) / TK_BLOCK_WORDS);
    TK_STORE(pool.table[index].owner, 0);
    memset(words, 0, TK_BLOCK_SIZE);
    push_free(index);
}

static bool write_checkpoint(const struct tk_packer *packer) {
    uint64_t number = pool.header->checkpoints + 1;
    tk_packer_save(packer, TK_CHECKPOINT_SIZE, &pool.checkpoint);
    size_t size = pool.checkpoint.count;
    errno = ENOMEM;
    if (pool.checkpoint.failed || size > TK_CHECKPOINT_SIZE)
        return false;
    if (size > pool.checkpoint_room) {
        pool.checkpoint_room = TK_MIN(2 * size + 1024, TK_CHECKPOINT_SIZE);
        if (!reserve_two(tk_checkpoint_offset(0), pool.checkpoint_room, tk_checkpoint_offset(1),
                         pool.checkpoint_room))
            return false;
    }
    memcpy(pool.base + tk_checkpoint_offset(number), pool.checkpoint.items, size);
    pool.header->checkpoint_sizes[number % 2] = size;
    /* Sequentially consistent: a reader that copies a block once it is freed must see the new
     * count. */
    __atomic_store_n(&pool.header->checkpoints, number, __ATOMIC_SEQ_CST);
    return true;
}

void tk_pool_commit(const struct tk_packer *packer) {
    /* A segment that lacks some blocks or its checkpoint would mislead a reader, so it is disowned.
     */
    if (!tk_pool_is_shared() || !write_checkpoint(packer)) {
        give_up_sharing();
        pool.header->recording = 0;
    }
    TK_EACH (index, &packer->spent)
        tk_pool_free_block(block_words(*index));
    tk_futex_signal(&pool.freed);
}

void tk_pool_top_up(void) {
    uint32_t recent = TK_MAX(pool.taken_before, TK_LOAD(pool.taken));
    /* A signal handler cannot grow the pool, and many threads may take their first sample at once.
     */
    grow((int32_t)(3 * RESERVE + TK_LOAD(pool.threads) / 2 + TK_MIN(recent, TK_LOAD(pool.batch))),
         false);
}
