#include "analysis/gpu/decode.h"

#include "format/gpu_records.h"
#include "format/gpu_run.h"

/* Each edge moves up to the latest of the edges before it, so the series keeps its order. */
static void repair_span(const struct tk_selection *selection, const uint64_t *fields,
                        struct tk_gpu_item *item) {
    uint64_t begin = fields[TK_GPU_BEGIN], length = fields[TK_GPU_LENGTH];
    uint64_t begin_lag = fields[TK_GPU_BEGIN_LAG], end_lag = fields[TK_GPU_END_LAG];
    item->begin = tk_gpu_time(selection, begin + begin_lag);
    item->end = tk_gpu_time(selection, begin + length + end_lag);
    item->end = TK_MAX(item->end, item->begin);
    if (fields[TK_GPU_UNENDED]) {
        item->fault = TRACEKIT_GPU_MISMATCHED;
        item->error_ns = item->end - item->begin;
    } else if ((int64_t)length < 0) {
        item->fault = TRACEKIT_GPU_NEGATIVE;
        item->error_ns = 0 - length;
    } else if (begin_lag || end_lag) {
        item->fault = begin_lag > length ? TRACEKIT_GPU_REVERSED : TRACEKIT_GPU_INTERLEAVED;
        item->error_ns = TK_MAX(begin_lag, end_lag);
    }
}

/* A command buffer may have been recorded before this profile began. */
static inline void set_origin(const struct tk_selection *selection, struct tk_gpu_item *item,
                              uint64_t thread, uint64_t time) {
    item->cpu_time = tk_gpu_time(selection, time);
    item->cpu_thread = item->cpu_time ? (uint32_t)thread : 0;
}

static void decode_span(const struct tk_selection *selection, const struct tk_record *record,
                        struct tk_gpu_item *item) {
    const uint64_t *fields = record->fields;
    item->kind = record->kind == TK_RECORD_GPU_WORK ? TK_GPU_ITEM_WORK : TK_GPU_ITEM_BREADCRUMB;
    item->site = (uint32_t)fields[TK_GPU_SITE];
    item->serial = fields[TK_GPU_SERIAL];
    item->depth = (uint16_t)TK_MIN(fields[TK_GPU_DEPTH], TK_GPU_MAX_DEPTH);
    set_origin(selection, item, fields[TK_GPU_CPU_THREAD], fields[TK_GPU_CPU_TIME]);
    repair_span(selection, fields, item);
}

/* A wait or a frame. */
static void decode_stretch(const struct tk_selection *selection, const uint64_t *fields,
                           enum tk_gpu_item_kind kind, struct tk_gpu_item *item) {
    item->kind = kind;
    item->begin = tk_gpu_time(selection, fields[1]);
    item->end = tk_gpu_time(selection, TK_MAX(fields[1], fields[2]));
}

static bool decode_item(const struct tk_selection *selection, const struct tk_record *record,
                        struct tk_gpu_item *item) {
    const uint64_t *fields = record->fields;
    switch (record->kind) {
    case TK_RECORD_GPU_BREADCRUMB:
    case TK_RECORD_GPU_WORK:
        decode_span(selection, record, item);
        return true;
    case TK_RECORD_GPU_WAIT:
        decode_stretch(selection, fields, TK_GPU_ITEM_WAIT, item);
        return true;
    case TK_RECORD_GPU_HOST_WAIT:
        decode_stretch(selection, fields, TK_GPU_ITEM_HOST_WAIT, item);
        item->cpu_thread = record->thread;
        return true;
    case TK_RECORD_GPU_FRAME:
        decode_stretch(selection, fields, TK_GPU_ITEM_FRAME, item);
        item->serial = fields[3];
        item->draws = fields[4];
        item->primitives = fields[5];
        return true;
    case TK_RECORD_GPU_LOSS:
        item->kind = TK_GPU_ITEM_LOSS;
        item->begin = item->end = tk_gpu_time(selection, fields[1]);
        item->fault =
            fields[2] == TK_GPU_STRAY_END ? TRACEKIT_GPU_MISMATCHED : TRACEKIT_GPU_UNTIMED;
        item->count = fields[3];
        return true;
    default:
        return false;
    }
}

static inline bool comes_before(const struct tk_gpu_item *a, const struct tk_gpu_item *b) {
    if (a->begin != b->begin)
        return a->begin < b->begin;
    return a->kind != b->kind ? a->kind > b->kind : a->serial < b->serial;
}

void tk_gpu_merge(struct tk_gpu_item *items, size_t middle, size_t count,
                  struct tk_gpu_item *scratch) {
    if (!middle)
        return;
    /* Records are nearly in order, so most of either run stays where it is. */
    while (count > middle && !comes_before(&items[count - 1], &items[middle - 1]))
        count--;
    size_t left = middle, right = count - middle;
    memcpy(scratch, items + middle, right * sizeof *items);
    while (right) {
        bool from_left = left && comes_before(&scratch[right - 1], &items[left - 1]);
        items[--count] = from_left ? items[--left] : scratch[--right];
    }
}

static void sort_items(struct tk_gpu_item *items, size_t count, struct tk_gpu_item *scratch) {
    size_t sorted = 1;
    while (sorted < count && !comes_before(&items[sorted], &items[sorted - 1]))
        sorted++;
    if (sorted >= count)
        return;
    size_t middle = TK_MAX(sorted, count / 2);
    if (middle > sorted)
        sort_items(items, middle, scratch);
    sort_items(items + middle, count - middle, scratch);
    tk_gpu_merge(items, middle, count, scratch);
}

#define NO_END UINT64_MAX

static inline bool is_wanted(const struct tk_selection *selection, const struct tk_gpu_item *item) {
    return item->end != NO_END && tk_gpu_overlaps(selection, item->begin, item->end) &&
           (item->kind != TK_GPU_ITEM_BREADCRUMB || tk_selects_thread(selection, item->cpu_thread));
}

/* Adds a run's spans, on the queue of `next`. There is room for them. */
static struct tk_gpu_item *decode_run(const struct tk_selection *selection,
                                      const struct tk_record *record, struct tk_gpu_item next,
                                      struct tk_gpu_item *out) {
    struct tk_gpu_item *open[TK_GPU_MAX_DEPTH];
    struct tk_cursor in = tk_cursor_over(record->text, record->text_size);
    uint64_t time = record->fields[1], cpu_time = 0,
             base = TK_MIN(record->fields[3], TK_GPU_MAX_DEPTH);
    uint64_t serial = record->fields[2];
    for (size_t depth = 0; tk_cursor_left(&in);) {
        uint64_t edge = tk_gpu_get_number(&in);
        uint64_t now = tk_gpu_time(selection, time += edge >> 1);
        if (in.failed || depth == (edge & 1 ? TK_GPU_MAX_DEPTH : 0))
            break;
        if (!(edge & 1)) {
            depth--;
            open[depth]->end = TK_MAX(now, open[depth]->begin);
            continue;
        }
        uint64_t site = tk_gpu_get_number(&in);
        if (site & TK_GPU_RUN_ORIGIN) {
            uint64_t thread = tk_gpu_get_number(&in), change = tk_gpu_get_number(&in);
            set_origin(selection, &next, thread, cpu_time += change >> 1 ^ (0 - (change & 1)));
        }
        struct tk_cursor text =
            tk_get_bytes(&in, site & TK_GPU_RUN_ARGUMENTS ? tk_get_byte(&in) : 0);
        *out = (struct tk_gpu_item){.begin = now,
                                    .end = NO_END,
                                    .serial = serial++,
                                    .cpu_time = next.cpu_time,
                                    .text = text.at,
                                    .site = (uint32_t)(site >> 2),
                                    .cpu_thread = next.cpu_thread,
                                    .queue = next.queue,
                                    .text_size = (uint16_t)tk_cursor_left(&text),
                                    .depth = (uint16_t)(base + depth),
                                    .fault = TRACEKIT_GPU_FAULT_KINDS};
        open[depth++] = out++;
    }
    return out;
}

static bool add_items(const struct tk_selection *selection, const struct tk_gpu_sweep *sweep,
                      const struct tk_record *record, size_t queue, struct tk_gpu_items *items) {
    bool is_run = record->kind == TK_RECORD_GPU_RUN;
    if (!tk_reserve(items, items->count + 1 + (is_run ? record->text_size / 3 : 0)))
        return false;
    struct tk_gpu_item *item = items->items + items->count, *end = item;
    *item = (struct tk_gpu_item){.text = (const uint8_t *)record->text,
                                 .text_size = (uint16_t)TK_MIN(record->text_size, TK_MAX_TEXT),
                                 .queue = (uint16_t)queue,
                                 .fault = TRACEKIT_GPU_FAULT_KINDS};
    if ((is_run || decode_item(selection, record, item)) &&
        sweep->kinds & TK_GPU_KIND_BIT(item->kind))
        end = is_run ? decode_run(selection, record, *item, item) : item + 1;
    while (item < end && is_wanted(selection, item))
        item++;
    struct tk_gpu_item *kept = item;
    for (; item < end; item++)
        if (is_wanted(selection, item))
            *kept++ = *item;
    items->count = (size_t)(kept - items->items);
    return true;
}

bool tk_gpu_decode(struct tk_worker *worker, const struct tk_selection *selection,
                   const struct tk_gpu_sweep *sweep, struct tk_gpu_decoded *out) {
    out->items.count = out->signals.count = 0;
    struct tk_records records;
    tk_open_records(&records, worker, TK_TOPIC_GPU);
    records.all = true;
    for (struct tk_record record; tk_next_record(&records, &record);) {
        const uint64_t *fields = record.fields;
        size_t queue = tk_gpu_find_queue(sweep->queues, fields[TK_GPU_QUEUE]);
        if (queue == sweep->queues->count && record.kind != TK_RECORD_GPU_HOST_WAIT)
            continue;
        if (record.kind == TK_RECORD_GPU_SIGNAL &&
            sweep->kinds & TK_GPU_KIND_BIT(TK_GPU_ITEM_WAIT) &&
            !tk_push(&out->signals, (struct tk_gpu_signal){tk_gpu_time(selection, fields[1]),
                                                           fields[2], fields[3], (uint16_t)queue}))
            return false;
        if (!add_items(selection, sweep, &record, queue, &out->items))
            return false;
    }
    if (!tk_reserve(&out->scratch, out->items.count))
        return false;
    sort_items(out->items.items, out->items.count, out->scratch.items);
    return true;
}

void tk_gpu_decoded_free(struct tk_gpu_decoded *decoded) {
    tk_array_free(&decoded->items);
    tk_array_free(&decoded->scratch);
    tk_array_free(&decoded->signals);
}
