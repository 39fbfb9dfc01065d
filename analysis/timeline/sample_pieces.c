/* Spans from stack samples: a frame's span lasts for as long as consecutive samples share it. */
#include "analysis/timeline/sources.h"

/* One thread's latest sample. */
struct tk_open_stack {
    bool cut;
    TK_ARRAY(struct frame {
        uint32_t node;
        uint32_t levels; /* how many there are up to and including its own */
    })
    frames;
    TK_ARRAY(struct level {
        uint64_t begin;
        uint32_t label;
        uint16_t flags;
    })
    levels;
};

/* Lays a new sample's labels over an open stack, from the outside in. */
struct overlay {
    struct tk_lanes *lanes;
    struct tk_lane *lane;
    struct tk_open_stack *stack;
    const struct tk_functions *functions;
    uint64_t begin;
    uint16_t flags;
    size_t at;
};

static void close_from(struct tk_lanes *lanes, struct tk_lane *lane, struct tk_open_stack *stack,
                       size_t depth, unsigned flags) {
    for (size_t i = depth; i < stack->levels.count; i++) {
        const struct level *level = &stack->levels.items[i];
        tk_lane_add_span(lanes, lane, level->begin, lane->last_sample, level->label, (unsigned)i,
                         level->flags | flags);
    }
    stack->levels.count = depth;
}

static bool lay(struct overlay *overlay, struct tk_function_chain chain) {
    struct tk_open_stack *stack = overlay->stack;
    for (uint32_t i = 0; i < chain.count && overlay->at < TK_MAX_SCOPE_DEPTH; i++, overlay->at++) {
        uint32_t label = overlay->functions->ids.items[chain.first + i] + 1;
        if (overlay->at < stack->levels.count && stack->levels.items[overlay->at].label == label)
            continue;
        close_from(overlay->lanes, overlay->lane, stack, overlay->at, 0);
        if (!tk_push(&stack->levels, (struct level){overlay->begin, label, overlay->flags}))
            return false;
    }
    return chain.count;
}

/* Only the frames inside those that it shares with the last sample need their labels. */
static bool lay_stack(struct tk_worker *worker, struct tk_piece_scratch *scratch,
                      struct overlay *overlay, const struct tk_held_sample *sample) {
    const struct tk_stack_node *nodes = tk_worker_stacks(worker)->nodes.items;
    struct tk_open_stack *stack = overlay->stack;
    size_t known = stack->cut == sample->cut ? stack->frames.count : 0;
    uint32_t node = sample->stack;
    scratch->climbed.count = 0;
    for (; node &&
           (nodes[node].depth > known || stack->frames.items[nodes[node].depth - 1].node != node);
         node = nodes[node].parent)
        if (!tk_push(&scratch->climbed, node))
            return false;
    stack->cut = sample->cut;
    stack->frames.count = node ? nodes[node].depth : 0;
    overlay->at = node ? tk_last(&stack->frames).levels : 0;
    const char *stand_in = !sample->stack         ? TK_NO_STACK
                           : !node && sample->cut ? TK_CUT_STACK
                                                  : NULL;
    if (stand_in && !lay(overlay, tk_functions_named(&scratch->functions, worker, stand_in)))
        return false;
    while (scratch->climbed.count) {
        node = scratch->climbed.items[--scratch->climbed.count];
        if (!lay(overlay, tk_functions_at(&scratch->functions, worker, nodes[node].frame)) ||
            !tk_push(&stack->frames, (struct frame){node, (uint32_t)overlay->at}))
            return false;
    }
    close_from(overlay->lanes, overlay->lane, stack, overlay->at, 0);
    return true;
}

static bool add_sample(struct tk_worker *worker, const struct tk_sampling *sampling,
                       struct tk_piece_scratch *scratch, struct tk_lanes *lanes,
                       const struct tk_timed *entry) {
    const struct tk_held_sample *sample = &scratch->samples.items[entry->value];
    struct tk_lane *lane = tk_lane_for(lanes, sample->thread);
    if (!lane || !tk_extend(&scratch->stacks, lanes->used))
        return false;
    struct tk_open_stack *stack = &scratch->stacks.items[lane - lanes->all.items];
    bool first = !stack->levels.count;
    bool follows = !first && sample->begin <= tk_later_by(lane->last_sample, lanes->slack);
    if (!follows) {
        close_from(lanes, lane, stack, 0, 0);
        stack->frames.count = 0;
    }
    struct overlay overlay = {.lanes = lanes,
                              .lane = lane,
                              .stack = stack,
                              .functions = &scratch->functions,
                              .begin = follows ? lane->last_sample : sample->begin,
                              .flags = first ? TK_SPAN_CONTINUED : 0};
    if (!lay_stack(worker, scratch, &overlay, sample))
        return false;
    lane->last_sample = entry->time;
    if (tk_selects_time(sampling->range, entry->time)) {
        lane->totals.samples++;
        lane->totals.frames += overlay.at;
        lane->totals.deepest = TK_MAX(lane->totals.deepest, overlay.at);
    }
    return true;
}

static bool hold_samples(struct tk_worker *worker, const struct tk_sampling *sampling,
                         struct tk_piece_scratch *scratch) {
    size_t node_count = tk_worker_stacks(worker)->nodes.count;
    scratch->order.count = scratch->samples.count = 0;
    struct tk_records records;
    tk_open_records(&records, worker, TK_TOPIC_SAMPLES);
    for (struct tk_record record; tk_next_record(&records, &record);) {
        struct tk_sample sample;
        if (!tk_decode_sample(&record, &sample))
            continue;
        uint64_t length = TK_MIN(sample.weight_ns, tk_longest_sample_ns(sampling, sample.blocked));
        struct tk_held_sample held = {tk_earlier_by(record.time, length), record.thread,
                                      record.stack < node_count ? record.stack : 0,
                                      record.stack_flags & TK_STACK_CUT};
        if (!tk_push(&scratch->order, (struct tk_timed){record.time, scratch->samples.count}) ||
            !tk_push(&scratch->samples, held))
            return false;
    }
    return tk_sort_by_time(&scratch->order, &scratch->spare);
}

void tk_sample_pieces(struct tk_worker *worker, const struct tk_sampling *sampling,
                      struct tk_piece_scratch *scratch, struct tk_lanes *lanes) {
    bool ok = hold_samples(worker, sampling, scratch);
    for (size_t i = 0; ok && i < scratch->order.count; i++)
        ok = add_sample(worker, sampling, scratch, lanes, &scratch->order.items[i]);
    for (size_t i = 0; i < TK_MIN(lanes->used, scratch->stacks.count); i++)
        close_from(lanes, &lanes->all.items[i], &scratch->stacks.items[i], 0, TK_SPAN_CONTINUES);
    lanes->failed |= !ok;
}

void tk_piece_scratch_free(struct tk_piece_scratch *scratch) {
    TK_EACH (stack, &scratch->stacks) {
        tk_array_free(&stack->frames);
        tk_array_free(&stack->levels);
    }
    tk_array_free(&scratch->stacks);
    tk_array_free(&scratch->climbed);
    tk_array_free(&scratch->samples);
    tk_functions_free(&scratch->functions);
    tk_array_free(&scratch->pieces);
    tk_array_free(&scratch->runs);
    tk_array_free(&scratch->order);
    tk_array_free(&scratch->spare);
}
