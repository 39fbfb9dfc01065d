/* The lengths of frames. */
#include "analysis/frames/coverage.h"
#include "analysis/frames/shares.h"
#include "analysis/histogram.h"

/* Of a dropped stretch, the shortest and the longest are known, and the mean of the others. */
static bool add_stretch(struct tk_histogram *lengths, const tracekit_frame_stretch *stretch) {
    double least = (double)stretch->min_ns, most = (double)stretch->max_ns;
    if (!tk_histogram_add(lengths, most))
        return false;
    if (stretch->count > 1 && !tk_histogram_add(lengths, least))
        return false;
    if (stretch->count <= 2)
        return true;
    double rest = ((double)stretch->total_ns - least - most) / (double)(stretch->count - 2);
    return tk_histogram_add_many(lengths, TK_MAX(rest, least), stretch->count - 2);
}

static bool add_held(const struct tk_frames *frames, tracekit_frame_times *times,
                     struct tk_histogram *lengths) {
    for (size_t i = 0; i < frames->count; i++) {
        const tracekit_frame *frame = &frames->items[i];
        double length = (double)tk_frame_length(frame);
        if (!i || length > lengths->max)
            times->longest_frame = frame->number;
        if (!tk_histogram_add(lengths, length))
            return false;
    }
    times->set = frames->set;
    if (frames->count) {
        times->first_frame = frames->items[0].number;
        times->last_frame = frames->items[frames->count - 1].number;
    }
    return true;
}

static bool add_dropped(const struct tk_selection *selection, tracekit_frame_times *times,
                        struct tk_histogram *lengths) {
    struct tk_frames all;
    struct tk_dropped_frames dropped;
    if (!tk_all_frames(selection, &all))
        return false;
    bool ok = tk_list_dropped_frames(selection, &all, &dropped);
    if (!tk_result_adopt(times, dropped.items) || !ok)
        return false;
    times->dropped = dropped.items;
    times->dropped_count = dropped.count;
    TK_EACH (stretch, &dropped) {
        times->dropped_frames += stretch->count;
        if (!times->first_frame || stretch->first_frame < times->first_frame)
            times->first_frame = stretch->first_frame;
        times->last_frame = TK_MAX(times->last_frame, stretch->first_frame + stretch->count - 1);
        if (!add_stretch(lengths, stretch))
            return false;
    }
    return true;
}

static bool fill_times(const struct tk_selection *selection, tracekit_frame_times *times) {
    struct tk_frames frames;
    struct tk_histogram lengths = {0};
    bool ok = tk_selected_frames(selection, &frames) && add_held(&frames, times, &lengths) &&
              add_dropped(selection, times, &lengths);
    times->lengths = tk_histogram_summary(&lengths);
    tk_histogram_free(&lengths);
    return ok;
}

const tracekit_frame_times *tracekit_get_frame_times(tracekit_profile *profile,
                                                     const tracekit_query *query,
                                                     tracekit_error *error) {
    struct tk_selection selection;
    if (!tk_select(&selection, profile, query, error))
        return NULL;
    tracekit_frame_times *times = tk_result_new(sizeof *times);
    return tk_answer(&selection, times, times && fill_times(&selection, times));
}
