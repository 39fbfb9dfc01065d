/* Reads a command line into the variables that a command's options name. */
#ifndef TK_TOOLS_OPTIONS_H
#define TK_TOOLS_OPTIONS_H

#include "tools/command.h"

/* `words[0]` is the command's name. Says why when it fails. */
bool parse_options(const struct command *command, int count, char **words, struct words *arguments);

/* A whole number as people type it: "1200", " 1,200". */
bool parse_number(const char *text, uint64_t *number);
/* "a, b or c". */
void put_choices(struct tk_buffer *out, const char *const *choices);

#endif
