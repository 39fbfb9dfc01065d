/* What samples cost within a range. */
#ifndef TK_ANALYSIS_SAMPLES_H
#define TK_ANALYSIS_SAMPLES_H

#include "analysis/paths.h"
#include "format/sample_records.h"

enum { TK_WEIGH_TIME = TK_SAMPLE_VALUE_COUNT };

struct tk_sampling {
    const struct tk_selection *range;
    uint64_t interval_ns; /* that the clock delivered; 0 if the profile does not say */
    uint64_t reach_ns;    /* how long after the range a blocked sample may still stand for some */
    unsigned weight;      /* a tk_sample_value, or TK_WEIGH_TIME */
    const char *unit;
    bool blocked_only; /* running samples cost nothing */
};

/* `weight` is a sample value's name, or NULL for time. Fails if the profile did not count it. */
bool tk_sampling_of(const struct tk_selection *range, const char *weight,
                    struct tk_sampling *sampling);

/* The selection to scan, which takes in those later samples. */
struct tk_selection tk_sampled_selection(const struct tk_sampling *sampling);

/* A sample counts in the range that holds its time. A blocked one's weight is cut to the range. */
static inline tracekit_cost tk_sample_cost(const struct tk_sampling *sampling,
                                           const struct tk_record *record) {
    struct tk_sample sample;
    if (!tk_decode_sample(record, &sample) || (sampling->blocked_only && !sample.blocked))
        return (tracekit_cost){0, 0};
    bool inside = tk_selects_time(sampling->range, record->time);
    if (sampling->weight != TK_WEIGH_TIME)
        return (tracekit_cost){inside ? sample.values[sampling->weight] : 0, inside};
    if (!sample.blocked)
        return (tracekit_cost){inside ? sample.weight_ns : 0, inside};
    uint64_t begin = tk_earlier_by(record->time, sample.weight_ns);
    return (tracekit_cost){tk_selected_ns(sampling->range, begin, record->time), inside};
}

/* Charges each sample to its path, which has these tk_path_parts. */
bool tk_sample_paths(const struct tk_sampling *sampling, unsigned parts, struct tk_paths *paths);

#endif
