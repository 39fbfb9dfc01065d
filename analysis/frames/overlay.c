#include "analysis/result.h"
#include "base/log.h"
#include "base/os.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <tracekit/analysis/overlay.h>
#include <unistd.h>

enum { DEFAULT_FRAMES = 120, DEFAULT_INTERVAL_NS = 200000000 };

/* A result, for the sake of its arena. Views are results too, and each has one owner at a time. */
struct tracekit_overlay {
    tracekit_profile *profile;
    tracekit_query query;
    uint64_t interval_ns;
    pid_t process;
    pthread_t thread;
    uint32_t stopping;            /* a futex */
    tracekit_overlay_view *ready; /* atomic: made, and not read yet */
    tracekit_overlay_view *shown;
};

static tracekit_overlay_view *make_view(const tracekit_overlay *overlay, uint64_t update) {
    tracekit_overlay_view *view = tk_result_new(sizeof *view);
    if (!view)
        return NULL;
    const tracekit_tree_options flat = {.shape = {.bottom_up = true, .max_depth = 1}};
    *view = (tracekit_overlay_view){
        update, tracekit_get_frame_times(overlay->profile, &overlay->query, NULL),
        tracekit_get_scopes(overlay->profile, &overlay->query,
                            &(tracekit_scope_options){.no_percentiles = true}, NULL),
        tracekit_get_tree(overlay->profile, &overlay->query, &flat, NULL)};
    const void *const parts[] = {view->frames, view->scopes, view->functions};
    bool whole = true;
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        whole &= tk_result_adopt_result(view, parts[i]) && parts[i];
    if (whole)
        return view;
    tracekit_release(view);
    return NULL;
}

static void *keep_up_to_date(void *argument) {
    tracekit_overlay *overlay = argument;
    pthread_setname_np(pthread_self(), "tracekit-view");
    for (uint64_t updates = 0; !__atomic_load_n(&overlay->stopping, __ATOMIC_RELAXED);) {
        tracekit_overlay_view *view = tracekit_profile_refresh(overlay->profile, NULL)
                                          ? make_view(overlay, updates + 1)
                                          : NULL;
        if (view) {
            updates++;
            /* Release: pairs with the reader's acquire, so that it sees a whole view. */
            tracekit_release(__atomic_exchange_n(&overlay->ready, view, __ATOMIC_RELEASE));
        }
        tk_futex_wait(&overlay->stopping, 0, overlay->interval_ns);
    }
    return NULL;
}

static bool start(tracekit_overlay *overlay, tracekit_profile *profile,
                  const tracekit_overlay_options *options) {
    *overlay = (tracekit_overlay){
        .profile = profile,
        .query.last_frames = options->frames ? options->frames : DEFAULT_FRAMES,
        .interval_ns = options->interval_ns ? options->interval_ns : DEFAULT_INTERVAL_NS,
        .process = getpid()};
    if (options->frame_set && !(overlay->query.frame_set = tk_arena_format(
                                    tk_result_arena(overlay), "%s", options->frame_set)))
        return false;
    return tk_spawn(&overlay->thread, keep_up_to_date, overlay);
}

tracekit_overlay *tracekit_overlay_open(tracekit_profile *profile,
                                        const tracekit_overlay_options *options,
                                        tracekit_error *error) {
    static const tracekit_overlay_options defaults;
    if (!profile) {
        tk_fail(error, "an overlay needs a profile; take one with tracekit_snapshot()");
        return NULL;
    }
    tracekit_overlay *overlay = tk_result_new(sizeof *overlay);
    if (overlay && start(overlay, profile, options ? options : &defaults))
        return overlay;
    tk_fail(error, "cannot start an overlay: %s", strerror(errno));
    tracekit_release(overlay);
    return NULL;
}

const tracekit_overlay_view *tracekit_overlay_read(tracekit_overlay *overlay) {
    tracekit_overlay_view *newer = __atomic_exchange_n(&overlay->ready, NULL, __ATOMIC_ACQUIRE);
    if (newer) {
        tracekit_release(overlay->shown);
        overlay->shown = newer;
    }
    return overlay->shown;
}

void tracekit_overlay_close(tracekit_overlay *overlay) {
    if (!overlay)
        return;
    /* A forked child has no such thread. */
    if (overlay->process == getpid()) {
        tk_futex_signal(&overlay->stopping);
        pthread_join(overlay->thread, NULL);
    }
    tracekit_release(overlay->ready);
    tracekit_release(overlay->shown);
    tracekit_release(overlay);
}
