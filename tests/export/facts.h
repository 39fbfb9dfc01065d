/* What a timeline export says, in one form for every format: facts between bars, with times in
 * microseconds.
 *
 *     LANE: NAME BEGIN-END ARGUMENTS    a slice, or an instant if the times are equal
 *     counter NAME TIME VALUE
 *     arrow LANE TIME>LANE TIME
 *     sample LANE TIME OUTER;INNER
 */
#ifndef TK_TESTS_EXPORT_FACTS_H
#define TK_TESTS_EXPORT_FACTS_H

#include <tracekit/export.h>

/* Exports the planted profile and reads it back. The text lasts until the next call. */
const char *facts_of(tracekit_export_format format, const tracekit_query *query);

#endif
