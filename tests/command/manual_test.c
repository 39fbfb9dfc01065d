/* The help, the man page, the docs and the completion scripts agree with each other. */
#include "planted.h"

#define COMMANDS TRACEKIT "--help | sed -n '/^Commands:/,/^$/s/^  \\([a-z]*\\) .*/\\1/p'"

START_TEST(the_docs_are_up_to_date) {
    struct outcome difference =
        run(TRACEKIT "manual --format markdown | diff '" SOURCE_DIR "/docs/command.md' -");
    ck_assert_msg(difference.status == 0, "docs/command.md is stale; run ./dev docs\n%.2000s",
                  difference.out);
}
END_TEST

START_TEST(every_option_in_the_help_is_in_the_man_page_once_for_its_command) {
    run_ok(TRACEKIT "manual | sed 's/\\\\-/-/g' >page");
    char *commands = run_ok(COMMANDS);
    assert_contains(commands, "report\nrun\n");
    for (char *command; *(command = strsep(&commands, "\n"));) {
        run_ok(TRACEKIT "%s --help | grep -Eo '^  (-., |    )--[a-z-]+' >forms", command);
        ck_assert_str_eq(run_ok("grep -Eo -e '-[^-],|--.*' forms | sort | uniq -d"), "");
        run_ok("sed -n '/^.SS %s$/,/^.S[SH] /p; /^.SH \"Query/,/^.SH/p' page >section", command);
        run_ok("for option in $(grep -o -e '--.*' forms | grep -v help); do "
               "grep -q -e $option section || { echo %s $option >&2; exit 1; }; done",
               command);
    }
}
END_TEST

static void need(const char *program) {
    if (run("command -v %s", program).status != 0)
        skip_test("the program that would read it is not installed");
}

START_TEST(man_shows_the_page_without_warnings) {
    need("groff");
    struct outcome shown = run(TRACEKIT "manual | groff -man -ww -Tutf8 -P-cbou");
    ck_assert_str_eq(shown.err, "");
    assert_contains(shown.out, "Sum up a profile on one screen");
}
END_TEST

static const char *bash_offers(const char *words) {
    return run_ok(TRACEKIT "manual --format bash >script && bash -c '. ./script; COMP_WORDS=(%s); "
                           "COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _tracekit tracekit "
                           "\"${COMP_WORDS[-1]}\" \"${COMP_WORDS[-2]}\"; echo ${COMPREPLY[*]}'",
                  words);
}

START_TEST(bash_completes_commands_options_and_choices) {
    ck_assert_str_eq(bash_offers("tracekit rep"), "report\n");
    ck_assert_str_eq(bash_offers("tracekit run --h"), "--hz --hitch --help\n");
    ck_assert_str_eq(bash_offers("tracekit run --clock t"), "timer\n");
    ck_assert_str_eq(bash_offers("tracekit run -- game --h"), "\n");
}
END_TEST

START_TEST(fish_completes_options_and_choices) {
    need("fish");
    assert_contains(run_ok(TRACEKIT "manual --format fish >script && HOME=$PWD fish -N -c "
                                    "'source script; complete -C \"tracekit run --clock t\"'"),
                    "timer");
}
END_TEST

START_TEST(zsh_passes_each_commands_options_to_its_completer) {
    need("zsh");
    assert_contains(run_ok(TRACEKIT "manual --format zsh >script && zsh -fc '_arguments() { print "
                                    "-rl -- $@ }; words=(tracekit run -); CURRENT=3; . ./script'"),
                    "]:value:(auto perf timer wall)\n");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, the_docs_are_up_to_date);
    tcase_add_test(tests, every_option_in_the_help_is_in_the_man_page_once_for_its_command);
    tcase_add_test(tests, man_shows_the_page_without_warnings);
    tcase_add_test(tests, bash_completes_commands_options_and_choices);
    tcase_add_test(tests, fish_completes_options_and_choices);
    tcase_add_test(tests, zsh_passes_each_commands_options_to_its_completer);
}
