#include "control/environment.h"

#include "base/log.h"
#include "base/text.h"
#include "control/finish.h"
#include "control/misspelt.h"
#include "control/recording.h"
#include "runtime/collector.h"
#include "runtime/emit.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/single_threaded.h>
#include <tracekit/parse.h>
#include <unistd.h>

enum { DEFAULT_RING_BYTES = 64 << 20 };

/* NULL where it is unset or blank. */
static const char *variable(const char *name) {
    const char *value = secure_getenv(name);
    return value && value[strspn(value, " \t\r\n")] ? value : NULL;
}

static void reject(const char *name, const char *advice) {
    tk_log("%s=\"%.100s\" %s", name, variable(name), advice);
}

static bool is_off(const char *value) {
    bool on;
    return !value || (tracekit_parse_switch(value, &on) && !on);
}

bool tk_environment_switch(const char *name) {
    bool on = false;
    if (variable(name) && !tracekit_parse_switch(variable(name), &on))
        reject(name, "is not a switch; use 1 or 0. It is off.");
    return on;
}

static void read_sampling(tracekit_options *options) {
    static const char *const clocks[] = {"auto", "perf", "timer", "wall", NULL};
    const char *rate = variable("TRACEKIT_SAMPLE_HZ"), *clock = variable("TRACEKIT_SAMPLE_CLOCK");
    uint64_t hertz = clock && !rate ? TK_DEFAULT_SAMPLE_HZ : 0;
    unsigned index = TRACEKIT_CLOCK_AUTO;
    if (!is_off(rate) &&
        (!tracekit_parse_rate(rate, &hertz) || !hertz || hertz > TK_MAX_SAMPLE_HZ)) {
        reject("TRACEKIT_SAMPLE_HZ", "is not a rate; use 1 to 10000. Sampling is off.");
        hertz = 0;
    }
    if (clock && !tracekit_parse_choice(clock, clocks, &index))
        reject("TRACEKIT_SAMPLE_CLOCK",
               "is not a clock; use auto, perf, timer or wall. Using auto.");
    options->sample_hz = (uint32_t)hertz;
    options->sample_clock = (tracekit_sample_clock)index;
}

/* Whoever asked for a ring wants a bound, so a bad size gives the default one rather than none. */
static void read_ring(tracekit_options *options) {
    const char *ring = variable("TRACEKIT_RING"), *hitch = variable("TRACEKIT_HITCH");
    if (!is_off(hitch) && !tracekit_parse_duration(hitch, &options->hitch_ns))
        reject("TRACEKIT_HITCH",
               "is not a length of time; use one such as 20ms. No hitches are kept.");
    if (!is_off(ring) && !tracekit_parse_size(ring, &options->ring_bytes)) {
        reject("TRACEKIT_RING", "is not a size; use one such as 64M. Using 64M.");
        options->ring_bytes = DEFAULT_RING_BYTES;
    } else if (options->ring_bytes && options->ring_bytes < TK_MIN_RING_BYTES) {
        reject("TRACEKIT_RING", "is below the smallest ring; use a size such as 64M. Using 256K.");
        options->ring_bytes = TK_MIN_RING_BYTES;
    }
}

/* TRACEKIT_RUN is "PID:HASH:PATH": the run's first process, a hash of the TRACEKIT_OUT that it was
 * given, and the absolute path that this meant. A process that finds it is a later one of the same
 * run. */
static enum tk_role join_run(const char *out, char **path) {
    const char *run = variable("TRACEKIT_RUN");
    uint64_t hash = tk_hash(out ? out : "", out ? strlen(out) : 0, 0);
    char *rest = NULL, *export_path = NULL;
    long first = run ? strtol(run, &rest, 10) : 0;
    if (rest && *rest == ':' && strtoull(rest + 1, &rest, 16) == hash && *rest == ':') {
        *path = out ? strdup(rest + 1) : NULL;
        return first == getpid() ? TK_ROLE_SUCCESSOR : TK_ROLE_CHILD;
    }
    struct tk_buffer typed = {0};
    char *marker;
    tk_put_typed_path(&typed, out ? out : "");
    tk_put_byte(&typed, 0);
    *path = typed.failed ? NULL : tk_profile_path((const char *)typed.items, &export_path);
    if (export_path) {
        free(*path);
        *path = export_path;
    }
    /* setenv is not safe beside other threads, as there may be when a plugin brings the library. */
    if (*path && __libc_single_threaded &&
        asprintf(&marker, "%d:%" PRIx64 ":%s", getpid(), hash, *path) >= 0) {
        setenv("TRACEKIT_RUN", marker, 1);
        free(marker);
    }
    tk_array_free(&typed);
    return TK_ROLE_FIRST;
}

void tk_environment_start(void) {
    const char *out = variable("TRACEKIT_OUT");
    tracekit_options options = {.size = sizeof options};
    tracekit_error error;
    tk_busy_begin();
    read_sampling(&options);
    read_ring(&options);
    bool recording = out || options.sample_hz || options.ring_bytes || options.hitch_ns;
    tk_report_idle_variables(recording);
    if (recording) {
        char *path;
        enum tk_role role = join_run(out, &path);
        options.path = path;
        options.drop_when_full = tk_environment_switch("TRACEKIT_DROP");
        if (!tk_recording_start(&options, role, "launch", &error))
            tk_log("%s. Nothing is recorded; set TRACEKIT_OUT to a file that can be written.",
                   error.message);
        free(path);
    }
    tk_busy_end();
}
