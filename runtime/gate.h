/* Keeps tracekit_gate up to date in every copy of the library. */
#ifndef TK_RUNTIME_GATE_H
#define TK_RUNTIME_GATE_H

#include <stdbool.h>
#include <stdint.h>

enum tk_gate_state { TK_GATE_CLOSED, TK_GATE_PAUSED, TK_GATE_OPEN };
void tk_gate_set(enum tk_gate_state state);

/* A group's bit. Past the limit on groups, it is that of the sites that name none. */
unsigned tk_gate_group(const char *name);
void tk_gate_enable_group(const char *name, bool on);

struct tk_gate_link {
    uint64_t *gate;
    struct tk_gate_link *next;
};
void tk_gate_link(struct tk_gate_link *link, bool add);

void tk_gate_lock(void);
void tk_gate_unlock(void);

#endif
