/* Stack sampling, as the control layer drives it. Calls come one at a time, from a busy thread. */
#ifndef TK_SAMPLER_SAMPLER_H
#define TK_SAMPLER_SAMPLER_H

#include "runtime/source.h"

#include <tracekit/control.h>

extern const struct tk_source_hooks tk_sampler_hooks;

/* For every recording, once it has begun; `sample_hz` may be 0. It logs what it cannot do. */
void tk_sampler_start(const tracekit_options *options);
void tk_sampler_pause(bool paused);

/* Stopping has two steps, with a pass of the collector between them. After the first, no more
 * samples are written. The second emits the names of every frame seen, and frees what it can. */
void tk_sampler_stop_clocks(void);
void tk_sampler_finish(void);

/* Around fork. The child has no clocks and no worker, and may be started again. */
void tk_sampler_before_fork(void);
void tk_sampler_after_fork(bool in_child);

#endif
