#include "shapes.h"

#include <stdio.h>
#include <stdlib.h>

volatile int sink;

__attribute__((cold, noinline)) static void complain(float value) {
    fprintf(stderr, "%f\n", value);
}

namespace geometry {

__attribute__((noinline)) float area(float side) {
    return Vector<float>{side, static_cast<float>(shared(sink))}.squared();
}

__attribute__((noinline)) float area(float width, float height) {
    if (width < 0) {
        complain(height);
        abort();
    }
    return width * height;
}

} // namespace geometry

#define TIMES_8(statement) \
    statement statement statement statement statement statement statement statement

/* Dropped by --gc-sections. Its rows then start at address 0, and reach over real code. */
void unused() {
    TIMES_8(TIMES_8(TIMES_8(sink = sink + 1; sink = sink * 3;)))
}
