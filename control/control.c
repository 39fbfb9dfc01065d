/* The public control functions, and the library's constructor and destructor. */
#include "base/log.h"
#include "control/copies.h"
#include "control/environment.h"
#include "control/recording.h"
#include "runtime/collector.h"

#include <errno.h>
#include <tracekit/analysis/profile.h>

static bool start_from_code(const tracekit_options *given, tracekit_error *error) {
    tracekit_options options = {0};
    /* `size` lets the struct grow; one that forgot to set it is taken to be today's. */
    if (given)
        memcpy(&options, given, given->size ? TK_MIN(given->size, sizeof options) : sizeof options);
    if (options.sample_hz > TK_MAX_SAMPLE_HZ)
        return tk_fail(error, "sample_hz is %u; use 0 to %d", options.sample_hz, TK_MAX_SAMPLE_HZ);
    if ((unsigned)options.sample_clock > TRACEKIT_CLOCK_WALL)
        return tk_fail(error, "sample_clock is %d, which is not a tracekit_sample_clock",
                       (int)options.sample_clock);
    if (options.ring_bytes && options.ring_bytes < TK_MIN_RING_BYTES)
        return tk_fail(error, "ring_bytes is %u; use 0, or at least %d",
                       (unsigned)options.ring_bytes, TK_MIN_RING_BYTES);
    return tk_recording_start(&options, TK_ROLE_FIRST, "code", error);
}

struct tk_copy tk_own_copy = {
    .version = TRACEKIT_VERSION,
    .core = &tk_own_core,
    .start = start_from_code,
    .stop = tk_recording_stop,
    .pause = tk_recording_pause,
    .path = tk_recording_path,
    .enable_group = tk_gate_enable_group,
    .set_log = tk_log_redirect,
};

static const struct tk_copy *recorder;
static struct tk_gate_link gate_link;

void tracekit_start_from_environment(void) {
    static bool loaded;
    if (loaded)
        return;
    loaded = true;
    int error = errno;
    recorder = tk_copies_elect();
    if (recorder == &tk_own_copy) {
        tk_recording_load();
        tk_environment_start();
    } else if (recorder) {
        tk_core = recorder->core;
        gate_link.gate = &tracekit_gate;
        tk_core->link_gate(&gate_link, true);
    }
    errno = error;
}

/* Before the host's constructors, even where it links statically, so that their scopes are
 * recorded. */
__attribute__((constructor(101))) static void load(void) {
    tracekit_start_from_environment();
}

__attribute__((destructor(101))) static void unload(void) {
    if (recorder == &tk_own_copy)
        tk_recording_unload();
    else if (recorder)
        tk_core->link_gate(&gate_link, false);
}

static const struct tk_copy *find_recorder(tracekit_error *error) {
    tracekit_start_from_environment();
    if (!recorder)
        tk_fail(error, "another version of tracekit is recording this process");
    return recorder;
}

bool tracekit_start(const tracekit_options *options, tracekit_error *error) {
    return find_recorder(error) && recorder->start(options, error);
}

void tracekit_stop(void) {
    if (find_recorder(NULL))
        recorder->stop();
}

bool tracekit_is_recording(void) {
    return tracekit_gate_();
}

void tracekit_pause(void) {
    if (find_recorder(NULL))
        recorder->pause(true);
}

void tracekit_resume(void) {
    if (find_recorder(NULL))
        recorder->pause(false);
}

void tracekit_enable_group(const char *group, bool on) {
    if (find_recorder(NULL))
        recorder->enable_group(group, on);
}

void tracekit_set_log(void (*log)(const char *message)) {
    tk_log_redirect(log);
    if (find_recorder(NULL))
        recorder->set_log(log);
}

static tracekit_profile *open_own_profile(bool in_file, tracekit_error *error) {
    char *path = find_recorder(error) ? recorder->path(in_file, error) : NULL;
    tracekit_profile *profile = path ? tracekit_profile_open(path, error) : NULL;
    free(path);
    return profile;
}

tracekit_profile *tracekit_snapshot(tracekit_error *error) {
    return open_own_profile(false, error);
}

bool tracekit_save(const char *path, tracekit_error *error) {
    if (!path || !*path)
        return tk_fail(error, "tracekit_save needs a path");
    tk_busy_begin();
    tracekit_profile *profile = open_own_profile(true, error);
    bool saved = profile && tracekit_profile_save(profile, path, error);
    tracekit_profile_close(profile);
    tk_busy_end();
    return saved;
}
