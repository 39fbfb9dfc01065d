/* Names the frames that a profile's process did not live to name. */
#include "store/source.h"
#include "symbols/symbols.h"

/* In the map of symbolizers: the module's file could not be opened. */
enum { UNAVAILABLE = 1 };

static struct tk_symbolizer *symbolizer_for(struct tk_store *store,
                                            const struct tk_module_info *module) {
    uint64_t known = tk_map_get(&store->source->symbolizers, module->id);
    if (!known) {
        /* Without a build id there is no telling this build from another. */
        struct tk_symbolizer *symbolizer = module->type == TK_MODULE_FILE && *module->build_id
                                               ? tk_symbolizer_open(module->path, module->build_id)
                                               : NULL;
        known = symbolizer ? (uintptr_t)symbolizer : UNAVAILABLE;
        if (!tk_map_put(&store->source->symbolizers, module->id, known) && symbolizer) {
            tk_symbolizer_close(symbolizer);
            return NULL;
        }
    }
    return known == UNAVAILABLE ? NULL : (struct tk_symbolizer *)(uintptr_t)known;
}

static const struct tk_symbol *resolve_frame(struct tk_store *store, uint64_t frame) {
    const struct tk_module_info *module =
        tk_dictionary_module(&store->dictionary, tk_frame_module(frame));
    struct tk_symbolizer *symbolizer = module ? symbolizer_for(store, module) : NULL;
    /* A running process may yet name it. */
    if (!symbolizer && store->state == TK_STORE_RUNNING)
        return NULL;
    struct tk_symbol_level levels[TK_MAX_INLINE_DEPTH];
    uint32_t count =
        symbolizer
            ? tk_symbolizer_resolve(symbolizer, module->base + tk_frame_offset(frame), levels)
            : 0;
    return tk_dictionary_add_symbol(&store->dictionary, &(struct tk_symbol){frame, count, levels});
}

const struct tk_symbol *tk_store_symbol(struct tk_store *store, uint64_t frame, bool resolve) {
    frame &= ~TK_FRAME_GUESSED;
    pthread_mutex_lock(&store->source->lock);
    const struct tk_symbol *symbol = tk_dictionary_symbol(&store->dictionary, frame);
    if (!symbol && resolve)
        symbol = resolve_frame(store, frame);
    pthread_mutex_unlock(&store->source->lock);
    return symbol;
}

void tk_store_close_symbolizers(struct tk_store *store) {
    struct tk_map *symbolizers = &store->source->symbolizers;
    for (size_t i = 0; i < symbolizers->capacity; i++)
        if (symbolizers->slots[i].value > UNAVAILABLE)
            tk_symbolizer_close((struct tk_symbolizer *)(uintptr_t)symbolizers->slots[i].value);
    tk_map_free(symbolizers);
}
