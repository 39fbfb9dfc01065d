/* `tracekit run --memory` on unmodified programs, over each allocator that is installed. */
#include "asking.h"

#include <signal.h>

static const char *const allocators[] = {"", "libjemalloc.so.2", "libtcmalloc_minimal.so.4"};
enum { ALLOCATORS = sizeof allocators / sizeof *allocators };

static const tracekit_tree *made, *leaked;

static const tracekit_memory *record(const char *allocator, const char *program, int status) {
    skip_under_sanitizers();
    if (*run("LD_PRELOAD=%s env true", allocator).err)
        skip_test("jemalloc or tcmalloc is not installed");
    struct outcome outcome = run(
        "LD_PRELOAD=%s " TRACEKIT_COMMAND " run --memory -o " PROFILE " %s", allocator, program);
    ck_assert_msg(outcome.status == status, "status %d: %s", outcome.status, outcome.err);
    open_asked(PROFILE);
    const tracekit_memory *memory = ASK(memory, NULL, &(tracekit_memory_options){NULL, true});
    made = memory->allocated_by;
    leaked = memory->leaked_by;
    return memory;
}

static void assert_cost(const tracekit_tree *tree, const char *function, uint64_t count,
                        uint64_t bytes) {
    tracekit_cost cost = own_cost(tree, function);
    ck_assert_msg(cost.count == count && cost.weight == bytes, "%s: %lu allocations of %lu bytes",
                  function, cost.count, cost.weight);
}

START_TEST(the_malloc_family_is_followed_from_first_to_last) {
    const tracekit_memory *memory = record(allocators[_i], "-- " HOSTS "memory_family", 0);
    ck_assert_uint_eq(memory->fault_count + memory->earlier_frees, 0);
    assert_cost(made, "use_each_function", 10, 11111);
    assert_cost(made, "fail_to_allocate", 0, 0);
    assert_cost(made, "fail_to_grow", 1, 777);
    assert_cost(made, "swap_blocks", 160000, 80000 * 6000);
    assert_cost(made, "library_starts", 1, 12345);
    assert_cost(leaked, "fail_to_grow", 1, 777);
    const char *const tidy[] = {"use_each_function", "shrink_to_nothing", "swap_blocks",
                                "library_starts"};
    for (size_t i = 0; i < sizeof tidy / sizeof *tidy; i++)
        assert_cost(leaked, tidy[i], 0, 0);
}
END_TEST

static void check_operators(const tracekit_memory *memory) {
    ck_assert_uint_eq(memory->fault_count, 0);
    assert_cost(made, "use_each_operator", 8, 6 * 24 + 6 * 256);
    assert_cost(leaked, "use_each_operator", 0, 0);
    assert_cost(leaked, "leak_one", 1, 24);
}

START_TEST(each_new_counts_once_and_may_throw) {
    check_operators(record(allocators[_i], "-- " HOSTS "memory_operators", 0));
}
END_TEST

START_TEST(a_c_program_may_load_a_cxx_plugin) {
    check_operators(record("", "-- " HOSTS "memory_family plugin " HOSTS "memory_plugin.so", 0));
}
END_TEST

START_TEST(a_sampled_heap_has_the_same_totals) {
    const tracekit_memory *memory = record("", "--memory-sample 64K -- " HOSTS "memory_family", 0);
    ck_assert_uint_eq(memory->fault_count, 0);
    ck_assert_double_eq_tol((double)own_cost(made, "swap_blocks").weight, 480e6, 480e6 * 0.08);
    assert_cost(leaked, "swap_blocks", 0, 0);
}
END_TEST

START_TEST(the_double_free_that_killed_a_program_is_reported) {
    const tracekit_memory *memory =
        record("", "-- " HOSTS "memory_family free-twice", 128 + SIGABRT);
    ck_assert_uint_eq(memory->double_frees, 1);
    ck_assert_uint_eq(memory->faults[0].size, 24);
}
END_TEST

START_TEST(a_malloc_that_cannot_be_hooked_is_stated_as_a_limit) {
    record("", "-- " HOSTS "memory_own_malloc", 0);
    const char *report = run_ok(TRACEKIT_COMMAND " memory " PROFILE " 2>&1");
    assert_contains(report, "a malloc of its own");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, the_malloc_family_is_followed_from_first_to_last, 0, ALLOCATORS);
    tcase_add_loop_test(tests, each_new_counts_once_and_may_throw, 0, ALLOCATORS);
    tcase_add_test(tests, a_c_program_may_load_a_cxx_plugin);
    tcase_add_test(tests, a_sampled_heap_has_the_same_totals);
    tcase_add_test(tests, the_double_free_that_killed_a_program_is_reported);
    tcase_add_test(tests, a_malloc_that_cannot_be_hooked_is_stated_as_a_limit);
}
