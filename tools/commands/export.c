#include "tools/command.h"

#include <tracekit/export.h>
#include <unistd.h>

/* In the order of the enumerations, from 1. */
static const char *const formats[] = {"folded", "svg",     "pprof",      "perfetto",
                                      "chrome", "firefox", "perfparser", NULL};
static const char *const kinds[] = {"samples", "scopes", "combined", "wait",
                                    "blocked", "heap",   "live",     NULL};

static unsigned format, data;
static bool format_given, data_given, by_thread;
static const char *output;

static bool print_bytes(void *context, const void *bytes, size_t size) {
    return fwrite(bytes, 1, size, context) == size;
}

static bool is_binary(tracekit_export_format chosen) {
    return chosen == TRACEKIT_FORMAT_PPROF || chosen == TRACEKIT_FORMAT_PERFETTO ||
           chosen == TRACEKIT_FORMAT_PERFPARSER;
}

/* An empty export is no error, but its reader should know why it is empty. */
static void explain_missing_data(tracekit_profile *profile,
                                 const tracekit_export_options *options) {
    const tracekit_info *info = tracekit_get_info(profile, NULL);
    if (!info)
        return;
    bool is_timeline = options->format >= TRACEKIT_FORMAT_PERFETTO &&
                       options->format != TRACEKIT_FORMAT_PERFPARSER;
    if (options->data == TRACEKIT_DATA_HEAP || options->data == TRACEKIT_DATA_LIVE) {
        if (!info->has_memory)
            note("the profile has no allocations; record with 'tracekit run --memory'");
    } else if (options->data == TRACEKIT_DATA_WAIT) {
        if (!info->has_locks)
            note("the profile has no locks; for other waits, record with "
                 "TRACEKIT_SAMPLE_CLOCK=wall and use --data blocked");
    } else if (options->data == TRACEKIT_DATA_SCOPES || options->format == TRACEKIT_FORMAT_CHROME) {
        if (!info->has_scopes)
            note("the profile has no scopes%s",
                 is_timeline && info->has_samples
                     ? ", and chrome holds no samples; use perfetto or firefox"
                     : "");
    } else if (!info->has_samples && !is_timeline) {
        bool has_instead =
            info->has_scopes && !options->data && options->format != TRACEKIT_FORMAT_PERFPARSER;
        note("the profile has no samples%s; record with TRACEKIT_SAMPLE_HZ=1000 for functions",
             has_instead ? ", so this export has its scopes" : "");
    }
    tracekit_release(info);
}

static int run(struct call *call) {
    bool to_file = output && strcmp(output, "-") != 0;
    tracekit_export_options options = {.data = data_given ? data + 1 : 0, .by_thread = by_thread};
    if (format_given)
        options.format = format + 1;
    else if (to_file)
        options.format = tracekit_export_format_of(output);
    else
        return fail("export needs --format, or -o with a name such as game.pftrace");
    if (!to_file && is_binary(options.format) && isatty(STDOUT_FILENO))
        return fail("%s is not text; name a file with -o", formats[format]);

    bool done = to_file
                    ? tracekit_export(call->profile, &call->query, &options, output, &call->error)
                    : tracekit_export_stream(call->profile, &call->query, &options, print_bytes,
                                             stdout, &call->error);
    if (!done)
        return fail("%s", call->error.message);
    explain_missing_data(call->profile, &options);
    return 0;
}

static const struct command_option options[] = {
    {"format", 'f', .choice = &format, .choices = formats, .given = &format_given,
     .help = "The format. By default the extension of OUT says: .folded, .svg, .pprof, .pftrace, "
             ".json (chrome), .firefox.json, or .perfparser."},
    {"output", 'o', "OUT", .text = &output,
     .help = "The file to write, with gzip if its name ends in .gz. By default, standard output."},
    {"data", .choice = &data, .choices = kinds, .given = &data_given,
     .help =
         "What the stacks of folded, svg and pprof stand for: sampled time, time in scopes, "
         "samples under their scopes, waits for locks, the wall clock's blocked time, bytes "
         "allocated, or bytes still allocated. By default samples, or scopes if there are none."},
    {"by-thread", .flag = &by_thread,
     .help = "In folded, svg and pprof, begin each stack with its thread's name."},
    {0},
};

COMMAND(.name = "export", .summary = "Write a profile in a format that another tool opens",
        .description =
            "perfetto holds everything, on a timeline. chrome holds the same without the samples. "
            "firefox holds samples and markers. perfparser is for Hotspot and Qt Creator.\n"
            "folded, svg and pprof hold stacks with their costs. folded has a line for each stack, "
            "root first, with its time in microseconds; svg is its flame graph.",
        .options = options, .traits = READS_PROFILE | TAKES_QUERY, .run = run)
