/* Counters, messages and application events over time. */
#ifndef TRACEKIT_ANALYSIS_NOTES_H
#define TRACEKIT_ANALYSIS_NOTES_H

#include "profile.h"

typedef enum tracekit_counter_type {
    TRACEKIT_VALUES_INTEGER,
    TRACEKIT_VALUES_REAL,
    TRACEKIT_VALUES_BYTES
} tracekit_counter_type;

/* One value, or those of one step of the resolution. In a long range, a point may take in values
 * from the step before as well. */
typedef struct tracekit_point {
    uint64_t time_ns; /* of the last */
    uint64_t count;
    double last, min, max;
} tracekit_point;

typedef struct tracekit_counter {
    const char *name;
    tracekit_counter_type type;
    tracekit_distribution values; /* those that are not finite are left out, of the points too */
    const tracekit_point *points; /* in time order */
    size_t point_count;
} tracekit_counter;

typedef struct tracekit_counters {
    const tracekit_counter *counters; /* those with a value in the range, by name */
    size_t count;
} tracekit_counters;

typedef struct tracekit_counter_options {
    const char *name;       /* only this one */
    uint64_t resolution_ns; /* 0 gives every value; UINT64_MAX, one point */
} tracekit_counter_options;

TRACEKIT_API const tracekit_counters *tracekit_get_counters(tracekit_profile *profile,
                                                            const tracekit_query *query,
                                                            const tracekit_counter_options *options,
                                                            tracekit_error *error);

typedef enum tracekit_note_kind {
    TRACEKIT_NOTE_MESSAGE,
    TRACEKIT_NOTE_EVENT,     /* an application event */
    TRACEKIT_NOTE_ATTACHMENT /* a value or text on one call of a scope */
} tracekit_note_kind;

typedef enum tracekit_note_field_type {
    TRACEKIT_NOTE_FIELD_INTEGER = 1,
    TRACEKIT_NOTE_FIELD_UNSIGNED,
    TRACEKIT_NOTE_FIELD_REAL,
    TRACEKIT_NOTE_FIELD_TEXT
} tracekit_note_field_type;

/* The type says which of the values it has. */
typedef struct tracekit_note_field {
    const char *name;
    tracekit_note_field_type type;
    int64_t integer;
    uint64_t unsigned_integer;
    double real;
    const char *text;
} tracekit_note_field;

typedef struct tracekit_note {
    uint64_t time_ns;
    uint64_t count; /* this one, and those of its thread that it stands for at the resolution */
    uint32_t thread;
    const char *text; /* for an event, its name and then each field as name=value */
    tracekit_note_kind kind;
    const char *name; /* an event's; for the others, that of the scope that was open, or "" */
    const tracekit_note_field *fields; /* an event's */
    size_t field_count;
} tracekit_note;

typedef struct tracekit_messages {
    uint64_t total;                /* that match, listed or not */
    const tracekit_note *messages; /* in time order */
    size_t count;
} tracekit_messages;

typedef struct tracekit_message_options {
    const char *containing;
    uint64_t resolution_ns; /* list only each thread's first in each step of this length */
    size_t limit;           /* list only the first so many; 0 for all */
    bool attachments;       /* list these too, beside messages and events */
} tracekit_message_options;

TRACEKIT_API const tracekit_messages *tracekit_get_messages(tracekit_profile *profile,
                                                            const tracekit_query *query,
                                                            const tracekit_message_options *options,
                                                            tracekit_error *error);

#endif
