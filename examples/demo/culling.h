/* Finds the spheres that the camera sees. */
#ifndef DEMO_CULLING_H
#define DEMO_CULLING_H

#include "draw_list.h"
#include "physics.h"

/* The camera circles the box. `list->draws` needs room for every body. */
void cull(const struct world *world, float camera_angle, struct draw_list *list);

#endif
