/* The options that choose a part of a profile. make_query() in tools/command.h applies them. */
#ifndef TK_TOOLS_QUERY_H
#define TK_TOOLS_QUERY_H

#include "tools/command.h"

extern const struct command_option query_options[];

#endif
