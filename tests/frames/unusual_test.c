/* Fibers, pauses, stalls, named breadcrumbs, nonsense, and the overlay's life cycle. */
#include "format/gpu_records.h"
#include "format/sample_records.h"
#include "simple_run.h"
#include "synth.h"
#include "testing.h"

#include <sys/wait.h>
#include <tracekit/analysis.h>
#include <unistd.h>

#define MS UINT64_C(1000000)
#define RECORD(thread, time, ...) \
    synth_record(synth, thread, time, &(struct tk_record){__VA_ARGS__})

enum { MAIN = 1, WORKER, FRAME = 1, WORK, WAIT, CASCADE, FRAMES = 40, SLOW_FRAME = 20 };

static struct synth *synth;
static tracekit_profile *profile;
static const tracekit_hitches *found;
static tracekit_error error;

static void begin_run(void) {
    static const char queue[] = "graphics\0gpu";
    synth = synth_open("run.tracekit");
    synth_thread(synth, "main");
    synth_thread(synth, "worker");
    const char *const names[] = {"frame", "work", "wait", "cascade %u"};
    for (size_t i = 0; i < TK_LENGTH(names); i++)
        synth_site(synth, names[i], "");
    synth_define(synth, &(struct tk_record){.kind = TK_RECORD_GPU_QUEUE,
                                            TK_FIELDS(1, 0, 0, 0),
                                            .text = queue,
                                            .text_size = sizeof queue});
    RECORD(MAIN, 0, .kind = TK_RECORD_FRAME, TK_FIELDS(FRAME, 0));
}

static void find_hitches(uint64_t end) {
    synth_close(synth, end);
    profile = tracekit_profile_open("run.tracekit", &error);
    found = profile ? tracekit_get_hitches(profile, NULL, NULL, &error) : NULL;
    ck_assert_msg(found, "%s", error.message);
}

/* Frames of 10 ms and one of 50, each filled by a function. */
static void play(void (*fill)(uint64_t begin, uint64_t end, bool slow)) {
    begin_run();
    uint64_t time = 0;
    for (uint64_t frame = 1; frame <= FRAMES; frame++) {
        uint64_t end = time + (frame == SLOW_FRAME ? 50 : 10) * MS;
        fill(time, end, frame == SLOW_FRAME);
        RECORD(MAIN, end, .kind = TK_RECORD_FRAME, TK_FIELDS(FRAME, frame));
        synth_cut(synth, time = end);
    }
    find_hitches(time + 1);
}

static const tracekit_cause *only_cause(void) {
    ck_assert(found->count == 1 && found->hitches->frame == SLOW_FRAME);
    ck_assert_msg(found->hitches->cause_count == 1, "%s", found->hitches->sentence);
    return found->hitches->causes;
}

static void wait_for(uint64_t begin, uint64_t end) {
    synth_begin(synth, MAIN, begin, WAIT);
    synth_end(synth, MAIN, end);
}

/* The scope starts on the main thread, is suspended for a millisecond, and ends on the worker. */
static void migrate(uint64_t begin, uint64_t end, bool slow) {
    (void)slow;
    synth_fiber_enter(synth, MAIN, begin, 7, "job");
    synth_begin(synth, MAIN, begin, WORK);
    synth_fiber_leave(synth, MAIN, begin + MS);
    synth_fiber_enter(synth, WORKER, begin + 2 * MS, 7, "job");
    synth_end(synth, WORKER, end - MS);
    synth_fiber_leave(synth, WORKER, end - MS);
    wait_for(begin + MS, end - MS / 2);
}

START_TEST(a_fibers_scope_is_one_call_without_its_suspended_time) {
    play(migrate);
    ck_assert(only_cause()->thread == WORKER && only_cause()->extra_ns == 40 * MS);
    const tracekit_frame_statistics *statistics =
        tracekit_get_frame_statistics(profile, NULL, NULL, &error);
    const tracekit_frame_row *work = &statistics->rows[1];
    ck_assert_str_eq(work->name, "work");
    ck_assert(work->per_call.count == FRAMES && work->per_call.min == 8e6 &&
              work->per_frame.max == 48e6);
    tracekit_release(statistics);
}

static uint64_t sample_ns;

/* One sample for each `sample_ns`, all in a helper that is inlined into "solve". */
static void sample_inlined_code(uint64_t begin, uint64_t end, bool slow) {
    static uint64_t frame;
    if (!begin) {
        struct tk_definition out;
        const struct tk_symbol_level levels[] = {{"dot", "math.h", 2, 1}, {"solve", "a.c", 2, 1}};
        frame = synth_function(synth, "other") + 1;
        synth_define(synth, tk_encode_symbol(&out, &(struct tk_symbol){frame, 2, levels}));
    }
    synth_begin(synth, MAIN, begin, WORK);
    for (uint64_t time = begin + sample_ns; slow && time < end; time += sample_ns)
        RECORD(MAIN, time, .kind = TK_RECORD_SAMPLE, TK_FIELDS(sample_ns), .frames = &frame,
               .frame_count = 1);
    synth_end(synth, MAIN, end - 1);
}

START_TEST(an_inlined_function_is_blamed_only_on_several_samples) {
    sample_ns = _i ? MS : 20 * MS;
    play(sample_inlined_code);
    ck_assert_str_eq(only_cause()->function, _i ? "dot" : "solve");
}

START_TEST(frame_statistics_charge_inlined_code_to_the_function_around_it) {
    sample_ns = MS;
    play(sample_inlined_code);
    const char *rows = run_ok(TRACEKIT_COMMAND " frames run.tracekit --functions --csv");
    assert_contains(rows, "\nfunction,solve,");
    ck_assert(!strstr(rows, "dot"));
}

/* The slow frame is preempted for 19 ms. Its other 21 extra are too few to be sure of a sample. */
static void sample_rarely(uint64_t begin, uint64_t end, bool slow) {
    static uint64_t frame;
    frame = begin ? frame : synth_function(synth, "solve");
    RECORD(MAIN, begin, .kind = TK_RECORD_SWITCH, TK_FIELDS(TK_SWITCH_IN));
    synth_begin(synth, MAIN, begin, WORK);
    RECORD(MAIN, begin + MS, .kind = TK_RECORD_SAMPLE, TK_FIELDS(10 * MS), .frames = &frame,
           .frame_count = 1);
    if (slow) {
        RECORD(MAIN, begin + 2 * MS, .kind = TK_RECORD_SWITCH, TK_FIELDS(TK_SWITCH_PREEMPTED));
        RECORD(MAIN, begin + 21 * MS, .kind = TK_RECORD_SWITCH, TK_FIELDS(TK_SWITCH_IN));
    }
    synth_end(synth, MAIN, end - 1);
}

START_TEST(time_known_to_be_preempted_is_not_expected_to_have_samples) {
    play(sample_rarely);
    ck_assert(only_cause()->kind == TRACEKIT_CAUSE_WORK && only_cause()->preempted_ns == 19 * MS);
}

/* Frame 20 is five typical frames long, and ends in a wait that is longer than usual. */
START_TEST(only_frames_of_one_length_can_miss_a_refresh) {
    begin_run();
    uint64_t time = 0;
    for (uint64_t frame = 1; frame <= FRAMES; frame++) {
        bool slow = frame == SLOW_FRAME;
        uint64_t usual = _i ? 9 + frame % 3 : 10, end = time + (slow ? 50 : usual) * MS;
        uint64_t rest = end - (slow ? 8 : 1) * MS;
        synth_begin(synth, MAIN, time, WORK);
        synth_end(synth, MAIN, rest);
        wait_for(rest, end - 1);
        RECORD(MAIN, end, .kind = TK_RECORD_FRAME, TK_FIELDS(FRAME, frame));
        synth_cut(synth, time = end);
    }
    find_hitches(time + 1);
    ck_assert_uint_eq(found->count, 1);
    ck_assert_uint_eq(found->hitches->paced_ns, _i ? 0 : 7 * MS);
}

static void pause_in_it(uint64_t begin, uint64_t end, bool slow) {
    if (slow) {
        RECORD(MAIN, begin + MS, .kind = TK_RECORD_PAUSE, TK_FIELDS(1));
        RECORD(MAIN, end - MS, .kind = TK_RECORD_PAUSE, TK_FIELDS(0));
    }
}

START_TEST(a_pause_is_not_a_hitch) {
    play(pause_in_it);
    ck_assert(found->total == 0 && found->frames == FRAMES - 1);
}

static void do_nothing(uint64_t begin, uint64_t end, bool slow) {
    (void)begin, (void)end, (void)slow;
}

START_TEST(marks_alone_give_a_hitch_outside_any_scope) {
    play(do_nothing);
    ck_assert_str_eq(only_cause()->text, "code outside any scope on main took 40.0 ms longer");
}

static void stall(uint64_t begin, uint64_t end, bool slow) {
    synth_begin(synth, MAIN, begin, WORK);
    if (slow)
        RECORD(MAIN, end - MS, .kind = TK_RECORD_STALL, TK_FIELDS(40 * MS));
    synth_end(synth, MAIN, end);
}

START_TEST(the_profiler_owns_up_to_its_stalls) {
    play(stall);
    ck_assert_int_eq(only_cause()->kind, TRACEKIT_CAUSE_PROFILER);
}

static void draw_cascades(uint64_t begin, uint64_t end, bool slow) {
    (void)slow;
    const uint64_t edges[] = {begin, begin + MS, end - 2 * MS, end - MS};
    for (char cascade = 0; cascade < 3; cascade++) {
        uint64_t from = edges[(int)cascade], until = edges[cascade + 1];
        RECORD(WORKER, until, .kind = TK_RECORD_GPU_BREADCRUMB,
               .time = SYNTH_START_MONOTONIC + from,
               TK_FIELDS(1, SYNTH_START_MONOTONIC + from, until - from, CASCADE, from),
               .text = &cascade, .text_size = 1);
    }
    wait_for(begin, end - MS / 2);
}

START_TEST(a_slow_breadcrumb_is_named_with_its_arguments) {
    play(draw_cascades);
    ck_assert_str_eq(only_cause()->scope, "cascade %u");
    ck_assert_str_eq(only_cause()->text, "\"cascade 1\" on GPU queue graphics took 40.0 ms longer");
}

static uint64_t random_state;

static uint64_t wild_value(void) {
    const uint64_t values[] = {0,
                               1,
                               2,
                               3,
                               9999,
                               5 * MS,
                               SYNTH_START_MONOTONIC + random_below(&random_state, 400 * MS),
                               UINT32_MAX,
                               INT64_MAX,
                               UINT64_MAX};
    return values[random_below(&random_state, TK_LENGTH(values))];
}

static void write_nonsense(uint64_t begin, uint64_t end, bool slow) {
    static const enum tk_topic topics[] = {TK_TOPIC_COUNTERS, TK_TOPIC_FAULTS, TK_TOPIC_SAMPLES,
                                           TK_TOPIC_SWITCHES, TK_TOPIC_MEMORY, TK_TOPIC_LOCKS,
                                           TK_TOPIC_GPU};
    synth_begin(synth, WORKER, begin, slow ? 9999 : WORK);
    for (uint64_t time = begin; time < end; time += MS / 2) {
        uint64_t fields[6], stack[] = {wild_value(), wild_value()};
        for (size_t i = 0; i < TK_LENGTH(fields); i++)
            fields[i] = wild_value();
        uint64_t topic = topics[random_below(&random_state, TK_LENGTH(topics))];
        RECORD(MAIN + (uint32_t)random_below(&random_state, 2), time,
               .kind = (uint8_t)TK_KIND(topic, random_below(&random_state, 3)), .fields = fields,
               .field_count = TK_LENGTH(fields), .frames = stack, .frame_count = 2);
    }
    synth_end(synth, WORKER, end);
    struct tk_frame_history history = {FRAME,        wild_value(), wild_value(), wild_value(),
                                       wild_value(), wild_value(), wild_value()};
    synth_define(synth, tk_encode_frame_history(&(struct tk_definition){0}, &history));
}

START_TEST(nonsense_in_records_spoils_no_frame) {
    random_state = (uint64_t)_i + 1;
    play(write_nonsense);
    ck_assert(found->count == 1 && found->hitches->duration_ns == 50 * MS);
    tracekit_run runs[] = {{profile, NULL, NULL}, {profile, NULL, NULL}};
    const tracekit_comparison *comparison = tracekit_compare(runs, 2, runs, 2, NULL, &error);
    const void *results[] = {
        comparison, tracekit_get_frame_times(profile, NULL, &error),
        tracekit_get_frame_hierarchy(profile, NULL, NULL, &error),
        tracekit_get_frame_statistics(profile, NULL,
                                      &(tracekit_statistics_options){.functions = true}, &error)};
    ck_assert_msg(comparison && !comparison->regressed, "%s", error.message);
    for (size_t i = 0; i < TK_LENGTH(results); i++) {
        ck_assert_msg(results[i], "%s", error.message);
        tracekit_release(results[i]);
    }
}

static double two_hitches(size_t frame) {
    return frame == 30 || frame == 60 ? 45 : 10;
}

START_TEST(an_overlay_keeps_updating_and_closes_at_once_also_in_a_forked_child) {
    write_simple_run("run.tracekit", &(struct simple_run){.frames = 100, .length_ms = two_hitches});
    profile = tracekit_profile_open("run.tracekit", &error);
    tracekit_overlay *overlay =
        tracekit_overlay_open(profile, &(tracekit_overlay_options){50, MS, "frame"}, &error);
    const tracekit_overlay_view *view;
    while (!(view = tracekit_overlay_read(overlay)) || view->update < 3)
        usleep(1000);
    ck_assert(view->frames->first_frame == 51 && view->scopes->rows[0].total_ns == 535 * MS);
    tracekit_overlay_close(overlay);

    overlay = tracekit_overlay_open(
        profile, &(tracekit_overlay_options){.interval_ns = 3600000 * MS}, &error);
    while (!tracekit_overlay_read(overlay))
        usleep(1000);
    pid_t child = fork();
    tracekit_overlay_close(overlay);
    if (!child)
        _exit(0);
    int status;
    ck_assert(waitpid(child, &status, 0) == child && status == 0);
}

static void release_all(void) {
    tracekit_release(found);
    tracekit_profile_close(profile);
}

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, NULL, release_all);
    tcase_add_test(tests, a_fibers_scope_is_one_call_without_its_suspended_time);
    tcase_add_loop_test(tests, an_inlined_function_is_blamed_only_on_several_samples, 0, 2);
    tcase_add_test(tests, frame_statistics_charge_inlined_code_to_the_function_around_it);
    tcase_add_test(tests, time_known_to_be_preempted_is_not_expected_to_have_samples);
    tcase_add_loop_test(tests, only_frames_of_one_length_can_miss_a_refresh, 0, 2);
    tcase_add_test(tests, a_pause_is_not_a_hitch);
    tcase_add_test(tests, marks_alone_give_a_hitch_outside_any_scope);
    tcase_add_test(tests, the_profiler_owns_up_to_its_stalls);
    tcase_add_test(tests, a_slow_breadcrumb_is_named_with_its_arguments);
    tcase_add_loop_test(tests, nonsense_in_records_spoils_no_frame, 0, 30);
    tcase_add_test(tests, an_overlay_keeps_updating_and_closes_at_once_also_in_a_forked_child);
}
