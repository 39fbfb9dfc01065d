#include "profiles.h"

#include "base/array.h"

static TK_ARRAY(struct facts *) kept;

const struct facts *read_facts(const char *path) {
    tracekit_error error = {""};
    struct facts *facts = calloc(1, sizeof *facts);
    if (!facts || !tk_push(&kept, facts))
        abort();
    bool read = (facts->profile = tracekit_profile_open(path, &error)) &&
                (facts->info = tracekit_get_info(facts->profile, &error)) &&
                (facts->totals = tracekit_get_totals(facts->profile, NULL, &error)) &&
                (facts->scopes = tracekit_get_scopes(facts->profile, NULL, NULL, &error)) &&
                (facts->open = tracekit_get_open_scopes(facts->profile, NULL, &error));
    ck_assert_msg(read, "%s", error.message);
    return facts;
}

void forget_facts(void) {
    TK_EACH (facts, &kept) {
        tracekit_release((*facts)->info);
        tracekit_release((*facts)->totals);
        tracekit_release((*facts)->scopes);
        tracekit_release((*facts)->open);
        tracekit_profile_close((*facts)->profile);
        free(*facts);
    }
    tk_array_free(&kept);
}

const tracekit_scope_row *scope_named(const struct facts *facts, const char *name) {
    static const tracekit_scope_row none;
    for (size_t i = 0; i < facts->scopes->count; i++)
        if (strcmp(facts->scopes->rows[i].name, name) == 0)
            return &facts->scopes->rows[i];
    return &none;
}

uint64_t calls_of(const struct facts *facts, const char *name) {
    return scope_named(facts, name)->calls.count;
}

const tracekit_thread *thread_named(const struct facts *facts, const char *name) {
    for (size_t i = 0; i < facts->info->thread_count; i++)
        if (strcmp(facts->info->threads[i].name, name) == 0)
            return &facts->info->threads[i];
    return NULL;
}

const tracekit_open_scope *open_scope_named(const struct facts *facts, const char *name) {
    for (size_t i = 0; i < facts->open->count; i++)
        if (strcmp(facts->open->scopes[i].site.name, name) == 0)
            return &facts->open->scopes[i];
    return NULL;
}
