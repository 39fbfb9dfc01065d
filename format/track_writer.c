#include "format/track_codec.h"

bool tk_track_reserve(struct tk_track_writer *writer, size_t operations) {
    bool reserved = true;
    for (unsigned i = 0; i < TK_TRACK_COLUMNS; i++) {
        size_t each = i == TK_TRACK_OPERATIONS ? 1 : i == TK_TRACK_OPERANDS ? 3 : TK_MAX_VARINT;
        reserved &= tk_buffer_room(&writer->columns[i], operations * each) != NULL;
    }
    return reserved;
}

void tk_track_put_begin(struct tk_track_writer *writer, uint64_t now, uint32_t site) {
    struct tk_track_pen pen = tk_track_take_pen(writer);
    tk_pen_begin(&pen, writer->recent, now, site);
    tk_track_return_pen(writer, pen);
}

void tk_track_put_timed(struct tk_track_writer *writer, unsigned operation, uint64_t now) {
    struct tk_track_pen pen = tk_track_take_pen(writer);
    tk_pen_timed(&pen, operation, now);
    tk_track_return_pen(writer, pen);
}

void tk_track_put_fiber(struct tk_track_writer *writer, unsigned operation, uint64_t now,
                        uint64_t fiber, const char *name) {
    tk_put_varint(&writer->columns[TK_TRACK_OPERANDS], fiber);
    tk_put_string(&writer->columns[TK_TRACK_OPERANDS], name);
    if (operation == TK_TRACK_FIBER_ENTER)
        tk_track_put_timed(writer, operation, now);
    else
        tk_put_byte(&writer->columns[TK_TRACK_OPERATIONS], (uint8_t)operation);
}

void tk_track_put_carried(struct tk_track_writer *writer, unsigned operation, uint64_t time,
                          uint32_t site, const struct tk_span_past *past) {
    struct tk_buffer *operands = &writer->columns[TK_TRACK_OPERANDS];
    uint64_t age = time - TK_MIN(time, past->first_begin), running = TK_MIN(past->running_ns, age);
    tk_put_byte(&writer->columns[TK_TRACK_OPERATIONS], (uint8_t)operation);
    tk_put_varint(operands, site);
    tk_put_varint(operands, age);
    tk_put_varint(operands, age - running);
    tk_put_varint(operands, TK_MIN(past->children_ns, running));
}

void tk_track_writer_free(struct tk_track_writer *writer) {
    for (unsigned i = 0; i < TK_TRACK_COLUMNS; i++)
        tk_array_free(&writer->columns[i]);
}

void tk_scope_section_take(struct tk_scope_section *section, uint32_t thread, uint64_t unit_ns,
                           struct tk_track_writer *writer) {
    struct tk_buffer *directory = &section->buffers[1];
    if (!writer->columns[TK_TRACK_OPERATIONS].count)
        return;
    if (!directory->count)
        tk_put_varint(directory, unit_ns);
    tk_put_varint(directory, thread);
    for (unsigned i = 0; i < TK_TRACK_COLUMNS; i++) {
        struct tk_buffer *column = &writer->columns[i];
        tk_put_varint(directory, column->count);
        tk_put_bytes(&section->buffers[2 + i], column->items, column->count);
        directory->failed |= column->failed;
        column->count = 0;
    }
    writer->now = writer->just_began = 0;
    memset(writer->recent, 0, sizeof writer->recent);
}

void tk_scope_section_encode(struct tk_scope_section *section, struct tk_chunk_writer *chunk) {
    tk_chunk_add_columns(chunk, TK_SECTION_SCOPES, section->buffers, 1 + TK_TRACK_COLUMNS);
}

void tk_scope_section_free(struct tk_scope_section *section) {
    for (size_t i = 0; i < TK_LENGTH(section->buffers); i++)
        tk_array_free(&section->buffers[i]);
}
