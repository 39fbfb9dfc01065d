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
    tracekit_place place;
    struct tk_gpu_format format;
};

enum { TK_GPU_MAX_SITES = 1 << 16 };

/* By the value of a macro's slot. */
extern struct tk_gpu_site *tk_gpu_sites[TK_GPU_MAX_SITES];

/* Never NULL: past the limit, or without memory, breadcrumbs share one site that says so. */
struct tk_gpu_site *tk_gpu_find_site(const tracekit_place *place, const char *text);

/* All but the time. `arguments` is NULL where `text` is plain. */
static inline void tk_gpu_fill_name(tracekit_gpu_name *name, const tracekit_place *place,
                                    const char *text, va_list *arguments) {
    /* Acquire: pairs with the store that follows the site's entry in the table. */
    uint32_t known = __atomic_load_n(place->slot, __ATOMIC_ACQUIRE);
    struct tk_gpu_site *site = known ? tk_gpu_sites[known] : tk_gpu_find_site(place, text);
    name->site_ = site;
    name->thread_ = tk_thread_id();
    name->size_ = arguments
                      ? (uint32_t)tk_gpu_pack_arguments(&site->format, *arguments, name->arguments_,
                                                        sizeof name->arguments_)
                      : 0;
}

/* The site's id in profiles; 0 if there can be none. */
static inline uint32_t tk_gpu_site_id(struct tk_gpu_site *site) {
    uint32_t value = __atomic_load_n(&site->slot, __ATOMIC_ACQUIRE);
    if (!value)
        value = tracekit_register_site(&site->place);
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
