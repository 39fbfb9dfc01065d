#include "tools/shape_options.h"

bool settle_shape(const struct call *call, struct shape_options *options) {
    if (!(options->min_percent >= 0 && options->min_percent <= 100)) {
        fail("--min %g is not a percentage; use 0 to 100", options->min_percent);
        return false;
    }
    options->given |= options->min_given;
    if (!options->min_given && call->format == OUTPUT_TEXT && !options->flat && !options->callers)
        options->min_percent = 0.5;
    tracekit_tree_shape *shape = &options->shape;
    shape->bottom_up |= options->flat || options->callers;
    shape->focus = options->callers;
    shape->grouping = (tracekit_grouping)options->grouping;
    shape->max_depth = options->flat ? 1 : (uint32_t)TK_MIN(options->depth, UINT32_MAX);
    shape->min_share = options->min_percent / 100;
    return true;
}

void explain_shape(const struct call *call, const struct shape_options *options) {
    if (call->format == OUTPUT_TEXT && !options->min_given && options->min_percent > 0)
        print_line("Nodes under %g%% are left out; --min 0 shows them.", options->min_percent);
}
