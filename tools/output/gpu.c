#include "tools/output/gpu.h"

#include "tools/output/tree.h"

#include <math.h>
#include <stdio.h>

/* Its members, with keys such as "p99" and the suffix. */
static void write_spread(struct tk_json *json, const tracekit_distribution *values,
                         const char *suffix) {
    const struct {
        const char *key;
        double value;
    } members[] = {{"min", values->min},
                   {"mean", values->mean},
                   {"p50", values->p50},
                   {"p99", values->p99},
                   {"max", values->max}};
    tk_json_unsigned(json, "count", values->count);
    for (size_t i = 0; i < TK_LENGTH(members); i++) {
        char key[16];
        snprintf(key, sizeof key, "%s%s", members[i].key, suffix);
        tk_json_real(json, key, *suffix ? round(members[i].value) : members[i].value);
    }
}

static void write_distribution(struct tk_json *json, const char *key,
                               const tracekit_distribution *values, const char *suffix) {
    tk_json_object(json, key);
    write_spread(json, values, suffix);
    tk_json_end_object(json);
}

static void write_breadcrumbs(struct tk_json *json, const tracekit_gpu_queue_summary *queue) {
    tk_json_array(json, "breadcrumbs");
    for (size_t i = 0; i < queue->row_count; i++) {
        const tracekit_gpu_row *row = &queue->rows[i];
        tk_json_object(json, NULL);
        tk_json_string(json, "name", row->name);
        tk_json_unsigned(json, "total_ns", row->total_ns);
        tk_json_unsigned(json, "self_ns", row->self_ns);
        write_spread(json, &row->calls, "_ns");
        tk_json_string(json, "longest", row->longest);
        tk_json_unsigned(json, "longest_begin_ns", row->longest_begin_ns);
        tk_json_string(json, "cpu_scope", row->cpu_scope);
        tk_json_string(json, "file", row->site.file);
        tk_json_unsigned(json, "line", row->site.line);
        tk_json_end_object(json);
    }
    tk_json_end_array(json);
}

static void write_stalls(struct tk_json *json, const tracekit_gpu_queue_summary *queue) {
    tk_json_array(json, "stalls");
    for (size_t i = 0; i < queue->stall_count; i++) {
        const tracekit_gpu_stall *stall = &queue->stalls[i];
        tk_json_object(json, NULL);
        tk_json_string(json, "waiting_for", stall->queue ? stall->name : NULL);
        tk_json_unsigned(json, "queue", stall->queue);
        tk_json_unsigned(json, "count", stall->count);
        tk_json_unsigned(json, "total_ns", stall->total_ns);
        tk_json_unsigned(json, "max_ns", stall->max_ns);
        tk_json_end_object(json);
    }
    tk_json_end_array(json);
}

static void write_faults(struct tk_json *json, const tracekit_gpu_fault *faults) {
    static const char *const keys[TRACEKIT_GPU_FAULT_KINDS] = {
        "interleaved", "interleaved_and_reversed", "mismatched", "negative_length", "untimed"};
    tk_json_object(json, "faults");
    for (size_t kind = 0; kind < TRACEKIT_GPU_FAULT_KINDS; kind++) {
        tk_json_object(json, keys[kind]);
        tk_json_unsigned(json, "count", faults[kind].count);
        tk_json_unsigned(json, "largest_ns", faults[kind].largest_ns);
        tk_json_end_object(json);
    }
    tk_json_end_object(json);
}

static void write_names(struct tk_json *json, const char *key, const tracekit_gpu_hang *hang,
                        tracekit_gpu_progress progress) {
    tk_json_array(json, key);
    for (size_t i = 0; i < hang->marker_count; i++)
        if (hang->markers[i].progress == progress)
            tk_json_string(json, NULL, hang->markers[i].name);
    tk_json_end_array(json);
}

static void write_hang(struct tk_json *json, const tracekit_gpu_hang *hang) {
    write_names(json, "finished", hang, TRACEKIT_GPU_FINISHED);
    write_names(json, "in_flight", hang, TRACEKIT_GPU_IN_FLIGHT);
    write_names(json, "not_started", hang, TRACEKIT_GPU_NOT_STARTED);
    if (!hang->stalled) {
        tk_json_null(json, "hang");
        return;
    }
    tk_json_object(json, "hang");
    tk_json_bool(json, "device_lost", hang->device_lost);
    tk_json_unsigned(json, "since_ns", hang->since_ns);
    tk_json_unsigned(json, "seen_ns", hang->seen_ns);
    tk_json_unsigned(json, "left_out", hang->left_out);
    tk_json_array(json, "markers");
    for (size_t i = 0; i < hang->marker_count; i++) {
        const tracekit_gpu_marker_state *marker = &hang->markers[i];
        tk_json_object(json, NULL);
        tk_json_string(json, "name", marker->name);
        tk_json_unsigned(json, "depth", marker->depth);
        tk_json_string(json, "state",
                       tracekit_gpu_progress_text(marker->progress, marker->inferred));
        tk_json_end_object(json);
    }
    tk_json_end_array(json);
    tk_json_end_object(json);
}

static void write_queue(struct tk_json *json, const tracekit_gpu_queue_summary *queue) {
    tk_json_object(json, NULL);
    tk_json_string(json, "name", queue->info.name);
    tk_json_unsigned(json, "id", queue->info.id);
    tk_json_string(json, "type", queue->info.type_name);
    tk_json_unsigned(json, "index", queue->info.index);
    tk_json_unsigned(json, "gpu", queue->info.gpu);
    tk_json_string(json, "gpu_name", queue->info.gpu_name);
    tk_json_unsigned(json, "busy_ns", queue->busy_ns);
    tk_json_unsigned(json, "waiting_ns", queue->waiting_ns);
    tk_json_unsigned(json, "idle_ns", queue->idle_ns);
    tk_json_unsigned(json, "submissions", queue->submissions);
    write_distribution(json, "latency", &queue->latency, "_ns");
    write_distribution(json, "frames", &queue->frames, "_ns");
    write_distribution(json, "draws", &queue->draws, "");
    write_distribution(json, "primitives", &queue->primitives, "");
    write_breadcrumbs(json, queue);
    write_tree_json(json, "hierarchy", queue->tree);
    write_stalls(json, queue);
    write_faults(json, queue->faults);
    write_hang(json, &queue->hang);
    tk_json_end_object(json);
}

static void write_frames(struct tk_json *json, const tracekit_gpu *gpu) {
    tk_json_unsigned(json, "gpu_bound_frames", gpu->gpu_bound_frames);
    tk_json_unsigned(json, "cpu_bound_frames", gpu->frame_count - gpu->gpu_bound_frames);
    tk_json_array(json, "frames");
    for (size_t i = 0; i < gpu->frame_count; i++) {
        const tracekit_gpu_frame *frame = &gpu->frames[i];
        tk_json_object(json, NULL);
        tk_json_unsigned(json, "frame", frame->number);
        tk_json_unsigned(json, "begin_ns", frame->begin_ns);
        tk_json_unsigned(json, "duration_ns", frame->end_ns - frame->begin_ns);
        tk_json_unsigned(json, "gpu_ns", frame->gpu_ns);
        tk_json_unsigned(json, "blocked_ns", frame->blocked_ns);
        tk_json_string(json, "bound", frame->gpu_bound ? "gpu" : "cpu");
        tk_json_end_object(json);
    }
    tk_json_end_array(json);
}

void write_gpu_json(struct tk_json *json, const char *key, const tracekit_gpu *gpu) {
    tk_json_object(json, key);
    tk_json_unsigned(json, "begin_ns", gpu->begin_ns);
    tk_json_unsigned(json, "end_ns", gpu->end_ns);
    tk_json_array(json, "queues");
    for (size_t i = 0; i < gpu->queue_count; i++)
        write_queue(json, &gpu->queues[i]);
    tk_json_end_array(json);
    write_frames(json, gpu);
    tk_json_array(json, "warnings");
    for (size_t i = 0; i < gpu->warning_count; i++)
        tk_json_string(json, NULL, gpu->warnings[i]);
    tk_json_end_array(json);
    tk_json_unsigned(json, "more_warnings", gpu->more_warnings);
    tk_json_end_object(json);
}
