/* Values and messages over time. */
#include "tools/output/timeline.h"
#include "tools/viewer/question.h"

static void write_point(struct tk_json *json, uint64_t time, double last, double min, double max) {
    tk_json_array(json, NULL);
    tk_json_unsigned(json, NULL, time);
    tk_json_real(json, NULL, last);
    tk_json_real(json, NULL, min);
    tk_json_real(json, NULL, max);
    tk_json_end_array(json);
}

/* Either part may be empty. A value holds until the next, so the last one before the range counts.
 */
static void write_counter(struct tk_json *json, const tracekit_counter *before,
                          const tracekit_counter *within) {
    const tracekit_counter *counter = within->name ? within : before;
    tk_json_object(json, NULL);
    tk_json_string(json, "name", counter->name);
    tk_json_bool(json, "bytes", counter->type == TRACEKIT_VALUES_BYTES);
    tk_json_array(json, "points");
    if (before->point_count) {
        const tracekit_point *held = &before->points[before->point_count - 1];
        write_point(json, held->time_ns, held->last, held->last, held->last);
    }
    for (size_t i = 0; i < within->point_count; i++) {
        const tracekit_point *point = &within->points[i];
        write_point(json, point->time_ns, point->last, point->min, point->max);
    }
    tk_json_end_array(json);
    tk_json_end_object(json);
}

static void write_counters(struct tk_json *json, const tracekit_counters *before,
                           const tracekit_counters *within) {
    tk_json_array(json, NULL);
    const tracekit_counter empty = {0};
    /* Both are in order of name. */
    for (size_t i = 0, j = 0; i < before->count || j < within->count;) {
        int order = i == before->count ? 1
                    : j == within->count
                        ? -1
                        : strcmp(before->counters[i].name, within->counters[j].name);
        tracekit_counter earlier = order <= 0 ? before->counters[i++] : empty;
        tracekit_counter later = order >= 0 ? within->counters[j++] : empty;
        write_counter(json, &earlier, &later);
    }
    tk_json_end_array(json);
}

/* Each counter's last value before the range. It looks back only until it has as many counters as
 * the page knows of. */
static const tracekit_counters *get_earlier_values(struct question *question) {
    enum { FIRST_REACH_NS = 100000000, GROWTH = 16 };
    uint64_t known = number_argument(question, "known"), end = question->query.begin_ns;
    tracekit_counter_options options = {.resolution_ns = UINT64_MAX};
    question->query.end_ns = end;
    for (uint64_t reach = known ? FIRST_REACH_NS : end;;
         reach = reach > end / GROWTH ? end : reach * GROWTH) {
        question->query.begin_ns = end - TK_MIN(reach, end);
        const tracekit_counters *earlier = ASK(question, tracekit_get_counters, &options);
        if (!earlier || earlier->count >= known || reach >= end)
            return earlier;
        tracekit_release(earlier);
    }
}

bool answer_counters(struct question *question) {
    static const tracekit_counters none;
    tracekit_counter_options options = {.resolution_ns = resolution_argument(question)};
    const tracekit_counters *within = ASK(question, tracekit_get_counters, &options);
    bool has_earlier = within && question->query.begin_ns;
    const tracekit_counters *before = has_earlier ? get_earlier_values(question) : NULL;
    if (within)
        write_counters(&question->json, before ? before : &none, within);
    bool ok = release(before) || !has_earlier;
    return release(within) && ok;
}

bool answer_memory_curve(struct question *question) {
    struct tk_json *json = &question->json;
    tracekit_memory_curve_options options = {.resolution_ns = resolution_argument(question)};
    const tracekit_memory_curve *curve = ASK(question, tracekit_get_memory_curve, &options);
    if (!curve)
        return false;
    double held = (double)curve->begin_bytes;
    tk_json_array(json, NULL);
    write_point(json, curve->begin_ns, held, held, held);
    for (size_t i = 0; i < curve->count; i++) {
        const tracekit_memory_point *point = &curve->points[i];
        write_point(json, TK_MAX(point->begin_ns, curve->begin_ns), (double)point->bytes,
                    (double)point->min_bytes, (double)point->max_bytes);
    }
    tk_json_end_array(json);
    return release(curve);
}

bool answer_messages(struct question *question) {
    struct tk_json *json = &question->json;
    tracekit_message_options options = {.containing = text_argument(question, "containing"),
                                        .resolution_ns = number_argument(question, "resolution"),
                                        .limit = limit_argument(question)};
    const tracekit_messages *messages = ASK(question, tracekit_get_messages, &options);
    if (!messages)
        return false;
    tk_json_object(json, NULL);
    tk_json_unsigned(json, "total", messages->total);
    write_notes_json(json, "messages", messages);
    tk_json_end_object(json);
    return release(messages);
}
