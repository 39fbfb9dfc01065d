/* Writing a profile in the formats that other tools open (docs/exports.md). These are safe from
 * several threads at once; none is safe in a signal handler. */
#ifndef TRACEKIT_EXPORT_H
#define TRACEKIT_EXPORT_H

#include "analysis/profile.h"

typedef enum tracekit_export_format {
    TRACEKIT_FORMAT_BY_NAME, /* as the path's extension says */
    TRACEKIT_FORMAT_FOLDED,
    TRACEKIT_FORMAT_SVG,
    TRACEKIT_FORMAT_PPROF,
    TRACEKIT_FORMAT_PERFETTO,
    TRACEKIT_FORMAT_CHROME,
    TRACEKIT_FORMAT_FIREFOX,
    TRACEKIT_FORMAT_PERFPARSER
} tracekit_export_format;

/* What the stacks of FOLDED, SVG and PPROF stand for. The other formats hold all that they can. */
typedef enum tracekit_export_data {
    TRACEKIT_DATA_DEFAULT, /* SAMPLES; or SCOPES, if the profile has scopes and no samples */
    TRACEKIT_DATA_SAMPLES, /* CPU time; with the wall clock, blocked time too */
    TRACEKIT_DATA_SCOPES,
    TRACEKIT_DATA_COMBINED, /* sampled functions under the scopes that were open */
    TRACEKIT_DATA_WAIT,     /* waits for locks */
    TRACEKIT_DATA_BLOCKED,  /* the wall clock's samples of blocked threads */
    TRACEKIT_DATA_HEAP,     /* bytes allocated */
    TRACEKIT_DATA_LIVE      /* bytes still allocated at the end of the range */
} tracekit_export_data;

typedef struct tracekit_export_options {
    tracekit_export_format format;
    tracekit_export_data data;
    bool by_thread; /* FOLDED, SVG and PPROF: each stack begins with its thread's name */
} tracekit_export_options;

/* Writes a file, with gzip if the path ends in ".gz". The query and options may be NULL. A failure
 * leaves any earlier file as it was, and a tracekit profile is never replaced. */
TRACEKIT_API bool tracekit_export(tracekit_profile *profile, const tracekit_query *query,
                                  const tracekit_export_options *options, const char *path,
                                  tracekit_error *error);

/* Takes the next piece of an export, or returns false with errno set. Calls come one at a time,
 * from any thread. */
typedef bool tracekit_export_writer(void *context, const void *bytes, size_t size);

/* The same, to wherever `write` puts it. The options must name a format. */
TRACEKIT_API bool tracekit_export_stream(tracekit_profile *profile, const tracekit_query *query,
                                         const tracekit_export_options *options,
                                         tracekit_export_writer *write, void *context,
                                         tracekit_error *error);

/* The format that a path's extension stands for: TRACEKIT_FORMAT_BY_NAME, which is 0, for none. */
TRACEKIT_API tracekit_export_format tracekit_export_format_of(const char *path);

#endif
