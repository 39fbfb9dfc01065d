#include "control/misspelt.h"

#include "base/array.h"
#include "base/log.h"
#include "base/spelling.h"
#include "control/environment.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/auxv.h>
#include <unistd.h>

#define PREFIX "TRACEKIT_"
enum { PREFIX_SIZE = sizeof PREFIX - 1 };

static const char *const variables[] = {
    PREFIX "OUT",   PREFIX "SAMPLE_HZ",     PREFIX "SAMPLE_CLOCK", PREFIX "RING",
    PREFIX "HITCH", PREFIX "MEMORY",        PREFIX "DROP",         PREFIX "QUIET",
    PREFIX "TSC",   PREFIX "MEMORY_SAMPLE", PREFIX "SYMBOL_PATH"};

/* What people try for "start recording". */
static const char *const switches[] = {"TRACEKIT=",      PREFIX "ENABLE=",  PREFIX "ON=",
                                       PREFIX "RECORD=", PREFIX "PROFILE=", PREFIX "FILE="};

/* A name that is like none of ours is left alone: build scripts use TRACEKIT_DIR and the like.
 * TRACEKIT_PATH is one of those, though it is a part of one of ours. */
static void check_spelling(const char *entry) {
    if (strncasecmp(entry, PREFIX, PREFIX_SIZE) != 0 ||
        strncmp(entry + PREFIX_SIZE, "PATH=", 5) == 0)
        return;
    size_t size = strcspn(entry, "=");
    struct tk_guess guess = {.typed = entry + PREFIX_SIZE, .size = size - PREFIX_SIZE};
    for (size_t i = 0; i < TK_LENGTH(variables); i++)
        tk_guess_consider(&guess, variables[i] + PREFIX_SIZE);
    if (guess.best && !secure_getenv(guess.best - PREFIX_SIZE))
        tk_log("%.*s has no effect; did you mean " PREFIX "%s?", (int)size, entry, guess.best);
}

static void check_switch(const char *entry) {
    for (size_t i = 0; i < TK_LENGTH(switches); i++)
        if (strncmp(entry, switches[i], strlen(switches[i])) == 0)
            tk_log("%.*s has no effect; to record, set TRACEKIT_OUT to a file.",
                   (int)strlen(switches[i]) - 1, entry);
}

static void check_memory(void) {
    const char *preload = secure_getenv("LD_PRELOAD");
    if (!(preload && strstr(preload, "tracekit-memory")) && tk_environment_switch(PREFIX "MEMORY"))
        tk_log(PREFIX "MEMORY has no effect here; to track malloc and new, start the program with "
                      "\"tracekit run --memory\".");
}

void tk_report_idle_variables(bool recording) {
    /* The first process of a run has said it already. */
    if (getauxval(AT_SECURE) || secure_getenv(PREFIX "RUN"))
        return;
    for (char **entry = environ; entry && *entry; entry++) {
        if ((**entry | ' ') != 't')
            continue;
        check_spelling(*entry);
        if (!recording)
            check_switch(*entry);
    }
    check_memory();
}
