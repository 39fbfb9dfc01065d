#include "analysis/hitches/detect.h"

#include "analysis/frames/shares.h"
#include "analysis/search.h"

enum {
    /* A frame is judged by so many on each side. Longer slow runs are a heavier scene. */
    REACH = 32,
    WINDOW = 2 * REACH + 1,
    /* Less is under one refresh at 240 Hz, and is what a scheduler's time slice adds by chance. */
    LEAST_EXTRA_NS = 4000000,
    MAX_WARM_UP_FRAMES = 8,
    SEARCH_FOR_TYPICAL = 256,
};

/* The lengths of the frames from `first` to `end`, sorted. */
struct window {
    size_t first, end;
    uint64_t lengths[WINDOW];
};

static size_t rank_in(const struct window *window, uint64_t length) {
    size_t rank = 0;
    for (size_t count = window->end - window->first; count > 1; count -= count / 2)
        rank += window->lengths[rank + count / 2 - 1] < length ? count / 2 : 0;
    return rank + (window->end > window->first && window->lengths[rank] < length);
}

static void add_length(struct window *window, uint64_t length) {
    size_t rank = rank_in(window, length), above = window->end++ - window->first - rank;
    memmove(window->lengths + rank + 1, window->lengths + rank, above * sizeof length);
    window->lengths[rank] = length;
}

static void remove_length(struct window *window, uint64_t length) {
    size_t rank = rank_in(window, length), above = window->end - ++window->first - rank;
    memmove(window->lengths + rank, window->lengths + rank + 1, above * sizeof length);
}

static void slide_to(struct window *window, const struct tk_frames *frames, size_t index) {
    size_t end = TK_MIN(TK_MAX(index + REACH + 1, WINDOW), frames->count);
    size_t first = end > WINDOW ? end - WINDOW : 0;
    if (first >= window->end)
        window->first = window->end = first;
    while (window->first < first)
        remove_length(window, tk_frame_length(&frames->items[window->first]));
    while (window->end < end)
        add_length(window, tk_frame_length(&frames->items[window->end]));
}

static uint64_t percentile(const struct window *window, unsigned percent) {
    return window->lengths[(window->end - window->first - 1) * percent / 100];
}

/* The typical length of the dropped frames nearest to a number, or 0 if there are none: the median
 * over their stretches of the mean without the longest. */
static uint64_t dropped_typical(const struct tk_dropped_frames *dropped, uint64_t number) {
    size_t after = TK_FIRST_WHERE(i, dropped->count, dropped->items[i].first_frame > number);
    struct window means = {0};
    uint64_t frames = 0;
    for (size_t step = 0; step < WINDOW && frames < WINDOW; step++) {
        size_t at = step % 2 ? after + step / 2 : after - 1 - step / 2;
        if (at >= dropped->count)
            continue;
        const tracekit_frame_stretch *stretch = &dropped->items[at];
        add_length(&means, stretch->count == 1 ? stretch->total_ns
                                               : tk_earlier_by(stretch->total_ns, stretch->max_ns) /
                                                     (stretch->count - 1));
        frames += TK_MIN(stretch->count, WINDOW);
    }
    return means.end ? percentile(&means, 50) : 0;
}

/* A flight recorder keeps frames for being slow, so those beside a gap are no fair sample. */
static bool is_fair(const struct tk_frame_record *record, const struct window *window) {
    const tracekit_frame *frames = record->frames.items;
    return !record->flight_recorder ||
           frames[window->end - 1].number - frames[window->first].number <
               window->end - window->first;
}

static tracekit_hitch measure(const struct tk_frame_record *record, struct window *window,
                              size_t index) {
    const tracekit_frame *frame = &record->frames.items[index];
    slide_to(window, &record->frames, index);
    uint64_t typical =
        is_fair(record, window) ? 0 : dropped_typical(&record->dropped, frame->number);
    return (tracekit_hitch){.frame = frame->number,
                            .begin_ns = frame->begin_ns,
                            .duration_ns = tk_frame_length(frame),
                            .typical_ns = typical ? typical : percentile(window, 50),
                            .sentence = ""};
}

tracekit_hitch tk_measure_frame(const struct tk_frame_record *record, size_t index) {
    return measure(record, &(struct window){0}, index);
}

static bool is_slow(uint64_t length, uint64_t typical, uint64_t over_ns) {
    if (over_ns)
        return length > over_ns;
    return length > typical && length - typical >= TK_MAX(typical / 2, LEAST_EXTRA_NS);
}

/* Neither part of a rhythm, such as a heavy step in every third frame, nor of the usual scatter:
 * the lower quartile is 0.67 standard deviations from the median, and hitches do not move it. */
static bool stands_out(const struct window *window, uint64_t length) {
    double median = (double)percentile(window, 50), upper = (double)percentile(window, 72);
    double scatter = TK_MIN(median - (double)percentile(window, 25), upper - median);
    return (double)length > 1.25 * upper &&
           (double)length > median + TK_MIN(10 * scatter, 1.25 * median);
}

static void count_dropped(const struct tk_selection *selection,
                          const struct tk_frame_record *record,
                          const tracekit_hitch_options *options, tracekit_hitches *counts) {
    for (size_t i = 0; i < record->dropped.count; i++) {
        const tracekit_frame_stretch *stretch = &record->dropped.items[i];
        if (!tk_selects_time(selection, stretch->begin_ns))
            continue;
        counts->dropped_frames += stretch->count;
        uint64_t typical = dropped_typical(&record->dropped, stretch->first_frame);
        bool may_be_warm_up = stretch->first_frame == 1 && !options->warm_up;
        if (is_slow(stretch->max_ns, typical, options->over_ns) && !may_be_warm_up) {
            counts->dropped_hitches++;
            counts->longest_dropped_ns = TK_MAX(counts->longest_dropped_ns, stretch->max_ns);
        }
    }
}

/* The run's first frames, for as long as they are slow. */
static uint64_t count_warm_up(const struct tk_frame_record *record) {
    struct window window = {0};
    uint64_t count = 0;
    for (; count < TK_MIN(record->frames.count, MAX_WARM_UP_FRAMES); count++) {
        tracekit_hitch frame = measure(record, &window, count);
        if (frame.frame != count + 1 || !is_slow(frame.duration_ns, frame.typical_ns, 0))
            break;
    }
    return count;
}

bool tk_detect_hitches(const struct tk_selection *selection, const struct tk_frame_record *record,
                       const tracekit_hitch_options *options, struct tk_hitch_list *list,
                       tracekit_hitches *counts) {
    struct tk_frames selected;
    if (!tk_selected_frames(selection, &selected))
        return false;
    uint64_t warm_up = options->warm_up ? 0 : count_warm_up(record);
    size_t first =
        selected.count ? tk_frame_numbered(&record->frames, selected.items[0].number) : 0;
    struct window window = {0};
    for (size_t index = first; index < first + selected.count; index++) {
        /* It could not be slow whatever is typical, and most frames of a fast loop are so. */
        if (!is_slow(tk_frame_length(&record->frames.items[index]), 0, options->over_ns))
            continue;
        tracekit_hitch frame = measure(record, &window, index);
        if (!is_slow(frame.duration_ns, frame.typical_ns, options->over_ns))
            continue;
        if (frame.frame <= warm_up)
            counts->warm_up_frames++;
        else if ((options->over_ns || !is_fair(record, &window) ||
                  stands_out(&window, frame.duration_ns)) &&
                 !tk_push(list, frame))
            return false;
    }
    counts->set = selected.set;
    counts->frames = selected.count;
    counts->total = list->count;
    count_dropped(selection, record, options, counts);
    return true;
}

size_t tk_typical_frames(const struct tk_frames *frames, size_t index, uint64_t typical_ns,
                         size_t indexes[TK_MAX_TYPICAL_FRAMES]) {
    size_t count = 0;
    for (size_t step = 0; step < 2 * SEARCH_FOR_TYPICAL && count < TK_MAX_TYPICAL_FRAMES; step++) {
        size_t at = step % 2 ? index + 1 + step / 2 : index - 1 - step / 2;
        if (at >= frames->count)
            continue;
        double ratio = (double)tk_frame_length(&frames->items[at]) / (double)TK_MAX(typical_ns, 1);
        if (ratio >= 0.6 && ratio <= 1.3)
            indexes[count++] = at;
    }
    return count;
}

bool tk_read_frame_record(const struct tk_selection *selection, struct tk_frame_record *record) {
    struct tk_selection whole = *selection;
    whole.begin = 0;
    whole.end = UINT64_MAX;
    *record =
        (struct tk_frame_record){.flight_recorder = selection->store->header.flags & TK_FILE_RING};
    return tk_all_frames(selection, &record->frames) &&
           tk_list_dropped_frames(&whole, &record->frames, &record->dropped);
}
