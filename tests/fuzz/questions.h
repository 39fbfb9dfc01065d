#ifndef TK_TESTS_FUZZ_QUESTIONS_H
#define TK_TESTS_FUZZ_QUESTIONS_H

#include <tracekit/analysis.h>

enum { QUESTION_COUNT = 36 };

/* Asks one question of the analysis API, with options chosen by the bits of `variant`. */
void ask(tracekit_profile *profile, unsigned question, unsigned variant);

#endif
