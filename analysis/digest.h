/* Digests: what a query has worked out from one chunk, kept for later queries. This is how results
 * are extended, not rebuilt, as a recording grows. The profile keeps them within a fixed budget. */
#ifndef TK_ANALYSIS_DIGEST_H
#define TK_ANALYSIS_DIGEST_H

#include "analysis/scan.h"

/* Appends plain bytes that depend on nothing but the chunk and the variant. The worker that it is
 * given selects all of the chunk, on every thread, and has the caller's context and state. */
typedef bool tk_digest_builder(struct tk_worker *worker, uint64_t variant, struct tk_buffer *out);

/* The worker's chunk's digest, built if it is not at hand; NULL on failure. The bytes are 8-byte
 * aligned, and last until the worker moves to another chunk. */
const struct tk_buffer *tk_digest(struct tk_worker *worker, tk_digest_builder *build,
                                  uint64_t variant);

/* A group is the chunks whose sequence numbers differ only in their low bits. One digest for all of
 * them saves time and memory on a long range. A scan that uses groups must visit every chunk. */
enum { TK_GROUP_CHUNKS = 32 };

/* The first of the worker's chunk's group, if all of it is settled and in the range; else NULL. */
const struct tk_store_chunk *tk_whole_group(const struct tk_worker *worker,
                                            const struct tk_selection *range);
/* The digest of the group that the worker's chunk begins. */
const struct tk_buffer *tk_group_digest(struct tk_worker *worker, tk_digest_builder *build,
                                        uint64_t variant);
/* For a builder: moves its worker on to the group's next chunk. False if there is none. */
bool tk_digest_next_chunk(struct tk_worker *worker);

/* For a chunk that the range covers, in a scan that adds digests up in any order: its own digest,
 * or in a long range its group's, which is empty for all but the first. */
const struct tk_buffer *tk_summable_digest(struct tk_worker *worker,
                                           const struct tk_selection *range,
                                           tk_digest_builder *build, uint64_t variant);

/* Whether a query is likely to be repeated, so that digests are worth their cost: the recording is
 * live, this has been asked of the profile before, or other queries have left digests. */
bool tk_digests_pay(const struct tk_selection *selection, tk_digest_builder *build);

/* For a builder: this digest is good for now only, so it is not to be kept. */
void tk_digest_is_passing(struct tk_worker *worker);
/* For a builder: it holds a pending name, so it is good until a refresh brings more names. */
void tk_digest_awaits_names(struct tk_worker *worker);

struct tk_digests;
/* Lets go of those that the worker has been given. */
void tk_digests_return(struct tk_worker *worker);
/* Frees those that no query has wanted lately, so that a long live view stays small. */
void tk_digests_drop_unused(struct tk_digests *digests);
void tk_digests_free(struct tk_digests *digests);

#endif
