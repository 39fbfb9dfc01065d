#include "tools/viewer/http.h"

#include "base/log.h"
#include "tools/viewer/assets.h"
#include "tools/viewer/guard.h"
#include "tools/viewer/mhd.h"

#include <errno.h>
#include <netinet/in.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

enum { MAX_CONNECTIONS = 64, IDLE_SECONDS = 60, ADDRESS_SIZE = 80 };

struct tk_http {
    struct MHD_Daemon *daemon;
    tk_http_handler *handler;
    void *context;
    struct tk_secret token, ticket;
    bool ticket_used;
    char address[ADDRESS_SIZE], ticket_address[ADDRESS_SIZE];
};

struct tk_http_request {
    struct MHD_Connection *connection;
    int socket;
};

struct reply {
    unsigned status;
    const char *type, *location;
    const void *bytes;
    size_t size;
    bool owned; /* the bytes are freed once sent */
};

/* The page runs its own scripts alone, cannot turn text into markup, and tells no one its address.
 */
static const char *const fixed_headers[][2] = {
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
     "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
     "require-trusted-types-for 'script'; trusted-types 'none'"},
    {"X-Content-Type-Options", "nosniff"},
    {"Referrer-Policy", "no-referrer"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Cache-Control", "no-store"},
};

static enum MHD_Result send_reply(struct MHD_Connection *connection, struct reply reply) {
    struct MHD_Response *response = tk_mhd.create_response_from_buffer(
        reply.size, (void *)reply.bytes,
        reply.owned ? MHD_RESPMEM_MUST_FREE : MHD_RESPMEM_PERSISTENT);
    if (!response) {
        free(reply.owned ? (void *)reply.bytes : NULL);
        return MHD_NO;
    }
    bool ok = tk_mhd.add_response_header(response, "Content-Type", reply.type);
    for (size_t i = 0; i < TK_LENGTH(fixed_headers); i++)
        ok = ok && tk_mhd.add_response_header(response, fixed_headers[i][0], fixed_headers[i][1]);
    if (reply.location)
        ok = ok && tk_mhd.add_response_header(response, "Location", reply.location);
    ok = ok && tk_mhd.queue_response(connection, reply.status, response);
    tk_mhd.destroy_response(response);
    return ok ? MHD_YES : MHD_NO;
}

static struct reply text_reply(unsigned status, const char *text) {
    return (struct reply){status, "text/plain; charset=utf-8", NULL, text, strlen(text), false};
}

static struct reply redirect_to_page(const struct tk_http *http) {
    struct reply reply = text_reply(MHD_HTTP_SEE_OTHER, "");
    /* The path alone, so that it also works through a tunnel. */
    reply.location = strstr(http->address, http->token.text) - 1;
    return reply;
}

static struct reply asset_reply(const char *path) {
    for (const struct tk_asset *asset = tk_assets; asset->path; asset++)
        if (strcmp(asset->path, path) == 0)
            return (struct reply){MHD_HTTP_OK, asset->type, NULL, asset->bytes, asset->size, false};
    return text_reply(MHD_HTTP_NOT_FOUND, "The viewer has no such file.\n");
}

static struct reply api_reply(struct tk_http *http, struct MHD_Connection *connection,
                              const char *name) {
    const union MHD_ConnectionInfo *info =
        tk_mhd.get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD);
    struct tk_http_request request = {connection, info ? info->connect_fd : -1};
    struct tk_buffer body = {0};
    unsigned status = http->handler(http->context, name, &request, &body);
    if (!body.failed)
        return (struct reply){status, "application/json", NULL, body.items, body.count, true};
    tk_array_free(&body);
    return text_reply(MHD_HTTP_INTERNAL_SERVER_ERROR, "The viewer ran out of memory.\n");
}

static struct reply route(struct tk_http *http, struct MHD_Connection *connection, const char *url,
                          const char *method) {
    if (!tk_host_is_local(tk_mhd.lookup_connection_value(connection, MHD_HEADER_KIND, "Host")))
        return text_reply(MHD_HTTP_FORBIDDEN,
                          "The viewer answers only to 127.0.0.1 and localhost.\n");
    if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
        return text_reply(MHD_HTTP_METHOD_NOT_ALLOWED, "The viewer answers only GET and HEAD.\n");
    if (tk_secret_strip(&http->ticket, url) &&
        !__atomic_exchange_n(&http->ticket_used, true, __ATOMIC_RELAXED))
        return redirect_to_page(http);
    const char *path = tk_secret_strip(&http->token, url);
    if (!path)
        return text_reply(MHD_HTTP_FORBIDDEN,
                          "Open the whole address that tracekit view printed.\n");
    if (!*path)
        return redirect_to_page(http);
    if (strncmp(path, "/api/", 5) == 0)
        return api_reply(http, connection, path + 5);
    return asset_reply(path[1] ? path : "/index.html");
}

static enum MHD_Result on_request(void *http, struct MHD_Connection *connection, const char *url,
                                  const char *method, const char *version, const char *upload,
                                  size_t *upload_size, void **state) {
    (void)version, (void)upload, (void)upload_size;
    /* The first call brings only the headers, and a reply to it would close the connection. */
    if (!*state && strcmp(method, "GET") == 0) {
        *state = http;
        return MHD_YES;
    }
    return send_reply(connection, route(http, connection, url, method));
}

/* The socket is made here, not by the library, so that a failure comes with its cause. */
static int listen_on_loopback(uint16_t *port, tracekit_error *error) {
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(*port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), on = 1;
    if (listener >= 0 && setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
        bind(listener, (struct sockaddr *)&address, size) == 0 &&
        listen(listener, MAX_CONNECTIONS) == 0 &&
        getsockname(listener, (struct sockaddr *)&address, &size) == 0) {
        *port = ntohs(address.sin_port);
        return listener;
    }
    tk_fail(error, "cannot listen on 127.0.0.1:%u: %s%s", *port, strerror(errno),
            *port ? "; choose another --port, or leave it out" : "");
    if (listener >= 0)
        close(listener);
    return -1;
}

static bool start_daemon(struct tk_http *http, uint16_t port, tracekit_error *error) {
    int listener = listen_on_loopback(&port, error);
    if (listener < 0)
        return false;
    snprintf(http->address, ADDRESS_SIZE, "http://127.0.0.1:%u/%s/", port, http->token.text);
    snprintf(http->ticket_address, ADDRESS_SIZE, "http://127.0.0.1:%u/%s", port, http->ticket.text);
    /* A thread for each connection, so that a slow tree never holds up the timeline. */
    http->daemon = tk_mhd.start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL,
        on_request, http, MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_CONNECTION_LIMIT,
        (unsigned)MAX_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS,
        MHD_OPTION_END);
    return http->daemon || tk_fail(error, "libmicrohttpd could not start: %s", strerror(errno));
}

struct tk_http *tk_http_start(uint16_t port, tk_http_handler *handler, void *context,
                              tracekit_error *error) {
    struct tk_http *http = calloc(1, sizeof *http);
    if (!http) {
        tk_fail(error, "cannot start the viewer: %s", strerror(ENOMEM));
        return NULL;
    }
    http->handler = handler;
    http->context = context;
    if (tk_mhd_load(error) && tk_secret_make(&http->token, error) &&
        tk_secret_make(&http->ticket, error) && start_daemon(http, port, error))
        return http;
    free(http);
    return NULL;
}

void tk_http_stop(struct tk_http *http) {
    tk_mhd.stop_daemon(http->daemon);
    free(http);
}

const char *tk_http_address(const struct tk_http *http) {
    return http->address;
}

const char *tk_http_ticket_address(const struct tk_http *http) {
    return http->ticket_address;
}

const char *tk_http_argument(struct tk_http_request *request, const char *name) {
    return tk_mhd.lookup_connection_value(request->connection, MHD_GET_ARGUMENT_KIND, name);
}

bool tk_http_abandoned(struct tk_http_request *request) {
    struct pollfd peer = {.fd = request->socket, .events = POLLRDHUP};
    return poll(&peer, 1, 0) > 0;
}
