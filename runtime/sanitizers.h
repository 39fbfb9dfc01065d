/* Living in a host that was built with a sanitizer. */
#ifndef TK_RUNTIME_SANITIZERS_H
#define TK_RUNTIME_SANITIZERS_H

#include <stdbool.h>
#include <stddef.h>

extern void __tsan_acquire(void *address) __attribute__((weak, visibility("default")));
extern void __tsan_release(void *address) __attribute__((weak, visibility("default")));
extern void __sanitizer_set_report_path(const char *path)
    __attribute__((weak, visibility("default")));
extern void __lsan_register_root_region(const void *begin, size_t size)
    __attribute__((weak, visibility("default")));

extern void AnnotateIgnoreWritesBegin(const char *file, int line)
    __attribute__((weak, visibility("default")));
extern void AnnotateIgnoreWritesEnd(const char *file, int line)
    __attribute__((weak, visibility("default")));

static inline bool tk_has_sanitizer(void) {
    return __sanitizer_set_report_path;
}

static inline bool tk_has_thread_sanitizer(void) {
    return __tsan_acquire;
}

/* These two show ThreadSanitizer an order that is kept by code it cannot see, such as liburcu's. */
static inline void tk_order_release(void *shared) {
    if (tk_has_thread_sanitizer())
        __tsan_release(shared);
}

static inline void tk_order_acquire(void *shared) {
    if (tk_has_thread_sanitizer())
        __tsan_acquire(shared);
}

/* LeakSanitizer does not look for pointers in mapped pages unless it is told to. */
static inline void tk_show_to_leak_checker(const void *pages, size_t size) {
    if (__lsan_register_root_region)
        __lsan_register_root_region(pages, size);
}

/* Zeroes state that a forked child can neither use nor free, since the fork may have caught it in
 * mid-change. A leak checker still sees what it pointed to. */
void tk_abandon(void *state, size_t size);

/* In a host built with ThreadSanitizer, our calls to memcpy are seen and our atomics are not, which
 * would look like races. This hides the calling thread's reads and writes; calls nest. */
static inline void tk_hide_accesses(bool hide) {
#ifndef __SANITIZE_THREAD__
    if (AnnotateIgnoreWritesBegin)
        (hide ? AnnotateIgnoreWritesBegin : AnnotateIgnoreWritesEnd)(__FILE__, __LINE__);
#endif
    (void)hide;
}

#endif
