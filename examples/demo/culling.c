#include "culling.h"

#include <stdbool.h>
#include <stdlib.h>
#include <tracekit/tracekit.h>

static const float camera_distance = 19, near_plane = 1;

/* The frustum's sides lean at 45 degrees. */
static bool in_frustum(struct vector center, float radius) {
    float reach = center.z + radius * sqrtf(2);
    return center.z - radius > near_plane && fabsf(center.x) < reach && fabsf(center.y) < reach;
}

static int nearest_first(const void *a, const void *b) {
    float first = ((const struct draw *)a)->center.z, second = ((const struct draw *)b)->center.z;
    return (first > second) - (first < second);
}

void cull(const struct world *world, float camera_angle, struct draw_list *list) {
    TRACEKIT_SCOPE_IN("render", "cull", 0xc4a000);
    TRACEKIT_BEGIN_IN("render", "frustum test", 0);
    list->count = 0;
    for (const struct body *body = world->bodies; body < world->bodies + world->count; body++) {
        struct vector center = vector_turn(body->position, camera_angle);
        center.z += camera_distance;
        if (in_frustum(center, body->radius))
            list->draws[list->count++] = (struct draw){center, body->radius, body->color};
    }
    TRACEKIT_NEXT_IN("render", "sort by depth", 0);
    qsort(list->draws, list->count, sizeof *list->draws, nearest_first);
    TRACEKIT_END();
    TRACEKIT_COUNTER("visible spheres", list->count);
}
