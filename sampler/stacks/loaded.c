#include "sampler/stacks/loaded.h"

#include "sampler/handler/memory.h"
#include "sampler/proc.h"

#include <link.h>
#include <sys/auxv.h>

struct listing {
    struct tk_loaded *loaded;
    bool begun, past_loader;
};

static void read_build_id(struct tk_module *module, const char *notes, const Elf64_Phdr *segment) {
    size_t mask = segment->p_align == 8 ? 7 : 3;
    for (size_t at = 0; at + sizeof(Elf64_Nhdr) <= segment->p_filesz;) {
        const Elf64_Nhdr *note = (const Elf64_Nhdr *)(notes + at);
        size_t value = (at + sizeof *note + note->n_namesz + mask) & ~mask;
        if (value + note->n_descsz > segment->p_filesz)
            return;
        if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof "GNU" &&
            memcmp(note + 1, "GNU", sizeof "GNU") == 0) {
            tk_build_id_text(notes + value, note->n_descsz, module->build_id);
            size_t stamped = TK_MAX(note->n_descsz, sizeof module->code.stamp.words);
            module->code.stamp.address = (uintptr_t)notes + value + note->n_descsz - stamped;
        }
        at = (value + note->n_descsz + mask) & ~mask;
    }
}

static void read_segments(struct tk_module *module, const struct dl_phdr_info *object) {
    struct tk_code *code = &module->code;
    code->start = code->stamp.image = UINT64_MAX;
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &object->dlpi_phdr[i];
        uint64_t start = object->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD)
            code->stamp.image = TK_MIN(code->stamp.image, start & -getauxval(AT_PAGESZ));
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X) {
            code->start = TK_MIN(code->start, start);
            code->end = TK_MAX(code->end, start + segment->p_memsz);
        } else if (segment->p_type == PT_NOTE) {
            read_build_id(module, (const char *)start, segment);
        } else if (segment->p_type == PT_GNU_EH_FRAME) {
            module->unwind.header = start;
            module->unwind.header_size = segment->p_memsz;
        }
    }
}

static struct tk_module *describe(const struct dl_phdr_info *object, bool may_unload) {
    struct tk_module *module = calloc(1, sizeof *module);
    if (!module)
        return NULL;
    read_segments(module, object);
    struct tk_code *code = &module->code;
    code->may_unload = may_unload;
    if (!code->stamp.address)
        code->stamp.address = code->stamp.image + offsetof(Elf64_Ehdr, e_phoff);
    tk_peek(code->stamp.words, code->stamp.address, sizeof code->stamp.words);
    code->header_hash = may_unload ? tk_header_hash(code->stamp.image) : 0;

    uint64_t end = code->end - object->dlpi_addr;
    uint64_t base = end == tk_frame_offset(end) ? 0 : code->start - object->dlpi_addr;
    bool is_vdso = code->stamp.image == getauxval(AT_SYSINFO_EHDR);
    module->info = (struct tk_module_info){.base = base,
                                           .load_bias = object->dlpi_addr,
                                           .size = end - base,
                                           .path = strdup(is_vdso ? "[vdso]" : object->dlpi_name),
                                           .build_id = module->build_id};
    return module;
}

static int visit_object(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size;
    struct listing *listing = context;
    struct tk_loaded *loaded = listing->loaded;
    if (!listing->begun && loaded->loads == object->dlpi_adds &&
        loaded->unloads == object->dlpi_subs)
        return 1;
    /* The loader lists itself among what the program began with, and later objects after those. */
    bool may_unload = listing->begun && (listing->past_loader || !getauxval(AT_BASE));
    listing->past_loader |= object->dlpi_addr == getauxval(AT_BASE);
    listing->begun = true;
    loaded->loads = object->dlpi_adds;
    loaded->unloads = object->dlpi_subs;
    struct tk_module *module = describe(object, may_unload);
    if (module && !(module->code.end && module->info.path && tk_push(&loaded->modules, module))) {
        free((void *)module->info.path);
        free(module);
    }
    return 0;
}

bool tk_loaded_list(struct tk_loaded *loaded) {
    struct listing listing = {.loaded = loaded};
    loaded->modules.count = 0;
    pthread_mutex_lock(&tk_loader_use);
    dl_iterate_phdr(visit_object, &listing);
    pthread_mutex_unlock(&tk_loader_use);
    return listing.begun;
}

static void take_path(const struct tk_mapping *mapping, void *context) {
    static const char deleted[] = " (deleted)";
    struct tk_module *module = context;
    uint64_t image = module->code.stamp.image;
    if (image < mapping->start || image >= mapping->end || mapping->path[0] != '/')
        return;
    size_t length = strlen(mapping->path), suffix = strlen(deleted);
    if (length > suffix && strcmp(mapping->path + length - suffix, deleted) == 0)
        length -= suffix;
    char *path = strndup(mapping->path, length);
    if (path) {
        free((void *)module->info.path);
        module->info.path = path;
    }
}

void tk_module_find_path(struct tk_module *module) {
    if (module->info.path[0] != '/' && module->info.path[0] != '[')
        tk_each_mapping(take_path, module);
}
