/* The allocation macros in a real process, and the command that reports on them. */
#include "asking.h"

#include <jansson.h>

static const tracekit_memory *record(const char *variables, const char *arguments) {
    run_ok("TRACEKIT_OUT=" PROFILE " %s " HOSTS "memory_pools %s", variables, arguments);
    open_asked(PROFILE);
    return ASK(memory, NULL, NULL);
}

static const tracekit_memory_usage *pool(const tracekit_memory *memory, const char *name) {
    const tracekit_memory_usage *found = ROW_NAMED(memory->pools, memory->pool_count, name);
    ck_assert_msg(found, "no pool %s", name);
    return found;
}

START_TEST(pools_scopes_frames_and_stacks_are_recorded) {
    const tracekit_memory *memory = record("", "play");
    ck_assert_uint_eq(memory->total.allocations, 1 + 3 + 550);
    ck_assert_uint_eq(pool(memory, "textures")->leaked_bytes, 2 * 4096);
    ck_assert_uint_eq(pool(memory, "frame arena")->peak_bytes, 100 * 32);
    ck_assert_uint_eq(pool(memory, "frame arena")->leaked_bytes, 0);
    ck_assert_uint_eq(pool(memory, "default")->leaked_bytes, 0);
    ck_assert_str_eq(memory->scopes[1].name, "particles");
    ck_assert_uint_eq(memory->frame_count, 10);
    ck_assert_uint_eq(memory->frames[6].allocations, 70);
    ck_assert(memory->double_frees == 1 && memory->unknown_frees == 1 && !memory->missing_frees);
    ck_assert_str_eq(memory->faults[0].allocated_in, "load_texture");
    assert_contains(memory->faults[0].site.file, "pools_host.c");

    const tracekit_tree *tree =
        ASK(memory_tree, NULL, &(tracekit_memory_tree_options){.shape.bottom_up = true});
    ck_assert_uint_eq(own_cost(tree, "make_particle").count, 550);
    ck_assert_uint_eq(own_cost(tree, "load_texture").weight, 3 * 4096);
}
END_TEST

START_TEST(stacks_that_differ_only_further_out_are_kept_apart) {
    record("", "alternate");
    const tracekit_tree *tree =
        ASK(memory_tree, NULL,
            &(tracekit_memory_tree_options){
                .shape = {.bottom_up = true, .focus = "make_particle", .max_depth = 2}});
    ck_assert_uint_eq(tree->count, 4);
    for (size_t i = 1; i < tree->count; i++)
        ck_assert_uint_eq(tree->nodes[i].total.count,
                          strcmp(tree->nodes[i].label->name, "from_dust") ? 20000 : 30000);
}
END_TEST

START_TEST(a_pause_makes_no_leak_and_no_fault) {
    const tracekit_memory *memory = record("", "pause");
    ck_assert(memory->total.allocated_bytes == 100 && memory->total.leaked_bytes == 0);
    ck_assert(memory->fault_count == 0 && memory->earlier_frees == 1);
}
END_TEST

START_TEST(one_address_that_threads_pass_around_stays_in_order) {
    const tracekit_memory *memory = record("", "hand-over");
    ck_assert_uint_eq(memory->total.allocations, 400000);
    ck_assert_uint_eq(memory->fault_count, 0);
    ck_assert(memory->total.peak_bytes == 8 && memory->total.leaked_bytes == 0);
}
END_TEST

START_TEST(a_flight_recorders_window_has_no_faults) {
    const tracekit_memory *memory = record("TRACEKIT_RING=1M", "pattern");
    ck_assert(memory->total.allocations > 0 && memory->total.allocations < 3000000);
    ck_assert_uint_eq(memory->fault_count, 0);
    ck_assert_uint_eq(pool(memory, "small")->leaked_bytes, 0);
}
END_TEST

static void assert_near(uint64_t found, double expected, double share) {
    ck_assert_double_eq_tol((double)found, expected, expected * share);
}

/* Each bound is at least six standard deviations wide. */
START_TEST(sampled_totals_are_unbiased) {
    const tracekit_memory *memory = record("TRACEKIT_MEMORY_SAMPLE=' 8 kib'", "pattern");
    ck_assert_uint_eq(memory->sample_bytes, 8192);
    assert_near(pool(memory, "large")->allocations, 1e6, 0.02);
    assert_near(pool(memory, "large")->allocated_bytes, 992e6, 0.02);
    assert_near(pool(memory, "large")->leaked_bytes, 248e6, 0.04);
    assert_near(pool(memory, "small")->allocated_bytes, 32e6, 0.1);
    ck_assert_uint_eq(pool(memory, "small")->leaked_bytes, 0);
    ck_assert_uint_eq(pool(memory, "frame arena")->leaked_bytes, 0);
    ck_assert_uint_eq(memory->fault_count, 0);
    ck_assert_uint_lt(ASK(allocations, NULL, &(tracekit_allocation_options){.limit = 1})->matching,
                      130000);
}
END_TEST

START_TEST(changing_the_sampling_makes_no_leak_and_no_fault) {
    const tracekit_memory *memory = record("", _i ? "sample-midway 10000" : "sample-midway 100");
    ck_assert_uint_ge(memory->total.allocations, _i ? 10000 : 100);
    ck_assert(memory->total.leaked_bytes == 0 && memory->fault_count == 0);
}
END_TEST

START_TEST(a_bad_sampling_size_is_named_and_everything_is_recorded) {
    struct outcome outcome =
        run("TRACEKIT_OUT=" PROFILE " TRACEKIT_MEMORY_SAMPLE=lots " HOSTS "memory_pools play");
    assert_contains(outcome.err, "TRACEKIT_MEMORY_SAMPLE=\"lots\" is not a size");
    open_asked(PROFILE);
    ck_assert_uint_eq(ASK(memory, NULL, NULL)->total.allocations, 554);
}
END_TEST

START_TEST(the_macros_work_inside_the_programs_own_malloc) {
    skip_under_sanitizers();
    run_ok("TRACEKIT_OUT=" PROFILE " TRACEKIT_SAMPLE_HZ=1000 " HOSTS "memory_own_malloc");
    open_asked(PROFILE);
    const tracekit_memory *memory = ASK(memory, NULL, NULL);
    const tracekit_memory_usage *round = ROW_NAMED(memory->scopes, memory->scope_count, "round");
    ck_assert(round && round->allocations == 1000 && round->leaked_bytes == 100);
    ck_assert_uint_eq(memory->fault_count, 0);
}
END_TEST

static char *command(const char *options) {
    return run_ok(TRACEKIT_COMMAND " memory " PROFILE " %s", options);
}

static json_int_t number_in(const char *options, const char *key) {
    json_t *root = json_loads(command(options), 0, NULL);
    ck_assert_msg(json_is_integer(json_object_get(root, key)), "no %s with %s", key, options);
    json_int_t number = json_integer_value(json_object_get(root, key));
    json_decref(root);
    return number;
}

START_TEST(the_command_shows_each_view) {
    record("", "play");
    ck_assert_int_eq(number_in("--json", "allocations"), 554);
    ck_assert_int_eq(number_in("--json", "peak_bytes"), 65536 + 3 * 4096 + 3200);
    ck_assert_int_eq(number_in("--json", "leaked_bytes"), 8192);
    ck_assert_int_eq(number_in("--json --pool 'Frame Arena' --frames 2-3", "allocations"), 50);
    ck_assert_int_eq(number_in("--json --show list --live", "matching"), 2);
    ck_assert_int_eq(number_in("--json --flat --node 1", "matching"), 550);
    const char *const expected[][2] = {{"", "double free"},
                                       {"", "load_texture"},
                                       {"--csv", "\nparticles,550,17600,3200,"},
                                       {"--show pools --csv", "\ntextures,3,12288,12288,"},
                                       {"--show frames --csv", ",70,2240,"},
                                       {"--show faults --csv", "\nunknown free,1,default,"},
                                       {"--show time --csv", ",8192\n"},
                                       {"--show tree --freed", "make_particle"},
                                       {"--show list --live", "load_texture < play"}};
    for (size_t i = 0; i < sizeof expected / sizeof *expected; i++) {
        const char *text = command(expected[i][0]);
        assert_contains(text, expected[i][1]);
    }
    ck_assert(!strstr(command("--live"), "make_particle"));
}
END_TEST

START_TEST(the_command_says_why_it_cannot_answer) {
    record("", "play");
    const char *const refused[][2] = {{"--pool nothing", "no pool named"},
                                      {"--live --freed", "--live"},
                                      {"--node 99999", "node"},
                                      {"--show frames --live", "--show tree"}};
    for (size_t i = 0; i < sizeof refused / sizeof *refused; i++) {
        struct outcome outcome = run(TRACEKIT_COMMAND " memory " PROFILE " %s", refused[i][0]);
        ck_assert_int_eq(outcome.status, 2);
        assert_contains(outcome.err, refused[i][1]);
    }
    synth_close(synth_open("empty.tracekit"), 100);
    struct outcome outcome = run(TRACEKIT_COMMAND " memory empty.tracekit");
    ck_assert_int_eq(outcome.status, 2);
    assert_contains(outcome.err, "tracekit run --memory");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, pools_scopes_frames_and_stacks_are_recorded);
    tcase_add_test(tests, stacks_that_differ_only_further_out_are_kept_apart);
    tcase_add_test(tests, a_pause_makes_no_leak_and_no_fault);
    tcase_add_test(tests, one_address_that_threads_pass_around_stays_in_order);
    tcase_add_test(tests, a_flight_recorders_window_has_no_faults);
    tcase_add_test(tests, sampled_totals_are_unbiased);
    tcase_add_loop_test(tests, changing_the_sampling_makes_no_leak_and_no_fault, 0, 2);
    tcase_add_test(tests, a_bad_sampling_size_is_named_and_everything_is_recorded);
    tcase_add_test(tests, the_macros_work_inside_the_programs_own_malloc);
    tcase_add_test(tests, the_command_shows_each_view);
    tcase_add_test(tests, the_command_says_why_it_cannot_answer);
}
