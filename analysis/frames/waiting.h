/* Telling from a scope's name that it waits rather than works. */
#ifndef TK_ANALYSIS_FRAMES_WAITING_H
#define TK_ANALYSIS_FRAMES_WAITING_H

#include <stdbool.h>

/* Whether one of its words is such as "wait", "idle" or "vsync", in any style of writing. */
bool tk_name_says_waiting(const char *name);

#endif
