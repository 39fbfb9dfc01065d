#include "control/finish.h"

#include "base/log.h"
#include "base/os.h"
#include "base/text.h"
#include "control/environment.h"
#include "runtime/clock.h"
#include "runtime/pool.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <tracekit/export.h>
#include <unistd.h>

char *tk_profile_path(const char *asked, char **export_path) {
    char *folder = asked && *asked == '/' ? NULL : getcwd(NULL, 0), *path;
    *export_path = NULL;
    if (asprintf(&path, "%s%s%s%s", folder ? folder : "", folder ? "/" : "",
                 asked && *asked ? asked : program_invocation_short_name,
                 asked && *asked ? "" : ".tracekit") < 0)
        path = NULL;
    free(folder);
    if (path && tracekit_export_format_of(path)) {
        *export_path = path;
        return asprintf(&path, "%s.tracekit", *export_path) < 0 ? NULL : path;
    }
    return path;
}

static void set_number(const char *key, uint64_t value) {
    char text[24];
    snprintf(text, sizeof text, "%" PRIu64, value);
    if (value)
        tk_set_property(key, text);
}

void tk_describe_run(const tracekit_options *options, const char *how) {
    char command[1024];
    struct utsname system;
    size_t length = tk_read_small_file("/proc/self/cmdline", command, sizeof command);
    for (size_t i = 0; i + 1 < length; i++)
        command[i] = command[i] ? command[i] : ' ';
    tk_set_property("program", program_invocation_short_name);
    tk_set_property("command", command);
    tk_set_property("start", how);
    tk_set_property("version", TRACEKIT_VERSION);
    tk_set_property("event_clock", tk_ticks_are_ns ? "monotonic" : "counter");
    if (uname(&system) == 0) {
        tk_set_property("kernel", system.release);
        tk_set_property("architecture", system.machine);
    }
    if (!tk_pool_is_shared())
        tk_set_property(
            "limit.shared_memory",
            "There was no shared memory, so a crash loses the last 100 ms: make room in " TK_SEGMENT_FOLDER
            ", or raise ulimit -f.");
    set_number("cpus", (uint64_t)sysconf(_SC_NPROCESSORS_ONLN));
    set_number("ring_bytes", options->ring_bytes);
    set_number("hitch_ns", options->hitch_ns);
}

static bool export_profile(const char *path, const char *export_path) {
    tracekit_error error;
    tracekit_profile *profile = tracekit_profile_open(path, &error);
    bool exported = profile && tracekit_export(profile, NULL, NULL, export_path, &error);
    if (!exported)
        tk_log("%s", error.message);
    tracekit_profile_close(profile);
    return exported;
}

void tk_announce_profile(const char *path, const char *export_path) {
    bool exported = export_path && export_profile(path, export_path);
    struct tk_buffer typed = {0};
    tk_put_shell_word(&typed, path);
    if (!typed.failed && !tk_environment_switch("TRACEKIT_QUIET"))
        tk_log("%s%sprofile written; read it with: tracekit report %.*s",
               exported ? export_path : "", exported ? " and " : "", (int)typed.count,
               (const char *)typed.items);
    tk_array_free(&typed);
}
