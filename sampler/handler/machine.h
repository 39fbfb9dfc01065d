/* What the unwinder needs to know of a processor. Each has a header and a source file of its own.
 */
#ifndef TK_SAMPLER_HANDLER_MACHINE_H
#define TK_SAMPLER_HANDLER_MACHINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

#if defined(__x86_64__)
#include "sampler/handler/machine_x86_64.h"
#else
#include "sampler/handler/machine_aarch64.h"
#endif

/* By DWARF number, which is also libunwind's. */
struct tk_registers {
    uint64_t values[TK_REGISTER_COUNT];
};

/* Where each register is in a ucontext_t. */
size_t tk_register_offset(unsigned number);
/* Each register's bit in perf's register mask. */
unsigned tk_perf_register(unsigned number);

/* Whether the instruction before this address is a call. */
bool tk_follows_call(uint64_t address);
/* The target of that call, if it is a direct one; else 0. */
uint64_t tk_call_target(uint64_t address);
/* Whether this is the code to which a signal handler returns. */
bool tk_is_signal_return(uint64_t address);
/* Whether the interrupted thread is certainly on its way out of a system call. */
bool tk_left_system_call(const ucontext_t *context);
/* Bytes that a function, which keeps a frame pointer, is known to put between that and its stack
 * pointer by the time it reaches `pc`. */
uint64_t tk_least_frame_size(uint64_t function, uint64_t pc);
/* Bytes from the frame record of the function at `pc` to its caller's stack pointer, or fewer. */
uint64_t tk_frame_record_reach(uint64_t pc);

#endif
