/* What the GPU macros are made of. Apart from the two types, nothing here is for direct use. */
#ifndef TRACEKIT_GPU_INLINE_H
#define TRACEKIT_GPU_INLINE_H

#include "control.h"
#include "inline.h"

/* Where breadcrumbs go: a Vulkan command buffer or an OpenGL context. Adapters own these. */
typedef struct tracekit_gpu_list {
    void (*push_)(struct tracekit_gpu_list *list, void *site, uint32_t argument_bytes);
    void (*pop_)(struct tracekit_gpu_list *list);
    uint64_t draws_, primitives_;
    int active_; /* it takes breadcrumbs even while nothing is being recorded */
} tracekit_gpu_list;

/* One instance of a breadcrumb: its site, its arguments, and where on the CPU it was recorded. */
typedef struct tracekit_gpu_name {
    void *site_;
    uint64_t when_;
    uint32_t thread_, size_;
    uint8_t arguments_[104];
} tracekit_gpu_name;

#if TRACEKIT_ENABLED

/* Never NULL. For a literal, it is left in the slot. */
TRACEKIT_API void *tracekit_gpu_find_site(tracekit_slot *slot, int literal, const char *text,
                                          const char *function, const char *file, uint32_t line);
TRACEKIT_API void tracekit_gpu_push_format(tracekit_gpu_list *list, void *site, ...);
TRACEKIT_API void tracekit_gpu_set_name(tracekit_gpu_name *name, void *site);
TRACEKIT_API void tracekit_gpu_set_name_format(tracekit_gpu_name *name, void *site, ...);
TRACEKIT_API uint64_t tracekit_gpu_begin_waiting(void);
TRACEKIT_API void tracekit_gpu_end_waiting(uint64_t begin_ns);

/* The list if it is taking breadcrumbs, else NULL. */
TRACEKIT_INLINE_ tracekit_gpu_list *tracekit_gpu_taking_(tracekit_gpu_list *list) {
    if (list && (list->active_ || (tracekit_gate_() & 2)))
        return list;
    return TRACEKIT_NULL_;
}

TRACEKIT_INLINE_ void tracekit_gpu_push(tracekit_gpu_list *list, void *site) {
    list->push_(list, site, 0);
}

TRACEKIT_INLINE_ void tracekit_gpu_block_end_(tracekit_gpu_list *const *list) {
    if (*list)
        (*list)->pop_(*list);
}

TRACEKIT_INLINE_ void tracekit_gpu_waiting_end_(const uint64_t *begin_ns) {
    if (*begin_ns)
        tracekit_gpu_end_waiting(*begin_ns);
}

TRACEKIT_INLINE_ void *tracekit_gpu_site_(tracekit_slot *slot, int literal, const char *text,
                                          const char *function, const char *file, uint32_t line) {
    /* Acquire: pairs with the store that follows the making of the site. */
    const tracekit_slot known = literal ? __atomic_load_n(slot, __ATOMIC_ACQUIRE) : 0;
    void *site;
    __builtin_memcpy(&site, &known, sizeof site);
    return TRACEKIT_LIKELY_(site)
               ? site
               : tracekit_gpu_find_site(slot, literal, text, function, file, line);
}

/* Never defined: it has the compiler check a format against its arguments. */
TRACEKIT_EXTERN_ int tracekit_gpu_check_(const char *format, ...)
    __attribute__((format(printf, 1, 2)));

#define TRACEKIT_GPU_SITE_(name)                                           \
    tracekit_gpu_site_(TRACEKIT_SLOT_(), TRACEKIT_IS_LITERAL_(name), name, \
                       __extension__ __PRETTY_FUNCTION__, __FILE__, __LINE__)

#define TRACEKIT_GPU_PLAIN_(function, target, name) function(target, TRACEKIT_GPU_SITE_(name))
#define TRACEKIT_GPU_FORMATTED_(function, target, format, ...) \
    (void)sizeof(tracekit_gpu_check_(format, __VA_ARGS__));    \
    function##_format(target, TRACEKIT_GPU_SITE_(format), __VA_ARGS__)

/* Calls `function` for a name alone, or its _format twin for a name and up to 12 arguments. */
#define TRACEKIT_GPU_CALL_(function, target, ...) \
    TRACEKIT_GPU_CHOOSE_(TRACEKIT_GPU_FORMATTED_, __VA_ARGS__)(function, target, __VA_ARGS__)
#define TRACEKIT_GPU_CHOOSE_(f, ...) \
    TRACEKIT_GPU_PICK_(__VA_ARGS__, f, f, f, f, f, f, f, f, f, f, f, f, TRACEKIT_GPU_PLAIN_, 0)
#define TRACEKIT_GPU_PICK_(name, a, b, c, d, e, f, g, h, i, j, k, l, chosen, ...) chosen

#define TRACEKIT_GPU_PUSH_(list, ...)                                           \
    __extension__({                                                             \
        tracekit_gpu_list *const tracekit_list_ = tracekit_gpu_taking_(list);   \
        if (tracekit_list_) {                                                   \
            TRACEKIT_GPU_CALL_(tracekit_gpu_push, tracekit_list_, __VA_ARGS__); \
        }                                                                       \
        tracekit_list_;                                                         \
    })

#define TRACEKIT_GPU_BLOCK_(list, ...)                                    \
    tracekit_gpu_list *const TRACEKIT_JOIN_(tracekit_scope_, __COUNTER__) \
        __attribute__((cleanup(tracekit_gpu_block_end_), unused)) =       \
            TRACEKIT_GPU_PUSH_(list, __VA_ARGS__)

#define TRACEKIT_GPU_BEGIN_(list, ...) ((void)TRACEKIT_GPU_PUSH_(list, __VA_ARGS__))

#define TRACEKIT_GPU_END_(list)                           \
    do {                                                  \
        tracekit_gpu_list *const tracekit_list_ = (list); \
        if (tracekit_list_ && tracekit_list_->active_)    \
            tracekit_list_->pop_(tracekit_list_);         \
    } while (0)

#define TRACEKIT_GPU_DRAWS_(list, draws, primitives)                             \
    do {                                                                         \
        tracekit_gpu_list *const tracekit_list_ = tracekit_gpu_taking_(list);    \
        if (tracekit_list_) {                                                    \
            tracekit_list_->draws_ += TRACEKIT_CAST_(uint64_t, draws);           \
            tracekit_list_->primitives_ += TRACEKIT_CAST_(uint64_t, primitives); \
        }                                                                        \
    } while (0)

#define TRACEKIT_GPU_NAME_(out, ...)                                                \
    do {                                                                            \
        tracekit_gpu_name *const tracekit_name_ = (out);                            \
        tracekit_name_->site_ = TRACEKIT_NULL_;                                     \
        if (tracekit_gate_() & 2) {                                                 \
            TRACEKIT_GPU_CALL_(tracekit_gpu_set_name, tracekit_name_, __VA_ARGS__); \
        }                                                                           \
    } while (0)

#define TRACEKIT_GPU_WAITING_()                                       \
    const uint64_t TRACEKIT_JOIN_(tracekit_scope_, __COUNTER__)       \
        __attribute__((cleanup(tracekit_gpu_waiting_end_), unused)) = \
            (tracekit_gate_() & 2) ? tracekit_gpu_begin_waiting() : 0

#else

/* Never defined: it only mentions its arguments. */
TRACEKIT_EXTERN_ int tracekit_gpu_unused_(int, ...);
#define TRACEKIT_GPU_UNUSED_(...) ((void)sizeof(tracekit_gpu_unused_(0, __VA_ARGS__)))
#define TRACEKIT_GPU_NONE_(type, ...) \
    (TRACEKIT_GPU_UNUSED_(__VA_ARGS__), TRACEKIT_CAST_(type *, TRACEKIT_NULL_))

#define TRACEKIT_GPU_BLOCK_ TRACEKIT_GPU_UNUSED_
#define TRACEKIT_GPU_BEGIN_ TRACEKIT_GPU_UNUSED_
#define TRACEKIT_GPU_END_ TRACEKIT_GPU_UNUSED_
#define TRACEKIT_GPU_DRAWS_ TRACEKIT_GPU_UNUSED_
#define TRACEKIT_GPU_NAME_ TRACEKIT_GPU_UNUSED_
#define TRACEKIT_GPU_WAITING_() ((void)0)

#endif
#endif
