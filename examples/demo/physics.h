/* Spheres that bounce around a box and off each other. The result is the same on any number of
 * threads. */
#ifndef DEMO_PHYSICS_H
#define DEMO_PHYSICS_H

#include "vector.h"

#include <stddef.h>
#include <stdint.h>

struct body {
    struct vector position, velocity;
    float radius;
    uint32_t color;
};

struct world {
    struct body *bodies;
    size_t count;
    struct vector *forces;
    /* The broad phase's grid: each cell has a list of bodies, ended by -1. */
    int32_t *first_in_cell, *next_in_cell;
};

void physics_create(struct world *world, size_t count);
void physics_step(struct world *world);
void physics_destroy(struct world *world);

#endif
