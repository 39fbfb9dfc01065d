/* Records: everything in a profile apart from the edges of scopes. All kinds share one shape and
 * one codec (format/records.h), so a new kind or a new trailing field needs no new format version.
 */
#ifndef TK_FORMAT_RECORD_H
#define TK_FORMAT_RECORD_H

#include <stdint.h>

enum {
    TK_MAX_FIELDS = 15,
    TK_MAX_TEXT = 8192,         /* bytes in one record */
    TK_MAX_STACK_FRAMES = 1024, /* frames in one record */
    TK_MAX_SCOPE_DEPTH = 4096,
    TK_MAX_SITES = 1 << 20,
};

/* A topic is sixteen kinds that are stored, and read, together. */
enum tk_topic {
    TK_TOPIC_DEFINITIONS, /* kept for as long as anything refers to them; loaded on opening */
    TK_TOPIC_FRAMES,
    TK_TOPIC_COUNTERS,
    TK_TOPIC_NOTES,
    TK_TOPIC_FAULTS,
    TK_TOPIC_SAMPLES, /* format/sample_records.h, with the next two */
    TK_TOPIC_SWITCHES,
    TK_TOPIC_EVENTS,
    TK_TOPIC_MEMORY, /* format/memory_records.h */
    TK_TOPIC_LOCKS,  /* format/wait_records.h, with the next */
    TK_TOPIC_FLOWS,
    TK_TOPIC_GPU, /* format/gpu_records.h, with the next */
    TK_TOPIC_GPU_MARKERS,
    TK_TOPIC_FIBERS,
    TK_TOPIC_NESTING = 15, /* in a thread's buffer only: format/events.h */
    TK_TOPIC_COUNT
};

#define TK_KIND(topic, index) ((topic) << 4 | (index))
#define TK_TOPIC_OF(kind) ((kind) >> 4)

/* Each comment lists the fields, then the text. Definitions are in format/definitions.h. */
enum {
    /* The set's site (one for each name); the number, from 0, of the frame that ends here. */
    TK_RECORD_FRAME = TK_KIND(TK_TOPIC_FRAMES, 0),

    /* Site; the value as int64, as the bits of a double, or as a number of bytes. */
    TK_RECORD_COUNTER = TK_KIND(TK_TOPIC_COUNTERS, 0),
    TK_RECORD_COUNTER_REAL,
    TK_RECORD_COUNTER_BYTES,

    /* Text: the message. */
    TK_RECORD_MESSAGE = TK_KIND(TK_TOPIC_NOTES, 0),
    /* The bits of a double, or text, for the scope that is open at this record's `depth`. */
    TK_RECORD_SCOPE_VALUE,
    TK_RECORD_SCOPE_TEXT,
    /* 1 when recording was paused, 0 when it went on. */
    TK_RECORD_PAUSE,

    /* The site of a TRACEKIT_END that had no scope to end. */
    TK_RECORD_STRAY_END = TK_KIND(TK_TOPIC_FAULTS, 0),
    /* The site of a scope that was still open when the one around it, or its thread, ended. */
    TK_RECORD_MISSING_END,
    /* Nanoseconds, up to this record, for which the thread waited for a free buffer. */
    TK_RECORD_STALL,
    /* How many events were dropped. */
    TK_RECORD_LOST_EVENTS,
    /* How many samples were lost; their weight in nanoseconds; why (format/sample_records.h). */
    TK_RECORD_LOST_SAMPLES,

    /* A fiber ran on this thread in this chunk. */
    TK_RECORD_FIBERS_RAN = TK_KIND(TK_TOPIC_FIBERS, 0),
    /* In a profile's last chunk, for each scope of each suspended fiber, outermost first: the
     * fiber; the site; when it began; its running time. Text: the fiber's name. */
    TK_RECORD_SUSPENDED_SCOPE,
};

enum tk_stack_flags {
    TK_STACK_CUT = 1,       /* its outer frames are missing */
    TK_STACK_UNFINISHED = 2 /* in a thread's buffer only: the collector's hook has more to add */
};

struct tk_record {
    uint8_t kind;
    uint8_t field_count;
    uint8_t stack_flags;
    /* Written: CLOCK_MONOTONIC nanoseconds, or 0 for now. Read: nanoseconds since the start. */
    uint64_t time;
    /* Written: 0 for the thread that owns the buffer. */
    uint32_t thread;
    /* Read only: the innermost open scope's site (or 0), and how many scopes were open. Both are 0
     * in a record that came from a signal handler or was written for another thread or time. */
    uint32_t scope, depth;
    /* Read: TK_MAX_FIELDS of them, zero past `field_count`. */
    const uint64_t *fields;
    /* Any bytes, with no zero after them. */
    const char *text;
    uint32_t text_size;
    /* Written only: a stack, innermost frame first. */
    uint32_t frame_count;
    const uint64_t *frames;
    /* Read only: the stack's innermost node in the chunk's table (format/stacks.h), or 0. */
    uint32_t stack;
};

/* For an initialiser: (struct tk_record){.kind = TK_RECORD_FRAME, TK_FIELDS(site, number)}. */
#define TK_FIELDS(...)                         \
    .fields = (const uint64_t[]){__VA_ARGS__}, \
    .field_count = sizeof((const uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t)

/* A stack frame is a module's id and an address in its ELF file, less the module's `base`. Every
 * address lies inside the instruction to name: a return address has had 1 taken off. The id keeps
 * apart modules that were loaded at one address. */
#define TK_FRAME_GUESSED (UINT64_C(1) << 63)
enum { TK_FRAME_OFFSET_BITS = 40, TK_MAX_MODULES = 1 << 23 };

static inline uint64_t tk_frame(uint32_t module, uint64_t offset) {
    return (uint64_t)module << TK_FRAME_OFFSET_BITS | offset;
}

static inline uint32_t tk_frame_module(uint64_t frame) {
    return (uint32_t)((frame & ~TK_FRAME_GUESSED) >> TK_FRAME_OFFSET_BITS);
}

static inline uint64_t tk_frame_offset(uint64_t frame) {
    return frame & ((UINT64_C(1) << TK_FRAME_OFFSET_BITS) - 1);
}

#endif
