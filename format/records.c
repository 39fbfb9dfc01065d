#include "format/records.h"

enum { HEADS, CONTEXTS, TIMES, STACKS, TEXT_SIZES, TEXTS, FIELDS };

/* A head is two bytes: the kind's index and the field count, then these and the stack's flags. */
enum { NEW_THREAD = 1, NEW_SCOPE = 2, HAS_STACK = 4, HAS_TEXT = 8, STACK_FLAGS_SHIFT = 4 };

void tk_records_add(struct tk_record_writer *writer, const struct tk_record *record) {
    struct tk_buffer *columns = writer->columns + 1;
    struct tk_record_context *last = &writer->last;
    unsigned index = record->kind & 15, shape = (unsigned)record->stack_flags << STACK_FLAGS_SHIFT;
    if (record->thread != last->thread) {
        shape |= NEW_THREAD;
        tk_put_varint(&columns[CONTEXTS], last->thread = record->thread);
    }
    if (record->scope != last->scope || record->depth != last->depth) {
        shape |= NEW_SCOPE;
        tk_put_varint(&columns[CONTEXTS], last->scope = record->scope);
        tk_put_varint(&columns[CONTEXTS], last->depth = record->depth);
    }
    tk_put_signed(&columns[TIMES], record->time - last->time);
    last->time = record->time;
    if (record->stack) {
        shape |= HAS_STACK;
        tk_put_varint(&columns[STACKS], record->stack);
    }
    if (record->text_size) {
        shape |= HAS_TEXT;
        tk_put_varint(&columns[TEXT_SIZES], record->text_size);
        tk_put_bytes(&columns[TEXTS], record->text, record->text_size);
    }
    for (unsigned i = 0; i < record->field_count; i++) {
        tk_put_signed(&columns[FIELDS + i], record->fields[i] - last->fields[index][i]);
        last->fields[index][i] = record->fields[i];
    }
    const uint8_t head[] = {(uint8_t)(index | (unsigned)record->field_count << 4), (uint8_t)shape};
    tk_put_bytes(&columns[HEADS], head, sizeof head);
    writer->count++;
}

void tk_records_encode(struct tk_record_writer *writer, unsigned topic,
                       struct tk_chunk_writer *chunk) {
    if (!writer->count)
        return;
    tk_chunk_add_columns(chunk, topic, writer->columns, TK_RECORD_COLUMNS);
    writer->last = (struct tk_record_context){0};
    writer->count = 0;
}

void tk_record_writer_free(struct tk_record_writer *writer) {
    for (size_t i = 0; i < TK_LENGTH(writer->columns); i++)
        tk_array_free(&writer->columns[i]);
    *writer = (struct tk_record_writer){0};
}

void tk_record_reader_init(struct tk_record_reader *reader, const struct tk_buffer *section,
                           unsigned topic) {
    *reader = (struct tk_record_reader){.topic = topic};
    reader->failed = !tk_split_columns(section, reader->columns, TK_RECORD_COLUMNS);
}

bool tk_records_next(struct tk_record_reader *reader, struct tk_record *record) {
    struct tk_cursor *columns = reader->columns;
    struct tk_record_context *last = &reader->last;
    if (reader->failed || !tk_cursor_left(&columns[HEADS]))
        return false;
    unsigned head = tk_get_byte(&columns[HEADS]), shape = tk_get_byte(&columns[HEADS]);
    unsigned index = head & 15, field_count = head >> 4;
    if (shape & NEW_THREAD)
        last->thread = (uint32_t)tk_get_bounded(&columns[CONTEXTS], UINT32_MAX);
    if (shape & NEW_SCOPE) {
        last->scope = (uint32_t)tk_get_bounded(&columns[CONTEXTS], TK_MAX_SITES - 1);
        last->depth = (uint32_t)tk_get_bounded(&columns[CONTEXTS], TK_MAX_SCOPE_DEPTH);
    }
    last->time += tk_get_signed(&columns[TIMES]);
    uint32_t stack = shape & HAS_STACK ? (uint32_t)tk_get_bounded(&columns[STACKS], UINT32_MAX) : 0;
    size_t text_size = shape & HAS_TEXT ? tk_get_bounded(&columns[TEXT_SIZES], TK_MAX_TEXT) : 0;
    const char *text = (const char *)tk_get_bytes(&columns[TEXTS], text_size).at;

    bool failed = last->time > TK_MAX_TIME;
    memset(reader->fields, 0, sizeof reader->fields);
    for (unsigned i = 0; i < field_count; i++) {
        reader->fields[i] = last->fields[index][i] += tk_get_signed(&columns[FIELDS + i]);
        failed |= columns[FIELDS + i].failed;
    }
    for (unsigned i = 0; i < FIELDS; i++)
        failed |= columns[i].failed;
    *record = (struct tk_record){.kind = (uint8_t)TK_KIND(reader->topic, index),
                                 .field_count = (uint8_t)field_count,
                                 .stack_flags = shape >> STACK_FLAGS_SHIFT & TK_STACK_CUT,
                                 .time = last->time,
                                 .thread = last->thread,
                                 .scope = last->scope,
                                 .depth = last->depth,
                                 .fields = reader->fields,
                                 .text = text,
                                 .text_size = (uint32_t)text_size,
                                 .stack = stack};
    reader->failed = failed;
    return !failed;
}
