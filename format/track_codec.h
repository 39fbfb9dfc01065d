/* How a track is stored: one byte for each operation, and the time since the one before in one of
 * three columns. This header holds the writer, which must be inline, and what the reader shares. */
#ifndef TK_FORMAT_TRACK_CODEC_H
#define TK_FORMAT_TRACK_CODEC_H

#include "format/chunk.h"
#include "format/spans.h"

enum {
    TK_TRACK_OPERATIONS,
    TK_TRACK_OPERANDS,
    TK_TRACK_DELTAS,
    TK_TRACK_COLUMNS = TK_TRACK_DELTAS + 3
};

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

/* What the writer and the reader both learn as a track goes by. Deltas that follow the same edge of
 * the same site are alike, so their running mean sorts them into columns of small, middling and
 * large. */
struct tk_track_model {
    uint64_t now; /* in the chunk's units, from its beginning */
    uint32_t context;
    uint32_t recent[128];
    uint16_t means[256]; /* times 8 */
};

static inline unsigned tk_track_delta_column(const struct tk_track_model *model) {
    unsigned mean = model->means[model->context];
    return TK_TRACK_DELTAS + (mean >= 3 * 8) + (mean >= 64 * 8);
}

static inline void tk_track_learn(struct tk_track_model *model, uint64_t delta, uint32_t site,
                                  bool ended) {
    uint16_t *mean = &model->means[model->context];
    *mean = (uint16_t)(*mean - *mean / 8 + TK_MIN(delta, 255));
    model->context = (site & 127) << 1 | ended;
    model->now += delta;
}

struct tk_track_writer {
    struct tk_buffer columns[TK_TRACK_COLUMNS];
    struct tk_track_model model;
};

/* Room for this many operations; the functions below do not check. False when memory is short. */
bool tk_track_reserve(struct tk_track_writer *writer, size_t operations);

static inline void tk_track_put(struct tk_buffer *column, uint64_t value) {
    uint8_t *at = column->items + column->count;
    for (column->count++; __builtin_expect(value >= 0x80, 0); value >>= 7, column->count++)
        *at++ = (uint8_t)(value | 0x80);
    *at = (uint8_t)value;
}

/* `now` may not be before the model's. */
static inline void tk_track_put_timed(struct tk_track_writer *writer, unsigned operation,
                                      uint64_t now, uint32_t site, bool ended) {
    struct tk_buffer *operations = &writer->columns[TK_TRACK_OPERATIONS];
    struct tk_buffer *deltas = &writer->columns[tk_track_delta_column(&writer->model)];
    uint64_t delta = now - writer->model.now;
    tk_track_learn(&writer->model, delta, site, ended);
    operations->items[operations->count++] = (uint8_t)operation;
    tk_track_put(deltas, delta);
}

static inline void tk_track_put_begin(struct tk_track_writer *writer, uint64_t now, uint32_t site) {
    unsigned operation = TK_TRACK_BEGIN_RECENT + (site & 127);
    if (writer->model.recent[site & 127] != site) {
        writer->model.recent[site & 127] = site;
        operation = TK_TRACK_BEGIN;
        tk_track_put(&writer->columns[TK_TRACK_OPERANDS], site);
    }
    tk_track_put_timed(writer, operation, now, site, false);
}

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
