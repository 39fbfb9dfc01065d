/* Frames: for the strip, the ruler and the inspector. */
#include "tools/output/hitches.h"
#include "tools/viewer/question.h"

static void write_frame(struct tk_json *json, const tracekit_frame *frame) {
    tk_json_object(json, NULL);
    tk_json_unsigned(json, "number", frame->number);
    tk_json_unsigned(json, "begin_ns", frame->begin_ns);
    tk_json_unsigned(json, "end_ns", frame->end_ns);
    tk_json_end_object(json);
}

static uint64_t length_of(const tracekit_frame *frame) {
    return frame->end_ns - frame->begin_ns;
}

/* The longest in the range. */
bool answer_frame(struct question *question) {
    const tracekit_frame_list *list = ASK(question, tracekit_get_frame_list);
    const tracekit_frame *longest = NULL;
    for (size_t i = 0; list && i < list->count; i++)
        if (!longest || length_of(&list->frames[i]) > length_of(longest))
            longest = &list->frames[i];
    if (longest)
        write_frame(&question->json, longest);
    else
        tk_json_null(&question->json, NULL);
    return release(list);
}

/* Those that overlap the range and are long enough to see. None is longer than "reach". */
bool answer_frames(struct question *question) {
    uint64_t resolution = resolution_argument(question), reach = number_argument(question, "reach");
    uint64_t begin = question->query.begin_ns, end = question->query.end_ns;
    question->query.begin_ns -= TK_MIN(begin, reach);
    question->query.end_ns += reach;
    const tracekit_frame_list *list = ASK(question, tracekit_get_frame_list);
    tk_json_array(&question->json, NULL);
    for (size_t i = 0; list && i < list->count; i++) {
        const tracekit_frame *frame = &list->frames[i];
        if (frame->end_ns > begin && frame->begin_ns < end && length_of(frame) >= resolution)
            write_frame(&question->json, frame);
    }
    tk_json_end_array(&question->json);
    return release(list);
}

/* The frames' lengths, or one scope's time in them. */
bool answer_series(struct question *question) {
    struct tk_json *json = &question->json;
    const char *scope = name_argument(question, "scope");
    tracekit_series_options options = {.subject =
                                           scope ? TRACEKIT_SUBJECT_SCOPE : TRACEKIT_SUBJECT_FRAME,
                                       .name = scope,
                                       .step_frames = number_argument(question, "step")};
    const tracekit_series *series = ASK(question, tracekit_get_series, &options);
    tk_json_object(json, NULL);
    tk_json_unsigned(json, "step", TK_MAX(options.step_frames, 1));
    tk_json_array(json, "points");
    for (size_t i = 0; series && i < series->count; i++) {
        const tracekit_series_point *point = &series->points[i];
        tk_json_object(json, NULL);
        tk_json_unsigned(json, "frame", point->frame);
        tk_json_unsigned(json, "time_ns", point->time_ns);
        tk_json_unsigned(json, "count", point->count);
        tk_json_real(json, "mean", point->mean);
        tk_json_real(json, "max", point->max);
        tk_json_end_object(json);
    }
    tk_json_end_array(json);
    tk_json_end_object(json);
    return release(series);
}

bool answer_hitches(struct question *question) {
    struct tk_json *json = &question->json;
    tracekit_hitch_options options = {.limit = limit_argument(question),
                                      .no_causes = !number_argument(question, "causes")};
    const tracekit_hitches *hitches = ASK(question, tracekit_get_hitches, &options);
    if (!hitches)
        return false;
    tk_json_object(json, NULL);
    tk_json_unsigned(json, "total", hitches->total);
    tk_json_unsigned(json, "dropped", hitches->dropped_hitches);
    tk_json_array(json, "hitches");
    for (size_t i = 0; i < hitches->count; i++)
        write_hitch_json(json, NULL, &hitches->hitches[i]);
    tk_json_end_array(json);
    tk_json_end_object(json);
    return release(hitches);
}

bool answer_explain(struct question *question) {
    const tracekit_hitch *hitch =
        ASK(question, tracekit_explain_frame, number_argument(question, "frame"));
    if (hitch)
        write_hitch_json(&question->json, NULL, hitch);
    return release(hitch);
}
