#include "runtime/gpu/names.h"

#include "base/interner.h"

#include <string.h>

enum { MAX_SITES = 1 << 16, RECENT = 4096, LONGEST_NAME = 1024 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct tk_interner keys;
static TK_ARRAY(struct tk_gpu_site *) sites; /* by the key's id */
static struct tk_arena arena;
/* Finds names that are made at run time without the lock. */
static struct tk_gpu_site *recent[RECENT];

#define OVERFLOW_NAME "(too many GPU breadcrumb names)"
static struct tk_gpu_site overflow = {
    .function = "",
    .file = "",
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

static struct tk_gpu_site *copy_site(const struct tk_gpu_site *wanted) {
    struct tk_gpu_site *site = tk_arena_copy(&arena, wanted, sizeof *site);
    const char *text = tk_arena_copy(&arena, wanted->format.text, wanted->format.size);
    if (!site || !text)
        return NULL;
    site->function = tk_arena_copy(&arena, wanted->function, strlen(wanted->function));
    site->file = tk_arena_copy(&arena, wanted->file, strlen(wanted->file));
    tk_gpu_parse_format(&site->format, text);
    return site->function && site->file ? site : NULL;
}

static struct tk_gpu_site *add_site(const struct tk_gpu_site *wanted) {
    struct {
        uint64_t origin, line;
        char text[LONGEST_NAME];
    } key;
    key.origin = (uintptr_t)wanted->origin;
    key.line = wanted->line;
    memcpy(key.text, wanted->format.text, wanted->format.size);
    size_t size = sizeof key - sizeof key.text + wanted->format.size;
    uint32_t id = keys.entries.count < MAX_SITES ? tk_intern(&keys, &key, size) : 0;
    if (!id || !tk_extend(&sites, id + 1))
        return &overflow;
    if (!sites.items[id])
        sites.items[id] = copy_site(wanted);
    return sites.items[id] ? sites.items[id] : &overflow;
}

void *tracekit_gpu_find_site(tracekit_slot *slot, int literal, const char *text,
                             const char *function, const char *file, uint32_t line) {
    text = text ? text : "(null)";
    uint16_t size = (uint16_t)strnlen(text, LONGEST_NAME);
    struct tk_gpu_site **cached = &recent[tk_hash(text, size, (uintptr_t)slot) % RECENT];
    struct tk_gpu_site *site = __atomic_load_n(cached, __ATOMIC_ACQUIRE);
    if (!literal && site && site->origin == slot && site->format.size == size &&
        memcmp(site->format.text, text, size) == 0)
        return site;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    tk_busy_begin();
    pthread_once(&once, guard_forks);
    lock_sites();
    site = add_site(
        &(struct tk_gpu_site){0, slot, function, file, line, {.text = text, .size = size}});
    unlock_sites();
    tk_busy_end();
    if (literal)
        __atomic_store_n(slot, (uintptr_t)site, __ATOMIC_RELEASE);
    else
        __atomic_store_n(cached, site, __ATOMIC_RELEASE);
    return site;
}

void tracekit_gpu_set_name(tracekit_gpu_name *name, void *site) {
    name->site_ = site;
    name->size_ = 0;
    name->thread_ = tk_thread_id();
    name->when_ = tk_ticks();
}

void tracekit_gpu_set_name_format(tracekit_gpu_name *name, void *site, ...) {
    va_list arguments;
    va_start(arguments, site);
    tracekit_gpu_set_name(name, site);
    name->size_ = tk_gpu_store_arguments(name, site, arguments);
    va_end(arguments);
}
