#include "analysis/scan.h"

#include "analysis/profile.h"
#include "base/os.h"

#include <sched.h>

enum {
    MAX_WORKERS = 8,            /* each holds a decoded chunk, and memory is bounded */
    WORTH_SHARING_NS = 1500000, /* less work than this is done before threads would help */
    CACHE_LINE = 64
};

struct job;

struct member {
    struct tk_worker worker;
    struct job *job;
    pthread_t thread;
};

struct job {
    const struct tk_selection *selection;
    const struct tk_scan *scan;
    size_t first, end, batch_size, batch_count;
    size_t next_batch; /* atomic, like the next */
    bool failed;
    pthread_mutex_t lock;
    pthread_cond_t turn_passed;
    size_t committed; /* batches; under the lock */
    struct member members[MAX_WORKERS];
    size_t member_count;
};

static bool has_failed(const struct job *job) {
    return __atomic_load_n(&job->failed, __ATOMIC_RELAXED);
}

static void fail_job(struct job *job) {
    pthread_mutex_lock(&job->lock);
    __atomic_store_n(&job->failed, true, __ATOMIC_RELAXED);
    pthread_cond_broadcast(&job->turn_passed);
    pthread_mutex_unlock(&job->lock);
}

static bool is_wanted(const struct job *job, const struct tk_store_chunk *chunk) {
    return (!job->scan->sections || (chunk->sections & job->scan->sections)) &&
           TK_MIN(chunk->begin, chunk->earliest) <= job->selection->end &&
           TK_MAX(chunk->end, chunk->latest) >= job->selection->begin;
}

static bool commit_in_turn(struct member *member, size_t batch, bool visited) {
    struct job *job = member->job;
    pthread_mutex_lock(&job->lock);
    while (job->committed != batch && !has_failed(job))
        pthread_cond_wait(&job->turn_passed, &job->lock);
    pthread_mutex_unlock(&job->lock);
    if (has_failed(job) || (visited && !job->scan->commit(&member->worker)))
        return false;
    pthread_mutex_lock(&job->lock);
    job->committed++;
    pthread_cond_broadcast(&job->turn_passed);
    pthread_mutex_unlock(&job->lock);
    return true;
}

static bool run_batch(struct member *member, size_t batch) {
    const struct job *job = member->job;
    size_t first = job->first + batch * job->batch_size;
    bool visited = false;
    for (size_t i = first; i < TK_MIN(first + job->batch_size, job->end); i++) {
        const struct tk_store_chunk *chunk = &job->selection->store->chunks.items[i];
        if (!is_wanted(job, chunk))
            continue;
        tk_worker_move(&member->worker, chunk);
        if (has_failed(job) || !job->scan->visit(&member->worker))
            return false;
        visited = true;
    }
    return !job->scan->commit || commit_in_turn(member, batch, visited);
}

/* Returns how many batches have been handed out, or 0 when there is no more to do. */
static size_t run_next_batch(struct member *member) {
    struct job *job = member->job;
    size_t batch = __atomic_fetch_add(&job->next_batch, 1, __ATOMIC_RELAXED);
    if (batch >= job->batch_count)
        return 0;
    if (run_batch(member, batch))
        return batch + 1;
    fail_job(job);
    return 0;
}

static void *help(void *member) {
    pthread_setname_np(pthread_self(), "tracekit-query");
    tk_profile_share_hold();
    while (run_next_batch(member))
        continue;
    return NULL;
}

static struct member *add_member(struct job *job) {
    struct member *member = &job->members[job->member_count];
    size_t size = (job->scan->state_size / CACHE_LINE + 1) * CACHE_LINE;
    void *state = aligned_alloc(CACHE_LINE, size);
    if (!state || !tk_worker_open(&member->worker, job->selection)) {
        free(state);
        return NULL;
    }
    member->job = job;
    member->worker.context = job->scan->context;
    member->worker.state = memset(state, 0, size);
    job->member_count++;
    return member;
}

static bool remove_member(struct member *member) {
    free(member->worker.state);
    return tk_worker_close(&member->worker);
}

/* Fewer helpers than were wanted only make the scan slower. */
static void call_helpers(struct job *job, size_t batches_left) {
    cpu_set_t cpus;
    size_t cores = sched_getaffinity(0, sizeof cpus, &cpus) ? MAX_WORKERS : CPU_COUNT(&cpus);
    size_t wanted = TK_MIN(TK_MIN(cores, MAX_WORKERS), batches_left);
    for (struct member *member; job->member_count < wanted && (member = add_member(job));) {
        if (!tk_spawn(&member->thread, help, member)) {
            remove_member(member);
            job->member_count--;
            return;
        }
    }
}

static void lead(struct job *job) {
    uint64_t start = tk_monotonic_ns();
    bool shared = false;
    for (size_t done; (done = run_next_batch(&job->members[0]));) {
        size_t left = job->batch_count - done;
        uint64_t spent = shared ? 0 : tk_monotonic_ns() - start;
        /* The first batch warms the caches, so it alone says little about the rest. */
        if (spent > WORTH_SHARING_NS / 4 && spent / done * left > WORTH_SHARING_NS) {
            call_helpers(job, left);
            shared = true;
        }
        if (!tk_report_progress(job->selection, (double)done / (double)job->batch_count)) {
            fail_job(job);
            return;
        }
    }
}

bool tk_scan_chunks(const struct tk_selection *selection, const struct tk_scan *scan, size_t first,
                    size_t end) {
    if (first >= end || (scan->sections && !(scan->sections & selection->profile->sections)))
        return true;
    size_t batch_size = TK_MAX(scan->batch, 1);
    struct job job = {.selection = selection,
                      .scan = scan,
                      .first = first,
                      .end = end,
                      .batch_size = batch_size,
                      .batch_count = (end - first - 1) / batch_size + 1,
                      .lock = PTHREAD_MUTEX_INITIALIZER,
                      .turn_passed = PTHREAD_COND_INITIALIZER};
    if (!add_member(&job))
        return false;
    lead(&job);
    for (size_t i = 1; i < job.member_count; i++)
        pthread_join(job.members[i].thread, NULL);
    for (size_t i = 0; i < job.member_count; i++) {
        if (scan->finish && !scan->finish(&job.members[i].worker))
            job.failed = true;
        job.failed |= !remove_member(&job.members[i]);
    }
    return !job.failed;
}

void tk_selected_chunks(const struct tk_selection *selection, size_t *first, size_t *end) {
    const struct tk_store *store = selection->store;
    uint64_t from = tk_earlier_by(selection->begin, selection->profile->lag_ns);
    uint64_t to = tk_later_by(selection->end, selection->profile->lead_ns);
    *first = TK_FIRST_WHERE(i, store->chunks.count, store->chunks.items[i].end >= from);
    *end = TK_FIRST_WHERE(i, store->chunks.count, store->chunks.items[i].begin > to);
}

bool tk_scan(const struct tk_selection *selection, const struct tk_scan *scan) {
    size_t first, end;
    tk_selected_chunks(selection, &first, &end);
    return tk_scan_chunks(selection, scan, first, end);
}
