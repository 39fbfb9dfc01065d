/* Records one at a time, in time order across threads and chunks. Chunks are decoded ahead on all
 * cores; where order does not matter, analysis/scan.h is faster. */
#ifndef TK_ANALYSIS_WALK_H
#define TK_ANALYSIS_WALK_H

#include "analysis/paths.h"

struct tk_walk {
    uint32_t topics; /* TK_SECTION_BIT of each */
    void *context;
    /* Optional: where to put the records' paths, and which tk_path_parts they have. */
    struct tk_paths *paths;
    unsigned path_parts;
    uint16_t pathless_kinds; /* bit i: kinds with index i in their topic get path 0, for speed */
    /* Optional, for kinds that are few in a chunk: only those for which it is true. Many chunks
     * are then read at a time. Any thread. */
    bool (*is_sparse_kind)(unsigned kind);
    /* One call at a time, on any thread. Records of one thread, topic and time keep their order.
     * `stack` means nothing here. False stops the walk, which then fails. */
    bool (*visit)(void *context, const struct tk_record *record, uint32_t path);
};

bool tk_walk(const struct tk_selection *selection, const struct tk_walk *walk);
/* Only the chunks from index `first` up to `end`. */
bool tk_walk_chunks(const struct tk_selection *selection, const struct tk_walk *walk, size_t first,
                    size_t end);

#endif
