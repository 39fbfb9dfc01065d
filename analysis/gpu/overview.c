/* A zoomed-out timeline of a long profile comes from an overview: one timeline of all of it, at a
 * finer resolution, which is made once. */
#include "analysis/cache.h"
#include "analysis/gpu/timeline.h"
#include "analysis/scan.h"

enum {
    OVERVIEW_STEPS = 1 << 15,
    FEWEST_CHUNKS = 200 /* below which an exact answer is quick anyway */
};

struct coarsener {
    const struct tk_selection *selection;
    tracekit_timeline_options options;
    const tracekit_gpu_timeline *overview;
    tracekit_gpu_timeline *result;
    tracekit_label *labels;
    uint32_t *new_labels; /* by the overview's label: the result's, plus one */
    TK_ARRAY(tracekit_span) spans;
};

static void *build_overview(const struct tk_selection *everything, uint64_t resolution) {
    return tk_gpu_exact_timeline(everything,
                                 (tracekit_timeline_options){.resolution_ns = resolution});
}

static void release_overview(void *overview) {
    tracekit_release(overview);
}

/* The overview's resolution, or 0 if it would not serve. A live profile's would not last. */
static uint64_t overview_resolution(const struct tk_selection *selection, uint64_t wanted) {
    const struct tk_store *store = selection->store;
    size_t chunks = 0;
    TK_EACH (chunk, &store->chunks)
        chunks += chunk->sections & TK_SECTION_BIT(TK_TOPIC_GPU) &&
                  chunk->end >= selection->begin && chunk->begin <= selection->end;
    if (chunks < FEWEST_CHUNKS || selection->threads || store->state == TK_STORE_RUNNING)
        return 0;
    uint64_t resolution =
        (tk_last(&store->chunks).end - store->chunks.items->begin) / OVERVIEW_STEPS + 1;
    return resolution <= wanted ? resolution : 0;
}

static char *copy_text(struct coarsener *all, const char *text) {
    return tk_arena_copy(tk_result_arena(all->result), text, strlen(text));
}

static bool relabel(struct coarsener *all, tracekit_span *span) {
    if (span->label == TRACEKIT_NO_LABEL)
        return true;
    uint32_t *known = &all->new_labels[span->label];
    if (!*known) {
        tracekit_label *label = &all->labels[all->result->timeline.label_count];
        *label = all->overview->timeline.labels[span->label];
        if (!(label->name = copy_text(all, label->name)))
            return false;
        *known = (uint32_t)++all->result->timeline.label_count;
    }
    span->label = *known - 1;
    return true;
}

static bool merge_lane(struct coarsener *all, const tracekit_timeline_lane *lane) {
    const struct tk_selection *selection = all->selection;
    all->spans.count = 0;
    for (size_t i = 0; i < lane->span_count; i++) {
        tracekit_span span = lane->spans[i];
        if (!tk_gpu_overlaps(selection, span.begin_ns, span.end_ns) ||
            (all->options.max_depth && span.depth >= all->options.max_depth))
            continue;
        tk_gpu_clip(&span, selection);
        tracekit_span *run = all->spans.count ? &tk_last(&all->spans) : NULL;
        if (run && run->depth == span.depth &&
            tk_gpu_absorb(run, &span, all->options.resolution_ns))
            run->label = run->label == span.label ? span.label : TRACEKIT_NO_LABEL;
        else if (!tk_push(&all->spans, span))
            return false;
    }
    TK_EACH (span, &all->spans)
        if (!relabel(all, span))
            return false;
    return true;
}

static bool add_lane(struct coarsener *all, size_t index, tracekit_timeline_lane *lane,
                     tracekit_gpu_lane *kind) {
    struct tk_arena *arena = tk_result_arena(all->result);
    tracekit_timeline *timeline = &all->result->timeline;
    *kind = all->overview->lanes[index];
    kind->queue = tk_arena_copy(arena, kind->queue, sizeof *kind->queue);
    lane->name = copy_text(all, all->overview->timeline.lanes[index].name);
    lane->depth = tk_last(&all->spans).depth + 1u;
    lane->spans = tk_arena_copy(arena, all->spans.items, all->spans.count * sizeof *lane->spans);
    lane->span_count = all->spans.count;
    timeline->lane_count++;
    timeline->span_count += lane->span_count;
    timeline->deepest = TK_MAX(timeline->deepest, lane->depth);
    return kind->queue && lane->name && lane->spans;
}

static bool add_lanes(struct coarsener *all) {
    const tracekit_timeline *from = &all->overview->timeline;
    tracekit_timeline *to = &all->result->timeline;
    tracekit_timeline_lane *lanes =
        tk_result_array(all->result, from->lane_count + 1, sizeof *lanes);
    tracekit_gpu_lane *kinds = tk_result_array(all->result, from->lane_count + 1, sizeof *kinds);
    to->labels = all->labels =
        tk_result_array(all->result, from->label_count + 1, sizeof *all->labels);
    all->new_labels = calloc(from->label_count + 1, sizeof *all->new_labels);
    to->lanes = lanes;
    all->result->lanes = kinds;
    bool ok = lanes && kinds && all->labels && all->new_labels;
    for (size_t i = 0; ok && i < from->lane_count; i++)
        ok =
            merge_lane(all, &from->lanes[i]) &&
            (!all->spans.count || add_lane(all, i, &lanes[to->lane_count], &kinds[to->lane_count]));
    free(all->new_labels);
    tk_array_free(&all->spans);
    return ok;
}

static bool coarsen(struct coarsener *all) {
    tracekit_timeline *timeline = &all->result->timeline;
    tk_selected_range(all->selection, &timeline->begin_ns, &timeline->end_ns);
    timeline->resolution_ns = all->options.resolution_ns;
    struct tk_gpu_links links = {0};
    bool ok = add_lanes(all);
    for (size_t i = 0; ok && i < all->overview->link_count; i++) {
        const tracekit_gpu_link *link = &all->overview->links[i];
        if (tk_gpu_overlaps(all->selection, link->to_ns - TK_MIN(link->to_ns, link->stall_ns),
                            link->to_ns))
            ok = tk_gpu_add_link(&links, link, timeline->resolution_ns);
    }
    return tk_gpu_publish_links(&links, all->result) && ok;
}

const tracekit_gpu_timeline *tracekit_get_gpu_timeline(tracekit_profile *profile,
                                                       const tracekit_query *query,
                                                       const tracekit_timeline_options *options,
                                                       tracekit_error *error) {
    struct tk_selection selection;
    if (!tk_select(&selection, profile, query, error))
        return NULL;
    struct coarsener all = {.selection = &selection};
    if (options)
        all.options = *options;
    uint64_t resolution = overview_resolution(&selection, all.options.resolution_ns);
    if (!resolution) {
        all.result = tk_gpu_exact_timeline(&selection, all.options);
        return tk_answer(&selection, all.result, all.result != NULL);
    }
    all.overview = tk_cached(&selection, build_overview, release_overview, resolution);
    all.result = tk_result_new(sizeof *all.result);
    return tk_answer(&selection, all.result, all.overview && all.result && coarsen(&all));
}
