/* Textures, loaded on the main thread when they are first needed: the classic hitch. */
#ifndef DEMO_ASSETS_H
#define DEMO_ASSETS_H

#include <stdint.h>

enum { TEXTURE_SIZE = 512 };

struct texture {
    uint8_t *rows[TEXTURE_SIZE]; /* brightness */
};

/* Makes `texture`, which starts zeroed, the one for the area that the camera is in at this frame.
 */
void assets_stream(struct texture *texture, unsigned frame);
void assets_unload(struct texture *texture);

#endif
