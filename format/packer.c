#include "format/nesting.h"

#include <math.h>

/* About a second. An event this close to the chunk's beginning needs no further thought. */
#define NEAR (UINT64_C(1) << 32)

/* An outline is stored when it has this many times fewer spans than the chunk, which has this many.
 */
enum { FINE_SAVING = 64, COARSE_SAVING = 8, OUTLINED_SPANS = 256 };

/* Ticks from the chunk's beginning. A word holds only minutes of the clock, and a debugger can stop
 * a process for longer, so an event is placed by whichever it is near: the beginning or its block's
 * end. One that was stamped before the beginning, and written after the last pass, moves up to it.
 */
static inline uint64_t event_ticks(uint64_t begin, const struct tk_block_view *block,
                                   uint64_t word) {
    uint64_t stamp = word >> TRACEKIT_CODE_BITS_, ticks = (stamp - begin) & TK_EVENT_TIME_MASK;
    if (TRACEKIT_LIKELY_(ticks < NEAR))
        return ticks;
    int64_t from_last =
        (int64_t)((stamp - block->last_ticks) << TRACEKIT_CODE_BITS_) >> TRACEKIT_CODE_BITS_;
    int64_t placed = (int64_t)(block->last_ticks - begin + (uint64_t)from_last);
    return ticks > TK_EVENT_TIME_MASK - NEAR || placed < 0 ? 0 : (uint64_t)placed;
}

static inline uint64_t to_units(uint64_t ticks, uint64_t units_per_tick) {
    return (uint64_t)(((unsigned __int128)ticks * units_per_tick + TK_HALF_UNIT) >> TK_RATE_SHIFT);
}

/* Never before the stream's last event, so no span is negative where cores' clocks disagree. */
static inline uint64_t event_time(const struct tk_packer *packer, const struct tk_stream *stream,
                                  uint64_t ticks) {
    uint64_t units = to_units(ticks, packer->units_per_tick);
    units = TK_MIN(units, packer->last_unit);
    return TK_MAX(units, stream->track.now);
}

static void finish_stack(struct tk_packer *packer, struct tk_record *record, uint64_t *fields) {
    uint64_t frames[TK_MAX_STACK_FRAMES];
    record->fields = memcpy(fields, record->fields, record->field_count * sizeof *fields);
    record->frames = memcpy(frames, record->frames, record->frame_count * sizeof *frames);
    if (packer->finish_stack) {
        packer->finish_stack(record, fields, frames);
    } else {
        record->stack_flags |= TK_STACK_CUT;
        record->field_count = TK_MIN(record->field_count, TK_MAX_FIELDS - 1);
    }
    record->stack_flags &= TK_STACK_CUT;
    record->stack = tk_stacks_add(&packer->stacks, record->frames, record->frame_count);
    record->frames = NULL;
}

/* A value is for the innermost scope: where that one is hidden, it must not land on another. */
static bool is_for_hidden_scope(const struct tk_stream *stream, const struct tk_record *record) {
    return (record->kind == TK_RECORD_SCOPE_VALUE || record->kind == TK_RECORD_SCOPE_TEXT) &&
           (stream->too_deep ||
            (stream->open.count && tk_last(&stream->open).flags & TK_OPEN_HIDDEN));
}

static void store_record(struct tk_packer *packer, const struct tk_stream *stream,
                         struct tk_record *record, uint64_t now) {
    uint64_t fields[TK_MAX_FIELDS];
    if (record->stack_flags & TK_STACK_UNFINISHED)
        finish_stack(packer, record, fields);
    else
        record->stack = tk_stacks_add(&packer->stacks, record->frames, record->frame_count);
    unsigned topic = TK_TOPIC_OF(record->kind);
    bool own_time = record->time;
    uint64_t time = own_time ? record->time - TK_MIN(record->time, packer->start_monotonic)
                             : tk_packer_ns(packer, now);
    record->time = topic == TK_TOPIC_DEFINITIONS ? 0 : TK_MIN(time, TK_MAX_TIME - 1);
    packer->newest_unit = TK_MAX(packer->newest_unit, now);
    if (topic == TK_TOPIC_DEFINITIONS) {
        record->thread = 0;
        tk_records_add(&packer->topics[topic], record);
        return;
    }
    packer->earliest = TK_MIN(packer->earliest, record->time);
    packer->latest = TK_MAX(packer->latest, record->time + 1);
    if (record->kind == TK_RECORD_FRAME && record->field_count >= 2)
        packer->failed |=
            !tk_push(&packer->marks,
                     (struct tk_frame_mark){record->fields[0], record->fields[1], record->time});
    if (record->kind == TK_RECORD_PAUSE)
        packer->failed |= !tk_push(&packer->marks, (struct tk_frame_mark){.time = record->time});
    if (own_time || record->thread) {
        record->thread = record->thread ? record->thread : stream->thread;
        tk_records_add(&packer->topics[topic], record);
    } else if (!is_for_hidden_scope(stream, record)) {
        tk_nesting_note(packer, stream, record);
    }
}

enum stop { BLOCK_DONE, AT_CUT, AT_FIBER };

/* Acts on a record. False if it enters a fiber and must wait for its turn. */
static bool pack_record(struct tk_packer *packer, struct tk_stream *stream,
                        struct tk_record *record, uint64_t now, bool *may_enter) {
    if (TK_TOPIC_OF(record->kind) != TK_TOPIC_NESTING) {
        store_record(packer, stream, record, now);
    } else if (record->kind == TK_RECORD_THREAD_EXIT) {
        tk_nesting_exit_thread(packer, stream, now);
    } else if (record->kind != TK_RECORD_FIBER_ENTER || !*may_enter) {
        tk_nesting_leave_fiber(packer, stream, now);
        return record->kind != TK_RECORD_FIBER_ENTER;
    } else {
        *may_enter = false;
        tk_nesting_enter_fiber(packer, stream, now, record->field_count ? record->fields[0] : 0,
                               record->text, record->text_size);
    }
    return true;
}

static enum stop pack_block(struct tk_packer *packer, struct tk_stream *stream, bool *may_enter) {
    const uint64_t *words = stream->block->words, *at = words + stream->offset,
                   *end = words + TK_BLOCK_WORDS;
    enum stop stop = BLOCK_DONE;
    for (uint64_t word;
         at < end && stop == BLOCK_DONE && (word = __atomic_load_n(at, __ATOMIC_ACQUIRE));) {
        uint64_t ticks = event_ticks(packer->begin.ticks, stream->block, word);
        bool is_record = tk_event_op(word) == TRACEKIT_OP_RECORD_;
        struct tk_record record;
        const uint64_t *next =
            is_record ? tk_event_read(end - TK_BLOCK_WORDS, at, end, &record) : NULL;
        bool nests = !next || TK_TOPIC_OF(record.kind) == TK_TOPIC_NESTING;
        if (ticks >= packer->cut ||
            (nests && !tk_nesting_reserve(packer, stream, (size_t)(end - at)))) {
            stop = AT_CUT;
        } else if (!is_record) {
            next = stream->thread ? tk_nesting_plain_edges(packer, stream, at, end) : at + 1;
            if (next == at)
                tk_nesting_edge(packer, stream, event_time(packer, stream, ticks),
                                tk_event_op(word), tk_event_site(*next++));
            at = next;
        } else if (!next) {
            at = end;
        } else if (pack_record(packer, stream, &record, event_time(packer, stream, ticks),
                               may_enter)) {
            at = next;
        } else {
            stream->switch_ticks = ticks;
            stop = AT_FIBER;
        }
    }
    stream->offset = (uint32_t)(at - words);
    return stop;
}

static void push_switching(struct tk_packer *packer, struct tk_stream *stream) {
    struct tk_stream **heap = packer->switching.items;
    size_t at = packer->switching.count++;
    for (; at && heap[(at - 1) / 2]->switch_ticks > stream->switch_ticks; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = stream;
}

static struct tk_stream *pop_switching(struct tk_packer *packer) {
    struct tk_stream **heap = packer->switching.items, *first = heap[0];
    size_t count = --packer->switching.count, at = 0;
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1]->switch_ticks < heap[child]->switch_ticks;
        if (heap[child]->switch_ticks >= heap[count]->switch_ticks)
            break;
        heap[at] = heap[child];
    }
    heap[at] = heap[count];
    return first;
}

/* A fiber's scopes must have left one thread before they reach the next, so streams enter fibers in
 * time order. Between those moments each runs on alone. */
static void pack_stream(struct tk_packer *packer, struct tk_stream *stream, bool may_enter) {
    while (stream->block < stream->blocks_end) {
        enum stop stop = pack_block(packer, stream, &may_enter);
        if (stop == AT_FIBER)
            push_switching(packer, stream);
        if (stop != BLOCK_DONE || stream->block + 1 == stream->blocks_end)
            return;
        packer->failed |= !tk_push(&packer->spent, stream->block->index);
        stream->block++;
        stream->sequence++;
        stream->offset = 0;
    }
}

static int compare_blocks(const void *left, const void *right) {
    const struct tk_block_view *a = left, *b = right;
    return a->stream != b->stream ? TK_COMPARE(a->stream, b->stream)
                                  : TK_COMPARE((int32_t)(a->sequence - b->sequence), 0);
}

/* Gives each stream its unbroken run of blocks. All but the last of a run are full. */
static void assign_blocks(struct tk_packer *packer, uint64_t now_ticks) {
    TK_EACH (stream, &packer->streams)
        (*stream)->block = (*stream)->blocks_end = NULL;
    tk_sort(&packer->blocks, compare_blocks);
    TK_EACH (block, &packer->blocks) {
        struct tk_stream *stream = tk_packer_stream(packer, block->stream, block->thread);
        if (!stream)
            return;
        block->last_ticks = now_ticks;
        if (!stream->block && block->sequence == stream->sequence) {
            stream->block = block;
            stream->blocks_end = block + 1;
        } else if (stream->blocks_end == block && block->sequence == block[-1].sequence + 1) {
            block[-1].last_ticks = block->first_ticks;
            stream->blocks_end++;
        }
    }
}

bool tk_packer_has_events(struct tk_packer *packer) {
    assign_blocks(packer, 0);
    TK_EACH (entry, &packer->streams) {
        const struct tk_stream *stream = *entry;
        if (stream->block &&
            (stream->block + 1 < stream->blocks_end ||
             (stream->offset < TK_BLOCK_WORDS &&
              __atomic_load_n(&stream->block->words[stream->offset], __ATOMIC_RELAXED))))
            return true;
    }
    return false;
}

static int compare_ticks(const void *left, const void *right) {
    return TK_COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* The ticks by which a chunk's worth of blocks had filled, or 0 if there is no more than that. */
static uint64_t early_cut(struct tk_packer *packer, uint64_t now_ticks) {
    TK_ARRAY(uint64_t) filled = {0};
    TK_EACH (stream, &packer->streams)
        for (const struct tk_block_view *block = (*stream)->block;
             block && block + 1 < (*stream)->blocks_end; block++)
            if (block->last_ticks > packer->begin.ticks && block->last_ticks < now_ticks)
                packer->failed |= !tk_push(&filled, block->last_ticks - packer->begin.ticks);
    tk_sort(&filled, compare_ticks);
    uint64_t cut = filled.count > packer->chunk_blocks + packer->chunk_blocks / 4
                       ? filled.items[packer->chunk_blocks]
                       : 0;
    tk_array_free(&filled);
    return cut;
}

static uint64_t resolution(uint64_t length, unsigned steps) {
    return (length + steps - 1) / steps;
}

static void close_tracks(struct tk_packer *packer, uint64_t end_ns) {
    uint64_t spans = 0;
    packer->coarse.resolution = resolution(end_ns - packer->begin.ns, TK_COARSE_OUTLINE_STEPS);
    packer->coarse.done.count = packer->fine.count = 0;
    TK_EACH (entry, &packer->streams) {
        struct tk_stream *stream = *entry;
        uint64_t own_spans = 0;
        tk_nesting_close_chunk(packer, stream, end_ns);
        tk_scope_section_take(&packer->scopes, stream->thread, packer->unit_ns, &stream->track);
        tk_outliner_flush(&stream->outliner);
        TK_EACH (span, &stream->outliner.done) {
            own_spans += span->count;
            packer->failed |= !tk_push(&packer->fine, *span);
            tk_outliner_add(&packer->coarse, *span);
        }
        tk_outliner_flush(&packer->coarse);
        packer->failed |= stream->outliner.failed | packer->coarse.failed;
        spans += own_spans;
        /* A thread keeps its working memory only while it is busy. */
        if (own_spans < TK_BLOCK_WORDS) {
            tk_track_writer_free(&stream->track);
            tk_outliner_free(&stream->outliner);
        }
        stream->outliner.done.count = 0;
    }
    if (spans >= OUTLINED_SPANS && packer->coarse.done.count * COARSE_SAVING <= spans)
        tk_outline_encode(&packer->coarse.done, TK_SECTION_COARSE_OUTLINE, &packer->chunk);
    if (spans >= OUTLINED_SPANS && packer->fine.count * FINE_SAVING <= spans)
        tk_outline_encode(&packer->fine, TK_SECTION_FINE_OUTLINE, &packer->chunk);
}

static void write_chunks(struct tk_packer *packer, uint64_t end_ns) {
    struct tk_chunk_writer *chunk = &packer->chunk;
    if (packer->topics[TK_TOPIC_DEFINITIONS].count) {
        chunk->header =
            (struct tk_chunk_header){.kind = TK_CHUNK_DEFINITIONS, .sequence = packer->sequence};
        tk_records_encode(&packer->topics[TK_TOPIC_DEFINITIONS], TK_TOPIC_DEFINITIONS, chunk);
        tk_chunk_finish(chunk, packer->recording, &packer->definitions);
    }
    chunk->header = (struct tk_chunk_header){.kind = TK_CHUNK_DATA,
                                             .sequence = packer->sequence++,
                                             .begin = packer->begin.ns,
                                             .end = end_ns,
                                             .earliest = packer->earliest,
                                             .latest = TK_MAX(packer->latest, end_ns)};
    close_tracks(packer, end_ns);
    for (unsigned topic = TK_TOPIC_DEFINITIONS + 1; topic < TK_LENGTH(packer->topics); topic++)
        tk_records_encode(&packer->topics[topic], topic, chunk);
    if (packer->frames_seen && packer->stacks.stacks.frames.count)
        packer->frames_seen(packer->stacks.stacks.frames.items, packer->stacks.stacks.frames.count);
    tk_stacks_encode(&packer->stacks, chunk);
    tk_scope_section_encode(&packer->scopes, chunk);
    tk_chunk_finish(chunk, packer->recording, &packer->data);
    packer->failed |= packer->definitions.failed | packer->data.failed;
}

bool tk_pack(struct tk_packer *packer, struct tk_instant now, bool writers_gone) {
    const struct tk_instant begin = packer->begin;
    packer->definitions.count = packer->data.count = packer->spent.count = packer->marks.count = 0;
    /* The clock can go back across a suspend. Then its events all land on the chunk's beginning. */
    uint64_t ticks = now.ticks > begin.ticks ? now.ticks - begin.ticks : 1;
    uint64_t length = now.ns > begin.ns ? TK_MIN(now.ns, TK_MAX_TIME / 2) - begin.ns : 1;
    double ns_per_tick = (double)length / (double)ticks;
    packer->units_per_tick =
        (uint64_t)ldexp(TK_MIN(ns_per_tick / (double)packer->unit_ns, 1e6), TK_RATE_SHIFT);

    assign_blocks(packer, now.ticks);
    uint64_t early = early_cut(packer, now.ticks);
    bool open_ended = writers_gone && !early;
    if (early)
        length = (uint64_t)((double)early * ns_per_tick) + 1;
    packer->cut = open_ended ? UINT64_MAX : early ? early : ticks;
    packer->last_unit = (open_ended ? TK_MAX_TIME / 4 : length - 1) / packer->unit_ns;
    /* Short of the last unit, and of where the hot loop's product would overflow. */
    double plain_ticks = ldexp((double)TK_MIN(packer->last_unit, NEAR), TK_RATE_SHIFT) /
                         (double)(packer->units_per_tick + 1);
    packer->plain_ticks = (uint64_t)TK_MIN(plain_ticks, (double)TK_MIN(packer->cut, NEAR));
    packer->earliest = packer->latest = begin.ns;
    packer->newest_unit = 0;

    packer->failed |= !tk_reserve(&packer->switching, packer->streams.count);
    if (packer->failed)
        return true;
    TK_EACH (stream, &packer->streams) {
        (*stream)->outliner.resolution = resolution(length, TK_FINE_OUTLINE_STEPS);
        tk_nesting_open_chunk(packer, *stream);
        pack_stream(packer, *stream, false);
    }
    while (packer->switching.count)
        pack_stream(packer, pop_switching(packer), true);
    TK_EACH (stream, &packer->streams)
        packer->newest_unit = TK_MAX(packer->newest_unit, (*stream)->track.now);

    uint64_t end_ns = TK_MAX(begin.ns + length, tk_packer_ns(packer, packer->newest_unit) + 1);
    if (packer->ending && !early)
        tk_nesting_list_suspended(packer, end_ns - 1);
    write_chunks(packer, end_ns);
    packer->begin = (struct tk_instant){early ? begin.ticks + early : now.ticks, end_ns};
    return !early;
}
