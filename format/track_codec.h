/* How a track is stored: one byte for each operation, and the time since the one before in one of
 * three columns. This header holds the writer, which must be inline, and what the reader shares. */
#ifndef TK_FORMAT_TRACK_CODEC_H
#define TK_FORMAT_TRACK_CODEC_H

#include "format/chunk.h"
#include "format/spans.h"

/* The three kinds of delta differ in size, so each compresses better alone. */
enum {
    TK_TRACK_OPERATIONS,
    TK_TRACK_OPERANDS,
    TK_TRACK_LEAVES, /* from a scope's beginning straight to its end */
    TK_TRACK_HEADS,  /* from a scope's beginning to any other operation */
    TK_TRACK_GAPS,   /* all the rest */
    TK_TRACK_COLUMNS
};

enum { TK_TRACK_RECENT_SITES = 128 };

enum tk_track_operation {
    TK_TRACK_END,
    TK_TRACK_BEGIN,          /* operand: the site, which takes its place among the recent ones */
    TK_TRACK_FIBER_ENTER,    /* operands: the fiber and its name */
    TK_TRACK_FIBER_LEAVE,    /* suspends the fiber's scopes */
    TK_TRACK_FIBER_CONTINUE, /* as ENTER. From here on, the operations take no time */
    TK_TRACK_CONTINUE, /* operands: the site, its age, and its suspended and children's time */
    TK_TRACK_RESUME,   /* as CONTINUE */
    TK_TRACK_BEGIN_RECENT = 128, /* plus the low 7 bits of a recent site */
};

struct tk_track_writer {
    struct tk_buffer columns[TK_TRACK_COLUMNS];
    uint64_t now;    /* in the chunk's units, from its beginning */
    bool just_began; /* the last timed operation began a scope */
    uint32_t recent[TK_TRACK_RECENT_SITES];
};

/* Room for this many operations; a pen does not check. False when memory is short. */
bool tk_track_reserve(struct tk_track_writer *writer, size_t operations);

/* The writer's place, in a form that stays in registers through a loop. */
struct tk_track_pen {
    uint8_t *operations, *operands, *leaves, *heads, *gaps;
    uint64_t now;
    bool just_began;
};

static inline uint8_t *tk_track_column_end(const struct tk_track_writer *writer, unsigned column) {
    return writer->columns[column].items + writer->columns[column].count;
}

static inline struct tk_track_pen tk_track_take_pen(const struct tk_track_writer *writer) {
    return (struct tk_track_pen){tk_track_column_end(writer, TK_TRACK_OPERATIONS),
                                 tk_track_column_end(writer, TK_TRACK_OPERANDS),
                                 tk_track_column_end(writer, TK_TRACK_LEAVES),
                                 tk_track_column_end(writer, TK_TRACK_HEADS),
                                 tk_track_column_end(writer, TK_TRACK_GAPS),
                                 writer->now,
                                 writer->just_began};
}

static inline void tk_track_return_pen(struct tk_track_writer *writer, struct tk_track_pen pen) {
    const uint8_t *ends[] = {pen.operations, pen.operands, pen.leaves, pen.heads, pen.gaps};
    for (unsigned i = 0; i < TK_TRACK_COLUMNS; i++)
        writer->columns[i].count = (size_t)(ends[i] - writer->columns[i].items);
    writer->now = pen.now;
    writer->just_began = pen.just_began;
}

/* `now` may not be before the pen's. */
static inline void tk_pen_timed(struct tk_track_pen *pen, unsigned operation, uint64_t now) {
    *pen->operations++ = (uint8_t)operation;
    if (!pen->just_began)
        pen->gaps = tk_write_varint(pen->gaps, now - pen->now);
    else if (operation == TK_TRACK_END)
        pen->leaves = tk_write_varint(pen->leaves, now - pen->now);
    else
        pen->heads = tk_write_varint(pen->heads, now - pen->now);
    pen->now = now;
    pen->just_began = false;
}

static inline void tk_pen_begin(struct tk_track_pen *pen, uint32_t *recent, uint64_t now,
                                uint32_t site) {
    unsigned slot = site % TK_TRACK_RECENT_SITES;
    if (__builtin_expect(recent[slot] == site, 1)) {
        tk_pen_timed(pen, TK_TRACK_BEGIN_RECENT | slot, now);
    } else {
        recent[slot] = site;
        pen->operands = tk_write_varint(pen->operands, site);
        tk_pen_timed(pen, TK_TRACK_BEGIN, now);
    }
    pen->just_began = true;
}

/* Single operations, for which room has been reserved. */
void tk_track_put_begin(struct tk_track_writer *writer, uint64_t now, uint32_t site);
void tk_track_put_timed(struct tk_track_writer *writer, unsigned operation, uint64_t now);
void tk_track_put_fiber(struct tk_track_writer *writer, unsigned operation, uint64_t now,
                        uint64_t fiber, const char *name);
void tk_track_put_carried(struct tk_track_writer *writer, unsigned operation, uint64_t time,
                          uint32_t site, const struct tk_span_past *past);
void tk_track_writer_free(struct tk_track_writer *writer);

/* A chunk's scope section. A zeroed one is empty. */
struct tk_scope_section {
    struct tk_buffer buffers[2 + TK_TRACK_COLUMNS]; /* a spare, the directory, the columns */
};

/* Moves a track, unless it is empty, into the section. */
void tk_scope_section_take(struct tk_scope_section *section, uint32_t thread, uint64_t unit_ns,
                           struct tk_track_writer *writer);
void tk_scope_section_encode(struct tk_scope_section *section, struct tk_chunk_writer *chunk);
void tk_scope_section_free(struct tk_scope_section *section);

#endif
