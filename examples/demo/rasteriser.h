/* The software renderer: lit, textured spheres with a depth buffer, in bands of rows. */
#ifndef DEMO_RASTERISER_H
#define DEMO_RASTERISER_H

#include "assets.h"
#include "draw_list.h"

#include <stdbool.h>

enum { SCREEN_SIZE = 384 };

struct screen {
    uint32_t colors[SCREEN_SIZE][SCREEN_SIZE]; /* 0xRRGGBB */
    float depths[SCREEN_SIZE][SCREEN_SIZE];
};

void rasterise(struct screen *screen, const struct draw_list *list, const struct texture *texture);
uint32_t screen_checksum(const struct screen *screen);
/* As a PPM image. False, with errno set, on failure. */
bool screen_save(const struct screen *screen, const char *path);

#endif
