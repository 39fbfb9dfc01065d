/* A thread's buffer: 64-bit words, up to the first that is zero. A scope's edge is one word
 * (tracekit/inline.h). A record is a word whose site bits give its shape, then its parts.
 * Everything here is safe in a signal handler. */
#ifndef TK_FORMAT_EVENTS_H
#define TK_FORMAT_EVENTS_H

#include "base/array.h"
#include "format/record.h"

#include <string.h>
#include <tracekit/inline.h>

/* Records that the packer acts on and does not store. */
enum {
    TK_RECORD_FIBER_ENTER = TK_KIND(TK_TOPIC_NESTING, 0), /* the fiber; text: its name */
    TK_RECORD_FIBER_LEAVE,
    TK_RECORD_THREAD_EXIT,
};

enum {
    TK_BLOCK_WORDS = 2048,
    TK_MAX_FIBER_NAME = 64,
    TK_EVENT_TIME_BITS = 64 - TRACEKIT_CODE_BITS_
};

/* Above the kind's 8 bits and the field count's 4. */
enum {
    TK_SHAPE_SIZES =
        1 << 12,             /* a word: the frame count (16 bits), text size (16) and thread (32) */
    TK_SHAPE_TIME = 1 << 13, /* a word: the record's own time */
    TK_SHAPE_STACK_FLAGS_SHIFT = 14,
    /* A word: the frame count (16 bits), and how far before the record, in its block, they lie. */
    TK_SHAPE_SHARED_STACK = 1 << 16,
};

static inline unsigned tk_event_op(uint64_t word) {
    return word & ((1 << TRACEKIT_OP_BITS_) - 1);
}

static inline uint32_t tk_event_site(uint64_t word) {
    return (uint32_t)word >> TRACEKIT_OP_BITS_ & (TK_MAX_SITES - 1);
}

/* The record as it will fit in a block: its text, then its stack, are cut if need be. */
static inline struct tk_record tk_event_fit(const struct tk_record *record) {
    enum { TEXT_AND_STACK_WORDS = TK_BLOCK_WORDS - 3 - TK_MAX_FIELDS };
    struct tk_record fitted = *record;
    fitted.text_size = TK_MIN(record->text_size, TK_MAX_TEXT);
    uint32_t room = TK_MIN(TEXT_AND_STACK_WORDS - (fitted.text_size + 7) / 8, TK_MAX_STACK_FRAMES);
    if (record->frame_count > room) {
        fitted.frame_count = room;
        fitted.stack_flags |= TK_STACK_CUT;
    }
    return fitted;
}

static inline bool tk_event_has_sizes(const struct tk_record *record) {
    return record->frame_count | record->text_size | record->thread;
}

static inline size_t tk_event_words(const struct tk_record *fitted) {
    return 1u + tk_event_has_sizes(fitted) + (fitted->time != 0) + fitted->field_count +
           fitted->frame_count + (fitted->text_size + 7) / 8;
}

/* Not memcpy: most parts are a few words, and a host's ThreadSanitizer would see that call without
 * the atomics that order it. The barriers stop the compiler from making it one. */
__attribute__((always_inline)) static inline uint64_t *tk_event_copy(uint64_t *to, const void *from,
                                                                     size_t size) {
    const unsigned char *bytes = (const unsigned char *)from;
    for (; size >= sizeof *to; size -= sizeof *to, bytes += sizeof *to) {
        __builtin_memcpy(to++, bytes, sizeof *to);
        __asm__("" : "+r"(to));
    }
    if (size) {
        uint64_t last = 0;
        while (size--)
            last = last << 8 | bytes[size];
        *to++ = last;
    }
    return to;
}

static inline void tk_event_publish(uint64_t *head, uint64_t ticks, uint64_t shape) {
    /* Release: pairs with the packer's acquire load, so it never sees half a record. */
    __atomic_store_n(
        head, ticks << TRACEKIT_CODE_BITS_ | shape << TRACEKIT_OP_BITS_ | TRACEKIT_OP_RECORD_,
        __ATOMIC_RELEASE);
}

__attribute__((always_inline)) static inline void tk_event_write(uint64_t *head, uint64_t ticks,
                                                                 const struct tk_record *fitted) {
    uint64_t *at = head + 1;
    uint64_t shape = fitted->kind | (unsigned)fitted->field_count << 8 |
                     (fitted->stack_flags & 3u) << TK_SHAPE_STACK_FLAGS_SHIFT;
    if (tk_event_has_sizes(fitted)) {
        shape |= TK_SHAPE_SIZES;
        *at++ = fitted->frame_count | (uint64_t)fitted->text_size << 16 |
                (uint64_t)fitted->thread << 32;
    }
    if (fitted->time) {
        shape |= TK_SHAPE_TIME;
        *at++ = fitted->time;
    }
    at = tk_event_copy(at, fitted->fields, fitted->field_count * sizeof *at);
    at = tk_event_copy(at, fitted->frames, fitted->frame_count * sizeof *at);
    tk_event_copy(at, fitted->text, fitted->text_size);
    tk_event_publish(head, ticks, shape);
}

/* For a record that has only fields and a stack, whose frames are in the block already. Returns the
 * word after it. */
static inline uint64_t *tk_event_write_sharing(uint64_t *head, uint64_t ticks,
                                               const struct tk_record *record,
                                               const uint64_t *frames) {
    head[1] = record->frame_count | (uint64_t)(head - frames) << 16;
    uint64_t *next = tk_event_copy(head + 2, record->fields, record->field_count * sizeof *head);
    tk_event_publish(head, ticks,
                     record->kind | (unsigned)record->field_count << 8 | TK_SHAPE_SHARED_STACK);
    return next;
}

static inline const uint64_t *tk_event_read_sharing(const uint64_t *block, const uint64_t *head,
                                                    const uint64_t *end, struct tk_record *record) {
    uint32_t shape = tk_event_site(*head), field_count = shape >> 8 & 15;
    if (end - head < 2 + field_count)
        return NULL;
    uint64_t count = (uint16_t)head[1], back = head[1] >> 16;
    if (back > (uint64_t)(head - block) || count > TK_MIN(back, TK_MAX_STACK_FRAMES))
        return NULL;
    *record = (struct tk_record){.kind = (uint8_t)shape,
                                 .field_count = (uint8_t)field_count,
                                 .fields = head + 2,
                                 .text = "",
                                 .frame_count = (uint32_t)count,
                                 .frames = head - back};
    return head + 2 + field_count;
}

/* Returns the word after the record, or NULL if it is malformed. */
static inline const uint64_t *tk_event_read(const uint64_t *block, const uint64_t *head,
                                            const uint64_t *end, struct tk_record *record) {
    uint32_t shape = tk_event_site(*head);
    if (shape & TK_SHAPE_SHARED_STACK)
        return tk_event_read_sharing(block, head, end, record);
    const uint64_t *at = head + 1;
    if (end - at < !!(shape & TK_SHAPE_SIZES) + !!(shape & TK_SHAPE_TIME))
        return NULL;
    uint64_t sizes = shape & TK_SHAPE_SIZES ? *at++ : 0, time = shape & TK_SHAPE_TIME ? *at++ : 0;
    *record = (struct tk_record){.kind = (uint8_t)shape,
                                 .field_count = shape >> 8 & 15,
                                 .stack_flags = shape >> TK_SHAPE_STACK_FLAGS_SHIFT & 3,
                                 .time = time,
                                 .thread = (uint32_t)(sizes >> 32),
                                 .text_size = (uint16_t)(sizes >> 16),
                                 .frame_count = (uint16_t)sizes,
                                 .fields = at};
    size_t words = record->field_count + record->frame_count + (record->text_size + 7) / 8;
    if (words > (size_t)(end - at) || record->frame_count > TK_MAX_STACK_FRAMES ||
        record->text_size > TK_MAX_TEXT)
        return NULL;
    record->frames = at + record->field_count;
    record->text = (const char *)(record->frames + record->frame_count);
    return at + words;
}

#endif
