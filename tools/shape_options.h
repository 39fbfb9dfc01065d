/* The options that shape a tree of allocations or of waits. */
#ifndef TK_TOOLS_SHAPE_OPTIONS_H
#define TK_TOOLS_SHAPE_OPTIONS_H

#include "tools/command.h"

struct shape_options {
    bool given; /* any of them */
    bool flat, by_thread, min_given;
    unsigned source, grouping;
    uint64_t depth;
    double min_percent;
    const char *callers;
    tracekit_tree_shape shape;
};

/* clang-format off */
#define SHAPE_OPTIONS(in)                                                                          \
    {"bottom-up", .flag = &(in).shape.bottom_up, .given = &(in).given,                             \
     .help = "Start the tree from every function, with its callers below it."},                    \
    {"flat", .flag = &(in).flat, .given = &(in).given,                                             \
     .help = "List the functions without their callers."},                                         \
    {"callers", .argument = "NAME", .text = &(in).callers, .given = &(in).given,                   \
     .help = "Show only the callers of this function or scope."},                                  \
    {"source", .choice = &(in).source, .given = &(in).given,                                       \
     .choices = (const char *const[]){"stacks", "scopes", "combined", NULL},                       \
     .help = "Make the tree of stacks (the default), of scopes, or of stacks under scopes."},      \
    {"by", .choice = &(in).grouping, .given = &(in).given,                                         \
     .choices = (const char *const[]){"function", "line", "address", NULL},                        \
     .help = "Give a node to each function (the default), each line, or each address."},           \
    {"fold-inlines", .flag = &(in).shape.fold_inlines, .given = &(in).given,                       \
     .help = "Charge inlined code to the function around it."},                                    \
    {"by-thread", .flag = &(in).by_thread, .given = &(in).given,                                   \
     .help = "Give each thread a tree of its own."},                                               \
    {"by-count", .flag = &(in).shape.by_count, .given = &(in).given,                               \
     .help = "Order and leave out nodes by their counts."},                                        \
    {"depth", .number = &(in).depth, .given = &(in).given,                                         \
     .help = "Show at most this many levels."},                                                    \
    {"min", .argument = "PERCENT", .real = &(in).min_percent, .given = &(in).min_given,            \
     .help = "Leave out nodes under this share of the whole. The default is 0.5 in text, else 0."}
/* clang-format on */

/* Fills in `shape` from the rest. False, having said why, when they make no sense. */
bool settle_shape(const struct call *call, struct shape_options *options);
/* Says, in text, that small nodes were left out. */
void explain_shape(const struct call *call, const struct shape_options *options);

#endif
