#include "sampler/stacks/modules.h"

#include "base/os.h"
#include "runtime/emit.h"
#include "runtime/sanitizers.h"
#include "sampler/handler/space.h"
#include "sampler/stacks/loaded.h"
#include "sampler/stacks/names.h"

#include <unistd.h>
#include <urcu/urcu-bp.h>

pthread_mutex_t tk_loader_use = PTHREAD_MUTEX_INITIALIZER;

static struct registry {
    struct tk_loaded loaded;
    TK_ARRAY(struct tk_module *) modules;
    uint64_t last_unload; /* when one was last noticed */
    bool unpublished;
} registry;
static uint32_t next_id = TK_FIRST_FILE_MODULE;

const struct tk_module_map *tk_modules_read_begin(void) {
    static const struct tk_module_map empty;
    urcu_bp_read_lock();
    const struct tk_code_map *map = __atomic_load_n(&tk_shared_code.map, __ATOMIC_ACQUIRE);
    return map ? (const struct tk_module_map *)map : &empty;
}

void tk_modules_read_end(void) {
    urcu_bp_read_unlock();
    tk_order_release(&tk_shared_code.map);
}

static int by_id(const void *a, const void *b) {
    return TK_COMPARE((*(struct tk_module *const *)a)->info.id,
                      (*(struct tk_module *const *)b)->info.id);
}

static int by_address(const void *a, const void *b) {
    return TK_COMPARE((*(struct tk_code *const *)a)->start, (*(struct tk_code *const *)b)->start);
}

struct tk_module *tk_module_by_id(const struct tk_module_map *map, uint32_t id) {
    size_t low = 0, high = map->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (map->all[middle]->info.id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low < map->count && map->all[low]->info.id == id ? map->all[low] : NULL;
}

struct tk_module *tk_module_at(uint64_t address) {
    return (struct tk_module *)tk_code_at(tk_shared_code.map, address);
}

static size_t block_count(const struct tk_code *code) {
    return ((code->end - code->start) >> TK_BLOCK_BITS) + 1;
}

static void free_module(struct tk_module *module) {
    for (size_t i = 0; module->code.blocks && i < block_count(&module->code); i++)
        free(module->code.blocks[i]);
    free((void *)module->code.blocks);
    tk_unwind_info_free(&module->unwind);
    tk_map_free(&module->seen);
    tk_array_free(&module->unnamed);
    free((void *)module->info.path);
    free(module);
}

static void replace_map(struct tk_module_map *map) {
    struct tk_code_map *old =
        __atomic_exchange_n(&tk_shared_code.map, map ? &map->code : NULL, __ATOMIC_SEQ_CST);
    if (!old)
        return;
    urcu_bp_synchronize_rcu();
    tk_order_acquire(&tk_shared_code.map);
    for (struct tk_space *space = __atomic_load_n(&tk_spaces, __ATOMIC_SEQ_CST); space;
         space = space->next)
        while (__atomic_load_n(&space->for_handler.reading, __ATOMIC_SEQ_CST) ||
               __atomic_load_n(&space->for_calls.reading, __ATOMIC_SEQ_CST))
            usleep(50);
    free(old);
}

static bool is_finished(const struct tk_module *module) {
    return module->gone_at &&
           (!module->defined || __atomic_load_n(&module->released, __ATOMIC_ACQUIRE));
}

/* Publishes the registry, and frees the modules that no one needs any more. */
static void publish(void) {
    size_t count = registry.modules.count, kept = 0;
    struct tk_module_map *map = calloc(1, sizeof *map + 2 * count * sizeof(void *));
    registry.unpublished = !map;
    if (!map)
        return;
    map->all = (struct tk_module **)(map + 1);
    map->code.loaded = (struct tk_code **)(map->all + count);
    struct tk_module **modules = registry.modules.items;
    for (size_t i = 0; i < count; i++) {
        struct tk_module *module = modules[i];
        if (is_finished(module))
            continue;
        modules[i] = modules[kept];
        map->all[map->count++] = modules[kept++] = module;
        if (!module->gone_at && module->code.end)
            map->code.loaded[map->code.count++] = &module->code;
    }
    qsort((void *)map->all, map->count, sizeof *map->all, by_id);
    qsort((void *)map->code.loaded, map->code.count, sizeof *map->code.loaded, by_address);
    replace_map(map);
    while (registry.modules.count > kept)
        free_module(modules[--registry.modules.count]);
}

static bool same_time(struct timespec a, struct timespec b) {
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

static struct timespec modified_at(const struct tk_module *module) {
    struct stat status;
    return stat(module->info.path, &status) == 0 ? status.st_ctim : (struct timespec){0};
}

bool tk_module_file_unchanged(const struct tk_module *module) {
    return same_time(module->modified, modified_at(module));
}

static bool is_same(const struct tk_module *known, const struct tk_module *found, bool unloads) {
    if (!known || known->code.start != found->code.start || known->code.end != found->code.end ||
        known->code.header_hash != found->code.header_hash ||
        strcmp(known->build_id, found->build_id) != 0)
        return false;
    return known->build_id[0] || !known->code.may_unload || !unloads ||
           same_time(known->modified, modified_at(found));
}

static void add(struct tk_module *module) {
    module->info.id = next_id;
    module->code.frame_shift = tk_frame(next_id, 0) - module->info.load_bias - module->info.base;
    module->code.since = registry.last_unload;
    module->code.blocks =
        (struct tk_rule_block **)calloc(block_count(&module->code), sizeof(void *));
    if (!module->build_id[0])
        module->modified = modified_at(module);
    if (next_id < TK_MAX_MODULES && module->code.blocks && tk_push(&registry.modules, module))
        next_id++;
    else
        free_module(module);
}

/* True if a module has gone whose successor no stamp can tell from it. */
static bool merge_listing(uint64_t unloads) {
    uint64_t now = tk_monotonic_ns();
    size_t known_count = registry.modules.count;
    struct tk_map present = {0};
    registry.last_unload = unloads ? now : registry.last_unload;
    TK_EACH (found, &registry.loaded.modules) {
        struct tk_module *known = tk_module_at((*found)->code.start);
        if (is_same(known, *found, unloads) && tk_map_put(&present, known->info.id, 1)) {
            /* In two unloads it may have left, lent its address to another, and come back. */
            known->code.since = unloads > 1 ? now : known->code.since;
            free_module(*found);
        } else {
            add(*found);
        }
    }
    bool unstamped = false;
    for (size_t i = 0; i < known_count; i++) {
        struct tk_module *module = registry.modules.items[i];
        if (module->code.end && !module->gone_at && !tk_map_get(&present, module->info.id)) {
            __atomic_store_n(&module->gone_at, now, __ATOMIC_RELAXED);
            unstamped |= !module->build_id[0];
        }
    }
    tk_map_free(&present);
    return unstamped;
}

void tk_modules_refresh(void) {
    unsigned long long unloads = registry.loaded.unloads;
    bool changed = tk_loaded_list(&registry.loaded);
    bool stale = changed && merge_listing(registry.loaded.unloads - unloads);
    TK_EACH (module, &registry.modules)
        changed |= is_finished(*module);
    if (changed || registry.unpublished)
        publish();
    if (stale)
        __atomic_add_fetch(&tk_shared_code.generation, 1, __ATOMIC_RELEASE);
}

static void define(struct tk_module *module) {
    struct tk_definition definition;
    tk_emit(tk_encode_module(&definition, &module->info));
    __atomic_store_n(&module->defined, true, __ATOMIC_RELEASE);
}

static bool is_packaged(const char *path) {
    return strncmp(path, "/usr/lib", strlen("/usr/lib")) == 0 ||
           strncmp(path, "/lib", strlen("/lib")) == 0;
}

bool tk_module_prepare(struct tk_module *module, uint64_t address) {
    struct tk_code *code = &module->code;
    if (!module->defined) {
        tk_module_find_path(module);
        tk_unwind_info_load(&module->unwind);
        /* It may have been unloaded under the copy. */
        if (code->may_unload && tk_header_hash(code->stamp.image) != code->header_hash)
            tk_unwind_info_free(&module->unwind);
        module->name_early = code->may_unload && !is_packaged(module->info.path);
        define(module);
        if (module->name_early)
            tk_names_wake();
    }
    size_t index = (address - code->start) >> TK_BLOCK_BITS;
    if (!code->blocks[index])
        __atomic_store_n(&code->blocks[index],
                         tk_rules_build(&module->unwind, code->start + (index << TK_BLOCK_BITS)),
                         __ATOMIC_RELEASE);
    return code->blocks[index];
}

static void define_unmapped(struct tk_module_info info) {
    struct tk_module *module = calloc(1, sizeof *module);
    info.size = UINT64_C(1) << TK_FRAME_OFFSET_BITS;
    info.build_id = "";
    info.path = module ? strdup(info.path) : NULL;
    if (!info.path || !tk_push(&registry.modules, module)) {
        free((void *)info.path);
        free(module);
        return;
    }
    module->info = info;
    module->name_early = true;
    define(module);
    publish();
}

bool tk_modules_define_anonymous(uint64_t address) {
    uint32_t stretch = (uint32_t)(address >> TK_FRAME_OFFSET_BITS);
    if (stretch >= TK_ANONYMOUS_MODULES || tk_shared_code.anonymous_defined[stretch])
        return false;
    define_unmapped((struct tk_module_info){.id = TK_FIRST_ANONYMOUS_MODULE + stretch,
                                            .type = TK_MODULE_ANONYMOUS,
                                            .base = address - tk_frame_offset(address),
                                            .path = "[anonymous]"});
    __atomic_store_n(&tk_shared_code.anonymous_defined[stretch], true, __ATOMIC_RELEASE);
    return true;
}

void tk_modules_define_kernel(void) {
    const struct tk_module_map *map = (const struct tk_module_map *)tk_shared_code.map;
    if (!map || !tk_module_by_id(map, TK_KERNEL_MODULE))
        define_unmapped((struct tk_module_info){.id = TK_KERNEL_MODULE,
                                                .type = TK_MODULE_KERNEL,
                                                .base = TK_KERNEL_BASE,
                                                .path = "[kernel]"});
}

static void forget_all(void) {
    registry = (struct registry){0};
    for (size_t i = 0; i < TK_ANONYMOUS_MODULES; i++)
        __atomic_store_n(&tk_shared_code.anonymous_defined[i], false, __ATOMIC_RELAXED);
    __atomic_add_fetch(&tk_shared_code.generation, 1, __ATOMIC_RELEASE);
}

void tk_modules_free(void) {
    replace_map(NULL);
    TK_EACH (module, &registry.modules)
        free_module(*module);
    tk_array_free(&registry.modules);
    tk_array_free(&registry.loaded.modules);
    forget_all();
}

void tk_modules_abandon(void) {
    tk_shared_code.map = NULL;
    tk_loader_use = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    forget_all();
}
