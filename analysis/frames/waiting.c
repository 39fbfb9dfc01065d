#include "analysis/frames/waiting.h"

#include "base/array.h"

/* Not <ctype.h>, which follows the host's locale. */
static bool is_lower(char c) {
    return c >= 'a' && c <= 'z';
}

static bool is_upper(char c) {
    return c >= 'A' && c <= 'Z';
}

/* A * stands for any ending. */
static const char *const waiting_words[] = {
    "wait*",   "await*", "idle*",     "sleep*", "usleep", "nanosleep", "vsync", "vblank",
    "present", "swap",   "swapbuf*",  "join",   "sync",   "fence",     "yield", "barrier",
    "limiter", "limit",  "throttle*", "pace",   "pacing", "stall",     "park",  "futex"};

static bool word_is(const char *word, size_t size, const char *pattern) {
    size_t at = 0;
    while (at < size && pattern[at] == (word[at] | 0x20))
        at++;
    return pattern[at] == '*' || (at == size && !pattern[at]);
}

bool tk_name_says_waiting(const char *name) {
    while (*name) {
        /* "GPUWait" is GPU and Wait; "VSync" is V and Sync. */
        size_t size = 0;
        while (is_upper(name[size]) && !(size && is_lower(name[size + 1])))
            size++;
        if (size < 2)
            while (is_lower(name[size]))
                size++;
        for (size_t i = 0; size && i < TK_LENGTH(waiting_words); i++)
            if (word_is(name, size, waiting_words[i]))
                return true;
        name += TK_MAX(size, 1);
    }
    return false;
}
