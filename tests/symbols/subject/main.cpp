#include "shapes.h"

#include <stdio.h>

namespace {

struct Hidden {
    __attribute__((always_inline)) static int twice(int n) {
        sink = n;
        return sink * 2;
    }
};

__attribute__((noinline)) int cloned(int n, int step) {
    for (int i = 0; i < n; i += step)
        sink = Hidden::twice(i);
    return sink;
}

template <typename Function> __attribute__((noinline)) int call(Function function) {
    return function(sink) + 1;
}

} // namespace

int main(int argc, char **) {
    int total = call([argc](int n) __attribute__((noinline)) {
        return geometry::Vector<int>{n, argc}.squared();
    });
    total += call([argc](int n) __attribute__((always_inline)) {
        sink = argc;
        return cloned(n, 3);
    });
    total += geometry::shared(argc) + plain_c(argc);
    printf("%d %f\n", total, geometry::area(static_cast<float>(sink)) + geometry::area(sink, 2));
}
