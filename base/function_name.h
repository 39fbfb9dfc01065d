/* A scope's name from a compiler's __PRETTY_FUNCTION__. */
#ifndef TK_BASE_FUNCTION_NAME_H
#define TK_BASE_FUNCTION_NAME_H

#include <stddef.h>

/* "void ns::World<T>::step(float) const [with T = int]" gives "ns::World::step". */
void tk_name_from_signature(const char *signature, char *name, size_t capacity);

#endif
