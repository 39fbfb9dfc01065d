/* Application events: something happened, with typed, named fields and, if asked, the stack. The
 * rules at the top of tracekit.h apply.
 *
 *     TRACEKIT_EVENT("asset loaded", TRACEKIT_FIELD_TEXT("path", path),
 *                    TRACEKIT_FIELD_UINT("bytes", size));
 *
 * An event has up to 12 fields. Its names and text together are cut at 8 KiB. */
#ifndef TRACEKIT_EVENTS_H
#define TRACEKIT_EVENTS_H

#include "inline.h"

/* Each takes a name, then any fields. */
#define TRACEKIT_EVENT(...) TRACEKIT_EVENT_(0, __VA_ARGS__, TRACEKIT_NO_FIELD_)
#define TRACEKIT_EVENT_WITH_STACK(...) TRACEKIT_EVENT_(1, __VA_ARGS__, TRACEKIT_NO_FIELD_)

#define TRACEKIT_FIELD_INT(name, value) tracekit_int_field_(name, TRACEKIT_CAST_(int64_t, value))
#define TRACEKIT_FIELD_UINT(name, value) tracekit_uint_field_(name, TRACEKIT_CAST_(uint64_t, value))
#define TRACEKIT_FIELD_REAL(name, value) tracekit_real_field_(name, TRACEKIT_CAST_(double, value))
#define TRACEKIT_FIELD_TEXT(name, text) tracekit_text_field_(name, text)

/* Nothing below is for direct use. */

enum {
    TRACEKIT_INT_ = 1,
    TRACEKIT_UINT_,
    TRACEKIT_REAL_,
    TRACEKIT_TEXT_,
    TRACEKIT_MAX_FIELDS_ = 12
};

typedef struct tracekit_field_ {
    const char *name;
    int type; /* 0 ends a list */
    uint64_t bits;
    double real;
    const char *text;
} tracekit_field_;

static inline tracekit_field_ tracekit_make_field_(const char *name, int type, uint64_t bits,
                                                   double real, const char *text) {
    const tracekit_field_ field = {name, type, bits, real, text};
    return field;
}

#define tracekit_int_field_(name, value) \
    tracekit_make_field_(name, TRACEKIT_INT_, TRACEKIT_CAST_(uint64_t, value), 0.0, "")
#define tracekit_uint_field_(name, value) tracekit_make_field_(name, TRACEKIT_UINT_, value, 0.0, "")
#define tracekit_real_field_(name, value) tracekit_make_field_(name, TRACEKIT_REAL_, 0, value, "")
#define tracekit_text_field_(name, text) tracekit_make_field_(name, TRACEKIT_TEXT_, 0, 0.0, text)
#define TRACEKIT_NO_FIELD_ tracekit_make_field_("", 0, 0, 0.0, "")

#if TRACEKIT_ENABLED

TRACEKIT_API void tracekit_record_event(uint32_t site, int with_stack,
                                        const tracekit_field_ *fields);

#ifdef __cplusplus
/* One expression, so that a temporary string lasts until its text has been copied. */
extern "C++" {
template <typename... Fields>
TRACEKIT_INLINE_ void tracekit_record_fields_(uint32_t site, int with_stack, Fields... fields) {
    static_assert(sizeof...(fields) <= TRACEKIT_MAX_FIELDS_ + 1, "an event has at most 12 fields");
    const tracekit_field_ list[] = {fields...};
    tracekit_record_event(site, with_stack, list);
}
}
#define TRACEKIT_EVENT_(with_stack, name, ...) \
    TRACEKIT_WITH_SITE_(name, tracekit_record_fields_(tracekit_id_, with_stack, __VA_ARGS__))
#else
#define TRACEKIT_EVENT_(with_stack, name, ...)                                          \
    TRACEKIT_WITH_SITE_(name, const tracekit_field_ tracekit_list_[] = {__VA_ARGS__};   \
                        (void)sizeof(struct {                                           \
                            int an_event_has_at_most_12_fields                          \
                                : sizeof tracekit_list_ <=                              \
                                  (TRACEKIT_MAX_FIELDS_ + 1) * sizeof(tracekit_field_); \
                        });                                                             \
                        tracekit_record_event(tracekit_id_, with_stack, tracekit_list_))
#endif

#else

/* Never defined: it only lets the fields be mentioned. */
TRACEKIT_EXTERN_ int tracekit_mention_fields_(const char *name, ...);
#define TRACEKIT_EVENT_(with_stack, ...) ((void)sizeof(tracekit_mention_fields_(__VA_ARGS__)))

#endif
#endif
