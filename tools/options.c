#include "tools/options.h"

#include "base/spelling.h"
#include "tools/registry.h"

#include <getopt.h>
#include <math.h>
#include <tracekit/parse.h>

/* getopt_long's codes: for a word that is no option, and for the first option without a letter. */
enum { ARGUMENT = 1, FIRST_LONG = 256 };

static const char blanks[] = " \t\r\n";

bool parse_number(const char *text, uint64_t *number) {
    const char *at = text + strspn(text, blanks), *first = at += *at == '+';
    uint64_t value = 0;
    for (; *at && !strchr(blanks, *at); at++) {
        if ((*at == ',' || *at == '_') && at > first && strspn(at + 1, "0123456789") == 3)
            continue;
        if (*at < '0' || *at > '9' || __builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, *at - '0', &value))
            return false;
    }
    if (at == first || at[strspn(at, blanks)])
        return false;
    *number = value;
    return true;
}

static bool parse_real(const char *text, double *real) {
    char *end;
    double value = strtod(text, &end);
    if (end == text || !isfinite(value) || end[strspn(end, " \t\r\n%")])
        return false;
    *real = value;
    return true;
}

void put_choices(struct tk_buffer *out, const char *const *choices) {
    for (size_t i = 0; choices[i]; i++)
        tk_put_format(out, "%s%s", i == 0 ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
}

static bool refuse(const struct command_option *option, const char *value, const char *wanted) {
    fail("--%s \"%s\" is not %s", option->name, value, wanted);
    return false;
}

static bool set_choice(const struct command_option *option, const char *value) {
    if (tracekit_parse_choice(value, option->choices, option->choice))
        return true;
    struct tk_buffer wanted = {0};
    tk_put_literal(&wanted, "known; use ");
    put_choices(&wanted, option->choices);
    refuse(option, value, tk_buffer_text(&wanted));
    tk_array_free(&wanted);
    return false;
}

static bool set_option(const struct command_option *option, const char *value) {
    if (option->given)
        *option->given = true;
    if (option->choice)
        return set_choice(option, value);
    if (option->number)
        return parse_number(value, option->number) || refuse(option, value, "a whole number");
    if (option->real)
        return parse_real(value, option->real) || refuse(option, value, "a number, such as 2.5");
    if (option->duration)
        return tracekit_parse_duration(value, option->duration) ||
               refuse(option, value, "a time, such as 16.6ms or 2s");
    if (option->size)
        return tracekit_parse_size(value, option->size) ||
               refuse(option, value, "a size, such as 64M");
    if (option->rate)
        return tracekit_parse_rate(value, option->rate) ||
               refuse(option, value, "a rate, such as 1000 or 5kHz");
    struct words *words = option->list ? option->list : option->repeated;
    if (words)
        need_memory(tk_push(words, value));
    if (option->text)
        *option->text = value;
    if (option->flag)
        *option->flag = true;
    return true;
}

struct parser {
    const struct command *command;
    struct option_list options;
    TK_ARRAY(struct option) long_options;
    struct tk_buffer letters;
};

static int option_code(const struct parser *parser, size_t index) {
    char letter = parser->options.items[index]->letter;
    return letter ? letter : FIRST_LONG + (int)index;
}

static const struct command_option *option_for(const struct parser *parser, int code) {
    for (size_t i = 0; i < parser->options.count; i++)
        if (option_code(parser, i) == code)
            return parser->options.items[i];
    return NULL;
}

static void describe_to_getopt(struct parser *parser) {
    tk_put_literal(&parser->letters, parser->command->traits & TAKES_PROGRAM ? "+:" : "-:");
    for (size_t i = 0; i < parser->options.count; i++) {
        const struct command_option *option = parser->options.items[i];
        struct option entry = {option->name, option->flag ? no_argument : required_argument, NULL,
                               option_code(parser, i)};
        need_memory(tk_push(&parser->long_options, entry));
        if (option->letter)
            tk_put_format(&parser->letters, "%c%s", option->letter, option->flag ? "" : ":");
    }
    need_memory(tk_push(&parser->long_options, (struct option){0}));
}

static void refuse_option(const struct parser *parser, const char *word) {
    const char *name = parser->command->name;
    struct tk_guess guess = {.typed = word, .size = strcspn(word, "=")};
    TK_EACH (option, &parser->options)
        tk_guess_consider(&guess, (*option)->name);
    if (guess.best)
        fail("%s has no option %s; did you mean --%s?", name, word, guess.best);
    else
        fail("%s has no option %s; see \"tracekit %s --help\"", name, word, name);
}

static void explain_misuse(const struct parser *parser, const char *word) {
    const struct command_option *option = option_for(parser, optopt);
    if (option && option->flag)
        fail("--%s takes no value", option->name);
    else if (option)
        fail("--%s needs a value: --%s %s", option->name, option->name, option_argument(option));
    else
        refuse_option(parser, word);
}

static bool read_words(struct parser *parser, int count, char **words, struct words *arguments) {
    const char *letters = tk_buffer_text(&parser->letters);
    struct words *taker = arguments;
    /* `at` is the word being read: optind passes a word only after its last letter. */
    for (int code, at = optind;
         (code = getopt_long(count, words, letters, parser->long_options.items, NULL)) != -1;
         at = optind) {
        if (code == ARGUMENT) {
            need_memory(tk_push(taker, optarg));
            continue;
        }
        const struct command_option *option = option_for(parser, code);
        if (!option)
            explain_misuse(parser, words[at]);
        if (!option || !set_option(option, optarg))
            return false;
        taker = option->list ? option->list : arguments;
    }
    for (int i = optind; i <= count; i++)
        need_memory(tk_push(arguments, words[i]));
    arguments->count--;
    return true;
}

bool parse_options(const struct command *command, int count, char **words,
                   struct words *arguments) {
    struct parser parser = {.command = command, .options = command_options(command)};
    describe_to_getopt(&parser);
    bool parsed = read_words(&parser, count, words, arguments);
    tk_array_free(&parser.options);
    tk_array_free(&parser.long_options);
    tk_array_free(&parser.letters);
    return parsed;
}
