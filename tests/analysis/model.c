#include "model.h"

#include <inttypes.h>

static const char *const FUNCTION_NAMES[FUNCTIONS] = {"f0", "f1", "f2", "f3"};

struct nest {
    uint32_t depth, calls[DEEPEST_NEST], stretches[DEEPEST_NEST];
    uint32_t thread; /* that a fiber is on, or 0 */
};

struct thread {
    struct nest own;
    uint32_t fiber, run;
    uint64_t since; /* when its nest last changed */
    struct sample last_sample;
    uint64_t frames[DEEPEST_STACK + 1];
};

static struct model model;
static struct synth *synth;
static struct thread threads[THREADS + 1];
static struct nest fibers[FIBERS + 1];
static uint64_t now, addresses[FUNCTIONS][2];

const char *site_name(uint32_t site) {
    return (const char *[]){"a", "b", "c", "d", "e"}[site % NAMES];
}

const char *group_name(uint32_t site) {
    return (const char *[]){"", "odd"}[site % GROUPS];
}

static uint32_t below(uint64_t bound) {
    return (uint32_t)random_below(&model.random, bound);
}

static struct nest *top_nest(uint32_t id) {
    return threads[id].fiber ? &fibers[threads[id].fiber] : &threads[id].own;
}

/* Call it before any change to a thread's nest. */
static void close_moment(uint32_t id, uint32_t ending) {
    struct thread *thread = &threads[id];
    struct moment moment = {.thread = id, .begin = thread->since, .end = now, .ending = ending};
    const struct nest *nests[] = {&thread->own, &fibers[thread->fiber]};
    struct call *call = NULL;
    for (size_t i = 0; i < TK_LENGTH(nests); i++) {
        for (uint32_t depth = 0; depth < nests[i]->depth; depth++) {
            call = &model.calls.items[nests[i]->calls[depth]];
            call->running_ns += now - thread->since;
            call->end = model.stretches.items[nests[i]->stretches[depth]].end = now;
            call->last_thread = id;
            call->last_depth = moment.depth;
            moment.sites[moment.depth++] = call->site;
        }
    }
    if (call)
        call->self_ns += now - thread->since;
    if (thread->fiber)
        model.runs.items[thread->run].end = now;
    thread->since = now;
    EXPECT(tk_push(&model.moments, moment));
}

static void open_stretch(uint32_t id, uint32_t depth, bool resumed) {
    struct nest *nest = top_nest(id);
    uint32_t outer = threads[id].fiber ? threads[id].own.depth : 0;
    nest->stretches[depth] = (uint32_t)model.stretches.count;
    EXPECT(tk_push(&model.stretches, (struct stretch){nest->calls[depth], id, outer + depth, depth,
                                                      now, now, resumed, false}));
}

static void begin_scope(uint32_t id) {
    struct nest *nest = top_nest(id);
    struct call call = {.site = 1 + below(SITES), .fiber = threads[id].fiber, .begin = now};
    close_moment(id, 0);
    nest->calls[nest->depth] = (uint32_t)model.calls.count;
    open_stretch(id, nest->depth++, false);
    synth_begin(synth, id, now, call.site);
    if (!below(10)) {
        call.attached = (double)model.calls.count + 0.5;
        plant(synth, id, now, TK_RECORD_SCOPE_VALUE, bits_of(call.attached));
    }
    EXPECT(tk_push(&model.calls, call));
}

static void end_scope(uint32_t id) {
    struct nest *nest = top_nest(id);
    close_moment(id, nest->calls[nest->depth - 1] + 1);
    model.calls.items[nest->calls[--nest->depth]].ended = true;
    synth_end(synth, id, now);
}

static void switch_fiber(uint32_t id) {
    struct thread *thread = &threads[id];
    uint32_t fiber = thread->fiber ? thread->fiber : 1 + below(FIBERS);
    struct nest *nest = &fibers[fiber];
    if (!thread->fiber && nest->thread)
        return;
    close_moment(id, 0);
    thread->fiber = thread->fiber ? 0 : fiber;
    nest->thread = thread->fiber ? id : 0;
    for (uint32_t depth = 0; depth < nest->depth; depth++) {
        if (thread->fiber)
            open_stretch(id, depth, true);
        else
            model.stretches.items[nest->stretches[depth]].suspended = true;
    }
    if (!thread->fiber) {
        synth_fiber_leave(synth, id, now);
        return;
    }
    thread->run = (uint32_t)model.runs.count;
    EXPECT(tk_push(&model.runs, (struct fiber_run){fiber, id, now, now}));
    synth_fiber_enter(synth, id, now, fiber, "job");
}

/* Mostly like the thread's last, so that spans form. */
static void take_sample(uint32_t id) {
    struct thread *thread = &threads[id];
    struct sample *sample = &thread->last_sample;
    uint32_t changed = below(3) ? below(2) : below(DEEPEST_STACK);
    sample->depth -= TK_MIN(changed, sample->depth);
    while (!sample->depth || (sample->depth < DEEPEST_STACK && below(2))) {
        uint32_t function = below(FUNCTIONS);
        sample->functions[sample->depth] = FUNCTION_NAMES[function];
        thread->frames[sample->depth++] = addresses[function][below(2)];
    }
    thread->frames[sample->depth] = 0;
    sample->thread = id;
    sample->time = now;
    sample->weight = 1 + below(2 * INTERVAL);
    sample->faults = below(3);
    plant_sample(
        synth, id, now,
        (struct tk_sample){.weight_ns = sample->weight, .available = 1, .values = {sample->faults}},
        0, thread->frames);
    EXPECT(tk_push(&model.samples, *sample));
}

static void define_names(void) {
    for (uint32_t id = 1; id <= THREADS; id++)
        synth_thread(synth, (const char *[]){"", "t1", "t2", "t3"}[id]);
    for (uint32_t site = 1; site <= SITES; site++)
        synth_site(synth, site_name(site), group_name(site));
    for (uint32_t i = 0; i < FUNCTIONS; i++) {
        struct tk_definition out;
        addresses[i][0] = synth_function(synth, FUNCTION_NAMES[i]);
        addresses[i][1] = addresses[i][0] + 1;
        const struct tk_symbol_level level = {FUNCTION_NAMES[i], "planted.c", 100 + i, i + 1};
        synth_define(synth,
                     tk_encode_symbol(&out, &(struct tk_symbol){addresses[i][1], 1, &level}));
    }
    plant_property(synth, TK_PROPERTY_SAMPLE_INTERVAL, "40");
    plant_property(synth, TK_PROPERTY_SAMPLE_VALUES, "page-faults");
}

static void take_step(bool with_fibers, bool dense) {
    uint32_t id = 1 + below(THREADS), choice = below(20), depth = top_nest(id)->depth;
    /* A dense trace stays between two depths for long stretches, so that its outlines are small. */
    uint32_t floor = dense && below(3000) ? 1 : 0;
    if (choice < 4)
        take_sample(id);
    else if (choice == 4 && with_fibers && (!dense || !below(200)))
        switch_fiber(id);
    else if (depth > floor && (depth == (dense ? 3 : DEEPEST_NEST) || below(2)))
        end_scope(id);
    else
        begin_scope(id);
}

struct model *random_model(unsigned seed) {
    bool dense = seed % 3 == 0, with_fibers = seed % 2;
    model.random = seed * 7919 + 1;
    synth = synth_open(PLANTED);
    define_names();
    for (unsigned step = 0; step < (dense ? 60000 : 3000); step++) {
        now += 1 + (below(dense ? 10000 : 100) ? below(8) : below(dense ? 20000 : 500));
        if (!below(dense ? 12000 : seed % 3 == 1 ? 7 : 300)) {
            synth_cut(synth, now);
            now += below(2);
        }
        take_step(with_fibers, dense);
    }
    model.end = now += 5;
    for (uint32_t id = 1; id <= THREADS; id++)
        close_moment(id, 0);
    synth_close(synth, now);
    model.profile = open_planted();
    return &model;
}

tracekit_query random_query(struct model *of, unsigned round) {
    tracekit_query query = {.end_ns = UINT64_MAX, .threads = of->chosen_threads};
    if (!round)
        return query;
    /* Some ranges meet an event exactly. */
    uint64_t edges[2];
    for (size_t i = 0; i < TK_LENGTH(edges); i++)
        edges[i] = below(2) ? below(of->end) : of->moments.items[below(of->moments.count)].end;
    query.begin_ns = TK_MIN(TK_MIN(edges[0], edges[1]), of->end - 1);
    query.end_ns = below(4) ? TK_MAX(edges[0], edges[1]) : query.begin_ns + below(100);
    query.end_ns = TK_MAX(query.end_ns, query.begin_ns + 1);
    for (uint32_t id = 1; round % 2 && id <= THREADS; id++)
        if (below(2))
            of->chosen_threads[query.thread_count++] = id;
    return query;
}

bool has_thread(const tracekit_query *query, uint32_t thread) {
    for (size_t i = 0; i < query->thread_count; i++)
        if (query->threads[i] == thread)
            return true;
    return !query->thread_count;
}

bool has_time(const tracekit_query *query, uint64_t time) {
    return time >= query->begin_ns && time < query->end_ns;
}

uint64_t overlap(const tracekit_query *query, uint64_t begin, uint64_t end) {
    begin = TK_MAX(begin, query->begin_ns);
    end = TK_MIN(end, query->end_ns);
    return end > begin ? end - begin : 0;
}

bool has_call(const tracekit_query *query, const struct call *call) {
    return call->ended && has_thread(query, call->last_thread) && has_time(query, call->end - 1);
}

void expect_equal(uint64_t actual, uint64_t expected, const char *what, const char *file,
                  int line) {
    if (actual != expected)
        ck_abort_msg("%s:%d: %s is %" PRIu64 ", not %" PRIu64, file, line, what, actual, expected);
}
