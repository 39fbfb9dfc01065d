#include "analysis/profile.h"

#include "analysis/cache.h"
#include "analysis/digest.h"
#include "analysis/worker.h"
#include "base/log.h"
#include "base/text.h"

/* A nested hold skips the turnstile: the refresh that stands there is waiting for the outer one. */
static _Thread_local unsigned holds;

void tk_profile_hold(tracekit_profile *profile) {
    if (!holds++) {
        pthread_mutex_lock(&profile->turnstile);
        pthread_mutex_unlock(&profile->turnstile);
    }
    pthread_rwlock_rdlock(&profile->lock);
}

void tk_profile_let_go(tracekit_profile *profile) {
    pthread_rwlock_unlock(&profile->lock);
    holds--;
}

void tk_profile_share_hold(void) {
    holds++;
}

static void measure_new_chunks(tracekit_profile *profile) {
    const struct tk_store *store = profile->store;
    profile->names = store->dictionary.symbols.count + 1;
    for (size_t i = store->chunks.count; i-- > 0;) {
        const struct tk_store_chunk *chunk = &store->chunks.items[i];
        if (chunk->end < profile->settled_ns)
            break;
        profile->sections |= chunk->sections;
        if (chunk->earliest < chunk->begin)
            profile->lead_ns = TK_MAX(profile->lead_ns, chunk->begin - chunk->earliest);
        if (chunk->latest > chunk->end)
            profile->lag_ns = TK_MAX(profile->lag_ns, chunk->latest - chunk->end);
    }
    size_t settled = store->chunks.count;
    while (settled && store->chunks.items[settled - 1].provisional)
        settled--;
    profile->settled_ns = settled ? store->chunks.items[settled - 1].end : 0;
}

tracekit_profile *tracekit_profile_open(const char *path, tracekit_error *error) {
    if (!path) {
        tk_fail(error, "no profile was named; give the path of a .tracekit file");
        return NULL;
    }
    struct tk_store *store = tk_store_open(path, error);
    if (!store)
        return NULL;
    tracekit_profile *profile = malloc(sizeof *profile);
    if (!profile) {
        tk_fail(error, "cannot open %s: out of memory", path);
        tk_store_close(store);
        return NULL;
    }
    *profile = (tracekit_profile){.lock = PTHREAD_RWLOCK_INITIALIZER,
                                  .turnstile = PTHREAD_MUTEX_INITIALIZER,
                                  .store = store,
                                  .spare_lock = PTHREAD_MUTEX_INITIALIZER,
                                  .functions_lock = PTHREAD_MUTEX_INITIALIZER,
                                  .functions[true].fold_inlines = true,
                                  .digests.lock = PTHREAD_MUTEX_INITIALIZER};
    measure_new_chunks(profile);
    return profile;
}

bool tracekit_profile_refresh(tracekit_profile *profile, tracekit_error *error) {
    if (!profile)
        return tk_fail(error, "there is no profile to refresh");
    pthread_mutex_lock(&profile->turnstile);
    pthread_rwlock_wrlock(&profile->lock);
    pthread_mutex_unlock(&profile->turnstile);
    tk_cache_drop(profile, false);
    bool ok = tk_store_refresh(profile->store, error);
    profile->refreshes++;
    measure_new_chunks(profile);
    tk_digests_drop_unused(&profile->digests);
    pthread_rwlock_unlock(&profile->lock);
    return ok;
}

bool tracekit_profile_save(tracekit_profile *profile, const char *path, tracekit_error *error) {
    if (!profile || !path)
        return tk_fail(error, "saving needs a profile and a path");
    tk_profile_hold(profile);
    bool ok = tk_store_save(profile->store, path, error);
    tk_profile_let_go(profile);
    return ok;
}

void tracekit_profile_close(tracekit_profile *profile) {
    if (!profile)
        return;
    tk_cache_drop(profile, true);
    tk_digests_free(&profile->digests);
    tk_spare_scratch_free(profile);
    for (size_t i = 0; i < TK_LENGTH(profile->functions); i++)
        tk_labels_free(&profile->functions[i]);
    tk_interner_free(&profile->texts);
    tk_store_close(profile->store);
    free(profile);
}

const char *tk_profile_text(tracekit_profile *profile, const char *format, ...) {
    struct tk_buffer buffer = {0};
    va_list arguments;
    va_start(arguments, format);
    tk_put_format_list(&buffer, format, arguments);
    va_end(arguments);
    pthread_mutex_lock(&profile->spare_lock);
    const char *text = tk_intern_text(&profile->texts, tk_buffer_text(&buffer));
    pthread_mutex_unlock(&profile->spare_lock);
    bool ok = text && !buffer.failed;
    tk_array_free(&buffer);
    return ok ? text : "(out of memory)";
}
