/* Scopes and fibers as slices. The spans of a scope that crosses chunks become one. */
#include "analysis/export/lanes.h"

/* The last number and text that were attached to one span. */
struct attachment {
    bool has_value;
    double value;
    const char *text;
    size_t text_size;
};

struct chunk_attachments {
    TK_ARRAY(struct attachment) all;
    struct tk_map by_span; /* to an index into `all`, from 1 */
};

static uint64_t span_key(const struct tk_track *track, const struct tk_span *span) {
    return (uint64_t)track->thread << 32 | (uint32_t)(span - track->spans.items);
}

static bool attach(struct chunk_attachments *attachments, uint64_t key,
                   const struct tk_record *record) {
    size_t index = tk_map_get(&attachments->by_span, key);
    if (!index) {
        index = attachments->all.count + 1;
        if (!tk_extend(&attachments->all, index) || !tk_map_put(&attachments->by_span, key, index))
            return false;
    }
    struct attachment *attachment = &attachments->all.items[index - 1];
    if (record->kind == TK_RECORD_SCOPE_VALUE) {
        attachment->has_value = true;
        memcpy(&attachment->value, record->fields, sizeof attachment->value);
    } else {
        attachment->text = record->text;
        attachment->text_size = record->text_size;
    }
    return true;
}

static bool read_attachments(struct tk_worker *worker) {
    struct chunk_attachments *attachments = worker->state;
    attachments->all.count = 0;
    tk_map_clear(&attachments->by_span);
    struct tk_records records;
    tk_open_records(&records, worker, TK_TOPIC_NOTES);
    for (struct tk_record record; tk_next_record(&records, &record);) {
        if (record.kind != TK_RECORD_SCOPE_VALUE && record.kind != TK_RECORD_SCOPE_TEXT)
            continue;
        const struct tk_track *track;
        const struct tk_span *span = tk_span_of(worker, &record, &track);
        if (span && span->begin >= worker->chunk->begin && span->end <= worker->chunk->end &&
            !attach(attachments, span_key(track, span), &record))
            return false;
    }
    tk_worker_section(worker, TK_SECTION_SCOPES); /* inflated here, beside the other workers */
    return true;
}

static void add_attachment(struct tk_open_slice *open, const struct chunk_attachments *attachments,
                           uint64_t key) {
    size_t index = tk_map_get(&attachments->by_span, key);
    if (!index)
        return;
    const struct attachment *attachment = &attachments->all.items[index - 1];
    if (attachment->has_value) {
        open->has_value = true;
        open->value = attachment->value;
    }
    if (attachment->text_size) {
        open->text.count = 0;
        tk_put_bytes(&open->text, attachment->text, attachment->text_size);
    }
}

/* Lengthens the slice that a span continues, or else opens one. */
static struct tk_open_slice *place(struct tk_lanes *lanes, struct tk_lane_state *lane, size_t depth,
                                   const struct tk_slice *slice, uint64_t identity,
                                   unsigned flags) {
    struct tk_open_slice *open = depth < lane->depth ? &lane->open.items[depth] : NULL;
    if ((flags & TK_SPAN_CONTINUED) && open && open->continues && open->identity == identity &&
        open->slice.end == slice->begin)
        open->slice.end = slice->end;
    else
        open = tk_slice_open(lanes, lane, depth, slice);
    if (open) {
        open->identity = identity;
        open->continues = flags & TK_SPAN_CONTINUES;
    }
    return open;
}

static struct tk_slice scope_slice(const struct tk_selection *selection,
                                   const struct tk_span *span) {
    const struct tk_site *site = tk_dictionary_site(selection->dictionary, span->site);
    return (struct tk_slice){.begin = span->begin,
                             .end = span->end,
                             .name = site ? site->name : tk_site_name(selection, span->site),
                             .category = site && *site->group ? site->group : "scope",
                             .site = site};
}

static bool write_spans(struct tk_worker *worker, const struct tk_track *track) {
    struct tk_lanes *lanes = worker->context;
    struct tk_lane_state *lane = tk_thread_lane(lanes, TK_LANE_THREAD, track->thread);
    if (!lane)
        return false;
    TK_EACH (span, &track->spans) {
        struct tk_slice slice = scope_slice(worker->selection, span);
        if (!tk_clip_slice(lanes, &slice))
            continue;
        unsigned flags = span->flags | (slice.end < span->end ? TK_SPAN_CONTINUES : 0);
        struct tk_open_slice *open = place(lanes, lane, span->depth, &slice, span->site, flags);
        if (!open)
            return false;
        add_attachment(open, worker->state, span_key(track, span));
        tk_slice_settle(lanes, open);
        if (!tk_export_drain(lanes->export))
            return false;
    }
    return true;
}

static bool write_fibers(struct tk_lanes *lanes, const struct tk_track *track) {
    TK_EACH (run, &track->runs) {
        struct tk_slice slice = {.begin = run->begin,
                                 .end = run->end,
                                 .category = "fiber",
                                 .name = run->name && *run->name ? run->name : "fiber"};
        if (!tk_clip_slice(lanes, &slice))
            continue;
        struct tk_lane_state *lane = tk_thread_lane(lanes, TK_LANE_FIBERS, track->thread);
        struct tk_open_slice *open =
            lane ? place(lanes, lane, 0, &slice, run->fiber, run->flags) : NULL;
        if (!open)
            return false;
        tk_slice_settle(lanes, open);
        if (!tk_export_drain(lanes->export))
            return false;
    }
    return true;
}

static bool write_chunk(struct tk_worker *worker) {
    for (const struct tk_track *track; (track = tk_next_track(worker));)
        if (!write_spans(worker, track) || !write_fibers(worker->context, track))
            return false;
    return true;
}

static bool free_attachments(struct tk_worker *worker) {
    struct chunk_attachments *attachments = worker->state;
    tk_array_free(&attachments->all);
    tk_map_free(&attachments->by_span);
    return true;
}

bool tk_export_scopes(struct tk_lanes *lanes) {
    return tk_scan(lanes->export->selection,
                   &(struct tk_scan){.sections = TK_SECTION_BIT(TK_SECTION_SCOPES),
                                     .state_size = sizeof(struct chunk_attachments),
                                     .context = lanes,
                                     .visit = read_attachments,
                                     .commit = write_chunk,
                                     .finish = free_attachments});
}
