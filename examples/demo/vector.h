/* Three-dimensional vectors. */
#ifndef DEMO_VECTOR_H
#define DEMO_VECTOR_H

#include <math.h>

struct vector {
    float x, y, z;
};

static inline struct vector vector_add(struct vector a, struct vector b) {
    return (struct vector){a.x + b.x, a.y + b.y, a.z + b.z};
}

static inline struct vector vector_subtract(struct vector a, struct vector b) {
    return (struct vector){a.x - b.x, a.y - b.y, a.z - b.z};
}

static inline struct vector vector_scale(struct vector a, float factor) {
    return (struct vector){a.x * factor, a.y * factor, a.z * factor};
}

static inline float vector_dot(struct vector a, struct vector b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

/* A quarter turn is pi / 2. */
static inline struct vector vector_turn(struct vector a, float angle) {
    float sine = sinf(angle), cosine = cosf(angle);
    return (struct vector){a.x * cosine - a.z * sine, a.y, a.x * sine + a.z * cosine};
}

#endif
