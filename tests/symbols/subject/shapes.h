/* With the files beside it, a program that has each kind of code that a symbolizer must name. */
#ifndef SHAPES_H
#define SHAPES_H

extern volatile int sink;

namespace geometry {

template <typename T> struct Vector {
    T x, y;

    __attribute__((always_inline)) T dot(const Vector &other) const {
        sink = 1;
        return x * other.x + y * other.y;
    }

    __attribute__((always_inline)) T squared() const {
        T result = dot(*this);
        sink = 2;
        return result;
    }
};

/* Both units have a copy, and the linker drops one. */
__attribute__((noinline)) inline int shared(int n) {
    for (int i = 0; i < n; i++)
        sink = Vector<int>{i, sink}.squared();
    return sink;
}

float area(float side);
float area(float width, float height);

} // namespace geometry

extern "C" int plain_c(int n);

#endif
