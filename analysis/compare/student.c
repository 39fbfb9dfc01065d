#include "analysis/compare/student.h"

#include "base/array.h"

#include <math.h>

/* With more, t is all but normal. */
enum { MAX_FREEDOM = 200, MAX_PRIOR_FREEDOM = 12 };

/* The chance that |t| is below sqrt(freedom) tan(angle): a finite series for whole degrees. */
static double chance_within(double angle, unsigned freedom) {
    double cosine = cos(angle), term = freedom % 2 ? cosine : 1, sum = 0;
    for (unsigned power = freedom % 2; power + 2 <= freedom; power += 2) {
        sum += term;
        term *= cosine * cosine * (power + 1) / (power + 2);
    }
    return freedom % 2 ? M_2_PI * (angle + sin(angle) * sum) : sin(angle) * sum;
}

double tk_student_critical(double chance, unsigned freedom) {
    freedom = TK_MIN(freedom, MAX_FREEDOM);
    double low = 0, high = M_PI_2;
    for (int step = 0; step < 50; step++) {
        double middle = (low + high) / 2;
        if ((1 - chance_within(middle, freedom)) / 2 > chance)
            low = middle;
        else
            high = middle;
    }
    return sqrt(freedom) * tan(low);
}

/* The logarithm of a variance that is estimated with 2x degrees of freedom is off by digamma(x) -
 * log(x) on average, and varies by trigamma(x). Both come from a recurrence and then a series. */
static double log_bias(double x) {
    double sum = -log(x);
    for (int step = 0; step < 6; step++)
        sum -= 1 / x++;
    return sum + log(x) - 1 / (2 * x) - 1 / (12 * x * x);
}

static double log_variance(double x) {
    double sum = 0;
    for (int step = 0; step < 6; step++, x++)
        sum += 1 / (x * x);
    return sum + 1 / x + 1 / (2 * x * x) + 1 / (6 * x * x * x);
}

/* Empirical Bayes, by the moments of the logarithms. */
struct tk_variance_prior tk_fit_variance_prior(const double *variances, size_t count,
                                               unsigned freedom) {
    if (count < 4)
        return (struct tk_variance_prior){0, 0};
    double mean = 0, scatter = 0;
    for (size_t i = 0; i < count; i++)
        mean += log(variances[i]) / (double)count;
    for (size_t i = 0; i < count; i++)
        scatter += pow(log(variances[i]) - mean, 2) / (double)(count - 1);
    double true_scatter = scatter - log_variance(freedom / 2.0);
    unsigned worth = (unsigned)TK_MIN(count / 2, MAX_PRIOR_FREEDOM);
    while (worth && log_variance(worth / 2.0) < true_scatter)
        worth--;
    if (!worth)
        return (struct tk_variance_prior){0, 0};
    return (struct tk_variance_prior){exp(mean - log_bias(freedom / 2.0) + log_bias(worth / 2.0)),
                                      worth};
}

static int ascending(const void *a, const void *b) {
    return TK_COMPARE(*(const double *)a, *(const double *)b);
}

double tk_median(double *values, size_t count) {
    qsort(values, count, sizeof *values, ascending);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}
