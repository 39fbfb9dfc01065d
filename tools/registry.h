/* Every command, and every option of one. */
#ifndef TK_TOOLS_REGISTRY_H
#define TK_TOOLS_REGISTRY_H

#include "tools/command.h"

struct command_list {
    const struct command **items;
    size_t count, capacity;
};

struct option_list {
    const struct command_option **items;
    size_t count, capacity;
};

/* By name, without the hidden ones. */
struct command_list *listed_commands(void);
/* NULL if there is none. */
const struct command *find_command(const char *name);

/* A command's own options, then those that its traits bring. The caller frees the list. */
struct option_list command_options(const struct command *command);
/* The options that a trait brings, ending with {0}. */
const struct command_option *trait_options(unsigned trait);

/* What the options that traits bring were set to; tools/query.h has the rest. */
extern struct shared_choices {
    bool help, json, csv, has_limit;
    uint64_t limit;
} shared_choices;

/* What the help calls an option's argument. NULL for a flag. */
const char *option_argument(const struct command_option *option);
/* What follows a command's name in its usage line. */
const char *command_arguments(const struct command *command);

#endif
