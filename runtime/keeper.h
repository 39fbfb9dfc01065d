/* What a flight recorder remembers of frames: which stretches of time to keep when the ring comes
 * round (the worst frames, with their neighbours, and some typical ones), and the lengths of all.
 */
#ifndef TK_RUNTIME_KEEPER_H
#define TK_RUNTIME_KEEPER_H

#include "format/packer.h"
#include "store/dictionary.h"

struct tk_keeper {
    uint64_t hitch_ns; /* 0: keep nothing */
    size_t max_runs;   /* of history, for each frame set */
    bool changed;      /* what it keeps has grown; the ring clears this */

    TK_ARRAY(struct tk_frame_set) sets;
    TK_ARRAY(struct tk_keep) hitches, typical;
    uint64_t typical_interval;
};

/* Takes a chunk's frame marks, and sorts them. False when memory is short. */
bool tk_keeper_add(struct tk_keeper *keeper, struct tk_frame_mark *marks, size_t count);
bool tk_keeper_wants(const struct tk_keeper *keeper, uint64_t begin, uint64_t end);
/* Gives up the stretch that matters least. False if there is none. */
bool tk_keeper_let_go(struct tk_keeper *keeper);
bool tk_keeper_write_history(const struct tk_keeper *keeper, struct tk_dictionary *dictionary);
void tk_keeper_free(struct tk_keeper *keeper);

#endif
