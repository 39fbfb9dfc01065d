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

#endif
