#include "tools/output/scopes.h"

#include <math.h>

static void write_site(struct tk_json *json, const tracekit_site *site) {
    tk_json_string(json, "group", site->group);
    tk_json_string(json, "function", site->function);
    tk_json_string(json, "file", site->file);
    tk_json_unsigned(json, "line", site->line);
}

static void write_row(struct tk_json *json, const tracekit_scope_row *row) {
    const tracekit_distribution *calls = &row->calls;
    const struct {
        const char *key;
        double value;
    } lengths[] = {{"min_ns", calls->min}, {"p50_ns", calls->p50},   {"p99_ns", calls->p99},
                   {"max_ns", calls->max}, {"mean_ns", calls->mean}, {"p90_ns", calls->p90},
                   {"p95_ns", calls->p95}};
    tk_json_object(json, NULL);
    tk_json_string(json, "name", row->name);
    tk_json_unsigned(json, "count", calls->count);
    tk_json_unsigned(json, "total_ns", row->total_ns);
    tk_json_unsigned(json, "self_ns", row->self_ns);
    for (size_t i = 0; i < TK_LENGTH(lengths); i++)
        tk_json_real(json, lengths[i].key, round(lengths[i].value));
    tk_json_unsigned(json, "suspended_ns", row->suspended_ns);
    tk_json_unsigned(json, "open", row->open);
    tk_json_unsigned(json, "longest_end_ns", row->longest_end_ns);
    write_site(json, &row->site);
    if (row->bin_count) {
        tk_json_array(json, "histogram");
        for (size_t i = 0; i < row->bin_count; i++) {
            tk_json_object(json, NULL);
            tk_json_real(json, "low_ns", round(row->bins[i].low));
            tk_json_real(json, "high_ns", round(row->bins[i].high));
            tk_json_unsigned(json, "count", row->bins[i].count);
            tk_json_end_object(json);
        }
        tk_json_end_array(json);
    }
    tk_json_end_object(json);
}

void write_scopes_json(struct tk_json *json, const char *key, const tracekit_scopes *scopes) {
    tk_json_array(json, key);
    for (size_t i = 0; i < scopes->count; i++)
        write_row(json, &scopes->rows[i]);
    tk_json_end_array(json);
}

void write_call_json(struct tk_json *json, const char *key, const tracekit_call *call) {
    if (!call->found) {
        tk_json_null(json, key);
        return;
    }
    tk_json_object(json, key);
    tk_json_string(json, "name", call->site.name);
    write_site(json, &call->site);
    tk_json_unsigned(json, "thread", call->thread);
    tk_json_unsigned(json, "depth", call->depth);
    if (call->on_fiber)
        tk_json_unsigned(json, "fiber", call->fiber);
    tk_json_bool(json, "open", call->open);
    tk_json_unsigned(json, "begin_ns", call->begin_ns);
    tk_json_unsigned(json, "end_ns", call->end_ns);
    tk_json_unsigned(json, "running_ns", call->running_ns);
    tk_json_unsigned(json, "self_ns", call->self_ns);
    tk_json_unsigned(json, "suspended_ns", call->suspended_ns);
    tk_json_array(json, "attachments");
    for (size_t i = 0; i < call->attachment_count; i++) {
        if (call->attachments[i].is_text)
            tk_json_string(json, NULL, call->attachments[i].text);
        else
            tk_json_real(json, NULL, call->attachments[i].value);
    }
    tk_json_end_array(json);
    tk_json_end_object(json);
}
