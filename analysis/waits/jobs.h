/* The graph of jobs: who submitted each, where it ran, and who waited for it. */
#ifndef TK_ANALYSIS_WAITS_JOBS_H
#define TK_ANALYSIS_WAITS_JOBS_H

#include "analysis/search.h"
#include "analysis/selection.h"

#define TK_UNNAMED_JOB "(no submission)"

/* A line of execution: one run of a job, or whatever a thread or fiber does outside jobs. They
 * refer to each other by number, from 1; 0 is none. A thread is 0 where that moment is missing. */
struct tk_activity {
    uint64_t begin, end, submit, id;
    /* When its host began the wait during which it ran this job; else UINT64_MAX. */
    uint64_t host_waiting_since;
    uint32_t site, submit_thread, begin_thread, end_thread;
    uint32_t submitter;  /* the activity that submitted it */
    uint32_t root;       /* the first of its submitters that nothing submitted */
    uint32_t host;       /* that it began inside; 0 if it is not a job */
    uint32_t previous;   /* the job that had last ended on its thread */
    uint32_t last_ended; /* of the jobs that it is the submitter or the root of */
    bool marks_waits, has_own_submission;
    uint64_t waiting_since; /* while the graph is built; UINT64_MAX outside a wait */
};

/* An activity was held up until `end`, because of a job: one that it waited for, or ran itself. */
struct tk_holdup {
    uint64_t end;
    uint32_t activity, job;
};

/* What a thread was in when it marked a frame. */
struct tk_frame_mark {
    uint64_t time;
    uint32_t thread, activity, last_ended;
};

struct tk_jobs {
    TK_ARRAY(struct tk_activity) activities; /* by beginning */
    TK_ARRAY(struct tk_holdup) holdups;      /* by activity, then by end */
    TK_ARRAY(struct tk_frame_mark) marks;    /* by time */
    uint64_t longest_queued;
};

/* Built once. It lasts until tk_answer(); NULL on failure. */
const struct tk_jobs *tk_jobs_of(const struct tk_selection *selection);

static inline struct tk_activity *tk_activity(const struct tk_jobs *jobs, uint32_t number) {
    return number ? &jobs->activities.items[number - 1] : NULL;
}

static inline const char *tk_job_name(const struct tk_selection *selection, uint32_t site) {
    return site ? tk_site_name(selection, site) : TK_UNNAMED_JOB;
}

#endif
