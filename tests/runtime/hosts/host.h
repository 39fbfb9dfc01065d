/* What the programs here share. Each runs the scenario that its first argument names. */
#ifndef TK_TESTS_RUNTIME_HOST_H
#define TK_TESTS_RUNTIME_HOST_H

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tracekit/tracekit.h>
#include <unistd.h>

#define EXPECT(condition)  \
    ((condition) ? (void)0 \
                 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), _exit(99)))

#define SCENARIO(name)                           \
    if (argc > 1 && strcmp(argv[1], #name) == 0) \
    name()

#define REPEAT_SCOPE(name, times)                       \
    for (long repeat = 0; repeat < (times); repeat++) { \
        TRACEKIT_SCOPE(name);                           \
    }

static inline void run_threads(void *(*run)(void *), long count) {
    pthread_t threads[count];
    for (long i = 0; i < count; i++)
        EXPECT(pthread_create(&threads[i], NULL, run, (void *)i) == 0);
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

/* A number from /proc/self/status, such as "VmHWM:" in KiB. */
static inline long status_of(const char *key) {
    char line[256];
    long value = -1;
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status))
        if (strncmp(line, key, strlen(key)) == 0)
            value = strtol(line + strlen(key), NULL, 10);
    fclose(status);
    return value;
}

#endif
