/* Reading the chunks that a selection touches, on all cores. A damaged section reads as empty, and
 * is counted in the store. */
#ifndef TK_ANALYSIS_SCAN_H
#define TK_ANALYSIS_SCAN_H

#include "analysis/selection.h"
#include "format/records.h"
#include "format/spans.h"
#include "format/stacks.h"

#define TK_SECTION_BIT(section) (UINT32_C(1) << (section))

/* One thread of a scan. What it hands out lasts until it moves to another chunk. */
struct tk_worker {
    const struct tk_selection *selection;
    const struct tk_store_chunk *chunk;
    void *context; /* the scan's */
    void *state;   /* its own: `state_size` bytes, zero at first */
    struct tk_worker_scratch *scratch;
};

/* A callback that returns false stops the scan, which then fails. */
struct tk_scan {
    uint32_t sections; /* visit the chunks that have any of these bits; 0 for every chunk */
    size_t state_size;
    void *context;
    size_t batch; /* consecutive chunks that a worker visits for each `commit`; by default 1 */
    /* For each chunk, on any worker. One worker's chunks come in time order. */
    bool (*visit)(struct tk_worker *worker);
    /* Optional: after `visit`, on the same worker, one at a time and in the chunks' order. */
    bool (*commit)(struct tk_worker *worker);
    /* Optional: once for each worker, on the caller's thread, also after a failure. It merges the
     * state into the context and frees what the state holds. */
    bool (*finish)(struct tk_worker *worker);
};

/* A short scan stays on the calling thread. Scans may nest. */
bool tk_scan(const struct tk_selection *selection, const struct tk_scan *scan);

/* The indexes of chunks, from `*first` up to `*end`, outside which the selection touches none. */
void tk_selected_chunks(const struct tk_selection *selection, size_t *first, size_t *end);
/* Scans only those from `first` up to `end`. */
bool tk_scan_chunks(const struct tk_selection *selection, const struct tk_scan *scan, size_t first,
                    size_t end);

/* A worker outside any scan, for reading chunks of one's own choice. */
bool tk_worker_open(struct tk_worker *worker, const struct tk_selection *selection);
void tk_worker_move(struct tk_worker *worker, const struct tk_store_chunk *chunk);
/* False if it could not read something for lack of memory. */
bool tk_worker_close(struct tk_worker *worker);

/* Whether the selection takes in all of the worker's chunk, on every thread. */
bool tk_chunk_is_whole(const struct tk_worker *worker);

/* A section's bytes. */
const struct tk_buffer *tk_worker_section(struct tk_worker *worker, unsigned section);

/* The next selected thread's track, which lasts until the next call. NULL at the end, after which
 * it starts again. Spans are not cut to the range: see the functions below. */
const struct tk_track *tk_next_track(struct tk_worker *worker);

/* Whether a call ends with this span. */
static inline bool tk_span_is_last(const struct tk_span *span) {
    return !(span->flags & (TK_SPAN_CONTINUES | TK_SPAN_SUSPENDED));
}

/* What the call did before this span; for its first span, nothing. */
static inline struct tk_span_past tk_span_past(const struct tk_track *track,
                                               const struct tk_span *span) {
    if (span->flags & (TK_SPAN_CONTINUED | TK_SPAN_RESUMED))
        return track->pasts.items[span->past];
    return (struct tk_span_past){.first_begin = span->begin};
}

/* The instant that decides which range or frame a call is counted in: its last. */
static inline uint64_t tk_call_instant(const struct tk_track *track, const struct tk_span *last) {
    return last->end - (last->end > tk_span_past(track, last).first_begin);
}

/* Whether a span of tk_final_chunk() is still running at the end of the range. */
static inline bool tk_span_outlasts(const struct tk_selection *selection,
                                    const struct tk_span *span) {
    return (span->begin < selection->end || span->flags & TK_SPAN_CONTINUED) &&
           (span->end > selection->end || span->flags & TK_SPAN_CONTINUES);
}

/* The fiber run that a span belongs to, or NULL for a thread's own. */
const struct tk_fiber_run *tk_span_run(const struct tk_track *track, const struct tk_span *span);

/* The chunk's records of one topic, in stored order (format/records.h):
 *
 *     struct tk_records records;
 *     tk_open_records(&records, worker, TK_TOPIC_SAMPLES);
 *     for (struct tk_record record; tk_next_record(&records, &record);)
 */
struct tk_records {
    struct tk_record_reader reader;
    struct tk_worker *worker;
    bool all; /* set it after opening to get those outside the range and threads too */
};

void tk_open_records(struct tk_records *records, struct tk_worker *worker, unsigned topic);
bool tk_next_record(struct tk_records *records, struct tk_record *record);

/* The chunk's stack table; it always has node 0. Check a record's `stack` against its count. */
const struct tk_stacks *tk_worker_stacks(struct tk_worker *worker);

/* The innermost scope that was open on a record's thread when it was made, or NULL; its parents
 * are in `*track`. Only `thread`, `time`, `scope` and `depth` are read, and the last two may be 0.
 * The time may lie in another chunk. Both last until the next call. */
const struct tk_span *tk_span_of(struct tk_worker *worker, const struct tk_record *record,
                                 const struct tk_track **track);

#endif
