/* Programs that were written for Tracy, built with nothing changed but the include path. */
#include "compilers.h"

static void build(int compiler, const char *flags) {
    need_compiler(compilers[compiler]);
    run_ok("%s" STRICT "-I'" SOURCE_DIR "/include/tracekit/compat' '" SOURCE_DIR
           "/tests/install/tracy_game.%s' -o game %s",
           compilers[compiler], compiler < FIRST_CPP_COMPILER ? "c" : "cpp", flags);
}

START_TEST(tracy_macros_record) {
    build(_i, "-DTRACY_ENABLE" LINK);
    run_ok("TRACEKIT_OUT=game.tracekit ./game");
    const char *scopes = run_ok(TRACEKIT_COMMAND " scopes game.tracekit --csv");
    assert_contains(scopes, "\nload,1,");
    assert_contains(scopes, "simulate,10,");
    assert_contains(scopes, "\nodd,5,");
    ck_assert(!strstr(scopes, "never"));

    const char *info = run_ok(TRACEKIT_COMMAND " info game.tracekit --json");
    assert_contains(info, "\"name\": \"game\"");
    assert_contains(info, "\"frames\": 9,");
    assert_contains(info, "\"counter_values\": 10,");
    assert_contains(info, "\"messages\": 1,");
    assert_contains(info, "\"unbalanced_ends\": 0,");
    const char *memory = run_ok(TRACEKIT_COMMAND " memory game.tracekit --json");
    assert_contains(memory, "\"peak_bytes\": 128,");
    assert_contains(memory, "\"leaked_bytes\": 100,");
    assert_contains(run_ok(TRACEKIT_COMMAND " timeline game.tracekit --source fibers"), "job");
}
END_TEST

START_TEST(without_tracy_enable_they_need_no_library) {
    build(_i, "-pthread");
    run_ok("./game");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, tracy_macros_record, 0, FIRST_CPP_COMPILER + 2);
    tcase_add_loop_test(tests, without_tracy_enable_they_need_no_library, 1,
                        FIRST_CPP_COMPILER + 1);
}
