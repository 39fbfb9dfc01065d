#include "profiles.h"

#include "format/segment.h"
#include "store/store.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *segment_of(const char *profile) {
    static char path[TK_SEGMENT_PATH_SIZE];
    struct tk_file_header header;
    tk_store_is_running(profile, &header);
    if (!header.segment)
        skip_test("there is no shared memory");
    return tk_segment_path(path, header.segment);
}

static pid_t launch(const char *argument, const char *ring) {
    pid_t child = fork();
    if (child == 0) {
        setenv("TRACEKIT_OUT", "p", 1);
        setenv("TRACEKIT_RING", ring, 1);
        execl(HOSTS "deaths", "deaths", argument, NULL);
        _exit(127);
    }
    return child;
}

static void kill_and_wait(pid_t child) {
    ck_assert(kill(child, SIGKILL) == 0 && waitpid(child, NULL, 0) == child);
}

static void check_last_moment(const char *path, tracekit_state state) {
    const struct facts *facts = read_facts(path);
    ck_assert_int_eq(facts->info->state, state);
    ck_assert(calls_of(facts, "step") == 12345 && !facts->info->skipped_bytes);
    ck_assert(open_scope_named(facts, "level") &&
              open_scope_named(facts, "last words")->depth == 1);
}

START_TEST(any_death_leaves_every_event_with_symbols_and_its_own_status) {
    static const struct {
        const char *how;
        int status;
    } deaths[] = {{"9", 128 + SIGKILL},     {"11", 128 + SIGSEGV}, {"15", 128 + SIGTERM},
                  {"abort", 128 + SIGABRT}, {"_exit", 7},          {"exec", 8}};
    struct outcome outcome = run(
        "ulimit -c 0; export ASAN_OPTIONS=handle_segv=0 TSAN_OPTIONS=handle_segv=0; TRACEKIT_OUT=p TRACEKIT_SAMPLE_HZ=1000 " HOSTS
        "deaths %s",
        deaths[_i].how);
    ck_assert_int_eq(outcome.status, deaths[_i].status);
    ck_assert(SANITIZED || !*outcome.out);
    segment_of("p");
    check_last_moment("p", TRACEKIT_STATE_RECOVERED);
    ck_assert(!read_facts("p")->totals->complete);
    assert_contains(run_ok(TRACEKIT_COMMAND " export p --format folded -o f && cat f"),
                    "burn_before_dying");
    char *report = run_ok(TRACEKIT_COMMAND " report p | head -12");
    assert_contains(report, "last words");
    tk_store_sweep();
}
END_TEST

START_TEST(a_later_run_folds_the_segment_in_and_removes_it) {
    run("TRACEKIT_OUT=p " HOSTS "deaths 9; mv p renamed");
    const char *segment = segment_of("renamed");
    run_ok("TRACEKIT_OUT=other " HOSTS "control work");
    ck_assert_int_ne(access(segment, F_OK), 0);
    check_last_moment("renamed", TRACEKIT_STATE_RECOVERED);
    ck_assert_int_ne(access(segment_of("other"), F_OK), 0);
}
END_TEST

START_TEST(a_profile_that_is_being_folded_is_not_taken_for_a_live_one) {
    run("TRACEKIT_OUT=p " HOSTS "deaths 9");
    int fd = open("p", O_WRONLY | O_CLOEXEC);
    ck_assert(fcntl(fd, F_OFD_SETLKW, TK_FILE_LOCK(F_WRLCK, TK_LOCK_FOLD)) == 0);
    bool running = tk_store_is_running("p", &(struct tk_file_header){0});
    close(fd);
    ck_assert(!running);
    tk_store_sweep();
}
END_TEST

START_TEST(a_sweep_that_runs_out_of_descriptors_loses_nothing) {
    run("TRACEKIT_OUT=p " HOSTS "deaths 9");
    segment_of("p");
    struct rlimit before;
    getrlimit(RLIMIT_NOFILE, &before);
    for (rlim_t most = 3; most < 32; most++) {
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){most, before.rlim_max});
        tk_store_sweep();
    }
    setrlimit(RLIMIT_NOFILE, &before);
    check_last_moment("p", TRACEKIT_STATE_RECOVERED);
}
END_TEST

START_TEST(a_hung_process_is_read_from_outside) {
    pid_t child = launch("hang", "");
    while (access("hanging", F_OK) != 0)
        usleep(1000);
    struct stat status;
    ck_assert(stat(segment_of("p"), &status) == 0 && (status.st_mode & 0777) == 0600);
    check_last_moment("p", TRACEKIT_STATE_RUNNING);
    kill(child, SIGSTOP);
    run_ok(TRACEKIT_COMMAND " save p -o copy");
    check_last_moment("copy", TRACEKIT_STATE_COMPLETE);
    /* Another run may neither take its file nor sweep its segment. */
    run_ok("TRACEKIT_OUT=p " HOSTS "control work");
    check_last_moment("p", TRACEKIT_STATE_RUNNING);
    kill_and_wait(child);
    tk_store_sweep();
}
END_TEST

/* A scope's end is recorded just before it is counted, so the profile may be one ahead. */
static void check_count(uint64_t recorded, uint64_t counted) {
    ck_assert_msg(recorded - counted <= 1, "%" PRIu64 " recorded and %" PRIu64 " counted", recorded,
                  counted);
}

static uint64_t last_counter_value(const struct facts *facts) {
    const tracekit_counters *counters = tracekit_get_counters(
        facts->profile, NULL, &(tracekit_counter_options){.resolution_ns = UINT64_MAX}, NULL);
    uint64_t last = counters->count ? (uint64_t)counters->counters[0].values.max : 0;
    tracekit_release(counters);
    return last;
}

/* KILLS=1000 in the environment gives the full count. Every fourth victim is a flight recorder. */
START_TEST(a_kill_at_a_random_moment_loses_nothing) {
    int fd = open("counts", O_RDWR | O_CREAT, 0600);
    ck_assert(ftruncate(fd, 2 * sizeof(uint64_t)) == 0);
    volatile uint64_t *counts =
        mmap(NULL, 2 * sizeof *counts, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    uint64_t seed = 3;
    const char *wanted = getenv("KILLS");
    for (long kills = wanted ? strtol(wanted, NULL, 10) : 40; kills > 0; kills--) {
        bool ring = kills % 4 == 0;
        counts[0] = counts[1] = 0;
        pid_t child = launch("victim", ring ? "512K" : "");
        while (!counts[0] && !counts[1])
            usleep(100);
        usleep((useconds_t)random_below(&seed, UINT64_C(150000) >> random_below(&seed, 8)));
        kill_and_wait(child);
        segment_of("p");
        if (random_below(&seed, 2))
            tk_store_sweep();
        const struct facts *facts = read_facts("p");
        ck_assert_int_eq(facts->info->state, TRACEKIT_STATE_RECOVERED);
        ck_assert_uint_eq(facts->info->skipped_bytes, 0);
        ck_assert_uint_eq(facts->totals->damaged_sections, 0);
        ck_assert(!facts->totals->imbalance_count && !facts->totals->lost_events &&
                  open_scope_named(facts, "forever"));
        if (!facts->info->begin_ns && !facts->info->gap_count) {
            check_count(calls_of(facts, "flat out"), counts[0]);
            check_count(calls_of(facts, "paced"), counts[1]);
        }
        ck_assert(ring || (!facts->info->begin_ns && !facts->info->gap_count));
        if (!ring || last_counter_value(facts))
            check_count(last_counter_value(facts), counts[1]);
        forget_facts();
    }
    tk_store_sweep();
    ck_assert_int_ne(access(segment_of("p.old"), F_OK), 0);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, any_death_leaves_every_event_with_symbols_and_its_own_status, 0, 6);
    tcase_add_test(tests, a_later_run_folds_the_segment_in_and_removes_it);
    tcase_add_test(tests, a_profile_that_is_being_folded_is_not_taken_for_a_live_one);
    tcase_add_test(tests, a_sweep_that_runs_out_of_descriptors_loses_nothing);
    tcase_add_test(tests, a_hung_process_is_read_from_outside);
    tcase_add_test(tests, a_kill_at_a_random_moment_loses_nothing);
}
