/* One recording: its file, and the thread that packs the buffers into it. Calls come one at a time.
 */
#ifndef TK_RUNTIME_COLLECTOR_H
#define TK_RUNTIME_COLLECTOR_H

#include "runtime/output.h"
#include "runtime/source.h"

#include <tracekit/control.h>

enum { TK_MIN_RING_BYTES = 256 << 10 };

/* Leaves the gate paused. `on_failure` runs on the steward if the collector can write no more,
 * having said why. */
bool tk_collector_start(const tracekit_options *options, enum tk_role role,
                        const struct tk_source_hooks *hooks, void (*on_failure)(void),
                        tracekit_error *error);
/* The file's absolute path. */
const char *tk_collector_path(void);
/* Returns once everything recorded so far is in the file. */
void tk_collector_flush(void);
/* Ends the profile's time. From then on only definitions are written, so the time that it takes to
 * name functions is not charged to the host. */
void tk_collector_seal(void);
/* After that, closes the gate and finishes the file. False if it is not whole. */
bool tk_collector_stop(void);
/* In a forked child, which has no collector. */
void tk_collector_forget(void);

#endif
