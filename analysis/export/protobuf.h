/* Appending protocol buffer fields to a buffer. */
#ifndef TK_ANALYSIS_EXPORT_PROTOBUF_H
#define TK_ANALYSIS_EXPORT_PROTOBUF_H

#include "base/text.h"

enum { TK_PB_VARINT, TK_PB_FIXED64, TK_PB_SIZED };

static inline void tk_pb_number(struct tk_buffer *out, unsigned field, uint64_t value) {
    tk_put_varint(out, field << 3 | TK_PB_VARINT);
    tk_put_varint(out, value);
}

/* A fixed64 or a double. */
static inline void tk_pb_fixed(struct tk_buffer *out, unsigned field, const void *value) {
    tk_put_varint(out, field << 3 | TK_PB_FIXED64);
    tk_put_bytes(out, value, 8);
}

/* Begins a message, a string or a packed list. Give the result to tk_pb_end. */
static inline size_t tk_pb_begin(struct tk_buffer *out, unsigned field) {
    tk_put_varint(out, field << 3 | TK_PB_SIZED);
    tk_put_byte(out, 0); /* room for the length of a short one */
    return out->count;
}

static inline void tk_pb_end(struct tk_buffer *out, size_t start) {
    size_t size = out->count - start, extra = 0;
    for (size_t rest = size; rest >= 0x80; rest >>= 7)
        extra++;
    if (out->failed || (extra && !tk_buffer_room(out, extra + TK_MAX_VARINT)))
        return;
    if (extra)
        memmove(out->items + start + extra, out->items + start, size);
    out->count = start - 1;
    tk_put_varint(out, size);
    out->count += size;
}

/* As valid UTF-8, which decoders insist on. */
static inline void tk_pb_string(struct tk_buffer *out, unsigned field, const char *text) {
    size_t start = tk_pb_begin(out, field);
    tk_put_text(out, text, TK_TEXT_UTF8);
    tk_pb_end(out, start);
}

#endif
