#include "questions.h"

#include <tracekit/export.h>

static bool discard(void *context, const void *bytes, size_t size) {
    (void)bytes;
    return (*(size_t *)context += size) < 1 << 20;
}

static const void *answer(tracekit_profile *profile, const tracekit_query *query, uint64_t length,
                          unsigned question, unsigned variant) {
    const tracekit_tree_shape shape = {.bottom_up = variant & 1,
                                       .grouping = (tracekit_grouping)(variant % 3),
                                       .fold_inlines = variant & 2};
    const tracekit_timeline_options timeline = {.source = (tracekit_timeline_source)(variant % 3),
                                                .resolution_ns = length >> (variant & 12)};
    const tracekit_run runs[] = {{.profile = profile}, {.profile = profile}};
    switch (question) {
    case 0:
        return tracekit_get_totals(profile, query, NULL);
    case 1:
        return tracekit_get_open_scopes(profile, query, NULL);
    case 2:
        return tracekit_get_scopes(
            profile, query,
            &(tracekit_scope_options){.by = (tracekit_scope_key)(variant % 3), .bins = variant & 8},
            NULL);
    case 3:
        return tracekit_get_call(profile, 1 + (variant & 1), length / 16 * (variant & 15),
                                 TRACEKIT_INNERMOST, NULL);
    case 4:
        return tracekit_find_call(profile, query, "update", (tracekit_search)(variant % 3), NULL);
    case 5:
        return tracekit_get_timeline(profile, query, &timeline, NULL);
    case 6:
        return tracekit_get_tree(
            profile, query,
            &(tracekit_tree_options){.source = (tracekit_tree_source)(variant >> 2 & 3),
                                     .shape = shape},
            NULL);
    case 7:
        return tracekit_get_lines(profile, query, "game.c", NULL);
    case 8:
        return tracekit_get_counters(
            profile, query, &(tracekit_counter_options){.resolution_ns = timeline.resolution_ns},
            NULL);
    case 9:
        return tracekit_get_messages(profile, query, NULL, NULL);
    case 10:
        return tracekit_get_frame_list(profile, query, NULL);
    case 11:
        return tracekit_get_frame_times(profile, query, NULL);
    case 12:
        return tracekit_get_frame_hierarchy(profile, query, NULL, NULL);
    case 13:
        return tracekit_get_frame_statistics(profile, query, NULL, NULL);
    case 14:
        return tracekit_get_series(profile, query, NULL, NULL);
    case 15:
        return tracekit_get_combined_series(runs, 2, NULL, NULL);
    case 16:
        return tracekit_get_hitches(profile, query, NULL, NULL);
    case 17:
        return tracekit_explain_frame(profile, query, variant & 15, NULL);
    case 18:
        return tracekit_compare(runs, 2, runs, 1, NULL, NULL);
    case 19:
        return tracekit_get_gpu(profile, query, NULL);
    case 20:
        return tracekit_get_gpu_timeline(profile, query, &timeline, NULL);
    case 21:
        return tracekit_get_gpu_span(profile, variant & 3, length / 16 * (variant & 15), 0, NULL);
    case 22:
        return tracekit_get_memory(profile, query, NULL, NULL);
    case 23:
        return tracekit_get_memory_curve(profile, query, NULL, NULL);
    case 24:
        return tracekit_get_memory_tree(profile, query, NULL, NULL);
    case 25:
        return tracekit_get_allocations(profile, query, NULL, NULL);
    case 26:
        return tracekit_get_scheduling(profile, query, NULL);
    case 27:
        return tracekit_get_state_lanes(profile, query, timeline.resolution_ns, NULL);
    case 28:
        return tracekit_get_locks(profile, query, NULL);
    case 29:
        return tracekit_get_lock_waits(profile, query, variant & 3, NULL);
    case 30:
        return tracekit_get_wait_tree(profile, query, NULL, NULL);
    case 31:
        return tracekit_get_flows(profile, query, variant & 3, NULL);
    case 32:
        return tracekit_get_critical_paths(profile, query, NULL);
    default: {
        const tracekit_export_options options = {.format =
                                                     (tracekit_export_format)(1 + variant % 7),
                                                 .data = (tracekit_export_data)(variant / 7 % 8)};
        tracekit_export_stream(profile, query, &options, discard, &(size_t){0}, NULL);
        return NULL;
    }
    }
}

void ask(tracekit_profile *profile, unsigned question, unsigned variant) {
    const tracekit_info *info = tracekit_get_info(profile, NULL);
    if (!info)
        return;
    const uint32_t thread = 1;
    const tracekit_query queries[] = {{0},
                                      {.begin_ns = info->end_ns / 3, .end_ns = info->end_ns / 2},
                                      {.last_frames = 2},
                                      {.threads = &thread, .thread_count = 1}};
    tracekit_release(
        answer(profile, &queries[variant >> 6 & 3], info->end_ns, question, variant & 63));
    tracekit_release(info);
}
