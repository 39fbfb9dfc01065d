/* Hot reload, and several copies of the library in one process. */
#include "profiles.h"

#define MODS HOSTS "mod_one.so " HOSTS "mod_two.so " HOSTS "mod_static.so"

static const struct facts *check_mods(uint64_t rounds) {
    ck_assert_str_eq(run_ok("ls"), "p\n");
    const struct facts *facts = read_facts("p");
    const char *const names[] = {"one",          "two",          "static",
                                 "template one", "template two", "template static"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        ck_assert_uint_eq(calls_of(facts, names[i]), rounds);
    ck_assert(facts->totals->complete && facts->info->site_count < 20);
    return facts;
}

START_TEST(plugins_unload_and_keep_their_names_in_the_hosts_recording) {
    static const char *const loaders[] = {"loader", "loader_static", "loader_plain"};
    ck_assert_str_eq(run_ok("TRACEKIT_OUT=p " HOSTS "%s 1000 " MODS, loaders[_i]), "0");
    const struct facts *facts = check_mods(1000);
    const tracekit_scope_row *loader = scope_named(facts, "loader");
    if (_i < 2)
        ck_assert_uint_eq(loader->total_ns - loader->self_ns,
                          scope_named(facts, "one")->total_ns +
                              scope_named(facts, "two")->total_ns +
                              scope_named(facts, "static")->total_ns);
}
END_TEST

START_TEST(an_instrumented_program_under_the_run_command_makes_one_recording) {
    run_ok(TRACEKIT_COMMAND " run -o p -- " HOSTS "%s 5 " MODS, _i ? "loader_static" : "loader");
    ck_assert_uint_eq(calls_of(check_mods(5), "loader"), 1);
}
END_TEST

START_TEST(a_plugin_that_holds_the_only_copy_stays_only_if_it_records) {
    ck_assert_str_eq(run_ok(HOSTS "loader_plain 3 " HOSTS "mod_static.so"), "0");
    ck_assert_str_eq(run_ok("TRACEKIT_OUT=p " HOSTS "loader_plain 3 " HOSTS "mod_static.so"), "3");
    ck_assert_uint_eq(calls_of(read_facts("p"), "static"), 3);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, plugins_unload_and_keep_their_names_in_the_hosts_recording, 0, 3);
    tcase_add_loop_test(tests, an_instrumented_program_under_the_run_command_makes_one_recording, 0,
                        2);
    tcase_add_test(tests, a_plugin_that_holds_the_only_copy_stays_only_if_it_records);
}
