/* libdw and libelf, loaded on first use and kept out of the host's global symbol scope. */
#ifndef TK_SYMBOLS_LIBDW_H
#define TK_SYMBOLS_LIBDW_H

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <elfutils/libdwelf.h>
#include <gelf.h>
#include <setjmp.h>

#define TK_LIBDW_FUNCTIONS(X)  \
    X(elf_version)             \
    X(elf_begin)               \
    X(elf_memory)              \
    X(elf_end)                 \
    X(elf_nextscn)             \
    X(elf_getscn)              \
    X(elf_strptr)              \
    X(elf_getshdrstrndx)       \
    X(elf_getphdrnum)          \
    X(elf64_getehdr)           \
    X(elf64_getshdr)           \
    X(elf64_getphdr)           \
    X(dwelf_elf_gnu_build_id)  \
    X(dwelf_elf_gnu_debuglink) \
    X(dwarf_begin_elf)         \
    X(dwarf_end)               \
    X(dwarf_setalt)            \
    X(dwarf_getcfi)            \
    X(dwarf_getcfi_elf)        \
    X(dwarf_next_cfi)          \
    X(dwarf_cfi_addrframe)     \
    X(dwarf_cfi_end)           \
    X(dwarf_frame_info)        \
    X(dwarf_frame_cfa)         \
    X(dwarf_frame_register)    \
    X(dwarf_getaranges)        \
    X(dwarf_onearange)         \
    X(dwarf_getarangeinfo)     \
    X(dwarf_get_units)         \
    X(dwarf_cu_info)           \
    X(dwarf_diecu)             \
    X(dwarf_offdie)            \
    X(dwarf_dieoffset)         \
    X(dwarf_tag)               \
    X(dwarf_getabbrevattr)     \
    X(dwarf_child)             \
    X(dwarf_siblingof)         \
    X(dwarf_hasattr)           \
    X(dwarf_attr)              \
    X(dwarf_formstring)        \
    X(dwarf_formudata)         \
    X(dwarf_formref_die)       \
    X(dwarf_lowpc)             \
    X(dwarf_ranges)            \
    X(dwarf_new_oom_handler)   \
    X(dwarf_haschildren)       \
    X(dwarf_cu_getdwarf)       \
    X(elf_getdata)

/* Call them as tk_dw.elf_begin(...), once tk_libdw_load has succeeded. */
extern struct tk_libdw {
#define TK_LIBDW_MEMBER(name) __typeof__(name) *(name);
    TK_LIBDW_FUNCTIONS(TK_LIBDW_MEMBER)
#undef TK_LIBDW_MEMBER
} tk_dw;

/* dlopen, outside the host's global symbol scope. */
void *tk_load_library(const char *name);

/* False when libdw is not installed. Any thread; not a signal handler. */
bool tk_libdw_load(void);

/* libdw's own answer to a failed allocation is to end the process. This one jumps to the place that
 * the thread has set, and so gives up on a module's DWARF. */
extern __thread jmp_buf *tk_libdw_landing;
void tk_libdw_escape(void) __attribute__((noreturn));

#endif
