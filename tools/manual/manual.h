/* The commands' declarations, written out for people and for shells. */
#ifndef TK_TOOLS_MANUAL_MANUAL_H
#define TK_TOOLS_MANUAL_MANUAL_H

#include "tools/registry.h"

void print_overview(void);
void print_help(const struct command *command);

void put_man_page(struct tk_buffer *out);
void put_markdown(struct tk_buffer *out);
void put_bash_completion(struct tk_buffer *out);
void put_zsh_completion(struct tk_buffer *out);
void put_fish_completion(struct tk_buffer *out);

/* What the forms share. */

/* "tracekit scopes [OPTION]... FILE" */
void put_usage(struct tk_buffer *out, const struct command *command);
/* "-o, --output FILE" */
void put_option_form(struct tk_buffer *out, const struct command_option *option);
/* The option's help, and its choices. */
void put_option_help(struct tk_buffer *out, const struct command_option *option);

#endif
