/* What a profile holds, and how far to trust it. */
#include "tools/viewer/question.h"

bool answer_profiles(struct question *question) {
    tk_json_unsigned(&question->json, NULL, question->viewer->profile_count);
    return true;
}

static void write_contents(struct tk_json *json, const tracekit_info *info) {
    tk_json_object(json, "has");
    tk_json_bool(json, "scopes", info->has_scopes);
    tk_json_bool(json, "fibers", info->has_fibers);
    tk_json_bool(json, "samples", info->has_samples);
    tk_json_bool(json, "counters", info->has_counters);
    tk_json_bool(json, "messages", info->has_notes || info->has_events);
    tk_json_bool(json, "switches", info->has_switches);
    tk_json_bool(json, "memory", info->has_memory);
    tk_json_bool(json, "locks", info->has_locks);
    tk_json_bool(json, "flows", info->has_flows);
    tk_json_bool(json, "gpu", info->has_gpu);
    tk_json_end_object(json);
}

static void write_names(struct tk_json *json, const tracekit_info *info) {
    tk_json_array(json, "threads");
    for (size_t i = 0; i < info->thread_count; i++) {
        tk_json_object(json, NULL);
        tk_json_unsigned(json, "id", info->threads[i].id);
        tk_json_unsigned(json, "tid", info->threads[i].tid);
        tk_json_string(json, "name", info->threads[i].name);
        tk_json_end_object(json);
    }
    tk_json_end_array(json);
    tk_json_object(json, "colors");
    for (size_t i = 0; i < info->site_count; i++)
        if (info->sites[i].color)
            tk_json_unsigned(json, info->sites[i].name, info->sites[i].color & 0xffffff);
    tk_json_end_object(json);
}

static void write_caveats(struct tk_json *json, const tracekit_info *info) {
    tk_json_object(json, "properties");
    for (size_t i = 0; i < info->property_count; i++)
        tk_json_string(json, info->properties[i].key, info->properties[i].value);
    tk_json_end_object(json);
    tk_json_array(json, "limits");
    for (size_t i = 0; i < info->limit_count; i++)
        tk_json_string(json, NULL, info->limits[i]);
    tk_json_end_array(json);
    tk_json_array(json, "gaps");
    for (size_t i = 0; i < info->gap_count; i++) {
        tk_json_object(json, NULL);
        tk_json_unsigned(json, "begin_ns", info->gaps[i].begin_ns);
        tk_json_unsigned(json, "end_ns", info->gaps[i].end_ns);
        tk_json_end_object(json);
    }
    tk_json_end_array(json);
}

static void write_dropped_frames(struct tk_json *json, const tracekit_frame_times *times) {
    tk_json_array(json, "dropped");
    for (size_t i = 0; i < times->dropped_count; i++) {
        tk_json_object(json, NULL);
        tk_json_unsigned(json, "frame", times->dropped[i].first_frame);
        tk_json_unsigned(json, "count", times->dropped[i].count);
        tk_json_unsigned(json, "max", times->dropped[i].max_ns);
        tk_json_end_object(json);
    }
    tk_json_end_array(json);
}

static bool write_frame_set(struct question *question, const char *name) {
    struct tk_json *json = &question->json;
    const tracekit_frame_times *times = tracekit_get_frame_times(
        question->profile, &(tracekit_query){.frame_set = name}, &question->error);
    if (times && times->lengths.count) {
        tk_json_object(json, NULL);
        tk_json_string(json, "name", name);
        tk_json_unsigned(json, "count", times->lengths.count);
        tk_json_unsigned(json, "first_frame", times->first_frame);
        tk_json_unsigned(json, "last_frame", times->last_frame);
        tk_json_real(json, "typical_ns", times->lengths.p50);
        tk_json_real(json, "p99_ns", times->lengths.p99);
        tk_json_real(json, "max_ns", times->lengths.max);
        write_dropped_frames(json, times);
        tk_json_end_object(json);
    }
    return release(times);
}

static bool write_frame_sets(struct question *question) {
    const tracekit_frame_sets *sets = tracekit_get_frame_sets(question->profile, &question->error);
    bool ok = sets != NULL;
    tk_json_array(&question->json, "frame_sets");
    for (size_t i = 0; ok && i < sets->count; i++)
        ok = write_frame_set(question, sets->sets[i].name);
    tk_json_end_array(&question->json);
    return release(sets) && ok;
}

bool answer_info(struct question *question) {
    struct tk_json *json = &question->json;
    if (number_argument(question, "refresh") &&
        !tracekit_profile_refresh(question->profile, &question->error))
        return false;
    const tracekit_info *info = tracekit_get_info(question->profile, &question->error);
    if (!info)
        return false;
    tk_json_object(json, NULL);
    tk_json_string(json, "path", question->path);
    tk_json_unsigned(json, "state", info->state);
    tk_json_string(json, "state_text", info->state_text);
    tk_json_unsigned(json, "pid", info->pid);
    tk_json_unsigned(json, "start_unix_ms", info->start_unix_ns / 1000000);
    tk_json_unsigned(json, "begin_ns", info->begin_ns);
    tk_json_unsigned(json, "end_ns", info->end_ns);
    tk_json_unsigned(json, "file_bytes", info->file_bytes);
    tk_json_unsigned(json, "skipped_bytes", info->skipped_bytes);
    write_contents(json, info);
    write_names(json, info);
    write_caveats(json, info);
    bool ok = write_frame_sets(question);
    tk_json_end_object(json);
    return release(info) && ok;
}

bool answer_totals(struct question *question) {
    struct tk_json *json = &question->json;
    const tracekit_totals *totals = ASK(question, tracekit_get_totals);
    if (!totals)
        return false;
    tk_json_object(json, NULL);
    tk_json_unsigned(json, "scopes", totals->scopes);
    tk_json_unsigned(json, "samples", totals->samples);
    tk_json_unsigned(json, "lost_events", totals->lost_events);
    tk_json_unsigned(json, "lost_samples", totals->lost_samples);
    tk_json_unsigned(json, "stall_ns", totals->stall_ns);
    tk_json_unsigned(json, "imbalances", totals->imbalance_count);
    tk_json_unsigned(json, "damaged_sections", totals->damaged_sections);
    tk_json_end_object(json);
    return release(totals);
}

bool answer_open_scopes(struct question *question) {
    struct tk_json *json = &question->json;
    const tracekit_open_scopes *open = ASK(question, tracekit_get_open_scopes);
    tk_json_array(json, NULL);
    for (size_t i = 0; open && i < open->count; i++) {
        const tracekit_open_scope *scope = &open->scopes[i];
        tk_json_object(json, NULL);
        tk_json_string(json, "name", scope->site.name);
        tk_json_unsigned(json, "thread", scope->thread);
        tk_json_string(json, "owner", scope->suspended ? scope->fiber_name : scope->thread_name);
        tk_json_bool(json, "suspended", scope->suspended);
        tk_json_unsigned(json, "depth", scope->depth);
        tk_json_unsigned(json, "begin_ns", scope->begin_ns);
        tk_json_end_object(json);
    }
    tk_json_end_array(json);
    return release(open);
}
