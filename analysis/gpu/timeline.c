/* The queues' lanes at a resolution. */
#include "analysis/gpu/timeline.h"

enum { KEPT_TEXT = 128 };

/* One depth of one lane. Its last span may yet be merged, so naming it waits. */
struct row {
    TK_ARRAY(tracekit_span) spans;
    struct tk_gpu_item last;
    uint8_t text[KEPT_TEXT];
    bool mixed;
};

struct lane {
    TK_ARRAY(struct row) rows;
};

struct builder {
    const struct tk_selection *selection;
    tracekit_timeline_options options;
    tracekit_gpu_timeline *result;
    struct tk_gpu_queues queues;
    struct lane *lanes;
    TK_ARRAY(tracekit_label) labels;
    struct tk_interner label_keys; /* an id is an index into `labels`, plus one */
    struct tk_gpu_links links;
};

static bool add_label(struct builder *builder, const struct tk_gpu_item *item) {
    char name[TK_GPU_NAME_SIZE];
    tk_gpu_item_name(builder->selection, item, name);
    tracekit_label label = {.kind = TRACEKIT_LABEL_OTHER, .file = "", .module = ""};
    if (item->kind == TK_GPU_ITEM_BREADCRUMB) {
        tracekit_site site = tk_public_site(builder->selection, item->site);
        label.kind = TRACEKIT_LABEL_SCOPE;
        label.file = site.file;
        label.line = site.line;
        label.id = item->site;
    }
    label.name = tk_arena_copy(tk_result_arena(builder->result), name, strlen(name));
    return label.name && tk_push(&builder->labels, label);
}

/* Besides its arguments, what an item's name depends on. */
static uint64_t identity(const struct tk_gpu_item *item) {
    return item->kind == TK_GPU_ITEM_FRAME  ? item->serial
           : item->kind == TK_GPU_ITEM_WAIT ? item->blamed_queue
                                            : item->site;
}

static bool name_last_span(struct builder *builder, struct row *row) {
    if (!row->spans.count || row->mixed)
        return true;
    struct tk_gpu_item item = row->last;
    if (item.text_size)
        item.text = row->text;
    struct {
        uint64_t kind, identity;
        uint8_t text[KEPT_TEXT];
    } key;
    key.kind = item.kind;
    key.identity = identity(&item);
    memcpy(key.text, row->text, item.text_size);
    uint32_t id = tk_intern(&builder->label_keys, &key, sizeof key - KEPT_TEXT + item.text_size);
    tk_last(&row->spans).label = id - 1;
    return id && (id <= builder->labels.count || add_label(builder, &item));
}

/* Instances of one site that differ in their arguments go by the site's name. */
static void merge_names(struct row *row, const struct tk_gpu_item *item) {
    row->mixed |= identity(item) != identity(&row->last);
    if (row->last.text_size && (item->text_size != row->last.text_size ||
                                memcmp(item->text, row->text, item->text_size) != 0))
        row->last.text_size = 0;
}

static bool add_item(void *context, const struct tk_gpu_item *item) {
    struct builder *builder = context;
    const struct tk_selection *selection = builder->selection;
    struct lane *lane = &builder->lanes[item->queue * TRACEKIT_GPU_LANE_KINDS + item->kind];
    if (builder->options.max_depth && item->depth >= builder->options.max_depth)
        return true;
    if (!tk_extend(&lane->rows, item->depth + 1u))
        return false;
    struct row *row = &lane->rows.items[item->depth];
    tracekit_span span = {item->begin, item->end, item->end - item->begin, 1, TRACEKIT_NO_LABEL,
                          item->depth, 0};
    tk_gpu_clip(&span, selection);
    if (row->spans.count &&
        tk_gpu_absorb(&tk_last(&row->spans), &span, builder->options.resolution_ns)) {
        merge_names(row, item);
        return true;
    }
    if (!name_last_span(builder, row))
        return false;
    row->last = *item;
    row->last.text_size =
        item->kind == TK_GPU_ITEM_BREADCRUMB ? TK_MIN(item->text_size, KEPT_TEXT) : 0;
    if (row->last.text_size)
        memcpy(row->text, item->text, row->last.text_size);
    row->mixed = false;
    return tk_push(&row->spans, span);
}

/* Of links that are too close to tell apart, the one with the longest stall stays. */
bool tk_gpu_add_link(struct tk_gpu_links *links, const tracekit_gpu_link *link,
                     uint64_t resolution) {
    uint64_t pair = (uint64_t)link->from_queue << 32 | link->to_queue;
    uint64_t known = tk_map_get(&links->last, pair);
    tracekit_gpu_link *last = known ? &links->all.items[known - 1] : NULL;
    if (known && resolution && last->to_ns / resolution == link->to_ns / resolution) {
        if (link->stall_ns > last->stall_ns)
            *last = *link;
        return true;
    }
    return tk_push(&links->all, *link) && tk_map_put(&links->last, pair, links->all.count);
}

bool tk_gpu_publish_links(struct tk_gpu_links *links, tracekit_gpu_timeline *result) {
    tk_map_free(&links->last);
    result->links = links->all.items;
    result->link_count = links->all.count;
    return tk_result_adopt(result, links->all.items);
}

static bool add_link(void *context, const tracekit_gpu_link *link) {
    struct builder *builder = context;
    return tk_gpu_add_link(&builder->links, link, builder->options.resolution_ns);
}

static bool publish_lane(struct builder *builder, struct lane *lane, const tracekit_gpu_lane *which,
                         tracekit_timeline_lane *out) {
    static const char *const suffixes[] = {"", ": work", ": waits", ": frames"};
    TK_EACH (row, &lane->rows) {
        if (!name_last_span(builder, row))
            return false;
        out->span_count += row->spans.count;
    }
    tracekit_span *spans = tk_result_array(builder->result, out->span_count, sizeof *spans);
    out->name = tk_arena_format(tk_result_arena(builder->result), "%s%s", which->queue->name,
                                suffixes[which->kind]);
    out->depth = (uint32_t)lane->rows.count;
    out->spans = spans;
    if (!spans || !out->name)
        return false;
    TK_EACH (row, &lane->rows)
        TK_EACH (span, &row->spans)
            *spans++ = *span;
    return true;
}

static bool publish_lanes(struct builder *builder) {
    tracekit_timeline *timeline = &builder->result->timeline;
    size_t most = builder->queues.count * TRACEKIT_GPU_LANE_KINDS;
    tracekit_timeline_lane *lanes = tk_result_array(builder->result, most + 1, sizeof *lanes);
    tracekit_gpu_lane *kinds = tk_result_array(builder->result, most + 1, sizeof *kinds);
    if (!lanes || !kinds)
        return false;
    timeline->lanes = lanes;
    builder->result->lanes = kinds;
    for (size_t i = 0; i < most; i++) {
        if (!builder->lanes[i].rows.count)
            continue;
        *kinds = (tracekit_gpu_lane){&builder->queues.items[i / TRACEKIT_GPU_LANE_KINDS],
                                     (tracekit_gpu_lane_kind)(i % TRACEKIT_GPU_LANE_KINDS)};
        if (!publish_lane(builder, &builder->lanes[i], kinds++, lanes))
            return false;
        timeline->span_count += lanes->span_count;
        timeline->deepest = TK_MAX(timeline->deepest, lanes->depth);
        timeline->lane_count++;
        lanes++;
    }
    return true;
}

static bool build(struct builder *builder) {
    if (!tk_gpu_list_queues(builder->selection, &builder->queues))
        return false;
    builder->lanes =
        calloc(builder->queues.count * TRACEKIT_GPU_LANE_KINDS + 1, sizeof *builder->lanes);
    const struct tk_gpu_sweep sweep = {&builder->queues,
                                       TK_GPU_KIND_BIT(TRACEKIT_GPU_LANE_KINDS) - 1, builder,
                                       add_item, add_link};
    return builder->lanes && tk_gpu_sweep(builder->selection, &sweep) && publish_lanes(builder);
}

/* Hands the result what it points to, and frees the rest. */
static bool finish(struct builder *builder) {
    tracekit_gpu_timeline *result = builder->result;
    for (size_t i = 0; builder->lanes && i < builder->queues.count * TRACEKIT_GPU_LANE_KINDS; i++) {
        TK_EACH (row, &builder->lanes[i].rows)
            tk_array_free(&row->spans);
        tk_array_free(&builder->lanes[i].rows);
    }
    free(builder->lanes);
    tk_interner_free(&builder->label_keys);
    tk_selected_range(builder->selection, &result->timeline.begin_ns, &result->timeline.end_ns);
    result->timeline.resolution_ns = builder->options.resolution_ns;
    result->timeline.labels = builder->labels.items;
    result->timeline.label_count = builder->labels.count;
    bool ok = tk_result_adopt(result, builder->labels.items);
    ok &= tk_gpu_publish_links(&builder->links, result);
    return tk_result_adopt(result, builder->queues.items) && ok;
}

tracekit_gpu_timeline *tk_gpu_exact_timeline(const struct tk_selection *selection,
                                             tracekit_timeline_options options) {
    struct builder builder = {.selection = selection,
                              .options = options,
                              .result = tk_result_new(sizeof *builder.result)};
    if (!builder.result)
        return NULL;
    bool ok = build(&builder);
    if (finish(&builder) && ok)
        return builder.result;
    tracekit_release(builder.result);
    return NULL;
}
