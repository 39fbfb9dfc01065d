/* Breadcrumbs' sites, and the naming of their instances. Any thread. */
#ifndef TK_RUNTIME_GPU_NAMES_H
#define TK_RUNTIME_GPU_NAMES_H

#include "format/gpu_name.h"
#include "runtime/emit.h"

#include <tracekit/gpu.h>

/* Labels and hang reports need the text even while nothing is being recorded, so these are kept
 * apart from the runtime's own sites. They last for ever, and own their strings. */
struct tk_gpu_site {
    tracekit_slot slot; /* the runtime's, once a recording has needed it */
    const tracekit_slot *origin;
    const char *function, *file;
    uint32_t line;
    struct tk_gpu_format format;
};

/* Returns their size. */
static inline __attribute__((always_inline)) uint32_t
tk_gpu_store_arguments(tracekit_gpu_name *name, const struct tk_gpu_site *site, va_list arguments) {
    return (uint32_t)tk_gpu_pack_arguments(&site->format, arguments, name->arguments_,
                                           sizeof name->arguments_);
}

/* The site's id in profiles; 0 if there can be none. */
static inline uint32_t tk_gpu_site_id(struct tk_gpu_site *site) {
    uint32_t value = (uint32_t)__atomic_load_n(&site->slot, __ATOMIC_ACQUIRE);
    if (!value)
        value = tracekit_literal_site(&site->slot, site->format.text, site->function, site->file,
                                      "", site->line);
    return value >> (TRACEKIT_GROUP_BITS_ + TRACEKIT_OP_BITS_);
}

/* The instance's name, which may or may not be in `buffer`. */
static inline const char *tk_gpu_name_text(const tracekit_gpu_name *name,
                                           char buffer[TK_GPU_NAME_SIZE]) {
    const struct tk_gpu_site *site = name->site_;
    if (!name->size_ && site->format.size < TK_GPU_NAME_SIZE)
        return site->format.text;
    tk_gpu_format_name(&site->format, name->arguments_, name->size_, buffer);
    return buffer;
}

#endif
