#include "base/spelling.h"

#include "base/array.h"

#include <string.h>

/* PART ranks a word that is only a part of the other below any slip of the fingers. */
enum { MAX_LETTERS = 96, MAX_SLIPS = 2, PART = MAX_SLIPS + 1 };

struct letters {
    char text[MAX_LETTERS + 1];
    size_t count;
};

static struct letters letters_of(const char *word, size_t size) {
    struct letters letters = {0};
    for (size_t i = 0; i < size && letters.count < MAX_LETTERS; i++)
        if (word[i] != '-' && word[i] != '_')
            letters.text[letters.count++] =
                (char)(word[i] >= 'A' && word[i] <= 'Z' ? word[i] - 'A' + 'a' : word[i]);
    return letters;
}

/* The fewest letters added, dropped, changed or swapped with a neighbour that make one the other.
 */
static size_t count_slips(const struct letters *a, const struct letters *b) {
    unsigned char slips[MAX_LETTERS + 1][MAX_LETTERS + 1];
    for (size_t i = 0; i <= a->count; i++) {
        for (size_t j = 0; j <= b->count; j++) {
            int least = (int)(i + j);
            if (i && j) {
                least = TK_MIN(slips[i - 1][j], slips[i][j - 1]) + 1;
                least = TK_MIN(least, slips[i - 1][j - 1] + (a->text[i - 1] != b->text[j - 1]));
            }
            if (i > 1 && j > 1 && a->text[i - 1] == b->text[j - 2] &&
                a->text[i - 2] == b->text[j - 1])
                least = TK_MIN(least, slips[i - 2][j - 2] + 1);
            slips[i][j] = (unsigned char)least;
        }
    }
    return slips[a->count][b->count];
}

void tk_guess_consider(struct tk_guess *guess, const char *name) {
    struct letters typed = letters_of(guess->typed, guess->size);
    struct letters known = letters_of(name, strlen(name));
    size_t shorter = TK_MIN(typed.count, known.count), distance = count_slips(&typed, &known);
    if (shorter < 2)
        return;
    if (distance > (shorter > 5 ? MAX_SLIPS : shorter > 2)) {
        if (!strstr(known.text, typed.text) && strncmp(typed.text, known.text, known.count) != 0)
            return;
        distance += PART;
    }
    if (!guess->best || distance < guess->distance) {
        guess->best = name;
        guess->distance = distance;
    }
}
