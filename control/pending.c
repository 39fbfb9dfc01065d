/* Weak placeholders, so that the library links until the sampler and the exports exist. */
#include "sampler/sampler.h"

#include <tracekit/export.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
#define WEAK __attribute__((weak))
WEAK const struct tk_source_hooks tk_sampler_hooks;
WEAK void tk_sampler_start(const tracekit_options *options) {
}
WEAK void tk_sampler_pause(bool paused) {
}
WEAK void tk_sampler_stop_clocks(void) {
}
WEAK void tk_sampler_finish(void) {
}
WEAK void tk_sampler_before_fork(void) {
}
WEAK void tk_sampler_after_fork(bool in_child) {
}
WEAK tracekit_export_format tracekit_export_format_of(const char *path) {
    return 0;
}
WEAK bool tracekit_export(tracekit_profile *profile, const tracekit_query *query,
                          const tracekit_export_options *options, const char *path,
                          tracekit_error *error) {
    return false;
}
