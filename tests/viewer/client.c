#include "client.h"

#include "base/text.h"

#include <arpa/inet.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

struct viewer start_viewer_with(const char *variables, const char *words) {
    char command[4096], line[256] = "";
    snprintf(command, sizeof command, "%s exec %s view %s 2>viewer.log", variables,
             TRACEKIT_COMMAND, words);
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    struct viewer viewer = {.pid = fork()};
    if (!viewer.pid) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(ends[1], STDOUT_FILENO);
        execl("/bin/sh", "sh", "-c", command, NULL);
        _exit(127);
    }
    close(ends[1]);
    ck_assert_int_ge(read(ends[0], line, sizeof line - 1), 0);
    close(ends[0]);
    char port[8];
    ck_assert_msg(sscanf(line, "http://127.0.0.1:%7[0-9]/%63[0-9a-f]/\n", port, viewer.token) == 2,
                  "no address: %s", run_ok("cat viewer.log"));
    viewer.port = (unsigned)strtoul(port, NULL, 10);
    return viewer;
}

struct viewer start_viewer(const char *words) {
    char all[2048];
    snprintf(all, sizeof all, "--no-open %s", words);
    return start_viewer_with("", all);
}

void stop_viewer(const struct viewer *viewer) {
    int status;
    kill(viewer->pid, SIGINT);
    ck_assert_int_eq(waitpid(viewer->pid, &status, 0), viewer->pid);
    ck_assert_msg(status == 0, "status %d: %s", status, run_ok("cat viewer.log"));
}

int connect_to(const char *address, unsigned port) {
    struct sockaddr_in peer = {.sin_family = AF_INET, .sin_port = htons((uint16_t)port)};
    inet_pton(AF_INET, address, &peer.sin_addr);
    int connection = socket(AF_INET, SOCK_STREAM, 0);
    if (connect(connection, (struct sockaddr *)&peer, sizeof peer) == 0)
        return connection;
    close(connection);
    return -1;
}

struct response send_request(const struct viewer *viewer, const char *format, ...) {
    static struct tk_buffer text;
    va_list arguments;
    va_start(arguments, format);
    text.count = 0;
    tk_put_format_list(&text, format, arguments);
    va_end(arguments);
    tk_put_literal(&text, "Connection: close\r\n\r\n");
    int connection = connect_to("127.0.0.1", viewer->port);
    ck_assert_int_eq(send(connection, text.items, text.count, MSG_NOSIGNAL), text.count);

    char piece[65536];
    text.count = 0;
    for (ssize_t size; (size = read(connection, piece, sizeof piece)) > 0;)
        tk_put_bytes(&text, piece, (size_t)size);
    close(connection);
    char *headers = (char *)tk_buffer_text(&text), *blank = strstr(headers, "\r\n\r\n");
    ck_assert_msg(blank, "no response: %s", run_ok("cat viewer.log"));
    blank[2] = '\0';
    return (struct response){(int)strtol(headers + strlen("HTTP/1.1"), NULL, 10), headers,
                             blank + 4};
}

struct response get(const struct viewer *viewer, const char *path) {
    return send_request(viewer, "GET /%s/%s HTTP/1.1\r\nHost: 127.0.0.1:%u\r\n", viewer->token,
                        path, viewer->port);
}

json_t *ask(const struct viewer *viewer, const char *question) {
    static json_t *answer;
    char path[8192];
    snprintf(path, sizeof path, "api/%s", question);
    struct response response = get(viewer, path);
    ck_assert_msg(response.status == 200, "%s: %d %s", question, response.status, response.body);
    json_error_t error;
    json_decref(answer);
    answer = json_loads(response.body, JSON_DECODE_ANY, &error);
    ck_assert_msg(answer, "%s: %s", question, error.text);
    return answer;
}
