/* The timeline's lanes. These answers are large and asked for at every pan, so a span is a short
 * list of numbers, not an object. */
#include "tools/output/timeline.h"
#include "tools/viewer/question.h"

enum { KEY_SIZE = 48 };

static void write_span(struct tk_json *json, const tracekit_span *span) {
    tk_json_array(json, NULL);
    tk_json_unsigned(json, NULL, span->begin_ns);
    tk_json_unsigned(json, NULL, span->end_ns);
    tk_json_integer(json, NULL, span->label == TRACEKIT_NO_LABEL ? -1 : (int64_t)span->label);
    tk_json_unsigned(json, NULL, span->flags);
    if (span->flags & TRACEKIT_SPAN_MERGED) {
        tk_json_unsigned(json, NULL, span->count);
        tk_json_unsigned(json, NULL, span->busy_ns);
    }
    tk_json_end_array(json);
}

static void write_rows(struct tk_json *json, const tracekit_timeline_lane *lane, size_t count) {
    tk_json_array(json, "rows");
    for (size_t depth = 0, i = 0; i < count; depth++) {
        tk_json_array(json, NULL);
        for (; i < count && lane->spans[i].depth <= depth; i++)
            write_span(json, &lane->spans[i]);
        tk_json_end_array(json);
    }
    tk_json_end_array(json);
}

/* Of many lanes, only the first few and those near the screen come with their spans. */
static bool is_in_sight(struct question *question, size_t index, const char *key) {
    enum { FEW_LANES = 24 };
    const char *keys = text_argument(question, "in_sight");
    char wanted[KEY_SIZE + 2];
    snprintf(wanted, sizeof wanted, ",%s,", key);
    return index < FEW_LANES || (keys && strstr(keys, wanted));
}

/* `gpu` is NULL for lanes of threads or fibers. */
static void write_lanes(struct question *question, const tracekit_timeline *timeline,
                        const tracekit_gpu_lane *gpu) {
    struct tk_json *json = &question->json;
    write_labels_json(json, timeline);
    tk_json_array(json, "lanes");
    for (size_t i = 0; i < timeline->lane_count; i++) {
        const tracekit_timeline_lane *lane = &timeline->lanes[i];
        char key[KEY_SIZE];
        tk_json_object(json, NULL);
        if (gpu) {
            snprintf(key, sizeof key, "queue %u lane %d", gpu[i].queue->id, gpu[i].kind);
            tk_json_unsigned(json, "queue", gpu[i].queue->id);
            tk_json_unsigned(json, "kind", gpu[i].kind);
        } else if (lane->thread) {
            snprintf(key, sizeof key, "thread %u", lane->thread);
        } else {
            snprintf(key, sizeof key, "fiber %llu", (unsigned long long)lane->fiber);
        }
        tk_json_string(json, "key", key);
        tk_json_string(json, "name", gpu ? gpu[i].queue->name : lane->name);
        tk_json_unsigned(json, "depth", lane->depth);
        write_rows(json, lane, gpu || is_in_sight(question, i, key) ? lane->span_count : 0);
        tk_json_end_object(json);
    }
    tk_json_end_array(json);
}

static tracekit_timeline_options timeline_arguments(struct question *question) {
    static const char *const sources[] = {"scopes", "fibers", "samples", NULL};
    return (tracekit_timeline_options){.source = word_argument(question, "source", sources),
                                       .resolution_ns = resolution_argument(question),
                                       .max_depth = small_argument(question, "depth")};
}

bool answer_timeline(struct question *question) {
    tracekit_timeline_options options = timeline_arguments(question);
    const tracekit_timeline *timeline = ASK(question, tracekit_get_timeline, &options);
    if (!timeline)
        return false;
    tk_json_object(&question->json, NULL);
    write_lanes(question, timeline, NULL);
    tk_json_end_object(&question->json);
    return release(timeline);
}

static void write_link(struct tk_json *json, const tracekit_gpu_link *link) {
    tk_json_object(json, NULL);
    tk_json_unsigned(json, "from_queue", link->from_queue);
    tk_json_unsigned(json, "to_queue", link->to_queue);
    tk_json_unsigned(json, "from_ns", link->from_ns);
    tk_json_unsigned(json, "to_ns", link->to_ns);
    tk_json_unsigned(json, "value", link->value);
    tk_json_unsigned(json, "stall_ns", link->stall_ns);
    tk_json_end_object(json);
}

bool answer_gpu_timeline(struct question *question) {
    struct tk_json *json = &question->json;
    tracekit_timeline_options options = timeline_arguments(question);
    const tracekit_gpu_timeline *gpu = ASK(question, tracekit_get_gpu_timeline, &options);
    if (!gpu)
        return false;
    tk_json_object(json, NULL);
    write_lanes(question, &gpu->timeline, gpu->lanes);
    tk_json_array(json, "links");
    for (size_t i = 0; i < gpu->link_count; i++)
        write_link(json, &gpu->links[i]);
    tk_json_end_array(json);
    tk_json_end_object(json);
    return release(gpu);
}

static void write_state_span(struct tk_json *json, const tracekit_state_span *span) {
    tk_json_array(json, NULL);
    tk_json_unsigned(json, NULL, span->begin_ns);
    tk_json_unsigned(json, NULL, span->end_ns);
    tk_json_integer(json, NULL, span->cpu);
    for (unsigned state = 0; state < TRACEKIT_THREAD_UNKNOWN; state++)
        tk_json_unsigned(json, NULL, span->split.ns[state]);
    tk_json_end_array(json);
}

bool answer_states(struct question *question) {
    struct tk_json *json = &question->json;
    const tracekit_state_lanes *states =
        ASK(question, tracekit_get_state_lanes, resolution_argument(question));
    if (!states)
        return false;
    tk_json_object(json, NULL);
    tk_json_bool(json, "exact", states->precision == TRACEKIT_SPLIT_EXACT);
    tk_json_array(json, "lanes");
    for (size_t i = 0; i < states->count; i++) {
        const tracekit_state_lane *lane = &states->lanes[i];
        tk_json_object(json, NULL);
        tk_json_unsigned(json, "thread", lane->thread);
        tk_json_array(json, "spans");
        for (size_t j = 0; j < lane->count; j++)
            write_state_span(json, &lane->spans[j]);
        tk_json_end_array(json);
        tk_json_end_object(json);
    }
    tk_json_end_array(json);
    tk_json_end_object(json);
    return release(states);
}

bool answer_lock_waits(struct question *question) {
    struct tk_json *json = &question->json;
    const tracekit_lock_waits *waits =
        ASK(question, tracekit_get_lock_waits, limit_argument(question));
    tk_json_array(json, NULL);
    for (size_t i = 0; waits && i < waits->count; i++) {
        const tracekit_lock_wait_span *wait = &waits->waits[i];
        tk_json_object(json, NULL);
        tk_json_unsigned(json, "begin_ns", wait->begin_ns);
        tk_json_unsigned(json, "end_ns", wait->end_ns);
        tk_json_string(json, "lock", wait->lock);
        tk_json_string(json, "scope", wait->scope);
        tk_json_unsigned(json, "thread", wait->thread);
        tk_json_unsigned(json, "holder", wait->holder);
        tk_json_string(json, "holder_scope", wait->holder_scope);
        tk_json_bool(json, "unfinished", wait->unfinished);
        tk_json_end_object(json);
    }
    tk_json_end_array(json);
    return release(waits);
}

/* None where there are more than the limit: a few arrows out of many would mislead. */
bool answer_flows(struct question *question) {
    struct tk_json *json = &question->json;
    const tracekit_flows *flows = ASK(question, tracekit_get_flows, limit_argument(question));
    tk_json_array(json, NULL);
    for (size_t i = 0; flows && flows->matching == flows->count && i < flows->count; i++) {
        const tracekit_flow *flow = &flows->flows[i];
        tk_json_object(json, NULL);
        tk_json_string(json, "name", flow->name);
        tk_json_unsigned(json, "submit_ns", flow->submit_ns);
        tk_json_unsigned(json, "begin_ns", flow->begin_ns);
        tk_json_unsigned(json, "end_ns", flow->end_ns);
        tk_json_unsigned(json, "submit_thread", flow->submit_thread);
        tk_json_unsigned(json, "begin_thread", flow->begin_thread);
        tk_json_unsigned(json, "end_thread", flow->end_thread);
        tk_json_end_object(json);
    }
    tk_json_end_array(json);
    return release(flows);
}
