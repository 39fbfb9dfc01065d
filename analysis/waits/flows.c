/* The jobs in a range, and statistics for each kind. */
#include "analysis/histogram.h"
#include "analysis/name_rows.h"
#include "analysis/waits/jobs.h"

#include <tracekit/analysis/waits.h>

struct kind {
    uint64_t count;
    struct tk_histogram queued, run;
};

struct listing {
    const struct tk_selection *selection;
    const struct tk_activity *first, *past; /* those that may overlap the range */
    struct tk_name_rows names;
    TK_ARRAY(struct kind) kinds;
};

static bool overlaps(const struct tk_selection *selection, const struct tk_activity *job) {
    return job->host && (job->submitter ? job->submit : job->begin) < selection->end &&
           (tk_selects_thread(selection, job->begin_thread) ||
            (job->submitter && tk_selects_thread(selection, job->submit_thread)));
}

static bool add_to_kind(struct listing *listing, const struct tk_activity *job) {
    uint32_t number = tk_name_row(&listing->names, listing->selection, job->site);
    if (!number || !tk_extend(&listing->kinds, number))
        return false;
    struct kind *kind = &listing->kinds.items[number - 1];
    kind->count++;
    return (!job->submitter ||
            tk_histogram_add(&kind->queued, (double)(job->begin - job->submit))) &&
           (!job->end_thread || tk_histogram_add(&kind->run, (double)(job->end - job->begin)));
}

static int most_run_first(const void *left, const void *right) {
    const tracekit_job_kind *a = left, *b = right;
    int order = TK_COMPARE(b->run_ns.mean * (double)b->run_ns.count,
                           a->run_ns.mean * (double)a->run_ns.count);
    return order ? order : strcmp(a->name, b->name);
}

static bool publish_kinds(struct listing *listing, tracekit_flows *result) {
    tracekit_job_kind *rows = tk_result_array(result, listing->kinds.count + 1, sizeof *rows);
    if (!rows)
        return false;
    for (size_t i = 0; i < listing->kinds.count; i++) {
        struct kind *kind = &listing->kinds.items[i];
        rows[i] = (tracekit_job_kind){tk_row_name(&listing->names, i, TK_UNNAMED_JOB), kind->count,
                                      tk_histogram_summary(&kind->queued),
                                      tk_histogram_summary(&kind->run)};
    }
    qsort(rows, listing->kinds.count, sizeof *rows, most_run_first);
    result->kinds = rows;
    result->kind_count = listing->kinds.count;
    return true;
}

static bool publish_flows(const struct listing *listing, size_t limit, tracekit_flows *result) {
    size_t wanted = limit ? TK_MIN(limit, result->matching) : result->matching;
    tracekit_flow *rows = tk_result_array(result, wanted + 1, sizeof *rows);
    uint64_t credit = 0;
    for (const struct tk_activity *job = listing->first; rows && job < listing->past; job++) {
        if (!overlaps(listing->selection, job) || (credit += wanted) < result->matching)
            continue;
        credit -= result->matching;
        rows[result->count++] = (tracekit_flow){tk_job_name(listing->selection, job->site),
                                                job->id,
                                                job->submit,
                                                job->begin,
                                                job->end,
                                                job->submit_thread,
                                                job->begin_thread,
                                                job->end_thread};
    }
    result->flows = rows;
    return rows;
}

static bool fill(struct listing *listing, size_t limit, tracekit_flows *result) {
    const struct tk_selection *selection = listing->selection;
    const struct tk_jobs *jobs = tk_jobs_of(selection);
    if (!jobs || !jobs->activities.count)
        return jobs;
    uint64_t latest = tk_later_by(selection->end, jobs->longest_queued);
    listing->first = jobs->activities.items +
                     TK_FIRST_WHERE(at, jobs->activities.count,
                                    jobs->activities.items[at].begin >= selection->begin);
    listing->past =
        jobs->activities.items +
        TK_FIRST_WHERE(at, jobs->activities.count, jobs->activities.items[at].begin >= latest);
    for (const struct tk_activity *job = listing->first; job < listing->past; job++) {
        if (!overlaps(selection, job))
            continue;
        result->matching++;
        if (job->begin < selection->end && !add_to_kind(listing, job))
            return false;
    }
    return publish_kinds(listing, result) && publish_flows(listing, limit, result);
}

const tracekit_flows *tracekit_get_flows(tracekit_profile *profile, const tracekit_query *query,
                                         size_t limit, tracekit_error *error) {
    struct tk_selection selection;
    if (!tk_select(&selection, profile, query, error))
        return NULL;
    struct listing listing = {.selection = &selection};
    tracekit_flows *result = tk_result_new(sizeof *result);
    bool ok = result && fill(&listing, limit, result);
    TK_EACH (kind, &listing.kinds) {
        tk_histogram_free(&kind->queued);
        tk_histogram_free(&kind->run);
    }
    tk_array_free(&listing.kinds);
    tk_name_rows_free(&listing.names);
    return tk_answer(&selection, result, ok);
}
