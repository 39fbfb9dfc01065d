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
    pthread_mutex_lock(&queue.mutex);
    while (queue_is_empty() && !queue.stopping)
        pthread_cond_wait(&queue.submitted, &queue.mutex);
    *job = queue.rest;
    if (job->end - job->first > queue.batch)
        job->end = job->first + queue.batch;
    queue.rest.first = job->end;
    queue.running++;
    pthread_mutex_unlock(&queue.mutex);
    return job->first < job->end;
}

static void finish_job(void) {
    pthread_mutex_lock(&queue.mutex);
    if (--queue.running == 0 && queue_is_empty())
        pthread_cond_signal(&queue.finished);
    pthread_mutex_unlock(&queue.mutex);
}

static void *run_worker(void *number) {
    char name[32];
    snprintf(name, sizeof name, "worker %u", (unsigned)(uintptr_t)number);
    TRACEKIT_THREAD_NAME(name);
    for (struct job job; take_job(&job); finish_job())
        job.function(job.context, job.first, job.end);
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

void jobs_run(job_function *function, void *context, size_t count, size_t batch) {
    TRACEKIT_SCOPE_IN("jobs", "wait for jobs", 0x808080);
    pthread_mutex_lock(&queue.mutex);
    queue.rest = (struct job){function, context, 0, count};
    queue.batch = batch;
    pthread_cond_broadcast(&queue.submitted);
    while (!queue_is_empty() || queue.running)
        pthread_cond_wait(&queue.finished, &queue.mutex);
    pthread_mutex_unlock(&queue.mutex);
}

void jobs_stop(void) {
    pthread_mutex_lock(&queue.mutex);
    queue.stopping = true;
    pthread_cond_broadcast(&queue.submitted);
    pthread_mutex_unlock(&queue.mutex);
    while (thread_count)
        pthread_join(threads[--thread_count], NULL);
}
