#include "tools/manual/manual.h"

#include "tools/options.h"

enum { HELP_COLUMN = 26, WIDEST_HELP = 100 };

void put_usage(struct tk_buffer *out, const struct command *command) {
    const char *arguments = command_arguments(command);
    tk_put_format(out, "tracekit %s [OPTION]...%s%s", command->name, *arguments ? " " : "",
                  arguments);
}

void put_option_form(struct tk_buffer *out, const struct command_option *option) {
    if (option->letter)
        tk_put_format(out, "-%c, ", option->letter);
    tk_put_format(out, "--%s", option->name);
    const char *argument = option_argument(option);
    if (argument)
        tk_put_format(out, " %s%s", argument,
                      option->list && !strstr(argument, "...") ? "..." : "");
}

void put_option_help(struct tk_buffer *out, const struct command_option *option) {
    tk_put_literal(out, option->help);
    if (option->choice) {
        tk_put_format(out, " %s is ", option_argument(option));
        put_choices(out, option->choices);
        tk_put_byte(out, '.');
    }
}

static void print_option(const struct command_option *option) {
    struct tk_buffer form = {0}, help = {0};
    tk_put_literal(&form, option->letter ? "  " : "      ");
    put_option_form(&form, option);
    put_option_help(&help, option);
    if (form.count + 2 > HELP_COLUMN) {
        print_line("%s", tk_buffer_text(&form));
        form.count = 0;
    }
    print_part("%-*s", HELP_COLUMN, tk_buffer_text(&form));
    print_wrapped(HELP_COLUMN, WIDEST_HELP, tk_buffer_text(&help), help.count);
    tk_array_free(&form);
    tk_array_free(&help);
}

void print_help(const struct command *command) {
    struct tk_buffer usage = {0};
    put_usage(&usage, command);
    print_line("Usage: %s", tk_buffer_text(&usage));
    print_line("%s.", command->summary);
    tk_array_free(&usage);
    for (const char *at = command->description; at && *at; at += strspn(at, "\n")) {
        size_t size = strcspn(at, "\n");
        end_line();
        print_wrapped(0, WIDEST_HELP, at, size);
        at += size;
    }
    print_heading("Options:");
    struct option_list options = command_options(command);
    TK_EACH (option, &options)
        print_option(*option);
    tk_array_free(&options);
}

void print_overview(void) {
    print_line("Usage: tracekit COMMAND [OPTION]... [FILE]");
    print_line("Record a profile of a program, and read it.");
    print_heading("Commands:");
    TK_EACH (command, listed_commands())
        print_line("  %-10s %s", (*command)->name, (*command)->summary);
    print_heading("To begin:");
    print_line("  tracekit run -o game.tracekit -- ./game");
    print_line("  tracekit report game.tracekit");
    end_line();
    print_line("\"tracekit COMMAND --help\" describes one command. --version shows the version.");
}
