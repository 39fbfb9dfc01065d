/* The blocks that threads write into, in the process's segment (format/segment.h). The mapping
 * lasts as long as the process, so a thread that is mid-event when recording stops has somewhere to
 * write. */
#ifndef TK_RUNTIME_POOL_H
#define TK_RUNTIME_POOL_H

#include "format/segment.h"

/* Maps the segment, or private memory where there can be none. False, with errno, if neither works.
 */
bool tk_pool_open(void);
/* The number in the segment's name, or 0 if there is none. */
uint64_t tk_pool_segment(void);
/* Whether a reader of the segment would see every block. */
bool tk_pool_is_shared(void);
struct tk_segment_header *tk_pool_header(void);
void tk_pool_unlink(void);
/* In a forked child, which has no mapping. */
void tk_pool_forget(void);

/* The pool holds `cap` blocks, and beyond them two for each thread and a reserve. The collector is
 * woken after every `batch`. */
void tk_pool_limit(uint32_t cap, uint32_t batch);
void tk_pool_count_thread(int change);

enum tk_claim {
    TK_CLAIM_ORDINARY,  /* grows the pool up to its limit, and leaves the reserve */
    TK_CLAIM_RESERVE,   /* grows it, and takes from the reserve too */
    TK_CLAIM_COLLECTOR, /* grows it past its limit */
    TK_CLAIM_HANDLER,   /* takes any free block, and is safe in a signal handler */
};

/* A zeroed block, or NULL. */
uint64_t *tk_pool_take(enum tk_claim claim, uint32_t stream, uint32_t sequence, uint32_t thread);
/* Whether an ordinary claim is likely to succeed. */
bool tk_pool_has_room(void);
/* Sleeps until the collector has freed blocks. False if it has not within the timeout. */
bool tk_pool_wait(uint64_t timeout_ns);

/* The rest is for the collector. */

/* Changed by tk_futex_signal when there is work. */
extern uint32_t tk_collector_bell;
/* Whether threads have filled a batch or run short since the last tk_pool_gather. */
bool tk_pool_wants_pass(void);
void tk_pool_gather(struct tk_packer *packer);
/* Publishes where the packer stands, and then frees the blocks that it has finished with. */
void tk_pool_commit(const struct tk_packer *packer);
void tk_pool_free_block(uint64_t *words);
/* Grows the pool ahead of need, so that no thread of the host has to. */
void tk_pool_top_up(void);

#endif
