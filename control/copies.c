#include "control/copies.h"

#include "base/log.h"

#include <dlfcn.h>
#include <link.h>

#define NOTE_NAME "tracekit"
enum { NOTE_TYPE = 1 };

/* The note holds the distance from itself to tk_own_copy, which needs no relocation. */
__asm__(".pushsection .note.tracekit, \"a\", %note\n"
        ".balign 4\n"
        ".long 9, 4, 1\n"
        ".asciz \"" NOTE_NAME "\"\n"
        ".balign 4\n"
        ".long tk_own_copy - .\n"
        ".popsection");

struct search {
    const struct tk_copy *found;
    const char *module;
    const void *inside; /* look for the module that holds this copy, whether or not it records */
};

static size_t padded(size_t size) {
    return (size + 3) & ~(size_t)3;
}

static const struct tk_copy *copy_in_notes(const char *at, const char *end) {
    for (ElfW(Nhdr) note; at + sizeof note <= end;
         at += padded(note.n_namesz) + padded(note.n_descsz)) {
        int32_t distance;
        memcpy(&note, at, sizeof note);
        at += sizeof note;
        if (note.n_type == NOTE_TYPE && note.n_namesz == sizeof NOTE_NAME &&
            note.n_descsz == sizeof distance && memcmp(at, NOTE_NAME, sizeof NOTE_NAME) == 0) {
            at += padded(sizeof NOTE_NAME);
            memcpy(&distance, at, sizeof distance);
            return (const struct tk_copy *)(at + distance);
        }
    }
    return NULL;
}

static int search_module(struct dl_phdr_info *module, size_t size, void *context) {
    (void)size;
    struct search *search = context;
    for (const ElfW(Phdr) *header = module->dlpi_phdr;
         header < module->dlpi_phdr + module->dlpi_phnum; header++) {
        const char *notes = (const char *)(module->dlpi_addr + header->p_vaddr);
        const struct tk_copy *copy = header->p_type == PT_NOTE && header->p_align <= 4
                                         ? copy_in_notes(notes, notes + header->p_memsz)
                                         : NULL;
        if (copy && (search->inside ? copy == search->inside : copy->records)) {
            search->found = copy;
            search->module = module->dlpi_name;
            return 1;
        }
    }
    return 0;
}

static void pin(const char *module) {
    if (module && *module)
        dlopen(module, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

const struct tk_copy *tk_copies_elect(void) {
    struct search search = {0};
    dl_iterate_phdr(search_module, &search);
    if (!search.found) {
        tk_own_copy.records = true;
        return &tk_own_copy;
    }
    if (strcmp(search.found->version, TRACEKIT_VERSION) != 0) {
        tk_log("this process holds versions %.15s and " TRACEKIT_VERSION
               " of tracekit; code built with the second is not recorded. Build with one version.",
               search.found->version);
        return NULL;
    }
    pin(search.module);
    return search.found;
}

void tk_copies_pin_self(void) {
    static bool pinned;
    struct search search = {.inside = &tk_own_copy};
    if (!pinned && dl_iterate_phdr(search_module, &search))
        pin(search.module);
    pinned = true;
}
