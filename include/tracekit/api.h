/* What the other headers share. */
#ifndef TRACEKIT_API_H
#define TRACEKIT_API_H

#define TRACEKIT_VERSION "0.1.0"

/* 0 under -DTRACEKIT_DISABLE and on other platforms: the macros then compile to nothing. */
#if !defined(TRACEKIT_DISABLE) && defined(__linux__) && !defined(__ANDROID__) && \
    defined(__GNUC__) && defined(__LP64__) && (defined(__x86_64__) || defined(__aarch64__))
#define TRACEKIT_ENABLED 1
#else
#define TRACEKIT_ENABLED 0
#endif

#ifdef __cplusplus
#define TRACEKIT_EXTERN_ extern "C"
#define TRACEKIT_CAST_(type, value) static_cast<type>(value)
#define TRACEKIT_NULL_ nullptr
#else
#define TRACEKIT_EXTERN_ extern
#define TRACEKIT_CAST_(type, value) ((type)(value))
#define TRACEKIT_NULL_ ((void *)0)
#endif

#if defined(__GNUC__) && defined(__ELF__)
#define TRACEKIT_API TRACEKIT_EXTERN_ __attribute__((visibility("default")))
#else
#define TRACEKIT_API TRACEKIT_EXTERN_
#endif

/* Mentions an expression without evaluating it, so a disabled macro leaves no unused variable. */
#define TRACEKIT_UNUSED_(value) ((void)sizeof((void)(value), 0))

#endif
