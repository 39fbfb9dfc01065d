/* Binary search, and arithmetic on times that stops at the ends of their range. */
#ifndef TK_ANALYSIS_SEARCH_H
#define TK_ANALYSIS_SEARCH_H

#include <stddef.h>
#include <stdint.h>

/* The first index below `count` at which a condition holds, or `count`. The condition must hold at
 * every later index too. */
#define TK_FIRST_WHERE(index, count, condition)              \
    __extension__({                                          \
        size_t low_ = 0, high_ = (count);                    \
        while (low_ < high_) {                               \
            const size_t(index) = low_ + (high_ - low_) / 2; \
            if (condition)                                   \
                high_ = (index);                             \
            else                                             \
                low_ = (index) + 1;                          \
        }                                                    \
        low_;                                                \
    })

static inline uint64_t tk_earlier_by(uint64_t time, uint64_t ns) {
    return time > ns ? time - ns : 0;
}

static inline uint64_t tk_later_by(uint64_t time, uint64_t ns) {
    return time + ns < time ? UINT64_MAX : time + ns;
}

#endif
