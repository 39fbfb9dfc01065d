#include "tools/command.h"

static uint64_t port;
static bool no_open;
static struct words source_folders;

#ifdef TK_HAS_VIEWER

#include "tools/viewer/browser.h"
#include "tools/viewer/viewer.h"

#include <signal.h>

static bool allow_source(struct tk_viewer *viewer, tracekit_error *error) {
    /* A working folder that has gone only means that there is no source to show. */
    if (!source_folders.count)
        tk_source_allow(&viewer->source_folders, ".", NULL);
    TK_EACH (folder, &source_folders)
        if (!tk_source_allow(&viewer->source_folders, *folder, error))
            return false;
    return true;
}

static bool open_profiles(struct tk_viewer *viewer, const struct words *paths) {
    TK_EACH (path, paths) {
        tracekit_profile *profile = open_profile(*path);
        if (!profile)
            return false;
        viewer->paths[viewer->profile_count] = *path;
        viewer->profiles[viewer->profile_count++] = profile;
    }
    return true;
}

static bool is_uninterrupted(void *context, double done) {
    (void)context, (void)done;
    sigset_t pending;
    return sigpending(&pending) == 0 && sigisemptyset(&pending);
}

/* While the browser starts, builds what the first picture needs. The profile keeps it. */
static void prepare_first_picture(tracekit_profile *profile) {
    enum { COLUMNS = 1000 };
    const tracekit_info *info = tracekit_get_info(profile, NULL);
    tracekit_release(tracekit_get_frame_sets(profile, NULL));
    if (info && info->state == TRACEKIT_STATE_COMPLETE) {
        tracekit_query query = {.progress = is_uninterrupted};
        tracekit_timeline_options options = {.resolution_ns =
                                                 (info->end_ns - info->begin_ns) / COLUMNS + 1};
        tracekit_release(tracekit_get_timeline(profile, &query, &options, NULL));
    }
    tracekit_release(info);
}

static int serve(struct tk_viewer *viewer, tracekit_error *error) {
    /* Blocked before the server's threads exist, so that only sigwait takes them. */
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &stops, NULL);
    struct tk_http *http = tk_http_start((uint16_t)port, tk_viewer_answer, viewer, error);
    if (!http)
        return fail("%s", error->message);
    print_line("%s", tk_http_address(http));
    fflush(stdout);
    if (!no_open)
        tk_open_browser(tk_http_ticket_address(http));
    note("the viewer is running; Ctrl-C stops it");
    for (size_t i = 0; i < viewer->profile_count; i++)
        prepare_first_picture(viewer->profiles[i]);
    int signal;
    sigwait(&stops, &signal);
    /* A second Ctrl-C need not wait for a query to notice the first. */
    pthread_sigmask(SIG_UNBLOCK, &stops, NULL);
    tk_http_stop(http);
    return 0;
}

static int run(struct call *call) {
    if (call->arguments.count < 1 || call->arguments.count > TK_VIEWER_MAX_PROFILES)
        return fail("view takes one profile, or two to compare; see tracekit view --help");
    if (port > UINT16_MAX)
        return fail("--port %llu is not a port; use 1 to 65535", (unsigned long long)port);
    struct tk_viewer viewer = {0};
    int status = EXIT_CANNOT;
    if (!allow_source(&viewer, &call->error))
        fail("%s", call->error.message);
    else if (open_profiles(&viewer, &call->arguments))
        status = serve(&viewer, &call->error);
    for (size_t i = 0; i < viewer.profile_count; i++)
        close_profile(viewer.profiles[i], viewer.paths[i]);
    tk_source_folders_free(&viewer.source_folders);
    return status;
}

#else

static int run(struct call *call) {
    (void)call;
    return fail("this tracekit was built without the viewer; install libmicrohttpd (on Debian, "
                "libmicrohttpd-dev) and build it again");
}

#endif

static const struct command_option options[] = {
    {"source", .argument = "FOLDER", .repeated = &source_folders,
     .help = "Show source files from this folder, and from no other that is not named. The default "
             "is the working folder."},
    {"port", .argument = "PORT", .number = &port,
     .help = "Listen on this port. The default is any free one."},
    {"no-open", .flag = &no_open, .help = "Print the address, and do not open a browser."},
    {0},
};

COMMAND(.name = "view", .arguments = "FILE [FILE]", .summary = "Show a profile in the browser",
        .description =
            "It prints an address on this machine, opens it, and serves the viewer there until it "
            "is interrupted. It follows a profile that is still being written. Two profiles are "
            "shown side by side, with the first as the base.\n"
            "It listens on 127.0.0.1 alone, and answers only requests that hold the token in its "
            "address.",
        .options = options, .run = run)
