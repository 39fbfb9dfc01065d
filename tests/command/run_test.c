#include "planted.h"

#include "base/array.h"

#include <fcntl.h>
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define PLAIN HOSTS "run_plain"
#define SCOPED HOSTS "run_scoped"

static json_t *info_of(const char *path) {
    return parse(run_ok(TRACEKIT "info '%s' --json", path));
}

static void need_system_programs(void) {
    if (SANITIZED || EMULATED)
        skip_test(
            "a sanitized or cross-built library cannot be preloaded into the system's programs");
}

START_TEST(an_unmodified_program_gets_a_sampled_profile_under_its_own_name) {
    struct outcome outcome = run(TRACEKIT "run '" PLAIN "'");
    ck_assert_int_eq(outcome.status, 0);
    assert_contains(outcome.err, "tracekit: wrote run_plain.tracekit (");
    assert_contains(outcome.err, "tracekit report run_plain.tracekit\n");
    ck_assert(json_is_true(json_object_get(info_of("run_plain.tracekit"), "complete")));
    assert_contains(run_ok(TRACEKIT "report run_plain.tracekit"), "\n  spin ");
}
END_TEST

START_TEST(the_report_says_why_a_stripped_program_has_no_names) {
    if (run("strip -o game '" PLAIN "'").status != 0)
        skip_test("strip does not know this architecture");
    run_ok(TRACEKIT "run ./game");
    assert_contains(run_ok(TRACEKIT "report game.tracekit"), "game has no symbols");
}
END_TEST

START_TEST(the_report_says_why_a_crash_has_no_names_after_a_rebuild) {
    run("cp '" SCOPED "' game; TRACEKIT_SAMPLE_HZ=1000 ./game 9");
    run_ok("mkdir kept && mv game kept && cp '" PLAIN "' game");
    assert_contains(run_ok(TRACEKIT "report game.tracekit"), "the build that ran");
    assert_contains(run_ok("TRACEKIT_SYMBOL_PATH=kept " TRACEKIT "report game.tracekit"),
                    " decode ");
    /* The next recording removes the dead one's shared memory. */
    run_ok(TRACEKIT "run -o next ./game");
}
END_TEST

START_TEST(streams_arguments_and_status_pass_through) {
    need_system_programs();
    struct outcome outcome = run("echo in | " TRACEKIT "run -o p sh -c 'cat; echo \"$@\"; "
                                 "echo err >&2; exit 7' sh --help 'a  b'");
    ck_assert_int_eq(outcome.status, 7);
    ck_assert_str_eq(outcome.out, "in\n--help a  b\n");
    ck_assert_msg(strstr(outcome.err, "err\ntracekit: wrote p "), "%s", outcome.err);
}
END_TEST

START_TEST(options_become_variables_and_beat_those_already_set) {
    need_system_programs();
    const char *seen = run_ok("TRACEKIT_SAMPLE_HZ=5 " TRACEKIT "run -o p --hz 2kHz --clock Timer "
                              "--ring 8M --hitch 20ms env");
    assert_contains(seen, "TRACEKIT_SAMPLE_HZ=2000\n");
    assert_contains(seen, "TRACEKIT_SAMPLE_CLOCK=timer\n");
    assert_contains(seen, "TRACEKIT_RING=8388608\n");
    assert_contains(seen, "TRACEKIT_HITCH=20000000ns\n");
    ck_assert(json_is_true(json_object_get(info_of("p"), "flight_recorder")));
    assert_contains(run_ok("TRACEKIT_SAMPLE_HZ=5 TRACEKIT_OUT=q " TRACEKIT "run env"), "_HZ=5\n");
    run_ok("test -f q");
    run_ok(TRACEKIT "run -o p --hz 0 '" PLAIN "'");
    ck_assert_int_eq(integer_at(info_of("p"), "samples"), 0);
}
END_TEST

START_TEST(the_program_inherits_the_callers_descriptors_and_ignored_signals) {
    need_system_programs();
    const char *const show = "sh -c 'ls /proc/self/fd | grep \"^.$\" | grep -v 3; "
                             "grep SigIgn /proc/self/status'";
    ck_assert_str_eq(
        run_ok("trap '' HUP PIPE; " TRACEKIT "run -o p --hz 0 -- %s 7</dev/null", show),
        run_ok("trap '' HUP PIPE; %s 7</dev/null", show));
}
END_TEST

START_TEST(each_process_file_is_listed_and_an_older_one_is_not) {
    need_system_programs();
    run_ok("mkdir out && " TRACEKIT "run -o out/p.1.tracekit true");
    const char *said =
        run(TRACEKIT "run -o out/p.tracekit sh -c \"cd /; '" PLAIN "'; '" PLAIN "'; :\"").err;
    ck_assert(!strstr(said, "out/p.1.tracekit"));
    char *files = run_ok("ls out/*.tracekit | grep -v p.1.tracekit");
    size_t count = 0;
    for (char *file; *(file = strsep(&files, "\n")); count++)
        assert_contains(said, file);
    ck_assert_uint_ge(count, 3);
}
END_TEST

START_TEST(an_export_extension_gives_that_format_even_after_a_death) {
    struct outcome outcome = run("TRACEKIT_OUT=' p.json\r' " TRACEKIT "run '" SCOPED "' 9");
    ck_assert_int_eq(outcome.status, 128 + SIGKILL);
    assert_contains(outcome.err, "died of signal 9 (Killed)");
    assert_contains(outcome.err, "wrote p.json\n");
    parse(run_ok("cat p.json"));
    ck_assert_int_eq(integer_at(info_of("p.json.tracekit"), "scopes"), 1000);
}
END_TEST

/* Starts `tracekit run` on a terminal of its own, and waits for the program to say "ready". */
static pid_t start(const char *program, const char *argument, FILE **terminal) {
    int fd;
    pid_t child = forkpty(&fd, NULL, NULL, NULL);
    if (child == 0) {
        execl(TRACEKIT_COMMAND, "tracekit", "run", "-o", "p", "--", program, argument,
              (char *)NULL);
        _exit(127);
    }
    if (child < 0)
        skip_test("there are no pseudo-terminals here");
    *terminal = fdopen(fd, "r");
    for (char line[4096]; fgets(line, sizeof line, *terminal) && !strstr(line, "ready");)
        ;
    return child;
}

static void await_interrupt(FILE *terminal) {
    char line[4096];
    ck_assert(fgets(line, sizeof line, terminal));
    assert_contains(line, "interrupted");
}

static int status_of(pid_t child, FILE *terminal) {
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    fclose(terminal);
    return status;
}

START_TEST(a_sent_or_typed_signal_reaches_the_program_once) {
    FILE *terminal;
    pid_t child = start(PLAIN, "wait", &terminal);
    kill(child, SIGINT);
    await_interrupt(terminal);
    ck_assert_int_eq(write(fileno(terminal), "\003", 1), 1);
    await_interrupt(terminal);
    kill(child, SIGTERM);
    int status = status_of(child, terminal);
    ck_assert(WIFEXITED(status));
    ck_assert_int_eq(WEXITSTATUS(status), 42);
}
END_TEST

START_TEST(killing_the_command_kills_the_program) {
    FILE *terminal;
    pid_t child = start(SCOPED, NULL, &terminal);
    kill(child, SIGKILL);
    status_of(child, terminal);
    run_ok("for i in $(seq 200); do " TRACEKIT "info p --json | grep -q recovered && exit; "
           "sleep 0.1; done; exit 1");
    run_ok(TRACEKIT "save p -o p");
}
END_TEST

static const char *const deaths[] = {"9", "6", "15"};

START_TEST(a_death_is_passed_on_and_the_report_leads_with_where_it_was) {
    FILE *terminal;
    pid_t child = start(SCOPED, deaths[_i], &terminal);
    int status = status_of(child, terminal);
    ck_assert(WIFSIGNALED(status) && !WCOREDUMP(status));
    ck_assert_int_eq(WTERMSIG(status), strtol(deaths[_i], NULL, 10));
    ck_assert_int_eq(integer_at(info_of("p"), "scopes"), 1000);
    const char *top = run_ok(TRACEKIT "report p >report && head -6 report");
    assert_contains(top, "The process died");
    assert_contains(top, "game: inside level > load since ");
    assert_contains(top, ", with \"castle.map\"\n");
    assert_contains(top, "game: last sampled in ");
    assert_contains(top, ": decoded\n");
}
END_TEST

START_TEST(a_hung_program_is_saved_from_outside) {
    FILE *terminal;
    pid_t child = start(SCOPED, NULL, &terminal);
    assert_contains(run_ok(TRACEKIT "report p"), "The process is still running");
    run_ok(TRACEKIT "save p -o copy");
    kill(child, SIGTERM);
    status_of(child, terminal);
    const char *text = run_ok("rm p && " TRACEKIT "report copy");
    assert_contains(text, "game: inside level > load for ");
    assert_contains(text, "\n  decode ");
}
END_TEST

START_TEST(memory_is_tracked_by_option_or_variable) {
    if (SANITIZED)
        skip_test("a sanitizer's allocator comes before the hooks");
    run_ok(_i ? TRACEKIT "run -o p --memory '" PLAIN "'"
              : "TRACEKIT_MEMORY=on " TRACEKIT "run -o p '" PLAIN "'");
    ck_assert_int_ge(integer_at(parse(run_ok(TRACEKIT "memory p --json")), "allocations"), 1000);
    assert_contains(run_ok(TRACEKIT "report p"), "Most was allocated by main (977 KiB)");
}
END_TEST

START_TEST(it_runs_from_a_prefix_with_a_space_and_a_colon) {
    need_system_programs();
    run_ok("mkdir -p 'a b:c/bin' && cp " TRACEKIT "'a b:c/bin' && ln -s 'a b:c/bin/tracekit' link");
    struct outcome outcome = run("./link run -o p true");
    ck_assert_int_eq(outcome.status, 2);
    assert_contains(outcome.err, "cannot find tracekit's libraries");
    run_ok("mkdir 'a b:c/lib' && cp -a '" BUILD_DIR "'/lib/libtracekit*.so* 'a b:c/lib'");
    run_ok("./link run -o p sh -c \"exec '" PLAIN "'\"");
    assert_contains(run_ok(TRACEKIT "report p"), "\n  spin ");
}
END_TEST

static void compile(const char *flags) {
    if (run("gcc -g %s '" SOURCE_DIR "/tests/command/plain_host.c' -o game && ./game && "
            "test \"$(od -j18 -N2 game)\" = \"$(od -j18 -N2 '" PLAIN "')\"",
            flags)
            .status != 0)
        skip_test("gcc cannot build such a program for this build's architecture");
}

START_TEST(a_program_built_with_asan_is_profiled) {
    if (THREAD_SANITIZED)
        skip_test("two sanitizers cannot share a process");
    compile("-fsanitize=address");
    run_ok(TRACEKIT "run ./game");
    assert_contains(run_ok(TRACEKIT "report game.tracekit"), "\n  spin ");
}
END_TEST

START_TEST(a_static_program_is_named_as_such) {
    compile("-static");
    struct outcome outcome = run(TRACEKIT "run ./game");
    ck_assert_int_eq(outcome.status, 2);
    assert_contains(outcome.err, "./game is statically linked");
    assert_contains(outcome.err, "left no profile");
}
END_TEST

START_TEST(a_set_user_id_program_is_refused) {
    if (run("echo exit >game && chown %u game && chmod 4755 game", getuid() + 1).status != 0)
        skip_test("only root can give a file to another user");
    struct outcome outcome = run(TRACEKIT "run ./game");
    ck_assert_int_eq(outcome.status, 2);
    assert_contains(outcome.err, "set-user-id");
}
END_TEST

static const struct {
    const char *words, *cause;
} refusals[] = {
    {"", "needs a program"},
    {"no-such-game", "no such program"},
    {"./missing", "No such file"},
    {"./text", "Permission denied"},
    {"./", "Is a directory"},
    {"launcher", "write ./launcher"},
    {"./launcher", "interpreter"},
    {"-o missing/p touch ran", "cannot write missing/p"},
    {"-o . touch ran", "ordinary file"},
    {"--hz 20kHz touch ran", "too fast"},
    {"--hz fast touch ran", "not a rate"},
    {"--clock sun touch ran", "auto, perf, timer or wall"},
};

START_TEST(what_cannot_be_run_exits_2_with_the_cause) {
    run_ok("touch text && echo '#!/missing' >launcher && chmod +x launcher");
    struct outcome outcome = run(TRACEKIT "run %s", refusals[_i].words);
    ck_assert_int_eq(outcome.status, 2);
    assert_contains(outcome.err, refusals[_i].cause);
    run_ok("test ! -e ran");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, an_unmodified_program_gets_a_sampled_profile_under_its_own_name);
    tcase_add_test(tests, the_report_says_why_a_crash_has_no_names_after_a_rebuild);
    tcase_add_test(tests, the_report_says_why_a_stripped_program_has_no_names);
    tcase_add_test(tests, streams_arguments_and_status_pass_through);
    tcase_add_test(tests, options_become_variables_and_beat_those_already_set);
    tcase_add_test(tests, the_program_inherits_the_callers_descriptors_and_ignored_signals);
    tcase_add_test(tests, each_process_file_is_listed_and_an_older_one_is_not);
    tcase_add_test(tests, an_export_extension_gives_that_format_even_after_a_death);
    tcase_add_test(tests, a_sent_or_typed_signal_reaches_the_program_once);
    tcase_add_test(tests, killing_the_command_kills_the_program);
    tcase_add_loop_test(tests, a_death_is_passed_on_and_the_report_leads_with_where_it_was, 0,
                        TK_LENGTH(deaths));
    tcase_add_test(tests, a_hung_program_is_saved_from_outside);
    tcase_add_loop_test(tests, memory_is_tracked_by_option_or_variable, 0, 2);
    tcase_add_test(tests, it_runs_from_a_prefix_with_a_space_and_a_colon);
    tcase_add_test(tests, a_program_built_with_asan_is_profiled);
    tcase_add_test(tests, a_static_program_is_named_as_such);
    tcase_add_test(tests, a_set_user_id_program_is_refused);
    tcase_add_loop_test(tests, what_cannot_be_run_exits_2_with_the_cause, 0, TK_LENGTH(refusals));
}
