#include "tools/manual/manual.h"

static const char *const forms[] = {"man", "markdown", "bash", "zsh", "fish", NULL};
static void (*const writers[])(struct tk_buffer *) = {
    put_man_page, put_markdown, put_bash_completion, put_zsh_completion, put_fish_completion};

static unsigned form;

static int run(struct call *call) {
    if (call->arguments.count)
        return fail("manual takes no argument; choose a form with --format");
    struct tk_buffer text = {0};
    writers[form](&text);
    print_buffer(&text);
    tk_array_free(&text);
    return 0;
}

static const struct command_option options[] = {
    {"format", .choice = &form, .choices = forms, .help = "What to print. The default is man."},
    {0},
};

COMMAND(.name = "manual", .summary = "Print the man page, or a shell's completion script",
        .options = options, .traits = HIDDEN, .run = run)
