#include "tools/viewer/guard.h"

#include "base/array.h"
#include "base/log.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>

bool tk_secret_make(struct tk_secret *secret, tracekit_error *error) {
    unsigned char bytes[TK_SECRET_LENGTH / 2];
    if (getentropy(bytes, sizeof bytes) != 0)
        return tk_fail(error, "cannot make the viewer's token: %s", strerror(errno));
    for (size_t i = 0; i < sizeof bytes; i++)
        snprintf(secret->text + 2 * i, 3, "%02x", bytes[i]);
    return true;
}

const char *tk_secret_strip(const struct tk_secret *secret, const char *path) {
    if (*path++ != '/' || strnlen(path, TK_SECRET_LENGTH) < TK_SECRET_LENGTH)
        return NULL;
    /* Every byte is compared, so the time taken says nothing of how many were right. */
    volatile unsigned difference = 0;
    for (size_t i = 0; i < TK_SECRET_LENGTH; i++)
        difference |= (unsigned char)(path[i] ^ secret->text[i]);
    const char *rest = path + TK_SECRET_LENGTH;
    return !difference && (!*rest || *rest == '/') ? rest : NULL;
}

static bool is_port_or_nothing(const char *text) {
    return !*text || (*text == ':' && text[1] && !text[1 + strspn(text + 1, "0123456789")]);
}

bool tk_host_is_local(const char *host) {
    static const char *const names[] = {"127.0.0.1", "localhost", "[::1]"};
    for (size_t i = 0; host && i < TK_LENGTH(names); i++) {
        size_t length = strlen(names[i]);
        if (strncasecmp(host, names[i], length) == 0 && is_port_or_nothing(host + length))
            return true;
    }
    return false;
}
