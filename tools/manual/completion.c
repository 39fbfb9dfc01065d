/* Completion scripts for bash, zsh and fish. */
#include "tools/manual/manual.h"

static bool takes_path(const struct command_option *option) {
    const char *argument = option_argument(option);
    return argument &&
           (strstr(argument, "FILE") || strstr(argument, "DIR") || strcmp(argument, "OUT") == 0);
}

static void put_words(struct tk_buffer *out, const char *const *words) {
    for (size_t i = 0; words[i]; i++)
        tk_put_format(out, "%s%s", i ? " " : "", words[i]);
}

/* The first sentence, without the characters that one of the shells would read as syntax. */
static void put_hint(struct tk_buffer *out, const char *text) {
    for (; *text && !(*text == '.' && (!text[1] || text[1] == ' ')); text++)
        if (!strchr("'\\[]:", *text))
            tk_put_byte(out, (uint8_t)*text);
}

static void put_each_option(struct tk_buffer *out, const struct command *command,
                            void (*put)(struct tk_buffer *, const struct command *,
                                        const struct command_option *)) {
    struct option_list options = command_options(command);
    TK_EACH (option, &options)
        put(out, command, *option);
    tk_array_free(&options);
}

static void put_bash_name(struct tk_buffer *out, const struct command *command,
                          const struct command_option *option) {
    (void)command;
    tk_put_format(out, " --%s", option->name);
}

static void put_bash_values(struct tk_buffer *out, const struct command *command,
                            const struct command_option *option) {
    if (option->flag || takes_path(option))
        return;
    tk_put_format(out, "    '%s --%s'", command->name, option->name);
    if (option->letter)
        tk_put_format(out, " | '%s -%c'", command->name, option->letter);
    tk_put_literal(out, ") compopt +o default 2>/dev/null; words='");
    if (option->choice)
        put_words(out, option->choices);
    tk_put_literal(out, "' ;;\n");
}

void put_bash_completion(struct tk_buffer *out) {
    tk_put_literal(out, "_tracekit() {\n"
                        "  local word=$2 before=$3 words=\n"
                        "  [[ $before == = ]] && before=${COMP_WORDS[COMP_CWORD - 2]}\n"
                        "  if ((COMP_CWORD == 1)); then\n"
                        "    words='--help --version");
    TK_EACH (command, listed_commands())
        tk_put_format(out, " %s", (*command)->name);
    tk_put_literal(out, "'\n"
                        "  elif [[ \" ${COMP_WORDS[*]:0:COMP_CWORD} \" == *' -- '* ]]; then\n"
                        "    [[ $before == -- && $word != */* ]] &&\n"
                        "      mapfile -t COMPREPLY < <(compgen -c -- \"$word\")\n"
                        "    return 0\n"
                        "  elif [[ $word == -* ]]; then\n"
                        "    case ${COMP_WORDS[1]} in\n");
    TK_EACH (command, listed_commands()) {
        tk_put_format(out, "    %s) words='", (*command)->name);
        put_each_option(out, *command, put_bash_name);
        tk_put_literal(out, "' ;;\n");
    }
    tk_put_literal(out, "    esac\n  else\n    case \"${COMP_WORDS[1]} $before\" in\n");
    TK_EACH (command, listed_commands())
        put_each_option(out, *command, put_bash_values);
    tk_put_literal(out, "    esac\n  fi\n"
                        "  mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n"
                        "}\n"
                        "complete -o default -F _tracekit tracekit\n");
}

static void put_zsh_option(struct tk_buffer *out, const struct command *command,
                           const struct command_option *option) {
    (void)command;
    tk_put_format(out, " \\\n    %s", option->repeated || option->list ? "'*'" : "");
    if (option->letter)
        tk_put_format(out, "{-%c,--%s}'[", option->letter, option->name);
    else
        tk_put_format(out, "'--%s[", option->name);
    put_hint(out, option->help);
    tk_put_literal(out, option->flag ? "]" : "]:value:");
    if (option->choice) {
        tk_put_byte(out, '(');
        put_words(out, option->choices);
        tk_put_byte(out, ')');
    }
    tk_put_literal(out, takes_path(option) ? "_files'" : "'");
}

void put_zsh_completion(struct tk_buffer *out) {
    tk_put_literal(out, "#compdef tracekit\nif ((CURRENT == 2)); then\n  local -a names=(\n");
    TK_EACH (command, listed_commands()) {
        tk_put_format(out, "    '%s:", (*command)->name);
        put_hint(out, (*command)->summary);
        tk_put_literal(out, "'\n");
    }
    tk_put_literal(out, "  )\n  _describe command names\n  return\nfi\n"
                        "shift words\n((CURRENT--))\ncase $words[1] in\n");
    TK_EACH (command, listed_commands()) {
        tk_put_format(out, "%s)\n  _arguments -S", (*command)->name);
        put_each_option(out, *command, put_zsh_option);
        tk_put_format(out, " \\\n    '%s' ;;\n",
                      (*command)->traits & TAKES_PROGRAM ? "*::program:_normal" : "*:file:_files");
    }
    tk_put_literal(out, "esac\n");
}

static void put_fish_option(struct tk_buffer *out, const struct command *command,
                            const struct command_option *option) {
    tk_put_format(out, "complete -c tracekit -n '__fish_seen_subcommand_from %s' -l %s",
                  command->name, option->name);
    if (option->letter)
        tk_put_format(out, " -s %c", option->letter);
    tk_put_literal(out, option->flag ? "" : takes_path(option) ? " -r" : " -x");
    if (option->choice) {
        tk_put_literal(out, " -a '");
        put_words(out, option->choices);
        tk_put_byte(out, '\'');
    }
    tk_put_literal(out, " -d '");
    put_hint(out, option->help);
    tk_put_literal(out, "'\n");
}

void put_fish_completion(struct tk_buffer *out) {
    TK_EACH (command, listed_commands()) {
        tk_put_format(out, "complete -c tracekit -n __fish_use_subcommand -f -a %s -d '",
                      (*command)->name);
        put_hint(out, (*command)->summary);
        tk_put_literal(out, "'\n");
        put_each_option(out, *command, put_fish_option);
    }
}
