/* A profile's definitions, by id. */
#ifndef TK_STORE_DICTIONARY_H
#define TK_STORE_DICTIONARY_H

#include "base/interner.h"
#include "format/definitions.h"
#include "format/records.h"

/* Strings are interned: equal strings are equal pointers. A zeroed dictionary is empty. */
struct tk_dictionary {
    TK_ARRAY(struct tk_site) sites; /* in no order, like the next three */
    TK_ARRAY(struct tk_thread_info) threads;
    TK_ARRAY(struct tk_module_info) modules;
    TK_ARRAY(struct tk_property) properties;
    /* Once tidied: by site, then in order, with no overlap. */
    TK_ARRAY(struct tk_frame_history) history;
    TK_ARRAY(struct tk_record) others; /* other kinds, as read; one of each, in order */
    struct tk_map site_indexes, thread_indexes, module_indexes, property_indexes, history_indexes;
    struct tk_map symbols; /* frame to const struct tk_symbol * */
    struct tk_interner strings, other_keys;
    struct tk_arena arena;
};

/* NULL for an id or key that the profile does not define. */
const struct tk_site *tk_dictionary_site(const struct tk_dictionary *dictionary, uint64_t id);
const struct tk_thread_info *tk_dictionary_thread(const struct tk_dictionary *dictionary,
                                                  uint64_t id);
const struct tk_module_info *tk_dictionary_module(const struct tk_dictionary *dictionary,
                                                  uint64_t id);
const char *tk_dictionary_property(const struct tk_dictionary *dictionary, const char *key);

/* False when the record is malformed or memory ran short. */
bool tk_dictionary_add(struct tk_dictionary *dictionary, const struct tk_record *record);
/* Adds every record of a section of definitions. */
bool tk_dictionary_load(struct tk_dictionary *dictionary, const struct tk_buffer *section);
/* Drops the runs of frames that a longer one covers. */
bool tk_dictionary_tidy_history(struct tk_dictionary *dictionary);

/* For the store, which guards them with a lock; others call tk_store_symbol. */
const struct tk_symbol *tk_dictionary_symbol(const struct tk_dictionary *dictionary,
                                             uint64_t frame);
const struct tk_symbol *tk_dictionary_add_symbol(struct tk_dictionary *dictionary,
                                                 const struct tk_symbol *symbol);

/* Everything in it, as records, and as chunks that each hold about `chunk_size` bytes uncompressed.
 */
void tk_dictionary_each(const struct tk_dictionary *dictionary,
                        void (*visit)(void *context, const struct tk_record *record),
                        void *context);
void tk_dictionary_encode(const struct tk_dictionary *dictionary, uint64_t recording,
                          uint64_t sequence, size_t chunk_size, struct tk_buffer *out);

void tk_dictionary_free(struct tk_dictionary *dictionary);

#endif
