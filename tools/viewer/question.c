/* Reading a question's arguments. */
#include "tools/viewer/question.h"

#include <tracekit/parse.h>

enum { MOST_STEPS = 1 << 14, MOST_ROWS = 10000 };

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

/* "thread" is one id, or several with commas between. */
static void read_threads(struct question *question) {
    const char *at = text_argument(question, "thread");
    size_t *count = &question->query.thread_count;
    question->query.threads = question->threads;
    while (at) {
        char *end;
        uint64_t id = strtoull(at, &end, 10);
        if (end == at || id > UINT32_MAX || (*end && *end != ',') || *count == MOST_THREADS) {
            refuse(question, "thread", "is not a short list of ids");
            return;
        }
        question->threads[(*count)++] = (uint32_t)id;
        at = *end ? end + 1 : NULL;
    }
}

void read_query(struct question *question) {
    const struct tk_viewer *viewer = question->viewer;
    size_t index = bounded_argument(question, "profile", viewer->profile_count - 1);
    question->profile = viewer->profiles[index];
    question->path = viewer->paths[index];
    question->query = (tracekit_query){.begin_ns = number_argument(question, "begin"),
                                       .end_ns = number_argument(question, "end"),
                                       .frame_set = text_argument(question, "set"),
                                       .first_frame = number_argument(question, "first"),
                                       .frame_count = number_argument(question, "count"),
                                       .progress = is_still_wanted,
                                       .progress_context = question};
    read_threads(question);
}
