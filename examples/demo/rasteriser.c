#include "rasteriser.h"

#include "jobs.h"

#include <stdio.h>
#include <tracekit/tracekit.h>

enum { BAND_ROWS = 32, BACKGROUND = 0x101820 };

struct pass {
    struct screen *screen;
    const struct draw_list *list;
    const struct texture *texture;
};

static uint32_t shade(const struct texture *texture, uint32_t color, struct vector normal) {
    const struct vector to_light = {-0.48f, 0.6f, -0.64f};
    const float middle = (TEXTURE_SIZE - 1) / 2.0f;
    float facing = vector_dot(normal, to_light);
    uint8_t texel = texture->rows[(int)((normal.y + 1) * middle)][(int)((normal.x + 1) * middle)];
    uint32_t light = (uint32_t)((float)texel * (0.25f + (facing > 0 ? 0.75f * facing : 0)));
    return ((color & 0xff00ff) * light >> 8 & 0xff00ff) | ((color & 0xff00) * light >> 8 & 0xff00);
}

static int clamp(float value, int least, int most) {
    return value < (float)least ? least : value > (float)most ? most : (int)value;
}

static void draw_sphere(const struct pass *pass, const struct draw *draw, int top, int bottom) {
    const float half = SCREEN_SIZE / 2.0f, scale = half / draw->center.z;
    float middle_x = half + draw->center.x * scale, middle_y = half - draw->center.y * scale;
    float radius = draw->radius * scale;
    int left = clamp(middle_x - radius, 0, SCREEN_SIZE);
    int right = clamp(middle_x + radius + 1, 0, SCREEN_SIZE);
    int last = clamp(middle_y + radius + 1, top, bottom);
    for (int y = clamp(middle_y - radius, top, bottom); y < last; y++)
        for (int x = left; x < right; x++) {
            struct vector normal = {((float)x - middle_x) / radius, (middle_y - (float)y) / radius,
                                    0};
            float inside = 1 - vector_dot(normal, normal);
            if (inside <= 0)
                continue;
            normal.z = -sqrtf(inside);
            float depth = draw->center.z + normal.z * draw->radius;
            if (depth < pass->screen->depths[y][x]) {
                pass->screen->depths[y][x] = depth;
                pass->screen->colors[y][x] = shade(pass->texture, draw->color, normal);
            }
        }
}

static void clear_rows(struct screen *screen, size_t top, size_t bottom) {
    TRACEKIT_SCOPE_IN("render", "clear", 0);
    for (size_t y = top; y < bottom; y++)
        for (size_t x = 0; x < SCREEN_SIZE; x++) {
            screen->colors[y][x] = BACKGROUND;
            screen->depths[y][x] = INFINITY;
        }
}

static void draw_band(void *context, size_t top, size_t bottom) {
    TRACEKIT_SCOPE_IN("render", "draw band", 0);
    TRACEKIT_VALUE(top);
    const struct pass *pass = context;
    clear_rows(pass->screen, top, bottom);
    for (size_t i = 0; i < pass->list->count; i++)
        draw_sphere(pass, &pass->list->draws[i], (int)top, (int)bottom);
}

void rasterise(struct screen *screen, const struct draw_list *list, const struct texture *texture) {
    TRACEKIT_SCOPE_IN("render", "rasterise", 0x3465a4);
    jobs_run("bands", draw_band, &(struct pass){screen, list, texture}, SCREEN_SIZE, BAND_ROWS);
}

uint32_t screen_checksum(const struct screen *screen) {
    uint32_t sum = 0;
    for (int y = 0; y < SCREEN_SIZE; y++)
        for (int x = 0; x < SCREEN_SIZE; x++)
            sum = sum * 31 + screen->colors[y][x];
    return sum;
}

bool screen_save(const struct screen *screen, const char *path) {
    FILE *file = fopen(path, "wb");
    if (!file)
        return false;
    fprintf(file, "P6\n%d %d\n255\n", SCREEN_SIZE, SCREEN_SIZE);
    for (int y = 0; y < SCREEN_SIZE; y++)
        for (int x = 0; x < SCREEN_SIZE; x++)
            for (int shift = 16; shift >= 0; shift -= 8)
                putc((uint8_t)(screen->colors[y][x] >> shift), file);
    bool written = !ferror(file);
    return fclose(file) == 0 && written;
}
