/* The libraries that unwinding uses, loaded outside the host's global symbol scope. */
#ifndef TK_SAMPLER_STACKS_LIBRARIES_H
#define TK_SAMPLER_STACKS_LIBRARIES_H

#include <libunwind.h>
#include <stdbool.h>

/* libunwind exports it for its own ptrace and core-dump libraries, and declares it in no header. */
int UNW_OBJ(dwarf_search_unwind_table)(unw_addr_space_t space, unw_word_t ip, unw_dyn_info_t *table,
                                       unw_proc_info_t *info, int need_unwind_info, void *argument);

#define TK_LIBUNWIND_FUNCTIONS(X) \
    X(create_addr_space)          \
    X(destroy_addr_space)         \
    X(init_remote)                \
    X(step)                       \
    X(get_reg)                    \
    X(dwarf_search_unwind_table)

extern struct tk_libraries {
    bool loaded, has_libdw, has_libunwind;
#define TK_LIBUNWIND_MEMBER(name) __typeof__(UNW_OBJ(name)) *(name);
    TK_LIBUNWIND_FUNCTIONS(TK_LIBUNWIND_MEMBER)
#undef TK_LIBUNWIND_MEMBER
} tk_libraries;

/* Loads what is installed, and states in the recording what is not. One thread at a time. */
void tk_libraries_load(void);

#endif
