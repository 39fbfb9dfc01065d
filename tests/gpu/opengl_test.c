/* The OpenGL adapter on a simulated context, whose results come late. */
#include "base/array.h"
#include "base/os.h"
#include "results.h"

#include <stdio.h>
#include <tracekit/opengl.h>
#include <unistd.h>

#define REQUIRE(rule) ((rule) ? (void)0 : ck_abort_msg("invalid use of OpenGL: %s", #rule))

static struct context {
    const char *version, *extensions, *suffix;
    int bits;
    uint64_t first_ticks;
    bool cannot_tell_time;
    bool catch_up; /* the next query runs no sooner than it is issued */

    uint64_t time; /* up to which the GPU has work */
    uint64_t issued, finished, calls;
    struct {
        uint64_t ticks, number;
    } queries[1 << 18];
    uint32_t query_count, deleted;
    int disjoint, query_buffer, groups;
    char labels[256];
} * context;

static tracekit_gl *gl;
static tracekit_gpu_list *list;

static uint64_t ticks_at(uint64_t ns) {
    return (ns + context->first_ticks) & UINT64_MAX >> (64 - context->bits);
}

static const char *get_string(unsigned name) {
    return name == 0x1F02 ? context->version : name == 0x1F03 ? context->extensions : "Simulated";
}

static const char *get_extension(unsigned name, unsigned index) {
    REQUIRE(name == 0x1F03 && index == 0);
    return context->extensions;
}

static void get_integer(unsigned name, int *value) {
    context->calls++;
    REQUIRE(name == 0x821D || name == (*context->suffix ? 0x8FBB : 0x9193));
    *value = name == 0x821D ? 1 : name == 0x8FBB ? context->disjoint : context->query_buffer;
    context->disjoint = name == 0x8FBB ? 0 : context->disjoint;
}

static void get_time(unsigned name, uint64_t *value) {
    context->calls++;
    REQUIRE(name == 0x8E28);
    *value = context->cannot_tell_time ? 0 : ticks_at(tk_monotonic_ns());
}

static void generate(int count, uint32_t *queries) {
    REQUIRE(context->query_count + count < TK_LENGTH(context->queries));
    while (count--)
        *queries++ = ++context->query_count;
}

static void delete_queries(int count, const uint32_t *queries) {
    (void)queries;
    context->deleted += (uint32_t)count;
}

static void count(uint32_t query, unsigned target) {
    context->calls++;
    REQUIRE(query && query <= context->query_count && target == 0x8E28);
    if (context->catch_up)
        context->time = TK_MAX(context->time, tk_monotonic_ns() + 20 * US);
    context->catch_up = false;
    context->queries[query].ticks = ticks_at(context->time);
    context->queries[query].number = ++context->issued;
}

static void get_bits(unsigned target, unsigned name, int *value) {
    REQUIRE(target == 0x8E28 && name == 0x8864);
    *value = context->bits;
}

static void get_result(uint32_t query, unsigned name, uint64_t *value) {
    bool available = context->queries[query].number <= context->finished;
    bool would_stall = name == 0x8866 && !available;
    REQUIRE(context->queries[query].number && !context->query_buffer && !would_stall);
    *value = name == 0x8866 ? context->queries[query].ticks : available;
}

static void bind_buffer(unsigned target, unsigned buffer) {
    REQUIRE(target == 0x9192);
    context->query_buffer = (int)buffer;
}

static void push_group(unsigned source, unsigned id, int length, const char *text) {
    REQUIRE(source == 0x824A && id == 0 && length < 0 && context->groups++ < 63);
    size_t used = strlen(context->labels);
    snprintf(context->labels + used, sizeof context->labels - used, "%s;", text);
}

static void pop_group(void) {
    REQUIRE(context->groups-- > 0);
}

/* As real loaders may, it has something for every name. */
static tracekit_gl_function find(const char *name) {
#define ENTRY(name, suffixed, function) \
    { name, suffixed, (tracekit_gl_function)(function) }
    static const struct {
        const char *name;
        bool suffixed;
        tracekit_gl_function function;
    } entries[] = {ENTRY("glGetString", false, get_string),
                   ENTRY("glGetStringi", false, get_extension),
                   ENTRY("glGetIntegerv", false, get_integer),
                   ENTRY("glGetInteger64v", false, get_time),
                   ENTRY("glGenQueries", true, generate),
                   ENTRY("glDeleteQueries", true, delete_queries),
                   ENTRY("glQueryCounter", true, count),
                   ENTRY("glGetQueryiv", true, get_bits),
                   ENTRY("glGetQueryObjectui64v", true, get_result),
                   ENTRY("glBindBuffer", false, bind_buffer),
                   ENTRY("glPushDebugGroup", false, push_group),
                   ENTRY("glPopDebugGroup", false, pop_group)};
    for (size_t i = 0; i < TK_LENGTH(entries); i++) {
        char whole[64];
        snprintf(whole, sizeof whole, "%s%s", entries[i].name,
                 entries[i].suffixed ? context->suffix : "");
        if (strcmp(whole, name) == 0)
            return entries[i].function;
    }
    return abort;
}

static void make_context(bool es) {
    context = calloc(1, sizeof *context);
    context->version = es ? "OpenGL ES 3.0 Simulated" : "4.6 (Core Profile)";
    context->extensions = es ? "GL_EXT_disjoint_timer_query" : "GL_other";
    context->suffix = es ? "EXT" : "";
    context->bits = 64;
}

static tracekit_gl *create(bool always, tracekit_error *error) {
    gl = tracekit_gl_create(
        &(tracekit_gl_options){sizeof(tracekit_gl_options), find, "gl", 0, 0, always}, error);
    list = tracekit_gl_list(gl);
    return gl;
}

static void finish_gpu(void) {
    while (tk_monotonic_ns() < context->time)
        usleep(100);
    context->finished = context->issued;
}

static const tracekit_gpu_queue_summary *finish(void) {
    finish_gpu();
    tracekit_gl_destroy(gl);
    ck_assert_uint_eq(context->deleted, context->query_count);
    ck_assert_int_eq(context->groups, 0);
    stop_and_read();
    return queue_named("gl");
}

/* Returns when it starts. */
static uint64_t pass(int number, uint64_t ns) {
    context->catch_up = true;
    TRACEKIT_GPU_SCOPE(list, "pass %d", number);
    TRACEKIT_GPU_DRAWS(list, 2, 10);
    context->time += ns;
    return context->time - ns;
}

START_TEST(late_results_are_placed_right_across_a_wrap) {
    enum { FRAMES = 30 };
    make_context(_i > 0);
    context->bits = 30;
    context->cannot_tell_time = _i == 2;
    start_recording();
    context->first_ticks = 0 - tk_monotonic_ns() - 10 * MS;
    ck_assert(create(false, NULL));
    uint64_t began = 0;
    for (int frame = 0; frame < FRAMES; frame++) {
        began = pass(frame, MS);
        tracekit_gl_frame(gl);
        if (frame % 3 == 1)
            finish_gpu();
    }
    const tracekit_gpu_queue_summary *queue = finish();
    assert_row(queue, "pass %d", FRAMES, FRAMES * MS);
    ck_assert_uint_eq(count_faults(queue), 0);
    ck_assert_uint_eq(queue->frames.count, FRAMES);
    ck_assert_double_eq(queue->draws.min, 2);
    const tracekit_gpu_span *last =
        kept(tracekit_get_gpu_span(profile, queue->info.id, began + MS / 2 - start_ns, 0, NULL));
    ck_assert_str_eq(last->name, "pass 29");
    ck_assert_uint_eq(context->query_count, 256);
}

/* Sound edges travel in runs and bad ones alone, and the two must make one nest. */
START_TEST(a_drivers_bad_timestamps_are_repaired_among_its_good_ones) {
    make_context(false);
    start_recording();
    create(false, NULL);
    uint64_t base = tk_monotonic_ns();
    static const struct {
        const char *name; /* NULL for an end */
        uint64_t us;
    } edges[] = {{"outer", 10}, {"a", 20},  {NULL, 30},  {"b", 40},  {"early", 35},
                 {NULL, 50},    {"c", 60},  {NULL, 70},  {NULL, 80}, {"negative", 90},
                 {NULL, 85},    {"d", 100}, {NULL, 110}, {NULL, 120}};
    for (size_t i = 0; i < TK_LENGTH(edges); i++) {
        context->time = base + edges[i].us * US;
        if (edges[i].name)
            TRACEKIT_GPU_BEGIN(list, edges[i].name);
        else
            TRACEKIT_GPU_END(list);
    }
    const tracekit_gpu_queue_summary *queue = finish();
    ck_assert_str_eq(lane_text("gl"), "outer(a b(early c) negative d)");
    ck_assert_uint_eq(count_faults(queue), 2);
    ck_assert_uint_eq(queue->faults[TRACEKIT_GPU_INTERLEAVED].largest_ns, 5 * US);
    ck_assert_uint_eq(row_named(queue, "b")->self_ns, 20 * US);
}

START_TEST(a_frame_too_long_for_one_run_keeps_its_nesting_and_scopes) {
    make_context(false);
    start_recording();
    create(false, NULL);
    context->time = tk_monotonic_ns();
    TRACEKIT_GPU_BEGIN(list, "frame");
    for (int i = 0; i < 1000; i++) {
        TRACEKIT_SCOPE(i == 777 ? "the long one" : "another");
        TRACEKIT_GPU_SCOPE(list, "%s %d", "a name with some length to it", i);
        usleep(i == 777);
        TRACEKIT_GPU_SCOPE(list, "inner");
        context->time += i == 777 ? 500 : 100;
    }
    TRACEKIT_GPU_END(list);
    const tracekit_gpu_queue_summary *queue = finish();
    ck_assert_uint_eq(queue->tree->count, 3);
    ck_assert_uint_eq(queue->tree->nodes[2].self.count, 1000);
    ck_assert_uint_eq(queue->tree->nodes[2].self.weight, queue->busy_ns);
    ck_assert_str_eq(row_named(queue, "%s %d")->longest, "a name with some length to it 777");
    ck_assert_str_eq(row_named(queue, "inner")->cpu_scope, "the long one");
}

START_TEST(a_disjoint_event_discards_what_was_pending) {
    make_context(true);
    start_recording();
    create(false, NULL);
    for (int frame = 0; frame < 3; frame++) {
        pass(frame, MS);
        context->disjoint = frame == 1;
        context->first_ticks += context->disjoint * 1000 * MS;
        finish_gpu();
        tracekit_gl_frame(gl);
    }
    ck_assert_uint_eq(finish()->faults[TRACEKIT_GPU_UNTIMED].count, 2);
    ck_assert_str_eq(lane_text("gl"), "pass 0 pass 2");
}

START_TEST(a_bound_query_buffer_is_left_alone) {
    make_context(false);
    start_recording();
    create(false, NULL);
    context->query_buffer = 7;
    pass(0, MS);
    assert_row(finish(), "pass %d", 1, MS);
    ck_assert_int_eq(context->query_buffer, 7);
    ck_assert_str_eq(context->labels, "pass 0;");
}

START_TEST(a_gpu_that_never_answers_costs_bounded_memory) {
    enum { PASSES = 120000 };
    make_context(false);
    start_recording();
    create(false, NULL);
    for (int i = 0; i < PASSES; i++) {
        pass(i, 0);
        if (i % 1000 == 0)
            tracekit_gl_frame(gl);
    }
    const tracekit_gpu_queue_summary *queue = finish();
    ck_assert_uint_lt(queue->rows[0].calls.count, PASSES);
    ck_assert_uint_eq(queue->rows[0].calls.count + queue->faults[TRACEKIT_GPU_UNTIMED].count,
                      PASSES);
}

START_TEST(deep_nesting_does_not_overflow_the_stack_of_debug_groups) {
    make_context(false);
    start_recording();
    create(false, NULL);
    context->time = tk_monotonic_ns();
    for (int i = 0; i < 100; i++)
        TRACEKIT_GPU_BEGIN(list, "deep");
    for (int i = 0; i < 100; i++)
        TRACEKIT_GPU_END(list);
    ck_assert_uint_eq(finish()->rows[0].calls.count, 100);
}

START_TEST(a_lost_end_is_made_good_at_the_second_frame) {
    make_context(false);
    start_recording();
    create(false, NULL);
    context->time = tk_monotonic_ns();
    TRACEKIT_GPU_BEGIN(list, "unended");
    for (int frame = 0; frame < 3; frame++) {
        pass(frame, 100 * US);
        tracekit_gl_frame(gl);
    }
    ck_assert_uint_eq(finish()->faults[TRACEKIT_GPU_MISMATCHED].count, 1);
    ck_assert_str_eq(lane_text("gl"), "unended(pass 0 pass 1) pass 2");
}

START_TEST(only_what_is_issued_while_recording_is_shown) {
    make_context(false);
    create(_i, NULL);
    context->calls = 0;
    pass(0, US);
    tracekit_gl_frame(gl);
    ck_assert(_i || !context->calls);
    TRACEKIT_GPU_BEGIN(list, "before the start");
    start_recording();
    pass(1, US);
    TRACEKIT_GPU_END(list);
    tracekit_pause();
    pass(2, US);
    tracekit_gl_frame(gl);
    tracekit_resume();
    pass(3, US);
    ck_assert_uint_eq(count_faults(finish()), 0);
    ck_assert_str_eq(lane_text("gl"), "pass 1 pass 3");
    ck_assert_str_eq(context->labels,
                     _i ? "pass 0;before the start;pass 1;pass 2;pass 3;" : "pass 1;pass 3;");
}

START_TEST(what_an_earlier_recording_left_pending_is_not_in_the_next) {
    make_context(false);
    create(false, NULL);
    start_recording();
    pass(0, US);
    tracekit_gl_frame(gl);
    pass(1, US);
    tracekit_stop();
    start_recording();
    pass(2, US);
    ck_assert_uint_eq(count_faults(finish()), 0);
    ck_assert_str_eq(lane_text("gl"), "pass 2");
}

START_TEST(a_context_without_timestamps_is_refused_with_the_reason) {
    make_context(_i % 2);
    context->bits = _i < 2 ? 0 : 64;
    if (_i >= 2) {
        context->version = _i % 2 ? "OpenGL ES 2.0" : "2.1";
        context->extensions = "GL_ARB_timer_query_not GL_EXT_timer_query";
    }
    tracekit_error error;
    ck_assert_ptr_null(create(false, &error));
    assert_contains(error.message, "no timestamp queries");
    TRACEKIT_GPU_SCOPE(list, "allowed");
    tracekit_gl_frame(gl);
    context->version = NULL;
    ck_assert_ptr_null(create(false, &error));
    assert_contains(error.message, "no OpenGL context is current");
}

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_drivers_bad_timestamps_are_repaired_among_its_good_ones);
    tcase_add_test(tests, a_frame_too_long_for_one_run_keeps_its_nesting_and_scopes);
    tcase_add_loop_test(tests, late_results_are_placed_right_across_a_wrap, 0, 3);
    tcase_add_loop_test(tests, only_what_is_issued_while_recording_is_shown, 0, 2);
    tcase_add_loop_test(tests, a_context_without_timestamps_is_refused_with_the_reason, 0, 4);
    tcase_add_test(tests, a_disjoint_event_discards_what_was_pending);
    tcase_add_test(tests, a_bound_query_buffer_is_left_alone);
    tcase_add_test(tests, a_gpu_that_never_answers_costs_bounded_memory);
    tcase_add_test(tests, deep_nesting_does_not_overflow_the_stack_of_debug_groups);
    tcase_add_test(tests, a_lost_end_is_made_good_at_the_second_frame);
    tcase_add_test(tests, what_an_earlier_recording_left_pending_is_not_in_the_next);
}
