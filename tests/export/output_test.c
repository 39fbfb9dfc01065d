/* The command, the choice of format, and what happens to files. */
#include "planted.h"

#include "base/array.h"
#include "synth.h"
#include "testing.h"

#include <errno.h>
#include <tracekit/export.h>

#define EXPORT TRACEKIT_COMMAND " export game.tracekit "

static void assert_refused(const char *arguments, const char *reason) {
    struct outcome outcome = run(EXPORT "%s", arguments);
    ck_assert_int_eq(outcome.status, 2);
    assert_contains(outcome.err, reason);
}

static const char *const formats[][2] = {
    {"folded", "a.folded"},        {"svg", "a.SVG"},     {"pprof", "a.pb.gz"},
    {"perfetto", "a.pftrace"},     {"chrome", "a.json"}, {"firefox", "a.firefox.json"},
    {"perfparser", "a.perfparser"}};

START_TEST(the_extension_gives_the_format) {
    plant_profile("game.tracekit");
    run_ok(EXPORT "-o %s && " EXPORT "--format %s | cmp - %s", formats[_i][1], formats[_i][0],
           formats[_i][1]);
    ck_assert_int_eq(tracekit_export_format_of(formats[_i][1]), _i + 1);
}

START_TEST(other_names_give_none) {
    const char *const names[] = {"", "json", ".gz", "game.tracekit", "a.json/game", "a.json.old"};
    for (size_t i = 0; i < TK_LENGTH(names); i++)
        ck_assert_int_eq(tracekit_export_format_of(names[i]), TRACEKIT_FORMAT_BY_NAME);
    plant_profile("game.tracekit");
    assert_refused("-o a.txt", "implies no format");
    assert_refused("", "--format");
    assert_refused("--format chrome --data heap", "folded, svg and pprof");
}

START_TEST(a_name_that_ends_in_gz_is_compressed) {
    plant_profile("game.tracekit");
    run_ok(EXPORT "-o a.json.gz && " EXPORT "-o a.json && gzip -dc a.json.gz | cmp - a.json");
}

START_TEST(an_empty_profile_exports_with_a_note) {
    synth_close(synth_open("game.tracekit"), 1000);
    struct outcome outcome = run(EXPORT "-o %s", formats[_i][1]);
    ck_assert_int_eq(outcome.status, 0);
    if (_i + 1 != TRACEKIT_FORMAT_PERFETTO && _i + 1 != TRACEKIT_FORMAT_FIREFOX)
        assert_contains(outcome.err, "the profile has no");
}

START_TEST(a_profile_is_never_replaced) {
    plant_profile("game.tracekit");
    run_ok("cp game.tracekit copy && ln -s game.tracekit link.json");
    assert_refused("--format folded -o game.tracekit", "is a tracekit profile");
    assert_refused("-o link.json", "is a tracekit profile");
    run_ok("cmp game.tracekit copy");
}

START_TEST(a_failed_export_leaves_the_earlier_file) {
    plant_profile("game.tracekit");
    run_ok("echo earlier >a.json");
    struct outcome outcome = run("ulimit -f 1; " EXPORT "-o a.json");
    ck_assert_int_eq(outcome.status, 2);
    assert_contains(outcome.err, "cannot write a.json: File too large");
    ck_assert_str_eq(run_ok("cat a.json; ls"), "earlier\na.json\ngame.tracekit\n");
    assert_refused("-o missing/a.json", "cannot write missing/a.json: No such file");
}

START_TEST(links_and_pipes_are_written_through) {
    plant_profile("game.tracekit");
    run_ok("touch real && chmod 600 real && ln -s real link.folded && mkfifo pipe.folded");
    run_ok(EXPORT "-o link.folded && test -L link.folded && test $(stat -c %%a real) = 600");
    run_ok(EXPORT "-o pipe.folded & cmp pipe.folded real && wait $! && test -p pipe.folded");
}

static bool refuse(void *calls, const void *bytes, size_t size) {
    (void)bytes, (void)size;
    ++*(int *)calls;
    errno = ENOSPC;
    return false;
}

START_TEST(a_writer_that_fails_ends_the_export) {
    struct synth *synth = synth_open("game.tracekit");
    uint32_t thread = synth_thread(synth, "main"), site = synth_site(synth, "update", "");
    for (uint64_t time = 0; time < 100000; time += 2) {
        synth_begin(synth, thread, time, site);
        synth_end(synth, thread, time + 1);
    }
    synth_close(synth, 100001);
    tracekit_profile *profile = tracekit_profile_open("game.tracekit", NULL);
    tracekit_error error;
    int calls = 0;
    ck_assert(!tracekit_export_stream(profile, NULL, &(tracekit_export_options){_i + 1}, refuse,
                                      &calls, &error));
    ck_assert_int_eq(calls, 1);
    assert_contains(error.message, "No space left");
    tracekit_profile_close(profile);
}

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, the_extension_gives_the_format, 0, TK_LENGTH(formats));
    tcase_add_test(tests, other_names_give_none);
    tcase_add_test(tests, a_name_that_ends_in_gz_is_compressed);
    tcase_add_loop_test(tests, an_empty_profile_exports_with_a_note, 0, TK_LENGTH(formats));
    tcase_add_test(tests, a_profile_is_never_replaced);
    tcase_add_test(tests, a_failed_export_leaves_the_earlier_file);
    tcase_add_test(tests, links_and_pipes_are_written_through);
    tcase_add_loop_test(tests, a_writer_that_fails_ends_the_export, 0, TK_LENGTH(formats));
}
