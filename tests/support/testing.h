/* What every test program shares. A test file defines `void add_tests(TCase *tests)`; each test
 * then runs in a process and an empty working folder of its own, without any TRACEKIT_ variable. */
#ifndef TK_TESTS_TESTING_H
#define TK_TESTS_TESTING_H

#include <check.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

void add_tests(TCase *tests);

/* BUILD_DIR, SOURCE_DIR and EMULATED are defined for every test. Programs to profile are in HOSTS.
 */
#define TRACEKIT_COMMAND BUILD_DIR "/bin/tracekit"
#define HOSTS BUILD_DIR "/tests/hosts/"

#ifdef __SANITIZE_THREAD__
#define THREAD_SANITIZED 1
#else
#define THREAD_SANITIZED 0
#endif
#ifdef __SANITIZE_ADDRESS__
#define SANITIZED 1
#else
#define SANITIZED THREAD_SANITIZED
#endif

/* Whether the process's memory and threads include a sanitizer's or an emulator's. */
#define MEMORY_IS_SHARED (SANITIZED || EMULATED)
#define FOREIGN_THREADS (THREAD_SANITIZED + EMULATED)

struct outcome {
    int status;      /* the exit status, or 128 and the signal */
    char *out, *err; /* they last until the test ends */
};

/* Runs a shell command. */
struct outcome run(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* The same, failing the test unless it exits with 0. Returns its standard output. */
char *run_ok(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Prints the reason and ends the test. */
void skip_test(const char *reason) __attribute__((noreturn));

/* Skips it under an emulator, whose CPU times, addresses, threads and /proc are its own. */
void need_real_machine(void);

/* A seeded generator: below `bound`. */
uint64_t random_below(uint64_t *state, uint64_t bound);

#define assert_contains(text, part) \
    ck_assert_msg(strstr((text), (part)), "no \"%s\" in: %.3000s", (part), (text))

#ifdef __cplusplus
}
#endif
#endif
