/* A file of bounded size. New chunks replace the oldest, apart from those that the keeper wants,
 * and the file is a whole profile after every write. */
#ifndef TK_RUNTIME_RING_H
#define TK_RUNTIME_RING_H

#include "base/descriptor.h"
#include "format/packer.h"

struct tk_ring;

struct tk_ring *tk_ring_new(struct tk_descriptor *file, uint64_t recording, uint64_t bytes,
                            uint64_t hitch_ns);
/* False, with errno, on failure: ERANGE when the definitions leave no room. */
bool tk_ring_write(struct tk_ring *ring, const struct tk_packer *packer);
/* Where the file ends. One bare chunk may follow within the bound. */
uint64_t tk_ring_size(const struct tk_ring *ring);
void tk_ring_free(struct tk_ring *ring);

#endif
