#include "tools/launch/launch.h"

#include <errno.h>
#include <libgen.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <tracekit/export.h>
#include <tracekit/parse.h>
#include <unistd.h>

enum { USUAL_RATE = 1000, HIGHEST_RATE = 10000 };

static const char *const clocks[] = {"auto", "perf", "timer", "wall", NULL};

static const char *output;
static uint64_t rate = USUAL_RATE, ring, hitch, memory_sample;
static unsigned sample_clock;
static bool has_rate, has_clock, has_ring, has_hitch, has_memory_sample, memory;

static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value && value[strspn(value, " \t\r\n")] ? value : NULL;
}

static void set_variable(const char *name, const char *value) {
    need_memory(setenv(name, value, 1) == 0);
}

static void set_quantity(const char *name, uint64_t number, const char *unit) {
    char value[32];
    snprintf(value, sizeof value, "%llu%s", (unsigned long long)number, unit);
    set_variable(name, value);
}

static bool pass_options(void) {
    const char *asked = variable("TRACEKIT_MEMORY");
    if (!memory && asked && !tracekit_parse_switch(asked, &memory))
        return !fail("TRACEKIT_MEMORY=\"%s\" is not a switch; use 1 or 0", asked);
    if (rate > HIGHEST_RATE)
        return !fail("--hz %s is too fast; use 1 to %d, or 0 for no sampling",
                     tk_count_text(rate).text, HIGHEST_RATE);
    if (rate == 0)
        unsetenv("TRACEKIT_SAMPLE_HZ");
    else if (has_rate || !variable("TRACEKIT_SAMPLE_HZ"))
        set_quantity("TRACEKIT_SAMPLE_HZ", rate, "");
    if (has_clock)
        set_variable("TRACEKIT_SAMPLE_CLOCK", clocks[sample_clock]);
    if (has_ring)
        set_quantity("TRACEKIT_RING", ring, "");
    if (has_hitch)
        set_quantity("TRACEKIT_HITCH", hitch, "ns");
    if (has_memory_sample)
        set_quantity("TRACEKIT_MEMORY_SAMPLE", memory_sample, "");
    memory |= has_memory_sample;
    if (memory)
        set_variable("TRACEKIT_MEMORY", "1");
    set_variable("TRACEKIT_QUIET", "1");
    unsetenv("TRACEKIT_RUN"); /* this run is a new one, also inside another */
    return true;
}

/* The programs get the whole path, since they may change folder. */
static bool pass_output(const char *path) {
    char copy[PATH_MAX], folder[PATH_MAX], whole[2 * PATH_MAX];
    const char *name = last_part(path);
    struct stat status;
    if (!*name || (stat(path, &status) == 0 && !S_ISREG(status.st_mode)))
        return !fail("cannot write the profile to \"%s\": it must be an ordinary file", path);
    snprintf(copy, sizeof copy, "%s", path);
    if (!realpath(dirname(copy), folder) || access(folder, W_OK | X_OK))
        return !fail("cannot write %s: %s; choose another path with -o", path, strerror(errno));
    snprintf(whole, sizeof whole, "%s/%s", folder[1] ? folder : "", name);
    set_variable("TRACEKIT_OUT", whole);
    return true;
}

struct destination {
    char profile[PATH_MAX];
    char exported[PATH_MAX]; /* "" unless the path that was asked for names another tool's format */
};

static bool choose_destination(const char *program, struct destination *to) {
    const char *chosen = output ? output : variable("TRACEKIT_OUT");
    struct tk_buffer typed = {0};
    tk_put_typed_path(&typed, chosen ? chosen : last_part(program));
    const char *path = tk_buffer_text(&typed);
    bool exports = chosen && tracekit_export_format_of(path);
    snprintf(to->exported, PATH_MAX, "%s", exports ? path : "");
    int length =
        snprintf(to->profile, PATH_MAX, "%s%s", path, chosen && !exports ? "" : ".tracekit");
    tk_array_free(&typed);

    /* The library writes through a link, and puts other processes' files beside its target. */
    char target[PATH_MAX];
    struct stat status;
    if (!lstat(to->profile, &status) && S_ISLNK(status.st_mode) && realpath(to->profile, target))
        memcpy(to->profile, target, strlen(target) + 1);
    return length < PATH_MAX || !fail("the profile's path is too long");
}

static bool export_profile(const struct destination *to) {
    tracekit_error error;
    tracekit_profile *profile = tracekit_profile_open(to->profile, &error);
    bool exported = profile && tracekit_export(profile, NULL, NULL, to->exported, &error);
    tracekit_profile_close(profile);
    note("%s%s", exported ? "wrote " : "", exported ? to->exported : error.message);
    return exported;
}

static int run(struct call *call) {
    if (!call->arguments.count)
        return fail("run needs a program: tracekit run -- PROGRAM [ARGUMENT]...");
    const char *const *words = call->arguments.items;
    char program[PATH_MAX];
    struct destination to;
    struct moment began = present_moment();
    int status;
    if (!pass_options() || !find_program(words[0], program) || !choose_destination(program, &to) ||
        !pass_output(to.profile) || !arrange_preload(memory) || !supervise(program, words, &status))
        return EXIT_CANNOT;

    if (WIFSIGNALED(status))
        note("%s died of signal %d (%s)", words[0], WTERMSIG(status), strsignal(WTERMSIG(status)));
    bool done = gather_profiles(to.profile, began);
    if (!done)
        note("%s left no profile at %s", words[0], to.profile);
    else if (*to.exported)
        done = export_profile(&to);
    return done || status ? end_like_program(status) : EXIT_CANNOT;
}

static const struct command_option options[] = {
    {"output", 'o', "FILE", .text = &output,
     .help =
         "Write the profile here. The default is TRACEKIT_OUT, or else the program's name and "
         ".tracekit. With an extension that export knows, such as .json, it writes that format too."},
    {"hz", .rate = &rate, .given = &has_rate,
     .help = "Sample each thread this many times a second, up to 10000; 0 records only what the "
             "program's macros do. The default is TRACEKIT_SAMPLE_HZ, or else 1000."},
    {"clock", .choice = &sample_clock, .choices = clocks, .given = &has_clock,
     .help = "Sample on this clock; wall samples blocked threads too. The default is auto."},
    {"ring", .size = &ring, .given = &has_ring,
     .help = "Be a flight recorder: keep only the newest data, within this size, such as 64M."},
    {"hitch", .duration = &hitch, .given = &has_hitch,
     .help =
         "Be a flight recorder that also keeps the worst frames over this length, such as 20ms."},
    {"memory", .flag = &memory,
     .help = "Track the C and C++ allocators, as TRACEKIT_MEMORY=1 does."},
    {"memory-sample", .size = &memory_sample, .given = &has_memory_sample,
     .help =
         "Track the allocators, but record only about one allocation in this many bytes, such as 512K."},
    {0},
};

COMMAND(.name = "run", .arguments = "[--] PROGRAM [ARGUMENT]...",
        .summary = "Run a program and record a profile of it",
        .description =
            "The program needs no change and no rebuild; one that uses tracekit's macros gets its "
            "scopes recorded too. It keeps its streams, receives the signals that are sent to "
            "tracekit, and gives tracekit its exit status or fatal signal. If it succeeds but "
            "leaves no profile, the status is 2.\n"
            "Each further process of the run writes a file beside the first, with its process id "
            "in the name. The files are listed at the end, on standard error. The profile of a "
            "process that crashed or was killed holds all that it recorded.\n"
            "The profiler is loaded with LD_PRELOAD, which does not reach a statically linked or "
            "set-user-id program.",
        .options = options, .traits = TAKES_PROGRAM, .run = run)
