#include "analysis/labels.h"

#include "analysis/profile.h"

#include <inttypes.h>

/* What makes two labels the same. Strings are interned, so their addresses stand for them. */
struct key {
    const char *name, *file, *module;
    uint64_t address;
    uint32_t line, kind;
};

/* An entry of `known` holds where a chain starts, and its length in the low byte. */
enum { LENGTH_BITS = 8 };

static bool add(struct tk_labels *labels, struct key key, tracekit_label label) {
    uint32_t id = tk_intern(&labels->keys, &key, sizeof key);
    if (!id || !tk_extend(&labels->all, id))
        return false;
    tracekit_label *known = &labels->all.items[id - 1];
    *known = known->name ? *known : label;
    uint32_t inlined = known->flags & label.flags & TRACEKIT_LABEL_INLINED;
    uint32_t pending = label.flags & TRACEKIT_LABEL_PENDING;
    uint32_t others =
        (known->flags | label.flags) & ~(TRACEKIT_LABEL_INLINED | TRACEKIT_LABEL_PENDING);
    /* The lowest id speaks for all that share a name, whichever was met first. */
    if (label.id < known->id || (!*known->file && *label.file))
        *known = label;
    known->flags = inlined | pending | others;
    return tk_push(&labels->chains, id - 1);
}

static const char *module_name(const struct tk_selection *selection, uint32_t id) {
    const struct tk_module_info *module = tk_dictionary_module(selection->dictionary, id);
    if (!module || !*module->path)
        return "[unknown]";
    const char *slash = strrchr(module->path, '/');
    return tk_profile_text(selection->profile, "%s", slash && slash[1] ? slash + 1 : module->path);
}

static uint64_t address_of(const struct tk_selection *selection, uint64_t frame) {
    const struct tk_module_info *module =
        tk_dictionary_module(selection->dictionary, tk_frame_module(frame));
    return tk_frame_offset(frame) + (module ? module->base : 0);
}

static const char *name_by_address(const struct tk_selection *selection, uint64_t frame) {
    return tk_profile_text(selection->profile, "%s+0x%" PRIx64,
                           module_name(selection, tk_frame_module(frame)),
                           address_of(selection, frame));
}

static const char *name_frame(const struct tk_selection *selection, uint64_t frame, bool real) {
    const struct tk_symbol *symbol =
        tk_store_symbol(selection->store, frame & ~TK_FRAME_GUESSED, true);
    const char *name =
        symbol && symbol->count ? symbol->levels[real ? symbol->count - 1 : 0].function : "";
    return *name ? name : name_by_address(selection, frame);
}

const char *tk_frame_name(const struct tk_selection *selection, uint64_t frame) {
    return name_frame(selection, frame, false);
}

const char *tk_real_frame_name(const struct tk_selection *selection, uint64_t frame) {
    return name_frame(selection, frame, true);
}

static const char *known_module_name(struct tk_labels *labels, uint32_t id) {
    const char *name = (const char *)(uintptr_t)tk_map_get(&labels->modules, id);
    if (!name) {
        name = module_name(labels->selection, id);
        tk_map_put(&labels->modules, id, (uintptr_t)name); /* if it fails, only speed is lost */
    }
    return name;
}

static bool add_level(struct tk_labels *labels, uint64_t frame, const struct tk_symbol_level *level,
                      uint32_t flags) {
    const struct tk_selection *selection = labels->selection;
    const struct tk_module_info *module =
        tk_dictionary_module(selection->dictionary, tk_frame_module(frame));
    tracekit_label label = {
        .kind = TRACEKIT_LABEL_FUNCTION,
        .flags = flags | (frame & TK_FRAME_GUESSED ? TRACEKIT_LABEL_GUESSED : 0) |
                 (module && module->type == TK_MODULE_KERNEL ? TRACEKIT_LABEL_KERNEL : 0) |
                 (*level->function ? 0 : TRACEKIT_LABEL_UNNAMED),
        .name = *level->function ? level->function : name_by_address(selection, frame),
        .file = level->file,
        .module = known_module_name(labels, tk_frame_module(frame)),
        .line = labels->grouping == TRACEKIT_BY_FUNCTION ? level->function_line : level->line,
        .address = labels->grouping == TRACEKIT_BY_ADDRESS ? address_of(selection, frame) : 0};
    /* A function's code may come from several files, so only its first line tells it from another
     * of the same name. */
    const char *file = labels->grouping == TRACEKIT_BY_FUNCTION || !*label.file ? NULL : label.file;
    return add(labels,
               (struct key){label.name, file, label.module, label.address, label.line, label.kind},
               label);
}

static bool add_frame(struct tk_labels *labels, uint64_t frame, bool *pending) {
    static const struct tk_symbol_level unknown = {"", "", 0, 0};
    const struct tk_symbol *symbol =
        tk_store_symbol(labels->selection->store, frame & ~TK_FRAME_GUESSED, !labels->no_lookup);
    *pending =
        !symbol && (labels->no_lookup || labels->selection->store->state == TK_STORE_RUNNING);
    if (!symbol || !symbol->count)
        return add_level(labels, frame, &unknown, *pending ? TRACEKIT_LABEL_PENDING : 0);
    uint32_t real = symbol->count - 1, innermost = labels->fold_inlines ? real : 0;
    for (uint32_t i = symbol->count; i-- > innermost;)
        if (!add_level(labels, frame, &symbol->levels[i], i < real ? TRACEKIT_LABEL_INLINED : 0))
            return false;
    return true;
}

tracekit_label tk_scope_label(const struct tk_selection *selection, uint64_t id) {
    tracekit_site site = tk_public_site(selection, id);
    return (tracekit_label){
        TRACEKIT_LABEL_SCOPE, 0, site.name, site.file, "", site.line, site.id, 0};
}

tracekit_label tk_thread_label(const struct tk_selection *selection, uint64_t thread) {
    return (tracekit_label){TRACEKIT_LABEL_THREAD, 0, tk_thread_name(selection, thread), "", "", 0,
                            (uint32_t)thread,      0};
}

static bool add_text(struct tk_labels *labels, const char *text) {
    const char *name = tk_profile_text(labels->selection->profile, "%s", text);
    return add(labels, (struct key){.name = name, .kind = TRACEKIT_LABEL_OTHER},
               (tracekit_label){TRACEKIT_LABEL_OTHER, 0, name, "", "", 0, 0, 0});
}

static bool add_scope(struct tk_labels *labels, uint64_t site) {
    tracekit_label label = tk_scope_label(labels->selection, site);
    struct key key = {.name = label.name, .kind = label.kind};
    if (labels->grouping != TRACEKIT_BY_FUNCTION) {
        key.file = label.file;
        key.line = label.line;
    }
    return add(labels, key, label);
}

static bool add_step(struct tk_labels *labels, enum tk_step_kind kind, uint64_t value,
                     bool *pending) {
    switch (kind) {
    case TK_STEP_FRAME:
        return add_frame(labels, value, pending);
    case TK_STEP_SCOPE:
        return value ? add_scope(labels, value) : add_text(labels, "(no scope)");
    case TK_STEP_THREAD:
        return add(labels, (struct key){.address = value, .kind = TRACEKIT_LABEL_THREAD},
                   tk_thread_label(labels->selection, value));
    default:
        return add_text(labels, (const char *)(uintptr_t)value);
    }
}

uint32_t tk_labels_of(struct tk_labels *labels, enum tk_step_kind kind, uint64_t value,
                      const uint32_t **ids) {
    uint64_t known = tk_map_get(&labels->known[kind], value);
    if (!known) {
        size_t start = labels->chains.count;
        bool pending = false;
        if (!add_step(labels, kind, value, &pending))
            return 0;
        known = (uint64_t)start << LENGTH_BITS | (labels->chains.count - start);
        if (pending && labels->retry_pending)
            labels->chains.count = start;
        else if (!tk_map_put(&labels->known[kind], value, known))
            return 0;
    }
    *ids = &labels->chains.items[known >> LENGTH_BITS];
    return known & ((1 << LENGTH_BITS) - 1);
}

void tk_labels_free(struct tk_labels *labels) {
    tk_array_free(&labels->all);
    tk_array_free(&labels->chains);
    tk_interner_free(&labels->keys);
    tk_map_free(&labels->modules);
    for (size_t i = 0; i < TK_LENGTH(labels->known); i++)
        tk_map_free(&labels->known[i]);
}

int tk_compare_labels(const tracekit_label *a, const tracekit_label *b) {
    int order = a->name == b->name ? 0 : strcmp(a->name, b->name);
    order = order ? order : TK_COMPARE(a->kind, b->kind);
    order = order ? order : strcmp(a->module, b->module);
    order = order ? order : TK_COMPARE(a->line, b->line);
    order = order ? order : TK_COMPARE(a->address, b->address);
    order = order ? order : strcmp(a->file, b->file);
    return order ? order : TK_COMPARE(a->id, b->id);
}
