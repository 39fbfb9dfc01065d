#include "assets.h"

#include "heap.h"

#include <stdio.h>
#include <tracekit/tracekit.h>

enum { FRAMES_IN_AN_AREA = 90, FIRST_CHANGE = 45, OCTAVES = 8, SMOOTHING_PASSES = 2 };

static float lattice_value(uint32_t x, uint32_t y, uint32_t seed) {
    uint32_t hash = x * 0x9e3779b1u + y * 0x85ebca77u + seed * 0xc2b2ae3du;
    hash = (hash ^ hash >> 15) * 0x2c1b3c6du;
    return (float)((hash ^ hash >> 13) & 0xffff) / 0xffff;
}

static float blend(float from, float to, float part) {
    return from + (to - from) * part * part * (3 - 2 * part);
}

static float value_noise(uint32_t x, uint32_t y, uint32_t period, uint32_t seed) {
    uint32_t left = x / period, top = y / period;
    float across = (float)(x % period) / (float)period, down = (float)(y % period) / (float)period;
    return blend(
        blend(lattice_value(left, top, seed), lattice_value(left + 1, top, seed), across),
        blend(lattice_value(left, top + 1, seed), lattice_value(left + 1, top + 1, seed), across),
        down);
}

/* The texture is stored as its seed: decoding it is summing octaves of noise. */
static void decode_texture(struct texture *texture, uint32_t seed) {
    TRACEKIT_SCOPE_IN("assets", "decode texture", 0);
    for (uint32_t y = 0; y < TEXTURE_SIZE; y++) {
        texture->rows[y] = heap_allocate(TEXTURE_SIZE, 1);
        for (uint32_t x = 0; x < TEXTURE_SIZE; x++) {
            float brightness = 0;
            for (uint32_t octave = 0; octave < OCTAVES; octave++)
                brightness +=
                    value_noise(x, y, 256u >> octave, seed + octave) / (float)(2u << octave);
            texture->rows[y][x] = (uint8_t)(96 + 159 * brightness);
        }
    }
}

static void smooth_texture(struct texture *texture) {
    TRACEKIT_SCOPE_IN("assets", "smooth texture", 0);
    for (int pass = 0; pass < SMOOTHING_PASSES; pass++)
        for (int y = 0; y + 1 < TEXTURE_SIZE; y++) {
            uint8_t *row = texture->rows[y], *below = texture->rows[y + 1];
            for (int x = 0; x + 1 < TEXTURE_SIZE; x++)
                row[x] = (uint8_t)((row[x] + row[x + 1] + below[x] + below[x + 1]) / 4);
        }
}

static void load_texture(struct texture *texture, unsigned area) {
    TRACEKIT_SCOPE_IN("assets", "load texture", 0xcc0000);
    char name[48];
    snprintf(name, sizeof name, "textures/area%u.noise", area);
    TRACEKIT_TEXT(name);
    assets_unload(texture);
    decode_texture(texture, area * OCTAVES);
    smooth_texture(texture);
    TRACEKIT_COUNTER_BYTES("textures loaded", (uint64_t)(area + 1) * TEXTURE_SIZE * TEXTURE_SIZE);
}

void assets_stream(struct texture *texture, unsigned frame) {
    TRACEKIT_SCOPE_IN("assets", "stream assets", 0);
    unsigned travelled = frame + FRAMES_IN_AN_AREA - FIRST_CHANGE;
    if (texture->rows[0] && travelled % FRAMES_IN_AN_AREA)
        return;
    TRACEKIT_MESSAGE("entering a new area");
    load_texture(texture, travelled / FRAMES_IN_AN_AREA);
}

void assets_unload(struct texture *texture) {
    for (int y = 0; y < TEXTURE_SIZE; y++) {
        heap_free(texture->rows[y]);
        texture->rows[y] = NULL;
    }
}
