/* Turns gathered lanes into the caller's timeline. */
#include "analysis/labels.h"
#include "analysis/timeline/gather.h"

#include <inttypes.h>

_Static_assert((int)TRACEKIT_SPAN_CUT_BEFORE == TK_SPAN_CONTINUED &&
                   (int)TRACEKIT_SPAN_RESUMED == TK_SPAN_RESUMED &&
                   (int)TRACEKIT_SPAN_CUT_AFTER == TK_SPAN_CONTINUES &&
                   (int)TRACEKIT_SPAN_SUSPENDED == TK_SPAN_SUSPENDED,
               "a piece's flags are a span's");

struct maker {
    const struct tk_selection *selection;
    const tracekit_timeline_options *options;
    struct tk_lanes lanes;
    tracekit_timeline *timeline;
    TK_ARRAY(tracekit_label) labels;
    struct tk_map label_indexes;
};

static tracekit_label label_of(const struct maker *maker, uint32_t site) {
    const struct tk_selection *selection = maker->selection;
    if (maker->lanes.of_samples)
        return tk_function_label(selection, maker->options->fold_inlines, site - 1);
    if (site & TK_THREAD_LABEL)
        return tk_thread_label(selection, site & ~TK_THREAD_LABEL);
    return tk_scope_label(selection, site);
}

static bool set_label(struct maker *maker, uint32_t site, tracekit_span *span) {
    uint64_t known = site ? tk_map_get(&maker->label_indexes, site) : 0;
    if (site && !known) {
        if (!tk_push(&maker->labels, label_of(maker, site)) ||
            !tk_map_put(&maker->label_indexes, site, maker->labels.count))
            return false;
        known = maker->labels.count;
    }
    span->label = known ? (uint32_t)known - 1 : TRACEKIT_NO_LABEL;
    return true;
}

/* False if nothing of the piece is in the range. */
static bool cut_to_range(const struct tk_selection *selection, const struct tk_outline_span *piece,
                         tracekit_span *span) {
    uint64_t inside = tk_selected_ns(selection, piece->begin, piece->end);
    if (!inside && (piece->end > piece->begin || !tk_selects_time(selection, piece->begin)))
        return false;
    unsigned flags = piece->flags | (piece->count > 1 || !piece->site ? TRACEKIT_SPAN_MERGED : 0);
    if (piece->begin < selection->begin)
        flags = (flags & ~TRACEKIT_SPAN_RESUMED) | TRACEKIT_SPAN_CUT_BEFORE;
    if (piece->end > selection->end)
        flags = (flags & ~TRACEKIT_SPAN_SUSPENDED) | TRACEKIT_SPAN_CUT_AFTER;
    uint64_t begin = TK_MAX(piece->begin, selection->begin);
    uint64_t busy = tk_earlier_by(piece->busy_ns, piece->end - piece->begin - inside);
    *span = (tracekit_span){begin, begin + inside, TK_MIN(busy, inside), piece->count,
                            0,     piece->depth,   (uint16_t)flags};
    return true;
}

static bool list_spans(struct maker *maker, struct tk_lane *lane, tracekit_timeline_lane *out) {
    uint32_t limit = maker->options->max_depth;
    size_t depth = limit ? TK_MIN(lane->depth, limit) : lane->depth, room = 0;
    for (size_t i = 0; i < depth; i++)
        room += lane->rows.items[i].count;
    tracekit_span *spans = tk_result_array(maker->timeline, room, sizeof *spans);
    for (size_t i = 0; spans && i < depth; i++) {
        struct tk_outline *row = &lane->rows.items[i];
        if (maker->lanes.of_samples)
            tk_row_close_samples(&maker->lanes, row);
        TK_EACH (piece, row) {
            if (!cut_to_range(maker->selection, piece, &spans[out->span_count]))
                continue;
            if (!set_label(maker, piece->site, &spans[out->span_count++]))
                return false;
            out->depth = (uint32_t)i + 1;
        }
        tk_array_free(row);
    }
    out->spans = spans;
    return spans;
}

static tracekit_timeline_lane name_lane(const struct maker *maker, const struct tk_lane *lane) {
    if (maker->options->source != TRACEKIT_TIMELINE_FIBERS)
        return (tracekit_timeline_lane){.thread = (uint32_t)lane->key,
                                        .name = tk_thread_name(maker->selection, lane->key)};
    const char *name = lane->name ? lane->name
                                  : tk_arena_format(tk_result_arena(maker->timeline),
                                                    "(fiber %" PRIu64 ")", lane->key);
    return (tracekit_timeline_lane){.fiber = lane->key, .name = name};
}

static int compare_lanes(const void *a, const void *b) {
    return TK_COMPARE(((const struct tk_lane *)a)->key, ((const struct tk_lane *)b)->key);
}

static bool list_lanes(struct maker *maker) {
    tracekit_timeline *timeline = maker->timeline;
    tracekit_timeline_lane *lanes = tk_result_array(timeline, maker->lanes.used, sizeof *lanes);
    if (!lanes)
        return false;
    tk_sort(&maker->lanes.all, compare_lanes);
    TK_EACH (lane, &maker->lanes.all) {
        tracekit_timeline_lane *out = &lanes[timeline->lane_count];
        *out = name_lane(maker, lane);
        if (!out->name || !list_spans(maker, lane, out))
            return false;
        timeline->lane_count += out->span_count > 0;
        timeline->span_count += out->span_count;
        timeline->samples += lane->totals.samples;
        timeline->frames += lane->totals.frames;
        size_t deepest = maker->lanes.of_samples
                             ? lane->totals.deepest
                             : lane->depth - (maker->options->source == TRACEKIT_TIMELINE_FIBERS);
        timeline->deepest = TK_MAX(timeline->deepest, (uint32_t)deepest);
    }
    timeline->lanes = lanes;
    return true;
}

static bool make(const struct tk_selection *selection, const tracekit_timeline_options *options,
                 tracekit_timeline *timeline) {
    struct maker maker = {.selection = selection, .options = options, .timeline = timeline};
    bool ok = tk_gather_lanes(selection, options, &maker.lanes) && list_lanes(&maker);
    tk_selected_range(selection, &timeline->begin_ns, &timeline->end_ns);
    timeline->resolution_ns = options->resolution_ns;
    timeline->labels = maker.labels.items;
    timeline->label_count = maker.labels.count;
    tk_lanes_free(&maker.lanes);
    tk_map_free(&maker.label_indexes);
    return tk_result_adopt(timeline, maker.labels.items) && ok;
}

const tracekit_timeline *tracekit_get_timeline(tracekit_profile *profile,
                                               const tracekit_query *query,
                                               const tracekit_timeline_options *options,
                                               tracekit_error *error) {
    static const tracekit_timeline_options defaults;
    struct tk_selection selection;
    if (!tk_select(&selection, profile, query, error))
        return NULL;
    tracekit_timeline *timeline = tk_result_new(sizeof *timeline);
    return tk_answer(&selection, timeline,
                     timeline && make(&selection, options ? options : &defaults, timeline));
}
