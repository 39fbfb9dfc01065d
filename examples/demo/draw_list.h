/* What culling hands to a renderer. */
#ifndef DEMO_DRAW_LIST_H
#define DEMO_DRAW_LIST_H

#include "vector.h"

#include <stddef.h>
#include <stdint.h>

struct draw {
    /* From the camera, which looks along +z with +y up; x / z and y / z run from -1 to 1 on screen.
     */
    struct vector center;
    float radius;
    uint32_t color; /* 0xRRGGBB */
};

struct draw_list {
    struct draw *draws; /* nearest first */
    size_t count;
};

#endif
