/* Changing where a loaded library's calls to another go. */
#ifndef TK_SYMBOLS_IMPORTS_H
#define TK_SYMBOLS_IMPORTS_H

/* `library` is a handle from dlopen. Does nothing where it makes no such call. */
void tk_redirect_import(void *library, const char *name, void *function);

#endif
