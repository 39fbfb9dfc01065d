#include "sampler/stacks/names.h"

#include "base/os.h"
#include "runtime/emit.h"
#include "sampler/stacks/listed_names.h"
#include "sampler/stacks/modules.h"
#include "symbols/symbols.h"

/* An unloaded module is kept until its last frames have surely passed through the collector. */
enum { LINGER_NS = 1000 * 1000 * 1000, IDLE_NS = 500 * 1000 * 1000 };

static struct namer {
    pthread_mutex_t lock; /* for each module's `unnamed` */
    uint32_t bell, pins;
    bool ending;
    struct tk_name_list kernel, jit;
} namer = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool is_defined(const struct tk_module *module) {
    return __atomic_load_n(&module->defined, __ATOMIC_ACQUIRE);
}

void tk_names_wake(void) {
    tk_futex_signal(&namer.bell);
}

void tk_names_frames_seen(const uint64_t *frames, size_t count) {
    bool urgent = false;
    const struct tk_module_map *map = tk_modules_read_begin();
    pthread_mutex_lock(&namer.lock);
    for (size_t i = 0; i < count; i++) {
        uint64_t frame = frames[i] & ~TK_FRAME_GUESSED;
        struct tk_module *module = tk_module_by_id(map, tk_frame_module(frame));
        if (module && is_defined(module) && !tk_map_get(&module->seen, frame) &&
            tk_map_put(&module->seen, frame, 1) && tk_push(&module->unnamed, frame))
            urgent |= module->name_early;
    }
    pthread_mutex_unlock(&namer.lock);
    tk_modules_read_end();
    if (urgent)
        tk_names_wake();
}

static void pin(struct tk_module *module) {
    if (module->pinned)
        return;
    if (module->info.type == TK_MODULE_FILE)
        module->symbolizer = tk_symbolizer_open(module->info.path, module->info.build_id);
    /* With no build id, only the file's time shows that it is no longer the one that was loaded. */
    module->replaced =
        module->code.may_unload && !module->build_id[0] && !tk_module_file_unchanged(module);
    __atomic_store_n(&module->pinned, true, __ATOMIC_RELEASE);
    tk_futex_signal(&namer.pins);
}

/* False when it may yet be named: a JIT can run code before it lists it. */
static bool name_frame(const struct tk_module *module, uint64_t frame, bool last_chance) {
    static struct tk_definition definition;
    struct tk_symbol_level levels[TK_MAX_INLINE_DEPTH];
    struct tk_symbol symbol = {frame, 0, levels};
    uint64_t address = module->info.base + tk_frame_offset(frame);
    if (module->info.type != TK_MODULE_FILE) {
        bool is_kernel = module->info.type == TK_MODULE_KERNEL;
        const char *name = tk_name_list_find(is_kernel ? &namer.kernel : &namer.jit, address);
        if (!name && !is_kernel && !last_chance)
            return false;
        levels[0] = (struct tk_symbol_level){name, "", 0, 0};
        symbol.count = name != NULL;
    } else if (module->replaced) {
        symbol.count = 0; /* so that no reader trusts the path either */
    } else if (module->symbolizer) {
        symbol.count = tk_symbolizer_resolve(module->symbolizer, address, levels);
    } else {
        return true; /* a reader may find the file where we could not */
    }
    tk_emit(tk_encode_symbol(&definition, &symbol));
    return true;
}

static int by_value(const void *a, const void *b) {
    return TK_COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void name_frames(struct tk_module *module, bool last_chance) {
    pthread_mutex_lock(&namer.lock);
    __typeof__(module->unnamed) frames = module->unnamed;
    module->unnamed = (__typeof__(frames)){0};
    pthread_mutex_unlock(&namer.lock);
    if (!frames.count)
        return;
    pin(module);
    if (module->info.type == TK_MODULE_KERNEL)
        tk_name_list_read_kernel(&namer.kernel);
    else if (module->info.type == TK_MODULE_ANONYMOUS)
        tk_name_list_read_jit(&namer.jit);
    tk_sort(&frames, by_value);
    TK_EACH (frame, &frames) {
        if (name_frame(module, *frame, last_chance))
            continue;
        pthread_mutex_lock(&namer.lock);
        (void)tk_push(&module->unnamed, *frame);
        pthread_mutex_unlock(&namer.lock);
    }
    tk_array_free(&frames);
}

static bool is_done_with(const struct tk_module *module, uint64_t now) {
    uint64_t gone_at = __atomic_load_n(&module->gone_at, __ATOMIC_RELAXED);
    return gone_at && now > gone_at + LINGER_NS;
}

/* This lets a flight recorder forget the module. */
static void mark_unloaded(const struct tk_module *module) {
    struct tk_definition definition;
    struct tk_module_info info = module->info;
    info.unloaded = true;
    tk_emit(tk_encode_module(&definition, &info));
}

static void do_round(bool ending) {
    TK_ARRAY(struct tk_module *) modules = {0};
    const struct tk_module_map *map = tk_modules_read_begin();
    for (size_t i = 0; i < map->count; i++)
        if (is_defined(map->all[i]) && !map->all[i]->released)
            (void)tk_push(&modules, map->all[i]);
    tk_modules_read_end();

    TK_EACH (module, &modules)
        if ((*module)->name_early && !ending)
            pin(*module);
    uint64_t now = tk_monotonic_ns();
    TK_EACH (each, &modules) {
        struct tk_module *module = *each;
        bool done = ending || is_done_with(module, now);
        if (done || module->name_early)
            name_frames(module, done);
        if (!done)
            continue;
        if (module->symbolizer)
            tk_symbolizer_close(module->symbolizer);
        if (!ending)
            mark_unloaded(module);
        __atomic_store_n(&module->released, true, __ATOMIC_RELEASE);
    }
    tk_array_free(&modules);
}

void tk_names_run(void) {
    for (;;) {
        uint32_t seen = __atomic_load_n(&namer.bell, __ATOMIC_ACQUIRE);
        bool ending = __atomic_load_n(&namer.ending, __ATOMIC_ACQUIRE);
        do_round(ending);
        if (ending)
            break;
        tk_futex_wait(&namer.bell, seen, IDLE_NS);
    }
    tk_name_list_free(&namer.kernel);
    tk_name_list_free(&namer.jit);
}

void tk_names_end(void) {
    __atomic_store_n(&namer.ending, true, __ATOMIC_RELEASE);
    tk_names_wake();
}

void tk_names_reset(void) {
    namer.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    namer.ending = false;
    namer.kernel = namer.jit = (struct tk_name_list){0};
}

static bool plugins_pinned(void) {
    bool pinned = true;
    const struct tk_module_map *map = tk_modules_read_begin();
    for (size_t i = 0; i < map->count && pinned; i++)
        pinned = !is_defined(map->all[i]) || !map->all[i]->name_early ||
                 map->all[i]->info.type != TK_MODULE_FILE ||
                 __atomic_load_n(&map->all[i]->pinned, __ATOMIC_ACQUIRE);
    tk_modules_read_end();
    return pinned;
}

void tk_names_await_plugins(uint64_t deadline) {
    for (;;) {
        uint32_t seen = __atomic_load_n(&namer.pins, __ATOMIC_ACQUIRE);
        uint64_t now = tk_monotonic_ns();
        if (now >= deadline || plugins_pinned())
            return;
        tk_futex_wait(&namer.pins, seen, deadline - now);
    }
}
