/* One export in progress, and the formats' entry points. */
#ifndef TK_ANALYSIS_EXPORT_EXPORT_H
#define TK_ANALYSIS_EXPORT_EXPORT_H

#include "analysis/samples.h"
#include "base/json.h"

#include <tracekit/export.h>

struct tk_export {
    const struct tk_selection *selection;
    const tracekit_info *info;
    tracekit_export_options options; /* with its defaults filled in */
    const char *program;
    uint32_t pid;
    struct tk_sampling sampling; /* its interval is never 0 */
    /* Formats append to `json.buffer`, as JSON or not, and call tk_export_drain between items. */
    struct tk_json json;

    const char *destination; /* for messages */
    tracekit_export_writer *write;
    void *write_context;
    struct tk_gzip *gzip;
};

/* Compresses what follows. */
bool tk_export_use_gzip(struct tk_export *export);
/* Hands on what is in the buffer. With `last`, it ends the output. */
bool tk_export_flush(struct tk_export *export, bool last);
void tk_export_free(struct tk_export *export);

static inline bool tk_export_drain(struct tk_export *export) {
    enum { PIECE = 128 << 10 };
    return export->json.buffer.count < PIECE ? !export->json.buffer.failed
                                             : tk_export_flush(export, false);
}

bool tk_export_folded(struct tk_export *export);
bool tk_export_svg(struct tk_export *export);
bool tk_export_pprof(struct tk_export *export);
bool tk_export_perfetto(struct tk_export *export);
bool tk_export_chrome(struct tk_export *export);
bool tk_export_firefox(struct tk_export *export);
bool tk_export_perfparser(struct tk_export *export);

/* The top-down tree of the options' data, to release. NULL on failure. */
const tracekit_tree *tk_export_tree(const struct tk_export *export, double min_share);

/* NULL for a step that is no frame, or whose module the profile does not define. */
static inline const struct tk_module_info *tk_export_module(const struct tk_export *export,
                                                            const struct tk_path *step) {
    if (step->kind != TK_STEP_FRAME)
        return NULL;
    return tk_dictionary_module(export->selection->dictionary, tk_frame_module(step->value));
}

/* Other tools have no "unknown", and make room for every CPU up to the highest that they see. */
static inline uint32_t tk_export_cpu(int32_t cpu) {
    enum { MOST_CPUS = 8192 };
    return cpu >= 0 && cpu < MOST_CPUS ? (uint32_t)cpu : 0;
}

/* An id for other tools, from 1, that `ids` gives a key in order of first use. Sets `*is_new`,
 * which is when to write its definition. A lack of memory fails the export. */
static inline uint64_t tk_export_id(struct tk_export *export, struct tk_map *ids, uint64_t key,
                                    bool *is_new) {
    uint64_t id = tk_map_get(ids, key);
    *is_new = !id;
    if (!id) {
        id = ids->count + 1;
        export->json.buffer.failed |= !tk_map_put(ids, key, id);
    }
    return id;
}

/* The same for a run of bytes. */
static inline uint32_t tk_export_intern(struct tk_export *export, struct tk_interner *ids,
                                        const void *bytes, size_t size, bool *is_new) {
    size_t before = ids->entries.count;
    uint32_t id = tk_intern(ids, bytes, size);
    export->json.buffer.failed |= !id;
    *is_new = id > before;
    return id;
}

#endif
