#include "runtime/gpu/names.h"

#include "base/interner.h"

#include <string.h>

enum { RECENT = 4096, LONGEST_NAME = 1024 };

struct tk_gpu_site *tk_gpu_sites[TK_GPU_MAX_SITES];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct tk_interner keys; /* an id is an index into the table */
static struct tk_arena arena;
/* Finds names that are made at run time without the lock. */
static struct tk_gpu_site *recent[RECENT];

#define OVERFLOW_NAME "(too many GPU breadcrumb names)"
static struct tk_gpu_site overflow = {
    .place = {&overflow.slot, OVERFLOW_NAME, "", "", "", 0, 0, 0},
    .format = {.text = OVERFLOW_NAME, .size = sizeof OVERFLOW_NAME - 1}};

static void lock_sites(void) {
    pthread_mutex_lock(&lock);
}

static void unlock_sites(void) {
    pthread_mutex_unlock(&lock);
}

static void guard_forks(void) {
    pthread_atfork(lock_sites, unlock_sites, unlock_sites);
}

static struct tk_gpu_site *make_site(const tracekit_place *place, const char *text, size_t size) {
    struct tk_gpu_site *site = tk_arena_alloc(&arena, sizeof *site);
    const char *name = tk_arena_copy(&arena, text, size);
    const char *function = tk_arena_copy(&arena, place->function, strlen(place->function));
    const char *file = tk_arena_copy(&arena, place->file, strlen(place->file));
    if (!site || !name || !function || !file)
        return NULL;
    site->origin = place->slot;
    site->place = (tracekit_place){&site->slot, name, function, file, "", place->line, 0, 0};
    tk_gpu_parse_format(&site->format, name);
    return site;
}

static struct tk_gpu_site *add_site(const tracekit_place *place, const char *text, size_t size) {
    struct {
        uint64_t origin, line;
        char text[LONGEST_NAME];
    } key;
    key.origin = (uintptr_t)place->slot;
    key.line = place->line;
    memcpy(key.text, text, size);
    uint32_t id = keys.entries.count + 1 < TK_GPU_MAX_SITES
                      ? tk_intern(&keys, &key, sizeof key - sizeof key.text + size)
                      : 0;
    if (!id || (!tk_gpu_sites[id] && !(tk_gpu_sites[id] = make_site(place, text, size))))
        return &overflow;
    if (!place->copied)
        __atomic_store_n(place->slot, id, __ATOMIC_RELEASE);
    return tk_gpu_sites[id];
}

struct tk_gpu_site *tk_gpu_find_site(const tracekit_place *place, const char *text) {
    text = text ? text : "(null)";
    size_t size = strnlen(text, LONGEST_NAME);
    struct tk_gpu_site **cached = &recent[tk_hash(text, size, (uintptr_t)place->slot) % RECENT];
    struct tk_gpu_site *site = __atomic_load_n(cached, __ATOMIC_ACQUIRE);
    if (place->copied && site && site->origin == place->slot && site->format.size == size &&
        memcmp(site->format.text, text, size) == 0)
        return site;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    tk_busy_begin();
    pthread_once(&once, guard_forks);
    lock_sites();
    site = add_site(place, text, size);
    unlock_sites();
    tk_busy_end();
    __atomic_store_n(cached, site, __ATOMIC_RELEASE);
    return site;
}

void tracekit_gpu_set_name(tracekit_gpu_name *name, const tracekit_place *place) {
    tk_gpu_fill_name(name, place, place->name, NULL);
    name->when_ = tk_ticks();
}

void tracekit_gpu_set_name_format(tracekit_gpu_name *name, const tracekit_place *place,
                                  const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    tk_gpu_fill_name(name, place, format, &arguments);
    va_end(arguments);
    name->when_ = tk_ticks();
}
