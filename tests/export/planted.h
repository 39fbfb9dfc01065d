/* A profile with one of everything, at known times. In microseconds:
 *
 * "main" has ten frames, from 1000 to 11000. In each, from its start: "update" is 0 to 600, with
 * "physics" from 100 to 400; ODD_NAME is 700 to 900. There is a sample of main;step;dot, the last
 * inlined, at 200, and one of main;ODD_NAME at 800, whose outer frame is guessed.
 *
 * "worker" is in "load" from 1500 to 9500, across both cuts between chunks, and in "hang" from
 * 10000 until the profile ends at 12000. Its one sample, at 5000, is of main;decode. */
#ifndef TK_TESTS_EXPORT_PLANTED_H
#define TK_TESTS_EXPORT_PLANTED_H

#define ODD_NAME "=a\"b;c\n<i>&\xff 2"
#define ODD_NAME_AS_UTF8 "=a\"b;c\n<i>&\xef\xbf\xbd 2"

enum { STEP_WEIGHT_NS = 300400, ODD_WEIGHT_NS = 500000, DECODE_WEIGHT_NS = 2000000 };

void plant_profile(const char *path);

#endif
