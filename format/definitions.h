/* Definitions: the records that give names to ids. A later one replaces an earlier one of its id.
 */
#ifndef TK_FORMAT_DEFINITIONS_H
#define TK_FORMAT_DEFINITIONS_H

#include "base/bytes.h"
#include "format/record.h"

enum {
    TK_RECORD_SITE = TK_KIND(TK_TOPIC_DEFINITIONS, 0),
    TK_RECORD_THREAD,
    TK_RECORD_MODULE,
    TK_RECORD_SYMBOL,
    TK_RECORD_PROPERTY,
    TK_RECORD_FRAME_HISTORY,
    /* Indexes 8 and 9 belong to format/sample_records.h, 10 to format/memory_records.h, 11 to
     * format/wait_records.h, and 12 and 13 to format/gpu_records.h. */
};

/* A place in the source, with a name: of a scope, counter, frame set, lock, pool or breadcrumb. */
struct tk_site {
    uint32_t id, line;
    uint32_t color;                             /* 0xRRGGBB, or 0 for none */
    const char *name, *function, *file, *group; /* "" for none */
};

struct tk_thread_info {
    uint32_t id; /* from 1; never used twice in a process, as a tid may be */
    uint32_t tid;
    uint64_t begin, end; /* nanoseconds since the start; `end` is 0 while the thread lives */
    const char *name;
    uint64_t revision; /* of two definitions of one thread, the higher holds */
};

enum tk_module_type { TK_MODULE_FILE, TK_MODULE_KERNEL, TK_MODULE_ANONYMOUS };

struct tk_module_info {
    uint32_t id; /* from 1 */
    uint32_t type;
    uint64_t base;      /* a frame's offset plus this is its address in the file; 0 in most files */
    uint64_t load_bias; /* an address in the file plus this was its address in memory */
    uint64_t size;      /* no frame's offset reaches this */
    const char *path;
    const char *build_id; /* lower-case hex, or "" */
    bool unloaded;        /* no later frame will be in it */
};

enum { TK_MAX_INLINE_DEPTH = 64 };

/* What a frame means: the innermost inlined function first, the real function last. */
struct tk_symbol {
    uint64_t frame; /* without TK_FRAME_GUESSED */
    uint32_t count; /* 0: it was looked for, and nothing is known */
    const struct tk_symbol_level {
        const char *function, *file; /* demangled; "" when unknown */
        uint32_t line;               /* of the address, or of the call to the level before */
        uint32_t function_line;      /* where the function is declared */
    } * levels;
};

/* A fact about the run. Keys that begin "limit." hold a sentence on what the machine did not allow,
 * with the setting that would allow it. */
struct tk_property {
    const char *key, *value;
};

#define TK_MAX_FRAME_NUMBER (UINT64_C(1) << 44)

/* The lengths of one set's frames, for those that a flight recorder no longer holds: a run of
 * `count` frames from number `first`. Runs merge as a recording ages. */
struct tk_frame_history {
    uint32_t site;
    uint64_t first, count, begin, total_ns, min_ns, max_ns;
};

/* Where an encoder builds its record; long strings are cut to fit. */
struct tk_definition {
    struct tk_record record;
    uint64_t fields[TK_MAX_FIELDS];
    char text[TK_MAX_TEXT];
};

const struct tk_record *tk_encode_site(struct tk_definition *out, const struct tk_site *site);
const struct tk_record *tk_encode_thread(struct tk_definition *out,
                                         const struct tk_thread_info *thread);
const struct tk_record *tk_encode_module(struct tk_definition *out,
                                         const struct tk_module_info *module);
const struct tk_record *tk_encode_symbol(struct tk_definition *out, const struct tk_symbol *symbol);
const struct tk_record *tk_encode_property(struct tk_definition *out, const char *key,
                                           const char *value);
const struct tk_record *tk_encode_frame_history(struct tk_definition *out,
                                                const struct tk_frame_history *history);

/* The same without a tk_definition, for a small stack. It borrows the name. */
enum { TK_THREAD_FIELDS = 5 };
struct tk_record tk_thread_record(const struct tk_thread_info *thread,
                                  uint64_t fields[TK_THREAD_FIELDS]);

/* Strings point into the record's text. False when the record is malformed. */
bool tk_decode_site(const struct tk_record *record, struct tk_site *site);
bool tk_decode_thread(const struct tk_record *record, struct tk_thread_info *thread);
bool tk_decode_module(const struct tk_record *record, struct tk_module_info *module);
bool tk_decode_symbol(const struct tk_record *record, struct tk_symbol *symbol,
                      struct tk_symbol_level levels[TK_MAX_INLINE_DEPTH]);
bool tk_decode_property(const struct tk_record *record, struct tk_property *property);
bool tk_decode_frame_history(const struct tk_record *record, struct tk_frame_history *history);

#endif
