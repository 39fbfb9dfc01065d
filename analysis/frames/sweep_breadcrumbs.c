/* The sweep over GPU queues. A breadcrumb counts in the frames during which it ran. */
#include "analysis/frames/sweep.h"
#include "analysis/gpu/sweep.h"

enum { SHARES_IN_A_BATCH = 4096 };

struct breadcrumb_sweep {
    const struct tk_selection *selection;
    const struct tk_frame_sweep *sweep;
    struct tk_ledger *ledger;
    struct tk_gpu_queues queues;
    TK_ARRAY(uint32_t) *open; /* for each queue, the keys of its open breadcrumbs */
    struct tk_splitter splitter;
    size_t waiting; /* shares that the last batch left */
};

/* Adds up the shares of the frames that no later breadcrumb can touch. */
static bool add_up_before(struct breadcrumb_sweep *gpu, size_t frame) {
    if (!tk_sort_shares(&gpu->splitter))
        return false;
    struct tk_share *shares = gpu->splitter.shares.items;
    size_t ready = 0;
    while (ready < gpu->splitter.shares.count && shares[ready].frame < frame)
        ready++;
    if (!tk_ledger_add(gpu->ledger, shares, ready))
        return false;
    gpu->waiting = gpu->splitter.shares.count -= ready;
    if (ready)
        memmove(shares, shares + ready, gpu->waiting * sizeof *shares);
    return true;
}

static void key_piece(struct breadcrumb_sweep *gpu, const struct tk_gpu_item *item,
                      struct tk_piece *piece) {
    const char *name = tk_site_name(gpu->selection, item->site);
    __typeof__(gpu->open) open = &gpu->open[item->queue];
    open->count = TK_MIN(open->count, item->depth);
    piece->parent = open->count ? tk_last(open) : 0;
    struct tk_paths *paths = gpu->sweep->paths;
    if (paths) {
        if (!piece->parent)
            piece->parent = tk_path_step(paths, 0, TK_STEP_TEXT,
                                         (uintptr_t)gpu->queues.items[item->queue].name);
        piece->key = tk_path_step(paths, piece->parent, TK_STEP_TEXT, (uintptr_t)name);
    } else {
        piece->key = tk_subject_key(gpu->sweep->subjects, TRACEKIT_SUBJECT_GPU, name);
        TK_EACH (outer, open)
            piece->total &= *outer != piece->key;
    }
    gpu->splitter.failed |= !tk_push(open, piece->key);
}

static bool split_breadcrumb(void *context, const struct tk_gpu_item *item) {
    struct breadcrumb_sweep *gpu = context;
    struct tk_piece piece = {.begin = item->begin,
                             .end = item->end,
                             .call = item->end - (item->end > item->begin),
                             .total = 1,
                             .self = 1};
    key_piece(gpu, item, &piece);
    if (tk_split(&gpu->splitter, &piece) && gpu->sweep->per_call && piece.key &&
        !tk_histogram_add(&gpu->sweep->subjects->all.items[piece.key].per_call,
                          (double)(item->end - item->begin)))
        return false;
    return gpu->splitter.shares.count < 2 * gpu->waiting + SHARES_IN_A_BATCH ||
           add_up_before(gpu, gpu->splitter.frame);
}

bool tk_sweep_breadcrumbs(const struct tk_selection *selection, const struct tk_frame_sweep *sweep,
                          struct tk_ledger *ledger) {
    struct breadcrumb_sweep gpu = {
        .selection = selection, .sweep = sweep, .ledger = ledger, .splitter.frames = sweep->frames};
    struct tk_gpu_sweep items = {.queues = &gpu.queues,
                                 .kinds = TK_GPU_KIND_BIT(TK_GPU_ITEM_BREADCRUMB),
                                 .context = &gpu,
                                 .visit = split_breadcrumb};
    bool ok = tk_gpu_list_queues(selection, &gpu.queues);
    if (ok && gpu.queues.count) {
        gpu.open = calloc(gpu.queues.count, sizeof *gpu.open);
        ok = gpu.open && tk_gpu_sweep(selection, &items) && add_up_before(&gpu, SIZE_MAX);
    }
    for (size_t i = 0; gpu.open && i < gpu.queues.count; i++)
        tk_array_free(&gpu.open[i]);
    free(gpu.open);
    tk_array_free(&gpu.queues);
    tk_splitter_free(&gpu.splitter);
    return ok;
}
