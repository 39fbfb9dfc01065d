#include "analysis/histogram.h"
#include "testing.h"

#include <math.h>

enum { SHAPES = 6, MOST = 30000 };

static double random_value(uint64_t *state, int shape) {
    double unit = (double)random_below(state, 1 << 30) / (1 << 30);
    const double values[SHAPES] = {floor(unit * 100),           floor(exp(unit * 35)),
                                   1e6 + floor(unit * 1000),    (unit - 0.5) * 1e-3,
                                   unit < 0.7 ? 0 : unit * 9e9, -exp(unit * 20)};
    return values[shape];
}

static int compare_values(const void *a, const void *b) {
    return TK_COMPARE(*(const double *)a, *(const double *)b);
}

static void check_histogram(struct tk_histogram *histogram, const double *sorted, size_t count) {
    ck_assert_uint_eq(histogram->count, count);
    for (size_t percent = 0; percent <= 100; percent++) {
        double expected = sorted[TK_MAX((count * percent + 99) / 100, 1) - 1];
        double actual = (double)percent / 100;
        tk_histogram_quantiles(histogram, &actual, 1);
        if (fabs(actual - expected) > fabs(expected) / 100)
            ck_abort_msg("p%zu of %zu values is %g, not %g", percent, count, actual, expected);
    }
    tracekit_bin bins[16];
    size_t bin_count = tk_histogram_bins(histogram, bins, TK_LENGTH(bins)), binned = 0;
    ck_assert(bins[0].low == sorted[0] && bins[bin_count - 1].high == sorted[count - 1]);
    for (size_t i = 0; i < bin_count; binned += bins[i++].count) {
        if (!bins[i].count)
            continue;
        double least = sorted[binned], most = sorted[binned + bins[i].count - 1];
        ck_assert(least >= bins[i].low - fabs(least) / 100 &&
                  most <= bins[i].high + fabs(most) / 100);
    }
    ck_assert_uint_eq(binned, count);
}

START_TEST(percentiles_are_within_one_percent_however_the_values_came) {
    static double values[MOST];
    uint64_t state = (uint64_t)_i + 1;
    for (size_t count = 1; count <= MOST; count = count * 3 + 1) {
        struct tk_histogram parts[3] = {0};
        bool ok = true;
        for (size_t i = 0, times; i < count; i += times) {
            double value = random_value(&state, _i);
            times = random_below(&state, 50) ? 1 : 1 + random_below(&state, (count - i) / 20 + 1);
            ok &= tk_histogram_add_many(&parts[random_below(&state, 3)], value, times);
            for (size_t repeat = 0; repeat < times; repeat++)
                values[i + repeat] = value;
        }
        struct tk_buffer stored = {0};
        tk_histogram_put(&parts[2], &stored);
        struct tk_cursor cursor = tk_cursor_over(stored.items, stored.count);
        ck_assert(ok && tk_histogram_merge(&parts[0], &parts[1]) &&
                  tk_histogram_take(&parts[0], &cursor, false));
        qsort(values, count, sizeof *values, compare_values);
        check_histogram(&parts[0], values, count);
        tk_array_free(&stored);
        for (size_t i = 0; i < TK_LENGTH(parts); i++)
            tk_histogram_free(&parts[i]);
    }
}
END_TEST

START_TEST(small_integers_are_exact_and_extremes_do_no_harm) {
    struct tk_histogram histogram = {0};
    ck_assert_uint_eq(tk_histogram_summary(&histogram).count, 0);
    ck_assert_uint_eq(tk_histogram_bins(&histogram, &(tracekit_bin){0}, 1), 0);
    for (int i = 1; i <= 97; i++)
        ck_assert(tk_histogram_add(&histogram, i));
    const double extremes[] = {1e300, -1e300, 1e-300, NAN};
    for (size_t i = 0; i < TK_LENGTH(extremes); i++)
        ck_assert(tk_histogram_add(&histogram, extremes[i]));
    tracekit_distribution summary = tk_histogram_summary(&histogram);
    ck_assert(summary.count == 100 && summary.p50 == 48 && summary.p99 == 97);
    ck_assert(summary.min == -1e300 && summary.max == 1e300);
    ck_assert(tk_histogram_add_many(&histogram, 5, UINT64_C(1) << 60));
    ck_assert(tk_histogram_summary(&histogram).p99 == 5);
    tk_histogram_free(&histogram);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, percentiles_are_within_one_percent_however_the_values_came, 0,
                        SHAPES);
    tcase_add_test(tests, small_integers_are_exact_and_extremes_do_no_harm);
}
