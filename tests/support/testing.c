#include "testing.h"

#include "base/arena.h"
#include "base/bytes.h"

#include <errno.h>
#include <ftw.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static struct tk_arena outputs;
static char root[] = "/tmp/tracekit-test-XXXXXX";

static char *take_output(int fd) {
    off_t size = lseek(fd, 0, SEEK_END);
    char *text = tk_arena_alloc(&outputs, (size_t)size + 1);
    ck_assert(text && pread(fd, text, (size_t)size, 0) == size);
    close(fd);
    return text;
}

static struct outcome run_command(const char *format, va_list arguments, bool must_succeed) {
    char *command;
    ck_assert(vasprintf(&command, format, arguments) >= 0);
    int out = memfd_create("out", MFD_CLOEXEC), err = memfd_create("err", MFD_CLOEXEC), status;
    pid_t child = fork();
    if (child == 0) {
        dup2(out, STDOUT_FILENO);
        dup2(err, STDERR_FILENO);
        execl("/bin/sh", "sh", "-c", command, (char *)NULL);
        _exit(127);
    }
    ck_assert(waitpid(child, &status, 0) == child);
    struct outcome outcome = {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                              take_output(out), take_output(err)};
    ck_assert_msg(!must_succeed || outcome.status == 0, "%.1000s: status %d: %.2000s", command,
                  outcome.status, outcome.err);
    free(command);
    return outcome;
}

struct outcome run(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    struct outcome outcome = run_command(format, arguments, false);
    va_end(arguments);
    return outcome;
}

char *run_ok(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    struct outcome outcome = run_command(format, arguments, true);
    va_end(arguments);
    return outcome.out;
}

void skip_test(const char *reason) {
    printf("SKIP %s: %s\n", tcase_name(), reason);
    fflush(stdout);
    _exit(0);
}

void need_real_machine(void) {
    if (EMULATED)
        skip_test("this runs under an emulator");
}

uint64_t random_below(uint64_t *state, uint64_t bound) {
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return (uint64_t)((unsigned __int128)(*state ^ *state >> 29) * bound >> 64);
}

static void enter_empty_folder(void) {
    char folder[sizeof root + 8];
    snprintf(folder, sizeof folder, "%s/XXXXXX", root);
    ck_assert(mkdtemp(folder) && chdir(folder) == 0);
}

static void clear_variables(void) {
    for (char **entry = environ; *entry;) {
        if (strncmp(*entry, "TRACEKIT_", strlen("TRACEKIT_")) != 0) {
            entry++;
            continue;
        }
        char *name = strndup(*entry, strcspn(*entry, "="));
        unsetenv(name);
        free(name);
    }
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    return remove(path);
}

int main(void) {
    clear_variables();
    if (!mkdtemp(root)) {
        perror(root);
        return 1;
    }
    Suite *suite = suite_create(program_invocation_short_name);
    TCase *tests = tcase_create("all");
    tcase_set_timeout(tests, 240);
    tcase_add_checked_fixture(tests, enter_empty_folder, NULL);
    add_tests(tests);
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    return failed != 0;
}
