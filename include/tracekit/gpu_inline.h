/* What the GPU macros are made of. Apart from the two types, nothing here is for direct use. */
#ifndef TRACEKIT_GPU_INLINE_H
#define TRACEKIT_GPU_INLINE_H

#include "control.h"
#include "inline.h"

/* Where breadcrumbs go: a Vulkan command buffer or an OpenGL context. Adapters own these. */
typedef struct tracekit_gpu_list {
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

#define TRACEKIT_PRINTF_ __attribute__((format(printf, 3, 4)))

TRACEKIT_API void tracekit_gpu_push(tracekit_gpu_list *list, const tracekit_place *place);
TRACEKIT_API void tracekit_gpu_push_format(tracekit_gpu_list *list, const tracekit_place *place,
                                           const char *format, ...) TRACEKIT_PRINTF_;
TRACEKIT_API void tracekit_gpu_pop(tracekit_gpu_list *list);
TRACEKIT_API void tracekit_gpu_set_name(tracekit_gpu_name *name, const tracekit_place *place);
TRACEKIT_API void tracekit_gpu_set_name_format(tracekit_gpu_name *name, const tracekit_place *place,
                                               const char *format, ...) TRACEKIT_PRINTF_;
TRACEKIT_API uint64_t tracekit_gpu_begin_waiting(void);
TRACEKIT_API void tracekit_gpu_end_waiting(uint64_t begin_ns);

/* The list if it is taking breadcrumbs, else NULL. */
TRACEKIT_INLINE_ tracekit_gpu_list *tracekit_gpu_taking_(tracekit_gpu_list *list) {
    if (list && (list->active_ || (tracekit_gate_() & 2)))
        return list;
    return TRACEKIT_NULL_;
}

TRACEKIT_INLINE_ void tracekit_gpu_block_end_(tracekit_gpu_list *const *list) {
    if (*list)
        tracekit_gpu_pop(*list);
}

TRACEKIT_INLINE_ void tracekit_gpu_waiting_end_(const uint64_t *begin_ns) {
    if (*begin_ns)
        tracekit_gpu_end_waiting(*begin_ns);
}

#define TRACEKIT_GPU_PLACE_(name, copied)                                      \
    const tracekit_place tracekit_place_ = {TRACEKIT_SLOT_(),                  \
                                            name,                              \
                                            __extension__ __PRETTY_FUNCTION__, \
                                            __FILE__,                          \
                                            "",                                \
                                            __LINE__,                          \
                                            0,                                 \
                                            copied}

#define TRACEKIT_GPU_PLAIN_(function, target, name)         \
    TRACEKIT_GPU_PLACE_(name, !TRACEKIT_IS_LITERAL_(name)); \
    function(target, &tracekit_place_)
#define TRACEKIT_GPU_FORMATTED_(function, target, format, ...) \
    TRACEKIT_GPU_PLACE_("", !TRACEKIT_IS_LITERAL_(format));    \
    function##_format(target, &tracekit_place_, format, __VA_ARGS__)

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
            tracekit_gpu_pop(tracekit_list_);             \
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
