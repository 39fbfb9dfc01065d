/* Who may use the viewer, and what a profile can make it read. */
#include "client.h"

#include <stdio.h>
#include <unistd.h>

static struct viewer view_game(void) {
    run_ok(PLANT " game.tracekit");
    return start_viewer("game.tracekit");
}

START_TEST(it_listens_on_loopback_alone) {
    struct viewer viewer = view_game();
    /* State 0A is LISTEN, and 0100007F is 127.0.0.1. */
    char *addresses = run_ok("cat /proc/net/tcp /proc/net/tcp6 | awk -F'[ :]+' '$7 == \"0A\" && "
                             "$4 == \"%04X\" {print $3}'",
                             viewer.port);
    ck_assert_str_eq(addresses, "0100007F\n");
    stop_viewer(&viewer);
}
END_TEST

START_TEST(every_path_needs_the_whole_token) {
    struct viewer viewer = view_game();
    char wrong[4][80];
    snprintf(wrong[0], sizeof *wrong, "%s", "");
    snprintf(wrong[1], sizeof *wrong, "/%.31s", viewer.token);
    snprintf(wrong[2], sizeof *wrong, "/%.31s%c", viewer.token, viewer.token[31] ^ 1);
    snprintf(wrong[3], sizeof *wrong, "/%s0", viewer.token);
    const char *paths[] = {"", "main.js", "api/info"};
    for (size_t path = 0; path < 3; path++) {
        ck_assert_int_eq(get(&viewer, paths[path]).status, 200);
        for (size_t i = 0; i < 4; i++) {
            struct response response = send_request(
                &viewer, "GET %s/%s HTTP/1.1\r\nHost: localhost\r\n", wrong[i], paths[path]);
            ck_assert_int_eq(response.status, 403);
            ck_assert(!strstr(response.body, viewer.token));
            ck_assert(!strstr(response.headers, viewer.token));
        }
    }
    stop_viewer(&viewer);
}
END_TEST

START_TEST(each_run_has_its_own_token) {
    struct viewer first = view_game(), second = start_viewer("game.tracekit");
    ck_assert_uint_eq(strlen(first.token), 32);
    ck_assert_str_ne(first.token, second.token);
    stop_viewer(&first);
    stop_viewer(&second);
}
END_TEST

START_TEST(the_host_header_must_name_this_machine) {
    static const struct {
        const char *header;
        bool allowed;
    } cases[] = {{"Host: 127.0.0.1:8000\r\n", true},
                 {"Host: LocalHost\r\n", true},
                 {"Host: [::1]:8000\r\n", true},
                 {"Host: other.invalid\r\n", false},
                 {"Host: localhost.other.invalid\r\n", false},
                 {"Host: 127.0.0.1.other.invalid:80\r\n", false},
                 {"Host: localhost:80@other.invalid\r\n", false},
                 {"Host: \r\n", false},
                 {"", false}};
    struct viewer viewer = view_game();
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        int status =
            send_request(&viewer, "GET /%s/api/info HTTP/1.0\r\n%s", viewer.token, cases[i].header)
                .status;
        ck_assert_msg(status == (cases[i].allowed ? 200 : 403), "%d: %s", status, cases[i].header);
    }
    stop_viewer(&viewer);
}
END_TEST

START_TEST(it_serves_its_own_page_and_nothing_else) {
    struct viewer viewer = view_game();
    struct response page = get(&viewer, "");
    assert_contains(page.headers, "default-src 'none'; script-src 'self';");
    assert_contains(page.headers, "Referrer-Policy: no-referrer");
    ck_assert(!strstr(page.headers, "Access-Control"));
    const char *paths[] = {"game.tracekit", "../game.tracekit", "%2e%2e/viewer.log", "api/other"};
    for (size_t i = 0; i < 4; i++)
        ck_assert_int_eq(get(&viewer, paths[i]).status, 404);
    ck_assert_int_eq(
        send_request(&viewer, "POST /%s/api/info HTTP/1.1\r\nHost: localhost\r\n", viewer.token)
            .status,
        405);
    stop_viewer(&viewer);
}
END_TEST

START_TEST(the_browser_is_given_an_address_that_works_once) {
    run_ok(PLANT " game.tracekit && printf '#!/bin/sh\\necho \"$1\" >new; mv new opened' >browser "
                 "&& chmod +x browser");
    struct viewer viewer = start_viewer_with("BROWSER=./browser", "game.tracekit");
    char *ticket =
        run_ok("until [ -e opened ]; do sleep 0.01; done; cut -d/ -f4 opened | tr -d '\\n'");
    ck_assert(!strstr(ticket, viewer.token));
    struct response first =
        send_request(&viewer, "GET /%s HTTP/1.1\r\nHost: localhost\r\n", ticket);
    ck_assert_int_eq(first.status, 303);
    assert_contains(first.headers, viewer.token);
    ck_assert_int_eq(
        send_request(&viewer, "GET /%s HTTP/1.1\r\nHost: localhost\r\n", ticket).status, 403);
    stop_viewer(&viewer);
}
END_TEST

/* What the viewer shows of a file that a profile names, or NULL if it refuses. */
static const char *shown(const char *name, const char *options) {
    char words[256], question[4096];
    run_ok(PLANT " game.tracekit source '%s'", name);
    snprintf(words, sizeof words, "%s game.tracekit", options);
    snprintf(question, sizeof question, "source?file=%s", name);
    struct viewer viewer = start_viewer(words);
    json_t *answer = ask(&viewer, question);
    stop_viewer(&viewer);
    ck_assert_uint_eq(json_array_size(json_object_get(answer, "lines")), 4);
    ck_assert(!json_object_get(answer, "text") != !json_object_get(answer, "refusal"));
    return json_string_value(json_object_get(answer, "text"));
}

static void make_folders(void) {
    run_ok("mkdir -p game/src game-private && printf code >game/src/a.c && "
           "printf secret >game-private/key && cd game && ln -s ../game-private/key link.c && "
           "ln -s ../game-private linked && ln -s src/a.c alias.c && mkfifo pipe.c && "
           "printf 'a\\0b' >binary.c && truncate -s 1G huge.c");
    ck_assert_int_eq(chdir("game"), 0);
}

static const char *absolute(const char *relative) {
    return run_ok("printf %%s \"$(dirname \"$PWD\")/%s\"", relative);
}

START_TEST(source_comes_from_the_working_folder) {
    make_folders();
    const char *names[] = {"src/a.c", absolute("game/src/a.c"), "alias.c", "src/../src/a.c",
                           "/built/elsewhere/src/a.c"};
    ck_assert_pstr_eq(shown(names[_i], ""), "code");
}
END_TEST

START_TEST(no_name_leads_out_of_the_working_folder) {
    make_folders();
    const char *names[] = {absolute("game-private/key"),
                           absolute("game/../game-private/key"),
                           "../game-private/key",
                           "src/../../game-private/key",
                           "link.c",
                           "linked/key",
                           "/proc/self/cwd/../game-private/key",
                           "pipe.c",
                           "src",
                           "binary.c",
                           "huge.c"};
    ck_assert_ptr_null(shown(names[_i], ""));
}
END_TEST

START_TEST(named_folders_replace_the_working_folder) {
    make_folders();
    ck_assert_pstr_eq(shown(absolute("game-private/key"), "--source ../game-private"), "secret");
    ck_assert_ptr_null(shown(absolute("game/src/a.c"), "--source ../game-private"));
    ck_assert_pstr_eq(shown(absolute("game/src/a.c"), "--source ../game-private --source src"),
                      "code");
}
END_TEST

START_TEST(a_bad_command_line_is_explained) {
    struct viewer viewer = view_game();
    char busy[64];
    snprintf(busy, sizeof busy, "--port %u game.tracekit", viewer.port);
    const char *cases[][2] = {{"", "one profile, or two"},
                              {"game.tracekit game.tracekit game.tracekit", "one profile, or two"},
                              {"game.tracekit missing.tracekit", "missing.tracekit"},
                              {"--source nowhere game.tracekit", "nowhere: No such file"},
                              {"--source game.tracekit game.tracekit", "Not a directory"},
                              {"--port 65536 game.tracekit", "1 to 65535"},
                              {busy, "already in use"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct outcome outcome = run(TRACEKIT_COMMAND " view --no-open %s", cases[i][0]);
        ck_assert_int_eq(outcome.status, 2);
        assert_contains(outcome.err, cases[i][1]);
    }
    stop_viewer(&viewer);
}
END_TEST

START_TEST(other_commands_do_not_load_the_web_server) {
    char *libraries = run_ok("LD_TRACE_LOADED_OBJECTS=1 " TRACEKIT_COMMAND);
    assert_contains(libraries, "libc.so");
    ck_assert(!strstr(libraries, "microhttpd") && !strstr(libraries, "gnutls"));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, it_listens_on_loopback_alone);
    tcase_add_test(tests, every_path_needs_the_whole_token);
    tcase_add_test(tests, each_run_has_its_own_token);
    tcase_add_test(tests, the_host_header_must_name_this_machine);
    tcase_add_test(tests, it_serves_its_own_page_and_nothing_else);
    tcase_add_test(tests, the_browser_is_given_an_address_that_works_once);
    tcase_add_loop_test(tests, source_comes_from_the_working_folder, 0, 5);
    tcase_add_loop_test(tests, no_name_leads_out_of_the_working_folder, 0, 11);
    tcase_add_test(tests, named_folders_replace_the_working_folder);
    tcase_add_test(tests, a_bad_command_line_is_explained);
    tcase_add_test(tests, other_commands_do_not_load_the_web_server);
}
