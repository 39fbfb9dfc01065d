/* The hot path behind the macros. Nothing here is for direct use. */
#ifndef TRACEKIT_INLINE_H
#define TRACEKIT_INLINE_H

#include "api.h"

#include <stddef.h>
#include <stdint.h>

#define TRACEKIT_JOIN_(a, b) TRACEKIT_JOIN_EXPANDED_(a, b)
#define TRACEKIT_JOIN_EXPANDED_(a, b) a##b

#if TRACEKIT_ENABLED

#define TRACEKIT_INLINE_ \
    static __inline__ __attribute__((always_inline, unused, no_instrument_function))
#define TRACEKIT_LIKELY_(condition) __builtin_expect(!!(condition), 1)

/* An event is one word: the clock's low 41 bits, a site's id in 20, and one of these in 3. */
enum {
    TRACEKIT_OP_BLOCK_BEGIN_,
    TRACEKIT_OP_BLOCK_END_,
    TRACEKIT_OP_BEGIN_,
    TRACEKIT_OP_END_,
    TRACEKIT_OP_NEXT_,
    TRACEKIT_OP_HIDDEN_BEGIN_, /* paused, or its group is off: it only keeps the ends matched */
    TRACEKIT_OP_HIDDEN_NEXT_,
    TRACEKIT_OP_RECORD_
};
enum { TRACEKIT_OP_BITS_ = 3, TRACEKIT_CODE_BITS_ = 23, TRACEKIT_GROUP_BITS_ = 6 };

/* Zero when nothing is being recorded. Otherwise bit g is set while group g is on and recording is
 * not paused. Group 1 is the sites that name none; bit 0 is never set, and bit 63 always is. */
TRACEKIT_API uint64_t tracekit_gate;

/* Each use of a macro has a slot: zero until first reached, then its id, 3 zero bits and its group.
 */
typedef uint64_t tracekit_slot;

/* Where the calling thread writes. */
typedef struct tracekit_lane {
    uint64_t *cursor, *limit;
} tracekit_lane;
TRACEKIT_API __thread tracekit_lane *tracekit_thread_lane
    __attribute__((tls_model("initial-exec")));

/* The slow paths: the slot value for a literal name and for any other, or 0 if there can be none;
 * and an event at a buffer's end. The place goes in registers, so that a function builds nothing
 * for it. */
TRACEKIT_API uint32_t tracekit_literal_site(tracekit_slot *slot, const char *name,
                                            const char *function, const char *file,
                                            const char *group, uint64_t color_and_line)
    __attribute__((cold));
TRACEKIT_API uint32_t tracekit_copied_site(tracekit_slot *slot, const char *name,
                                           const char *function, const char *file,
                                           const char *group, uint64_t color_and_line);
TRACEKIT_API void tracekit_write_event(uint32_t code) __attribute__((cold));

/* The lane is fetched in assembly so that no compiler keeps a thread's address across a fiber
 * switch. */
#if defined(__x86_64__)
TRACEKIT_INLINE_ tracekit_lane *tracekit_lane_(void) {
    tracekit_lane *lane;
    __asm__ __volatile__(
        "{movq tracekit_thread_lane@gottpoff(%%rip), %0|mov %0, qword ptr [rip + tracekit_thread_lane@gottpoff]}\n\t"
        "{movq %%fs:(%0), %0|mov %0, qword ptr fs:[%0]}"
        : "=r"(lane));
    return lane;
}
TRACEKIT_INLINE_ uint64_t tracekit_ticks_(void) {
    return __builtin_ia32_rdtsc();
}
TRACEKIT_INLINE_ void tracekit_finish_loads_(void) {
    __asm__ __volatile__("lfence" ::: "memory");
}
#else
TRACEKIT_INLINE_ tracekit_lane *tracekit_lane_(void) {
    tracekit_lane *lane;
    uint64_t offset;
    __asm__ __volatile__("mrs %0, tpidr_el0\n\t"
                         "adrp %1, :gottprel:tracekit_thread_lane\n\t"
                         "ldr %1, [%1, #:gottprel_lo12:tracekit_thread_lane]\n\t"
                         "ldr %0, [%0, %1]"
                         : "=r"(lane), "=r"(offset));
    return lane;
}
TRACEKIT_INLINE_ uint64_t tracekit_ticks_(void) {
    uint64_t ticks;
    __asm__ __volatile__("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
}
TRACEKIT_INLINE_ void tracekit_finish_loads_(void) {
    __asm__ __volatile__("dsb ishld\n\tisb" ::: "memory");
}
#endif

TRACEKIT_INLINE_ uint64_t tracekit_gate_(void) {
    return __atomic_load_n(&tracekit_gate, __ATOMIC_RELAXED);
}

/* Budget: two loads for the lane, one test, one clock read, one store and the cursor's update. */
TRACEKIT_INLINE_ void tracekit_event_(uint32_t code) {
    tracekit_lane *lane = tracekit_lane_();
    uint64_t *at = lane->cursor;
    if (TRACEKIT_LIKELY_(at < lane->limit)) {
        /* Release: pairs with the acquire load with which the collector finds a buffer's end. */
        __atomic_store_n(at, tracekit_ticks_() << TRACEKIT_CODE_BITS_ | code, __ATOMIC_RELEASE);
        lane->cursor = at + 1;
    } else {
        tracekit_write_event(code);
    }
}

TRACEKIT_INLINE_ int tracekit_passes_(uint64_t gate, uint32_t site) {
    return gate >> (site & 63) & 1;
}

TRACEKIT_INLINE_ uint32_t tracekit_site_(uint64_t gate, tracekit_slot *slot, int literal,
                                         const char *name, const char *function, const char *file,
                                         uint32_t line, const char *group, uint64_t color) {
    if (literal) {
        /* Acquire: pairs with the store that follows the site's definition. */
        uint32_t site = TRACEKIT_CAST_(uint32_t, __atomic_load_n(slot, __ATOMIC_ACQUIRE));
        if (TRACEKIT_LIKELY_(tracekit_passes_(gate, site)) || site)
            return site;
        return tracekit_literal_site(slot, name, function, file, group, color << 32 | line);
    }
    return tracekit_copied_site(slot, name, function, file, group, color << 32 | line);
}

/* Returns the event that will end the scope, or 0. */
TRACEKIT_INLINE_ uint32_t tracekit_block_begin_(uint64_t gate, uint32_t site) {
    if (!TRACEKIT_LIKELY_(tracekit_passes_(gate, site)))
        return 0;
    tracekit_event_(site >> TRACEKIT_GROUP_BITS_);
    return site >> TRACEKIT_GROUP_BITS_ | TRACEKIT_OP_BLOCK_END_;
}

TRACEKIT_INLINE_ void tracekit_block_end_(const uint32_t *code) {
    if (*code)
        tracekit_event_(*code);
}

TRACEKIT_INLINE_ void tracekit_edge_(uint64_t gate, uint32_t site, uint32_t op,
                                     uint32_t hidden_op) {
    if (TRACEKIT_LIKELY_(tracekit_passes_(gate, site)))
        tracekit_event_(site >> TRACEKIT_GROUP_BITS_ | op);
    else
        tracekit_event_(site >> TRACEKIT_GROUP_BITS_ | hidden_op);
}

/* The site's id when it is to be recorded now, else 0. */
TRACEKIT_INLINE_ uint32_t tracekit_open_id_(uint64_t gate, uint32_t site) {
    return tracekit_passes_(gate, site) ? site >> (TRACEKIT_GROUP_BITS_ + TRACEKIT_OP_BITS_) : 0;
}

#ifdef __cplusplus
/* A static inside an inline function would be a unique symbol, which stops dlclose from unloading.
 */
extern "C++" {
namespace {
template <int> struct tracekit_slots_ { static tracekit_slot slot; };
template <int number> tracekit_slot tracekit_slots_<number>::slot;
} // namespace
}
#define TRACEKIT_SLOT_() (&tracekit_slots_<__COUNTER__>::slot)
#else
#define TRACEKIT_SLOT_()                     \
    (__extension__({                         \
        static tracekit_slot tracekit_slot_; \
        &tracekit_slot_;                     \
    }))
#endif

#define TRACEKIT_IS_LITERAL_(name) (#name[0] == '"' && #name[sizeof #name - 2] == '"')

/* The slot value of the macro's own place. Evaluate it only where `gate` is not zero. */
#define TRACEKIT_SITE_(gate, name, group, color)                             \
    tracekit_site_(gate, TRACEKIT_SLOT_(), TRACEKIT_IS_LITERAL_(name), name, \
                   __extension__ __PRETTY_FUNCTION__, __FILE__, __LINE__, group, color)

#define TRACEKIT_BLOCK_(name, group, color)                                                     \
    const uint32_t TRACEKIT_JOIN_(tracekit_scope_, __COUNTER__)                                 \
        __attribute__((cleanup(tracekit_block_end_), unused)) = __extension__({                 \
            const uint64_t tracekit_gate_now_ = tracekit_gate_();                               \
            tracekit_gate_now_                                                                  \
                ? tracekit_block_begin_(tracekit_gate_now_,                                     \
                                        TRACEKIT_SITE_(tracekit_gate_now_, name, group, color)) \
                : 0;                                                                            \
        })

#define TRACEKIT_EDGE_(op, hidden_op, name, group, color)                                          \
    do {                                                                                           \
        const uint64_t tracekit_gate_now_ = tracekit_gate_();                                      \
        if (tracekit_gate_now_)                                                                    \
            tracekit_edge_(tracekit_gate_now_,                                                     \
                           TRACEKIT_SITE_(tracekit_gate_now_, name, group, color), op, hidden_op); \
    } while (0)

/* Runs a statement while recording and not paused. */
#define TRACEKIT_IF_RECORDING_(...) \
    do {                            \
        if (tracekit_gate_() & 2) { \
            __VA_ARGS__;            \
        }                           \
    } while (0)

/* The same, with `tracekit_id_` as the id of a site that has this name and the macro's place. */
#define TRACEKIT_WITH_SITE_(name, ...)                                                \
    do {                                                                              \
        const uint64_t tracekit_gate_now_ = tracekit_gate_();                         \
        if (tracekit_gate_now_ & 2) {                                                 \
            const uint32_t tracekit_id_ = tracekit_open_id_(                          \
                tracekit_gate_now_, TRACEKIT_SITE_(tracekit_gate_now_, name, "", 0)); \
            if (tracekit_id_) {                                                       \
                __VA_ARGS__;                                                          \
            }                                                                         \
        }                                                                             \
    } while (0)

#else

/* The statement is not compiled, so a macro adds TRACEKIT_UNUSED_ for each of its other arguments.
 */
#define TRACEKIT_IF_RECORDING_(...) ((void)0)
#define TRACEKIT_WITH_SITE_(name, ...) TRACEKIT_UNUSED_(name)
#define TRACEKIT_BLOCK_(name, group, color) \
    (TRACEKIT_UNUSED_(name), TRACEKIT_UNUSED_(group), TRACEKIT_UNUSED_(color))
#define TRACEKIT_EDGE_(op, hidden_op, name, group, color) TRACEKIT_BLOCK_(name, group, color)

#endif

/* Mentions `value` without evaluating it, then runs the statements. */
#define TRACEKIT_USING_(value, ...) \
    do {                            \
        TRACEKIT_UNUSED_(value);    \
        __VA_ARGS__;                \
    } while (0)

#endif
