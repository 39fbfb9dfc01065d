/* Finding a question's answerer, and running it. */
#include "base/os.h"
#include "tools/viewer/question.h"

#include <sys/resource.h>
#include <unistd.h>

static const struct route {
    const char *name;
    answerer *answer;
    bool heavy; /* it may read the whole profile */
} routes[] = {
    {"profiles", answer_profiles, false},
    {"info", answer_info, false},
    {"totals", answer_totals, true},
    {"open-scopes", answer_open_scopes, false},
    {"frame", answer_frame, false},
    {"frames", answer_frames, false},
    {"series", answer_series, true},
    {"hitches", answer_hitches, true},
    {"explain", answer_explain, false},
    {"timeline", answer_timeline, false},
    {"gpu-timeline", answer_gpu_timeline, false},
    {"states", answer_states, false},
    {"lock-waits", answer_lock_waits, false},
    {"flows", answer_flows, false},
    {"counters", answer_counters, false},
    {"memory-curve", answer_memory_curve, false},
    {"messages", answer_messages, false},
    {"call", answer_call, false},
    {"find", answer_find, true},
    {"gpu-span", answer_gpu_span, false},
    {"source", answer_source, true},
    {"tree", answer_tree, true},
    {"allocations", answer_allocations, true},
    {"scopes", answer_scopes, true},
    {"hierarchy", answer_hierarchy, false},
    {"gpu", answer_gpu, true},
    {"locks", answer_locks, true},
    {"scheduling", answer_scheduling, true},
    {"difference", answer_difference, true},
    {"compare", answer_compare, true},
};

static unsigned write_error(struct tk_json *json, unsigned status, const char *message) {
    tk_array_free(&json->buffer);
    *json = (struct tk_json){0};
    tk_json_object(json, NULL);
    tk_json_string(json, "error", message);
    tk_json_end_object(json);
    return status;
}

struct errand {
    answerer *answer;
    struct question *question;
    bool answered;
};

static void *run_politely(void *context) {
    enum { NICENESS = 5 };
    struct errand *errand = context;
    setpriority(PRIO_PROCESS, (id_t)gettid(), NICENESS);
    errand->answered = errand->answer(errand->question);
    return NULL;
}

/* A heavy question yields the cores to pans, to the browser and to a game that is still running.
 * It needs a thread of its own, since a thread cannot get its priority back. */
static bool run_route(const struct route *route, struct question *question) {
    struct errand errand = {route->answer, question, false};
    pthread_t thread;
    if (!route->heavy || !tk_spawn(&thread, run_politely, &errand))
        return route->answer(question);
    pthread_join(thread, NULL);
    return errand.answered;
}

static unsigned answer(struct question *question, const char *name) {
    enum { OK = 200, BAD_REQUEST = 400, NOT_FOUND = 404, UNPROCESSABLE = 422 };
    for (size_t i = 0; i < TK_LENGTH(routes); i++) {
        if (strcmp(routes[i].name, name) != 0)
            continue;
        read_query(question);
        bool answered = !question->malformed && run_route(&routes[i], question);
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
