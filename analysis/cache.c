#include "analysis/cache.h"

#include "analysis/profile.h"

struct tk_cache_entry {
    struct tk_cache_entry *next;
    uintptr_t owner; /* a keeper, or a function that builds */
    uint64_t variant;
    const struct tk_keeper *keeper;
    void (*release)(void *state);
    pthread_mutex_t lock; /* held while it is built */
    void *state;
    uint64_t refreshes; /* the profile's, when it was last brought up to date */
};

/* Returns it locked. */
static struct tk_cache_entry *find_or_add(tracekit_profile *profile, struct tk_cache_entry wanted) {
    pthread_mutex_lock(&profile->spare_lock);
    struct tk_cache_entry *entry = profile->cache;
    while (entry && (entry->owner != wanted.owner || entry->variant != wanted.variant))
        entry = entry->next;
    if (!entry && (entry = malloc(sizeof *entry))) {
        *entry = wanted;
        entry->next = profile->cache;
        pthread_mutex_init(&entry->lock, NULL);
        profile->cache = entry;
    }
    pthread_mutex_unlock(&profile->spare_lock);
    if (entry)
        pthread_mutex_lock(&entry->lock);
    return entry;
}

static const void *unlock(struct tk_cache_entry *entry) {
    const void *state = entry->state;
    pthread_mutex_unlock(&entry->lock);
    return state;
}

static void empty(struct tk_cache_entry *entry) {
    if (entry->state && entry->keeper)
        entry->keeper->clear(entry->state);
    if (entry->state)
        entry->release(entry->state);
    entry->state = NULL;
}

const void *tk_cached(const struct tk_selection *selection,
                      void *(*build)(const struct tk_selection *everything, uint64_t variant),
                      void (*release)(void *state), uint64_t variant) {
    struct tk_cache_entry *entry = find_or_add(
        selection->profile,
        (struct tk_cache_entry){.owner = (uintptr_t)build, .variant = variant, .release = release});
    if (!entry)
        return NULL;
    struct tk_selection everything = tk_select_everything(selection);
    if (!entry->state)
        entry->state = build(&everything, variant);
    return unlock(entry);
}

const void *tk_kept(const struct tk_selection *selection, const struct tk_keeper *keeper) {
    struct tk_cache_entry *entry = find_or_add(
        selection->profile,
        (struct tk_cache_entry){.owner = (uintptr_t)keeper, .keeper = keeper, .release = free});
    if (!entry)
        return NULL;
    if (!entry->state || entry->refreshes != selection->profile->refreshes) {
        struct tk_selection everything = tk_select_everything(selection);
        entry->refreshes = selection->profile->refreshes;
        entry->state = entry->state ? entry->state : calloc(1, keeper->size);
        if (entry->state && !keeper->update(&everything, entry->state))
            empty(entry);
    }
    return unlock(entry);
}

void tk_cache_drop(tracekit_profile *profile, bool all) {
    for (struct tk_cache_entry **link = &profile->cache, *entry; (entry = *link);) {
        if (entry->keeper && !all) {
            link = &entry->next;
            continue;
        }
        *link = entry->next;
        empty(entry);
        free(entry);
    }
}
