/* The strictest ways in which a user may compile tracekit's headers. */
#ifndef TK_TESTS_INSTALL_COMPILERS_H
#define TK_TESTS_INSTALL_COMPILERS_H

#include "testing.h"

#define STRICT " -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror "
#define INCLUDE " -I'" SOURCE_DIR "/include' "
#define LINK " -L'" BUILD_DIR "/lib' -Wl,-rpath,'" BUILD_DIR "/lib' -ltracekit -pthread "

static const char *const compilers[] = {"gcc -x c -std=c99",     "clang -x c -std=c99",
                                        "g++ -x c++ -std=c++11", "clang++ -x c++ -std=c++11",
                                        "g++ -x c++ -std=c++20", "clang++ -x c++ -std=c++20"};
enum { FIRST_CPP_COMPILER = 2, COMPILER_COUNT = sizeof compilers / sizeof *compilers };

static inline void need_compiler(const char *compiler) {
    if (run("%s --version", compiler).status != 0)
        skip_test(strncmp(compiler, "clang", 5) ? "gcc or g++ is missing" : "clang is missing");
}

#endif
