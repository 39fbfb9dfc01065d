#include "analysis/timeline/gather.h"

#include "analysis/digest.h"
#include "analysis/fibers.h"
#include "analysis/profile.h"

enum { MAX_BATCH = 64, BATCHES = 64 };

/* The steps of one chunk's digests, coarsest first. */
static const unsigned LEVELS[] = {TK_COARSE_OUTLINE_STEPS, 16, TK_FINE_OUTLINE_STEPS};

struct job {
    const tracekit_timeline_options *options;
    struct tk_sampling sampling;
    uint32_t sections;
    struct tk_lanes *lanes;
};

struct state {
    struct tk_lanes batch, chunk, group;
    struct tk_piece_scratch scratch;
};

static struct tk_lanes *at_resolution(const struct job *job, struct tk_lanes *lanes,
                                      uint64_t resolution) {
    lanes->resolution = resolution;
    lanes->of_samples = job->options->source == TRACEKIT_TIMELINE_SAMPLES;
    lanes->slack = job->sampling.interval_ns;
    return lanes;
}

/* Puts the worker's chunk in its `chunk` lanes. `range` is the one that was asked for. */
static struct tk_lanes *read_chunk(struct tk_worker *worker, const struct tk_selection *range,
                                   uint64_t resolution) {
    const struct job *job = worker->context;
    struct state *state = worker->state;
    struct tk_lanes *lanes = at_resolution(job, &state->chunk, resolution);
    struct tk_sampling sampling = job->sampling;
    sampling.range = range;
    state->scratch.functions.fold_inlines = job->options->fold_inlines;
    state->scratch.functions.no_lookup = job->options->no_lookup;
    if (job->options->source == TRACEKIT_TIMELINE_SAMPLES)
        tk_sample_pieces(worker, &sampling, &state->scratch, lanes);
    else if (job->options->source == TRACEKIT_TIMELINE_FIBERS)
        tk_fiber_pieces(worker, &state->scratch, lanes);
    else if (!tk_covers_chunk(range, worker->chunk) || !tk_outline_pieces(worker, lanes))
        tk_scope_pieces(worker, lanes);
    return lanes;
}

static uint64_t variant_of(const tracekit_timeline_options *options, unsigned steps) {
    return (uint64_t)steps << 8 | (unsigned)options->source << 2 | options->no_lookup << 1 |
           options->fold_inlines;
}

static bool digest_chunk(struct tk_worker *worker, uint64_t variant, struct tk_buffer *out) {
    const struct tk_store_chunk *chunk = worker->chunk;
    struct tk_lanes *lanes =
        read_chunk(worker, worker->selection, tk_step_of(chunk->end - chunk->begin, variant >> 8));
    tk_lanes_put(lanes, chunk->begin, out);
    tk_lanes_clear(lanes);
    return true;
}

/* A group's digest has one step for each of its chunks. */
static uint64_t group_resolution(const struct tk_store_chunk *first) {
    return tk_step_of(first[TK_GROUP_CHUNKS - 1].end - first->begin, TK_GROUP_CHUNKS);
}

static bool digest_group(struct tk_worker *worker, uint64_t variant, struct tk_buffer *out) {
    (void)variant;
    const struct job *job = worker->context;
    const struct tk_store_chunk *first = worker->chunk;
    struct tk_lanes *lanes =
        at_resolution(job, &((struct state *)worker->state)->group, group_resolution(first));
    do {
        if (worker->chunk->sections & job->sections)
            tk_lanes_append(lanes, read_chunk(worker, worker->selection, lanes->resolution));
    } while (tk_digest_next_chunk(worker));
    tk_lanes_put(lanes, first->begin, out);
    tk_lanes_clear(lanes);
    return true;
}

/* A digest holds every thread, and a fiber's lane cannot be split by thread afterwards. */
static bool may_digest(const struct job *job, const struct tk_store_chunk *chunk) {
    const struct tk_selection *range = job->sampling.range;
    return !chunk->provisional && tk_covers_chunk(range, chunk) &&
           !(range->threads && job->options->source == TRACEKIT_TIMELINE_FIBERS);
}

/* The first chunk of the worker's group, if one digest can stand for all of it. */
static const struct tk_store_chunk *whole_group(const struct tk_worker *worker) {
    const struct job *job = worker->context;
    const struct tk_store_chunk *first =
        may_digest(job, worker->chunk) ? tk_whole_group(worker, job->sampling.range) : NULL;
    return first && job->options->resolution_ns >= group_resolution(first) ? first : NULL;
}

/* The steps of the digest to use for the worker's chunk, or 0 to read it directly. */
static unsigned level_for(const struct tk_worker *worker) {
    const struct job *job = worker->context;
    const struct tk_store_chunk *chunk = worker->chunk;
    bool outlined = job->options->source == TRACEKIT_TIMELINE_SCOPES &&
                    chunk->sections & TK_SECTION_BIT(TK_SECTION_FINE_OUTLINE);
    for (size_t i = 0; may_digest(job, chunk) && i < TK_LENGTH(LEVELS); i++)
        if (job->options->resolution_ns >= tk_step_of(chunk->end - chunk->begin, LEVELS[i]))
            return outlined && LEVELS[i] == TK_FINE_OUTLINE_STEPS ? 0 : LEVELS[i];
    return 0;
}

static bool add_digest(struct tk_worker *worker, const struct tk_buffer *digest) {
    const struct job *job = worker->context;
    struct state *state = worker->state;
    if (digest)
        tk_lanes_take(at_resolution(job, &state->chunk, job->options->resolution_ns),
                      worker->chunk->begin, digest, worker->selection->threads);
    return digest;
}

static bool add_chunk(struct tk_worker *worker) {
    const struct job *job = worker->context;
    struct state *state = worker->state;
    const struct tk_store_chunk *group = whole_group(worker);
    if (group ? group != worker->chunk : !(worker->chunk->sections & job->sections))
        return true;
    unsigned steps = group ? TK_GROUP_CHUNKS : level_for(worker);
    uint64_t variant = variant_of(job->options, steps);
    if (!steps)
        read_chunk(worker, job->sampling.range, job->options->resolution_ns);
    else if (!add_digest(worker, group ? tk_group_digest(worker, digest_group, variant)
                                       : tk_digest(worker, digest_chunk, variant)))
        return false;
    tk_lanes_append(at_resolution(job, &state->batch, job->options->resolution_ns), &state->chunk);
    return !state->batch.failed;
}

static bool commit_batch(struct tk_worker *worker) {
    struct tk_lanes *lanes = ((struct job *)worker->context)->lanes;
    tk_lanes_append(lanes, &((struct state *)worker->state)->batch);
    return !lanes->failed;
}

static bool free_state(struct tk_worker *worker) {
    struct state *state = worker->state;
    tk_lanes_free(&state->batch);
    tk_lanes_free(&state->chunk);
    tk_lanes_free(&state->group);
    tk_piece_scratch_free(&state->scratch);
    return true;
}

bool tk_gather_lanes(const struct tk_selection *selection, const tracekit_timeline_options *options,
                     struct tk_lanes *lanes) {
    struct job job = {.options = options, .lanes = lanes};
    if (!tk_sampling_of(selection, NULL, &job.sampling))
        return false;
    at_resolution(&job, lanes, options->resolution_ns);
    job.sections = lanes->of_samples ? TK_SECTION_BIT(TK_TOPIC_SAMPLES)
                   : options->source == TRACEKIT_TIMELINE_FIBERS
                       ? TK_FIBER_SECTIONS
                       : TK_SECTION_BIT(TK_SECTION_SCOPES);
    /* A sample's span depends on the one before, and lies before its time. */
    uint64_t margin =
        lanes->of_samples ? tk_longest_sample_ns(&job.sampling, true) + lanes->slack : 0;
    struct tk_selection wider = *selection;
    wider.begin = tk_earlier_by(wider.begin, margin);
    wider.end = tk_later_by(wider.end, margin);
    size_t first, end;
    tk_selected_chunks(&wider, &first, &end);
    const struct tk_scan scan = {.state_size = sizeof(struct state),
                                 .context = &job,
                                 .batch = TK_MIN((end - first) / BATCHES, MAX_BATCH),
                                 .visit = add_chunk,
                                 .commit = commit_batch,
                                 .finish = free_state};
    return !(selection->profile->sections & job.sections) ||
           tk_scan_chunks(&wider, &scan, first, end);
}
