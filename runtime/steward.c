#include "runtime/steward.h"

#include "base/log.h"
#include "runtime/emit.h"
#include "runtime/sanitizers.h"

#include <fcntl.h>
#include <linux/close_range.h>

#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { QUEUE = 8 };

static struct steward {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    pthread_t thread;
    bool stopping;
    unsigned posted, done;
    struct job {
        void (*run)(void); /* or else, the message */
        char message[1024];
    } jobs[QUEUE];
} steward;

static void post(void (*run)(void), const char *message) {
    pthread_mutex_lock(&steward.lock);
    if (steward.posted - steward.done < QUEUE) {
        struct job *job = &steward.jobs[steward.posted++ % QUEUE];
        job->run = run;
        snprintf(job->message, sizeof job->message, "%s", message);
    }
    pthread_cond_signal(&steward.changed);
    pthread_mutex_unlock(&steward.lock);
}

void tk_steward_run(void (*job)(void)) {
    post(job, "");
}

static void relay(const char *message) {
    post(NULL, message);
}

static void serve(void *unused) {
    (void)unused;
    pthread_mutex_lock(&steward.lock);
    while (!steward.stopping || steward.done != steward.posted) {
        if (steward.done == steward.posted) {
            pthread_cond_wait(&steward.changed, &steward.lock);
            continue;
        }
        const struct job *job = &steward.jobs[steward.done % QUEUE];
        pthread_mutex_unlock(&steward.lock);
        if (job->run)
            job->run();
        else
            tk_log("%s", job->message);
        pthread_mutex_lock(&steward.lock);
        steward.done++;
    }
    pthread_mutex_unlock(&steward.lock);
}

bool tk_steward_start(void) {
    steward.stopping = false;
    return tk_spawn_own(&steward.thread, "tracekit-log", serve, NULL);
}

void tk_steward_stop(void) {
    pthread_mutex_lock(&steward.lock);
    steward.stopping = true;
    pthread_cond_signal(&steward.changed);
    pthread_mutex_unlock(&steward.lock);
    pthread_join(steward.thread, NULL);
}

void tk_steward_forget(void) {
    steward = (struct steward){0};
}

bool tk_leave_host_descriptors(int kept) {
    /* ThreadSanitizer takes equal descriptor numbers for one file, and would report races in the
     * host. */
    if (tk_has_thread_sanitizer() ||
        syscall(SYS_close_range, kept + 1, ~0u, CLOSE_RANGE_UNSHARE) != 0)
        return false;
    if (kept > 0)
        syscall(SYS_close_range, 0, kept - 1, 0);
    /* Whatever else writes to the standard streams here, such as a sanitizer, must not hit our
     * files. */
    for (int fd = 0; fd >= 0 && fd < STDERR_FILENO;)
        fd = open("/dev/null", O_RDWR | O_CLOEXEC);
    tk_log_relay(relay);
    return true;
}
