/* The Vulkan adapter on the simulated driver: clocks, and the ways to use a command buffer. */
#include "results.h"
#include "simulated_vulkan.h"

#include <math.h>
#include <pthread.h>
#include <unistd.h>

#define PRIMARY VK_COMMAND_BUFFER_LEVEL_PRIMARY
#define SECONDARY VK_COMMAND_BUFFER_LEVEL_SECONDARY
#define ONCE VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT
#define SIMULTANEOUS VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT
#define CONTINUES VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT

static const struct sim_options plain = {.valid_bits = 64, .period = 1, .calibrated = true};

static void start(struct sim_options options) {
    start_recording();
    sim_open(options);
}

static const tracekit_gpu_queue_summary *finish(void) {
    sim_run();
    sim_close();
    stop_and_read();
    return queue_named("graphics");
}

static void pass(VkCommandBuffer buffer, tracekit_gpu_list *list, const char *name, uint64_t ns) {
    TRACEKIT_GPU_SCOPE(list, name);
    sim_work(buffer, ns, NULL);
}

static VkCommandBuffer recorded(enum sim_queue queue, VkCommandBufferLevel level,
                                VkCommandBufferUsageFlags usage, const char *name, uint64_t ns) {
    VkCommandBuffer buffer = sim_buffer(queue, level);
    pass(buffer, sim_begin(buffer, usage), name, ns);
    return buffer;
}

/* Runs a 2 ms pass each frame, and returns how far the last frames' are from where they ran. */
static double worst_placement(struct sim_options options, int frames) {
    enum { MOST = 200, CHECKED = 20 };
    uint64_t began[MOST];
    start(options);
    VkCommandBuffer buffer = sim_buffer(SIM_GRAPHICS, PRIMARY);
    for (int frame = 0; frame < frames; frame++) {
        tracekit_gpu_list *list = sim_begin(buffer, ONCE);
        TRACEKIT_GPU_BEGIN(list, "pass");
        sim_work(buffer, 2 * MS, &began[frame]);
        TRACEKIT_GPU_END(list);
        sim_submit(1, &buffer);
        sim_run();
        usleep(2000);
    }
    const tracekit_gpu_queue_summary *queue = finish();
    assert_row(queue, "pass", frames, frames * 2 * MS);
    ck_assert_uint_eq(count_faults(queue), 0);
    const tracekit_gpu_timeline *all = kept(tracekit_get_gpu_timeline(profile, NULL, NULL, NULL));
    double worst = 0;
    for (int frame = frames - CHECKED; frame < frames; frame++) {
        uint64_t begin = start_ns + all->timeline.lanes[0].spans[frame].begin_ns;
        worst = fmax(worst, fabs((double)(int64_t)(begin - began[frame])));
    }
    return worst;
}

START_TEST(times_are_right_across_a_wrap_at_any_period) {
    static const struct {
        uint32_t bits;
        float period;
    } clocks[] = {{36, 83.333f}, {36, 1}, {48, 0.25f}, {64, 52.083f}};
    struct sim_options options = plain;
    options.valid_bits = clocks[_i].bits;
    options.period = clocks[_i].period;
    options.first_ticks = 0 - (uint64_t)(61e6 / options.period);
    ck_assert_double_lt(worst_placement(options, 30), 100 * US);
}

/* Left alone, this drift would come to 1.6 ms. */
START_TEST(a_drifting_clock_stays_on_the_cpu_timeline) {
    struct sim_options options = plain;
    options.drift = _i ? -0.002 : 0.002;
    ck_assert_double_lt(worst_placement(options, 200), 100 * US);
}

START_TEST(a_clock_that_cannot_be_read_is_estimated_and_the_profile_says_so) {
    struct sim_options options = {.valid_bits = 36, .period = 10, .first_ticks = 123456789};
    options.drift = _i ? -0.0002 : 0.0002;
    ck_assert_double_lt(worst_placement(options, 200), 500 * US);
    assert_contains(run_ok(TRACEKIT_COMMAND " info " PROFILE), "VK_EXT_calibrated_timestamps");
}

START_TEST(a_step_in_the_calibration_neither_overlaps_nor_shortens_work) {
    enum { FRAMES = 12 };
    struct sim_options options = plain;
    options.drift = 0.004;
    start(options);
    VkCommandBuffer buffer = recorded(SIM_GRAPHICS, PRIMARY, SIMULTANEOUS, "pass", 20 * MS);
    for (int frame = 0; frame < FRAMES; frame++) {
        sim_submit(1, &buffer);
        usleep(15000);
    }
    const tracekit_gpu_queue_summary *queue = finish();
    ck_assert_uint_eq(count_faults(queue), 0);
    ck_assert_double_ge(row_named(queue, "pass")->calls.min, 19.96 * MS);
}

START_TEST(calibration_that_is_never_good_is_not_retried_for_ever) {
    struct sim_options options = plain;
    options.noisy_calibration = true;
    uint64_t began = sim_now();
    worst_placement(options, 20);
    ck_assert_uint_le(sim.clock_reads, 3 * ((sim_now() - began) / (50 * MS) + 1));
}

START_TEST(a_queue_without_timestamps_is_counted_as_untimed) {
    start((struct sim_options){.valid_bits = 0, .period = 1, .calibrated = true});
    sim_submit(1, (VkCommandBuffer[]){recorded(SIM_GRAPHICS, PRIMARY, 0, "pass", MS)});
    const tracekit_gpu_queue_summary *queue = finish();
    ck_assert_uint_eq(queue->row_count, 0);
    ck_assert_uint_eq(queue->faults[TRACEKIT_GPU_UNTIMED].count, 2);
    assert_contains(run_ok(TRACEKIT_COMMAND " info " PROFILE), "no usable timestamps");
}

START_TEST(reused_queries_never_give_stale_times) {
    enum { FRAMES = 300, PASSES = 100, IN_FLIGHT = 3 };
    start(plain);
    VkCommandBuffer buffers[IN_FLIGHT];
    uint64_t total = 0;
    for (int frame = 0; frame < FRAMES; frame++) {
        VkCommandBuffer *buffer = &buffers[frame % IN_FLIGHT];
        if (frame < IN_FLIGHT)
            *buffer = sim_buffer(SIM_GRAPHICS, PRIMARY);
        if (frame % IN_FLIGHT == 0)
            sim_run();
        tracekit_gpu_list *list = sim_begin(*buffer, 0);
        for (int i = 0; i < PASSES; i++, total += 1000 + 10 * frame)
            pass(*buffer, list, "pass", 1000 + 10 * frame);
        const VkSubmitInfo batch = {.commandBufferCount = 1, .pCommandBuffers = buffer};
        tracekit_vulkan_submit(sim.queues[0], sim_queue_submit, sim.handles[0], 1, &batch,
                               _i ? sim_fence() : NULL);
    }
    const tracekit_gpu_queue_summary *queue = finish();
    ck_assert_uint_eq(row_named(queue, "pass")->calls.count, FRAMES * PASSES);
    assert_near(row_named(queue, "pass")->total_ns, total, (double)total / 200);
    ck_assert_uint_eq(count_faults(queue), 0);
    ck_assert_uint_le(sim.query_pools, 4);
}

START_TEST(buffers_count_once_for_each_submission_in_the_order_that_they_ran) {
    start(plain);
    VkCommandBuffer first = recorded(SIM_GRAPHICS, PRIMARY, 0, "first", MS);
    recorded(SIM_GRAPHICS, PRIMARY, 0, "never", MS);
    VkCommandBuffer shared = recorded(SIM_GRAPHICS, PRIMARY, SIMULTANEOUS, "shared", 2 * MS);
    sim_submit(3, (VkCommandBuffer[]){shared, first, shared});
    sim_submit(1, &shared);
    sim_run();
    sim_submit(1, &first);
    const tracekit_gpu_queue_summary *queue = finish();
    ck_assert_str_eq(lane_text("graphics"), "shared first shared shared first");
    assert_row(queue, "shared", 3, 6 * MS);
    ck_assert_uint_eq(count_faults(queue), 0);
}

START_TEST(secondaries_nest_where_they_are_executed) {
    start(plain);
    VkCommandBuffer late = recorded(SIM_GRAPHICS, SECONDARY, CONTINUES, "late", MS);
    VkCommandBuffer early = recorded(SIM_GRAPHICS, SECONDARY, CONTINUES, "early", 2 * MS);
    VkCommandBuffer primary = sim_buffer(SIM_GRAPHICS, PRIMARY);
    for (int frame = 0; frame < 2; frame++) {
        tracekit_gpu_list *list = sim_begin(primary, ONCE);
        TRACEKIT_GPU_BEGIN(list, "outer %d", frame);
        sim_begin_pass(primary, list, 0);
        sim_execute(primary, early);
        sim_execute(primary, late);
        sim_end_pass(primary, list);
        TRACEKIT_GPU_END(list);
        sim_submit(1, &primary);
        sim_run();
    }
    assert_row(finish(), "early", 2, 4 * MS);
    ck_assert_str_eq(lane_text("graphics"), "outer 0(early late) outer 1(early late)");
    ck_assert_str_eq(sim.labels, "outer 0;early;late;outer 1;early;late;");
}

START_TEST(a_secondary_that_may_run_twice_at_once_stays_valid_and_is_counted) {
    start(plain);
    VkCommandBuffer shared =
        recorded(SIM_GRAPHICS, SECONDARY, SIMULTANEOUS | CONTINUES, "shared", MS);
    VkCommandBuffer primary = sim_buffer(SIM_GRAPHICS, PRIMARY);
    tracekit_gpu_list *list = sim_begin(primary, 0);
    sim_begin_pass(primary, list, 0);
    sim_execute(primary, shared);
    sim_execute(primary, shared);
    sim_end_pass(primary, list);
    sim_submit(1, &primary);
    const tracekit_gpu_queue_summary *queue = finish();
    ck_assert_uint_eq(queue->faults[TRACEKIT_GPU_UNTIMED].count, 2);
    assert_near(queue->busy_ns, 2 * MS, US);
}

START_TEST(multiview_timestamps_take_a_query_for_each_view) {
    start(plain);
    VkCommandBuffer buffer = sim_buffer(SIM_GRAPHICS, PRIMARY);
    tracekit_gpu_list *list = sim_begin(buffer, 0);
    sim_begin_pass(buffer, list, _i ? UINT32_MAX : 0x15);
    for (int i = 0; i < 50; i++)
        pass(buffer, list, "views", 100 * US);
    sim_end_pass(buffer, list);
    pass(buffer, list, "after", MS);
    sim_submit(1, &buffer);
    const tracekit_gpu_queue_summary *queue = finish();
    assert_row(queue, "views", 50, 5 * MS);
    assert_row(queue, "after", 1, MS);
}

START_TEST(a_buffer_recorded_again_behind_our_back_gives_no_old_spans) {
    start(plain);
    VkCommandBuffer buffer = recorded(SIM_GRAPHICS, PRIMARY, 0, "pass", MS);
    sim_submit(1, &buffer);
    sim_run();
    sim_begin_unseen(buffer, 0);
    sim_submit(1, &buffer);
    assert_row(finish(), "pass", 1, MS);
}

START_TEST(a_failed_submit_is_passed_on_and_leaves_nothing_pending) {
    start(plain);
    VkCommandBuffer buffer = recorded(SIM_GRAPHICS, PRIMARY, ONCE, "pass", MS);
    sim.next_submit = VK_ERROR_OUT_OF_DEVICE_MEMORY;
    ck_assert_int_eq(sim_submit(1, &buffer), VK_ERROR_OUT_OF_DEVICE_MEMORY);
    ck_assert_int_eq(sim_submit(1, &buffer), VK_SUCCESS);
    const tracekit_gpu_queue_summary *queue = finish();
    assert_row(queue, "pass", 1, MS);
    ck_assert_uint_eq(queue->submissions, 1);
}

START_TEST(a_device_group_keeps_one_mask_for_each_buffer) {
    start(plain);
    const VkDeviceGroupSubmitInfo group = {.sType = VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO,
                                           .commandBufferCount = 1};
    VkCommandBuffer buffer = recorded(SIM_GRAPHICS, PRIMARY, 0, "pass", MS);
    const VkSubmitInfo batch = {
        .pNext = &group, .commandBufferCount = 1, .pCommandBuffers = &buffer};
    tracekit_vulkan_submit(sim.queues[0], sim_queue_submit, sim.handles[0], 1, &batch, NULL);
    assert_row(finish(), "pass", 1, MS);
}

START_TEST(unbalanced_edges_are_counted_and_stay_in_their_buffer) {
    start(plain);
    VkCommandBuffer buffer = sim_buffer(SIM_GRAPHICS, PRIMARY);
    tracekit_gpu_list *list = sim_begin(buffer, 0);
    TRACEKIT_GPU_END(list);
    TRACEKIT_GPU_BEGIN(list, "unended");
    pass(buffer, list, "inner", MS);
    sim_submit(2, (VkCommandBuffer[]){buffer, recorded(SIM_GRAPHICS, PRIMARY, 0, "next", MS)});
    ck_assert_uint_eq(finish()->faults[TRACEKIT_GPU_MISMATCHED].count, 2);
    ck_assert_str_eq(lane_text("graphics"), "unended(inner) next");
}

/* The transfer queue holds up compute, which holds up graphics; graphics is submitted first. */
START_TEST(analysis_says_which_queue_kept_which_waiting) {
    struct sim_options options = plain;
    options.host_reset = true;
    start(options);
    VkSemaphore timeline = sim_semaphore(), binary = sim_semaphore();
    VkCommandBuffer upload = recorded(SIM_TRANSFER, PRIMARY, 0, "upload", 30 * MS);
    VkCommandBuffer cull = recorded(SIM_COMPUTE, PRIMARY, 0, "cull", 20 * MS);
    VkCommandBuffer draw = recorded(SIM_GRAPHICS, PRIMARY, 0, "draw", MS);
    for (uint64_t frame = 1; frame <= 2; frame++) {
        const VkSemaphoreSubmitInfo culled = {.semaphore = timeline, .value = frame};
        const VkCommandBufferSubmitInfo drawn = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, NULL,
                                                 draw, 0};
        tracekit_vulkan_submit2(sim.queues[SIM_GRAPHICS], sim_queue_submit2,
                                sim.handles[SIM_GRAPHICS], 1,
                                &(VkSubmitInfo2){0, NULL, 0, 1, &culled, 1, &drawn, 0, NULL}, NULL);
        tracekit_vulkan_submit(
            sim.queues[SIM_TRANSFER], sim_queue_submit, sim.handles[SIM_TRANSFER], 1,
            &(VkSubmitInfo){0, NULL, 0, NULL, NULL, 1, &upload, 1, &binary}, NULL);
        const VkTimelineSemaphoreSubmitInfo values = {
            VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO, NULL, 1, &(uint64_t){0}, 1, &frame};
        tracekit_vulkan_submit(
            sim.queues[SIM_COMPUTE], sim_queue_submit, sim.handles[SIM_COMPUTE], 1,
            &(VkSubmitInfo){0, &values, 1, &binary, NULL, 1, &cull, 1, &timeline}, NULL);
        sim_run();
    }
    const tracekit_gpu_queue_summary *graphics = finish();
    assert_row(queue_named("transfer"), "upload", 2, 60 * MS);
    ck_assert_int_eq(queue_named("transfer")->info.type, TRACEKIT_GPU_COPY);
    ck_assert_str_eq(lane_text("graphics: waits"), "waiting for compute waiting for compute");
    ck_assert_str_eq(lane_text("compute: waits"), "waiting for transfer waiting for transfer");
    ck_assert_uint_eq(graphics->stall_count, 1);
    ck_assert_uint_ge(graphics->stalls[0].total_ns, 100 * MS);
    assert_near(graphics->waiting_ns, graphics->stalls[0].total_ns, MS);
    assert_near(graphics->busy_ns, 2 * MS, 10 * US);
    ck_assert_double_ge(graphics->latency.min, 49 * MS);
}

START_TEST(a_transfer_queue_without_host_reset_stays_valid) {
    start(plain);
    sim_submit(1, (VkCommandBuffer[]){recorded(SIM_TRANSFER, PRIMARY, 0, "upload", MS)});
    finish();
    ck_assert_uint_eq(queue_named("transfer")->faults[TRACEKIT_GPU_UNTIMED].count, 2);
}

enum { WORKERS = 4, WORKER_PASSES = 500 };

static void *record_on_worker(void *buffer) {
    TRACEKIT_SCOPE("worker's job");
    tracekit_gpu_list *list = sim_begin(buffer, ONCE);
    for (int i = 0; i < WORKER_PASSES; i++) {
        TRACEKIT_GPU_SCOPE(list, "object %d", i);
        TRACEKIT_GPU_DRAWS(list, 1, 12);
        sim_work(buffer, US, NULL);
    }
    return NULL;
}

START_TEST(threads_record_at_once_and_each_span_knows_its_scope) {
    enum { FRAMES = 5 };
    start(plain);
    for (int frame = 0; frame < FRAMES; frame++) {
        pthread_t threads[WORKERS];
        VkCommandBuffer buffers[WORKERS];
        for (int i = 0; i < WORKERS; i++)
            pthread_create(&threads[i], NULL, record_on_worker,
                           buffers[i] = sim_buffer(0, PRIMARY));
        sim_run();
        tracekit_vulkan_collect(sim.adapter);
        for (int i = 0; i < WORKERS; i++)
            pthread_join(threads[i], NULL);
        sim_submit(WORKERS, buffers);
        tracekit_vulkan_frame(sim.queues[0]);
    }
    const tracekit_gpu_queue_summary *queue = finish();
    const tracekit_gpu_row *row = row_named(queue, "object %d");
    ck_assert_uint_eq(row->calls.count, FRAMES * WORKERS * WORKER_PASSES);
    ck_assert_str_eq(row->cpu_scope, "worker's job");
    ck_assert_uint_eq(queue->frames.count, FRAMES);
    ck_assert_double_eq(queue->draws.min, WORKERS * WORKER_PASSES);
    ck_assert_double_eq(queue->primitives.max, 12 * WORKERS * WORKER_PASSES);
}

START_TEST(dormant_it_records_no_command_and_evaluates_no_argument) {
    const char *threads = run_ok("ls /proc/%d/task", getpid());
    sim_open(plain);
    VkCommandBuffer buffer = sim_buffer(SIM_GRAPHICS, PRIMARY);
    tracekit_gpu_list *list = sim_begin(buffer, 0);
    int evaluated = 0;
    TRACEKIT_GPU_SCOPE(list, "pass %d", evaluated++);
    sim_submit(1, &buffer);
    tracekit_vulkan_frame(sim.queues[0]);
    ck_assert_uint_eq(sim.commands + sim.barriers + sim.query_pools + sim.clock_reads + evaluated,
                      0);
    ck_assert_str_eq(run_ok("ls /proc/%d/task", getpid()), threads);
    sim_close();
}

START_TEST(buffers_stay_valid_across_start_pause_and_stop) {
    sim_open(plain);
    VkCommandBuffer primary = recorded(SIM_GRAPHICS, PRIMARY, SIMULTANEOUS, "too early", MS);
    start_recording();
    sim_execute(primary, recorded(SIM_GRAPHICS, SECONDARY, 0, "kept", MS));
    sim_submit(1, &primary);
    tracekit_pause();
    sim_run();
    sim_submit(2, (VkCommandBuffer[]){primary, recorded(SIM_GRAPHICS, PRIMARY, 0, "paused", MS)});
    tracekit_resume();
    sim_run();
    sim_submit(1, &primary);
    stop_and_read();
    ck_assert_str_eq(lane_text("graphics"), "kept");

    sim_run();
    sim_submit(1, &primary);
    start_recording();
    sim_run();
    sim_submit(1, &primary);
    ck_assert_uint_eq(count_faults(finish()), 0);
    ck_assert_str_eq(lane_text("graphics"), "kept");
}

/* The linker sends the library's calls here. */
static __thread size_t allocations;
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size);

void *__wrap_malloc(size_t size) {
    allocations++;
    return __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size) {
    allocations++;
    return __real_calloc(count, size);
}

void *__wrap_realloc(void *block, size_t size) {
    allocations++;
    return __real_realloc(block, size);
}

START_TEST(nothing_is_allocated_in_steady_state) {
    start(plain);
    VkCommandBuffer buffer = sim_buffer(SIM_GRAPHICS, PRIMARY);
    for (int frame = 0; frame < 200; frame++) {
        if (frame == 100) {
            ck_assert_uint_gt(allocations, 0);
            allocations = 0;
        }
        tracekit_gpu_list *list = sim_begin(buffer, ONCE);
        for (int i = 0; i < 100; i++) {
            TRACEKIT_GPU_SCOPE(list, "%s %d at %.2f", "light", frame, i / 3.0);
            TRACEKIT_GPU_DRAWS(list, 1, 2);
            pass(buffer, list, i % 2 ? "odd" : "even", 100);
        }
        sim_submit(1, &buffer);
        tracekit_vulkan_frame(sim.queues[0]);
        sim_run();
    }
    ck_assert_uint_eq(allocations, 0);
    assert_row(finish(), "odd", 10000, MS);
}

START_TEST(bad_options_are_named_and_null_handles_pass_calls_on) {
    tracekit_error error;
    ck_assert_ptr_null(tracekit_vulkan_create(NULL, &error));
    assert_contains(error.message, "get_instance_proc_addr");
    sim_open(plain);
    ck_assert_ptr_null(tracekit_vulkan_add_queue(sim.adapter, NULL, 7, 0, NULL, &error));
    assert_contains(error.message, "no queue of family 7");
    sim.next_submit = VK_ERROR_UNKNOWN;
    ck_assert_int_eq(tracekit_vulkan_submit(NULL, sim_queue_submit, NULL, 0, NULL, NULL),
                     VK_ERROR_UNKNOWN);
    sim_close();
}

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_step_in_the_calibration_neither_overlaps_nor_shortens_work);
    tcase_add_loop_test(tests, times_are_right_across_a_wrap_at_any_period, 0, 4);
    tcase_add_loop_test(tests, a_drifting_clock_stays_on_the_cpu_timeline, 0, 2);
    tcase_add_loop_test(tests, a_clock_that_cannot_be_read_is_estimated_and_the_profile_says_so, 0,
                        2);
    tcase_add_loop_test(tests, reused_queries_never_give_stale_times, 0, 2);
    tcase_add_loop_test(tests, multiview_timestamps_take_a_query_for_each_view, 0, 2);
    tcase_add_test(tests, calibration_that_is_never_good_is_not_retried_for_ever);
    tcase_add_test(tests, a_queue_without_timestamps_is_counted_as_untimed);
    tcase_add_test(tests, buffers_count_once_for_each_submission_in_the_order_that_they_ran);
    tcase_add_test(tests, secondaries_nest_where_they_are_executed);
    tcase_add_test(tests, a_secondary_that_may_run_twice_at_once_stays_valid_and_is_counted);
    tcase_add_test(tests, a_buffer_recorded_again_behind_our_back_gives_no_old_spans);
    tcase_add_test(tests, a_failed_submit_is_passed_on_and_leaves_nothing_pending);
    tcase_add_test(tests, a_device_group_keeps_one_mask_for_each_buffer);
    tcase_add_test(tests, unbalanced_edges_are_counted_and_stay_in_their_buffer);
    tcase_add_test(tests, analysis_says_which_queue_kept_which_waiting);
    tcase_add_test(tests, a_transfer_queue_without_host_reset_stays_valid);
    tcase_add_test(tests, threads_record_at_once_and_each_span_knows_its_scope);
    tcase_add_test(tests, dormant_it_records_no_command_and_evaluates_no_argument);
    tcase_add_test(tests, buffers_stay_valid_across_start_pause_and_stop);
    tcase_add_test(tests, nothing_is_allocated_in_steady_state);
    tcase_add_test(tests, bad_options_are_named_and_null_handles_pass_calls_on);
}
