#include "jobs.h"

#include <errno.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <tracekit/tracekit.h>

struct job {
    job_function *function;
    void *context;
    size_t first, end;
    uint64_t loop; /* counts from 1 */
};

static struct {
    pthread_mutex_t mutex;
    pthread_cond_t submitted, finished;
    struct job rest; /* the part of the loop that no worker has taken */
    size_t batch, running;
    bool stopping;
} queue = {.mutex = PTHREAD_MUTEX_INITIALIZER,
           .submitted = PTHREAD_COND_INITIALIZER,
           .finished = PTHREAD_COND_INITIALIZER};

static pthread_t threads[MAX_WORKERS];
static unsigned thread_count;

static bool queue_is_empty(void) {
    return queue.rest.first == queue.rest.end;
}

/* False when it is time to stop. */
static bool take_job(struct job *job) {
    TRACEKIT_MUTEX_LOCK("job queue", &queue.mutex);
    while (queue_is_empty() && !queue.stopping)
        TRACEKIT_COND_WAIT("job queue", &queue.submitted, &queue.mutex);
    *job = queue.rest;
    if (job->end - job->first > queue.batch)
        job->end = job->first + queue.batch;
    queue.rest.first = job->end;
    queue.running++;
    TRACEKIT_MUTEX_UNLOCK(&queue.mutex);
    return job->first < job->end;
}

static void finish_job(void) {
    TRACEKIT_MUTEX_LOCK("job queue", &queue.mutex);
    if (--queue.running == 0 && queue_is_empty())
        pthread_cond_signal(&queue.finished);
    TRACEKIT_MUTEX_UNLOCK(&queue.mutex);
}

static void *run_worker(void *number) {
    char name[32];
    snprintf(name, sizeof name, "worker %u", (unsigned)(uintptr_t)number);
    TRACEKIT_THREAD_NAME(name);
    for (struct job job; take_job(&job); finish_job()) {
        TRACEKIT_FLOW_BEGIN(job.loop);
        job.function(job.context, job.first, job.end);
        TRACEKIT_FLOW_END(job.loop);
    }
    return NULL;
}

bool jobs_start(unsigned workers) {
    for (; thread_count < workers; thread_count++) {
        void *number = (void *)(uintptr_t)(thread_count + 1);
        errno = pthread_create(&threads[thread_count], NULL, run_worker, number);
        if (errno)
            break;
    }
    return thread_count > 0;
}

void jobs_run(const char *name, job_function *function, void *context, size_t count, size_t batch) {
    TRACEKIT_SCOPE_IN("jobs", "wait for jobs", 0x808080);
    static uint64_t loop;
    loop++;
    TRACEKIT_FLOW_SUBMIT(name, loop);
    TRACEKIT_FLOW_WAIT_BEGIN(loop);
    TRACEKIT_MUTEX_LOCK("job queue", &queue.mutex);
    queue.rest = (struct job){function, context, 0, count, loop};
    queue.batch = batch;
    pthread_cond_broadcast(&queue.submitted);
    while (!queue_is_empty() || queue.running)
        TRACEKIT_COND_WAIT("job queue", &queue.finished, &queue.mutex);
    TRACEKIT_MUTEX_UNLOCK(&queue.mutex);
    TRACEKIT_FLOW_WAIT_END(loop);
}

void jobs_stop(void) {
    TRACEKIT_MUTEX_LOCK("job queue", &queue.mutex);
    queue.stopping = true;
    pthread_cond_broadcast(&queue.submitted);
    TRACEKIT_MUTEX_UNLOCK(&queue.mutex);
    while (thread_count)
        pthread_join(threads[--thread_count], NULL);
}
