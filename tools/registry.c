#include "tools/registry.h"

#include "tools/query.h"

struct shared_choices shared_choices;

static struct command_list listed, hidden;

static int compare_names(const void *a, const void *b) {
    return strcmp((*(const struct command *const *)a)->name,
                  (*(const struct command *const *)b)->name);
}

void register_command(const struct command *command) {
    struct command_list *list = command->traits & HIDDEN ? &hidden : &listed;
    need_memory(tk_push(list, command));
    tk_sort(list, compare_names);
}

struct command_list *listed_commands(void) {
    return &listed;
}

static const struct command *find_in(struct command_list *list, const char *name) {
    TK_EACH (command, list)
        if (strcasecmp((*command)->name, name) == 0)
            return *command;
    return NULL;
}

const struct command *find_command(const char *name) {
    const struct command *command = find_in(&listed, name);
    return command ? command : find_in(&hidden, name);
}

const struct command_option *trait_options(unsigned trait) {
    static const struct command_option json[] = {
        {"json", .flag = &shared_choices.json, .help = "Print JSON."}, {0}};
    static const struct command_option csv[] = {
        {"csv", .flag = &shared_choices.csv, .help = "Print CSV."}, {0}};
    static const struct command_option limit[] = {
        {"limit", 'n', .number = &shared_choices.limit, .given = &shared_choices.has_limit,
         .help = "Show at most this many rows; 0 shows all."},
        {0}};
    switch (trait) {
    case TAKES_QUERY:
        return query_options;
    case PRINTS_JSON:
        return json;
    case PRINTS_CSV:
        return csv;
    case TAKES_LIMIT:
        return limit;
    default:
        return NULL;
    }
}

static void add_options(struct option_list *list, const struct command_option *options) {
    for (; options && options->name; options++)
        need_memory(tk_push(list, options));
}

struct option_list command_options(const struct command *command) {
    static const struct command_option help[] = {
        {"help", 'h', .flag = &shared_choices.help, .help = "Show this help."}, {0}};
    struct option_list list = {0};
    add_options(&list, command->options);
    for (unsigned trait = 1; trait <= command->traits; trait *= 2)
        add_options(&list, trait_options(command->traits & trait));
    add_options(&list, help);
    return list;
}

const char *option_argument(const struct command_option *option) {
    if (option->flag)
        return NULL;
    if (option->argument)
        return option->argument;
    if (option->duration)
        return "TIME";
    if (option->size)
        return "SIZE";
    if (option->number || option->real || option->rate)
        return "N";
    return option->choice ? "WORD" : "TEXT";
}

const char *command_arguments(const struct command *command) {
    if (command->arguments)
        return command->arguments;
    return command->traits & READS_PROFILE ? "FILE" : "";
}
