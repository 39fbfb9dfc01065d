/* The man page and docs/command.md: one text, in two markups. */
#include "tools/manual/manual.h"

struct markup {
    const char *section[2], *command[2], *usage[2], *paragraph[2], *list[2], *term[2], *meaning[2];
    void (*put_prose)(struct tk_buffer *out, const char *text, size_t size);
    void (*put_code)(struct tk_buffer *out, const char *text, size_t size);
};

struct page {
    struct tk_buffer *out;
    const struct markup *markup;
};

static void put_roff(struct tk_buffer *out, const char *text, size_t size) {
    if (size && (*text == '.' || *text == '\''))
        tk_put_literal(out, "\\&");
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '-' || text[i] == '\\')
            tk_put_byte(out, '\\');
        tk_put_byte(out, text[i] == '\\' ? 'e' : (uint8_t)text[i]);
    }
}

static void put_backslashed(struct tk_buffer *out, const char *text, size_t size,
                            const char *special) {
    for (size_t i = 0; i < size; i++) {
        if (strchr(special, text[i]))
            tk_put_byte(out, '\\');
        tk_put_byte(out, (uint8_t)text[i]);
    }
}

static void put_markdown_prose(struct tk_buffer *out, const char *text, size_t size) {
    put_backslashed(out, text, size, "\\|<*");
}

static void put_markdown_code(struct tk_buffer *out, const char *text, size_t size) {
    put_backslashed(out, text, size, "|");
}

static void add(const struct page *page, const char *const around[2], const char *text,
                size_t size) {
    const struct markup *markup = page->markup;
    bool is_code = around == markup->usage || around == markup->term;
    tk_put_literal(page->out, around[0]);
    (is_code ? markup->put_code : markup->put_prose)(page->out, text, size);
    tk_put_literal(page->out, around[1]);
}

static void add_text(const struct page *page, const char *const around[2], const char *text) {
    add(page, around, text, strlen(text));
}

static void add_paragraphs(const struct page *page, const char *text) {
    for (size_t size; text && *text; text += size + strspn(text + size, "\n"))
        add(page, page->markup->paragraph, text, size = strcspn(text, "\n"));
}

static void add_options(const struct page *page, const struct command_option *options) {
    for (; options && options->name; options++) {
        struct tk_buffer text = {0};
        put_option_form(&text, options);
        add_text(page, page->markup->term, tk_buffer_text(&text));
        text.count = 0;
        put_option_help(&text, options);
        add_text(page, page->markup->meaning, tk_buffer_text(&text));
        tk_array_free(&text);
    }
}

static void add_command(const struct page *page, const struct command *command) {
    const struct markup *markup = page->markup;
    struct tk_buffer text = {0};
    add_text(page, markup->command, command->name);
    put_usage(&text, command);
    add_text(page, markup->usage, tk_buffer_text(&text));
    text.count = 0;
    tk_put_format(&text, "%s.%s\n%s", command->summary,
                  command->traits & TAKES_QUERY ? " It takes the query options." : "",
                  command->description ? command->description : "");
    add_paragraphs(page, tk_buffer_text(&text));
    tk_array_free(&text);
    if (!command->options && !(command->traits & (PRINTS_JSON | PRINTS_CSV | TAKES_LIMIT)))
        return;
    tk_put_literal(page->out, markup->list[0]);
    add_options(page, command->options);
    for (unsigned trait = PRINTS_JSON; trait <= TAKES_LIMIT; trait *= 2)
        add_options(page, trait_options(command->traits & trait));
    tk_put_literal(page->out, markup->list[1]);
}

static void add_body(const struct page *page) {
    const struct markup *markup = page->markup;
    add_paragraphs(page, "tracekit records a profile of a program, and reads it. A profile may be "
                         "finished, still growing, or left by a process that died. Every command "
                         "takes --help.");
    add_text(page, markup->section, "Commands");
    TK_EACH (command, listed_commands())
        add_command(page, *command);
    add_text(page, markup->section, "Query options");
    add_paragraphs(page, "These choose a part of the profile. A time is a number and a unit, such "
                         "as 250us, 16.6ms or 2s; a bare number is milliseconds.");
    tk_put_literal(page->out, markup->list[0]);
    add_options(page, trait_options(TAKES_QUERY));
    tk_put_literal(page->out, markup->list[1]);
    add_text(page, markup->section, "Output");
    add_paragraphs(
        page,
        "Results go to standard output, as UTF-8. Warnings, and progress on a terminal, go to "
        "standard error. A cut or damaged profile gives what is intact, and a warning.\n"
        "Text shows quantities in units and spells out control characters. On a terminal it cuts "
        "long names to fit, and NO_COLOR turns bold off. JSON and CSV hold plain numbers: "
        "nanoseconds, bytes, and shares as fractions of 1. In CSV, a name that begins with =, +, - "
        "or @ gets an apostrophe before it, so that a spreadsheet does not run it.");
    add_text(page, markup->section, "Exit status");
    add_paragraphs(page, "0 when the command did its job, and 2, with the cause on standard error, "
                         "when it could not. compare exits with 1 on a regression. run exits as "
                         "the program did.");
}

void put_man_page(struct tk_buffer *out) {
    static const struct markup roff = {.section = {".SH \"", "\"\n"},
                                       .command = {".SS ", "\n"},
                                       .usage = {"\\fB", "\\fR\n"},
                                       .paragraph = {".PP\n", "\n"},
                                       .list = {"", ""},
                                       .term = {".TP\n\\fB", "\\fR\n"},
                                       .meaning = {"", "\n"},
                                       .put_prose = put_roff,
                                       .put_code = put_roff};
    tk_put_literal(out, ".TH TRACEKIT 1 \"\" \"tracekit " TRACEKIT_VERSION "\"\n"
                        ".SH NAME\ntracekit \\- profile a game or any other program\n"
                        ".SH SYNOPSIS\n.B tracekit\nCOMMAND [OPTION]... [FILE]\n.SH Description\n");
    add_body(&(struct page){out, &roff});
}

void put_markdown(struct tk_buffer *out) {
    static const struct markup markdown = {.section = {"\n## ", "\n"},
                                           .command = {"\n### ", "\n"},
                                           .usage = {"\n`", "`\n"},
                                           .paragraph = {"\n", "\n"},
                                           .list = {"\n| Option | Meaning |\n|---|---|\n", ""},
                                           .term = {"| `", "` | "},
                                           .meaning = {"", " |\n"},
                                           .put_prose = put_markdown_prose,
                                           .put_code = put_markdown_code};
    tk_put_literal(out,
                   "<!-- Written by `./dev docs` from the declarations in tools/commands. -->\n"
                   "# The tracekit command\n");
    add_body(&(struct page){out, &markdown});
}
