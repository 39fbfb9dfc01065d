/* Totals of memory: in all, and by pool, scope and frame; and the faults. */
#include "analysis/frame_index.h"
#include "analysis/histogram.h"
#include "analysis/labels.h"
#include "analysis/memory/replay.h"
#include "analysis/tree.h"

#include <string.h>

struct usages {
    tracekit_memory_usage *items;
    size_t count, capacity;
};

struct summary {
    struct tk_replay replay;
    tracekit_memory *memory;
    uint64_t begin; /* of the range */
    struct usages pools, scopes;
    struct tk_name_rows scope_names;
    struct tk_frames frames;
    tracekit_memory_frame *frame_rows;
    size_t frames_begun;
    unsigned steps_begun;
    uint64_t next_step_time;
    bool with_callers;
    TK_ARRAY(tracekit_cost) leaks; /* by path; the paths themselves have what was allocated */
    TK_ARRAY(tracekit_memory_fault) faults;
    struct tk_interner fault_keys;
};

enum { USAGES = 3 };

/* The rows that a block counts in. */
static inline bool usages_of(struct summary *summary, const struct tk_block *block,
                             tracekit_memory_usage *usages[USAGES]) {
    uint32_t scope = tk_name_row(&summary->scope_names, summary->replay.selection, block->scope);
    if (!scope || !tk_extend(&summary->scopes, scope) ||
        !tk_extend(&summary->pools, (size_t)block->pool + 1))
        return false;
    usages[0] = &summary->memory->total;
    usages[1] = &summary->pools.items[block->pool];
    usages[2] = &summary->scopes.items[scope - 1];
    return true;
}

/* Opens the frames that have begun by a time. Returns the one that holds it, if any does. */
static inline tracekit_memory_frame *advance_frames(struct summary *summary, uint64_t time) {
    const struct tk_frames *frames = &summary->frames;
    for (; summary->frames_begun < frames->count; summary->frames_begun++) {
        const tracekit_frame *frame = &frames->items[summary->frames_begun];
        if (frame->begin_ns > time)
            break;
        uint64_t bytes = summary->memory->total.end_bytes;
        summary->frame_rows[summary->frames_begun] = (tracekit_memory_frame){
            frame->number, frame->begin_ns, .peak_bytes = bytes, .end_bytes = bytes};
    }
    size_t begun = summary->frames_begun;
    return begun && time < frames->items[begun - 1].end_ns ? &summary->frame_rows[begun - 1] : NULL;
}

static void advance_steps(struct summary *summary, uint64_t time) {
    tracekit_memory *memory = summary->memory;
    while (time >= summary->next_step_time && summary->steps_begun < TRACEKIT_MEMORY_STEPS) {
        memory->step_peaks[summary->steps_begun++] = memory->total.end_bytes;
        unsigned __int128 length = memory->end_ns - memory->begin_ns;
        summary->next_step_time =
            memory->begin_ns + (uint64_t)(length * summary->steps_begun / TRACEKIT_MEMORY_STEPS);
    }
}

static bool on_change(void *context, const struct tk_block *block, enum tk_heap_change change,
                      uint64_t time) {
    struct summary *summary = context;
    if (!tk_selects_thread(summary->replay.selection, block->thread))
        return true;
    tracekit_memory_usage *usages[USAGES];
    if (!usages_of(summary, block, usages))
        return false;
    tracekit_memory_frame *frame = advance_frames(summary, time);
    advance_steps(summary, time);
    struct tk_allocation_weight weight = tk_block_weight(block), made = {0};
    if (change == TK_BLOCK_MADE && block->begin >= summary->begin) {
        made = weight;
        summary->memory->sample_bytes = TK_MAX(summary->memory->sample_bytes, block->interval);
        if (summary->with_callers)
            tk_path_charge(summary->replay.paths, block->path, made.bytes, made.count);
    }
    for (unsigned i = 0; i < USAGES; i++) {
        tracekit_memory_usage *usage = usages[i];
        usage->allocations += made.count;
        usage->allocated_bytes += made.bytes;
        usage->end_bytes += change == TK_BLOCK_ENDED ? 0 - weight.bytes : weight.bytes;
        if (time < summary->begin || usage->end_bytes > usage->peak_bytes) {
            usage->peak_bytes = usage->end_bytes;
            usage->peak_ns = TK_MAX(time, summary->begin);
        }
    }
    if (summary->steps_begun) {
        uint64_t *peak = &summary->memory->step_peaks[summary->steps_begun - 1];
        *peak = TK_MAX(*peak, summary->memory->total.end_bytes);
    }
    if (frame) {
        frame->allocations += made.count;
        frame->allocated_bytes += made.bytes;
        frame->end_bytes = summary->memory->total.end_bytes;
        frame->peak_bytes = TK_MAX(frame->peak_bytes, frame->end_bytes);
    }
    return true;
}

static bool on_retire(void *context, const struct tk_block *block) {
    struct summary *summary = context;
    if (block->fate == TRACEKIT_FATE_FREED || block->begin < summary->begin ||
        !tk_selects_thread(summary->replay.selection, block->thread))
        return true;
    struct tk_allocation_weight weight = tk_block_weight(block);
    if (block->fate == TRACEKIT_FATE_UNTRACKED) {
        summary->memory->untracked_allocations += weight.count;
        summary->memory->untracked_bytes += weight.bytes;
        return true;
    }
    tracekit_memory_usage *usages[USAGES];
    if (!usages_of(summary, block, usages) || !tk_extend(&summary->leaks, (size_t)block->path + 1))
        return false;
    summary->leaks.items[block->path].weight += weight.bytes;
    summary->leaks.items[block->path].count += weight.count;
    for (unsigned i = 0; i < USAGES; i++) {
        usages[i]->leaked_allocations += weight.count;
        usages[i]->leaked_bytes += weight.bytes;
    }
    return true;
}

static bool is_chosen(const struct summary *summary, const struct tk_heap_event *event) {
    return event->time >= summary->begin &&
           tk_selects_thread(summary->replay.selection, event->thread);
}

static void on_earlier_free(void *context, const struct tk_heap_event *event) {
    struct summary *summary = context;
    summary->memory->earlier_frees += is_chosen(summary, event);
}

static const char *allocating_function(const struct tk_replay *replay,
                                       const struct tk_block *block) {
    if (!block || !block->path)
        return "";
    const struct tk_path *step = &replay->paths->nodes.items[block->path];
    return step->kind == TK_STEP_FRAME ? tk_frame_name(replay->selection, step->value) : "";
}

static bool on_fault(void *context, tracekit_memory_fault_kind kind,
                     const struct tk_heap_event *event, const struct tk_block *block) {
    struct summary *summary = context;
    const struct tk_selection *selection = summary->replay.selection;
    if (!is_chosen(summary, event))
        return true;
    const uint32_t key[] = {kind, event->site, event->scope, block ? block->path : 0};
    uint32_t number = tk_intern(&summary->fault_keys, key, sizeof key);
    if (!number || !tk_extend(&summary->faults, number))
        return false;
    tracekit_memory_fault *fault = &summary->faults.items[number - 1];
    if (!fault->count)
        *fault = (tracekit_memory_fault){
            .kind = kind,
            .site = event->site ? tk_public_site(selection, event->site)
                                : (tracekit_site){0, 0, 0, TK_HEAP_POOL_NAME, "", "", ""},
            .scope = event->scope ? tk_site_name(selection, event->scope) : "",
            .time_ns = event->time,
            .address = event->address,
            .thread = event->thread,
            .size = block ? block->size : 0,
            .allocated_in = allocating_function(&summary->replay, block)};
    fault->count++;
    return true;
}

static int most_allocated_first(const void *left, const void *right) {
    const tracekit_memory_usage *a = left, *b = right;
    return a->allocated_bytes != b->allocated_bytes
               ? TK_COMPARE(b->allocated_bytes, a->allocated_bytes)
               : strcmp(a->name, b->name);
}

static int most_frequent_first(const void *left, const void *right) {
    const tracekit_memory_fault *a = left, *b = right;
    return a->count != b->count ? TK_COMPARE(b->count, a->count)
                                : TK_COMPARE(a->time_ns, b->time_ns);
}

/* Leaves out the rows that have nothing to do with the range. */
static const tracekit_memory_usage *publish_usages(tracekit_memory *memory, struct usages *usages,
                                                   size_t *count) {
    tracekit_memory_usage *rows = tk_result_array(memory, usages->count + 1, sizeof *rows);
    if (!rows)
        return NULL;
    TK_EACH (usage, usages)
        if (usage->allocations || usage->peak_bytes)
            rows[(*count)++] = *usage;
    qsort(rows, *count, sizeof *rows, most_allocated_first);
    return rows;
}

static bool publish_faults(struct summary *summary) {
    tracekit_memory *memory = summary->memory;
    tracekit_memory_fault *rows = tk_result_array(memory, summary->faults.count + 1, sizeof *rows);
    if (!rows)
        return false;
    uint64_t *totals[] = {&memory->double_frees, &memory->unknown_frees, &memory->missing_frees};
    tk_sort(&summary->faults, most_frequent_first);
    TK_EACH (fault, &summary->faults) {
        if (!summary->replay.lost_events) {
            *totals[fault->kind] += fault->count;
            rows[memory->fault_count++] = *fault;
        } else if (fault->kind != TRACEKIT_MISSING_FREE) {
            memory->earlier_frees += fault->count;
        }
    }
    memory->faults = rows;
    return true;
}

static bool publish_frames(struct summary *summary) {
    tracekit_memory *memory = summary->memory;
    advance_frames(summary, UINT64_MAX);
    memory->frames = summary->frame_rows;
    memory->frame_count = summary->frames.count;
    struct tk_histogram counts = {0}, bytes = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < memory->frame_count; i++)
        ok = tk_histogram_add(&counts, (double)memory->frames[i].allocations) &&
             tk_histogram_add(&bytes, (double)memory->frames[i].allocated_bytes);
    memory->allocations_per_frame = tk_histogram_summary(&counts);
    memory->bytes_per_frame = tk_histogram_summary(&bytes);
    tk_histogram_free(&counts);
    tk_histogram_free(&bytes);
    return ok;
}

static const tracekit_tree *publish_tree(struct summary *summary) {
    const tracekit_tree_shape shape = {.bottom_up = true, .fold_inlines = true, .max_depth = 4};
    const tracekit_tree *tree =
        tk_tree_build(summary->replay.selection, summary->replay.paths, &shape, "bytes");
    return tk_result_adopt_result(summary->memory, tree) ? tree : NULL;
}

static bool publish_callers(struct summary *summary) {
    struct tk_paths *paths = summary->replay.paths;
    if (paths->failed || !(summary->memory->allocated_by = publish_tree(summary)) ||
        !tk_extend(&summary->leaks, paths->nodes.count))
        return false;
    for (size_t i = 0; i < paths->nodes.count; i++)
        paths->nodes.items[i].cost = summary->leaks.items[i];
    summary->memory->leaked_by = publish_tree(summary);
    return summary->memory->leaked_by;
}

static bool summarize(struct summary *summary, const char *pool) {
    const struct tk_selection *selection = summary->replay.selection;
    tracekit_memory *memory = summary->memory;
    if (!tk_find_pool(selection, pool, &summary->replay.pool) ||
        !tk_selected_frames(selection, &summary->frames))
        return false;
    summary->frame_rows =
        tk_result_array(memory, summary->frames.count + 1, sizeof *summary->frame_rows);
    tk_selected_range(selection, &memory->begin_ns, &memory->end_ns);
    summary->next_step_time = memory->begin_ns;
    if (!summary->frame_rows || !tk_replay(&summary->replay))
        return false;
    advance_steps(summary, UINT64_MAX);
    memory->total.name = summary->replay.pool ? summary->replay.pool : "";
    for (size_t i = 0; i < summary->pools.count; i++)
        summary->pools.items[i].name = tk_row_name(&summary->replay.pools, i, TK_HEAP_POOL_NAME);
    for (size_t i = 0; i < summary->scopes.count; i++)
        summary->scopes.items[i].name = tk_row_name(&summary->scope_names, i, "(no scope)");
    return (memory->pools = publish_usages(memory, &summary->pools, &memory->pool_count)) &&
           (memory->scopes = publish_usages(memory, &summary->scopes, &memory->scope_count)) &&
           publish_faults(summary) && publish_frames(summary) &&
           (!summary->with_callers || publish_callers(summary));
}

const tracekit_memory *tracekit_get_memory(tracekit_profile *profile, const tracekit_query *query,
                                           const tracekit_memory_options *options,
                                           tracekit_error *error) {
    struct tk_selection selection;
    if (!tk_select(&selection, profile, query, error))
        return NULL;
    struct tk_paths paths = {0};
    struct summary summary = {
        .replay = {&selection, .end = selection.end, .paths = &paths, .path_parts = TK_PATH_STACK,
                   .heap.observer = {&summary, on_change, on_retire, on_fault, on_earlier_free}},
        .memory = tk_result_new(sizeof *summary.memory),
        .begin = selection.begin,
        .with_callers = options && options->with_callers};
    bool ok = summary.memory && summarize(&summary, options ? options->pool : NULL);
    tk_replay_free(&summary.replay);
    tk_paths_free(&paths);
    tk_array_free(&summary.pools);
    tk_array_free(&summary.scopes);
    tk_array_free(&summary.faults);
    tk_array_free(&summary.leaks);
    tk_name_rows_free(&summary.scope_names);
    tk_interner_free(&summary.fault_keys);
    return tk_answer(&selection, summary.memory, ok);
}
