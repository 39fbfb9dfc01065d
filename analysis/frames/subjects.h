/* The things that frame statistics are about, each with a dense key from 1. */
#ifndef TK_ANALYSIS_FRAMES_SUBJECTS_H
#define TK_ANALYSIS_FRAMES_SUBJECTS_H

#include "analysis/histogram.h"
#include "analysis/selection.h"

#include <tracekit/analysis/frames.h>

#define TK_SUBJECT_BIT(subject) (1u << (subject))

struct tk_subject {
    tracekit_subject subject;
    const char *name;
    tracekit_counter_type type;
    struct tk_histogram per_call;
};

/* Set the first two fields and zero the rest. Failure is sticky. */
struct tk_subjects {
    unsigned wanted;  /* TK_SUBJECT_BIT of each */
    const char *only; /* the one name that is wanted, or NULL */

    TK_ARRAY(struct tk_subject) all; /* by key */
    struct tk_map keys[TRACEKIT_SUBJECT_FUNCTION + 1];
    bool failed;
};

/* 0 if it is not wanted. Equal names must be equal pointers. */
uint32_t tk_subject_key(struct tk_subjects *subjects, tracekit_subject subject, const char *name);
void tk_subjects_free(struct tk_subjects *subjects);

#endif
