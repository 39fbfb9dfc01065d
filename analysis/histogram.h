/* The histogram: percentiles within 1% of any values that a float can hold. It takes two bytes a
 * value, until a count for each bucket in its range is smaller. A zeroed one is empty. */
#ifndef TK_ANALYSIS_HISTOGRAM_H
#define TK_ANALYSIS_HISTOGRAM_H

#include "base/bytes.h"

#include <tracekit/analysis/profile.h>

struct tk_histogram {
    uint64_t count;
    double sum, min, max;
    uint64_t *counts; /* of `width` buckets from `first` */
    int32_t first;
    uint32_t width;
    TK_ARRAY(int16_t) loose; /* the bucket of each value that is outside those */
};

enum { TK_MAX_BINS = 4096 };
enum { TK_BUCKET_SHIFT = 17 }; /* leaves six bits of a float's fraction */

/* Rounds to nearest, so the error is at most 1/128, and integers up to 128 are exact. */
static inline int32_t tk_bucket_of(double value) {
    float narrow = (float)value;
    uint32_t bits;
    memcpy(&bits, &narrow, sizeof bits);
    int32_t bucket =
        (int32_t)(((bits & INT32_MAX) + (1 << (TK_BUCKET_SHIFT - 1))) >> TK_BUCKET_SHIFT);
    return bits >> 31 ? -bucket : bucket;
}

bool tk_histogram_add_outside(struct tk_histogram *histogram, int32_t bucket, uint64_t times);

/* For a hot loop that works out tk_bucket_of() ahead. */
static inline bool tk_histogram_add_at(struct tk_histogram *histogram, double value, int32_t bucket,
                                       uint64_t times) {
    if (__builtin_expect(!histogram->count || value < histogram->min, 0))
        histogram->min = value;
    if (__builtin_expect(!histogram->count || value > histogram->max, 0))
        histogram->max = value;
    histogram->count += times;
    histogram->sum += value * (double)times;
    if ((uint32_t)(bucket - histogram->first) < histogram->width)
        histogram->counts[bucket - histogram->first] += times;
    else if (times == 1 && histogram->loose.count < histogram->loose.capacity)
        histogram->loose.items[histogram->loose.count++] = (int16_t)bucket;
    else
        return tk_histogram_add_outside(histogram, bucket, times);
    return true;
}

/* Adds a value some number of times, above 0; one that is not a number is left out. False when
 * memory is short. */
static inline bool tk_histogram_add_many(struct tk_histogram *histogram, double value,
                                         uint64_t times) {
    return __builtin_isnan(value) ||
           tk_histogram_add_at(histogram, value, tk_bucket_of(value), times);
}

static inline bool tk_histogram_add(struct tk_histogram *histogram, double value) {
    return tk_histogram_add_many(histogram, value, 1);
}

bool tk_histogram_merge(struct tk_histogram *into, const struct tk_histogram *from);
/* Replaces rising fractions from 0 to 1 by their nearest-rank values; by 0 when it is empty. */
void tk_histogram_quantiles(struct tk_histogram *histogram, double *fractions, size_t count);
tracekit_distribution tk_histogram_summary(struct tk_histogram *histogram);
/* The same without the percentiles. */
tracekit_distribution tk_histogram_extremes(const struct tk_histogram *histogram);
/* Fills at most `capacity` adjoining bars, on a log scale, and returns how many. */
size_t tk_histogram_bins(struct tk_histogram *histogram, tracekit_bin *bins, size_t capacity);
/* Writes it out compactly, and adds what was so written to another. */
void tk_histogram_put(const struct tk_histogram *histogram, struct tk_buffer *out);
/* With `extremes_only` it is quicker, and `into` is good for tk_histogram_extremes() alone. */
bool tk_histogram_take(struct tk_histogram *into, struct tk_cursor *from, bool extremes_only);
void tk_histogram_free(struct tk_histogram *histogram);

#endif
