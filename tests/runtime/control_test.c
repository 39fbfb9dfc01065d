/* Controlling a recording from code and from the environment. */
#include "hosts/load.h"
#include "profiles.h"

#include <unistd.h>

static const char *property(const struct facts *facts, const char *key) {
    for (size_t i = 0; i < facts->info->property_count; i++)
        if (strcmp(facts->info->properties[i].key, key) == 0)
            return facts->info->properties[i].value;
    return "";
}

START_TEST(each_recording_holds_only_its_own_events) {
    run_ok(HOSTS "control two_recordings");
    const struct facts *first = read_facts("first"), *second = read_facts("second");
    ck_assert(calls_of(first, "work") == 1 && open_scope_named(first, "across") &&
              first->scopes->count == 2);
    ck_assert(calls_of(second, "work") == 2 && second->scopes->count == 1 &&
              !second->totals->imbalance_count);
    ck_assert(thread_named(first, "named early") && thread_named(second, "named early"));
}
END_TEST

START_TEST(a_pause_hides_what_begins_in_it) {
    run_ok(HOSTS "control pausing");
    const struct facts *facts = read_facts("p");
    ck_assert(calls_of(facts, "work") == 1 && calls_of(facts, "ends in the pause") == 1);
    ck_assert(facts->scopes->count == 2 && !facts->totals->imbalance_count);
}
END_TEST

START_TEST(groups_switch_while_running) {
    run_ok(HOSTS "control groups");
    const struct facts *facts = read_facts("p");
    ck_assert(calls_of(facts, "mix") == 3 && calls_of(facts, "decode") == 4 &&
              calls_of(facts, "draw") == 10 && !facts->totals->imbalance_count);
}
END_TEST

START_TEST(rapid_start_and_stop_harm_nothing) {
    run_ok(HOSTS "control rapid");
    ck_assert(calls_of(read_facts("p"), "own") == 100 &&
              calls_of(read_facts("p.old"), "own") == 99);
    ck_assert(read_facts("p")->totals->complete && !read_facts("p")->totals->imbalance_count);
}
END_TEST

START_TEST(a_snapshot_holds_everything_so_far) {
    run_ok(HOSTS "control snapshots");
    const struct facts *saved = read_facts("saved");
    ck_assert(calls_of(saved, "own") == SNAPSHOTS * 1000 / 2 && open_scope_named(saved, "open") &&
              saved->totals->complete);
    ck_assert_uint_eq(calls_of(read_facts("p"), "own"), SNAPSHOTS * UINT64_C(1000));
}
END_TEST

START_TEST(messages_go_to_the_hosts_callback) {
    struct outcome outcome = run(HOSTS "control logging");
    assert_contains(outcome.out, "[profile written");
    ck_assert_str_eq(outcome.err, "");
}
END_TEST

START_TEST(a_rate_alone_records_under_the_programs_name_and_keeps_the_last_run) {
    run_ok("for i in 1 2 3; do TRACEKIT_SAMPLE_HZ=1000 " HOSTS "control work; done");
    ck_assert_str_eq(run_ok("ls"), "control.tracekit\ncontrol.tracekit.old\n");
    ck_assert_uint_eq(calls_of(read_facts("control.tracekit.old"), "work"), 1);
}
END_TEST

START_TEST(variables_are_read_as_people_type_them) {
    struct outcome outcome = run(
        "HOME=$PWD TRACEKIT_OUT=\"$(printf '~/it'\\''s here \\r')\" TRACEKIT_RING=' 2 MiB' TRACEKIT_HITCH='16,5 MS' TRACEKIT_SAMPLE_CLOCK=Timer " HOSTS
        "control work");
    ck_assert_str_eq(strchr(outcome.err, '\n'), "\n");
    const struct facts *facts = read_facts("it's here");
    ck_assert_str_eq(property(facts, "ring_bytes"), "2097152");
    ck_assert_str_eq(property(facts, "hitch_ns"), "16500000");
    /* The command in the exit line can be pasted into a shell. */
    run_ok("PATH=" BUILD_DIR "/bin:$PATH; %s", strstr(outcome.err, "tracekit report"));
}
END_TEST

START_TEST(a_bad_variable_or_path_gets_one_message_and_the_game_runs_on) {
    static const char *const cases[][2] = {
        {"TRACEKIT_SAMPLE_HZ=fast", "TRACEKIT_SAMPLE_HZ=\"fast\" is not a rate"},
        {"TRACEKIT_SAMPLE_HZ=10001", "use 1 to 10000"},
        {"TRACEKIT_SAMPLE_CLOCK=sundial", "use auto, perf, timer or wall"},
        {"TRACEKIT_RING=big", "is not a size"},
        {"TRACEKIT_RING=64", "smallest ring"},
        {"TRACEKIT_HITCH=slow", "is not a length of time"},
        {"TRACEKIT_OUTPUT=p", "TRACEKIT_OUTPUT has no effect; did you mean TRACEKIT_OUT?"},
        {"TRACEKIT_HZ=1000", "did you mean TRACEKIT_SAMPLE_HZ?"},
        {"TRACEKIT_OUT=p TRACEKIT_HICTH=20ms", "did you mean TRACEKIT_HITCH?"},
        {"tracekit_ring=64M", "did you mean TRACEKIT_RING?"},
        {"TRACEKIT_ENABLE=1", "to record, set TRACEKIT_OUT"},
        {"TRACEKIT_OUT=p TRACEKIT_MEMORY=1", "tracekit run --memory"},
        {"TRACEKIT_OUT=absent/p", "absent/p: No such file"},
        {"TRACEKIT_OUT=.", "is a folder"},
        {"mkfifo pipe; TRACEKIT_OUT=pipe", "not a regular file"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct outcome outcome =
            run("export TRACEKIT_QUIET=1; %s " HOSTS "control work", cases[i][0]);
        ck_assert_int_eq(outcome.status, 0);
        assert_contains(outcome.err, cases[i][1]);
        ck_assert_str_eq(strchr(outcome.err, '\n'), "\n");
    }
}
END_TEST

START_TEST(variables_of_build_scripts_get_no_message) {
    struct outcome outcome = run(
        "TRACEKIT_DIR=/opt TRACEKIT_ROOT=/opt TRACEKIT_PATH=/opt TRACEKIT_VERSION=1 "
        "TRACEKIT_WERROR=ON TRACEKIT_INSTALL=ON TRACEKIT_ENABLED=1 TRACEKIT_DISABLE=1 "
        "TRACEKIT_TOOLS=ON TRACEKIT_TESTS=ON TRACEKIT_=1 TRACEKIT_MEMORY=0 " HOSTS "control work");
    ck_assert_str_eq(outcome.err, "");
}
END_TEST

START_TEST(an_export_extension_gives_the_export_and_the_profile) {
    run_ok("TRACEKIT_OUT=out.json " HOSTS "control work");
    assert_contains(run_ok("cat out.json"), "\"work\"");
    ck_assert_uint_eq(calls_of(read_facts("out.json.tracekit"), "work"), 1);
}
END_TEST

START_TEST(a_set_user_id_program_ignores_the_variables) {
    if (SANITIZED || run("cp /usr/bin/id . && chown 65534 id").status != 0 || geteuid() == 65534)
        skip_test("making a set-user-id program needs root, and a build without sanitizers");
    run_ok("chmod 777 . .. && cp " HOSTS
           "macros_static game && chown 65534 game && chmod u+s game id");
    if (strcmp(run_ok("./id -u"), "65534\n") != 0)
        skip_test("this file system ignores set-user-id");
    ck_assert_str_eq(run_ok("TRACEKIT_OUT=p TRACEKIT_SAMPLE_HZ=1000 ./game dormant && ls"),
                     "game\nid\n");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, each_recording_holds_only_its_own_events);
    tcase_add_test(tests, a_pause_hides_what_begins_in_it);
    tcase_add_test(tests, groups_switch_while_running);
    tcase_add_test(tests, rapid_start_and_stop_harm_nothing);
    tcase_add_test(tests, a_snapshot_holds_everything_so_far);
    tcase_add_test(tests, messages_go_to_the_hosts_callback);
    tcase_add_test(tests, a_rate_alone_records_under_the_programs_name_and_keeps_the_last_run);
    tcase_add_test(tests, variables_are_read_as_people_type_them);
    tcase_add_test(tests, a_bad_variable_or_path_gets_one_message_and_the_game_runs_on);
    tcase_add_test(tests, variables_of_build_scripts_get_no_message);
    tcase_add_test(tests, an_export_extension_gives_the_export_and_the_profile);
    tcase_add_test(tests, a_set_user_id_program_ignores_the_variables);
}
