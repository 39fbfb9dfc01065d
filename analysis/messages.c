#include "analysis/walk.h"

#include <tracekit/analysis/notes.h>

struct job {
    const tracekit_message_options *options;
    tracekit_messages *result;
    TK_ARRAY(tracekit_note) notes;
    struct tk_map last_of_thread;
};

static bool matches(const struct tk_record *record, const char *part) {
    return record->kind == TK_RECORD_MESSAGE &&
           (!part || memmem(record->text, record->text_size, part, strlen(part)));
}

static bool add_message(void *context, const struct tk_record *record, uint32_t path) {
    struct job *job = context;
    const tracekit_message_options *options = job->options;
    (void)path;
    if (!matches(record, options->containing))
        return true;
    job->result->total++;
    uint64_t step = options->resolution_ns, last = tk_map_get(&job->last_of_thread, record->thread);
    if (step && last && job->notes.items[last - 1].time_ns / step == record->time / step) {
        job->notes.items[last - 1].count++;
        return true;
    }
    if (options->limit && job->notes.count == options->limit)
        return true;
    const char *text = tk_arena_copy(tk_result_arena(job->result), record->text, record->text_size);
    return text && tk_push(&job->notes, (tracekit_note){record->time, 1, record->thread, text}) &&
           tk_map_put(&job->last_of_thread, record->thread, job->notes.count);
}

static bool list(const struct tk_selection *selection, const tracekit_message_options *options,
                 tracekit_messages *result) {
    struct job job = {.options = options, .result = result};
    bool ok = tk_walk(selection, &(struct tk_walk){.topics = TK_SECTION_BIT(TK_TOPIC_NOTES),
                                                   .context = &job,
                                                   .visit = add_message});
    tk_map_free(&job.last_of_thread);
    result->messages = job.notes.items;
    result->count = job.notes.count;
    return tk_result_adopt(result, job.notes.items) && ok;
}

const tracekit_messages *tracekit_get_messages(tracekit_profile *profile,
                                               const tracekit_query *query,
                                               const tracekit_message_options *options,
                                               tracekit_error *error) {
    static const tracekit_message_options defaults;
    struct tk_selection selection;
    if (!tk_select(&selection, profile, query, error))
        return NULL;
    tracekit_messages *result = tk_result_new(sizeof *result);
    return tk_answer(&selection, result,
                     result && list(&selection, options ? options : &defaults, result));
}
