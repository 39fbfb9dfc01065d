/* C++'s operators new and delete, under their mangled names, so that a C program is not made to
 * load a C++ library. Exceptions pass through these functions, which therefore hold nothing that
 * needs undoing.
 *
 * The C++ library's operators call malloc, whose hook records the block. Those of an allocator such
 * as jemalloc do not, so then these hooks record it. */
#include "preload/hooks.h"

#include <dlfcn.h>
#include <stdlib.h>

/* Every operator takes at most three words, and ignores registers that it has no use for. */
typedef void *operator_function(uintptr_t, uintptr_t, uintptr_t);

enum { ALIGNED = 1, NOTHROW = 2, ARRAY = 4 };

/* Each array form follows its single form. */
#define NEW_OPERATORS(X)                                     \
    X(_Znwm, 0)                                              \
    X(_Znam, ARRAY)                                          \
    X(_ZnwmRKSt9nothrow_t, NOTHROW)                          \
    X(_ZnamRKSt9nothrow_t, NOTHROW | ARRAY)                  \
    X(_ZnwmSt11align_val_t, ALIGNED)                         \
    X(_ZnamSt11align_val_t, ALIGNED | ARRAY)                 \
    X(_ZnwmSt11align_val_tRKSt9nothrow_t, ALIGNED | NOTHROW) \
    X(_ZnamSt11align_val_tRKSt9nothrow_t, ALIGNED | NOTHROW | ARRAY)

#define DELETE_OPERATORS(X)                   \
    X(_ZdlPv, 0)                              \
    X(_ZdaPv, 0)                              \
    X(_ZdlPvm, 0)                             \
    X(_ZdaPvm, 0)                             \
    X(_ZdlPvRKSt9nothrow_t, 0)                \
    X(_ZdaPvRKSt9nothrow_t, 0)                \
    X(_ZdlPvSt11align_val_t, 0)               \
    X(_ZdaPvSt11align_val_t, 0)               \
    X(_ZdlPvmSt11align_val_t, 0)              \
    X(_ZdaPvmSt11align_val_t, 0)              \
    X(_ZdlPvSt11align_val_tRKSt9nothrow_t, 0) \
    X(_ZdaPvSt11align_val_tRKSt9nothrow_t, 0)

#define INDEX(symbol, form) INDEX##symbol,
enum { NEW_OPERATORS(INDEX) DELETE_OPERATORS(INDEX) OPERATOR_COUNT };

#define ENTRY(symbol, form) {#symbol, NULL, form, false},
static struct cxx_operator {
    const char *symbol;
    operator_function *next; /* NULL in a C program, whose plugins may still be C++ */
    unsigned form;
    bool bypasses_malloc;
} operators[] = {NEW_OPERATORS(ENTRY) DELETE_OPERATORS(ENTRY)};

static bool found;

static bool in_one_module(void *first, void *second) {
    Dl_info a, b;
    return dladdr(first, &a) && dladdr(second, &b) && a.dli_fbase == b.dli_fbase;
}

/* It runs before the program has threads. */
void tk_find_operators(void) {
    if (found || !tk_allocator_ready())
        return;
    found = true;
    tk_hook.depth++;
    for (struct cxx_operator *entry = operators; entry < operators + OPERATOR_COUNT; entry++) {
        void *next = dlsym(RTLD_NEXT, entry->symbol);
        entry->next = (operator_function *)next;
        entry->bypasses_malloc = next && in_one_module(next, (void *)tk_next.malloc);
    }
    /* A look-up that succeeds frees the message that a failed one left for dlerror. */
    (void)dlsym(RTLD_NEXT, "malloc");
    tk_hook.depth--;
}

/* The operator that a plugin would have used. After a tail call, the caller is not the plugin. */
static operator_function *find_plugins_own(const char *symbol, const void *caller) {
    Dl_info module;
    const char *const files[] = {dladdr(caller, &module) ? module.dli_fname : NULL,
                                 "libstdc++.so.6", "libc++.so.1"};
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        void *library = files[i] ? dlopen(files[i], RTLD_LAZY | RTLD_NOLOAD) : NULL;
        void *own = library ? dlsym(library, symbol) : NULL;
        if (library)
            dlclose(library);
        if (own && !in_one_module(own, &found))
            return (operator_function *)own;
    }
    return NULL;
}

/* For a C++ plugin in a C program. When memory is short, the plugin's own C++ library is asked,
 * since only it can run the new-handler and throw. Its array form would only come back here. */
static void *new_from_malloc(const struct cxx_operator *entry, size_t size, uintptr_t second,
                             uintptr_t third, const void *caller) {
    void *block = NULL;
    if (!(entry->form & ALIGNED))
        block = malloc(size ? size : 1);
    else if (posix_memalign(&block, second < sizeof block ? sizeof block : second, size ? size : 1))
        block = NULL;
    if (block)
        return block;
    operator_function *own = find_plugins_own(entry[entry->form & ARRAY ? -1 : 0].symbol, caller);
    if (!own && !(entry->form & NOTHROW))
        abort();
    return own ? own(size, second, third) : NULL;
}

static inline void *call_new(const struct cxx_operator *entry, size_t size, uintptr_t second,
                             uintptr_t third, const void *caller) {
    if (!found)
        tk_find_operators();
    /* One operator often calls another; the outermost has the program's frame. */
    if (!tk_hook.new_caller && !tk_hook.depth)
        tk_hook.new_caller = caller;
    tk_hook.newest = NULL;
    void *block = entry->next ? entry->next(size, second, third)
                              : new_from_malloc(entry, size, second, third, caller);
    if (entry->bypasses_malloc && block != tk_hook.newest) {
        tk_hook.depth++;
        tk_note_alloc(block, size, caller);
        tk_hook.depth--;
    }
    if (!tk_hook.depth)
        tk_hook.new_caller = NULL;
    return block;
}

static inline void call_delete(const struct cxx_operator *entry, void *block, uintptr_t second,
                               uintptr_t third, const void *caller) {
    if (!found)
        tk_find_operators();
    if (!entry->next) {
        free(block);
    } else if (!entry->bypasses_malloc) {
        entry->next((uintptr_t)block, second, third);
    } else {
        tk_hook.depth++;
        tk_note_free(block, caller);
        entry->next((uintptr_t)block, second, third);
        tk_hook.depth--;
    }
}

#define DEFINE_NEW(symbol, form)                                                         \
    EXPORTED __typeof__(void *) symbol(size_t size, uintptr_t second, uintptr_t third) { \
        return call_new(&operators[INDEX##symbol], size, second, third, CALLER);         \
    }
#define DEFINE_DELETE(symbol, form)                                           \
    EXPORTED void symbol(void *block, uintptr_t second, uintptr_t third) {    \
        call_delete(&operators[INDEX##symbol], block, second, third, CALLER); \
    }

NEW_OPERATORS(DEFINE_NEW)
DELETE_OPERATORS(DEFINE_DELETE)
