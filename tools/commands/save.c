#include "tools/command.h"

static const char *output;

static int run(struct call *call) {
    if (!output)
        return fail("save needs a path for the copy: tracekit save FILE -o OUT");
    if (!tracekit_profile_save(call->profile, output, &call->error))
        return fail("%s", call->error.message);
    note("wrote %s; to read it: tracekit report %s", output, shell_word(output).text);
    return 0;
}

static const struct command_option options[] = {
    {"output", 'o', "OUT", .text = &output, .help = "Write the copy here."},
    {0},
};

COMMAND(.name = "save", .summary = "Copy a running, hung or dead process's profile as it is now",
        .description = "The copy holds everything recorded so far, also what is still in the "
                       "process's buffers, with a name for every function, so it opens on another "
                       "machine. The process is not stopped and does not need to respond. This is "
                       "how to take a snapshot of a flight recorder from outside.",
        .options = options, .traits = READS_PROFILE, .run = run)
