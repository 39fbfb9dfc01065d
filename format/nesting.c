#include "format/nesting.h"

enum { MAX_SUSPENDED_FIBERS = 1 << 16 };

bool tk_nesting_reserve(struct tk_packer *packer, struct tk_stream *stream, size_t words) {
    size_t most_open = TK_MIN(stream->open.count + words + 1, TK_MAX_SCOPE_DEPTH);
    packer->failed |= !tk_reserve(&stream->open, most_open) ||
                      !tk_outliner_reserve(&stream->outliner, stream->depth + 1) ||
                      !tk_track_reserve(&stream->track, 2 * words + stream->open.count + 2);
    return !packer->failed;
}

static void begin_scope(struct tk_stream *stream, uint64_t now, uint64_t ns, uint32_t site,
                        uint32_t flags) {
    struct tk_open_scope *scope = &stream->open.items[stream->open.count++];
    scope->site = site;
    scope->flags = flags;
    scope->begin = ns;
    scope->children_ns = 0;
    stream->depth++;
    tk_track_put_begin(&stream->track, now, site);
}

/* Takes the innermost scope off the stack, and accounts for its span. It stays readable. */
static struct tk_open_scope *pop_scope(struct tk_stream *stream, uint64_t ns, uint16_t ending) {
    struct tk_open_scope *scope = &stream->open.items[--stream->open.count];
    uint64_t inside = scope->children_ns;
    if (!(scope->flags & TK_OPEN_HIDDEN)) {
        inside = ns - scope->begin;
        tk_outliner_add(&stream->outliner,
                        (struct tk_outline_span){.begin = scope->begin,
                                                 .end = ns,
                                                 .busy_ns = inside,
                                                 .count = 1,
                                                 .site = scope->site,
                                                 .thread = stream->thread,
                                                 .depth = (uint16_t)--stream->depth,
                                                 .flags = (uint16_t)((scope->flags & 3) | ending)});
    }
    if (stream->open.count)
        scope[-1].children_ns += inside;
    return scope;
}

static void end_scope(struct tk_stream *stream, uint64_t now, uint64_t ns) {
    const struct tk_open_scope *scope = pop_scope(stream, ns, 0);
    if (!(scope->flags & TK_OPEN_HIDDEN))
        tk_track_put_timed(&stream->track, TK_TRACK_END, now);
}

/* The collector's hot loop: the functions above for a scope that begins, or ends in its own chunk,
 * with all state in locals. */
const uint64_t *tk_nesting_plain_edges(const struct tk_packer *packer, struct tk_stream *stream,
                                       const uint64_t *at, const uint64_t *end) {
    if (stream->too_deep)
        return at;
    const uint64_t begin_ticks = packer->begin.ticks, begin_ns = packer->begin.ns,
                   limit = packer->plain_ticks;
    const uint64_t rate = packer->units_per_tick, unit = packer->unit_ns,
                   resolution = stream->outliner.resolution;
    struct tk_track_pen pen = tk_track_take_pen(&stream->track);
    struct tk_open_scope *const floor = stream->open.items + stream->floor,
                                *next = stream->open.items + stream->open.count;
    struct tk_outline_span *run = stream->outliner.runs.items + stream->depth;
    struct tk_open_scope *const ceiling =
        next + TK_MIN(TK_MAX_SCOPE_DEPTH - stream->open.count,
                      stream->outliner.runs.count - stream->depth);
    for (; at < end; at++) {
        /* Acquire: pairs with the writer's release of the same word. */
        uint64_t word = __atomic_load_n(at, __ATOMIC_ACQUIRE);
        uint64_t ticks = ((word >> TRACEKIT_CODE_BITS_) - begin_ticks) & TK_EVENT_TIME_MASK;
        uint32_t site = tk_event_site(word), op = tk_event_op(word),
                 flags = op > TRACEKIT_OP_BLOCK_END_ ? TK_OPEN_EXPLICIT : 0;
        uint64_t now = (ticks * rate + TK_HALF_UNIT) >> TK_RATE_SHIFT, ns = begin_ns + now * unit;
        if (ticks >= limit || now < pen.now || !site || op > TRACEKIT_OP_NEXT_)
            break;
        if (op & 1 || op == TRACEKIT_OP_NEXT_) {
            if (next == floor || next[-1].flags != flags || (!flags && next[-1].site != site))
                break;
            if (!tk_outline_extend(run - 1, next[-1].begin, ns, next[-1].site, resolution))
                break;
            run--;
            if (--next != stream->open.items)
                next[-1].children_ns += ns - next->begin;
            tk_pen_timed(&pen, TK_TRACK_END, now);
            if (op & 1)
                continue;
        } else if (next == ceiling) {
            break;
        }
        next->site = site;
        next->flags = flags;
        next->begin = ns;
        next++->children_ns = 0;
        run++;
        tk_pen_begin(&pen, stream->track.recent, now, site);
    }
    tk_track_return_pen(&stream->track, pen);
    stream->open.count = (size_t)(next - stream->open.items);
    stream->depth = (uint32_t)(run - stream->outliner.runs.items);
    return at;
}

void tk_nesting_note(struct tk_packer *packer, const struct tk_stream *stream,
                     struct tk_record *record) {
    record->thread = stream->thread;
    record->depth = stream->depth;
    for (size_t i = stream->open.count; stream->depth && i-- && !record->scope;)
        if (!(stream->open.items[i].flags & TK_OPEN_HIDDEN))
            record->scope = stream->open.items[i].site;
    tk_records_add(&packer->topics[TK_TOPIC_OF(record->kind)], record);
}

static void note_fault(struct tk_packer *packer, const struct tk_stream *stream, uint64_t ns,
                       uint8_t kind, uint64_t value) {
    tk_nesting_note(packer, stream,
                    &(struct tk_record){.kind = kind, .time = ns, TK_FIELDS(value)});
}

/* Ends the scopes above `count`. A block that was left by longjmp or pthread_exit is no fault. */
static void end_down_to(struct tk_packer *packer, struct tk_stream *stream, uint64_t now,
                        size_t count) {
    uint64_t ns = tk_packer_ns(packer, now);
    while (stream->open.count > count) {
        if (tk_last(&stream->open).flags & TK_OPEN_EXPLICIT && tk_last(&stream->open).site)
            note_fault(packer, stream, ns, TK_RECORD_MISSING_END, tk_last(&stream->open).site);
        end_scope(stream, now, ns);
    }
}

static bool ends_block(const struct tk_open_scope *scope, uint32_t site) {
    return scope->site ? scope->site == site && !(scope->flags & TK_OPEN_EXPLICIT) : true;
}

static struct tk_fiber *find_fiber(const struct tk_packer *packer, uint64_t id) {
    return (struct tk_fiber *)(uintptr_t)tk_map_get(&packer->fibers, id);
}

static void reenter_fiber(struct tk_packer *packer, struct tk_stream *stream, uint64_t now) {
    char name[TK_MAX_FIBER_NAME];
    memcpy(name, stream->fiber_name, sizeof name);
    tk_nesting_enter_fiber(packer, stream, now, stream->fiber, name, strlen(name));
}

/* A block often outlasts the TRACEKIT_FIBER_LEAVE on its last line. */
static void end_block_in_last_fiber(struct tk_packer *packer, struct tk_stream *stream,
                                    uint64_t now, uint32_t site) {
    const struct tk_fiber *fiber = stream->in_fiber ? NULL : find_fiber(packer, stream->fiber);
    if (!fiber || !ends_block(&fiber->scopes[fiber->count - 1], site))
        return;
    reenter_fiber(packer, stream, now);
    if (!packer->failed && stream->open.count > stream->floor)
        end_scope(stream, now, tk_packer_ns(packer, now));
    tk_nesting_leave_fiber(packer, stream, now);
}

/* A block with no match began before the recording did. */
static void end_block(struct tk_packer *packer, struct tk_stream *stream, uint64_t now,
                      uint32_t site) {
    size_t match = stream->open.count;
    while (match && !ends_block(&stream->open.items[match - 1], site))
        match--;
    if (!match) {
        end_block_in_last_fiber(packer, stream, now, site);
        return;
    }
    bool under_fiber = match <= stream->floor;
    if (under_fiber)
        tk_nesting_leave_fiber(packer, stream, now);
    end_down_to(packer, stream, now, match);
    end_scope(stream, now, tk_packer_ns(packer, now));
    if (under_fiber)
        reenter_fiber(packer, stream, now);
}

static void end_explicit(struct tk_packer *packer, struct tk_stream *stream, uint64_t now,
                         uint32_t site) {
    uint64_t ns = tk_packer_ns(packer, now);
    if (stream->open.count > stream->floor && tk_last(&stream->open).flags & TK_OPEN_EXPLICIT)
        end_scope(stream, now, ns);
    else
        note_fault(packer, stream, ns, TK_RECORD_STRAY_END, site);
}

void tk_nesting_edge(struct tk_packer *packer, struct tk_stream *stream, uint64_t now, unsigned op,
                     uint32_t site) {
    bool next = op == TRACEKIT_OP_NEXT_ || op == TRACEKIT_OP_HIDDEN_NEXT_;
    bool hidden = op == TRACEKIT_OP_HIDDEN_BEGIN_ || op == TRACEKIT_OP_HIDDEN_NEXT_ || !site;
    if (next || op == TRACEKIT_OP_BLOCK_END_ || op == TRACEKIT_OP_END_) {
        if (stream->too_deep)
            stream->too_deep--, stream->lost++;
        else if (op == TRACEKIT_OP_BLOCK_END_)
            end_block(packer, stream, now, site);
        else
            end_explicit(packer, stream, now, site);
        if (!next)
            return;
    }
    if (stream->open.count == TK_MAX_SCOPE_DEPTH)
        stream->too_deep++, stream->lost++;
    else if (hidden)
        stream->open.items[stream->open.count++] =
            (struct tk_open_scope){.site = site, .flags = TK_OPEN_EXPLICIT | TK_OPEN_HIDDEN};
    else
        begin_scope(stream, now, tk_packer_ns(packer, now), site,
                    op == TRACEKIT_OP_BLOCK_BEGIN_ ? 0 : TK_OPEN_EXPLICIT);
}

/* Ends the spans of the scopes above `count` and adds them to each scope's past. */
static void interrupt_down_to(struct tk_stream *stream, uint64_t ns, size_t count,
                              uint16_t ending) {
    while (stream->open.count > count) {
        struct tk_open_scope *scope = pop_scope(stream, ns, ending);
        if (scope->flags & TK_OPEN_HIDDEN)
            continue;
        if (!(scope->flags & (TK_SPAN_CONTINUED | TK_SPAN_RESUMED)))
            scope->past = (struct tk_span_past){.first_begin = scope->begin};
        scope->past.running_ns += ns - scope->begin;
        scope->past.children_ns += scope->children_ns;
    }
}

/* Begins another span of an interrupted scope that is on the stack. */
static void carry(struct tk_stream *stream, struct tk_open_scope *scope, uint64_t ns,
                  unsigned operation) {
    scope->begin = ns;
    scope->children_ns = 0;
    if (scope->flags & TK_OPEN_HIDDEN)
        return;
    scope->flags = (scope->flags & TK_OPEN_EXPLICIT) |
                   (operation == TK_TRACK_RESUME ? TK_SPAN_RESUMED : TK_SPAN_CONTINUED);
    stream->depth++;
    tk_track_put_carried(&stream->track, operation, ns, scope->site, &scope->past);
}

struct tk_fiber *tk_packer_add_fiber(struct tk_packer *packer, uint64_t id, const char *name,
                                     uint32_t thread, uint32_t count) {
    free((void *)(uintptr_t)tk_map_remove(&packer->fibers, id));
    if (packer->fibers.count == MAX_SUSPENDED_FIBERS)
        return NULL;
    struct tk_fiber *fiber = malloc(sizeof *fiber + count * sizeof *fiber->scopes);
    if (!fiber || !tk_map_put(&packer->fibers, id, (uintptr_t)fiber)) {
        free(fiber);
        packer->failed = true;
        return NULL;
    }
    *fiber = (struct tk_fiber){.id = id, .thread = thread, .count = count};
    memcpy(fiber->name, name, strnlen(name, sizeof fiber->name - 1));
    return fiber;
}

void tk_nesting_leave_fiber(struct tk_packer *packer, struct tk_stream *stream, uint64_t now) {
    if (!stream->in_fiber || !tk_nesting_reserve(packer, stream, 1))
        return;
    uint32_t count = (uint32_t)stream->open.count - stream->floor;
    interrupt_down_to(stream, tk_packer_ns(packer, now), stream->floor, TK_SPAN_SUSPENDED);
    tk_track_put_timed(&stream->track, TK_TRACK_FIBER_LEAVE, now);
    struct tk_fiber *fiber = count ? tk_packer_add_fiber(packer, stream->fiber, stream->fiber_name,
                                                         stream->thread, count)
                                   : NULL;
    if (fiber)
        memcpy(fiber->scopes, stream->open.items + stream->floor, count * sizeof *fiber->scopes);
    else
        stream->lost += count;
    stream->in_fiber = false;
    stream->floor = 0;
    stream->too_deep = 0;
}

void tk_nesting_enter_fiber(struct tk_packer *packer, struct tk_stream *stream, uint64_t now,
                            uint64_t id, const char *name, size_t name_size) {
    tk_nesting_leave_fiber(packer, stream, now);
    struct tk_fiber *fiber = (struct tk_fiber *)(uintptr_t)tk_map_remove(&packer->fibers, id);
    uint32_t count = fiber ? fiber->count : 0;
    if (tk_nesting_reserve(packer, stream, count + 1)) {
        stream->in_fiber = stream->ran_fiber = true;
        stream->floor = (uint32_t)stream->open.count;
        stream->fiber = id;
        *(char *)mempcpy(stream->fiber_name, name, TK_MIN(name_size, TK_MAX_FIBER_NAME - 1)) = '\0';
        tk_track_put_fiber(&stream->track, TK_TRACK_FIBER_ENTER, now, id, stream->fiber_name);
        uint32_t fitting = TK_MIN(count, TK_MAX_SCOPE_DEPTH - stream->floor);
        for (uint32_t i = 0; i < fitting; i++) {
            stream->open.items[stream->open.count++] = fiber->scopes[i];
            carry(stream, &tk_last(&stream->open), tk_packer_ns(packer, now), TK_TRACK_RESUME);
        }
        stream->too_deep += count - fitting;
    }
    free(fiber);
}

void tk_nesting_exit_thread(struct tk_packer *packer, struct tk_stream *stream, uint64_t now) {
    tk_nesting_leave_fiber(packer, stream, now);
    if (!packer->failed)
        end_down_to(packer, stream, now, 0);
    stream->too_deep = 0;
}

void tk_nesting_open_chunk(struct tk_packer *packer, struct tk_stream *stream) {
    for (size_t i = 0; i <= stream->open.count; i++) {
        if (stream->in_fiber && i == stream->floor)
            tk_track_put_fiber(&stream->track, TK_TRACK_FIBER_CONTINUE, 0, stream->fiber,
                               stream->fiber_name);
        if (i < stream->open.count)
            carry(stream, &stream->open.items[i], packer->begin.ns, TK_TRACK_CONTINUE);
    }
}

void tk_nesting_close_chunk(struct tk_packer *packer, struct tk_stream *stream, uint64_t end_ns) {
    if (stream->lost)
        note_fault(packer, stream, end_ns - 1, TK_RECORD_LOST_EVENTS, stream->lost);
    if (stream->ran_fiber)
        tk_nesting_note(packer, stream,
                        &(struct tk_record){.kind = TK_RECORD_FIBERS_RAN, .time = end_ns - 1});
    stream->lost = 0;
    stream->ran_fiber = stream->in_fiber;
    size_t count = stream->open.count;
    interrupt_down_to(stream, end_ns, 0, TK_SPAN_CONTINUES);
    stream->open.count = count;
}

void tk_nesting_list_suspended(struct tk_packer *packer, uint64_t ns) {
    for (size_t slot = 0; slot < packer->fibers.capacity; slot++) {
        const struct tk_fiber *fiber =
            (const struct tk_fiber *)(uintptr_t)packer->fibers.slots[slot].value;
        for (uint32_t i = 0; fiber && i < fiber->count; i++) {
            const struct tk_open_scope *scope = &fiber->scopes[i];
            if (!(scope->flags & TK_OPEN_HIDDEN))
                tk_records_add(
                    &packer->topics[TK_TOPIC_FIBERS],
                    &(struct tk_record){.kind = TK_RECORD_SUSPENDED_SCOPE,
                                        .time = ns,
                                        .thread = fiber->thread,
                                        TK_FIELDS(fiber->id, scope->site, scope->past.first_begin,
                                                  scope->past.running_ns),
                                        .text = fiber->name,
                                        .text_size = (uint32_t)strlen(fiber->name)});
        }
    }
}
