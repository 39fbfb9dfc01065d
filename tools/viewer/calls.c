/* One call of a scope or breadcrumb, and the source that it came from. */
#include "tools/output/scopes.h"
#include "tools/viewer/question.h"

static bool write_call(struct tk_json *json, const tracekit_call *call) {
    if (call)
        write_call_json(json, NULL, call);
    return release(call);
}

bool answer_call(struct question *question) {
    uint32_t depth =
        text_argument(question, "depth") ? small_argument(question, "depth") : TRACEKIT_INNERMOST;
    return write_call(&question->json, tracekit_get_call(question->profile, question->threads[0],
                                                         number_argument(question, "time"), depth,
                                                         &question->error));
}

bool answer_find(struct question *question) {
    static const char *const searches[] = {"first", "last", "longest", NULL};
    return write_call(&question->json,
                      ASK(question, tracekit_find_call, required_argument(question, "name"),
                          word_argument(question, "which", searches)));
}

bool answer_gpu_span(struct question *question) {
    struct tk_json *json = &question->json;
    const tracekit_gpu_span *span = tracekit_get_gpu_span(
        question->profile, small_argument(question, "queue"), number_argument(question, "time"),
        small_argument(question, "depth"), &question->error);
    if (!span || !span->found) {
        tk_json_null(json, NULL);
        return release(span);
    }
    tk_json_object(json, NULL);
    tk_json_string(json, "file", span->site.file);
    tk_json_unsigned(json, "line", span->site.line);
    tk_json_unsigned(json, "begin_ns", span->begin_ns);
    tk_json_unsigned(json, "end_ns", span->end_ns);
    tk_json_unsigned(json, "cpu_thread", span->cpu_thread);
    tk_json_unsigned(json, "cpu_ns", span->cpu_ns);
    tk_json_string(json, "cpu_scope", span->cpu_scope);
    tk_json_end_object(json);
    return release(span);
}

static void write_lines(struct tk_json *json, const tracekit_lines *lines) {
    tk_json_unsigned(json, "samples", lines->total.count);
    tk_json_array(json, "lines");
    for (size_t i = 0; i < lines->count; i++) {
        tk_json_object(json, NULL);
        tk_json_unsigned(json, "line", lines->lines[i].line);
        tk_json_unsigned(json, "self", lines->lines[i].self.count);
        tk_json_unsigned(json, "total", lines->lines[i].total.count);
        tk_json_end_object(json);
    }
    tk_json_end_array(json);
}

static bool is_newer_than_profile(const struct tk_source_file *file, tracekit_profile *profile) {
    const tracekit_info *info = tracekit_get_info(profile, NULL);
    bool is_newer = info && file->modified > (time_t)(info->start_unix_ns / 1000000000);
    tracekit_release(info);
    return is_newer;
}

/* The lines' samples are given also where the text may not be. */
bool answer_source(struct question *question) {
    struct tk_json *json = &question->json;
    const char *name = required_argument(question, "file");
    const tracekit_lines *lines = ASK(question, tracekit_get_lines, name);
    if (!lines)
        return false;
    struct tk_source_file file = {0};
    tracekit_error why;
    bool is_readable = tk_source_read(&question->viewer->source_folders, name, &file, &why);
    tk_json_object(json, NULL);
    tk_json_string(json, "file", name);
    write_lines(json, lines);
    if (is_readable) {
        tk_json_string(json, "path", file.path);
        tk_json_bool(json, "newer", is_newer_than_profile(&file, question->profile));
        tk_json_string(json, "text", (const char *)file.text.items);
    } else {
        tk_json_string(json, "refusal", why.message);
    }
    tk_json_end_object(json);
    tk_array_free(&file.text);
    return release(lines);
}
