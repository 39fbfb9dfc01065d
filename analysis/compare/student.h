/* The statistics that tell a change from noise. */
#ifndef TK_ANALYSIS_COMPARE_STUDENT_H
#define TK_ANALYSIS_COMPARE_STUDENT_H

#include <stddef.h>

/* The value that Student's t exceeds with a chance below a half. `freedom` is at least 1. */
double tk_student_critical(double chance, unsigned freedom);

/* What many measures' variances say about any one of them: a typical variance, and how many degrees
 * of freedom it is worth. They are worth more the more alike they are. */
struct tk_variance_prior {
    double variance;
    unsigned freedom;
};

/* Each variance is above 0, and was estimated with `freedom` degrees. */
struct tk_variance_prior tk_fit_variance_prior(const double *variances, size_t count,
                                               unsigned freedom);

/* Sorts the values. */
double tk_median(double *values, size_t count);

#endif
