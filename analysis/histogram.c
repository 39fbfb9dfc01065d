#include "analysis/histogram.h"

#include <math.h>

enum { OCTAVE = 64, FEW = 32 };

static double value_of(const struct tk_histogram *histogram, int32_t bucket) {
    uint32_t bits = (uint32_t)abs(bucket) << TK_BUCKET_SHIFT;
    float magnitude;
    memcpy(&magnitude, &bits, sizeof bits);
    double value = bucket < 0 ? -(double)magnitude : (double)magnitude;
    return TK_MAX(histogram->min, TK_MIN(value, histogram->max));
}

/* Moves every value into new counts, which must cover them all. */
static bool widen(struct tk_histogram *histogram, int32_t first, uint32_t width) {
    uint64_t *counts = calloc(width, sizeof *counts);
    if (!counts)
        return false;
    for (uint32_t i = 0; i < histogram->width; i++)
        if (histogram->counts[i])
            counts[histogram->first + (int32_t)i - first] = histogram->counts[i];
    TK_EACH (bucket, &histogram->loose)
        counts[*bucket - first]++;
    tk_array_free(&histogram->loose);
    free(histogram->counts);
    histogram->counts = counts;
    histogram->first = first;
    histogram->width = width;
    return true;
}

bool tk_histogram_add_outside(struct tk_histogram *histogram, int32_t bucket, uint64_t times) {
    size_t count = histogram->loose.count;
    if (times > histogram->loose.capacity - count) {
        /* Half an octave to spare on each side, for the values to come. */
        int32_t low = tk_bucket_of(histogram->min), high = tk_bucket_of(histogram->max);
        int32_t first = TK_MIN(low, bucket) - OCTAVE / 2;
        uint32_t width = (uint32_t)(TK_MAX(high, bucket) - first + OCTAVE / 2);
        size_t more_bytes = (width - TK_MIN(width, histogram->width)) * sizeof(uint64_t);
        if (times > more_bytes || (count + times) * sizeof(int16_t) > more_bytes) {
            if (!widen(histogram, first, width))
                return false;
            histogram->counts[bucket - first] += times;
            return true;
        }
        if (!tk_reserve(&histogram->loose, TK_MAX(count + times, FEW)))
            return false;
    }
    while (times--)
        histogram->loose.items[histogram->loose.count++] = (int16_t)bucket;
    return true;
}

static bool add_to_bucket(struct tk_histogram *histogram, int32_t bucket, uint64_t times) {
    if ((uint32_t)(bucket - histogram->first) >= histogram->width)
        return tk_histogram_add_outside(histogram, bucket, times);
    histogram->counts[bucket - histogram->first] += times;
    return true;
}

struct totals {
    uint64_t count;
    double sum, min, max;
};

static struct totals totals_of(const struct tk_histogram *histogram) {
    return (struct totals){histogram->count, histogram->sum, histogram->min, histogram->max};
}

static void add_totals(struct tk_histogram *into, struct totals from) {
    if (!from.count)
        return;
    into->min = into->count ? TK_MIN(into->min, from.min) : from.min;
    into->max = into->count ? TK_MAX(into->max, from.max) : from.max;
    into->count += from.count;
    into->sum += from.sum;
}

bool tk_histogram_merge(struct tk_histogram *into, const struct tk_histogram *from) {
    add_totals(into, totals_of(from));
    for (uint32_t i = 0; i < from->width; i++)
        if (from->counts[i] && !add_to_bucket(into, from->first + (int32_t)i, from->counts[i]))
            return false;
    TK_EACH (bucket, &from->loose)
        if (!add_to_bucket(into, *bucket, 1))
            return false;
    return true;
}

struct run {
    int16_t bucket;
    uint16_t times;
};

static void put_run(struct tk_buffer *out, int32_t bucket, uint64_t times) {
    for (struct run run = {(int16_t)bucket, 0}; times; times -= run.times) {
        run.times = (uint16_t)TK_MIN(times, UINT16_MAX);
        tk_put_bytes(out, &run, sizeof run);
    }
}

/* The totals, the size of the runs, then the runs. */
void tk_histogram_put(const struct tk_histogram *histogram, struct tk_buffer *out) {
    struct totals totals = totals_of(histogram);
    size_t size = 0;
    tk_put_bytes(out, &totals, sizeof totals);
    tk_put_bytes(out, &size, sizeof size);
    size_t start = out->count;
    for (uint32_t i = 0; i < histogram->width; i++)
        put_run(out, histogram->first + (int32_t)i, histogram->counts[i]);
    TK_EACH (bucket, &histogram->loose)
        put_run(out, *bucket, 1);
    size = out->count - start;
    if (!out->failed)
        memcpy(out->items + start - sizeof size, &size, sizeof size);
}

bool tk_histogram_take(struct tk_histogram *into, struct tk_cursor *from, bool extremes_only) {
    struct totals totals;
    size_t size;
    memcpy(&totals, tk_get_bytes(from, sizeof totals).at, sizeof totals);
    memcpy(&size, tk_get_bytes(from, sizeof size).at, sizeof size);
    struct tk_cursor runs = tk_get_bytes(from, size);
    add_totals(into, totals);
    for (struct run run; !extremes_only && runs.at < runs.end; runs.at += sizeof run) {
        memcpy(&run, runs.at, sizeof run);
        if (!add_to_bucket(into, run.bucket, run.times))
            return false;
    }
    return true;
}

/* A radix sort on two bytes, since there may be a histogram for each of a million names. */
static void sort_buckets(int16_t *buckets, int16_t *spare, size_t count) {
    for (unsigned shift = 0; shift < 16; shift += 8) {
        size_t starts[257] = {0};
        for (size_t i = 0; i < count; i++)
            starts[((buckets[i] - INT16_MIN) >> shift & 255) + 1]++;
        for (size_t i = 1; i < 256; i++)
            starts[i] += starts[i - 1];
        for (size_t i = 0; i < count; i++)
            spare[starts[(buckets[i] - INT16_MIN) >> shift & 255]++] = buckets[i];
        memcpy(buckets, spare, count * sizeof *buckets);
    }
}

static int compare_buckets(const void *a, const void *b) {
    return *(const int16_t *)a - *(const int16_t *)b;
}

static void sort_loose(struct tk_histogram *histogram) {
    size_t count = histogram->loose.count;
    int16_t *spare = count > FEW ? calloc(count, sizeof *spare) : NULL;
    if (spare)
        sort_buckets(histogram->loose.items, spare, count);
    else
        tk_sort(&histogram->loose, compare_buckets);
    free(spare);
}

/* Walks the buckets in order, once the loose ones are sorted. */
struct reader {
    const struct tk_histogram *histogram;
    size_t loose, dense;
    int32_t bucket;
    uint64_t seen; /* values up to and including those in `bucket` */
};

static bool read_bucket(struct reader *reader) {
    const struct tk_histogram *histogram = reader->histogram;
    while (reader->dense < histogram->width && !histogram->counts[reader->dense])
        reader->dense++;
    bool has_loose = reader->loose < histogram->loose.count;
    if (reader->dense < histogram->width &&
        !(has_loose && histogram->loose.items[reader->loose] < histogram->first)) {
        reader->bucket = histogram->first + (int32_t)reader->dense;
        reader->seen += histogram->counts[reader->dense++];
        return true;
    }
    if (has_loose) {
        reader->bucket = histogram->loose.items[reader->loose++];
        reader->seen++;
    }
    return has_loose;
}

static double read_up_to(struct reader *reader, double fraction) {
    const struct tk_histogram *histogram = reader->histogram;
    /* The allowance keeps 0.95 * 20 from rounding up to the next rank. */
    double rank = ceil(fraction * (double)histogram->count * (1 - 1e-14));
    if (rank >= (double)histogram->count)
        return histogram->max;
    if (rank <= 1)
        return histogram->min;
    while ((double)reader->seen < rank && read_bucket(reader))
        continue;
    return value_of(histogram, reader->bucket);
}

void tk_histogram_quantiles(struct tk_histogram *histogram, double *fractions, size_t count) {
    struct reader reader = {.histogram = histogram};
    sort_loose(histogram);
    for (size_t i = 0; i < count; i++)
        fractions[i] = read_up_to(&reader, fractions[i]);
}

tracekit_distribution tk_histogram_extremes(const struct tk_histogram *histogram) {
    if (!histogram->count)
        return (tracekit_distribution){0};
    return (tracekit_distribution){.count = histogram->count,
                                   .min = histogram->min,
                                   .mean = histogram->sum / (double)histogram->count,
                                   .max = histogram->max};
}

tracekit_distribution tk_histogram_summary(struct tk_histogram *histogram) {
    tracekit_distribution summary = tk_histogram_extremes(histogram);
    struct reader reader = {.histogram = histogram};
    sort_loose(histogram);
    summary.p50 = read_up_to(&reader, 0.5);
    summary.p90 = read_up_to(&reader, 0.9);
    summary.p95 = read_up_to(&reader, 0.95);
    summary.p99 = read_up_to(&reader, 0.99);
    return summary;
}

/* The last bucket of one of so many bars. Buckets are even within an octave, not on a log scale. */
static int32_t last_bucket_of_bar(double low, double high, size_t bar, size_t bars) {
    double share = (double)(bar + 1) / (double)bars;
    return tk_bucket_of(low > 0 ? low * pow(high / low, share) : low + (high - low) * share);
}

size_t tk_histogram_bins(struct tk_histogram *histogram, tracekit_bin *bins, size_t capacity) {
    sort_loose(histogram);
    /* A log scale has no place for zero, which shares the first bar with the least other value. */
    struct reader reader = {.histogram = histogram};
    while (read_bucket(&reader) && !reader.bucket)
        continue;
    double low = value_of(histogram, reader.bucket);
    int32_t top = tk_bucket_of(histogram->max), last = INT32_MIN;
    reader = (struct reader){.histogram = histogram};
    bool unplaced = read_bucket(&reader);
    uint64_t placed = 0;
    size_t count = 0;
    for (size_t bar = 0; unplaced && bar < capacity; bar++) {
        int32_t end =
            bar + 1 < capacity ? last_bucket_of_bar(low, histogram->max, bar, capacity) : top;
        if (end <= last)
            continue;
        last = TK_MIN(end, top);
        double high = last == top ? histogram->max
                                  : (value_of(histogram, last) + value_of(histogram, last + 1)) / 2;
        bins[count] = (tracekit_bin){count ? bins[count - 1].high : histogram->min, high, 0};
        for (; unplaced && reader.bucket <= last; unplaced = read_bucket(&reader)) {
            bins[count].count += reader.seen - placed;
            placed = reader.seen;
        }
        count++;
    }
    return count;
}

void tk_histogram_free(struct tk_histogram *histogram) {
    free(histogram->counts);
    tk_array_free(&histogram->loose);
    *histogram = (struct tk_histogram){0};
}
