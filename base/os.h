/* The system's clock, and threads that the host does not notice. */
#ifndef TK_BASE_OS_H
#define TK_BASE_OS_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* For values that threads share, where nothing else depends on the order. */
#define TK_LOAD(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define TK_STORE(place, value) __atomic_store_n(&(place), (value), __ATOMIC_RELAXED)

/* CLOCK_MONOTONIC. Safe in a signal handler. */
uint64_t tk_monotonic_ns(void);

/* An unpredictable number that is not 0. It never blocks. */
uint64_t tk_random(void);

/* Zeroed pages that cost nothing until they are touched, without malloc. NULL on failure. */
void *tk_map_pages(size_t size);

/* Starts a thread with every signal blocked. False, with errno set, on failure. */
bool tk_spawn(pthread_t *thread, void *(*run)(void *), void *argument);

/* Sleeps while *word equals `seen`, for at most the timeout. It may return early. */
void tk_futex_wait(uint32_t *word, uint32_t seen, uint64_t timeout_ns);
/* Changes the word and wakes all who sleep on it. Safe in a signal handler. */
void tk_futex_signal(uint32_t *word);

/* Reads the start of a small file, such as one in /proc, and ends it with a zero byte. Returns its
 * length: zero on failure. */
size_t tk_read_small_file(const char *path, char *text, size_t capacity);

#endif
