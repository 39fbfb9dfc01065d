/* A few lines each on the GPU, memory and waiting. Their own commands have the rest. */
#include "tools/report/report.h"

static void describe_queue(const tracekit_gpu_queue_summary *queue) {
    double observed = (double)queue->busy_ns + (double)queue->waiting_ns + (double)queue->idle_ns;
    struct tk_buffer text = {0};
    tk_put_format(&text, "%s: busy %s", queue->info.name,
                  tk_share_text((double)queue->busy_ns, observed).text);
    if (queue->waiting_ns)
        tk_put_format(&text, ", waiting %s",
                      tk_share_text((double)queue->waiting_ns, observed).text);
    for (size_t i = 0; i < TK_MIN(queue->row_count, FEW); i++)
        tk_put_format(&text, "%s %s %s", i ? "," : "; most in", queue->rows[i].name,
                      tk_duration_text((double)queue->rows[i].total_ns).text);
    print_sentence("%s.", tk_buffer_text(&text));
    tk_array_free(&text);
}

static void describe_hang(const tracekit_gpu_queue_summary *queue) {
    const tracekit_gpu_hang *hang = &queue->hang;
    struct tk_buffer names = {0};
    for (size_t i = 0; i < hang->marker_count; i++)
        if (hang->markers[i].progress == TRACEKIT_GPU_IN_FLIGHT)
            tk_put_format(&names, "%s%s",
                          names.count ? ", " : "; in flight: ", hang->markers[i].name);
    print_sentence("%s %s at %s%s.", queue->info.name,
                   hang->device_lost ? "lost its device" : "stopped making progress",
                   tk_duration_text((double)hang->since_ns).text, tk_buffer_text(&names));
    tk_array_free(&names);
}

void report_gpu(struct report *report) {
    const tracekit_gpu *gpu = report->info->has_gpu ? ASK(report, tracekit_get_gpu) : NULL;
    if (gpu && gpu->queue_count) {
        print_heading("GPU");
        for (size_t i = 0; i < gpu->queue_count; i++)
            if (gpu->queues[i].hang.stalled || gpu->queues[i].hang.device_lost)
                describe_hang(&gpu->queues[i]);
        if (gpu->frame_count)
            print_sentence("%s of %s frames were GPU-bound.",
                           tk_count_text(gpu->gpu_bound_frames).text,
                           tk_count_text(gpu->frame_count).text);
        for (size_t i = 0; i < TK_MIN(gpu->queue_count, report->call->limit); i++)
            describe_queue(&gpu->queues[i]);
        uint64_t repaired = gpu->warning_count + gpu->more_warnings;
        if (repaired)
            print_sentence("%s span%s had bad timestamps; \"tracekit gpu\" says which.",
                           tk_count_text(repaired).text, tk_plural(repaired));
    }
    tracekit_release(gpu);
}

static void describe_allocators(struct report *report) {
    tracekit_memory_tree_options options = {.shape = {.bottom_up = true, .max_depth = 1}};
    const tracekit_tree *tree = ASK(report, tracekit_get_memory_tree, &options);
    struct tk_buffer text = {0};
    for (size_t i = 0; tree && i < TK_MIN(tree->count, FEW) && tree->nodes[i].self.weight; i++)
        tk_put_format(&text, "%s %s (%s)", i ? "," : "Most was allocated by",
                      tree->nodes[i].label->name,
                      tk_size_text((double)tree->nodes[i].self.weight).text);
    if (text.count)
        print_sentence("%s.", tk_buffer_text(&text));
    tk_array_free(&text);
    tracekit_release(tree);
}

void report_memory(struct report *report) {
    const tracekit_memory *memory =
        report->info->has_memory ? ASK(report, tracekit_get_memory, NULL) : NULL;
    if (!memory)
        return;
    const tracekit_memory_usage *total = &memory->total;
    print_heading("Memory%s", memory->sample_bytes ? ", estimated from samples" : "");
    print_sentence("%s allocation%s of %s in all; the peak was %s, at %s; %s not freed.",
                   tk_count_text(total->allocations).text, tk_plural(total->allocations),
                   tk_size_text((double)total->allocated_bytes).text,
                   tk_size_text((double)total->peak_bytes).text,
                   tk_duration_text((double)total->peak_ns).text,
                   tk_size_text((double)total->leaked_bytes).text);
    describe_allocators(report);
    if (memory->double_frees || memory->unknown_frees || memory->missing_frees)
        print_sentence(
            "Frees: %s double, %s unknown and %s missing; \"tracekit memory\" says where.",
            tk_count_text(memory->double_frees).text, tk_count_text(memory->unknown_frees).text,
            tk_count_text(memory->missing_frees).text);
    tracekit_release(memory);
}

static void put_lock(struct tk_buffer *out, const tracekit_info *info, const tracekit_lock *lock) {
    tk_put_format(out, "The lock \"%s\" cost %s in %s wait%s, the longest %s", lock->name,
                  tk_duration_text((double)lock->wait_ns).text, tk_count_text(lock->waits).text,
                  tk_plural(lock->waits), tk_duration_text((double)lock->max_wait_ns).text);
    const tracekit_lock_holder *holder = lock->holder_count ? lock->holders : NULL;
    if (holder && holder->thread)
        tk_put_format(out, "; mostly %s held it%s%s", thread_name(info, holder->thread),
                      *holder->scope ? " in " : "", holder->scope);
}

static void put_split(struct tk_buffer *out, const char *thread, const tracekit_time_split *split) {
    static const char *const states[] = {[TRACEKIT_THREAD_RUNNING] = "running",
                                         [TRACEKIT_THREAD_BLOCKED] = "blocked",
                                         [TRACEKIT_THREAD_PREEMPTED] = "preempted",
                                         [TRACEKIT_THREAD_OFF_CPU] = "off the CPU"};
    double known = 0;
    for (size_t i = 0; i < TK_LENGTH(states); i++)
        known += (double)split->ns[i];
    for (size_t i = 0; i < TK_LENGTH(states); i++)
        if (split->ns[i])
            tk_put_format(out, "%s%s %s %s", out->count ? "" : thread, out->count ? "," : " was",
                          states[i], tk_share_text((double)split->ns[i], known).text);
}

/* Prints and empties a sentence, after the heading if this is the first. */
static void print_wait(struct tk_buffer *text, bool *has_heading) {
    if (text->count && !*has_heading)
        print_heading("Waits");
    if (text->count)
        print_sentence("%s.", tk_buffer_text(text));
    *has_heading |= text->count > 0;
    tk_array_free(text);
}

void report_waits(struct report *report) {
    const tracekit_info *info = report->info;
    struct tk_buffer text = {0};
    bool has_heading = false;
    const tracekit_scheduling *scheduling =
        info->has_switches ? ASK(report, tracekit_get_scheduling) : NULL;
    if (scheduling && scheduling->thread_count)
        put_split(&text, scheduling->threads->name, &scheduling->threads->split);
    print_wait(&text, &has_heading);
    tracekit_release(scheduling);

    const tracekit_locks *locks = info->has_locks ? ASK(report, tracekit_get_locks) : NULL;
    for (size_t i = 0; locks && i < TK_MIN(locks->count, FEW) && locks->locks[i].waits; i++) {
        put_lock(&text, info, &locks->locks[i]);
        print_wait(&text, &has_heading);
    }
    tracekit_release(locks);
}
