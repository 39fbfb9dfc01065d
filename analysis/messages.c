/* Messages, application events and attachments, as notes in time order. */
#include "analysis/walk.h"
#include "base/text.h"
#include "format/sample_records.h"

#include <tracekit/analysis/notes.h>

_Static_assert((int)TRACEKIT_NOTE_FIELD_INTEGER == TK_EVENT_INT &&
                   (int)TRACEKIT_NOTE_FIELD_TEXT == TK_EVENT_TEXT,
               "a field's type is the record's");

struct job {
    const struct tk_selection *selection;
    const tracekit_message_options *options;
    tracekit_messages *result;
    TK_ARRAY(tracekit_note) notes;
    struct tk_map last_of_thread;
    struct tk_buffer text;
    struct tk_event event; /* the current record's, if it is one */
};

static bool is_listed(struct job *job, const struct tk_record *record) {
    if (record->kind == TK_RECORD_SCOPE_VALUE || record->kind == TK_RECORD_SCOPE_TEXT)
        return job->options->attachments;
    return record->kind == TK_RECORD_MESSAGE || tk_decode_event(record, &job->event);
}

static void put_field(struct tk_buffer *text, const struct tk_event_field *field) {
    tk_put_format(text, " %s=", field->name);
    if (field->type == TK_EVENT_INT)
        tk_put_integer(text, field->integer);
    else if (field->type == TK_EVENT_UINT)
        tk_put_unsigned(text, field->bits);
    else if (field->type == TK_EVENT_REAL)
        tk_put_real(text, field->real);
    else
        tk_put_literal(text, field->text);
}

static const char *text_of(struct job *job, const struct tk_record *record) {
    job->text.count = 0;
    if (record->kind == TK_RECORD_EVENT) {
        tk_put_literal(&job->text, tk_site_name(job->selection, job->event.site));
        for (uint32_t i = 0; i < job->event.field_count; i++)
            put_field(&job->text, &job->event.fields[i]);
    } else if (record->kind == TK_RECORD_SCOPE_VALUE) {
        double value;
        memcpy(&value, record->fields, sizeof value);
        tk_put_real(&job->text, value);
    } else {
        tk_put_bytes(&job->text, record->text, record->text_size);
    }
    return tk_buffer_text(&job->text);
}

static const char *keep(struct job *job, const char *text) {
    return tk_arena_copy(tk_result_arena(job->result), text, strlen(text));
}

static bool keep_fields(struct job *job, tracekit_note *note) {
    tracekit_note_field *fields =
        tk_result_array(job->result, job->event.field_count, sizeof *fields);
    for (uint32_t i = 0; fields && i < job->event.field_count; i++) {
        const struct tk_event_field *field = &job->event.fields[i];
        fields[i] =
            (tracekit_note_field){keep(job, field->name),
                                  (tracekit_note_field_type)field->type,
                                  field->type == TK_EVENT_INT ? field->integer : 0,
                                  field->type == TK_EVENT_UINT ? field->bits : 0,
                                  field->type == TK_EVENT_REAL ? field->real : 0,
                                  field->type == TK_EVENT_TEXT ? keep(job, field->text) : ""};
        if (!fields[i].name || !fields[i].text)
            return false;
    }
    note->fields = fields;
    note->field_count = job->event.field_count;
    return fields;
}

static bool add_note(struct job *job, const struct tk_record *record) {
    bool event = record->kind == TK_RECORD_EVENT;
    uint32_t site = event ? job->event.site : record->scope;
    tracekit_note note = {.time_ns = record->time,
                          .count = 1,
                          .thread = record->thread,
                          .text = keep(job, text_of(job, record)),
                          .kind = event                               ? TRACEKIT_NOTE_EVENT
                                  : record->kind == TK_RECORD_MESSAGE ? TRACEKIT_NOTE_MESSAGE
                                                                      : TRACEKIT_NOTE_ATTACHMENT,
                          .name = site ? tk_site_name(job->selection, site) : ""};
    return note.text && (!event || keep_fields(job, &note)) && tk_push(&job->notes, note) &&
           tk_map_put(&job->last_of_thread, record->thread, job->notes.count);
}

static bool add_record(void *context, const struct tk_record *record, uint32_t path) {
    struct job *job = context;
    const tracekit_message_options *options = job->options;
    (void)path;
    if (!is_listed(job, record) ||
        (options->containing && !strstr(text_of(job, record), options->containing)))
        return true;
    job->result->total++;
    uint64_t step = options->resolution_ns, last = tk_map_get(&job->last_of_thread, record->thread);
    if (step && last && job->notes.items[last - 1].time_ns / step == record->time / step) {
        job->notes.items[last - 1].count++;
        return true;
    }
    return (options->limit && job->notes.count == options->limit) || add_note(job, record);
}

static bool list(const struct tk_selection *selection, const tracekit_message_options *options,
                 tracekit_messages *result) {
    struct job job = {.selection = selection, .options = options, .result = result};
    const struct tk_walk walk = {.topics = TK_SECTION_BIT(TK_TOPIC_NOTES) |
                                           TK_SECTION_BIT(TK_TOPIC_EVENTS),
                                 .context = &job,
                                 .visit = add_record};
    bool ok = tk_walk(selection, &walk) && !job.text.failed;
    tk_map_free(&job.last_of_thread);
    tk_array_free(&job.text);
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
