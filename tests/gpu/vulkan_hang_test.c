/* Hang markers on the simulated driver, in each of their forms. */
#include "results.h"
#include "simulated_vulkan.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static const struct sim_options core = {.valid_bits = 64, .period = 1, .calibrated = true};

static void pass(VkCommandBuffer buffer, tracekit_gpu_list *list, const char *name, bool hangs) {
    TRACEKIT_GPU_SCOPE(list, "%s", name);
    sim_work(buffer, 10 * US, NULL);
    if (hangs)
        sim_hang(buffer);
}

/* Hangs in "b", inside a render pass. */
static VkCommandBuffer record_frame(void) {
    VkCommandBuffer buffer = sim_buffer(SIM_GRAPHICS, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    tracekit_gpu_list *list = sim_begin(buffer, VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT);
    sim_begin_pass(buffer, list, 0);
    pass(buffer, list, "before", false);
    sim_end_pass(buffer, list);
    TRACEKIT_GPU_BEGIN(list, "scene");
    sim_begin_pass(buffer, list, 0);
    pass(buffer, list, "a", false);
    pass(buffer, list, "b", true);
    pass(buffer, list, "c", false);
    sim_end_pass(buffer, list);
    TRACEKIT_GPU_END(list);
    pass(buffer, list, "after", false);
    return buffer;
}

static void hang(struct sim_options options) {
    sim_open(options);
    sim_submit(1, (VkCommandBuffer[]){record_frame()});
    sim_run();
}

static const char exact[] = "finished: before; in flight: scene; finished: a; in flight: b; "
                            "not started: c; not started: after;";
static const char by_pass[] = "finished: before; in flight: scene; maybe in flight: a; "
                              "maybe in flight: b; maybe in flight: c; not started: after;";

static void wait_until_stalled(bool stalled) {
    for (int tries = 0; tries < 1000; tries++) {
        tracekit_profile *now = tracekit_profile_open(PROFILE, NULL);
        const tracekit_gpu *seen = now ? tracekit_get_gpu(now, NULL, NULL) : NULL;
        bool done = seen && seen->queue_count && seen->queues[0].hang.stalled == stalled;
        tracekit_release(seen);
        tracekit_profile_close(now);
        if (done)
            return;
        usleep(10000);
    }
    ck_abort_msg("the profile did not come to say that the queue is %s",
                 stalled ? "stalled" : "moving");
}

START_TEST(a_killed_game_leaves_its_markers_in_the_profile) {
    struct sim_options options = core;
    options.amd_markers = _i == 1;
    options.nv_checkpoints = _i == 2;
    options.valid_bits = _i == 3 ? 0 : 64;
    pid_t game = fork();
    if (!game) {
        alarm(30);
        tracekit_start(&(tracekit_options){.size = sizeof(tracekit_options), .path = PROFILE},
                       NULL);
        hang(options);
        for (;;)
            pause();
    }
    wait_until_stalled(true);
    kill(game, SIGKILL);
    waitpid(game, NULL, 0);
    read_profile(PROFILE);
    ck_assert_str_eq(hang_text(&queue_named("graphics")->hang),
                     options.amd_markers ? exact : by_pass);
    ck_assert(!queue_named("graphics")->hang.device_lost && !queue_named("compute")->hang.stalled);
}

START_TEST(checkpoints_place_a_lost_device_inside_its_render_pass) {
    struct sim_options options = core;
    options.nv_checkpoints = true;
    start_recording();
    hang(options);
    sim_lose_device();
    VkCommandBuffer other = sim_buffer(SIM_COMPUTE, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    pass(other, sim_begin(other, 0), "late", false);
    ck_assert_int_eq(sim_submit(1, &other), VK_ERROR_DEVICE_LOST);
    sim_close();
    stop_and_read();
    ck_assert(queue_named("graphics")->hang.device_lost);
    ck_assert_str_eq(hang_text(&queue_named("graphics")->hang), exact);
    ck_assert_str_eq(hang_text(&queue_named("compute")->hang), "not started: late;");
}

START_TEST(a_game_that_records_nothing_can_still_ask_for_the_text) {
    struct sim_options options = core;
    options.amd_markers = options.always = true;
    hang(options);
    sim_lose_device();
    char text[1024], cut[8];
    size_t size = tracekit_vulkan_describe(sim.adapter, VK_ERROR_DEVICE_LOST, text, sizeof text);
    assert_contains(text, "graphics:\n"
                          "  finished         before\n"
                          "  in flight        scene\n"
                          "  finished           a\n"
                          "  in flight          b\n"
                          "  not started        c\n"
                          "  not started      after\n");
    assert_contains(text, "compute: no breadcrumbs are pending\n");
    ck_assert_uint_eq(size, strlen(text));
    ck_assert_uint_eq(tracekit_vulkan_describe(sim.adapter, VK_ERROR_DEVICE_LOST, cut, sizeof cut),
                      size);
    ck_assert_uint_eq(strlen(cut), sizeof cut - 1);
    sim_close();
}

START_TEST(a_queue_that_goes_on_is_not_reported_as_hung) {
    start_recording();
    hang(core);
    wait_until_stalled(true);
    sim_release_hang();
    sim_run();
    wait_until_stalled(false);
    stop_and_read();
    sim_close();
    ck_assert_uint_eq(queue_named("graphics")->hang.marker_count, 0);
    ck_assert_str_eq(lane_text("graphics"), "before scene(a b c) after");
}

START_TEST(markers_from_an_earlier_run_of_a_buffer_do_not_count) {
    struct sim_options options = core;
    options.amd_markers = _i;
    start_recording();
    sim_open(options);
    VkCommandBuffer stuck = sim_buffer(SIM_GRAPHICS, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    VkCommandBuffer again = sim_buffer(SIM_GRAPHICS, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    pass(stuck, sim_begin(stuck, 0), "stuck", true);
    pass(again, sim_begin(again, VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT), "again", false);
    sim_submit(1, &again);
    sim_submit(2, (VkCommandBuffer[]){stuck, again});
    sim_submit(1, &again);
    sim_run();
    wait_until_stalled(true);
    stop_and_read();
    sim_close();
    ck_assert_str_eq(hang_text(&queue_named("graphics")->hang),
                     "in flight: stuck; not started: again; not started: again;");
    ck_assert_str_eq(lane_text("graphics"), "again");
}

START_TEST(without_markers_no_barrier_comes_between_breadcrumbs) {
    struct sim_options options = core;
    options.markers = TRACEKIT_MARKERS_NONE;
    start_recording();
    sim_open(options);
    VkCommandBuffer buffer = record_frame();
    ck_assert_uint_eq(sim.barriers, 0);
    sim_submit(1, &buffer);
    sim_run();
    wait_until_stalled(true);
    stop_and_read();
    sim_close();
    assert_contains(hang_text(&queue_named("graphics")->hang), "maybe in flight: before;");
}

START_TEST(a_long_frame_keeps_the_markers_near_the_hang) {
    start_recording();
    sim_open(core);
    VkCommandBuffer buffer = sim_buffer(SIM_GRAPHICS, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    tracekit_gpu_list *list = sim_begin(buffer, 0);
    for (int i = 0; i < 5000; i++) {
        TRACEKIT_GPU_SCOPE(list, "draw %d", i);
        if (i == 3000)
            sim_hang(buffer);
    }
    sim_submit(1, &buffer);
    sim_run();
    wait_until_stalled(true);
    stop_and_read();
    sim_close();
    const tracekit_gpu_hang *found = &queue_named("graphics")->hang;
    assert_contains(hang_text(found),
                    "finished: draw 2999; in flight: draw 3000; not started: draw 3001;");
    ck_assert_uint_eq(found->marker_count + found->left_out, 5000);
    ck_assert_uint_lt(found->marker_count, 200);
}

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_killed_game_leaves_its_markers_in_the_profile, 0, 4);
    tcase_add_loop_test(tests, markers_from_an_earlier_run_of_a_buffer_do_not_count, 0, 2);
    tcase_add_test(tests, checkpoints_place_a_lost_device_inside_its_render_pass);
    tcase_add_test(tests, a_game_that_records_nothing_can_still_ask_for_the_text);
    tcase_add_test(tests, a_queue_that_goes_on_is_not_reported_as_hung);
    tcase_add_test(tests, without_markers_no_barrier_comes_between_breadcrumbs);
    tcase_add_test(tests, a_long_frame_keeps_the_markers_near_the_hang);
}
