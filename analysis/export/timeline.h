/* Everything in a profile that has a time, as lanes of slices, for the timeline formats to spell.
 * The calls come one at a time, and not in the order of time but for one lane's slices or samples.
 * What they are given lasts for the call. */
#ifndef TK_ANALYSIS_EXPORT_TIMELINE_H
#define TK_ANALYSIS_EXPORT_TIMELINE_H

#include "analysis/export/export.h"
#include "analysis/paths.h"
#include "format/sample_records.h"

/* A thread, or a row that is shown like one, such as a GPU queue. */
struct tk_export_lane {
    uint32_t id;  /* from 1, without gaps */
    uint32_t tid; /* a thread's own; otherwise, or if that is taken, one that no thread can have */
    bool is_thread;
    const char *name;
    const struct tk_export_lane *thread; /* that it says more about, or NULL */
};

/* An instant has the same `begin` and `end`. */
struct tk_slice {
    const struct tk_export_lane *lane;
    uint64_t begin, end;
    const char *name, *category;
    const struct tk_site *site; /* or NULL; with one, the name and category follow from it */
    const struct tk_event_field *arguments;
    size_t argument_count;
};

/* Where an arrow leaves or arrives. */
struct tk_arrow_end {
    struct tk_slice instant;
    const char *arrow_name;
    uint64_t arrow; /* from 1 */
    bool arrives;
};

struct tk_counter_value {
    const char *name; /* equal names are equal pointers */
    uint64_t time;
    bool is_bytes;
    struct tk_event_field value;
};

/* A format leaves out what it cannot hold, and that is then not read. */
struct tk_timeline_writer {
    void *context;
    void (*lane)(void *context, const struct tk_export_lane *lane); /* before its first use */
    /* Either `slice`, or the other two, which nest and may each bring arguments. */
    void (*slice)(void *context, const struct tk_slice *slice);
    void (*begin)(void *context, const struct tk_slice *slice);
    void (*end)(void *context, const struct tk_slice *slice);
    void (*instant)(void *context, const struct tk_slice *instant);
    void (*arrow)(void *context, const struct tk_arrow_end *end);
    void (*counter)(void *context, const struct tk_counter_value *value);
    void (*sample)(void *context, const struct tk_export_lane *lane, uint64_t time,
                   const struct tk_sample *sample, const struct tk_paths *stacks, uint32_t stack);
};

/* The text of the step that ends a blocked sample's stack. */
extern const char tk_blocked_frame[];

bool tk_export_timeline(struct tk_export *export, const struct tk_timeline_writer *writer);

/* An argument as a member of a JSON object. */
void tk_json_argument(struct tk_json *json, const struct tk_event_field *argument);

#endif
