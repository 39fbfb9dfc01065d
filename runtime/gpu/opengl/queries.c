/* Writing and reading timer queries. GL has no submissions, so each outermost breadcrumb is also
 * the work. */
#include "base/os.h"
#include "runtime/gpu/opengl/adapter.h"

enum { QUERY_BATCH = 256 };

/* Recording */

static bool add_queries(tracekit_gl *gl) {
    if (!tk_gpu_reserve(&gl->free_queries, gl->query_count + QUERY_BATCH))
        return false;
    gl->GenQueries(QUERY_BATCH, gl->free_queries.items);
    gl->free_queries.count = QUERY_BATCH;
    gl->query_count += QUERY_BATCH;
    return true;
}

static void note_begin(tracekit_gl *gl, struct tk_gpu_edge *edge) {
    uint32_t recording = tk_recording_number();
    if (gl->recording != recording)
        gl->stale = gl->list.edges.count - edge->size;
    gl->recording = recording;
    edge->marked = tk_recording();
    if (gl->list.depth == 1)
        gl->frames_open = 0;
}

static void write_edge(struct tk_gpu_list *list, struct tk_gpu_edge *edge) {
    tracekit_gl *gl = (tracekit_gl *)list;
    if (edge->kind == TK_GPU_EDGE_BEGIN)
        note_begin(gl, edge);
    if (!gl->free_queries.count && !add_queries(gl))
        return;
    edge->slot = gl->open.last_query = gl->free_queries.items[--gl->free_queries.count];
    gl->QueryCounter(edge->slot, GL_TIMESTAMP);
}

static void push_label(struct tk_gpu_list *list, const char *label) {
    ((tracekit_gl *)list)->PushDebugGroup(GL_DEBUG_SOURCE_APPLICATION, 0, -1, label);
}

static void pop_label(struct tk_gpu_list *list) {
    ((tracekit_gl *)list)->PopDebugGroup();
}

const struct tk_gpu_list_hooks tk_gl_hooks = {write_edge, push_label, pop_label};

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

/* Some ES drivers time commands but cannot tell the time. */
static void begin_work(tracekit_gl *gl, const tracekit_gpu_name *name, uint64_t ticks, bool shown) {
    uint64_t recorded = tk_gpu_recorded_at(gl->queue, name);
    if (shown && ticks && !gl->clock_reads)
        tk_gpu_estimate(&gl->clock,
                        &(struct tk_gpu_work_times){ticks, ticks, recorded, gl->queue->now, true});
    gl->scale = tk_gpu_scale_at(&gl->clock, recorded);
    tk_gpu_follow_on(&gl->clock, &gl->scale, ticks);
    tk_gpu_begin_work(gl->queue, ticks ? tk_gpu_convert(&gl->scale, ticks) : 0, name->thread_,
                      recorded, shown);
}

static void report_edge(tracekit_gl *gl, const struct tk_gl_group *group, size_t offset) {
    tracekit_gpu_queue *queue = gl->queue;
    bool current = gl->recording == queue->recording && tracekit_gate_() && offset >= gl->stale;
    const struct tk_gpu_edge *edge = tk_gpu_edge_at(&gl->list, offset);
    uint64_t ticks = 0;
    if (edge->slot != TK_GPU_NO_SLOT) {
        if (current && !group->disjoint)
            gl->GetQueryObjectui64v(edge->slot, GL_QUERY_RESULT, &ticks);
        gl->free_queries.items[gl->free_queries.count++] = edge->slot;
    }
    bool shown = current && edge->marked;
    if (edge->kind == TK_GPU_EDGE_BEGIN && !queue->breadcrumbs.depth)
        begin_work(gl, tk_gpu_edge_name(edge), ticks, shown);
    uint64_t time = ticks ? tk_gpu_convert(&gl->scale, ticks) : 0;
    tk_gpu_report_edge(queue, edge, time, shown);
    if (!queue->breadcrumbs.depth) {
        tk_gpu_end(queue, &queue->work, time, false);
        if (ticks)
            tk_gpu_note_end(&gl->clock, &gl->scale, ticks);
    }
}

static void report_group(tracekit_gl *gl, const struct tk_gl_group *group, size_t offset) {
    for (size_t end = offset + group->size; offset < end;
         offset += tk_gpu_edge_at(&gl->list, offset)->size)
        report_edge(gl, group, offset);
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
    tk_gpu_lose(gl->queue, TK_GPU_STRAY_END, gl->list.stray_ends);
    gl->list.dropped = gl->list.stray_ends = 0;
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
