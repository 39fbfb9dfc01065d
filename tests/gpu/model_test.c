/* The low-level interface and the analysis, with planted times. */
#include "base/os.h"
#include "results.h"

#include <unistd.h>

static tracekit_gpu_queue *queue;
static uint64_t base;

static tracekit_gpu_queue *make_queue(const char *name, tracekit_gpu_queue_type type,
                                      uint32_t gpu_index) {
    const tracekit_gpu_queue_options options = {sizeof options, name,     type, 1,
                                                gpu_index,      "Planted"};
    return tracekit_gpu_create_queue(&options);
}

/* Times are microseconds from `base`; 20 ms of them are in the past once this returns. */
static void start(void) {
    queue = make_queue("main", TRACEKIT_GPU_GRAPHICS, 0);
    start_recording();
    base = tk_monotonic_ns();
    usleep(20000);
}

static const tracekit_gpu_queue_summary *finish(void) {
    tracekit_gpu_destroy_queue(queue);
    stop_and_read();
    return queue_named("main");
}

static uint64_t at(uint64_t microseconds) {
    return base + microseconds * US;
}

static void begin(const char *text, uint64_t time) {
    tracekit_gpu_name name;
    TRACEKIT_GPU_NAME(&name, text);
    tracekit_gpu_begin(queue, &name, time);
}

static void span(const char *text, uint64_t from, uint64_t to) {
    begin(text, at(from));
    tracekit_gpu_end(queue, at(to));
}

static void work(tracekit_gpu_queue *on, uint64_t submitted, uint64_t from, uint64_t to) {
    tracekit_gpu_begin_work(on, at(from), at(submitted));
    tracekit_gpu_end_work(on, at(to));
}

START_TEST(statistics_go_by_the_site_and_the_timeline_by_the_instance) {
    start();
    begin("100% plain %d", at(100));
    for (int i = 0; i < 3; i++) {
        TRACEKIT_SCOPE("recording shadows");
        usleep(10);
        tracekit_gpu_name name;
        TRACEKIT_GPU_NAME(&name, "Shadow cascade %d", i);
        usleep(10);
        tracekit_gpu_begin(queue, &name, at(200 + 100 * i));
        tracekit_gpu_end(queue, at(210 + 110 * i));
    }
    tracekit_gpu_end(queue, at(1100));
    const tracekit_gpu_queue_summary *main = finish();
    ck_assert_str_eq(lane_text("main"),
                     "100% plain %d(Shadow cascade 0 Shadow cascade 1 Shadow cascade 2)");
    const tracekit_gpu_row *row = row_named(main, "Shadow cascade %d");
    ck_assert_uint_eq(row->total_ns, 60 * US);
    ck_assert_str_eq(row->longest, "Shadow cascade 2");
    ck_assert_uint_eq(main->rows[0].self_ns, 940 * US);
    ck_assert_uint_eq(main->tree->nodes[1].depth, 1);
    ck_assert_uint_eq(main->tree->nodes[1].self.count, 3);

    const tracekit_gpu_span *found = kept(tracekit_get_gpu_span(
        profile, main->info.id, at(305) - start_ns, TRACEKIT_INNERMOST, NULL));
    ck_assert_str_eq(found->name, "Shadow cascade 1");
    ck_assert_str_eq(found->cpu_scope, "recording shadows");
    found = kept(tracekit_get_gpu_span(profile, main->info.id, at(305) - start_ns, 2, NULL));
    ck_assert(!found->found);
    tracekit_error error;
    ck_assert_ptr_null(tracekit_get_gpu_span(profile, 999, 0, 0, &error));
    assert_contains(error.message, "no GPU queue");
}

START_TEST(each_kind_of_bad_timestamp_is_repaired_and_counted) {
    start();
    span("a", 100, 200);
    span("interleaved", 170, 300);
    span("reversed", 210, 250);
    span("negative", 400, 380);
    begin("parent", at(500));
    span("child", 510, 640);
    tracekit_gpu_end(queue, at(600));
    tracekit_gpu_end(queue, at(700));
    begin("missing", 0);
    span("orphan", 710, 720);
    tracekit_gpu_end(queue, at(730));
    span("future", 800, 3600000000);
    span("last", 900, 1000);
    const tracekit_gpu_queue_summary *main = finish();
    const uint64_t expected[][2] = {[TRACEKIT_GPU_INTERLEAVED] = {2, 40 * US},
                                    [TRACEKIT_GPU_REVERSED] = {1, 90 * US},
                                    [TRACEKIT_GPU_MISMATCHED] = {1, 0},
                                    [TRACEKIT_GPU_NEGATIVE] = {1, 20 * US},
                                    [TRACEKIT_GPU_UNTIMED] = {2, 0}};
    for (int kind = 0; kind < TRACEKIT_GPU_FAULT_KINDS; kind++) {
        ck_assert_uint_eq(main->faults[kind].count, expected[kind][0]);
        ck_assert_uint_eq(main->faults[kind].largest_ns, expected[kind][1]);
    }
    ck_assert_str_eq(lane_text("main"),
                     "a interleaved reversed negative parent(child) orphan last");
    ck_assert_uint_eq(main->busy_ns, (200 + 140 + 10 + 100) * US);
    assert_contains(gpu->warnings[0], "\"interleaved\" overlaps the span reported before it by 30");
    assert_contains(run_ok(TRACEKIT_COMMAND " gpu " PROFILE), "1 span: negative length");
}

START_TEST(warnings_are_capped_and_counts_are_not) {
    start();
    for (int i = 0; i < 500; i++)
        span("backwards", 10 * i + 5, 10 * i + 1);
    ck_assert_uint_eq(finish()->faults[TRACEKIT_GPU_NEGATIVE].count, 500);
    ck_assert_uint_eq(gpu->warning_count, 10);
    ck_assert_uint_eq(gpu->more_warnings, 490);
}

START_TEST(a_lost_end_does_not_swallow_later_frames) {
    start();
    begin("unended", at(10));
    for (int frame = 0; frame < 4; frame++) {
        span("pass", 100 * frame + 20, 100 * frame + 50);
        tracekit_gpu_end_frame(queue, at(100 * frame + 100));
    }
    ck_assert_uint_eq(finish()->faults[TRACEKIT_GPU_MISMATCHED].count, 1);
    ck_assert_str_eq(lane_text("main"), "unended(pass pass) pass pass");
}

START_TEST(nesting_past_the_limit_is_counted_and_stays_matched) {
    start();
    for (int i = 0; i < 300; i++)
        begin("deep", at(1 + i));
    for (int i = 0; i < 300; i++)
        tracekit_gpu_end(queue, at(1000 + i));
    const tracekit_gpu_queue_summary *main = finish();
    ck_assert_uint_eq(main->rows[0].calls.count, 256);
    ck_assert_uint_eq(main->rows[0].total_ns, 1298 * US);
    ck_assert_uint_eq(count_faults(main), 44);
}

START_TEST(waits_are_laid_to_the_last_signal_that_they_needed) {
    start();
    tracekit_gpu_queue *compute = make_queue(NULL, TRACEKIT_GPU_COMPUTE, 0);
    tracekit_gpu_queue *copy = make_queue(NULL, TRACEKIT_GPU_COPY, 1);
    tracekit_gpu_wait(queue, at(1000), at(5050), (tracekit_gpu_fence[]){{1, 6}, {2, 0}}, 2);
    work(queue, 1000, 5050, 6000);
    tracekit_gpu_wait(queue, at(7000), at(8000), &(tracekit_gpu_fence){3, 0}, 1);
    work(queue, 7000, 8000, 10000);
    tracekit_gpu_signal(compute, at(2000), (tracekit_gpu_fence){1, 5});
    tracekit_gpu_signal(compute, at(5000), (tracekit_gpu_fence){1, 7});
    tracekit_gpu_signal(compute, at(5100), (tracekit_gpu_fence){1, 8});
    tracekit_gpu_signal(copy, at(500), (tracekit_gpu_fence){2, 0});
    tracekit_gpu_signal(copy, at(3000), (tracekit_gpu_fence){2, 0});
    work(copy, 0, 0, 3000);
    tracekit_gpu_destroy_queue(compute);
    tracekit_gpu_destroy_queue(copy);
    const tracekit_gpu_queue_summary *main = finish();
    ck_assert_uint_eq(main->busy_ns, 2950 * US);
    ck_assert_uint_eq(main->waiting_ns, 5050 * US);
    ck_assert_uint_eq(main->idle_ns, 2000 * US);
    ck_assert_double_eq(main->latency.max, 4050 * US);
    ck_assert_uint_eq(main->stall_count, 2);
    ck_assert_str_eq(main->stalls[0].name, "Compute 1");
    ck_assert_uint_eq(main->stalls[0].total_ns, 4000 * US);
    ck_assert_uint_eq(main->stalls[1].queue, 0);
    const tracekit_gpu_timeline *all = kept(tracekit_get_gpu_timeline(profile, NULL, NULL, NULL));
    ck_assert_uint_eq(all->link_count, 2);
    ck_assert_uint_eq(all->links[0].value, 7);
    ck_assert_uint_eq(all->links[1].from_queue, queue_named("GPU 1 Copy 1")->info.id);
    ck_assert_uint_eq(all->links[1].from_ns + start_ns, at(3000));
    ck_assert_uint_eq(all->links[1].stall_ns, 0);
}

START_TEST(work_and_breadcrumbs_nest_apart) {
    start();
    tracekit_gpu_begin_work(queue, at(100), 0);
    begin("across", at(150));
    tracekit_gpu_end_work(queue, at(200));
    tracekit_gpu_begin_work(queue, at(300), 0);
    tracekit_gpu_end(queue, at(350));
    tracekit_gpu_end_work(queue, at(400));
    const tracekit_gpu_queue_summary *main = finish();
    ck_assert_uint_eq(count_faults(main), 0);
    ck_assert_uint_eq(main->latency.count, 0);
    ck_assert_str_eq(lane_text("main: work"), "work work");
    ck_assert_str_eq(lane_text("main"), "across");
}

START_TEST(counts_are_summed_into_counters_for_each_of_the_queues_frames) {
    start();
    for (uint64_t frame = 1; frame <= 3; frame++) {
        work(queue, 0, 1000 * frame - 900, 1000 * frame - (frame == 2 ? 0 : 500));
        tracekit_gpu_count(queue, frame, 100);
        tracekit_gpu_count(queue, 10, 100 * frame);
        tracekit_gpu_end_frame(queue, at(1000 * frame));
    }
    ck_assert_double_eq(finish()->draws.mean, 12);
    ck_assert_str_eq(lane_text("main: frames"), "frame 1 frame 2 frame 3");
    ck_assert_uint_eq(gpu->frame_count, 3);
    ck_assert(!gpu->frames[0].gpu_bound && gpu->frames[1].gpu_bound && !gpu->frames[2].gpu_bound);
    const char *counters = run_ok(TRACEKIT_COMMAND " timeline " PROFILE " --csv");
    assert_contains(counters, "main draws");
    assert_contains(counters, "main primitives");
}

START_TEST(ends_stay_matched_across_a_start_and_a_pause) {
    queue = make_queue("main", TRACEKIT_GPU_GRAPHICS, 0);
    begin("before the start", tk_monotonic_ns());
    start_recording();
    base = tk_monotonic_ns();
    begin("open", at(100));
    tracekit_pause();
    begin("paused", at(200));
    tracekit_resume();
    span("inner", 300, 400);
    for (int i = 0; i < 3; i++)
        tracekit_gpu_end(queue, at(500 + i));
    usleep(1000);
    ck_assert_uint_eq(count_faults(finish()), 0);
    ck_assert_str_eq(lane_text("main"), "open(inner)");
}

START_TEST(a_pause_is_not_idle_time) {
    start();
    work(queue, 0, 0, 1000);
    tracekit_pause();
    uint64_t paused = tk_monotonic_ns();
    usleep(100000);
    paused = tk_monotonic_ns() - paused;
    tracekit_resume();
    uint64_t now = (tk_monotonic_ns() - base) / US;
    work(queue, now, now, now + 10);
    usleep(100);
    ck_assert_uint_le(finish()->idle_ns, now * US - paused);
}

START_TEST(an_engine_can_report_its_own_markers) {
    start();
    tracekit_gpu_name names[2];
    for (int i = 0; i < 2; i++)
        TRACEKIT_GPU_NAME(&names[i], "dispatch %d", i);
    const tracekit_gpu_marker markers[] = {{&names[0], TRACEKIT_GPU_FINISHED, 0, false},
                                           {&names[1], TRACEKIT_GPU_IN_FLIGHT, 0, false}};
    tracekit_gpu_stalled(queue, at(5), false, markers, 1);
    tracekit_gpu_moving(queue);
    tracekit_gpu_stalled(queue, at(10), true, markers, 2);
    const tracekit_gpu_hang *hang = &finish()->hang;
    ck_assert_str_eq(hang_text(hang), "finished: dispatch 0; in flight: dispatch 1;");
    ck_assert(hang->device_lost && hang->since_ns + start_ns == at(10));
}

void add_tests(TCase *tests) {
    tcase_add_test(tests, statistics_go_by_the_site_and_the_timeline_by_the_instance);
    tcase_add_test(tests, each_kind_of_bad_timestamp_is_repaired_and_counted);
    tcase_add_test(tests, warnings_are_capped_and_counts_are_not);
    tcase_add_test(tests, a_lost_end_does_not_swallow_later_frames);
    tcase_add_test(tests, nesting_past_the_limit_is_counted_and_stays_matched);
    tcase_add_test(tests, waits_are_laid_to_the_last_signal_that_they_needed);
    tcase_add_test(tests, work_and_breadcrumbs_nest_apart);
    tcase_add_test(tests, counts_are_summed_into_counters_for_each_of_the_queues_frames);
    tcase_add_test(tests, ends_stay_matched_across_a_start_and_a_pause);
    tcase_add_test(tests, a_pause_is_not_idle_time);
    tcase_add_test(tests, an_engine_can_report_its_own_markers);
}
