#include "tools/output/hitches.h"

static void write_cause(struct tk_json *json, const tracekit_cause *cause) {
    tk_json_object(json, NULL);
    tk_json_string(json, "scope", cause->scope);
    tk_json_string(json, "function", cause->function);
    tk_json_unsigned(json, "extra_ns", cause->extra_ns);
    tk_json_array(json, "path");
    for (size_t i = 0; i < cause->depth; i++)
        tk_json_string(json, NULL, cause->path[i]);
    tk_json_end_array(json);
    tk_json_string(json, "kind", tracekit_cause_kind_name(cause->kind));
    tk_json_string(json, "change", tracekit_cause_change_name(cause->change));
    tk_json_string(json, "callee", cause->callee);
    tk_json_string(json, "thread", cause->thread_name);
    tk_json_unsigned(json, "thread_id", cause->thread);
    tk_json_string(json, "waiter", cause->waiter);
    tk_json_unsigned(json, "begin_ns", cause->begin_ns);
    tk_json_unsigned(json, "end_ns", cause->end_ns);
    tk_json_unsigned(json, "time_ns", cause->time_ns);
    tk_json_unsigned(json, "typical_ns", cause->typical_ns);
    tk_json_unsigned(json, "calls", cause->calls);
    tk_json_unsigned(json, "typical_calls", cause->typical_calls);
    if (*cause->instance)
        tk_json_string(json, "instance", cause->instance);
    if (cause->blocked_ns || cause->preempted_ns) {
        tk_json_unsigned(json, "blocked_ns", cause->blocked_ns);
        tk_json_unsigned(json, "preempted_ns", cause->preempted_ns);
    }
    if (cause->allocations || cause->allocated_bytes) {
        tk_json_unsigned(json, "allocations", cause->allocations);
        tk_json_unsigned(json, "allocated_bytes", cause->allocated_bytes);
    }
    if (cause->kind == TRACEKIT_CAUSE_LOCK) {
        tk_json_string(json, "lock", cause->lock);
        tk_json_string(json, "holder", cause->holder);
        tk_json_string(json, "holder_scope", cause->holder_scope);
    }
    tk_json_string(json, "text", cause->text);
    tk_json_end_object(json);
}

void write_hitch_json(struct tk_json *json, const char *key, const tracekit_hitch *hitch) {
    tk_json_object(json, key);
    tk_json_unsigned(json, "frame", hitch->frame);
    tk_json_unsigned(json, "duration_ns", hitch->duration_ns);
    tk_json_unsigned(json, "typical_ns", hitch->typical_ns);
    tk_json_unsigned(json, "begin_ns", hitch->begin_ns);
    tk_json_unsigned(json, "paced_ns", hitch->paced_ns);
    tk_json_string(json, "sentence", hitch->sentence);
    tk_json_array(json, "causes");
    for (size_t i = 0; i < hitch->cause_count; i++)
        write_cause(json, &hitch->causes[i]);
    tk_json_end_array(json);
    tk_json_end_object(json);
}
