/* A profile's definitions, by id. */
#ifndef TK_STORE_DICTIONARY_H
#define TK_STORE_DICTIONARY_H

#include "base/interner.h"
#include "format/definitions.h"

/* Strings are interned: equal strings are equal pointers. A zeroed dictionary is empty. */
struct tk_dictionary {
    TK_ARRAY(struct tk_site) sites; /* in no order, like the next three */
    TK_ARRAY(struct tk_thread_info) threads;
    TK_ARRAY(struct tk_module_info) modules;
    TK_ARRAY(struct tk_property) properties;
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
void tk_dictionary_free(struct tk_dictionary *dictionary);

#endif
