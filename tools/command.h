/* How to add a command: one file in tools/commands/, like this.
 *
 *     static bool by_count;
 *
 *     static int run(struct call *call) {
 *         ... call->profile, &call->query, call->format ...
 *         return failed ? fail("%s", call->error.message) : 0;
 *     }
 *
 *     static const struct command_option options[] = {
 *         {"by-count", .flag = &by_count, .help = "Put the most frequent first."},
 *         {0},
 *     };
 *
 *     COMMAND(.name = "scopes", .summary = "Show statistics for each scope", .options = options,
 *             .traits = READS_PROFILE | TAKES_QUERY | PRINTS_JSON | PRINTS_CSV, .run = run)
 *
 * The help, the man page, the shell completion and docs/command.md all follow from this. */
#ifndef TK_TOOLS_COMMAND_H
#define TK_TOOLS_COMMAND_H

#include "base/array.h"
#include "base/json.h"
#include "tools/output.h"

#include <tracekit/analysis.h>

struct words {
    const char **items;
    size_t count, capacity;
};

/* Exactly one of the pointers after `given` is set. Its variable holds the default. */
struct command_option {
    const char *name;     /* without the dashes */
    char letter;          /* the short form, if any */
    const char *argument; /* its name in the help, where the type's will not do. One that holds
                             "FILE" or is "OUT" completes as a path */
    const char *help;     /* whole sentences, with the default */
    bool *given;          /* optional: set when the option is used */

    bool *flag;
    const char **text;
    uint64_t *number, *duration, *size, *rate; /* tracekit/parse.h reads the last three */
    double *real;                              /* a % may follow, and changes nothing */
    unsigned *choice;                          /* an index into `choices` */
    struct words *repeated;                    /* the option may be given again */
    struct words *list;                        /* takes every word up to the next option */

    const char *const *choices; /* ends with NULL */
};

enum command_traits {
    READS_PROFILE = 1,  /* its one argument is a profile, which is opened for it */
    TAKES_QUERY = 2,    /* --from, --to, --frames, --frame-set and --thread */
    PRINTS_JSON = 4,    /* --json */
    PRINTS_CSV = 8,     /* --csv */
    TAKES_LIMIT = 16,   /* --limit */
    TAKES_PROGRAM = 32, /* options end at the first argument */
    HIDDEN = 64,
};

enum output_format { OUTPUT_TEXT, OUTPUT_JSON, OUTPUT_CSV };

/* One use of a command. */
struct call {
    struct words arguments; /* all but the options; a NULL follows the last */
    enum output_format format;
    size_t limit;              /* how many rows to show; SIZE_MAX for all */
    const char *path;          /* with READS_PROFILE, like the next */
    tracekit_profile *profile; /* closed afterwards, with a warning if it is cut or damaged */
    tracekit_query query;      /* what the options ask for, with progress on a terminal */
    struct tk_json json;       /* streams to standard output; finished afterwards */
    tracekit_error error;      /* for the command's use */
};

struct command {
    const char *name;
    const char *arguments;   /* for the usage line; "FILE" with READS_PROFILE */
    const char *summary;     /* one line, imperative, without a full stop */
    const char *description; /* optional; paragraphs, split by "\n", which are wrapped to fit */
    const struct command_option *options; /* optional; ends with {0} */
    unsigned traits;
    size_t
        text_limit; /* with TAKES_LIMIT: the default for text, or 0 for all, as JSON and CSV get */
    int (*run)(struct call *call); /* returns the exit status */
};

#define COMMAND(...)                                             \
    __attribute__((constructor)) static void register_it(void) { \
        static const struct command command = {__VA_ARGS__};     \
        register_command(&command);                              \
    }

void register_command(const struct command *command);

/* For a command that reads several profiles. Each of the first two says why when it fails. */
tracekit_profile *open_profile(const char *path);
/* What the query options mean in this profile. The result lasts until the process ends. */
bool make_query(tracekit_profile *profile, tracekit_query *query);
/* Warns if the profile is cut or damaged, and closes it. */
void close_profile(tracekit_profile *profile, const char *path);
/* NULL if the profile has no such property. */
const char *profile_property(const tracekit_info *info, const char *key);

#endif
