/* The sections of `tracekit report`, some of which `tracekit info` has too. */
#ifndef TK_TOOLS_REPORT_REPORT_H
#define TK_TOOLS_REPORT_REPORT_H

#include "tools/table.h"

enum { FEW = 3 }; /* rows in a lesser section */

struct report {
    struct call *call;
    const tracekit_info *info;
    const tracekit_totals *totals;
    bool failed; /* a question could not be answered, and the reason has been given */
};

/* Says why when it fails. */
bool report_open(struct report *report, struct call *call);
/* Returns the exit status. */
int report_close(struct report *report);

/* Passes a result through. If it is NULL, gives the call's error and marks the report as failed. */
const void *answered(struct report *report, const void *result);
#define ASK(report, question, ...)                                                              \
    answered((report), question((report)->call->profile, &(report)->call->query, ##__VA_ARGS__, \
                                &(report)->call->error))

/* An indented table of at most so many rows. */
struct table section_table(struct report *report, const struct column *columns, size_t rows);
/* An indented sentence, wrapped on a terminal. */
void print_sentence(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* "physics.c:42", or the module where there is no line. */
void table_place(struct table *table, const char *file, uint32_t line, const char *module);
const char *thread_name(const tracekit_info *info, uint32_t id);

/* Each prints nothing when the profile has nothing for it. */
void report_last_moments(struct report *report);
void report_frames(struct report *report);
void report_hitches(struct report *report);
void report_scopes(struct report *report);
void report_functions(struct report *report);
void report_gpu(struct report *report);
void report_memory(struct report *report);
void report_waits(struct report *report);
void report_caveats(struct report *report);

#endif
