/* The job system: worker threads that share out a loop. */
#ifndef DEMO_JOBS_H
#define DEMO_JOBS_H

#include <stdbool.h>
#include <stddef.h>

enum { MAX_WORKERS = 64 };

typedef void job_function(void *context, size_t first, size_t end);

/* False, with errno set, if no thread could be started. */
bool jobs_start(unsigned workers);
/* Covers 0 to `count` with jobs of `batch` items, and waits for them. Main thread only. */
void jobs_run(const char *name, job_function *function, void *context, size_t count, size_t batch);
void jobs_stop(void);

#endif
