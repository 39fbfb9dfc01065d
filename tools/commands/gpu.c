#include "tools/output/gpu.h"

#include "tools/output/tree.h"
#include "tools/table.h"

static bool each_frame;

static struct table begin_table(struct call *call, const struct column *columns) {
    if (call->format == OUTPUT_TEXT)
        end_line();
    return table_begin(call, NULL, columns);
}

static const struct column breadcrumb_columns[] = {{"queue", NULL},
                                                   {"name", "Breadcrumb"},
                                                   {"count", "Count"},
                                                   {"total_ns", "Total"},
                                                   {"self_ns", "Self"},
                                                   {"min_ns", NULL},
                                                   {"p50_ns", "Median"},
                                                   {"p99_ns", "p99"},
                                                   {"max_ns", "Max"},
                                                   {"cpu_scope", "Recorded in"},
                                                   {0}};

static void add_breadcrumbs(struct table *table, const tracekit_gpu_queue_summary *queue) {
    for (size_t i = 0; i < queue->row_count; i++) {
        const tracekit_gpu_row *row = &queue->rows[i];
        table_text(table, queue->info.name);
        table_text(table, row->name);
        table_count(table, row->calls.count);
        table_duration(table, (double)row->total_ns);
        table_duration(table, (double)row->self_ns);
        table_duration(table, row->calls.min);
        table_duration(table, row->calls.p50);
        table_duration(table, row->calls.p99);
        table_duration(table, row->calls.max);
        table_text(table, row->cpu_scope);
    }
}

static void print_breadcrumbs(struct call *call, const tracekit_gpu_queue_summary *queue) {
    struct table table = begin_table(call, breadcrumb_columns);
    add_breadcrumbs(&table, queue);
    table_end(&table);
    end_line();
    print_tree(call, NULL, queue->tree, "Calls");
}

static void print_stalls(struct call *call, const tracekit_gpu_queue_summary *queue) {
    static const struct column columns[] = {
        {NULL, "Kept waiting by"}, {NULL, "Count"}, {NULL, "Total"}, {NULL, "Max"}, {0}};
    struct table table = begin_table(call, columns);
    for (size_t i = 0; i < queue->stall_count; i++) {
        table_text(&table, queue->stalls[i].name);
        table_count(&table, queue->stalls[i].count);
        table_duration(&table, (double)queue->stalls[i].total_ns);
        table_duration(&table, (double)queue->stalls[i].max_ns);
    }
    table_end(&table);
}

static void print_faults(const tracekit_gpu_fault *faults) {
    for (const tracekit_gpu_fault *fault = faults; fault < faults + TRACEKIT_GPU_FAULT_KINDS;
         fault++) {
        if (!fault->count)
            continue;
        print_part("  %s span%s: %s", tk_count_text(fault->count).text, tk_plural(fault->count),
                   fault->name);
        if (fault->largest_ns)
            print_part("; repaired, the largest by %s",
                       tk_duration_text((double)fault->largest_ns).text);
        end_line();
    }
}

static void print_hang(const tracekit_gpu_queue_summary *queue) {
    const tracekit_gpu_hang *hang = &queue->hang;
    if (hang->device_lost)
        print_heading("%s: the device was lost at %s", queue->info.name,
                      tk_duration_text((double)hang->seen_ns).text);
    else
        print_heading("%s made no progress from %s, for at least %s", queue->info.name,
                      tk_duration_text((double)hang->since_ns).text,
                      tk_duration_text((double)(hang->seen_ns - hang->since_ns)).text);
    for (size_t i = 0; i < hang->marker_count; i++) {
        const tracekit_gpu_marker_state *marker = &hang->markers[i];
        print_line("  %-16s %*s%s", tracekit_gpu_progress_text(marker->progress, marker->inferred),
                   2 * (int)marker->depth, "", marker->name);
    }
    if (hang->left_out)
        print_line("  (%s more, further from where it stopped)",
                   tk_count_text(hang->left_out).text);
    if (!hang->marker_count)
        print_line("  No breadcrumbs were pending.");
}

static void print_load(const tracekit_gpu_queue_summary *queue) {
    const char *const titles[] = {"  Busy", ", waiting", ", idle"};
    const double times[] = {(double)queue->busy_ns, (double)queue->waiting_ns,
                            (double)queue->idle_ns};
    for (size_t i = 0; i < TK_LENGTH(times); i++)
        print_part("%s %s (%s)", titles[i], tk_duration_text(times[i]).text,
                   tk_share_text(times[i], times[0] + times[1] + times[2]).text);
    end_line();
    if (queue->latency.count)
        print_line("  %s submission%s; from submit to start: median %s, p99 %s, max %s",
                   tk_count_text(queue->submissions).text, tk_plural(queue->submissions),
                   tk_duration_text(queue->latency.p50).text,
                   tk_duration_text(queue->latency.p99).text,
                   tk_duration_text(queue->latency.max).text);
    if (!queue->frames.count)
        return;
    print_part("  %s frame%s; on average %s", tk_count_text(queue->frames.count).text,
               tk_plural(queue->frames.count), tk_duration_text(queue->frames.mean).text);
    if (queue->draws.max > 0 || queue->primitives.max > 0)
        print_part(", %s draws and %s primitives", tk_real_text(queue->draws.mean).text,
                   tk_real_text(queue->primitives.mean).text);
    end_line();
}

static void print_queue(struct call *call, const tracekit_gpu_queue_summary *queue) {
    const tracekit_gpu_queue_info *info = &queue->info;
    print_heading("%s: %s queue %u of GPU %u%s%s", info->name, info->type_name, info->index,
                  info->gpu, *info->gpu_name ? ", " : "", info->gpu_name);
    print_load(queue);
    print_faults(queue->faults);
    if (queue->row_count)
        print_breadcrumbs(call, queue);
    if (queue->stall_count)
        print_stalls(call, queue);
}

static void print_frames(struct call *call, const tracekit_gpu *gpu) {
    static const struct column columns[] = {{"frame", "Frame"},     {"duration_ns", "Length"},
                                            {"gpu_ns", "GPU busy"}, {"blocked_ns", "CPU blocked"},
                                            {"bound", "Bound by"},  {0}};
    struct table table = begin_table(call, columns);
    for (size_t i = 0; i < gpu->frame_count; i++) {
        const tracekit_gpu_frame *frame = &gpu->frames[i];
        table_id(&table, frame->number);
        table_duration(&table, (double)(frame->end_ns - frame->begin_ns));
        table_duration(&table, (double)frame->gpu_ns);
        table_duration(&table, (double)frame->blocked_ns);
        table_text(&table, frame->gpu_bound ? "gpu" : "cpu");
    }
    table_end(&table);
}

static void print_text(struct call *call, const tracekit_gpu *gpu) {
    if (!gpu->queue_count)
        print_line("The profile has no GPU data; record some with TRACEKIT_GPU_SCOPE.");
    for (size_t i = 0; i < gpu->queue_count; i++)
        if (gpu->queues[i].hang.stalled)
            print_hang(&gpu->queues[i]);
    for (size_t i = 0; i < gpu->queue_count; i++)
        print_queue(call, &gpu->queues[i]);
    if (gpu->frame_count)
        print_heading("Frames: %s GPU-bound, %s CPU-bound",
                      tk_count_text(gpu->gpu_bound_frames).text,
                      tk_count_text(gpu->frame_count - gpu->gpu_bound_frames).text);
    if (gpu->frame_count && each_frame)
        print_frames(call, gpu);
    if (gpu->warning_count)
        print_heading("Bad timestamps");
    for (size_t i = 0; i < gpu->warning_count; i++)
        print_line("  %s", gpu->warnings[i]);
    if (gpu->more_warnings)
        print_line("  And %s more.", tk_count_text(gpu->more_warnings).text);
}

static void print_csv(struct call *call, const tracekit_gpu *gpu) {
    if (each_frame) {
        print_frames(call, gpu);
        return;
    }
    struct table table = table_begin(call, NULL, breadcrumb_columns);
    for (size_t i = 0; i < gpu->queue_count; i++)
        add_breadcrumbs(&table, &gpu->queues[i]);
    table_end(&table);
}

static int run(struct call *call) {
    const tracekit_gpu *gpu = tracekit_get_gpu(call->profile, &call->query, &call->error);
    if (!gpu)
        return fail("%s", call->error.message);
    if (call->format == OUTPUT_JSON)
        write_gpu_json(&call->json, NULL, gpu);
    else if (call->format == OUTPUT_CSV)
        print_csv(call, gpu);
    else
        print_text(call, gpu);
    tracekit_release(gpu);
    return 0;
}

static const struct command_option options[] = {
    {"each-frame", .flag = &each_frame,
     .help = "List every frame, with whether the CPU or the GPU set its pace. With --csv, this "
             "table replaces that of the breadcrumbs. JSON always has both, whole."},
    {0},
};

COMMAND(.name = "gpu", .summary = "Show what each GPU queue did, and where it hung",
        .description =
            "For each queue: its busy, waiting and idle time, the latency from submit to start, "
            "its breadcrumbs' statistics and hierarchy, and which queues kept it waiting. Bad "
            "timestamps are repaired and counted. If a queue had stopped when the profile ended, "
            "its finished, in-flight and unstarted breadcrumbs come first.\n"
            "--thread selects breadcrumbs by the thread that recorded them.",
        .options = options,
        .traits = READS_PROFILE | TAKES_QUERY | PRINTS_JSON | PRINTS_CSV | TAKES_LIMIT,
        .text_limit = 40, .run = run)
