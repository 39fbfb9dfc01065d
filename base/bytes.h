/* Writing and reading bytes and varints. Failure is sticky, so callers test once, at the end. */
#ifndef TK_BASE_BYTES_H
#define TK_BASE_BYTES_H

#include "base/array.h"

#include <stdint.h>
#include <string.h>

enum { TK_MAX_VARINT = 10 };

/* An array of bytes (base/array.h applies). A zeroed one is empty. */
struct tk_buffer {
    uint8_t *items;
    size_t count, capacity;
    bool failed; /* memory ran short, and something is missing */
};

/* Room for `size` more bytes, which the caller then adds to `count`. NULL on failure. */
static inline uint8_t *tk_buffer_room(struct tk_buffer *buffer, size_t size) {
    if (tk_reserve(buffer, buffer->count + size + 1))
        return buffer->items + buffer->count;
    buffer->failed = true;
    return NULL;
}

static inline void tk_put_bytes(struct tk_buffer *buffer, const void *bytes, size_t size) {
    uint8_t *room = size ? tk_buffer_room(buffer, size) : NULL;
    if (room) {
        memcpy(room, bytes, size);
        buffer->count += size;
    }
}

static inline void tk_put_byte(struct tk_buffer *buffer, uint8_t byte) {
    tk_put_bytes(buffer, &byte, 1);
}

/* Seven bits a byte, low bits first; the top bit says that more follow. Returns the end. */
static inline uint8_t *tk_write_varint(uint8_t *at, uint64_t value) {
    for (; __builtin_expect(value >= 0x80, 0); value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at = (uint8_t)value;
    return at + 1;
}

static inline void tk_put_varint(struct tk_buffer *buffer, uint64_t value) {
    uint8_t *room = tk_buffer_room(buffer, TK_MAX_VARINT);
    if (room)
        buffer->count += (size_t)(tk_write_varint(room, value) - room);
}

/* A difference that may be negative, in zigzag form. */
static inline void tk_put_signed(struct tk_buffer *buffer, uint64_t difference) {
    tk_put_varint(buffer, difference << 1 ^ (0 - (difference >> 63)));
}

/* A length, then the bytes. */
static inline void tk_put_sized(struct tk_buffer *buffer, const void *bytes, size_t size) {
    tk_put_varint(buffer, size);
    tk_put_bytes(buffer, bytes, size);
}

/* A C string with its zero byte. NULL is written as "". */
static inline void tk_put_string(struct tk_buffer *buffer, const char *text) {
    tk_put_bytes(buffer, text ? text : "", text ? strlen(text) + 1 : 1);
}

/* Reads what the functions above write. A read past the end fails and gives zero or "". */
struct tk_cursor {
    const uint8_t *at, *end;
    bool failed;
};

static inline struct tk_cursor tk_cursor_over(const void *bytes, size_t size) {
    const uint8_t *at = (const uint8_t *)(size ? bytes : "");
    return (struct tk_cursor){at, at + size, false};
}

static inline size_t tk_cursor_left(const struct tk_cursor *cursor) {
    return (size_t)(cursor->end - cursor->at);
}

static inline uint8_t tk_get_byte(struct tk_cursor *cursor) {
    if (cursor->at < cursor->end)
        return *cursor->at++;
    cursor->failed = true;
    return 0;
}

static inline uint64_t tk_get_varint(struct tk_cursor *cursor) {
    if (__builtin_expect(cursor->at < cursor->end && *cursor->at < 0x80, 1))
        return *cursor->at++;
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = tk_get_byte(cursor);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    cursor->failed = true;
    return 0;
}

/* A varint that may not be above `limit`. */
static inline uint64_t tk_get_bounded(struct tk_cursor *cursor, uint64_t limit) {
    uint64_t value = tk_get_varint(cursor);
    cursor->failed |= value > limit;
    return value > limit ? 0 : value;
}

static inline uint64_t tk_get_signed(struct tk_cursor *cursor) {
    uint64_t value = tk_get_varint(cursor);
    return value >> 1 ^ (0 - (value & 1));
}

/* A cursor over the next `size` bytes. */
static inline struct tk_cursor tk_get_bytes(struct tk_cursor *cursor, uint64_t size) {
    if (size > tk_cursor_left(cursor)) {
        cursor->failed = true;
        size = 0;
    }
    cursor->at += size;
    return (struct tk_cursor){cursor->at - size, cursor->at, cursor->failed};
}

static inline struct tk_cursor tk_get_sized(struct tk_cursor *cursor) {
    return tk_get_bytes(cursor, tk_get_varint(cursor));
}

static inline const char *tk_get_string(struct tk_cursor *cursor) {
    const uint8_t *text = cursor->at,
                  *zero = (const uint8_t *)memchr(text, 0, tk_cursor_left(cursor));
    if (!zero) {
        cursor->failed = true;
        return "";
    }
    cursor->at = zero + 1;
    return (const char *)text;
}

#endif
