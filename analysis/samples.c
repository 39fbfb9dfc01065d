#include "analysis/samples.h"

#include "base/log.h"

#include <tracekit/parse.h>

enum { SECOND = 1000000000, LONGEST_BLOCKED_SAMPLE_NS = 250000000 };

static uint64_t number_in(const struct tk_dictionary *dictionary, const char *key) {
    const char *text = tk_dictionary_property(dictionary, key);
    return text ? strtoull(text, NULL, 10) : 0;
}

static bool choose_weight(const char *name, struct tk_sampling *sampling) {
    const struct tk_selection *range = sampling->range;
    const char *names[TK_WEIGH_TIME + 2] = {[TK_WEIGH_TIME] = "time"};
    for (unsigned i = 0; i < TK_SAMPLE_VALUE_COUNT; i++)
        names[i] = tk_sample_value_name(i);
    const char *counted = tk_dictionary_property(range->dictionary, TK_PROPERTY_SAMPLE_VALUES);
    counted = counted ? counted : "";
    if (!tracekit_parse_choice(name, names, &sampling->weight))
        return tk_fail(range->error, "samples have no value \"%s\"; this profile has time%s%s",
                       name, *counted ? "," : "", counted);
    if (sampling->weight == TK_WEIGH_TIME)
        return true;
    sampling->unit = names[sampling->weight];
    const char *why = tk_dictionary_property(range->dictionary, TK_LIMIT_COUNTERS);
    return strstr(counted, sampling->unit) ||
           tk_fail(range->error, "this profile's samples did not count %s%s%s", sampling->unit,
                   why ? ". " : "", why ? why : "");
}

bool tk_sampling_of(const struct tk_selection *range, const char *weight,
                    struct tk_sampling *sampling) {
    const char *clock = tk_dictionary_property(range->dictionary, TK_PROPERTY_SAMPLE_CLOCK);
    uint64_t interval = number_in(range->dictionary, TK_PROPERTY_SAMPLE_INTERVAL);
    uint64_t hertz = number_in(range->dictionary, TK_PROPERTY_SAMPLE_HZ);
    interval = interval || !hertz ? TK_MIN(interval, SECOND) : SECOND / hertz;
    bool wall = clock && strcmp(clock, "wall") == 0;
    *sampling = (struct tk_sampling){
        range,         interval, wall ? LONGEST_BLOCKED_SAMPLE_NS + interval : 0,
        TK_WEIGH_TIME, "ns",     false};
    return !weight || choose_weight(weight, sampling);
}

struct tk_selection tk_sampled_selection(const struct tk_sampling *sampling) {
    struct tk_selection wider = *sampling->range;
    wider.end = tk_later_by(wider.end, sampling->reach_ns);
    return wider;
}

struct job {
    const struct tk_sampling *sampling;
    unsigned parts;
    struct tk_paths *paths;
};

static bool charge_chunk(struct tk_worker *worker) {
    const struct job *job = worker->context;
    struct tk_paths *paths = worker->state;
    struct tk_records records;
    tk_open_records(&records, worker, TK_TOPIC_SAMPLES);
    for (struct tk_record record; tk_next_record(&records, &record);) {
        tracekit_cost cost = tk_sample_cost(job->sampling, &record);
        if (cost.weight || cost.count)
            tk_path_charge(paths, tk_path_of_record(paths, worker, &record, job->parts),
                           cost.weight, cost.count);
    }
    return !paths->failed;
}

static bool gather(struct tk_worker *worker) {
    return tk_paths_gather(worker, ((struct job *)worker->context)->paths);
}

bool tk_sample_paths(const struct tk_sampling *sampling, unsigned parts, struct tk_paths *paths) {
    struct tk_selection wider = tk_sampled_selection(sampling);
    return tk_scan(&wider, &(struct tk_scan){.sections = TK_SECTION_BIT(TK_TOPIC_SAMPLES),
                                             .state_size = sizeof *paths,
                                             .context = &(struct job){sampling, parts, paths},
                                             .visit = charge_chunk,
                                             .finish = gather});
}
