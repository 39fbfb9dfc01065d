/* Call trees, and sample counts by source line. */
#ifndef TRACEKIT_ANALYSIS_TREE_H
#define TRACEKIT_ANALYSIS_TREE_H

#include "profile.h"

typedef enum tracekit_label_kind {
    TRACEKIT_LABEL_FUNCTION,
    TRACEKIT_LABEL_SCOPE,
    TRACEKIT_LABEL_THREAD,
    TRACEKIT_LABEL_OTHER /* such as "(cut stack)" or "(no scope)" */
} tracekit_label_kind;

enum {
    TRACEKIT_LABEL_INLINED = 1, /* wherever it was seen */
    TRACEKIT_LABEL_GUESSED = 2, /* found by frame pointer at least once, so it may be wrong */
    TRACEKIT_LABEL_KERNEL = 4,
    TRACEKIT_LABEL_UNNAMED = 8, /* no symbol: the name is module+0xoffset */
    TRACEKIT_LABEL_PENDING = 16 /* with UNNAMED: a later query may have the name */
};

/* What a node or a span stands for. Without a line, `file` is "" and `module` says where it is. */
typedef struct tracekit_label {
    tracekit_label_kind kind;
    uint32_t flags;
    const char *name, *file, *module;
    uint32_t line;    /* where the function or scope begins, unless grouped by line or address */
    uint32_t id;      /* a scope's site or a thread's id */
    uint64_t address; /* in the module's file, when grouped by address */
} tracekit_label;

typedef enum tracekit_grouping {
    TRACEKIT_BY_FUNCTION,
    TRACEKIT_BY_LINE,
    TRACEKIT_BY_ADDRESS
} tracekit_grouping;

/* The shape of any tree: of samples, scopes, allocations or waits. */
typedef struct tracekit_tree_shape {
    /* The roots are every function, and a node's children are its callers. Each stack counts once
     * for each function in it, at the innermost call, so recursion inflates nothing. */
    bool bottom_up;
    tracekit_grouping grouping;
    bool fold_inlines;  /* charge inlined code to the real function around it */
    bool by_count;      /* order and prune by count, not by weight */
    const char *focus;  /* only the callees, or bottom-up the callers, of this function or scope */
    uint32_t max_depth; /* 0 for no limit. Bottom-up, 1 gives a flat list of functions. */
    double min_share;   /* leave out nodes whose total is under this fraction of the tree's */
    bool no_lookup;     /* never wait to read debug information: names may be PENDING */
} tracekit_tree_shape;

typedef struct tracekit_cost {
    uint64_t weight; /* in the tree's unit */
    uint64_t count;  /* samples or allocations; for scopes, `self.count` is the calls */
} tracekit_cost;

#define TRACEKIT_NO_NODE UINT32_MAX

typedef struct tracekit_node {
    const tracekit_label *label;
    tracekit_cost self, total;
    uint32_t parent; /* or TRACEKIT_NO_NODE */
    uint32_t next;   /* the first node that is not below this one */
    uint32_t depth;  /* 0 for a root */
} tracekit_node;

typedef struct tracekit_tree {
    const char *unit;    /* "ns", "bytes", "events", or the name of a sample value */
    tracekit_cost total; /* of everything in the range, focused on or not */
    /* Depth first; siblings heaviest first: by total, or by self when bottom-up without a focus. */
    const tracekit_node *nodes;
    size_t count;
} tracekit_tree;

typedef enum tracekit_tree_source {
    TRACEKIT_TREE_SAMPLES,
    TRACEKIT_TREE_SCOPES,
    TRACEKIT_TREE_COMBINED, /* sampled functions under the scopes that were open */
    TRACEKIT_TREE_EVENTS    /* application events by name, then their stacks; each weighs 1 */
} tracekit_tree_source;

typedef struct tracekit_tree_options {
    tracekit_tree_source source;
    const char *weight; /* a sample value's name, such as "page-faults"; by default "time" */
    bool by_thread;     /* put each thread's stacks under a node of its own */
    tracekit_tree_shape shape;
} tracekit_tree_options;

TRACEKIT_API const tracekit_tree *tracekit_get_tree(tracekit_profile *profile,
                                                    const tracekit_query *query,
                                                    const tracekit_tree_options *options,
                                                    tracekit_error *error);

typedef struct tracekit_line {
    uint32_t line;
    tracekit_cost self, total; /* samples at it, and also in what it calls; weights are ns */
} tracekit_line;

typedef struct tracekit_lines {
    bool known;                 /* a sampled frame or a site names this file */
    tracekit_cost total;        /* of all samples in the range */
    const tracekit_line *lines; /* those with samples, in order */
    size_t count;
} tracekit_lines;

/* `file` is as a label gives it. The file is not opened. */
TRACEKIT_API const tracekit_lines *tracekit_get_lines(tracekit_profile *profile,
                                                      const tracekit_query *query, const char *file,
                                                      tracekit_error *error);

#endif
