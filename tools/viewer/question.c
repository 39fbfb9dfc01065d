/* Reading a question's arguments, and finding its answerer. */
#include "tools/viewer/question.h"

#include <tracekit/parse.h>

enum { MOST_STEPS = 1 << 14, MOST_ROWS = 10000 };

static const struct route {
    const char *name;
    answerer *answer;
} routes[] = {
    {"profiles", answer_profiles},
    {"info", answer_info},
    {"totals", answer_totals},
    {"open-scopes", answer_open_scopes},
    {"frame", answer_frame},
    {"frames", answer_frames},
    {"series", answer_series},
    {"hitches", answer_hitches},
    {"explain", answer_explain},
    {"timeline", answer_timeline},
    {"gpu-timeline", answer_gpu_timeline},
    {"states", answer_states},
    {"lock-waits", answer_lock_waits},
    {"flows", answer_flows},
    {"counters", answer_counters},
    {"memory-curve", answer_memory_curve},
    {"messages", answer_messages},
    {"call", answer_call},
    {"find", answer_find},
    {"gpu-span", answer_gpu_span},
    {"source", answer_source},
    {"tree", answer_tree},
    {"allocations", answer_allocations},
    {"scopes", answer_scopes},
    {"hierarchy", answer_hierarchy},
    {"gpu", answer_gpu},
    {"locks", answer_locks},
    {"scheduling", answer_scheduling},
    {"difference", answer_difference},
    {"compare", answer_compare},
};

/* The first complaint is kept apart from `error`, which the query that follows may overwrite. */
static void refuse(struct question *question, const char *name, const char *complaint) {
    if (!question->malformed)
        tk_fail(&question->complaint, "\"%s\" %s", name, complaint);
    question->malformed = true;
}

const char *text_argument(struct question *question, const char *name) {
    return tk_http_argument(question->request, name);
}

const char *name_argument(struct question *question, const char *name) {
    const char *text = text_argument(question, name), *found = text;
    if (!text || !strstr(text, "\uFFFD"))
        return text;
    const tracekit_info *info = tracekit_get_info(question->profile, NULL);
    struct tk_buffer *copy = &question->scope_name;
    for (size_t i = 0; info && found == text && i < info->site_count; i++) {
        copy->count = 0;
        tk_put_text(copy, info->sites[i].name, TK_TEXT_UTF8);
        if (strcmp(tk_buffer_text(copy), text) != 0)
            continue;
        copy->count = 0;
        tk_put_literal(copy, info->sites[i].name);
        found = tk_buffer_text(copy);
    }
    tracekit_release(info);
    return found;
}

const char *required_argument(struct question *question, const char *name) {
    const char *text = name_argument(question, name);
    if (!text)
        refuse(question, name, "is missing");
    return text ? text : "";
}

static uint64_t bounded_argument(struct question *question, const char *name, uint64_t most) {
    const char *text = text_argument(question, name);
    if (!text)
        return 0;
    uint64_t value = strtoull(text, NULL, 10);
    if (*text && !text[strspn(text, "0123456789")] && value <= most)
        return value;
    refuse(question, name, "is not a whole number in range");
    return 0;
}

uint64_t number_argument(struct question *question, const char *name) {
    /* Half the range, so that the sum of two cannot wrap. */
    return bounded_argument(question, name, INT64_MAX);
}

uint32_t small_argument(struct question *question, const char *name) {
    return (uint32_t)bounded_argument(question, name, UINT32_MAX);
}

unsigned word_argument(struct question *question, const char *name, const char *const *words) {
    const char *text = text_argument(question, name);
    unsigned index = 0;
    if (text && !tracekit_parse_choice(text, words, &index))
        refuse(question, name, "is not one of its choices");
    return index;
}

uint64_t resolution_argument(struct question *question) {
    const tracekit_query *query = &question->query;
    if (query->end_ns <= query->begin_ns)
        refuse(question, "end", "must come after \"begin\"");
    uint64_t asked = number_argument(question, "resolution");
    return TK_MAX(asked, (query->end_ns - query->begin_ns) / MOST_STEPS + 1);
}

size_t limit_argument(struct question *question) {
    uint64_t limit = number_argument(question, "limit");
    return limit && limit < MOST_ROWS ? limit : MOST_ROWS;
}

tracekit_tree_options tree_arguments(struct question *question) {
    static const char *const sources[] = {"samples", "scopes", "combined", NULL};
    static const char *const groupings[] = {"function", "line", "address", NULL};
    /* A node is left out if it is less than one part in so many. */
    uint64_t parts = number_argument(question, "parts");
    return (tracekit_tree_options){
        .source = word_argument(question, "source", sources),
        .weight = text_argument(question, "weight"),
        .by_thread = number_argument(question, "by_thread"),
        .shape = {.bottom_up = number_argument(question, "bottom_up"),
                  .grouping = word_argument(question, "grouping", groupings),
                  .fold_inlines = number_argument(question, "fold_inlines"),
                  .by_count = number_argument(question, "by_count"),
                  .focus = name_argument(question, "focus"),
                  .max_depth = small_argument(question, "depth"),
                  .min_share = parts ? 1.0 / (double)parts : 0}};
}

static bool is_still_wanted(void *context, double done) {
    (void)done;
    struct question *question = context;
    return !question->malformed && !tk_http_abandoned(question->request);
}

static void read_query(struct question *question) {
    const struct tk_viewer *viewer = question->viewer;
    size_t index = bounded_argument(question, "profile", viewer->profile_count - 1);
    question->profile = viewer->profiles[index];
    question->path = viewer->paths[index];
    question->thread = small_argument(question, "thread");
    question->query = (tracekit_query){.begin_ns = number_argument(question, "begin"),
                                       .end_ns = number_argument(question, "end"),
                                       .frame_set = text_argument(question, "set"),
                                       .first_frame = number_argument(question, "first"),
                                       .frame_count = number_argument(question, "count"),
                                       .threads = &question->thread,
                                       .thread_count = question->thread != 0,
                                       .progress = is_still_wanted,
                                       .progress_context = question};
}

static unsigned write_error(struct tk_json *json, unsigned status, const char *message) {
    tk_array_free(&json->buffer);
    *json = (struct tk_json){0};
    tk_json_object(json, NULL);
    tk_json_string(json, "error", message);
    tk_json_end_object(json);
    return status;
}

static unsigned answer(struct question *question, const char *name) {
    enum { OK = 200, BAD_REQUEST = 400, NOT_FOUND = 404, UNPROCESSABLE = 422 };
    for (size_t i = 0; i < TK_LENGTH(routes); i++) {
        if (strcmp(routes[i].name, name) != 0)
            continue;
        read_query(question);
        bool answered = !question->malformed && routes[i].answer(question);
        if (question->malformed)
            return write_error(&question->json, BAD_REQUEST, question->complaint.message);
        return answered ? OK : write_error(&question->json, UNPROCESSABLE, question->error.message);
    }
    return write_error(&question->json, NOT_FOUND, "the viewer has no such question");
}

unsigned tk_viewer_answer(void *viewer, const char *name, struct tk_http_request *request,
                          struct tk_buffer *body) {
    struct question question = {.viewer = viewer, .request = request};
    unsigned status = answer(&question, name);
    tk_array_free(&question.scope_name);
    *body = question.json.buffer;
    return status;
}
