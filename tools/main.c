/* Finds the command, prepares what its traits ask for, and runs it. */
#include "base/spelling.h"
#include "tools/manual/manual.h"
#include "tools/options.h"
#include "tools/query.h"

#include <signal.h>

static bool choose_output(const struct command *command, struct call *call) {
    const struct shared_choices *chosen = &shared_choices;
    if (chosen->json && chosen->csv)
        return !fail("--json and --csv do not go together; choose one");
    call->format = chosen->json ? OUTPUT_JSON : chosen->csv ? OUTPUT_CSV : OUTPUT_TEXT;
    size_t usual = call->format == OUTPUT_TEXT ? command->text_limit : 0;
    size_t limit = chosen->has_limit ? chosen->limit : usual;
    call->limit = limit ? limit : SIZE_MAX;
    call->json = (struct tk_json){.file = stdout, .line_depth = 2};
    return true;
}

static int run_on_profile(const struct command *command, struct call *call) {
    if (call->arguments.count == 0)
        return fail("%s needs a profile: tracekit %s FILE", command->name, command->name);
    if (call->arguments.count > 1)
        return fail("%s reads one profile, and \"%s\" would be a second", command->name,
                    call->arguments.items[1]);
    call->path = call->arguments.items[0];
    call->profile = open_profile(call->path);
    if (!call->profile)
        return EXIT_CANNOT;
    int status = make_query(call->profile, &call->query) ? command->run(call) : EXIT_CANNOT;
    need_memory(tk_json_finish(&call->json) || ferror(stdout));
    close_profile(call->profile, call->path);
    return status;
}

static int run_command(const struct command *command, struct call *call) {
    if (shared_choices.help) {
        print_help(command);
        return 0;
    }
    if (!choose_output(command, call))
        return EXIT_CANNOT;
    /* A file-size limit then fails a write, which is reported. A program inherits no such change.
     */
    if (!(command->traits & TAKES_PROGRAM))
        signal(SIGXFSZ, SIG_IGN);
    if (command->traits & READS_PROFILE)
        return run_on_profile(command, call);
    int status = command->run(call);
    need_memory(tk_json_finish(&call->json) || ferror(stdout));
    return status;
}

static bool is_any(const char *word, const char *a, const char *b, const char *c) {
    return strcmp(word, a) == 0 || strcmp(word, b) == 0 || strcmp(word, c) == 0;
}

static int refuse_command(const char *word) {
    if (strstr(word, ".tracekit"))
        return fail("name a command before the profile, as in: tracekit report %s", word);
    struct tk_guess guess = {.typed = word, .size = strlen(word)};
    TK_EACH (command, listed_commands())
        tk_guess_consider(&guess, (*command)->name);
    /* Other profilers' words for it. */
    if (is_any(word, "record", "capture", "profile"))
        guess.best = "run";
    if (guess.best)
        return fail("\"%s\" is not a command; did you mean \"%s\"?", word, guess.best);
    return fail("\"%s\" is not a command; \"tracekit --help\" lists them", word);
}

static int dispatch(int count, char **words) {
    if (count == 0) {
        print_overview();
        return fail("name a command");
    }
    if (is_any(words[0], "--version", "-V", "version")) {
        print_line("tracekit %s", TRACEKIT_VERSION);
        return 0;
    }
    if (is_any(words[0], "--help", "-h", "help")) {
        if (count == 1) {
            print_overview();
            return 0;
        }
        shared_choices.help = true;
        count--, words++;
    }
    const struct command *command = find_command(words[0]);
    if (!command)
        return refuse_command(words[0]);
    struct call call = {0};
    int status = parse_options(command, count, words, &call.arguments) ? run_command(command, &call)
                                                                       : EXIT_CANNOT;
    tk_array_free(&call.arguments);
    return status;
}

int main(int count, char **words) {
    return finish_output(dispatch(TK_MAX(count - 1, 0), words + 1));
}
