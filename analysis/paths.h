/* Paths: stacks, nests of scopes and threads as one trie of raw ids, with a cost on each. Queries
 * gather costs here, and analysis/tree.h names and shapes them. */
#ifndef TK_ANALYSIS_PATHS_H
#define TK_ANALYSIS_PATHS_H

#include "analysis/scan.h"

#include <tracekit/analysis/tree.h>

enum tk_step_kind {
    TK_STEP_FRAME,  /* the value is a frame (format/record.h) */
    TK_STEP_SCOPE,  /* a site; 0 for "(no scope)" */
    TK_STEP_THREAD, /* a thread's id */
    TK_STEP_TEXT    /* a `const char *` that outlives the tree, such as a literal */
};

#define TK_NO_STACK "(no stack)"
#define TK_CUT_STACK "(cut stack)"

/* A TK_STEP_TEXT that gets no node in a top-down tree. Its cost counts in its parent's total. */
extern const char tk_unshown_step[];

struct tk_path {
    uint64_t value;
    uint32_t parent; /* below this one's id; 0 for the empty path */
    uint32_t kind : 2, first_child : 30;
    tracekit_cost cost; /* its own: the caller adds to it */
};

/* A zeroed one is empty. Failure is sticky, and gives the empty path. One thread at a time. */
struct tk_paths {
    TK_ARRAY(struct tk_path) nodes; /* by id; node 0, once there is any, is the empty path */
    struct tk_map children;         /* all but each path's first, since most have only one */
    struct tk_path_memo *memo;
    bool failed;
};

/* The path that is one step longer. */
uint32_t tk_path_step(struct tk_paths *paths, uint32_t parent, enum tk_step_kind kind,
                      uint64_t value);
void tk_path_charge(struct tk_paths *paths, uint32_t path, uint64_t weight, uint64_t count);

/* The parts of a record's path, outermost first. */
enum tk_path_parts {
    TK_PATH_THREAD = 1,
    TK_PATH_SCOPES = 2,
    TK_PATH_STACK = 4,
    TK_PATH_LEAF = 8 /* the stack's innermost frame alone, if it has one */
};

/* Where a record of the worker's chunk was made. A recent stack costs one look-up. */
uint32_t tk_path_of_record(struct tk_paths *paths, struct tk_worker *worker,
                           const struct tk_record *record, unsigned parts);

/* The record's stack alone, after another path. */
uint32_t tk_path_of_stack(struct tk_paths *paths, struct tk_worker *worker,
                          const struct tk_record *record, uint32_t root);

/* Adds the paths and costs of `from`. `ids`, unless NULL, gets the new id of each of its nodes. */
bool tk_paths_merge(struct tk_paths *into, const struct tk_paths *from, uint32_t *ids);
/* For the `finish` of a scan whose state begins with a tk_paths: moves them into `into`. */
bool tk_paths_gather(struct tk_worker *worker, struct tk_paths *into);
void tk_paths_free(struct tk_paths *paths);

#endif
