/* The queues that a profile defines, and the names of what ran on them. */
#include "analysis/gpu/sweep.h"
#include "format/gpu_records.h"

#include <inttypes.h>
#include <stdio.h>

static int compare_ids(const void *a, const void *b) {
    return TK_COMPARE(((const tracekit_gpu_queue_info *)a)->id,
                      ((const tracekit_gpu_queue_info *)b)->id);
}

static bool decode_queue(const struct tk_record *record, tracekit_gpu_queue_info *queue) {
    static const char *const types[] = {"graphics", "compute", "copy", "other"};
    if (record->kind != TK_RECORD_GPU_QUEUE || record->field_count < 4)
        return false;
    struct tk_cursor text = tk_cursor_over(record->text, record->text_size);
    queue->id = (uint32_t)record->fields[0];
    queue->gpu = (uint32_t)record->fields[1];
    queue->type = (tracekit_gpu_queue_type)TK_MIN(record->fields[2], TRACEKIT_GPU_OTHER);
    queue->type_name = types[queue->type];
    queue->index = (uint32_t)record->fields[3];
    queue->name = tk_get_string(&text);
    queue->gpu_name = tk_get_string(&text);
    return queue->id && !text.failed;
}

bool tk_gpu_list_queues(const struct tk_selection *selection, struct tk_gpu_queues *queues) {
    *queues = (struct tk_gpu_queues){0};
    struct tk_map seen = {0};
    bool ok = true;
    /* Backwards, since a later definition replaces an earlier one. */
    for (size_t i = selection->dictionary->others.count;
         ok && i-- && queues->count < TK_GPU_MAX_QUEUES;) {
        tracekit_gpu_queue_info queue;
        if (decode_queue(&selection->dictionary->others.items[i], &queue) &&
            !tk_map_get(&seen, queue.id))
            ok = tk_map_put(&seen, queue.id, 1) && tk_push(queues, queue);
    }
    tk_map_free(&seen);
    tk_sort(queues, compare_ids);
    return ok;
}

size_t tk_gpu_find_queue(const struct tk_gpu_queues *queues, uint64_t id) {
    size_t low = 0, high = queues->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (queues->items[middle].id == id)
            return middle;
        if (queues->items[middle].id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return queues->count;
}

const char *tk_gpu_item_name(const struct tk_selection *selection, const struct tk_gpu_item *item,
                             char name[TK_GPU_NAME_SIZE]) {
    if (item->kind == TK_GPU_ITEM_BREADCRUMB) {
        struct tk_gpu_format format;
        tk_gpu_parse_format(&format, tk_site_name(selection, item->site));
        tk_gpu_format_name(&format, item->text, item->text_size, name);
    } else if (item->kind == TK_GPU_ITEM_FRAME) {
        snprintf(name, TK_GPU_NAME_SIZE, "frame %" PRIu64, item->serial);
    } else if (item->kind == TK_GPU_ITEM_WAIT && item->blamed_queue) {
        snprintf(name, TK_GPU_NAME_SIZE, "waiting for %s", (const char *)item->text);
    } else {
        snprintf(name, TK_GPU_NAME_SIZE, "%s", item->kind == TK_GPU_ITEM_WORK ? "work" : "waiting");
    }
    return name;
}
