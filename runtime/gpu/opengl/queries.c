/* Writing and reading timer queries. GL has no submissions, so outermost breadcrumbs that follow
 * closely on each other count as one piece of work. */
#include "base/os.h"
#include "runtime/gpu/opengl/adapter.h"

enum { QUERY_BATCH = 256, WORK_GAP_NS = 2000 };

/* Recording */

static __attribute__((cold)) bool add_queries(tracekit_gl *gl) {
    if (!tk_gpu_reserve(&gl->free_queries, gl->query_count + QUERY_BATCH))
        return false;
    gl->GenQueries(QUERY_BATCH, gl->free_queries.items);
    gl->free_queries.count = QUERY_BATCH;
    gl->query_count += QUERY_BATCH;
    return true;
}

TK_GPU_INLINE void write_query(tracekit_gl *gl, struct tk_gpu_edge *edge) {
    if (!TRACEKIT_LIKELY_(gl->free_queries.count) && !add_queries(gl))
        return;
    edge->slot = gl->open.last_query = gl->free_queries.items[--gl->free_queries.count];
    gl->QueryCounter(edge->slot, GL_TIMESTAMP);
}

static __attribute__((noinline)) void push_label(tracekit_gl *gl, const struct tk_gpu_edge *edge) {
    char text[TK_GPU_NAME_SIZE];
    gl->PushDebugGroup(GL_DEBUG_SOURCE_APPLICATION, 0, -1,
                       tk_gpu_name_text(tk_gpu_edge_name(edge), text));
}

/* Ends must reach the list from here on, and the time stands for that of a submission. */
static void begin_outermost(tracekit_gl *gl) {
    gl->list.head.active_ = 1;
    gl->list.origin.cursor = NULL;
    gl->frames_open = 0;
}

void tk_gl_push(tracekit_gpu_list *list, void *site, uint32_t size) {
    tracekit_gl *gl = (tracekit_gl *)list;
    struct tk_gpu_edge *edge = tk_gpu_add_begin(&gl->list, site, size);
    if (!edge)
        return;
    if (gl->list.depth == 1)
        begin_outermost(gl);
    uint32_t recording = tk_recording_number();
    if (gl->recording != recording) {
        gl->recording = recording;
        gl->stale = gl->list.edges.count - edge->size;
    }
    edge->marked = tk_recording();
    if (gl->list.depth <= gl->list.label_depth)
        push_label(gl, edge);
    tk_gpu_note_origin(&gl->list, edge);
    write_query(gl, edge);
}

void tk_gl_pop(tracekit_gpu_list *list) {
    tracekit_gl *gl = (tracekit_gl *)list;
    struct tk_gpu_edge *edge = tk_gpu_add_end(&gl->list);
    list->active_ = gl->always || gl->list.depth || gl->list.dropping;
    if (!edge)
        return;
    write_query(gl, edge);
    if (gl->list.depth < gl->list.label_depth)
        gl->PopDebugGroup();
}

static void close_group(tracekit_gl *gl, bool ends_frame) {
    struct tk_gl_group group = gl->open;
    group.size = gl->list.edges.count - gl->grouped;
    if (ends_frame && tracekit_gate_()) {
        group.recording = tk_recording_number();
        group.shown = tk_recording();
        group.frame_ns = tk_monotonic_ns();
        group.draws = gl->list.head.draws_;
        group.primitives = gl->list.head.primitives_;
    }
    if (ends_frame)
        gl->list.head.draws_ = gl->list.head.primitives_ = 0;
    if ((group.size || group.frame_ns) && tk_gpu_push(&gl->groups, group)) {
        gl->grouped += group.size;
        gl->open = (struct tk_gl_group){0};
    }
}

/* Reporting */

bool tk_gl_read_clock(void *context, uint64_t *ticks) {
    *ticks = 0;
    ((tracekit_gl *)context)->GetInteger64v(GL_TIMESTAMP, ticks);
    return *ticks != 0;
}

static void end_work(tracekit_gl *gl) {
    if (gl->queue->work.depth)
        tk_gpu_end(gl->queue, &gl->queue->work, gl->work_end, false);
}

static void begin_work(tracekit_gl *gl, const tracekit_gpu_name *name, uint64_t ticks, bool shown) {
    if (gl->queue->work.depth && shown && ticks && gl->work_end &&
        tk_gpu_convert(&gl->scale, ticks) - gl->work_end < WORK_GAP_NS)
        return;
    end_work(gl);
    uint64_t recorded = tk_gpu_recorded_at(gl->queue, name);
    /* Some ES drivers time commands, but cannot tell the time. */
    if (shown && ticks && !gl->clock_reads)
        tk_gpu_estimate(&gl->clock,
                        &(struct tk_gpu_work_times){ticks, ticks, recorded, gl->queue->now, true});
    gl->scale = tk_gpu_scale_at(&gl->clock, recorded);
    tk_gpu_follow_on(&gl->clock, &gl->scale, ticks);
    tk_gpu_begin_work(gl->queue, ticks ? tk_gpu_convert(&gl->scale, ticks) : 0, name->thread_,
                      recorded, shown);
}

static void report_edges(tracekit_gl *gl, size_t offset, size_t end, bool disjoint) {
    bool current = gl->recording == gl->queue->recording && tracekit_gate_();
    struct tk_gpu_run run = tk_gpu_start_run(gl->queue, &gl->run);
    for (const struct tk_gpu_edge *edge; offset < end; offset += edge->size) {
        edge = tk_gpu_edge_at(&gl->list, offset);
        bool begins = edge->kind == TK_GPU_EDGE_BEGIN;
        bool shown = current && offset >= gl->stale && (edge->marked || !begins);
        uint64_t ticks = 0;
        if (edge->slot != TK_GPU_NO_SLOT) {
            if (current && !disjoint)
                gl->GetQueryObjectui64v(edge->slot, GL_QUERY_RESULT, &ticks);
            gl->free_queries.items[gl->free_queries.count++] = edge->slot;
        }
        if (!gl->reported_depth)
            begin_work(gl, tk_gpu_edge_name(edge), ticks, shown);
        uint64_t time = ticks ? tk_gpu_convert(&gl->scale, ticks) : 0;
        tk_gpu_run_edge(&run, edge, time, shown);
        gl->reported_depth += begins ? 1 : -1u;
        if (!gl->reported_depth) {
            gl->work_end = gl->queue->work.open->shown ? time : 0;
            tk_gpu_note_end(&gl->clock, ticks, time);
        }
    }
    tk_gpu_finish_run(run);
    if (!gl->reported_depth)
        end_work(gl);
}

static void report_group(tracekit_gl *gl, const struct tk_gl_group *group, size_t offset) {
    report_edges(gl, offset, offset + group->size, group->disjoint);
    if (group->frame_ns && group->recording == gl->queue->recording) {
        tracekit_gpu_count(gl->queue, group->draws, group->primitives);
        tk_gpu_end_frame(gl->queue, TK_MAX(group->frame_ns, gl->queue->breadcrumbs.latest),
                         group->shown);
    }
}

static size_t count_ready(tracekit_gl *gl) {
    size_t ready = 0;
    for (; ready < gl->groups.count; ready++) {
        uint32_t query = gl->groups.items[ready].last_query;
        uint64_t available = !query;
        if (query)
            gl->GetQueryObjectui64v(query, GL_QUERY_RESULT_AVAILABLE, &available);
        if (!available)
            break;
    }
    return ready;
}

/* After a disjoint event, such as a change of frequency, no pending time can be trusted. */
static void check_clock(tracekit_gl *gl) {
    int disjoint = 0;
    if (gl->is_es)
        gl->GetIntegerv(GL_GPU_DISJOINT, &disjoint);
    if (disjoint) {
        TK_EACH (group, &gl->groups)
            group->disjoint = true;
        gl->clock.checked_ns = gl->clock.base.ns = 0;
    }
    if (gl->clock_reads)
        tk_gpu_calibrate(&gl->clock, gl->queue->now, tk_gl_read_clock, gl);
}

static void report_ready(tracekit_gl *gl) {
    size_t ready = count_ready(gl), done = 0;
    if (!ready)
        return;
    if (tracekit_gate_()) {
        tk_gpu_read_clocks(gl->queue);
        check_clock(gl);
    }
    for (size_t i = 0; i < ready; done += gl->groups.items[i++].size)
        report_group(gl, &gl->groups.items[i], done);
    gl->groups.count -= ready;
    memmove(gl->groups.items, gl->groups.items + ready,
            gl->groups.count * sizeof(struct tk_gl_group));
    gl->grouped -= done;
    gl->stale -= TK_MIN(gl->stale, done);
    gl->list.edges.count -= done;
    if (done)
        memmove(gl->list.edges.items, gl->list.edges.items + done, gl->list.edges.count);
}

static void collect(tracekit_gl *gl, bool ends_frame) {
    close_group(gl, ends_frame);
    if (!gl->groups.count)
        return;
    /* With a query buffer bound, GL would take our pointers as offsets into it. */
    int bound = 0;
    if (gl->BindBuffer)
        gl->GetIntegerv(GL_QUERY_BUFFER_BINDING, &bound);
    if (bound)
        gl->BindBuffer(GL_QUERY_BUFFER, 0);
    report_ready(gl);
    if (bound)
        gl->BindBuffer(GL_QUERY_BUFFER, (unsigned)bound);
    tk_gpu_lose(gl->queue, TK_GPU_UNTIMED, gl->list.dropped);
    gl->list.dropped = 0;
}

void tracekit_gl_collect(tracekit_gl *gl) {
    if (gl)
        collect(gl, false);
}

void tracekit_gl_frame(tracekit_gl *gl) {
    if (!gl)
        return;
    if (gl->list.depth && gl->frames_open++)
        tk_gpu_end_all(&gl->list);
    collect(gl, true);
}
