#include "base/function_name.h"

#include <stdbool.h>
#include <string.h>

struct name {
    char *text;
    size_t length, capacity;
};

static void add(struct name *name, const char *text, size_t length) {
    for (; length && name->length + 1 < name->capacity; length--)
        name->text[name->length++] = *text++;
    name->text[name->length] = '\0';
}

static bool starts(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Past the bracket that closes the one at `at`. */
static const char *skip_brackets(const char *at) {
    for (int depth = 0; *at; at++) {
        depth += !!strchr("(<{[", *at) - (strchr(")>}]", *at) && !(*at == '>' && at[-1] == '-'));
        if (!depth)
            return at + 1;
    }
    return at;
}

static bool ends_word(const struct name *name) {
    return !name->length || name->text[name->length - 1] == ':';
}

/* Reads one qualified name, and returns where it ends. */
static const char *read_name(const char *at, struct name *name) {
    name->length = 0;
    add(name, "", 0);
    while (*at && !strchr(" *&", *at)) {
        const char *next = at + 1;
        if (starts(at, "<lambda") || starts(at, "(anonymous class)") || starts(at, "(lambda")) {
            add(name, "lambda", strlen("lambda"));
            return at + strlen(at);
        }
        if (ends_word(name) && starts(at, "operator") &&
            strchr(" (<>=!+-*/%&|^~[,\"", at[strlen("operator")])) {
            next = at + strlen("operator") + 1;
            add(name, at, (size_t)(next - at) + strcspn(next, "("));
            return at + strlen(at);
        }
        if (strchr("(<{", *at)) {
            bool anonymous = ends_word(name);
            next = skip_brackets(at);
            if (*at == '(' && !anonymous) {
                /* Parameters end the name, unless a local class or a lambda follows them. */
                const char *rest = next + (starts(next, " const::") ? strlen(" const") : 0);
                if (!starts(rest, "::"))
                    return strcmp(name->text, "decltype") == 0 ? next : at + strlen(at);
                next = rest;
            }
            if (anonymous && starts(next, "::"))
                next += 2;
        } else {
            add(name, at, 1);
        }
        at = next;
    }
    return at;
}

void tk_name_from_signature(const char *signature, char *text, size_t capacity) {
    struct name name = {text, 0, capacity};
    add(&name, "", 0);
    /* The words before the last are its return type. */
    for (const char *at = signature; *(at += strspn(at, " *&"));)
        at = read_name(at, &name);
    if (!name.length)
        add(&name, signature, strlen(signature));
}
