/* Samples, context switches and application events (docs/format/samples.md). The decoders take a
 * record as it was read, and accept any values: ids, CPUs and weights are still the file's word. */
#ifndef TK_FORMAT_SAMPLE_RECORDS_H
#define TK_FORMAT_SAMPLE_RECORDS_H

#include "base/bytes.h"
#include "format/record.h"

/* A field marked "optional" holds its value plus one, so that zero means "not available". */
enum {
    /* Weight in nanoseconds; optional CPU; 1 if blocked; each tk_sample_value, optional. A stack.
     */
    TK_RECORD_SAMPLE = TK_KIND(TK_TOPIC_SAMPLES, 0),

    /* A tk_switch_type; optional CPU. */
    TK_RECORD_SWITCH = TK_KIND(TK_TOPIC_SWITCHES, 0),
    /* Nanoseconds on a CPU so far; optional nanoseconds spent waiting for one so far. */
    TK_RECORD_THREAD_TIME,
    /* No fields. Switches are missing between the thread's previous switch record and this time. */
    TK_RECORD_SWITCHES_LOST,

    /* Site; a tk_event_type for each value, 4 bits each from the lowest, then 0; the values. Text:
     * for each value, its name and, if it is text, that text, each with a zero byte. Maybe a stack.
     */
    TK_RECORD_EVENT = TK_KIND(TK_TOPIC_EVENTS, 0),
};

/* Properties. The first four are absent when no sampling was asked for. */
#define TK_PROPERTY_SAMPLE_CLOCK "sample.clock" /* "perf", "timer" or "wall" */
#define TK_PROPERTY_SAMPLE_HZ "sample.hz"       /* the rate asked for, in decimal */
#define TK_PROPERTY_SAMPLE_INTERVAL                                                       \
    "sample.interval_ns"                          /* the CPU time that the clock delivers \
                                                   */
#define TK_PROPERTY_SAMPLE_VALUES "sample.values" /* tk_sample_value_name()s, with commas */
#define TK_PROPERTY_SWITCHES "switches"           /* "exact", or "coarse": THREAD_TIME only */
#define TK_LIMIT_SAMPLE_RATE "limit.sample_rate"
#define TK_LIMIT_UNWINDING "limit.unwinding"
#define TK_LIMIT_COUNTERS "limit.counters"
#define TK_LIMIT_KERNEL_FRAMES "limit.kernel_frames"
#define TK_LIMIT_SWITCHES "limit.switches"
#define TK_LIMIT_BLOCKED_STACKS "limit.blocked_stacks"
#define TK_LIMIT_SIGNAL "limit.signal"

enum tk_sample_value {
    TK_SAMPLE_PAGE_FAULTS,
    TK_SAMPLE_CYCLES,
    TK_SAMPLE_INSTRUCTIONS,
    TK_SAMPLE_CACHE_MISSES,
    TK_SAMPLE_VALUE_COUNT
};

static inline const char *tk_sample_value_name(enum tk_sample_value value) {
    static const char *const names[] = {"page-faults", "cycles", "instructions", "cache-misses"};
    return names[value];
}

/* A sample stands for the `weight_ns` before its time: CPU time, or for a blocked one time off the
 * CPU, which may be 100 ms in one piece and is to be clipped to a time range. A thread's running
 * samples add up to its CPU time. Frames in a TK_MODULE_KERNEL module are the kernel's. */
struct tk_sample {
    uint64_t weight_ns;
    int32_t cpu; /* -1: unknown */
    bool blocked;
    uint32_t available;                     /* bit i: values[i] was counted */
    uint64_t values[TK_SAMPLE_VALUE_COUNT]; /* since the thread's previous sample */
};

enum { TK_SAMPLE_FIELDS = 3 + TK_SAMPLE_VALUE_COUNT };

static inline int32_t tk_decode_cpu(uint64_t field) {
    return field <= INT32_MAX ? (int32_t)field - 1 : -1;
}

static inline void tk_encode_sample(const struct tk_sample *sample,
                                    uint64_t fields[TK_SAMPLE_FIELDS]) {
    fields[0] = sample->weight_ns;
    fields[1] = (uint32_t)(sample->cpu + 1);
    fields[2] = sample->blocked;
    for (unsigned i = 0; i < TK_SAMPLE_VALUE_COUNT; i++)
        fields[3 + i] = sample->available >> i & 1 ? sample->values[i] + 1 : 0;
}

/* Each decoder returns false for a record of another kind. */
static inline bool tk_decode_sample(const struct tk_record *record, struct tk_sample *sample) {
    const uint64_t *fields = record->fields;
    *sample = (struct tk_sample){fields[0], tk_decode_cpu(fields[1]), fields[2] & 1, 0, {0}};
    for (unsigned i = 0; i < TK_SAMPLE_VALUE_COUNT; i++) {
        sample->available |= (uint32_t)(fields[3 + i] != 0) << i;
        sample->values[i] = fields[3 + i] ? fields[3 + i] - 1 : 0;
    }
    return record->kind == TK_RECORD_SAMPLE;
}

/* The third field of TK_RECORD_LOST_SAMPLES. */
enum tk_loss_reason {
    TK_LOSS_BUFFER_FULL,
    TK_LOSS_SIGNAL_BLOCKED,
    TK_LOSS_SHORT_THREAD,
    TK_LOSS_NO_CLOCK,
    TK_LOSS_REASON_COUNT
};

/* A thread is running from IN to the next of the other two. After BLOCKED, the wait for a CPU once
 * it has been woken is not told apart. One thread's switches are written in time order. */
enum tk_switch_type { TK_SWITCH_IN, TK_SWITCH_BLOCKED, TK_SWITCH_PREEMPTED };

struct tk_switch {
    enum tk_switch_type type;
    int32_t cpu; /* -1: unknown */
};

static inline bool tk_decode_switch(const struct tk_record *record, struct tk_switch *change) {
    if (record->kind != TK_RECORD_SWITCH || record->fields[0] > TK_SWITCH_PREEMPTED)
        return false;
    *change = (struct tk_switch){(enum tk_switch_type)record->fields[0],
                                 tk_decode_cpu(record->fields[1])};
    return true;
}

/* Running totals, for a thread that has no switch records: at each frame mark that it makes, and
 * every 10 or 20 ms in which it ran. Sort by time; between two, the rest was blocked. */
struct tk_thread_time {
    uint64_t running_ns;
    bool has_preempted;
    uint64_t preempted_ns;
};

static inline bool tk_decode_thread_time(const struct tk_record *record,
                                         struct tk_thread_time *time) {
    uint64_t preempted = record->fields[1];
    *time =
        (struct tk_thread_time){record->fields[0], preempted != 0, preempted - (preempted != 0)};
    return record->kind == TK_RECORD_THREAD_TIME;
}

enum tk_event_type { TK_EVENT_INT = 1, TK_EVENT_UINT, TK_EVENT_REAL, TK_EVENT_TEXT };
enum { TK_MAX_EVENT_FIELDS = TK_MAX_FIELDS - 3, TK_EVENT_TYPE_BITS = 4 };

struct tk_event {
    uint32_t site, field_count;
    struct tk_event_field {
        const char *name; /* strings point into the record's text */
        enum tk_event_type type;
        union {
            int64_t integer;
            uint64_t bits; /* TK_EVENT_UINT */
            double real;
            const char *text;
        };
    } fields[TK_MAX_EVENT_FIELDS];
};

/* Also false when the record is malformed. */
static inline bool tk_decode_event(const struct tk_record *record, struct tk_event *event) {
    if (record->kind != TK_RECORD_EVENT || record->fields[0] > UINT32_MAX)
        return false;
    struct tk_cursor text = tk_cursor_over(record->text, record->text_size);
    event->site = (uint32_t)record->fields[0];
    event->field_count = 0;
    for (uint64_t types = record->fields[1]; types; types >>= TK_EVENT_TYPE_BITS) {
        unsigned type = types & ((1u << TK_EVENT_TYPE_BITS) - 1);
        if (type < TK_EVENT_INT || type > TK_EVENT_TEXT ||
            event->field_count == TK_MAX_EVENT_FIELDS)
            return false;
        struct tk_event_field *field = &event->fields[event->field_count];
        field->name = tk_get_string(&text);
        field->type = (enum tk_event_type)type;
        field->bits = record->fields[2 + event->field_count++];
        if (type == TK_EVENT_TEXT)
            field->text = tk_get_string(&text);
    }
    return !text.failed;
}

#endif
