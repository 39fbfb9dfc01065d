/* GPU records. Each stands alone, so any chunk can be read without the ones before it. Times in
 * fields are CLOCK_MONOTONIC nanoseconds, as the driver or the engine gave them. A record's own
 * time is no later than the start of what it describes, and serves only to find its chunk. */
#ifndef TK_FORMAT_GPU_RECORDS_H
#define TK_FORMAT_GPU_RECORDS_H

#include "format/record.h"

enum {
    /* Id, from 1; the GPU's index; type (tracekit_gpu_queue_type); index within the type.
     * Text: the queue's name and the GPU's, each with a zero byte. */
    TK_RECORD_GPU_QUEUE = TK_KIND(TK_TOPIC_DEFINITIONS, 12),

    /* Fields: tk_gpu_span_field. Text: the name's arguments (format/gpu_name.h). */
    TK_RECORD_GPU_BREADCRUMB = TK_KIND(TK_TOPIC_GPU, 0),
    /* The same fields. The site is 0, and the CPU thread and time are those of the submission. */
    TK_RECORD_GPU_WORK,
    /* Queue; begin; end. Text: for each fence, its id and value, as 8 bytes each. */
    TK_RECORD_GPU_WAIT,
    /* Queue; time; fence; value. */
    TK_RECORD_GPU_SIGNAL,
    /* Queue; begin; end; the frame's number; draws; primitives. */
    TK_RECORD_GPU_FRAME,
    /* Queue; time; tk_gpu_loss; how many spans. */
    TK_RECORD_GPU_LOSS,
    /* 0; begin; end: a stretch for which the record's thread was blocked on the GPU. */
    TK_RECORD_GPU_HOST_WAIT,
    /* Queue; the time that its first edge counts from; its first begin's serial and depth. Text:
       format/gpu_run.h. */
    TK_RECORD_GPU_RUN,

    /* Queue; snapshot; site; state (tracekit_gpu_progress); depth; 1 if the state was inferred.
     * Text: the name's arguments. They come in the order of execution. */
    TK_RECORD_GPU_MARKER = TK_KIND(TK_TOPIC_GPU_MARKERS, 0),
    /* Follows its markers, and replaces the queue's earlier snapshots. Queue; snapshot;
     * tk_gpu_health; when the queue last made progress; how many markers were left out. */
    TK_RECORD_GPU_SNAPSHOT,
};

/* Breadcrumbs and work are two separate series of begins and ends on each queue. An edge's lag is
 * how far it lies before the latest of the earlier edges in its series: 0 with a sound driver. */
enum tk_gpu_span_field {
    TK_GPU_QUEUE,
    TK_GPU_BEGIN,
    TK_GPU_LENGTH, /* signed */
    TK_GPU_SITE,
    TK_GPU_SERIAL, /* counts the series' begins */
    TK_GPU_DEPTH,
    TK_GPU_CPU_THREAD, /* which recorded it, and when; 0 if not known */
    TK_GPU_CPU_TIME,
    TK_GPU_BEGIN_LAG, /* this and the rest are left off while they are 0 */
    TK_GPU_END_LAG,
    TK_GPU_UNENDED, /* 1: it had no end of its own, and was given one */
    TK_GPU_SPAN_FIELDS
};

enum { TK_GPU_MAX_DEPTH = 256 };

enum tk_gpu_loss {
    TK_GPU_STRAY_END, /* an end that had no begin */
    TK_GPU_UNTIMED    /* a span without a usable timestamp */
};

enum tk_gpu_health { TK_GPU_MOVING, TK_GPU_STALLED, TK_GPU_DEVICE_LOST };

#endif
