/* Names the function that a suspect's extra samples were in. The innermost frames are scattered
 * over helpers, so it is the deepest function that is on the stack for a large part of them. */
#include "analysis/hitches/inquiry.h"

static const double least_share = 0.45;
/* Any one sample is likely to land in some inlined helper, so a few there say nothing. */
enum { LEAST_INLINED_SAMPLES = 4 };

struct function {
    double extra;       /* with what it calls */
    double depth, slow; /* sums over the slow frame's samples, by weight */
    size_t last_sample, slow_samples;
    bool is_real; /* it has code of its own, and is not only inlined */
    bool is_system;
};

struct search {
    const struct tk_inquiry *inquiry;
    TK_ARRAY(struct function) functions; /* by label */
    TK_ARRAY(uint64_t) stack;
    size_t samples;
    double extra;
};

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static bool is_system(const struct tk_selection *selection, uint64_t frame,
                      const tracekit_label *label) {
    const struct tk_module_info *module =
        tk_dictionary_module(selection->dictionary, tk_frame_module(frame));
    const char *path = module ? module->path : "";
    return label->flags & TRACEKIT_LABEL_KERNEL || starts_with(path, "[vdso") ||
           strstr(path, "/libtracekit") || starts_with(label->name, "tracekit_") ||
           starts_with(label->file, "/usr/include/") ||
           ((starts_with(path, "/lib") || starts_with(path, "/usr/lib")) && strstr(path, ".so"));
}

static bool add_stack(struct search *search, uint32_t path, double weight) {
    const struct tk_paths *stacks = &search->inquiry->evidence->stacks;
    struct tk_labels *labels = search->inquiry->labels;
    search->stack.count = 0;
    for (; path; path = stacks->nodes.items[path].parent)
        if (stacks->nodes.items[path].kind == TK_STEP_FRAME &&
            !tk_push(&search->stack, stacks->nodes.items[path].value))
            return false;
    search->samples++;
    search->extra += weight;
    unsigned depth = 0;
    for (size_t i = search->stack.count; i--;) {
        const uint32_t *ids;
        uint32_t count = tk_labels_of(labels, TK_STEP_FRAME, search->stack.items[i], &ids);
        if (!count || !tk_extend(&search->functions, labels->all.count))
            return false;
        for (uint32_t level = 0; level < count; level++, depth++) {
            struct function *function = &search->functions.items[ids[level]];
            if (function->last_sample == search->samples)
                continue;
            if (!function->last_sample)
                function->is_system = is_system(search->inquiry->selection, search->stack.items[i],
                                                &labels->all.items[ids[level]]);
            function->last_sample = search->samples;
            function->is_real |= level == 0;
            function->slow_samples += weight > 0;
            function->extra += weight;
            function->slow += TK_MAX(weight, 0);
            function->depth += TK_MAX(weight, 0) * depth;
        }
    }
    return true;
}

static bool add_frame(struct search *search, const struct tk_suspect *suspect, size_t frame,
                      bool blocked, double scale) {
    const struct tk_frame_evidence *of_frame = &search->inquiry->evidence->of_frames[frame];
    for (size_t i = 0; i < of_frame->samples.count; i++) {
        const struct tk_sighting *sample = &of_frame->samples.items[i];
        const struct tk_suspect *path =
            tk_suspect_of(search->inquiry, frame, &of_frame->activities.items[sample->activity]);
        if (path && path->owner == suspect && sample->blocked == blocked &&
            !add_stack(search, sample->stack, (double)sample->weight_ns * scale))
            return false;
    }
    return true;
}

static double depth_of(const struct function *function) {
    return function->depth / function->slow;
}

static void name_functions(struct search *search, tracekit_cause *cause) {
    const struct function *functions = search->functions.items, *own = NULL, *callee = NULL;
    TK_EACH (function, &search->functions)
        if (function->extra > least_share * search->extra && !function->is_system &&
            (function->is_real || function->slow_samples >= LEAST_INLINED_SAMPLES) &&
            (!own || depth_of(function) > depth_of(own)))
            own = function;
    /* The system's first function below the program's own; without one of those, its last. */
    TK_EACH (function, &search->functions) {
        if (function->extra <= least_share * search->extra || !function->is_system)
            continue;
        if (own ? depth_of(function) > depth_of(own) &&
                      (!callee || depth_of(function) < depth_of(callee))
                : !callee || depth_of(function) > depth_of(callee))
            callee = function;
    }
    const tracekit_label *labels = search->inquiry->labels->all.items;
    if (own || callee)
        cause->function = labels[(own ? own : callee) - functions].name;
    if (own && callee)
        cause->callee = labels[callee - functions].name;
}

bool tk_find_function(const struct tk_inquiry *inquiry, const struct tk_suspect *suspect,
                      tracekit_cause *cause) {
    bool blocked =
        suspect->extra_signs[TK_SIGN_SAMPLED_BLOCKED] > suspect->extra_signs[TK_SIGN_SAMPLED];
    struct search search = {.inquiry = inquiry};
    bool ok = add_frame(&search, suspect, inquiry->frame, blocked, 1);
    for (size_t i = 0; ok && i < inquiry->typical_count; i++)
        ok = add_frame(&search, suspect, inquiry->typical_frames[i], blocked,
                       -1.0 / (double)inquiry->typical_count);
    if (ok && search.extra > TK_MAX(0.2 * (suspect->self - suspect->typical_self -
                                           suspect->extra_signs[TK_SIGN_PREEMPTED]),
                                    0))
        name_functions(&search, cause);
    tk_array_free(&search.functions);
    tk_array_free(&search.stack);
    return ok;
}
